"""Leaves that are not words, and words that carry more than the word, as a whole treebank shows them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rerank.base.batching import owners_of
from rerank.trees.cleaning import EMPTY_TAG, base_label
from rerank.trees.flat import END, LABEL, PARENT, START, tag_mask
from rerank.trees.scanner import TreeBatch

_STARRED = re.compile(r"\*[^*\s]+\*(-\d+)?|\*-\d+")
_KNOWN_EMPTY = re.compile(r"\*(T\d*|pro|PRO|0|E|ICH|con|exp|arb|op|OP|speaker|hearer)\*(-\d+)?")
_HAS_STAR = re.compile(r"^\*(\S+\*|-\d)", re.MULTILINE)
_PHRASE_WITH_FUNCTION = re.compile(r"(W?(N|P|V|A|ADV|ADJ|C|I)P|S|SBAR)-[A-Z]{2}")
_METADATA = ("META", "METADATA")
_NUMBER_TAGS = re.compile(r"NUM|CD|CARD|DIG|SYM|Z|M$", re.IGNORECASE)
_SYMBOL_TAGS = re.compile(r"SYM|PU|PONCT|XY|FW|LS|\W", re.IGNORECASE)
_NOT_WORDS = {
    "sets of attributes, such as {name=value}": r"\{\w+=.*\}",
    "numbered, as in a treebank with crossing branches": r"\d+(=.+)?",
    "morphemes with tags of their own": r"([^/]+/[A-Za-z]+\+?)+",
}
_MOST = 0.9
_LEAST_EMPTY_SHARE = 0.002  # a rarer *T* is somebody's word
_SAMPLE = 2000  # leaves, for what holds of nearly all of them


@dataclass(frozen=True)
class Notation:
    notes: frozenset[str]  # the labels of the root's children that are ids or metadata
    empties: frozenset[tuple[str, str]]  # the tag and word of each empty element that lacks -NONE-
    has_lemmas: bool  # after a hyphen
    has_features: bool  # on tags, between ##
    not_words: str | None  # what the leaves are, if they cannot be trained on

    @classmethod
    def of(cls, batches: Sequence[TreeBatch]) -> "Notation":
        notes, empties = _notes(batches), _empties(batches)
        found = cls(
            notes, empties, False, any("##" in name[1:] for batch in batches for name in batch.names), None
        )
        words = _sample([found.apply(batch) for batch in _spread(batches)])
        kinds = (kind for kind, form in _NOT_WORDS.items() if _mostly(words, form, 3 if "{" in form else 50))
        return replace(found, has_lemmas=_have_lemmas(words), not_words=next(kinds, None))

    @property
    def recognised(self) -> list[str]:
        kinds = {
            "sentence ids": "ID" in self.notes,
            "metadata": self.notes - {"ID"},
            f"empty elements without {EMPTY_TAG}": self.empties,
            "a lemma after each word's hyphen": self.has_lemmas,
            "features on tags": self.has_features,
        }
        return [kind for kind, is_found in kinds.items() if is_found]

    def apply(self, batch: TreeBatch) -> TreeBatch:
        """In the Penn Treebank's notation."""
        if self.notes or self.empties:
            rows, nodes = np.flatnonzero(tag_mask(batch.nodes)), batch.nodes.copy()
            goes = _under(batch, self.notes)
            doubtful = {word for _, word in self.empties}
            for leaf in np.flatnonzero(
                np.array([word in doubtful for word in batch.vocabulary], bool)[batch.word_ids]
            ):
                goes[leaf] |= (
                    batch.names[nodes[rows[leaf], LABEL]],
                    batch.vocabulary[batch.word_ids[leaf]],
                ) in self.empties
            nodes[rows[goes], LABEL] = len(batch.names)
            batch = replace(batch, names=(*batch.names, EMPTY_TAG), nodes=nodes)
        if self.has_features:
            batch = replace(batch, names=tuple(re.sub(r"(?<=.)##.*##", "", name) for name in batch.names))
        if self.has_lemmas:
            batch = replace(batch, vocabulary=[_word_and_lemma(word)[0] for word in batch.vocabulary])
        return batch


def _top_rows(batch: TreeBatch, labels: frozenset[str]) -> np.ndarray:
    """Of the nodes with these labels that are one of a root's several children."""
    nodes, roots = batch.nodes, batch.bounds[owners_of(batch.bounds)]
    has_label = np.array([name in labels for name in batch.names], bool)[nodes[:, LABEL]]
    return np.flatnonzero(
        has_label & (nodes[:, PARENT] == 0) & (nodes[:, END] - nodes[:, START] < nodes[roots, END])
    )


def _under(batch: TreeBatch, labels: frozenset[str]) -> np.ndarray:
    """bool (words,)."""
    rows, changes = _top_rows(batch, labels), np.zeros(len(batch.word_ids) + 1, int)
    firsts = batch.word_bounds[owners_of(batch.bounds)[rows]]
    np.add.at(changes, firsts + batch.nodes[rows, START], 1)
    np.add.at(changes, firsts + batch.nodes[rows, END], -1)
    return changes.cumsum()[:-1] > 0


