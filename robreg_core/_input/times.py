"""Numbers, dates or durations in; a number for each out."""

import datetime
import re
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np

from robreg_core._input.arrays import (
    Floats,
    as_array,
    as_floats,
    holds_numbers,
    is_missing,
    one_column,
)
from robreg_core._input.options import check_choice
from robreg_core._input.text import looks_like_date, looks_numeric
from robreg_core.errors import InputError

DAYS = {"year": 365.25, "decade": 3652.5, "day": 1.0, "hour": 1 / 24}
_DATED_INDEXES = ("datetime64", "datetime", "date", "period", "timedelta64")
_MONTH = re.compile(r"\d{4}-\d\d")
_YEAR = re.compile(r"(?<!\d)(?:1[6-9]|20)\d\d(?!\d)")
_WITH_OFFSET = re.compile(r"\d{4}-\d\d-\d\d.\d\d:\d\d:\d\d(\.\d+)?[-+]\d\d:?\d\d")
_DAY = datetime.timedelta(days=1)


class Times(NamedTuple):
    """`values` are NaN where missing. For dates and durations they count in the unit `per`.

    Dates count from `origin`, which is empty for a climate model's calendar.
    """

    name: str
    values: Floats
    per: str = ""
    origin: str = ""
    months: Floats | None = None


def _holds_dates(index: Any) -> bool:
    """Whether a pandas index does, also as categories or as text."""
    index = getattr(index, "categories", index)
    if (kind := getattr(index, "inferred_type", None)) == "string":
        return len(index) > 0 and (looks_like_date(index[0]) or bool(_MONTH.fullmatch(index[0])))
    return kind in _DATED_INDEXES


def time_in_index(index: Any) -> Any:
    """A pandas index of dates, or None where the rows' order is the time."""
    if any(map(_holds_dates, getattr(index, "levels", ()))):
        raise InputError(
            "the index has dates in one of several levels; call reset_index(), and give a formula "
            "such as 'y ~ date', with any stations in by="
        )
    if _holds_dates(index):
        return index
    if _is_out_of_order(index):
        raise InputError(
            f"the index{'' if index.name is None else f' {index.name!r}'} is not in rising order, "
            "so the rows may not be in order of time; give time=, or sort them"
        )
    return None


def _is_out_of_order(index: Any) -> bool:
    """For numbers with a name, and for labels that all hold a year, as "2001Q1" does."""
    kind = getattr(index, "inferred_type", None)
    if kind in ("integer", "floating") and index.name is not None:
        return not index.is_monotonic_increasing
    if kind not in ("integer", "string"):
        return False
    years = [match[0] for match in takewhile(bool, map(_YEAR.search, map(str, index))) if match]
    return len(years) == len(index) and years != sorted(years)


def read_times(values: Any, name: str, per: object) -> Times:
    unit = "year" if per is None else check_choice("per", per, DAYS)
    # NumPy would turn a local time into UTC, and so can change its month.
    kind = getattr(values, "dtype", None)
    zoned = getattr(kind, "tz", None) is not None
    values = values.to_list() if getattr(kind, "time_zone", None) else values
    array = values if zoned else one_column(as_array(values, name), name)
    first = next((value for value in array if not is_missing(value)), None)
    numeral = isinstance(first, str) and looks_numeric(first) and not looks_like_date(first)
    if not zoned and (numeral or holds_numbers(array)):
        numbers = as_floats(array, name)
        if per is not None:
            raise InputError(f"per= is for dates; {name} holds numbers, whose unit the slope takes")
        return Times(name, numbers)
    try:
        days, origin, months = _count_days(array, first)
    except (TypeError, ValueError, OverflowError, AttributeError):
        raise InputError(
            f"{name} must hold numbers or dates, or text such as '2024-12-31', in every row; "
            f"{_culprit(array, first)}. Convert other text with pandas.to_datetime(format=)"
        ) from None
    return Times(name, np.asarray(days, np.float64) / DAYS[unit], unit, origin, months)


def _culprit(array: Any, first: Any) -> str:
    import pandas as pd

    texts = [value for value in array if isinstance(value, str) and not is_missing(value)]
    unread = pd.to_datetime(texts, format="ISO8601", errors="coerce", utc=True).isna()
    if unread.any() and not unread[0]:
        return f"one is {str(texts[unread.argmax()])!r}"
    return f"its first is {str(first)!r}"


def _count_days(array: Any, first: Any) -> tuple[Any, str, Floats | None]:
    import pandas as pd

    if hasattr(first, "calendar"):  # From cftime.
        return [(date - first) / _DAY for date in array], "", np.array([d.month for d in array])
    if isinstance(first, datetime.timedelta | np.timedelta64):
        return pd.to_timedelta(array) / _DAY, "", None
    if isinstance(first, str) and _WITH_OFFSET.fullmatch(first):
        # The offset changes with daylight saving time. Months are those of the local time.
        dates = pd.DatetimeIndex(pd.to_datetime(array, format="ISO8601", utc=True))
        local = pd.to_datetime(pd.Series(array).str[:19], format="ISO8601")
        return (
            (dates - dates.min()) / _DAY,
            str(local.min()),
            np.asarray(local.dt.month, np.float64),
        )
    if isinstance(first, pd.Period):
        dates = pd.PeriodIndex(array).to_timestamp()
    elif array.dtype.kind in "MOU":
        dates = pd.DatetimeIndex(pd.to_datetime(array, format="ISO8601", cache=False))
    else:
        raise TypeError
    start = dates.min()
    return (dates - start) / _DAY, str(start.tz_localize(None)), np.asarray(dates.month, np.float64)
