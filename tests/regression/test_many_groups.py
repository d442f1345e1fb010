"""`compare=` in the comparisons, and the regions in which two lines differ."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import robreg_core as rr

RNG = np.random.default_rng(8)
DATA = pd.DataFrame({"g": np.repeat(list("abc"), 50), "x": RNG.uniform(1, 9, 150)})
DATA["y"] = np.where(DATA.g == "b", 0.6 * (DATA.x - 5), 0) + RNG.normal(size=150)
TWO = DATA[DATA.g != "c"]


@pytest.mark.parametrize("method", ["hc3", "asymptotic"])
def test_each_pair_has_the_numbers_of_its_own_comparison(method):
    options = {"group": "g", "estimator": "ols", "method": method}
    slopes = rr.compare_slopes("y ~ x", DATA, compare="pairwise", **options)
    lines = rr.compare_lines("y ~ x", DATA, compare="control", at=[3, 7], **options)
    assert slopes.labels.tolist()[2:4] == ["Intercept: b - c", "x: a - b"]
    assert lines.labels.tolist()[1:3] == ["b - a | x = 7", "c - a | x = 3"]
    alone = rr.compare_slopes("y ~ x", DATA, levels=["b", "c"], **options)
    assert_allclose(slopes.pvalue[[2, 5]], alone.pvalue)
    alone = rr.compare_lines("y ~ x", DATA, levels=["c", "a"], at=[3, 7], **options)
    assert_allclose(lines.pvalue[2:], alone.pvalue)
    assert lines.regions is None


@pytest.mark.parametrize("method", [None, "bootstrap"])
def test_slopes_are_adjusted_within_a_coefficient(method):
    result = rr.compare_slopes("y ~ x", DATA, group="g", compare="pairwise", method=method, rng=1)
    assert (result.pvalue <= result.pvalue_adjusted).all()
    assert (result.pvalue_adjusted <= 3 * result.pvalue + 1e-12).all()
    assert (result.pvalue_adjusted[3:] < 0.05).tolist() == [True, False, True]
    assert result.replicates.shape == (1999, 6)
    assert (result.equivalence(0.4).pvalue[3:] < 0.05).tolist() == [False, True, False]


@pytest.mark.parametrize("procedure", [rr.compare_slopes, rr.compare_lines])
def test_a_third_group_shows_both_cures(procedure):
    with pytest.raises(rr.InputError, match=r"levels=.*compare="):
        procedure("y ~ x", DATA, group="g")


def test_classical_regions_lie_between_the_pointwise_and_scheffes():
    options = {"group": "g", "estimator": "ols", "method": "asymptotic"}
    (first, low), (high, last) = rr.compare_lines("y ~ x", TWO, **options).regions
    assert (first, last) == (TWO.groupby("g").x.min().max(), TWO.groupby("g").x.max().min())
    sizes = np.abs(rr.compare_lines("y ~ x", TWO, at=[low, high], **options).statistic)
    assert_allclose(sizes[0], sizes[1], rtol=1e-4)
    assert 1.15 * stats.t.ppf(0.975, 96) < sizes[0] < np.sqrt(2 * stats.f.ppf(0.95, 2, 96))


@pytest.mark.parametrize("formula", ["y ~ x", "y ~ np.log(x)", "y ~ x + I(x**2)"])
def test_a_point_inside_a_region_is_significant(formula):
    result = rr.compare_lines(formula, TWO, group="g", rng=1)
    inside = [any(low <= x <= high for low, high in result.regions) for x in result.at]
    assert 0 < sum(inside) < len(inside)
    assert (result.pvalue_adjusted[inside] < 0.05).all()
    assert "A band that holds for all x" in repr(result)


def test_regions_follow_the_alternative_and_not_the_points():
    both = rr.compare_lines("y ~ x", TWO, group="g", rng=1).regions
    assert_allclose(rr.compare_lines("y ~ x", TWO, group="g", at=[5], rng=1).regions, both)
    ((low, high),) = rr.compare_lines("y ~ x", TWO, group="g", alternative="less", rng=1).regions
    assert both[0][1] < low < both[1][0] < high
    same = rr.compare_lines("y ~ x", DATA, group="g", levels=["a", "c"], rng=1)
    assert same.regions == []
    assert "nowhere" in repr(same)


def test_the_test_of_parallel_lines_says_so_and_needs_an_intercept_to_let_differ():
    rng, group = np.random.default_rng(3), np.arange(120) % 3
    table = {"x": rng.normal(size=120), "f": rng.choice(["a", "b"], 120), "g": group}
    table["y"] = rng.normal(5 * group)
    options = {"group": "g", "slopes_only": True, "estimator": "ols"}
    result = rr.equal_lines_test("y ~ x + f", table, **options)
    assert "Test of parallel regressions" in result.describe()
    assert result.pvalue[0] > 0.05
    with pytest.raises(rr.InputError, match="holds its intercept among"):
        rr.equal_lines_test("y ~ 0 + x + f", table, **options)
