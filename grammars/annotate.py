"""Teaches a shipped model its function tags, dependencies and confidences. Its trees stay as they are."""

import argparse
from dataclasses import replace
from pathlib import Path

import rerank
from rerank.formats.conllu import read_conllu
from rerank.grammars.other_numbers import with_fractions
from rerank.grammars.sources import CRAFT, EWT, MASC, Sources
from rerank.training.annotators import with_dependencies, with_function_tags
from rerank.training.confidence import calibrated
from rerank.training.grammars import lists_for
from rerank.training.treebank import spelled


def annotated(parser: rerank.Parser, sources: Sources, jobs: int | None) -> rerank.Parser:
    is_english = parser.card["name"].startswith("english")
    parser = with_function_tags(
        parser, sources.with_function_tags() if is_english else sources.craft("train")
    )
    arcs = with_fractions(read_conllu(sources.treebanks / "ewt/train.conllu.gz"))
    parser = with_dependencies(parser, arcs, jobs)
    dev = sources.varied_english_dev() if is_english else sources.craft("dev")
    assert parser.proposer
    parser = calibrated(parser, lists_for(parser.proposer, list(map(spelled, dev))))
    credits = {"function tags learned from": MASC if is_english else CRAFT, "dependencies learned from": EWT}
    return replace(parser, card=parser.card | credits)


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("model", help="a model file or a shipped name")
    Sources.add_arguments(options)
    args = options.parse_args()
    parser = annotated(rerank.load(args.model), Sources.of(args), args.jobs)
    parser.save(Path(args.work, f"{parser.card['name']}.model"))


if __name__ == "__main__":
    main()
