"""The bootstraps of rows: what is fitted to a resample, and on how many rows a contrast rests."""

import numpy as np

from robreg_core import _core
from robreg_core._input import Floats, Group, RegressionData
from robreg_core.estimators import MM, Estimator
from robreg_core.regression._covariance import effective_rows
from robreg_core.regression._model import Solution
from robreg_core.regression._rare_levels import rare_level_df

# A slope on a normal predictor rests on a third of the rows, and has about n degrees of freedom.
_DF_PER_EFFECTIVE_ROW = 3


def prepare_rows(
    estimator: Estimator, method: str, data: RegressionData, group: Group, fit: Solution
) -> _core.Prepared:
    """For `"bootstrap"` or `"fixed_scale"`. An exact fit has no scale to hold, and is refitted."""
    if method == "bootstrap" or fit.scale == 0:
        return _core.prepare_fit(estimator.to_core(), group.x, group.y, data.predictors.names)
    assert isinstance(estimator, MM)
    (scale,), (cutoff,) = fit.details["last_scale"], fit.details["last_cutoff"]
    return _core.prepare_fixed_scale(group.x, group.y, fit.coef, scale, cutoff, estimator.tied)


def bootstrap_df(group: Group, fit: Solution, contrasts: Floats) -> Floats:
    """For each contrast, the degrees of freedom of its variance over the resamples."""
    from_rows = _DF_PER_EFFECTIVE_ROW * effective_rows(group.x, fit.weights, contrasts)
    df = np.minimum(from_rows, rare_level_df(group, contrasts))
    return df.clip(1, len(group.y) - fit.coef.size)
