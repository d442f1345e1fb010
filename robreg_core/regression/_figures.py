"""The figures that regression results hold, and those that a `Fit` or a `Smooth` draws itself."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from robreg_core._inference import Neighbourhoods
from robreg_core._input import Floats, Points, RegressionData
from robreg_core.errors import InputError
from robreg_core.regression._diagnostics import KINDS, diagnose, row_labels
from robreg_core.regression._model import Solution
from robreg_core.regression._smoothers import Curve
from robreg_core.results._draw_regression import (
    OUTLIER_SCALES,
    add_named_keys,
    draw_curves,
    draw_groups,
    draw_points,
    draw_residuals,
    even_steps,
    own_rows,
    ring_outliers,
)
from robreg_core.results._figures import Curves, Differences, Lines, LocalMeans, Residuals
from robreg_core.results._plotting import (
    REFERENCE,
    Legend,
    add_legend_beside,
    group_style,
    label_axes,
    label_points,
    plain,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SURFACE_STEPS = 30
_MOST_LABELLED = 12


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
    return Curves(variable, data.response, data.groups, data.leverage, grids, model)


def lines_figure(data: RegressionData, fits: Sequence[Solution]) -> Curves:
    return _curves(data, Lines([fit.coef for fit in fits], [fit.outliers for fit in fits]))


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
    return Residuals(name, x, fit.residuals, fit.scale, fit.outliers, trend=True)


def _draw_fit(data: RegressionData, fit: Solution, ax: Axes) -> None:
    draw_curves(lines_figure(data, [fit]), None, ax)


def _draw_residuals(data: RegressionData, fit: Solution, ax: Axes) -> None:
    name = f"fitted {data.response}"
    (group,) = data.groups
    residuals = group.scaled(fit.residuals)
    figure = Residuals(
        name, fit.fitted, residuals, fit.scale, fit.outliers, False, group.loss_weights
    )
    draw_residuals(figure, None, ax)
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
    draw_points(ax, normal, residuals, 0, weights)
    add_named_keys(ax, ring_outliers(ax, normal, residuals, fit.outliers[order]))
    label_axes(ax, "normal quantile", f"{_residual_name(data)} of {data.response}")


def _draw_outlier_map(data: RegressionData, fit: Solution, ax: Axes) -> None:
    standardized, distance, cutoff, _ = diagnosis = diagnose(data, fit)
    # An exact fit's outliers are infinitely many scales away.
    heights = standardized if fit.scale else fit.residuals
    for sign in (-1, 1) if fit.scale else ():
        ax.axhline(sign * OUTLIER_SCALES, **REFERENCE, ls="--")
    if np.isfinite(cutoff):
        ax.axvline(cutoff, **REFERENCE, ls="--")
    legend: Legend = []
    for index, kind in enumerate(KINDS):
        if (own := diagnosis.kinds == index).any():
            legend.append(
                (ax.plot(distance[own], heights[own], **group_style(index).points)[0], kind)
            )
    remoteness = np.hypot(standardized / OUTLIER_SCALES, distance / cutoff) * (diagnosis.kinds > 0)
    remotest = [i for i in np.argsort(-remoteness)[:_MOST_LABELLED].tolist() if remoteness[i] > 0]
    label_points(ax, distance[remotest], heights[remotest], row_labels(data)[remotest].tolist())
    add_legend_beside(ax, legend)
    label_axes(ax, "robust distance of the predictors", "residual" + " in scales" * bool(fit.scale))


FIT_FIGURES: dict[str, Callable[[RegressionData, Solution, Axes], None]] = {
    "fit": _draw_fit,
    "residuals": _draw_residuals,
    "qq": _draw_quantiles,
    "outlier_map": _draw_outlier_map,
}


def draw_curve(data: RegressionData, curve: Curve, ax: Axes) -> None:
    (grid,) = _grids(data)
    draw_groups(data.groups, [(grid.variables[:, 0], curve(grid.x))], (), data.leverage, ax)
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
        ax.set_box_aspect(None, zoom=0.9)
    else:
        filled = ax.contourf(first, second, height, cmap="viridis")
        ax.figure.colorbar(filled, ax=ax, label=plain(data.response))
        ax.plot(*group.variables.T, **group_style(0).points | {"mfc": "white", "ms": 4})
    label_axes(ax, *data.predictors.variables)


def draw_observed(data: RegressionData, fitted: Floats, ax: Axes) -> None:
    ends = [fitted.min(), fitted.max()]
    ax.plot(ends, ends, **REFERENCE)
    ax.plot(fitted, data.groups[0].y, **group_style(0).points)
    label_axes(ax, f"fitted {data.response}", data.response)
