"""`trend` against its definition, over all pairs."""

import datetime

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal, stats

import robreg_core as rr
from robreg_core import _core

FIELDS = ("estimate", "ci_low", "ci_high", "statistic", "effect_size")
no_tie_warnings = pytest.mark.filterwarnings("ignore::robreg_core.TiesWarning")


def table_of(result):
    return np.array([getattr(result, name) for name in FIELDS])


def correlated(n, count, ar=0.0, ma=0.0, seed=0):
    noise = np.random.default_rng(seed).normal(size=(n + 50, count))
    return signal.lfilter([1, ma], [1, -ar], noise, axis=0)[50:]


def by_definition(y, time, season):
    slopes, variance, untied, divisor = [], 0, 0, 0
    for label in np.unique(season):
        own = (season == label) & ~np.isnan(y)
        values, times, m = y[own], time[own], own.sum()
        i, j = np.triu_indices(m, 1)
        slopes += list((values[j] - values[i]) / (times[j] - times[i]))
        u = np.unique(values, return_counts=True)[1]
        untied += m * (m - 1) * (2 * m + 5) / 18
        variance += (m * (m - 1) * (2 * m + 5) - (u * (u - 1) * (2 * u + 5)).sum()) / 18
        divisor += np.sqrt(len(i) * (len(i) - (u * (u - 1)).sum() / 2))
    slopes, score = np.sort(slopes), np.sign(slopes).sum()
    rank = round((len(slopes) - stats.norm.ppf(0.975) * np.sqrt(untied)) / 2)
    limits = slopes[[rank - 1, -rank]] if rank >= 1 else (-np.inf, np.inf)
    return np.median(slopes), *limits, (score - np.sign(score)) / np.sqrt(variance), score / divisor


@no_tie_warnings
@pytest.mark.parametrize(
    ("n", "seasons"), [(6, 1), (41, 1), (200, 1), (700, 1), (40, 12), (240, 12), (1500, 3)]
)
@pytest.mark.parametrize("shape", ["heavy", "rounded", "zeros"])
def test_the_classical_test_is_its_definition(n, seasons, shape):
    rng = np.random.default_rng(n)
    time, season = rng.permutation(rng.uniform(0.5, 2, n).cumsum()), rng.integers(seasons, size=n)
    y = rng.standard_t(2, (n, 4)) + (season + time / n)[:, None]
    y = {"heavy": y, "rounded": y.round(), "zeros": y * (rng.random(y.shape) < 0.5)}[shape]
    y[rng.random(y.shape) < 0.1 * (n > 6)] = np.nan
    result = rr.trend(y, time, season=season, serial="none")
    expected = [by_definition(column, time, season) for column in y.T]
    assert_allclose(table_of(result).T, expected, rtol=1e-10, atol=1e-14)


@no_tie_warnings
@pytest.mark.parametrize("serial", ["ar1", "none", "hamed_rao"])
@pytest.mark.parametrize("alternative", ["two-sided", "less", "greater"])
@pytest.mark.parametrize(("n", "step"), [(8, 1e-6), (35, 1e-6), (35, 1), (260, 1e-6)])
def test_the_interval_holds_the_slopes_that_are_not_rejected(serial, alternative, n, step):
    y = (correlated(n, 12, 0.5) / step).round() * step
    options = {"serial": serial, "alternative": alternative, "confidence_level": 0.9}
    plain = rr.trend(y, **options)
    limits = np.nan_to_num([plain.ci_low, plain.ci_high], posinf=9, neginf=-9)
    for null in (0.0, *(limit + shift for limit in limits for shift in (-3e-8, 3e-8))):
        result = rr.trend(y, null=null, **options)
        assert_array_equal(table_of(result)[[0, 1, 2, 4]], table_of(plain)[[0, 1, 2, 4]])
        outside = (null < result.ci_low) | (null > result.ci_high)
        on_the_end = (null == result.ci_low) | (null == result.ci_high)
        assert np.all((outside == (result.pvalue <= 0.1)) | on_the_end)


@pytest.mark.parametrize(
    ("n", "ar", "ma", "season"),
    [(30, 0.6, 0, 1), (100, 0.8, 0, 1), (60, 0, 0.8, 1), (120, 0.6, 0, 12), (50, -0.3, 0, 1)],
)
def test_the_default_keeps_its_level(n, ar, ma, season):
    result = rr.trend(correlated(n, 5000, ar, ma), season=np.arange(n) % season)
    assert 0.025 < np.mean(result.pvalue <= 0.05) < 0.075


