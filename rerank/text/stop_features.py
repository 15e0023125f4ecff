"""What the model of sentence ends sees around a mark, or around a gap where one may be missing."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from rerank.text.abbreviations import words_of
from rerank.text.spelling import Span
from rerank.text.word_kinds import ABBREVIATED, Knowledge
from rerank.text.words import is_emoticon

LOOKAHEAD = 32  # no decision looks at more tokens past the mark than this
MARKS = frozenset(".?!…。？！")
_LOOKBACK = 16
_BRACKETS = words_of(") ] } ） -RRB- -RSB- -RCB-")
_QUOTES = words_of("” ’ » 」 』 ''")
_CLOSERS_IF_TOUCHING = words_of("\" ' _ * ** “ «")
_OPENERS = words_of("( [ { “ ‘ « „ \" ' `` ` _ * -LRB-")
_NOTE = re.compile(r"\d{1,3}(?:[-–,]\d{1,3})*|[¹²³⁰⁴-⁹]+")  # the number of a footnote or a reference
_ADDRESS_OR_DATE = re.compile(r"://|^\d\d?/\d\d?/\d\d")
_SIGN_OFF = re.compile(r"(?:://\S+|\w@\S+|\d [AP]M|>| [:;]-?[()DP])$")


class Stop(NamedTuple):
    """A mark in its place. `first` is where its sentence began."""

    tokens: Sequence[str]
    offsets: Sequence[Span]
    first: int
    at: int

    def touches(self, place: int) -> bool:
        """Whether this token follows the one before it with no space."""
        return self.first < place < len(self.tokens) and self.offsets[place - 1][1] == self.offsets[place][0]

    def is_gap(self, known: Knowledge) -> bool:
        """Whether a sentence might end here without a mark, as in mail and chat."""
        token, following = self.tokens[self.at], self.tokens[self.at + 1]
        if following.islower() and following.isalpha() or self.touches(self.at + 1):
            return False
        so_far = self.tokens[max(self.first, self.at - 4) : self.at + 1]
        if not any(len(word) > 3 and not word[-1].isdigit() or word in ("AM", "PM") for word in so_far):
            return False  # a bullet or a list's number stays with its item
        if _ADDRESS_OR_DATE.search(following):
            return not token.islower() and token != ":" or "://" in token
        if following.istitle() and following != "I" and token not in _OPENERS:
            opens = known.capitals.get(following.lower(), "").startswith(("opener", "likely"))
            return opens or bool(_SIGN_OFF.search(" ".join(so_far[-2:])))
        return False

    def past_closers(self, takes_notes: bool) -> int:
        """Closing quotes and brackets, footnote marks and emoji stay with the sentence that they follow."""
        tokens, end = self.tokens, self.at + 1
        limit = min(len(tokens), self.at + LOOKAHEAD // 2)
        while end < limit and not tokens[end].isalpha():
            token, touches = tokens[end], self.touches(end)
            if (
                token in _BRACKETS
                or token in _QUOTES
                or touches
                and token in _CLOSERS_IF_TOUCHING
                or is_emoticon(token)
            ):
                end += 1
            elif (
                token == "["
                and "]" in (note := tokens[end:limit])
                and (touches or takes_notes and note[1].isdigit())
            ):
                end += note.index("]") + 1
            elif touches and takes_notes and _NOTE.fullmatch(token):
                end += 1
                while (
                    end + 1 < limit
                    and tokens[end] in ",–-"
                    and self.touches(end + 1)
                    and tokens[end + 1].isdigit()
                ):
                    end += 2
            else:
                break
        return end

    def features(self, end: int, kind: str, known: Knowledge) -> list[str]:
        """`end` is past the closers, and `kind` is that of the word before the mark."""
        tokens, at = self.tokens, self.at
        mark, before = self._mark()
        closed = "".join(dict.fromkeys(map(_closer_kind, tokens[at + 1 : end])))
        start = end
        while start < min(len(tokens), end + 4) and tokens[start] in _OPENERS:
            start += 1
        following = [*tokens[start : at + LOOKAHEAD], "", "", ""]
        opened = "" if start == end else "(" if tokens[end] in "([{" else '"'
        word, coming = following[0].lstrip("_"), known.kind_after(following[0].lstrip("_"))
        if following[1] == "." and self.touches(start + 1) and word:
            coming += (
                f" {own}" if (own := known.kind_before(word)) in ABBREVIATED or len(word) == 1 else " stop"
            )
        then = following[1].lower() if len(following[1]) < 3 else known.kind_after(following[1])
        earlier = tokens[before - 1] if before > self.first else ""
        earlier_kind = known.kind_after(earlier)
        previous = tokens[before].lower() if before >= self.first else ""
        length = min(max(before - self.first, 0).bit_length(), 4)
        cased = "L" if tokens[self.first].islower() else "U"
        spaced = f"{int(self.touches(before + 1))}{int(self.touches(end))}"
        speaker, brackets = _speaker(following, known) if "q" in closed else "", self._in_brackets(end)
        here, there = f"{mark}{closed} {kind}", f"{opened}{coming}"
        return [
            f"mark {mark}{closed}",
            f"before {here}",
            f"kind {mark} {kind}",
            f"after {mark}{closed} {there}",
            f"next {coming}",
            f"both {here} {there}",
            f"kinds {mark} {kind} {coming.partition(' ')[0]}",
            f"spaced {mark}{closed} {spaced} {coming}",
            f"word {mark} {previous}",
            f"word and next {previous} {there}",
            f"next word {mark} {kind in ABBREVIATED} {opened}{word}",
            f"then {kind in ABBREVIATED} {there} {then}",
            f"earlier {here} {earlier_kind}",
            f"earlier word {kind} {earlier.lower()}",
            f"length {here} {length}",
            f"length and next {mark} {length} {there}",
            f"cased {mark}{closed} {cased} {there}",
            f"cased kind {mark} {cased} {kind} {coming}",
            f"bracket {mark}{closed} {brackets} {kind in ABBREVIATED}",
            f"aside {mark}{closed} {kind in ABBREVIATED} {opened == '(' and _after_brackets(following)}",
            f"speaker {mark}{closed} {opened} {speaker}",
            f"spoken {mark}{closed} {opened} {speaker.partition(' ')[0]}",
            f"bracketed {kind} {coming} {brackets}",
        ]

    def _mark(self) -> tuple[str, int]:
        """The kind of mark, with spaced dots taken together, and the place of the token before it."""
        mark, before = self.tokens[self.at], self.at - 1
        if mark[0] not in MARKS:
            return "gap", self.at
        if mark[0] not in ".…":
            return mark[-1] + "+" * (len(mark) > 1), before
        dots = len(mark) + 2 * mark.count("…")
        while before >= max(self.first, self.at - 4) and self.tokens[before] == ".":
            dots, before = dots + 1, before - 1
        return "." * min(dots, 4) + "_" * (before < self.at - 1), before

    def _in_brackets(self, end: int) -> str:
        """Whether a bracket that was opened shortly before is open, and whether one closes soon after."""
        behind, ahead = self.tokens[max(self.first, end - _LOOKBACK) : end], self.tokens[end : end + 8]
        return f"{behind.count('(') > behind.count(')')} {ahead.count(')') > ahead.count('(')}"


def _closer_kind(token: str) -> str:
    if token in _BRACKETS:
        return ")"
    return "q" if token in _QUOTES or token in _CLOSERS_IF_TOUCHING else "e" if is_emoticon(token) else "n"


def _after_brackets(following: list[str]) -> str:
    """A bracket with a stop of its own is a sentence, and one that a stop follows is part of one."""
    if ")" not in following:
        return "long"
    close = following.index(")")
    return (
        "inside"
        if following[close - 1] in MARKS
        else following[close + 1]
        if following[close + 1] in ".,;"
        else "on"
    )


def _speaker(following: list[str], known: Knowledge) -> str:
    """Who stands before a verb of speech after the quotation, and what comes next: Aunt Polly asked."""
    for word, after in pairwise(following[:7]):
        if word in known.speech or word.endswith("ed") and word.islower() and after in (".", ","):
            after = "-ly" if after.endswith("ly") else after if len(after) < 5 else "word"
            subject = following[0] if following[0] in ("He", "She", "They", "I", "The") else "name"
            return f"{subject} {after}"
        if not word[:1].isupper() and word != "." and following[0] != "The":
            break
    return "none"
