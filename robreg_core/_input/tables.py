"""Columns by name, from a pandas, Polars or PyArrow table or a dict."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from robreg_core import _core
from robreg_core._input.arrays import Floats, as_array, as_floats, as_vector, library_of, name_of
from robreg_core._input.rows import check_indexes, check_lengths
from robreg_core._input.text import folded, listing, tidy
from robreg_core.errors import InputError


def column_names(data: Any) -> list[Any] | None:
    """None if `data` is not a table."""
    if isinstance(data, np.ndarray):
        return list(data.dtype.names) if data.dtype.names else None
    if isinstance(data, Mapping):
        return list(data)
    if library_of(data) == "pyarrow":
        return getattr(data, "column_names", None)
    if type(data).__name__ == "LazyFrame":
        raise InputError("data is a lazy frame; call its collect() first")
    return list(data.columns) if hasattr(data, "columns") else None


class Table:
    """A caller's table. Column names match whatever their outer spaces and encoding of accents."""

    def __init__(self, data: Any, argument: str = "data") -> None:
        names = column_names(data)
        if names is None:
            raise InputError(
                f"with a formula, {argument} must be a pandas, Polars or PyArrow table or a dict "
                f"of columns, not {type(data).__name__}"
            )
        self.names = names
        self._data = data
        self._argument = argument
        self._indexed: dict[str, Any] = {}

    def key(self, name: object) -> Any:
        """The header of the column that `name` stands for."""
        matches = [key for key in self.names if key == name] or self._tidy_names.get(tidy(name))
        if not matches:
            raise InputError(f"{self._argument} has no column {name!r}; {self._hint(name)}")
        if len(matches) > 1:
            raise InputError(f"{self._argument} has {len(matches)} columns named {name!r}")
        return matches[0]

    def column(self, name: object) -> Any:
        column = self._data[self.key(name)]
        if isinstance(self._data, Mapping) and library_of(column) == "pandas":
            if hasattr(column, "index"):
                self._indexed = self._indexed or {f"column {name!r}": column}
            check_indexes({**self._indexed, f"column {name!r}": column})
        return column

    def named_column(self, option: str, name: object) -> Any:
        """The column that an option such as `group=` names."""
        if not isinstance(name, str):
            raise InputError(
                f"with a formula, {option} must be a column name, not a {type(name).__name__}"
            )
        return self.column(name)

    @cached_property
    def _tidy_names(self) -> dict[str, list[Any]]:
        keys: dict[str, list[Any]] = {}
        for key in self.names:
            keys.setdefault(tidy(key), []).append(key)
        return keys

    def _hint(self, name: object) -> str:
        for key in self.names:
            if folded(key) == folded(name):
                return f"did you mean {key!r}?"
        for key in self.names:
            if str(key).startswith((f"{name}.", f"{name} ", f"{name}-")):
                return f"to name {key!r} in a formula, put it in back quotes: `{key}`"
        hint = f"its columns are {listing(self.names)}"
        if len(self.names) == 1 and any(mark in str(self.names[0]) for mark in ";\t,|"):
            return f"{hint}. The file seems to have been read with the wrong separator"
        if any(str(key).startswith("Unnamed: ") for key in self.names[1:]):
            return f"{hint}. The file may have a title above its header row"
        return hint


def second_argument(first: Any, second: Any, data: Any) -> Any:
    """A formula's table may come second or as `data=`."""
    if data is None:
        return second
    if second is not None or not isinstance(first, str):
        raise InputError("data= is the table of a formula, as in ('y ~ x', data=table)")
    return data


def as_matrix(values: Any, name: str) -> tuple[Floats, tuple[str, ...]]:
    """One or more numeric variables as an n x p array, and their names."""
    keys = column_names(values)
    if keys is not None:
        check_width(len(keys), name)
        table = Table(values, name)
        columns = {str(key): as_vector(table.column(key), f"column {key!r}") for key in keys}
        if len(columns) < len(keys):
            raise InputError(f"{name} has two columns whose names read alike: {listing(keys)}")
        check_lengths(columns)
        return np.column_stack(list(columns.values())), tuple(columns)
    if getattr(values, "ndim", 1) == 2:
        check_width(values.shape[1], name)
    array = as_array(values, name)
    if array.ndim == 1:
        return as_floats(array, name)[:, None], (name_of(values, name),)
    if array.ndim > 2:
        raise InputError(f"{name} must have one or two dimensions, but has shape {array.shape}")
    width = array.shape[1]
    check_width(width, name)
    names = (name,) if width == 1 else tuple(f"{name}{j + 1}" for j in range(width))
    return as_floats(array, name), names


def check_width(width: int, name: str) -> None:
    if width == 0:
        raise InputError(f"{name} has no columns")
    if width > _core.MAX_PREDICTORS:
        raise InputError(f"{name} has {width:,} columns; the limit is {_core.MAX_PREDICTORS:,}")