def test_the_default_keeps_its_power():
    y = correlated(30, 10_000) + 0.06 * np.arange(30)[:, None]
    default, classical = (np.mean(rr.trend(y, serial=s).pvalue <= 0.05) for s in ("ar1", "none"))
    assert default > 0.9 * classical


@pytest.mark.parametrize(("ar", "spread", "seasons"), [(0, 0.3, 1), (0.6, 0.6, 1), (0, 0.3, 4)])
def test_a_long_series_whose_years_differ_keeps_the_level(ar, spread, seasons):
    years = np.random.default_rng(1).normal(0, spread, (15, 1000)).repeat(100, axis=0)
    season = np.arange(1500) % 100 * seasons // 100
    result = rr.trend(correlated(1500, 1000, ar) + years, season=season)
    assert 0.025 < np.mean(result.pvalue <= 0.05) < 0.075


def test_a_long_series_keeps_its_power():
    y = correlated(1000, 1500) + np.linspace(0, 0.31, 1000)[:, None]
    default, classical = (np.mean(rr.trend(y, serial=s).pvalue <= 0.05) for s in ("ar1", "none"))
    assert default > 0.9 * classical


@pytest.mark.parametrize("rise", [2, -2])
def test_a_late_rise_in_a_long_series_is_not_taken_for_slow_noise(rise):
    bend = np.interp(np.arange(2000), [1600, 2000], [0, rise])
    assert np.mean(rr.trend(correlated(2000, 50) + bend[:, None]).pvalue <= 0.05) > 0.9


def test_seasons_without_an_order_are_pooled_and_keep_the_level():
    year, month = np.divmod(np.arange(240), 12)
    names = np.array(pd.date_range("2001", periods=12, freq="MS").month_name())
    y = correlated(240, 2000, 0.7)
    pooled = rr.trend(y, year, season=np.char.add("in ", names.astype(str))[month])
    assert "pooled" in str(pooled)
    assert 0.025 < np.mean(pooled.pvalue <= 0.05) < 0.075
    numbered = table_of(rr.trend(y[:, :9], year, season=month))
    for season in (names[month], pd.Categorical.from_codes(month, list("zyxwvutsrqpo"))):
        assert_allclose(table_of(rr.trend(y[:, :9], year, season=season)), numbered, rtol=1e-12)


