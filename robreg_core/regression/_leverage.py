"""Rows whose predictors are outliers."""

import numpy as np

from robreg_core._inference import LeverageRule
from robreg_core._input import (
    Group,
    Mask,
    Predictors,
    RegressionData,
    check_flag,
    count_dropped,
    number_clusters,
)
from robreg_core.errors import InputError
from robreg_core.estimators import Estimator
from robreg_core.results import LeverageNote

# The projection rule takes quadratic time, which a printed remark is not worth beyond this.
_ROWS_TO_COUNT_EXACTLY = 500


def leverage_rule(predictors: Predictors, several: str = "projection") -> LeverageRule:
    names, variables, factors = predictors.names, predictors.variables, tuple(predictors.factors)
    return LeverageRule(names, variables, factors, predictors.has_interactions, several)


def _flags(group: Group, predictors: Predictors) -> Mask:
    try:
        return leverage_rule(predictors).flags(group)
    except InputError as error:
        where = f" in group {group.label!r}" if group.label else ""
        raise InputError(f"drop_leverage cannot be applied{where}: {error}") from None


def apply_leverage_rule(data: RegressionData, drop_leverage: bool) -> RegressionData:
    """The data without leverage points, if asked. A subject flagged in one group leaves all."""
    if not check_flag("drop_leverage", drop_leverage):
        return data
    flags = [_flags(group, data.predictors) for group in data.groups]
    if data.paired:
        flags = [np.any(flags, axis=0)] * len(flags)
    pairs = list(zip(data.groups, flags, strict=True))
    return data._replace(
        groups=number_clusters(tuple(group.take(~flag) for group, flag in pairs)),
        leverage=tuple(group.take(flag) for group, flag in pairs),
        dropped=count_dropped(data.dropped, "leverage", sum(int(flag.sum()) for flag in flags)),
    )


def leverage_notes(estimator: Estimator, data: RegressionData) -> list[LeverageNote]:
    """A remark on leverage points that were kept and can harm."""
    if data.leverage or estimator.resists_leverage:
        return []
    rows = max(len(group.y) for group in data.groups)
    far_only = len(data.predictors.names) > 1 and rows > _ROWS_TO_COUNT_EXACTLY
    rule = leverage_rule(data.predictors, "far_projection" if far_only else "projection")
    return [LeverageNote(estimator._phrase, rule, data.groups)]
