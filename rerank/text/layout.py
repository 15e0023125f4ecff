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
_DANGLING = words_of("a an the of and or but nor than my your our their its whose & Mr. Mrs. Ms. Dr.")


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
    before = [line.strip() for line in lines[max(at - NEIGHBOURS, 0) : at + 1]]
    after = [line.strip() for line in lines[at + 1 : at + 1 + NEIGHBOURS]]
    line, following, around = before[-1], after[0], before + after
    if not line or not following:
        return False
    if _APART.fullmatch(line) or _APART.fullmatch(following):
        return True
    width = max(map(len, around))
    full = [_is_full(one, other, width) for one, other in pairwise(around)]
    is_full, is_ended = full[len(before) - 1], bool(_ENDED.search(line))
    if item := _ITEM.match(following):
        in_list = any(map(_ITEM.match, [*before, *after[1:]])) and not (item["number"] or "a").isupper()
        if item["sure"] or in_list or line.endswith(":") or not is_full and not _dangles(line):
            return True
    if _dangles(line):
        return False
    if is_ended and not is_full:
        return not (
            following[0].islower() and _runs_on(before, after) and line[-1] not in "?!" and width < WIDEST
        )
    if not is_full:
        is_continued = following.lstrip("\"'“‘(")[:1].islower() or line[-1] in ",;" and following[0].isdigit()
        return not (_is_narrow_prose(around, width) or is_continued and _runs_on(before, after))
    if any(map(_STOP.search, [line, *after])):
        return len(before) == 1 and _is_title(line) and following[0].isupper()
    is_list = len(around) > 2 and all(each[:1].isupper() for each in around)
    return is_list or 2 * sum(full) < len(full)


def _is_full(line: str, following: str, width: int, narrowest: int = NARROWEST) -> bool:
    """Whether the next line's first word would hardly have fitted on this one."""
    return width <= WIDEST and len(line) + 1 + len(following.partition(" ")[0]) >= FULL * max(
        width, narrowest
    )


def _is_narrow_prose(lines: Sequence[str], width: int) -> bool:
    """Lines that fill a narrow column, and begin now with a capital and now without."""
    are_full = all(_is_full(one, other, width, 0) for one, other in pairwise(lines))
    has_capital, has_small = (any(test(line[:1]) for line in lines) for test in (str.isupper, str.islower))
    return width < NARROWEST and len(lines) > NEIGHBOURS and are_full and has_capital and has_small


def _dangles(line: str) -> bool:
    return line.rpartition(" ")[2] in _DANGLING


def _runs_on(before: Sequence[str], after: Sequence[str]) -> bool:
    """Whether these lines are written as sentences, so that a small letter shows that one goes on."""
    if any(line.endswith(".") for line in before[-1:]) and not any(line[:1].isupper() for line in before):
        return False
    if any("." in match for line in after for match in _STOP.findall(line)):
        return True
    is_cased = any(line.lstrip("\"'“‘(-*• ")[:1].isupper() for line in before)
    return is_cased and (
        len(before) + len(after) == 2 or before[-1][-1] in ",;" or any(map(_STOP.search, after))
    )


def _is_title(line: str) -> bool:
    words = [word for word in line.split() if len(word) > 3]
    return (
        len(words) > 2 and line[-1].isalnum() and "," not in line and all(word[0].isupper() for word in words)
    )
