"""The unlabelled text that the teachers label for the small models."""

import html
import lzma
import random
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from rerank.base.errors import InputError
from rerank.grammars.english_trees import SPLIT_STRIDE
from rerank.grammars.held_out import HeldOut
from rerank.text.sentence import Sentence
from rerank.text.spelling import spell
from rerank.text.tokeniser import Tokeniser

LONGEST = 60  # tokens; longer sentences cost more to label, and are labelled worse
GENERAL = ("wikipedia", "fiction", "chat", "topical-chat", "support-chat", "requests")
SPEECHES = ("state_union/*.txt", "inaugural/*.txt")
REVIEWS = {"product_reviews_[12]/[!R]*.txt": "##(.+)", "movie_reviews/*/*.txt": ".+"}  # a sentence a match


def english_text(text: Path, corpora: Path, tokeniser: Tokeniser, held_out: HeldOut) -> list[list[str]]:
    """Some sentences have their hyphens cut off, as some of the treebank's have."""
    sources = [_packed(text, name, tokeniser) for name in GENERAL] + [_speeches(corpora, tokeniser)]
    sentences = _shuffled([*sources, _reviews(corpora, tokeniser)], held_out)
    return [
        words if number % SPLIT_STRIDE else _split_hyphens(words) for number, words in enumerate(sentences)
    ]


def biomedical_text(text: Path, tokeniser: Tokeniser, held_out: HeldOut) -> list[list[str]]:
    return _shuffled([_packed(text, "biomedical", tokeniser)], held_out)


def _shuffled(sources: Iterable[Iterable[Sentence]], held_out: HeldOut) -> list[list[str]]:
    """Each sentence once, in an order whose every beginning is a fair sample."""
    distinct = dict.fromkeys(
        tuple(spell(sentence.tokens, sentence.offsets)) for source in sources for sentence in source
    )
    kept = [list(words) for words in distinct if 0 < len(words) <= LONGEST and not held_out.resembles(words)]
    random.Random(0).shuffle(kept)
    return kept


def _packed(folder: Path, name: str, tokeniser: Tokeniser) -> Iterator[Sentence]:
    with lzma.open(folder / f"{name}.txt.xz", "rt", encoding="utf-8") as stream:
        yield from tokeniser.sentences(stream.read())


def _speeches(corpora: Path, tokeniser: Tokeniser) -> Iterator[Sentence]:
    for pattern in SPEECHES:
        for text in _texts(corpora, pattern):
            yield from filter(_is_ascii, tokeniser.sentences(text))


def _reviews(corpora: Path, tokeniser: Tokeniser) -> Iterator[Sentence]:
    for pattern, sentence in REVIEWS.items():
        for text in _texts(corpora, pattern):
            yield from filter(_is_ascii, map(tokeniser.sentence, re.findall(sentence, html.unescape(text))))


def _texts(corpora: Path, pattern: str) -> Iterator[str]:
    if not (paths := sorted(corpora.glob(pattern))):
        raise InputError(f"{corpora}: found no {pattern}")
    return (path.read_text("latin-1") for path in paths)


def _is_ascii(sentence: Sentence) -> bool:
    """The encodings of NLTK's files vary."""
    return "".join(sentence.tokens).isascii()


def _split_hyphens(words: list[str]) -> list[str]:
    return [part for word in words for part in re.split(r"(?<=\w)(-)(?=\w)", word)]
