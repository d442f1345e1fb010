import itertools
import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import robreg_core as rr
from robreg_core.samples._rank_tests import spearman_variance

X, NOISE = np.random.default_rng(1).normal(size=(2, 45))
Y = 0.6 * X + NOISE
METHODS = ["skipped", "pearson", "spearman", "kendall", "winsorized", "percentage_bend"]


@pytest.mark.parametrize("alternative", ["two-sided", "less", "greater"])
@pytest.mark.parametrize(
    ("method", "peer"),
    [("pearson", stats.pearsonr), ("spearman", stats.spearmanr), ("kendall", stats.kendalltau)],
)
def test_classical_methods_match_scipy_with_ties(method, peer, alternative):
    x, y = X.round(), Y.round()
    result = rr.correlation(x, y, method=method, alternative=alternative)
    expected = peer(x, y, alternative=alternative)
    assert_allclose(np.ravel([result.estimate, result.pvalue]), tuple(expected))
    if method == "pearson":
        assert_allclose(np.ravel([result.ci_low, result.ci_high]), expected.confidence_interval())


@pytest.mark.parametrize("method", METHODS)
def test_a_replicate_is_the_correlation_of_its_rows(method):
    result = rr.correlation(X, Y, method=method, bootstrap=True, n_resamples=50, rng=1)
    (rows,) = result.resample_rows(9)
    again = rr.correlation(X[rows], Y[rows], method=method, n_resamples=50, rng=1)
    assert_allclose(result.replicates[9], again.estimate)


def test_skipped_rows_count_in_the_callers_input():
    x, y = np.array([np.nan, 3, *X]), np.array([0, -5, *Y])
    result = rr.correlation("y ~ x", {"x": x, "y": y}, n_resamples=50, rng=1)
    flagged = rr.outliers(np.column_stack([x, y]), rule="projection")
    assert flagged[1]
    assert_array_equal(result.skipped_rows, np.flatnonzero(flagged))
    assert_allclose(result.estimate, stats.pearsonr(x[~flagged][1:], y[~flagged][1:])[0])


@pytest.mark.parametrize("method", METHODS)
def test_a_constant_variable_is_named(method):
    with pytest.raises(rr.InputError, match="flat"):
        rr.correlation("flat ~ x", {"x": X, "flat": np.ones(45)}, method=method)


@pytest.mark.parametrize("method", METHODS)
def test_perfect_correlation(method):
    result = rr.correlation(X, -2 * X, method=method, alternative="less", rng=1)
    assert_allclose(result.estimate, -1)
    assert result.pvalue[0] < 0.001
    assert result.ci_low is None or result.ci_low[0] == -1


@pytest.mark.parametrize("method", METHODS)
def test_only_the_skipped_correlation_bootstraps_by_default(method):
    closed_form = rr.correlation(X, Y, method=method, n_resamples=50).replicates is None
    assert closed_form == (method != "skipped")


@pytest.mark.parametrize("alternative", ["two-sided", "less", "greater"])
@pytest.mark.parametrize("method", ["spearman", "kendall"])
@pytest.mark.parametrize(
    ("x", "y"),
    [
        ([1, 2, 3, 4], [2, 3.5, 9, 9.5]),
        ([1, 2, 3, 4, 5], [2, 1, 5, 3, 4]),
        ([1, 1, 2, 3, 3, 3], [4, 2, 2, 1, 0, 1]),
        ([0, 0, 0, 0, 1, 1], [1, 2, 3, 5, 4, 6]),
    ],
)
def test_few_rows_count_every_order(x, y, method, alternative):
    def score(order):
        if method == "kendall":
            return np.sum(np.sign(np.subtract.outer(x, x) * np.subtract.outer(order, order)))
        return (stats.rankdata(x) - (len(x) + 1) / 2) @ stats.rankdata(order)

    turn = {"two-sided": np.abs, "less": np.negative, "greater": np.positive}[alternative]
    scores = turn([score(order) for order in itertools.permutations(y)])
    result = rr.correlation(x, y, method=method, alternative=alternative)
    assert_allclose(result.pvalue, np.mean(scores >= scores[0]))


def test_ten_rows_match_scipys_exact_kendall_test():
    expected = stats.kendalltau(X[:10], Y[:10], method="exact").pvalue
    assert_allclose(rr.correlation(X[:10], Y[:10], method="kendall").pvalue, expected)


