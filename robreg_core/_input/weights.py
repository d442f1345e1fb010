"""A caller's weights in; checked ones out."""

from typing import Any

import numpy as np

from robreg_core import _core
from robreg_core._input.arrays import Floats, Mask, Rows, as_vector
from robreg_core._input.options import check_choice
from robreg_core.errors import InputError

_TYPES = {
    "frequency": "whole numbers: a row stands for so many equal rows",
    "precision": "inverse variances, as in weighted least squares",
    "sampling": "a row's share of the population, as in a survey",
}
_MOST_REPEATS = 200_000


def check_weight_type(weight_type: object, weights: object) -> str | None:
    if weights is None and weight_type is not None:
        raise InputError(f"weight_type={weight_type!r} needs weights=")
    if weights is not None and weight_type is None:
        meanings = "; ".join(f"{name!r} ({meaning})" for name, meaning in _TYPES.items())
        raise InputError(f"weights= needs weight_type=, as each gives another fit: {meanings}")
    return None if weights is None else check_choice("weight_type", weight_type, _TYPES)


def read_weights(values: Any, name: str, weight_type: str | None) -> Floats:
    """With NaN where a weight is missing."""
    weights = as_vector(values, name)

    def refuse(faulty: Mask, what: str) -> None:
        if faulty.any():
            row = faulty.argmax()
            raise InputError(f"{name} has {float(weights[row])!r} in row {row}, but {what}")

    refuse(weights < 0, "a weight cannot be negative")
    if not (weights > 0).any() and (weights == 0).any():
        raise InputError(f"no rows are left: every weight in {name} is zero")
    if weight_type == "frequency":
        refuse(
            np.floor(weights) < weights,
            "frequency weights must be whole numbers; for others, use weight_type='sampling' or "
            "'precision'",
        )
        if (total := np.nansum(weights)) > _core.MAX_OBSERVATIONS:
            raise InputError(
                f"the frequencies in {name} add up to {total:,.12g}; "
                f"the limit is {_core.MAX_OBSERVATIONS:,}"
            )
    return weights


def repeat_counts(frequencies: Rows) -> Rows:
    """How often to repeat each row for code that takes no weights.

    Where the frequencies would take much memory, these are only in proportion to them.
    """
    share = max(_MOST_REPEATS, 4 * frequencies.size) / frequencies.sum()
    return frequencies if share >= 1 else np.rint(frequencies * share).clip(1).astype(np.int64)
