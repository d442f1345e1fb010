"""Passing-Bablok regression against its definition, over all pairs."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import robreg_core as rr

pytestmark = pytest.mark.filterwarnings("ignore::robreg_core.TiesWarning")


def assay(n, top, slope=1.1, seed=0):
    """Whole numbers, so that the definition is exact."""
    rng = np.random.default_rng(seed)
    truth = rng.uniform(top, 2 * top, n)
    x, y = truth + rng.normal(size=(2, n)) * top / 10
    return x.round(), (slope * y).round()


def by_definition(x, y):
    """The coefficients, and the slope's limits."""
    i, j = np.triu_indices(n := len(x), 1)
    dx, dy = x[j] - x[i], y[j] - y[i]
    with np.errstate(divide="ignore"):
        slopes = np.sort(dy[dx + dy != 0] / dx[dx + dy != 0])
    count, shifted = len(slopes), slopes[slopes > -1]
    slope = shifted[[(count - 1) // 2, count // 2]].mean()
    rank = round((count - 1.959964 * np.sqrt(n * (n - 1) * (2 * n + 5) / 18)) / 2)
    return [np.median(y - slope * x), slope], shifted[[rank - 1, count - rank]]


def fit(x, y):
    return rr.fit(x, y, estimator="passing_bablok")


@pytest.mark.parametrize("n", [15, 46, 400])
@pytest.mark.parametrize(("top", "slope"), [(12, 1.1), (10**6, 0.9), (10**6, 1e3), (10**6, 1e-3)])
@pytest.mark.parametrize("unit", [1, 0.01])
def test_the_fit_and_its_replicates_are_the_definition(n, top, slope, unit):
    x, y = assay(n, top, slope)
    coef, limits = by_definition(x, y)
    found = fit(x * unit, y * unit)
    assert_allclose(found.coef / [unit, 1], coef, rtol=1e-9, atol=1e-9)
    published = found.infer(method="asymptotic")
    assert_allclose([published.ci_low[1], published.ci_high[1]], limits, rtol=1e-9)
    resampled = found.infer(method="bootstrap", n_resamples=20, rng=1)
    for b, replicate in enumerate(resampled.replicates):
        (rows,) = resampled.resample_rows(b)
        expected = by_definition(x[rows], y[rows])[0]
        assert_allclose(replicate / [unit, 1], expected, rtol=1e-9, atol=1e-9)


def test_swapping_the_methods_inverts_the_slope():
    x, y = assay(42, 10**6)  # With an odd number of pairs, no two slopes are averaged.
    assert fit(x, y).coef[1] * fit(y, x).coef[1] == pytest.approx(1)


@pytest.mark.parametrize("n", [30, 41])
@pytest.mark.parametrize("alternative", ["two-sided", "less", "greater"])
def test_the_published_intervals_hold_the_values_that_are_not_rejected(n, alternative):
    found = fit(*assay(n, 10**6))
    options = {"method": "asymptotic", "alternative": alternative}
    plain = found.infer(**options)
    for limit, outwards in ((plain.ci_low, -1), (plain.ci_high, 1)):
        if np.isfinite(limit).all():
            step = outwards * 1e-7 * np.abs(limit)
            assert np.all(found.infer(null=limit + step, **options).pvalue <= 0.05)
            assert np.all(found.infer(null=limit - step, **options).pvalue > 0.05)


def test_the_default_keeps_its_level_on_rounded_values():
    fits = (fit(*assay(40, 15, 1, seed)) for seed in range(300))
    pvalues = [each.infer(null=(0, 1), n_resamples=399, rng=1).pvalue for each in fits]
    assert np.all(np.mean(np.less_equal(pvalues, 0.05), axis=0) < 0.06)


def test_equivalence_has_the_published_limits():
    found = fit(*assay(60, 10**6))
    result = found.infer(method="asymptotic").equivalence(([-1e6, 0.5], [1e6, 1.05]))
    expected = found.infer(method="asymptotic", confidence_level=0.9)
    assert_allclose([result.ci_low, result.ci_high], [expected.ci_low, expected.ci_high])
    assert result.pvalue[0] < 0.05 < result.pvalue[1]


def test_the_intercept_has_no_published_interval_where_x_changes_sign():
    x, y = assay(30, 100)
    result = fit(x - 150, y).infer(method="asymptotic")
    assert np.isnan(result.pvalue).tolist() == [True, False]
    assert "never negative" in str(result)


@pytest.mark.parametrize("slope", [-0.5, -1, -3])
def test_a_falling_line_is_refused(slope):
    with pytest.raises(rr.InputError, match="rises with the predictor"):
        fit(*assay(30, 100, slope))
