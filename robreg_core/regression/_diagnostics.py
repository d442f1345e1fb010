"""Each row's residual and the distance of its predictors (Rousseeuw and van Zomeren 1990)."""

from __future__ import annotations

import contextlib
import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from robreg_core import _core
from robreg_core._input import Floats, Mask, RegressionData
from robreg_core.errors import InputError
from robreg_core.regression._leverage import leverage_rule
from robreg_core.regression._model import Solution

if TYPE_CHECKING:
    import pandas as pd

KINDS = ("regular", "vertical outlier", "good leverage", "bad leverage")
_CUTOFF_TAIL = 0.025
# Where tied predictors put half of the rows on one plane, the MCD needs a larger share of them.
_KEPT_SHARES = (0.5, 0.75, 0.9, 1.0)


class Diagnosis(NamedTuple):
    """Aligned with the rows used. A `distance` beyond the `cutoff` marks a leverage point."""

    standardized: Floats
    distance: Floats
    cutoff: float
    outlying: Mask

    @property
    def kinds(self) -> np.typing.NDArray[np.int64]:
        """Positions in `KINDS`."""
        return self.outlying.astype(np.int64) + 2 * (self.distance > self.cutoff)


def diagnose(data: RegressionData, fit: Solution) -> Diagnosis:
    from scipy import special

    (group,) = data.groups
    residuals = group.scaled(fit.residuals)
    exact = np.where(fit.outliers, np.copysign(np.inf, residuals), 0.0)
    standardized = residuals / fit.outlier_scale if fit.scale else exact
    x, names = leverage_rule(data.predictors).numeric_columns(group)
    if not names:
        return Diagnosis(standardized, np.zeros(len(x)), math.inf, fit.outliers)
    cutoff = math.sqrt(special.chdtri(len(names), _CUTOFF_TAIL))
    return Diagnosis(standardized, _distances(x, group.repeat(x), names), cutoff, fit.outliers)


def _distances(x: Floats, observations: Floats, names: list[str]) -> Floats:
    n, p = observations.shape
    for share in _KEPT_SHARES:
        with contextlib.suppress(InputError):
            kept = max(math.ceil(share * n), (n + p + 1) // 2)
            (centre, scatter, _), *_ = _core.mcd(observations, kept, names)
            units = np.sqrt(scatter.diagonal())
            root = np.linalg.cholesky(scatter / units / units[:, None])
            return np.asarray(
                np.hypot.reduce(np.abs(np.linalg.solve(root, ((x - centre) / units).T)))
            )
    raise InputError(
        f"the predictors {', '.join(names)} have no robust distances: there are too few rows, or "
        "nearly all of them lie on one plane"
    )


def row_labels(data: RegressionData) -> pd.Index:
    """The caller's own labels of the rows used, or else their positions."""
    import pandas as pd

    rows = data.groups[0].rows
    return pd.Index(rows) if data.index is None else data.index[rows]


def diagnostics_table(data: RegressionData, fit: Solution) -> pd.DataFrame:
    import pandas as pd

    diagnosis = diagnose(data, fit)
    columns = {
        "fitted": fit.fitted,
        "residual": fit.residuals,
        "standardized": diagnosis.standardized,
        "weight": np.ones(len(fit.fitted)) if fit.weights is None else fit.weights,
        "distance": diagnosis.distance,
        "kind": pd.Categorical.from_codes(diagnosis.kinds, pd.Index(KINDS)),
    }
    return pd.DataFrame(columns, index=row_labels(data))
