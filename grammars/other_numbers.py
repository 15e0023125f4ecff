"""Copies of sentences that count something, with a fraction in place of the number.

Most fractions in EWT are dates, which head their phrases, so a model would take `1/2 cup` for a date.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle

from rerank.trees.dependencies import GoldDependencies

FRACTIONS = ("1/2", "0.25", "3/4", "1.5", "2/3", "1/8", "7.2")


def with_fractions(sentences: Sequence[GoldDependencies]) -> list[GoldDependencies]:
    copies, fractions = [], cycle(FRACTIONS)
    for sentence in sentences:
        arcs = zip(sentence.words, sentence.governors, sentence.relations, strict=True)
        words = [
            next(fractions) if word.isdigit() and relation == "nummod" and governor == at + 1 else word
            for at, (word, governor, relation) in enumerate(arcs)
        ]
        if words != list(sentence.words):
            copies.append(replace(sentence, words=words))
    return [*sentences, *copies]
