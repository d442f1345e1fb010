"""The intervals of Passing and Bablok (1983)."""

from dataclasses import replace
from functools import partial

import numpy as np

from robreg_core import _core
from robreg_core._inference import Law, Numbers, ResultColumns, as_columns, passing_bablok_rule
from robreg_core._input import Floats, Group
from robreg_core.errors import InputError
from robreg_core.estimators import Estimator, PassingBablok
from robreg_core.regression._methods.base import (
    ONE_GROUP,
    Inversion,
    Method,
    Tested,
    methods_of,
    plain_rows,
    row_bootstraps,
)
from robreg_core.regression._model import Solution

_SIGN_NOTE = (
    "The intercept has no test, because its published interval needs a predictor that is never "
    "negative; leave method= out."
)


@methods_of.register
def _(estimator: PassingBablok) -> list[Method]:
    calibrated, plain = row_bootstraps(estimator)

    def is_smooth(estimator: Estimator, group: Group, fit: Solution) -> object:
        """Rounding makes many slopes exactly 1, where replicates stick even if the fit does not."""
        assert calibrated.suits
        differences = group.y - group.x[:, 0]
        return calibrated.suits(estimator, group, fit) and not _core.moves_in_steps(
            group.to_core(), differences
        )

    published = Inversion("asymptotic", _published_test, allows=ONE_GROUP)
    return [replace(calibrated, suits=is_smooth), plain, published]


def _published_test(
    group: Group,
    fit: Solution,
    contrasts: Floats,
    alpha: float,
    alternative: str,
    _: object,
    null: Numbers,
) -> Tested:
    if not np.array_equal(contrasts, np.eye(2)):
        raise InputError(
            "method='asymptotic' applies only to the two coefficients of passing_bablok; "
            "leave method= out"
        )
    group, fit = plain_rows(group, fit, "Passing and Bablok's interval")
    x, y = group.x[:, 0], group.y
    negative = bool(x.min() < 0)
    test = partial(passing_bablok_rule, x, y, alpha, alternative)
    height, slope = np.broadcast_to(null, 2).tolist()
    rows = [{} if negative else test(height, intercept=True), test(slope, intercept=False)]
    details = np.broadcast_arrays(x[:, None], y[:, None], [1.0, 0.0])
    columns: ResultColumns = {
        **as_columns(rows),
        "estimate": fit.coef,
        "null": null,
        "law": Law("passing_bablok", np.stack(details)),
    }
    return Tested(columns, notes=[_SIGN_NOTE] * negative)
