"""Trees that are already there to be searched: treebanks, and our own `ptb` or `json` output."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from rerank.base.files import PathLike, open_text
from rerank.formats.lists import lists_in
from rerank.text.sentence import Sentence
from rerank.trees.flat import FlatTree
from rerank.trees.treebank import TreeFile


def read_parsed(path: PathLike) -> Iterator[tuple[Sentence, FlatTree | None]]:
    """Of a JSON record, the first parse. A treebank's offsets are those of its words parted by spaces."""
    with open_text(path) as stream:
        unread: Any = stream.buffer
        if unread.peek(1).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
            for record in lists_in(stream, path):
                yield (
                    record.sentence,
                    replace(record.nbest[0], functions=record.functions) if record.nbest else None,
                )
            return
        trees = filter(None, (entry.tree for entry in TreeFile(path).entries(stream)))
        for number, tree in enumerate(trees, 1):
            tokens = (word.replace("-LRB-", "(").replace("-RRB-", ")") for word in tree.words)
            yield Sentence.of(tokens).placed(path, number), tree
