"""The parser as users hold it: text in, ranked trees out."""

import hashlib
import io
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from numbers import Integral, Real
from typing import Any
from weakref import ref

import numpy as np

from rerank.annotation.annotator import Annotator
from rerank.base.errors import InputError
from rerank.base.files import PathLike
from rerank.features.extraction import FeatureFunction
from rerank.formats.model_file import pack_model, read_model, unpack_model, write_model
from rerank.formats.model_names import DEFAULT_MODEL, model_path
from rerank.formats.model_source import ModelSource
from rerank.grammar.listing import rule_lines
from rerank.learn.calibration import Curve, checked_curve
from rerank.parallel.batches import in_batches, map_batches
from rerank.parallel.ordering import job_count
from rerank.ranking.pipeline import Options, parsed, reranked, scored
from rerank.ranking.proposer import LIST_SIZE, Proposer
from rerank.ranking.reranker import Reranker
from rerank.result import Result
from rerank.search.constraints import UNCONSTRAINED, Constraints, Labels
from rerank.text.given import TooLong, as_sentence, is_missing, is_ordered_collection
from rerank.text.sentence import Sentence
from rerank.text.spelling import spell
from rerank.text.tagged import Tagset
from rerank.text.tokeniser import Tokeniser
from rerank.trees.flat import FOREIGN, GIVEN, NBest
from rerank.trees.interop import as_flat, as_items
from rerank.trees.scheme import PENN, Scheme
from rerank.trees.words import difference

MAX_LIST_SIZE = 10_000
_KEPT_MODELS = 4
_received: dict[tuple[Any, ...], "Parser"] = {}

SentenceLike = str | Iterable[str] | Sentence | float | None  # the last two stand for a missing one


