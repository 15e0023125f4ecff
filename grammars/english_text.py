"""The unlabelled text that the `english` model learns from, out of NLTK's corpora."""

import html
import random
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from rerank.base.errors import InputError
from rerank.grammars.english_trees import SPLIT_STRIDE
from rerank.text.tokeniser import Tokeniser

LONGEST = 60  # tokens; longer sentences cost more to label, and are labelled worse
SHARED_RUN = 8  # a sentence with so many words in a row from a held-out one may be a version of it
# Not Moby-Dick or The Man Who Was Thursday, which have wording in common with MCTB.
BOOKS = ("austen-*", "bryant-*", "burgess-*", "carroll-*", "chesterton-b*", "edgeworth-*")
# The Wall Street Journal, and the journals that CRAFT draws on.
_JOURNALS = re.compile(r"wsj_|\d{4}-\w{4}-|journal\.|pmed\.|rr\d")

_TOKENISER = Tokeniser()
Sentences = Iterator[list[str]]


def _prose(paths: Iterable[Path]) -> Sentences:
    for path in sorted(paths):
        sentences = (sentence.words for sentence in _TOKENISER.sentences(path.read_text("latin-1")))
        yield from (words for words in sentences if "".join(words).isascii())  # the files' encodings vary


def _found(
    paths: Iterable[Path], pattern: str, encoding: str, clean: Callable[[str], str] = str
) -> Sentences:
    """A sentence for each match."""
    for path in sorted(paths):
        for text in re.findall(pattern, path.read_text(encoding)):
            yield _TOKENISER.sentence(clean(text)).words


def _novels(corpora: Path) -> Sentences:
    return _prose(path for books in BOOKS for path in corpora.glob(f"gutenberg/{books}.txt"))


def _speeches(corpora: Path) -> Sentences:
    return _prose([*corpora.glob("state_union/*.txt"), *corpora.glob("inaugural/*.txt")])


def _masc(corpora: Path) -> Sentences:
    paths = (path for path in corpora.glob("masc_tagged/*/*.txt") if not _JOURNALS.match(path.name))
    return _found(paths, ".+", "utf-8", lambda line: re.sub(r"_[^_\s]*(?!\S)", "", line))


def _product_reviews(corpora: Path) -> Sentences:
    paths = (
        path for path in corpora.glob("product_reviews_[12]/*.txt") if not path.name.startswith("README")
    )
    return _found(paths, "##(.+)", "latin-1")


def _film_reviews(corpora: Path) -> Sentences:
    return _found(corpora.glob("movie_reviews/*/*.txt"), ".+", "latin-1")


def _framenet(corpora: Path) -> Sentences:
    """Its examples, less those from its running texts, which include the Wall Street Journal."""
    running = {tuple(words) for words in _framenet_part(corpora, "fulltext")}
    return (words for words in _framenet_part(corpora, "lu") if tuple(words) not in running)


def _framenet_part(corpora: Path, part: str) -> Sentences:
    return _found(corpora.glob(f"framenet_v17/{part}/*.xml"), "<text>([^<]+)", "utf-8", html.unescape)


# The most words to take from each.
SOURCES = {
    _novels: 250_000,
    _speeches: 100_000,
    _masc: 400_000,
    _product_reviews: 150_000,
    _film_reviews: 150_000,
    _framenet: 450_000,
}


def english_text(corpora: Path, held_out: Iterable[Sequence[str]]) -> list[list[str]]:
    """A sample of each source, with nothing that resembles a held-out sentence."""
    banned, text, chance = {run for words in held_out for run in _runs(words)}, [], random.Random(0)
    for source, room in SOURCES.items():
        sentences = [words for words in source(corpora) if 0 < len(words) <= LONGEST]
        if not sentences:
            raise InputError(f"{corpora}: found no text for {source.__name__.replace('_', ' ').strip()}")
        chance.shuffle(sentences)
        for words in sentences:
            if room > 0 and banned.isdisjoint(_runs(words)):
                text.append(words if len(text) % SPLIT_STRIDE else _split_hyphens(words))
                room -= len(words)
    return text


def _runs(words: Sequence[str]) -> list[tuple[str, ...]]:
    """Blind to case, punctuation, bracket escapes and cut hyphens. A short sentence is one run."""
    plain = re.findall(r"[a-z\d]+", re.sub("-[LR].B-", "", " ".join(words)).lower())
    return [tuple(plain[at : at + SHARED_RUN]) for at in range(max(len(plain) - SHARED_RUN, 0) + 1)]


def _split_hyphens(words: list[str]) -> list[str]:
    return [part for word in words for part in re.split(r"(?<=\w)(-)(?=\w)", word)]
