"""`trend`: Sen's slope and the Mann-Kendall test."""

from __future__ import annotations

from typing import Any

import numpy as np

from robreg_core._inference import TrendRule, benjamini_hochberg
from robreg_core._input import (
    Null,
    Panel,
    alpha_of,
    check_alternative,
    check_choice,
    check_execution,
    check_null,
    count_dropped,
    library_of,
    read_series,
    second_argument,
)
from robreg_core._progress import progress_bar
from robreg_core.errors import InputError
from robreg_core.results import Figure, Histogram, Inference, Intervals, TrendLines
from robreg_core.trends import _account
from robreg_core.trends._grids import grid_trends

# A result keeps several series, for `plot` and `equivalence`, if a table of this size holds them.
_KEPT_VALUES = 250_000
# The most series for which each is the first kind of figure.
_FEW_LINES, _FEW_INTERVALS = 5, 40


def trend(
    y: Any,
    time: Any = None,
    *,
    data: Any = None,
    season: Any = None,
    by: Any = None,
    axis: int = 0,
    dim: str | None = None,
    serial: str = "ar1",
    per: str | None = None,
    null: Null = 0.0,
    alternative: str = "two-sided",
    confidence_level: float = 0.95,
    nan_policy: str = "omit",
    workers: int | None = None,
    progress: bool | None = None,
) -> Any:
    """Sen's slope and the Mann-Kendall test of a trend, for one series or many.

    Parameters
    ----------
    y : array, table, DataArray or str
        Values along `axis`, with NaN for gaps; or a formula such as `"flow ~ date"`. An array's
        other axes are flattened in C order, and a table's columns are series.
    time : array or table, optional
        Numbers or dates, which may be uneven; or the formula's table, which may also be `data`.
        By default, an index or a coordinate of dates, or else 0, 1, 2, ...
    season : array or str, optional
        Each value's season, or its column. Only values of one season are compared. With dates,
        `"month"` needs no column.
    by : array, str or list of str, optional
        The series that each row belongs to, or the columns that say so.
    axis, dim
        The axis of time; for a `DataArray` its name, by default `"time"`, or else the one with
        dates, or `"year"`.
    serial : {"ar1", "none", "hamed_rao"}
        `"ar1"` keeps the level when successive values are correlated. `"none"` is the classical
        test, and `"hamed_rao"` has the correction of Hamed and Rao (1998).
    per : {"year", "decade", "day", "hour"}, optional
        With dates, the slope's unit of time. By default, a year of 365.25 days.
    null : float or array
        The slope under the null hypothesis, or one for each series.
    alternative : {"two-sided", "less", "greater"}
    confidence_level : float
    nan_policy : {"omit", "raise"}
    workers : int, optional
        Threads; by default all cores, or one for each of Dask's blocks.
    progress : bool, optional
        By default, a bar appears after two seconds.

    Returns
    -------
    Inference or xarray.Dataset
        A row for each series: `statistic` is z, `effect_size` is Kendall's tau-b, and
        `pvalue_adjusted` is Benjamini and Hochberg's. Among many, a series that is too short or
        constant has NaN. A `DataArray` gives a `Dataset`, which is lazy if it is.

    Examples
    --------
    >>> result = rr.trend("flow ~ year", rr.datasets.load("nile"))
    >>> result.row().estimate
    -2.6
    """
    time = second_argument(y, time, data)
    rule = TrendRule(
        check_choice("serial", serial, _account.METHODS),
        alpha_of(confidence_level),
        check_alternative(alternative),
    )
    threads, progress = check_execution(workers, progress)
    if serial == "hamed_rao" and season is not None:
        raise InputError("Hamed and Rao's correction has no seasons; leave serial= out")
    shared = {"axis": axis, "season": season, "per": per, "nan_policy": nan_policy}
    if library_of(y) == "xarray":
        if by is not None:
            raise InputError("by= is for a long table; a DataArray has a series at each place")
        return grid_trends(
            y, time, rule, dim=dim, null=null, workers=threads, progress=progress, **shared
        )
    if dim is not None:
        raise InputError("dim= names a dimension of an xarray DataArray; for an array, use axis=")

    panel = read_series(y, time, by=by, **shared)
    nulls = check_null(null, panel.labels)
    with progress_bar(len(panel.labels), progress, "Trends") as bar:
        trends = rule.run(panel.values, panel.calendar, nulls, threads, bar)
    if np.isnan(trends.slope).all():
        raise InputError(
            f"{'every series of ' * panel.several}{panel.response} is {_account.UNUSABLE}"
        )
    if not panel.several and np.isnan(trends.z[0]):
        raise InputError(_account.NO_VARIANCE)
    columns = rule.columns(trends)
    columns["null"] = nulls
    if panel.several:
        columns["pvalue_adjusted"] = benjamini_hochberg(columns["pvalue"])
    count, n = len(panel.labels), int(trends.n.sum())
    kept = count == 1 or count * np.diff(panel.calendar.stretches).max() <= _KEPT_VALUES
    if kept:
        columns["law"] = rule.law(panel.values, panel.calendar)
    return Inference(
        _account.METHODS[serial],
        panel.labels,
        estimand=_account.estimand(panel.response, panel.times, panel.calendar),
        confidence_level=confidence_level,
        alternative=alternative,
        adjust="benjamini_hochberg" if panel.several else None,
        n=n,
        dropped=count_dropped({}, "missing", panel.values.size - n),
        notes=_account.notes(trends, panel.calendar, serial),
        figures=_figures(panel, kept),
        **columns,
    )


def _figures(panel: Panel, kept: bool) -> dict[str, Figure]:
    times, count = panel.times, len(panel.labels)
    figures: dict[str, Figure] = {"intervals": Intervals()}
    if panel.several:
        figures["histogram"] = Histogram()
    if kept:
        figures["series"] = TrendLines(panel.response, times.name, times.per, times.origin)
    first = "intervals" if count <= _FEW_INTERVALS else "histogram"
    first = "series" if kept and count <= _FEW_LINES else first
    return {first: figures[first], **figures}
