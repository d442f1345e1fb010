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


class Choice(NamedTuple):
    estimator: Estimator
    notes: tuple[str, ...] = ()


_CHOICES = {
    "mm": Choice(MM()),
    "theil_sen": Choice(TheilSen()),
    "mm_for_ties": Choice(
        MM(), ("The outcome has ties, which would pin a Theil-Sen slope, so MM is used.",)
    ),
    "tied_mm": Choice(
        MM(tied=True),
        ("The outcome has many ties, so MM takes its scale from pairs of unequal outcomes.",),
    ),
    "huber": Choice(
        Huber(),
        ("MM would fit only the few rows that hold much of the weight, so Huber's M is used.",),
    ),
}


def choose_estimator(
    named: EstimatorOrDefault, data: RegressionData, *, for_slope: bool = False
) -> Choice:
    """The named estimator, or else the one that the core's rule finds to suit the data.

    `for_slope` says that the call has no use for the height of the line.
    """
    if named is not None:
        return Choice(resolve_estimator(named))
    groups = [group.to_core() for group in data.groups]
    return _CHOICES[_core.choose_estimator(groups, for_slope and data.predictors.is_one_number)]


def with_gross_values_pulled_in(groups: Sequence[Group]) -> list[Group]:
    """In place of trimming, which would remove the rarer values of a heavily tied outcome.

    Outcomes are clipped to the range of those that one fit to all the groups does not reject.
    """
    x, y = np.concatenate([g.x for g in groups]), np.concatenate([g.y for g in groups])
    fit = _core.fit(MM(tied=True).to_core(), _core.Data(x[:, independent_columns(x)], y))
    kept = y[np.asarray(fit.weights) > 0]
    return [group._replace(y=group.y.clip(kept.min(), kept.max())) for group in groups]
