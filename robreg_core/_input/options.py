"""Checks of the keyword options that procedures share."""

import math
import secrets
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np

from robreg_core import _core
from robreg_core._current_run import run_stream
from robreg_core.errors import InputError

Rng: TypeAlias = "int | np.integer | np.random.Generator | None"

_INTEGERS = (int, np.integer)
# Checking one of these draws nothing from it.
_PLAIN_SEEDS = (int, str, Real)
_SEED_BITS = 64
_MAX_SEED = 2**_SEED_BITS - 1
_MIN_RESAMPLES = 2
_MAX_WORKERS = 4096
_MAX_QUANTILES = 1000


@dataclass(frozen=True)
class ResamplingOptions:
    """The checked options of a resampling run. `workers` is 0 for all usable cores.

    `rng` is as given, so that a method that does not resample draws nothing from it.
    """

    n_resamples: int
    rng: object
    workers: int
    progress: bool | None


def check_choice(name: str, value: object, valid: Collection[str]) -> str:
    if isinstance(value, str) and value in valid:
        return value
    raise InputError(f"{name} must be one of {', '.join(map(repr, valid))}, not {value!r}")


def check_flag(name: str, value: object) -> bool:
    if isinstance(value, bool | np.bool_):
        return bool(value)
    raise InputError(f"{name} must be True or False, not {value!r}")


def check_number(
    name: str, value: object, low: float = -math.inf, high: float = math.inf, ends: str = "()"
) -> float:
    """A number between `low` and `high`. `ends` is "()", "[)", "(]" or "[]"."""
    if type(value) is float or (isinstance(value, Real) and not isinstance(value, bool)):
        number = math.nan if isinstance(value, int) and value.bit_length() > 1023 else float(value)
        above = number >= low if ends[0] == "[" else number > low
        below = number <= high if ends[1] == "]" else number < high
        if above and below:
            return number
    if math.isinf(low) and math.isinf(high):
        raise InputError(f"{name} must be a finite number, not {value!r}")
    raise InputError(
        f"{name} must be a number in {ends[0]}{low:g}, {high:g}{ends[1]}, not {value!r}"
    )


def check_integer(name: str, value: object, low: int, high: int | None = None) -> int:
    if type(value) is int or (isinstance(value, Integral) and not isinstance(value, bool)):
        number = int(value)
        if number >= low and (high is None or number <= high):
            return number
    bounds = f"of at least {low:,}" if high is None else f"from {low:,} to {high:,}"
    raise InputError(f"{name} must be an integer {bounds}, not {value!r}")


def check_quantiles(q: Any) -> list[float]:
    """One or more quantiles, each strictly between 0 and 1."""
    several = (isinstance(q, Sequence) and not isinstance(q, str)) or getattr(q, "ndim", 0) == 1
    if several and not 1 <= len(q) <= _MAX_QUANTILES:
        raise InputError(f"q must hold from 1 to {_MAX_QUANTILES:,} quantiles, not {len(q):,}")
    return [check_number("q", value, 0, 1) for value in (q if several else [q])]


def check_trim(trim: object) -> float:
    return check_number("trim", trim, 0, 0.5, "[)")


def check_alternative(alternative: object) -> str:
    return check_choice("alternative", alternative, ("two-sided", "less", "greater"))


def alpha_of(confidence_level: object) -> float:
    return 1 - check_number("confidence_level", confidence_level, 0, 1)


def seed_of(rng: object) -> int:
    """An integer is its own seed, so that a result's `seed` repeats its run."""
    if rng is None and (rng := run_stream.get()) is None:
        return secrets.randbits(_SEED_BITS - 1)
    if isinstance(rng, _INTEGERS):
        return check_integer("rng", rng, 0, _MAX_SEED)
    if isinstance(rng, np.random.SeedSequence | np.random.BitGenerator | np.random.Generator):
        return int(np.random.default_rng(rng).integers(2 ** (_SEED_BITS - 1)))
    raise InputError(f"rng must be None, an integer or a numpy.random.Generator, not {rng!r}")


def check_workers(workers: object) -> int:
    """The number of threads, with 0 for all usable cores."""
    if workers is None or (isinstance(workers, _INTEGERS) and workers == -1):
        return 0
    return check_integer("workers (unless None or -1)", workers, 1, _MAX_WORKERS)


def check_execution(workers: object, progress: object) -> tuple[int, bool | None]:
    """Within a simulation's run, the defaults are one thread and no bar."""
    if run_stream.get() is not None:
        workers = 1 if workers is None else workers
        progress = False if progress is None else progress
    return check_workers(workers), None if progress is None else check_flag("progress", progress)


def default_workers() -> int:
    """For a call that has no `workers=`."""
    return check_execution(None, None)[0]


def check_resampling(
    n_resamples: object, rng: object, workers: object, progress: object
) -> ResamplingOptions:
    if isinstance(rng, _PLAIN_SEEDS):
        seed_of(rng)
    return ResamplingOptions(
        check_integer("n_resamples", n_resamples, _MIN_RESAMPLES, _core.MAX_RESAMPLES),
        rng,
        *check_execution(workers, progress),
    )
