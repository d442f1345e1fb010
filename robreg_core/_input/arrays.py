"""Columns of any library in; float64 arrays out, with NaN for missing values."""

import datetime
from collections.abc import Mapping, Sized
from decimal import Decimal
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from robreg_core import _core
from robreg_core._input.text import looks_like_date, looks_numeric, means_no_value
from robreg_core.errors import InputError

Floats: TypeAlias = NDArray[np.float64]
Rows: TypeAlias = NDArray[np.int64]
Mask: TypeAlias = NDArray[np.bool_]

LARGEST = 1e250
_CELLS_INSPECTED = 2000
_NUMBERS = (float, int, np.bool_, Real, Decimal)
_MAY_BE_NAN = (float, np.generic, Decimal)
_TIMES = (datetime.date, datetime.time, datetime.timedelta, np.datetime64, np.timedelta64)


def library_of(values: object) -> str:
    """The package that a value's type comes from, found without importing it."""
    return type(values).__module__.partition(".")[0]


def name_of(values: object, default: str) -> str:
    """The name of a pandas or Polars series."""
    name = getattr(values, "name", None)
    return name if isinstance(name, str) and name else default


def is_missing(value: object) -> bool:
    if isinstance(value, str):
        return not value.strip()
    if value is None or value is np.ma.masked or type(value).__name__ in ("NAType", "NaTType"):
        return True
    return isinstance(value, _MAY_BE_NAN) and bool(value != value)


def as_array(values: Any, name: str) -> NDArray[Any]:
    """A NumPy array of the same kind of values, at least 1-d. Masked entries become missing."""
    if type(values) is np.ndarray and values.ndim and values.size <= _core.MAX_ROWS:
        return values
    if (
        isinstance(values, str | bytes | Mapping | set | frozenset)
        or not isinstance(values, Sized)
        or getattr(values, "ndim", 1) == 0
        or hasattr(values, "toarray")
    ):
        kind = "None" if values is None else f"a {type(values).__name__}"
        raise InputError(f"{name} must be a dense array or a list of values, not {kind}")
    if len(values) > _core.MAX_ROWS:
        raise InputError(f"{name} has {len(values):,} rows; the limit is {_core.MAX_ROWS:,}")
    if isinstance(values, np.ma.MaskedArray):
        exact = values.dtype.kind == "f"
        return np.where(np.ma.getmaskarray(values), np.nan if exact else None, values.data)  # type: ignore[arg-type]
    if library_of(values) == "pyarrow":
        values = values.to_pandas()  # type: ignore[attr-defined]
    elif library_of(values) == "polars" and str(getattr(values, "dtype", "")).endswith("Int128"):
        values = values.to_list()  # type: ignore[attr-defined]
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"the rows of {name} have unequal lengths") from None
    if array.dtype.kind in "US" and not isinstance(values, np.ndarray):
        # NumPy would turn the NaN in ["a", nan] into text.
        return np.asarray(values, dtype=object)
    return array


def holds_numbers(array: NDArray[Any]) -> bool:
    if array.dtype.kind != "O":
        return array.dtype.kind in "biuf"
    return all(
        (isinstance(value, _NUMBERS) and not isinstance(value, np.timedelta64)) or is_missing(value)
        for value in array.flat
    )


def as_floats(values: Any, name: str) -> Floats:
    """Numbers of any shape as float64, with NaN where missing. Infinities are refused.

    The result may be the caller's own array, so it must not be changed.
    """
    array = as_array(values, name)
    if array.dtype != np.float64:
        if not holds_numbers(array):
            raise InputError(misread_numbers(array, name) or _not_numbers(array, name))
        if array.dtype.kind == "O":
            cells = [np.nan if is_missing(value) else value for value in array.flat]
            array = np.array(cells, dtype=object).reshape(array.shape)
        try:
            with np.errstate(over="ignore"):
                array = array.astype(np.float64)
        except OverflowError:
            raise InputError(f"{name} has a value too large to be a finite float") from None
    _check_magnitude(array, name)
    return array


def _check_magnitude(array: Floats, name: str) -> None:
    """Sums and quotients of the values must not overflow."""
    largest = max(
        np.fmax.reduce(array, None, initial=0.0), -np.fmin.reduce(array, None, initial=0.0)
    )
    if largest > LARGEST:
        row = np.argwhere(np.abs(array) == largest)[0, 0]
        what = "an infinite value" if np.isinf(largest) else f"a value beyond {LARGEST:g}"
        raise InputError(
            f"{name} has {what} in row {row}; correct it, or set it to NaN to leave the row out"
        )
    if 0 < largest < 1 / LARGEST:
        raise InputError(f"all values of {name} are smaller than {1 / LARGEST:g}; rescale them")


def as_vector(values: Any, name: str) -> Floats:
    """`as_floats` for one variable. A single column counts as one."""
    return as_floats(one_column(as_array(values, name), name), name)


def one_column(array: NDArray[Any], name: str) -> NDArray[Any]:
    if array.ndim == 1:
        return array
    if array.shape[1:] == (1,):
        return array[:, 0]
    raise InputError(f"{name} must be one-dimensional, but has shape {array.shape}")


def misread_numbers(array: NDArray[Any], name: str) -> str | None:
    """The cause and the cure, if most of a column is dates, or numbers held as text."""
    cells = array.ravel()
    stride = 1 + cells.size // _CELLS_INSPECTED
    # Ordinary labels repeat, so a look at each once usually settles it.
    distinct = {str(value): value for value in cells[::stride]}.values()
    if not any(isinstance(v, _TIMES) or looks_like_date(v) or looks_numeric(v) for v in distinct):
        return None
    inspected = [v for v in cells[::stride] if not (is_missing(v) or means_no_value(v))]
    if 2 * sum(isinstance(v, _TIMES) or looks_like_date(v) for v in inspected) > len(inspected):
        return (
            f"{name} holds dates or times, such as {str(inspected[0])!r}; convert them to numbers "
            "in the unit you want, for example (dates - dates.min()) / pandas.Timedelta(days=1)"
        )
    if 2 * sum(map(looks_numeric, inspected)) <= len(inspected):
        return None
    for row, value in enumerate(cells):
        if isinstance(value, str) and not is_missing(value) and not _parses(value):
            if looks_numeric(value) and "," in value:
                cure = "read the file with its decimal= and thousands= marks"
            elif looks_numeric(value):
                cure = "write it as a plain number, with no unit and a leading '-' if negative"
            else:
                cure = "correct it, or list it in na_values= when you read the file"
            row //= cells.size // len(array)
            return f"{name} holds numbers as text, because of {str(value)!r} in row {row}; {cure}"
    return f"{name} holds numbers as text; convert it, for example with pandas.to_numeric"


def _parses(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True


def _not_numbers(array: NDArray[Any], name: str) -> str:
    odd = (v for v in array.flat if not (isinstance(v, _NUMBERS) or is_missing(v)))
    example = next(odd, array.dtype)
    kind = "text" if isinstance(example, str) else "values"
    return f"{name} must hold real numbers, not {kind} such as {str(example)!r}"
