"""Each fast algorithm against the plain definition."""

import itertools

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy import optimize, sparse, stats

from robreg_core import _core

SHAPES = ["heavy", "likert", "tied_y", "decimal", "outliers"]


def core_fit(name, x, y, **options):
    return _core.fit(_core.Estimator(name, options), _core.Data(x, y))


def pair_slopes(x, y):
    first, second = np.triu_indices(len(y), 1)
    gaps = x[second] - x[first]
    used = gaps != 0
    return (y[second] - y[first])[used] / gaps[used], abs(gaps[used])


def harrell_davis(values):
    n = len(values)
    weights = np.diff(stats.beta.cdf(np.arange(n + 1) / n, (n + 1) / 2, (n + 1) / 2))
    # The upper tail's weights are differences of numbers near 1, so mirror the lower tail's.
    weights[n - n // 2 :] = weights[: n // 2][::-1].copy()
    return weights @ np.sort(values)


def plain_slope(name, x, y):
    slopes, gaps = pair_slopes(x, y)
    if name == "theil_sen":
        return np.median(slopes)
    if name == "theil_sen_hd":
        return harrell_davis(slopes)
    if name == "repeated_median":
        own = [(y - b)[x != a] / (x - a)[x != a] for a, b in zip(x, y, strict=True)]
        return np.median([np.median(slopes) for slopes in own])
    order = np.argsort(slopes)
    share = np.cumsum(gaps[order]) / gaps.sum()
    return slopes[order][np.searchsorted(share, [0.5 - 1e-12, 0.5 + 1e-12])].mean()


PAIR_SLOPE_ESTIMATORS = ["theil_sen", "theil_sen_hd", "rank", "repeated_median"]


@pytest.mark.parametrize("name", PAIR_SLOPE_ESTIMATORS)
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("n", [7, 30, 49, 120, 401])
def test_slopes_of_fits_and_replicates(regression_data, name, shape, n):
    x, y = regression_data(n, shape=shape)
    assert core_fit(name, x, y).coef[1] == pytest.approx(plain_slope(name, x[:, 0], y), abs=1e-10)
    (replicates,) = _core.resample(
        [_core.prepare_fit(_core.Estimator(name), _core.Data(x, y))], 18, 5
    )
    for b in range(0, 18, 1 + n // 100):
        rows = _core.resample_rows(n, 5, b, 0)
        wanted = plain_slope(name, x[rows, 0], y[rows]) if np.ptp(x[rows]) else np.nan
        assert replicates[b, 1] == pytest.approx(wanted, abs=1e-10, nan_ok=True)


@pytest.mark.parametrize("name", PAIR_SLOPE_ESTIMATORS)
def test_slopes_near_zero_at_every_size(name):
    for n in range(20, 140):
        x, y = np.random.default_rng(n).normal(size=(2, n)).round(2)
        slope = core_fit(name, x[:, None], y).coef[1]
        assert slope == pytest.approx(plain_slope(name, x, y), abs=1e-10)


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(
    st.sampled_from(PAIR_SLOPE_ESTIMATORS),
    st.lists(st.tuples(st.integers(-9, 9), st.integers(-20, 20)), min_size=2, max_size=150),
    st.sampled_from([1.0, 0.1, 1 / 3]),
)
def test_slopes_on_a_lattice(name, points, unit):
    x, y = unit * np.array(points, dtype=float).T
    assume(np.ptp(x) > 0)
    slope = core_fit(name, x[:, None], y).coef[1]
    assert slope == pytest.approx(plain_slope(name, x, y), abs=1e-10)


@pytest.mark.parametrize("name", PAIR_SLOPE_ESTIMATORS)
def test_rows_that_differ_in_their_last_bits(name):
    rng = np.random.default_rng(3)
    x = rng.integers(0, 30, 300) * 0.1 + rng.integers(0, 3, 300) * 0.1
    y = np.round(x + rng.normal(size=300))
    slope = core_fit(name, x[:, None], y).coef[1]
    assert slope == pytest.approx(plain_slope(name, x, y), rel=1e-10)


@pytest.mark.parametrize("shape", ["heavy", "likert", "tied_y"])
def test_theil_sen_on_a_million_rows_splits_the_pairs_evenly(regression_data, shape):
    x, y = regression_data(1_000_000, shape=shape)
    slope = core_fit("theil_sen", x, y).coef[1]
    below, above = (_core.kendall_score(x[:, 0], y - (slope + e) * x[:, 0]) for e in (-1e-9, 1e-9))
    assert below > 0 > above


@pytest.mark.parametrize("shape", SHAPES)
def test_slope_order_statistics(regression_data, shape):
    x, y = regression_data(200, shape=shape)
    slopes = np.sort(pair_slopes(x[:, 0], y)[0])
    ranks = np.array([1, 2, 300, len(slopes) // 3, len(slopes) - 1, len(slopes)])
    found = [_core.slope_limits(x[:, 0], y, len(slopes) - 2 * rank)[0] for rank in ranks]
    np.testing.assert_allclose(found, slopes[ranks - 1], rtol=1e-14)


def least_check_loss(x, y, q):
    """By the dual linear programme."""
    z = np.column_stack([np.ones(len(y)), x])
    return -optimize.linprog(-y, A_eq=z.T, b_eq=np.zeros(z.shape[1]), bounds=(q - 1, q)).fun


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("n", "p"), [(9, 1), (60, 1), (40, 3), (300, 6), (6000, 2)])
@pytest.mark.parametrize("q", [0.1, 0.5])
def test_quantile_reaches_the_linear_programme(regression_data, shape, n, p, q):
    x, y = regression_data(n, p, shape)
    fit = core_fit("quantile", x, y, q=q)
    assert fit.converged
    assert fit.objective == pytest.approx(least_check_loss(x, y, q), rel=1e-9, abs=1e-9)


SCORES = {
    "wilcoxon": lambda u: np.sqrt(12) * (u - 0.5),
    "sign": lambda u: np.sign(u - 0.5),
    "normal": stats.norm.ppf,
    "bent": lambda u: (np.minimum(6 * u - 2, 1) - 0.25) / np.sqrt(15 / 16),
}


def least_dispersion(x, y, scores):
    """By the dual: the best fractional assignment of scores to rows that is orthogonal to x."""
    n = len(y)
    a = SCORES[scores](np.arange(1, n + 1) / (n + 1))
    a -= a.mean()
    ones, eye = np.ones((1, n)), sparse.eye(n)
    rows = sparse.vstack([sparse.kron(eye, ones), sparse.kron(ones, eye), np.kron(x.T, a)])
    totals = np.r_[np.ones(2 * n), np.zeros(x.shape[1])]
    return -optimize.linprog(-np.kron(y, a), A_eq=rows, b_eq=totals).fun


@pytest.mark.parametrize("scores", SCORES)
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("n", "p"), [(12, 2), (55, 1), (30, 4)])
def test_rank_reaches_the_linear_programme(regression_data, scores, shape, n, p):
    x, y = regression_data(n, p, shape)
    fit = core_fit("rank", x, y, scores=scores)
    assert fit.converged
    assert fit.objective == pytest.approx(least_dispersion(x, y, scores), rel=1e-9, abs=1e-9)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("n", "p"), [(150, 5), (700, 3)])
def test_wilcoxon_is_median_regression_on_differences(regression_data, shape, n, p):
    x, y = regression_data(n, p, shape)
    first, second = np.nonzero(~np.eye(n, dtype=bool))
    loss = core_fit("quantile", x[first] - x[second], y[first] - y[second]).objective
    fit = core_fit("rank", x, y)
    assert fit.converged
    assert fit.objective == pytest.approx(np.sqrt(3) / (n + 1) * loss, rel=1e-9)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("p", [1, 2])
def test_lts_finds_the_best_subset(regression_data, shape, p):
    x, y = regression_data(13, p, shape)
    z = np.column_stack([np.ones(13), x])
    subsets = np.array(list(itertools.combinations(range(13), (13 + p + 2) // 2)))
    targets = y[subsets][..., None]
    residuals = targets - z[subsets] @ np.linalg.pinv(z[subsets]) @ targets
    least = (residuals**2).sum(axis=1).min()
    assert core_fit("lts", x, y).objective == pytest.approx(least, rel=1e-9, abs=1e-12)


@pytest.mark.parametrize("shape", SHAPES)
def test_lms_finds_the_narrowest_strip(regression_data, shape):
    x, y = regression_data(41, shape=shape)
    residuals = np.sort(y - pair_slopes(x[:, 0], y)[0][:, None] * x[:, 0])
    least = (residuals[:, 20:] - residuals[:, :-20]).min() / 2
    assert core_fit("lms", x, y).objective == pytest.approx(least**2, rel=1e-9, abs=1e-12)


def plain_bisquare_fit(z, y, coef, steps=150):
    """Plain S iterations from several starts at once. Gives their scales."""
    scale = np.ones((len(coef), 1))
    for _ in range(steps):
        residuals = y - coef @ z.T
        rest = 1 - np.minimum((residuals / (1.547645 * scale)) ** 2, 1)
        scale *= np.sqrt((1 - rest**3).sum(axis=1, keepdims=True) / ((len(y) - z.shape[1]) / 2))
        weighted = z.T * (rest[:, None] ** 2 + 1e-12)
        coef = np.linalg.solve(weighted @ z, (weighted @ y)[..., None])[..., 0]
    return scale


@pytest.mark.parametrize("shape", ["heavy", "decimal", "outliers"])
@pytest.mark.parametrize("p", [1, 3])
def test_s_is_as_low_as_plain_iterations_from_many_starts(regression_data, shape, p):
    x, y = regression_data(40, p, shape)
    z = np.column_stack([np.ones(40), x])
    sets = np.random.default_rng(0).random((200, 40)).argsort()[:, : p + 1]
    starts = (np.linalg.pinv(z[sets]) @ y[sets][..., None])[..., 0]
    assert core_fit("s", x, y).scale <= plain_bisquare_fit(z, y, starts).min() * (1 + 1e-6)


@pytest.mark.parametrize("shape", SHAPES)
def test_huber_equals_plain_reweighting(regression_data, shape):
    x, y = regression_data(150, 2, shape)
    z = np.column_stack([np.ones(150), x])
    root = np.ones(150)
    for _ in range(500):
        coef = np.linalg.lstsq(z * root[:, None], y * root, rcond=None)[0]
        sizes = abs(y - z @ coef) + 1e-300
        root = np.sqrt(np.minimum(1, 1.345 * np.median(sizes) / 0.6745 / sizes))
    np.testing.assert_allclose(core_fit("huber", x, y).coef, coef, atol=1e-7)
