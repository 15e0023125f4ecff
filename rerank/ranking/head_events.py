"""Trees as the steps of a head-driven derivation: each phrase picks its head child, then sisters outwards.

An event is a row of stable hashes, one for each thing that a probability may predict or be conditioned on.
"""

import re
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

import numpy as np

from rerank.base.hash_table import hash_table, mixed, number_of
from rerank.base.kernels import in_place, inlined
from rerank.base.word_tables import WordTable
from rerank.trees.batch import Lists, heads_of
from rerank.trees.flat import END, LABEL, PARENT, START
from rerank.trees.heads import SEMANTIC, SYNTACTIC
from rerank.trees.scheme import Scheme

# The kinds of event, as bits. The root counts as the sister of nothing.
HEAD, SISTER, STOP = 1, 2, 4


class _Fields(NamedTuple):
    """The columns of an event. Kernels can index by a tuple's members, and in older Numba not by an enum."""

    kind: int
    # The phrase being expanded.
    phrase: int
    form: int  # whether it has a phrase as a child, and whether a conjunction
    head: int  # its head child's label
    tag: int
    word: int
    above: int  # its parent's label, whether that is a coordination, and whether this is its head
    left: int  # its left sister's label
    governor_tag: int
    governor_word: int
    # What it has generated so far on this side.
    side: int
    previous: int  # the last sister's label
    previous2: int
    previous_tag: int  # these four skip punctuation and conjunctions, and start from the head child
    previous_word: int
    previous_shape: int
    previous_suffix: int
    edge_tag: int  # the outermost token
    edge_word: int
    distance: int  # from there to the head word
    # The new sister. Tag and word are its syntactic head's; shapes and suffixes are semantic heads'.
    label: int
    new_tag: int
    new_word: int
    near_word: int  # the one beside `edge_word`
    content_tag: int
    shape: int
    suffix: int


Field = _Fields(*range(len(_Fields._fields)))


class Events(NamedTuple):
    distinct: np.ndarray  # uint32 (events, fields)
    steps: np.ndarray  # int32: each tree's events in turn, as rows of `distinct`
    bounds: np.ndarray  # int64 (trees + 1,), into `steps`


_WIDTH = len(Field)
_ODD = 0x2545F4914F6CDD1D
_EVENTS_A_NODE = 3  # at most: it is generated once, and has two stops
_USUAL_EVENTS_A_WORD = 30
_MULTIPLIERS = np.array([pow(0x9E3779B97F4A7C15, field + 1, 2**64) for field in Field], dtype=np.uint64)
_DISTANCE_BINS = np.array([0, 1, 2, 2, 3, 3, 3, 4, 4, 4, 4, 4, 5])
_WORD, _SHAPE, _SUFFIX, _TAG = range(4)  # the columns of `tokens`
_HASH, _ROLE = range(2)  # of `labels`
_LEFT, _RIGHT, _LAST_CHILD, _GOVERNOR, _FORM, _STEPS = range(6)  # of `links`
_CONTENT, _PUNCTUATION, _CONJUNCTION = range(3)  # roles
_NESTED, _COORDINATED = 2, 4  # the bits of a form
_NUMBER = re.compile(r"\d+")


def head_events(lists: Lists) -> Events:
    """An event that the trees of one list share is one row."""
    tokens = _tokens(lists.words)
    heads, labels, links = (
        heads_of(lists),
        _labels(lists.names, lists.scheme),
        np.empty((len(lists.nodes), 6), np.int32),
    )
    _link(lists.nodes, heads.child[SYNTACTIC], heads.word[SYNTACTIC], labels, links)
    subtrees = np.zeros(len(lists.nodes), np.int64)
    _hash_subtrees(lists.nodes, lists.bounds, links, subtrees)
    steps, bounds = (
        np.empty(_EVENTS_A_NODE * len(lists.nodes), np.int32),
        np.zeros(len(lists.bounds), np.int64),
    )
    first_row, count = lists.bounds[lists.first_candidate], _USUAL_EVENTS_A_WORD * len(tokens)
    trees = lists.nodes, lists.bounds, lists.first_candidate, lists.first_word
    most = (first_row[1:] - first_row[:-1]).max()
    while True:
        distinct = np.empty((min(count, len(steps)) + 1, _WIDTH), np.uint32)
        tables = hash_table(_EVENTS_A_NODE * most), hash_table(most)
        count = _derive(
            *trees, *heads, links, subtrees, labels, tokens, *tables, Events(distinct, steps, bounds)
        )
        if count < len(distinct):
            return Events(distinct[:count], steps[: bounds[-1]], bounds)


