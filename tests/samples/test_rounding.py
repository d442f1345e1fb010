"""Whole numbers, decimals and differences of decimals hold the same ties."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import robreg_core as rr
from robreg_core._input import restore_ties

SEEDED = {"n_resamples": 199, "rng": 1}


def on_table(function, **options):
    def call(a, b):
        n = len(a)
        table = {"y": np.r_[a, b], "t": np.repeat([0, 1], n), "id": np.tile(np.arange(n), 2)}
        return function("y ~ t", table, **options)

    return call


CALLS = [
    rr.yuen,
    rr.superiority,
    partial(rr.yuen, paired=True),
    partial(rr.yuen, method="bootstrap_t", alternative="less", **SEEDED),
    partial(rr.yuen, method="bootstrap_t", paired=True, **SEEDED),
    partial(rr.compare_locations, statistic="median", **SEEDED),
    partial(rr.compare_quantiles, **SEEDED),
    partial(rr.correlation, **SEEDED),
    partial(rr.correlation, method="kendall"),
    on_table(rr.pairwise, subject="id"),
    on_table(rr.trimmed_anova),
    on_table(rr.trimmed_anova, subject="id", method="box"),
    lambda a, b: rr.trimmed_t_test(a - b),
    lambda a, b: rr.location_test(a - b, statistic="median", **SEEDED),
]


def pvalues(call, *samples):
    try:
        return call(*samples).pvalue
    except rr.InputError:
        return np.nan


@pytest.mark.parametrize("call", CALLS)
def test_decimal_change_scores(call):
    rng = np.random.default_rng(1)
    for sd in [0.3, 0.5, 1, 3] * 3:
        changes, before = np.round(rng.normal(1, sd, (2, 24))), rng.integers(350, 400, (2, 24))
        decimal = (before + changes) / 10 - before / 10
        assert_allclose(pvalues(call, *decimal), pvalues(call, *changes), rtol=1e-6)


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("unchanged", [0, 3, 6, 12])
def test_decimal_readings(call, unchanged):
    before = 355 + np.arange(30)
    after = before + (np.arange(30) >= unchanged)
    assert_allclose(pvalues(call, after / 10, before / 10), pvalues(call, after, before), rtol=1e-6)


def test_a_null_ties_with_decimal_differences():
    before = 355 + np.arange(30)
    changes = (before + 1 + (before % 9 == 0)) / 10 - before / 10
    assert rr.location_test(changes, null=0.1, statistic="median", **SEEDED).pvalue[0] == 1
    with pytest.raises(rr.InputError, match="MAD"):
        rr.outliers(changes)


@pytest.mark.parametrize(
    "values",
    [
        10.0 ** -np.arange(30),
        1e15 + np.arange(5),
        np.r_[0, 1e12 + np.arange(30)],
        np.r_[1e15, np.arange(10)],
    ],
)
def test_real_differences_stay(values):
    assert_array_equal(restore_ties(values)[0], values)
