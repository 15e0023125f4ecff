"""How a `Doc` keeps its parses, and the `._.` attributes that read them.

A parse is plain data in `doc.user_data`, under a key of the shape that spaCy moves along with the text when
it cuts or joins documents. The key names the sentence's characters and the value its tokens, so a parse
is found only for the very sentence that it was made for.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from spacy.tokens import Doc, Span, Token

if TYPE_CHECKING:
    from nltk import Tree

_EXTENSION, _PREFIX = "._.", "rerank:"
Bracket = tuple[str, int, int]  # label, start and end, in words


class _Kept(NamedTuple):
    words: Sequence[str]
    tree: str
    phrases: Sequence[Bracket]


def words_of(span: Span) -> list[Token]:
    return [token for token in span if not token.is_space]


def keep_parse(sentence: Span, tree: str, phrases: Sequence[Bracket]) -> None:
    if words := words_of(sentence):
        sentence.doc.user_data[_key(words)] = [token.text for token in words], tree, phrases


def forget_parses(doc: Doc) -> None:
    for key in list(filter(_is_ours, doc.user_data)):
        del doc.user_data[key]


def _key(words: list[Token]) -> Any:
    characters = "".join("".join(token.text for token in words).split())
    return _EXTENSION, f"{_PREFIX}{zlib.crc32(characters.encode())}", words[0].idx, None


def _is_ours(key: Any) -> bool:
    return isinstance(key, tuple) and len(key) == 4 and str(key[1]).startswith(_PREFIX)


def _kept(span: Span) -> _Kept:
    words, data = words_of(span), span.doc.user_data
    if not words:
        return _Kept([], "", [])
    if (key := _key(words)) in data:
        kept = _Kept(*data[key])
        if list(kept.words) != [token.text for token in words]:
            raise ValueError(
                "this sentence's tokens have changed since it was parsed; run rerank on it again"
            )
        return kept
    if not any(map(_is_ours, data)):
        raise ValueError(
            "this Doc holds no parses: rerank has not run on it, or it was copied or saved without its user "
            "data (use DocBin(store_user_data=True) or as_doc(copy_user_data=True))"
        )
    if span.doc.has_annotation("SENT_START") and (span.start, span.end) == (span.sent.start, span.sent.end):
        raise ValueError(
            "this sentence was not parsed, or its boundaries have changed since; run rerank on its Doc again"
        )
    raise ValueError("this span is not a sentence that the rerank component has parsed; use doc.sents")


def parse_string(sentence: Span) -> str:
    return _kept(sentence).tree


def tree(sentence: Span) -> "Tree | None":
    from nltk import Tree

    text = parse_string(sentence)
    return Tree.fromstring(text) if text else None


def constituents(sentence: Span) -> list[Span]:
    words, phrases = words_of(sentence), _kept(sentence).phrases
    return [Span(sentence.doc, words[start].i, words[end - 1].i + 1, label) for label, start, end in phrases]


@dataclass
class _Shared:
    """A getter for a name that another library, such as benepar, has too. Its own documents stay its own."""

    ours: Any
    theirs: Any

    def __call__(self, span: Span) -> Any:
        return (self.ours if any(map(_is_ours, span.doc.user_data)) else self.theirs)(span)


def add_attributes() -> None:
    """Adding the component does this. A program that only reads parsed documents calls it itself."""
    getters: tuple[Any, ...] = parse_string, tree, constituents
    for getter in getters:
        _, _, other, _ = Span.get_extension(getter.__name__) or (None,) * 4
        if other is not getter and not isinstance(other, _Shared):
            Span.set_extension(
                getter.__name__, getter=_Shared(getter, other) if other else getter, force=True
            )
