"""The default test of linearity: a wild bootstrap-t of cumulated least squares residuals.

A replicate flips the signs of whole units, which are rows or clusters. Its sums and their variance
after a refit follow from the signed column sums of one table, so no replicate goes over the rows.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from robreg_core import _core
from robreg_core._input import Floats, Group, RegressionData, Rows
from robreg_core._progress import progress_bar
from robreg_core.estimators import Quantile
from robreg_core.regression._basis import LEAST_FREEDOM, orthonormal_basis
from robreg_core.regression._leverage import leverage_rule
from robreg_core.regression._model import ZERO, Solution
from robreg_core.regression._splits import splits_of

# Further units share signs. A union of independent units is independent of the rest.
_MOST_UNITS = 512
# In scales. A fitted spread can fall to 0, where a few rows would get all the weight.
_LEAST_SPREAD = 0.5
# In scales: where MM at its default efficiency rejects a row.
_CUTOFF = 4.685
# Pulling in a skewed tail bends the mean where the spread curves. That must vanish beside the
# standard error, so the cutoff grows with n, as in adaptive Huber regression. It costs power,
# and so goes no further than the spread varies.
_ROWS_AT_CUTOFF = 100
_NORMAL_MAD = 0.6745


class CumulatedResiduals(NamedTuple):
    """The statistic of the data, and what gives that of a replicate."""

    observed: Floats
    table: Floats
    """A row for each unit: its part of each sum, and of the two vectors that a refit needs."""
    variance: float
    refit_variance: Floats

    def replicates(self, column_sums: Floats) -> Floats:
        k = len(self.refit_variance)
        sums, moves, overlaps = np.split(column_sums, [-2 * k, -k], axis=1)
        change = np.einsum("bj,bj->b", moves @ self.refit_variance - 2 * overlaps, moves)
        variance = np.maximum(self.variance + change, LEAST_FREEDOM * self.variance)
        ratios: Floats = np.einsum("bj,bj->b", sums, sums) / variance
        return ratios[:, None]


def cumulated_residuals(
    data: RegressionData, fit: Solution, progress: bool | None
) -> CumulatedResiduals | None:
    """None if the model can take any form at these rows, as with one factor."""
    (group,) = data.groups
    numbers, _ = leverage_rule(data.predictors).numeric_columns(group)
    outcomes, spread = _standardized(group, fit, numbers)
    order, edges = _units(group)
    q = orthonormal_basis(group, spread**-2).q[order]
    residuals = outcomes[order] - q @ (outcomes[order] @ q)
    widened = _widened(residuals, q, edges)
    factors, splits = np.vstack([residuals, widened, q.T]), splits_of(data, order)
    parts = np.zeros((len(splits), len(factors), len(edges) - 1))
    with progress_bar(len(splits), progress, "Cumulating") as bar:
        for j, split in enumerate(splits):
            signs = split.signs()
            contrast = signs - (factors[2:] @ signs) @ factors[2:]
            if np.abs(contrast).max() > ZERO:
                parts[j] = np.add.reduceat(factors * contrast, edges[:-1], axis=1)
                parts[j] *= np.sqrt(split.weight)
            if bar:
                bar((j + 1) / len(splits))
    own, drawn, slopes = parts[:, 0], parts[:, 1], parts[:, 2:]
    if np.abs(own).max(initial=0) <= ZERO * np.abs(outcomes).mean():
        return None
    moves = np.add.reduceat(q * widened[:, None], edges[:-1])
    return CumulatedResiduals(
        np.array([np.sum(own.sum(axis=1) ** 2) / np.sum(own**2)]),
        np.hstack([drawn.T, moves, np.einsum("cu,cju->uj", drawn, slopes)]),
        float(np.sum(drawn**2)),
        np.tensordot(slopes, slopes, axes=([0, 2], [0, 2])),
    )


def _standardized(group: Group, fit: Solution, numbers: Floats) -> tuple[Floats, Floats]:
    """The residuals over their local spread, with gross ones pulled in; and that spread in scales.

    Undivided, the few noisiest rows would decide the test, and their skew would pass for a curve.
    """
    if fit.scale == 0:
        return fit.residuals / np.abs(fit.residuals).max(), np.ones(len(group.y))
    residuals = fit.residuals / fit.outlier_scale
    # Remote rows get less say, or a curve's large residuals there would be taken for noise.
    distances = np.abs(numbers - np.median(numbers, axis=0))
    say = 1 / (distances / distances.mean(axis=0)).max(axis=1, initial=1)
    sizes = _core.Data(group.x, np.abs(residuals), weights=say, weight_type="sampling")
    spread = np.maximum(_core.fit(Quantile().to_core(), sizes).fitted / _NORMAL_MAD, _LEAST_SPREAD)
    least, most = np.quantile(spread, [0.05, 0.95])
    growth = np.clip(np.sqrt((group.n_clusters or group.n) / _ROWS_AT_CUTOFF), 1, most / least)
    limit = fit.details.get("last_cutoff", _CUTOFF) * growth * np.maximum(spread, 1)
    return residuals.clip(-limit, limit) / spread, spread


def _units(group: Group) -> tuple[Rows, Rows]:
    """An order of the rows in which each unit's stand together, and the edges between units."""
    alone = group.clusters is None or group.n_clusters == len(group.y)
    units = np.asarray(np.arange(len(group.y)) if alone else group.clusters) % _MOST_UNITS
    return units.astype(np.int16).argsort(kind="stable"), np.r_[0, np.bincount(units).cumsum()]


def _widened(residuals: Floats, q: Floats, edges: Rows) -> Floats:
    """Each unit's residuals times (I - H)^(-1/2), which is HC2, or CR2 for a cluster."""

    def gain(leverages: Floats) -> Floats:
        return 1 / np.sqrt(np.maximum(1 - leverages, LEAST_FREEDOM))

    if len(edges) > len(q):
        return residuals * gain(np.einsum("ij,ij->i", q, q))
    widened = residuals.copy()
    for first, end in pairwise(edges):
        directions, roots, _ = np.linalg.svd(q[first:end], full_matrices=False)
        widened[first:end] += directions @ (
            (gain(roots**2) - 1) * (residuals[first:end] @ directions)
        )
    return widened