def _leaves(batch: TreeBatch, chosen: np.ndarray | slice = slice(None)) -> Counter[tuple[str, str]]:
    tags, words = batch.nodes[tag_mask(batch.nodes), LABEL][chosen].tolist(), batch.word_ids[chosen].tolist()
    return Counter(
        zip(map(batch.names.__getitem__, tags), map(batch.vocabulary.__getitem__, words), strict=True)
    )


def _notes(batches: Sequence[TreeBatch]) -> frozenset[str]:
    """An id has a digit, and no other place in a tree. Metadata has tags that no sentence uses."""
    notes = set()
    for label in {"ID", *_METADATA}.intersection(name for batch in batches for name in batch.names):
        inside, outside = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
        for batch in batches:
            is_under = _under(batch, frozenset([label]))
            inside.update(_leaves(batch, is_under))
            outside.update(_leaves(batch, ~is_under))
        tags, others = {tag for tag, _ in inside}, {tag for tag, _ in outside}
        if label == "ID":
            ids = sum(count for (_, word), count in inside.items() if re.search(r"\d", word))
            is_note = ids > _MOST * (
                inside.total() + sum(count for (tag, _), count in outside.items() if tag == "ID")
            )
        else:
            is_note = len(tags - others) > len(tags) / 2
        notes |= {label} if is_note else set()
    return frozenset(notes)


def _empties(batches: Sequence[TreeBatch]) -> frozenset[tuple[str, str]]:
    if not any(
        _HAS_STAR.search("\n".join(batch.vocabulary)) and EMPTY_TAG not in batch.names for batch in batches
    ):
        return frozenset()
    leaves = Counter[tuple[str, str]]()
    for batch in batches:
        leaves.update(_leaves(batch))
    known, is_sure = Counter[bool](), False
    for (tag, word), count in leaves.items():
        is_phrase = bool(_STARRED.fullmatch(word) and _PHRASE_WITH_FUNCTION.match(tag))  # which no word is
        known[tag == EMPTY_TAG] += count * bool(is_phrase or _KNOWN_EMPTY.fullmatch(word))
        is_sure |= is_phrase
    if known[False] <= max(known[True], 0 if is_sure else _LEAST_EMPTY_SHARE * leaves.total()):
        return frozenset()
    numbers, symbols, totals = Counter[str](), Counter[str](), Counter[str]()
    for (tag, word), count in leaves.items():
        if word not in ("0", "*") and not _STARRED.fullmatch(word):
            totals[tag] += count
            numbers[tag] += count * word[0].isdigit()
            symbols[tag] += count * (not any(map(str.isalnum, word)))

    def is_empty(tag: str, word: str) -> bool:
        if word == "0":
            return not (_NUMBER_TAGS.match(base_label(tag)) or numbers[tag] > 0.1 * totals[tag])
        if word == "*":
            return not (_SYMBOL_TAGS.match(tag) or symbols[tag] > 0.1 * totals[tag])
        return bool(_STARRED.fullmatch(word))

    return frozenset(leaf for leaf in leaves if is_empty(*leaf))


def _spread(batches: Sequence[TreeBatch]) -> Sequence[TreeBatch]:
    return batches[:: len(batches) // 20 + 1]


def _sample(batches: Sequence[TreeBatch]) -> list[str]:
    """Words from all over the batches, less the leaves that cleaning drops."""
    stride, words = sum(len(batch.word_ids) for batch in batches) // _SAMPLE + 1, []
    for batch in batches:
        leaves = _leaves(batch, slice(None, None, stride)).elements()
        words += [word for tag, word in leaves if tag not in (EMPTY_TAG, "CODE")]
    return words


def _mostly(words: list[str], form: str, fewest: int) -> bool:
    return len(words) >= fewest and sum(map(bool, map(re.compile(form).fullmatch, words))) > _MOST * len(
        words
    )


def _have_lemmas(words: list[str]) -> bool:
    """Nearly every word has a hyphen, and what follows it mostly starts as the word does."""
    if not _mostly(words, ".+-.+", 3):
        return False
    return 2 * sum(_start_alike(*_word_and_lemma(word)) for word in words) > len(words)


def _start_alike(word: str, lemma: str) -> bool:
    return word.lstrip("$")[:1].lower() == lemma[:1].lower()


def _word_and_lemma(leaf: str) -> tuple[str, str]:
    """Either may have hyphens of its own, and then mostly both have."""
    cuts = [at for at in range(1, len(leaf) - 1) if leaf[at] == "-"]
    halves = [(leaf[:at], leaf[at + 1 :]) for at in cuts] or [(leaf, "")]
    return max(halves, key=lambda pair: (_start_alike(*pair), -abs(len(pair[0]) - len(pair[1]))))
