"""P(word | tag), smoothed along a chain of ever narrower classes that ends in the word itself.

The classes come from the treebank's own rare words: their shape, the usual tag of their lower-case form,
and their last letters (successive abstraction, as in Brants 2000). Nothing here is tied to one language.
An *entry* is a class or word together with one tag. Grammars keep their substate preferences per entry.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np

from rerank.base.kernels import in_place
from rerank.base.word_tables import WordTable, shape
from rerank.trees.flat import FlatTree

RARE = 30  # words seen at most this often teach the classes
SUFFIX_LETTERS = 4
MIN_CLASS_SIZE = 3  # in word types
CLASS_PRIOR = 3.0  # how many word types a class's wider class counts as
WORD_PRIOR = 0.6  # how many tokens a word's class counts as
_WORD_MARK = "="
_CHAIN_LENGTH = 3 + SUFFIX_LETTERS + 1


class Lexicon:
    def __init__(
        self, contexts: list[str], first_entry: np.ndarray, tags: np.ndarray, counts: np.ndarray
    ) -> None:
        """Context c owns entries first_entry[c]:first_entry[c + 1]. Context 0 is the class of all words."""
        self.contexts, self.first_entry, self.tags, self.counts = contexts, first_entry, tags, counts
        self.tag_count = int(first_entry[1])
        self._context_of = {context: index for index, context in enumerate(contexts)}
        self.is_word = np.repeat(
            [context.startswith(_WORD_MARK) for context in contexts], np.diff(first_entry)
        )
        self._tag_tokens = np.bincount(tags, counts * self.is_word, self.tag_count)
        self._chains = WordTable(self._chain, np.int32, _CHAIN_LENGTH)

    @classmethod
    def train(cls, trees: Sequence[FlatTree], tags: Sequence[str]) -> "Lexicon":
        number = {tag: index for index, tag in enumerate(tags)}
        tokens: Counter[tuple[str, str]] = Counter()
        for tree in trees:
            tokens.update(zip(_keys(tree.words), tree.tags, strict=True))
        table: dict[str, dict[int, float]] = defaultdict(lambda: defaultdict(float))
        table[""].update(dict.fromkeys(range(len(tags)), 0.01))
        for (key, tag), count in sorted(tokens.items()):
            table[key][number[tag]] = count
        words_only = cls._from_table(table)
        for key, counts in list(table.items())[1:]:
            if (seen := sum(counts.values())) <= RARE:
                for context in words_only.classes(key):
                    for tag_number, share in counts.items():
                        table[context][tag_number] += share / seen
        return cls._from_table(
            {
                context: counts
                for context, counts in table.items()
                if context[:1] in ("", _WORD_MARK) or sum(counts.values()) > MIN_CLASS_SIZE - 0.5
            }
        )

    @classmethod
    def _from_table(cls, table: dict[str, dict[int, float]]) -> "Lexicon":
        return cls(
            list(table),
            np.cumsum([0, *map(len, table.values())], dtype=np.int32),
            np.array([tag for counts in table.values() for tag in counts], np.int32),
            np.array([count for counts in table.values() for count in counts.values()], np.float32),
        )

    def classes(self, key: str) -> list[str]:
        """The classes of a word, widest first."""
        word = key[2:]
        lower = word.lower()
        entries = self.entries(f"{_WORD_MARK} {lower}") if lower != word else slice(0, 0)
        usual_tag = self.tags[entries][self.counts[entries].argmax()] if entries.stop else ""
        wide = key[1] + shape(word[:40])[:4]
        narrow = f"{wide} {usual_tag} "
        suffixes = [narrow + lower[-letters:] for letters in range(1, min(SUFFIX_LETTERS + 1, len(word)))]
        return ["", wide, narrow, *suffixes]

    def entries(self, context: str) -> slice:
        index = self._context_of.get(context)
        return slice(0, 0) if index is None else slice(self.first_entry[index], self.first_entry[index + 1])

    def has_word(self, word: str) -> bool:
        return f"{_WORD_MARK} {word}" in self._context_of

    def known_classes(self, key: str) -> tuple[str, ...]:
        return tuple(context for context in self.classes(key) if context in self._context_of)

    def _chain(self, word: str | tuple[str]) -> list[int]:
        """The numbers of a word's classes and, last, of the word; -1 for those that the lexicon lacks.

        A sentence's first word comes in a tuple.
        """
        key = _keys(word)[0] if isinstance(word, tuple) else f"{_WORD_MARK} {word}"
        numbers = [self._context_of.get(context, -1) for context in self.classes(key)]
        padding = [-1] * (_CHAIN_LENGTH - 1 - len(numbers))
        return [*numbers, *padding, self._context_of.get(key, -1)]

    def look_up(self, sentences: Iterable[Sequence[str]]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Three (all their words, tags) arrays: the entry to use, log P(word | tag), and P(tag | word)."""
        chains = self._chains(chain.from_iterable([((words[0],), *words[1:]) for words in sentences]))
        size = len(chains), self.tag_count
        entries, weights, shares = np.zeros(size, np.int32), np.zeros(size), np.empty(size, np.float32)
        _smooth(chains, self.first_entry, self.tags, self.counts, self._tag_tokens, entries, weights, shares)
        return entries, np.log(weights, out=weights).astype(np.float32), shares

    def state(self) -> dict[str, Any]:
        return {
            "contexts": self.contexts,
            "first_entry": self.first_entry,
            "tags": self.tags,
            "counts": self.counts,
        }

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.contexts, self.first_entry, self.tags, self.counts)

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Lexicon":
        contexts, first, tags, counts = (state[key] for key in ("contexts", "first_entry", "tags", "counts"))
        sound = (
            first.shape == (len(contexts) + 1,)
            and (first.dtype, tags.dtype, counts.dtype) == (np.int32, np.int32, np.float32)
            and (contexts[0], first[0]) == ("", 0)
            and (np.diff(first) > 0).all()
            and tags.shape == counts.shape == (first[-1],)
            and ((tags >= 0) & (tags < first[1]) & (counts > 0) & np.isfinite(counts)).all()
        )
        if not sound:
            raise ValueError("the lexicon's entries do not fit its words and tags")
        return cls(contexts, first, tags, counts)


@in_place
def _smooth(
    chains: np.ndarray,
    first_entry: np.ndarray,
    tags: np.ndarray,
    counts: np.ndarray,
    tag_tokens: np.ndarray,
    entries: np.ndarray,
    weights: np.ndarray,
    shares: np.ndarray,
) -> None:
    for word in range(len(chains)):
        total, seen, mass = 1.0, 1.0, weights[word]
        for link in range(_CHAIN_LENGTH):
            context, seen = chains[word, link], 0.0
            if context < 0:
                continue
            prior = 0.0 if link == 0 else WORD_PRIOR if link == _CHAIN_LENGTH - 1 else CLASS_PRIOR
            for tag in range(len(mass)):
                mass[tag] *= prior / total
            for entry in range(first_entry[context], first_entry[context + 1]):
                entries[word, tags[entry]] = entry
                mass[tags[entry]] += counts[entry]
                seen += counts[entry]
            total = prior + seen
        for tag in range(len(mass)):
            shares[word, tag] = share = mass[tag] / total
            mass[tag] = share * max(seen, 1.0) / max(tag_tokens[tag], 1.0)


def _keys(words: Sequence[str]) -> list[str]:
    """A capital says less at the start of a sentence, so there the word counts as another one."""
    keys = [f"{_WORD_MARK} {word}" for word in words]
    if words[0][:1].isupper():
        keys[0] = f"{_WORD_MARK}^{words[0]}"
    return keys
