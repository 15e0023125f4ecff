"""The kinds of input, each read as batches of the sentences that have arrived so far."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count, islice

from rerank.base.errors import InputError
from rerank.base.files import PathLike, display_name
from rerank.text.decoding import line_batches, read_pieces
from rerank.text.folders import Document, kind_by_name
from rerank.text.json_lines import LONGEST_OBJECT, read_object
from rerank.text.markdown import LONGEST_DOCUMENT, markdown_sentences
from rerank.text.sentence import LONGEST_LINE, Sentence
from rerank.text.tagged import Tagset
from rerank.text.tokeniser import Tokeniser

_TOKEN = re.compile(r"[^ \t]+")
_MARKER = re.compile(r"<s(?:\s(?P<id>[^<>]{0,200}))?>|(?P<closes></s>)", re.IGNORECASE)
_ID_ATTRIBUTE = re.compile(r"""\b(?:id|n)=["']?([^\s"']+)""")
_OTHER_MARKUP = re.compile(r"<[^<>]*>")
_MOST_WARNINGS = 20
MOST_REFUSALS = 1000  # that are named one by one
_SENTENCES_AT_ONCE = 256
LONGEST_SGML_LINE = 10 * LONGEST_LINE  # it may hold many sentences


@dataclass
class SentenceReader:
    tokeniser: Tokeniser
    tagset: Tagset  # for `tagged` input
    warn: Callable[[str], None]  # told of faults that do not stop the reading
    encoding: str = "utf-8"
    text_field: str = "text"  # of `jsonl` input
    refused: int = field(default=0, init=False)  # sentences, lines and files that could not be read
    _warned: set[str] = field(default_factory=set, init=False)

    def read_document(self, document: Document, kind: str | None) -> Iterator[list[Sentence]]:
        """Without a `kind`, the file's name decides. A fault in a folder's file does not stop the others."""
        path = document.path
        try:
            if document.was_found and os.path.exists(path) and not os.path.isfile(path):
                raise InputError(f"{path}: not a file, or a folder that cannot be read")
            yield from self.read(path, kind or kind_by_name(path) or "text")
        except (InputError, OSError) as error:
            if not document.was_found:
                raise
            self._refuse(str(error) if isinstance(error, InputError) else f"{path}: {error.strerror}")

    def read(self, path: PathLike, kind: str) -> Iterator[list[Sentence]]:
        if kind == "jsonl":
            yield from self._read_json_lines(path)
            return
        pieces, name, numbers = read_pieces(path, self.encoding), display_name(path), count(1)
        if kind == "text":
            batches = self.tokeniser.stream(pieces)
        elif kind == "markdown":
            batches = self._read_markdown(pieces, name)
        elif kind == "sgml":
            batches = self._read_sgml(line_batches(pieces, LONGEST_SGML_LINE), name)
        else:
            batches = self._read_lines(line_batches(pieces, LONGEST_LINE), kind, name)
        for batch in batches:
            placed = [sentence.placed(path, next(numbers)) for sentence in batch]
            if placed and placed[0].number == 1 and placed[0].tokens[:1] == ["<s>"] and kind != "sgml":
                self._warn_once(name, "<s> is read as a word; for sentences in <s> ... </s> use --input sgml")
            yield placed

    def _within_limit(self, text: str, name: str, line: int) -> str:
        if len(text) <= LONGEST_LINE:
            return text
        self._refuse(
            f"{name}:{line}: a sentence of more than {LONGEST_LINE:,} characters is not parsed, so its "
            "record is empty; for running prose use --input text"
        )
        return ""

    def _refuse(self, message: str) -> None:
        self.refused += 1
        if self.refused <= MOST_REFUSALS:
            self.warn(message)

    def _read_markdown(self, pieces: Iterable[str], name: str) -> Iterator[list[Sentence]]:
        document = ""
        for piece in pieces:
            if len(document := document + piece) > LONGEST_DOCUMENT:
                raise InputError(
                    f"{name}: Markdown of more than {LONGEST_DOCUMENT:,} characters; split the file"
                )
        yield from _in_runs(markdown_sentences(document, self.tokeniser))

    def _read_json_lines(self, path: PathLike) -> Iterator[list[Sentence]]:
        numbers = count(1)
        for lines in line_batches(read_pieces(path, self.encoding, "surrogateescape"), LONGEST_OBJECT):
            objects = [(next(numbers), line) for line in lines]
            yield from _in_runs(
                each for number, line in objects for each in self._read_object(path, number, line)
            )

    def _read_object(self, path: PathLike, number: int, line: str) -> Iterator[Sentence]:
        try:
            prose, meta = read_object(line, self.text_field) if line.strip() else ("", {})
        except InputError as error:
            self._refuse(f"{display_name(path)}:{number}: {error}")
            return
        for place, sentence in enumerate(self.tokeniser.sentences(prose), 1):
            yield sentence.placed(path, place, number, meta)

    def _warn_once(self, place: str, cause: str) -> None:
        if cause not in self._warned and len(self._warned) < _MOST_WARNINGS:
            self._warned.add(cause)
            self.warn(f"{place}: {cause}")

    def _read_lines(self, batches: Iterable[list[str]], kind: str, name: str) -> Iterator[list[Sentence]]:
        split = self.tokeniser.sentence if kind == "lines" else _split_tokens
        first = 1
        for lines in batches:
            if kind == "tagged" and first == 1 and self.tagset.are_columns(lines):
                raise InputError(
                    f"{name}:1: words and tags are in columns, as in Berkeley's word<TAB>tag input; "
                    "write a sentence on each line, as word/TAG word/TAG"
                )
            sentences = [
                split(self._within_limit(text, name, line)) for line, text in enumerate(lines, first)
            ]
            if kind == "tagged":
                sentences = [
                    self.tagset.untag(sentence, partial(self._warn_once, f"{name}:{line}"))
                    for line, sentence in enumerate(sentences, first)
                ]
            first += len(lines)
            yield sentences

    def _read_sgml(self, batches: Iterable[list[str]], name: str) -> Iterator[list[Sentence]]:
        """Offsets count from the start of the line that holds the sentence's `<s>`."""
        opening: re.Match[str] | None = None
        parts: list[str] = []
        number = opened_on = stray_on = 0
        for lines in batches:
            batch = []
            for line in lines:
                number += 1
                position = 0
                if len(line) > LONGEST_SGML_LINE:
                    raise InputError(f"{name}:{number}: a line of more than {LONGEST_SGML_LINE:,} characters")
                for marker in (*_MARKER.finditer(line), None):
                    text = line[position : marker.start()] if marker else line[position:] + "\n"
                    if opening:
                        parts.append(text)
                    elif not stray_on and _OTHER_MARKUP.sub("", text).strip():
                        stray_on = number
                    if marker:
                        if opening:
                            batch.append(self._marked_sentence(opening, parts, name, opened_on))
                        if opening and not marker["closes"]:
                            self._warn_once(f"{name}:{opened_on}", "an <s> has no </s> before the next <s>")
                        opening, parts, position = None if marker["closes"] else marker, [], marker.end()
                        opened_on = number if opening else opened_on
            yield batch
        if opening:
            self._warn_once(f"{name}:{opened_on}", "the last <s> has no </s>")
            yield [self._marked_sentence(opening, parts, name, opened_on)]
        if stray_on and not opened_on:
            raise InputError(f"{name}:{stray_on}: found no <s> ... </s>; for plain text use --input text")
        if stray_on:
            self._warn_once(f"{name}:{stray_on}", "text outside <s> ... </s> was not parsed")

    def _marked_sentence(self, opening: re.Match[str], parts: list[str], name: str, line: int) -> Sentence:
        attribute = _ID_ATTRIBUTE.search(opening["id"] or "")
        given_id = attribute[1] if attribute else "_".join((opening["id"] or "").split())
        sentence, shift = (
            self.tokeniser.sentence(self._within_limit("".join(parts), name, line)),
            opening.end(),
        )
        offsets = [(start + shift, end + shift) for start, end in sentence.offsets]
        return replace(sentence, offsets=offsets, id=given_id or None)


def _in_runs(sentences: Iterator[Sentence]) -> Iterator[list[Sentence]]:
    return iter(lambda: list(islice(sentences, _SENTENCES_AT_ONCE)), [])


def _split_tokens(line: str) -> Sentence:
    matches = list(_TOKEN.finditer(line := line.rstrip("\r")))
    return Sentence(
        [match[0] for match in matches], [match.span() for match in matches], text=line.strip(" \t")
    )
