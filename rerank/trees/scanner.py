"""The bracket scanner behind every reader: UTF-8 bytes in, flat arrays out, labels and words as written."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rerank.base.kernels import inlined, kernel
from rerank.trees.flat import END, LABEL, PARENT, START, FlatTree

MAX_DEPTH = 2000

FINE, UNCLOSED, EXTRA_BRACKET, UNTAGGED_WORD, RUNS_ON, TOO_DEEP = range(6)
CAUSES = {
    UNCLOSED: "the tree that starts here is never closed",
    EXTRA_BRACKET: "one closing bracket too many",
    UNTAGGED_WORD: "expected (TAG word)",
    RUNS_ON: "the tree that starts here is not closed before the next one starts",
    TOO_DEEP: f"the tree that starts here is more than {MAX_DEPTH} brackets deep",
}
_OPEN, _CLOSE, _NEWLINE, _SPACE, _HASH, _STAR, _X = b"()\n #*x"


@dataclass(frozen=True, eq=False)
class TreeBatch:
    """Trees over any words, laid end to end. A tree with no words has no nodes."""

    names: tuple[str, ...]
    vocabulary: list[str]
    nodes: np.ndarray  # int32 (nodes, 4)
    bounds: np.ndarray  # int32 (trees + 1,)
    word_ids: np.ndarray  # int32 (words,): index into `vocabulary`
    word_bounds: np.ndarray  # int32 (trees + 1,)
    functions: Any = None  # an array of each node's function tags, once cleaning has found any

    def trees(self) -> list[FlatTree | None]:
        words = np.array(self.vocabulary, dtype=object)[self.word_ids].tolist()
        rows, ends = self.bounds.tolist(), self.word_bounds.tolist()
        return [
            FlatTree(words[start:end], self.names, self.nodes[first:last], self._functions(first, last))
            if last > first
            else None
            for first, last, start, end in zip(rows, rows[1:], ends, ends[1:], strict=False)
        ]

    def _functions(self, first: int, last: int) -> Any:
        return None if self.functions is None else self.functions[first:last]


@dataclass(frozen=True, eq=False)
class Scan:
    batch: TreeBatch  # the trees that were complete before any fault
    extents: np.ndarray  # int32 (trees, 2): the bytes of each tree
    stop: int  # where the text after the last tree ends: at the faulty tree, or with the data
    fault: int  # FINE or a key of CAUSES
    fault_at: int
    cause: str


def scan(data: bytes) -> Scan:
    """Read trees up to the first fault. What lies between trees is for the caller to judge."""
    nodes, word_ids, table, spellings, stop, fault, fault_at = _scan(np.frombuffer(data, np.uint8))
    names, vocabulary = (part.tobytes().decode(errors="replace").split("\n")[:-1] for part in spellings)
    batch = TreeBatch(tuple(names), vocabulary, nodes, table[0].copy(), word_ids, table[1].copy())
    cause = CAUSES.get(fault, "")
    if fault == UNTAGGED_WORD:
        cause += f" but found {excerpt(data[fault_at : fault_at + 100])}"
    return Scan(batch, table[2:, 1:].T, stop, fault, fault_at, cause)


def excerpt(data: bytes) -> str:
    """The start of some text, fit for a message of one line."""
    return repr(data.split(b"\n")[0].decode(errors="replace").strip(" ")[:30])


@inlined
def _is_space(byte: int) -> bool:
    return byte == _SPACE or 9 <= byte <= 13  # ASCII only: a no-break space belongs to its word


@inlined
def _skip_spaces(data: np.ndarray, at: int) -> int:
    while at < len(data) and _is_space(data[at]):
        at += 1
    return at


@inlined
def _skip_layout(data: np.ndarray, at: int) -> int:
    """Where no word can start, no-break spaces are only spaces. MASC has some."""
    at = _skip_spaces(data, at)
    while at + 1 < len(data) and data[at] == 0xC2 and data[at + 1] == 0xA0:
        at = _skip_spaces(data, at + 2)
    return at


@inlined
def _skip_symbol(data: np.ndarray, at: int) -> int:
    while at < len(data) and data[at] != _OPEN and data[at] != _CLOSE and not _is_space(data[at]):
        at += 1
    return at


@inlined
def _skip_to_bracket(data: np.ndarray, at: int) -> int:
    """Pass over the text between trees, where `#` and `*x*` start comments that may hold brackets."""
    in_comment = False
    while at < len(data) and (in_comment or (data[at] != _OPEN and data[at] != _CLOSE)):
        if data[at] == _NEWLINE:
            in_comment = False
        elif at == 0 or _is_space(data[at - 1]):
            starred = (
                data[at] == _STAR and at + 2 < len(data) and data[at + 1] == _X and data[at + 2] == _STAR
            )
            in_comment = in_comment or starred or data[at] == _HASH
        at += 1
    return at


@kernel
def _scan(data: np.ndarray) -> tuple:
    """Return (nodes, word ids, table, (labels, words), stop, fault, place of the fault).

    table: int32 (4, trees + 1), for each tree the end of its nodes, the end of its words, its first byte and
    the end of its bytes, after a column of zeros. Labels and words are distinct, each followed by a newline.
    """
    room = 1
    for byte in data:
        room += byte == _OPEN
    nodes = np.empty((room, 4), np.int32)
    word_ids = np.empty(room, np.int32)
    table = np.empty((4, room), np.int32)
    table[0, 0] = table[1, 0] = table[2, 0] = table[3, 0] = 0

    # Labels (kind 0) and words (kind 1) each have an open-addressed hash table of their spellings.
    mask = 15
    while mask < room + room // 2:
        mask = 2 * mask + 1
    slots = np.zeros((2, mask + 1), np.int32)  # a symbol's number plus one
    spellings = np.empty((2, len(data) + room), np.uint8)
    offsets = np.empty((2, room + 1), np.int32)
    offsets[0, 0] = offsets[1, 0] = 0
    symbols = np.zeros(2, np.int32)

    at = stop = trees = rows = words = depth = 0
    fault, current = FINE, -1  # `current` is the row of the innermost open bracket
    while True:
        at = _skip_layout(data, at) if depth else _skip_to_bracket(data, at)
        if depth == 0:
            stop = at
        if at == len(data):
            fault = UNCLOSED if depth else FINE
            break
        root, first_word = table[0, trees], table[1, trees]
        if data[at] == _CLOSE:
            if depth == 0:
                fault = EXTRA_BRACKET
                break
            at += 1
            depth -= 1
            nodes[current, END] = words - first_word
            if nodes[current, END] == nodes[current, START]:  # as in (()), which parsers write on failure
                rows = current
            current = root + nodes[current, PARENT]
            if depth == 0:
                trees += 1
                table[0, trees], table[1, trees], table[2, trees], table[3, trees] = rows, words, stop, at
            continue
        if data[at] != _OPEN:
            fault = UNTAGGED_WORD
            break

        label = _skip_spaces(data, at + 1)
        label_end = _skip_symbol(data, label)
        word = _skip_layout(data, label_end)
        if word < len(data) and data[word] != _OPEN:
            word = _skip_spaces(data, label_end)
        word_end = _skip_symbol(data, word)
        after = _skip_spaces(data, word_end)
        is_tag = word_end > word
        if after == len(data):
            fault = UNCLOSED
        elif label_end > label and is_tag != (data[after] == _CLOSE):
            fault = UNTAGGED_WORD
        elif label_end == label and rows > root + 1 and data[at - 1] == _NEWLINE:
            fault = RUNS_ON
        elif depth == MAX_DEPTH:
            fault = TOO_DEEP
        if fault != FINE:
            break

        for kind in range(1 + is_tag):
            start, size = (word, word_end - word) if kind else (label, label_end - label)
            code = 0
            for i in range(size):
                code = (code ^ data[start + i]) * 0x1E3779B97F4A7C15
            slot = (code >> 32) & mask
            while slots[kind, slot]:
                known, same = offsets[kind, slots[kind, slot] - 1], 0
                while same < size and spellings[kind, known + same] == data[start + same]:
                    same += 1
                if same == size and spellings[kind, known + size] == _NEWLINE:
                    break
                slot = (slot + 1) & mask
            if slots[kind, slot] == 0:
                free = offsets[kind, symbols[kind]]
                for i in range(size):
                    spellings[kind, free + i] = data[start + i]
                spellings[kind, free + size] = _NEWLINE
                symbols[kind] += 1
                slots[kind, slot], offsets[kind, symbols[kind]] = symbols[kind], free + size + 1
            if kind:
                word_ids[words] = slots[kind, slot] - 1
            else:
                nodes[rows, LABEL] = slots[kind, slot] - 1
        nodes[rows, START] = words - first_word
        nodes[rows, PARENT] = current - root if depth else -1
        current, at = rows, after
        rows += 1
        depth += 1
        words += is_tag

    texts = spellings[0, : offsets[0, symbols[0]]], spellings[1, : offsets[1, symbols[1]]]
    fault_at = at if fault == UNTAGGED_WORD else stop
    return (
        nodes[: table[0, trees]],
        word_ids[: table[1, trees]],
        table[:, : trees + 1],
        texts,
        stop,
        fault,
        fault_at,
    )
