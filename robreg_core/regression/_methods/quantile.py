"""The covariance of a quantile regression, and the data on which its test fails."""

import math
from functools import partial

import numpy as np

from robreg_core import _core
from robreg_core._inference.tails import require_size
from robreg_core._input import TIE_TOLERANCE, Floats, Group, RegressionData
from robreg_core.errors import RobregWarning, SmallSampleWarning, TiesWarning, warn
from robreg_core.estimators import Estimator, Quantile
from robreg_core.regression._basis import (
    effective_rows,
    orthonormal_basis,
    row_scores,
    variance_shares,
)
from robreg_core.regression._methods.base import (
    CURE,
    NORMAL,
    Z_975,
    ClosedForm,
    Covariance,
    Method,
    inverse,
    methods_of,
    require_scale,
    row_bootstraps,
    sandwich,
)
from robreg_core.regression._model import Solution, zero_level

# With fewer effective rows beyond the quantile, the simulated level was over .075.
_ROWS_BEYOND_A_QUANTILE = 2.5
_SPREAD_Z = 2.0


@methods_of.register
def _(estimator: Quantile) -> list[Method]:
    covariance = partial(_covariance, level=estimator.q)
    return [*row_bootstraps(estimator), ClosedForm("asymptotic", covariance)]


def require_rows_beyond(estimator: Estimator, data: RegressionData) -> None:
    """No resample shows what lies past the last row, so a quantile near it has no valid test."""
    if isinstance(estimator, Quantile):
        for group in data.groups:
            name = f"group {group.label!r}" if group.label else data.response
            require_size(group.n, [estimator.q], name)


def _covariance(group: Group, fit: Solution, level: float) -> Covariance:
    """The sandwich of Hendricks and Koenker (1992), with Hall and Sheather's bandwidth."""
    z, to_coef = orthonormal_basis(group)
    n, k = group.n, group.k
    x = NORMAL.inv_cdf(level)
    step = (Z_975**2 * 1.5 * NORMAL.pdf(x) ** 2 / (2 * x * x + 1) / n) ** (1 / 3)
    while not step < level < 1 - step:
        step /= 2
    low, high = (
        _core.fit(Quantile(level + sign * step).to_core(), group.to_core()).fitted
        for sign in (-1, 1)
    )
    gaps = group.scaled(high - low)
    positive = high - low > zero_level(group)
    unit = require_scale(float(np.median(gaps[positive])) if positive.any() else 0.0, group)
    bread = inverse((z[positive].T * (2 * step * unit / gaps[positive])) @ z[positive])
    scores = row_scores(group, z, np.full(len(z), math.sqrt(level * (1 - level))))
    covariance = sandwich(to_coef * unit, bread @ (scores.T @ scores) @ bread, n - k)
    distances = np.abs(group.scaled(fit.residuals)) / np.where(positive, gaps, unit)
    return covariance._replace(doubt=partial(_doubt, group, level, distances))


def _doubt(group: Group, q: float, distances: Floats, contrasts: Floats) -> None:
    """`distances` are the absolute residuals over the spread that the sandwich assumes."""
    if _core.has_ties(group.to_core()):
        warn(
            "The outcome has many ties, and so no density. The asymptotic test of a quantile then "
            f"rejects too often; {CURE}",
            TiesWarning,
        )
    elif (effective_rows(group, None, contrasts) * min(q, 1 - q) < _ROWS_BEYOND_A_QUANTILE).any():
        warn(
            f"Few rows lie beyond the quantile, so its asymptotic test rejects too often; {CURE}",
            SmallSampleWarning,
        )
    elif _largest_on_deciding_rows(group.repeated(), group.repeat(distances), contrasts):
        warn(
            "The rows on which an estimate rests are more spread out than the asymptotic test of a "
            f"quantile assumes, so it rejects too often; {CURE}",
            RobregWarning,
        )


def _largest_on_deciding_rows(group: Group, distances: Floats, contrasts: Floats) -> bool:
    """Whether the ranks of `distances` rise with the rows' shares of some contrast's variance."""
    ranks = distances.argsort().argsort() - (distances.size - 1) / 2
    for shares in variance_shares(group, contrasts):
        null_sd = ranks.std() * np.linalg.norm(shares - 1 / distances.size, axis=1)
        # Where all rows have one share, both sides are rounding error.
        if (shares @ ranks > _SPREAD_Z * null_sd + TIE_TOLERANCE * ranks.std()).any():
            return True
    return False
