"""What the parser returns for a sentence. Strings and NLTK trees are made only when they are asked for."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any
from weakref import ref

import numpy as np

from rerank.annotation.annotator import Annotator
from rerank.base.batching import bounds_of
from rerank.base.errors import InputError
from rerank.learn.calibration import Curve, through_curve
from rerank.phrase import Phrase, PhraseTree
from rerank.text.sentence import Sentence
from rerank.text.spelling import Span, leaves
from rerank.trees import patterns, voting
from rerank.trees.brackets import write_tree
from rerank.trees.dependencies import Dependencies
from rerank.trees.flat import FOREIGN, GIVEN, ROOT_LABEL, FlatTree, NBest
from rerank.trees.interop import to_nltk

if TYPE_CHECKING:
    import nltk


_UNTRAINED = Annotator()
_NO_FUNCTION_TAGS = (
    "the pattern names a function tag, but labels have none without --functions (functions=True in Python)"
)


@dataclass(frozen=True, eq=False, repr=False)
class Parse:
    """One candidate. `str(parse)` is its tree on one line."""

    flat: FlatTree  # its words are the leaves, escaped
    score: float
    probability: float
    logprob: float | None  # None for a tree that came without a first-stage score
    scores: dict[str, float] = field(default_factory=dict)  # that it came with, by name

    @cached_property
    def tree(self) -> "nltk.Tree":
        return to_nltk(self.flat)

    def __str__(self) -> str:
        return write_tree(self.flat)

    def __repr__(self) -> str:
        return f"<Parse probability={self.probability:.3f} {self}>"

    def _repr_html_(self) -> str:
        from rerank.output.drawing import draw

        return draw(self.flat)


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """A sentence and its parses, best first. `str(result)` is the winner on one line."""

    sentence: Sentence
    status: str  # "ok", "empty" or "fallback"
    candidates: NBest | None = None
    scores: np.ndarray = field(default_factory=lambda: np.empty(0))
    probabilities: np.ndarray = field(default_factory=lambda: np.empty(0))
    tally: np.ndarray | None = None  # the votes of the whole list, if these parses are only its start
    # Gives (feature, contribution) for the winner's score minus the runner-up's.
    explain: Callable[[], list[tuple[str, float]]] | None = None
    annotator: Annotator | None = _UNTRAINED  # None once a trained one has been left behind
    curve: Curve = ()  # from a bracket's votes to the chance that it is right
    batch: Sequence[ref["Result"]] = ()  # the results that were made with it, and are annotated with it

    @classmethod
    def of_tree(cls, sentence: Sentence, tree: FlatTree) -> "Result":
        """For a tree that comes with its own function tags and no probabilities."""
        result = cls(
            sentence,
            "ok",
            NBest(tree.words, tree.names, tree.nodes, bounds_of([len(tree.nodes)]), {}, tree.scheme),
            np.zeros(1),
            np.ones(1),
        )
        result._notes["functions", tree.nodes.tobytes()] = tree.node_functions
        result._phrase_trees[False] = PhraseTree(
            result, result.best()[0].flat, np.full(len(tree.nodes), np.nan), False
        )
        return result

    @property
    def text(self) -> str:
        """The sentence as typed."""
        return self.sentence.typed

    @property
    def tokens(self) -> list[str]:
        return self.sentence.tokens

    @property
    def offsets(self) -> list[Span]:
        return self.sentence.offsets

    @property
    def tags(self) -> list[str]:
        """The winner's tag for each token."""
        return self.candidates[0].tags if self.candidates else []

    @property
    def dependencies(self) -> list[tuple[int | None, str]]:
        """For each token, the position of its head, or None for the root, and their relation."""
        found = self._dependencies
        return [
            (None if head < 0 else head, kind)
            for head, kind in zip(found.governors, found.relations, strict=True)
        ]

    @property
    def universal_tags(self) -> list[str]:
        """For each token; none from a model that has not learned dependencies."""
        return list(self._dependencies.universal_tags)

    @property
    def root(self) -> Phrase | None:
        """The top of the winner; None for an empty sentence."""
        return self.phrase_tree()[0] if self.candidates else None

    @cached_property
    def parses(self) -> list[Parse]:
        return self.best(len(self.scores))

    @cached_property
    def tree(self) -> "nltk.Tree | None":
        """The winner; None for an empty sentence."""
        return self.best(1)[0].tree if self.candidates else None

    def best(self, n: int = 1, fuse: bool = False) -> list[Parse]:
        """The first `n` parses.

        With `fuse`, the tree that the candidates vote for comes first. It carries the winner's numbers and
        takes the place of any candidate equal to it.
        """
        if not self.candidates:
            return []
        words = leaves(self.tokens)
        candidates = self.candidates
        logprobs = candidates.scores.get("logprob", candidates.scores.get(FOREIGN))
        given = {
            name.removeprefix(GIVEN): column
            for name, column in candidates.scores.items()
            if name.startswith(GIVEN)
        }
        parses = [
            Parse(
                FlatTree(words, candidates.names, candidates[rank].nodes),
                float(self.scores[rank]),
                float(self.probabilities[rank]),
                None if logprobs is None else float(logprobs[rank]),
                {name: float(column[rank]) for name, column in given.items()},
            )
            for rank in range(min(n, len(candidates)))
        ]
        if not fuse or not parses:
            return parses
        fused = replace(parses[0], flat=FlatTree(words, candidates.names, voting.fuse(self._votes)[0]))
        return [fused, *(parse for parse in parses if str(parse) != str(fused))][:n]

    def constituents(self, fuse: bool = False) -> list[Phrase]:
        """The phrases of the winner, or of the fused tree, from the outside in and without the root."""
        if not self.candidates:
            return []
        phrases = self.phrase_tree(fuse)
        return [phrases[row] for row in phrases.phrase_rows]

    def search(self, pattern: str, functions: bool = False, root: str = ROOT_LABEL) -> list[Phrase]:
        """The phrases of the winner that match a TGrep2 pattern. With `functions`, labels are as NP-SBJ."""
        patterns.compiled(pattern)
        if not self.candidates:
            return []
        if not functions and patterns.names_function_tags(pattern):
            warnings.warn(_NO_FUNCTION_TAGS, stacklevel=2)
        if other := patterns.other_root_in(pattern, root):
            advice = f"give --root {other} (root={other!r} in Python)"
            warnings.warn(
                f"the pattern names {other}, but every root is labelled {root}; {advice}", stacklevel=2
            )
        phrases = self.phrase_tree()
        tree = phrases.flat.relabelled(phrases.functions if functions else None, root)
        return [phrases[row] for row in patterns.matches(pattern, tree)]

    def phrase_tree(self, fuse: bool = False) -> PhraseTree:
        if fuse not in self._phrase_trees:
            votes = voting.fuse(self._votes)[1] if fuse else self._votes["votes"]
            self._phrase_trees[fuse] = PhraseTree(
                self, self.best(1, fuse)[0].flat, through_curve(self.curve, votes), fuse
            )
        return self._phrase_trees[fuse]

    def annotations(self, kind: str, trees: Sequence[FlatTree]) -> list[Any]:
        """The "functions" or "dependencies" of some of its trees.

        Whoever asks this of one result will ask it of the next, so the whole batch's winners go along.
        """
        keys = [(kind, tree.nodes.tobytes()) for tree in trees]
        wanted = [(self, tree.nodes) for tree, key in zip(trees, keys, strict=True) if key not in self._notes]
        if wanted and not self.annotator:
            raise InputError("a result that was pickled has these only for its winner")
        if wanted:
            for other in filter(None, (reference() for reference in self.batch)):
                if other is not self and other.candidates and all(key[0] != kind for key in other._notes):
                    wanted.append((other, other.candidates[0].nodes))
            spelled = [replace(each.candidates[0], nodes=nodes) for each, nodes in wanted if each.candidates]
            for (each, nodes), found in zip(wanted, getattr(self.annotator, kind)(spelled), strict=True):
                each._notes[kind, nodes.tobytes()] = found
        return [self._notes[key] for key in keys]

    def to_dict(self) -> dict[str, Any]:
        """The record that `--format json` prints, with every parse that was kept."""
        from rerank.output.records import Selection, as_dict

        return as_dict(self, Selection(len(self.scores)))

    @property
    def _dependencies(self) -> Dependencies:
        return (
            self.annotations("dependencies", [self.candidates[0]])[0]
            if self.candidates
            else Dependencies([], [], [], [])
        )

    @property
    def _notes(self) -> dict[tuple[str, bytes], Any]:
        return vars(self).setdefault("notes", {})

    @property
    def _phrase_trees(self) -> dict[bool, PhraseTree]:
        return vars(self).setdefault("phrase_trees", {})

    @cached_property
    def _votes(self) -> np.ndarray:
        assert self.candidates
        if self.tally is not None:
            return self.tally
        return voting.tallies(self.candidates, np.arange(len(self.scores)), self.probabilities)[0]

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickled result leaves the model behind: it has no `explain`, and is annotated first."""
        state: dict[str, Any] = {"notes": self._notes, "curve": self.curve}
        if self.annotator != _UNTRAINED and self.candidates:
            for kind in ("functions", "dependencies"):
                self.annotations(kind, [self.best(1, fuse)[0].flat for fuse in (False, True)])
            state["annotator"] = None
        return (
            Result,
            (self.sentence, self.status, self.candidates, self.scores, self.probabilities, self.tally),
            state,
        )

    def __str__(self) -> str:
        return str(self.best(1)[0]) if self.candidates else ""

    def __repr__(self) -> str:
        return f"<Result {self.status}, {len(self.scores)} parses: {self}>"

    def _repr_html_(self) -> str:
        from rerank.output.page import notebook_cell

        return notebook_cell(self)