def _hash(text: str) -> int:
    return crc32(text.encode(errors="surrogatepass"))


def _token(word: str) -> tuple[int, int, int, int]:
    plain = word.lower() if word.isalpha() else _NUMBER.sub("0", word.lower())
    shape = (word[:1].isupper(), word[1:] != word[1:].lower(), "0" in plain, "-" in plain, len(plain) < 4)
    return _hash(plain), crc32(bytes(shape)), _hash(plain[-2:]), 0


_tokens = WordTable(_token, np.uint32, 4)


@lru_cache(maxsize=256)
def _labels(names: tuple[str, ...], scheme: Scheme) -> np.ndarray:
    roles = dict.fromkeys(scheme.punctuation, _PUNCTUATION) | dict.fromkeys(scheme.conjunctions, _CONJUNCTION)
    return np.array([(_hash(name), roles.get(name, _CONTENT)) for name in names], dtype=np.uint32)


@in_place
def _link(
    nodes: np.ndarray, head_child: np.ndarray, head_word: np.ndarray, labels: np.ndarray, links: np.ndarray
) -> None:
    """links: int32 (nodes, 6): the rows of a node's sisters and last child, its governing word, its form."""
    root = 0
    for row in range(len(nodes)):
        links[row, _LEFT] = links[row, _RIGHT] = links[row, _LAST_CHILD] = links[row, _GOVERNOR] = -1
        links[row, _FORM] = links[row, _STEPS] = 0
        if nodes[row, PARENT] < 0:
            root = row
            continue
        parent = root + nodes[row, PARENT]
        left = links[row, _LEFT] = links[parent, _LAST_CHILD]
        links[parent, _LAST_CHILD] = row
        links[row, _GOVERNOR] = links[parent, _GOVERNOR] if head_child[parent] == row else head_word[parent]
        if head_child[row] >= 0:
            links[parent, _FORM] |= _NESTED
        if left >= 0:
            links[left, _RIGHT] = row
            if labels[nodes[row, LABEL], _ROLE] == _CONJUNCTION:
                links[parent, _FORM] |= _COORDINATED


@in_place
def _hash_subtrees(nodes: np.ndarray, bounds: np.ndarray, links: np.ndarray, subtrees: np.ndarray) -> None:
    """Fill `subtrees`, which starts as zeros, and count the steps that each subtree takes in `links`."""
    for tree in range(len(bounds) - 1):
        for row in range(bounds[tree + 1] - 1, bounds[tree], -1):
            parent = np.uint32(bounds[tree] + nodes[row, PARENT])
            subtrees[row] = mixed(subtrees[row], np.int64(nodes[row, LABEL]) << 32 | nodes[row, END])
            subtrees[parent] = subtrees[parent] * _ODD + subtrees[row]
            links[row, _STEPS] += 2 * (links[row, _LAST_CHILD] >= 0)  # its two stops
            links[parent, _STEPS] += links[row, _STEPS] + 1


@inlined
def _clear(event: np.ndarray, first: int) -> None:
    for field in range(first, _WIDTH):
        event[field] = 0


@inlined
def _set_sister(
    event: np.ndarray, label: int, tokens: np.ndarray, word: int, content: int, near: int
) -> None:
    event[Field.kind], event[Field.label], event[Field.near_word] = SISTER, label, tokens[near, _WORD]
    event[Field.new_tag], event[Field.new_word] = tokens[word, _TAG], tokens[word, _WORD]
    event[Field.content_tag] = tokens[content, _TAG]
    event[Field.shape], event[Field.suffix] = tokens[content, _SHAPE], tokens[content, _SUFFIX]


