"""Builds a shipped model from public data. Needs the `train` extra, and goes on from where it stopped."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import Any

import rerank
from rerank.grammars.annotate import annotated
from rerank.grammars.label import SENTENCES_A_PIECE, everyday_pieces, label
from rerank.grammars.sources import CRAFT, ENGLISH, Sources
from rerank.grammars.unlabelled_text import BIOMEDICAL_TEXT, ENGLISH_TEXT, biomedical_text, english_text
from rerank.grammars.verb_forms import VerbForms
from rerank.ranking.proposer import Proposer
from rerank.text.conventions import Conventions
from rerank.text.tokeniser import Tokeniser
from rerank.training.card import dev_card
from rerank.training.grammars import lists_for
from rerank.training.reranker import refit_columns
from rerank.training.treebank import spelled
from rerank.trees.flat import FlatTree

GRAMMAR_BITS = 4, 3  # of its rules and of its words
ON_ROBERTA: dict[str, Any] = {"preset": "transformer", "adapters_only": True}
_ENGLISH = {
    "data": ENGLISH,
    "tuned on": "a dev set cut from MASC; its confidences also on MCTB's dev set (Yang et al. 2022), MIT",
    "analysis": "the original Penn Treebank's: hyphenated words are one token, and there is no NML",
}
CARDS: dict[str, dict[str, Any]] = {
    "english": _ENGLISH | {"text of the model-labelled trees": ENGLISH_TEXT},
    "english-large": _ENGLISH | {"encoder's credit": "RoBERTa (Liu et al. 2019), MIT"},
    "biomedical": {
        "data": [CRAFT],
        "tuned on": "CRAFT's dev set",
        "analysis": "CRAFT's: hyphens and slashes are tokens (HYPH), and noun phrases have NML brackets",
        "text of the model-labelled trees": BIOMEDICAL_TEXT,
    },
}


class Builder:
    """Each model is kept in the work folder as soon as it is trained."""

    def __init__(self, name: str, sources: Sources, jobs: int | None) -> None:
        self._name, self._sources, self._jobs = name, sources, jobs
        if name == "biomedical":
            self._trees, self.dev = sources.craft("train"), sources.craft("dev")
        else:
            self._trees, self.dev = sources.english(), sources.english_dev()

    def trained(self, stage: str, **settings: Any) -> rerank.Parser:
        if not (path := self._sources.work / f"{self._name}.{stage}.model").exists():
            rerank.train(self._trees, self.dev, jobs=self._jobs, output=path, progress=True, **settings)
        return rerank.load(path)

    def student(self, text: Path, most_pieces: int | None, epochs: int | None) -> rerank.Parser:
        sources, name = self._sources, self._name
        if name == "english":
            teacher = rerank.load("shipped:english-large")
            sentences = english_text(text, sources.corpora, teacher.tokeniser, sources.held_out)
        else:
            teacher = self.trained("teacher", **ON_ROBERTA)
            sentences = biomedical_text(text, teacher.tokeniser, sources.held_out)
        sentences = sentences[: most_pieces and most_pieces * SENTENCES_A_PIECE]
        pieces = labelled = label(teacher, sentences, sources.work / f"{name}-labels", self._jobs)
        if name == "english":
            verbs, folder = VerbForms(sources.corpora / "wordnet"), sources.work / "english-everyday"
            labelled = pieces + everyday_pieces(self._trees, pieces, verbs, sources.held_out, folder)
        stage = f"{len(pieces)}-pieces" + (f".{epochs}-epochs" if epochs else "")
        return self.trained(stage, preset="neural", labelled=labelled, epochs=epochs)


def smaller(parser: rerank.Parser, dev: list[FlatTree]) -> rerank.Parser:
    """To fit in 15 MB, the grammar keeps fewer bits, and the lexicalised model, which adds little, goes."""
    assert parser.proposer
    stage = parser.proposer.first_stage
    proposer = Proposer(replace(stage, grammars=[each.coarsened(*GRAMMAR_BITS) for each in stage.grammars]))
    lists = lists_for(proposer, list(map(spelled, dev)))
    reranker = refit_columns(parser.reranker, lists)
    return replace(parser, proposer=proposer, reranker=reranker, card=parser.card | dev_card(reranker, lists))


def keeping_words_whole(parser: rerank.Parser) -> rerank.Parser:
    """Half of the English trees have their hyphens cut off, which would teach the tokeniser to cut them."""
    conventions = Conventions(abbreviations=parser.tokeniser.conventions.abbreviations)
    return replace(parser, tokeniser=Tokeniser(conventions))


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("name", choices=CARDS)
    Sources.add_arguments(options)
    options.add_argument("--text", type=Path, help="for a small model, a folder of NAME.txt.xz files")
    options.add_argument(
        "--pieces",
        type=int,
        help=f"use only so many pieces of the text, of {SENTENCES_A_PIECE} sentences each",
    )
    options.add_argument(
        "--epochs", type=int, help="of a small model's network (default: as in rerank train)"
    )
    args = options.parse_args()
    if args.name != "english-large" and not args.text:
        options.error(f"{args.name} needs --text")
    if args.pieces is not None and args.pieces < 1:
        options.error("--pieces must be 1 or more")
    sources = Sources.of(args)
    builder = Builder(args.name, sources, args.jobs)
    if args.name == "english-large":
        parser = builder.trained("plain", epochs=4, **ON_ROBERTA)
    else:
        parser = builder.student(args.text, args.pieces, args.epochs)
    parser = smaller(parser if args.name == "biomedical" else keeping_words_whole(parser), builder.dev)
    parser = replace(parser, card={"name": args.name} | CARDS[args.name] | parser.card)
    annotated(parser, sources, args.jobs).save(path := args.work / f"{args.name}.model")
    print(path, parser.card["dev F1"])


if __name__ == "__main__":
    main()
