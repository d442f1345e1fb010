"""Readers for series in time: one, those of a long table, or those along an axis of an array."""

import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from robreg_core._input.arrays import Floats, Rows, as_floats, as_vector, name_of
from robreg_core._input.formulas import parse_formula
from robreg_core._input.labels import Labels, read_labels
from robreg_core._input.model_matrix import read_response
from robreg_core._input.options import check_integer
from robreg_core._input.rows import check_indexes, check_lengths, complete_rows, require_rows
from robreg_core._input.tables import Table, column_names
from robreg_core._input.text import folded
from robreg_core._input.times import Times, read_times, time_in_index
from robreg_core.errors import InputError

# How the names of months, seasons and quarters begin.
_CYCLES = (
    " jan feb mar apr may jun jul aug sep oct nov dec"
    " win spr sum aut fal djf mam jja son q1 q2 q3 q4 "
)


class Calendar(NamedTuple):
    """Which rows form a series, and when each was measured.

    `order` lists the rows by series, season and time, and `stretches` divides it into series.
    `steps` counts the rows in order of time. Seasons that have no order share a step if they share
    a time.
    """

    order: Rows
    stretches: Rows
    times: Floats
    seasons: Rows | None = None
    steps: Rows | None = None

    @property
    def pools_seasons(self) -> bool:
        return self.steps is not None and self.steps.max() + 1 < len(self.order)


class Panel(NamedTuple):
    """`values` are slabs x rows x columns. The series run by slab, by stretch, then by column."""

    response: str
    labels: Sequence[str]
    values: Floats
    times: Times
    calendar: Calendar
    several: bool


def read_series(
    y: Any, time: Any, *, season: Any, by: Any, axis: object, per: object, nan_policy: str
) -> Panel:
    """From "y ~ time" and a table, or from values and their times."""
    if isinstance(y, str):
        check_integer("axis, with a formula,", axis, 0, 0)
        return _from_table(y, Table(time), season, by, per, nan_policy)
    check_indexes({"y": y, "time": time, "season": season, "by": by})
    name, names = name_of(y, "y"), column_names(y)
    values = _columns_of(y, names) if names else as_floats(y, name)
    if values.size == 0:
        raise InputError(f"too few rows: {name} has no values")
    axis = check_integer("axis", axis, -values.ndim, values.ndim - 1) % values.ndim
    before, length, after = values.shape[:axis], values.shape[axis], values.shape[axis + 1 :]
    if time is None:
        time = time_in_index(getattr(y, "columns" if axis else "index", None))
    times = read_own_times(time, length, per)
    groups = []
    if by is not None:
        if values.ndim > 1 or time is None:
            raise InputError("by= divides one column of values, and needs the time of each")
        groups = [read_labels(by, "by")]
    if values.ndim == 1:
        return _long_panel(name, values, times, season, groups, nan_policy)
    if nan_policy == "raise":
        complete_rows({name: values.reshape(len(values), -1)}, (), nan_policy)
    if names:
        names = getattr(y, "index", None) if axis else names
    places = (map(str, range(size)) for size in before + after)
    labels = map(", ".join, itertools.product(*places)) if names is None else map(str, names)
    grid = values.reshape(math.prod(before), length, math.prod(after))
    return Panel(name, list(labels), grid, times, read_calendar(times, season, nan_policy), True)


def _columns_of(y: Any, names: list[Any]) -> Floats:
    """Thousands of plain columns are read at once."""
    kinds = {str(kind).lower() for kind in set(getattr(y, "dtypes", [None]))}
    if all(kind.startswith(("float", "int")) for kind in kinds):
        return as_floats(y, "y")
    table = Table(y, "y")
    columns = {f"column {key!r}": as_vector(table.column(key), f"column {key!r}") for key in names}
    check_lengths(columns)
    return np.column_stack(list(columns.values()))


def read_own_times(time: Any, length: int, per: object) -> Times:
    """The times of `length` values, which are 0, 1, 2, .. unless given."""
    if time is None:
        return read_times(np.arange(float(length)), "time", per)._replace(name="step")
    times = read_times(time, name_of(time, "time"), per)
    if len(times.values) != length:
        raise InputError(
            f"{times.name} has {len(times.values)} values, but a series has length {length}"
        )
    return times