@in_place
def _derive(
    nodes: np.ndarray,
    bounds: np.ndarray,
    first_candidate: np.ndarray,
    first_word: np.ndarray,
    head_child: np.ndarray,
    head_word: np.ndarray,
    links: np.ndarray,
    subtrees: np.ndarray,
    labels: np.ndarray,
    tokens: np.ndarray,
    table: np.ndarray,
    first_steps: np.ndarray,
    events: Events,
) -> int:
    """Count the distinct events, and fill `events` if they fit. Trees write their tags into `tokens`.

    A subtree that its list has had before, in the same surroundings, takes the same steps. The hash table
    `first_steps` says where those begin.
    """
    distinct, steps, step_bounds = events
    event = distinct[-1]
    count = step = first = first_step = each = 0

    # A closure, because passing the arrays on every call would cost more than the work.
    def record(count: int, step: int, first: int) -> tuple[int, int]:
        """Append `event` to `steps`, and to `distinct` if it is new since the row `first`."""
        key = np.uint64(0)
        for field in range(_WIDTH):
            key += event[field] * _MULTIPLIERS[field]
        steps[step] = number = number_of(table, np.int64(key), first, count)
        if number == count < len(distinct):
            for field in range(_WIDTH):
                distinct[count, field] = event[field]
        return count + (number == count), step + 1

    for tree in range(len(bounds) - 1):
        if tree == first_candidate[each + 1]:
            each, first, first_step = each + 1, count, step
        root, shift = bounds[tree], first_word[each]
        for row in range(root, bounds[tree + 1]):
            if head_child[SYNTACTIC, row] < 0:
                tokens[shift + nodes[row, START], _TAG] = labels[nodes[row, LABEL], _HASH]

        word, content = shift + head_word[SYNTACTIC, root], shift + head_word[SEMANTIC, root]
        _clear(event, 0)
        _set_sister(event, labels[nodes[root, LABEL], _HASH], tokens, word, content, word)
        count, step = record(count, step, first)

        done = 0  # the end of the last repeated subtree
        for row in range(root, bounds[tree + 1]):
            head, word = head_child[SYNTACTIC, row], shift + head_word[SYNTACTIC, row]
            if head < 0 or nodes[row, START] < done:
                continue
            _clear(event, 0)
            event[Field.kind], event[Field.form] = HEAD, links[row, _FORM]
            event[Field.phrase] = labels[nodes[row, LABEL], _HASH]
            event[Field.head] = labels[nodes[head, LABEL], _HASH]
            event[Field.tag], event[Field.word] = tokens[word, _TAG], tokens[word, _WORD]
            if row > root:
                parent = root + nodes[row, PARENT]
                marks = (links[parent, _FORM] & _COORDINATED) + (head_child[SYNTACTIC, parent] == row)
                event[Field.above] = labels[nodes[parent, LABEL], _HASH] ^ marks
            if links[row, _LEFT] >= 0:
                event[Field.left] = labels[nodes[links[row, _LEFT], LABEL], _HASH]
            if links[row, _GOVERNOR] >= 0:
                event[Field.governor_tag] = tokens[shift + links[row, _GOVERNOR], _TAG]
                event[Field.governor_word] = tokens[shift + links[row, _GOVERNOR], _WORD]
            around = mixed(subtrees[row], np.int64(event[Field.above]) << 32 | event[Field.left])
            around = mixed(around, np.int64(event[Field.governor_tag]) << 32 | event[Field.governor_word])
            earlier = number_of(first_steps, around, first_step, step)
            if earlier < step and row > root:
                done = nodes[row, END]
                for _ in range(links[row, _STEPS]):
                    steps[step], step, earlier = steps[earlier], step + 1, earlier + 1
                continue
            count, step = record(count, step, first)

            for side in range(_LEFT, _RIGHT + 1):
                event[Field.side], event[Field.previous], event[Field.previous2] = side, 0, 0
                inner = head
                while inner >= 0:
                    if inner == head or labels[nodes[inner, LABEL], _ROLE] == _CONTENT:
                        last, content = (
                            shift + head_word[SYNTACTIC, inner],
                            shift + head_word[SEMANTIC, inner],
                        )
                        event[Field.previous_tag] = tokens[last, _TAG]
                        event[Field.previous_word] = tokens[last, _WORD]
                        event[Field.previous_shape] = tokens[content, _SHAPE]
                        event[Field.previous_suffix] = tokens[content, _SUFFIX]
                    edge = shift + (nodes[inner, END] - 1 if side == _RIGHT else nodes[inner, START])
                    event[Field.edge_tag], event[Field.edge_word] = tokens[edge, _TAG], tokens[edge, _WORD]
                    event[Field.distance] = _DISTANCE_BINS[min(abs(edge - word), len(_DISTANCE_BINS) - 1)]
                    sister = links[inner, side]
                    if sister < 0:
                        event[Field.kind] = STOP
                        _clear(event, Field.label)
                    else:
                        new, content = (
                            shift + head_word[SYNTACTIC, sister],
                            shift + head_word[SEMANTIC, sister],
                        )
                        near = edge + 1 if side == _RIGHT else edge - 1
                        _set_sister(event, labels[nodes[sister, LABEL], _HASH], tokens, new, content, near)
                    count, step = record(count, step, first)
                    event[Field.previous2], event[Field.previous] = event[Field.previous], event[Field.label]
                    inner = sister
        step_bounds[tree + 1] = step
    return count
