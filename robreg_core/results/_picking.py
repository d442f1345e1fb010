"""Which rows of a result a key stands for, and one row as plain numbers."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from robreg_core._input import Rows
from robreg_core._input.arrays import library_of
from robreg_core._input.hypotheses import per_row
from robreg_core._input.text import listing
from robreg_core.errors import InputError


class UnknownRowError(InputError, KeyError):
    """A result has no row with that label."""

    __str__ = InputError.__str__


class Row(dict[str, Any]):
    """One row's numbers by column: `row["pvalue"]` or `row.pvalue`."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"this row has no {name!r}; it has {listing([*self])}")
        return self[name]


def position(key: object, labels: Sequence[str]) -> int:
    if isinstance(key, str) and key in labels:
        return list(labels).index(key)
    is_whole = isinstance(key, int | np.integer) and not isinstance(key, bool)
    if is_whole and -len(labels) <= (place := int(key)) < len(labels):  # type: ignore[call-overload]
        return int(place % len(labels))
    raise UnknownRowError(
        f"there is no row {key!r}; give a position or one of {listing(list(labels))}"
    )


def positions(key: Any, labels: Sequence[str]) -> slice | Rows:
    """For a label, a position, a slice of positions, a list of either, or a mask."""
    if isinstance(key, slice):
        if not all(isinstance(end, int | np.integer | None) for end in (key.start, key.stop)):
            raise UnknownRowError(f"a slice takes positions, not {key!r}; give labels as a list")
        return key
    if isinstance(key, str) or not np.iterable(key):
        row = position(key, labels)
        return slice(row, row + 1)
    keys = list(key)
    if keys and all(isinstance(each, bool | np.bool_) for each in keys):
        if len(keys) != len(labels):
            raise UnknownRowError(f"the mask has {len(keys)} values for {len(labels)} rows")
        mask = key if library_of(key) == "pandas" else keys
        return np.flatnonzero(per_row("the mask", mask, labels))
    return np.array([position(each, labels) for each in keys], dtype=np.int64)
