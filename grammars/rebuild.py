"""Rebuilds a shipped model: `python grammars/rebuild.py NAME --craft FOLDER ...`. Needs the `train` extra."""

import argparse
from dataclasses import replace
from pathlib import Path

import rerank
from rerank.grammars.english_trees import english_trees
from rerank.trees.interop import load_trees

CRAFT = "CRAFT, University of Colorado (Verspoor et al. 2012; Cohen et al. 2017), CC BY 3.0"
EPOCHS = {"biomedical": 25, "english": 15}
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
        "tuned on": "the dev set of MCTB (Yang et al. 2022), MIT",
        "analysis": "the original Penn Treebank's: hyphenated words are one token, and there is no NML",
    },
}


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("name", choices=CARDS)
    options.add_argument("--craft", type=Path, required=True, help="a folder with train.mrg.gz and dev.mrg")
    options.add_argument("--masc", type=Path, help="for english: MASC's treebank folder")
    options.add_argument("--gum", type=Path, help="for english: GUM's folder of constituency trees")
    options.add_argument("--mctb", type=Path, help="for english: a folder with dev.mrg")
    options.add_argument("--folder", type=Path, default=Path(__file__).parent, help="where the model goes")
    args = options.parse_args()
    if args.name == "english" and not (args.masc and args.gum and args.mctb):
        options.error("english needs --masc, --gum and --mctb")

    trees, dev = load_trees(args.craft / "train.mrg.gz"), args.craft / "dev.mrg"
    if args.name == "english":
        trees, dev = english_trees(load_trees(args.masc), load_trees(args.gum), trees), args.mctb / "dev.mrg"
    path = args.folder / f"{args.name}.model"
    parser = rerank.train(trees, dev, preset="neural", epochs=EPOCHS[args.name], output=path, progress=True)
    replace(parser, card={"name": args.name} | CARDS[args.name] | parser.card).save(path)
    print(path, parser.card["dev F1"])


if __name__ == "__main__":
    main()
