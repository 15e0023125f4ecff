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
from rerank.base.hash_table import hash_table, number_of
from rerank.base.kernels import in_place
from rerank.features.atoms import stable_hash, switch
from rerank.features.families import FAMILIES, GROUPS, TEMPLATES
from rerank.features.nodes import ReadableNodes, Tree, linked_nodes
from rerank.trees.batch import Lists, each_list
from rerank.trees.flat import FlatTree, NBest
from rerank.trees.interop import to_nltk

FeatureFunction = Callable[[Any], Mapping[Any, float] | Iterable[Any]]  # of an nltk.Tree

_LARGEST_VALUE = 1e30  # sums of values must fit in float32
_USUAL_FIRINGS_A_WORD = 600

_key = switch(tuple(GROUPS))
_template = switch(TEMPLATES)


class Parts(NamedTuple):
    """The features of lists. A part is a bundle that fires together; a candidate is a sum of parts."""

    hashes: np.ndarray  # int64 (firings,)
    values: np.ndarray  # float32 (firings,)
    bounds: np.ndarray  # int32 (parts + 1,): part p is hashes[bounds[p]:bounds[p + 1]]
    uses: np.ndarray  # int32 (uses, 2): candidate, part
    sites: np.ndarray  # int32 (parts, 2): step of the plan and row; for a user's function, -1 and candidate


def _compile(sources: int) -> Any:
    """Numba's cache watches only this file, and the closure: `sources` ties it to the templates too."""

    def fire(
        tree: Tree,
        first_row: np.ndarray,
        plan: np.ndarray,
        seen: np.ndarray,
        out: np.ndarray,
        bounds: np.ndarray,
        uses: np.ndarray,
        sites: np.ndarray,
    ) -> tuple[int, int, int]:
        """`seen` is a hash table from a key to its part, which each step of each list starts afresh."""
        parts = used = out[0] = bounds[0] = 0
        candidate = -1
        for each in range(len(first_row) - 1):
            previous = candidate
            for step in range(len(plan)):
                candidate, first_part = previous, parts
                for row in range(first_row[each] + 1, first_row[each + 1] + 1):
                    node = tree[row]
                    candidate += node.parent == 0
                    key = _key(plan[step, 0], tree, node)
                    if key == 0:
                        continue
                    part = number_of(seen, key, first_part, parts)
                    if part == parts:
                        for place in range(2, 2 + plan[step, 1]):
                            _template(plan[step, place], tree, node, out)
                        sites[parts, 0], sites[parts, 1] = step, row
                        parts += 1
                        bounds[parts] = out[0]
                    uses[used, 0], uses[used, 1] = candidate, part
                    used += 1
        return parts, used, sources

    return in_place(fire)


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


def _own_features(functions: Sequence[FeatureFunction], candidate: FlatTree) -> dict[str, float]:
    tree, features = to_nltk(candidate), {}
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


def _with_own_features(parts: Parts, lists: Lists, functions: Sequence[FeatureFunction]) -> Parts:
    """Add one part for each candidate."""
    found = [_own_features(functions, candidate) for nbest in each_list(lists) for candidate in nbest]
    candidates = np.arange(len(found))
    added = (
        [stable_hash(name) for features in found for name in features],
        [value for features in found for value in features.values()],
        len(parts.hashes) + np.cumsum([len(features) for features in found]),
        np.column_stack((candidates, len(parts.sites) + candidates)),
        np.column_stack((np.full(len(found), -1), candidates)),
    )
    return Parts(
        *(np.concatenate((old, np.array(new, old.dtype))) for old, new in zip(parts, added, strict=True))
    )


def extract(lists: Lists, families: tuple[str, ...], functions: Sequence[FeatureFunction] = ()) -> Parts:
    tree, plan, first_row = linked_nodes(lists), _plan(families), lists.bounds[lists.first_candidate]
    most = len(tree) * len(plan)
    bounds, (uses, sites) = np.empty(most + 1, np.int32), np.empty((2, most, 2), np.int32)
    room = _USUAL_FIRINGS_A_WORD * len(lists.words)
    while True:
        seen, out = hash_table((first_row[1:] - first_row[:-1]).max()), np.empty(room + 1, np.int64)
        count, used, _ = _fire(tree, first_row, plan, seen, out, bounds, uses, sites)
        fired = int(out[0])
        if fired <= room:
            break
        room = fired
    parts = Parts(
        out[1 : fired + 1], np.ones(fired, np.float32), bounds[: count + 1], uses[:used], sites[:count]
    )
    return _with_own_features(parts, lists, functions) if functions else parts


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
            out += _own_features(functions, nbest[row])
        else:
            for number in plan[step][2 : 2 + plan[step][1]]:
                TEMPLATES[number](tree, tree[row], out)
    return [names[part][place] for part, place in zip(owners, firings - parts.bounds[owners], strict=True)]
