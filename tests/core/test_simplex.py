"""Quantile fits from every kind of start, against the linear programme and against each other."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize

from robreg_core import _core

OUTCOMES = {
    "heavy": lambda mean, rng: mean + rng.standard_t(2, len(mean)),
    "fan": lambda mean, rng: mean + np.exp(mean / 2) * rng.normal(size=len(mean)),
    "ratings": lambda mean, rng: np.clip(np.round(mean / 2 + rng.normal(size=len(mean))), -2, 2),
    "floor": lambda mean, rng: np.maximum(mean + rng.normal(size=len(mean)), 1),
}
every_outcome = pytest.mark.parametrize("outcome", OUTCOMES)


def with_factors(n, outcome, numeric=2, seed=0):
    """The last level of the factor has three rows."""
    rng = np.random.default_rng([seed, n])
    level = np.r_[4, 4, 4, rng.integers(4, size=n - 3)]
    columns = [
        rng.normal(size=(n, numeric)),
        rng.integers(3, size=n),
        level[:, None] == [1, 2, 3, 4],
    ]
    x = np.column_stack(columns).astype(float)
    return x, OUTCOMES[outcome](x[:, : numeric + 2].sum(axis=1), rng)


def plain_fit(x, y, q, **model):
    fit = _core.fit(_core.Estimator("quantile", {"q": q}), _core.Data(x, y, **model))
    assert fit.converged
    return fit.coef


def assert_minimises(coef, z, y, q, weights=1):
    bounds = np.outer(weights * np.ones(len(y)), [q - 1, q])
    least = -optimize.linprog(-y, A_eq=z.T, b_eq=np.zeros(z.shape[1]), bounds=bounds).fun
    residuals = y - z @ coef
    assert np.sum(weights * residuals * (q - (residuals < 0))) == pytest.approx(least, rel=1e-9)


def with_ones(x):
    return np.column_stack([np.ones(len(x)), x])


@every_outcome
@pytest.mark.parametrize(("n", "numeric"), [(40, 0), (300, 0), (300, 2), (3000, 2)])
def test_a_replicate_is_the_plain_fit_of_its_rows_in_any_order(outcome, n, numeric):
    x, y = with_factors(n, outcome, numeric)
    quantiles = [0.5, 0.1, 0.75]
    (replicates,) = _core.resample([_core.prepare_quantiles(_core.Data(x, y), quantiles)], 30, 1)
    for b, replicate in enumerate(replicates):
        rows = np.random.default_rng(b).permutation(_core.resample_rows(n, 1, b, 0))
        if np.linalg.matrix_rank(with_ones(x[rows])) <= x.shape[1]:
            assert np.isnan(replicate).all()
            continue
        plain = [plain_fit(x[rows], y[rows], q) for q in quantiles]
        assert_allclose(replicate, np.ravel(plain), atol=1e-9)
        if b == 0:
            assert_minimises(plain[1], with_ones(x[rows]), y[rows], 0.1)


def test_counts_far_from_the_data_s_leave_the_band():
    x, y = with_factors(3000, "heavy")
    prepared = _core.prepare_quantiles(_core.Data(x, y), [0.5])
    counts = np.where(y > x[:, 0] * 3, 9, 1).astype(np.uint32)
    assert_minimises(prepared.evaluate(counts), with_ones(x), y, 0.5, counts)


@pytest.mark.parametrize("seed", range(20))
def test_of_several_minimisers_it_is_the_lowest(seed):
    rng = np.random.default_rng(seed)
    x = np.array(list(itertools.product([-1.0, 0, 1], [0, 1])) * 2)
    z, y = with_ones(x), rng.integers(6, size=12).astype(float)
    bases = [list(b) for b in itertools.combinations(range(12), 3) if np.linalg.det(z[list(b)])]
    vertices = [np.linalg.lstsq(z[b], y[b], rcond=None)[0] for b in bases]
    lowest = min(
        vertices, key=lambda b: [*np.r_[abs(y - z @ b).sum(), z.mean(0) @ b, b[1:]].round(9)]
    )
    assert_allclose(plain_fit(x, y, 0.5), lowest, atol=1e-12)


@every_outcome
def test_a_grid_of_quantiles_has_the_single_fits(outcome):
    x, y = with_factors(8000, outcome)
    quantiles = np.r_[0.9, np.arange(30, 42) / 100, 0.001, 0.35]
    coef, objective, converged = _core.fit_quantiles(_core.Data(x, y), quantiles)
    assert converged
    assert_allclose(coef, [plain_fit(x, y, q) for q in quantiles], atol=1e-9)
    residuals = y - coef @ with_ones(x).T
    assert_allclose(objective, (residuals * (quantiles[:, None] - (residuals < 0))).sum(axis=1))
    assert_minimises(coef[5], with_ones(x), y, quantiles[5])


@every_outcome
@pytest.mark.parametrize("weight_type", ["precision", "sampling"])
@pytest.mark.parametrize("intercept", [True, False])
def test_real_weights(outcome, weight_type, intercept):
    x, y = with_factors(500, outcome)
    rng = np.random.default_rng(0)
    weights, counts = rng.lognormal(size=500), np.r_[1, rng.poisson(size=499)].astype(np.uint32)
    model = {"intercept": intercept, "weights": weights, "weight_type": weight_type}
    z, factors = (
        with_ones(x) if intercept else x,
        weights ** (1 if weight_type == "sampling" else 0.5),
    )
    assert_minimises(plain_fit(x, y, 0.3, **model), z, y, 0.3, factors)
    replicate = _core.prepare_quantiles(_core.Data(x, y, **model), [0.3]).evaluate(counts)
    assert_minimises(replicate, z, y, 0.3, factors * counts)


@every_outcome
def test_many_predictors(outcome):
    rng = np.random.default_rng(0)
    x = np.column_stack([rng.normal(size=(400, 30)), rng.integers(30, size=(400, 1)) == range(29)])
    y = OUTCOMES[outcome](x[:, :3].sum(axis=1), rng)
    assert_minimises(plain_fit(x, y, 0.25), with_ones(x), y, 0.25)


def test_a_level_fit_has_slopes_of_exactly_zero():
    x, y = with_factors(300, "floor")
    assert_array_equal(plain_fit(x[:, :2], np.maximum(y, 5.3), 0.25), [5.3, 0, 0])
