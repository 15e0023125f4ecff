"""The public data behind the shipped models: where it lies, and whom to credit."""

import argparse
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import rerank
from rerank.base.outputs import atomic_output
from rerank.formats.conllu import read_conllu
from rerank.grammars.dependency_trees import agreeing_trees
from rerank.grammars.english_trees import english_trees
from rerank.grammars.held_out import HeldOut
from rerank.grammars.other_times import with_other_times
from rerank.text.tokeniser import Tokeniser
from rerank.treebanks.sources import load_trees
from rerank.trees.brackets import write_tree
from rerank.trees.flat import FlatTree

CRAFT_STRIDE = 4  # the English models keep one of its trees in so many
CRAFT = "CRAFT, University of Colorado (Verspoor et al. 2012; Cohen et al. 2017), CC BY 3.0"
MASC = "MASC, American National Corpus (Ide et al. 2008), CC BY 3.0 US"
EWT = "UD English EWT 2.15 (Silveira et al. 2014), CC BY-SA 4.0"
ENGLISH = [
    MASC,
    "GUM, Georgetown University (Zeldes 2017), annotations CC BY 4.0, texts CC BY or CC BY-SA",
    CRAFT,
    f"model-labelled trees that agree with {EWT}",
]


@dataclass
class Sources:
    """Dev and test sets are read so that their sentences can be kept out of the rest."""

    treebanks: Path
    corpora: Path
    work: Path
    keep_out: Path | None = None

    @staticmethod
    def add_arguments(options: argparse.ArgumentParser) -> None:
        layout = "a folder of the folders craft, ewt, gum, masc, masc-more and mctb"
        options.add_argument("--treebanks", type=Path, required=True, help=layout)
        options.add_argument("--corpora", type=Path, required=True, help="the corpora folder of nltk_data")
        options.add_argument("--work", type=Path, required=True, help="a folder for what is made on the way")
        options.add_argument(
            "--keep-out", type=Path, help="more test sentences, one a line, never to learn from"
        )
        options.add_argument("-j", "--jobs", type=int, help="cores to use (default: all)")

    @classmethod
    def of(cls, args: argparse.Namespace) -> "Sources":
        args.work.mkdir(parents=True, exist_ok=True)
        return cls(args.treebanks, args.corpora, args.work, args.keep_out)

    @cached_property
    def held_out(self) -> HeldOut:
        parts = [f"{name}/{part}.mrg" for name in ("masc-more", "mctb", "craft") for part in ("dev", "test")]
        trees = load_trees([*(self.treebanks / part for part in parts), self.corpora / "treebank/combined"])
        ewt = [read_conllu(self.treebanks / f"ewt/{part}.conllu.gz") for part in ("dev", "test")]
        lines = self.keep_out.read_text("utf-8").splitlines() if self.keep_out else []
        others = [Tokeniser().sentence(line).tokens for line in lines]
        return HeldOut([*(each.words for source in (trees, *ewt) for each in source), *others])

    def craft(self, part: str) -> list[FlatTree]:
        return load_trees(self.treebanks / "craft" / ("train.mrg.gz" if part == "train" else f"{part}.mrg"))

    def english(self) -> list[FlatTree]:
        gold = load_trees([self.treebanks / name for name in ("masc", "masc-more/train.mrg.gz", "gum")])
        trees = english_trees([*gold, *self.craft("train")[::CRAFT_STRIDE], *self._ewt()])
        return [tree for tree in trees if not self.held_out.has(tree.words)]

    def with_function_tags(self) -> list[FlatTree]:
        """English trees whose function tags were labelled by people, in the Penn Treebank's scheme."""
        trees = english_trees(
            load_trees([self.treebanks / name for name in ("masc", "masc-more/train.mrg.gz")])
        )
        return with_other_times([tree for tree in trees if not self.held_out.has(tree.words)])

    def english_dev(self) -> list[FlatTree]:
        return english_trees(load_trees(self.treebanks / "masc-more/dev.mrg"))

    def varied_english_dev(self) -> list[FlatTree]:
        """With other genres than the training trees have, on which a model is right less often."""
        return self.english_dev() + english_trees(load_trees(self.treebanks / "mctb/dev.mrg"))

    def _ewt(self) -> list[FlatTree]:
        if not (path := self.work / "ewt.mrg").exists():
            trees = agreeing_trees(rerank.load(), read_conllu(self.treebanks / "ewt/train.conllu.gz"))
            with atomic_output(path) as stream:
                stream.writelines(write_tree(tree) + "\n" for tree in trees)
        return load_trees(path)
