"""The parser as users hold it: text in, ranked trees out."""

import warnings
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from rerank.base.errors import InputError
from rerank.base.files import PathLike
from rerank.features.extraction import FeatureFunction
from rerank.formats.model_file import read_model, write_model
from rerank.formats.model_names import DEFAULT_MODEL, model_path
from rerank.grammar.backbone import UNSEEN_LOG_PROBABILITY
from rerank.grammar.listing import rule_lines
from rerank.parallel.batches import in_batches, map_batches
from rerank.parallel.ordering import job_count
from rerank.ranking.proposer import LIST_SIZE, Proposer
from rerank.ranking.reranker import Reranker
from rerank.result import Result
from rerank.search.constraints import Constraints, Labels
from rerank.search.first_stage import MAX_WORDS, UNCONSTRAINED
from rerank.text.given import TooLong, as_sentence, is_missing, is_ordered_collection
from rerank.text.sentence import Sentence
from rerank.text.spelling import spell
from rerank.text.tagged import Tagset
from rerank.text.tokeniser import Tokeniser
from rerank.trees.flat import FOREIGN, NBest
from rerank.trees.interop import as_flat, as_items
from rerank.trees.words import difference

MAX_LIST_SIZE = 10_000

SentenceLike = str | Iterable[str] | Sentence | float | None  # the last two stand for a missing one


class _Options(NamedTuple):
    n: int
    first_stage: bool
    beam: float | None

    def checked(self) -> "_Options":
        if not isinstance(self.n, Integral) or not 1 <= self.n <= MAX_LIST_SIZE:
            raise InputError(f"the number of parses must be from 1 to {MAX_LIST_SIZE}, not {self.n!r}")
        if self.beam is not None and not (isinstance(self.beam, Real) and float(self.beam) > 0):
            raise InputError(f"the beam must be above 0, not {self.beam}")
        return self


