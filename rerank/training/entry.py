"""From a treebank to a parser."""

import os
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from itertools import tee
from numbers import Integral

from rerank.base.errors import InputError
from rerank.base.files import PathLike
from rerank.features.extraction import FeatureFunction
from rerank.formats.conllu import read_conllu
from rerank.formats.lists import read_lists
from rerank.formats.model_file import check_model_output
from rerank.formats.model_names import model_path
from rerank.grammar.backbone import Backbone
from rerank.learn.linear import LEARNERS
from rerank.neural.training.course import Box
from rerank.neural.training.runs import fetch_encoder, require_torch
from rerank.parallel.ordering import job_count
from rerank.parser import Parser, load
from rerank.presets import DEFAULT_PRESET, PRESETS, Preset
from rerank.ranking.reranker import lack_of_scores
from rerank.scoring.pairing import pair_lists
from rerank.text.tokeniser import Tokeniser
from rerank.training.adaptation import Adaptation, check_labels
from rerank.training.annotators import with_dependencies, with_function_tags
from rerank.training.assembly import Assembly
from rerank.training.card import training_card
from rerank.training.checkpoints import checkpoints_beside, fingerprint
from rerank.training.confidence import calibrated
from rerank.training.grammars import Plan
from rerank.training.labelling import NewSentences, Text, check_teacher, read_labelled, read_unlabelled
from rerank.training.reranker import Example, train_reranker
from rerank.training.steps import Steps
from rerank.training.treebank import Treebank, Trees, check_size, describe, scheme_for, spelled, split
from rerank.trees.flat import FlatTree, NBest

_Pair = tuple[FlatTree, NBest, str]  # a gold tree, its list, and the list's place


