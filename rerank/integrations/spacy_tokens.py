"""Gives a document's tokens their tags and dependencies, unless something else has."""

from typing import TYPE_CHECKING, Any

import numpy as np
from spacy.parts_of_speech import IDS
from spacy.tokens import Doc, Span

if TYPE_CHECKING:
    from rerank.result import Result

# A key of the user data, so that a second run renews only what the first gave. spaCy can join only such keys.
_FILLED: Any = "._.", "rerank filled", 0, None


def fill_tokens(doc: Doc, parsed: list[tuple[Span, "Result"]], may_tag: bool, may_attach: bool) -> None:
    """A tag that a token already has is kept, since a ruler may have tagged a few."""
    wanted, ours = ["TAG", "POS"] * may_tag + ["DEP"] * may_attach, doc.user_data.get(_FILLED, {})
    names = [
        name
        for name in wanted
        if name in ours or not doc.has_annotation(name, require_complete=name != "DEP")
    ]
    if not (names and parsed):
        return
    rows = [row for sentence, result in parsed for row in _rows(sentence, result)]
    columns = dict(zip(("TAG", "POS", "DEP", "HEAD"), zip(*rows, strict=True), strict=True))
    values = {name: list(map(doc.vocab.strings.add, columns[name])) for name in names}
    if "DEP" in names:
        values["HEAD"] = [offset % 2**64 for offset in columns["HEAD"]]
    table: Any = np.array(list(values.values()), np.uint64).T.copy()
    kept = {name: ours.get(name, np.flatnonzero(doc.to_array(name)).tolist()) for name in names}
    for column, (name, places) in enumerate(kept.items()):
        places = [place for place in places if place < len(doc)]  # tokens may have been merged since
        table[places, column] = doc.to_array(name)[places]
    doc.user_data[_FILLED] = kept
    doc.from_array(list(values), table)


def _rows(sentence: Span, result: "Result") -> list[tuple[str, str, str, int]]:
    """Each token's tag, universal tag, relation, and distance to its head. A space hangs on a neighbour."""
    places = [token.i for token in sentence if not token.is_space]
    universal = [tag if tag in IDS else "" for tag in result.universal_tags] or [""] * len(places)
    words = dict(zip(places, zip(result.tags, universal, result.dependencies, strict=True), strict=True))
    rows, neighbour = [], (places or [sentence.start])[0]
    for place in range(sentence.start, sentence.end):
        if place in words:
            (tag, kind, (head, relation)), neighbour = words[place], place
            rows.append((tag, kind, *(("ROOT", 0) if head is None else (relation, places[head] - place))))
        else:
            rows.append(("_SP", "SPACE", "ROOT" if neighbour == place else "dep", neighbour - place))
    return rows
