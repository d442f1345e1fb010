"""What all figures share: axes, labels that stay text, and styles that read in greyscale."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from robreg_core._input import Floats, Mask
from robreg_core.errors import InputError
from robreg_core.results._findings import Findings
from robreg_core.results._notes import SIMULTANEOUS_NOTE, interval_kind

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
# In letters.
_KEY_WIDTH = 32
_MOST_KEYS_INSIDE = 6
# In inches: a line of text, a letter, and the tallest figure that is made.
_LINE, _LETTER, _TALLEST = 0.17, 0.085, 16.0
_MOST_TICK_LINES = 4
_SMALLEST_TYPE = 0.6
_OWN_AXES = "_robreg"

MARKED: dict[str, Any] = {"color": "black", "marker": "x", "ms": 8, "ls": "none"}
"""Keywords for `Axes.plot` that cross out rows left out of an estimate."""
REFERENCE: dict[str, Any] = {"color": "0.55", "lw": 0.9, "zorder": 0}
"""Keywords for the line of no effect."""
BESIDE: dict[str, Any] = {"xytext": (7, -3), "textcoords": "offset points", "size": "small"}
"""Keywords for `Axes.annotate` that write a remark next to a point."""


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

        ax = pyplot.figure(layout="constrained").add_subplot(label=_OWN_AXES, **subplot_options)
    if not isinstance(ax, Axes):
        raise InputError(f"ax must be one Matplotlib Axes or None, not {type(ax).__name__}")
    return ax


def _make_room(ax: Axes, width: float = 0, height: float = 0) -> None:
    """Add so many inches to a figure that `new_axes` made. The caller's own keeps its size."""
    if ax.get_label() == _OWN_AXES:
        figure = ax.figure.figure
        across, down = figure.get_size_inches()
        figure.set_size_inches(across + max(width, 0), min(down + max(height, 0), _TALLEST))


def _inches(ax: Axes) -> Floats:
    return np.divide(ax.bbox.size, ax.figure.dpi)


def wrapped(label: object, width: int = _KEY_WIDTH) -> str:
    """As `plain`, in lines of at most `width` letters."""
    wrapper = textwrap.TextWrapper(width, break_on_hyphens=False)
    return plain("\n".join(map(wrapper.fill, str(label).splitlines())))


def _extent(texts: Sequence[str]) -> tuple[int, int]:
    """The most letters in a line, and the most lines in a text."""
    lines = [text.split("\n") for text in texts]
    return max(len(line) for own in lines for line in own), max(map(len, lines))


def label_axes(ax: Axes, x: str = "", y: str = "", title: str = "") -> None:
    ax.set_xlabel(wrapped(x, _LABEL_WIDTH))
    ax.set_ylabel(wrapped(y, _LABEL_WIDTH))
    set_title(ax, title)


def set_title(ax: Axes, title: str) -> None:
    ax.set_title(wrapped(title, _LABEL_WIDTH), fontsize="medium")


def _crowded(count: int, needed: float, room: float) -> tuple[slice, dict[str, Any]]:
    """Which of the ticks to label, and in what type: smaller first, and then only some."""
    from matplotlib import rcParams

    share = room / (count * needed)
    look = {} if share >= 1 else {"size": rcParams["font.size"] * max(share, _SMALLEST_TYPE)}
    return slice(None, None, math.ceil(_SMALLEST_TYPE / share)), look


def label_rows(ax: Axes, labels: Sequence[object]) -> None:
    """Ticks at 0, 1, ... down the side, which do not overprint."""
    texts = [wrapped(label, _KEY_WIDTH if len(labels) < 10 else _LABEL_WIDTH) for label in labels]
    letters, lines = _extent(texts)
    needed = (lines + 0.2) * _LINE
    _make_room(ax, (letters - 15) * _LETTER, 1.3 * (len(texts) * needed - _inches(ax)[1]))
    some, look = _crowded(len(texts), needed, _inches(ax)[1])
    ax.set_yticks(range(len(texts))[some], texts[some], **look)


