"""How a `Doc` keeps its parses, and the `._.` attributes that read them.

A parse is plain data in `doc.user_data`, under a key of the shape that spaCy moves along with the text when
it cuts or joins documents. The key names the sentence's characters and the value its tokens, so a parse
is found only for the very sentence that it was made for.
"""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, starmap
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from spacy.tokens import Doc, Span, Token

from rerank.text.spelling import leaf
from rerank.trees.brackets import write_tree
from rerank.trees.flat import FlatTree

if TYPE_CHECKING:
    from nltk import Tree

_EXTENSION, _PREFIX = "._.", "rerank:"
_ESCAPES = str.maketrans({"[": "-LSB-", "]": "-RSB-", "{": "-LCB-", "}": "-RCB-"})  # benepar's, besides ours
Node = tuple[str, int, int, int]  # label, start and end in words, and parent


class _Place(NamedTuple):
    """A stretch of a parsed sentence. As in benepar, the brackets over the same words are one phrase."""

    sentence: Span
    words: list[Token]
    nodes: Sequence[Node]
    start: int
    end: int

    @property
    def rows(self) -> list[int]:
        """Of its brackets, from the outside in. The root is none of them, and a word's tag is the last."""
        return [row for row, node in enumerate(self.nodes) if row and tuple(node[1:3]) == self[3:]]

    def stretches(self) -> Iterator[tuple[int, int]]:
        """Of itself and the phrases and words inside it, from the outside in."""
        inside = ((start, end) for _, start, end, _ in self.nodes if self.start <= start and end <= self.end)
        return iter(dict.fromkeys(inside))

    def span(self, start: int, end: int) -> Span:
        is_whole = end - start == len(self.words)
        return (
            self.sentence if is_whole else self.sentence.doc[self.words[start].i : self.words[end - 1].i + 1]
        )

    def brackets(self, row: int, escapes: dict[int, str]) -> str:
        names, nodes = zip(*((node[0], (k, *node[1:])) for k, node in enumerate(self.nodes)), strict=True)
        words = [leaf(word.text).translate(escapes) for word in self.words]
        return write_tree(FlatTree(words, names, np.array(nodes, np.int32)).subtree(row))


def words_of(span: Span) -> list[Token]:
    return [token for token in span if not token.is_space]


def keep_parse(sentence: Span, tree: FlatTree) -> None:
    words, nodes = words_of(sentence), [(tree.names[label], *rest) for label, *rest in tree.nodes.tolist()]
    sentence.doc.user_data[_key(words)] = [token.text for token in words], nodes


def forget_parses(doc: Doc) -> None:
    for key in list(filter(_is_ours, doc.user_data)):
        del doc.user_data[key]


def _key(words: list[Token]) -> Any:
    characters = "".join("".join(token.text for token in words).split())
    return _EXTENSION, f"{_PREFIX}{zlib.crc32(characters.encode())}", words[0].idx, None


def _is_ours(key: Any) -> bool:
    return isinstance(key, tuple) and len(key) == 4 and str(key[1]).startswith(_PREFIX)


def _place(item: Span | Token) -> _Place:
    """White space alone is an empty stretch, before the next word."""
    doc, span = item.doc, item if isinstance(item, Span) else item.doc[item.i : item.i + 1]
    if not any(map(_is_ours, doc.user_data)) and words_of(doc[:]):
        raise ValueError(
            "this Doc holds no parses: rerank has not run on it, or it was copied or saved without its user "
            "data (use DocBin(store_user_data=True) or as_doc(copy_user_data=True))"
        )
    own = words_of(span)
    sentence = doc[:] if not (len(span) and doc.has_annotation("SENT_START")) else (own or span)[0].sent
    if not (words := words_of(sentence)):
        return _Place(span, [], [], 0, 0)
    if _key(words) not in doc.user_data:
        raise ValueError(
            "this sentence was not parsed, or its boundaries have changed since; run rerank on its Doc again"
        )
    texts, nodes = doc.user_data[_key(words)]
    if list(texts) != [token.text for token in words]:
        raise ValueError("this sentence's tokens have changed since it was parsed; run rerank on it again")
    start = sum(word.i < span.start for word in words)
    place = _Place(sentence, words, nodes, start, start + len(own))
    if own and next(place.stretches()) != (place.start, place.end):
        raise ValueError(f"this span is not a constituent of its sentence: {span.text[:60]!r}")
    return place


def labels(item: Span | Token) -> tuple[str, ...]:
    place = _place(item)
    return tuple(place.nodes[row][0] for row in place.rows[: -1 if place.end - place.start == 1 else None])


def parse_string(item: Span | Token) -> str:
    place = _place(item)
    if place.start == place.end:
        return ""
    tops = place.rows[:1] or [row for row, node in enumerate(place.nodes) if node[3] == 0]
    return " ".join(place.brackets(row, _ESCAPES) for row in tops)


def tree(span: Span) -> "Tree | None":
    """A sentence's has the root above it."""
    from nltk import Tree

    place = _place(span)
    if place.start == place.end:
        return None
    return Tree.fromstring(
        place.brackets(0 if place.end - place.start == len(place.words) else place.rows[0], {})
    )


def constituents(span: Span) -> Iterator[Span]:
    place = _place(span)
    return starmap(place.span, place.stretches())


def children(span: Span) -> Iterator[Span]:
    place, spans = _place(span), []
    done = place.start
    for start, end in islice(place.stretches(), 1, None):
        if start == done:
            spans.append(place.span(start, done := end))
    return iter(spans)


def parent(item: Span | Token) -> Span | None:
    place = _place(item)
    first, last = (place.start, place.end) if place.end > place.start else (place.start - 1, place.end + 1)
    around = [
        (start, end)
        for _, start, end, _ in place.nodes
        if (start, end) != place[3:] and start <= max(first, 0) and min(last, len(place.words)) <= end
    ]
    return place.span(*around[-1]) if around else None


@dataclass
class _Shared:
    """A getter for a name that another library, such as benepar, has too. Its own documents stay its own."""

    ours: Any
    theirs: Any

    def __call__(self, span: Span | Token) -> Any:
        return (self.ours if any(map(_is_ours, span.doc.user_data)) else self.theirs)(span)


def add_attributes() -> None:
    """Adding the component does this. A program that only reads parsed documents calls it itself."""
    everywhere: tuple[Any, ...] = labels, parse_string, parent
    kinds: dict[Any, tuple[Any, ...]] = {Token: everywhere, Span: (*everywhere, tree, constituents, children)}
    for kind, getters in kinds.items():
        for getter in getters:
            _, _, other, _ = kind.get_extension(getter.__name__) or (None,) * 4
            if other is not getter and not isinstance(other, _Shared):
                kind.set_extension(
                    getter.__name__, getter=_Shared(getter, other) if other else getter, force=True
                )
