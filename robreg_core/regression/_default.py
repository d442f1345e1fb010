"""The estimator of a call that names none."""

from typing import NamedTuple

from robreg_core._input import RegressionData
from robreg_core.estimators import MM, Estimator, EstimatorOrDefault, TheilSen, resolve_estimator
from robreg_core.regression._ties import Ties, outcome_ties

_TIED_NOTE = (
    "The outcome has many ties, which would collapse MM's usual scale: MM(tied=True) is used."
)
_ROUNDED_NOTE = "The outcome has ties, which would pin the slope of theil_sen: mm is used."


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
    ties = max(outcome_ties(group.y) for group in data.groups)
    if ties == Ties.HEAVY:
        return Choice(MM(tied=True), (_TIED_NOTE,))
    if for_slope and len(data.predictors.names) == 1 and data.predictors.is_one_number:
        return Choice(MM(), (_ROUNDED_NOTE,)) if ties else Choice(TheilSen())
    return Choice(MM())
