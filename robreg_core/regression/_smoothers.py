"""The smoothers, each as a curve: a function from the model's rows to values, which pickles."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np

from robreg_core import _core
from robreg_core._input import Floats, Group, default_workers
from robreg_core.errors import InputError
from robreg_core.estimators import Quantile
from robreg_core.regression._design_points import neighbourhood_scale
from robreg_core.regression._model import independent_columns

Curve: TypeAlias = Callable[[Floats], Floats]
Smoother: TypeAlias = partial[tuple[Floats, Curve]]
"""One of those below, with all its arguments but the group."""

_DEGREE = 2


def _standardizer(x: Floats, names: tuple[str, ...]) -> Curve:
    """Puts several predictors on one scale, so that distances between rows make sense."""
    scales = [_scale(column, name, len(names) > 1) for column, name in zip(x.T, names, strict=True)]
    return partial(_standardize, np.median(x, axis=0), np.array(scales))


def _scale(column: Floats, name: str, among_others: bool) -> float:
    """A dummy gets that of two even levels however rare it is, which keeps the levels apart."""
    low, high = column.min(), column.max()
    if among_others and ((column == low) | (column == high)).all():
        column = np.array([low, low, high, high])
    return neighbourhood_scale(column, name)


def _standardize(centre: Floats, scale: Floats, x: Floats) -> Floats:
    return (x - centre) / scale


def running_interval(
    group: Group, names: tuple[str, ...], span: float, statistic: str, parameters: tuple[float, ...]
) -> tuple[Floats, Curve]:
    """The fitted values and the curve."""
    standardize = _standardizer(group.x, names)
    curve = partial(_running_interval, group, standardize, span, statistic, parameters)
    return curve(group.x), curve


def _running_interval(
    group: Group,
    standardize: Curve,
    span: float,
    statistic: str,
    parameters: tuple[float, ...],
    at: Floats,
) -> Floats:
    x, workers = standardize(group.x), default_workers()
    return _core.running_interval(x, group.y, standardize(at), span, statistic, parameters, workers)


def lowess(group: Group, names: tuple[str, ...], span: float) -> tuple[Floats, Curve]:
    if len(names) == 1:
        fitted = _core.lowess(group.x, group.y, span)
        return fitted, _interpolator(group.x[:, 0], fitted)
    standardize = _standardizer(group.x, names)
    fitted = _core.lowess(standardize(group.x), group.y, span, workers=default_workers())
    return fitted, partial(_local_planes, group, standardize, span)


def _local_planes(group: Group, standardize: Curve, span: float, at: Floats) -> Floats:
    inside = ((at >= group.x.min(axis=0)) & (at <= group.x.max(axis=0))).all(axis=1)
    values = np.full(len(at), np.nan)
    if inside.any():
        x, points = standardize(group.x), standardize(at[inside])
        values[inside] = _core.lowess(x, group.y, span, points, default_workers())
    return values


def _interpolator(x: Floats, fitted: Floats) -> Curve:
    distinct, index = np.unique(x, return_inverse=True)
    return partial(_interpolate, distinct, np.bincount(index, fitted) / np.bincount(index))


def _interpolate(x: Floats, y: Floats, at: Floats) -> Floats:
    return np.interp(at[:, 0], x, y, left=np.nan, right=np.nan)


def quantile_spline(group: Group, names: tuple[str, ...], q: float) -> tuple[Floats, Curve]:
    from scipy.interpolate import BSpline

    if len(names) > 1:
        raise InputError(f"method='quantile_spline' takes one predictor, not {len(names)}")
    x = group.x[:, 0]
    count = min(5, x.size // 20)
    knots = np.unique(np.quantile(x, np.arange(count + 2) / (count + 1)))
    knots = np.pad(knots, _DEGREE, mode="edge")
    # The basis sums to 1, so the intercept stands in for its first function.
    basis = BSpline.design_matrix(x, knots, _DEGREE).toarray()[:, 1:]
    used = independent_columns(basis)
    fit = _core.fit(Quantile(q).to_core(), _core.Data(basis[:, used], group.y))
    if len(used) < basis.shape[1]:
        # With so few distinct values, the data fix the spline at them alone.
        return fit.fitted, _interpolator(x, fit.fitted)
    return fit.fitted, partial(_spline, knots, fit.coef[0] + np.array([0, *fit.coef[1:]]))


def _spline(knots: Floats, coef: Floats, at: Floats) -> Floats:
    from scipy.interpolate import BSpline

    return BSpline(knots, coef, _DEGREE, extrapolate=False)(at[:, 0])
