"""Closed-form covariances of one fit's coefficients.

Each is computed for an orthonormal basis of the design and in units of a residual scale, so that
the data's units and offsets cannot overflow or cancel.
"""

import math
from collections.abc import Iterator
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from robreg_core import _core
from robreg_core._input import Floats, Group
from robreg_core.errors import InputError
from robreg_core.estimators import Quantile
from robreg_core.regression._model import Solution, with_intercept, zero_level

NORMAL = NormalDist()
Z_975 = NORMAL.inv_cdf(0.975)
# Keeps a column in the design when all its rows are rejected.
_LEAST_WEIGHT = 1e-24
_BLOCK_VALUES = 2**22
# A row whose hat value is this close to 1 alone fixes a coefficient.
_LEAST_FREEDOM = 1e-10


class Basis(NamedTuple):
    """Orthonormal columns `q`, the first constant, with `design @ to_coef == q`."""

    q: Floats
    to_coef: Floats


def orthonormal_basis(x: Floats, weights: Floats | None = None) -> Basis:
    """With `weights`, that of the design whose rows are scaled by their roots."""
    centre = x.mean(axis=0) if weights is None else weights @ x / weights.sum()
    design = with_intercept(x - centre)
    if weights is not None:
        design *= np.sqrt(np.maximum(weights, _LEAST_WEIGHT))[:, None]
    q, r = np.linalg.qr(design)
    to_coef = np.linalg.inv(r)
    to_coef[0] -= centre @ to_coef[1:]
    return Basis(q, to_coef)


def residual_freedom(q: Floats) -> Floats:
    """1 - h for each row of an orthonormal basis, kept above 0."""
    freedom: Floats = np.maximum(1 - np.einsum("ij,ij->i", q, q), _LEAST_FREEDOM)
    return freedom


