"""A tree as inline SVG."""

import html
import re
from collections.abc import Collection, Sequence
from typing import Any

from rerank.output.records import indented
from rerank.trees.flat import FlatTree, tag_mask

# Larger trees are shown as indented brackets: svgling recurses, and no screen would hold the picture.
_MOST_WORDS = 200
_MOST_LEVELS = 60
_FONT = "font-family: system-ui, sans-serif; font-weight: normal; font-style: normal;"
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ufffe\uffff]")


def escape(text: str) -> str:
    return html.escape(_CONTROL.sub("\ufffd", text))


def draw(tree: FlatTree, tokens: Sequence[str] | None = None, marked: Collection[int] = ()) -> str:
    """HTML for the tree over `tokens`, with a box around each node whose row is in `marked`."""
    import svgling
    from svgwrite.params import Parameter

    words = tree.words if tokens is None else tokens
    nodes: list[list[Any]] = []
    paths: list[tuple[int, ...]] = []
    for (label, start, _, parent), is_tag in zip(tree.nodes.tolist(), tag_mask(tree.nodes), strict=True):
        paths.append((*paths[parent], len(nodes[parent]) - 1) if nodes else ())
        if len(words) > _MOST_WORDS or len(paths[-1]) > _MOST_LEVELS:
            return "<pre>" + "\n".join(map(escape, indented(tree).split("\n"))) + "</pre>"
        nodes.append([tree.names[label], *([_CONTROL.sub("\ufffd", words[start])] if is_tag else [])])
        if parent >= 0:
            nodes[parent].append(nodes[-1])
    layout = svgling.draw_tree(
        nodes[0], font_style=_FONT, font_size=14, average_glyph_width=1.7, distance_to_daughter=1.3
    )
    for row in marked:
        layout.box_constituent(paths[row], fill="#f59e0b", fill_opacity=0.05, stroke="#d97706", rounding=5)
    picture = layout.svg_build_tree()
    # A wide tree shrinks to fit, but only while its words stay legible.
    picture["style"] += f"; max-width: 100%; min-width: {0.6 * layout.width():.0f}px; height: auto;"
    elements, unchecked = [picture], Parameter(debug=False)
    for element in elements:  # svgwrite has checked each attribute once, and would do it again
        element.set_parameter(unchecked)
        elements += element.elements
    return str(picture.tostring())
