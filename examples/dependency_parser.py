"""An arc-standard dependency parser (Nivre 2004) whose actions a log-linear model chooses.

    python examples/dependency_parser.py TREEBANK

Head rules turn the trees into unlabelled dependencies. The first 80 per cent train the model, the next 10
tune its penalty, and the last 10 test it. The parser is given the treebank's tags.
"""

import argparse
from collections.abc import Iterator

import numpy as np

from rerank.annotation.annotator import Annotator
from rerank.learn.labels import LabelEncoder
from rerank.learn.linear import fit_tuned
from rerank.treebanks.reading import read_treebank
from rerank.trees.flat import FlatTree
from rerank.trees.scheme import PENN

ACTIONS = SHIFT, LEFT, RIGHT = range(3)  # LEFT hangs the stack's second word on its top; RIGHT the reverse
NOTHING = -1  # as a position, it finds the padding at the end of `words` and `tags`

# s0 is the top of the stack and b0 the next word; l and r are outermost dependents. Capitals mean words.
FEATURES = """
    S0, S1, B0, B1, s0, s1, b0, S0 s0, S1 s1, B0 b0, S0 S1, S0 s1, s0 S1, s0 s1, s0 b0, S0 b0, s0 B0,
    s1 s0 b0, s1 S0 b0, S1 s0 b0, s1 s0 B0, s0 b0 b1, s2 s1 s0, s1 s0 b0 b1, s0 b0 b1 b2, s1 s0 l0,
    s1 s0 r0, s1 s0 l1, s1 s0 r1, s1 S0 r1, s1 s0 L0, s1 S0 R0, s1 s0 gap, S1 s0 gap, s1 S0 gap
"""
TEMPLATES = [[], *(template.split() for template in FEATURES.split(","))]  # the empty one is a bias


def governors_of(tree) -> list[int]:
    """By the head rules; -1 for the root."""
    return Annotator().dependencies([tree])[0].governors


class State:
    def __init__(self, tree: FlatTree) -> None:
        self.words, self.tags = [word.lower() for word in tree.words] + [""], [*tree.tags, ""]
        self.stack: list[int] = []
        self.buffer = list(reversed(range(len(tree.words))))
        self.governors = [NOTHING] * len(tree.words)
        self.outermost: dict[tuple[int, int], int] = {}  # (word, LEFT or RIGHT) -> dependent

    def legal(self) -> list[int]:
        return [SHIFT] * bool(self.buffer) + [LEFT, RIGHT] * (len(self.stack) > 1)

    def apply(self, action: int) -> None:
        if action == SHIFT:
            self.stack.append(self.buffer.pop())
        else:
            dependent = self.stack.pop(-2 if action == LEFT else -1)
            self.governors[dependent] = self.stack[-1]
            self.outermost[self.stack[-1], action] = dependent

    def features(self) -> list[str]:
        s2, s1, s0 = ([NOTHING] * 3 + self.stack[-3:])[-3:]
        b2, b1, b0 = ([NOTHING] * 3 + self.buffer[-3:])[-3:]
        places = {"s0": s0, "s1": s1, "s2": s2, "b0": b0, "b1": b1, "b2": b2}
        for name, key in {"l0": (s0, LEFT), "r0": (s0, RIGHT), "l1": (s1, LEFT), "r1": (s1, RIGHT)}.items():
            places[name] = self.outermost.get(key, NOTHING)
        values = {name: self.tags[place] for name, place in places.items()} | {"gap": str(min(s0 - s1, 6))}
        values |= {name.upper(): self.words[place] for name, place in places.items()}
        return [f"{k} {' '.join([values[name] for name in names])}" for k, names in enumerate(TEMPLATES)]


def oracle(state: State, gold: list[int]) -> int:
    """The action that leads to the gold tree: attach a word as soon as it has all its own dependents."""
    if len(state.stack) > 1:
        second, top = state.stack[-2:]
        if gold[second] == top:
            return LEFT
        if gold[top] == second and all(gold[word] != top for word in state.buffer):
            return RIGHT
    return SHIFT


def decisions(trees: list[FlatTree]) -> Iterator[tuple[list[str], int]]:
    for tree in trees:
        state, gold = State(tree), governors_of(tree)
        while state.legal():
            action = oracle(state, gold)
            yield state.features(), action
            state.apply(action)


def parse(trees: list[FlatTree], encoder: LabelEncoder, weights: np.ndarray) -> list[list[int]]:
    """Each word's governor. All sentences advance together, so that a step is one call to the model."""
    states = [State(tree) for tree in trees]
    while active := [state for state in states if state.legal()]:
        scores = encoder.groups([state.features() for state in active]).scores(weights)
        for state, row in zip(active, scores.reshape(-1, len(ACTIONS)).tolist(), strict=True):
            state.apply(max(state.legal(), key=row.__getitem__))
    return [state.governors for state in states]


def attachment_score(trees: list[FlatTree], parses: list[list[int]]) -> float:
    """The percentage of words, punctuation aside, that have the right governor."""
    right = np.concatenate([governors_of(tree) for tree in trees]) == np.concatenate(parses)
    return 100 * right[[tag not in PENN.punctuation for tree in trees for tag in tree.tags]].mean()


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    arguments.add_argument("treebank")
    trees = read_treebank(arguments.parse_args().treebank)
    first, second = len(trees) * 8 // 10, len(trees) * 9 // 10
    train, dev, test = trees[:first], trees[first:second], trees[second:]
    examples, actions = zip(*decisions(train), strict=True)
    encoder = LabelEncoder(examples, ACTIONS, min_count=2)
    groups = encoder.groups(examples, actions)
    tuned = fit_tuned(groups, lambda weights: attachment_score(dev, parse(dev, encoder, weights)))
    score = attachment_score(test, parse(test, encoder, tuned.weights))
    print(f"unlabelled attachment: dev {tuned.quality:.1f}, test {score:.1f} (L2 penalty {tuned.setting:g})")


if __name__ == "__main__":
    main()
