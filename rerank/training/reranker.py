"""Trains a `Reranker` on n-best lists and their gold trees."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
from tqdm import tqdm

from rerank.base.errors import InputError
from rerank.features.differences import factorised, telling_features
from rerank.features.extraction import FeatureFunction, Parts, extract, feature_names, function_name
from rerank.features.families import FAMILIES, checked_families
from rerank.features.index import FeatureIndex
from rerank.features.support import supported
from rerank.learn.calibration import fit_temperature
from rerank.learn.groups import Groups
from rerank.learn.linear import fit_tuned
from rerank.learn.loglinear import fit_loglinear
from rerank.learn.sparse import Sparse
from rerank.parallel.ordering import ordered_map
from rerank.ranking.reranker import Reranker, dense_matrix
from rerank.scoring.brackets import candidate_counts, f1
from rerank.trees.flat import FlatTree, NBest

Example = tuple[FlatTree, NBest]
Outcome = TypeVar("Outcome")

MIN_SUPPORT = 5  # sentences in which a feature must tell candidates apart
MAX_FEATURES = 500_000  # unless a preset says otherwise; about four bytes each in a model file
NAMED_FEATURES = 1000
MARGIN = 0.5  # by which a best candidate should win, for each bracket error that it avoids


@dataclass(frozen=True)
class Extractor:
    """Runs the chosen features over many lists."""

    families: tuple[str, ...]
    functions: tuple[FeatureFunction, ...] = ()
    jobs: int = 1
    progress: bool = False

    def index(self, examples: Sequence[Example]) -> FeatureIndex:
        telling = self._over(examples, telling_features, "counting features")
        return FeatureIndex.of(supported(telling, MIN_SUPPORT))

    def matrices(self, examples: Sequence[Example], index: FeatureIndex) -> tuple[Sparse, Sparse]:
        """(features, uses), as `Groups` takes them."""

        def blocks(parts: Parts, candidates: int) -> list[Sparse]:
            return [Sparse(*block) for block in factorised(parts, candidates, index)]

        uses, features = zip(*self._over(examples, blocks, "extracting features"), strict=True)
        return Sparse.stack(features), Sparse.stack(uses, diagonal=True)

    def _over(
        self, examples: Sequence[Example], function: Callable[[Parts, int], Outcome], title: str
    ) -> Iterator[Outcome]:
        def run(start: int) -> list[Outcome]:
            lists = [examples[number][1] for number in range(start, min(start + 32, len(examples)))]
            return [function(extract(nbest, self.families, self.functions), len(nbest)) for nbest in lists]

        bar = tqdm(desc=title, total=len(examples), unit=" lists", disable=not self.progress, leave=False)
        with ThreadPoolExecutor(self.jobs) as pool, bar:
            for batch in ordered_map(pool, run, range(0, len(examples), 32), 2 * self.jobs):
                bar.update(len(batch))
                yield from batch


class Task:
    """Lists in the form that learners take, with each candidate's bracket counts."""

    def __init__(
        self,
        examples: Sequence[Example],
        dense: np.ndarray,
        features: Sparse | None = None,
        uses: Sparse | None = None,
    ) -> None:
        counts = [candidate_counts(gold, nbest) for gold, nbest in examples]
        scores = [2 * count[:, 0] / np.maximum(count[:, 1] + count[:, 2], 1) for count in counts]
        best = np.concatenate([score == score.max() for score in scores])
        self.counts = np.concatenate(counts)
        errors = self.counts[:, 1] + self.counts[:, 2] - 2 * self.counts[:, 0]
        bounds = np.cumsum([0, *map(len, counts)])
        features = Sparse.empty(len(dense)) if features is None else features
        self.groups = Groups(features, bounds, best, uses, dense, MARGIN * errors)

    def f1(self, scores: np.ndarray) -> float:
        return float(f1(self.counts[self.groups.winners(scores)].sum(axis=0)))

    def quality(self, weights: np.ndarray) -> float:
        return self.f1(self.groups.scores(weights))


def shared_columns(examples: Iterable[Example]) -> tuple[str, ...]:
    return tuple(sorted(set.intersection(*(set(nbest.scores) for _, nbest in examples))))


def dense_rows(examples: Sequence[Example], columns: Sequence[str]) -> np.ndarray:
    return np.concatenate([dense_matrix(nbest, columns) for _, nbest in examples])


