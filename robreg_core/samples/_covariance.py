"""Robust centres and covariance matrices."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from robreg_core import _core
from robreg_core._input import (
    Floats,
    Mask,
    Multivariate,
    Rows,
    check_choice,
    check_integer,
    check_number,
    read_columns,
    tie_counts,
)
from robreg_core.errors import InputError
from robreg_core.results._draw_points import label_points, name_remotest
from robreg_core.results._plotting import new_axes
from robreg_core.results._table import (
    Printable,
    PrintedTable,
    dropped_note,
    format_number,
    used_note,
)
from robreg_core.samples._covariance_figures import draw_distances, draw_ellipse

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# As for the raw distances: rows off a plane that holds all the kept rows stay finite.
_SMALLEST_SCALE = 1e-8
# A product such as 0.29 * 100 lies this close below a whole number.
_PRODUCT_ERROR = 1e-9
_HEAVILY_TIED = 1 / 3


@dataclass(frozen=True, eq=False, repr=False)
class RobustCovariance(Printable):
    """The result of `mcd` or `sn_covariance`.

    Attributes
    ----------
    names : tuple of str
        The variables.
    location, scatter : ndarray
        The mean and the covariance matrix of the rows that are not outliers. `mcd` widens the
        matrix for the tails that are cut off.
    distances : ndarray
        Each row's squared Mahalanobis distance under `location` and `scatter`.
    raw_location, raw_scatter, raw_distances : ndarray
        The same before reweighting: from the best h rows, or from Sn scales and medians alone.
    outliers : ndarray of bool
        The rows whose raw distance is too large.
    rows : ndarray
        The input rows used, with which the distances and `outliers` are aligned.
    n_dropped : int
        How many input rows had a missing value.
    objective : float or None
        For `mcd`, the logarithm of the determinant of the best h rows' covariance.
    """

    names: tuple[str, ...]
    location: Floats
    scatter: Floats
    distances: Floats
    raw_location: Floats
    raw_scatter: Floats
    raw_distances: Floats
    outliers: Mask
    rows: Rows
    n_dropped: int
    objective: float | None = None
    _values: Floats | None = None
    _index: Any = None

    def _table(self) -> PrintedTable:
        numbers = np.column_stack([self.location, self.scatter]).tolist()
        notes = [
            f"{used_note(len(self.rows), None)} Outliers: {self.outliers.sum()}.",
            dropped_note({"missing": self.n_dropped}),
        ]
        return PrintedTable(
            ["Robust location and covariance matrix"],
            ["", "location", *self.names],
            [
                [name, *map(format_number, row)]
                for name, row in zip(self.names, numbers, strict=True)
            ],
            [note for note in notes if note],
        )

    @property
    def plot_kinds(self) -> tuple[str, ...]:
        """The figures that `plot` can draw."""
        return ("ellipse", "distances") if len(self.names) == 2 else ("distances",)

    def plot(self, ax: Axes | None = None, *, kind: str | None = None) -> Axes:
        """Draw the rows with Matplotlib, the outliers crossed out, and return the axes.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw. By default, on a new figure.
        kind : {"ellipse", "distances"}, optional
            Two variables with the ellipse that holds 97.5% of a normal law, robust and classical
            (their default), or the raw distance of each row, by which the outliers are judged.
        """
        kinds = self.plot_kinds
        kind = kinds[0] if kind is None else check_choice("kind", kind, kinds)
        ax = new_axes(ax)
        named = name_remotest(self.raw_distances, self.outliers, self.rows, self._index)
        if kind == "ellipse" and self._values is not None:
            draw_ellipse(self.names, self._values, self.outliers, self.location, self.scatter, ax)
            label_points(ax, (self._values[:, 0], self._values[:, 1], named))
        else:
            draw_distances(self.rows, self.raw_distances, self.outliers, ax)
            label_points(ax, (self.rows, np.sqrt(self.raw_distances), named))
        return ax


def mcd(a: Any, h: int | float | None = None, *, nan_policy: str = "omit") -> RobustCovariance:
    """The minimum covariance determinant (Rousseeuw and Van Driessen 1999).

    It finds the h rows whose covariance has the least determinant, calls the rows that are far from
    those outliers, and estimates again from the rest. The search uses a fixed stream, so the result
    is repeatable. It is R's `covMcd(use.correction=FALSE)`.

    Parameters
    ----------
    a : array_like or table
        A row per observation. No h rows may lie on one plane, as they do if a column has h equal
        values.
    h : int or float, optional
        How many rows to keep: a count, or a fraction from 0.5 to 1, as for `LTS`. By default
        (n + p + 1) // 2, which resists the most outliers. If m values of a column are equal, and
        they are a third to a half of it, m stands for p.
    nan_policy : {"omit", "raise"}
        Whether rows with a missing value are left out or refused.

    Returns
    -------
    RobustCovariance
    """
    table = read_columns(a, nan_policy=nan_policy, minimum=3)
    return _result(table, *_core.mcd(table.values, rows_to_keep(table, h), table.names))


def rows_to_keep(table: Multivariate, h: object = None) -> int:
    n, p = table.values.shape
    if n < p + 2:
        raise InputError(f"too few rows: the MCD of {p} columns needs {p + 2}, and got {n}")
    if isinstance(h, Integral):
        return check_integer("h, as a count of rows,", h, max(p + 1, (n + 1) // 2), n)
    fraction = 0.5 if h is None else check_number("h, as a fraction,", h, 0.5, 1, "[]")
    half = (n + p + 1) // 2
    # A column's equal values lie on a plane, and the best half would hold little else.
    tied = max(tie_counts(v).max() for v in table.values.T) if h is None else 0
    if _HEAVILY_TIED * n < tied < half:
        return int(max(half, (n + tied + 1) // 2))
    return int(half + (2 * fraction - 1) * (n - half) + _PRODUCT_ERROR)


def sn_covariance(a: Any, *, nan_policy: str = "omit") -> RobustCovariance:
    """A robust centre and covariance matrix from Sn scales (after Lakshmi and Sajesh 2023).

    It involves no random search. Shifting, rescaling or reordering the columns changes the result
    accordingly; a rotation does so only roughly.

    Parameters
    ----------
    a : array_like or table
        A row per observation. No column may have an Sn of 0.
    nan_policy : {"omit", "raise"}
        Whether rows with a missing value are left out or refused.

    Returns
    -------
    RobustCovariance
    """
    table = read_columns(a, nan_policy=nan_policy, minimum=3)
    raw_location, raw_scatter, raw_distances, kept = _core.sn_covariance(table.values, table.names)
    with np.errstate(over="ignore", invalid="ignore"):
        centred = table.values - raw_location
        shift = centred[kept].mean(axis=0)
        centred -= shift
        scatter = centred[kept].T @ centred[kept] / (kept.sum() - 1)
        _require_finite(scatter)
        reweighted = raw_location + shift, scatter, _squared_distances(centred, kept)
    return _result(table, reweighted, (raw_location, raw_scatter, raw_distances), ~kept)


def _require_finite(scatter: Floats) -> None:
    if not np.isfinite(scatter).all():
        raise InputError("the covariance of a is too large to be finite; rescale the data")


def _result(
    table: Multivariate,
    reweighted: tuple[Floats, Floats, Floats],
    raw: tuple[Floats, Floats, Floats],
    outliers: Mask,
    objective: float | None = None,
) -> RobustCovariance:
    """Each triple is a location, a scatter and distances."""
    for _, scatter, _ in (reweighted, raw):
        _require_finite(scatter)
    n_dropped = sum(table.dropped.values())
    drawn = table.values if len(table.names) == 2 else None
    return RobustCovariance(
        table.names,
        *reweighted,
        *raw,
        outliers,
        table.rows,
        n_dropped,
        objective,
        drawn,
        table.index,
    )


def _squared_distances(centred: Floats, kept: Mask) -> Floats:
    units = np.abs(centred[kept]).max(axis=0)
    scaled = centred / np.where(units > 0, units, np.abs(centred).max(axis=0))
    variances, axes = np.linalg.eigh(scaled[kept].T @ scaled[kept] / (kept.sum() - 1))
    distances: Floats = (scaled @ axes) ** 2 @ (1 / np.maximum(variances, _SMALLEST_SCALE**2))
    return distances
