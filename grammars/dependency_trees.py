"""Model-labelled trees for a dependency treebank: the parses that agree with its gold tags and arcs."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rerank.base.files import PathLike, open_text
from rerank.grammars.english_trees import WORD_TAGS
from rerank.parser import Parser
from rerank.trees.flat import END, LABEL, PARENT, START, FlatTree, tag_mask

CANDIDATES = 200
BEAM = 14.0
WORDS_A_MISTAKE = 25  # a tree may disagree with one arc in so many, since the two schemes differ a little
FREE_TAGS = {"ADD", "AFX", "GW", "NFP", "XX", "HYPH", ",", ".", ":", "``", "''"}  # ours follow other rules


class Annotated(NamedTuple):
    words: list[str]
    tags: list[str]  # Penn's
    governors: list[int]  # -1 for the root
    relations: list[str]


def read_conllu(path: PathLike) -> Iterator[Annotated]:
    with open_text(path) as stream:
        for block in stream.read().split("\n\n"):
            if rows := [line.split("\t") for line in block.split("\n") if re.match(r"\d+\t", line)]:
                _, words, _, _, tags, _, heads, relations, *_ = map(list, zip(*rows, strict=True))
                yield Annotated(words, tags, [int(head) - 1 for head in heads], relations)


def agreeing_trees(parser: Parser, sentences: Iterable[Annotated]) -> Iterator[FlatTree]:
    """For each sentence, the highest-ranked parse among those that agree best, if that is well enough."""
    for gold in sentences:
        tags = {
            place: tag
            for place, (word, tag) in enumerate(zip(gold.words, gold.tags, strict=True))
            if tag not in FREE_TAGS and tag in parser.tags and word.lower() not in WORD_TAGS
        }
        result = parser.parse(gold.words, n=CANDIDATES, beam=BEAM, tags=tags)
        if result.status == "ok" and result.candidates:
            mistakes = [disagreements(tree, gold) for tree in result.candidates]
            if min(mistakes) <= len(gold.words) // WORDS_A_MISTAKE:
                yield _with_hyphens_marked(result.candidates[int(np.argmin(mistakes))], gold)


def disagreements(tree: FlatTree, gold: Annotated) -> int:
    """How many gold arcs the tree's phrases rule out, punctuation aside. No head rules are needed.

    A phrase's head is its word nearest to the gold root. Its other children must depend on that head, or on
    a sister's head if they are single words, as in a flat noun phrase or a coordination.
    """
    nodes, is_tag, depths = tree.nodes.tolist(), tag_mask(tree.nodes).tolist(), _depths(gold)
    heads = [min(range(node[START], node[END]), key=depths.__getitem__) for node in nodes]
    headed_children = {(node[PARENT], head) for node, head in zip(nodes, heads, strict=True)}
    mistakes = 0
    for node, head, is_word in zip(nodes[1:], heads[1:], is_tag[1:], strict=True):
        governor, parent = gold.governors[head], node[PARENT]
        if head != heads[parent] and gold.relations[head] != "punct":
            mistakes += not (governor == heads[parent] or is_word and (parent, governor) in headed_children)
    return mistakes


def _depths(gold: Annotated) -> list[int]:
    """Punctuation counts as deepest, so that it heads no phrase that has another word."""

    def depth(word: int) -> int:
        return 0 if word < 0 else 1 + depth(gold.governors[word])

    return [depth(word) + len(gold.words) * (kind == "punct") for word, kind in enumerate(gold.relations)]


def _with_hyphens_marked(tree: FlatTree, gold: Annotated) -> FlatTree:
    """`english_trees` joins the words around a HYPH, a tag that the parser lacks."""
    nodes = tree.nodes.copy()
    nodes[np.flatnonzero(tag_mask(nodes))[np.array(gold.tags) == "HYPH"], LABEL] = len(tree.names)
    return replace(tree, names=(*tree.names, "HYPH"), nodes=nodes)
