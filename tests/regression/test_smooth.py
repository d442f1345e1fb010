import pickle

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

import robreg_core as rr

RNG = np.random.default_rng(8)
X = RNG.uniform(-2, 2, (120, 2))
Y = X[:, 0] ** 2 + 0.3 * RNG.standard_t(3, 120)
METHODS = ["running_interval", "lowess", "quantile_spline"]


@pytest.mark.parametrize("p", [1, 2])
def test_the_running_interval_is_a_trimmed_mean_of_neighbours(p):
    z = X[:, :p] / stats.median_abs_deviation(X[:, :p], scale="normal")
    expected = [stats.trim_mean(Y[np.linalg.norm(z - row, axis=1) <= 0.8], 0.2) for row in z]
    np.testing.assert_allclose(rr.smooth(X[:, :p], Y).fitted, expected)


def test_lowess_agrees_with_statsmodels():
    peer = sm.nonparametric.lowess(Y, X[:, 0], frac=0.4, return_sorted=False)
    np.testing.assert_allclose(rr.smooth(X[:, 0], Y, method="lowess", span=0.4).fitted, peer)


def test_lowess_reproduces_a_plane():
    smooth = rr.smooth(X, X @ [2, -1], method="lowess")
    np.testing.assert_allclose(smooth.predict([[1, 1], [9, 0]]), [1, np.nan])


def test_the_quantile_spline_leaves_its_share_below():
    residuals = rr.smooth(X[:, 0], Y, method="quantile_spline", q=0.8).residuals
    assert np.mean(residuals < -1e-9) <= 0.8 <= np.mean(residuals <= 1e-9)


def test_the_quantile_spline_of_few_values_is_their_medians():
    x = np.resize([1, 2, 3, 4], 116)
    smooth = rr.smooth(x, Y[:116], method="quantile_spline")
    medians = [np.median(Y[:116][x == value]) for value in (1, 2, 3, 4)]
    np.testing.assert_allclose(smooth.predict([1, 2, 3, 4]), medians)


@pytest.mark.parametrize("method", METHODS)
def test_predictions_and_pickling(method):
    smooth = pickle.loads(pickle.dumps(rr.smooth(X[:, 0], Y, method=method, span=0.3)))
    np.testing.assert_allclose(smooth.predict(X[:, 0]), smooth.fitted)
    assert np.isnan(smooth.predict([50, np.nan])).all()
    assert smooth.strength > 0.8 > 0.3 > rr.fit(X[:, 0], Y).strength


@pytest.mark.parametrize("method", METHODS)
def test_units_and_offsets_change_nothing(method):
    moved = rr.smooth(1e9 + X[:, 0], 1e-200 * Y, method=method)
    plain = rr.smooth(X[:, 0], Y, method=method)
    np.testing.assert_allclose(moved.fitted * 1e200, plain.fitted, atol=1e-4)
    assert moved.strength == pytest.approx(plain.strength, rel=1e-4)


@pytest.mark.parametrize(
    ("x", "options", "cause"),
    [
        (X, {"method": "quantile_spline"}, "one predictor"),
        (X, {"method": "lowess", "span": 2}, "span"),
        (X, {"method": "lowess", "trim": 0.3}, "trim is for"),
        (X, {"q": 0.9}, "q is for"),
        (np.ones(120), {"method": "lowess"}, "constant"),
        (np.arange(120) == 1, {}, "tied"),
    ],
)
def test_refusals(x, options, cause):
    with pytest.raises(rr.InputError, match=cause):
        rr.smooth(x, Y, **options)


def test_the_default_follows_a_rare_event_and_resists_a_typo():
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, 2000)
    y = 1.0 * (rng.random(2000) < 0.12 + 0.1 * x)
    y[np.abs(x).argmin()] = 999
    np.testing.assert_allclose(rr.smooth(x, y).predict([-0.4, 0.4]), [0.08, 0.16], atol=0.03)
    assert not rr.smooth(x, y, trim=0.2).predict([0]).any()


def test_lowess_slides_past_ties_heavy_tails_and_gross_outcomes():
    rng = np.random.default_rng(1)
    x = rng.standard_cauchy(400).round(1)
    y = np.sin(x) + rng.normal(size=400)
    y[:2] = 1e14, -1e9
    for span in (0.02, 0.3, 1):
        direct = rr._core.lowess(x[:, None], y, span, x[:, None])
        fitted = rr.smooth(x, y, method="lowess", span=span).fitted
        known = ~np.isnan(direct)
        np.testing.assert_allclose(fitted[known], direct[known], rtol=1e-8, atol=1e-8)


@pytest.mark.parametrize("p", [1, 3])
@pytest.mark.parametrize("statistic", ["trimmed_mean", "median"])
def test_many_rows_get_their_own_neighbours_on_any_threads(p, statistic):
    rng = np.random.default_rng(p)
    x, y = rng.standard_t(3, (5000, p)).round(1), rng.normal(size=5000)
    y[0] = 1e100
    parameters = [0.2] * (statistic == "trimmed_mean")
    one, two = (rr._core.running_interval(x, y, x, 0.75, statistic, parameters, w) for w in (1, 2))
    near = [y[np.linalg.norm(x - row, axis=1) <= 0.75] for row in x[::50]]
    expected = [stats.trim_mean(own, 0.2) if parameters else np.median(own) for own in near]
    np.testing.assert_allclose(one[::50], expected, atol=1e-12)
    np.testing.assert_array_equal(one, two)


def test_thinned_neighbours_are_close_and_spare_a_lone_point():
    rng = np.random.default_rng(2)
    x, y = np.r_[rng.uniform(-1, 1, (80_000, 2)), [[9, 9]]], rng.normal(size=80_001)
    at = np.array([[0, 0], [0.3, 0.1], [9, 9]])
    expected = [stats.trim_mean(y[np.linalg.norm(x - row, axis=1) <= 1], 0.2) for row in at]
    found = rr._core.running_interval(x, y, at, 1, "trimmed_mean", [0.2])
    np.testing.assert_allclose(found, expected, atol=0.005)


def test_a_rare_level_is_smoothed_apart():
    rare = np.arange(120) < 20
    smooth = rr.smooth(np.c_[X[:, 0], rare], Y + 100 * rare)
    np.testing.assert_array_equal(smooth.fitted > 50, rare)
