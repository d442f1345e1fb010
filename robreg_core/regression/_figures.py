"""Figures of fits, comparisons and smooths, along the caller's own variables."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from robreg_core import _core
from robreg_core._input import Floats, Group, Mask, RegressionData
from robreg_core.errors import InputError
from robreg_core.regression._model import Solution, summary
from robreg_core.regression._neighbourhoods import Neighbourhoods
from robreg_core.results import Inference
from robreg_core.results._plotting import (
    MARKED,
    REFERENCE,
    add_legend,
    draw_limits,
    group_style,
    interval_caption,
    label_axes,
    plain,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from robreg_core.regression._smoothers import Curve

_Legend: TypeAlias = list[tuple[Any, str]]

_RINGED: dict[str, Any] = {"color": "black", "marker": "o", "mfc": "none", "ms": 11, "ls": "none"}
_OUTLIER_SCALES = 2.5
_CURVE_STEPS = 200
_SURFACE_STEPS = 30


def _line(coef: Floats, x: Floats) -> Floats:
    return x @ coef[1:] + float(coef[0])


def _ring(ax: Axes, x: Floats, y: Floats, outliers: Mask) -> _Legend:
    if not outliers.any():
        return []
    return [(ax.plot(x[outliers], y[outliers], **_RINGED)[0], "outlying residual")]


def _finish(ax: Axes, legend: _Legend) -> None:
    if entries := {label: artist for artist, label in legend if label}:
        add_legend(ax, [(artist, label) for label, artist in entries.items()])


def _draw_groups(
    data: RegressionData, curves: Sequence[Curve], outliers: Sequence[Mask], ax: Axes
) -> None:
    """Each group's points and curve, with dropped rows crossed out and outliers ringed."""
    legend: _Legend = []
    marks: _Legend = []
    for index, (group, curve) in enumerate(zip(data.groups, curves, strict=True)):
        style, x = group_style(index), group.variables[:, 0]
        (points,) = ax.plot(x, group.y, **style.points)
        grid = data.predictors.expand(np.linspace(x.min(), x.max(), _CURVE_STEPS)[:, None])
        (line,) = ax.plot(grid.variables[:, 0], curve(grid.x), **style.line, zorder=3)
        legend.append(((line, points), group.label))
        if outliers:
            marks += _ring(ax, x, group.y, outliers[index])
    for index, group in enumerate(data.leverage):
        if group.y.size:
            ax.plot(group.variables[:, 0], group.y, **group_style(index).points)
            (crosses,) = ax.plot(group.variables[:, 0], group.y, **MARKED)
            marks.append((crosses, "dropped leverage point"))
    _finish(ax, legend + marks)
    label_axes(ax, data.predictors.variables[0], data.response)


def _mark_design_points(result: Inference, ax: Axes) -> None:
    for point in () if result.at is None else result.at:
        ax.axvline(point, **REFERENCE, ls=":")


def _draw_fits(data: RegressionData, fits: Sequence[Solution], ax: Axes) -> None:
    curves = [partial(_line, fit.coef) for fit in fits]
    _draw_groups(data, curves, [fit.outliers for fit in fits], ax)


def draw_lines(data: RegressionData, fits: Sequence[Solution], result: Inference, ax: Axes) -> None:
    _draw_fits(data, fits, ax)
    _mark_design_points(result, ax)


def draw_smooths(
    data: RegressionData, radii: Sequence[float], trim: float, result: Inference, ax: Axes
) -> None:
    def running_mean(group: Group, radius: float, at: Floats) -> Floats:
        return _core.running_interval(group.x, group.y, at, radius, "trimmed_mean", (trim,))

    curves = [partial(running_mean, *pair) for pair in zip(data.groups, radii, strict=True)]
    _draw_groups(data, curves, [], ax)
    _mark_design_points(result, ax)


def draw_local_lines(
    data: RegressionData, near: Neighbourhoods, trim: float, result: Inference, ax: Axes
) -> None:
    def height(index: int, point: float) -> float:
        try:
            return summary("trimmed_mean", near.at(point)[index].y, trim)
        except InputError:  # No line leads to the point.
            return np.nan

    def curve(index: int, at: Floats) -> Floats:
        return np.array([height(index, point) for point in at[:, 0].tolist()])

    _draw_groups(data, [partial(curve, index) for index in range(len(data.groups))], [], ax)
    _mark_design_points(result, ax)


