"""The one way from Python into the core's resampling loop."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from robreg_core import _core
from robreg_core._input import Floats, ResamplingOptions, Rows, check_integer, seed_of
from robreg_core._progress import ProgressBar
from robreg_core.errors import InputError, ResamplingWarning, warn


class Resampling(NamedTuple):
    """What it takes to report a run of the loop and to draw its resamples again."""

    seed: int
    n_resamples: int
    n_failed: int
    rows: Sequence[Rows] | None
    """Each group's row numbers in the caller's input; None if rows were not what was drawn."""
    paired: bool

    def resample_rows(self, replicate: int) -> tuple[Rows, ...]:
        if self.rows is None:
            raise InputError("this method draws signs or residuals; it does not resample rows")
        replicate = check_integer("b", replicate, 0, self.n_resamples - 1)
        return tuple(
            rows[_core.resample_rows(len(rows), self.seed, replicate, 0 if self.paired else group)]
            for group, rows in enumerate(self.rows)
        )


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
        "as happens with too few rows or distinct values, or when a fit does not converge"
    )
    if count > total / 2 or total - count < 2:
        raise InputError(f"{message}; that is too many to trust the rest")
    if count > total / 100:
        warn(f"{message}; they are left out", ResamplingWarning)
    return count


def require_replicate_room(n_resamples: int, estimates: int) -> None:
    """For a procedure to call before its work, with all the values that a resample will give."""
    if int(n_resamples) * estimates > _core.MAX_REPLICATE_VALUES:
        raise InputError(
            f"{n_resamples:,} resamples of {estimates:,} estimates are past the limit of "
            f"{_core.MAX_REPLICATE_VALUES:,} replicate values; lower n_resamples"
        )


def resample(
    groups: Sequence[_core.Prepared],
    options: ResamplingOptions,
    *,
    rows: Sequence[Rows] | None = None,
    paired: bool = False,
) -> tuple[list[Floats], Resampling]:
    """Each group's n_resamples x width replicates, and the record of the run.

    A resample that fails in one group is NaN in all. `rows` are each group's row numbers in the
    caller's input, where the loop draws rows.
    """
    total, seed, progress = options.n_resamples, seed_of(options.rng), options.progress
    bar = None if progress is False else ProgressBar(total, forced=bool(progress))
    try:
        replicates = _core.resample(groups, total, seed, paired, options.workers, bar)
    finally:
        if bar:
            bar.close()
    return replicates, Resampling(seed, total, _count_failures(replicates), rows, paired)
