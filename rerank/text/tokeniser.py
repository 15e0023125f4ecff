"""Text to sentences of tokens, in one pass and in bounded memory."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from rerank.text.breaks import best_break
from rerank.text.conventions import Conventions
from rerank.text.layout import HARD_BREAK, with_hard_breaks
from rerank.text.sentence import Sentence
from rerank.text.spelling import Span
from rerank.text.stop_features import LOOKAHEAD, Stop
from rerank.text.stops import BULLETS, is_candidate, judge
from rerank.text.word_kinds import knowledge
from rerank.text.words import FUSED_WORDS, cut_run

LONGEST_SENTENCE = 500  # tokens, unless a parser sets what its search can take

_BLOCK = 1 << 14
_LONGEST_RUN = 1 << 16  # characters without a space; a longer run is cut, to keep memory bounded
_LONGEST_REMEMBERED_RUN = 40
_BEFORE_A_NOUN = frozenset(("the", "a", "his", "her", "their", "my", "our", "is", "was", "were", "are"))
_ROUND_BULLETS = frozenset("•◦‣▪●")
_RUN = re.compile(r"\S+")
_RUN_OR_BREAK = re.compile(rf"\S+|{HARD_BREAK}")
_remembered_cut = lru_cache(maxsize=1 << 13)(cut_run)


class Tokeniser:
    """Splits text as one treebank does. `Tokeniser()` follows the Penn Treebank."""

    def __init__(self, conventions: Conventions | None = None, longest: int = LONGEST_SENTENCE) -> None:
        """Prose that runs on without a sentence end is cut into pieces of at most `longest` tokens."""
        self.conventions, self.longest = conventions or Conventions(), longest

    @classmethod
    def for_treebank(cls, sentences: Iterable[Sequence[str]], is_english: bool = True) -> "Tokeniser":
        return cls(replace(Conventions.learn(sentences), is_english=is_english))

    def state(self) -> dict[str, Any]:
        return self.conventions.state()

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Tokeniser":
        return cls(Conventions.from_state(state))

    def sentence(self, text: str) -> Sentence:
        """The whole text as one sentence."""
        pending = _Pending(self.conventions, self.longest)
        pending.text = text
        for run in _RUN.finditer(text):
            pending.add(run[0], run.start())
        return pending.as_one_sentence()

    def sentences(self, prose: str, by_layout: bool = True) -> Iterator[Sentence]:
        pieces = (prose[start : start + _BLOCK] for start in range(0, len(prose), _BLOCK))
        for batch in self.stream(pieces, by_layout):
            yield from batch

    def stream(self, pieces: Iterable[str], by_layout: bool = True) -> Iterator[list[Sentence]]:
        """For prose that arrives in pieces, cut anywhere: the sentences that each piece completes.

        A paragraph separator (U+2029) ends a sentence. With `by_layout`, so do some line breaks.
        """
        pending, position = _Pending(self.conventions, self.longest), 0
        for text in _cut_at_spaces(with_hard_breaks(pieces) if by_layout else pieces):
            batch = []
            pending.text += text
            for match in _RUN_OR_BREAK.finditer(text):
                if (run := match[0]) != HARD_BREAK:
                    pending.add(run, position + match.start())
                elif pending.tokens:
                    batch += pending.take_sentences(paragraph_ends=True)
            position += len(text)
            yield batch + pending.take_sentences(paragraph_ends=False)
            pending.forget_text_before(pending.offsets[0][0] if pending.tokens else position)
        yield pending.take_sentences(paragraph_ends=True)


def _cut_at_spaces(pieces: Iterable[str]) -> Iterator[str]:
    """The same text, in pieces that never end inside a word."""
    held = ""
    for piece in pieces:
        held += piece
        cut = 1 + max(map(held.rfind, f" \t\n\r{HARD_BREAK}"))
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
        self.text, self.text_start = "", 0  # what the tokens were cut from, and where that begins

    def forget_text_before(self, start: int) -> None:
        self.text, self.text_start = self.text[start - self.text_start :], start

    def add(self, run: str, start: int) -> None:
        if run.isalpha() and run.lower() not in FUSED_WORDS:
            self.tokens.append(run)
            self.offsets.append((start, start + len(run)))
            return
        cut = _remembered_cut if len(run) <= _LONGEST_REMEMBERED_RUN else cut_run
        is_noun = run[:4] in ("cant", "wont") and self.tokens and self.tokens[-1].lower() in _BEFORE_A_NOUN
        is_noun = is_noun and not run[4:5].isalnum()
        for token in [run[:4], *cut(run[4:], self.conventions)] if is_noun else cut(run, self.conventions):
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
            if at < first:
                continue
            end, following = None, tokens[at + 1] if at + 1 < len(tokens) else ""
            if not (
                following.islower() and following.isalpha() and len(following) > 1 and tokens[at].isalnum()
            ):
                end = self._judge(first, at)
                if end is None and (not following or self._starts_item(first, at + 1)):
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

    def _starts_item(self, first: int, at: int) -> bool:
        """Whether the next item of a list begins here, in the same line as the one that began at `first`."""
        tokens = self.tokens
        if len(tokens[at]) > 2 or tokens[at].isalpha() and len(tokens[first]) > 1:
            return False
        if tokens[at] in _ROUND_BULLETS:
            return tokens[first] in BULLETS
        closer, after = [*tokens[at + 1 : at + 4], "", ""][:2]
        if closer not in (".", ")") or closer != tokens[first + 1] or at < first + 3:
            return False
        after = "".join(tokens[at + 3 : at + 4]) if after == ")" else after
        return after[:1].isupper() and tokens[at] == _successor(tokens[first])

    def _judge(self, first: int, at: int) -> int | None:
        if not is_candidate(stop := Stop(self.tokens, self.offsets, first, at), known := knowledge()):
            return None
        joins, end = judge(stop, self.conventions, known)
        self.joined.update(self.offsets[at : at + joins])
        return end

    def _sentence(self, first: int, end: int) -> Sentence:
        start, stop = (self.offsets[first][0], self.offsets[end - 1][1]) if end else (0, 0)
        text = self.text[start - self.text_start : stop - self.text_start]
        if not self.joined:
            return Sentence(self.tokens[first:end], self.offsets[first:end], text=text)
        tokens: list[str] = []
        offsets: list[Span] = []
        for token, span in zip(self.tokens[first:end], self.offsets[first:end], strict=True):
            if span in self.joined:
                self.joined.remove(span)
                token, span = tokens.pop() + token, (offsets.pop()[0], span[1])
            tokens.append(token)
            offsets.append(span)
        return Sentence(tokens, offsets, text=text)


def _successor(marker: str) -> str | None:
    if marker.isascii() and marker.isdigit() and len(marker) < 3:
        return str(int(marker) + 1)
    return chr(ord(marker) + 1) if len(marker) == 1 and "a" <= marker < "z" else None
