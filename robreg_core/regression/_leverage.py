"""Rows whose predictors are outliers."""

from collections.abc import Callable
from functools import partial

import numpy as np

from robreg_core import _core
from robreg_core._input import Group, Mask, Predictors, RegressionData, check_flag, count_dropped
from robreg_core.errors import InputError
from robreg_core.estimators import Estimator
from robreg_core.regression._model import two_valued

# The projection rule takes quadratic time, which a printed remark is not worth beyond this.
_ROWS_TO_COUNT_EXACTLY = 500


def _flags(group: Group, predictors: Predictors, projection: str = "projection") -> Mask:
    x, names = group.x, predictors.names
    used = np.flatnonzero(~two_valued(x))  # Dummies take no part.
    numeric = [name not in predictors.factors for name in predictors.variables]
    variables = np.flatnonzero(np.array(numeric) & ~two_valued(group.variables))
    if used.size > variables.size or predictors.has_interactions:
        # Powers and products are skewed or mostly 0 even for clean data: judge what they come from.
        x, names, used = group.variables, predictors.variables, variables
    if used.size == 0:
        return np.zeros(len(x), dtype=bool)
    rule = "mad_median" if used.size == 1 else projection
    try:
        return _core.outliers(rule, x[:, used], [names[j] for j in used])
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
        groups=tuple(group.take(~flag) for group, flag in pairs),
        leverage=tuple(group.take(flag) for group, flag in pairs),
        dropped=count_dropped(data.dropped, "leverage", sum(int(flag.sum()) for flag in flags)),
    )


def leverage_notes(estimator: Estimator, data: RegressionData) -> list[Callable[[], str | None]]:
    """A remark on leverage points that were kept and can harm. It is worked out when printed."""
    if data.leverage or estimator.resists_leverage:
        return []
    return [partial(_leverage_note, estimator.name, data)]


def _leverage_note(estimator: str, data: RegressionData) -> str | None:
    several = len(data.predictors.names) > 1
    partly = several and max(len(group.y) for group in data.groups) > _ROWS_TO_COUNT_EXACTLY
    rule = "far_projection" if partly else "projection"
    try:
        count = sum(int(_flags(group, data.predictors, rule).sum()) for group in data.groups)
    except InputError:
        return None
    if count == 0:
        return None
    rows = "1 row is a leverage point" if count == 1 else f"{count} rows are leverage points"
    return (
        f"{'At least ' * partly}{rows}, which {estimator} does not resist; see drop_leverage=True."
    )
