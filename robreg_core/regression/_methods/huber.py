"""The methods of Huber's estimate, with his (1981) covariance for equal variances."""

import math
from functools import partial

import numpy as np

from robreg_core._input import Group
from robreg_core.errors import InputError
from robreg_core.estimators import GM, Huber
from robreg_core.regression._basis import orthonormal_basis
from robreg_core.regression._methods.base import (
    LARGE_SAMPLE,
    ClosedForm,
    Covariance,
    Method,
    methods_of,
    refuse_sampling_weights,
    require_scale,
    row_bootstraps,
)
from robreg_core.regression._model import Solution


@methods_of.register
def _(estimator: Huber) -> list[Method]:
    classical = ClosedForm("asymptotic", partial(_covariance, c=estimator.c))
    return [LARGE_SAMPLE, *row_bootstraps(estimator), classical]


@methods_of.register
def _(estimator: GM) -> list[Method]:
    return [LARGE_SAMPLE, *row_bootstraps(estimator)]


def _covariance(group: Group, fit: Solution, c: float) -> Covariance:
    refuse_sampling_weights(group, "asymptotic")
    n, k, to_coef = group.n, group.k, orthonormal_basis(group).to_coef
    u = group.scaled(fit.residuals) / require_scale(fit.scale, group)
    share = group.mean(np.abs(u) <= c)
    if share == 0:
        raise InputError(f"no residual is within c={c:g} scales; raise c, or leave method= out")
    correction = 1 + k * (1 - share) / ((n - 1) * share)
    variance = (correction / share) ** 2 * group.mean(u.clip(-c, c) ** 2) * n / (n - k)
    return Covariance(to_coef.T * fit.scale * math.sqrt(variance), n - k)
