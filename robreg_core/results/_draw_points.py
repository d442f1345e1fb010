"""Draws rows as points, so that tied ones stay visible and outliers carry their labels."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from robreg_core._input import Floats, Mask, Rows
from robreg_core.results._figures import Named
from robreg_core.results._plotting import MARKED, Legend, group_style, plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_NAMED = 8
_MAX_VECTOR_POINTS = 5000
# Markers have their full width, in points, up to this many rows, and then shrink to the least.
_FULL_SIZE_ROWS = 300
_WIDTHS = (1.5, 5.0)
# In multiples of a single row's area.
_AREA_RANGE = (0.1, 12)
_RING = 2.2
# In points: a label's height, and the width of a letter.
_LABEL_SIZE = (8, 5.5)


class Cloud(NamedTuple):
    x: Floats | Rows
    y: Floats
    weights: Floats | None = None


class Drawn(NamedTuple):
    """Each cloud's artist and sideways shift, a row's width, and keys that explain the areas."""

    artists: list[Any]
    shifts: Floats
    width: float
    keys: Legend


def _merged(cloud: Cloud) -> tuple[Floats, Floats, Floats]:
    """The distinct points, with the number or the total weight of the rows at each."""
    places = cloud.x + 1j * cloud.y
    _, firsts, inverse = np.unique(places, return_index=True, return_inverse=True)
    totals, order = np.bincount(inverse, cloud.weights).astype(np.float64), firsts.argsort()
    return places.real[firsts[order]], places.imag[firsts[order]], totals[order]


def _shifts(clouds: Sequence[tuple[Floats, Floats, Floats]]) -> Floats:
    """Clouds that share points stand side by side, well within the least step of x."""
    x, y, _ = map(np.concatenate, zip(*clouds, strict=True))
    steps, count = np.diff(np.unique(x)), len(clouds)
    if not steps.size or np.unique(x + 1j * y).size == x.size:
        return np.zeros(count)
    return np.asarray((np.arange(count) - (count - 1) / 2) * steps.min() * min(0.2, 0.6 / count))


def draw_points(ax: Axes, *clouds: Cloud, **look: Any) -> Drawn:
    """Each cloud in its group's style. A point's area follows its rows' number or weight."""
    merged = [_merged(cloud) for cloud in clouds]
    totals, shifts = np.concatenate([total for *_, total in merged]), _shifts(merged)
    weighted = clouds[0].weights is not None
    width = max(_WIDTHS[0], _WIDTHS[1] * min(1, _FULL_SIZE_ROWS / totals.size) ** 0.35)
    unit = np.median(totals) if weighted else max(1, totals.max() / _AREA_RANGE[1])
    shared: dict[str, Any] = {"rasterized": totals.size > _MAX_VECTOR_POINTS}
    # A dense cloud is paler, so that lines show on it.
    shared["alpha"] = 0.8 * width / _WIDTHS[1]
    artists = []
    for index, ((x, y, total), shift) in enumerate(zip(merged, shifts, strict=True)):
        style = group_style(index).points | look
        widths = width * np.sqrt((total / unit).clip(*_AREA_RANGE))
        single = (total == 1) & (not weighted)
        style["ms"] = widths[single][0] if single.any() else width
        artists += ax.plot(x[single] + shift, y[single], **style, **shared)
        if not single.all():
            ax.scatter(
                x[~single] + shift,
                y[~single],
                widths[~single] ** 2,
                style["mfc"],
                marker=style["marker"],
                edgecolors=style["color"],
                zorder=2,
                **shared,
            )
    keys: Legend = []
    if weighted or totals.max() > 1:
        from matplotlib.lines import Line2D

        key = Line2D([], [], color="0.6", marker="o", ms=1.6 * width, ls="none")
        keys.append((key, "area: weight" if weighted else f"area: ties, up to {totals.max():.0f}"))
    return Drawn(artists, shifts, width, keys)


def ring(ax: Axes, x: Floats, y: Floats, width: float) -> Legend:
    """Around the points of outlying residuals."""
    if not x.size:
        return []
    (rings,) = ax.plot(x, y, "o", color="black", mfc="none", ms=_RING * width, mew=width / 6)
    return [(rings, "outlying residual")]


def cross_out(ax: Axes, x: Floats | Rows, y: Floats, width: float) -> Any:
    look: dict[str, Any] = MARKED | {"ms": 1.6 * width}
    return ax.plot(x, y, **look, rasterized=x.size > _MAX_VECTOR_POINTS)[0]


def name_remotest(remoteness: Floats, outliers: Mask, rows: Rows, index: Any = None) -> Named:
    """`index` has the labels of all the caller's rows. Without it, their numbers serve."""
    (places,) = outliers.nonzero()
    places = places[(-np.abs(remoteness[places])).argsort(kind="stable")[:_MOST_NAMED]]
    labels = rows[places] if index is None else index.take(rows[places])
    return list(zip(places.tolist(), map(str, labels.tolist()), strict=True))


def label_points(ax: Axes, *clouds: tuple[Floats | Rows, Floats, Named]) -> None:
    """Once all else is drawn. A label that would overprint an earlier one is left out."""
    from matplotlib.transforms import Bbox

    each = max(1, _MOST_NAMED // len(clouds))
    points = [((x[i], y[i]), label) for x, y, named in clouds for i, label in named[:each]]
    if points:
        ax.margins(y=0.08)
        ax.autoscale_view()
    height, letter = _LABEL_SIZE
    to_points, taken = 72 / ax.figure.dpi, list[Bbox]()
    for point, label in points:
        # Towards the middle, so that it stays inside the axes.
        x, y = ax.transData.transform(point) * to_points
        side = -1 if x > ax.bbox.intervalx.mean() * to_points else 1
        box = Bbox.from_bounds(x, y, side * (height + letter * len(label)), height)
        if not box.count_overlaps(taken):
            taken.append(box)
            ax.annotate(
                plain(label),
                point,
                (8 * side, 0),
                textcoords="offset points",
                ha="left" if side > 0 else "right",
                va="center",
                size="small",
            )
