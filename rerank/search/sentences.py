"""Sentences that are searched together. Their words are counted through, as if they were one long text."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rerank.base.batching import bounds_of
from rerank.grammar.lexicon import Lexicon
from rerank.search.constraints import Constraints


class Sentences(NamedTuple):
    words: Sequence[Sequence[str]]
    first_word: np.ndarray  # int32 (sentences + 1,)
    beams: np.ndarray  # float64 (sentences,)
    constraints: Constraints  # only a sentence that is searched alone has any
    entries: np.ndarray  # these three are the lexicon's (words, tags)
    log_weights: np.ndarray
    shares: np.ndarray

    @classmethod
    def of(
        cls,
        lexicon: Lexicon,
        words: Sequence[Sequence[str]],
        beams: Sequence[float],
        constraints: Constraints,
    ) -> "Sentences":
        return cls(
            words, bounds_of(map(len, words)), np.array(beams, float), constraints, *lexicon.look_up(words)
        )
