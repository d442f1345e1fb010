"""Telling whether a checkpoint belongs to a study.

Descriptions are stored in checkpoints, so they must not change between releases. Our own names
therefore stand without their module, and a field is left out while it has its default.
"""

from __future__ import annotations

import dataclasses
import functools
import hashlib
import inspect
import math
import sysconfig
from collections.abc import Iterator, Mapping, Sequence
from numbers import Integral, Real
from types import CodeType
from typing import Any

import numpy as np

from robreg_core.simulate.design import Design


def is_ours(value: Any) -> bool:
    return (getattr(value, "__module__", None) or "").partition(".")[0] == "robreg_core"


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
        return (
            int(number) if number.is_integer() else number if math.isfinite(number) else str(number)
        )
    if isinstance(value, tuple | list | range):
        return [describe(item, foreign) for item in value]
    if isinstance(value, Mapping):
        return {str(key): describe(item, foreign) for key, item in value.items()}
    if isinstance(value, functools.partial):
        return describe({"partial": value.func, "args": value.args, **value.keywords}, foreign)
    if hasattr(value, "rvs") and hasattr(value, "dist"):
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


def code_digest(foreign: list[Any]) -> str | None:
    """A hash of the user's functions and of all that they use; None if that cannot be pickled."""
    digest = hashlib.sha256()
    try:
        for piece in _pieces(foreign, set()):
            digest.update(piece)
    except Exception:  # pickling runs the objects' own code, which may raise anything
        return None
    return digest.hexdigest()


def _pieces(value: Any, seen: set[Any]) -> Iterator[bytes]:
    """Bytes that stand for `value` in every process, which a function's own pickle does not."""
    import cloudpickle

    parts: Sequence[Any] = ()
    if isinstance(value, tuple | list):
        parts = value
    elif isinstance(value, dict):
        parts = list(value.items())
    elif isinstance(value, set | frozenset):
        parts = sorted(map(repr, value))
    elif isinstance(value, functools.partial):
        parts = (value.func, value.args, value.keywords)
    elif isinstance(value, CodeType):
        parts = (value.co_code, value.co_names, value.co_consts)
    elif not inspect.isfunction(value) or _is_installed(value):
        yield cloudpickle.dumps(value)
    elif value not in seen:
        seen.add(value)
        used = [value.__globals__.get(name) for name in _names(value.__code__)]
        held = [cell.cell_contents for cell in value.__closure__ or ()]
        parts = (value.__code__, value.__defaults__, value.__kwdefaults__, used, held)
    yield b"%d:" % len(parts)
    for part in parts:
        yield from _pieces(part, seen)


def _names(code: CodeType) -> list[str]:
    nested = [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return [*code.co_names, *(name for inner in nested for name in _names(inner))]


def _is_installed(function: Any) -> bool:
    libraries = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
    return is_ours(function) or function.__code__.co_filename.startswith(libraries)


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
