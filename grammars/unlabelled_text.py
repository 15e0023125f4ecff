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
FRAMENET_SENTENCE = "<text>([^<]+)"
WORDNET_EXAMPLE = r'[;:|] "([^"\n]+)"'
ENGLISH_TEXT = [
    "English Wikipedia, 2018, CC BY-SA",
    "FrameNet 1.7 (Baker, Fillmore and Lowe 1998), CC BY 3.0",
    "novels of LitBank (Bamman et al. 2019), and US presidents' addresses, public domain",
    "product reviews (Hu and Liu 2004; Ding, Liu and Yu 2008), CC BY 4.0",
    "film reviews (Pang and Lee 2004), CC BY 4.0",
    "Chit-Chat Challenge, Brigham Young University, MIT",
    "Topical-Chat (Gopalakrishnan et al. 2019), CDLA-Sharing 1.0",
    "Ubuntu IRC (Kummerfeld et al. 2019), CC BY 4.0",
    "Schema-Guided Dialogue (Rastogi et al. 2020), CC BY-SA 4.0",
    "WordNet 3.0, copyright 2006 Princeton University, under the WordNet licence",
]
BIOMEDICAL_TEXT = ["PubMed Central articles, from Evidence Inference (Lehman et al. 2019), CC BY"]
SHORT = 8  # tokens
EVERYDAY_CHANCE = 3  # a question or a short sentence is so many times as likely to come early


def english_text(text: Path, corpora: Path, tokeniser: Tokeniser, held_out: HeldOut) -> list[list[str]]:
    """Some sentences have their hyphens cut off, as some of the treebank's have."""
    sources = [_packed(text, name, tokeniser) for name in GENERAL] + [_speeches(corpora, tokeniser)]
    sentences = _shuffled([*sources, map(tokeniser.sentence, _single_sentences(corpora))], held_out)
    return [
        words if number % SPLIT_STRIDE else _split_hyphens(words) for number, words in enumerate(sentences)
    ]


def biomedical_text(text: Path, tokeniser: Tokeniser, held_out: HeldOut) -> list[list[str]]:
    return _shuffled([_packed(text, "biomedical", tokeniser)], held_out)


def _shuffled(sources: Iterable[Iterable[Sentence]], held_out: HeldOut) -> list[list[str]]:
    """Each sentence once, in an order whose every beginning draws on all the sources."""
    distinct = dict.fromkeys(
        tuple(spell(sentence.tokens, sentence.offsets)) for source in sources for sentence in source
    )
    kept = [list(words) for words in distinct if 0 < len(words) <= LONGEST and not held_out.resembles(words)]
    chance = random.Random(0)
    return sorted(kept, key=lambda words: chance.expovariate(EVERYDAY_CHANCE if _is_everyday(words) else 1))


def _is_everyday(words: list[str]) -> bool:
    return len(words) <= SHORT or words[-1] == "?"


def _packed(folder: Path, name: str, tokeniser: Tokeniser) -> Iterator[Sentence]:
    with lzma.open(folder / f"{name}.txt.xz", "rt", encoding="utf-8") as stream:
        yield from tokeniser.sentences(stream.read())


def _speeches(corpora: Path, tokeniser: Tokeniser) -> Iterator[Sentence]:
    for pattern in SPEECHES:
        for text in _texts(corpora, pattern):
            yield from filter(_is_ascii, tokeniser.sentences(text))


def _single_sentences(corpora: Path) -> Iterator[str]:
    """FrameNet's running texts are left out, since they hold sentences of dev and test sets."""
    running = set(_matches(corpora, "framenet_v17/fulltext/*.xml", FRAMENET_SENTENCE))
    examples = _matches(corpora, "framenet_v17/lu/*.xml", FRAMENET_SENTENCE)
    yield from (example for example in examples if example not in running)
    yield from _matches(corpora, "wordnet/data.*", WORDNET_EXAMPLE)
    for pattern, sentence in REVIEWS.items():
        yield from _matches(corpora, pattern, sentence)


def _matches(corpora: Path, pattern: str, sentence: str) -> Iterator[str]:
    found = (html.unescape(each) for text in _texts(corpora, pattern) for each in re.findall(sentence, text))
    return (each.strip() for each in found if each.isascii())


def _texts(corpora: Path, pattern: str) -> Iterator[str]:
    if not (paths := sorted(corpora.glob(pattern))):
        raise InputError(f"{corpora}: found no {pattern}")
    return (path.read_text("latin-1") for path in paths)


def _is_ascii(sentence: Sentence) -> bool:
    """The encodings of NLTK's files vary."""
    return "".join(sentence.tokens).isascii()


def _split_hyphens(words: list[str]) -> list[str]:
    return [part for word in words for part in re.split(r"(?<=\w)(-)(?=\w)", word)]
