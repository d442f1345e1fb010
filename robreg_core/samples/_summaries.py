"""Estimators of location and scale."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from robreg_core import _core
from robreg_core._input import (
    Floats,
    as_floats,
    check_integer,
    check_number,
    check_quantiles,
    check_trim,
    read_sample,
)
from robreg_core.errors import InputError

FloatOrArray: TypeAlias = float | Any
"""A float for one sample, and an array for several."""


def _summarize(
    name: str,
    a: ArrayLike,
    parameters: Sequence[float],
    axis: int | None,
    nan_policy: str,
    *,
    minimum: int,
    stacked: bool = False,
) -> FloatOrArray:
    """The statistic of each slice. If `stacked`, its several results lie along a new first axis."""

    def of_sample(values: Floats, label: str) -> Floats:
        sample = read_sample(values, nan_policy=nan_policy, minimum=minimum, name=label)
        result = _core.summarize(name, sample.values, parameters)
        if not np.isfinite(result).all():
            raise InputError(f"the {name} of {label} is too large to be finite; rescale the data")
        return result

    array = as_floats(a, "a")
    if axis is not None:
        axis = check_integer("axis", axis, -array.ndim, array.ndim - 1) % array.ndim
    if axis is None or array.ndim == 1 or array.size == 0:
        result = of_sample(array.ravel(), "a")
        return result if stacked else float(result[0])
    slices = np.moveaxis(array, axis, -1)
    results = np.empty((len(parameters) if stacked else 1, *slices.shape[:-1]))
    for index in np.ndindex(slices.shape[:-1]):
        place = ", ".join(map(str, [*index[:axis], ":", *index[axis:]]))
        results[(slice(None), *index)] = of_sample(slices[index], f"a[{place}]")
    return results if stacked else results[0]


def trimmed_mean(
    a: ArrayLike, *, trim: float = 0.2, axis: int | None = 0, nan_policy: str = "omit"
) -> FloatOrArray:
    """The mean after removing the floor(trim * n) smallest and largest values.

    Parameters
    ----------
    a : array_like
        The data.
    trim : float
        The share removed in each tail, at least 0 and below 0.5.
    axis : int or None
        The axis along which each sample lies. None takes all the values as one sample.
    nan_policy : {"omit", "raise"}
        Whether missing values are left out, sample by sample, or refused.

    Returns
    -------
    float or ndarray
    """
    return _summarize("trimmed_mean", a, (check_trim(trim),), axis, nan_policy, minimum=1)


def harrell_davis(
    a: ArrayLike,
    *,
    q: float | Sequence[float] = 0.5,
    axis: int | None = 0,
    nan_policy: str = "omit",
) -> FloatOrArray:
    """The Harrell-Davis (1982) quantile: a beta-weighted mean of all the order statistics.

    Parameters
    ----------
    a : array_like
        The data.
    q : float or sequence of float
        Strictly between 0 and 1. A sequence adds a first axis to the result.
    axis, nan_policy
        As in `trimmed_mean`.

    Returns
    -------
    float or ndarray
    """
    quantiles = check_quantiles(q)
    return _summarize(
        "harrell_davis", a, quantiles, axis, nan_policy, minimum=1, stacked=np.ndim(q) > 0
    )


def onestep_m(a: ArrayLike, *, axis: int | None = 0, nan_policy: str = "omit") -> FloatOrArray:
    """One Newton step from the median towards Huber's M-estimator, with bend 1.28.

    It is the median where `madn` is 0.

    The arguments and the result are as in `trimmed_mean`.
    """
    return _summarize("onestep_m", a, (), axis, nan_policy, minimum=1)


def modified_onestep_m(
    a: ArrayLike, *, axis: int | None = 0, nan_policy: str = "omit"
) -> FloatOrArray:
    """The mean of the values within 2.24 `madn` of the median.

    The arguments and the result are as in `trimmed_mean`.
    """
    return _summarize("modified_onestep_m", a, (), axis, nan_policy, minimum=1)


def winsorized_variance(
    a: ArrayLike, *, trim: float = 0.2, axis: int | None = 0, nan_policy: str = "omit"
) -> FloatOrArray:
    """The variance after pulling each tail in to the last value that trimming keeps.

    It is not rescaled: at `trim=0.2` it estimates 0.412 times a normal variance.

    Parameters
    ----------
    a : array_like
        The data.
    trim : float
        The share pulled in in each tail, at least 0 and below 0.5.
    axis, nan_policy
        As in `trimmed_mean`.

    Returns
    -------
    float or ndarray
    """
    return _summarize("winsorized_variance", a, (check_trim(trim),), axis, nan_policy, minimum=2)


def madn(a: ArrayLike, *, axis: int | None = 0, nan_policy: str = "omit") -> FloatOrArray:
    """The median absolute deviation times 1.4826, which estimates a normal standard deviation.

    The arguments and the result are as in `trimmed_mean`.
    """
    return _summarize("madn", a, (), axis, nan_policy, minimum=2)


def sn_scale(a: ArrayLike, *, axis: int | None = 0, nan_policy: str = "omit") -> FloatOrArray:
    """Rousseeuw and Croux's (1993) Sn, with its small-sample factor.

    Like `madn` it estimates a normal standard deviation and resists half the data, but it is more
    efficient and assumes no symmetry.

    The arguments and the result are as in `trimmed_mean`.
    """
    return _summarize("sn_scale", a, (), axis, nan_policy, minimum=2)


def qn_scale(a: ArrayLike, *, axis: int | None = 0, nan_policy: str = "omit") -> FloatOrArray:
    """Rousseeuw and Croux's (1993) Qn, with the small-sample factor of R's `Qn`.

    It is a multiple of the first quartile of the distances between all pairs of values. Like
    `sn_scale` it resists half the data, and under normality it is more efficient: 82% against 58%.
    It is 0 where a quarter of the pairs are tied, as on a short rating scale.

    The arguments and the result are as in `trimmed_mean`.
    """
    return _summarize("qn_scale", a, (), axis, nan_policy, minimum=2)


def biweight_midvariance(
    a: ArrayLike, *, axis: int | None = 0, nan_policy: str = "omit"
) -> FloatOrArray:
    """A variance that gives no weight to values over nine MADs from the median.

    It is 0 where the MAD is 0.

    The arguments and the result are as in `trimmed_mean`.
    """
    return _summarize("biweight_midvariance", a, (), axis, nan_policy, minimum=2)


def percentage_bend_midvariance(
    a: ArrayLike, *, beta: float = 0.2, axis: int | None = 0, nan_policy: str = "omit"
) -> FloatOrArray:
    """A variance that bounds the influence of the values farthest from the median.

    Parameters
    ----------
    a : array_like
        The data.
    beta : float
        The share of values whose influence is bounded, from 0 to 0.5.
    axis, nan_policy
        As in `trimmed_mean`.

    Returns
    -------
    float or ndarray
    """
    bend = check_number("beta", beta, 0, 0.5, "[]")
    return _summarize("percentage_bend_midvariance", a, (bend,), axis, nan_policy, minimum=2)
