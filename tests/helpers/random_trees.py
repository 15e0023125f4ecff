"""Seeded random trees and damaged files, for the tests of readers and scorers."""

import nltk

from rerank.base.errors import InputError

PHRASES = ["S", "NP", "VP", "PP", "ADVP", "PRT", "NML"]
TAGS = ["NN", "VB", "DT", "IN", ",", ".", "-LRB-"]
WORDS = ["a", "owl", "café", "1\u00a0000", "#", "*x*", "<s>", "-LRB-", "猫", "3\\/4", "'", "\u2028"]


def random_tree(rng, words=None):
    """An nltk.Tree rooted in TOP, with unary chains and sometimes several children under the root."""

    def children(words):
        if len(words) == 1:
            return [node(words)]
        cuts = sorted(rng.sample(range(1, len(words)), rng.randint(0, min(2, len(words) - 1))))
        return [node(words[start:end]) for start, end in zip([0, *cuts], [*cuts, len(words)], strict=True)]

    def node(words):
        if len(words) == 1 and rng.random() < 0.6:
            return nltk.Tree(rng.choice(TAGS), words)
        return nltk.Tree(rng.choice(PHRASES), children(words))

    return nltk.Tree("TOP", children(words or rng.choices(WORDS, k=rng.randint(1, 9))))


def one_line(tree):
    return tree if isinstance(tree, str) else f"({tree.label()} {' '.join(map(one_line, tree))})"


def damaged(rng, data):
    """`data` after a few cuts, repeats, flipped bytes and insertions."""
    pieces = [
        b"(",
        b")",
        b" ",
        b"\n",
        b"\xff",
        b"\0",
        b"-",
        b"9" * 30,
        b"nan",
        b'"',
        b"[",
        b"null",
        b"()",
        b"#",
    ]
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(data) + 1)
        end = start + rng.choice([0, 1, 1, 2, 8, 40, len(data)])
        middle = rng.choice([b"", rng.choice(pieces), rng.randbytes(1), data[start:end] * 2])
        data = data[:start] + middle + data[end:]
    return data


def is_refused(reader, path):
    """Whether `reader` refuses the file. If so, it must be in one line that names the file."""
    try:
        reader(path)
    except InputError as error:
        assert str(error).startswith(f"{path}:") and len(str(error).splitlines()) == 1
        return True
    return False
