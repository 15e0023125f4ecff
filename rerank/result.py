"""What the parser returns for a sentence. Strings and NLTK trees are made only when they are asked for."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from rerank.text.sentence import Sentence
from rerank.text.spelling import Span, leaves
from rerank.trees import voting
from rerank.trees.brackets import write_tree
from rerank.trees.flat import FOREIGN, PARENT, FlatTree, NBest, tag_mask
from rerank.trees.interop import to_nltk

if TYPE_CHECKING:
    import nltk


class Constituent(NamedTuple):
    label: str
    start: int  # the first token
    end: int  # one past the last token
    offsets: Span  # the same stretch, in characters
    confidence: float  # the summed probability of the candidates that have this bracket


@dataclass(frozen=True, eq=False, repr=False)
class Parse:
    """One candidate. `str(parse)` is its tree on one line."""

    flat: FlatTree  # its words are the leaves, escaped
    score: float
    probability: float
    logprob: float | None  # None for a tree that came without a first-stage score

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
        parses = [
            Parse(
                FlatTree(words, candidates.names, candidates[rank].nodes),
                float(self.scores[rank]),
                float(self.probabilities[rank]),
                None if logprobs is None else float(logprobs[rank]),
            )
            for rank in range(min(n, len(candidates)))
        ]
        if not fuse or not parses:
            return parses
        fused = replace(parses[0], flat=FlatTree(words, candidates.names, voting.fuse(self._votes)[0]))
        return [fused, *(parse for parse in parses if str(parse) != str(fused))][:n]

    def constituents(self, fuse: bool = False) -> list[Constituent]:
        """The phrases of the winner, or of the fused tree, from the outside in and without the root."""
        if not self.candidates:
            return []
        nodes, votes = voting.fuse(self._votes) if fuse else (self.candidates[0].nodes, self._votes["votes"])
        is_phrase = ~tag_mask(nodes) & (nodes[:, PARENT] >= 0)
        shares, names = votes[: len(nodes)][is_phrase].tolist(), self.candidates.names
        offsets = self.offsets
        return [
            Constituent(names[label], start, end, (offsets[start][0], offsets[end - 1][1]), share)
            for (label, start, end, _), share in zip(nodes[is_phrase].tolist(), shares, strict=True)
        ]

    def to_dict(self) -> dict[str, Any]:
        """The record that `--format json` prints, with every parse that was kept."""
        from rerank.output.records import Selection, as_dict

        return as_dict(self, Selection(len(self.scores)))

    @cached_property
    def _votes(self) -> np.ndarray:
        assert self.candidates
        if self.tally is not None:
            return self.tally
        return voting.tallies(self.candidates, np.arange(len(self.scores)), self.probabilities)[0]

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """A pickled result leaves `explain` behind, since that holds the whole reranker."""
        numbers = self.scores, self.probabilities
        return Result, (self.sentence, self.status, self.candidates, *numbers, self.tally)

    def __str__(self) -> str:
        return str(self.best(1)[0]) if self.candidates else ""

    def __repr__(self) -> str:
        return f"<Result {self.status}, {len(self.scores)} parses: {self}>"

    def _repr_html_(self) -> str:
        from rerank.output.page import notebook_cell

        return notebook_cell(self)
