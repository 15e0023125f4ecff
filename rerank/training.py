"""From a treebank to a parser."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from importlib.metadata import version
from typing import Any

import numpy as np
from tqdm import tqdm

from rerank.base.errors import InputError
from rerank.base.files import PathLike, check_writable, is_stream
from rerank.base.parallel import executor_for, in_order, job_count
from rerank.candidates import Proposer
from rerank.checkpoints import Checkpoints, fingerprint
from rerank.cluster import capacity, shared
from rerank.features.extraction import FeatureFunction, function_name
from rerank.features.families import FAMILIES
from rerank.formats.lists import read_lists
from rerank.grammar.backbone import MAX_LABELS, Backbone
from rerank.grammar_training import Plan, choose_cycles, jackknife, propose_for
from rerank.learn.linear import LEARNERS
from rerank.neural.training import EPOCHS, require_torch, train_network
from rerank.parser import Parser
from rerank.presets import DEFAULT_PRESET, PRESETS
from rerank.reranker import Reranker
from rerank.reranker_training import Example, refit_columns, train_reranker
from rerank.scoring.brackets import candidate_counts, f1
from rerank.scoring.evaluation import evaluate
from rerank.scoring.pairing import pair_lists
from rerank.text.spelling import spell
from rerank.text.tokeniser import Tokeniser
from rerank.trees.flat import FlatTree, join_trees
from rerank.trees.interop import load_trees

MIN_TREES = 3
MAX_HELD_OUT = 1500
HELD_OUT_RUNS = 10
Trees = PathLike | Iterable[Any]


def train(
    trees: Trees,
    dev: Trees | None = None,
    *,
    preset: str = DEFAULT_PRESET,
    seed: int = 0,
    learner: str = "lbfgs",
    epochs: int = EPOCHS,
    features: Sequence[FeatureFunction] = (),
    jobs: int | None = None,
    executor: Executor | None = None,
    output: PathLike | None = None,
    progress: bool = False,
) -> Parser:
    """Train on `nltk.Tree`s or treebank paths. Without `dev`, a tenth of the trees is held out for tuning.

    With `output`, the model is saved there, and an interrupted run goes on from its last finished step.
    """
    _check_choice("preset", preset, PRESETS)
    _check_fitting(learner, seed)
    if epochs < 1:
        raise InputError(f"the network needs at least one epoch, not {epochs}")
    parts, jobs = PRESETS[preset], job_count(jobs)
    if parts.network:
        require_torch()
    if output is not None:
        check_writable(output)
    as_written = load_trees(trees)
    tokeniser = Tokeniser.for_treebank([tree.words for tree in as_written])
    training, tuning = _split(
        [spelled(tree) for tree in as_written], None if dev is None else map(spelled, load_trees(dev))
    )
    if len(join_trees(training)[0]) > MAX_LABELS // 2:
        raise InputError(f"the treebank has more than {MAX_LABELS // 2} different labels and tags")
    plan = Plan(training, Backbone.of(training), parts, seed)
    folder = None if output is None or is_stream(output) else f"{output}.checkpoints"
    steps = Checkpoints(folder, fingerprint((parts, plan.schedule, seed), (training, tuning)))

    with executor_for(jobs, executor) as pool:
        cycles = (
            steps.once("cycles", lambda: choose_cycles(plan, tuning, jobs, progress))["cycles"]
            if parts.latent
            else 0
        )
        proposer, examples = jackknife(plan, cycles, pool, jobs, steps, progress)
        held_out = _dev_lists(proposer, tuning, pool, jobs, progress)

        families = [family for family in FAMILIES if family not in parts.without_families]
        step = f"reranker.{fingerprint((learner, families), ())}"
        # Nothing can tell whether the user's functions have changed, so their reranker is never resumed.
        saved = None if features else steps.get(step)
        if saved:
            reranker = Reranker.from_state(saved)
        else:
            reranker = train_reranker(
                examples or held_out,
                held_out,
                learner=learner,
                families=families,
                functions=features,
                seed=seed,
                jobs=jobs,
                max_features=parts.max_features,
                progress=progress,
            )
            if not features:
                steps.put(step, reranker.state())
        del examples

        if parts.network:
            network = steps.once(
                f"network.{epochs}", lambda: _train_network(plan, tuning, epochs, jobs, steps, progress)
            )
            # The network leaves the projection nothing to prune.
            unguided = replace(proposer, first_stage=replace(proposer.first_stage, coarser=[]))
            proposer = Proposer.from_state(unguided.state() | {"network": network})
            held_out = _dev_lists(proposer, tuning, pool, jobs, progress)
            reranker = refit_columns(reranker, held_out)

    card = {"preset": preset, "grammars": parts.grammars, "split-merge cycles": cycles}
    card |= {"network epochs": epochs} if parts.network else {}
    parser = Parser(tokeniser, proposer, reranker, card | _card(reranker, learner, seed, training, held_out))
    if output is not None:
        parser.save(output)
        steps.discard()
    return parser


def train_on_lists(
    gold: Trees,
    lists: PathLike,
    dev: Trees | None = None,
    dev_lists: PathLike | None = None,
    *,
    seed: int = 0,
    learner: str = "lbfgs",
    features: Sequence[FeatureFunction] = (),
    jobs: int | None = None,
    progress: bool = False,
) -> Parser:
    """A reranker alone, for the lists of another parser, which should be jackknifed."""
    _check_fitting(learner, seed)
    if (dev is None) != (dev_lists is None):
        raise InputError("dev trees and dev lists must be given together")

    def examples(trees: Trees, path: PathLike) -> list[Example]:
        pairs = ((spelled(tree), nbest) for tree, nbest in pair_lists(trees, read_lists(path)))
        return [(tree, replace(nbest, words=tree.words)) for tree, nbest in pairs if nbest]

    given = None if dev is None or dev_lists is None else examples(dev, dev_lists)
    training, tuning = _split(examples(gold, lists), given)
    reranker = train_reranker(
        training,
        tuning,
        learner=learner,
        functions=features,
        seed=seed,
        jobs=job_count(jobs),
        progress=progress,
    )
    card = {"preset": "reranker alone"} | _card(
        reranker, learner, seed, [tree for tree, _ in training], tuning
    )
    return Parser(Tokeniser(), None, reranker, card)


def _check_choice(kind: str, choice: str, known: Iterable[str]) -> None:
    if choice not in known:
        raise InputError(f"unknown {kind} {choice!r}: choose from {', '.join(known)}")


def _check_fitting(learner: str, seed: int) -> None:
    _check_choice("learner", learner, LEARNERS)
    if seed < 0:
        raise InputError(f"the seed must be 0 or more, not {seed}")


def spelled(tree: FlatTree) -> FlatTree:
    """A treebank's tree, with its words as models see them."""
    return replace(tree, words=spell(tree.words))


