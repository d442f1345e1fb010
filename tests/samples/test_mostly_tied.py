"""Groups and difference scores that are mostly one value, which trimming would leave constant."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import robreg_core as rr

FEW, MANY = np.repeat([0.0, 1], [24, 6]), np.repeat([0.0, 1], [360, 140])
BEFORE = np.tile([1.0, 2, 3, 4], 50)


def groups(*samples):
    return {"y": np.concatenate(samples), "g": np.repeat(range(len(samples)), [*map(len, samples)])}


def occasions(*columns):
    return groups(*columns) | {"id": np.tile(range(len(columns[0])), len(columns))}


def risen(count):
    return BEFORE + (np.arange(200) < count)


@pytest.mark.parametrize(("unit", "offset"), [(1, 0), (-0.1, 5), (1e-200, 0), (1e200, 0)])
def test_two_shares_get_the_pooled_standard_error(unit, offset):
    table = groups(FEW * unit + offset, MANY * unit + offset)
    result = rr.yuen("y ~ g", table)
    assert_allclose(result.estimate / unit, -0.08)
    assert_allclose(result.statistic * np.sign(unit), stats.ttest_ind(FEW, MANY)[0], rtol=0.01)
    assert "none were trimmed" in str(result)
    assert "trimmed mean" not in result.estimand
    for call in (rr.pairwise, rr.trimmed_anova):
        assert_allclose(call("y ~ g", table).pvalue, result.pvalue)


def test_the_published_test_stays_available():
    published = stats.ttest_ind(FEW, MANY, equal_var=False, trim=0.2).pvalue
    for call in (rr.yuen, rr.pairwise, rr.trimmed_anova):
        assert_allclose(call("y ~ g", groups(FEW, MANY), tie_correction=False).pvalue, published)


@pytest.mark.parametrize("method", ["t", "bootstrap_t"])
def test_a_small_group_on_the_floor_can_still_differ(method):
    assert rr.yuen(FEW, MANY, method=method, rng=1).pvalue > 0.2
    assert rr.yuen(np.zeros(30), MANY, method=method, rng=1).pvalue < 0.01


def test_gross_values_are_pulled_in_but_not_a_groups_usual_ones():
    assert_allclose(rr.yuen([*FEW, 1e6], MANY).estimate_1, 9 / 31)
    assert_allclose(rr.yuen([0] * 10 + [100] * 20, MANY).estimate_1, 200 / 3)


def test_groups_that_share_no_value_are_trimmed():
    assert rr.yuen(FEW + 0.5, MANY).pvalue == rr.yuen(FEW + 0.5, MANY, tie_correction=False).pvalue


@pytest.mark.parametrize("adjust", [None, "max_t"])
def test_one_constant_pair_leaves_the_table_whole(adjust):
    apart = rr.pairwise("y ~ g", groups(np.zeros(20), np.zeros(25), MANY), adjust=adjust)
    table = occasions(BEFORE, BEFORE, risen(38))
    within = rr.pairwise("y ~ g", table, subject="id", adjust=adjust)
    for result in (apart, within):
        assert result.pvalue[0] == 1
        assert (result.pvalue_adjusted[1:] < 0.05).all()


def test_unequal_groups_of_counts_keep_the_level():
    rng = np.random.default_rng(1)
    tables = [groups(*(rng.poisson(0.4, n) for n in (25, 50, 200))) for _ in range(300)]
    assert np.mean([rr.pairwise("y ~ g", t).pvalue_adjusted.min() <= 0.05 for t in tables]) < 0.075


@pytest.mark.parametrize("count", [38, 44, 170])
@pytest.mark.parametrize("unit", [1, 0.1])
def test_a_few_changes_get_the_paired_t_test(count, unit):
    before, after = BEFORE * unit, risen(count) * unit
    result = rr.pairwise("y ~ g", occasions(before, after), subject="id")
    assert_allclose(result.statistic, stats.ttest_rel(before, after).statistic)
    assert result.estimand.startswith("mean of differences")
    size = rr.effect_size(after, before, paired=True, rng=1)
    assert_allclose(size.estimate, np.mean(after - before) / np.std(after - before, ddof=1))


def test_a_gross_change_is_pulled_in():
    after = risen(44)
    after[-1] = -55
    assert_allclose(rr.pairwise("y ~ g", occasions(after, BEFORE), subject="id").estimate, 41 / 200)


def test_rounding_is_no_change_in_a_contrast():
    table = occasions(BEFORE / 10, (BEFORE + 1) / 10, (risen(44) + 2) / 10)
    result = rr.pairwise("y ~ g", table, subject="id", compare={"bend": [1, -2, 1]})
    assert_allclose(result.estimate, 0.022)


def test_only_the_tied_rows_go_untrimmed():
    table = occasions(BEFORE, risen(44), np.random.default_rng(1).normal(size=200))
    ours, published = (
        rr.pairwise("y ~ g", table, subject="id", tie_correction=ties) for ties in (True, False)
    )
    assert_allclose(ours.pvalue[1:], published.pvalue[1:])
    assert ours.pvalue[0] < 1e-9 < 0.01 < published.pvalue[0]
    assert "holds for '0 - 1'," in ours.notes[-1]


def test_a_refusal_of_differences_names_a_cure_that_works():
    with pytest.raises(rr.InputError, match=r"lower trim$"):
        rr.effect_size(BEFORE, risen(38), paired=True, tie_correction=False)
    with pytest.raises(rr.InputError, match="set it to 0"):
        rr.trimmed_t_test(risen(38) - BEFORE)


@pytest.mark.parametrize("call", [rr.yuen, rr.pairwise, rr.trimmed_anova])
def test_repeated_ids_are_not_called_independent(call):
    table = groups(BEFORE, BEFORE)
    with pytest.raises(rr.InputError, match=r"average them.*cluster="):
        call("y ~ g", table | {"id": np.arange(400) // 4}, subject="id")
    with pytest.raises(rr.InputError, match="leave out subject="):
        call("y ~ g", table | {"id": np.arange(400)}, subject="id")
