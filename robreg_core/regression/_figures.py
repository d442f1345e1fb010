"""The figures that regression results hold, and those that a `Fit` or a `Smooth` draws itself."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from robreg_core._inference import Neighbourhoods
from robreg_core._input import Floats, Group, Points, RegressionData
from robreg_core.errors import InputError
from robreg_core.regression._diagnostics import KINDS, diagnose
from robreg_core.regression._model import Solution
from robreg_core.regression._smooth_band import smooth_limits
from robreg_core.regression._smoothers import Curve, Smoother
from robreg_core.results._draw_points import Cloud, draw_points, label_points, name_remotest, ring
from robreg_core.results._draw_regression import (
    OUTLIER_SCALES,
    Trace,
    curve_points,
    draw_groups,
    draw_residuals,
    even_steps,
    own_rows,
    traces_of,
)
from robreg_core.results._figures import Curves, Differences, Lines, LocalMeans, Named, Residuals
from robreg_core.results._plotting import (
    REFERENCE,
    add_legend,
    group_style,
    label_axes,
    percent,
    plain,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SURFACE_STEPS = 30


def _grids(data: RegressionData) -> list[Points]:
    """The points of each group's curve. One evaluation of the formula serves all the groups."""
    steps = [even_steps(group) for group in data.groups]
    try:
        x = data.predictors.expand(np.concatenate(steps)).x
    except InputError:
        return [own_rows(group) for group in data.groups]
    return list(map(Points, np.split(x, len(steps)), steps))


def _curves(data: RegressionData, model: Lines | LocalMeans) -> Curves:
    grids = _grids(data) if data.predictors.expressions else None
    (variable,) = data.predictors.variables
    return Curves(
        variable,
        data.response,
        data.groups,
        data.leverage,
        grids,
        model,
        group_column=data.group_column,
    )


def _named(data: RegressionData, group: Group, fit: Solution) -> Named:
    return name_remotest(group.scaled(fit.residuals), fit.outliers, group.rows, data.index)


def lines_figure(
    data: RegressionData, fits: Sequence[Solution], root: Floats | None = None
) -> Curves:
    named = None
    if data.index is not None and not _counts_from_0(data.index):
        named = [_named(data, *pair) for pair in zip(data.groups, fits, strict=True)]
    coefs, outliers = [fit.coef for fit in fits], [fit.outliers for fit in fits]
    return _curves(data, Lines(coefs, outliers, root, named))


def _counts_from_0(index: Any) -> bool:
    """Whether it is pandas's default, whose labels are the row numbers."""
    return (getattr(index, "start", None), getattr(index, "step", None)) == (0, 1)


def fitted_values_figure(data: RegressionData, fit: Solution) -> Curves:
    return lines_figure(data, [fit])._replace(fitted_values=True)


def smooths_figure(data: RegressionData, near: Neighbourhoods, trim: float) -> Curves:
    return _curves(data, LocalMeans(near, trim))


def difference_figure(data: RegressionData) -> Differences:
    return Differences(data.predictors.variables[0], data.response)


def residual_trend_figure(data: RegressionData, fit: Solution) -> Residuals:
    name, x = f"fitted {data.response}", fit.fitted
    if data.predictors.is_one_number:
        name, x = data.predictors.variables[0], data.groups[0].variables[:, 0]
    named = _named(data, data.groups[0], fit)
    return Residuals(
        name, x, fit.residuals, fit.outlier_scale, fit.outliers, trend=True, named=named
    )


def draw_fit(
    data: RegressionData,
    fit: Solution,
    level: float,
    limits_at: Callable[[Floats], Floats | None],
    ax: Axes,
) -> None:
    """`limits_at` gives any band, at rows of the model's columns."""
    figure = lines_figure(data, [fit])
    (trace,), (grid,) = traces_of(figure, level), curve_points(figure)
    trace = trace._replace(limits=limits_at(grid.x))
    draw_groups(data.groups, [trace], data.leverage, f"pointwise {percent(level)} band", ax)
    label_axes(ax, figure.variable, figure.response)


def _draw_residuals(data: RegressionData, fit: Solution, ax: Axes) -> None:
    name = f"fitted {data.response}"
    (group,) = data.groups
    residuals = group.scaled(fit.residuals)
    figure = Residuals(
        name, fit.fitted, residuals, fit.outlier_scale, fit.outliers, False, group.loss_weights
    )
    draw_residuals(figure._replace(named=_named(data, group, fit)), None, ax)
    label_axes(ax, name, _residual_name(data))


def _residual_name(data: RegressionData) -> str:
    return "weighted residual" if data.groups[0].weight_type == "precision" else "residual"