@pytest.mark.parametrize("n", [40, 300])
def test_threads_and_instructions_change_no_bit(n):
    y = correlated(n, 200_000 // n, 0.4)
    plain = table_of(rr.trend(y, workers=1))
    assert_array_equal(table_of(rr.trend(y, workers=3)), plain)
    try:
        _core.use_avx2(False)
        assert_array_equal(table_of(rr.trend(y[:, :50])), plain[:, :50])
    finally:
        _core.use_avx2(True)


def test_units_and_rounding_change_no_test():
    whole = np.random.default_rng(1).integers(9, size=(43, 200)).astype(float)
    noisy = (whole / 10 + 36.5 + np.arange(43)[:, None]) - (36.5 + np.arange(43)[:, None])
    with pytest.warns(rr.TiesWarning):
        plain, moved = rr.trend(whole), rr.trend(noisy, 1.7e9 + 0.25 * np.arange(43))
    assert_allclose(moved.statistic, plain.statistic, rtol=1e-12)


@pytest.fixture
def rivers():
    dates = pd.date_range("2000-01-01", periods=60, freq="MS")
    y = correlated(60, 3, 0.4) + np.sin(dates.month.to_numpy())[:, None]
    wide = pd.DataFrame(y, pd.Index(dates, name="date"), ["a", "b", "c"])
    wide.iloc[3:9, 1] = np.nan
    return wide, wide.reset_index().melt("date", var_name="station", value_name="flow")


def test_every_layout_gives_one_answer(rivers):
    wide, long = rivers
    expected = rr.trend(wide, season="month")
    long = long.sample(frac=1, random_state=1)
    named = long.assign(month=long.date.dt.month_name(), date=long.date.astype(str), river="x")
    for result in (
        rr.trend(wide.T, axis=1, season="month"),
        rr.trend(wide.to_numpy().T[:, :, None], wide.index, axis=-2, season=wide.index.month),
        rr.trend(long.flow, long.date, by=long.station, season="month"),
        rr.trend("flow ~ date", long, by="station", season="month"),
        rr.trend("flow ~ date", data=pl.from_pandas(long), by="station", season="month"),
        rr.trend("flow ~ date", named, by=["river", "station"], season="month"),
    ):
        assert_allclose(table_of(result), table_of(expected), rtol=1e-12)
        assert (result.n, result.n_dropped) == (174, 6)
    assert result.labels.tolist() == ["x, a", "x, b", "x, c"]
    assert_allclose(table_of(rr.trend(wide.b, season="month")), table_of(expected["b"]))
    assert_allclose(expected.pvalue_adjusted, stats.false_discovery_control(expected.pvalue))


@pytest.mark.parametrize(
    "convert",
    [
        lambda dates: dates.tz_localize("Asia/Tokyo"),
        lambda dates: pd.Series(dates.tz_localize("UTC")),
        lambda dates: dates.to_period("D"),
        lambda dates: dates.to_numpy().astype("datetime64[D]"),
        lambda dates: list(dates.date),
        lambda dates: dates.astype(str),
        lambda dates: dates - datetime.datetime(1999, 1, 1),
        lambda dates: pl.Series(list(dates.date)),
    ],
)
def test_dates_give_a_slope_per_year(convert):
    days = np.arange(40) ** 2
    y = 0.01 * days + correlated(40, 1)[:, 0]
    dates = convert(pd.Timestamp("2001-03-01") + pd.to_timedelta(days, "D"))
    per_day, per_year = rr.trend(y, days).estimate, rr.trend(y, dates)
    assert_allclose(per_year.estimate, 365.25 * per_day)
    assert "per year" in per_year.estimand
    assert_allclose(rr.trend(y, dates, per="day").estimate, per_day)


def test_months_are_those_of_the_local_time(rivers):
    y = rivers[0].a.to_numpy()
    dates = rivers[0].index.tz_localize("Europe/London")
    expected = rr.trend(y, dates, season=dates.month).estimate
    for time in (dates, pl.Series(dates)):
        assert_allclose(rr.trend(y, time, season="month").estimate, expected)


def test_series_without_a_result_are_counted(rivers):
    wide, long = rivers
    long = long.assign(flow=long.flow.where(long.station != "a"))
    assert np.isnan(rr.trend("flow ~ date", long, by="station").estimate).tolist() == [1, 0, 0]
    result = rr.trend(wide.assign(a=1.0, b=np.r_[1, 2, [np.nan] * 58]))
    assert "No result for 2 of 3 series" in str(result)
    assert result.pvalue_adjusted[2] == result.pvalue[2]


def test_a_slope_that_zeros_pin_is_explained():
    rng = np.random.default_rng(0)
    rain = rng.exponential(size=200) * (rng.random(200) < np.linspace(0, 0.5, 200))
    with pytest.warns(rr.TiesWarning, match="holds Sen's slope and its interval at 0"):
        result = rr.trend(rain)
    assert result.estimate == 0
    assert result.pvalue < 0.001
    assert "of the pairs of values are equal" in str(result)


def test_an_exact_line():
    y = 0.3 + 0.1 * np.arange(50)
    result = rr.trend(y)
    assert_allclose(table_of(result)[[0, 1, 2, 4], 0], [0.1, 0.1, 0.1, 1])
    assert result.pvalue < 1e-6
    assert rr.trend(y, null=0.1).pvalue == 1


def test_equivalence_is_two_one_sided_tests(rivers):
    wide, _ = rivers
    above, below = (
        rr.trend(wide, season="month", null=null, alternative=side)
        for null, side in ((-0.3, "greater"), (0.3, "less"))
    )
    result = rr.trend(wide, season="month").equivalence(0.3)
    assert_allclose(result.pvalue, np.maximum(above.pvalue, below.pvalue))
    assert_allclose([result.ci_low, result.ci_high], [above.ci_low, below.ci_high])


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (([1, 2, 4, 3], [1, 2, 2, 3]), {}, "rows 1 and 2 have the same time"),
        (([1, 2, 4, 3], [1, 2, 3]), {}, "length 4"),
        (([1, 2, 4, 3], ["1/2/2001"] * 4), {}, "pandas.to_datetime"),
        (([1, 2, 4, 3],), {"per": "day"}, "per= is for dates"),
        (([1, 2, 4, 3],), {"season": "month"}, "with dates"),
        (([1, 2, 4, 3],), {"season": [1, 2, 3, 4]}, "too short"),
        (([1, 2, 4, 3],), {"season": [1, 2, 1, 2], "serial": "hamed_rao"}, "no seasons"),
        (([1, 2, 4, 3],), {"by": [1, 1, 2, 2]}, "needs the time"),
        (([1, 2, np.nan, 3],), {"nan_policy": "raise"}, "row 2"),
        (([1, 2, 4, 3], ["21.02.2001"] * 4), {}, "pandas.to_datetime"),
        (([1, 2, 4, 3], range(4)), {"by": ["A", "A", "a", "A"]}, "differ only in case"),
        (("y ~ t", {"y": [], "t": []}), {}, "too few rows"),
        (([1, 1, 1, 1],), {}, "constant"),
        (("y ~ t + g", {"y": [1], "t": [1], "g": [1]}), {}, "by="),
    ],
)
def test_refusals(arguments, options, message):
    with pytest.raises(rr.InputError, match=message):
        rr.trend(*arguments, **options)