@dataclass(frozen=True, eq=False, repr=False)
class Parser:
    """Made by `rerank.load` or `rerank.train`. Threads may share one."""

    tokeniser: Tokeniser
    proposer: Proposer | None  # None in a model that was trained on another parser's lists
    reranker: Reranker
    card: dict[str, Any]

    def __post_init__(self) -> None:
        if self.proposer:
            fitted = Tokeniser(self.tokeniser.conventions, self.proposer.first_stage.max_words)
            object.__setattr__(self, "tokeniser", fitted)

    def parse(
        self,
        sentence: SentenceLike,
        tags: Mapping[int, Labels] | None = None,
        spans: Iterable[tuple[int, int, Labels]] | None = None,
        *,
        n: int = LIST_SIZE,
        first_stage: bool = False,
        beam: float | None = None,
    ) -> Result:
        """Parse one sentence, given as a string or as tokens, into at most n trees.

        Every parse obeys `tags`, from token position to tag, and `spans`, each (start, end, label or None).
        """
        options = _Options(n, first_stage, beam).checked()
        if tags is not None and not isinstance(tags, Mapping):
            raise InputError(f"tags must map token positions to tags, not {tags!r}")
        result = self._parse(as_sentence(sentence, self.tokeniser), options, tags, spans)
        return self._explainable(result, first_stage)

    def parse_many(
        self,
        sentences: Iterable[SentenceLike],
        jobs: int | None = None,
        executor: Executor | None = None,
        *,
        n: int = LIST_SIZE,
        first_stage: bool = False,
        beam: float | None = None,
    ) -> Iterator[Result]:
        """Lazily, in order, on all cores or on the given executor."""
        if not is_ordered_collection(sentences):
            hint = "; for running text use parse_text" if isinstance(sentences, str) else ""
            raise InputError(f"parse_many takes a list of sentences, not {type(sentences).__name__}{hint}")
        if executor is not None and not hasattr(executor, "submit"):
            raise InputError(f"the executor must be a concurrent.futures.Executor, not {executor!r}")
        remaining = (self._sentence_at(position, sentence) for position, sentence in enumerate(sentences))
        batches = in_batches(remaining, executor is not None)
        options, jobs = _Options(n, first_stage, beam).checked(), job_count(jobs)
        return (result for batch in self._run(batches, options, jobs, executor, False) for result in batch)

    def parse_text(
        self, prose: str, jobs: int | None = None, executor: Executor | None = None, **options: Any
    ) -> list[Result]:
        """One result for each sentence, with offsets into `prose`. The options are those of `parse_many`."""
        return list(self.parse_many(self._sentences_of(prose), jobs, executor, **options))

    def parse_documents(
        self,
        documents: Iterable[Any],
        jobs: int | None = None,
        executor: Executor | None = None,
        **options: Any,
    ) -> Iterator[list[Result]]:
        """What `parse_text` gives for each string, lazily and in order. Short documents share batches."""
        if not is_ordered_collection(documents):
            raise InputError(f"parse_documents takes a list of strings, not {type(documents).__name__}")
        closed = (  # prose has no empty sentence, so one can mark a document's end
            sentence
            for position, prose in enumerate(documents)
            for sentence in chain(self._sentences_of(prose, f"document {position}: "), [Sentence([], [])])
        )
        return _cut_at_empty(self.parse_many(closed, jobs, executor, **options))

    def parse_batches(
        self,
        batches: Iterable[list[Sentence]],
        n: int = LIST_SIZE,
        first_stage: bool = False,
        beam: float | None = None,
        jobs: int | None = None,
        executor: Executor | None = None,
    ) -> Generator[list[Result], None, None]:
        """For streams: a finished batch comes out even while `batches` is waiting for more input."""
        return self._run(batches, _Options(n, first_stage, beam).checked(), job_count(jobs), executor, True)

    def rerank(self, trees: Iterable[Any] | NBest | Result, sentence: Sentence | None = None) -> Result:
        """Rank any trees over the same words. A tree that is given twice counts once.

        `sentence` gives those words as they were typed, since spacing tells which way a quote faces.
        """
        if isinstance(trees, Result):
            if trees.status != "ok":
                return trees
            sentence = sentence or trees.sentence
        nbest = _as_list(trees)
        sentence = sentence or Sentence.of(nbest.words)
        if cause := difference(nbest.words, sentence.tokens):
            raise InputError(f"the trees are not over the sentence's tokens: {cause}")
        return self._explainable(self._ranked(sentence, self._scored(nbest.distinct(), sentence.words)))

    def features(self, trees: Iterable[Any] | NBest | Result) -> Any:
        """A SciPy CSR matrix with a row for each tree: feature counts, then the dense columns."""
        nbest = _as_list(trees)
        return self.reranker.matrix(self._scored(nbest, spell(nbest.words)))

    @property
    def tags(self) -> tuple[str, ...]:
        return self._search.first_stage.backbone.tags

    @property
    def tagset(self) -> Tagset:
        return Tagset(frozenset(self.tags), self._search.first_stage.lexicon.has_word)

    @property
    def labels(self) -> tuple[str, ...]:
        return self._search.first_stage.backbone.phrases

    def rules(self) -> list[str]:
        """The unannotated rules, with their probabilities."""
        return rule_lines(self._search.first_stage.backbone, self._search.first_stage.plain)

    def save(self, path: PathLike) -> None:
        write_model(
            path,
            {
                "card": self.card,
                "tokeniser": self.tokeniser.state(),
                "proposer": self.proposer and self.proposer.state(),
                "reranker": self.reranker.state(),
            },
        )

    def __repr__(self) -> str:
        return f"<Parser {self.card.get('name', 'unnamed')}, preset {self.card.get('preset')}>"

    @property
    def _search(self) -> Proposer:
        if self.proposer is None:
            raise InputError(
                "this model has no grammar: it only reranks lists (`rerank pick`, `Parser.rerank`)"
            )
        return self.proposer

    def _sentences_of(self, prose: Any, place: str = "") -> Iterator[Sentence]:
        if not isinstance(prose, str) and not is_missing(prose):
            raise InputError(f"{place}prose must be a string, not {type(prose).__name__}")
        sentences = self.tokeniser.sentences("" if is_missing(prose) else prose)
        return (sentence.placed("-", number) for number, sentence in enumerate(sentences, 1))

    def _sentence_at(self, position: int, sentence: SentenceLike) -> Sentence:
        try:
            return as_sentence(sentence, self.tokeniser)
        except TooLong as error:
            warnings.warn(f"sentence {position}: {error}, so its result is empty", stacklevel=2)
            return Sentence([], [])
        except InputError as error:
            raise InputError(f"sentence {position}: {error}") from None

    def _parse(
        self,
        sentence: Sentence,
        options: _Options,
        tags: Mapping[int, Labels] | None = None,
        spans: Iterable[tuple[int, int, Labels]] | None = None,
    ) -> Result:
        stage, words, constraints = self._search.first_stage, sentence.words, UNCONSTRAINED
        if sentence.tags:
            tags = {**sentence.tags, **(tags or {})}
        if tags or spans is not None:
            constraints = Constraints.checked(
                stage.backbone, len(words), tags or {}, () if spans is None else spans
            )
        if not words:
            return Result(sentence, "empty")
        nbest = stage.nbest(words, max(options.n, LIST_SIZE), options.beam, constraints)
        if nbest is None:
            flat = stage.fallback(words, constraints)
            return Result(sentence, "fallback", flat, flat.scores["logprob"], np.ones(1))
        if options.first_stage:
            scores = nbest.scores[stage.ranking]
            mass = np.exp(scores - scores[0])
            result = Result(sentence, "ok", nbest, scores, mass / mass.sum())
        else:
            result = self._ranked(sentence, self._search.with_dense_scores(nbest))
        return result.shortened(options.n)

    def _ranked(self, sentence: Sentence, nbest: NBest) -> Result:
        scores = self.reranker.score(nbest)
        order = np.argsort(-scores, kind="stable")
        return Result(
            sentence, "ok", nbest.take(order), scores[order], self.reranker.probabilities(scores)[order]
        )

    def _explainable(self, result: Result, first_stage: bool = False) -> Result:
        """Done last, and in the caller's process, so that no result drags the model across a network."""
        if first_stage or len(result.scores) < 2:
            return result
        assert result.candidates
        return replace(result, explain=partial(self.reranker.explain, result.candidates, 0, 1))

    def _scored(self, nbest: NBest, words: list[str]) -> NBest:
        """Given trees over the spelled `words`, with our own columns in place of any that they came with."""
        foreign = {name: column for name, column in nbest.scores.items() if name == FOREIGN}
        nbest = replace(nbest, words=words, scores=foreign)
        if self.proposer is None:
            return nbest
        if len(nbest.words) > MAX_WORDS:
            tied = np.full(len(nbest), UNSEEN_LOG_PROBABILITY * len(nbest.words))
            return replace(nbest, scores=foreign | dict.fromkeys(self.proposer.columns, tied))
        return self.proposer.with_dense_scores(self.proposer.first_stage.rescored(nbest))

    def _run(
        self,
        batches: Iterable[list[Sentence]],
        options: _Options,
        jobs: int,
        executor: Executor | None,
        may_wait: bool,
    ) -> Generator[list[Result], None, None]:
        work = partial(_parse_batch, options=options)
        with closing(map_batches(work, self, batches, jobs, executor, may_wait)) as finished:
            for results in finished:
                yield [self._explainable(result, options.first_stage) for result in results]