def train(
    trees: Trees,
    dev: Trees | None = None,
    *,
    preset: str | None = None,
    start_from: Parser | PathLike | None = None,
    encoder: PathLike | None = None,
    adapters_only: bool = False,
    tree_model: bool = False,
    unlabelled: Text | None = None,
    teacher: Parser | PathLike | None = None,
    labelled: PathLike | Iterable[PathLike] | None = None,
    dependencies: PathLike | None = None,
    heads: PathLike | None = None,
    encoding: str | None = None,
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

    With `start_from`, that model is adapted to the trees, and no new one is trained.
    The first stage also learns from `unlabelled` text, as parsed by `teacher` or else by the new parser,
    and from `labelled`, files of parses that a model has already made.
    Function tags are learned if the trees have any, and `dependencies` from a file in CoNLL-U.
    With `output`, the model is saved there, and an interrupted run goes on from its last finished step.
    """
    jobs = job_count(jobs)
    _check_fitting(learner, seed)
    if epochs is not None and not (isinstance(epochs, Integral) and epochs >= 1):
        raise InputError(f"the network needs at least one epoch, and a whole number, not {epochs!r}")
    if teacher is not None and unlabelled is None:
        raise InputError("a teacher needs unlabelled text to label")
    if output is not None:
        models = (
            model for model in (teacher, start_from) if model is not None and not isinstance(model, Parser)
        )
        check_model_output(output, list(map(model_path, models)))
    if start_from is None:
        start, preset = None, DEFAULT_PRESET if preset is None else preset
        parts = _parts(preset, encoder, tree_model, adapters_only)
    else:
        if preset or encoder or adapters_only or tree_model or heads or unlabelled is not None or labelled:
            raise InputError(
                "an adapted model keeps its own preset, encoder and heads, and takes no unlabelled text"
            )
        start = start_from if isinstance(start_from, Parser) else load(start_from, features)
        parts = _parts_of(start)
    if epochs is not None and not parts.network:
        raise InputError(
            f"{'this model' if start else f'the {preset} preset'} has no network, so it takes no epochs"
        )
    arcs = None if dependencies is None else read_conllu(dependencies)
    tokeniser, training, tuning = Treebank.read(trees, dev, encoding, heads, start.scheme if start else None)
    if start:
        check_labels(start, training)
    if teacher is not None:
        teacher = teacher if isinstance(teacher, Parser) else load(teacher)
        check_teacher(teacher, training)
    pretrained = fetch_encoder(parts.encoder, adapters_only) if parts.encoder else None

    plan = Plan(training, Backbone.of(training), parts, seed)
    others = [(each.card, each.reranker.column_weights.tolist()) for each in (teacher, start) if each]
    settings = parts, plan.schedule, seed, learner, epochs, others, training[0].scheme.state()
    run = fingerprint(settings, (training, tuning))
    with checkpoints_beside(output, run) as checkpoints, checkpoints.or_temporary() as shelf:
        text, boxes = list[str](), list[Box]()
        if labelled is not None or unlabelled is not None:
            new = NewSentences([*training, *tuning])
            paths = [labelled] if isinstance(labelled, str | os.PathLike) else list(labelled or ())
            boxes = read_labelled(paths, training, new, shelf)
            text = [] if unlabelled is None else read_unlabelled(unlabelled, tokeniser, new, shelf)
        steps = Steps(plan, tuning, checkpoints, executor, jobs, progress)
        if start:
            parser = Adaptation(start, steps, learner, epochs).parser()
        else:
            assembly = Assembly(steps, tokeniser, {"preset": preset}, learner, features, epochs, pretrained)
            parser = assembly.taught(boxes, text, teacher, shelf) if text or boxes else assembly.parser()
        parser = parser if parser.annotator.function_tagger else with_function_tags(parser, training, seed)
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
    heads: PathLike | None = None,
    encoding: str | None = None,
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

    pairs = _pairs(gold, lists, encoding)
    dev_pairs = None if dev is None or dev_lists is None else _pairs(dev, dev_lists, encoding)
    _check_scores([*pairs, *(dev_pairs or ())])
    check_size(as_written := [tree for tree, _, _ in pairs])
    scheme = scheme_for(as_written, heads)

    def examples(some: list[_Pair]) -> list[Example]:
        trees = ((spelled(tree, scheme), nbest) for tree, nbest, _ in some)
        return [(tree, replace(nbest, words=tree.words, scheme=scheme)) for tree, nbest in trees]

    training, tuning = split(examples(pairs), None if dev_pairs is None else examples(dev_pairs))
    describe(as_written, len(tuning), dev is None)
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
    parser = calibrated(Parser(Tokeniser(), None, reranker, card, scheme=scheme), tuning)
    return with_function_tags(parser, [tree for tree, _ in training], seed)


def _pairs(trees: Trees, path: PathLike, encoding: str | None) -> list[_Pair]:
    to_pair, records = tee(read_lists(path))
    pairs = zip(pair_lists(trees, to_pair, encoding), records, strict=False)
    return [(tree, nbest, record.place) for (tree, nbest), record in pairs if nbest]


def _check_scores(pairs: list[_Pair]) -> None:
    """A score that some lists lacked would otherwise be left out without a word."""
    names = sorted({name for _, nbest, _ in pairs for name in nbest.scores})
    for _, nbest, place in pairs:
        if cause := lack_of_scores(nbest, names):
            raise InputError(f"{place}: {cause}, which others have")


def _parts_of(start: Parser) -> Preset:
    """As far as adapting it needs to know."""
    if start.proposer is None:
        raise InputError("this model is a reranker alone, and cannot be adapted; train it again with --nbest")
    if has_network := start.proposer.first_stage.guide is not None:
        require_torch()
    return Preset("adapted", network=has_network)


def _parts(preset: str, encoder: PathLike | None, tree_model: bool, adapters_only: bool) -> Preset:
    _check_choice("preset", preset, PRESETS)
    parts = replace(PRESETS[preset], tree_model=tree_model)
    if encoder is not None:
        if not parts.encoder:
            raise InputError(f"the {preset} preset takes no encoder; use the transformer preset")
        if not os.fspath(encoder):
            raise InputError("the encoder's name is empty")
        parts = replace(parts, encoder=os.fspath(encoder))
    if adapters_only and not parts.encoder:
        raise InputError(f"the {preset} preset has no encoder to leave out; use the transformer preset")
    if parts.network or parts.tree_model:
        require_torch(bool(parts.encoder))
    return parts


def _check_choice(kind: str, choice: str, known: Iterable[str]) -> None:
    if choice not in known:
        raise InputError(f"unknown {kind} {choice!r}: choose from {', '.join(known)}")


def _check_fitting(learner: str, seed: int) -> None:
    _check_choice("learner", learner, LEARNERS)
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"the seed must be 0 or more, not {seed!r}")
