"""The estimator of a call that names none."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from robreg_core import _core
from robreg_core._input import Group, RegressionData
from robreg_core.estimators import (
    MM,
    Estimator,
    EstimatorOrDefault,
    Huber,
    TheilSen,
    resolve_estimator,
)
from robreg_core.regression._model import independent_columns
from robreg_core.regression._ties import Ties, outcome_ties

_TIED_NOTE = (
    "The outcome has many ties, which would collapse MM's usual scale: MM(tied=True) is used."
)
_ROUNDED_NOTE = "The outcome has ties, which would pin the slope of theil_sen: mm is used."
_HEAVY_ROWS_NOTE = (
    "A few rows hold so much of the weight that MM would fit them alone: huber is used."
)
# Half way to the excess at which an S scale is 0. From here on MM has the larger simulated error.
_MOST_EXCESS = 0.25


class Choice(NamedTuple):
    estimator: Estimator
    notes: tuple[str, ...] = ()


def choose_estimator(
    named: EstimatorOrDefault, data: RegressionData, *, for_slope: bool = False
) -> Choice:
    """The named estimator, or else one that suits the model's shape and the outcome's ties.

    `for_slope` says that the call has no use for the height of the line.
    """
    if named is not None:
        return Choice(resolve_estimator(named))
    ties = max(outcome_ties(group) for group in data.groups)
    if ties == Ties.HEAVY:
        return Choice(MM(tied=True), (_TIED_NOTE,))
    if any(_excess_weight(group) > _MOST_EXCESS for group in data.groups):
        return Choice(Huber(), (_HEAVY_ROWS_NOTE,))
    is_line = data.predictors.intercept and len(data.predictors.names) == 1
    counts_rows = data.groups[0].weight_type in (None, "frequency")
    if for_slope and is_line and data.predictors.is_one_number and counts_rows:
        return Choice(MM(), (_ROUNDED_NOTE,)) if ties else Choice(TheilSen())
    return Choice(MM())


def _excess_weight(group: Group) -> float:
    """What the k heaviest rows, through which a fit can pass, hold of the others' due weight."""
    if group.weight_type != "sampling" or group.n <= group.k:
        return 0.0
    return float(np.sort(group.shares)[-group.k :].sum() - group.k) / (group.n - group.k)


def with_gross_values_pulled_in(groups: Sequence[Group]) -> list[Group]:
    """In place of trimming, which would remove the rarer values of a heavily tied outcome.

    Outcomes are clipped to the range of those that one fit to all the groups does not reject.
    """
    x, y = np.concatenate([g.x for g in groups]), np.concatenate([g.y for g in groups])
    fit = _core.fit(MM(tied=True).to_core(), _core.Data(x[:, independent_columns(x)], y))
    kept = y[np.asarray(fit.weights) > 0]
    return [group._replace(y=group.y.clip(kept.min(), kept.max())) for group in groups]
