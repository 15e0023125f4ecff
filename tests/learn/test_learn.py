import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from itertools import islice

import numpy as np
import pytest
from scipy import sparse
from scipy.special import logsumexp

from rerank.learn.calibration import calibration_error, fit_temperature
from rerank.learn.groups import Groups
from rerank.learn.linear import LEARNERS, fit_tuned
from rerank.learn.loglinear import fit_loglinear, loss_gradient
from rerank.learn.mlp import MLP
from rerank.learn.online import fit_sgd, perceptron_epochs
from rerank.learn.sparse import Sparse


def as_sparse(array):
    return Sparse.of(sparse.csr_array(np.asarray(array, dtype=float)))


def ragged(seed, count=30):
    """Groups of 1 to 6 rows over shared parts, with any number of best rows, and their whole row matrix."""
    random = np.random.default_rng(seed)
    sizes = random.integers(1, 7, count)
    uses = [random.integers(-1, 2, (size, random.integers(0, 5))) for size in sizes]
    features = [random.poisson(0.4, (block.shape[1], 8)) for block in uses]
    rows = sizes.sum()
    groups = Groups(
        Sparse.stack([as_sparse(block) for block in features]),
        np.cumsum([0, *sizes]),
        random.random(rows) < 0.4,
        Sparse.stack([as_sparse(block) for block in uses], diagonal=True),
        random.normal(size=(rows, 2)),
        random.random(rows),
    )
    products = np.vstack([left @ right for left, right in zip(uses, features, strict=True)])
    return groups, np.hstack([products, groups.dense])


def plain_loss(groups, scores):
    cuts = groups.bounds[1:-1]
    pairs = zip(np.split(scores + groups.cost, cuts), np.split(groups.best, cuts), strict=True)
    return sum(logsumexp(group) - logsumexp(group[best]) for group, best in pairs if best.any())


def labelled(seed, count=300):
    """Three classes, decided by the first four of ten inputs: (inputs, labels, groups)."""
    random = np.random.default_rng(seed)
    inputs = random.normal(size=(count, 10)).astype(np.float32).astype(float)
    truth = np.array([[3, -3, 0], [0, 3, -3], [-3, 0, 3], [2, 0, -2]])
    labels = (inputs[:, :4] @ truth + random.gumbel(size=(count, 3))).argmax(axis=1)
    rows = as_sparse(np.kron(inputs, np.eye(3)))
    return inputs, labels, Groups(rows, np.arange(count + 1) * 3, np.eye(3)[labels].ravel())


@pytest.mark.parametrize("seed", range(3))
def test_scores_winners_and_probabilities_match_the_whole_matrix(seed):
    groups, matrix = ragged(seed)
    weights = np.random.default_rng(seed).normal(size=10)
    assert groups.scores(weights) == pytest.approx(matrix @ weights)
    scores = np.round(matrix @ weights) * 500  # ties, and numbers too large for exp
    pieces = np.split(scores, groups.bounds[1:-1])
    assert (groups.winners(scores) - groups.bounds[:-1]).tolist() == [piece.argmax() for piece in pieces]
    expected = np.concatenate([np.exp(piece - logsumexp(piece)) for piece in pieces])
    assert groups.probabilities(scores) == pytest.approx(expected)


@pytest.mark.parametrize("size", [1, 300])
def test_gradient_equals_finite_differences(size):
    groups, matrix = ragged(size)
    random = np.random.default_rng(0)
    weights, ridge = random.normal(size=10) * size, random.random(10) / size

    def expected(w):
        return plain_loss(groups, matrix @ w) + ridge @ w**2

    with ThreadPoolExecutor(1) as pool:
        loss, gradient = loss_gradient(groups.arrays, groups.informative, ridge, pool, weights)
    assert loss == pytest.approx(expected(weights))
    slopes = [(expected(weights + step) - expected(weights - step)) / 2e-5 for step in np.eye(10) * 1e-5]
    assert gradient == pytest.approx(slopes, abs=1e-4)