@pytest.mark.parametrize("method", ["spearman", "kendall", "rank"])
def test_no_pvalue_is_below_the_chance_of_the_data(method):
    rare = np.arange(40) == 0
    assert_allclose(rr.correlation(rare, rare, method=method).pvalue, 1 / 40)
    assert rr.correlation(X[:11], X[:11], method=method).pvalue[0] > 1.99 / math.factorial(11)


def test_a_bootstrap_of_few_rows_warns():
    with pytest.warns(rr.SmallSampleWarning, match="only 7 rows"):
        rr.correlation(X[:7], Y[:7], method="spearman", bootstrap=True, rng=1)


@pytest.mark.parametrize(
    "shape",
    [lambda z: np.digitize(z, [-2.3, -1.6, -0.85, 0.9]), lambda z: z > 0.5, lambda z: z.clip(0)],
    ids=["rating", "yes_no", "floor"],
)
def test_the_default_answers_on_tied_data(shape):
    x, noise = np.random.default_rng(2).normal(size=(2, 200))
    a, b = shape(x).astype(float), shape(0.7 * x + noise).astype(float)
    result = rr.correlation(a, b)
    assert "Ties" in str(result)
    assert_allclose(result.estimate, stats.spearmanr(a, b)[0])
    b[a.argmin()] = 99
    assert rr.correlation(a, b).pvalue[0] < 0.01
    level = 1 - rr.correlation(a[:60], b[:60]).pvalue[0]
    assert_allclose(rr.correlation(a[:60], b[:60], confidence_level=level).ci_low, 0, atol=1e-9)


def test_the_sandwich_variance_matches_the_bootstraps():
    x, noise = np.random.default_rng(3).normal(size=(2, 1000))
    y = (x + np.abs(x) * noise).round()
    bootstrap = rr.correlation(x, y, method="spearman", bootstrap=True, rng=1)
    variance = spearman_variance(x, y, bootstrap.estimate[0])
    assert_allclose(variance**0.5, bootstrap.se, rtol=0.05)


def test_a_large_sample_scales_the_standard_error_of_some_of_its_rows():
    x, noise = np.random.default_rng(4).normal(size=(2, 120_000))
    y = np.where(np.arange(len(x)) < 2000, 8 - x, x + noise)
    result = rr.correlation(x, y, n_resamples=199, rng=1)
    assert set(range(2000)) <= set(result.skipped_rows[:2000]) | set(np.flatnonzero(x > 2))
    assert 0.68 < result.ci_low < result.estimate < result.ci_high < 0.72
    assert 0.9 < result.se / (0.5 / len(x) ** 0.5) < 1.5


@pytest.mark.parametrize("width", [2, 3, 30])
def test_the_linear_projection_rule_flags_nearly_what_the_exact_one_does(width):
    rng = np.random.default_rng(width)
    table = 0.2 * rng.normal(size=(5001, width)) + rng.normal(size=(5001, 1))
    table[:300] = 2 * rng.normal(size=(300, width))
    exact, linear = (rr.outliers(table[:n], rule="projection")[:5000] for n in (5000, 5001))
    assert exact.sum() > 200
    assert (exact != linear).sum() < 0.08 * exact.sum()


def test_skipping_does_not_make_skewed_variables_look_correlated():
    x, y = np.random.default_rng(5).gamma(3, size=(2, 100_000))
    result = rr.correlation(x, y, n_resamples=199, rng=1)
    kept = np.delete(np.arange(len(x)), result.skipped_rows)
    assert np.corrcoef(x[kept], y[kept])[0, 1] < -0.01
    assert result.ci_low[0] < 0 < result.ci_high[0]
    assert result.ci_low[0] < result.estimate[0] < result.ci_high[0]
    assert any(note.startswith("Skew") for note in result.notes)


def test_the_bias_of_skipping_is_the_same_in_any_order_and_sign():
    x, y = np.random.default_rng(6).gamma(3, size=(2, 1000))
    pairs = [(x, y), (y, x), (-x, y), (x, -y)]
    found = [rr.correlation(*pair, n_resamples=19, rng=1).estimate[0] for pair in pairs]
    assert found == pytest.approx(found[0] * np.array([1, 1, -1, -1]))
