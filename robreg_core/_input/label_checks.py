"""Labels that would make a group of what is probably a slip."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

from robreg_core.errors import InputError

EXACT_INTEGERS = 2.0**53
_ROUNDING_STEPS = 4
# As programs write them. "None" and "Na" are often true labels.
_MISSING_MARKS = frozenset(("NA", "N/A", "n/a", "#N/A", "<NA>", "nan", "NaN", "NULL", "null"))


def refuse_near_twins(
    labels: list[Any], chosen: Sequence[Any], name: str, key: Callable[[object], str]
) -> None:
    """Labels such as "aa" and "Aa" are distinct only if `levels` names them both."""
    if not any(isinstance(label, str) for label in labels):
        return
    first: dict[str, Any] = {}
    for label in labels:
        twin = first.setdefault(key(label), label)
        if twin is not label and not (twin in chosen and label in chosen):
            raise InputError(
                f"{name} has the labels {twin!r} and {label!r}, which differ only in case, spaces "
                "or encoding; spell them alike (.str.normalize('NFKC').str.strip().str.lower()), "
                "or, if they are distinct, name them all in levels= (in a formula, write C(column))"
            )


def refuse_rounded_twins(labels: list[Any], chosen: Sequence[Any], name: str) -> None:
    """Floats that all but touch were one label before rounding, or more labels than are left."""
    floats = [label for label in labels if isinstance(label, float) and math.isfinite(label)]
    for low, high in itertools.pairwise(sorted(floats)):
        if high - low > _ROUNDING_STEPS * math.ulp(high) or (low in chosen and high in chosen):
            continue
        if abs(high) >= EXACT_INTEGERS:
            raise InputError(
                f"{name} holds floats such as {high!r}, which are too large to keep ids apart; "
                "read it again as text or as integers (dtype='Int64')"
            )
        if not (low.is_integer() and high.is_integer()):
            raise InputError(
                f"{name} has the labels {low!r} and {high!r}, which differ only by rounding; "
                "round the column"
            )


def refuse_missing_marks(labels: list[Any], name: str) -> None:
    for label in labels:
        if isinstance(label, str) and label.strip() in _MISSING_MARKS:
            raise InputError(
                f"{name} has the label {label!r}; if it marks a missing value, list it in "
                "na_values= (Polars: null_values=) when you read the file, and if it is a group, "
                "name the groups in levels= (in a formula, write C(column))"
            )