def test_l2_equals_scikit_learn():
    from sklearn.linear_model import LogisticRegression

    inputs, labels, groups = labelled(0)
    theirs = LogisticRegression(C=1 / (2 * 1.5), fit_intercept=False, tol=1e-10).fit(inputs, labels)
    ours = fit_loglinear(groups, l2=1.5, tolerance=1e-12)
    assert ours == pytest.approx(theirs.coef_.T.ravel(), abs=1e-4)


def test_l1_meets_the_conditions_for_a_minimum():
    groups = labelled(1)[2]
    scale = np.linspace(0.5, 2, 30)
    weights = fit_loglinear(groups, l2=0, l1=4, scale=scale, tolerance=1e-12)
    with ThreadPoolExecutor(1) as pool:
        gradient = loss_gradient(groups.arrays, groups.informative, np.zeros(30), pool, weights)[1]
    used = weights != 0
    assert 4 <= used.sum() <= 15
    assert gradient[used] == pytest.approx(-4 * (scale * np.sign(weights))[used], abs=1e-3)
    assert (np.abs(gradient[~used]) <= 4 * scale[~used] + 1e-3).all()


def test_sgd_comes_close_to_the_batch_l1_fit():
    groups = labelled(1)[2]

    def loss(weights):
        return plain_loss(groups, groups.scores(weights)) + 4 * np.abs(weights).sum()

    online = fit_sgd(groups, l1=4, epochs=40)
    assert loss(online) < 1.02 * loss(fit_loglinear(groups, l2=0, l1=4))
    assert (online == 0).sum() >= 10


def test_perceptron_averages_the_weights_of_every_step():
    inputs, labels, groups = labelled(2, count=40)
    matrix = np.kron(inputs, np.eye(3)).reshape(40, 3, 30)
    random = np.random.default_rng(7)
    weights, history = np.zeros(30), []
    for group in np.concatenate([random.permutation(40) for _ in range(3)]):
        scores, right = matrix[group] @ weights, labels[group]
        rival = max((scores[row], row) for row in range(3) if row != right)[1]
        if scores[rival] >= scores[right]:
            weights = weights + matrix[group, right] - matrix[group, rival]
        history.append(weights)
    assert next(islice(perceptron_epochs(groups, seed=7), 2, None)) == pytest.approx(np.mean(history, axis=0))


def test_threads_do_not_change_a_bit():
    groups = ragged(4, count=200)[0]
    assert np.array_equal(fit_loglinear(groups, jobs=1), fit_loglinear(groups, jobs=3))


@pytest.mark.parametrize("learner", LEARNERS)
def test_units_of_dense_columns_do_not_matter(learner):
    inputs, labels, plain = labelled(3, count=100)
    dense = np.column_stack([np.kron(inputs[:, :4], np.eye(3)), np.full(300, 0.1)])
    scores = []
    for columns in (dense, dense * 1024 - 4096):
        groups = Groups(Sparse.empty(300), plain.bounds, plain.best, dense=columns)
        scores.append(groups.probabilities(groups.scores(fit_tuned(groups, lambda _: 0, learner).weights)))
    assert scores[0] == pytest.approx(scores[1], abs=0.01)
    assert plain.accuracy(scores[0]) > 0.8  # the labels are noisy


@pytest.mark.parametrize("learner", LEARNERS)
def test_tuning_returns_the_best_fit_that_it_saw(learner):
    train, dev = labelled(4)[2], labelled(5)[2]
    seen = []

    def quality(weights):
        seen.append(dev.accuracy(dev.scores(weights)))
        return seen[-1]

    tuned = fit_tuned(train, quality, learner)
    assert tuned.quality == max(seen) == dev.accuracy(dev.scores(tuned.weights)) > 0.85


def test_tuning_stops_once_quality_keeps_falling():
    qualities = iter([1, 3, 2, 4, 3, 3, 9])
    assert fit_tuned(labelled(4)[2], lambda _: next(qualities))[1:] == (3.0, 4)


