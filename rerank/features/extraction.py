"""Runs feature families over the candidates of a list, once for each distinct thing that they look at."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rerank.base.errors import InputError
from rerank.base.kernels import kernel
from rerank.features.atoms import stable_hash, switch
from rerank.features.families import FAMILIES, GROUPS, TEMPLATES
from rerank.features.nodes import ReadableNodes, Tree, linked_nodes
from rerank.trees.flat import NBest
from rerank.trees.interop import to_nltk

FeatureFunction = Callable[[Any], Mapping[Any, float] | Iterable[Any]]  # of an nltk.Tree

_LARGEST_VALUE = 1e30  # sums of values must fit in float32

_key = switch(tuple(GROUPS))
_template = switch(TEMPLATES)


class Parts(NamedTuple):
    """A list's features. A part is a bundle that fires together; a candidate is a sum of parts."""

    hashes: np.ndarray  # int64 (firings,)
    values: np.ndarray  # float32 (firings,)
    bounds: np.ndarray  # int32 (parts + 1,): part p is hashes[bounds[p]:bounds[p + 1]]
    uses: np.ndarray  # int32 (uses, 2): candidate, part
    sites: np.ndarray  # int32 (parts, 2): step of the plan and row; for a user's function, -1 and candidate


def _compile(sources: int) -> Any:
    """Numba's cache watches only this file, and the closure: `sources` ties it to the templates too."""

    def fire(
        tree: Tree,
        plan: np.ndarray,
        seen: np.ndarray,
        out: np.ndarray,
        bounds: np.ndarray,
        uses: np.ndarray,
        sites: np.ndarray,
    ) -> tuple[int, int, int]:
        """`seen` is an open-addressed table of (key, part). Its items from earlier steps count as empty."""
        parts = used = out[0] = bounds[0] = 0
        mask = len(seen) - 1
        for step in range(len(plan)):
            candidate, first_part = -1, parts
            for row in range(1, len(tree)):
                node = tree[row]
                candidate += node.parent == 0
                key = _key(plan[step, 0], tree, node)
                if key == 0:
                    continue
                slot = key & mask
                while seen[slot, 1] > first_part and seen[slot, 0] != key:
                    slot = (slot + 1) & mask
                if seen[slot, 1] <= first_part:
                    for place in range(2, 2 + plan[step, 1]):
                        _template(plan[step, place], tree, node, out)
                    sites[parts, 0], sites[parts, 1] = step, row
                    parts += 1
                    seen[slot, 0], seen[slot, 1], bounds[parts] = key, parts, out[0]
                uses[used, 0], uses[used, 1] = candidate, seen[slot, 1] - 1
                used += 1
        return parts, used, sources

    return kernel(fire)


_MODULES = sorted({function.__module__ for function in (*TEMPLATES, stable_hash)})
_fire = _compile(
    stable_hash("".join(Path(str(sys.modules[name].__file__)).read_text("utf-8") for name in _MODULES))
)


@lru_cache(maxsize=64)
def _plan(families: tuple[str, ...]) -> np.ndarray:
    """A row for each group in use: its number, how many of its families are on, and their numbers."""
    plan = np.zeros((len(GROUPS), 2 + len(FAMILIES)), np.int64)
    for number, group in enumerate(GROUPS.values()):
        chosen = [TEMPLATES.index(template) for template in group if template.__name__ in families]
        plan[number, : 2 + len(chosen)] = number, len(chosen), *chosen
    return plan[plan[:, 1] > 0]


def function_name(function: FeatureFunction) -> str:
    return getattr(function, "__name__", type(function).__name__)


def _own_features(functions: Sequence[FeatureFunction], nbest: NBest, candidate: int) -> dict[str, float]:
    tree, features = to_nltk(nbest[candidate]), {}
    for function in functions:
        found, name = function(tree), function_name(function)
        if isinstance(found, str) or not isinstance(found, Iterable):
            raise InputError(f"feature function {name} must return a mapping or a collection of names")
        for feature, value in (found if isinstance(found, Mapping) else Counter(found)).items():
            if not (isinstance(value, Real | np.bool_) and abs(float(value)) < _LARGEST_VALUE):
                raise InputError(f"feature function {name} gave {feature!r} the value {value!r}")
            if value:
                features[f"{name}: {feature}"] = float(value)
    return features


def _with_own_features(parts: Parts, nbest: NBest, functions: Sequence[FeatureFunction]) -> Parts:
    """Add one part for each candidate."""
    candidates = np.arange(len(nbest))
    found = [_own_features(functions, nbest, candidate) for candidate in range(len(nbest))]
    added = (
        [stable_hash(name) for features in found for name in features],
        [value for features in found for value in features.values()],
        len(parts.hashes) + np.cumsum([len(features) for features in found]),
        np.column_stack((candidates, len(parts.sites) + candidates)),
        np.column_stack((np.full(len(nbest), -1), candidates)),
    )
    return Parts(
        *(np.concatenate((old, np.array(new, old.dtype))) for old, new in zip(parts, added, strict=True))
    )


def extract(nbest: NBest, families: tuple[str, ...], functions: Sequence[FeatureFunction] = ()) -> Parts:
    tree, plan = linked_nodes(nbest), _plan(families)
    most = len(tree) * len(plan)
    bounds, (uses, sites) = np.empty(most + 1, np.int32), np.empty((2, most, 2), np.int32)
    room = 16 * len(tree)
    while True:
        seen, out = np.zeros((1 << len(tree).bit_length(), 2), np.int64), np.empty(room + 1, np.int64)
        count, used, _ = _fire(tree, plan, seen, out, bounds, uses, sites)
        fired = int(out[0])
        if fired <= room:
            break
        room = fired
    parts = Parts(
        out[1 : fired + 1], np.ones(fired, np.float32), bounds[: count + 1], uses[:used], sites[:count]
    )
    return _with_own_features(parts, nbest, functions) if functions else parts


def feature_names(
    nbest: NBest,
    families: tuple[str, ...],
    functions: Sequence[FeatureFunction],
    parts: Parts,
    firings: np.ndarray,
) -> list[str]:
    """The names of `parts.hashes[firings]`, found by running the same templates on strings."""
    tree, plan = ReadableNodes(nbest), _plan(families).tolist()
    owners = np.searchsorted(parts.bounds, firings, side="right") - 1
    names: dict[int, list[str]] = {part: [] for part in owners.tolist()}
    for part, out in names.items():
        step, row = parts.sites[part].tolist()
        if step < 0:
            out += _own_features(functions, nbest, row)
        else:
            for number in plan[step][2 : 2 + plan[step][1]]:
                TEMPLATES[number](tree, tree[row], out)
    return [names[part][place] for part, place in zip(owners, firings - parts.bounds[owners], strict=True)]
