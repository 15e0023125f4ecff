"""An NLTK parser that takes the place of `nltk.parse.bllip.BllipParser`."""

from collections.abc import Iterable, Iterator

from nltk import Tree
from nltk.parse.api import ParserI

import rerank
from rerank.base.files import PathLike
from rerank.formats.model_names import DEFAULT_MODEL
from rerank.parser import Parser
from rerank.ranking.proposer import LIST_SIZE
from rerank.result import Result


class RerankParser(ParserI):
    """`model` is a shipped model's name, a path or a loaded parser. `n` is the length of each list."""

    def __init__(self, model: PathLike | Parser = DEFAULT_MODEL, n: int = LIST_SIZE) -> None:
        self.parser = model if isinstance(model, Parser) else rerank.load(model)
        self.n = n

    def parse(self, sentence: str | Iterable[str]) -> Iterator[Tree]:
        """The parses of a list of tokens, best first."""
        return self._trees(sentence if isinstance(sentence, str) else list(sentence), {})

    def parse_sents(self, sents: Iterable[str | Iterable[str]]) -> Iterator[Iterator[Tree]]:
        """The parses of each sentence. Sentences are parsed in batches, which is faster."""
        return map(_trees_of, self.parser.parse_many(sents, n=self.n))

    def tagged_parse(self, word_and_tag_pairs: Iterable[tuple[str, str | None]]) -> Iterator[Tree]:
        """The parses that give each word its tag. A tag of None leaves the word free."""
        pairs = list(word_and_tag_pairs)
        tags = {position: tag for position, (_, tag) in enumerate(pairs) if tag is not None}
        return self._trees([word for word, _ in pairs], tags)

    def _trees(self, sentence: str | list[str], tags: dict[int, str]) -> Iterator[Tree]:
        return _trees_of(self.parser.parse(sentence, n=self.n, tags=tags))


def _trees_of(result: Result) -> Iterator[Tree]:
    return (parse.tree for parse in result.parses)