@pytest.mark.parametrize("learner", LEARNERS)
def test_nothing_to_learn_gives_zero_weights(learner):
    groups = Groups(as_sparse(np.eye(3)), [0, 1, 3], [True, False, False], dense=np.ones((3, 1)))
    assert not fit_tuned(groups, lambda _: 0, learner).weights.any()


def test_backpropagation_equals_finite_differences():
    groups = ragged(5, count=6)[0]
    model = MLP.train(groups, hidden=4, epochs=2)
    total = [0, 0, 0]
    for group in groups.informative:
        moved = deepcopy(model)
        moved.step(groups, group, 1.0)
        for k, name in enumerate(["inputs", "bias", "outputs"]):
            total[k] = total[k] + getattr(model, name) - getattr(moved, name)
    for array, gradient in zip([model.inputs, model.bias, model.outputs], total, strict=True):
        for index in np.ndindex(array.shape):
            losses, value = [], array[index]
            for shift in (2e-4, -2e-4, 0):
                array[index] = value + shift
                losses.append(plain_loss(groups, model.scores(groups)))
            assert gradient[index] == pytest.approx((losses[0] - losses[1]) / 4e-4, abs=5e-3)


def test_only_the_mlp_learns_exclusive_or():
    bits = np.random.default_rng(0).integers(0, 2, (200, 2))
    rows = np.kron(np.hstack([bits, 1 - bits]), np.eye(2))
    groups = Groups(as_sparse(rows), np.arange(201) * 2, np.eye(2)[bits[:, 0] ^ bits[:, 1]].ravel())
    assert groups.accuracy(MLP.train(groups).scores(groups)) == 1
    assert groups.accuracy(groups.scores(fit_loglinear(groups))) < 0.85


def test_temperature_undoes_overconfidence():
    random = np.random.default_rng(0)
    scores = random.normal(size=(4000, 4)) * 2
    best = np.eye(4)[(scores + random.gumbel(size=scores.shape)).argmax(axis=1)].ravel()
    groups, inflated = Groups(Sparse.empty(16000), np.arange(4001) * 4, best), scores.ravel() * 5
    temperature, winners = fit_temperature(groups, inflated), groups.winners(inflated)
    assert temperature == pytest.approx(5, rel=0.1)
    before, after = (groups.probabilities(inflated / t)[winners] for t in (1, temperature))
    assert calibration_error(after, best[winners]) < 0.03 < 0.2 < calibration_error(before, best[winners])


def test_calibration_error_weighs_bins_by_their_size():
    confidence, correct = np.array([0.25, 0.25, 0.9, 1.0]), np.array([True, False, True, False])
    assert calibration_error(confidence, correct) == pytest.approx(0.5 * 0.25 + 0.5 * 0.45)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Sparse([0, 2], [0], [1], 1), "indptr"),
        (lambda: Sparse([0, 1], [3], [1], 3), "column index"),
        (lambda: Groups(Sparse.empty(2), [0, 3]), "bounds"),
        (lambda: Groups(Sparse.empty(2), [0, 0, 2]), "empty group"),
        (lambda: Groups(Sparse.empty(2), [0, 2], best=[True]), "2 rows"),
        (lambda: Groups(Sparse.empty(2), [0, 3], uses=Sparse.identity(3)), "2 parts"),
        (lambda: Groups(Sparse.empty(1), [0, 1], dense=[[-np.inf]]), "finite"),
        (lambda: Groups(Sparse.identity(2), [0, 2]).scores(np.zeros(1)), "2 weights"),
        (lambda: fit_sgd(labelled(0)[2], scale=np.ones(2)), "30 sparse features"),
        (lambda: fit_tuned(labelled(0)[2], len, "svm"), "unknown learner"),
    ],
)
def test_bad_arguments_are_refused(build, message):
    with pytest.raises(ValueError, match=message):
        build()


def test_scipy_sparse_and_optimize_are_not_imported():
    code = "import sys, rerank.learn.linear, rerank.learn.mlp; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split()
    assert "rerank.learn.mlp" in loaded
    assert not {"scipy.sparse", "scipy.optimize"} & set(loaded)
