"""The wild bootstrap-t for least squares, with the null imposed (Roodman et al. 2019).

Write a contrast's estimate as u'y for a unit vector u. Moving the null value by t adds t u to
the residuals r. A replicate's numerator is then linear in t and its variance quadratic, so five
numbers a replicate give the test at every t, and the interval is found without refitting.
"""

import math
import sys
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.polynomial.polynomial import polyval

from robreg_core import _core
from robreg_core._inference import Resampling, ResultColumns, require_replicate_room, resample
from robreg_core._inference.rules import evidence, standardize
from robreg_core._input import TIE_TOLERANCE, Floats, Group, ResamplingOptions
from robreg_core.regression._basis import orthonormal_basis
from robreg_core.regression._methods.base import Tested, require_scale
from robreg_core.regression._model import Solution

# The search for a limit, in standard errors.
_STEP = 0.1
_PRECISION = 1e-10
_FARTHEST = 1e6


class _WildTest(NamedTuple):
    """Each replicate's polynomials in the observed t statistic, lowest power first."""

    numerator: Floats
    variance: Floats
    alternative: str

    def replicates(self, t: float) -> Floats:
        variance = np.maximum(polyval(t, self.variance), sys.float_info.min)
        studentized: Floats = polyval(t, self.numerator) / np.sqrt(variance)
        return studentized

    def share(self, t: float) -> float:
        observed = evidence(t, self.alternative)
        reached = evidence(self.replicates(t), self.alternative) >= observed - TIE_TOLERANCE * abs(
            t
        )
        return float(np.mean(reached))


def _polynomials(
    q: Floats, u: Floats, r: Floats, se: float, alternative: str, options: ResamplingOptions
) -> tuple[_WildTest, Resampling]:
    """For residuals `r` in units of the standard error `se` of u'y, which is then 1."""
    n, k = q.shape
    weights, r = u * u, r / se
    columns = np.hstack([q * part[:, None] for part in (r, u, weights * r, weights * u)])
    (sums,), run = resample([_core.prepare_column_sums(columns)], options, _core.sign_sampler(n))
    moved, weighted = sums.reshape(-1, 2, 2, k).transpose(1, 2, 0, 3)
    # The weighted sum of squares of the new residuals, as a quadratic form in (1, t).
    fixed = np.stack([r, u]) * weights @ np.stack([r, u]).T
    form = np.einsum("ibk,jbk->ijb", moved, moved @ ((q.T * weights) @ q) - 2 * weighted)
    form += fixed[:, :, None]
    variance = np.stack([form[0, 0], form[0, 1] + form[1, 0], form[1, 1]]) * (n / (n - k))
    return _WildTest(moved @ (u @ q), variance, alternative), run


def _first_crossing(accepts: Callable[[float], bool], sign: int) -> float:
    """The nearest t, on the side of `sign`, at which the test starts to reject."""
    inside = accepts(0.0)
    sign = sign if inside else -sign
    near, far = 0.0, _STEP
    while accepts(sign * far) == inside:
        near, far = far, far + _STEP * max(1.0, far / 2)
        if far > _FARTHEST:
            return sign * math.inf
    while far - near > _PRECISION * max(1.0, far):
        middle = (near + far) / 2
        near, far = (middle, far) if accepts(sign * middle) == inside else (near, middle)
    return sign * far


def _limits(test: _WildTest, alpha: float) -> tuple[float, float]:
    """The t statistics at the lower and the upper limit."""

    def accepts(t: float) -> bool:
        return test.share(t) > alpha * (1 + TIE_TOLERANCE)

    return (
        math.inf if test.alternative == "less" else _first_crossing(accepts, 1),
        -math.inf if test.alternative == "greater" else _first_crossing(accepts, -1),
    )


def wild_test(
    group: Group,
    fit: Solution,
    contrasts: Floats,
    alpha: float,
    alternative: str,
    options: ResamplingOptions,
) -> Tested:
    """Its replicates are those of t under the null value 0."""
    q, to_coef = orthonormal_basis(group.x)
    n, k = q.shape
    residuals = fit.residuals / require_scale(fit.scale, group)
    require_replicate_room(options.n_resamples, len(contrasts))
    estimate = contrasts @ fit.coef
    rows, replicates = [], []
    for direction, value in zip(contrasts @ to_coef, estimate, strict=True):
        length = np.hypot.reduce(direction)
        u = q @ (direction / length)
        relative = math.sqrt(np.sum((u * residuals) ** 2) * n / (n - k))
        se = relative * fit.scale * length
        t = float(standardize(value, se))
        test, run = _polynomials(q, u, residuals, relative, alternative, options)
        options = replace(options, rng=run.seed)  # Every row uses the same signs.
        at_low, at_high = _limits(test, alpha)
        replicates.append(test.replicates(t))
        pvalue = max(test.share(t), 1 / run.n_resamples)
        rows.append((se, t, value - at_low * se, value - at_high * se, pvalue))
    table = np.array(rows).T
    columns: ResultColumns = {
        "estimate": estimate,
        "se": table[0],
        "statistic": table[1],
        "ci_low": table[2],
        "ci_high": table[3],
        "pvalue": table[4],
    }
    return Tested(columns, np.column_stack(replicates), run)
