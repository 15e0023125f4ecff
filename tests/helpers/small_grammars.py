"""First stages over three tags, small enough for brute force."""

import random
from dataclasses import replace
from functools import cache

import numpy as np

from rerank.base.batching import bounds_of
from rerank.grammar.backbone import Backbone
from rerank.grammar.counts import NO_SMOOTHING, Corpus
from rerank.grammar.latent import Refinement, Schedule
from rerank.grammar.markov import markov_grammar, plain_counts
from rerank.search.first_stage import FirstStage
from rerank.trees.brackets import read_tree, write_tree

RULES = {
    "TOP": ["S", "S", "S", "NP", "S PP"],
    "S": ["NP VP", "NP VP", "VP"],
    "NP": ["N", "N", "N", "N N", "NP PP", "NP P NP"],
    "VP": ["V", "V NP", "V NP PP", "VP PP"],
    "PP": ["P NP"],
}
WORDS = {"N": ["fish", "time", "flies", "oil"], "V": ["fish", "flies", "like"], "P": ["like", "in"]}
KINDS = ("pcfg", "trained", "wide", "product")
QUICK = Schedule(split_passes=1, merge_passes=1, closing_passes=1, parts=4)


def small_treebank(size, seed=0):
    rng = random.Random(seed)

    def grow(label, depth):
        if label in WORDS:
            return f"({label} {rng.choice(WORDS[label])})"
        children = RULES[label][0] if depth > 4 else rng.choice(RULES[label])
        return f"({label} {' '.join(grow(child, depth + 1) for child in children.split())})"

    return [read_tree(grow("TOP", 0)) for _ in range(size)]


def sentence(length, seed=0):
    return random.Random(f"{length} {seed}").choices(["fish", "time", "flies", "like", "in", "new"], k=length)


def corpus_of(trees):
    return Corpus(trees, Backbone.of(trees))


def random_counts(corpus, splits, seed=0):
    counts, rng = plain_counts(corpus), np.random.default_rng(seed)
    for _ in range(splits):
        counts = counts.split(rng, 0.95)
    return counts


def stage_of(corpus, grammars, latent, coarser=()):
    plain = plain_counts(corpus).estimate(NO_SMOOTHING)
    return FirstStage(corpus.backbone, corpus.lexicon, plain, list(coarser), grammars, latent, 9.0)


@cache
def small_stage(kind):
    """`wide` has more substates than there are lanes. `trained` has a coarser grammar that prunes."""
    corpus = corpus_of(small_treebank(150))
    if kind == "pcfg":
        return stage_of(corpus, [markov_grammar(corpus)], False)
    if kind == "trained":
        refinement, rng = Refinement.start(corpus), np.random.default_rng(0)
        for _ in range(3):
            refinement = refinement.refined(rng, QUICK._replace(noise=0.8, rarest_row=0))
        coarser, finest = (r.counts.estimate(QUICK.smoothing) for r in (refinement.after(1), refinement))
        return stage_of(corpus, [finest], True, [coarser])
    splits = {"wide": [5], "product": [1, 2, 1]}[kind]
    members = [random_counts(corpus, count, seed) for seed, count in enumerate(splits)]
    return stage_of(corpus, [counts.estimate(QUICK.smoothing) for counts in members], True)


def texts(nbest):
    return [write_tree(tree) for tree in nbest]


class MadeUpGuide:
    """Random scores for every span, chain and tag of a first stage. Only `spans`, if given, are likely."""

    has_arcs = False

    def __init__(self, backbone, spans=None):
        steps = backbone.step_symbols
        chains = {tuple(backbone.names[s] for s in step if s >= len(backbone.tags)) for step in steps}
        self.chains, self.tags, self.likely = sorted(chains), list(backbone.tags)[::-1], spans

    def score(self, sentences, thresholds):
        spans, *scores = zip(*map(self._score, sentences, thresholds), strict=True)
        through = [each + first for each, first in zip(spans, bounds_of(map(len, sentences)), strict=False)]
        return np.concatenate(through), bounds_of(map(len, spans)), *map(np.concatenate, scores), None

    def _score(self, words, threshold):
        rng, length = np.random.default_rng(len(words)), len(words)
        spans = [(at, at + width) for width in range(1, length + 1) for at in range(length - width + 1)]
        marginal = np.array([0.5 if self.likely is None or span in self.likely else 1e-20 for span in spans])
        chains = np.log(rng.dirichlet(np.full(len(self.chains), 5), len(spans)))
        tags = np.log(rng.dirichlet(np.full(len(self.tags), 5), length))
        is_open = marginal >= threshold
        scores = marginal[is_open], rng.normal(size=len(spans))[is_open], chains[is_open], tags
        return np.array(spans, np.int32)[is_open], *(table.astype(np.float32) for table in scores)


def guided(stage, spans=None):
    return replace(stage, guide=MadeUpGuide(stage.backbone, spans))
