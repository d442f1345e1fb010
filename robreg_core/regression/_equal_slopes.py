"""Tests that a regression has the same slopes at several quantiles.

Wald's statistic needs the inverse covariance of all the differences, which a bootstrap overstates
until there are hundreds of rows a coefficient. Both tests here add up squares instead.
"""

import math
from typing import NamedTuple

import numpy as np

from robreg_core import _core
from robreg_core._inference import ResultColumns
from robreg_core._input import TIE_TOLERANCE, Floats, Group
from robreg_core.errors import InputError
from robreg_core.regression._model import summary, zero_level

# The scores' later principal components hold about 1 / j^2 of the variance each.
_MOST_COMPONENTS = 6
# Of the way to 0 or 1, so that no density rests on the extreme residual alone.
_WIDEST_WINDOW = 0.95
# Beside the largest, a singular value this small is rounding error.
_SINGULAR = 1e-10
# In widths. A residual further out would lose its width in rounding.
_FAR = 1e6
# Of untied residuals, in their spread over the root of n.
_BLUR = 3.0
# Ties pin the quantiles' own slopes, so that the start can be many of Newton's steps away.
_MOST_STEPS = 40
_LAST_STEP = 0.01  # In standard errors.
_NOTHING_BETWEEN = (
    "the quantiles cannot be compared: there are too few rows or clusters between them, or the "
    "rows lie exactly on the fit"
)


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
        # A constant column becomes exactly 0, and no square can overflow.
        centred = group.x - group.x[0]
        sizes = np.abs(centred).max(axis=0)
        centred /= np.where(sizes > 0, sizes, 1)
        centred -= weights @ centred / weights.sum()
        triangle = np.linalg.qr(centred * np.sqrt(weights)[:, None], mode="r")
        _, singular, axes = np.linalg.svd(triangle)
        kept = np.flatnonzero(singular > _SINGULAR * singular[0])
        singular, axes = singular[kept], axes[kept].T
        return cls(centred @ (axes / singular), sizes[:, None] * axes * singular)


class _Blurred:
    """The weighted distribution of some residuals, each spread evenly over a width.

    That keeps equal slopes equal, and makes the scores smooth in the slopes. Otherwise the least
    error in those would order the rows of a tie by their predictors.
    """

    def __init__(self, values: Floats, weights: Floats, width: float) -> None:
        self._centre, self._width = float(np.median(values)), width
        self._values = (values - self._centre).clip(-_FAR * width, _FAR * width) / width
        knots = np.concatenate([self._values - 0.5, self._values + 0.5])
        order = knots.argsort()
        density = np.concatenate([weights, -weights])[order].cumsum()[:-1].clip(0) / weights.sum()
        self._knots = knots[order]
        self._ranks = np.concatenate([[0], (density * np.diff(self._knots)).cumsum()])

    def quantiles(self, q: Floats) -> Floats:
        return np.asarray(self._centre + self._width * np.interp(q, self._ranks, self._knots))

    def shares_above(self, q: float) -> Floats:
        return np.asarray((self._values + 0.5 - np.interp(q, self._ranks, self._knots)).clip(0, 1))


def _blur_width(group: Group, residuals: Floats) -> float:
    """A few standard errors of a quantile. With ties, whole steps and at least half of the spread.

    Over one step alone, the shape would still change as a slope moves the outcome between steps.
    """
    if not _core.has_ties(group.to_core()):
        if (spread := summary("spread", group.repeat(residuals))) <= zero_level(group):
            raise InputError(_NOTHING_BETWEEN)
        return _BLUR * spread / math.sqrt(group.n)
    if not (gaps := np.diff(np.unique(group.y))).size:
        raise InputError(_NOTHING_BETWEEN)
    step = float(np.quantile(gaps, 0.5, method="lower"))
    half = summary("spread", group.y) / 2
    return max(half + -half % step, 2 * step)


def _scores(residuals: _Blurred, q: Floats, mixing: Floats) -> Floats:
    """Each row's share above each quantile, less its mean, times `mixing`."""
    parts = (
        np.outer(residuals.shares_above(level) - (1 - level), row)
        for level, row in zip(q, mixing, strict=True)
    )
    return sum(parts, np.zeros(1))


def _densities(residuals: _Blurred, q: Floats, n: int) -> tuple[Floats, float]:
    """From the spacing of the quantiles, and the unit of the residuals that they are per."""
    window = _WIDEST_WINDOW * np.minimum(np.minimum(q, 1 - q), n ** (-1 / 3))
    gaps = residuals.quantiles(q + window) - residuals.quantiles(q - window)
    if not (unit := float(gaps.max())) > 0:
        raise InputError(_NOTHING_BETWEEN)
    return 2 * window / np.maximum(gaps / unit, TIE_TOLERANCE), unit


