"""How each estimator's uncertainty is found. Its own file here registers its methods."""

from robreg_core._input import check_choice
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
from robreg_core.regression._methods.base import TITLES, Method, methods_of

__all__ = [
    "bisquare",
    "choose_method",
    "huber",
    "ols",
    "passing_bablok",
    "quantile",
    "rank",
    "theil_sen",
]


def choose_method(name: str | None, estimator: Estimator, *, groups: bool = False) -> Method:
    """The named method, or the estimator's default, for one fit or for a comparison of groups."""
    offered = [method for method in methods_of(estimator) if method.compares or not groups]
    if name is None:
        return min(offered, key=lambda method: groups and not method.default_for_groups)
    check_choice("method", name, TITLES)
    for method in offered:
        if method.name == name:
            return method
    raise InputError(
        f"method={name!r} does not apply to {estimator}{' in a comparison' * groups}; "
        f"use method={' or '.join(repr(method.name) for method in offered)}"
    )