@dataclass(frozen=True, eq=False, repr=False)
class Parser:
    """Made by `rerank.load` or `rerank.train`. Threads may share one."""

    tokeniser: Tokeniser
    proposer: Proposer | None  # None in a model that was trained on another parser's lists
    reranker: Reranker
    card: dict[str, Any]
    annotator: Annotator = Annotator()
    scheme: Scheme = PENN
    curves: tuple[Curve, Curve] = (), ()  # of confidence, after reranking and after the first stage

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
        options = _checked(n, first_stage, beam)
        if tags is not None and not isinstance(tags, Mapping):
            raise InputError(f"tags must map token positions to tags, not {tags!r}")
        given = as_sentence(sentence, self.tokeniser)
        results = self._results([given], [self._constraints(given, tags, spans)], options)
        return self._attached(results, first_stage)[0]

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
        options, jobs = _checked(n, first_stage, beam), job_count(jobs)
        finished = map_batches(
            partial(Parser._parse_batch, options=options), self, batches, jobs, executor, False
        )
        return (result for batch in finished for result in self._attached(batch, first_stage))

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

    def parse_batch(self, sentences: Sequence[Sentence], **options: Any) -> list[Result]:
        """At once and on this thread. The options are those of `parse`."""
        checked = _checked(*Options(**options))
        return self._attached(self._parse_batch(sentences, checked), checked.first_stage)

    def rerank(
        self,
        trees: Iterable[Any] | NBest | Result,
        sentence: Sentence | None = None,
        *,
        scores: Mapping[str, Sequence[float]] | None = None,
    ) -> Result:
        """Rank any trees over the same words. A tree that is given twice counts once.

        `sentence` gives those words as they were typed, since spacing tells which way a quote faces.
        `scores` has a number for each tree under each name, for a model that was trained on lists with those.
        """
        if isinstance(trees, Result):
            if trees.status != "ok":
                return trees
            sentence = sentence or trees.sentence
        nbest = _with_scores(_as_list(trees), scores or {})
        sentence = sentence or Sentence.of(nbest.words)
        if cause := difference(nbest.words, sentence.tokens):
            raise InputError(f"the trees are not over the sentence's tokens: {cause}")
        return self.rerank_batch([(sentence, nbest)], len(nbest))[0]

    def rerank_batch(self, given: Sequence[tuple[Sentence, NBest]], n: int) -> list[Result]:
        """The best `n` of each list, which must be over its sentence's tokens."""
        lists = [self._as_ours(nbest, sentence) for sentence, nbest in given]
        found = zip(given, reranked(self.proposer, self.reranker, lists, n), strict=True)
        return self._attached([Result(sentence, "ok", *best) for (sentence, _), best in found])

    def features(self, trees: Iterable[Any] | NBest | Result) -> Any:
        """A SciPy CSR matrix with a row for each tree: feature counts, then the dense columns."""
        nbest = _as_list(trees)
        return self.reranker.matrix(next(scored(self.proposer, [self._as_ours(nbest, None)]).lists()))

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
        write_model(path, self._state())

    @property
    def in_full(self) -> tuple[type, tuple[Any, ...]]:
        """How to make it again from its parts, for a machine that has none of our files."""
        return Parser, (
            self.tokeniser,
            self.proposer,
            self.reranker,
            self.card,
            self.annotator,
            self.scheme,
            self.curves,
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """A parser is pickled as the name of its file if it has one, and otherwise as a file's bytes."""
        source, abbreviations = vars(self).get("_origin", (None, ()))
        if source and source.is_unchanged:
            return _reopened, (source.name, source.digest, self.reranker.functions, abbreviations)
        return _reopened, (*self._packed, self.reranker.functions, ())

    @cached_property
    def _packed(self) -> tuple[bytes, str]:
        packed = pack_model(self._state(), repr(self))
        return packed, hashlib.sha256(packed).hexdigest()

    def _state(self) -> dict[str, Any]:
        return {
            "card": self.card,
            "tokeniser": self.tokeniser.state(),
            "proposer": self.proposer and self.proposer.state(),
            "reranker": self.reranker.state(),
            "annotator": self.annotator.state(),
            "scheme": self.scheme.state(),
            "curves": list(map(list, self.curves)),
        }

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

    def _spelled(self, sentence: Sentence) -> list[str]:
        return spell(sentence.tokens, sentence.offsets, self.scheme.respellings)

    def _as_ours(self, nbest: NBest, sentence: Sentence | None) -> NBest:
        if cause := self.reranker.lack_in(nbest):
            raise InputError(cause)
        words = self._spelled(sentence) if sentence else spell(nbest.words, None, self.scheme.respellings)
        return replace(nbest, words=words, scheme=self.scheme)

    def _constraints(
        self,
        sentence: Sentence,
        tags: Mapping[int, Labels] | None = None,
        spans: Iterable[tuple[int, int, Labels]] | None = None,
    ) -> Constraints:
        if not (tags or sentence.tags or spans is not None):
            return UNCONSTRAINED
        tags, backbone = {**(sentence.tags or {}), **(tags or {})}, self._search.first_stage.backbone
        return Constraints.checked(backbone, len(sentence.tokens), tags, () if spans is None else spans)

    def _parse_batch(self, sentences: Sequence[Sentence], options: Options) -> list[Result]:
        return self._results(sentences, list(map(self._constraints, sentences)), options)

    def _results(
        self, sentences: Sequence[Sentence], constraints: Sequence[Constraints], options: Options
    ) -> list[Result]:
        found = parsed(
            self._search,
            self.reranker,
            self.scheme,
            list(map(self._spelled, sentences)),
            constraints,
            options,
        )
        return [
            Result(sentence, "ok", *found[k])
            if k in found
            else self._without_a_parse(sentence, constraints[k])
            for k, sentence in enumerate(sentences)
        ]

    def _without_a_parse(self, sentence: Sentence, constraints: Constraints) -> Result:
        if not sentence.tokens:
            return Result(sentence, "empty")
        flat = self._search.first_stage.fallback(self._spelled(sentence), constraints)
        return Result(
            sentence, "fallback", replace(flat, scheme=self.scheme), flat.scores["logprob"], np.ones(1)
        )

    def _attached(self, results: list[Result], first_stage: bool = False) -> list[Result]:
        """Done last, and in the caller's process, so that no result drags the model across a network."""
        batch = list(map(ref, results))
        for result in results:
            curve = self.curves[first_stage] if result.status == "ok" else ()
            vars(result).update(annotator=self.annotator, batch=batch, curve=curve)
            if not first_stage and len(result.scores) > 1:
                assert result.candidates
                vars(result)["explain"] = partial(self.reranker.explain, result.candidates, 0, 1)
        return results


def _checked(n: int, first_stage: bool, beam: float | None) -> Options:
    if not isinstance(n, Integral) or not 1 <= n <= MAX_LIST_SIZE:
        raise InputError(f"the number of parses must be from 1 to {MAX_LIST_SIZE}, not {n!r}")
    if beam is not None and not (isinstance(beam, Real) and float(beam) > 0):
        raise InputError(f"the beam must be above 0, not {beam}")
    return Options(n, first_stage, beam)


def _cut_at_empty(results: Iterable[Result]) -> Iterator[list[Result]]:
    document: list[Result] = []
    for result in results:
        if result.tokens:
            document.append(result)
        else:
            yield document
            document = []


def _with_scores(nbest: NBest, scores: Mapping[str, Sequence[float]]) -> NBest:
    columns = {
        FOREIGN if name == "logprob" else GIVEN + name: np.array(each, float) for name, each in scores.items()
    }
    if any(column.shape != (len(nbest),) or not (column < np.inf).all() for column in columns.values()):
        raise InputError(f"each score needs one number for each of the {len(nbest)} trees")
    return replace(nbest, scores=nbest.scores | columns)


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
    path, source = model_path(model), ModelSource.of(model)
    if not isinstance(abbreviations, str) and isinstance(abbreviations, Iterable):
        abbreviations = tuple(sorted(abbreviations, key=str))
    parser = _from_state(read_model(path), path, features, abbreviations)
    vars(parser)["_origin"] = source, abbreviations  # not a field, so that a changed copy has none
    return parser


def _reopened(
    model: str | bytes, digest: str, features: tuple[FeatureFunction, ...], abbreviations: tuple[str, ...]
) -> Parser:
    """Each process keeps the last few, so that a task does not begin by loading its model."""
    if (parser := _received.get(key := (digest, features, abbreviations))) is None:
        if isinstance(model, bytes):
            parser = _from_state(unpack_model(io.BytesIO(model), "the pickle"), "the pickle", features, ())
        elif vars(parser := load(model, features, abbreviations))["_origin"][0].digest != digest:
            raise InputError(f"{model}: this file has changed since the parser that names it was pickled")
        if len(_received) >= _KEPT_MODELS:
            _received.clear()
        _received[key] = parser
    return parser


def _from_state(
    state: dict[str, Any], path: PathLike, features: Sequence[FeatureFunction], abbreviations: Iterable[str]
) -> Parser:
    try:
        proposer = Proposer.from_state(state["proposer"]) if state["proposer"] else None
        reranker = Reranker.from_state(state["reranker"], features)
        conventions = Tokeniser.from_state(state["tokeniser"]).conventions.with_abbreviations(abbreviations)
        parser = Parser(
            Tokeniser(conventions),
            proposer,
            reranker,
            dict(state["card"]),
            Annotator.from_state(state["annotator"]),
            Scheme.from_state(state["scheme"]),
            (checked_curve(state["curves"][0]), checked_curve(state["curves"][1])),
        )
        if not all(
            name.startswith(FOREIGN) or proposer and name in proposer.columns for name in reranker.columns
        ):
            raise ValueError("the reranker weighs a score that nothing in the model gives")
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).partition("\n")[0]
        raise InputError(f"{path}: damaged model: {cause}") from None
    return parser
