import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal

import robreg_core as rr

RNG = np.random.default_rng(5)
TRIAL = pd.DataFrame({"id": np.arange(40).repeat(3), "week": np.tile([0, 4, 8], 40)})
TRIAL["arm"] = np.where(TRIAL.id < 18, "a", "b")
TRIAL["y"] = RNG.normal(size=40).repeat(3) + RNG.normal(TRIAL.week * (TRIAL.arm == "a") / 8)


def assert_same_tests(result, *expected):
    for name in ("estimate", "se", "df", "pvalue"):
        assert_allclose(getattr(result, name), np.hstack([getattr(e, name) for e in expected]))


@pytest.mark.parametrize("subject", [None, "id"])
def test_by_is_each_levels_data_alone(subject):
    table = TRIAL.drop(index=[4, 100])
    result = rr.pairwise("y ~ week", table, by="arm", subject=subject)
    alone = [rr.pairwise("y ~ week", part, subject=subject) for _, part in table.groupby("arm")]
    assert_same_tests(result, *alone)
    assert result.labels[3] == "0 - 4 | arm = b"
    assert result.n + result.n_dropped == len(table)
    assert len(result.plot(Figure().add_subplot(), kind="cells").containers) == 2


def test_groups_are_independent_at_each_occasion():
    result = rr.pairwise("y ~ arm", TRIAL, by="week", subject="id")
    assert_same_tests(result, *(rr.yuen("y ~ arm", part) for _, part in TRIAL.groupby("week")))


def test_an_empty_cell_costs_only_its_own_pairs():
    table = TRIAL[(TRIAL.arm == "a") | (TRIAL.week > 0)]
    result = rr.pairwise("y ~ week", table, by="arm")
    assert result.labels[3:].tolist() == ["4 - 8 | arm = b"]
    assert "no rows of week = 0" in repr(result)
    for compare in ("control", {"gain": [-1, 0, 1]}):
        with pytest.raises(rr.InputError, match=r"arm = b.*no rows"):
            rr.pairwise("y ~ week", table, by="arm", compare=compare)


@pytest.mark.parametrize("subject", [None, "id"])
def test_control_and_weights_are_the_pairs_turned_round(subject):
    pairs = rr.pairwise("y ~ week", TRIAL, subject=subject, levels=[8, 4, 0])[["4 - 0", "8 - 0"]]
    for compare in ("control", {"4 - 0": [-1, 1, 0], "8 - 0": {8: 1, 0: -1}}):
        result = rr.pairwise("y ~ week", TRIAL, subject=subject, compare=compare)
        assert_same_tests(result, pairs)
        assert_array_equal(result.labels, pairs.labels)


def test_two_groups_keep_their_names_against_a_control():
    result = rr.pairwise("y ~ arm", TRIAL, compare="control")
    assert (result.groups, result.n_1[0]) == (("b", "a"), 66)


@pytest.mark.parametrize("formula", ["y ~ arm * week", "y ~ week * arm"])
def test_a_mixed_two_by_two_design_has_the_anovas_tests(formula):
    table = TRIAL[TRIAL.week != 4]
    result = rr.pairwise(formula, table, subject="id")
    anova = rr.trimmed_anova(formula, table, subject="id")
    assert_allclose(result.statistic**2, anova.statistic)
    assert_allclose(result.pvalue, anova.pvalue)


def test_weights_over_the_cells_of_two_factors():
    compare = {"gain in a": {("a", 8): 1, ("a", 0): -1}}
    result = rr.pairwise("y ~ arm * week", TRIAL, subject="id", compare=compare)
    assert_same_tests(result, rr.yuen("y ~ week", TRIAL[:54], subject="id", levels=(8, 0)))
    assert len(rr.pairwise("y ~ arm + week", TRIAL, compare="control")) == 3


@pytest.mark.parametrize("alternative", ["two-sided", "less"])
@pytest.mark.parametrize(
    "options",
    [{"formula": "y ~ arm * week"}, {"by": "arm"}, {"by": "arm", "adjust": "max_t"}],
)
def test_a_row_is_significant_just_where_its_interval_excludes_the_null(options, alternative):
    options = {"formula": "y ~ week", "subject": "id", "alternative": alternative} | options
    for null in np.linspace(-1, 1, 9):
        result = rr.pairwise(data=TRIAL, null=null, **options)
        excluded = (result.ci_low > null) | (result.ci_high < null)
        assert_array_equal(result.pvalue_adjusted <= 0.05, excluded)


@pytest.mark.parametrize(
    ("formula", "by", "cause"),
    [
        ("y ~ arm", "arm", "also in the formula"),
        ("y ~ arm", "site", "no column 'site'"),
        ("y ~ arm", "id", "where id = 0.*only one group"),
        ("y ~ arm / week", None, "by='arm'"),
    ],
)
def test_refusals(formula, by, cause):
    with pytest.raises(rr.InputError, match=cause):
        rr.pairwise(formula, TRIAL, by=by)
