"""Rebuilds a shipped model: `python grammars/rebuild.py NAME --craft FOLDER ...`. Needs the `train` extra."""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path

import rerank
from rerank.grammars.english_text import english_text
from rerank.grammars.english_trees import english_trees
from rerank.text.spelling import spell
from rerank.trees.flat import FlatTree
from rerank.trees.interop import load_trees

CRAFT = "CRAFT, University of Colorado (Verspoor et al. 2012; Cohen et al. 2017), CC BY 3.0"
CRAFT_STRIDE = 3  # english keeps one of its trees in so many
TEACHER_EPOCHS = 4
ENGLISH_EPOCHS = 8
CARDS = {
    "biomedical": {
        "data": [CRAFT],
        "tuned on": "CRAFT's dev set",
        "analysis": "CRAFT's: hyphens and slashes are tokens (HYPH), and noun phrases have NML brackets",
    },
    "english": {
        "data": [
            "MASC, American National Corpus (Ide et al. 2008), CC BY 3.0 US",
            "GUM, Georgetown University (Zeldes 2017), annotations CC BY 4.0, texts CC BY or CC BY-SA",
            CRAFT,
        ],
        "text of the model-labelled trees": [
            "novels from Project Gutenberg, and US presidents' addresses, public domain",
            "MASC, American National Corpus (Ide et al. 2008), free for any use",
            "product reviews (Hu and Liu 2004; Ding, Liu and Yu 2008), CC BY 4.0",
            "film reviews (Pang and Lee 2004), CC BY 4.0",
            "FrameNet 1.7 (Baker, Fillmore and Lowe 1998), CC BY 3.0",
        ],
        "tuned on": "the dev set of MCTB (Yang et al. 2022), MIT",
        "analysis": "the original Penn Treebank's: hyphenated words are one token, and there is no NML",
    },
}


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("name", choices=CARDS)
    options.add_argument(
        "--craft", type=Path, required=True, help="a folder with its train, dev and test trees"
    )
    options.add_argument("--masc", type=Path, help="for english: MASC's treebank folder")
    options.add_argument("--gum", type=Path, help="for english: GUM's folder of constituency trees")
    options.add_argument("--mctb", type=Path, help="for english: a folder with dev.mrg and test.mrg")
    options.add_argument("--corpora", type=Path, help="for english: the corpora folder of nltk_data")
    options.add_argument(
        "--teacher", type=Path, help="for english: its teacher, which is trained if it is not there"
    )
    options.add_argument("--folder", type=Path, default=Path(__file__).parent, help="where the model goes")
    args = options.parse_args()
    if args.name == "english" and not (
        args.masc and args.gum and args.mctb and args.corpora and args.teacher
    ):
        options.error("english needs --masc, --gum, --mctb, --corpora and --teacher")

    path, craft = args.folder / f"{args.name}.model", load_trees(args.craft / "train.mrg.gz")
    if args.name == "english":
        parser = english(craft, args, path)
    else:
        parser = rerank.train(craft, args.craft / "dev.mrg", preset="neural", output=path, progress=True)
    replace(parser, card={"name": args.name} | CARDS[args.name] | parser.card).save(path)
    print(path, parser.card["dev F1"])


def english(craft: list[FlatTree], args: argparse.Namespace, path: Path) -> rerank.Parser:
    """Test sets are read only so that their sentences can be kept out of the text."""
    held_out = load_trees(
        [folder / name for folder in (args.mctb, args.craft) for name in ("dev.mrg", "test.mrg")]
    )
    text = english_text(args.corpora, [spell(tree.words) for tree in held_out])
    trees = english_trees(load_trees(args.masc), load_trees(args.gum), craft[::CRAFT_STRIDE])
    train = partial(rerank.train, trees, args.mctb / "dev.mrg", progress=True)
    if not args.teacher.exists():
        train(preset="transformer", epochs=TEACHER_EPOCHS, output=args.teacher)
    return train(preset="neural", epochs=ENGLISH_EPOCHS, unlabelled=text, teacher=args.teacher, output=path)


if __name__ == "__main__":
    main()
