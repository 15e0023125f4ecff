"""Training first stages: the full one, and one for each jackknife fold.

Each grammar is a task of its own that returns a saved state, so tasks can run anywhere and be checkpointed.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, as_completed
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
from tqdm import tqdm

from rerank.grammar.backbone import Backbone
from rerank.grammar.counts import NO_SMOOTHING, Corpus
from rerank.grammar.latent import Refinement, Schedule
from rerank.grammar.markov import markov_grammar, plain_counts
from rerank.parallel.cluster import shared
from rerank.presets import Preset
from rerank.ranking.lexicalised import HeadModel
from rerank.ranking.proposer import Proposer
from rerank.scoring.brackets import candidate_counts, f1
from rerank.search.first_stage import FirstStage
from rerank.training.checkpoints import Checkpoints, State
from rerank.training.reranker import Example
from rerank.trees.flat import FlatTree, NBest

MAX_CYCLES = 6
PRUNING_CYCLE = 3  # the projection that prunes between the chart and the full grammar
PRODUCT_SLACK = 0.3  # F1. A product evens out overfitting, so it takes one more cycle that costs less alone.
TUNING_SENTENCES = 1500
FULL = -1  # the fold that leaves nothing out


@dataclass(frozen=True)
class Plan:
    """All that a task needs. The backbone only numbers the rules: a fold's own rules get probability 0."""

    trees: Sequence[FlatTree]
    backbone: Backbone
    preset: Preset
    seed: int
    schedule: Schedule = Schedule()

    @property
    def folds(self) -> range:
        return range(min(self.preset.folds, len(self.trees)))

    def left_out(self, fold: int) -> slice:
        """Folds are runs of neighbouring trees, so that whole documents are new to a fold's grammar."""
        size, folds = len(self.trees), len(self.folds)
        return slice(0, 0) if fold == FULL else slice(size * fold // folds, size * (fold + 1) // folds)

    def kept(self, fold: int) -> list[FlatTree]:
        left_out = self.left_out(fold)
        return [*self.trees[: left_out.start], *self.trees[left_out.stop :]]

    def refinements(self, corpus: Corpus, member: int, threads: int) -> Iterator[Refinement]:
        """The grammar after each cycle in turn."""
        refinement, random = Refinement.start(corpus), np.random.default_rng([self.seed, member])
        while True:
            yield (refinement := refinement.refined(random, self.schedule, threads))

    def stage(self, corpus: Corpus, refinement: Refinement | None) -> FirstStage:
        """A first stage of one grammar."""
        if refinement is None:
            coarser, grammar = [], markov_grammar(corpus)
        else:
            cycles = [PRUNING_CYCLE] if len(refinement.ancestors) > PRUNING_CYCLE + 2 else []
            coarser = [refinement.after(cycle).counts.estimate(self.schedule.smoothing) for cycle in cycles]
            grammar = refinement.counts.estimate(self.schedule.smoothing)
        plain = plain_counts(corpus).estimate(NO_SMOOTHING)
        return FirstStage(self.backbone, corpus.lexicon, plain, coarser, [grammar], self.preset.latent)


def first_stage_f1(stage: FirstStage, trees: Sequence[FlatTree]) -> float:
    lists = (stage.nbest(tree.words, 10) or stage.fallback(tree.words) for tree in trees)
    counts = [candidate_counts(tree, nbest)[0] for tree, nbest in zip(trees, lists, strict=True)]
    return float(f1(np.sum(counts, axis=0)))


def choose_cycles(plan: Plan, dev: Sequence[FlatTree], threads: int, progress: bool) -> State:
    """The number of split-merge cycles with the best dev F1, and the F1 after each."""
    corpus, scores = Corpus(plan.trees, plan.backbone), []
    sample = dev[:: -(-len(dev) // TUNING_SENTENCES)]
    refinements = islice(plan.refinements(corpus, 0, threads), MAX_CYCLES)
    for refinement in tqdm(refinements, "choosing the cycles", MAX_CYCLES, leave=False, disable=not progress):
        scores.append(round(first_stage_f1(plan.stage(corpus, refinement), sample), 2))
    best = int(np.argmax(scores))
    if (
        plan.preset.grammars > 1
        and best + 1 < len(scores)
        and scores[best] - scores[best + 1] < PRODUCT_SLACK
    ):
        best += 1
    return {"cycles": best + 1, "f1": scores}


def train_member(plan: Plan, cycles: int, fold: int, member: int, threads: int) -> State:
    """One grammar of a product, as a proposer of its own. The first also brings the lexicalised model."""
    trees = plan.kept(fold)
    corpus = Corpus(trees, plan.backbone)
    refinement = next(islice(plan.refinements(corpus, member, threads), cycles - 1, None)) if cycles else None
    scorers = (HeadModel.train(trees),) if plan.preset.head_model and member == 0 else ()
    return Proposer(plan.stage(corpus, refinement), scorers).state()


def product_of(members: Sequence[State]) -> Proposer:
    first, *others = map(Proposer.from_state, members)
    grammars = [grammar for member in (first, *others) for grammar in member.first_stage.grammars]
    return replace(first, first_stage=replace(first.first_stage, grammars=grammars))


def propose_for(proposer: Proposer, trees: Sequence[FlatTree]) -> list[NBest | None]:
    return proposer.propose([tree.words for tree in trees], trees[0].scheme) if trees else []


def lists_for(proposer: Proposer, trees: Sequence[FlatTree]) -> list[Example]:
    """A sentence that has no parse gets its fallback tree, so that it counts in a score."""
    tied = dict.fromkeys(proposer.columns, np.zeros(1))
    return [
        (tree, nbest or replace(proposer.first_stage.fallback(tree.words), scores=tied, scheme=tree.scheme))
        for tree, nbest in zip(trees, propose_for(proposer, trees), strict=True)
    ]


def _propose_for_fold(plan: Plan, fold: int, members: Sequence[State]) -> list[NBest | None]:
    return propose_for(product_of(members), plan.trees[plan.left_out(fold)])


def train_members(
    plan: Plan,
    cycles: int,
    folds: Sequence[int],
    executor: Executor,
    jobs: int,
    checkpoints: Checkpoints,
    progress: bool,
) -> dict[int, list[State]]:
    """For each of these folds, the grammars of its product."""
    product, sent = range(plan.preset.grammars), shared(executor, plan)
    tasks = {f"grammar.{fold + 1}.{member}": (fold, member) for fold in folds for member in product}
    states = {tasks[step]: state for step in tasks if (state := checkpoints.get(step))}
    threads = max(1, jobs // len(tasks))
    missing = {step: (sent, cycles, *task, threads) for step, task in tasks.items() if task not in states}
    for step, state in _as_finished(executor, train_member, missing, "training grammars", progress):
        states[tasks[step]] = checkpoints.put(step, state)
    return {fold: [states[fold, member] for member in product] for fold in folds}


def jackknife(
    plan: Plan, cycles: int, executor: Executor, jobs: int, checkpoints: Checkpoints, progress: bool
) -> list[Example]:
    """For each training tree, a list from a proposer that never saw it."""
    members = train_members(plan, cycles, plan.folds, executor, jobs, checkpoints, progress)
    sent = shared(executor, plan)
    folds = {fold: (sent, fold, members[fold]) for fold in plan.folds}
    by_fold = dict(_as_finished(executor, _propose_for_fold, folds, "parsing the folds", progress))
    lists = [nbest for fold in plan.folds for nbest in by_fold[fold]]
    return [(tree, nbest) for tree, nbest in zip(plan.trees, lists, strict=True) if nbest]


def _as_finished(
    executor: Executor,
    function: Callable[..., Any],
    arguments: dict[Any, tuple[Any, ...]],
    title: str,
    progress: bool,
) -> Iterator[tuple[Any, Any]]:
    futures = {executor.submit(function, *values): key for key, values in arguments.items()}
    try:
        for future in tqdm(as_completed(futures), title, len(futures), leave=False, disable=not progress):
            yield futures[future], future.result()
    finally:
        for future in futures:
            future.cancel()
