"""Reading text without trees and having a parser label it, or reading what a parser has labelled."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import chain, islice
from typing import Any

import numpy as np
from tqdm import tqdm

from rerank.base.errors import InputError
from rerank.base.files import PathLike, display_name
from rerank.formats.lists import read_lists
from rerank.neural.training.course import Box
from rerank.parser import Parser
from rerank.text.sentence import Sentence
from rerank.text.spelling import spell
from rerank.text.tokeniser import Tokeniser
from rerank.training.checkpoints import Checkpoints, State, fingerprint
from rerank.training.shelf import (
    box_at,
    in_boxfuls,
    packed_lists,
    packed_words,
    saved,
    unpacked_words,
    weighted,
)
from rerank.treebanks.folders import every_file
from rerank.trees.flat import LABEL, FlatTree, Labelled, NBest, join_trees
from rerank.unlabelled import TextFile

LONGEST = 100  # tokens; anything longer is most often a table, or sentences run together
TRIAL_SENTENCES = 50
TRIAL_STRINGS = 10_000
KEPT_PARSES = 5
_SEEN_BITS = 28

Text = PathLike | TextFile | Iterable[Any]


class NewSentences:
    """Lets each sentence through once, and none of the treebank's, since dev must stay new.

    It is a Bloom filter, whose size is fixed. After ten million sentences it wrongly stops one in a thousand.
    """

    def __init__(self, treebank: Sequence[FlatTree]) -> None:
        self._bits, self._respellings = (
            np.zeros(1 << _SEEN_BITS - 3, np.uint8).data,
            treebank[0].scheme.respellings,
        )
        for tree in treebank:
            self._add(tree.words)

    def __call__(self, sentence: Sentence) -> list[str] | None:
        """Its spelled words, if it is wanted."""
        words = spell(sentence.tokens, sentence.offsets, self._respellings)
        return words if 0 < len(words) <= LONGEST and self._add(words) else None

    def _add(self, words: Sequence[str]) -> bool:
        digest, is_new = (
            hashlib.blake2b(" ".join(words).encode(errors="replace"), digest_size=12).digest(),
            False,
        )
        for at in (0, 4, 8):
            byte, bit = divmod(int.from_bytes(digest[at : at + 4]) >> 32 - _SEEN_BITS, 8)
            is_new |= not self._bits[byte] >> bit & 1
            self._bits[byte] |= 1 << bit
        return is_new


def read_unlabelled(text: Text, tokeniser: Tokeniser, new: NewSentences, folder: Checkpoints) -> list[str]:
    """Saves the sentences in boxfuls, and returns the names of those steps."""
    steps = []
    for sentences in in_boxfuls(filter(None, map(new, _sentences(text, tokeniser)))):
        steps.append(f"text.{fingerprint(sentences, ())}")
        folder.put(steps[-1], {"text": packed_words(sentences)})
    if not steps:
        raise InputError(
            f"the unlabelled text has no sentence of at most {LONGEST} tokens that the trees lack"
        )
    return steps


def read_labelled(
    paths: Sequence[PathLike], treebank: Sequence[FlatTree], new: NewSentences, folder: Checkpoints
) -> list[Box]:
    """From lists in any layout. Without probabilities, only the first tree of each counts."""

    def lists() -> Iterator[NBest]:
        for record in (each for path in paths for file in every_file(path) for each in read_lists(file)):
            if record.nbest and record.status == "ok" and (words := new(record.sentence)):
                probabilities = np.array(record.probabilities or np.zeros(len(record.nbest)))
                yield weighted(words, record.nbest, probabilities)

    boxes = []
    for some in in_boxfuls(lists()):
        _check_labels(some, treebank, "the parser of the labelled text")
        state = packed_lists(some)
        step = f"labels.{state['name']}"
        boxes.append(box_at(folder, step, folder.put(step, state), treebank[0].scheme))
    if paths and not boxes:
        raise InputError(
            f"{display_name(paths[0])}: the labelled text has no parsed sentence that the trees lack"
        )
    return boxes


def _sentences(text: Text, tokeniser: Tokeniser) -> Iterator[Sentence]:
    if isinstance(text, str | os.PathLike):
        text = TextFile(text)
    items = iter([text] if isinstance(text, TextFile) else text)
    first = list(islice(items, TRIAL_STRINGS))
    # Deciding for many strings at once makes a mistyped name an error, and a one-word sentence a sentence.
    are_paths = all(os.path.exists(item) or len(item.split()) < 2 for item in first if isinstance(item, str))
    for item in chain(first, items):
        if isinstance(item, os.PathLike) or isinstance(item, str) and are_paths:
            yield from TextFile(item).sentences(tokeniser)
        elif isinstance(item, TextFile):
            yield from item.sentences(tokeniser)
        elif isinstance(item, str):
            yield from tokeniser.sentences(item)
        else:
            yield item if isinstance(item, Sentence) else Sentence.of(item)


def check_teacher(teacher: Parser, treebank: Sequence[FlatTree]) -> None:
    trial = treebank[:: -(-len(treebank) // TRIAL_SENTENCES)]
    _check_labels([teacher.parse(tree.words, n=1).best()[0].flat for tree in trial], treebank, "the teacher")


def _check_labels(trees: Sequence[Labelled], treebank: Sequence[FlatTree], who: str) -> None:
    """Refuse labels of another scheme, since the model would learn a mixture of the two."""
    known = {name for names in {tree.names for tree in treebank} for name in names}
    names, nodes, _ = join_trees(trees)
    strange = np.bincount(nodes[:, LABEL]) * [name not in known for name in names]
    if 2 * strange.sum() > len(nodes):
        examples = ", ".join(
            names[label] for label in np.argsort(-strange, kind="stable")[:3] if strange[label]
        )
        raise InputError(f"{who} follows another scheme: the treebank lacks most of its labels ({examples})")


def labelled(
    teacher: Parser,
    text: Sequence[str],
    treebank: Sequence[FlatTree],
    folder: Checkpoints,
    jobs: int,
    executor: Executor | None,
    progress: bool,
) -> list[Box]:
    """The teacher's likeliest trees for each sentence that it can parse. `text` names the saved boxfuls."""

    def label(step: str) -> State:
        sentences = sorted(unpacked_words(saved(folder, step)["text"]), key=len)  # like lengths batch well
        results = teacher.parse_many(map(Sentence.of, sentences), n=KEPT_PARSES, jobs=jobs, executor=executor)
        return packed_lists(
            [
                weighted(result.tokens, result.candidates, result.probabilities)
                for result in results
                if result.status == "ok" and result.candidates
            ]
        )

    # A model's dense weights depend on all its other parts, so they tell one teacher from another.
    boxes, teacher_key = [], (teacher.card, teacher.reranker.column_weights.tolist())
    for step in tqdm(text, "labelling the text", leave=False, disable=not progress):
        name = f"labels.{fingerprint((teacher_key, step), ())}"
        if (state := folder.once(name, partial(label, step)))["sentences"]:
            boxes.append(box_at(folder, name, state, treebank[0].scheme))
    if not boxes:
        raise InputError("no sentence of the unlabelled text could be parsed")
    return boxes
