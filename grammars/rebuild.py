"""Trains a shipped model, or the teacher of `biomedical`. Needs the `train` extra, and resumes if stopped."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import Any

import rerank
from rerank.grammars.annotate import annotated
from rerank.grammars.sources import CRAFT, ENGLISH, Sources
from rerank.ranking.proposer import Proposer
from rerank.training.card import dev_card
from rerank.training.grammars import lists_for
from rerank.training.reranker import refit_columns
from rerank.training.treebank import spelled
from rerank.trees.flat import FlatTree

GRAMMAR_BITS = 4, 3  # of its rules and of its words
_BIOMEDICAL = {
    "data": [CRAFT],
    "tuned on": "CRAFT's dev set",
    "analysis": "CRAFT's: hyphens and slashes are tokens (HYPH), and noun phrases have NML brackets",
}
_ON_ROBERTA = {"preset": "transformer", "adapters_only": True}
_ROBERTA = {"encoder's credit": "RoBERTa (Liu et al. 2019), MIT"}
# The options of `rerank.train`, and what the card says besides.
RECIPES: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    "biomedical": ({"preset": "neural"}, _BIOMEDICAL),
    "biomedical-teacher": (_ON_ROBERTA, _BIOMEDICAL | _ROBERTA),
    "english-large": (
        _ON_ROBERTA | {"epochs": 4},
        {
            "data": ENGLISH,
            "tuned on": "a dev set cut from MASC",
            "analysis": "the original Penn Treebank's: hyphenated words are one token, and there is no NML",
        }
        | _ROBERTA,
    ),
}


def smaller(parser: rerank.Parser, dev: list[FlatTree]) -> rerank.Parser:
    """To fit in 15 MB, the grammar keeps fewer bits, and the lexicalised model, which adds little, goes."""
    assert parser.proposer
    stage = parser.proposer.first_stage
    proposer = Proposer(replace(stage, grammars=[each.coarsened(*GRAMMAR_BITS) for each in stage.grammars]))
    lists = lists_for(proposer, list(map(spelled, dev)))
    reranker = refit_columns(parser.reranker, lists)
    return replace(parser, proposer=proposer, reranker=reranker, card=parser.card | dev_card(reranker, lists))


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("name", choices=RECIPES)
    Sources.add_arguments(options)
    options.add_argument("-j", "--jobs", type=int, help="cores to use (default: all)")
    args = options.parse_args()
    sources, (settings, card) = Sources(args.treebanks, args.corpora, args.work), RECIPES[args.name]
    if args.name.startswith("english"):
        trees, dev = sources.english(), sources.english_dev()
    else:
        trees, dev = sources.craft("train"), sources.craft("dev")
    args.work.mkdir(parents=True, exist_ok=True)
    path = Path(args.work, f"{args.name}.model")
    parser = rerank.train(trees, dev, jobs=args.jobs, output=path, progress=True, **settings)
    if args.name == "english-large":
        parser = smaller(parser, dev)
    parser = replace(parser, card={"name": args.name} | card | parser.card)
    (parser if args.name.endswith("teacher") else annotated(parser, sources, args.jobs)).save(path)
    print(path, parser.card["dev F1"])


if __name__ == "__main__":
    main()
