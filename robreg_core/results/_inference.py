"""`Inference`, the one result type of every test."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from robreg_core._inference import Resampling
from robreg_core._input import Floats
from robreg_core.errors import InputError
from robreg_core.results._drawing import draw
from robreg_core.results._figures import Figure, Intervals
from robreg_core.results._findings import COLUMNS, COUNT_COLUMNS, Findings
from robreg_core.results._notes import Note
from robreg_core.results._plotting import new_axes
from robreg_core.results._report import describe
from robreg_core.results._table import Printable, PrintedTable

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


class UnknownRowError(InputError, KeyError):
    """A result has no row with that label."""

    __str__ = InputError.__str__


class Inference(Findings, Printable):
    """An immutable table with a row per hypothesis.

    Each column is a 1-d array, also for a single row, or None where it does not apply.
    `result["Temp"]` and `result[0]` give one row, as an `Inference`.

    Attributes
    ----------
    method : str
        The name of the procedure.
    labels : ndarray of str
        What each row is about.
    estimate, se : ndarray
        The estimate and its standard error. A difference is first group minus second.
    ci_low, ci_high : ndarray
        The confidence limits. One is infinite, or at its natural bound, in a one-sided test.
    statistic, df, df_den : ndarray
        The test statistic and its degrees of freedom.
    pvalue, pvalue_adjusted : ndarray
        The p-value of the row alone, and adjusted for all the rows.
    effect_size : ndarray
        The explanatory effect size: 0.15, 0.35 and 0.5 count as small, medium and large.
    estimate_1, estimate_2, n_1, n_2 : ndarray
        The two groups' own estimates and sizes.
    at : ndarray
        The design points, with a column per predictor if there are several.
    groups : tuple of str
        The names of the groups, in order.
    estimand : str
        What `estimate` measures, in words.
    null : float
        The value of `estimate` under the null hypothesis.
    confidence_level, alternative, adjust
        The options of the test.
    n : int
        The number of input rows used, each as often as its frequency weight says.
    n_clusters : int
        The number of clusters that they form.
    replicates : ndarray
        For a resampling method, n_resamples x rows, with NaN for a failed resample. For the
        bootstrap-t they are values of the centred test statistic.
    skipped_rows : ndarray
        The input rows that a skipped correlation left out as outliers.
    """

    _figures: Mapping[str, Figure]

    def __init__(
        self,
        method: str,
        labels: Sequence[str],
        *,
        groups: Sequence[str] = (),
        estimand: str = "",
        null: float = 0.0,
        confidence_level: float | None = None,
        alternative: str | None = None,
        adjust: str | None = None,
        n: int | None = None,
        n_clusters: int | None = None,
        dropped: Mapping[str, int] | None = None,
        replicates: Floats | None = None,
        resampling: Resampling | None = None,
        skipped_rows: NDArray[np.int64] | None = None,
        notes: Sequence[Note] = (),
        figures: Mapping[str, Figure] | None = None,
        **columns: ArrayLike | None,
    ) -> None:
        state: dict[str, Any] = {
            "method": method,
            "labels": np.array(labels, dtype=object),
            "groups": tuple(groups),
            "estimand": estimand,
            "null": null,
            "confidence_level": confidence_level,
            "alternative": alternative,
            "adjust": adjust,
            "n": n,
            "n_clusters": n_clusters,
            "replicates": replicates,
            "skipped_rows": skipped_rows,
            "_dropped": {reason: int(count) for reason, count in (dropped or {}).items() if count},
            "_resampling": resampling,
            "_notes": notes,
            "_figures": figures or {},
        }
        rows = len(labels)
        for name, value in columns.items():
            if name not in COLUMNS:
                raise TypeError(f"Inference has no column {name!r}")
            if value is not None:
                dtype = np.int64 if name in COUNT_COLUMNS else np.float64
                column = np.array(value, dtype, ndmin=1)
                if column.ndim == 2 and column.shape[1] == 1:
                    column = column[:, 0]
                state[name] = column if len(column) == rows else np.full(rows, column)
        self.__setstate__(state)

    def resample_rows(self, b: int) -> tuple[NDArray[np.int64], ...]:
        """For each group, the input row numbers behind replicate `b`, drawn again from the seed."""
        if self._resampling is None:
            raise InputError(f"nothing was resampled for this result ({self.method})")
        return self._resampling.resample_rows(b)

    def __iter__(self) -> Iterator[Inference]:
        return (self[row] for row in range(len(self)))

    def __contains__(self, label: object) -> bool:
        return label in self.labels.tolist()

    def __getitem__(self, key: str | int) -> Inference:
        labels = self.labels.tolist()
        if isinstance(key, str) and key in labels:
            row = labels.index(key)
        elif isinstance(key, int | np.integer) and -len(labels) <= key < len(labels):
            row = key % len(labels)
        else:
            raise UnknownRowError(f"there is no row {key!r}; give a position or one of {labels}")
        if len(labels) == 1:
            return self
        # A procedure's own figures need all its rows.
        state = {**self.__dict__, "_figures": {}}
        for name in state.keys() & {"labels", *COLUMNS}:
            state[name] = state[name][row : row + 1]
        if self.replicates is not None:
            state["replicates"] = self.replicates[:, row : row + 1]
        picked = object.__new__(Inference)
        picked.__setstate__(state)
        return picked

    def to_frame(self) -> pd.DataFrame:
        """The columns that apply, as a pandas table indexed by `labels`."""
        import pandas as pd

        columns = self.to_dict()
        return pd.DataFrame(columns, index=pd.Index(columns.pop("labels")))

    def plot(self, ax: Axes | None = None, *, kind: str | None = None) -> Axes:
        """Draw the result with Matplotlib, and return the axes.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw. By default, on a new figure.
        kind : str, optional
            One of `plot_kinds`; the first by default.
        """
        if kind is not None and kind not in self.plot_kinds:
            raise InputError(f"kind must be one of {self.plot_kinds}, not {kind!r}")
        ax = new_axes(ax)
        draw(self._figures.get(kind or self.plot_kinds[0], Intervals()), self, ax)
        return ax

    @property
    def plot_kinds(self) -> tuple[str, ...]:
        """The figures that `plot` can draw. `"intervals"` shows the table's own rows."""
        return tuple(dict.fromkeys([*self._figures, "intervals"]))

    def _table(self) -> PrintedTable:
        return describe(self)
