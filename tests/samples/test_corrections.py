"""The two places where the defaults leave the published tests, which fail on tied data."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import robreg_core as rr

# Trimming four from each tail leaves only 3 and 4.
RATINGS = np.repeat([1.0, 2, 3, 4, 5], [1, 3, 7, 8, 1])
OTHER = np.random.default_rng(1).permutation(np.repeat([1.0, 2, 3, 4, 5], [5, 4, 4, 4, 3]))
TABLE = {"y": [*RATINGS, *OTHER], "g": np.repeat(["a", "b"], 20), "id": [*range(20)] * 2}


@pytest.mark.parametrize("unit", [1, 0.1, -1e-150])
def test_two_kept_values_are_winsorized_one_step_less(unit):
    result = rr.trimmed_t_test(RATINGS * unit)
    assert_allclose(result.se / abs(unit), RATINGS.clip(2, 4).std(ddof=1) / (0.6 * np.sqrt(20)))
    assert_allclose(result.estimate, rr.trimmed_mean(RATINGS * unit))
    assert "tie_correction" in repr(result)


def test_the_published_test_stays_available():
    published = rr.yuen(RATINGS, OTHER, tie_correction=False)
    assert_allclose(published.pvalue, stats.ttest_ind(RATINGS, OTHER, equal_var=False, trim=0.2)[1])
    assert not published.notes
    assert published.pvalue < rr.yuen(RATINGS, OTHER).pvalue


def test_more_distinct_values_need_no_correction():
    assert repr(rr.trimmed_t_test(OTHER)) == repr(rr.trimmed_t_test(OTHER, tie_correction=False))


@pytest.mark.parametrize(
    ("call", "subject"), [(rr.trimmed_anova, None), (rr.trimmed_anova, "id"), (rr.pairwise, None)]
)
@pytest.mark.parametrize("tie_correction", [False, True])
def test_many_group_calls_correct_as_yuen_does(call, subject, tie_correction):
    options = {"subject": subject, "tie_correction": tie_correction}
    assert_allclose(
        call("y ~ g", TABLE, **options).pvalue, rr.yuen("y ~ g", TABLE, **options).pvalue
    )


def test_a_shared_floor_is_no_difference_between_quantiles():
    rng = np.random.default_rng(3)
    small, large = rng.normal(size=30).clip(min=0), rng.normal(size=300).clip(min=0)
    assert rr.compare_quantiles(small, large, q=0.25, rng=1, tie_correction=False).pvalue < 0.05
    assert rr.compare_quantiles(small, large, q=0.25, rng=1).pvalue > 0.5
    assert rr.compare_quantiles(small + 0.05, large, q=0.25, rng=1).pvalue < 0.01


def test_quantiles_of_untied_data_need_no_correction():
    a, b = np.random.default_rng(1).normal(size=(2, 30))
    first, second = (rr.compare_quantiles(a, b, rng=1, tie_correction=c) for c in (True, False))
    assert_array_equal(first.replicates, second.replicates)


def test_a_small_lopsided_sample_gets_a_wider_standard_error():
    lopsided = [0, 0, 0, 0.1, 0.1, 0.2, 0.5, 1, 2, 5]
    one_outlier = [1, 2, 3, 4, 5, 6, 7, 8, 9, 500]
    two_outliers = [1, 2, 3, 4, 5, 6, 7, 8, 400, 500]
    wider = (rr.winsorized_variance(lopsided, trim=0.1) / rr.winsorized_variance(lopsided)) ** 0.5
    for sample, factor in ((lopsided, wider), (one_outlier, 1), (two_outliers, 2.5)):
        published = rr.trimmed_t_test(sample, skew_correction=False)
        assert rr.trimmed_t_test(sample).se == pytest.approx(factor * published.se)
    both = rr.yuen(lopsided, one_outlier)
    assert "skew_correction" in str(both)
    table = {"y": lopsided + one_outlier, "g": [0] * 10 + [1] * 10}
    assert rr.trimmed_anova("y ~ g", table).pvalue == pytest.approx(both.pvalue)


def test_an_option_of_another_statistic_is_refused():
    with pytest.raises(rr.InputError, match="q applies only"):
        rr.compare_locations(np.arange(20), np.arange(20), q=0.9)


@pytest.mark.parametrize("method", ["winsorized", "percentage_bend"])
def test_a_changing_spread_widens_a_robust_correlation_test(method):
    x, error = np.random.default_rng(1).normal(size=(2, 500))
    for y, corrected in ((error, False), (x * error, True)):
        ours = rr.correlation(x, y, method=method)
        published = rr.correlation(x, y, method=method, spread_correction=False)
        assert ours.estimate == published.estimate
        assert (ours.pvalue > published.pvalue) == corrected


def test_pairs_widen_a_lopsided_group_only_on_a_floor():
    floor, even = [0, 0, 0, 0, 0, 0.2, 0.5, 1, 2, 5], list(range(10))
    table = {"y": floor + even, "g": [0] * 10 + [1] * 10}
    pairs = rr.pairwise("y ~ g", table)
    assert pairs.se == pytest.approx(rr.yuen(floor, even).se)
    assert "widened (tie_correction)" in str(pairs)
    published = rr.yuen(floor, even, skew_correction=False)
    assert pairs.se > published.se
    assert rr.pairwise("y ~ g", table, tie_correction=False).se == pytest.approx(published.se)
    untied = np.add(floor, np.arange(10) / 1000)
    assert rr.pairwise("y ~ g", table | {"y": [*untied, *even]}).se == pytest.approx(
        rr.yuen(untied, even, skew_correction=False).se
    )
