"""The last resort: a flat tree of the likeliest tags, with the spans that the caller asked for."""

from collections.abc import Sequence

import numpy as np

from rerank.grammar.backbone import UNSEEN_LOG_PROBABILITY, Backbone
from rerank.grammar.lexicon import Lexicon
from rerank.search.constraints import Constraints
from rerank.trees.flat import PARENT, NBest

_WORDS_AT_ONCE = 1000


def flat_parse(
    backbone: Backbone, lexicon: Lexicon, clause: int, words: Sequence[str], constraints: Constraints
) -> NBest:
    """One candidate, under the symbol `clause`. Its `logprob` counts an unseen rule for each word."""
    tags = np.concatenate(
        [
            lexicon.look_up(words[at : at + _WORDS_AT_ONCE])[2].argmax(axis=1)
            for at in range(0, len(words), _WORDS_AT_ONCE)
        ]
    )
    for position, symbols in constraints.tags.items():
        if tags[position] not in symbols:
            tags[position] = symbols[0]
    phrases = [(backbone.root, 0, len(words))]
    phrases += dict.fromkeys((symbols[0], start, end) for start, end, symbols in constraints.spans)
    if clause != backbone.root and (len(phrases) == 1 or phrases[1][1:] != (0, len(words))):
        phrases.insert(1, (clause, 0, len(words)))

    nodes = np.full((len(phrases) + len(words), 4), -1, np.int32)
    positions = np.arange(len(words))
    phrase_rows = np.array([start for _, start, _ in phrases]) + np.arange(len(phrases))
    nodes[phrase_rows, :PARENT] = phrases
    nodes[nodes[:, 0] < 0, :PARENT] = np.column_stack([tags, positions, positions + 1])
    for row, (_, _, end) in zip(phrase_rows, phrases, strict=True):  # inner phrases come later, and overwrite
        nodes[row + 1 : np.searchsorted(nodes[:, 1], end), PARENT] = row
    logprob = np.array([UNSEEN_LOG_PROBABILITY * len(words)])
    return NBest(words, backbone.labels, nodes, np.array([0, len(nodes)], np.int32), {"logprob": logprob})
