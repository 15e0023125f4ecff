"""The accuracy of a model's function tags and dependencies, from gold tokens, and the time that they add."""

import argparse
import time
from statistics import median

from measuring import print_table

import rerank
from rerank.formats.conllu import read_conllu
from rerank.text.sentence import Sentence
from rerank.treebanks.sources import load_trees

options = argparse.ArgumentParser(description=__doc__)
options.add_argument("model")
options.add_argument("treebank", help="with function tags")
options.add_argument("conllu")
args = options.parse_args()
parser, trees, gold = rerank.load(args.model), load_trees(args.treebank), read_conllu(args.conllu)

scores = rerank.evaluate(
    trees, parser.parse_many([tree.words for tree in trees], n=1), ["NML"], functions=True
)
by_tag = [(tag, each["f1"]) for tag, each in scores.functions["by_tag"].items()][:8]
print_table(
    ["Function tags", *(tag for tag, _ in by_tag)], [[scores.functions["f1"], *(f1 for _, f1 in by_tag)]]
)

sentences = [Sentence.of(each.words) for each in gold]
found = [(result.dependencies, result.universal_tags) for result in parser.parse_many(sentences, jobs=1, n=1)]


def seconds(ask) -> float:
    started = time.process_time()
    for result in parser.parse_many(sentences, jobs=1, n=1):
        ask(result)
    return time.process_time() - started


added = median(
    seconds(lambda each: (each.dependencies, each.root.functions)) / seconds(str) - 1 for _ in range(3)
)
words = attached = labelled = tagged = 0
for wanted, (arcs, tags) in zip(gold, found, strict=True):
    words, tagged = words + len(tags), tagged + sum(map(str.__eq__, tags, wanted.universal_tags))
    for (head, relation), governor, kind in zip(arcs, wanted.governors, wanted.relations, strict=True):
        is_attached = governor == (-1 if head is None else head)
        attached += is_attached
        labelled += is_attached and relation.partition(":")[0] == kind.partition(":")[0]
print_table(
    ["UAS", "LAS, subtypes ignored", "UPOS", "Time that both add, per cent"],
    [[*(100 * count / words for count in (attached, labelled, tagged)), 100 * added]],
)