def _parse_batch(parser: Parser, batch: list[Sentence], options: _Options) -> list[Result]:
    return [parser._parse(sentence, options) for sentence in batch]


def _cut_at_empty(results: Iterable[Result]) -> Iterator[list[Result]]:
    document: list[Result] = []
    for result in results:
        if result.tokens:
            document.append(result)
        else:
            yield document
            document = []


def _as_list(trees: Iterable[Any] | NBest | Result) -> NBest:
    if isinstance(trees, NBest):
        return trees
    flat = [as_flat(tree) for tree in (trees.parses if isinstance(trees, Result) else as_items(trees))]
    if not flat:
        raise InputError("there are no trees to rank")
    for number, tree in enumerate(flat, 1):
        if cause := difference(tree.words, flat[0].words):
            raise InputError(f"tree {number} has other words than tree 1: {cause}")
    return NBest.of(flat)


def load(
    model: PathLike = DEFAULT_MODEL,
    features: Sequence[FeatureFunction] = (),
    abbreviations: Iterable[str] = (),
) -> Parser:
    """Open a shipped model by name, or a model file. `features` are the functions it was trained with.

    `abbreviations` are words whose full stop never ends a sentence.
    """
    path = model_path(model)
    state = read_model(path)
    try:
        proposer = Proposer.from_state(state["proposer"]) if state["proposer"] else None
        reranker = Reranker.from_state(state["reranker"], features)
        conventions = Tokeniser.from_state(state["tokeniser"]).conventions.with_abbreviations(abbreviations)
        parser = Parser(Tokeniser(conventions), proposer, reranker, dict(state["card"]))
        if not set(reranker.columns) <= {FOREIGN, *(proposer.columns if proposer else ())}:
            raise ValueError("the reranker weighs a score that nothing in the model gives")
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).partition("\n")[0]
        raise InputError(f"{path}: damaged model: {cause}") from None
    return parser
