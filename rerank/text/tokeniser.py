"""Text to sentences of tokens, in one pass and in bounded memory."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

from rerank.text.breaks import best_break
from rerank.text.conventions import Conventions
from rerank.text.sentence import Sentence
from rerank.text.spelling import Span
from rerank.text.stops import LOOKAHEAD, MARKS, judge
from rerank.text.words import FUSED_WORDS, cut_run

LONGEST_SENTENCE = 500  # tokens, unless a parser sets what its search can take

_BLOCK = 1 << 14
_LONGEST_RUN = 1 << 16  # characters without a space; a longer run is cut, to keep memory bounded
_LONGEST_REMEMBERED_RUN = 40
_RUN = re.compile(r"\S+")
_RUN_OR_BREAK = re.compile(r"\S+|\r\n?|[\n\u2029]")
_remembered_cut = lru_cache(maxsize=1 << 13)(cut_run)


class Tokeniser:
    """Splits text as one treebank does. `Tokeniser()` follows the Penn Treebank."""

    def __init__(self, conventions: Conventions | None = None, longest: int = LONGEST_SENTENCE) -> None:
        """Prose that runs on without a sentence end is cut into pieces of at most `longest` tokens."""
        self.conventions, self.longest = conventions or Conventions(), longest

    @classmethod
    def for_treebank(cls, sentences: Iterable[Sequence[str]]) -> "Tokeniser":
        return cls(Conventions.learn(sentences))

    def state(self) -> dict[str, Any]:
        return self.conventions.state()

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Tokeniser":
        return cls(Conventions.from_state(state))

    def sentence(self, text: str) -> Sentence:
        """The whole text as one sentence."""
        pending = _Pending(self.conventions, self.longest)
        for run in _RUN.finditer(text):
            pending.add(run[0], run.start())
        return pending.as_one_sentence()

    def sentences(self, prose: str) -> Iterator[Sentence]:
        for batch in self.stream(prose[start : start + _BLOCK] for start in range(0, len(prose), _BLOCK)):
            yield from batch

    def stream(self, pieces: Iterable[str]) -> Iterator[list[Sentence]]:
        """For prose that arrives in pieces, cut anywhere: the sentences that each piece completes."""
        pending = _Pending(self.conventions, self.longest)
        position = line_breaks = 0
        for text in _cut_at_spaces(pieces):
            batch = []
            for match in _RUN_OR_BREAK.finditer(text):
                run = match[0]
                if not run.isspace():
                    pending.add(run, position + match.start())
                    line_breaks = 0
                elif (line_breaks := line_breaks + 1) == 2 or run == "\u2029":
                    batch += pending.take_sentences(paragraph_ends=True)
            position += len(text)
            yield batch + pending.take_sentences(paragraph_ends=False)
        yield pending.take_sentences(paragraph_ends=True)


def _cut_at_spaces(pieces: Iterable[str]) -> Iterator[str]:
    """The same text, in pieces that never end inside a word or between CR and LF."""
    held = ""
    for piece in pieces:
        held += piece
        cut = 1 + max(held.rfind(" "), held.rfind("\t"), held.rfind("\n"), held.rfind("\r", 0, -1))
        if len(held) - cut > _LONGEST_RUN:
            cut = len(held) - 1
        yield held[:cut]
        held = held[cut:]
    yield held


class _Pending:
    """Tokens that are not yet part of a sentence."""

    def __init__(self, conventions: Conventions, longest: int) -> None:
        self.conventions, self.longest = conventions, longest
        self.tokens: list[str] = []
        self.offsets: list[Span] = []
        self.judged = 0  # tokens before this one hold no sentence end
        self.joined: set[Span] = set()  # the full stops of abbreviations

    def add(self, run: str, start: int) -> None:
        if run.isalnum() and run.lower() not in FUSED_WORDS:
            self.tokens.append(run)
            self.offsets.append((start, start + len(run)))
            return
        cut = _remembered_cut if len(run) <= _LONGEST_REMEMBERED_RUN else cut_run
        for token in cut(run, self.conventions):
            self.tokens.append(token)
            self.offsets.append((start, start := start + len(token)))

    def as_one_sentence(self) -> Sentence:
        for at, token in enumerate(self.tokens):
            if token == ".":
                self._judge(0, at)
        return self._sentence(0, len(self.tokens))

    def take_sentences(self, paragraph_ends: bool) -> list[Sentence]:
        tokens, sentences, first = self.tokens, [], 0
        limit = len(tokens) if paragraph_ends else max(len(tokens) - LOOKAHEAD, self.judged)
        for at in range(self.judged, limit):
            end = self._judge(first, at) if tokens[at][0] in MARKS and at >= first else None
            if end is None and at >= first and at + 1 == len(tokens):
                end = at + 1
            while (end or at + 1) - first > self.longest:
                cut = best_break(tokens, self.offsets, first, self.longest, self.joined)
                sentences.append(self._sentence(first, cut))
                first = cut
            if end is not None:
                sentences.append(self._sentence(first, end))
                first = end
        del tokens[:first], self.offsets[:first]
        self.judged = max(limit - first, 0)
        return sentences

    def _judge(self, first: int, at: int) -> int | None:
        joins, end = judge(self.tokens, self.offsets, first, at, self.conventions)
        if joins:
            self.joined.add(self.offsets[at])
        return end

    def _sentence(self, first: int, end: int) -> Sentence:
        if not self.joined:
            return Sentence(self.tokens[first:end], self.offsets[first:end])
        tokens: list[str] = []
        offsets: list[Span] = []
        for token, span in zip(self.tokens[first:end], self.offsets[first:end], strict=True):
            if span in self.joined:
                self.joined.remove(span)
                token, span = tokens.pop() + token, (offsets.pop()[0], span[1])
            tokens.append(token)
            offsets.append(span)
        return Sentence(tokens, offsets)
