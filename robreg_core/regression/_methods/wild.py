"""The wild bootstrap-t for least squares, with the null imposed (Roodman et al. 2019).

Write a contrast's estimate as u'y for a unit vector u. Moving the null value by t adds t u to
the residuals r. A replicate's numerator is then linear in t and its variance quadratic, so five
numbers a replicate give the test at every t, and the interval is found without refitting.
"""

import math
from dataclasses import replace

import numpy as np

from robreg_core import _core
from robreg_core._inference import (
    Law,
    Numbers,
    Resampling,
    ResultColumns,
    as_columns,
    require_replicate_room,
    resample,
    wild_rule,
)
from robreg_core._inference.rules import require_spread
from robreg_core._input import Floats, Group, ResamplingOptions
from robreg_core.regression._basis import orthonormal_basis
from robreg_core.regression._methods.base import Tested, plain_rows, require_scale
from robreg_core.regression._model import Solution


def _polynomials(
    q: Floats, u: Floats, r: Floats, se: float, options: ResamplingOptions
) -> tuple[Floats, Resampling]:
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
    return np.vstack([moved @ (u @ q), variance]), run


def wild_test(
    group: Group,
    fit: Solution,
    contrasts: Floats,
    alpha: float,
    alternative: str,
    options: ResamplingOptions,
    null: Numbers,
) -> Tested:
    """Its replicates are those of t under `null`."""
    group, fit = plain_rows(group, fit, "the wild bootstrap")
    q, to_coef = orthonormal_basis(group)
    n, k = q.shape
    residuals = fit.residuals / require_scale(fit.scale, group)
    require_replicate_room(options.n_resamples, len(contrasts))
    estimate = contrasts @ fit.coef
    rows, replicates, laws = [], [], []
    nulls = np.broadcast_to(null, estimate.shape)
    for direction, value, at in zip(contrasts @ to_coef, estimate, nulls, strict=True):
        length = np.hypot.reduce(direction)
        u = q @ (direction / length)
        relative = math.sqrt(np.sum((u * residuals) ** 2) * n / (n - k))
        se = relative * fit.scale * length
        require_spread(se)
        polynomials, run = _polynomials(q, u, residuals, relative, options)
        options = replace(options, rng=run.seed)  # Every row uses the same signs.
        row, studentized = wild_rule(value, se, polynomials, alpha, alternative, at)
        rows.append(row)
        replicates.append(studentized)
        laws.append(polynomials)
    columns: ResultColumns = {
        **as_columns(rows),
        "estimate": estimate,
        "null": null,
        "law": Law("wild", np.stack(laws, axis=-1)),
    }
    return Tested(columns, np.column_stack(replicates), run)
