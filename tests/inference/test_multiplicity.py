import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats
from statsmodels.stats.multitest import multipletests

from robreg_core import InputError
from robreg_core._inference import (
    adjusted_rule,
    hochberg,
    holm,
    max_t_rule,
    smm_critical,
    smm_tail,
    t_rule,
)

ALTERNATIVES = ["two-sided", "less", "greater"]


def test_hochberg_matches_statsmodels():
    pvalues = np.random.default_rng(1).uniform(0, 0.5, 12).round(1)
    assert_allclose(hochberg(pvalues), multipletests(pvalues, method="simes-hochberg")[1])


def test_smm_critical_values():
    values = smm_critical(5, np.array([5, 10.5, 60, np.inf]), 0.05)
    assert_allclose(values, [3.789017, 3.073945, 2.648551, 2.568763], atol=1e-6)
    assert smm_critical(5, None, 0.05) == pytest.approx(2.568763, abs=1e-6)


@pytest.mark.parametrize("df", [1, 2.5, 30, 1e6])
def test_smm_of_one_is_student_far_into_the_tail(df):
    statistic = np.array([0, 0.3, -2, 9, 25])
    assert_allclose(smm_tail(statistic, 1, df), 2 * stats.t.sf(abs(statistic), df), rtol=1e-8)
    assert_allclose(smm_tail(statistic, 1, df, "less"), stats.t.cdf(statistic, df), rtol=1e-7)


@pytest.mark.parametrize(("count", "df"), [(3, 1.5), (10, 7), (400, 40)])
def test_smm_tail_matches_adaptive_quadrature(count, df):
    scale = stats.chi(df, scale=df**-0.5)
    expected, _ = integrate.quad(
        lambda s: (1 - (2 * stats.norm.cdf(3.1 * s) - 1) ** count) * scale.pdf(s), 0, 12
    )
    assert smm_tail(3.1, count, df)[0] == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("alternative", ALTERNATIVES)
@pytest.mark.parametrize("alpha", [1e-4, 0.05, 0.9])
def test_smm_critical_inverts_the_tail(alpha, alternative):
    df = np.geomspace(1, 1e9, 40)
    critical = smm_critical(6, df, alpha, alternative) * (-1 if alternative == "less" else 1)
    assert_allclose(smm_tail(critical, 6, df, alternative), alpha, rtol=1e-7)


@pytest.mark.parametrize("alternative", ALTERNATIVES)
@pytest.mark.parametrize("df", [None, 8])
@pytest.mark.parametrize("width", [1, 2, 3, 7])
def test_max_t_matches_simulation(width, df, alternative):
    rng = np.random.default_rng(width)
    factor = rng.normal(size=(5, width))
    result = max_t_rule(np.array([0.3, 1, -2, 3, -4]), factor, df, 0.05, alternative)
    draws = rng.normal(size=(100_000, width)) @ factor.T / result["se"]
    if df:
        draws /= np.sqrt(rng.chisquare(df, (len(draws), 1)) / df)
    orient = {"two-sided": np.abs, "less": np.negative, "greater": np.positive}[alternative]
    largest = orient(draws).max(axis=1, keepdims=True)
    expected = (largest >= orient(result["statistic"])).mean(axis=0)
    assert_allclose(result["pvalue_adjusted"], expected, atol=0.006)
    limit = result["ci_high" if alternative == "less" else "ci_low"]
    critical = abs(limit - result["estimate"]) / result["se"]
    assert_allclose((largest >= critical).mean(axis=0), 0.05, atol=0.003)


@pytest.mark.parametrize("df", [None, 11])
@pytest.mark.parametrize(("count", "tolerance"), [(2, 1e-7), (4, 1e-2)])
def test_max_t_of_independent_estimates_is_the_maximum_modulus(count, tolerance, df):
    estimate = np.linspace(1, 3, count)
    joint = max_t_rule(estimate, np.eye(count), df, 0.05, "two-sided")
    smm = adjusted_rule(estimate, np.ones(count), df, 0.05, "two-sided", "smm")
    for field in ("pvalue_adjusted", "ci_high"):
        assert_allclose(joint[field], smm[field], rtol=tolerance)


@pytest.mark.parametrize("unit", [1, 1e-200, 1e200])
def test_max_t_of_copies_of_one_estimate_is_unadjusted(unit):
    joint = max_t_rule(
        np.full(3, 9.0 * unit), np.tile([3.0, 4], (3, 1)) * unit, 9, 0.05, "two-sided"
    )
    single = t_rule(9.0, 5.0, 9, 0.05, "two-sided")
    assert_allclose(joint["pvalue_adjusted"], single["pvalue"], rtol=1e-6)
    assert_allclose(joint["ci_high"] / unit, single["ci_high"], rtol=1e-6)


def test_max_t_refuses_a_zero_standard_error():
    with pytest.raises(InputError, match="standard error is zero"):
        max_t_rule(np.ones(2), np.array([[1.0, 0], [0, 0]]), None, 0.05, "two-sided")


@pytest.mark.parametrize("alternative", ["two-sided", "greater"])
def test_holms_intervals_exclude_the_null_just_where_it_rejects(alternative):
    assert holm(np.array([0.04, np.nan, 0.01, 0.03])) == pytest.approx(
        [0.06, np.nan, 0.03, 0.06], nan_ok=True
    )
    for estimate in np.random.default_rng(1).normal(3.5, 1, (50, 4)):
        df = np.array([5.0, 9, 30, 100])
        result = adjusted_rule(estimate, np.ones(4), df, 0.05, alternative, "holm", 1.0)
        assert ((result["ci_low"] > 1) == (result["pvalue_adjusted"] <= 0.05)).all()
