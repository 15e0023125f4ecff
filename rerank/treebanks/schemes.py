"""Learns a treebank's conventions from its trees. One with the Penn Treebank's tags has those of that one."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from rerank.text.spelling import respellings_for
from rerank.treebanks.head_rules import Family, families_of, learned_rules
from rerank.trees.flat import ROOT_LABEL, FlatTree
from rerank.trees.scheme import LATER_PENN_TAGS, PENN, PENN_TAGS, Scheme

_MOST = 0.9
_SAMPLE = 300  # trees
_CLOSED_CLASS = 25, 50  # so many words make up most of it, and it has at least so many tokens
_ESCAPED = re.compile("-[A-Za-z]{3}-")  # a bracket, such as -LRB-


def scoring_scheme(trees: Sequence[FlatTree]) -> Scheme:
    """Only its punctuation is learned."""
    if _has_penn_tags(trees):
        return PENN
    marks = (
        {tag for tag, words in _words_by_tag(trees).items() if _is_punctuation(words)}
        - PENN_TAGS
        - LATER_PENN_TAGS
    )
    return replace(PENN, punctuation=PENN.punctuation | marks, unscored=PENN.unscored | marks)


def learn_scheme(trees: Sequence[FlatTree]) -> Scheme:
    if (scheme := scoring_scheme(trees)) is PENN:
        return PENN
    words, families = _words_by_tag(trees), families_of(trees)
    conjunctions = _conjunctions(families, scheme.punctuation) | PENN.conjunctions & set(words)
    closed = {tag for tag, counts in words.items() if _is_closed(counts)} - scheme.punctuation
    tops = Counter[str]()
    for (parent, children), count in families.items():
        tops.update({label: count for label, _ in children if parent == ROOT_LABEL and label not in words})
    return replace(
        scheme,
        conjunctions=frozenset(conjunctions),
        function_words=frozenset(closed),
        clauses=PENN.clauses | {label for label, count in tops.items() if count > 0.1 * tops.total()},
        head_rules=learned_rules(families, scheme.punctuation, conjunctions),
        respellings=respellings_for(sum(words.values(), Counter())),
    )


def _has_penn_tags(trees: Sequence[FlatTree]) -> bool:
    tags = [tag for tree in trees[:: len(trees) // _SAMPLE + 1] for tag in tree.tags]
    return sum(tag in PENN_TAGS or tag in LATER_PENN_TAGS for tag in tags) >= _MOST * len(tags)


def _words_by_tag(trees: Sequence[FlatTree]) -> dict[str, Counter[str]]:
    words: dict[str, Counter[str]] = defaultdict(Counter)
    for (tag, word), count in Counter(
        pair for tree in trees for pair in zip(tree.tags, tree.words, strict=True)
    ).items():
        words[tag][word] = count
    return words


def _is_punctuation(words: Counter[str]) -> bool:
    def is_mark(word: str) -> bool:
        return bool(_ESCAPED.fullmatch(word)) or all(
            unicodedata.category(sign)[0] == "P" and sign not in "%&@‰" or sign in "`´<>=+|~" for sign in word
        )

    return sum(count for word, count in words.items() if is_mark(word)) >= _MOST * words.total()


def _is_closed(words: Counter[str]) -> bool:
    kinds, fewest = _CLOSED_CLASS
    commonest = sum(count for _, count in words.most_common(kinds))
    return words.total() >= max(fewest, 5 * len(words)) and commonest >= _MOST * words.total()


def _conjunctions(families: Counter[Family], punctuation: frozenset[str]) -> set[str]:
    """The labels that mostly stand between sisters, and often between two of one kind."""
    seen, between, alike = Counter[str](), Counter[str](), Counter[str]()
    for (_, children), count in families.items():
        labels = [label for label, _ in children if label not in punctuation]
        seen.update(dict.fromkeys(labels, count))
        for left, label, right in zip(labels, labels[1:], labels[2:], strict=False):
            between[label] += count
            alike[label] += count * (left[:2] == right[:2] != label[:2])
    return {
        label
        for label, count in seen.items()
        if between[label] > 0.6 * count and alike[label] > max(0.5 * count, 4)
    }