def test_a_long_table_prints_its_ends():
    result = rr.trend(correlated(10, 3000).reshape(10, 30, 100))
    text = str(result)
    assert len(text.splitlines()) < 40
    assert all(part in text for part in ("\n0, 0 ", "\n29, 99 ", "\n... ", "3,000 rows in all"))


def test_figures(rivers):
    plt.switch_backend("agg")
    wide, _ = rivers
    result = rr.trend(wide)["b"]
    ax = result.plot()
    points, line = ax.lines
    assert_array_equal(points.get_xydata()[:, 1], wide.b.dropna())
    (start, first), (end, last) = line.get_xydata()[[0, -1]]
    assert_allclose((last - first) / (end - start) * 365.25, result.estimate[0])
    assert len(ax.collections) == 1
    many = rr.trend(correlated(20, 300))
    assert sum(bar.get_height() for bar in many.plot().patches) == 300
    with pytest.raises(rr.InputError, match="too many"):
        many.plot(kind="series")
    for side in ("less", "two-sided"):
        band = rr.trend([1, 3, 2, 5.0], alternative=side).plot().collections[0]
        assert np.isfinite(band.get_paths()[0].vertices).all()
    plt.close("all")


@pytest.mark.parametrize("kind", ["day", "month", "category"])
def test_an_index_of_iso_text_is_the_time(kind):
    nile = rr.datasets.load("nile")[::-1]
    dates = nile.year.astype(str) + ("-01" if kind == "month" else "-01-01")
    index = pd.CategoricalIndex(dates) if kind == "category" else pd.Index(dates)
    expected = rr.trend(nile.flow, pd.to_datetime(dates)).estimate
    assert rr.trend(nile.flow.set_axis(index)).estimate == expected


def test_an_index_that_may_be_the_time_is_not_passed_over():
    nile = rr.datasets.load("nile")
    with pytest.raises(rr.InputError, match="'year' is not in rising order"):
        rr.trend(nile[::-1].set_index("year").flow)
    dated = nile.assign(station="a", date=pd.date_range("2000", periods=len(nile)))
    with pytest.raises(rr.InputError, match="dates in one of several levels"):
        rr.trend(dated.set_index(["station", "date"]).flow)


def test_months_written_as_digits_have_their_order():
    year, month = np.divmod(np.arange(120), 12)
    y = np.random.default_rng(0).normal(size=120).cumsum()
    text = [f"{each + 1:02}" for each in month]
    assert rr.trend(y, year, season=text).pvalue == rr.trend(y, year, season=month).pvalue


@pytest.mark.parametrize("label", [int, str, "{}Q1".format, "Dec {}".format])
def test_years_that_run_backwards_in_the_index_are_refused(label):
    series = pd.Series([51, 39, 30, 21, 10], [label(year) for year in range(2020, 2015, -1)])
    with pytest.raises(rr.InputError, match="not in rising order"):
        rr.trend(series)
    assert rr.trend(series[::-1]).estimate[0] > 0


def test_local_times_as_text_may_cross_daylight_saving():
    times = pd.date_range("2019", periods=48, freq="MS", tz="Europe/Berlin")
    y = np.random.default_rng(1).normal(size=48)
    dated, written = (rr.trend(y, own, season="month") for own in (times, times.astype(str)))
    assert written.estimate == pytest.approx(dated.estimate)
    assert written.pvalue == pytest.approx(dated.pvalue)


def test_the_row_that_is_no_date_is_named():
    times = [*(f"2020-01-{day}" for day in range(10, 20)), "Total"]
    with pytest.raises(rr.InputError, match="one is 'Total'"):
        rr.trend(np.arange(11.0), times)
