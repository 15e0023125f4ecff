"""Model-labelled trees on disk, in boxes of a fixed size, so that memory does not grow with them."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any, TypeVar

import numpy as np

from rerank.base.errors import InputError
from rerank.neural.training.batches import WEIGHT
from rerank.neural.training.course import Box
from rerank.training.checkpoints import Checkpoints, State
from rerank.trees.batch import ListBatch
from rerank.trees.flat import FlatTree, NBest, join_trees
from rerank.trees.scheme import Scheme

Item = TypeVar("Item")

SENTENCES_A_BOX = 2000
LEAST_PROBABILITY = 0.1  # of a tree besides the best one


def in_boxfuls(items: Iterable[Item]) -> Iterator[list[Item]]:
    remaining = iter(items)
    return iter(lambda: list(islice(remaining, SENTENCES_A_BOX)), [])


def weighted(words: Sequence[str], nbest: NBest, probabilities: np.ndarray) -> NBest:
    """The likely trees, so that a student learns its teacher's doubts too."""
    kept = np.flatnonzero((probabilities >= LEAST_PROBABILITY) | (np.arange(len(nbest)) == 0))
    likely, shares = nbest.take(kept), probabilities[kept] + 1e-9
    return NBest(words, likely.names, likely.nodes, likely.bounds, {WEIGHT: shares / shares.sum()})


def packed_words(sentences: Sequence[Sequence[str]]) -> np.ndarray:
    return np.frombuffer(json.dumps(sentences).encode(), np.uint8)


def unpacked_words(packed: np.ndarray) -> list[list[str]]:
    return json.loads(packed.tobytes())


def packed_lists(lists: Sequence[NBest]) -> State:
    if not lists:
        return {"sentences": 0}
    batch = ListBatch.of(lists)
    names, nodes, _ = join_trees([batch])
    arrays = {"nodes": nodes, "bounds": batch.bounds, "first": batch.first_candidate, **batch.scores}
    arrays["text"] = packed_words(batch.sentences)
    name = hashlib.sha256(b"".join([repr(names).encode(), *map(np.ndarray.tobytes, arrays.values())]))
    sizes = {"sentences": len(lists), "words": int(batch.first_word[-1])}
    return arrays | sizes | {"names": names, "name": name.hexdigest()[:20]}


def box_at(folder: Checkpoints, step: str, state: State, scheme: Scheme) -> Box:
    """`state` has been saved as that step."""
    return Box(state["name"], state["sentences"], state["words"], partial(_lists, folder, step, scheme))


def saved(folder: Checkpoints, step: str) -> State:
    if not (state := folder.get(step)):
        raise InputError(
            f"{folder.path(step)}: this checkpoint was lost while training; run the command again"
        )
    return state


def best_trees(box: Box) -> list[FlatTree]:
    return [nbest[0] for nbest in box.load().lists()]


def _lists(folder: Checkpoints, step: str, scheme: Scheme) -> ListBatch:
    state: dict[str, Any] = saved(folder, step)
    trees = tuple(state["names"]), state["nodes"], state["bounds"], state["first"]
    return ListBatch(unpacked_words(state["text"]), *trees, {WEIGHT: state[WEIGHT]}, scheme)
