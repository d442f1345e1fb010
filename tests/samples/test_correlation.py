import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import robreg_core as rr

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
