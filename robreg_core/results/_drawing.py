"""The one way from a figure's data to Matplotlib."""

from __future__ import annotations

from typing import TYPE_CHECKING, assert_never

import numpy as np

from robreg_core.results import _draw_regression, _draw_samples, _figures
from robreg_core.results._findings import Findings
from robreg_core.results._plotting import (
    REFERENCE,
    draw_limits,
    group_style,
    interval_caption,
    label_axes,
    plain,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# A logarithmic axis has no place for 0.
_SMALLEST_PVALUE = 1e-300


def draw(figure: _figures.Figure, result: Findings, ax: Axes) -> None:
    match figure:
        case _figures.Intervals():
            _draw_intervals(result, ax)
        case _figures.Distributions():
            _draw_samples.draw_distributions(figure, result, ax)
        case _figures.QuantileDifferences():
            _draw_samples.draw_quantile_differences(figure, result, ax)
        case _figures.CellMeans():
            _draw_samples.draw_cells(figure, ax)
        case _figures.Scatter():
            _draw_samples.draw_scatter(figure, result, ax)
        case _figures.Curves():
            _draw_regression.draw_curves(figure, ax)
            if figure.fitted_values:
                _draw_regression.mark_fitted_values(result, ax)
            else:
                _draw_regression.mark_design_points(result, ax)
        case _figures.Differences():
            _draw_regression.draw_differences(figure, result, ax)
        case _figures.Residuals():
            _draw_regression.draw_residuals(figure, ax)
        case _:
            assert_never(figure)


def _draw_intervals(result: Findings, ax: Axes) -> None:
    positions = np.arange(len(result), dtype=np.float64)
    if result.estimate is not None:
        draw_limits(ax, positions, result, horizontal=True)
        axis = ", with ".join(
            filter(None, [result.estimand or "Estimate", interval_caption(result)])
        )
    else:
        assert result.pvalue is not None
        pvalues = np.maximum(result.pvalue, _SMALLEST_PVALUE)
        ax.plot(pvalues, positions, **group_style(0).estimates)
        ax.axvline(0.05, **REFERENCE)
        ax.set_xscale("log")
        ax.set_xlim(min(pvalues.min() / 3, 0.01), 1.2)
        axis = "p-value (the line is at 0.05)"
    ax.set_yticks(positions, [plain(label) for label in result.labels])
    ax.set_ylim(len(result) - 0.5, -0.5)
    label_axes(ax, x=axis, title=result.method)
