"""The user's trees as training takes them: spelled, with their scheme, and parted into training and dev."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rerank.base.errors import InputError
from rerank.base.files import PathLike
from rerank.grammar.backbone import MAX_LABELS
from rerank.text.spelling import spell
from rerank.text.tokeniser import Tokeniser
from rerank.treebanks.head_rules import with_head_table
from rerank.treebanks.schemes import learn_scheme
from rerank.treebanks.sources import load_trees
from rerank.trees.brackets import write_tree
from rerank.trees.flat import LABEL, FlatTree, join_trees, tag_mask
from rerank.trees.scheme import PENN, Scheme

MIN_TREES = 3
MAX_HELD_OUT = 1500
HELD_OUT_RUNS = 10
SHOWN_WORDS = 8  # the sentence that is shown has about so many
Trees = PathLike | Iterable[Any]
_log = logging.getLogger(__name__)


class Treebank(NamedTuple):
    tokeniser: Tokeniser
    training: list[FlatTree]
    dev: list[FlatTree]

    @classmethod
    def read(
        cls,
        trees: Trees,
        dev: Trees | None,
        encoding: str | None = None,
        heads: PathLike | None = None,
        scheme: Scheme | None = None,
    ) -> "Treebank":
        """Without a `scheme`, the trees' own is learned."""
        as_written, given = load_trees(trees, encoding), None if dev is None else load_trees(dev, encoding)
        check_size(as_written)
        scheme = scheme or scheme_for(as_written, heads)
        given = given and [spelled(tree, scheme) for tree in given]
        training, tuning = split([spelled(tree, scheme) for tree in as_written], given)
        describe(as_written, len(tuning), dev is None)
        tokeniser = Tokeniser.for_treebank([tree.words for tree in as_written], scheme.respellings is None)
        return cls(tokeniser, training, tuning)


def check_size(trees: Sequence[FlatTree]) -> None:
    if len(trees) < MIN_TREES:
        raise InputError(f"training needs at least {MIN_TREES} trees, and there are {len(trees)}")
    if len(join_trees(trees)[0]) > MAX_LABELS // 2:
        raise InputError(f"the treebank has more than {MAX_LABELS // 2} different labels and tags")


def scheme_for(trees: Sequence[FlatTree], heads: PathLike | None) -> Scheme:
    scheme = learn_scheme(trees)
    return scheme if heads is None else with_head_table(scheme, heads, join_trees(trees)[0])


def describe(trees: Sequence[FlatTree], dev: int, is_held_out: bool) -> None:
    """So that the user sees at once whether the trees were read as they were meant."""
    names, nodes, _ = join_trees(trees)
    is_tag = tag_mask(nodes)
    tags, phrases = (len(np.unique(nodes[rows, LABEL])) for rows in (is_tag, ~is_tag))
    tuning = (
        f"{dev:,} of them are held out to tune on" if is_held_out else f"there are {dev:,} dev trees besides"
    )
    counts = (
        f"{len(trees):,} trees with {is_tag.sum():,} words, {tags:,} tags and {phrases - 1:,} phrase labels"
    )
    _log.info("read %s; %s", counts, tuning)
    shown = write_tree(min(trees[:200], key=lambda tree: abs(len(tree.words) - SHOWN_WORDS)))
    _log.info("one of them, as read: %s", shown[:1000] + " …" * (len(shown) > 1000))


def spelled(tree: FlatTree, scheme: Scheme = PENN) -> FlatTree:
    """A treebank's tree, with its words as models see them."""
    return replace(tree, words=spell(tree.words, None, scheme.respellings), scheme=scheme)


def split(items: list[Any], dev: list[Any] | None) -> tuple[list[Any], list[Any]]:
    """Held-out items come in a few runs, which sample the whole treebank and yet bring new documents."""
    if dev is not None:
        if not dev:
            raise InputError("there are no dev trees")
        return items, dev
    wanted = min(MAX_HELD_OUT, max(1, len(items) // 10))
    stretches = np.array_split(np.arange(len(items)), min(HELD_OUT_RUNS, wanted))
    held = {int(k) for stretch in stretches for k in stretch[-(wanted // len(stretches)) :]}
    return [item for k, item in enumerate(items) if k not in held], [items[k] for k in sorted(held)]
