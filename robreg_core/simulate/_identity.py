"""Telling whether a checkpoint belongs to a study.

Descriptions are stored in checkpoints, so they must not change between releases. Our own names
therefore stand without their module, and a field is left out while it has its default.
"""

import dataclasses
import functools
import inspect
import math
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np

from robreg_core.simulate._design import Design


def is_ours(value: Any) -> bool:
    return (getattr(value, "__module__", None) or "").partition(".")[0] == "robreg_core"


def is_frozen_distribution(value: Any) -> bool:
    return hasattr(value, "rvs") and hasattr(value, "dist")


def describe(value: Any, foreign: list[Any]) -> Any:
    """`value` as JSON. What a name alone cannot identify is added to `foreign`."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if value is None or isinstance(value, bool | str):
        return value
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real):
        number = float(value)
        if not math.isfinite(number):
            return str(number)
        return int(number) if number.is_integer() else number
    if isinstance(value, tuple | list | range):
        return [describe(item, foreign) for item in value]
    if isinstance(value, Mapping):
        return {str(key): describe(item, foreign) for key, item in value.items()}
    if isinstance(value, functools.partial):
        return describe({"partial": value.func, "args": value.args, **value.keywords}, foreign)
    if is_frozen_distribution(value):
        foreign.append(value)  # a histogram or a subclass is more than its name and arguments
        return describe({"scipy": value.dist.name, "args": value.args, **value.kwds}, foreign)
    if not is_ours(value) or inspect.ismethod(value):
        foreign.append(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {"type": type(value).__name__, **_changed_fields(value, foreign)}
    return {"function": getattr(value, "__name__", type(value).__name__)}


def _changed_fields(value: Any, foreign: list[Any]) -> dict[str, Any]:
    described = {}
    for field in dataclasses.fields(value):
        item = describe(getattr(value, field.name), foreign)
        if field.default is dataclasses.MISSING or item != describe(field.default, []):
            described[field.name] = item
    if isinstance(value, Design):
        described |= describe({"n": value.sizes, "coef": value.coefficients}, [])
    return described


def first_difference(stored: Any, asked: Any, path: str = "") -> str | None:
    """Where two descriptions differ, in words."""
    if stored == asked:
        return None
    if isinstance(stored, dict) and isinstance(asked, dict):
        for key in {**stored, **asked}:
            here, there = stored.get(key, "the default"), asked.get(key, "the default")
            if here != there:
                return first_difference(here, there, f"{path} {key}".strip())
    return f"its {path} is {str(stored)[:80]}, not {str(asked)[:80]}"
