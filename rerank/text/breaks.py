"""Where to cut prose that runs on for longer than the search can take."""

from collections.abc import Collection, Sequence

from rerank.text.spelling import Span

SHORTEST_SHARE = 5  # a piece has at least one part in so many of the tokens that it may have
_AFTER = {
    **dict.fromkeys((".", "?", "!", "...", "…", "。"), 8),
    **dict.fromkeys((";", "；"), 7),
    **dict.fromkeys((":", "--", "—", "–", "|"), 5),
    **dict.fromkeys((",", "，", "、"), 3),
}
_CONJUNCTIONS = frozenset(("and", "but", "so", "or", "yet", "then"))
_SUBJECTS = frozenset(("i", "we", "you", "he", "she", "it", "they", "there"))


def best_break(
    tokens: Sequence[str], offsets: Sequence[Span], first: int, longest: int, joined: Collection[Span]
) -> int:
    """The end of the piece that starts at `first`: the last of the strongest breaks within `longest` tokens.

    `joined` are the full stops of abbreviations.
    """

    def strength(end: int) -> float:
        if offsets[end] in joined:
            return -2
        mark = 0 if offsets[end - 1] in joined else _AFTER.get(tokens[end - 1], 0)
        if not mark and offsets[end - 1][1] == offsets[end][0]:  # inside what was typed as one word
            return -1
        if tokens[end].lower() not in _CONJUNCTIONS or tokens[end - 1].lower() in _CONJUNCTIONS:
            return mark
        return mark + (1.5 if end + 1 < len(tokens) and tokens[end + 1].lower() in _SUBJECTS else 1)

    return max(range(first + longest, first + longest // SHORTEST_SHARE, -1), key=strength)
