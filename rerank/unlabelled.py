"""How to name a file of unlabelled text to `rerank.train`."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from rerank.base.errors import InputError
from rerank.base.files import PathLike, display_name
from rerank.text.readers import SentenceReader
from rerank.text.sentence import Sentence
from rerank.text.tagged import Tagset
from rerank.text.tokeniser import Tokeniser

KINDS = ("text", "lines", "tokens", "sgml", "markdown", "jsonl")


@dataclass(frozen=True)
class TextFile:
    """A file of unlabelled text, read as `rerank parse --input KIND --encoding ENCODING` reads it."""

    path: PathLike
    kind: str = "text"
    encoding: str = "utf-8"
    warn: Callable[[str], None] = warnings.warn  # told of faults that do not stop the reading

    def sentences(self, tokeniser: Tokeniser) -> Iterator[Sentence]:
        if self.kind not in KINDS:
            raise InputError(f"unknown kind of text {self.kind!r}: choose from {', '.join(KINDS)}")
        batches = SentenceReader(tokeniser, Tagset(), self.warn, self.encoding).read(self.path, self.kind)
        for number, sentence in enumerate(each for batch in batches for each in batch if each.tokens):
            if number == 0 and sentence.opens_trees:
                raise InputError(f"{display_name(self.path)}: it holds trees or JSON, and not plain text")
            yield sentence
