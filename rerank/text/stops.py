"""What a full stop, question mark or exclamation mark does: end an abbreviation, a sentence, or both."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from rerank.text.conventions import Conventions
from rerank.text.spelling import Span

LOOKAHEAD = 16  # no decision looks at more tokens past the mark than this
MARKS = frozenset(".?!…。？！")


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Abbreviations that always have more of the sentence after them.
_LEADING = _words(
    """Mr Mrs Ms Mx Messrs Mme Mlle Dr Drs Prof Profs Rev Hon Fr Gen Col Maj Capt Lt Sgt Cpl Adm Cmdr Gov Sen
    Sens Rep Reps Pres Supt Mt MR MRS DR e.g E.g i.e I.e eg ie cf Cf vs viz approx Approx"""
)
# Abbreviations that may also be the last word.
_TRAILING = _words(
    """etc al Inc Corp Co Cos Ltd Bros Jr Sr Esq St Ste Ave Blvd Rd Ft Dept dept Univ Assn Inst Ph.D M.Sc B.Sc
    Jan Feb Apr Jun Jul Aug Sep Sept Oct Nov Dec Tues Thurs Fri ibid incl esp resp sp spp subsp
    Ala Ariz Calif Colo Conn Fla Ga Ind Kan Ky Md Mich Minn Mo Mont Neb Nev Okla Tenn Tex Va Vt Wis Wyo"""
)
# Ordinary words, unless a number follows. In lower case.
_NUMBERING = _words(
    """no nos fig figs eq eqs eqn ref refs tab vol vols p pp ch chap sec sect art para op ext tel c ca est
    suppl mar ver"""
)
_STARTERS = _words(
    """A After All Also Although An And As At Because Before Both But By Each For From He Her Here His How
    However I If In It Its Many Meanwhile Most Mr Mrs Ms My Nevertheless No Now On One Only Other Our She
    Since So Some Such That The Their Then There Therefore These They This Those Though Thus To Under We What
    When Where Which While Who Why With Yet You Your"""
)
_SPEECH = _words("said says asked asks cried replied shouted exclaimed answered whispered demanded inquired")
_CLOSERS = _words(") ] } ” ’ » 」 』 ） '' -RRB- -RSB- -RCB-")
_CLOSERS_IF_TOUCHING = _words("\" ' _ * ** “ «")
_OPENERS = _words("( [ { “ ‘ « „ \" ' `` ` _ * -LRB-")
_CONTINUATIONS = _words(", ; : . ? !")
_DOTTED = re.compile(r"(?:[^\W\d_]\.)+[^\W\d_]")  # U.S, p.m
_LIST_NUMBER = re.compile(r"\d{1,3}(?:\.\d{1,2})*|[IVX]{1,5}|[a-z]")
_SHORTENED = re.compile(r"[A-Z][a-z]{1,4}|[b-df-hj-np-tv-xz]{2,4}")


class Verdict(NamedTuple):
    joins: bool  # the mark belongs to the word before it
    end: int | None  # one past the sentence's last token, if the sentence ends here


def judge(
    tokens: list[str], offsets: Sequence[Span], first: int, at: int, conventions: Conventions
) -> Verdict:
    """Decide about the mark `tokens[at]`, in the sentence that began at `tokens[first]`."""
    end = _past_closers(tokens, offsets, at)
    following = tokens[end : at + LOOKAHEAD]
    while following and following[0] in _OPENERS:
        following = following[1:]
    upcoming = following[0].lstrip("_") if following else ""
    mark = tokens[at]
    word = tokens[at - 1] if at > first and offsets[at - 1][1] == offsets[at][0] else ""
    continues = upcoming[:1] in _CONTINUATIONS

    if mark == "." and word:
        is_initial = following[1:2] == ["."] and len(upcoming) == 1
        starts = not is_initial and (upcoming in _STARTERS or upcoming in conventions.starters)
        ends = starts or not upcoming
        if word in _LEADING:
            return Verdict(True, None)
        if word.lower() in _NUMBERING and any(map(str.isdigit, upcoming[:2])):
            return Verdict(True, None)
        if at == first + 1 and upcoming and _LIST_NUMBER.fullmatch(word):
            return Verdict(True, None)
        if len(word) == 1 and (word.isupper() or word == "v"):
            if not ends and not (word == "I" and tokens[max(at - 2, first)].islower()):
                return Verdict(True, None)
        elif word in _TRAILING or _DOTTED.fullmatch(word.rpartition("-")[2]):
            return Verdict(True, end if ends else None)
        elif word in conventions.abbreviations and not ends:
            return Verdict(True, None)
        runs_on = upcoming.isalpha() and upcoming.islower() and at > first + 1 and _SHORTENED.fullmatch(word)
        if end == at + 1 and word.isalpha() and (runs_on or upcoming in (",", ";")):
            return Verdict(True, None)

    if mark == "." and (at == first or tokens[at - 1] != "."):
        continues |= end > at + 1 and upcoming.isalpha() and upcoming.islower()
    elif mark[0] in ".…":
        continues |= not upcoming[:1].isupper() or upcoming == "I"
    else:
        is_all_lower_case = tokens[first].islower() and end == at + 1
        continues |= upcoming[:1].islower() and not is_all_lower_case
        continues |= upcoming[:1] in ("-", "—")
        is_quoted = end > at + 1 and following == tokens[end : at + LOOKAHEAD]
        continues |= is_quoted and _is_attribution(following)
    return Verdict(False, None if continues else end)


def _is_attribution(following: list[str]) -> bool:
    """As in: "Why?" Tom asked."""
    name = 3 if following[1:2] == ["."] else 1  # Mr . Li
    return not _SPEECH.isdisjoint(following[name : name + 1]) and following[0] not in ("He", "She", "They")


def _past_closers(tokens: Sequence[str], offsets: Sequence[Span], at: int) -> int:
    """Closing quotes, closing brackets and footnote marks stay with the sentence that they follow."""
    end, limit = at + 1, min(len(tokens), at + LOOKAHEAD - 4)
    while end < limit:
        touches = offsets[end - 1][1] == offsets[end][0]
        if tokens[end] in _CLOSERS or (touches and tokens[end] in _CLOSERS_IF_TOUCHING):
            end += 1
        elif touches and tokens[end] == "[" and "]" in tokens[end + 2 : end + 3]:
            end += 3
        else:
            break
    return end
