"""The high-breakdown searches, where no random subset of the rows is free of outliers."""

import numpy as np
import pandas as pd
import pytest

import robreg_core as rr
from robreg_core import _core

pytestmark = pytest.mark.filterwarnings("ignore::robreg_core.RobregWarning")


def bad_leverage(p, n, shape="one column", seed=0):
    """Every slope is 1. A fifth of the rows are bad leverage points, and come first."""
    rng = np.random.default_rng(seed)
    x, bad = rng.normal(size=(n, p)), n // 5
    errors = rng.normal(size=n)
    shifts = rng.normal(size=(3, p))
    shifts *= 10 / np.linalg.norm(shifts, axis=1, keepdims=True)
    if shape == "skewed":
        x = np.exp(x) / 2
    elif shape == "tight":
        x[:bad] /= 50
    x[:bad] += {
        "all columns": 10 / np.sqrt(p),
        "hidden": shifts[0],
        "correlated": shifts[0],
        "tight": shifts[0],
        "three groups": shifts[np.arange(bad) % 3],
        "gross": 1e30 * shifts[0],
        "vertical": 0,
    }.get(shape, 10 * np.eye(p)[0])
    if shape == "correlated":
        x += x.sum(axis=1, keepdims=True) / 5
    y = x.sum(axis=1) + errors
    y[:bad] = 0 if shape == "gross" else y[:bad] - 30
    return x, y, bad


def small_levels(levels, size, others=0, outlier=None, seed=0):
    """An outlier in each level, and `others` clean rows in one more. Rows are in random order."""
    rng = np.random.default_rng(seed)
    site = np.r_[np.arange(levels).repeat(size), np.full(others, levels)]
    data = pd.DataFrame({"site": site, "x": rng.normal(size=len(site))})
    data["truth"] = 3 * rng.normal(size=levels + 1)[site] + data["x"]
    data["y"] = data["truth"] + rng.normal(size=len(site))
    data["bad"] = np.isin(data.index, np.arange(levels) * size)
    data.loc[data["bad"], "y"] += outlier or rng.uniform(20, 40, levels)
    return data.iloc[rng.permutation(len(site))]


def worst_error(fit, data):
    return np.abs(fit.fitted - data["truth"])[~data["bad"]].max()


@pytest.mark.parametrize("p", [30, 50, 100])
def test_mm_follows_the_clean_rows(p):
    x, y, bad = bad_leverage(p, 20 * p)
    fit = rr.fit(x, y, estimator="mm")
    assert np.abs(fit.coef[1:] - 1).max() < 0.3
    assert fit.outliers[:bad].all()
    assert fit.converged


@pytest.mark.parametrize("name", ["s", "lts", "lms"])
@pytest.mark.parametrize(
    "shape",
    [
        *("one column", "all columns", "hidden", "correlated", "skewed"),
        *("tight", "three groups", "gross", "vertical"),
    ],
)
def test_bad_leverage_of_any_shape(name, shape):
    x, y, bad = bad_leverage(60, 360, shape)
    assert np.abs(rr.fit(x, y, estimator=name).residuals[:bad]).min() > 15


@pytest.mark.parametrize("seed", range(3))
def test_bad_leverage_along_the_thinnest_axis_of_correlated_predictors(seed):
    rng = np.random.default_rng(seed)
    variances, axes = np.linalg.eigh(0.9 ** abs(np.subtract.outer(range(60), range(60))))
    scores = rng.normal(size=(600, 60))
    scores[:120, 0] += 8
    x = scores * np.sqrt(variances) @ axes.T
    y = x.sum(axis=1) + rng.normal(size=600)
    y[:120] -= 30
    assert rr.fit(x, y, estimator="mm").residuals[:120].max() < -15


@pytest.mark.parametrize("name", ["mm", "lts"])
@pytest.mark.parametrize("n", [3000, 14000])
def test_bad_leverage_when_the_search_uses_subsamples(name, n):
    x, y, _ = bad_leverage(30, n, "hidden")
    np.testing.assert_allclose(rr.fit(x, y, estimator=name).coef[1:], 1, atol=0.3)


