"""Notations whose leaves or comments do not fit `(TAG word)`. Rewriting them moves no line."""

import re
from collections import Counter
from collections.abc import Callable, Iterator

Rewrite = Callable[[bytes], bytes]

_LABEL = rb"[^\s()]++"
_LEAF = re.compile(rb"\((%b)(\s[^()]*+)?\)" % _LABEL)
_PHRASE = re.compile(rb"\(([^\s()][^-=;\s()]*+)[^\s()]*+\s*+\(")
_WITH_ATTRIBUTES = re.compile(rb"(\(%b\s++[^\s()][^()]*+)((?:\([a-z][^()]*+\)\s*+)++)\)" % _LABEL)
_COMMENT = re.compile(rb"^[ \t]*+(?:/\*.*?\*/|/~\*.*?\*~/|(?:%%|//)[^\n]*+)", re.MULTILINE | re.DOTALL)
_ESCAPED_BRACKET = re.compile(rb"\\\([^\s()]*+\s*+\)|\s\\\)\s*+\)")
_FEATURES = re.compile(rb"(?<=[^\s#(])##\S+?##(?=\s)")
_REMARK = re.compile(rb"\(COMMENT\s++[^\s()](?:[^()]++|\([^()]*+\))*+\)")
_META = re.compile(rb"\(META\s(?:[^()]++|\((?:[^()]++|\([^()]*+\))*+\))*+\)")
_ORTHO = re.compile(rb"\((ALT-)?ORTHO(\s++[^\s()]++\s*+)\)")
_NOTES = re.compile(rb"CODE|COMMENT|ID|URL|ID-\w+")  # labels whose leaves may be any text
_MOST, _MANY, _SOME = 0.8, 0.3, 0.03  # shares of the leaves
_FEWEST_SPACED_WORDS = 20


def rewrites_for(texts: list[bytes]) -> Iterator[tuple[str, Rewrite]]:
    """What is recognised, and how to rewrite it. The caller does that to `texts` before taking the next."""
    if any(map(_COMMENT.search, texts)):
        yield "comments", lambda text: _COMMENT.sub(lambda comment: _line_ends(comment[0]), text)
    if any(map(_ESCAPED_BRACKET.search, texts)):
        yield (
            "brackets after a backslash",
            lambda text: text.replace(rb"\(", b"-LRB-").replace(rb"\)", b"-RRB-"),
        )
    if any(b"(" in each or b")" in each for text in texts for each in _FEATURES.findall(text)):
        yield "features on tags", lambda text: _FEATURES.sub(b"", text)
    if any(remark.count(b"(") > 1 for text in texts for remark in _REMARK.findall(text)):
        yield "remarks", lambda text: _REMARK.sub(lambda remark: b"(-NONE- *)" + _line_ends(remark[0]), text)
    if has_word_nodes(texts):
        yield "words in nodes of their own", _without_word_nodes
    leaves = sum(len(_LEAF.findall(text)) for text in texts)
    has_attributes = sum(len(_WITH_ATTRIBUTES.findall(text)) for text in texts) > _MANY * leaves
    if has_attributes:
        yield (
            "lemmas in brackets",
            lambda text: _WITH_ATTRIBUTES.sub(lambda leaf: leaf[1] + _line_ends(leaf[2]) + b")", text),
        )
    sizes = Counter(len(words.split()) for text in texts for _, words in _LEAF.findall(text))
    spaced = sizes.total() - sizes[0] - sizes[1]
    if sizes[2] >= max(3, _MOST * sizes.total()):
        yield (
            "a lemma after each word",
            _of_leaves(lambda tag, words: words[:1] if len(words) == 2 else words),
        )
    elif spaced and has_attributes or spaced >= max(_FEWEST_SPACED_WORDS, _SOME * sizes.total()):
        yield "words with spaces", _of_leaves(lambda tag, words: [b"_".join(words)] * bool(words))
    if spaced or sizes[0]:
        phrases = {label for text in texts for label in _PHRASE.findall(text)}
        yield "empty phrases or notes", _of_leaves(lambda tag, words: _completed(tag, words, phrases))


def has_word_nodes(texts: list[bytes]) -> bool:
    """As in `(TAG (ORTHO word) (META (LEMMA lemma)))`. Such trees would pass for plain ones."""
    return any(b"(ORTHO" in text and _ORTHO.search(text) for text in texts)


def _without_word_nodes(text: bytes) -> bytes:
    text = _META.sub(lambda meta: _line_ends(meta[0]), text)
    return _ORTHO.sub(lambda word: b"(-NONE-%b)" % word[2] if word[1] else word[2], text)


def _completed(tag: bytes, words: list[bytes], phrases: set[bytes]) -> list[bytes] | None:
    """A tag that has lost its word is left as it is, to be refused."""
    if _NOTES.fullmatch(tag):
        return [b"_".join(words)] if words else None
    if words:
        return words
    if not any(map(str.isalnum, tag.decode())):
        return [tag]  # (.) for (. .)
    return (
        None
        if re.split(rb"(?<=.)[-=;]", tag)[0] in phrases or re.match(rb"[A-Z]+P(-|$)", tag) and b"-" in tag
        else []
    )


def _of_leaves(change: Callable[[bytes, list[bytes]], list[bytes] | None]) -> Rewrite:
    """`change` gives a leaf's new words, or None if it is to go."""

    def rewritten(leaf: re.Match[bytes]) -> bytes:
        words = (leaf[2] or b"").split()
        if (changed := change(leaf[1], words)) == words:
            return leaf[0]
        return b"(%b)" % b" ".join([leaf[1], *changed] if changed else [b"-NONE- *"]) + _line_ends(leaf[0])

    return lambda text: _LEAF.sub(rewritten, text)


def _line_ends(text: bytes) -> bytes:
    return b"\n" * text.count(b"\n")
