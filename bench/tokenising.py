"""Tokens and sentence ends against the Wall Street Journal sample, beside NLTK's.

    python bench/tokenising.py NLTK_DATA/corpora/treebank [-m MODEL]

The sample has each article's raw text beside its trees. The raw text has a sentence a line, so its line
breaks are removed first. NLTK needs its `punkt_tab` data.
"""

import argparse
import re
import time
from collections import Counter
from pathlib import Path

import nltk

import rerank
from rerank.text.spelling import spell
from rerank.text.tokeniser import Tokeniser
from rerank.treebanks.reading import read_treebank

Sentences = list[list[str]]


def marks(sentences: Sentences) -> tuple[Counter, Counter, int]:
    """(tokens, sentence ends, length). A place is a count of letters and digits, which tokenising keeps."""
    tokens, ends, place = Counter(), Counter(), 0
    for sentence in sentences:
        words = [re.sub("``|''", '"', word).replace("`", "'") for word in spell(sentence)]
        for word in words:
            place += sum(map(str.isalnum, word))
            tokens[place, word] += 1
        ends[place, words[-1] == '"'] += 1
    return tokens, ends, place


def f1(pairs: list[tuple[Counter, Counter]]) -> float:
    matched = sum((gold & test).total() for gold, test in pairs)
    return 200 * matched / sum(gold.total() + test.total() for gold, test in pairs)


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    options.add_argument("sample", type=Path)
    options.add_argument("-m", "--model", help="use this model's tokeniser (default: the Penn rules alone)")
    options.add_argument("--files", type=int, nargs=2, default=(160, 199), metavar=("FIRST", "LAST"))
    args = options.parse_args()
    ours = rerank.load(args.model).tokeniser if args.model else Tokeniser()
    systems = {
        "rerank": lambda text: [sentence.tokens for sentence in ours.sentences(text)],
        "NLTK": lambda text: [
            nltk.word_tokenize(one, preserve_line=True) for one in nltk.sent_tokenize(text)
        ],
    }

    articles = []
    for number in range(args.files[0], args.files[1] + 1):
        raw = (args.sample / f"raw/wsj_{number:04}").read_text("latin-1").replace(".START", "")
        gold = marks([tree.words for tree in read_treebank(args.sample / f"combined/wsj_{number:04}.mrg")])
        if marks([raw.split()])[2] == gold[2]:  # a few articles differ from their trees in whole words
            articles.append((" ".join(raw.split()), gold))
    sentences = sum(gold[1].total() for _, gold in articles)
    print(f"{len(articles)} articles, {sentences} sentences")
    print(f"{'':8}{'token F1':>10}{'sentence-end F1':>18}{'ms a sentence':>16}")
    for name, split in systems.items():
        split("Load the data. It is not timed.")
        start = time.process_time()
        outputs = [split(text) for text, _ in articles]
        cost = 1000 * (time.process_time() - start) / sentences
        pairs = [(gold, marks(output)) for (_, gold), output in zip(articles, outputs, strict=True)]
        tokens, ends = (f1([(gold[kind], test[kind]) for gold, test in pairs]) for kind in (0, 1))
        print(f"{name:8}{tokens:10.3f}{ends:18.2f}{cost:16.3f}")


if __name__ == "__main__":
    main()
