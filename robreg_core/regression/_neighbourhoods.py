"""The neighbourhoods in which `ancova` compares the groups."""

from robreg_core._inference import Neighbourhoods
from robreg_core._input import RegressionData
from robreg_core.estimators import OLS, Estimator
from robreg_core.regression._default import with_gross_values_pulled_in
from robreg_core.regression._design_points import neighbourhood_scales

# A local line's bias from curvature goes as the squared radius, and its standard error as
# 1 / sqrt(n radius). Under any power beyond 1/5, the first vanishes beside the second.
_SHRINKAGE = 1 / 4
_ROWS_AT_FULL_SPAN = 40


def plain_neighbourhoods(data: RegressionData, span: float) -> Neighbourhoods:
    return Neighbourhoods(data.groups, [span * scale for scale in neighbourhood_scales(data)])


def local_lines(
    data: RegressionData, span: float | None, trim: float, estimator: Estimator
) -> Neighbourhoods:
    """The groups share one radius, so that a curve bends both their lines alike."""
    scales = neighbourhood_scales(data)
    radii = [(span or 1.0) * max(scales)] * len(scales)
    if span is None:
        rows = min(len(group.y) for group in data.groups)
        span = min(1.0, (_ROWS_AT_FULL_SPAN / rows) ** _SHRINKAGE)
    if estimator.moves_in_steps:
        return Neighbourhoods(data.groups, radii, span * min(scales), estimator)
    # With heavy ties, the values that trimming removes must not tilt those that it keeps.
    groups = with_gross_values_pulled_in(data.groups)
    return Neighbourhoods(groups, radii, span * min(scales), OLS(), winsorized=trim)