def rank_test(group: Group, q: Floats, slopes: Floats, tilts: Tilts) -> ResultColumns:
    """With common slopes, no predictor says above which quantiles a row's residual lies.

    The statistic is the sum of the squared covariances of the predictors with these scores, each in
    its standard errors, without the part that a change of the common slopes would explain. Its law
    is Box's (1954) scaled chi-square.
    """
    from scipy import special

    weights, sd = _loss_factors(group) * group.copies, np.sqrt(q * (1 - q))
    values = group.y - group.x @ (sd**2 @ slopes / (sd @ sd))
    width = _blur_width(group, values)
    for _ in range(_MOST_STEPS):
        residuals = _Blurred(values, weights, width)
        densities, unit = _densities(residuals, q, group.n)
        # A change of the common slopes moves the scores along this. Newton's step undoes that part.
        shift = densities / sd
        along = _scores(residuals, q, (shift / sd / (shift @ shift))[:, None])[:, 0]
        step = tilts.columns.T @ (weights * along)
        if step @ step <= _LAST_STEP**2 * (weights @ along**2) / weights.sum():
            break
        values = values - unit * (tilts.columns @ step)
    others = (np.eye(len(q)) - np.outer(shift, shift) / (shift @ shift)) / sd[:, None]
    covariance = others.T @ (np.minimum.outer(q, q) - np.outer(q, q)) @ others
    components = np.linalg.eigh(covariance)[1][:, -min(len(q) - 1, _MOST_COMPONENTS) :]
    scores = _scores(residuals, q, others @ components)
    total = np.square(tilts.columns.T @ (weights[:, None] * scores)).sum()
    mean, squares = _null_moments(group, tilts.columns, scores)
    if not squares > _SINGULAR * mean**2 > 0:
        raise InputError(_NOTHING_BETWEEN)
    df = mean**2 / squares
    statistic = total / mean * df
    return {"statistic": statistic, "df": df, "pvalue": special.chdtrc(df, statistic)}


def _null_moments(group: Group, columns: Floats, scores: Floats) -> tuple[float, float]:
    """The statistic's mean, and half of its variance."""
    copies, factors = np.reshape(group.copies, (-1, 1)), _loss_factors(group)[:, None]
    if group.clusters is None:
        # The scores vary alike for all predictors, so the covariance is a Kronecker product.
        masses = copies * factors**2
        spreads = columns.T @ (masses * columns), scores.T @ (masses * scores) / masses.sum()
        # Each factor varies less as it fills the n - 1 dimensions, as in Pillai's trace.
        squares = [np.square(s).sum() - s.trace() ** 2 / (group.n - 1) for s in spreads]
        return math.prod(s.trace() for s in spreads), math.prod(squares)
    terms = (column * score for column in (copies * factors * columns).T for score in scores.T)
    sums = np.column_stack([np.bincount(group.clusters, term) for term in terms])
    own = np.square(sums).sum(axis=1)
    products = sums.T @ sums if len(sums) > sums.shape[1] else sums @ sums.T
    # A cluster's product with itself does not change with its sign, and so adds no variance.
    return own.sum(), np.square(products).sum() - own @ own


def bootstrap_test(
    group: Group, q: Floats, slopes: Floats, replicates: Floats, tilts: Tilts
) -> tuple[ResultColumns, Floats]:
    """The spread of the quantiles' slopes, against that of the replicates' about them.

    This is the test of Chernozhukov and Fernandez-Val (2005). The statistic and its replicates are
    in units of the latter's root mean square.
    """
    shares = q * (1 - q) / (q @ (1 - q))
    noise = zero_level(group) * math.sqrt(group.n)

    def spread(values: Floats) -> Floats:
        gaps = np.sqrt(shares)[:, None] * (values - (shares @ values)[:, None]) @ tilts.of_slopes
        lengths = np.hypot.reduce(np.abs(gaps).reshape(len(values), -1), axis=1)
        return np.where(lengths <= noise, 0, lengths)

    (observed,), null = spread(slopes[None]), spread(replicates - slopes)
    kept = null[~np.isnan(null)]
    pvalue = (1 + np.count_nonzero(kept >= observed * (1 - TIE_TOLERANCE))) / (1 + len(kept))
    unit = np.hypot.reduce(kept) / math.sqrt(len(kept)) or observed or 1.0
    return {"statistic": observed / unit, "pvalue": pvalue}, null[:, None] / unit
