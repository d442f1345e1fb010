"""The methods of Theil-Sen, with Sen's (1968) distribution-free test and interval."""

from dataclasses import replace
from functools import cache

import numpy as np

from robreg_core import _core
from robreg_core._inference import Law, Numbers, ResultColumns, as_columns, sen_rule
from robreg_core._input import Floats, Group
from robreg_core.errors import InputError, TiesWarning, warn
from robreg_core.estimators import TheilSen, TheilSenHD
from robreg_core.regression._methods.base import (
    LARGE_SAMPLE,
    ONE_GROUP,
    Inversion,
    Method,
    Tested,
    methods_of,
    plain_rows,
    row_bootstraps,
)
from robreg_core.regression._model import Solution

_TIE_NOTE = "Ties: the variance of Kendall's score allows for those in the outcome."


@methods_of.register(TheilSenHD)
def _common_methods(estimator: TheilSen | TheilSenHD) -> list[Method]:
    large = [replace(LARGE_SAMPLE, needs_one_predictor=True)] * (estimator.intercept == "joint")
    return [*large, *row_bootstraps(estimator)]


@methods_of.register(TheilSen)
@cache
def _(estimator: TheilSen) -> list[Method]:
    return [*_common_methods(estimator), Inversion("asymptotic", _sen_test, allows=ONE_GROUP)]


def _sen_test(
    group: Group,
    fit: Solution,
    contrasts: Floats,
    alpha: float,
    alternative: str,
    _: object,
    null: Numbers,
) -> Tested:
    """Rows for the intercept, which holds its estimate alone, and the slope."""
    if not np.array_equal(contrasts, np.eye(2)):
        raise InputError(
            "method='asymptotic' does not apply to theil_sen, except for the slope of one "
            "predictor; leave method= out"
        )
    group, fit = plain_rows(group, fit, "Sen's test")
    x, y = group.x[:, 0], group.y
    slope, corrected = sen_rule(x, y, alpha, alternative, float(np.ravel(null)[-1]))
    if _core.has_heavy_ties(group.to_core()):
        warn(
            "The outcome has many ties, so Sen's interval moves in whole steps and can end on 0 "
            "whatever the test says. Leave estimator= out, for one that suits ties.",
            TiesWarning,
        )
    columns: ResultColumns = {
        **as_columns([{}, slope]),
        "estimate": fit.coef,
        "null": null,
        "law": Law("sen", np.broadcast_to(np.stack([x, y])[:, :, None], (2, len(y), 2))),
    }
    return Tested(columns, notes=[_TIE_NOTE] * corrected)
