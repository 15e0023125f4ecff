"""Tells the line breaks after a title, a list item or an unwrapped line from those that only wrap prose."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from rerank.text.abbreviations import words_of

HARD_BREAK = "\u2029"
NEIGHBOURS = 3  # lines on each side that a decision looks at
NARROWEST, WIDEST = 45, 130  # the widths to which prose is taken to be wrapped, in characters
FULL = 0.75  # of the width; text that was set in a proportional font has ragged lines

_LINE = re.compile(r"[^\r\n]{1,400}(?:\r\n?|\n)?|\r\n?|\n")  # a longer line comes in parts
_ITEM = re.compile(
    r"(?:(?P<sure>[•◦‣⁃▪●]|#{1,6}\s|\|)|[-*+–—]\s|\(?(?P<number>\d{1,3}(?:\.\d+)*|[a-zA-Z]|[ivx]+)[.)]+\s)"
)
_APART = re.compile(r"#{1,6}\s.*|([-=_*~])(?: ?\1){2,}|\|.*\|")  # a heading, a rule or a table's row
_ENDED = re.compile(r"""[.?!…:]["'”’)\]]*$""")
_STOP = re.compile(r"""\w[.?!]["'”’)\]]*(?:\s|$)""")
_FULL_STOP = re.compile(r"""\w\.["'”’)\]]*(?:\s|$)""")
_TURN = re.compile(r"\[?\d\d?:\d\d|<\w+>|[A-Z][\w-]{0,20}: ")  # of a chat, or a field of a form
_NEVER_LAST = words_of("a an the and or but nor than my your our their its whose & Mr. Mrs. Ms. Dr.")
_SELDOM_LAST = words_of(
    """of in on at to for from by with as into about between that which who when where while although
    because if is are was were be been has have had said"""
)


def with_hard_breaks(pieces: Iterable[str]) -> Iterator[str]:
    """The same text at the same length, with HARD_BREAK in place of each line break that ends a sentence."""
    lines: list[str] = []  # of this paragraph: those that wait, after the last few that were sent
    sent = 0

    def decided(upto: int) -> Iterator[str]:
        nonlocal sent
        for at in range(sent, upto):
            line = lines[at]
            is_hard = line[-1] in "\r\n" and at + 1 < len(lines) and _is_hard(lines, at)
            yield line.rstrip("\r\n").ljust(len(line) - 1) + HARD_BREAK if is_hard else line
        sent = max(sent, upto)

    for batch in _line_batches(pieces):
        ready: list[str] = []
        for line in batch:
            if line.isspace() and line[-1] in "\r\n" and (not lines or lines[-1][-1] in "\r\n"):
                ready += [*decided(len(lines)), line[:-1] + HARD_BREAK]
                lines, sent = [], 0
            else:
                lines.append(line)
                ready += decided(len(lines) - NEIGHBOURS)
                if sent > NEIGHBOURS:
                    del lines[0]
                    sent -= 1
        yield "".join(ready)
    yield "".join(decided(len(lines)))


def _line_batches(pieces: Iterable[str]) -> Iterator[list[str]]:
    held = ""
    for piece in pieces:
        lines = _LINE.findall(held + piece)
        held = lines.pop() if lines and not lines[-1].endswith("\n") else ""
        yield lines
    yield [held] if held else []


def _is_hard(lines: Sequence[str], at: int) -> bool:
    before = [_bare(line) for line in lines[max(at - NEIGHBOURS, 0) : at + 1]]
    after = [_bare(line) for line in lines[at + 1 : at + 1 + NEIGHBOURS]]
    line, following = before[-1], after[0]
    if not line or not following:
        return lines[at].startswith(">") or lines[at + 1].startswith(">")  # a blank line, quoted
    if _APART.fullmatch(line) or _APART.fullmatch(following):
        return True
    if _TURN.match(following) and any(map(_TURN.match, before)):
        return True
    around = list(filter(None, before + after))
    width = max((len(each) for each in around if " " in each), default=0)  # a long address cannot be wrapped
    is_full = _is_full(line, following, width)
    if _is_in_list(before, after, is_full, is_indented=lines[at + 1][0].isspace()):
        return True
    if _dangles(line, after):
        return False
    if not is_full:
        if _ENDED.search(line):
            goes_on = _is_small(following) and _runs_on(before, after) and line[-1] not in "?!"
            return not (goes_on and width < WIDEST)
        goes_on = _is_small(following) or not following[0].isalpha() and line.rpartition(" ")[2].islower()
        return not (goes_on and _runs_on(before, after) or _is_narrow_prose(around, width))
    if any(map(_STOP.search, around)):
        return len(before) == 1 and _is_title(line) and following[0].isupper()
    # With no punctuation, only lines that a program has filled to the last word are taken to be wrapped.
    are_filled = all(_is_full(one, other, width, share=1) for one, other in pairwise(around))
    return not are_filled or len(around) > 2 and all(each[0].isupper() for each in around)


def _bare(line: str) -> str:
    """Without the marks of quoted mail."""
    return line.lstrip("> \t").strip()


def _is_in_list(before: Sequence[str], after: Sequence[str], is_full: bool, is_indented: bool) -> bool:
    """Whether an item begins after this line, or the last of some one-line items ends with it."""
    line = before[-1]
    if item := _ITEM.match(after[0]):
        has_fellows = any(map(_ITEM.match, [*before, *after[1:]])) and not (item["number"] or "a").isupper()
        return bool(
            item["sure"] or has_fellows or line.endswith(":") or not is_full and not _dangles(line, ())
        )
    are_items = len(before) > 1 and all(map(_ITEM.match, before[-2:]))
    return (
        are_items and not is_indented and not _dangles(line, after) and (after[0][0].isupper() or not is_full)
    )


def _is_full(line: str, following: str, width: int, share: float = FULL, least: int = NARROWEST) -> bool:
    """Whether the next line's first word would hardly have fitted on this one."""
    return width <= WIDEST and len(line) + 1 + len(following.partition(" ")[0]) >= share * max(width, least)


def _is_narrow_prose(lines: Sequence[str], width: int) -> bool:
    """Lines that fill a narrow column, and begin now with a capital and now without."""
    are_full = all(_is_full(one, other, width, least=NARROWEST // 2) for one, other in pairwise(lines))
    has_capital, has_small = (any(test(line[0]) for line in lines) for test in (str.isupper, str.islower))
    return width < NARROWEST and len(lines) > NEIGHBOURS and are_full and has_capital and has_small


def _dangles(line: str, after: Sequence[str]) -> bool:
    """Some words never end a sentence. Others, such as `in`, seldom do where sentences end in a stop."""
    last = line.rpartition(" ")[2]
    return last in _NEVER_LAST or last in _SELDOM_LAST and any(map(_FULL_STOP.search, after))


def _is_small(line: str) -> bool:
    return line.lstrip("\"'“‘(").partition(" ")[0].partition("-")[0].islower()


def _runs_on(before: Sequence[str], after: Sequence[str]) -> bool:
    """Whether these lines are written as sentences, so that a small letter shows that one goes on."""
    is_pair = len(before) + len(after) == 2
    if any(line.lstrip("\"'“‘(-*• ")[:1].isupper() or ". " in line or "," in line for line in before):
        return is_pair or before[-1][-1] in ",;" or any(map(_STOP.search, after))
    return not before[-1].endswith(".") and is_pair and bool(_FULL_STOP.search(after[0]))


def _is_title(line: str) -> bool:
    words = [word for word in line.split() if len(word) > 3]
    return (
        len(words) > 2 and line[-1].isalnum() and "," not in line and all(word[0].isupper() for word in words)
    )
