"""The one way from Python into the core's resampling loop."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from robreg_core import _core
from robreg_core._input import (
    Floats,
    RegressionData,
    ResamplingOptions,
    Rows,
    check_integer,
    seed_of,
)
from robreg_core._progress import progress_bar
from robreg_core.errors import InputError, ResamplingWarning, warn


@dataclass(frozen=True, eq=False)
class RowSampler:
    """Draws each group's rows with replacement. As plain data, it can be kept with a result."""

    rows: Sequence[Rows]
    """Each group's row numbers in the caller's input."""

    @property
    def unit(self) -> str:
        """What is drawn, in words."""
        return "the observations" + " within each group" * (len(self.rows) > 1)

    def to_core(self) -> _core.Sampler:
        return _core.row_sampler()


class MatchedRowSampler(RowSampler):
    """Draws subjects: the same places in every group."""

    unit = "the subjects, each with all its measurements"

    def to_core(self) -> _core.Sampler:
        return _core.matched_row_sampler()


@dataclass(frozen=True, eq=False)
class FrequencySampler(RowSampler):
    """Draws each group's observations, of which a row holds as many as its frequency."""

    frequencies: Sequence[Rows]

    def to_core(self) -> _core.Sampler:
        return _core.frequency_sampler(self.frequencies)


@dataclass(frozen=True, eq=False)
class ClusterSampler(RowSampler):
    """Draws whole clusters. Groups that shared clusters link draw from their common pool."""

    clusters: Sequence[Rows]
    frequencies: Sequence[Rows] = ()
    unit = "whole clusters"

    def to_core(self) -> _core.Sampler:
        return _core.cluster_sampler(self.clusters, self.frequencies)


def sampler_of(data: RegressionData) -> RowSampler:
    """The sampler of whatever is independent in these data: clusters, subjects or rows."""
    rows = [group.rows for group in data.groups]
    counts = [own for group in data.groups if (own := group.frequencies) is not None]
    if clusters := [group.clusters for group in data.groups if group.clusters is not None]:
        return ClusterSampler(rows, clusters, counts)
    if counts and not data.paired:
        return FrequencySampler(rows, counts)
    return row_sampler(rows, data.paired)


def row_sampler(rows: Sequence[Rows], paired: bool) -> RowSampler:
    """The sampler for independent or for dependent groups."""
    return MatchedRowSampler(rows) if paired else RowSampler(rows)


class Resampling(NamedTuple):
    """What it takes to report a run of the loop and to draw its resamples again."""

    seed: int
    n_resamples: int
    n_failed: int
    sampler: RowSampler | None
    """None if new responses were drawn."""

    def resample_rows(self, replicate: int) -> tuple[Rows, ...]:
        if self.sampler is None:
            raise InputError("this method draws signs or residuals; it does not resample rows")
        replicate = check_integer("b", replicate, 0, self.n_resamples - 1)
        sampler = self.sampler.to_core()
        return tuple(
            rows[_core.resample_rows(len(rows), self.seed, replicate, group, sampler)]
            for group, rows in enumerate(self.sampler.rows)
        )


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
    sampler: RowSampler | _core.Sampler,
) -> tuple[list[Floats], Resampling]:
    """Each group's n_resamples x width replicates, and the record of the run.

    A resample that fails in one group is NaN in all. A sampler of the core draws new responses.
    """
    total, seed, progress = options.n_resamples, seed_of(options.rng), options.progress
    kept, core = (
        (sampler, sampler.to_core()) if isinstance(sampler, RowSampler) else (None, sampler)
    )
    with progress_bar(total, progress) as bar:
        replicates = _core.resample(groups, total, seed, core, options.workers, bar)
    n_failed = _core.discard_failures(replicates)
    if n_failed > total / 100:
        warn(
            f"{n_failed} of {total} resamples could not be computed, as happens with too few rows "
            "or distinct values, a factor level of few rows or clusters, or a fit that does not "
            "converge; they are left out",
            ResamplingWarning,
        )
    return replicates, Resampling(seed, total, n_failed, kept)
