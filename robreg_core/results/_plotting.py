"""What all figures share: axes, labels that stay text, and styles that read in greyscale."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from robreg_core._input import Floats
from robreg_core.errors import InputError
from robreg_core.results._findings import Findings

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Legend: TypeAlias = list[tuple[Any, str]]


class Style(NamedTuple):
    color: str
    marker: str
    linestyle: str
    filled: bool

    @property
    def points(self) -> dict[str, Any]:
        """Keywords for `Axes.plot` or `Axes.errorbar` that draw markers alone."""
        face = self.color if self.filled else "white"
        return {"color": self.color, "marker": self.marker, "mfc": face, "ms": 5, "ls": "none"}

    @property
    def estimates(self) -> dict[str, Any]:
        """Like `points`, but larger."""
        return {**self.points, "ms": 7}

    @property
    def line(self) -> dict[str, Any]:
        """Keywords for `Axes.plot` that draw a line alone."""
        return {"color": self.color, "ls": self.linestyle, "lw": 1.8}


_COLORS = ("#08306b", "#e6780a", "#238b6b", "#b0509a", "#666666")
_MARKERS = "o^sDvP<"
_LINES = ("-", "--", ":", "-.")
_LABEL_WIDTH = 62
# As shares of the axes' width and height.
_LABEL_ROOM = (0.06, 0.035)

MARKED: dict[str, Any] = {"color": "black", "marker": "x", "ms": 8, "ls": "none"}
"""Keywords for `Axes.plot` that cross out rows left out of an estimate."""
REFERENCE: dict[str, Any] = {"color": "0.55", "lw": 0.9, "zorder": 0}
"""Keywords for the line of no effect."""


def group_style(index: int) -> Style:
    """Groups differ in marker, fill and dashes as well as in colour."""
    color, marker, line = (cycle[index % len(cycle)] for cycle in (_COLORS, _MARKERS, _LINES))
    return Style(color, marker, line, filled=index % 2 == 0)


def plain(label: object) -> str:
    """`label`, escaped so that Matplotlib does not read it as mathematics."""
    return str(label).replace("$", r"\$")


def new_axes(ax: Axes | None, **subplot_options: Any) -> Axes:
    """`ax`, or the axes of a new figure."""
    try:
        from matplotlib.axes import Axes
    except ImportError as error:
        raise ImportError("Figures need Matplotlib: pip install 'robreg-core[plot]'") from error
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(layout="constrained").add_subplot(**subplot_options)
    if not isinstance(ax, Axes):
        raise InputError(f"ax must be one Matplotlib Axes or None, not {type(ax).__name__}")
    return ax


def label_axes(ax: Axes, x: str = "", y: str = "", title: str = "") -> None:
    def wrapped(text: str) -> str:
        return plain("\n".join(textwrap.fill(line, _LABEL_WIDTH) for line in text.splitlines()))

    ax.set_xlabel(wrapped(x))
    ax.set_ylabel(wrapped(y))
    ax.set_title(wrapped(title), fontsize="medium")


def label_points(ax: Axes, x: Floats, y: Floats, labels: Sequence[object]) -> None:
    """In order of importance. A label that would overprint an earlier one is left out."""
    ax.margins(0.08)
    places = np.column_stack([x, y]) / [np.ptp(ax.get_xlim()), np.ptp(ax.get_ylim())]
    shown: list[int] = []
    for i, label in enumerate(labels):
        if not (np.abs(places[shown] - places[i]) < _LABEL_ROOM).all(axis=1).any():
            ax.annotate(
                plain(label), (x[i], y[i]), (4, 3), textcoords="offset points", size="small"
            )
            shown.append(i)


def add_legend(ax: Axes, entries: Sequence[tuple[Any, str]], title: str | None = None) -> None:
    """A legend of (artist, label) pairs. A tuple of artists is drawn as one key."""
    handles = [handle for handle, _ in entries]
    legend = ax.legend(handles, ["key"] * len(entries), title=title and plain(title))
    # Set afterwards, because Matplotlib hides labels that start with an underscore.
    for text, (_, label) in zip(legend.get_texts(), entries, strict=True):
        text.set_text(plain(label))


def add_legend_beside(
    ax: Axes, entries: Sequence[tuple[Any, str]], title: str | None = None
) -> None:
    """Matplotlib's own choice of a corner overlooks error bars, and covers them."""
    add_legend(ax, entries, title)
    if legend := ax.get_legend():
        legend.set_loc("upper left")
        legend.set_bbox_to_anchor((1, 1))


def _spans(positions: Floats) -> tuple[Floats, Floats]:
    """Short stretches around the positions, which do not meet."""
    half = 0.4 * np.diff(np.unique(positions)).min(initial=np.ptp(positions))
    return positions - half, positions + half


def draw_limits(
    ax: Axes,
    positions: Floats,
    result: Findings,
    *,
    horizontal: bool = False,
    marks_null: bool = True,
) -> None:
    """The result's estimates and intervals, with null or margin. Open ends become arrows."""
    assert result.estimate is not None
    style = group_style(0)

    def oriented(place: Any, value: Any) -> tuple[Any, Any]:
        return (value, place) if horizontal else (place, value)

    marks = [np.ravel(result.null)] if result.margin is None else list(result.margin.T)
    marks = marks if marks_null else []
    for values in marks if result.pvalue is not None else ():
        if (values != values[0]).any():
            (ax.vlines if horizontal else ax.hlines)(values, *_spans(positions), **REFERENCE)
        elif np.isfinite(values[0]):
            (ax.axvline if horizontal else ax.axhline)(values[0], **REFERENCE)
    if result.ci_low is not None and result.ci_high is not None:
        limits = np.stack([result.ci_low, result.ci_high])
        shown = np.concatenate([*limits, result.estimate, *marks])
        shown = shown[np.isfinite(shown)]
        margin = 0.1 * (np.ptp(shown) or 1.0)
        ends = limits.clip(shown.min() - margin, shown.max() + margin)
        ax.plot(*oriented(np.stack([positions, positions]), ends), **style.line)
        for limit, end, arrow in zip(limits, ends, "<>" if horizontal else "v^", strict=True):
            unbounded = np.isinf(limit)
            ax.plot(*oriented(positions[unbounded], end[unbounded]), arrow, color=style.color)
    ax.plot(*oriented(positions, result.estimate), **style.estimates)


def interval_caption(result: Findings) -> str:
    """Such as "95% confidence intervals"."""
    if result.ci_low is None or result.confidence_level is None:
        return ""
    return f"{100 * result.confidence_level:.10g}% confidence interval{'s' * (len(result) > 1)}"
