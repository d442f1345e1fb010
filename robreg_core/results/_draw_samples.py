"""Draws the figures of the sample procedures."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from robreg_core._inference import TrimmedGroup, critical_value
from robreg_core._input import Floats
from robreg_core.results._draw_points import Cloud, cross_out, draw_points, label_points
from robreg_core.results._figures import (
    CellMeans,
    Distributions,
    HeatMap,
    QuantileDifferences,
    Scatter,
    Scatters,
)
from robreg_core.results._findings import Findings
from robreg_core.results._plotting import (
    REFERENCE,
    Legend,
    add_legend,
    draw_limits,
    group_style,
    interval_caption,
    label_axes,
    label_columns,
    label_rows,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_DOTS = 1000
_DOT_BINS = 40
_MAX_WRITTEN_VARIABLES = 12
_GOLDEN_RATIO = (1 + 5**0.5) / 2


def _dot_layout(values: Floats) -> tuple[Floats, Floats]:
    """Sideways places, in dots, that set similar values next to each other, and those values.

    A large sample is shown by evenly spaced order statistics, its extremes among them.
    """
    picks = np.linspace(0, len(values) - 1, min(len(values), _MAX_DOTS)).round().astype(np.intp)
    shown = np.sort(values)[picks]
    bins = np.floor((shown - shown[0]) / (np.ptp(shown) or 1.0) * _DOT_BINS)
    _, starts, counts = np.unique(bins, return_index=True, return_counts=True)
    # Mixed within each bin, so that a row of dots does not slope.
    order = np.lexsort((np.arange(len(shown)) * _GOLDEN_RATIO % 1, bins))
    return np.arange(len(shown)) - (starts + (counts - 1) / 2).repeat(counts), shown[order]


def draw_distributions(figure: Distributions, result: Findings, ax: Axes) -> None:
    response, labels, samples, measure = figure
    estimates = [result.estimate] if len(samples) == 1 else [result.estimate_1, result.estimate_2]
    keys: Legend = []
    layouts = [_dot_layout(values) for values in samples]
    step = 0.35 / max(7, *(offsets.max() for offsets, _ in layouts))
    for place, ((offsets, shown), estimate) in enumerate(zip(layouts, estimates, strict=True)):
        ax.plot(place + step * offsets, shown, **group_style(place).points, alpha=0.8)
        if estimate is not None:
            bars = ax.hlines(estimate, place - 0.4, place + 0.4, color="black", lw=1.8, zorder=3)
            keys = [(bars, measure)]
    if len(samples) == 1:
        keys.append((ax.axhline(float(result.null), **REFERENCE, ls="--"), "null value"))
    label_columns(
        ax, [f"{name}\nn = {len(v)}".strip() for name, v in zip(labels, samples, strict=True)]
    )
    ax.set_xlim(-0.6, len(samples) - 0.4)
    add_legend(ax, keys)
    label_axes(ax, y=response, title=result.method)


def draw_quantile_differences(figure: QuantileDifferences, result: Findings, ax: Axes) -> None:
    response, quantiles = figure
    assert result.estimate is not None
    positions = np.array(quantiles)
    order = positions.argsort()
    ax.plot(positions[order], result.estimate[order], color=group_style(0).color, ls=":", lw=1)
    draw_limits(ax, positions, result)
    ax.set_xlim(0, 1)
    title = f"Difference at each quantile, with {interval_caption(result)}"
    label_axes(ax, "Quantile", f"{response}: {' minus '.join(result.groups)}", title)


def draw_cells(figure: CellMeans, _: Findings, ax: Axes) -> None:
    response, factors, across, labels, groups, alpha = figure
    lines: dict[tuple[str, ...], list[TrimmedGroup]] = {}
    for cell, group in zip(labels, groups, strict=True):
        lines.setdefault(cell[:across] + cell[across + 1 :], []).append(group)
    ticks = [cell[across] for cell in labels[: len(labels) // len(lines)]]
    keys = []
    for index, (others, line) in enumerate(lines.items()):
        style = group_style(index)
        dodge = (index - (len(lines) - 1) / 2) * min(0.08, 0.5 / len(lines))
        margins = [group.se * critical_value(group.kept - 1, alpha, "two-sided") for group in line]
        look = style.estimates
        look.update(ls=style.linestyle if others else "none", capsize=3)
        means = [group.mean for group in line]
        bars = ax.errorbar(np.arange(len(line)) + dodge, means, np.array(margins), **look)
        keys.append((bars.lines[0], ", ".join(others)))
    label_columns(ax, ticks)
    ax.set_xlim(-0.5, len(ticks) - 0.5)
    add_legend(ax, keys, ", ".join([*factors[:across], *factors[across + 1 :]]), beside=True)
    title = f"Cell estimates, each with its own {100 * (1 - alpha):.6g}% confidence interval"
    label_axes(ax, factors[across], response, title)


def draw_scatter(figure: Scatter, result: Findings, ax: Axes) -> None:
    title, names, x, y, skipped, named = figure
    assert result.estimate is not None
    kept = np.ones(len(x), dtype=bool) if skipped is None else ~skipped
    drawn = draw_points(ax, Cloud(x[kept], y[kept]))
    keys = []
    if not kept.all():
        crosses = cross_out(ax, x[~kept], y[~kept], drawn.width)
        keys = [(drawn.artists[0], "used"), (crosses, "skipped as outliers")]
    add_legend(ax, keys + drawn.keys)
    label_points(ax, (x, y, named))
    label_axes(ax, names[0], names[1], f"{title}: {result.estimate[0]:.2f}")


def draw_scatters(figure: Scatters, result: Findings, ax: Axes) -> None:
    assert result.estimate_1 is not None
    assert result.estimate_2 is not None
    drawn = draw_points(ax, *(Cloud(*pairs.T) for pairs in figure.pairs))
    estimates = result.estimate_1[0], result.estimate_2[0]
    labels = [f"{label}: r = {r:.2f}" for label, r in zip(figure.labels, estimates, strict=True)]
    add_legend(ax, [*zip(drawn.artists, labels, strict=True), *drawn.keys])
    label_axes(ax, figure.names[0], figure.names[1], result.method)


def draw_heat_map(figure: HeatMap, result: Findings, ax: Axes) -> None:
    """The lower triangle. A small one has its numbers, starred if significant once adjusted."""
    assert result.estimate is not None
    names, size = figure.names, len(figure.names) - 1
    across, down = np.triu_indices(size)
    grid = np.full((size, size), np.nan)
    grid[down, across] = result.estimate
    image = ax.imshow(grid, cmap="RdBu_r", vmin=-1, vmax=1, interpolation="nearest", aspect="auto")
    ax.figure.colorbar(image, ax=ax, label="correlation")
    label_rows(ax, names[1:])
    label_columns(ax, names[:-1])
    ax.spines[["top", "right"]].set_visible(False)
    title = result.method
    if size < _MAX_WRITTEN_VARIABLES:
        adjusted = result.pvalue_adjusted is not None
        pvalues = result.pvalue_adjusted if adjusted else result.pvalue
        assert pvalues is not None
        alpha = 1 - (result.confidence_level or 0.95)
        for x, y, r, p in zip(
            across.tolist(), down.tolist(), result.estimate, pvalues, strict=True
        ):
            text = f"{r:.2f}".replace("0.", ".") + "*" * int(p <= alpha)
            color = "white" if abs(r) > 0.6 else "black"
            ax.text(x, y, text, ha="center", va="center", color=color, size=min(10, 80 / size))
        title += f"\n* {'adjusted ' * adjusted}p at most {alpha:.6g}"
    else:
        # In grey, the colours show only the size.
        negative = result.estimate < 0
        ax.plot(across[negative], down[negative], "k_", ms=min(5, 120 / size), mew=0.6)
        title += "\nA dash marks a negative one"
    label_axes(ax, title=title)