def label_columns(ax: Axes, labels: Sequence[object]) -> None:
    """Ticks at 0, 1, ... along the foot: level if their words fit, and otherwise upright."""
    width = int(_inches(ax)[0] / len(labels) / _LETTER)
    if all(len(word) <= width for label in labels for word in str(label).split()):
        texts = [wrapped(label, max(width, 1)) for label in labels]
        if _extent(texts)[1] <= _MOST_TICK_LINES:
            ax.set_xticks(range(len(texts)), texts)
            return
    texts = [wrapped(label) for label in labels]
    letters, lines = _extent(texts)
    _make_room(ax, height=letters * _LETTER)
    some, look = _crowded(len(texts), (lines + 0.2) * _LINE, _inches(ax)[0])
    ax.set_xticks(range(len(texts))[some], texts[some], rotation=90, ma="right", **look)


def add_legend(
    ax: Axes, entries: Sequence[tuple[Any, str]], title: str | None = None, *, beside: bool = False
) -> None:
    """A key for each label that is not empty. A tuple of artists is drawn as one key.

    Many keys stand `beside` the axes, as all should where there are error bars: Matplotlib's own
    choice of a corner overlooks those.
    """
    keys = [(handle, wrapped(label)) for handle, label in entries if label]
    if not keys:
        return
    handles, texts = zip(*keys, strict=True)
    place: dict[str, Any] = {"loc": "best"}
    if beside or sum(text.count("\n") + 1 for text in texts) > _MOST_KEYS_INSIDE:
        letters, lines = _extent(texts)
        _make_room(ax, (letters + 6) * _LETTER, len(texts) * (lines + 0.4) * _LINE - _inches(ax)[1])
        place = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False}
    heading = title and wrapped(title)
    style: dict[str, Any] = {"fontsize": "small", "title_fontsize": "small", "alignment": "left"}
    legend = ax.legend(handles, ["key"] * len(keys), title=heading, **style, **place)
    # Set afterwards, because Matplotlib hides labels that start with an underscore.
    for text, label in zip(legend.get_texts(), texts, strict=True):
        text.set_text(label)


def shade(ax: Axes, x: Any, limits: Floats, color: str) -> Any:
    """A band between a lower and an upper row. It leaves the view to the points and lines."""
    view, (low, high) = ax.dataLim.frozen(), ax.dataLim.intervaly
    shown = limits.clip(2 * low - high, 2 * high - low)
    area = ax.fill_between(x, *shown, color=color, alpha=0.2, lw=0, zorder=1)
    ax.dataLim.set(view)
    ax.autoscale_view()
    return area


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
    hidden: Mask | bool = False,
) -> None:
    """The result's estimates and intervals, with null or margin. Open ends become arrows."""
    assert result.estimate is not None
    style, estimate = group_style(0), np.where(hidden, np.nan, result.estimate)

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
        limits = np.where(hidden, np.nan, [result.ci_low, result.ci_high])
        shown = np.concatenate([*limits, estimate, *marks])
        shown = shown[np.isfinite(shown)]
        margin = 0.1 * (np.ptp(shown) or 1.0)
        ends = limits.clip(shown.min() - margin, shown.max() + margin)
        ax.plot(*oriented(np.stack([positions, positions]), ends), **style.line)
        for limit, end, arrow in zip(limits, ends, "<>" if horizontal else "v^", strict=True):
            unbounded = np.isinf(limit)
            ax.plot(*oriented(positions[unbounded], end[unbounded]), arrow, color=style.color)
        for i in np.flatnonzero(np.isnan(limits[0]) & np.isfinite(estimate)):
            ax.annotate("no test", oriented(positions[i], estimate[i]), **BESIDE)
    ax.plot(*oriented(positions, estimate), **style.estimates)


def percent(level: float) -> str:
    return f"{100 * level:.10g}%"


def interval_caption(result: Findings) -> str:
    """Such as "95% confidence intervals"."""
    if result.ci_low is None or result.confidence_level is None:
        return ""
    together = "simultaneous " * (SIMULTANEOUS_NOTE in result._notes)
    kind = interval_kind(result._notes)
    return f"{together}{percent(result.confidence_level)} {kind} interval{'s' * (len(result) > 1)}"
