"""How the small encoder sees a word: its lower-case form, and clues from its spelling."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from rerank.base.word_tables import shape

UNKNOWN, BEGIN, END = range(3)  # the rows that open both embedding tables
RESERVED_ROWS = 3
CLUES_PER_WORD = 9
MOST_FORMS = 24_000
MOST_CLUES = 8_000
_DIGIT = re.compile(r"\d")


def form_of(word: str) -> str:
    return word.lower() if word.isalpha() else _DIGIT.sub("0", word.lower())


def clues_of(word: str) -> list[str]:
    """The word's shape (`Pax-6` is `Aa-0`), prefixes and suffixes, each marked with its kind."""
    form = form_of(word)
    prefixes = "<1" + form[:1], "<2" + form[:2], "<3" + form[:3]
    return [
        "=" + shape(word)[:6],
        "~" + shape(word, 2)[:4],
        *prefixes,
        ">1" + form[-1:],
        ">2" + form[-2:],
        ">3" + form[-3:],
        ">4" + form[-4:],
    ]


class Vocabulary:
    def __init__(self, forms: Sequence[str], clues: Sequence[str]) -> None:
        self.forms, self.clues = list(forms), list(clues)
        self._form_rows = {form: row for row, form in enumerate(forms, RESERVED_ROWS)}
        self._clue_rows = {clue: row for row, clue in enumerate(clues, RESERVED_ROWS)}

    @classmethod
    def of(cls, words: Iterable[str]) -> "Vocabulary":
        """Keep the forms that occur twice, and the clues that three different words share."""
        forms: Counter[str] = Counter()
        clues: Counter[str] = Counter()
        for word, count in Counter(words).items():
            forms[form_of(word)] += count
            clues.update(clues_of(word))
        return cls(
            [form for form, count in forms.most_common(MOST_FORMS) if count >= 2],
            [clue for clue, count in clues.most_common(MOST_CLUES) if count >= 3],
        )

    def rows(self, word: str) -> list[int]:
        """The row of the word's form, then those of its clues."""
        clue_rows = [self._clue_rows.get(clue, UNKNOWN) for clue in clues_of(word)]
        return [self._form_rows.get(form_of(word), UNKNOWN), *clue_rows]
