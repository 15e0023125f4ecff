"""Trees that are already there to be searched: treebanks, and our own `ptb` or `json` output."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from rerank.base.files import PathLike, display_name, open_text
from rerank.formats.lists import lists_in
from rerank.text.sentence import Sentence
from rerank.treebanks.reading import entries_of, read_entries, read_text
from rerank.trees.flat import FlatTree


def read_parsed(path: PathLike, encoding: str | None) -> Iterator[tuple[Sentence, FlatTree | None]]:
    """Of a JSON record, the first parse. A treebank's offsets are those of its words parted by spaces."""
    if path != "-" and os.path.isdir(path):
        entries = read_entries(path, encoding)
    else:
        with open_text(path) as stream:
            unread: Any = stream.buffer
            if unread.peek(1).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
                for record in lists_in(stream, path):
                    yield (
                        record.sentence,
                        replace(record.nbest[0], functions=record.functions) if record.nbest else None,
                    )
                return
            entries = entries_of([read_text(stream, display_name(path), encoding)], display_name(path))
    numbers: Counter[str] = Counter()
    for entry in entries:
        if entry.tree:
            tokens = (word.replace("-LRB-", "(").replace("-RRB-", ")") for word in entry.tree.words)
            numbers[entry.source] += 1
            yield (
                Sentence.of(tokens).placed(path if path == "-" else entry.source, numbers[entry.source]),
                entry.tree,
            )
