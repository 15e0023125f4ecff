"""The toy treebank with function tags, and with dependencies in which a preposition depends on its noun."""

import re

from toy_english import toy_treebank

import rerank
from rerank.trees.brackets import write_tree
from rerank.trees.interop import to_nltk

HEADS = {
    "S": ["VP"],
    "VP": ["VBD", "VBZ"],
    "PP": ["NP"],
    "PRN": ["NP"],
    "NP": ["NP", "NN", "NNS"],
    "ADJP": ["JJ"],
}
RELATIONS = {
    ("S", "NP"): "nsubj",
    ("VP", "NP"): "obj",
    ("PP", "IN"): "case",
    ("NP", "DT"): "det",
    ("VP", "PP"): "obl",
}
TAGS = {"N": "NOUN", "V": "VERB", "D": "DET", "I": "ADP"}


def with_functions(tree):
    return re.sub(
        r"\(ADJP",
        "(ADJP-PRD",
        re.sub(r"(\(S|\(, ,\)) \(NP(?=.*\(VP)", r"\1 (NP-SBJ-1", write_tree(tree), count=1),
    )


def arcs(node, start, found):
    """Returns the head's position."""
    if isinstance(node[0], str):
        return start
    heads = []
    for child in node:
        heads.append(arcs(child, start, found))
        start += len(child.leaves())
    labels = [child.label() for child in node]
    head = heads[next((labels.index(label) for label in HEADS.get(node.label(), ()) if label in labels), 0)]
    for label, other in zip(labels, heads, strict=True):
        if other != head:
            found[other] = head, RELATIONS.get((node.label(), label), "nmod:other")
    return head


def dependencies(tree):
    found = {}
    found[arcs(to_nltk(tree), 0, found)] = None, "root"
    return [found[word] for word in range(len(tree.words))]


def as_conllu(tree):
    lines = []
    for k, (word, tag, (head, kind)) in enumerate(
        zip(tree.words, tree.tags, dependencies(tree), strict=True), 1
    ):
        row = k, word, "_", TAGS.get(tag[0], "X"), tag, "_", 0 if head is None else head + 1, kind, "_", "_"
        lines.append("\t".join(map(str, row)) + "\n")
    return "".join(lines) + "\n"


def annotated_model(folder):
    trees = toy_treebank(160)
    (folder / "toy.conllu").write_text("".join(map(as_conllu, trees)))
    path = folder / "annotated.model"
    rerank.train(
        map(with_functions, trees), preset="pcfg", dependencies=folder / "toy.conllu", jobs=1, output=path
    )
    return path
