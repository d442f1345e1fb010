"""The trends of an xarray `DataArray`. One that Dask holds stays lazy."""

from functools import partial
from typing import Any

import numpy as np

from robreg_core._inference import TrendRule, benjamini_hochberg
from robreg_core._input import (
    Calendar,
    as_floats,
    check_integer,
    check_number,
    read_calendar,
    read_own_times,
)
from robreg_core._progress import progress_bar
from robreg_core.errors import InputError
from robreg_core.trends import _account

_VARIABLES = {
    "estimate": "Sen's slope",
    "ci_low": "lower confidence limit of the slope",
    "ci_high": "upper confidence limit of the slope",
    "statistic": "z",
    "pvalue": "p-value",
    "effect_size": "Kendall's tau-b",
    "tied_share": "share of the pairs whose values are equal",
    "n": "number of values",
}


def grid_trends(
    array: Any,
    time: Any,
    rule: TrendRule,
    *,
    dim: Any,
    axis: object,
    season: Any,
    per: object,
    null: Any,
    nan_policy: str,
    workers: int,
    progress: bool | None,
) -> Any:
    import xarray as xr

    if not isinstance(array, xr.DataArray):
        raise InputError(f"y must be one DataArray, not a {type(array).__name__}; pick a variable")
    if array.ndim == 0 or array.size == 0:
        raise InputError("too few rows: y has no series")
    axis = check_integer("axis", axis, -array.ndim, array.ndim - 1)
    time = _coordinate(array, time)
    if dim is None:
        dim = array.dims[axis] if axis or array.ndim == 1 else _time_dimension(array, time)
    if dim not in list(array.dims):
        raise InputError(f"dim must be one of the array's dimensions {array.dims}, not {dim!r}")
    if time is None:
        dated = [own for own in _dated(array) if own.dims == (dim,)]
        if len(dated) == 1:
            time = dated[0]
        elif dim in array.coords:
            time = array[dim]
        elif "time" in array.coords and array["time"].dims == (dim,):
            time = array["time"]
    times = read_own_times(time, array.sizes[dim], per)
    calendar = read_calendar(times, _coordinate(array, season), nan_policy)
    if not isinstance(null, xr.DataArray):
        null = check_number("null, unless it is a DataArray,", null)
    elif not set(null.dims) <= set(array.dims) - {dim}:
        raise InputError(f"null must have some of the array's dimensions other than {dim!r}")

    lazy = array.chunks is not None
    if lazy and len(array.chunksizes[dim]) > 1:
        # A block needs whole series, and so must narrow to stay in memory.
        array = array.chunk(dict.fromkeys(array.dims, "auto") | {dim: -1})
    notes: list[str] = []
    # Dask has its own threads and its own progress.
    options = (workers or 1, False, None) if lazy else (workers, progress, notes)
    fields = xr.apply_ufunc(
        partial(_block_trends, rule, calendar, nan_policy, *options),
        array,
        null,
        input_core_dims=[[dim], []],
        output_core_dims=[[] for _ in _VARIABLES],
        dask="parallelized",
        output_dtypes=[np.int64 if name == "n" else np.float64 for name in _VARIABLES],
        keep_attrs=False,
    )
    named = zip(_VARIABLES.items(), fields, strict=True)
    result = xr.Dataset({name: field.assign_attrs(long_name=text) for (name, text), field in named})
    pvalues = result.pvalue.chunk(-1) if lazy else result.pvalue
    adjusted = xr.apply_ufunc(
        benjamini_hochberg, pvalues, dask="parallelized", output_dtypes=[np.float64]
    )
    result["pvalue_adjusted"] = adjusted.assign_attrs(long_name="Benjamini and Hochberg's p-value")
    result = result.chunk(fields[0].chunksizes) if lazy else result
    kept = {name: coord.variable for name, coord in array.coords.items() if dim not in coord.dims}
    return result.assign_coords(kept).assign_attrs(
        method=_account.METHODS[rule.serial],
        estimand=_account.estimand(str(array.name or "y"), times, calendar),
        confidence_level=1 - rule.alpha,
        alternative=rule.alternative,
        notes=" ".join(notes),
    )


def _dated(array: Any) -> list[Any]:
    """The coordinates along one dimension that hold dates, also of a model's calendar."""
    along = [own for own in array.coords.values() if own.ndim == 1]
    return [own for own in along if own.dtype.kind == "M" or hasattr(own.values[0], "calendar")]


def _time_dimension(array: Any, time: Any) -> Any:
    """A guess by position would give the trend along latitude."""
    if len(getattr(time, "dims", ())) == 1:
        return time.dims[0]
    if "time" in array.dims:
        return "time"
    found = {own.dims[0] for own in _dated(array)} or {"year"}.intersection(array.dims)
    if len(found) != 1:
        raise InputError(f"say with dim= which of the dimensions {array.dims} is time")
    return found.pop()


def _coordinate(array: Any, values: Any) -> Any:
    """What a name such as "year" or "time.season" stands for. Anything else is left as it is."""
    named = isinstance(values, str) and values.partition(".")[0] in array.coords
    try:
        return array[values] if named else values
    except (KeyError, AttributeError):
        raise InputError(f"the array has no coordinate {values!r}") from None


def _block_trends(
    rule: TrendRule,
    calendar: Calendar,
    nan_policy: str,
    workers: int,
    progress: bool | None,
    notes: list[str] | None,
    block: Any,
    null: Any,
) -> tuple[Any, ...]:
    """Time is the block's last axis."""
    shape = block.shape[:-1]
    values = as_floats(block.reshape(-1, block.shape[-1], 1), "y")
    if nan_policy == "raise" and np.isnan(values).any():
        raise InputError("y has a missing value, and nan_policy is 'raise'")
    with progress_bar(len(values), progress, "Trends") as bar:
        trends = rule.run(values, calendar, np.broadcast_to(null, shape), workers, bar)
    if notes is not None:
        notes += _account.notes(trends, calendar, rule.serial)
    fields: dict[str, Any] = {
        **rule.columns(trends),
        "tied_share": trends.tied_share,
        "n": trends.n.astype(np.int64),
    }
    return tuple(np.reshape(fields[name], shape) for name in _VARIABLES)
