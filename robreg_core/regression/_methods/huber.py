"""Huber's (1981) covariance of his estimate, for equal variances."""

import math
from functools import partial

import numpy as np

from robreg_core._input import Group
from robreg_core.errors import InputError
from robreg_core.estimators import Huber
from robreg_core.regression._basis import (
    orthonormal_basis,
)
from robreg_core.regression._methods.base import (
    ClosedForm,
    Covariance,
    Method,
    methods_of,
    require_scale,
    row_bootstrap,
)
from robreg_core.regression._model import Solution


@methods_of.register
def _(estimator: Huber) -> list[Method]:
    return [row_bootstrap(estimator), ClosedForm("asymptotic", partial(_covariance, c=estimator.c))]


def _covariance(group: Group, fit: Solution, c: float) -> Covariance:
    q, to_coef = orthonormal_basis(group.x)
    n, k = q.shape
    u = fit.residuals / require_scale(fit.scale, group)
    inside = np.abs(u) <= c
    share = inside.mean()
    if share == 0:
        raise InputError(f"no residual is within c={c:g} scales; raise c or use the bootstrap")
    correction = 1 + k * inside.var(ddof=1) / (n * share**2)
    variance = (correction / share) ** 2 * np.sum(u.clip(-c, c) ** 2) / (n - k)
    return Covariance(to_coef.T * fit.scale * math.sqrt(variance), n - k)
