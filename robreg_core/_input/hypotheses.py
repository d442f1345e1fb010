"""The values that a test holds its estimates against: `null=`, and an equivalence margin."""

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from robreg_core._input.arrays import LARGEST, Floats
from robreg_core._input.labels import keyed, locate
from robreg_core._input.options import check_number
from robreg_core._input.text import listing
from robreg_core.errors import InputError

Null: TypeAlias = ArrayLike | Mapping[str, float]


def check_null(
    null: object, labels: Sequence[str], low: float = -LARGEST, high: float = LARGEST
) -> Floats | float:
    """One number, one for each row, or a dict by label, in which a row left out has 0.

    Values that are all the same come back as one number.
    """
    if type(null) is float and low < null < high:
        return null
    values = []
    for value in per_row("null", null, labels, default=0.0):
        values.append(check_number("null", value))
        check_number("null", value, low, high)
    return values[0] if len(set(values)) == 1 else np.array(values)


def check_margin(margin: Any, labels: Sequence[str]) -> Floats:
    """Each row's low and high: from a positive number, such numbers by label, or a pair."""
    if is_symmetric(margin, labels):
        sizes = [check_number("margin", size, 0) for size in per_row("margin", margin, labels)]
        return np.broadcast_to(np.outer(sizes, [-1.0, 1.0]), (len(labels), 2)).copy()
    if not _is_list(margin) or len(margin) != 2:
        raise InputError(
            "margin must be a positive number, a dict of them by label, or a pair (low, high), "
            f"not {margin!r:.60}"
        )
    ends = np.empty((len(labels), 2))
    for column, name, side in zip(ends.T, ("margin's low", "margin's high"), margin, strict=True):
        values = per_row(name, side, labels)
        column[:] = [check_number(name, value, -math.inf, math.inf, "[]") for value in values]
    if (ends[:, 0] >= ends[:, 1]).any():
        raise InputError(f"margin's low must be below its high, but it is {margin!r:.60}")
    if np.isinf(ends).all(axis=1).any():
        raise InputError("margin needs at least one finite side")
    return ends


def is_symmetric(margin: Any, labels: Sequence[str]) -> bool:
    is_number = isinstance(margin, Real) and not isinstance(margin, bool)
    return is_number or keyed(margin, labels) is not None


def _is_list(values: Any) -> bool:
    return np.iterable(values) and hasattr(values, "__getitem__") and not isinstance(values, str)


def per_row(name: str, values: Any, labels: Sequence[str], default: Any = None) -> list[Any]:
    """One value, or one for each row. A dict or a labelled Series is matched by its labels."""
    if (named := keyed(values, labels)) is not None:
        keys, rows = list(named), list(labels)
        if None in (places := locate(keys, rows)):
            unknown = keys[places.index(None)]
            raise InputError(
                f"{name} names {unknown!r}, which is not a row; the rows are {listing(rows)}"
            )
        given = {rows[j]: named[key] for j, key in zip(places, keys, strict=True) if j is not None}
        if default is None and (missing := [label for label in rows if label not in given]):
            raise InputError(f"{name} has no value for {listing(missing)}")
        return [given.get(label, default) for label in rows]
    if not _is_list(values):
        return [values.item() if isinstance(values, np.ndarray) else values]
    if len(values) != len(labels):
        raise InputError(
            f"{name} must be one number, or one for each row, but it has {len(values)} for the "
            f"{len(labels)} rows {listing(labels)}"
        )
    return list(values)
