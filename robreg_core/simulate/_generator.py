"""Drawing a design's data sets. The order of the draws is fixed, because stored runs repeat it."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from robreg_core._input import Floats, Rows
from robreg_core.errors import InputError
from robreg_core.simulate._distributions import Source, check_source, draw, from_normal
from robreg_core.simulate._structure import (
    Clusters,
    Contamination,
    Factor,
    autoregressive,
    blend,
    correlation_root,
)

ID_COLUMNS = ("group", "subject", "cluster")


class _Unpacked(NamedTuple):
    x: Floats | None
    y: Floats
    group: NDArray[np.int64] | None
    subject: NDArray[np.int64] | None


class Sample(_Unpacked):
    """One simulated data set, with the groups' rows one after another.

    It unpacks as `x, y, group, subject`. `x` is 1-d for one predictor, n x p for several and None
    for none. `group` counts from 1, and is None for one group. `subject` is None unless the groups
    are dependent. `cluster` has each row's cluster, if any, and `factors` each factor's column.
    """

    cluster: Rows | None = None
    factors: Mapping[str, Any] = MappingProxyType({})

    def to_dict(self) -> dict[str, Any]:
        """A table of `y`, `x` (or `x1`, `x2`, ...), the factors, `group`, `subject`, `cluster`."""
        x = np.empty((0, 0)) if self.x is None else self.x.reshape(len(self.y), -1).T
        ids = {name: getattr(self, name) for name in ID_COLUMNS}
        return {
            "y": self.y,
            **dict(zip(predictor_names(len(x)), x, strict=True)),
            **self.factors,
            **{name: column for name, column in ids.items() if column is not None},
        }


def predictor_names(p: int) -> list[str]:
    return ["x"] if p == 1 else [f"x{j + 1}" for j in range(p)]


class GroupModel(NamedTuple):
    """One group's entries of a `Design`."""

    n: int
    x: Source
    error: Source
    pattern: Any
    scale: float
    contamination: Contamination | None
    intercept: float
    slopes: Floats


class _Units(NamedTuple):
    """What the rows of each subject or cluster share: normal values, and levels of factors."""

    error: Floats
    x: Floats
    levels: dict[str, Rows]

    def of_rows(self, members: Rows) -> _Units:
        levels = {name: level[members] for name, level in self.levels.items()}
        return _Units(self.error[members], self.x[members], levels)