def _draw_quantiles(data: RegressionData, fit: Solution, ax: Axes) -> None:
    from scipy import special

    (group,) = data.groups
    order = group.scaled(fit.residuals).argsort()
    residuals, weights = group.scaled(fit.residuals)[order], group.take(order).loss_weights
    # A row stands in the middle of the ranks that its weight takes up.
    steps = np.ones(order.size) if weights is None else weights
    normal = special.ndtri(((steps.cumsum() - steps / 2) / group.n).clip(max=1 - 1e-12))
    ends = normal[[0, -1]]
    ax.plot(ends, np.interp(0, normal, residuals) + fit.scale * ends, **REFERENCE)
    drawn, outliers = draw_points(ax, Cloud(normal, residuals, weights)), fit.outliers[order]
    add_legend(ax, ring(ax, normal[outliers], residuals[outliers], drawn.width) + drawn.keys)
    named = name_remotest(residuals, outliers, group.rows[order], data.index)
    label_points(ax, (normal, residuals, named))
    label_axes(ax, "normal quantile", f"{_residual_name(data)} of {data.response}")


def _draw_outlier_map(data: RegressionData, fit: Solution, ax: Axes) -> None:
    standardized, distance, cutoff, _ = diagnosis = diagnose(data, fit)
    # An exact fit's outliers are infinitely many scales away.
    heights = standardized if fit.scale else fit.residuals
    for sign in (-1, 1) if fit.scale else ():
        ax.axhline(sign * OUTLIER_SCALES, **REFERENCE, ls="--")
    if np.isfinite(cutoff):
        ax.axvline(cutoff, **REFERENCE, ls="--")
    kinds = [diagnosis.kinds == index for index in range(len(KINDS))]
    drawn = draw_points(ax, *(Cloud(distance[own], heights[own]) for own in kinds))
    keys = zip(drawn.artists, KINDS, kinds, strict=True)
    add_legend(ax, [(key, kind) for key, kind, own in keys if own.any()] + drawn.keys, beside=True)
    remoteness = np.hypot(standardized / OUTLIER_SCALES, distance / cutoff)
    named = name_remotest(remoteness, ~kinds[0], data.groups[0].rows, data.index)
    label_points(ax, (distance, heights, named))
    label_axes(ax, "robust distance of the predictors", "residual" + " in scales" * bool(fit.scale))


DIAGNOSTICS: dict[str, tuple[str, Callable[[RegressionData, Solution, Axes], None]]] = {
    "residuals": ("Residuals", _draw_residuals),
    "qq": ("Normal quantile plot", _draw_quantiles),
    "outlier_map": ("Outlier map", _draw_outlier_map),
}


def draw_curve(
    data: RegressionData,
    curve: Curve,
    smoothed: tuple[Group, Smoother],
    level: float | None,
    ax: Axes,
) -> None:
    """`smoothed` has the rows and the smoother that gave the curve."""
    (grid,) = _grids(data)
    heights = curve(grid.x)
    limits = None if level is None else smooth_limits(*smoothed, grid, heights, level)
    band = f"pointwise {percent(level or 0)} bootstrap band"
    draw_groups(
        data.groups, [Trace(grid.variables[:, 0], heights, limits)], data.leverage, band, ax
    )
    label_axes(ax, data.predictors.variables[0], data.response)


def draw_surface(data: RegressionData, curve: Curve, ax: Any) -> None:
    (group,) = data.groups
    steps = [np.linspace(v.min(), v.max(), _SURFACE_STEPS) for v in group.variables.T]
    first, second = np.meshgrid(*steps)
    grid = data.predictors.expand(np.column_stack([first.ravel(), second.ravel()]))
    height = curve(grid.x).reshape(first.shape)
    if ax.name == "3d":
        ax.plot_surface(first, second, height, cmap="viridis", edgecolor="0.3", lw=0.2, alpha=0.85)
        ax.plot(*group.variables.T, group.y, **group_style(0).points | {"ms": 2.5})
        ax.set_zlabel(plain(data.response))
        ax.locator_params(nbins=4)
        ax.set_box_aspect(None, zoom=0.9)
    else:
        filled = ax.contourf(first, second, height, cmap="viridis")
        ax.figure.colorbar(filled, ax=ax, label=plain(data.response))
        ax.plot(*group.variables.T, **group_style(0).points | {"mfc": "white", "ms": 4})
    label_axes(ax, *data.predictors.variables)


def draw_observed(data: RegressionData, fitted: Floats, ax: Axes) -> None:
    ends = [fitted.min(), fitted.max()]
    ax.plot(ends, ends, **REFERENCE)
    add_legend(ax, draw_points(ax, Cloud(fitted, data.groups[0].y)).keys)
    label_axes(ax, f"fitted {data.response}", data.response)
