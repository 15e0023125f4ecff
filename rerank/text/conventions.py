"""How a treebank cuts text into words, learned from the words themselves."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from rerank.text.spelling import spell

_COMPOUND = re.compile(r"([^\W_]+)([-/:])([^\W_]+)")


@dataclass(frozen=True)
class Conventions:
    """The defaults are the Penn Treebank's."""

    cut_joints: frozenset[str] = frozenset()  # see `joint`
    bound_prefixes: frozenset[str] = frozenset()  # keep their hyphen even where hyphens are cut: anti-
    bound_suffixes: frozenset[str] = frozenset()
    abbreviations: frozenset[str] = frozenset()  # without their last full stop
    added_abbreviations: frozenset[str] = frozenset()  # the user's own, which never end a sentence
    is_english: bool = True  # if not, no word is cut as an English contraction

    @classmethod
    def learn(cls, sentences: Iterable[Sequence[str]]) -> "Conventions":
        every_word: Counter[str] = Counter()
        cut: Counter[tuple[str, str, str]] = Counter()
        for sentence in map(spell, sentences):
            every_word.update(sentence)
            cut.update(
                (left, mark, right)
                for left, mark, right in zip(sentence, sentence[1:], sentence[2:], strict=False)
                if mark in ("-", "/", ":") and left[-1:].isalnum() and right[:1].isalnum()
            )
        whole = [match.groups() for match in map(_COMPOUND.fullmatch, every_word.elements()) if match]
        apart = list(cut.elements())
        prefixes = _mostly(_sides(whole, 0), _sides(apart, 0))
        unprefixed = [parts for parts in whole if parts[0].lower() not in prefixes]
        return cls(
            cut_joints=_mostly([joint(*parts) for parts in apart], [joint(*parts) for parts in whole]),
            bound_prefixes=prefixes,
            bound_suffixes=_mostly(_sides(unprefixed, 2), _sides(apart, 2)),
            abbreviations=frozenset(
                word[:-1]
                for word, count in every_word.items()
                if word.endswith(".") and word[:-1].isalpha() and count > 1 + every_word[word[:-1]]
            ),
        )

    def with_abbreviations(self, words: Iterable[str]) -> "Conventions":
        added = frozenset(word.removesuffix(".") for word in ([words] if isinstance(words, str) else words))
        return replace(self, added_abbreviations=self.added_abbreviations | added)

    def cuts(self, left: str, mark: str, right: str) -> bool:
        """Whether a hyphen, slash or colon between two pieces of a word is a token of its own."""
        is_bound = mark == "-" and (
            left.lower() in self.bound_prefixes or right.lower() in self.bound_suffixes
        )
        # Where hyphens stay, so do and/or, 9:30 and 1/2, however many a mixed treebank cuts.
        return not is_bound and {"a-a", joint(left, mark, right)} <= self.cut_joints

    def state(self) -> dict[str, Any]:
        return {name: value if name == "is_english" else sorted(value) for name, value in vars(self).items()}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Conventions":
        lists = {field.name: state.get(field.name) for field in fields(cls) if field.name != "is_english"}
        for name, words in lists.items():
            if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
                raise ValueError(f"the tokeniser's {name} are not a list of strings")
        return cls(**{name: frozenset(state[name]) for name in lists}, is_english=bool(state["is_english"]))


def joint(left: str, mark: str, right: str) -> str:
    """The kind of a joint: `0/0` is a slash between numbers, `a-a` a hyphen between anything else."""
    return f"0{mark}0" if left[-1:].isdigit() and right[:1].isdigit() else f"a{mark}a"


def _sides(compounds: Iterable[Sequence[str]], side: int) -> list[str]:
    return [parts[side].lower() for parts in compounds if parts[1] == "-" and parts[side].isalpha()]


def _mostly(these: list[str], those: list[str]) -> frozenset[str]:
    """The items that are clearly more frequent in the first list."""
    against = Counter(those)
    return frozenset(item for item, count in Counter(these).items() if count > 1 + against[item])
