"""What a simulated data set looks like."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from robreg_core import _core
from robreg_core._input import Floats, check_integer, check_number
from robreg_core.errors import InputError
from robreg_core.simulate.distributions import (
    Normal,
    Source,
    check_source,
    draw,
    from_normal,
)

_STANDARD_NORMAL = Normal()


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


class Sample(NamedTuple):
    """One simulated data set, with the groups' rows one after another.

    `x` is 1-d for one predictor, n x p for several and None for none. `group` counts from 1, and
    is None for one group. `subject` is None unless the groups are dependent.
    """

    x: Floats | None
    y: Floats
    group: NDArray[np.int64] | None
    subject: NDArray[np.int64] | None


@dataclass(frozen=True)
class Design:
    """A model to simulate from: y = intercept + x @ slopes + scale * pattern(x) * error.

    `coef`, `x`, `error`, `heteroscedastic`, `scale` and `contamination` each take one value for all
    groups, or a tuple with an entry per group.

    Parameters
    ----------
    n : int or tuple of int
        The size of each group. One int gives as many groups as `coef` has.
    coef : tuple, or tuple of tuples
        The intercept and a slope per predictor. Intercepts alone, as in `((0,), (0.5,))`, give
        plain samples for procedures such as `yuen`.
    x, error : distribution
        `GH`, `T`, `Normal`, `ContaminatedNormal`, a frozen SciPy distribution, or a function
        `(rng, size) -> values`. Predictors are independent of each other.
    heteroscedastic : bool or function
        True multiplies the errors by abs(x) + 1, of the first predictor. A function gets a group's
        x (1-d for one predictor, else n x p) and returns each row's multiplier.
    scale : float
        A multiplier of the errors.
    contamination : Contamination, optional
        Leverage points and vertical outliers.
    dependence : float, optional
        Makes the groups repeated measures of the same subjects. It is the correlation of the
        normal values behind a subject's errors, and behind each of its predictors.
    response : function, optional
        Applied to y last, for example to round it to a rating scale.

    Examples
    --------
    >>> error = rr.simulate.GH(0.2, 0.2)
    >>> design = Design(n=(30, 30), coef=((0, 1), (0, 0)), error=error, heteroscedastic=True)
    >>> design.sample(rng=1).y.shape
    (60,)
    """

    n: int | Sequence[int]
    coef: Sequence[float] | Sequence[Sequence[float]] = (0.0, 0.0)
    _: KW_ONLY
    x: Source = _STANDARD_NORMAL
    error: Source = _STANDARD_NORMAL
    heteroscedastic: Any = False
    scale: float | Sequence[float] = 1.0
    contamination: Contamination | Sequence[Contamination | None] | None = None
    dependence: float | None = None
    response: Callable[[Floats], ArrayLike] | None = None

    def __post_init__(self) -> None:
        dependent = self.dependence is not None
        for group in self._groups:
            check_integer("n", group.n, 2, _core.MAX_ROWS)
            check_source("x", group.x, dependent=dependent)
            check_source("error", group.error, dependent=dependent)
            check_number("scale", group.scale, 0, math.inf, "[)")
            if not callable(group.pattern) and group.pattern not in (True, False):
                raise InputError(
                    f"heteroscedastic must be True, False or a function of x, got {group.pattern!r}"
                )
            if not isinstance(group.contamination, Contamination | None):
                raise InputError(
                    "contamination must be given as Contamination(share, x=, error=, y=), "
                    f"got {group.contamination!r}"
                )
            moves_x = group.contamination is not None and group.contamination.x is not None
            if (group.pattern or moves_x) and not self.n_predictors:
                raise InputError(
                    "heteroscedastic and the contamination of x need a predictor, and coef has no "
                    "slope. For samples of unequal spread use scale=(1, 3)"
                )
        if dependent:
            check_number("dependence", self.dependence, 0, 1, "[)")
            if len(self.sizes) < 2 or len(set(self.sizes)) > 1:
                raise InputError(f"dependence needs two or more groups of one size, got n={self.n}")
        if self.response is not None and not callable(self.response):
            raise InputError(f"response must be a function of y, got {self.response!r}")

    @cached_property
    def coefficients(self) -> Floats:
        """A row of coefficients per group."""
        rule = "coef must be (intercept, slopes...), or one such tuple per group, all equally long"
        try:
            table = np.array(self.coef, dtype=np.float64)
        except (TypeError, ValueError, OverflowError):
            raise InputError(f"{rule}, got {self.coef!r}") from None
        if table.ndim not in (1, 2) or not table.size or not np.isfinite(table).all():
            raise InputError(f"{rule}, got {self.coef!r}")
        groups = np.size(self.n) if np.ndim(self.n) else len(np.atleast_2d(table))
        if not groups or (table.ndim == 2 and len(table) != groups):
            raise InputError(f"n has {groups} groups but coef has {len(np.atleast_2d(table))}")
        return np.broadcast_to(table, (groups, table.shape[-1]))

    @cached_property
    def sizes(self) -> tuple[int, ...]:
        """The size of each group."""
        return tuple(int(group.n) for group in self._groups)

    @property
    def n_predictors(self) -> int:
        """The number of slopes."""
        return int(self.coefficients.shape[1]) - 1

    def replace(self, **changes: Any) -> Design:
        """A copy with some fields changed. One `n` sets the size of every group."""
        if "coef" not in changes and "n" in changes and not np.ndim(changes["n"]):
            changes["n"] = (changes["n"],) * len(self.sizes)
        return replace(self, **changes)

    def sample(self, rng: int | np.random.Generator | None = None) -> Sample:
        """Draw one data set."""
        rng = np.random.default_rng(rng)
        p = self.n_predictors
        subjects = None if self.dependence is None else rng.standard_normal((p + 1) * self.sizes[0])
        with np.errstate(all="ignore"):
            xs, ys = zip(*(self._draw_group(g, rng, subjects) for g in self._groups), strict=True)
        x, y = np.concatenate(xs), np.concatenate(ys)
        if not (np.isfinite(y).all() and np.isfinite(x).all()):
            raise InputError(
                "the design gave an infinite or undefined value; check its distributions, "
                "coefficients and variance pattern"
            )
        if self.response is not None:
            y = _per_row("response", self.response(y), len(y))
        groups = len(self.sizes)
        return Sample(
            None if p == 0 else x[:, 0] if p == 1 else x,
            y,
            self._group_column.copy() if groups > 1 else None,
            None if subjects is None else np.tile(np.arange(self.sizes[0]), groups),
        )

    def _draw_group(
        self, group: _Group, rng: np.random.Generator, subjects: Floats | None
    ) -> tuple[Floats, Floats]:
        n, p = group.n, self.n_predictors
        if subjects is None or self.dependence is None:
            x = draw(group.x, rng, n * p) if p else np.empty(0)
            error = draw(group.error, rng, n)
        else:
            own = rng.standard_normal(subjects.size)
            z = math.sqrt(self.dependence) * subjects + math.sqrt(1 - self.dependence) * own
            x, error = from_normal(group.x, z[n:], rng), from_normal(group.error, z[:n], rng)
        x = x.reshape(n, p)

        outlying = group.contamination
        rows = math.floor(outlying.share * n + 0.5) if outlying else 0
        if outlying and outlying.x is not None:
            x[:rows] = draw(outlying.x, rng, rows * p).reshape(rows, p)
        if callable(group.pattern):
            error *= _per_row("heteroscedastic", group.pattern(x[:, 0] if p == 1 else x), n)
        elif group.pattern:
            error *= np.abs(x[:, 0]) + 1
        if group.scale != 1:
            error *= group.scale
        if outlying and outlying.error is not None:
            error[:rows] = draw(outlying.error, rng, rows)
        y = x.dot(group.slopes) + (error + group.intercept)
        if outlying and outlying.y is not None:
            y[:rows] = draw(outlying.y, rng, rows)
        return x, y

    @cached_property
    def _group_column(self) -> NDArray[np.int64]:
        return np.repeat(np.arange(1, len(self.sizes) + 1), self.sizes)

    @cached_property
    def _groups(self) -> list[_Group]:
        count = len(self.coefficients)

        def each(name: str) -> Sequence[Any]:
            value = getattr(self, name)
            if not isinstance(value, tuple | list | np.ndarray):
                return [value] * count
            if len(value) != count:
                raise InputError(f"{name} has {len(value)} entries, but there are {count} groups")
            return list(value)

        fields = map(each, ("n", "x", "error", "heteroscedastic", "scale", "contamination"))
        intercepts, slopes = self.coefficients[:, 0].tolist(), self.coefficients[:, 1:]
        return [_Group(*values) for values in zip(*fields, intercepts, slopes, strict=True)]


class _Group(NamedTuple):
    n: int
    x: Source
    error: Source
    pattern: Any
    scale: float
    contamination: Contamination | None
    intercept: float
    slopes: Floats


def _per_row(name: str, result: ArrayLike, rows: int) -> Floats:
    values = np.asarray(result, dtype=np.float64)
    if values.shape != (rows,):
        raise InputError(
            f"the function given as {name} must return one value for each of the {rows} rows, "
            f"got shape {values.shape}"
        )
    return values