def variance_shares(
    x: Floats, contrasts: Floats, weights: Floats | None = None
) -> Iterator[Floats]:
    """Each row's share of each contrast's least squares variance, in blocks of contrasts."""
    q, to_coef = orthonormal_basis(x, weights)
    directions = contrasts @ to_coef
    directions /= np.hypot.reduce(directions, axis=1, keepdims=True)
    step = max(1, _BLOCK_VALUES // len(q))
    for first in range(0, len(directions), step):
        yield np.square(directions[first : first + step] @ q.T)


def effective_rows(x: Floats, weights: Floats | None, contrasts: Floats) -> Floats:
    """For each contrast, Kish's count of the rows on which it rests."""
    blocks = variance_shares(x, contrasts, weights)
    squares: Floats = np.concatenate([np.einsum("ij,ij->i", block, block) for block in blocks])
    return 1 / squares


class Covariance(NamedTuple):
    """The covariance `to_coef @ matrix @ to_coef.T`, with the degrees of freedom of its t."""

    to_coef: Floats
    matrix: Floats
    df: int

    def se(self, contrasts: Floats) -> Floats:
        """For each row; NaN where the variance comes out negative."""
        directions = contrasts @ self.to_coef
        lengths = np.hypot.reduce(directions, axis=1, keepdims=True)
        directions /= lengths
        variance = (directions @ self.matrix * directions).sum(axis=1)
        se: Floats = lengths[:, 0] * np.sqrt(np.where(variance < 0, np.nan, variance))
        return se


def require_scale(scale: float, group: Group) -> float:
    if scale <= zero_level(group):
        raise InputError(
            "the standard error is zero, because so many rows lie exactly on the fit"
            + (f" in group {group.label!r}" if group.label else "")
            + "; use method='bootstrap'"
        )
    return scale


def _inverse(matrix: Floats) -> Floats:
    if np.linalg.cond(matrix) > 1e12:
        raise InputError(
            "the asymptotic covariance is singular for these data, as happens with few rows or "
            "many ties; use method='bootstrap'"
        )
    return np.asarray(np.linalg.inv(matrix), dtype=np.float64)


def gram_root(deviations: Floats) -> Floats:
    """A k x k matrix L with L L' = D'D for an n x k matrix D, found without squaring."""
    return np.asarray(np.linalg.qr(deviations, mode="r")).T


def hc_influence(group: Group, fit: Solution, method: str) -> Floats:
    """Each row's pull on the least squares coefficients: D with D'D the HC3 or HC4 covariance."""
    q, to_coef = orthonormal_basis(group.x)
    n, k = q.shape
    hat = np.einsum("ij,ij->i", q, q)
    if hat.max() > 1 - _LEAST_FREEDOM:
        raise InputError(
            f"method={method!r} is undefined: row {group.rows[hat.argmax()]} has a hat value of 1, "
            "so that it alone fixes a coefficient (a factor level with one row, or a remote x)"
        )
    power = 1.0 if method == "hc3" else np.minimum(4, n * hat / k) / 2
    influence: Floats = (q * (fit.residuals / (1 - hat) ** power)[:, None]) @ to_coef.T
    return influence


def hc_covariance(group: Group, fit: Solution, method: str) -> Covariance:
    require_scale(fit.scale, group)
    root = gram_root(hc_influence(group, fit, method))
    return Covariance(root, np.eye(len(root)), len(group.y) - len(root))


def least_squares_covariance(group: Group, residuals: Floats) -> Covariance:
    q, to_coef = orthonormal_basis(group.x)
    n, k = q.shape
    if n <= k:
        raise InputError(f"too few rows: {n} are refitted, and {k + 1} are needed")
    scale = require_scale(np.hypot.reduce(residuals) / math.sqrt(n - k), group)
    return Covariance(to_coef * scale, np.eye(k), n - k)


def huber_covariance(group: Group, fit: Solution, c: float) -> Covariance:
    q, to_coef = orthonormal_basis(group.x)
    n, k = q.shape
    u = fit.residuals / require_scale(fit.scale, group)
    inside = np.abs(u) <= c
    share = inside.mean()
    if share == 0:
        raise InputError(f"no residual is within c={c:g} scales; raise c or use the bootstrap")
    correction = 1 + k * inside.var(ddof=1) / (n * share**2)
    variance = (correction / share) ** 2 * np.sum(u.clip(-c, c) ** 2) / (n - k)
    return Covariance(to_coef * fit.scale, variance * np.eye(k), n - k)


def bisquare_covariance(group: Group, fit: Solution) -> Covariance:
    """The sandwich of Croux, Dhaene and Hoorelbeke (2003), for S and MM."""
    scale = require_scale(fit.scale, group)
    c0, c1, delta = fit.details["tuning"]
    n, k = len(group.y), fit.coef.size
    start = fit.details["start_residuals"].clip(-c0 * scale, c0 * scale) / (c0 * scale)
    rho = 1 - (1 - start**2) ** 3
    scale_slope = np.mean(6 * start**2 * (1 - start**2) ** 2)

    # Rows of weight 0 drop out of the sums below, however remote their predictors are.
    active = np.abs(fit.residuals) < c1 * scale
    z, to_coef = orthonormal_basis(group.x[active])
    u = fit.residuals[active] / scale
    t = (u / c1) ** 2
    psi, psi_slope = u * (1 - t) ** 2, (1 - t) * (1 - 5 * t)
    bread = _inverse((z.T * psi_slope) @ z)
    a = bread @ ((psi_slope * u) @ z) / scale_slope
    m = bread @ ((psi * rho[active]) @ z)
    matrix = bread @ ((z.T * psi**2) @ z) @ bread - (np.outer(a, m) + np.outer(m, a)) / n
    matrix += (np.mean(rho**2) - delta**2) * np.outer(a, a) / n
    return Covariance(to_coef * scale, matrix, n - k)


def tied_mm_covariance(group: Group, fit: Solution) -> Covariance:
    """The sandwich with each residual divided by 1 - h, as in HC3."""
    scale = require_scale(fit.scale, group)
    weights = np.asarray(fit.weights)
    active = weights > 0
    z, to_coef = orthonormal_basis(group.x[active], weights[active])
    residuals = fit.residuals[active]
    t = (residuals / (fit.details["last_cutoff"] * fit.details["last_scale"])) ** 2
    bread = _inverse((z.T * ((1 - 5 * t) / (1 - t))) @ z)
    freedom = residual_freedom(z)
    scores = z * (np.sqrt(weights[active]) * residuals / scale / freedom)[:, None]
    matrix = bread @ (scores.T @ scores) @ bread
    return Covariance(to_coef * scale, matrix, len(group.y) - fit.coef.size)


def quantile_covariance(group: Group, level: float) -> tuple[Covariance, Floats]:
    """The sandwich of Hendricks and Koenker (1992), with Hall and Sheather's bandwidth.

    Also each row's gap between the two neighbouring quantiles, which stands for its spread.
    """
    z, to_coef = orthonormal_basis(group.x)
    n, k = z.shape
    x = NORMAL.inv_cdf(level)
    step = (Z_975**2 * 1.5 * NORMAL.pdf(x) ** 2 / (2 * x * x + 1) / n) ** (1 / 3)
    while not step < level < 1 - step:
        step /= 2
    low, high = (
        _core.fit(Quantile(level + sign * step).to_core(), group.x, group.y).fitted
        for sign in (-1, 1)
    )
    gaps = high - low
    positive = gaps > zero_level(group)
    unit = require_scale(float(np.median(gaps[positive])) if positive.any() else 0.0, group)
    z = z[positive]
    bread = _inverse((z.T * (2 * step * unit / gaps[positive])) @ z)
    covariance = Covariance(to_coef * unit, level * (1 - level) * bread @ bread, n - k)
    return covariance, np.where(positive, gaps, unit)
