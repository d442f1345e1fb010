"""The ANOVA where the groups are small for the number of levels."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import robreg_core as rr
from robreg_core._inference import box_f, trimmed_group


def repeated(sizes, times):
    subject = np.arange(sum(sizes)).repeat(times)
    arm = np.arange(len(sizes)).repeat(sizes)[subject]
    return {"id": subject, "arm": arm, "time": np.tile(np.arange(times), sum(sizes))}


def assert_level(pvalues):
    """A level of .075 passes with probability .999, for each column."""
    rejections = np.sum(np.asarray(pvalues) <= 0.05, axis=0)
    assert np.isfinite(pvalues).all()
    assert np.all(rejections <= stats.binom.ppf(0.999, len(pvalues), 0.075))


@pytest.mark.parametrize(
    ("sizes", "times", "drift", "first_sd"),
    [((12, 12), 20, 0, 1), ((10,) * 4, 12, 0.4, 1), ((15, 40), 14, 0.2, 2)],
)
def test_many_occasions_keep_level_and_power(sizes, times, drift, first_sd):
    rng, design = np.random.default_rng(7), repeated(sizes, times)
    first = design["arm"] == 0

    def pvalues(effect):
        noise, steps = rng.normal(size=(2, sum(sizes), times))
        y = effect + np.where(first, first_sd, 1) * (noise + drift * steps.cumsum(axis=1)).ravel()
        return rr.trimmed_anova("y ~ arm * time", {**design, "y": y}, subject="id").pvalue

    assert_level([pvalues(0) for _ in range(150)])
    rising = [pvalues(5 * first * design["time"] / times)[2] for _ in range(25)]
    assert np.mean(np.array(rising) <= 0.05) >= 0.8


@pytest.mark.parametrize(("formula", "cells"), [("y ~ cell", 20), ("y ~ f * g", 36)])
def test_many_small_cells_keep_the_level(formula, cells):
    rng, cell = np.random.default_rng(1), np.arange(cells).repeat(5)
    design = {"cell": cell, "f": cell // 6, "g": cell % 6}
    tables = ({**design, "y": rng.normal(size=len(cell))} for _ in range(150))
    assert_level([rr.trimmed_anova(formula, table).pvalue for table in tables])


def test_one_noisy_group_does_not_hide_differences_among_the_others():
    rng, cell = np.random.default_rng(9), np.arange(10).repeat(20)
    sd = np.where(cell == 0, 20, 1)

    def pvalue(step):
        return rr.trimmed_anova("y ~ g", {"y": rng.normal(step * cell, sd), "g": cell}).pvalue

    assert_level([pvalue(0) for _ in range(150)])
    assert np.mean([pvalue(0.25) <= 0.05 for _ in range(25)]) >= 0.8


def test_large_subject_effects_do_not_inflate_the_error():
    rng, design = np.random.default_rng(2), repeated((15,), 30)

    def statistic():
        y = 5 * rng.normal(size=15)[design["id"]] + rng.normal(size=450)
        return rr.trimmed_anova("y ~ time", {**design, "y": y}, subject="id").statistic[0]

    assert np.mean([statistic() for _ in range(100)]) == pytest.approx(1, abs=0.1)


def test_johansens_test_stays_available_and_warns():
    table = {**repeated((10,) * 4, 8), "y": np.random.default_rng(3).normal(size=320)}
    assert "Box" in rr.trimmed_anova("y ~ arm * time", table, subject="id").method
    with pytest.warns(rr.SmallSampleWarning, match="too small"):
        named = rr.trimmed_anova("y ~ arm * time", table, subject="id", method="johansen")
    assert list(named.df) == [3, 7, 21]


def test_one_contrast_is_yuens_test():
    table = {"y": np.random.default_rng(4).normal(size=50), "g": np.repeat([0, 1], [20, 30])}
    box, yuen = rr.trimmed_anova("y ~ g", table, method="box"), rr.yuen("y ~ g", table)
    assert_allclose([box.statistic, box.df_den], [yuen.statistic**2, yuen.df])


def test_equal_variances_give_the_classical_statistic():
    sample = np.random.default_rng(5).normal(size=12)
    groups = [sample + shift for shift in (0, 0.3, 0.4, 1)]
    table = {"y": np.concatenate(groups), "g": np.arange(4).repeat(12)}
    result = rr.trimmed_anova("y ~ g", table, trim=0, method="box")
    assert_allclose(np.ravel([result.statistic, result.pvalue]), tuple(stats.f_oneway(*groups)))


def test_only_the_span_of_the_contrasts_matters():
    rng = np.random.default_rng(6)
    cells = [trimmed_group(rng.normal(size=n), 0.2, "") for n in np.repeat([10, 25], 4)]
    contrasts, mix = rng.normal(size=(5, 8)), rng.normal(size=(5, 5))
    rest = rng.normal(size=8), rng.normal(size=(2, 4, 4)), cells, 0.0
    assert_allclose(box_f(mix @ contrasts, *rest), box_f(contrasts, *rest))


@pytest.mark.parametrize(("unit", "offset"), [(1e-200, 0), (1e200, 0), (1, 1e9)])
def test_units_change_nothing(unit, offset):
    design, y = repeated((6, 9), 12), np.random.default_rng(8).normal(size=180)
    plain, moved = (
        rr.trimmed_anova("y ~ arm * time", {**design, "y": values}, subject="id").pvalue
        for values in (y, y * unit + offset)
    )
    assert_allclose(moved, plain, rtol=1e-5)


def test_an_additive_table_has_no_standard_error():
    design = repeated((6, 6), 12)
    table = {**design, "y": np.sqrt(design["id"]) + 0.1 * design["time"]}
    with pytest.raises(rr.InputError, match="time has a standard error of zero"):
        rr.trimmed_anova("y ~ arm * time", table, subject="id")