def train_reranker(
    examples: Sequence[Example],
    dev: Sequence[Example],
    *,
    learner: str = "lbfgs",
    families: Iterable[str] = FAMILIES,
    functions: Sequence[FeatureFunction] = (),
    seed: int = 0,
    jobs: int = 1,
    max_features: int = MAX_FEATURES,
    progress: bool = False,
) -> Reranker:
    """Fit on `examples`, whose lists should be jackknifed. Tune the penalty and the temperature on `dev`."""
    if not len(examples) or not len(dev):
        raise InputError("a reranker needs at least one list to train on and one to tune on")
    if len(set(map(function_name, functions))) < len(functions):
        raise InputError("feature functions must have different names, since the model records them")
    extractor = Extractor(checked_families(families), tuple(functions), jobs, progress)
    columns, index = shared_columns(examples), extractor.index(examples)
    training, tuning = (
        Task(lists, dense_rows(lists, columns), *extractor.matrices(lists, index))
        for lists in (examples, dev)
    )
    with tqdm(desc="fitting the reranker", unit=" fits", disable=not progress, leave=False) as bar:

        def quality(weights: np.ndarray) -> float:
            score = tuning.quality(weights)
            bar.set_postfix_str(f"dev F1 {score:.2f}", refresh=False)
            bar.update()
            return score

        weights = fit_tuned(training.groups, quality, learner, seed=seed, jobs=jobs).weights
    weights[: len(index)] = pruned(weights[: len(index)], training.groups.features, max_features)
    kept = np.flatnonzero(weights[: len(index)])
    strongest = np.sort(np.argsort(-np.abs(weights[kept]), kind="stable")[:NAMED_FEATURES])
    names = _names(kept[strongest], examples, training.groups, extractor, index)
    return Reranker(
        extractor.families,
        extractor.functions,
        FeatureIndex(index.keys[kept]),
        weights[kept].astype(np.float16),
        1.0,
        columns,
        weights[len(index) :].copy(),
        fit_temperature(tuning.groups, tuning.groups.scores(weights)),
        dict(zip(strongest.tolist(), names, strict=True)),
    )


def refit_columns(reranker: Reranker, held_out: Sequence[Example]) -> Reranker:
    """Fit one weight for the sparse total and one for each of these lists' columns, and calibrate again.

    This admits a scorer that is too dear to jackknife. Neither it nor the reranker may have seen `held_out`.
    """
    columns = shared_columns(held_out)
    sparse = np.concatenate([reranker.sparse_score(nbest) for _, nbest in held_out])
    groups = Task(held_out, np.column_stack((sparse, dense_rows(held_out, columns)))).groups
    weights = fit_loglinear(groups, tolerance=1e-7)
    temperature = fit_temperature(groups, groups.scores(weights))
    return replace(
        reranker,
        scale=float(weights[0]),
        columns=columns,
        column_weights=weights[1:],
        temperature=temperature,
    )


def pruned(weights: np.ndarray, features: Sparse, most: int) -> np.ndarray:
    """Weights rounded to float16, and all set to 0 but the `most` that move the training scores most."""
    support = np.zeros(len(weights), np.int64)
    np.add.at(support, features.indices, 1)
    limit = np.finfo(np.float16).max
    rounded = weights.clip(-limit, limit).astype(np.float16)
    rounded[np.argsort(-(weights**2) * support, kind="stable")[most:]] = 0
    return rounded


def _names(
    columns: np.ndarray,
    examples: Sequence[Example],
    groups: Groups,
    extractor: Extractor,
    index: FeatureIndex,
) -> list[str]:
    """A hash cannot be inverted, so find for each column a list in which it fires."""
    wanted = np.zeros(len(index), bool)
    wanted[columns] = True
    entries = np.flatnonzero(wanted[groups.features.indices])
    entries = entries[np.unique(groups.features.indices[entries], return_index=True)[1]]
    patterns = np.searchsorted(groups.features.indptr, entries, side="right") - 1
    row_of = np.empty(len(groups.features), np.int32)
    row_of[groups.uses.indices] = np.repeat(
        np.arange(len(groups.uses), dtype=np.int32), np.diff(groups.uses.indptr)
    )
    by_list = defaultdict(list)
    for column, row in zip(columns.tolist(), row_of[patterns].tolist(), strict=True):
        by_list[int(np.searchsorted(groups.bounds, row, side="right")) - 1].append(column)
    names: dict[int, str] = {}
    for number, here in by_list.items():
        nbest = examples[number][1]
        parts = extract(nbest, extractor.families, extractor.functions)
        firings = (index.columns(parts.hashes) == np.array(here)[:, None]).argmax(axis=1)
        found = feature_names(nbest, extractor.families, extractor.functions, parts, firings)
        names.update(zip(here, found, strict=True))
    return [names[column] for column in columns.tolist()]
