"""What a simulated data set looks like."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields, replace
from functools import cached_property
from keyword import iskeyword
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from robreg_core import _core
from robreg_core._input import Floats, check_integer, check_number
from robreg_core.errors import InputError
from robreg_core.simulate._distributions import Normal, Source
from robreg_core.simulate._generator import (
    ID_COLUMNS,
    DataGenerator,
    GroupModel,
    Sample,
    predictor_names,
)
from robreg_core.simulate._structure import Clusters, Contamination, Factor, listed

_STANDARD_NORMAL = Normal()
_STRUCTURE = ("x_correlation", "factors", "clusters", "serial")


class GroupTooSmallError(InputError):
    """A group cannot hold every level of a factor."""


@dataclass(frozen=True, repr=False)
class Design:
    """A model to simulate from: y = intercept + x @ slopes + scale * pattern(x) * error.

    `coef`, `x`, `error`, `heteroscedastic`, `scale` and `contamination` each take one value for all
    groups, or a tuple with an entry per group.

    Parameters
    ----------
    n : int or tuple of int
        The size of each group, in clusters if it has those. One int serves every group of `coef`.
    coef : tuple, or tuple of tuples
        The intercept and a slope per predictor. Intercepts alone, as in `((0,), (0.5,))`, give
        plain samples for procedures such as `yuen`.
    x, error : distribution
        `GH`, `T`, `Normal`, `ContaminatedNormal`, a frozen SciPy distribution, or a function
        `(rng, size) -> values`.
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
    x_correlation : float or matrix, optional
        The correlation of the normal values behind the predictors, for all pairs or for each.
    factors : dict, optional
        Categorical predictors by name: each a `Factor`, or a dict from its levels to what they
        add to y. The procedure then gets a formula and a table.
    clusters : Clusters, optional
        Makes rows dependent in sets. A procedure with a parameter `cluster` gets their ids.
    serial : float, optional
        The correlation of the normal values behind successive errors: AR(1), in the order of the
        rows, within each cluster or else each group.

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
    x_correlation: ArrayLike | None = None
    factors: Mapping[str, Factor | Mapping[Any, float]] | None = None
    clusters: Clusters | None = None
    serial: float | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.clusters, Clusters | None):
            raise InputError(
                f"clusters must be given as Clusters(size, icc), got {self.clusters!r}"
            )
        for group in self._groups:
            check_integer("n", group.n, 2, _core.MAX_ROWS)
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
        if self.dependence is not None:
            check_number("dependence", self.dependence, 0, 1, "[)")
            if len(self.sizes) < 2 or len(set(self.sizes)) > 1:
                raise InputError(f"dependence needs two or more groups of one size, got n={self.n}")
        if self.response is not None and not callable(self.response):
            raise InputError(f"response must be a function of y, got {self.response!r}")
        if self.serial is not None:
            check_number("serial", self.serial, -1, 1)
        if self.clusters:
            self._check_clusters(self.clusters)
        self._check_factors()
        _ = self._generator  # it checks that the distributions can be correlated as asked

    def __repr__(self) -> str:
        # A grid finds a design's checkpoint by this text, so newer fields show only when set.
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        shown = (f"{k}={v!r}" for k, v in values.items() if v is not None or k not in _STRUCTURE)
        return f"{type(self).__qualname__}({', '.join(shown)})"

    def _check_clusters(self, clusters: Clusters) -> None:
        check_integer("the number of rows", max(self.rows), 2, _core.MAX_ROWS)
        if self.dependence is not None:
            raise InputError(
                "a design takes dependence or clusters, not both; for clusters with rows in every "
                "group use Clusters(across_groups=True)"
            )
        if clusters.across_groups and len(set(self.sizes)) > 1:
            raise InputError(f"across_groups needs one number of clusters, got n={self.n}")
        if np.ndim(clusters.x_icc) and np.size(clusters.x_icc) != self.n_predictors:
            raise InputError(
                f"x_icc needs one value, or one for each of {self.n_predictors} slopes"
            )
        if self.x_correlation is not None and len(set(listed(clusters.x_icc))) > 1:
            raise InputError("x_correlation needs the same x_icc for every predictor")

    def _check_factors(self) -> None:
        taken = ["y", *predictor_names(self.n_predictors), *ID_COLUMNS]
        for name, factor in self._factors.items():
            if not isinstance(name, str) or not name.isidentifier() or iskeyword(name):
                raise InputError(f"a factor needs a name that can stand in a formula, not {name!r}")
            if name in taken:
                raise InputError(f"a factor cannot be named {name!r}, like another column")
            if factor.by_cluster and not self.clusters:
                raise InputError(f"factor {name!r} is by_cluster, but the design has no clusters")
            units = min(self.sizes if factor.by_cluster else self.rows)
            if units < len(factor.effects):
                raise GroupTooSmallError(
                    f"factor {name!r} has {len(factor.effects)} levels, but a group has only "
                    f"{units} {'clusters' if factor.by_cluster else 'rows'}"
                )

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
        """The size of each group: its rows, or its clusters."""
        return tuple(int(group.n) for group in self._groups)

    @cached_property
    def rows(self) -> tuple[int, ...]:
        """The number of rows in each group."""
        return tuple(map(self.clusters.count_rows, self.sizes)) if self.clusters else self.sizes

    @cached_property
    def named_coefficients(self) -> dict[str, Floats]:
        """Each group's coefficients, by the names that a fit of the design's table gives them."""
        names = ["Intercept", *predictor_names(self.n_predictors)]
        named = dict(zip(names, self.coefficients.T, strict=True))
        for name, factor in self._factors.items():
            (_, reference), *others = factor.effects.items()
            named["Intercept"] = named["Intercept"] + reference
            for level, effect in others:
                named[f"{name}[T.{level}]"] = np.full(len(self.sizes), effect - reference)
        return named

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
        return self._generator.draw(np.random.default_rng(rng))

    @cached_property
    def _generator(self) -> DataGenerator:
        correlations = self.dependence, self.clusters, self.serial, self.x_correlation
        return DataGenerator(self._groups, self.rows, self._factors, self.response, *correlations)

    @cached_property
    def _factors(self) -> dict[str, Factor]:
        if not isinstance(self.factors, Mapping | None):
            raise InputError(
                'factors must be a dict such as {"arm": {"control": 0, "drug": 0.5}}, '
                f"got {self.factors!r}"
            )
        given = (self.factors or {}).items()
        return {name: each if isinstance(each, Factor) else Factor(each) for name, each in given}

    @cached_property
    def _groups(self) -> list[GroupModel]:
        count = len(self.coefficients)

        def each(name: str) -> Sequence[Any]:
            value = getattr(self, name)
            if not isinstance(value, tuple | list | np.ndarray) or getattr(value, "ndim", 1) == 0:
                return [value] * count
            if len(value) != count:
                raise InputError(f"{name} has {len(value)} entries, but there are {count} groups")
            return list(value)

        columns = map(each, ("n", "x", "error", "heteroscedastic", "scale", "contamination"))
        intercepts, slopes = self.coefficients[:, 0].tolist(), self.coefficients[:, 1:]
        return [GroupModel(*values) for values in zip(*columns, intercepts, slopes, strict=True)]
