"""The beam search, pass by pass: open steps, a forest, finer grammars, and the k best trees."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from rerank.base.batching import owners_of, runs_of
from rerank.grammar.backbone import UNSEEN_LOG_PROBABILITY, Backbone
from rerank.grammar.hypergraph import ITEM_END, ITEM_START, Forests, Hypergraph
from rerank.grammar.inside_outside import edge_posteriors, log_probabilities
from rerank.grammar.lexicon import Lexicon
from rerank.grammar.substates import Grammar
from rerank.search import head_words
from rerank.search.constraints import UNCONSTRAINED, Constraints
from rerank.search.edge_scores import EDGE_COLUMNS, edge_scores, looked_up
from rerank.search.fallback import flat_parse
from rerank.search.forest import build_forests, pruned
from rerank.search.guide import RULED_OUT, Guidance, SpanScorer, StepClasses, guide_scores
from rerank.search.kbest import k_best, tree_sums
from rerank.search.openers import SHORT_SENTENCE, ChartOpener, GuidedOpener, Margins, Opener
from rerank.search.sentences import Sentences
from rerank.search.unbinarise import unbinarise
from rerank.search.unfold import unfold
from rerank.trees.batch import ListBatch, Lists
from rerank.trees.flat import NBest
from rerank.trees.scheme import PENN, Scheme

MAX_WORDS = 500
DEFAULT_BEAM = 11.0
WIDEST_WHEN_LONG = 30.0  # the widest beam for a sentence that is not short
FEW_WORDS = 16  # a guide leaves fewer words hardly a runner-up, so each word less widens its beam by 1
CHART_PHRASES = 60  # the most phrase labels for which a chart of MAX_WORDS fits in a quarter of a gigabyte


class Searched(NamedTuple):
    """The forests of one try at some of the sentences."""

    members: list[int]  # which sentences they are
    sentences: Sentences
    forests: Forests
    scores: np.ndarray  # float64 (columns, edges); k-best follows the first column
    guidance: Guidance | None


@dataclass(frozen=True)
class FirstStage:
    backbone: Backbone
    lexicon: Lexicon
    plain: Grammar  # unannotated
    coarser: list[Grammar]  # projections of the first grammar, which only prune
    grammars: list[Grammar]  # the product
    latent: bool  # if not, each tree has one derivation
    beam: float = DEFAULT_BEAM
    guide: SpanScorer | None = None
    guide_weight: float = 0.5  # of its scores, beside the grammar's log probabilities
    margins: Margins = Margins()

    def lists(
        self,
        sentences: Sequence[Sequence[str]],
        n: int,
        beam: float | None = None,
        constraints: Constraints = UNCONSTRAINED,
        scheme: Scheme = PENN,
    ) -> tuple[list[int], ListBatch | None]:
        """Up to n distinct trees for each sentence that has any, best first, and which sentences those are.

        Constraints are for a sentence that comes alone.
        """
        found, parts = [], []
        for searched in self.search(sentences, self.beam if beam is None else beam, constraints):
            found += [searched.members[k] for k in np.flatnonzero(searched.forests.has_parse)]
            parts.append(self._best_trees(searched, n, scheme))
        return found, ListBatch.of(parts) if parts else None

    def nbest(
        self,
        words: Sequence[str],
        n: int,
        beam: float | None = None,
        constraints: Constraints = UNCONSTRAINED,
    ) -> NBest | None:
        lists = self.lists([words], n, beam, constraints)[1]
        return next(lists.lists()) if lists else None

    def scores_of(self, lists: Lists) -> dict[str, np.ndarray]:
        """For any trees, the columns that they would have had in our own lists."""
        batch = ListBatch.of([lists])
        columns, is_left = (
            np.empty((len(self.columns), len(batch.owners))),
            np.ones(len(batch.sentences), bool),
        )
        for searched in self.search(batch.sentences, self.beam, UNCONSTRAINED) if self.latent else ():
            # A sentence that this try has failed on gets its scores later.
            chosen = np.flatnonzero(np.isin(batch.owners, searched.members))
            columns[:, chosen] = self._given_columns(batch.take(chosen), searched)
            is_left[searched.members] = ~searched.forests.has_parse
        if len(chosen := np.flatnonzero(is_left[batch.owners])):
            columns[:, chosen] = self._given_columns(batch.take(chosen), None)
        return dict(zip(self.columns, columns, strict=True))

    def fallback(self, words: Sequence[str], constraints: Constraints = UNCONSTRAINED) -> NBest:
        return flat_parse(self.backbone, self.lexicon, self._usual_clause, words, constraints)

    @cached_property
    def columns(self) -> list[str]:
        """The names of the scores that each candidate carries."""
        others = [f"logprob_{number}" for number in range(2, len(self.grammars) + 1)]
        guided = ["network"] * bool(self.guide) + [head_words.COLUMN] * self._has_arcs
        return ["logprob", *others, *EDGE_COLUMNS * self.latent, *guided]

    @property
    def _has_arcs(self) -> bool:
        return bool(self.guide and self.guide.has_arcs)

    @property
    def max_words(self) -> int:
        return int(MAX_WORDS * min(1, math.sqrt(CHART_PHRASES / len(self.backbone.phrases))))

    @property
    def ranking(self) -> str:
        """The column that orders a list."""
        return "max_rule" if self.latent else "logprob"

    def search(
        self, sentences: Sequence[Sequence[str]], beam: float, constraints: Constraints
    ) -> Iterator[Searched]:
        """Each opener in turn, with ever wider beams, gets the sentences that have no parse yet."""
        lengths = list(map(len, sentences))
        unparsed = {k for k, length in enumerate(lengths) if 0 < length <= self.max_words}
        for opener in self._openers():
            hopeless: set[int] = set()
            for wider, longest in opener.widenings:
                waiting = [k for k in sorted(unparsed - hopeless) if lengths[k] <= longest]
                for run in runs_of([lengths[k] for k in waiting], opener.words_at_once):
                    members = waiting[run]
                    beams = [self._beam_for(lengths[k], beam) + wider for k in members]
                    some = Sentences.of(self.lexicon, [sentences[k] for k in members], beams, constraints)
                    thresholds = opener.span_thresholds(some.beams)
                    guidance = self.guide.score(some.words, thresholds) if self.guide else None
                    opened = opener.open(some, guidance)
                    hopeless.update(compress(members, opened.hopeless))
                    forests, scores = self._refine(
                        build_forests(opener.joins, *opened[:3], some), guidance, some.beams
                    )
                    if len(forests.graph.items):
                        unparsed.difference_update(compress(members, forests.has_parse))
                        yield Searched(members, some, forests, scores, guidance)
            if not unparsed:
                return

    def _openers(self) -> Iterator[Opener]:
        if self.guide:
            yield self._guided_opener
        yield self._chart_opener

    def _beam_for(self, words: int, beam: float) -> float:
        if words > SHORT_SENTENCE:
            return min(beam, WIDEST_WHEN_LONG)
        return beam + max(FEW_WORDS - words, 0) if self.guide else beam

    def _refine(
        self, forests: Forests, guidance: Guidance | None, beams: np.ndarray
    ) -> tuple[Forests, np.ndarray]:
        """Prune with each finer grammar in turn, and score the edges that are left."""
        bonus, kept = forests.graph.bonus, np.arange(len(forests.graph.edges))
        if guidance:
            push = self.guide_weight * guide_scores(self._step_classes, guidance, forests.graph)
            forests = _with_bonus(forests, bonus + push.astype(np.float32))
        passes = [(grammar, self.margins.coarser) for grammar in self.coarser]
        for grammar, margin in [*passes, (self.grammars[0], self.margins.finest)]:
            thresholds = np.exp(-beams - margin)
            posteriors = edge_posteriors(forests, grammar, thresholds / 10)
            forests, source = pruned(forests, posteriors, thresholds)
            kept = kept[source]
        if not self.latent:
            return unfold(_with_bonus(forests, bonus[kept]), self.grammars[0])
        others = [edge_posteriors(forests, grammar, thresholds / 1000) for grammar in self.grammars[1:]]
        scores = edge_scores(
            forests.graph, np.array([posteriors[source], *others]), len(self.backbone.labels)
        )
        return _with_bonus(forests, bonus[kept]), scores

    def _best_trees(self, searched: Searched, n: int, scheme: Scheme) -> ListBatch:
        _, sentences, forests, scores, guidance = searched
        trees, roots, first_root, source = k_best(forests, scores[0], n)
        guided = guide_scores(self._step_classes, guidance, trees) if guidance else None
        columns = self._columns(trees, roots, scores.take(source, axis=1), guided)
        order = np.lexsort((-columns[self.columns.index(self.ranking)], owners_of(first_root)))
        lists = ListBatch(
            list(compress(sentences.words, forests.has_parse)),
            self.backbone.labels,
            *unbinarise(self.backbone, trees, roots[order]),
            np.unique(first_root),
            dict(zip(self.columns, columns.take(order, axis=1), strict=False)),
            scheme,
        )
        if guidance and self._has_arcs:
            first_word = sentences.first_word[:-1][forests.has_parse]
            lists.scores[head_words.COLUMN] = head_words.head_word_scores(lists, first_word, guidance[-1])
        return lists

    def _given_columns(self, lists: ListBatch, searched: Searched | None) -> np.ndarray:
        trees, roots = self.backbone.derive(lists, *self.lexicon.look_up(lists.sentences)[:2])
        if searched is None:
            columns = self._columns(trees, roots, np.zeros((len(EDGE_COLUMNS), len(trees.edges))), None)
            return np.vstack([columns, *[np.zeros(len(roots))] * self._has_arcs])
        guided = guide_scores(self._step_classes, searched.guidance, trees) if searched.guidance else None
        if self.guide and guided is not None and RULED_OUT in guided:
            # A guide rounds by which spans are open, so only sentences that lack one get them all.
            owners = np.searchsorted(lists.first_word, trees.items[:, ITEM_START], "right") - 1
            lacking = np.isin(owners, owners[guided == RULED_OUT])
            unpruned = self.guide.score(lists.sentences, np.zeros(len(lists.sentences)))
            guided[lacking] = guide_scores(self._step_classes, unpruned, trees)[lacking]
        columns = self._columns(
            trees, roots, looked_up(searched.forests.graph, searched.scores, trees), guided
        )
        if not (searched.guidance and self._has_arcs):
            return columns
        return np.vstack(
            [columns, head_words.head_word_scores(lists, lists.first_word, searched.guidance[-1])]
        )

    def _columns(
        self, trees: Hypergraph, roots: np.ndarray, scores: np.ndarray, guided: np.ndarray | None
    ) -> np.ndarray:
        """float64 (columns, trees), from the scores of their edges."""
        lengths = trees.items[roots, ITEM_END] - trees.items[roots, ITEM_START]
        floor = 10 * UNSEEN_LOG_PROBABILITY * lengths  # for a tree of probability 0
        logprobs = [np.maximum(log_probabilities(trees, grammar, roots), floor) for grammar in self.grammars]
        additive = scores[: len(EDGE_COLUMNS) * self.latent]
        if self.guide:
            additive = np.vstack([additive, np.zeros(len(trees.edges)) if guided is None else guided])
        return np.vstack([*logprobs, tree_sums(trees, roots, additive)])

    @cached_property
    def _rule_probabilities(self) -> np.ndarray:
        return np.bincount(self.plain.row_rules, self.plain.weights[:, 0], len(self.backbone.rules))

    @cached_property
    def _chart_opener(self) -> ChartOpener:
        return ChartOpener.of(self.backbone, self.margins, self._rule_probabilities)

    @cached_property
    def _guided_opener(self) -> GuidedOpener:
        return GuidedOpener.of(self.backbone, self.margins, self._rule_probabilities, self._step_classes)

    @cached_property
    def _step_classes(self) -> StepClasses:
        assert self.guide
        return StepClasses.of(self.backbone, self.guide)

    @cached_property
    def _usual_clause(self) -> int:
        """The phrase that the root most often has as its only child, or else the root."""
        backbone, weights = self.backbone, np.zeros(len(self.backbone.labels))
        for chain, probability in zip(
            backbone.chains, self._rule_probabilities[len(backbone.binary) :], strict=True
        ):
            weights[chain[1]] += probability * (chain[0] == backbone.root and chain[1] >= len(backbone.tags))
        return int(weights.argmax()) if weights.any() else backbone.root

    def state(self) -> dict[str, Any]:
        """Everything but the guide, which is saved by its owner."""
        return {
            "backbone": self.backbone.state(),
            "lexicon": self.lexicon.state(),
            "plain": self.plain.state(),
            "coarser": {str(k): grammar.state() for k, grammar in enumerate(self.coarser)},
            "grammars": {str(k): grammar.state() for k, grammar in enumerate(self.grammars)},
            "latent": self.latent,
            "beam": self.beam,
            "guide_weight": self.guide_weight,
        }

    @classmethod
    def from_state(cls, state: dict[str, Any], guide: SpanScorer | None = None) -> "FirstStage":
        backbone, lexicon = Backbone.from_state(state["backbone"]), Lexicon.from_state(state["lexicon"])
        plain = Grammar.from_state(state["plain"], backbone, lexicon)
        coarser, grammars = (
            [Grammar.from_state(saved[str(k)], backbone, lexicon) for k in range(len(saved))]
            for saved in (state["coarser"], state["grammars"])
        )
        if lexicon.tag_count != len(backbone.tags) or not grammars or not state["beam"] > 0:
            raise ValueError("the first stage's parts do not fit together")
        latent, beam, guide_weight = bool(state["latent"]), float(state["beam"]), float(state["guide_weight"])
        return cls(backbone, lexicon, plain, coarser, grammars, latent, beam, guide, guide_weight)


def _with_bonus(forests: Forests, bonus: np.ndarray) -> Forests:
    return Forests(forests.graph._replace(bonus=bonus), forests.first_item)
