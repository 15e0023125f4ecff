"""Grammars whose substates are read off the trees: none at all, or parent and sibling annotation."""

from collections import Counter

import numpy as np

from rerank.grammar.counts import Corpus, Counts, Smoothing, distinct_rows
from rerank.grammar.hypergraph import ENTRY, LEFT, NO_CHAIN, RIGHT, RULE, WORD
from rerank.grammar.substates import MAX_SUBSTATES, Grammar, padded

MIN_ANNOTATION_COUNT = 10
RULE_PRIOR = 10.0  # how many occurrences the unannotated symbol's rules count as
WORD_SMOOTHING = Smoothing(rules=0, words=0, word_prior=2, class_prior=5)

Annotation = tuple[int, int]  # the parent's symbol, and for @X the sibling on its right; -1 where not kept
_PLAIN = (-1, -1)


def plain_counts(corpus: Corpus) -> Counts:
    """The counts of the unannotated grammar."""
    edges = np.concatenate([graph.edges for graph, _ in corpus.batches])
    uses = np.bincount(edges[edges[:, RULE] >= 0, RULE], minlength=len(corpus.backbone.rules))
    words = np.bincount(edges[edges[:, RULE] == WORD, ENTRY], minlength=len(corpus.lexicon.tags))
    rules = np.flatnonzero(uses)
    sizes = np.ones(len(corpus.backbone.names), np.int32)
    children = np.zeros((len(rules), 2), np.uint8)
    return Counts(corpus, sizes, rules, children, padded(uses[rules, None]), padded(words[:, None]))


class _Annotator:
    """Annotations follow from the parent's annotation and the rule, so a tree has only one derivation."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus, self.backbone = corpus, corpus.backbone
        self.rules = self.backbone.rules.tolist()
        self.kept: list[dict[Annotation, int]] | None = None
        seen: Counter[tuple[int, Annotation]] = Counter()
        for (symbol, annotation, _, _), count in self.events().items():
            seen[symbol, annotation] += count
            if annotation[1] >= 0:
                seen[symbol, (-1, annotation[1])] += count
        self.kept = [{_PLAIN: 0} for _ in self.backbone.names]
        for (symbol, annotation), count in seen.most_common():
            if count >= MIN_ANNOTATION_COUNT and len(self.kept[symbol]) < MAX_SUBSTATES:
                self.kept[symbol].setdefault(annotation, len(self.kept[symbol]))

    def _known(self, symbol: int, annotation: Annotation) -> Annotation:
        if self.kept is None:
            return annotation
        return next(a for a in (annotation, (-1, annotation[1]), _PLAIN) if a in self.kept[symbol])

    def below(self, annotation: Annotation, rule: int) -> tuple[Annotation, Annotation]:
        parent, left, right = self.rules[rule]
        labels = len(self.backbone.labels)
        if right < 0:
            return self._known(left, (self.backbone.chains[rule - len(self.backbone.binary)][-2], -1)), _PLAIN
        phrase = parent - len(self.backbone.phrases) * (parent >= labels)
        on_left = (annotation[0], right) if left >= labels else (phrase, -1)
        return self._known(left, on_left), self._known(right, (phrase, -1))

    def events(self) -> Counter[tuple[int, Annotation, int, int]]:
        """How often each (symbol, annotation, rule, lexicon entry) occurs."""
        events: Counter[tuple[int, Annotation, int, int]] = Counter()
        for graph, _ in self.corpus.batches:
            symbols, edges = graph.items[:, 0].tolist(), graph.edges.tolist()
            annotations = [_PLAIN] * (len(edges) + 1)
            for item in reversed(range(len(edges))):
                edge, annotation = edges[item], annotations[item]
                if edge[RULE] == NO_CHAIN:
                    annotations[edge[LEFT]] = annotation
                    continue
                events[symbols[item], annotation, edge[RULE], edge[ENTRY]] += 1
                if edge[RULE] >= 0:
                    annotations[edge[LEFT]], annotations[edge[RIGHT]] = self.below(annotation, edge[RULE])
        return events


def markov_grammar(corpus: Corpus) -> Grammar:
    """Each symbol knows its parent, and each @X its last sibling (Johnson 1998; Klein and Manning 2003)."""
    annotator = _Annotator(corpus)
    kept = annotator.kept
    assert kept is not None
    sizes = np.array([len(annotations) for annotations in kept], np.int32)
    uses = np.zeros((len(annotator.rules), sizes.max()))
    entries = padded(np.zeros((len(corpus.lexicon.tags), sizes.max())))
    for (symbol, annotation, rule, entry), count in annotator.events().items():
        (entries[entry] if rule == WORD else uses[rule])[kept[symbol][annotation]] += count
    # A tag's rarest annotations share substate 0, which must be able to produce every word.
    entries[:, 0] += entries.sum(axis=1) * 1e-4

    parents, overall = corpus.backbone.rules[:, 0], uses.sum(axis=1)
    uses += (RULE_PRIOR * overall / np.maximum(np.bincount(parents, overall)[parents], 1))[:, None]
    cells = []
    for rule in np.flatnonzero(overall).tolist():
        parent, left, right = annotator.rules[rule]
        for annotation, x in kept[parent].items():
            on_left, on_right = annotator.below(annotation, rule)
            cells.append((rule, x, kept[left][on_left], kept[right][on_right]))
    table = np.array(cells)
    rules, children, row = distinct_rows(table[:, 0], table[:, 2:])
    rows = padded(np.zeros((len(rules), sizes.max())))
    rows[row, table[:, 1]] = uses[table[:, 0], table[:, 1]]
    return Counts(corpus, sizes, rules, children, rows, entries).estimate(WORD_SMOOTHING)
