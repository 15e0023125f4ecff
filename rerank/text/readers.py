"""The five kinds of input, each read as batches of the sentences that have arrived so far."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace

from rerank.base.errors import InputError
from rerank.base.files import PathLike, display_name
from rerank.text.decoding import line_batches, read_pieces
from rerank.text.sentence import Sentence
from rerank.text.spelling import leaf
from rerank.text.tokeniser import Tokeniser

_TOKEN = re.compile(r"[^ \t]+")
_MARKER = re.compile(r"<s(?:\s(?P<id>[^<>]{0,200}))?>|(?P<closes></s>)", re.IGNORECASE)
_ID_ATTRIBUTE = re.compile(r"""\b(?:id|n)=["']?([^\s"']+)""")
_OTHER_MARKUP = re.compile(r"<[^<>]*>")
_MOST_WARNINGS = 20


@dataclass
class SentenceReader:
    tokeniser: Tokeniser
    tags: Collection[str]  # those that `tagged` input may use
    warn: Callable[[str], None]  # told of faults that do not stop the reading
    encoding: str = "utf-8"
    _warned: set[str] = field(default_factory=set, init=False)

    def read(self, path: PathLike, kind: str) -> Iterator[list[Sentence]]:
        pieces, name = read_pieces(path, self.encoding), display_name(path)
        if kind == "text":
            return self.tokeniser.stream(pieces)
        if kind == "sgml":
            return self._read_sgml(line_batches(pieces), name)
        return self._read_lines(line_batches(pieces), kind, name)

    def _warn_once(self, place: str, cause: str) -> None:
        if cause not in self._warned and len(self._warned) < _MOST_WARNINGS:
            self._warned.add(cause)
            self.warn(f"{place}: {cause}")

    def _read_lines(self, batches: Iterable[list[str]], kind: str, name: str) -> Iterator[list[Sentence]]:
        split = self.tokeniser.sentence if kind == "lines" else _split_tokens
        first = 1
        for lines in batches:
            sentences = [split(line) for line in lines]
            if kind == "tagged":
                sentences = [self._untag(one, f"{name}:{line}") for line, one in enumerate(sentences, first)]
            first += len(lines)
            yield sentences

    def _untag(self, sentence: Sentence, place: str) -> Sentence:
        tokens, offsets, tags = [], [], {}
        for position, (token, (start, _)) in enumerate(zip(sentence.tokens, sentence.offsets, strict=True)):
            word, _, tag = token.rpartition("/")
            if not word or not tag:
                word = token
            elif leaf(tag) in self.tags:
                tags[position] = leaf(tag)
            else:
                self._warn_once(place, f"the model has no tag {tag[:40]!r}; it tags such words itself")
            tokens.append(word)
            offsets.append((start, start + len(word)))
        return Sentence(tokens, offsets, tags or None)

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
                for marker in (*_MARKER.finditer(line), None):
                    text = line[position : marker.start()] if marker else line[position:] + "\n"
                    if opening:
                        parts.append(text)
                    elif not stray_on and _OTHER_MARKUP.sub("", text).strip():
                        stray_on = number
                    if marker:
                        if opening:
                            batch.append(self._marked_sentence(opening, parts))
                        if opening and not marker["closes"]:
                            self._warn_once(f"{name}:{opened_on}", "an <s> has no </s> before the next <s>")
                        opening, parts, position = None if marker["closes"] else marker, [], marker.end()
                        opened_on = number if opening else opened_on
            yield batch
        if opening:
            self._warn_once(f"{name}:{opened_on}", "the last <s> has no </s>")
            yield [self._marked_sentence(opening, parts)]
        if stray_on and not opened_on:
            raise InputError(f"{name}:{stray_on}: found no <s> ... </s>; for plain text use --input text")
        if stray_on:
            self._warn_once(f"{name}:{stray_on}", "text outside <s> ... </s> was not parsed")

    def _marked_sentence(self, opening: re.Match[str], parts: list[str]) -> Sentence:
        attribute = _ID_ATTRIBUTE.search(opening["id"] or "")
        name = attribute[1] if attribute else "_".join((opening["id"] or "").split())
        sentence, shift = self.tokeniser.sentence("".join(parts)), opening.end()
        offsets = [(start + shift, end + shift) for start, end in sentence.offsets]
        return replace(sentence, offsets=offsets, id=name or None)


def _split_tokens(line: str) -> Sentence:
    matches = list(_TOKEN.finditer(line.rstrip("\r")))
    return Sentence([match[0] for match in matches], [match.span() for match in matches])