def draw_difference(data: RegressionData, result: Inference, ax: Axes) -> None:
    assert result.at is not None
    assert result.estimate is not None
    order = result.at.argsort()
    ax.plot(result.at[order], result.estimate[order], color=group_style(0).color, lw=0.9, ls="--")
    draw_limits(ax, result.at, result)
    caption = interval_caption(result)
    label_axes(
        ax,
        data.predictors.variables[0],
        f"{data.response}: {result.estimand}",
        caption if result.adjust == "none" else f"Simultaneous {caption}",
    )


def draw_fit(data: RegressionData, fit: Solution, ax: Axes) -> None:
    _draw_fits(data, [fit], ax)


def draw_fitted_values(data: RegressionData, fit: Solution, result: Inference, ax: Axes) -> None:
    assert result.at is not None
    assert result.estimate is not None
    draw_fit(data, fit, ax)
    style = group_style(1)
    limits = np.array([result.ci_low, result.ci_high]).clip(
        min(*ax.get_ylim(), *result.estimate) - np.ptp(ax.get_ylim()),
        max(*ax.get_ylim(), *result.estimate) + np.ptp(ax.get_ylim()),
    )
    ax.vlines(result.at, *limits, color=style.color, lw=2.5, zorder=4)
    ax.plot(result.at, result.estimate, **style.points, zorder=5)
    ax.set_title(f"Fitted values with {interval_caption(result)}", fontsize="medium")


def _draw_residuals(x: Floats, name: str, fit: Solution, ax: Axes) -> _Legend:
    ax.axhline(0, **REFERENCE)
    for sign in (-1, 1):
        band = ax.axhline(sign * _OUTLIER_SCALES * fit.scale, **REFERENCE, ls="--")
    ax.plot(x, fit.residuals, **group_style(0).points)
    label_axes(ax, name, "residual")
    return [(band, f"{_OUTLIER_SCALES} scales"), *_ring(ax, x, fit.residuals, fit.outliers)]


def draw_residuals(data: RegressionData, fit: Solution, ax: Axes) -> None:
    _finish(ax, _draw_residuals(fit.fitted, f"fitted {data.response}", fit, ax))


def draw_residual_trend(data: RegressionData, fit: Solution, result: Inference, ax: Axes) -> None:
    """Residuals with a lowess curve, which is flat if the model has the right form."""
    x, name = fit.fitted, f"fitted {data.response}"
    if data.predictors.is_one_number:
        x, name = data.groups[0].variables[:, 0], data.predictors.variables[0]
    legend = _draw_residuals(x, name, fit, ax)
    if np.ptp(x) > 0:
        order = x.argsort()[:: 1 + x.size // 2000]
        trend = _core.lowess(x[order, None], fit.residuals[order], 2 / 3)
        legend.append((ax.plot(x[order], trend, **group_style(1).line)[0], "lowess"))
    _finish(ax, legend)


def draw_quantiles(data: RegressionData, fit: Solution, ax: Axes) -> None:
    from scipy import special

    order = fit.residuals.argsort()
    normal = special.ndtri((np.arange(order.size) + 0.5) / order.size)
    ends = normal[[0, -1]]
    ax.plot(ends, np.median(fit.residuals) + fit.scale * ends, **REFERENCE)
    ax.plot(normal, fit.residuals[order], **group_style(0).points)
    _finish(ax, _ring(ax, normal, fit.residuals[order], fit.outliers[order]))
    label_axes(ax, "normal quantile", f"residual of {data.response}")


FIT_FIGURES: dict[str, Callable[[RegressionData, Solution, Axes], None]] = {
    "fit": draw_fit,
    "residuals": draw_residuals,
    "qq": draw_quantiles,
}


def draw_curve(data: RegressionData, curve: Curve, ax: Axes) -> None:
    _draw_groups(data, [curve], [], ax)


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
