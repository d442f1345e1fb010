import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from robreg_core._inference import (
    bootstrap_t_rule,
    explanatory_effect_size,
    johansen_chi2,
    kept_count,
    percentile_rule,
    studentize,
)

LADDER = np.arange(-50, 50.0)[:, None] / 10


@pytest.mark.parametrize(
    ("alternative", "pvalue", "limits"),
    [
        ("two-sided", 0.21, (8 - 2 * 4.5, 8 + 2 * 4.5)),
        ("greater", 0.1, (8 - 2 * 3.9, np.inf)),
        ("less", 0.91, (-np.inf, 8 + 2 * 4.0)),
    ],
)
def test_bootstrap_t_by_hand(alternative, pvalue, limits):
    result = bootstrap_t_rule(8.0, 2.0, LADDER, 0.1, alternative)
    assert_allclose(result["pvalue"], pvalue)
    assert_allclose(np.hstack([result["ci_low"], result["ci_high"]]), limits)


def test_bootstrap_t_adjusts_by_the_maximum():
    replicates = np.hstack([LADDER, 2 * LADDER])
    result = bootstrap_t_rule(
        np.array([8.0, 20]), np.ones(2), replicates, 0.1, "two-sided", adjust="smm"
    )
    assert_allclose(result["pvalue"], [0.01, 0.01])
    assert_allclose(result["pvalue_adjusted"], [0.21, 0.01])
    assert_allclose(result["ci_high"], [17, 29])


def assert_agree(result, null, alpha):
    """A significant row's interval lacks the null, or with ties ends on it. No other row's does."""
    low, high, pvalue = (float(np.ravel(result[key])[0]) for key in ("ci_low", "ci_high", "pvalue"))
    assert (not low < null < high) if pvalue <= alpha else (low <= null <= high)


@pytest.mark.parametrize("alternative", ["two-sided", "less", "greater"])
@pytest.mark.parametrize("alpha", [0.01, 0.05, 0.1, 0.29, 0.7])
@pytest.mark.parametrize("count", [2, 9, 19, 20, 38, 39, 40, 99, 100, 199])
def test_intervals_agree_with_pvalues(count, alpha, alternative):
    ladder = np.arange(count, dtype=float)[:, None] - count // 2
    for replicates in (ladder, ladder // 4):
        for null in np.arange(replicates.min() - 1, replicates.max() + 1.5, 0.5):
            result = percentile_rule(0.0, replicates, alpha, alternative, null=null)
            assert_agree(result, null, alpha)
            result = bootstrap_t_rule(0.1 * null, 0.1, replicates, alpha, alternative)
            assert_agree(result, 0.0, alpha)


def test_percentile_rule_by_hand():
    result = percentile_rule(0.0, np.arange(1.0, 200)[:, None], 0.05, "two-sided", null=3.5)
    assert (result["ci_low"], result["ci_high"], result["pvalue"]) == (5, 195, 2 * 4 / 200)
    too_few = percentile_rule(0.0, np.arange(1.0, 39)[:, None], 0.05, "two-sided")
    assert (too_few["ci_low"], too_few["ci_high"], too_few["pvalue"]) == (-np.inf, np.inf, 2 / 39)


def test_a_limit_within_rounding_error_of_the_null_is_the_null():
    replicates = np.r_[np.full(30, 0.1 + 0.2), np.ones(169)][:, None]
    result = percentile_rule(1.0, replicates, 0.05, "two-sided", null=0.3)
    assert (result["ci_low"], result["pvalue"]) == (0.3, 2 * 16 / 200)


def test_studentizing_by_zero():
    ratios = studentize(np.array([1.0, -1, 0, 1e-17, 6]), np.array([0.0, 0, 0, 0, 2]), 1.0)
    assert_array_equal(ratios, [np.inf, -np.inf, 0, 0, 3])


def test_johansen_chi2_inverts_the_adjusted_critical_value():
    df, correction, critical = 3, 0.2, stats.chi2.isf(0.01, 3)
    wald = critical + correction * critical / (2 * df) * (1 + 3 * critical / (df + 2))
    assert johansen_chi2(wald, df, correction) == pytest.approx(0.01)


def test_trimming_count_survives_rounding():
    assert kept_count(100, 0.29) == 42
    assert kept_count(4, np.nextafter(0.5, 0)) == 2


def test_effect_size_without_trimming_is_a_ratio_of_standard_deviations():
    a, b = np.random.default_rng(1).normal([[0], [1]], size=(2, 30))
    means = [a.mean(), b.mean()]
    expected = np.std(means, ddof=1) / np.std([a, b], ddof=1)
    assert explanatory_effect_size([a, b], means, 0) == pytest.approx(expected)
