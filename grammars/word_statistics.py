"""Learns from plain text which words are abbreviations, which open sentences, and which report speech."""

import re
from collections import Counter

from rerank.text.word_kinds import Knowledge

COMMON_WORDS = 36_000
PRIOR_WEIGHT = 3  # a word's use in lower case counts as so many capitalised uses
OPENER_SHARES = {"opener": 0.9, "likely": 0.6, "unsure": 0.25, "name": 0.0}
LONGEST_ABBREVIATION = 7

_WORD = r"(?<![\w.'’-])[A-Za-z]+(?![\w'’-])"
_SPEECH = re.compile(r"""[,?!]["”'’] (?:he |she |(?=[a-z]+ed [A-Z]))([a-z]+)\b""")
_IRREGULAR = {"said", "told", "began", "spoke", "wrote", "thought", "says", "asks"}


def word_statistics(text: str) -> Knowledge:
    typed = Counter(re.findall(_WORD, text))
    return Knowledge(_capitals(text, typed), _stopped(text, typed), _speech(text))


def _capitals(text: str, typed: Counter[str]) -> dict[str, str]:
    inside = Counter(word.lower() for word in re.findall(r"(?<=[a-z,] )[A-Z][a-z]+", text))
    opening = Counter(word.lower() for word in re.findall(r"(?:[a-z]{4}[.?!] |\n)([A-Z][a-z]+)", text))
    totals: Counter[str] = Counter()
    for word, count in typed.items():
        totals[word.lower()] += count
    kinds = {}
    for word, _ in totals.most_common(COMMON_WORDS):
        prior = 0.9 * typed[word] / (typed[word] + 2 * inside[word] + 0.5)
        share = (opening[word] + PRIOR_WEIGHT * prior) / (opening[word] + inside[word] + PRIOR_WEIGHT)
        kind = next(kind for kind, least in OPENER_SHARES.items() if share >= least)
        kinds[word] = kind + "+" * (typed[word] > 3 * inside[word])
    return kinds


def _stopped(text: str, typed: Counter[str]) -> dict[str, str]:
    """As in Kiss and Strunk (2006), an abbreviation is a short word that is seldom without its stop."""
    stopped = Counter(re.findall(rf"({_WORD})\.(?![.\w])", text))
    going_on = Counter(re.findall(rf"({_WORD})\.(?:[,;:]| [a-z]+ | \d)", text))
    kinds = {}
    for word, count in stopped.items():
        if 1 < len(word) <= LONGEST_ABBREVIATION:
            if count >= 3 and count > 0.7 * typed[word] and (going_on[word] or word.istitle() and count >= 6):
                kinds[word] = "abbreviation"
            elif going_on[word] >= 3 and going_on[word] > 0.04 * typed[word]:
                kinds[word] = "sometimes"
    return kinds


def _speech(text: str) -> frozenset[str]:
    return frozenset(verb for verb in _SPEECH.findall(text) if verb.endswith(("ed", "s"))) | _IRREGULAR
