"""The last resort: a flat tree of the likeliest tags, with the spans that the caller asked for."""

from collections.abc import Sequence

import numpy as np

from rerank.grammar.backbone import UNSEEN_LOG_PROBABILITY, Backbone
from rerank.grammar.lexicon import Lexicon
from rerank.search.constraints import Constraints
from rerank.trees.flat import START, NBest, with_parents

_WORDS_AT_ONCE = 1000


def flat_parse(
    backbone: Backbone, lexicon: Lexicon, clause: int, words: Sequence[str], constraints: Constraints
) -> NBest:
    """One candidate, under the symbol `clause`. Its `logprob` counts an unseen rule for each word."""
    tags = np.concatenate(
        [
            lexicon.look_up([words[at : at + _WORDS_AT_ONCE]])[2].argmax(axis=1)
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

    leaves = ((tag, position, position + 1) for position, tag in enumerate(tags.tolist()))
    nodes = with_parents(sorted([*phrases, *leaves], key=lambda bracket: bracket[START]))
    logprob = np.array([UNSEEN_LOG_PROBABILITY * len(words)])
    return NBest(words, backbone.labels, nodes, np.array([0, len(nodes)], np.int32), {"logprob": logprob})
