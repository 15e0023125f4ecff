"""Model-labelled trees for a dependency treebank: the parses that agree with its gold tags and arcs."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from rerank.grammars.english_trees import WORD_TAGS
from rerank.parser import Parser
from rerank.trees.dependencies import GoldDependencies
from rerank.trees.flat import END, LABEL, PARENT, START, FlatTree, tag_mask

CANDIDATES = 200
BEAM = 14.0
WORDS_A_MISTAKE = 25  # a tree may disagree with one arc in so many, since the two schemes differ a little
FREE_TAGS = {"ADD", "AFX", "GW", "NFP", "XX", "HYPH", ",", ".", ":", "``", "''"}  # ours follow other rules


def agreeing_trees(parser: Parser, sentences: Iterable[GoldDependencies]) -> Iterator[FlatTree]:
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


def disagreements(tree: FlatTree, gold: GoldDependencies) -> int:
    """How many gold arcs the tree's phrases rule out, punctuation aside. No head rules are needed.

    A phrase's head is its word nearest to the gold root. Its other children must depend on that head, or on
    a sister's head if they are single words, as in a flat noun phrase or a coordination.
    """
    nodes, is_tag = tree.nodes.tolist(), tag_mask(tree.nodes).tolist()
    heads = [gold.head_of(node[START], node[END]) for node in nodes]
    headed_children = {(node[PARENT], head) for node, head in zip(nodes, heads, strict=True)}
    mistakes = 0
    for node, head, is_word in zip(nodes[1:], heads[1:], is_tag[1:], strict=True):
        governor, parent = gold.governors[head], node[PARENT]
        if head != heads[parent] and gold.relations[head] != "punct":
            mistakes += not (governor == heads[parent] or is_word and (parent, governor) in headed_children)
    return mistakes


def _with_hyphens_marked(tree: FlatTree, gold: GoldDependencies) -> FlatTree:
    """`english_trees` joins the words around a HYPH, a tag that the parser lacks."""
    nodes = tree.nodes.copy()
    nodes[np.flatnonzero(tag_mask(nodes))[np.array(gold.tags) == "HYPH"], LABEL] = len(tree.names)
    return replace(tree, names=(*tree.names, "HYPH"), nodes=nodes)
