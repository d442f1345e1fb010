"""What a design has beyond clean, independent rows: outliers, factors, clusters, correlation."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from robreg_core import _core
from robreg_core._input import Floats, Rows, check_flag, check_integer, check_number
from robreg_core.errors import InputError
from robreg_core.simulate._distributions import Source, check_source

_ROUNDING = 1e-9  # in a correlation or a count that was computed, not typed


@dataclass(frozen=True)
class Contamination:
    """Outliers: in each group, round(share * n) rows are drawn from other distributions.

    Parameters
    ----------
    share : float
        The share of rows, which are the group's first.
    x : distribution, optional
        Replaces every predictor. Alone, it gives good leverage points, which follow the line.
    error : distribution, optional
        Replaces the error. Alone, it gives vertical outliers; with `x`, bad leverage points.
    y : distribution, optional
        Replaces the response itself, wherever the line is.
    """

    share: float
    _: KW_ONLY
    x: Source = None
    error: Source = None
    y: Source = None

    def __post_init__(self) -> None:
        check_number("share", self.share, 0, 1, "[]")
        given = [name for name in ("x", "error", "y") if getattr(self, name) is not None]
        if not given:
            raise InputError("Contamination needs a distribution for x, error or y")
        if self.error is not None and self.y is not None:
            raise InputError("Contamination takes error or y, not both: y replaces the error too")
        for name in given:
            check_source(name, getattr(self, name))


@dataclass(frozen=True)
class Factor:
    """A categorical predictor. Each run deals its levels at random, in fixed proportions.

    Parameters
    ----------
    effects : dict
        For each level, what it adds to y. The first level is the reference.
    shares : sequence of float, optional
        The levels' relative sizes, equal by default. Each group has every level at least once.
    by_cluster : bool
        Deal the levels to whole clusters, and not to rows.
    """

    effects: Mapping[Any, float]
    _: KW_ONLY
    shares: Sequence[float] | None = None
    by_cluster: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.effects, Mapping) or len(set(map(str, self.effects))) < 2:
            raise InputError(
                "a factor needs a dict from two or more levels to their effects, such as "
                f'{{"control": 0, "drug": 0.5}}, got {self.effects!r}'
            )
        for level, effect in self.effects.items():
            check_number(f"the effect of {level!r}", effect)
        if self.shares is not None:
            if len(shares := listed(self.shares)) != len(self.effects):
                raise InputError(f"shares needs a number for each of {list(self.effects)}")
            for share in shares:
                check_number("shares", share, 0)
        check_flag("by_cluster", self.by_cluster)

    def deal(self, units: int, rng: np.random.Generator) -> Rows:
        """The number of each unit's level, apportioned by Adams's method, which leaves out none."""
        weights = np.ones(len(self.effects)) if self.shares is None else np.array(self.shares)
        quotas = units * (weights / weights.sum())
        counts = np.maximum(np.ceil(quotas - _ROUNDING), 1).astype(np.int64)
        while counts.sum() > units:
            counts[np.argmax((counts - 1) / quotas)] -= 1
        return rng.permutation(np.repeat(np.arange(len(counts)), counts))

    def column(self, levels: Rows) -> Any:
        """The levels by name, as a categorical that keeps their order."""
        import pandas as pd

        return pd.Categorical.from_codes(levels, pd.Index(list(self.effects), dtype=object))


@dataclass(frozen=True)
class Clusters:
    """Rows that come in dependent sets, such as the pupils of a school. `n` then counts these.

    Parameters
    ----------
    size : int or sequence of int
        The rows of a cluster in a group. Several sizes are used in turn.
    icc : float
        The intraclass correlation of the errors, on the normal scale.
    x_icc : float or sequence of float
        That of the predictors, or of each. At 1 a predictor is constant within a cluster.
    across_groups : bool
        Whether each cluster has rows in every group, as in a trial at several sites. By default
        it lies in one group, as when whole schools are assigned.
    """

    size: int | Sequence[int]
    icc: float
    _: KW_ONLY
    x_icc: float | Sequence[float] = 0.0
    across_groups: bool = False

    def __post_init__(self) -> None:
        for size in listed(self.size) or [self.size]:
            check_integer("size", size, 1, _core.MAX_ROWS)
        check_number("icc", self.icc, 0, 1, "[)")
        for icc in listed(self.x_icc) or [self.x_icc]:
            check_number("x_icc", icc, 0, 1, "[]")
        check_flag("across_groups", self.across_groups)

    def count_rows(self, clusters: int) -> int:
        sizes = [int(size) for size in listed(self.size)]
        rounds, rest = divmod(clusters, len(sizes))
        return rounds * sum(sizes) + sum(sizes[:rest])

    def members(self, clusters: int) -> Rows:
        """The cluster of each row of a group, counted from 0."""
        return np.repeat(np.arange(clusters), np.resize(self.size, clusters))


def listed(value: Any) -> list[Any]:
    several = isinstance(value, tuple | list | range) or getattr(value, "ndim", 0) > 0
    return list(value) if several else [value]


def correlation_root(correlation: Any, p: int) -> Floats:
    """The Cholesky factor of the predictors' correlation: a matrix, or one value for all pairs."""
    if p < 2:
        raise InputError("x_correlation needs two or more slopes in coef")
    rule = f"x_correlation must be one number, or a symmetric {p} x {p} matrix with a diagonal of 1"
    try:
        matrix = np.array(correlation, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{rule}, got {correlation!r}") from None
    if matrix.ndim == 0:
        matrix = np.where(np.eye(p), 1, check_number("x_correlation", correlation, -1, 1))
    if matrix.shape != (p, p) or not (
        np.allclose(matrix, matrix.T, 0, _ROUNDING)
        and np.allclose(np.diag(matrix), 1, 0, _ROUNDING)
    ):
        raise InputError(f"{rule}, got {correlation!r}")
    try:
        return np.asarray(np.linalg.cholesky(matrix), dtype=np.float64)
    except np.linalg.LinAlgError:
        raise InputError(
            f"no {p} predictors can have x_correlation={correlation!r}: it is not positive definite"
        ) from None


def autoregressive(z: Floats, correlation: float, series: Rows | None) -> Floats:
    """Stationary AR(1) values from standard normal `z`. They start anew where `series` changes."""
    carried = np.full(len(z), float(correlation))
    carried[0] = 0
    if series is not None:
        carried[1:][series[1:] != series[:-1]] = 0
    values: Floats = z * np.sqrt(1 - carried**2)
    # The recursion as a prefix scan, which takes log n array operations.
    for lag in (2**step for step in range(math.ceil(math.log2(len(z))))):
        values[lag:] += carried[lag:] * values[:-lag]
        carried[lag:] *= carried[:-lag].copy()
    return values


def blend(shared: Floats, own: Floats, correlation: Any) -> Floats:
    """Standard normal values, with this correlation between those that have one `shared` value."""
    return np.asarray(np.sqrt(correlation) * shared + np.sqrt(1 - np.asarray(correlation)) * own)