def _split(items: list[Any], dev: Iterable[Any] | None) -> tuple[list[Any], list[Any]]:
    """Held-out items come in a few runs, which sample the whole treebank and yet bring new documents."""
    if len(items) < MIN_TREES:
        raise InputError(f"training needs at least {MIN_TREES} trees, and there are {len(items)}")
    if dev is not None:
        if not (given := list(dev)):
            raise InputError("there are no dev trees")
        return items, given
    wanted = min(MAX_HELD_OUT, max(1, len(items) // 10))
    stretches = np.array_split(np.arange(len(items)), min(HELD_OUT_RUNS, wanted))
    held = {int(k) for stretch in stretches for k in stretch[-(wanted // len(stretches)) :]}
    return [item for k, item in enumerate(items) if k not in held], [items[k] for k in sorted(held)]


def _dev_lists(
    proposer: Proposer, trees: list[FlatTree], pool: Executor, jobs: int, progress: bool
) -> list[Example]:
    sent, starts = shared(pool, proposer), range(0, len(trees), 100)
    batches = in_order(
        (pool.submit(propose_for, sent, trees[at : at + 100]) for at in starts), 2 * capacity(pool, jobs)
    )
    lists = [
        n
        for batch in tqdm(batches, "parsing dev", len(starts), leave=False, disable=not progress)
        for n in batch
    ]
    tied = dict.fromkeys(proposer.columns, np.zeros(1))
    return [
        (tree, nbest or replace(proposer.first_stage.fallback(tree.words), scores=tied))
        for tree, nbest in zip(trees, lists, strict=True)
    ]


def _train_network(
    plan: Plan, dev: list[FlatTree], epochs: int, jobs: int, steps: Checkpoints, progress: bool
) -> dict[str, Any]:
    with tqdm(desc="training the network", unit=" epochs", leave=False, disable=not progress) as bar:

        def report(line: str) -> None:
            bar.set_postfix_str(line, refresh=False)
            bar.update()

        network = train_network(
            plan.trees,
            dev,
            seed=plan.seed,
            score=lambda gold, test: evaluate(gold, test).f1,
            epochs=epochs,
            jobs=jobs,
            checkpoint=steps.path(f"epoch.{epochs}"),
            progress=report,
        )
    return network.state()


def _card(
    reranker: Reranker, learner: str, seed: int, trees: Sequence[FlatTree], dev: list[Example]
) -> dict[str, Any]:
    totals = np.zeros((3, 3), int)
    for gold, nbest in dev:
        counts = candidate_counts(gold, nbest)
        totals += counts[np.array([0, reranker.score(nbest).argmax(), f1(counts).argmax()])]
    return {
        "made by": f"rerank {version('rerank')}",
        "seed": seed,
        "learner": learner,
        "features": len(reranker.index),
        "feature families": list(reranker.families),
        "feature functions": [function_name(function) for function in reranker.functions],
        "dense scores": list(reranker.columns),
        "training trees": len(trees),
        "training words": sum(len(tree.words) for tree in trees),
        "dev trees": len(dev),
        "dev F1": dict(zip(("first stage", "reranked", "oracle"), f1(totals).round(2).tolist(), strict=True)),
    }
