"""The beam search, pass by pass: open steps, a forest, finer grammars, and the k best trees."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from rerank.grammar.backbone import UNSEEN_LOG_PROBABILITY, Backbone
from rerank.grammar.hypergraph import ITEM_END, Hypergraph
from rerank.grammar.inside_outside import edge_posteriors, log_probabilities
from rerank.grammar.lexicon import Lexicon
from rerank.grammar.substates import Grammar
from rerank.search.chart import NO_GATES, ChartGrammar, open_steps
from rerank.search.constraints import Constraints
from rerank.search.edge_scores import EDGE_COLUMNS, edge_scores, looked_up
from rerank.search.fallback import flat_parse
from rerank.search.forest import Joins, build_forest, pruned
from rerank.search.guide import RULED_OUT, SpanScorer, StepClasses, guide_scores, guided_steps
from rerank.search.kbest import k_best, tree_sums
from rerank.search.unbinarise import unbinarise
from rerank.search.unfold import unfold
from rerank.trees.flat import NBest

MAX_WORDS = 500
DEFAULT_BEAM = 11.0
UNCONSTRAINED = Constraints({}, [])
WIDENINGS = (0, 4, 12, 60)  # added to the beam in turn, until there is a parse
SHORT_SENTENCE = 60  # words; the widest beam would take too long on more
WIDEST_WHEN_LONG = 30.0  # the widest beam for a longer one
FEW_WORDS = 16  # a guide leaves fewer words hardly a runner-up, so each word less widens its beam by 1
CHART_PHRASES = 60  # the most phrase labels for which a chart of MAX_WORDS fits in a quarter of a gigabyte


class Margins(NamedTuple):
    """With a beam of width w, a pass keeps what has a log posterior above -(w + its margin)."""

    tags: float = -2.0
    steps: float = 0.0
    edges: float = 2.0
    coarser: float = -1.0
    finest: float = -1.5
    guided_steps: float = -3.0
    guided_edges: float = 2.0


class ScoredForest(NamedTuple):
    forest: Hypergraph
    scores: np.ndarray  # float64 (columns, edges); k-best follows the first column
    guidance: tuple[np.ndarray, ...] | None  # the guide's scores for the sentence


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

    def nbest(
        self,
        words: Sequence[str],
        n: int,
        beam: float | None = None,
        constraints: Constraints = UNCONSTRAINED,
    ) -> NBest | None:
        """Up to n distinct trees, best first, with their scores. None if the search finds no tree."""
        searched = self.search(words, self.beam if beam is None else beam, constraints)
        if searched is None:
            return None
        forest, scores, guidance = searched
        graph, roots, source = k_best(forest, scores[0], n)
        columns = self._columns(graph, roots, scores[:, source], guidance)
        order = np.argsort(-columns[self.ranking], kind="stable")
        nodes, bounds = unbinarise(self.backbone, graph, roots[order])
        return NBest(
            words, self.backbone.labels, nodes, bounds, {name: c[order] for name, c in columns.items()}
        )

    def rescored(self, nbest: NBest) -> NBest:
        """Any trees, with the columns that they would have had in our own list."""
        entries, log_weights, _ = (
            np.tile(table, (len(nbest), 1)) for table in self.lexicon.look_up(nbest.words)
        )
        graph, roots = self.backbone.derive(nbest.names, nbest.nodes, entries, log_weights)
        searched = self.search(nbest.words, self.beam, UNCONSTRAINED) if self.latent else None
        if searched is None:
            scores, guidance = np.zeros((len(EDGE_COLUMNS), len(graph.edges))), None
        else:
            scores = looked_up(searched.forest, searched.scores, graph)
            guidance = searched.guidance  # how a guide rounds depends on which spans are open
            if self.guide and guidance and RULED_OUT in self._guide_scores(guidance, graph):
                guidance = self.guide.score(nbest.words, 0)
        return replace(nbest, scores=nbest.scores | self._columns(graph, roots, scores, guidance))

    def fallback(self, words: Sequence[str], constraints: Constraints = UNCONSTRAINED) -> NBest:
        return flat_parse(self.backbone, self.lexicon, self._usual_clause, words, constraints)

    @cached_property
    def columns(self) -> list[str]:
        """The names of the scores that each candidate carries."""
        others = [f"logprob_{number}" for number in range(2, len(self.grammars) + 1)]
        return ["logprob", *others, *EDGE_COLUMNS * self.latent, *["network"] * bool(self.guide)]

    @property
    def max_words(self) -> int:
        return int(MAX_WORDS * min(1, math.sqrt(CHART_PHRASES / len(self.backbone.phrases))))

    @property
    def ranking(self) -> str:
        """The column that orders a list."""
        return "max_rule" if self.latent else "logprob"

    def search(self, words: Sequence[str], beam: float, constraints: Constraints) -> ScoredForest | None:
        if len(words) > self.max_words:
            return None
        if len(words) > SHORT_SENTENCE:
            beam = min(beam, WIDEST_WHEN_LONG)
        elif self.guide:
            beam += max(FEW_WORDS - len(words), 0)
        analyses = self.lexicon.look_up(words)
        if self.guide:
            for wider in WIDENINGS[:2]:
                guidance = self.guide.score(words, math.exp(-beam - wider - self.margins.guided_steps))
                forest = self._guided_forest(analyses, guidance, constraints, beam + wider)
                if forest is None:
                    break
                if searched := self._refine(forest, guidance, beam + wider):
                    return searched
        # Only the chart knows what surprising constraints leave likely, and it can always reach every tree.
        unpruned = self.guide.score(words, 0) if self.guide else None
        for wider in WIDENINGS if len(words) <= SHORT_SENTENCE else WIDENINGS[:-1]:
            charted = self._chart_forest(analyses, constraints, beam + wider)
            if charted is None:
                break
            if searched := self._refine(charted, unpruned, beam + wider):
                return searched
        return None

    def _chart_forest(
        self, analyses: tuple[np.ndarray, ...], constraints: Constraints, beam: float
    ) -> Hypergraph | None:
        """None if the grammar has no tree at all, so that no wider beam can help."""
        entries, log_weights, shares = analyses
        gates = constraints.gates(self.backbone, len(entries)) if constraints.spans else NO_GATES
        threshold, cutoff = math.exp(-beam - self.margins.steps), -beam - self.margins.edges
        for least_share in (math.exp(-beam - self.margins.tags), 0):
            open_tags = constraints.open_tags(shares >= shares.max(axis=1, keepdims=True) * least_share)
            if opened := open_steps(self._chart, np.exp(log_weights) * open_tags, gates, threshold):
                return build_forest(self._joins, opened, entries, log_weights, cutoff)
        return None

    def _guided_forest(
        self,
        analyses: tuple[np.ndarray, ...],
        guidance: tuple[np.ndarray, ...],
        constraints: Constraints,
        beam: float,
    ) -> Hypergraph | None:
        """None if the guide did not expect the constraints."""
        (entries, log_weights, _), (spans, marginal, _, chains, tags) = analyses, guidance
        likely = guided_steps(
            self._step_classes, spans, marginal, chains, tags, -beam - self.margins.guided_steps
        )
        opened = constraints.among(likely, self.backbone, len(entries))
        cutoff = -beam - self.margins.guided_edges
        return opened and build_forest(self._guided_joins, opened, entries, log_weights, cutoff)

    def _refine(
        self, forest: Hypergraph, guidance: tuple[np.ndarray, ...] | None, beam: float
    ) -> ScoredForest | None:
        """Prune with each finer grammar in turn, and score the edges that are left."""
        if not len(forest.items):
            return None
        guided = forest
        if guidance:
            push = self.guide_weight * self._guide_scores(guidance, forest)
            guided = forest._replace(bonus=forest.bonus + push.astype(np.float32))
        passes = [(grammar, self.margins.coarser) for grammar in self.coarser]
        kept = np.arange(len(forest.edges))
        for grammar, margin in [*passes, (self.grammars[0], self.margins.finest)]:
            threshold = math.exp(-beam - margin)
            posteriors = edge_posteriors(guided, grammar, threshold / 10)
            guided, source = pruned(guided, posteriors, threshold)
            if not len(source):
                return None
            kept = kept[source]
        forest = guided._replace(bonus=forest.bonus[kept])
        if not self.latent:
            forest, weights = unfold(forest, self.grammars[0])
            return ScoredForest(forest, weights[None], guidance)
        others = [edge_posteriors(guided, grammar, threshold / 1000) for grammar in self.grammars[1:]]
        scores = edge_scores(forest, np.array([posteriors[source], *others]), len(self.backbone.labels))
        return ScoredForest(forest, scores, guidance)

    def _columns(
        self,
        graph: Hypergraph,
        roots: np.ndarray,
        scores: np.ndarray,
        guidance: tuple[np.ndarray, ...] | None,
    ) -> dict[str, np.ndarray]:
        floor = 10 * UNSEEN_LOG_PROBABILITY * graph.items[-1, ITEM_END]  # for a tree of probability 0
        columns = [np.maximum(log_probabilities(graph, grammar, roots), floor) for grammar in self.grammars]
        if self.latent:
            columns += [tree_sums(graph, roots, column) for column in np.ascontiguousarray(scores)]
        if self.guide:
            steps = self._guide_scores(guidance, graph) if guidance else np.zeros(len(graph.edges))
            columns.append(tree_sums(graph, roots, steps))
        return dict(zip(self.columns, columns, strict=True))

    def _guide_scores(self, guidance: tuple[np.ndarray, ...], graph: Hypergraph) -> np.ndarray:
        spans, _, potential, chains, tags = guidance
        return guide_scores(self._step_classes, spans, potential, chains, tags, graph)

    @cached_property
    def _rule_probabilities(self) -> np.ndarray:
        return np.bincount(self.plain.row_rules, self.plain.weights[:, 0], len(self.backbone.rules))

    @cached_property
    def _chart(self) -> ChartGrammar:
        return ChartGrammar.of(self.backbone, self._rule_probabilities)

    @cached_property
    def _joins(self) -> Joins:
        with np.errstate(divide="ignore"):
            return Joins.of(self.backbone, np.log(self._rule_probabilities))

    @cached_property
    def _guided_joins(self) -> Joins:
        return Joins.of(self.backbone, np.where(self._rule_probabilities > 0, 0, -np.inf))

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
