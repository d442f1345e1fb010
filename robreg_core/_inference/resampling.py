"""The one way from Python into the core's resampling loop."""

import secrets
import sys
import time
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..errors import InputError, ResamplingWarning, warn
from .rules import Floats

Rng: TypeAlias = "int | np.integer[Any] | np.random.Generator | None"
Progress: TypeAlias = bool | None

_QUIET_SECONDS = 2.0


class Resampling(NamedTuple):
    """What it takes to report a run of the loop and to draw its resamples again."""

    seed: int
    n_resamples: int
    n_failed: int
    rows: Sequence[NDArray[np.int64]] | None
    """Each group's row numbers in the caller's input; None if rows were not what was drawn."""
    paired: bool

    def resample_rows(self, replicate: int) -> tuple[NDArray[np.int64], ...]:
        if self.rows is None:
            raise InputError("This method draws signs or residuals; it does not resample rows.")
        if not (_is_integer(replicate) and 0 <= replicate < self.n_resamples):
            raise InputError(
                f"b must be a replicate's number, from 0 to {self.n_resamples - 1}, "
                f"not {replicate!r}."
            )
        return tuple(
            rows[_core.resample_rows(len(rows), self.seed, replicate, 0 if self.paired else group)]
            for group, rows in enumerate(self.rows)
        )


def _is_integer(value: object) -> bool:
    return isinstance(value, int | np.integer) and not isinstance(value, bool)


def resolve_seed(rng: Rng) -> int:
    """The seed that `rng` stands for. A Generator is advanced; None takes fresh entropy."""
    if rng is None:
        return secrets.randbits(63)
    if isinstance(rng, np.random.Generator):
        return int(rng.integers(2**63))
    if not (_is_integer(rng) and 0 <= int(rng) < 2**64):
        raise InputError(
            f"rng must be None, an integer from 0 to 2**64 - 1 or a NumPy Generator, not {rng!r}."
        )
    return int(rng)


def _check_options(n_resamples: int, workers: int | None, progress: Progress) -> None:
    if not (_is_integer(n_resamples) and 2 <= n_resamples <= _core.MAX_RESAMPLES):
        raise InputError(
            f"n_resamples must be an integer from 2 to {_core.MAX_RESAMPLES:,}, "
            f"not {n_resamples!r}."
        )
    if not (workers is None or (_is_integer(workers) and (workers >= 1 or workers == -1))):
        raise InputError(
            f"workers must be a positive integer, or None or -1 for all cores, not {workers!r}."
        )
    if not (progress is None or isinstance(progress, bool | np.bool_)):
        raise InputError(f"progress must be True, False or None, not {progress!r}.")


class _ProgressBar:
    """A bar that opens once the call has run for `delay` seconds."""

    def __init__(self, total: int, forced: bool) -> None:
        self._total = total
        self._forced = forced
        self._due = time.monotonic() + (0 if forced else _QUIET_SECONDS)
        self._bar: Any = None

    def __call__(self, share: float) -> None:
        done = int(share * self._total)
        if self._bar is not None:
            self._bar.update(done - self._bar.n)
        elif time.monotonic() >= self._due:
            # The text bar works in notebooks too, where tqdm.auto warns without ipywidgets.
            from tqdm import tqdm

            shown = self._forced or "ipykernel" in sys.modules
            self._bar = tqdm(
                desc="Resampling",
                total=self._total,
                initial=done,
                leave=False,
                disable=False if shown else None,
            )

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


def _count_failures(replicates: list[Floats]) -> int:
    """Count the resamples that failed in any group, and make them NaN in every group."""
    if not any(np.isnan(group).any() for group in replicates):
        return 0
    failed = np.any([np.isnan(group).any(axis=1) for group in replicates], axis=0)
    for group in replicates:
        group[failed] = np.nan
    count, total = int(np.count_nonzero(failed)), len(replicates[0])
    message = (
        f"{count} of {total} resamples could not be computed, "
        "as happens with too few rows or too few distinct values"
    )
    if count > total / 2 or total - count < 2:
        raise InputError(f"{message}. That is too many for the rest to be trusted.")
    if count > total / 100:
        warn(f"{message}. They are left out.", ResamplingWarning)
    return count


def resample(
    groups: Sequence[_core.Prepared],
    *,
    n_resamples: int,
    rng: Rng,
    workers: int | None,
    progress: Progress,
    rows: Sequence[NDArray[np.int64]] | None = None,
    paired: bool = False,
) -> tuple[list[Floats], Resampling]:
    """Each group's n_resamples x width replicates, and the record of the run.

    A resample that fails in one group is NaN in all. `rows` are each group's row numbers in the
    caller's input, where the loop draws rows.
    """
    _check_options(n_resamples, workers, progress)
    seed, total = resolve_seed(rng), int(n_resamples)
    threads = 0 if workers is None or workers == -1 else min(int(workers), 2**16)
    bar = _ProgressBar(total, forced=bool(progress)) if progress is None or progress else None
    try:
        replicates = _core.resample(groups, total, seed, paired, threads, bar)
    finally:
        if bar:
            bar.close()
    return replicates, Resampling(seed, total, _count_failures(replicates), rows, paired)
