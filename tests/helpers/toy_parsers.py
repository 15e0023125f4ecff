"""A quickly trained `classic` parser, and what must hold of any result."""

from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from unittest.mock import patch

import nltk
import numpy as np
from small_grammars import QUICK, guided
from toy_english import toy_treebank

import rerank
from rerank.presets import PRESETS
from rerank.text.spelling import leaf
from rerank.training import entry, grammars


@contextmanager
def quick_training():
    """The whole of `classic`, with fewer passes, cycles, grammars and folds."""
    with (
        patch.dict(PRESETS, classic=replace(PRESETS["classic"], grammars=2, folds=3)),
        patch.object(grammars, "MAX_CYCLES", 2),
        patch.object(entry, "Plan", partial(entry.Plan, schedule=QUICK)),
    ):
        yield


@cache
def classic_parser():
    with quick_training():
        return rerank.train(toy_treebank(160), preset="classic", jobs=1)


def parser_of(kind, pcfg_parser):
    if kind == "pcfg":
        return pcfg_parser
    parser = classic_parser()
    if kind == "classic":
        return parser
    return replace(parser, proposer=replace(parser.proposer, first_stage=guided(parser.proposer.first_stage)))


def brackets(tree, start=0):
    """(start, end, label) of each phrase of an nltk.Tree."""
    if isinstance(tree[0], str):
        return set()
    found = {(start, start + len(tree.leaves()), tree.label())}
    for child in tree:
        found |= brackets(child, start)
        start += len(child.leaves())
    return found


def assert_sound(result, tokens):
    trees = [str(parse) for parse in result.parses]
    assert result.status in ("ok", "fallback") and len(set(trees)) == len(trees) > 0
    for parse in result.parses[:3]:
        tree = nltk.Tree.fromstring(str(parse))
        assert tree.label() == "TOP" and tree.leaves() == [leaf(token) for token in tokens]
    numbers = [(parse.score, parse.probability, parse.logprob) for parse in result.parses]
    assert np.isfinite(numbers).all() and (np.diff(result.scores) <= 0).all()
