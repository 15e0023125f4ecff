"""The prose of a Markdown document, with offsets that still slice the document."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cache
from typing import Any

from rerank.text.abbreviations import words_of
from rerank.text.layout import HARD_BREAK
from rerank.text.sentence import Sentence
from rerank.text.tokeniser import Tokeniser

LONGEST_DOCUMENT = 10_000_000  # characters; Markdown is read whole

_FRONT_MATTER = re.compile(
    r"(---|\+\+\+)[ \t]*\r?\n(?=[\w-]+ ?[:=]).*?\n\1[ \t]*\r?$", re.DOTALL | re.MULTILINE
)
_NEWLINE = re.compile(r"\r\n?|\n")
_WORD = re.compile(
    r"[^\s|]+|\||\s+"
)  # a table takes the backslash off a bar, so words are found apart from bars
_TARGET = re.compile(r"\](?:\((?:\\.|[^()\\]|\((?:\\.|[^()\\])*+\))*+\)|\[[^\[\]]*+\])?")
_IMAGE = re.compile(r"!\[(?:\\.|[^\[\]\\]|\[[^\[\]]*+\])*+")
_HTML = re.compile(
    r"<!--.*?(?:-->|\Z)|<(script|style|pre)\b.*?(?:</\1>|\Z)|<[/!?]?(?P<tag>[a-z]\w*+)[^<>]*+>|&nbsp;",
    re.DOTALL | re.IGNORECASE,
)
_BLOCK_TAGS = words_of(
    """address article aside blockquote br caption center dd details div dl dt figcaption figure footer h1
    h2 h3 h4 h5 h6 header hr li main nav ol p section summary table tbody td th thead title tr ul"""
)
_CODE = "名"  # a letter with no case, which is neither an initial nor a sign that the sentence goes on
_CHECKBOX = re.compile(r"\[[ xX]\] |\[![A-Z]+\]$")
_FOOTNOTE = re.compile(r"(?P<note>^\[\^[\w-]{1,30}\]:)|\[\^[\w-]{1,30}\](?!\()", re.MULTILINE)


def markdown_sentences(document: str, tokeniser: Tokeniser) -> Iterator[Sentence]:
    prose = _Prose(document)
    for sentence in tokeniser.sentences("".join(prose.parts), by_layout=False):
        offsets = [part for span in sentence.offsets for part in prose.in_document(*span)]
        tokens = [document[start:end] for start, end in offsets]
        yield Sentence(tokens, offsets, text=document[offsets[0][0] : offsets[-1][1]])


@cache
def _parser() -> Any:
    from markdown_it import MarkdownIt

    return MarkdownIt("js-default", {"html": True}).disable("text_join")


class _Prose:
    """The library says what the words are and on which lines. Each is then looked for, in order."""

    def __init__(self, document: str) -> None:
        self.parts: list[str] = []
        self._starts: list[int] = []  # of each stretch that was copied, in the prose
        self._places: list[
            tuple[int, int, bool]
        ] = []  # its start and end in the document, and if it is verbatim
        self._size = self._cursor = self._limit = 0
        front = _FRONT_MATTER.match(document)
        blanked = re.sub(r"[^\r\n]", " ", front[0]) if front else ""
        self._source = blanked + _FOOTNOTE.sub(
            _without_mark, document[len(blanked) :].replace("\0", "\ufffd")
        )
        lines = [0, *(match.end() for match in _NEWLINE.finditer(document)), len(document)]
        for block in _parser().parse(self._source):
            if block.map:
                self._cursor, self._limit = max(self._cursor, lines[block.map[0]]), lines[block.map[1]]
            if block.type == "inline":
                self._add_inline(block.children)
            elif block.type == "html_block":
                self._add_html(self._limit)
            self._add(HARD_BREAK)

    def in_document(self, start: int, end: int) -> list[tuple[int, int]]:
        """A token with a mark inside it, as in un**real**, is cut there."""
        spans: list[tuple[int, int]] = []
        for stretch in range(bisect_right(self._starts, start) - 1, bisect_left(self._starts, end)):
            first, last, is_verbatim = self._places[stretch]
            if is_verbatim:
                shift = first - self._starts[stretch]
                first, last = max(first, start + shift), min(last, end + shift)
            spans.append((spans.pop()[0] if spans and spans[-1][1] == first else first, last))
        return spans

    def _add(self, text: str) -> None:
        self.parts.append(text)
        self._size += len(text)

    def _copy(self, start: int, end: int, shown: str | None = None) -> None:
        """The tokeniser may be `shown` one character in the stretch's place."""
        self._starts.append(self._size)
        self._places.append((start, end, shown is None))
        self._add(shown or self._source[start:end])
        self._cursor = end

    def _find(self, text: str) -> int:
        """Moves past the text, and gives its start."""
        if (start := self._source.find(text, self._cursor, self._limit)) >= 0:
            self._cursor = start + len(text)
        return start

    def _skip(self, pattern: re.Pattern[str]) -> None:
        if match := pattern.search(self._source, self._cursor, self._limit):
            self._cursor = match.end()

    def _add_inline(self, children: list[Any]) -> None:
        for place, child in enumerate(children):
            if (
                child.type == "text"
                and place
                and children[place - 1].markup == "autolink"
                and children[place - 1].nesting > 0
            ):
                start = self._find("<") + 1
                self._copy(start, self._find(">"))
            elif child.type == "text":
                mark = _CHECKBOX.match(child.content) if place == 0 else None
                if mark:
                    self._find(mark[0].strip())
                self._add_words(child.content[mark.end() if mark else 0 :])
            elif child.type == "text_special":
                self._add_escape(child)
            elif child.type == "code_inline":
                self._add_code(child.markup)
            elif child.type == "html_inline":
                self._find("<")
                self._find(child.content.rpartition("\n")[2].lstrip("<"))
                self._add(_html_gap(_HTML.match(child.content)))
            elif child.type == "image":
                self._skip(_IMAGE)
                self._skip(_TARGET)
            elif child.type == "link_close" and child.markup != "autolink":
                self._skip(_TARGET)
            elif child.type in ("softbreak", "hardbreak"):
                is_field = _opens_in_bold(children[:2]) and _opens_in_bold(children[place + 1 : place + 3])
                self._add(" " if child.type == "softbreak" and not is_field else HARD_BREAK)

    def _add_words(self, text: str) -> None:
        for word in _WORD.findall(text):
            if word.isspace():
                self._add(" ")
            elif (start := self._find(word)) >= 0:
                self._copy(start, self._cursor)

    def _add_escape(self, child: Any) -> None:
        """An entity, or a character after a backslash. Only inside a word does that backslash stay."""
        start = self._find(child.markup)
        if child.content.isspace():
            self._add(" ")
        elif start >= 0:
            is_loose = child.info == "escape" and not (
                child.content == "_" and self._source[start - 1].isalnum()
            )
            if is_loose:
                self._copy(start + (len(child.content) == 1), self._cursor)
            else:
                self._copy(start, self._cursor, child.content[0])

    def _add_code(self, ticks: str) -> None:
        """Code inside a sentence is one token. The tokeniser is shown a name."""
        self._find(ticks)
        closing = re.compile(f"(?<!`){ticks}(?!`)").search(self._source, self._cursor, self._limit)
        if closing:
            code = self._source[self._cursor : closing.start()]
            if size := len(code.strip()):
                start = self._cursor + len(code) - len(code.lstrip())
                self._copy(start, start + size, _CODE)
            self._cursor = closing.end()

    def _add_html(self, end: int) -> None:
        for match in _HTML.finditer(self._source, self._cursor, end):
            self._copy_line_by_line(match.start())
            self._add(_html_gap(match))
            self._cursor = match.end()
        self._copy_line_by_line(end)

    def _copy_line_by_line(self, end: int) -> None:
        """Without the marks of a quotation that the lines stand in."""
        for line in re.compile(r"[^\s>][^\r\n]*|\s+").finditer(self._source, self._cursor, end):
            if line[0].isspace():
                self._add(" ")
            else:
                self._copy(*line.span())
        self._cursor = end


def _html_gap(match: re.Match[str] | None) -> str:
    """What stands in the prose for a tag."""
    if not match or not match["tag"]:
        return " "
    return HARD_BREAK if match["tag"].lower() in _BLOCK_TAGS else ""


def _without_mark(footnote: re.Match[str]) -> str:
    """The library knows no footnotes. It is shown a note as a list's item, and its marks as blanks."""
    return ("- " if footnote["note"] else "").ljust(len(footnote[0]), "\u00a0")


def _opens_in_bold(children: list[Any]) -> bool:
    """As each line does in a run of fields: **Name:** Ada"""
    return any(child.type == "strong_open" for child in children) and not children[0].content
