import numpy as np
import pandas as pd
import pytest

import robreg_core as rr
from robreg_core._input import read_regression
from robreg_core.regression._cumulated_residuals import cumulated_residuals
from robreg_core.regression._model import solve


def pvalue(x, y, **options):
    return rr.linearity_test(x, y, n_resamples=199, rng=1, workers=1, **options).pvalue[0]


def clustered(rng, count=10):
    ids = np.arange(count).repeat(rng.integers(3, 15, count))
    x, effects = rng.normal(size=(2, count))[:, ids]
    return x, effects + rng.normal(size=ids.size), ids


@pytest.mark.parametrize("estimator", [None, "theil_sen"])
def test_clusters_keep_the_level_and_have_power(estimator):
    rng = np.random.default_rng(0)
    samples = [clustered(rng) for _ in range(100)]
    options = {"estimator": estimator}
    assert sum(pvalue(x, y, cluster=ids, **options) <= 0.05 for x, y, ids in samples) <= 10
    assert sum(pvalue(x, y, **options) <= 0.05 for x, y, _ in samples[:20]) > 7
    assert (
        sum(pvalue(x, y + 2 * x**2, cluster=i, **options) <= 0.05 for x, y, i in samples[:30]) > 6
    )


@pytest.mark.parametrize("estimator", [None, "ols"])
@pytest.mark.parametrize("n", [30, 700])
def test_clusters_of_one_row_are_no_clusters(estimator, n):
    rng = np.random.default_rng(1)
    x, y = rng.normal(size=(2, n))
    alone = pvalue(x, y, estimator=estimator, cluster=rng.permutation(n))
    assert alone == pvalue(x, y, estimator=estimator)


def test_few_clusters_are_refused():
    x, y, ids = clustered(np.random.default_rng(2), 9)
    with pytest.raises(rr.InputError, match="at least 10 clusters, not 9"):
        pvalue(x, y, cluster=ids)


def test_a_replicate_is_the_statistic_of_a_refit():
    rng = np.random.default_rng(3)
    x, y = rng.normal(size=(2, 25))
    data = read_regression(x, y, data=None, nan_policy="omit")
    (group,) = data.groups
    # A scale of 0 leaves the rows as they are.
    fit = solve(rr.estimators.OLS(), data, group)._replace(scale=0)
    sums = cumulated_residuals(data, fit, False)
    design = group.design()
    rest = np.eye(25) - design @ np.linalg.pinv(design)
    contrasts, signs = (x <= x[:, None]) @ rest, rng.choice([-1, 1], 25)

    def statistic(outcomes):
        return np.sum((contrasts @ outcomes) ** 2) / np.sum((contrasts * (rest @ outcomes)) ** 2)

    drawn = signs * (rest @ y) / np.sqrt(rest.diagonal())
    assert sums.observed == pytest.approx(statistic(y))
    assert sums.replicates(signs[None] @ sums.table)[0] == pytest.approx(statistic(drawn))


def test_a_skewed_fan_is_no_curve():
    rng = np.random.default_rng(4)
    x, errors = rng.lognormal(size=(200, 60)), rng.exponential(size=(200, 60))
    assert sum(pvalue(own, own * e) <= 0.05 for own, e in zip(x, errors, strict=True)) <= 19


def test_a_curve_shows_among_many_predictors():
    rng = np.random.default_rng(5)
    x = rng.normal(size=(600, 12))
    y = x.sum(axis=1) + rng.normal(size=600)
    assert pvalue(x, y + x[:, 7] ** 2 / 2) < 0.01 < pvalue(x, y)


def test_one_factor_can_take_any_form():
    levels = np.eye(3)[np.arange(30) % 3, 1:]
    assert pvalue(levels, np.random.default_rng(6).normal(size=30)) == 1


def test_pulling_in_a_skewed_tail_does_not_bend_a_large_sample():
    rng = np.random.default_rng(21)

    def pvalue():
        x = rng.normal(size=2000)
        y = x + np.exp(0.5 * x) * (rng.lognormal(size=2000) - np.exp(0.5))
        return rr.linearity_test(x, y, n_resamples=99, rng=rng).pvalue[0]

    assert sum(pvalue() <= 0.05 for _ in range(60)) <= 8


def survey(rng, n=150):
    table = pd.DataFrame({"x": rng.uniform(0, 10, n), "z": rng.normal(size=n)})
    table["sex"], table["site"] = rng.choice(["f", "m"], n), rng.choice(["a", "b", "c"], n)
    return table.assign(y=table.x + table.z + rng.normal(size=n))


def test_the_statistic_does_not_depend_on_signs_codes_or_the_order_of_terms():
    table = survey(np.random.default_rng(9))
    expected = rr.linearity_test("y ~ x + z + sex + site", table, rng=1)
    renamed = table.replace({"sex": {"f": "w"}, "site": {"a": "z"}}).assign(z=-table.z)
    result = rr.linearity_test("y ~ site + z + x + sex", renamed, rng=1)
    assert result.statistic == pytest.approx(expected.statistic, rel=1e-6)
    assert result.pvalue == expected.pvalue


@pytest.mark.parametrize("sex", ["f", "m"])
def test_a_missing_interaction_is_found_in_either_level(sex):
    table = survey(np.random.default_rng(2), 300)
    table["y"] += 0.3 * table.x * (table.sex == sex)
    assert pvalue("y ~ x + z + sex + site", table) < 0.02
