"""Outlier rules, and the robust covariance behind one of them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from robreg_core import _core
from robreg_core._input import Floats, Mask, Rows, check_choice, read_columns, restore_ties
from robreg_core.errors import InputError

_MINIMUM_ROWS = {"mad_median": 2, "boxplot": 3, "projection": 3, "sn_cov": 3}
_UNIVARIATE = ("mad_median", "boxplot")
# As for the raw distances: rows off a plane that holds all the kept rows stay finite.
_SMALLEST_SCALE = 1e-8


def outliers(a: Any, *, rule: str = "mad_median", nan_policy: str = "omit") -> Mask:
    """Flag the outlying values of a sample, or rows of a table.

    Parameters
    ----------
    a : array_like or table
        One variable, or for the last two rules a row per observation.
    rule : {"mad_median", "boxplot", "projection", "sn_cov"}
        `"mad_median"` flags values over 2.24 `madn` from the median, and `"boxplot"` those over
        1.5 interquartile ranges outside the ideal fourths. `"projection"` flags a row that stands
        out along the direction of any row. `"sn_cov"` flags what `sn_covariance` leaves out.
    nan_policy : {"omit", "raise"}
        With `"omit"`, a row with a missing value takes no part and is not flagged.

    Returns
    -------
    ndarray of bool
        An element for each input row.
    """
    check_choice("rule", rule, _MINIMUM_ROWS)
    table = read_columns(a, nan_policy=nan_policy, minimum=_MINIMUM_ROWS[rule])
    if rule in _UNIVARIATE and len(table.names) > 1:
        raise InputError(
            f"rule={rule!r} takes one variable, but a has {len(table.names)} columns; "
            "pass one at a time, or use rule='projection' or 'sn_cov'"
        )
    values = np.column_stack([restore_ties(column)[0] for column in table.values.T])
    flagged = np.zeros(table.n_input, dtype=bool)
    flagged[table.rows] = _core.outliers(rule, values, table.names)
    return flagged


@dataclass(frozen=True, eq=False)
class RobustCovariance:
    """The result of `sn_covariance`.

    Attributes
    ----------
    names : tuple of str
        The variables.
    location, scatter : ndarray
        The mean and the covariance matrix of the rows that are not outliers.
    distances : ndarray
        Each row's squared Mahalanobis distance under `location` and `scatter`.
    raw_location, raw_scatter, raw_distances : ndarray
        The same before reweighting, from Sn scales and medians alone.
    outliers : ndarray of bool
        The rows whose raw distance is too large.
    rows : ndarray
        The input rows used, with which the distances and `outliers` are aligned.
    n_dropped : int
        How many input rows had a missing value.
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
        if not np.isfinite(scatter + raw_scatter).all():
            raise InputError("the covariance of a is too large to be finite; rescale the data")
        distances = _squared_distances(centred, kept)
    return RobustCovariance(
        table.names,
        raw_location + shift,
        scatter,
        distances,
        raw_location,
        raw_scatter,
        raw_distances,
        outliers=~kept,
        rows=table.rows,
        n_dropped=table.n_input - len(table.rows),
    )


def _squared_distances(centred: Floats, kept: Mask) -> Floats:
    units = np.abs(centred[kept]).max(axis=0)
    scaled = centred / np.where(units > 0, units, np.abs(centred).max(axis=0))
    variances, axes = np.linalg.eigh(scaled[kept].T @ scaled[kept] / (kept.sum() - 1))
    distances: Floats = (scaled @ axes) ** 2 @ (1 / np.maximum(variances, _SMALLEST_SCALE**2))
    return distances
