"""The two ways to open the steps that a forest is built from: the grammar's own chart, or a guide."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Protocol

import numpy as np

from rerank.base.batching import bounds_of
from rerank.grammar.backbone import Backbone
from rerank.search.chart import NO_GATES, ChartGrammar, OpenSteps, open_steps
from rerank.search.forest import Joins
from rerank.search.guide import Guidance, StepClasses, guided_steps
from rerank.search.sentences import Sentences

Widenings = Sequence[tuple[float, float]]  # added to the beam in turn, each up to so many words
SHORT_SENTENCE = 60  # words; the widest beam would take too long on more
_NO_STEPS = OpenSteps(np.empty((0, 3), np.int32), np.empty(0, np.float32), np.empty(0, np.float32))


class Margins(NamedTuple):
    """With a beam of width w, a pass keeps what has a log posterior above -(w + its margin)."""

    tags: float = -2.0
    steps: float = 0.0
    edges: float = 2.0
    coarser: float = -1.0
    finest: float = -1.5
    guided_steps: float = -3.0
    guided_edges: float = 2.0


class Opened(NamedTuple):
    steps: OpenSteps
    first_step: np.ndarray  # int32 (sentences + 1,)
    cutoffs: np.ndarray  # float64 (sentences,): the least estimated log posterior of an edge
    hopeless: Sequence[bool] = ()  # for which sentences no wider beam would help


class Opener(Protocol):
    widenings: ClassVar[Widenings]
    words_at_once: ClassVar[float]  # so that their forests stay in the processor's cache

    @property
    def joins(self) -> Joins: ...

    def span_thresholds(self, beams: np.ndarray) -> np.ndarray:
        """How likely a span must be for the guide's scores of it to be needed."""

    def open(self, sentences: Sentences, guidance: Guidance | None) -> Opened: ...


@dataclass(frozen=True)
class ChartOpener:
    """It can reach every tree, and it knows what surprising constraints leave likely."""

    backbone: Backbone
    margins: Margins
    grammar: ChartGrammar
    joins: Joins
    widenings: ClassVar[Widenings] = (0, math.inf), (4, math.inf), (12, math.inf), (60, SHORT_SENTENCE)
    words_at_once: ClassVar[float] = 250

    @classmethod
    def of(cls, backbone: Backbone, margins: Margins, rule_probabilities: np.ndarray) -> "ChartOpener":
        with np.errstate(divide="ignore"):
            joins = Joins.of(backbone, np.log(rule_probabilities))
        return cls(backbone, margins, ChartGrammar.of(backbone, rule_probabilities), joins)

    def span_thresholds(self, beams: np.ndarray) -> np.ndarray:
        return np.zeros(len(beams))

    def open(self, sentences: Sentences, guidance: Guidance | None) -> Opened:
        firsts, weights = sentences.first_word.tolist(), np.exp(sentences.log_weights)
        shares = sentences.shares / sentences.shares.max(axis=1, keepdims=True)
        found = [
            self._steps(sentences, weights[first:last], shares[first:last], beam)
            for first, last, beam in zip(firsts, firsts[1:], sentences.beams.tolist(), strict=False)
        ]
        each = [steps or _NO_STEPS for steps in found]
        for first, steps in zip(firsts[1:], each[1:], strict=False):
            steps.places[:, :2] += first
        steps = OpenSteps(*map(np.concatenate, zip(*each, strict=True)))
        first_step, hopeless = bounds_of(len(one.places) for one in each), [one is None for one in found]
        return Opened(steps, first_step, -sentences.beams - self.margins.edges, hopeless)

    def _steps(
        self, sentences: Sentences, weights: np.ndarray, shares: np.ndarray, beam: float
    ) -> OpenSteps | None:
        constraints, threshold = sentences.constraints, math.exp(-beam - self.margins.steps)
        gates = constraints.gates(self.backbone, len(weights)) if constraints.spans else NO_GATES
        for least_share in (math.exp(-beam - self.margins.tags), 0):
            open_tags = constraints.open_tags(shares >= least_share)
            if steps := open_steps(self.grammar, weights * open_tags, gates, threshold):
                return steps
        return None


@dataclass(frozen=True)
class GuidedOpener:
    """It opens far fewer steps, and takes no time that grows with the cube of the length."""

    backbone: Backbone
    margins: Margins
    classes: StepClasses
    joins: Joins
    widenings: ClassVar[Widenings] = (0, math.inf), (4, math.inf)
    words_at_once: ClassVar[float] = math.inf

    @classmethod
    def of(
        cls, backbone: Backbone, margins: Margins, rule_probabilities: np.ndarray, classes: StepClasses
    ) -> "GuidedOpener":
        return cls(
            backbone, margins, classes, Joins.of(backbone, np.where(rule_probabilities > 0, 0, -np.inf))
        )

    def span_thresholds(self, beams: np.ndarray) -> np.ndarray:
        return np.exp(-beams - self.margins.guided_steps)

    def open(self, sentences: Sentences, guidance: Guidance | None) -> Opened:
        assert guidance
        steps, first_step = guided_steps(self.classes, guidance, -sentences.beams - self.margins.guided_steps)
        cutoffs = -sentences.beams - self.margins.guided_edges
        if not sentences.constraints:
            return Opened(steps, first_step, cutoffs)
        obeying = sentences.constraints.among(steps, self.backbone, len(sentences.entries))
        steps = obeying or _NO_STEPS
        return Opened(steps, bounds_of([len(steps.places)]), cutoffs, [obeying is None])