def _from_table(text: str, table: Table, season: Any, by: Any, per: object, policy: str) -> Panel:
    keys = [] if by is None else list(by) if isinstance(by, list | tuple) else [by]
    formula = parse_formula(text, table, [season, *keys])
    if len(formula.pieces) != 1:
        raise InputError(
            f"the formula {text!r} must have the time alone on its right; name a column of "
            "stations in by=, and one of seasons in season="
        )
    (piece,) = formula.pieces
    if piece.is_column:
        times = read_times(table.column(piece.text), f"column {piece.text!r}", per)
    else:
        times = read_times(read_response(formula._replace(response=piece), table), piece.text, per)
    if season is not None and not (_is_month(season, times) and "month" not in table.names):
        season = table.named_column("season", season)
    groups = [read_labels(table.named_column("by", k), f"column {k!r}") for k in keys]
    y, times = read_response(formula, table), times._replace(name=piece.text)
    return _long_panel(formula.response.text, y, times, season, groups, policy)


def _long_panel(
    name: str, y: Floats, times: Times, season: Any, groups: list[Labels], nan_policy: str
) -> Panel:
    series = _crossed(groups) if groups else None
    calendar = read_calendar(times, season, nan_policy, series, {name: y})
    labels = list(map(str, series.levels)) if series else [name]
    return Panel(name, labels, y.reshape(1, -1, 1), times, calendar, bool(groups))


def _crossed(groups: list[Labels]) -> Labels:
    """The combinations that occur."""
    check_lengths({group.name: group.codes for group in groups})
    first, *others = groups
    for other in others:
        width, known = len(other.levels), (first.codes >= 0) & (other.codes >= 0)
        codes = np.full(len(known), -1)
        cells = (first.codes * width + other.codes)[known]
        cells, codes[known] = np.unique(cells, return_inverse=True)
        levels = (f"{first.levels[c // width]}, {other.levels[c % width]}" for c in cells.tolist())
        first = Labels("by", codes, tuple(levels))
    return first


def _is_month(season: Any, times: Times) -> bool:
    return isinstance(season, str) and season == "month" and times.months is not None


def _places_in_cycle(season: Any, labels: Labels) -> list[Rows]:
    """The key that orders the seasons of one time, or none for names that have no order."""
    texts = [level for level in labels.levels if isinstance(level, str)]
    ordered = getattr(getattr(season, "dtype", None), "ordered", False)
    if ordered or not texts or texts != sorted(texts):
        return [labels.codes]
    places = [
        int(text) if text.isdecimal() else _CYCLES.find(f" {folded(text)[:3]} ") for text in texts
    ]
    known = min(places) >= 0 and len(set(places)) == len(labels.levels)
    return [np.array(places)[labels.codes]] if known else []


def read_calendar(
    times: Times,
    season: Any,
    nan_policy: str,
    series: Labels | None = None,
    values: dict[str, Floats] | None = None,
) -> Calendar:
    """Rows with a gap in the times, the labels or the `values` are left out."""
    if isinstance(season, str) and not _is_month(season, times):
        raise InputError(
            f"season must give each value's season, or be 'month' with dates, not {season!r}"
        )
    season = times.months if isinstance(season, str) else season
    seasons = None if season is None else read_labels(season, "season")
    labels = [column for column in (seasons, series) if column]
    rows, _ = complete_rows({"the time": times.values} | (values or {}), labels, nan_policy)
    require_rows(rows.size, 1, "the series")
    keys = [times.values, *(column.codes for column in labels)]
    order, is_new = _sorted(rows, keys)
    if not is_new.all():
        first, second = order[is_new.argmin() - 1 :][:2]
        place = "".join(f", {c.name} {c.levels[c.codes[first]]!r}" for c in labels)
        raise InputError(
            f"rows {first} and {second} have the same time{place}; average such duplicates, or "
            "tell them apart with by= or season=. For a line through repeated times, use fit"
        )
    sizes = np.bincount(series.codes[rows], minlength=len(series.levels)) if series else [rows.size]
    calendar = Calendar(order, np.cumsum([0, *sizes]), times.values)
    if seasons is None:
        return calendar
    in_time, is_new = _sorted(rows, [*_places_in_cycle(season, seasons), times.values, *keys[2:]])
    steps = np.zeros(len(times.values), np.int64)
    steps[in_time] = is_new.cumsum() - 1
    return calendar._replace(seasons=seasons.codes, steps=steps)


def _sorted(rows: Rows, keys: list[Any]) -> tuple[Rows, Any]:
    """The rows by the last key first, and which of them differ in a key from the one before."""
    order = rows[np.lexsort([key[rows] for key in keys])]
    is_new = np.zeros(len(order), dtype=bool)
    is_new[:1] = True
    for key in keys:
        ordered = key[order]
        is_new[1:] |= ordered[1:] != ordered[:-1]
    return order, is_new