def test_s1s_finds_the_leverage_points_among_many_predictors():
    x, y, bad = bad_leverage(40, 600, "hidden")
    weights = rr.fit(x, y, estimator="s1s").weights
    assert weights[:bad].max() < 0.8
    assert np.median(weights[bad:]) == 1


@pytest.mark.parametrize(("name", "tolerance"), [("mm", 4), ("s", 6), ("lts", 6), ("lms", 6)])
@pytest.mark.parametrize(
    ("levels", "size", "others"), [(40, 5, 0), (120, 10, 0), (300, 4, 0), (30, 5, 2000)]
)
def test_an_outlier_in_every_level(name, tolerance, levels, size, others):
    data = small_levels(levels, size, others)
    fit = rr.fit("y ~ x + C(site)", data, estimator=name)
    assert worst_error(fit, data) < tolerance
    assert fit.converged


@pytest.mark.parametrize("name", ["mm", "lts"])
@pytest.mark.parametrize("seed", range(5))
def test_a_few_small_levels_among_many_rows(name, seed):
    data = small_levels(9, 5, 5000, seed=seed)
    assert worst_error(rr.fit("y ~ x + C(site)", data, estimator=name), data) < 6


@pytest.mark.parametrize("outlier", [12, 1e9, 1e100])
def test_outliers_of_any_size_in_every_level(outlier):
    data = small_levels(50, 5, outlier=outlier)
    assert worst_error(rr.fit("y ~ x + C(site)", data, estimator="mm"), data) < 4


def test_two_factors_with_leverage_points():
    data = small_levels(60, 8)
    data["batch"] = np.arange(len(data)) % 12
    data[["y", "truth"]] = data[["y", "truth"]].add(data["batch"], axis=0)
    data.loc[data["bad"], "x"] -= 10
    assert worst_error(rr.fit("y ~ C(batch) + x + C(site)", data, estimator="mm"), data) < 4


def test_levels_in_another_coding():
    data = small_levels(50, 5)
    dummies = np.eye(50)[data["site"]]
    x = np.column_stack([data["x"], dummies[:, 1:] - dummies[:, :1]])
    assert worst_error(rr.fit(x, data["y"].to_numpy(), estimator="mm"), data) < 4


@pytest.mark.parametrize("name", ["mm", "lts"])
@pytest.mark.parametrize("seed", range(5))
def test_an_exact_fit_takes_each_levels_majority(name, seed):
    data = small_levels(8, 5, seed=seed)
    data["y"] = data["y"].where(data["bad"], data["truth"])
    assert worst_error(rr.fit("y ~ x + C(site)", data, estimator=name), data) < 1e-6


@pytest.fixture(params=["numeric", "factor"])
def wide(request):
    if request.param == "numeric":
        return bad_leverage(35, 350, "hidden")[:2]
    data = small_levels(35, 15)
    return np.column_stack([data["x"], np.eye(35)[data["site"], 1:]]), data["y"].to_numpy()


@pytest.mark.parametrize("name", ["mm", "s", "lts"])
def test_built_starts_ignore_units_offsets_and_added_planes(wide, name):
    x, y = wide
    units = np.resize([3.7, -1e-9, 1e20], x.shape[1])
    plane = 5 + x @ np.arange(x.shape[1])
    plain = rr.fit(x, y, estimator=name)
    moved = rr.fit((x + 100) * units, -0.3 * (y + plane), estimator=name)
    np.testing.assert_allclose(moved.residuals / -0.3, plain.residuals, atol=1e-5)


@pytest.mark.parametrize("name", ["mm", "lts"])
def test_wide_replicates_are_plain_fits_with_the_same_bits_anywhere(wide, name):
    x, y = wide
    prepared = _core.prepare_fit(_core.Estimator(name), _core.Data(x, y))
    (replicates,) = _core.resample([prepared], 3, 1)
    try:
        _core.use_avx2(False)
        rows = _core.resample_rows(len(y), 1, 2, 0)
        alone = prepared.evaluate(np.bincount(rows, minlength=len(y)))
    finally:
        _core.use_avx2(True)
    np.testing.assert_array_equal(alone, replicates[2])
    np.testing.assert_allclose(rr.fit(x[rows], y[rows], estimator=name).coef, alone, atol=1e-6)
