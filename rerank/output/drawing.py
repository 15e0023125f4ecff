"""A tree as inline SVG. Each word has a column, and a phrase stands over the middle of its children."""

import html
import re
import unicodedata
from collections.abc import Collection, Sequence
from itertools import accumulate

from rerank.output.records import indented
from rerank.trees.flat import END, LABEL, PARENT, START, FlatTree, tag_mask

# Larger trees are shown as indented brackets, since no screen would hold the picture.
_MOST_WORDS = 200
_MOST_LEVELS = 60
_LETTER, _GAP, _LEVEL, _ASCENT, _DESCENT = 8.5, 12, 36, 14, 5  # in pixels
_STYLE = "font: 14px system-ui, sans-serif; text-anchor: middle; max-width: 100%; height: auto"
_BOX = 'rx="5" fill="#f59e0b" fill-opacity="0.05" stroke="#d97706"'
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ufffe\uffff]")


def escape(text: str) -> str:
    return html.escape(_CONTROL.sub("\ufffd", text))


def draw(tree: FlatTree, tokens: Sequence[str] | None = None, marked: Collection[int] = ()) -> str:
    """HTML for the tree over `tokens`, with a box around each node whose row is in `marked`."""
    words, nodes = tree.words if tokens is None else tokens, tree.nodes.tolist()
    depths: list[int] = []
    for node in nodes:
        depths.append(depths[node[PARENT]] + 1 if depths else 0)
    if len(words) > _MOST_WORDS or max(depths) > _MOST_LEVELS:
        return "<pre>" + "\n".join(map(escape, indented(tree).split("\n"))) + "</pre>"
    edges = _column_edges(tree, words)
    middles, deepest = _middles(nodes, edges), _deepest(nodes, depths)
    lines, texts = [], []
    for node, x, depth, is_tag in zip(nodes, middles, depths, tag_mask(tree.nodes).tolist(), strict=True):
        y = _baseline(depth)
        texts.append(f'<text x="{x}" y="{y}">{escape(tree.names[node[LABEL]])}</text>')
        if depth:
            lines.append(f"M{middles[node[PARENT]]} {y - _LEVEL + _DESCENT}L{x} {y - _ASCENT}")
        if is_tag:
            texts.append(f'<text x="{x}" y="{y + _LEVEL}">{escape(words[node[START]])}</text>')
            lines.append(f"M{x} {y + _DESCENT}V{y + _LEVEL - _ASCENT}")
    boxes = []
    for row in marked:
        left, right, top = edges[nodes[row][START]], edges[nodes[row][END]], _baseline(depths[row]) - _ASCENT
        height = _baseline(deepest[row] + 1) + _DESCENT - top
        boxes.append(f'<rect x="{left + 1}" y="{top}" width="{right - left - 2}" height="{height}" {_BOX}/>')
    width, height = edges[-1], _baseline(deepest[0] + 1) + 2 * _DESCENT
    # A wide tree shrinks to fit, but only while its words stay legible.
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" style="{_STYLE}; min-width: {0.6 * width:.0f}px">{"".join(boxes)}'
        f'<path d="{"".join(lines)}" stroke="#9ca3af"/><g fill="currentColor">{"".join(texts)}</g></svg>'
    )


def _baseline(depth: int) -> int:
    return _ASCENT + 2 + depth * _LEVEL


def _column_edges(tree: FlatTree, words: Sequence[str]) -> list[int]:
    """A column is as wide as its word, or as the widest label over that word alone."""
    letters = [len(word) + sum(unicodedata.east_asian_width(each) == "W" for each in word) for word in words]
    for label, start, end, _ in tree.nodes.tolist():
        if end == start + 1:
            letters[start] = max(letters[start], len(tree.names[label]) + 1)  # capitals are wider
    return [0, *accumulate(round(count * _LETTER) + _GAP for count in letters)]


def _middles(nodes: list[list[int]], edges: list[int]) -> list[int]:
    middles = [0] * len(nodes)
    children: list[list[int]] = [[] for _ in nodes]
    for row in reversed(range(len(nodes))):
        _, start, end, parent = nodes[row]
        below = children[row] or [edges[start], edges[end]]
        middles[row] = (below[0] + below[-1]) // 2
        children[parent].append(middles[row])
    return middles


def _deepest(nodes: list[list[int]], depths: list[int]) -> list[int]:
    """The depth of the lowest tag under each node."""
    deepest = list(depths)
    for row in range(len(nodes) - 1, 0, -1):
        deepest[nodes[row][PARENT]] = max(deepest[nodes[row][PARENT]], deepest[row])
    return deepest
