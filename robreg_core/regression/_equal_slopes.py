"""Tests that a regression has the same slopes at several quantiles.

Wald's statistic needs the inverse covariance of all the differences, which a bootstrap overstates
until there are hundreds of rows a coefficient. Both tests here add up squares instead.
"""

from typing import NamedTuple

import numpy as np

from robreg_core._inference import ResultColumns
from robreg_core._input import TIE_TOLERANCE, Floats, Group
from robreg_core.errors import InputError
from robreg_core.regression._model import zero_level

# The scores' later principal components hold about 1 / j^2 of the variance each.
_MOST_COMPONENTS = 6
# Of the way to 0 or 1, so that no density rests on the extreme residual alone.
_WIDEST_WINDOW = 0.95
# Beside the largest, a singular value this small is rounding error.
_SINGULAR = 1e-10


def _loss_factors(group: Group) -> Floats:
    """For one copy of each row, with a mean of 1. Scaling a row scales its check loss alike."""
    factors = group.scaled(np.ones(len(group.y))) * group.shares
    return np.asarray(factors / factors.mean())


class Tilts(NamedTuple):
    """Orthonormal columns for what the predictors add to a constant, under the rows' weights.

    `of_slopes` maps a row of slopes to the same fitted values in these columns.
    """

    columns: Floats
    of_slopes: Floats

    @classmethod
    def of(cls, group: Group) -> "Tilts":
        weights = _loss_factors(group) * group.copies
        units = np.abs(group.x).max(axis=0)
        centred = group.x / units - weights @ (group.x / units) / weights.sum()
        sizes = np.abs(centred).max(axis=0)
        sizes[sizes < _SINGULAR**1.5] = 1
        centred /= sizes
        triangle = np.linalg.qr(centred * np.sqrt(weights)[:, None], mode="r")
        _, singular, axes = np.linalg.svd(triangle)
        kept = np.flatnonzero(singular > _SINGULAR * singular[0])
        singular, axes = singular[kept], axes[kept].T
        return cls(centred @ (axes / singular), (units * sizes)[:, None] * axes * singular)


class _Residuals:
    """The weighted distribution of some residuals, in which a tie fills an interval of ranks."""

    def __init__(self, values: Floats, weights: Floats, slack: float) -> None:
        order = values.argsort()
        starts = np.concatenate([[True], np.diff(values[order]) > slack])
        self._distinct = values[order[starts]]
        self._places = np.empty(len(values), np.intp)
        self._places[order] = starts.cumsum() - 1
        self._masses = np.bincount(self._places, weights) / weights.sum()
        self._ends = self._masses.cumsum()

    def scores(self, q: Floats, mixing: Floats) -> Floats:
        """Each row's share above each quantile, less its mean, times `mixing`."""
        scores = np.zeros((len(self._ends), mixing.shape[1]))
        for level, row in zip(q, mixing, strict=True):
            above = np.clip(self._ends - level, 0, self._masses) / self._masses
            scores += np.outer(above - (1 - level), row)
        return scores[self._places]

    def densities(self, q: Floats, n: int) -> Floats:
        """Up to a factor, from the spacing of the quantiles."""
        window = _WIDEST_WINDOW * np.minimum(np.minimum(q, 1 - q), n ** (-1 / 3))
        low, high = np.interp(
            [q - window, q + window], self._ends - self._masses / 2, self._distinct
        )
        gaps = np.maximum(high - low, TIE_TOLERANCE * (high.max() - low.min()))
        return np.asarray(window * (gaps.min() / gaps) if gaps.min() > 0 else window)


def rank_test(group: Group, q: Floats, slopes: Floats, tilts: Tilts) -> ResultColumns:
    """With common slopes, no predictor says above which quantiles a row's residual lies.

    The statistic is the sum of the squared covariances of the predictors with these scores, each in
    its standard errors, without the part that a change of the common slopes would explain. Its law
    is Box's (1954) scaled chi-square.
    """
    from scipy import special

    factors, sd = _loss_factors(group), np.sqrt(q * (1 - q))
    weights = factors * group.copies

    def about(shares: Floats) -> _Residuals:
        values = group.y - group.x @ (shares @ slopes / shares.sum())
        return _Residuals(values, weights, zero_level(group))

    # Each quantile's slopes count by their precision, which the residuals' density gives.
    shift = about(sd**2).densities(q, group.n) / sd
    residuals = about(shift**2)
    others = (np.eye(len(q)) - np.outer(shift, shift) / (shift @ shift)) / sd[:, None]
    covariance = others.T @ (np.minimum.outer(q, q) - np.outer(q, q)) @ others
    components = np.linalg.eigh(covariance)[1][:, -min(len(q) - 1, _MOST_COMPONENTS) :]
    scores = residuals.scores(q, others @ components)
    total = np.square(tilts.columns.T @ (weights[:, None] * scores)).sum()
    mean, squares = _null_moments(group, factors[:, None] * tilts.columns, scores)
    if not squares > 0:
        raise InputError(
            "the quantiles cannot be compared: there are too few rows or clusters between them, "
            "or the rows lie exactly on the fit"
        )
    df = mean**2 / squares
    statistic = total / mean * df
    return {"statistic": statistic, "df": df, "pvalue": special.chdtrc(df, statistic)}


def _null_moments(group: Group, columns: Floats, scores: Floats) -> tuple[float, float]:
    """The statistic's mean, and half of its variance."""
    copies = np.reshape(group.copies, (-1, 1))
    if group.clusters is None and group.weight_type in (None, "frequency"):
        # The rows are exchangeable, so the covariance is that of the scores for each column.
        covariance = scores.T @ (copies * scores) / (group.n - 1)
        scale, p = (
            float(np.square(columns).T.dot(copies * np.ones((len(scores), 1))).mean()),
            columns.shape[1],
        )
        return p * scale * covariance.trace(), p * scale**2 * np.square(covariance).sum()
    terms = (copies * columns)[:, :, None] * scores[:, None]
    units = terms.reshape(len(terms), -1)
    if group.clusters is not None:
        units = np.column_stack([np.bincount(group.clusters, column) for column in units.T])
    count = group.n_clusters or group.n
    own = np.square(units).sum(axis=1)
    products = units.T @ units if len(units) > units.shape[1] else units @ units.T
    # A unit's product with itself does not vary with its sign, and so is no part of the variance.
    widening = count / (count - 1)
    return widening * own.sum(), widening**2 * (np.square(products).sum() - own @ own)


def bootstrap_test(
    group: Group, q: Floats, slopes: Floats, replicates: Floats, tilts: Tilts
) -> tuple[ResultColumns, Floats]:
    """The spread of the quantiles' slopes, against that of the replicates' about them.

    This is the test of Chernozhukov and Fernandez-Val (2005). Both are in units of the replicates'
    mean, which are returned too.
    """
    shares = q * (1 - q) / (q @ (1 - q))
    noise = zero_level(group) * np.sqrt(group.n)

    def spread(values: Floats) -> Floats:
        gaps = (values - (shares @ values)[..., None, :]) @ tilts.of_slopes / noise
        return np.asarray(np.square(np.where(np.abs(gaps) <= 1, 0, gaps)).sum(axis=-1) @ shares)

    observed, null = float(spread(slopes)), spread(replicates - slopes)
    kept = null[~np.isnan(null)]
    pvalue = (1 + np.count_nonzero(kept >= observed * (1 - TIE_TOLERANCE))) / (1 + len(kept))
    unit = kept.mean() or 1.0
    return {"statistic": observed / unit, "pvalue": pvalue}, null[:, None] / unit
