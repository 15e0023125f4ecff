"""From a treebank to a parser."""

import os
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from rerank.base.errors import InputError
from rerank.base.files import PathLike
from rerank.features.extraction import FeatureFunction
from rerank.formats.conllu import read_conllu
from rerank.formats.lists import read_lists
from rerank.formats.model_file import check_model_output
from rerank.formats.model_names import model_path
from rerank.grammar.backbone import MAX_LABELS, Backbone
from rerank.learn.linear import LEARNERS
from rerank.neural.training.runs import fetch_encoder, require_torch
from rerank.parallel.ordering import job_count
from rerank.parser import Parser, load
from rerank.presets import DEFAULT_PRESET, PRESETS, Preset
from rerank.scoring.pairing import pair_lists
from rerank.text.spelling import spell
from rerank.text.tokeniser import Tokeniser
from rerank.training.annotators import with_dependencies, with_function_tags
from rerank.training.assembly import Assembly
from rerank.training.card import training_card
from rerank.training.checkpoints import checkpoints_beside, fingerprint
from rerank.training.grammars import Plan
from rerank.training.labelling import Text, check_teacher, read_unlabelled
from rerank.training.reranker import Example, train_reranker
from rerank.training.steps import Steps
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
    encoder: PathLike | None = None,
    adapters_only: bool = False,
    tree_model: bool = False,
    unlabelled: Text | None = None,
    teacher: Parser | PathLike | None = None,
    dependencies: PathLike | None = None,
    seed: int = 0,
    learner: str = "lbfgs",
    epochs: int | None = None,
    features: Sequence[FeatureFunction] = (),
    jobs: int | None = None,
    executor: Executor | None = None,
    output: PathLike | None = None,
    progress: bool = False,
) -> Parser:
    """Train on `nltk.Tree`s or treebank paths. Without `dev`, a tenth of the trees is held out for tuning.

    The first stage also learns from `unlabelled` text, as parsed by `teacher` or else by the new parser.
    Function tags are learned if the trees have any, and `dependencies` from a file in CoNLL-U.
    With `output`, the model is saved there, and an interrupted run goes on from its last finished step.
    """
    parts, jobs = _parts(preset, encoder, tree_model), job_count(jobs)
    _check_fitting(learner, seed)
    if epochs is not None and not (isinstance(epochs, Integral) and epochs >= 1):
        raise InputError(f"the network needs at least one epoch, and a whole number, not {epochs!r}")
    if epochs is not None and not parts.network:
        raise InputError(f"the {preset} preset has no network, so it takes no epochs")
    if adapters_only and not parts.encoder:
        raise InputError(f"the {preset} preset has no encoder to leave out; use the transformer preset")
    if teacher is not None and unlabelled is None:
        raise InputError("a teacher needs unlabelled text to label")
    if output is not None:
        check_model_output(
            output, [] if teacher is None or isinstance(teacher, Parser) else [model_path(teacher)]
        )
    arcs = None if dependencies is None else read_conllu(dependencies)
    tokeniser, training, tuning = _treebank(trees, dev)
    if teacher is not None:
        teacher = teacher if isinstance(teacher, Parser) else load(teacher)
        check_teacher(teacher, training)
    pretrained = fetch_encoder(parts.encoder, adapters_only) if parts.encoder else None
    text = [] if unlabelled is None else read_unlabelled(unlabelled, tokeniser, [*training, *tuning])

    plan = Plan(training, Backbone.of(training), parts, seed)
    run = fingerprint(
        (parts, plan.schedule, seed, learner, epochs, text, teacher and teacher.card), (training, tuning)
    )
    with checkpoints_beside(output, run) as checkpoints:
        steps = Steps(plan, tuning, checkpoints, executor, jobs, progress)
        assembly = Assembly(steps, tokeniser, {"preset": preset}, learner, features, epochs, pretrained)
        parser = assembly.self_trained(text, teacher) if text else assembly.parser()
        parser = with_function_tags(parser, training, seed)
        parser = with_dependencies(parser, arcs, jobs, seed) if arcs else parser
        if output is not None:
            parser.save(output)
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
    card = {"preset": "reranker alone"} | training_card(
        reranker, learner, seed, [tree for tree, _ in training], tuning
    )
    return with_function_tags(Parser(Tokeniser(), None, reranker, card), [tree for tree, _ in training], seed)


def _parts(preset: str, encoder: PathLike | None, tree_model: bool) -> Preset:
    _check_choice("preset", preset, PRESETS)
    parts = replace(PRESETS[preset], tree_model=tree_model)
    if encoder is not None:
        if not parts.encoder:
            raise InputError(f"the {preset} preset takes no encoder; use the transformer preset")
        if not os.fspath(encoder):
            raise InputError("the encoder's name is empty")
        parts = replace(parts, encoder=os.fspath(encoder))
    if parts.network or parts.tree_model:
        require_torch(bool(parts.encoder))
    return parts


def _treebank(trees: Trees, dev: Trees | None) -> tuple[Tokeniser, list[FlatTree], list[FlatTree]]:
    """Its tokeniser, and the trees to train and to tune on."""
    as_written = load_trees(trees)
    training, tuning = _split(
        [spelled(tree) for tree in as_written], None if dev is None else map(spelled, load_trees(dev))
    )
    if len(join_trees(training)[0]) > MAX_LABELS // 2:
        raise InputError(f"the treebank has more than {MAX_LABELS // 2} different labels and tags")
    return Tokeniser.for_treebank([tree.words for tree in as_written]), training, tuning


def _check_choice(kind: str, choice: str, known: Iterable[str]) -> None:
    if choice not in known:
        raise InputError(f"unknown {kind} {choice!r}: choose from {', '.join(known)}")


def _check_fitting(learner: str, seed: int) -> None:
    _check_choice("learner", learner, LEARNERS)
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"the seed must be 0 or more, not {seed!r}")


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
