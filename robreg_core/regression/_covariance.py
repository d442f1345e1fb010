"""Closed-form covariances of one fit's coefficients.

Each is computed for an orthonormal basis of the design and in units of a residual scale, so that
the data's units and offsets cannot overflow or cancel.
"""

import math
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


class Basis(NamedTuple):
    """Orthonormal columns `q`, the first constant, with `design @ to_coef == q`."""

    q: Floats
    to_coef: Floats


def orthonormal_basis(x: Floats) -> Basis:
    centre = x.mean(axis=0)
    q, r = np.linalg.qr(with_intercept(x - centre))
    to_coef = np.linalg.inv(r)
    to_coef[0] -= centre @ to_coef[1:]
    return Basis(q, to_coef)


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
    if hat.max() > 1 - 1e-10:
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


def quantile_covariance(group: Group, level: float) -> Covariance:
    """The sandwich of Hendricks and Koenker (1992), with Hall and Sheather's bandwidth."""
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
    return Covariance(to_coef * unit, level * (1 - level) * bread @ bread, n - k)
