"""A phrase of a parsed sentence. None is made until one is asked for."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from rerank.text.spelling import Span
from rerank.trees.flat import PARENT, FlatTree, tag_mask
from rerank.trees.interop import to_nltk

if TYPE_CHECKING:
    import nltk

    from rerank.result import Result


class _Bracket(NamedTuple):
    label: str
    start: int  # the first token
    end: int  # one past the last token
    offsets: Span  # the same stretch, in characters
    confidence: float  # the chance that this bracket is right


class Phrase(_Bracket):
    """A node of a tree: a phrase, or one word under its tag."""

    _tree: "PhraseTree"
    _row: int

    @property
    def text(self) -> str:
        """As typed."""
        return self._tree.result.sentence.between(*self.offsets)

    @property
    def tokens(self) -> list[str]:
        return self._tree.result.tokens[self.start : self.end]

    @property
    def functions(self) -> list[str]:
        return list(self._tree.functions[self._row])

    @property
    def head(self) -> int:
        """The position of its head token in the sentence."""
        return self._tree.heads[self._row]

    @property
    def is_word(self) -> bool:
        return self._tree.is_word[self._row]

    @property
    def parent(self) -> "Phrase | None":
        return self._tree[self._tree.nodes[self._row][PARENT]] if self._row else None

    @property
    def children(self) -> list["Phrase"]:
        return [self._tree[row] for row in self._tree.children[self._row]]

    @property
    def tree(self) -> "nltk.Tree":
        return to_nltk(self._tree.flat.subtree(self._row))

    def __eq__(self, other: object) -> bool:
        """Phrases of different sentences differ, even where their numbers do not."""
        trees = [vars(each).get("_tree") for each in (self, other) if isinstance(each, Phrase)]
        sentences = [tree.result.sentence for tree in trees if tree is not None]
        return tuple.__eq__(self, other) is True and sentences[:1] == sentences[-1:]

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = _Bracket.__hash__

    def __reduce__(self) -> tuple[Any, ...]:
        return _phrase_at, (self._tree.result, self._tree.is_fused, self._row)

    def __repr__(self) -> str:
        return f"<Phrase {self.label} {self.text!r}>" if "_tree" in vars(self) else super().__repr__()


class PhraseTree(dict[int, Phrase]):
    """The phrases of one of a result's trees, by row."""

    def __init__(self, result: "Result", flat: FlatTree, confidences: np.ndarray, is_fused: bool) -> None:
        self.result, self.flat, self.is_fused = result, flat, is_fused
        self.nodes, self.is_word, self._confidences = (
            flat.nodes.tolist(),
            tag_mask(flat.nodes).tolist(),
            confidences.tolist(),
        )

    def __missing__(self, row: int) -> Phrase:
        (label, start, end, _), offsets = self.nodes[row], self.result.offsets
        stretch = offsets[start][0], offsets[end - 1][1]
        phrase = self[row] = Phrase(self.flat.names[label], start, end, stretch, self._confidences[row])
        phrase._tree, phrase._row = self, row
        return phrase

    @cached_property
    def phrase_rows(self) -> list[int]:
        """Neither the root nor the words."""
        return [row for row, is_word in enumerate(self.is_word) if row and not is_word]

    @cached_property
    def children(self) -> list[list[int]]:
        children: list[list[int]] = [[] for _ in self.nodes]
        for row, node in enumerate(self.nodes[1:], 1):
            children[node[PARENT]].append(row)
        return children

    @cached_property
    def functions(self) -> list[tuple[str, ...]]:
        return self.result.annotations("functions", [self.flat])[0]

    @cached_property
    def heads(self) -> list[int]:
        return self.result.annotations("dependencies", [self.flat])[0].heads


def _phrase_at(result: "Result", is_fused: bool, row: int) -> Phrase:
    return result.phrase_tree(is_fused)[row]
