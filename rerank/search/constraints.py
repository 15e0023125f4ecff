"""Tags and spans that every parse of a sentence must have."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from itertools import combinations
from numbers import Integral

import numpy as np

from rerank.base.errors import InputError
from rerank.grammar.backbone import Backbone
from rerank.search.chart import Gates, OpenSteps
from rerank.trees.flat import ROOT_LABEL

Labels = str | Collection[str] | None
_FREE, _CLOSED = range(2)
_LIKELY = -3.0  # a log probability


@dataclass(frozen=True)
class Constraints:
    tags: dict[int, list[int]]  # word -> the symbols that it may have
    spans: list[tuple[int, int, list[int]]]  # start, end, and symbols of which the span must have one

    @classmethod
    def checked(
        cls,
        backbone: Backbone,
        words: int,
        tags: Mapping[int, Labels],
        spans: Iterable[tuple[int, int, Labels]],
    ) -> "Constraints":
        if not isinstance(spans, Iterable):
            raise InputError(f"spans must be a list of (start, end, label or None), not {spans!r}")
        allowed: dict[int, list[int]] = {}
        for position, wanted in tags.items():
            if not isinstance(position, Integral) or not 0 <= position < words:
                raise InputError(f"there is no token {position!r} in a sentence of {words} tokens")
            if wanted:
                allowed[int(position)] = _symbols("tag", wanted, backbone.tags, 0)
        # A fallback tree takes the first of these, so the label with the most rules leads.
        rules = np.bincount(backbone.binary[:, 0], minlength=len(backbone.names))
        by_use = np.argsort(-rules[len(backbone.tags) : len(backbone.labels)], kind="stable")
        any_phrase = [backbone.phrases[k] for k in by_use if backbone.phrases[k] != ROOT_LABEL] or ROOT_LABEL
        required: list[tuple[int, int, list[int]]] = []
        for span in spans:
            if not isinstance(span, Collection) or len(span) != 3:
                raise InputError(f"span {span!r} is not (start, end, label or None)")
            start, end, wanted = span
            if not (isinstance(start, Integral) and isinstance(end, Integral) and 0 <= start < end <= words):
                raise InputError(f"span ({start}, {end}) is empty or outside a sentence of {words} tokens")
            symbols = _symbols("label", wanted or any_phrase, backbone.phrases, len(backbone.tags))
            if backbone.root not in symbols:
                required.append((int(start), int(end), symbols))
            elif end - start < words and wanted:
                raise InputError(
                    f"span ({start}, {end}) cannot be {ROOT_LABEL}, which only the whole sentence is"
                )
        required.sort(key=lambda span: (span[0], -span[1]))
        for (start, end, _), (later_start, later_end, _) in combinations(required, 2):
            if start < later_start < end < later_end:
                raise InputError(f"spans ({start}, {end}) and ({later_start}, {later_end}) cross")
        return cls(allowed, required)

    def __bool__(self) -> bool:
        return bool(self.tags or self.spans)

    def open_tags(self, likely: np.ndarray) -> np.ndarray:
        """bool (words, tags): the likely tags, except where the caller has chosen."""
        for position, symbols in self.tags.items():
            likely[position] = False
            likely[position, symbols] = True
        return likely

    def among(self, opened: OpenSteps, backbone: Backbone, words: int) -> OpenSteps | None:
        """A guide's steps that obey. None if it finds a constraint unlikely, and may have closed too much."""
        start, end, step = opened.places.T
        lower, tags = backbone.steps[step, 1], len(backbone.tags)
        obeys = self.open_tags(np.ones((words, tags + 1), bool))[start, np.minimum(lower, tags)] | (
            lower >= tags
        )
        if self.spans:
            gates = self.gates(backbone, words)
            obeys &= gates.allowed[gates.kinds[start, end], step] > 0
        likely = set(map(tuple, opened.places[obeys & (opened.inner > _LIKELY), :2].tolist()))
        needed = [(word, word + 1) for word in self.tags] + [span[:2] for span in self.spans]
        return OpenSteps(*(column[obeys] for column in opened)) if likely.issuperset(needed) else None

    def gates(self, backbone: Backbone, words: int) -> Gates:
        """A binary tree that has no span crossing a given one has that span too."""
        kinds = np.full((words + 1, words + 1), _FREE, np.int32)
        allowed = [np.ones(len(backbone.steps), bool), np.zeros(len(backbone.steps), bool)]
        for start, end, symbols in self.spans:
            kinds[:start, start + 1 : end] = kinds[start + 1 : end, end + 1 :] = _CLOSED
            has_label = np.array([not set(step).isdisjoint(symbols) for step in backbone.step_symbols])
            allowed.append(allowed[kinds[start, end]] & has_label)
            kinds[start, end] = len(allowed) - 1
        return Gates(kinds, np.array(allowed, np.float32))


UNCONSTRAINED = Constraints({}, [])


def _symbols(kind: str, wanted: str | Collection[str], known: tuple[str, ...], first: int) -> list[int]:
    names = list(wanted) if isinstance(wanted, Collection) and not isinstance(wanted, str) else [wanted]
    for name in names:
        if name not in known:
            raise InputError(f"unknown {kind} {name!r}: the model has {' '.join(known)}")
    return [first + known.index(name) for name in names]
