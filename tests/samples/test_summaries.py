from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import robreg_core as rr

# Each with the power of the unit that it carries, and whether it moves with a shift.
SUMMARIES = [
    (rr.trimmed_mean, 1, True),
    (rr.harrell_davis, 1, True),
    (rr.onestep_m, 1, True),
    (rr.modified_onestep_m, 1, True),
    (rr.madn, 1, False),
    (rr.sn_scale, 1, False),
    (rr.qn_scale, 1, False),
    (rr.winsorized_variance, 2, False),
    (rr.biweight_midvariance, 2, False),
    (rr.percentage_bend_midvariance, 2, False),
]
CUBE = np.random.default_rng(1).standard_t(3, (11, 4, 6))


@pytest.mark.parametrize(("summary", "power", "moves"), SUMMARIES)
def test_equivariance(summary, power, moves):
    sample = CUBE.ravel()
    assert summary(sample + 100) == pytest.approx(summary(sample) + 100 * moves)
    assert summary(sample * 1e-150) / 1e-150**power == pytest.approx(summary(sample))


@pytest.mark.parametrize("summary", [summary for summary, *_ in SUMMARIES])
@pytest.mark.parametrize("axis", [0, 1, -1])
def test_axis_omits_missing_values_slice_by_slice(summary, axis):
    cube = CUBE.copy()
    cube[3, 2, 1] = np.nan
    expected = np.apply_along_axis(lambda line: summary(line[~np.isnan(line)]), axis, cube)
    assert_array_equal(summary(cube, axis=axis), expected)
    assert summary(cube, axis=None) == summary(cube.ravel())


def test_against_scipy():
    assert_allclose(rr.trimmed_mean(CUBE), stats.trim_mean(CUBE, 0.2))
    quantiles = [0.1, 0.5, 0.8]
    expected = stats.mstats.hdquantiles(CUBE[:, :, 0], quantiles, axis=0)
    assert_allclose(rr.harrell_davis(CUBE[:, :, 0], q=quantiles), expected)


def test_errors_name_the_slice():
    with pytest.raises(rr.InputError, match=r"a\[:, 1\]"):
        rr.trimmed_mean([[1, np.nan], [2, np.nan]])
    with pytest.raises(rr.InputError, match="axis"):
        rr.madn(CUBE, axis=3)
    with pytest.raises(rr.InputError, match="too large"):
        rr.winsorized_variance(CUBE.ravel() * 1e200)


def test_a_rule_for_one_variable_refuses_a_table():
    with pytest.raises(rr.InputError, match="projection"):
        rr.outliers(CUBE[:, :, 0])


def sn_distances_by_definition(values):
    def differences(column):
        return (column[:, None] - column)[~np.eye(len(column), dtype=bool)].reshape(len(column), -1)

    def standardised(table):
        lomed = partial(np.quantile, q=0.5, axis=-1, method="lower")
        return table / [1.1926 * lomed(lomed(np.abs(differences(column)))) for column in table.T]

    table = standardised(values)
    for _ in range(2):
        each = np.array([differences(column) for column in table.T])
        matrix = 1.1926**2 * np.median(np.median(each[:, None] * each, axis=-1), axis=-1)
        np.fill_diagonal(matrix, 1)
        table = standardised(table @ np.linalg.eigh(matrix)[1])
    return np.sum((table - np.median(table, axis=0)) ** 2, axis=1)


@pytest.mark.parametrize("rows", [9, 10, 35, 61, 63, 200, 201])
@pytest.mark.parametrize("decimals", [1, 8])
def test_sn_covariance_follows_its_definition(rows, decimals):
    mixing = [[3, 2, 2], [0, 2, 1], [0, 0, 2]]
    values = (np.random.default_rng(rows).standard_t(4, (rows, 3)) @ mixing).round(decimals)
    found = rr.sn_covariance(values).raw_distances
    assert_allclose(found, sn_distances_by_definition(values), rtol=1e-8, atol=1e-12)


def test_sn_covariance_reweights():
    values = np.random.default_rng(2).normal(size=(80, 3)) @ [[1, 1, 0], [0, 1, 0], [0, 0, 50]]
    values[1:9] += [10, -10, 0]
    values[0, 0] = np.nan
    result = rr.sn_covariance(pd.DataFrame(values, columns=list("uvw")))
    assert (result.names, result.n_dropped) == (("u", "v", "w"), 1)
    assert result.outliers[:8].all()
    assert_array_equal(rr.outliers(values, rule="sn_cov"), [False, *result.outliers])
    used = values[result.rows]
    assert_allclose(result.location, used[~result.outliers].mean(axis=0))
    assert_allclose(result.scatter, np.cov(used[~result.outliers].T))
    for location, scatter, distances in [
        (result.location, result.scatter, result.distances),
        (result.raw_location, result.raw_scatter, result.raw_distances),
    ]:
        centred = used - location
        assert_allclose(distances, np.sum(centred @ np.linalg.inv(scatter) * centred, axis=1))


@pytest.mark.parametrize("n", [2, 3, 12, 13, 14, 301, 600])
@pytest.mark.parametrize("decimals", [0, 1, 9])
def test_qn_is_an_order_statistic_of_the_distances(n, decimals):
    def plain(values):
        half = n // 2 + 1
        distances = abs(values[:, None] - values)[np.triu_indices(n, 1)]
        return np.sort(distances)[half * (half - 1) // 2 - 1]

    values, even = (3 * np.random.default_rng(n).standard_cauchy(n)).round(decimals), np.arange(n)
    factor = rr.qn_scale(even) / plain(even)
    assert rr.qn_scale(values) == pytest.approx(factor * plain(values), rel=1e-14)


@pytest.mark.parametrize("n", [2, 5, 12, 13, 20])
def test_qn_is_unbiased_for_a_normal_law(n):
    values = np.random.default_rng(0).normal(size=(n, 20_000 // n))
    assert rr.qn_scale(values).mean() == pytest.approx(1, abs=0.025)
