"""Sentence ends and tokens, on UD English EWT and on court opinions.

EWT is read a paragraph at a time, and a sentence is right if both its ends are. Its tokens are compared with
hyphens cut on both sides. In the opinions, only ends inside a line are scored, since a line break gives the
others away.
"""

import argparse
import gzip
import json
import re
import time
from collections.abc import Iterable, Iterator
from itertools import accumulate

from measuring import print_table

import rerank
from rerank.text.tokeniser import Tokeniser


def f1(pairs: Iterable[tuple[set, set]]) -> float:
    pairs = list(pairs)
    return 200 * sum(len(gold & found) for gold, found in pairs) / sum(len(a) + len(b) for a, b in pairs)


def stretches(parts: Iterable[str]) -> set[tuple[int, int]]:
    """Where each part lies, counting no spaces."""
    ends = [0, *accumulate(len("".join(part.split())) for part in parts)]
    return set(zip(ends, ends[1:], strict=False))


def cut(tokens: Iterable[str]) -> set[tuple[int, int]]:
    return stretches(part for token in tokens for part in re.split("(-+)", token) if part)


def paragraphs(path: str) -> Iterator[tuple[list[str], list[str]]]:
    """The sentences and the tokens of each."""
    with gzip.open(path, "rt", encoding="utf-8") as stream:
        for part in stream.read().split("# newpar")[1:]:
            yield re.findall(r"^# text = (.*)", part, re.M), re.findall(r"^\d+\t([^\t]+)", part, re.M)


def ends_in_lines(text: str, ends: Iterable[int]) -> set[int]:
    trimmed = (len(text[max(end - 20, 0) : end].rstrip()) + max(end - 20, 0) for end in ends)
    return {end for end in trimmed if re.compile(r"[^\S\r\n]*\S").match(text, end)}


def web(tokeniser: Tokeniser, path: str) -> tuple[float, float]:
    sentences, tokens = [], []
    for gold, gold_tokens in paragraphs(path):
        found = list(tokeniser.sentences(" ".join(gold)))
        sentences.append((stretches(gold), stretches("".join(one.tokens) for one in found)))
        tokens.append((cut(gold_tokens), cut(token for one in found for token in one.tokens)))
    return f1(sentences), f1(tokens)


def court(tokeniser: Tokeniser, path: str) -> tuple[float, float]:
    """F1, and CPU milliseconds for a sentence."""
    with gzip.open(path) as stream:
        opinions = list(json.load(stream).values())
    started = time.process_time()
    found = [[one.offsets[-1][1] for one in tokeniser.sentences(each["text"])] for each in opinions]
    milliseconds = 1000 * (time.process_time() - started) / sum(map(len, found))
    pairs = (
        (
            ends_in_lines(each["text"], (span["end"] for span in each["annotations"])),
            ends_in_lines(each["text"], ends),
        )
        for each, ends in zip(opinions, found, strict=True)
    )
    return f1(pairs), milliseconds


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("ewt")
    options.add_argument("court")
    args = options.parse_args()
    tokeniser = rerank.load().tokeniser
    header = ["EWT sentences", "EWT tokens", "court sentence ends", "microseconds a sentence"]
    score, milliseconds = court(tokeniser, args.court)
    print_table(header, [[*web(tokeniser, args.ewt), score, round(1000 * milliseconds)]])


if __name__ == "__main__":
    main()
