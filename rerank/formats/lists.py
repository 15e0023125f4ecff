"""N-best lists that any parser wrote: our JSON, BLLIP's layouts and Berkeley's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TextIO

import numpy as np

from rerank.base.errors import InputError
from rerank.base.files import PathLike, display_name, open_text
from rerank.formats.list_layouts import MAX_CHARACTERS, BadList, Draft, Lines, read_drafts
from rerank.text.sentence import Sentence
from rerank.trees.brackets import BadTree, scan_each
from rerank.trees.cleaning import clean
from rerank.trees.flat import FOREIGN, GIVEN, Functions, NBest, tag_mask
from rerank.trees.scanner import TreeBatch
from rerank.trees.words import difference


@dataclass(frozen=True, eq=False)
class ListRecord:
    """One sentence's list, cleaned and in the file's order. The file's scores are the column `foreign`."""

    nbest: NBest | None  # None for an empty record or a failed parse
    sentence: Sentence  # with the tokens, offsets and id of the file, where it has them
    status: str  # "ok", "empty" or "fallback"
    place: str  # FILE:LINE
    failed: bool = False  # the other parser had a sentence here, and found no tree
    functions: Sequence[Functions] | None = None  # of the first tree's nodes
    probabilities: Sequence[float] = ()  # if every tree has one


def read_lists(path: PathLike) -> Iterator[ListRecord]:
    """One record for each sentence, as soon as it has been read. `-` is standard input."""
    with open_text(path) as stream:
        yield from lists_in(stream, path)


def lists_in(stream: TextIO, path: PathLike) -> Iterator[ListRecord]:
    name, number = display_name(path), 1
    try:
        for draft in read_drafts(_lines(stream)):
            record = _record(draft, f"{name}:{draft.line}")
            sentence = record.sentence if "number" in draft.source else record.sentence.placed(path, number)
            source = draft.source if draft.offsets else draft.source | {"text": None}
            yield replace(record, sentence=replace(sentence, **source))
            number += 1
    except BadList as fault:
        raise InputError(f"{name}:{fault.line}: sentence {number}: {fault.cause}") from None


def _lines(stream: TextIO) -> Lines:
    number = 0
    while text := stream.readline(MAX_CHARACTERS + 1):
        number += 1
        if len(text) > MAX_CHARACTERS:
            raise BadList(number, f"a line of more than {MAX_CHARACTERS:,} characters")
        yield number, text.strip().removeprefix("\ufeff")  # joined files have a byte-order mark each


def _record(draft: Draft, place: str) -> ListRecord:
    if not draft.trees:
        return ListRecord(None, Sentence([], [], id=draft.id), "empty", place, draft.failed)
    try:
        batch = clean(scan_each(draft.trees))
        words = _shared_words(batch)
    except BadTree as fault:
        raise BadList(draft.tree_lines[fault.index], f"candidate {fault.index + 1}: {fault}") from None
    if draft.tokens is not None and (cause := difference(words, draft.tokens)):
        raise BadList(draft.line, f'the trees are not over the record\'s "tokens": {cause}')
    if draft.tokens and draft.offsets:
        sentence = Sentence(draft.tokens, draft.offsets, id=draft.id)
    else:
        sentence = Sentence.of(draft.tokens or words, draft.id)
    nbest = NBest(
        words, batch.names, batch.nodes, batch.bounds, _score_columns(draft) | _named_columns(draft)
    )
    are_sound = all(type(each) in (int, float) and 0 <= each <= 1 for each in draft.probabilities)
    functions, probabilities = _functions(batch, draft.functions), draft.probabilities * are_sound
    return ListRecord(nbest, sentence, draft.status, place, False, functions, probabilities)


def _functions(batch: TreeBatch, listed: list[Functions]) -> Sequence[Functions] | None:
    """From the labels, or else from the record's list of phrases."""
    if batch.functions is not None:
        return batch.functions[: batch.bounds[1]]
    is_phrase, remaining = (~tag_mask(batch.nodes[: batch.bounds[1]])).tolist()[1:], iter(listed)
    return (
        [(), *(next(remaining) if each else () for each in is_phrase)]
        if sum(is_phrase) == len(listed)
        else None
    )


def _shared_words(batch: TreeBatch) -> list[str]:
    lengths = np.diff(batch.word_bounds)
    if not lengths.all():
        raise BadTree("the tree has no words", int(lengths.argmin()))
    first = batch.word_ids[: lengths[0]]
    words = [batch.vocabulary[word] for word in first.tolist()]
    if (lengths != len(first)).any() or (batch.word_ids.reshape(len(lengths), -1) != first).any():
        for index, tree in enumerate(batch.trees()):
            if tree and (cause := difference(tree.words, words)):
                raise BadTree(f"not over the same words as candidate 1: {cause}", index)
    return words


def _score_columns(draft: Draft) -> dict[str, np.ndarray]:
    if None in draft.scores:
        return {}
    scores = np.array(draft.scores)
    finite = np.isfinite(scores)  # a probability that underflowed counts as the lowest of the others
    return {FOREIGN: np.maximum(scores, scores[finite].min())} if finite.any() else {}


def _named_columns(draft: Draft) -> dict[str, np.ndarray]:
    """NaN where a tree lacks a score that another has."""
    names = sorted({name for scores in draft.named_scores for name in scores})
    return {
        GIVEN + name: np.array([scores.get(name, np.nan) for scores in draft.named_scores]) for name in names
    }
