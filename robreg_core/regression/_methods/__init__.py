"""How each estimator's uncertainty is found. Its own file here registers its methods."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np

from robreg_core._input import RegressionData, check_choice
from robreg_core.errors import InputError
from robreg_core.estimators import Estimator
from robreg_core.regression._methods import (
    bisquare,
    huber,
    ols,
    passing_bablok,
    quantile,
    rank,
    theil_sen,
)
from robreg_core.regression._methods.base import TITLES, Method, Structure, methods_of
from robreg_core.regression._model import Solution

__all__ = [
    "bisquare",
    "first_that_suits",
    "huber",
    "offered_methods",
    "ols",
    "passing_bablok",
    "quantile",
    "rank",
    "theil_sen",
]

_CIRCUMSTANCES = {
    Structure.CLUSTERS: " with clusters",
    Structure.LINKED: " for dependent groups",
    Structure.GROUPS: " in a comparison",
}


def offered_methods(name: str | None, estimator: Estimator, data: RegressionData) -> list[Method]:
    """The named method, or else the defaults for the data's structure, the preferred first."""
    structure = _structure_of(data)
    is_line = len(data.predictors.names) == 1
    offered = [
        method
        for method in methods_of(estimator)
        if structure in method.allows and (is_line or not method.needs_one_predictor)
    ]
    if name is None:
        quantile.require_rows_beyond(estimator, data)
        several = Structure.GROUPS in structure
        offered.sort(key=lambda method: several and not method.default_for_groups)
        return offered[: [method.suits for method in offered].index(None) + 1]
    check_choice("method", name, TITLES)
    if named := [method for method in offered if method.name == name]:
        return named
    where = next((text for part, text in _CIRCUMSTANCES.items() if part in structure), "")
    raise InputError(
        f"method={name!r} does not apply to {estimator}{where}; "
        f"use method={' or '.join(repr(method.name) for method in offered)}"
    )


def first_that_suits(
    methods: Sequence[Method], estimator: Estimator, data: RegressionData, fits: Sequence[Solution]
) -> Method:
    """The last is taken whatever the fits are."""
    for method in methods[:-1]:
        if method.suits is None:
            return method
        found = (method.suits(estimator, *pair) for pair in zip(data.groups, fits, strict=True))
        if len(findings := list(takewhile(bool, found))) == len(fits):
            return replace(method, findings=findings)
    return methods[-1]


def _structure_of(data: RegressionData) -> Structure:
    structure = Structure.GROUPS if len(data.groups) > 1 else Structure(0)
    if data.paired:
        structure |= Structure.LINKED
    if (clusters := data.n_clusters) is not None:
        structure |= Structure.CLUSTERS
        if np.sum([group.n_clusters for group in data.groups]) > clusters:
            structure |= Structure.LINKED
    return structure
