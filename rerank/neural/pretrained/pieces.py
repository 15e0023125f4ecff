"""How a pretrained encoder sees a sentence: as word pieces, in windows that it can take."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from rerank.base.errors import InputError, require
from rerank.base.word_tables import REMEMBERED_WORDS

MOST_PIECES = 12  # of one word; a longer word loses its middle

# Encoders learned from running text, so they are shown that and not a treebank's escapes and spacing.
_AS_TYPED = {"``": '"', "''": '"', "`": "'"} | {
    f"-{name}-": bracket
    for name, bracket in zip(("LRB", "RRB", "LSB", "RSB", "LCB", "RCB"), "()[]{}", strict=True)
}
_NO_SPACE_AFTER = {"``", "`", "-LRB-", "-LSB-", "-LCB-", "-", "/", "$"}
_NO_SPACE_BEFORE = {
    "''",
    "-RRB-",
    "-RSB-",
    "-RCB-",
    "n't",
    "'s",
    "'re",
    "'ve",
    "'ll",
    "'d",
    "'m",
    *"'-/.,;:!?%",
}


def as_typed(words: Sequence[str]) -> list[tuple[str, bool]]:
    """Each word without a treebank's escapes, and whether a space would come before it."""
    return [
        (_AS_TYPED.get(word, word), previous not in _NO_SPACE_AFTER and word not in _NO_SPACE_BEFORE)
        for previous, word in zip(["", *words], words, strict=False)
    ]


class Windows(NamedTuple):
    pieces: np.ndarray  # int64 (windows, width)
    places: np.ndarray  # int64 (n + 2, 2): in `pieces.flat`, the first and last piece of each word and mark


class PieceCutter:
    def __init__(
        self, tokenizer: str, begin: int, end: int, unknown: int, width: int, drops_marks: bool = True
    ) -> None:
        """`tokenizer` is the JSON of Hugging Face's `tokenizers`. `width` counts a window's two marks.

        With `drops_marks`, no word starts with a piece that only marks a space, which says nothing of it.
        """
        require("transformer", "a transformer model", "tokenizers")
        from tokenizers import Tokenizer, __version__

        if not __version__.startswith("0."):  # 1.0 has another interface, and transformers refuses it too
            raise InputError(
                'a transformer model needs tokenizers before 1.0: run pip install ".[transformer]" '
                "in rerank's folder"
            )
        self._settings = tokenizer, begin, end, unknown, width, drops_marks
        self._begin, self._end, self._unknown, self._room = begin, end, unknown, width - 2
        self._tokenizer = Tokenizer.from_str(tokenizer)
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True  # a user's `<s>` or `[SEP]` is text
        self._bare_mark = self._tokenizer.token_to_id("▁") if drops_marks else None  # SentencePiece's
        self._cut = lru_cache(REMEMBERED_WORDS)(self._cut_word)

    def __call__(self, words: Sequence[str]) -> Windows:
        cut = [self._cut(*typed) for typed in as_typed(words)]
        pieces, sizes = np.array([piece for word in cut for piece in word], np.int64), list(map(len, cut))
        ends = np.cumsum(sizes)
        return self._in_windows(pieces, np.column_stack([ends - sizes, ends - 1]))

    def _cut_word(self, word: str, spaced: bool) -> list[int]:
        """Never empty, although tokenizers drop control characters, lone accents and the like."""
        text = " " * spaced + word.encode(errors="replace").decode()
        pieces = self._tokenizer.encode(text, add_special_tokens=False).ids or [self._unknown]
        while len(pieces) > 1 and pieces[0] == self._bare_mark:
            del pieces[0]
        del pieces[MOST_PIECES - 2 : -2]
        return pieces

    def _in_windows(self, pieces: np.ndarray, places: np.ndarray) -> Windows:
        """Windows overlap by half or more, and a piece is read from the one in which it is most central."""
        room = min(self._room, len(pieces))
        starts = np.array([*range(0, len(pieces) - room, (room + 1) // 2), len(pieces) - room])
        windows = np.empty((len(starts), room + 2), np.int64)
        windows[:, 0], windows[:, -1] = self._begin, self._end
        windows[:, 1:-1] = pieces[starts[:, None] + np.arange(room)]
        nearest = np.abs(places[..., None] - starts - (room - 1) / 2).argmin(axis=-1)
        inner = nearest * (room + 2) + 1 + places - starts[nearest]
        return Windows(windows, np.concatenate([[[0, 0]], inner, [[windows.size - 1] * 2]]))

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return PieceCutter, self._settings

    def state(self) -> dict[str, Any]:
        tokenizer, *numbers = self._settings
        named = dict(zip(("begin", "end", "unknown", "width", "drops_marks"), numbers, strict=True))
        return {"tokenizer": np.frombuffer(tokenizer.encode(), np.uint8)} | named

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "PieceCutter":
        begin, end, unknown, width = (int(state[name]) for name in ("begin", "end", "unknown", "width"))
        return cls(
            state["tokenizer"].tobytes().decode(), begin, end, unknown, width, bool(state["drops_marks"])
        )
