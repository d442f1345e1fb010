"""Bands, labels and ties, as a reader of the figure sees them."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.collections import PathCollection, PolyCollection
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal

import robreg_core as rr

GAS = rr.datasets.load("whiteside")
STARS = rr.datasets.load("stars").rename(index=lambda row: f"${row + 1}^$")


def drawn(result, **options):
    ax = pickle.loads(pickle.dumps(result)).plot(Figure(dpi=40).add_subplot(), **options)
    ax.figure.draw_without_rendering()
    return ax


def bands(ax):
    """For each, its x, its lower and its upper limit."""
    areas = [each for each in ax.collections if isinstance(each, PolyCollection)]
    tables = [pd.DataFrame(np.vstack([p.vertices for p in area.get_paths()])) for area in areas]
    return [table.groupby(0)[1].agg(["min", "max"]).reset_index().to_numpy().T for table in tables]


def texts(ax):
    return [text.get_text() for text in ax.texts]


def keys(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_a_fits_band_joins_the_intervals_of_infer_at():
    fit = rr.fit("Gas ~ Temp", GAS)
    ax = drawn(fit, confidence_level=0.9)
    ((x, low, high),) = bands(ax)
    result = fit.infer_at(x[::40], confidence_level=0.9, rng=0)
    assert_allclose([low[::40], high[::40]], [result.ci_low, result.ci_high])
    assert "pointwise 90% band" in keys(ax)
    assert not bands(drawn(fit, confidence_level=None))
    with pytest.raises(rr.InputError, match="confidence_level"):
        fit.plot(confidence_level=95)


@pytest.mark.parametrize("compare", [rr.compare_slopes, rr.compare_lines, rr.ancova])
def test_the_legend_names_the_column_that_its_groups_come_from(compare):
    rng = np.random.default_rng(0)
    x, y, paid = *rng.normal(size=(2, 120)), np.arange(120) % 2
    ax = drawn(compare("y ~ x", {"x": x, "y": y, "_paid $": paid}, group="_paid $"))
    assert keys(ax)[:2] == ["0", "1"]
    assert ax.get_legend().get_title().get_text() == r"_paid \$"
    assert not drawn(compare(x, y, group=paid)).get_legend().get_title().get_text()


def test_a_fit_without_sound_inference_is_drawn_without_a_band():
    with pytest.warns(rr.ExactFitWarning):
        exact = rr.fit(np.arange(30), np.arange(30), estimator="ols")
    assert not bands(drawn(exact))
    assert not bands(drawn(rr.fit(np.arange(5), [1, 3, 2, 5, 4], estimator="ols")))


@pytest.mark.parametrize("compare", [rr.compare_slopes, rr.compare_lines, rr.equal_lines_test])
def test_each_groups_band_is_that_of_its_own_fit(compare):
    options = {"estimator": "ols", "method": "hc3"}
    ax = drawn(compare("Gas ~ Temp", GAS, group="Insul", levels=["After", "Before"], **options))
    for (x, *limits), level in zip(bands(ax), ["After", "Before"], strict=True):
        own = rr.fit("Gas ~ Temp", GAS[GAS.Insul == level], estimator="ols").infer_at(x, "hc3")
        assert_allclose(limits, [own.ci_low, own.ci_high])


@pytest.mark.parametrize(("n", "span"), [(200, 0.45), (4000, 0.16)])
def test_a_narrow_smooths_band_has_the_width_of_a_local_mean_and_repeats(n, span):
    x, y = np.linspace(0, 1, n), np.random.default_rng(1).normal(size=n)
    curve = rr.smooth(x, y, span=span, trim=0)
    (band,) = bands(drawn(curve))
    at, low, high = band
    near = [y[np.abs(x - point) <= span * rr.madn(x)] for point in at]
    widths = [2 * 1.96 * own.std() / np.sqrt(own.size) for own in near]
    assert np.mean((high - low) / widths) == pytest.approx(1, abs=0.05)
    assert_array_equal(bands(drawn(curve))[0], band)


@pytest.mark.parametrize("method", ["running_interval", "lowess"])
def test_a_smooths_band_holds_the_bend_that_the_smooth_flattens(method):
    x = np.linspace(-2, 2, 3000)
    curve = rr.smooth(x, np.random.default_rng(1).normal(np.sin(1.5 * x)), method=method)
    ((at, low, high),) = bands(drawn(curve))
    truth, heights = np.sin(1.5 * at), curve.predict(at)
    assert np.abs(heights - truth).max() > 0.3
    assert np.mean((low <= truth) & (truth <= high)) > 0.9
    assert ((low <= heights) & (heights <= high)).all()


def test_ancovas_band_allows_for_the_error_of_the_shared_bend():
    """With a square, the height in the middle of a window has 1.625 times the variance."""
    x = np.linspace(-2, 2, 4000)
    y = np.random.default_rng(1).normal(size=x.size)
    result = rr.ancova(x, y, group=np.arange(x.size) % 2, at=[0], trim=0)
    at, low, high = bands(drawn(result, kind="smooths"))[0]
    margin = np.interp(0, at, high - low) / 2
    assert margin == pytest.approx(1.96 * np.sqrt(1.625 / result.n_1[0]), rel=0.08)


def test_ancovas_smooths_have_bands():
    ax = drawn(rr.ancova("Gas ~ Temp", GAS, group="Insul"))
    assert [(high > low).all() for _, low, high in bands(ax)] == [True, True]


def test_outliers_carry_the_callers_labels_or_else_their_numbers():
    fit, covariance = rr.fit("log_light ~ log_Te", STARS), rr.mcd(STARS)
    figures = [drawn(each, kind=kind) for each in (fit, covariance) for kind in each.plot_kinds]
    figures.append(drawn(rr.correlation(STARS.log_Te, STARS.log_light, n_resamples=99, rng=1)))
    for ax in figures:
        assert r"\$34^\$" in texts(ax)
    for table, label in (GAS, "54"), (GAS.set_axis(GAS.index + 100), "154"):
        result = rr.compare_slopes("Gas ~ Temp", table, group="Insul", n_resamples=99, rng=1)
        assert label in texts(drawn(result))


def test_the_area_of_a_tied_point_follows_its_rows():
    x, y = np.repeat([[1, 2, 3, 4], [1, 3, 2, 4]], [1, 3, 6, 1], axis=1)
    ax = drawn(rr.correlation(x, y, method="pearson"))
    (tied,) = [each for each in ax.collections if isinstance(each, PathCollection)]
    assert_allclose(tied.get_sizes() / ax.lines[0].get_markersize() ** 2, [3, 6])
    assert keys(ax) == ["area: ties, up to 6"]


def test_groups_that_share_points_stand_side_by_side():
    x = np.tile(np.arange(20), 2)
    table = {"x": x, "y": x + np.sin(x), "g": np.repeat(["a", "b"], 20)}
    first, second, *_ = drawn(rr.compare_slopes("y ~ x", table, group="g", estimator="ols")).lines
    assert_allclose(second.get_xdata() - first.get_xdata(), 0.2)


def test_a_remote_intercept_is_written_out():
    result = rr.fit("Gas ~ Temp", GAS.assign(Gas=GAS.Gas + 100), estimator="ols").infer()
    ax = drawn(result)
    assert ax.get_xlim()[1] < 1
    assert texts(ax)[0].startswith(f"off the scale: {result.estimate[0]:.4g} (")
    assert ax.get_title() == "Regression of Gas by least squares"
    assert drawn(result["Intercept"]).get_xlim()[1] > 100


def test_rows_without_a_test_say_so():
    rows = {"estimate": [1, 2], "ci_low": [0, np.nan], "ci_high": [2, np.nan]}
    for columns in rows, {}:
        result = rr.Inference("test", ["a", "b"], pvalue=[0.1, np.nan], **columns)
        assert texts(drawn(result)) == ["no test"]


def test_a_title_ends_with_the_estimator_whatever_the_outcome_is_called():
    data = {"x": np.arange(30), "a: b, c": np.sin(np.arange(30))}
    fit = rr.fit("`a: b, c` ~ x", data, estimator=rr.Quantile(0.25))
    title = " ".join(drawn(fit.infer(rng=1)).get_title().split())
    assert title == "Regression of a: b, c by quantile regression with q = 0.25"


@pytest.mark.parametrize("kind", ["intervals", "cells"])
@pytest.mark.parametrize("own_axes", [False, True])
def test_long_labels_do_not_overprint(kind, own_axes):
    pyplot.switch_backend("agg")
    arms = [f"therapy with a weekly follow-up by telephone, arm {arm}" for arm in "ABCDEFGH"]
    result = rr.pairwise("y ~ arm", {"y": np.sin(np.arange(160)), "arm": arms * 20})
    ax = result.plot(Figure().add_subplot() if own_axes else None, kind=kind)
    ax.figure.draw_without_rendering()
    ticks = ax.get_xticklabels() if kind == "cells" else ax.get_yticklabels()
    boxes = [tick.get_window_extent() for tick in ticks]
    pyplot.close("all")
    assert own_axes or len(ticks) == (8 if kind == "cells" else 28)
    assert not any(a.overlaps(b) for a, b in itertools.pairwise(boxes))


def test_an_axis_names_the_kind_of_its_intervals():
    fit = rr.fit("Postwt ~ Treat", rr.datasets.load("anorexia"), estimator="ols")
    new = fit.infer_at({"Treat": ["FT"]}, interval="prediction")
    for result, words in (
        (new, "with 95% prediction interval"),
        (fit.means("Treat"), "with 95% confidence intervals"),
        (fit.means("Treat", compare="control"), "with simultaneous 95% confidence intervals"),
    ):
        assert " ".join(drawn(result).get_xlabel().split()).endswith(words)