@dataclass(eq=False)
class DataGenerator:
    """Correlation is given to normal values, which each distribution then turns into its own.

    The fields are a `Design`'s, checked.
    """

    groups: Sequence[GroupModel]
    rows: Sequence[int]
    factors: Mapping[str, Factor]
    response: Callable[[Floats], ArrayLike] | None
    dependence: float | None
    clusters: Clusters | None
    serial: float | None
    x_correlation: ArrayLike | None

    def __post_init__(self) -> None:
        self._sizes = [int(group.n) for group in self.groups]
        self._p = len(self.groups[0].slopes)
        self._x_root = None
        if self.x_correlation is not None:
            self._x_root = correlation_root(self.x_correlation, self._p)

        def first_set(*names: str) -> str | None:
            return next((name for name in names if getattr(self, name) is not None), None)

        self._correlates_errors = first_set("dependence", "clusters", "serial")
        self._correlates_x = first_set("dependence", "x_correlation")
        if self.clusters and np.any(self.clusters.x_icc):
            self._correlates_x = "x_icc"
        for group in self.groups:
            check_source("x", group.x, correlated_by=self._correlates_x)
            check_source("error", group.error, correlated_by=self._correlates_errors)

    @cached_property
    def _group_column(self) -> NDArray[np.int64]:
        return np.arange(1, len(self.groups) + 1).repeat(self.rows)

    def draw(self, rng: np.random.Generator) -> Sample:
        p, count = self._p, len(self.groups)
        is_paired, clusters = self.dependence is not None, self.clusters
        in_every_group = is_paired or (clusters is not None and clusters.across_groups)
        units = self._draw_units(self._sizes[0], rng) if in_every_group else None
        with np.errstate(all="ignore"):
            xs, ys, levels = zip(
                *(self._draw_group(g, rng, units) for g in self.groups), strict=True
            )
        x, y = np.concatenate(xs), np.concatenate(ys)
        if not (np.isfinite(y).all() and np.isfinite(x).all()):
            raise InputError(
                "the design gave an infinite or undefined value; check its distributions, "
                "coefficients and variance pattern"
            )
        if self.response is not None:
            y = _per_row("response", self.response(y), len(y))
        sample = Sample(
            _as_given(x) if p else None,
            y,
            self._group_column.copy() if count > 1 else None,
            np.tile(np.arange(self._sizes[0]), count) if is_paired else None,
        )
        if clusters:
            sample.cluster = np.concatenate([clusters.members(n) for n in self._sizes])
            if not in_every_group:
                sample.cluster += np.cumsum([0, *self._sizes[:-1]]).repeat(self.rows)
        if self.factors:
            sample.factors = {
                name: factor.column(np.concatenate([each[name] for each in levels]))
                for name, factor in self.factors.items()
            }
        return sample

    def _draw_units(self, n: int, rng: np.random.Generator) -> _Units:
        error, x = rng.standard_normal(n), rng.standard_normal((n, self._p))
        levels = {
            name: factor.deal(n, rng)
            for name, factor in self.factors.items()
            if factor.by_cluster or self.dependence is not None
        }
        return _Units(error, x, levels)

    def _draw_group(
        self, group: GroupModel, rng: np.random.Generator, units: _Units | None
    ) -> tuple[Floats, Floats, dict[str, Rows]]:
        n, p, members = group.n, self._p, None
        if clusters := self.clusters:
            members = clusters.members(n)
            units = (units or self._draw_units(n, rng)).of_rows(members)
            n = len(members)
        if self._correlates_x or self._correlates_errors:
            x, error = self._draw_correlated(group, n, rng, units, members)
        else:
            x = draw(group.x, rng, n * p).reshape(n, p) if p else np.empty((n, 0))
            error = draw(group.error, rng, n)

        outlying = group.contamination
        rows = math.floor(outlying.share * n + 0.5) if outlying else 0
        if outlying and outlying.x is not None:
            x[:rows] = draw(outlying.x, rng, rows * p).reshape(rows, p)
        if callable(group.pattern):
            error *= _per_row("heteroscedastic", group.pattern(_as_given(x)), n)
        elif group.pattern:
            error *= np.abs(x[:, 0]) + 1
        if group.scale != 1:
            error *= group.scale
        if outlying and outlying.error is not None:
            error[:rows] = draw(outlying.error, rng, rows)
        y = x.dot(group.slopes) + (error + group.intercept)
        levels = {}
        for name, factor in self.factors.items():
            levels[name] = (
                units.levels[name] if units and name in units.levels else factor.deal(n, rng)
            )
            y += np.array(list(factor.effects.values()), dtype=np.float64)[levels[name]]
        if outlying and outlying.y is not None:
            y[:rows] = draw(outlying.y, rng, rows)
        return x, y, levels

    def _draw_correlated(
        self,
        group: GroupModel,
        n: int,
        rng: np.random.Generator,
        units: _Units | None,
        members: Rows | None,
    ) -> tuple[Floats, Floats]:
        p, clusters = self._p, self.clusters
        z_error, z_x = rng.standard_normal(n), rng.standard_normal((n, p))
        if units and self.dependence is not None:
            z_error = blend(units.error, z_error, self.dependence)
            z_x = blend(units.x, z_x, self.dependence)
        if self.serial is not None:
            z_error = autoregressive(z_error, self.serial, members)
        if units and clusters:
            z_error = blend(units.error, z_error, clusters.icc)
            z_x = blend(units.x, z_x, clusters.x_icc)
        if self._x_root is not None:
            z_x = z_x @ self._x_root.T

        def values(source: Source, z: Floats, correlated: str | None) -> Floats:
            return from_normal(source, z, rng) if correlated else draw(source, rng, z.size)

        x = values(group.x, z_x.ravel(), self._correlates_x).reshape(n, p) if p else z_x
        if clusters and members is not None:
            # T and ContaminatedNormal draw a scale for each value, which would vary in a cluster.
            first_rows = np.searchsorted(members, members)
            x = np.where(np.equal(clusters.x_icc, 1), x[first_rows], x)
        return x, values(group.error, z_error, self._correlates_errors)


def _as_given(x: Floats) -> Floats:
    """One predictor reaches the user's functions as a 1-d array."""
    return x[:, 0] if x.shape[1] == 1 else x


def _per_row(name: str, result: ArrayLike, rows: int) -> Floats:
    values = np.asarray(result, dtype=np.float64)
    if values.shape != (rows,):
        raise InputError(
            f"the function given as {name} must return one value for each of the {rows} rows, "
            f"got shape {values.shape}"
        )
    return values
