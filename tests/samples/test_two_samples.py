from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import robreg_core as rr
from robreg_core.errors import SmallSampleWarning

A, B = np.random.default_rng(1).standard_t(4, (2, 33)) * [[1], [2]] + [[0.8], [0]]
RESAMPLING = [
    partial(rr.yuen, method="bootstrap_t"),
    rr.compare_locations,
    rr.compare_quantiles,
]
alternatives = pytest.mark.parametrize("alternative", ["two-sided", "less", "greater"])


def assert_same_t_test(ours, theirs):
    assert_allclose(
        np.ravel([ours.statistic, ours.df, ours.pvalue, ours.ci_low, ours.ci_high]),
        [theirs.statistic, theirs.df, theirs.pvalue, *theirs.confidence_interval()],
    )


@alternatives
@pytest.mark.parametrize("trim", [0, 0.1, 0.2])
def test_yuen_matches_scipy(trim, alternative):
    options = {"trim": trim, "alternative": alternative}
    assert_same_t_test(
        rr.yuen(A, B[:21], **options), stats.ttest_ind(A, B[:21], equal_var=False, **options)
    )


@alternatives
def test_without_trimming_the_tests_are_students(alternative):
    assert_same_t_test(
        rr.yuen(A, B, trim=0, paired=True, alternative=alternative),
        stats.ttest_rel(A, B, alternative=alternative),
    )
    assert_same_t_test(
        rr.trimmed_t_test(A, null=0.5, trim=0, alternative=alternative),
        stats.ttest_1samp(A, 0.5, alternative=alternative),
    )


def test_a_constant_paired_difference_is_refused_despite_rounding():
    with pytest.raises(rr.InputError, match="differ by a constant"):
        rr.yuen(A, A + 0.1, paired=True)


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("compare", [rr.yuen, *RESAMPLING])
def test_units_change_nothing(compare, paired):
    plain = compare(A, B, paired=paired, rng=1)
    for unit in (1e-200, 1e200):
        scaled = compare(A * unit, B * unit, paired=paired, rng=1)
        assert_allclose(scaled.pvalue, plain.pvalue)
        assert_allclose([scaled.se / unit, scaled.ci_low / unit], [plain.se, plain.ci_low])


@pytest.mark.parametrize("compare", RESAMPLING)
def test_the_seed_repeats_a_run(compare):
    first = compare(A, B, workers=1)
    assert_array_equal(compare(A, B, rng=first.seed, workers=2).replicates, first.replicates)


@pytest.mark.parametrize("subject", [None, "id"])
def test_replicates_come_from_the_input_rows_they_name(subject):
    table = pd.DataFrame({"y": [*A, *B], "g": np.repeat(["a", "b"], 33), "id": [*range(33)] * 2})
    table = table.sample(frac=1, random_state=1, ignore_index=True)
    table.loc[4, "y"] = np.nan
    y, options = table["y"].to_numpy(), {"subject": subject, "rng": 3}
    locations = rr.compare_locations("y ~ g", table, **options)
    studentized = rr.yuen("y ~ g", table, method="bootstrap_t", **options)
    first, second = locations.resample_rows(7)
    again = rr.yuen(y[first], y[second], paired=bool(subject))
    assert_allclose(locations.replicates[7], again.estimate)
    assert_allclose(studentized.replicates[7], (again.estimate - locations.estimate) / again.se)
    assert locations.n + locations.n_dropped == len(table)


def test_a_function_gives_what_its_name_gives():
    named, given = (rr.compare_locations(A, B, statistic=s, rng=1) for s in ("median", np.median))
    assert_allclose(given.replicates, named.replicates)


@pytest.mark.parametrize(
    ("function", "message"), [(np.sort, "one number"), (lambda _: np.nan, "no finite value")]
)
def test_a_function_must_give_a_number(function, message):
    with pytest.raises(rr.InputError, match=message):
        rr.location_test(A, statistic=function)


def test_location_test_inverts_its_interval():
    limit = rr.location_test(A, rng=1).ci_low[0]
    assert rr.location_test(A, null=limit, rng=1).pvalue[0] == pytest.approx(0.05, abs=0.002)


def test_the_interval_excludes_a_null_exactly_when_it_is_rejected():
    test = partial(rr.location_test, A, n_resamples=199, rng=1)
    first = test()
    ends = np.r_[first.ci_low, first.ci_high]
    for null in np.add.outer(ends, first.se * np.linspace(-0.3, 0.3, 40)).ravel():
        assert (ends[0] <= null <= ends[1]) == (test(null=null).pvalue[0] > 0.05)


@pytest.mark.parametrize("compare", [rr.compare_locations, rr.compare_quantiles])
def test_rounding_error_is_no_evidence(compare):
    assert_array_equal(compare(np.full(21, 0.7), np.full(47, 0.7), rng=1).pvalue, 1)


def test_extreme_quantiles_of_small_groups_warn():
    with pytest.warns(SmallSampleWarning, match="only 15"):
        rr.compare_quantiles(A[:15], B)
    assert list(rr.compare_quantiles(A[:15], B, q=0.5).labels) == ["q = 0.5"]


@pytest.mark.parametrize(
    ("ours", "theirs"), [("two-sided", "two-sided"), ("greater", "less"), ("less", "greater")]
)
def test_brunner_munzel_matches_scipy(ours, theirs):
    a, b = A.round(), B[:20].round()
    result = rr.superiority(a, b, method="brunner_munzel", alternative=ours)
    expected = stats.brunnermunzel(a, b, alternative=theirs)
    assert_allclose(np.ravel([result.statistic, result.pvalue]), expected)


def test_cliff_matches_the_table_of_signs():
    a, b = A.round(), B[:20].round()
    signs = np.sign(a[:, None] - b)
    spreads = [np.var(s, ddof=1) for s in (signs.mean(axis=1), signs.mean(axis=0), signs)]
    result = rr.superiority(a, b)
    assert_allclose(result.estimate, (1 - signs.mean()) / 2)
    assert_allclose(result.se, np.sqrt(np.dot([19, 32, 1], spreads) / signs.size) / 2)


@pytest.mark.parametrize("alternative", ["two-sided", "less"])
def test_cliffs_interval_reaches_one_half_at_its_p_value(alternative):
    level = 1 - rr.superiority(A, B, alternative=alternative).pvalue[0]
    result = rr.superiority(A, B, alternative=alternative, confidence_level=level)
    assert_allclose(result.ci_high, 0.5)


@pytest.mark.parametrize(
    ("alternative", "expected"),
    [
        ("two-sided", [1 / 8, 1 - 0.025**0.25]),
        ("less", [1 / 16, 1 - 0.05**0.25]),
        ("greater", [1, 1]),
    ],
)
def test_separated_groups(alternative, expected):
    result = rr.superiority(A + 100, B[:4], alternative=alternative)
    assert_allclose(np.ravel([result.estimate, result.ci_low]), 0)
    assert_allclose(np.ravel([result.pvalue, result.ci_high]), expected)


def test_superiority_refuses_all_ties():
    with pytest.raises(rr.InputError, match="tied"):
        rr.superiority([1, 1, 1], [1, 1])
