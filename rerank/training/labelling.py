"""Reading text without trees, and having a parser label it."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from typing import Any

from tqdm import tqdm

from rerank.base.errors import InputError
from rerank.base.files import PathLike
from rerank.parser import Parser
from rerank.text.sentence import Sentence
from rerank.text.spelling import spell
from rerank.text.tokeniser import Tokeniser
from rerank.training.checkpoints import Checkpoints, State, fingerprint
from rerank.trees.flat import LABEL, FlatTree, join_trees
from rerank.unlabelled import TextFile

LONGEST = 100  # tokens; anything longer is most often a table, or sentences run together
SENTENCES_A_STEP = 5000
TRIAL_SENTENCES = 50
LABELLED_PER_GOLD = 4  # the treebank is repeated until there are about so many
MOST_REPEATS = 5  # as in McClosky, Charniak and Johnson (2006)

Text = PathLike | TextFile | Iterable[Any]


def read_unlabelled(text: Text, tokeniser: Tokeniser, treebank: Sequence[FlatTree]) -> list[list[str]]:
    """The spelled words of each sentence, once. Those in the treebank are left out, as dev must stay new."""
    seen, sentences = {tuple(tree.words) for tree in treebank}, []
    respellings = treebank[0].scheme.respellings
    for sentence in _sentences(text, tokeniser):
        words = tuple(map(sys.intern, spell(sentence.tokens, sentence.offsets, respellings)))
        if 0 < len(words) <= LONGEST and words not in seen:
            seen.add(words)
            sentences.append(list(words))
    if not sentences:
        raise InputError(
            f"the unlabelled text has no sentence of at most {LONGEST} tokens that the trees lack"
        )
    return sentences


def _sentences(text: Text, tokeniser: Tokeniser) -> Iterator[Sentence]:
    if isinstance(text, str | os.PathLike):
        text = TextFile(text)
    items = [text] if isinstance(text, TextFile) else list(text)
    # Deciding for all strings at once makes a mistyped name an error, and a one-word sentence a sentence.
    are_paths = all(os.path.exists(item) or len(item.split()) < 2 for item in items if isinstance(item, str))
    for item in items:
        if isinstance(item, os.PathLike) or isinstance(item, str) and are_paths:
            yield from TextFile(item).sentences(tokeniser)
        elif isinstance(item, TextFile):
            yield from item.sentences(tokeniser)
        elif isinstance(item, str):
            yield from tokeniser.sentences(item)
        else:
            yield item if isinstance(item, Sentence) else Sentence.of(item)


def check_teacher(teacher: Parser, treebank: Sequence[FlatTree]) -> None:
    """Refuse one whose labels are of another scheme, since the model would learn a mixture of the two."""
    known = set(join_trees(treebank)[0])
    trial = treebank[:: -(-len(treebank) // TRIAL_SENTENCES)]
    names, nodes, _ = join_trees([teacher.parse(tree.words, n=1).best()[0].flat for tree in trial])
    strange = [names[label] for label in nodes[:, LABEL].tolist() if names[label] not in known]
    if 2 * len(strange) > len(nodes):
        examples = ", ".join(sorted(set(strange), key=strange.count, reverse=True)[:3])
        raise InputError(
            f"the teacher follows another scheme: the treebank lacks most of its labels ({examples})"
        )


def labelled(
    teacher: Parser,
    sentences: Sequence[list[str]],
    checkpoints: Checkpoints,
    jobs: int,
    executor: Executor | None,
    progress: bool,
) -> list[FlatTree]:
    """The teacher's best tree for each sentence that it can parse."""

    def label(some: Sequence[list[str]]) -> State:
        results = teacher.parse_many(some, n=1, jobs=jobs, executor=executor)
        found = {
            k: result.candidates[0]
            for k, result in enumerate(results)
            if result.status == "ok" and result.candidates
        }
        names, nodes, bounds = join_trees(list(found.values())) if found else ((), [], [])
        return {"sentences": list(found), "names": names, "nodes": nodes, "bounds": bounds}

    # A model's dense weights depend on all its other parts, so they tell one teacher from another.
    trees, teacher_key = [], (teacher.card, teacher.reranker.column_weights.tolist())
    for start in tqdm(
        range(0, len(sentences), SENTENCES_A_STEP), "labelling the text", leave=False, disable=not progress
    ):
        some = sentences[start : start + SENTENCES_A_STEP]
        saved = checkpoints.once(f"labels.{fingerprint((teacher_key, some), ())}", partial(label, some))
        names, nodes, bounds = tuple(saved["names"]), saved["nodes"], saved["bounds"]
        trees += [
            FlatTree(some[k], names, nodes[bounds[at] : bounds[at + 1]])
            for at, k in enumerate(saved["sentences"])
        ]
    if not trees:
        raise InputError("no sentence of the unlabelled text could be parsed")
    return trees


def mixed(gold: Sequence[FlatTree], model_labelled: Sequence[FlatTree]) -> list[FlatTree]:
    repeats = min(max(round(len(model_labelled) / len(gold) / LABELLED_PER_GOLD), 1), MOST_REPEATS)
    return [*gold] * repeats + [replace(tree, scheme=gold[0].scheme) for tree in model_labelled]
