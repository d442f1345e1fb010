"""`Inference`, the one result type of every test."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from robreg_core._inference import Band, Law, Resampling, TestedRow, equivalence_rule
from robreg_core._input import Floats, check_margin
from robreg_core._input.hypotheses import is_symmetric
from robreg_core.errors import InputError
from robreg_core.results._drawing import draw
from robreg_core.results._export import Exportable
from robreg_core.results._figures import Figure, Intervals, TrendLines
from robreg_core.results._findings import COLUMNS, COUNT_COLUMNS, Findings
from robreg_core.results._methods_section import methods_section
from robreg_core.results._notes import SIMULTANEOUS_NOTE, Note
from robreg_core.results._paper import Layout, paper_table
from robreg_core.results._picking import Row, position, positions
from robreg_core.results._plotting import new_axes
from robreg_core.results._report import printed_table
from robreg_core.results._saved import write
from robreg_core.results._table import Printable, PrintedTable

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

# A longer table prints only its ends.
_MOST_PRINTED, _END_ROWS = 200, 10
_NOT_SAVED = "needs the data, which a saved result does not hold; run the analysis again"


class Inference(Findings, Printable, Exportable):
    """An immutable table with a row per hypothesis.

    Each column is a 1-d array, also for a single row, or None where it does not apply.
    `result["Temp"]` and `result[0]` give one row, as an `Inference`; a list, a slice or a mask
    gives several. `row` gives plain numbers.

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
    null : float or ndarray
        The value of `estimate` under the null hypothesis, or each row's.
    margin : ndarray
        After `equivalence`, each row's low and high.
    confidence_level, alternative, adjust
        The options of the test.
    n : int
        The number of input rows used, each as often as its frequency weight says.
    n_clusters : int
        The number of clusters that they form.
    weight_type : str
        The type of their weights, if they had any.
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
        null: Floats | float = 0.0,
        law: Law | None = None,
        band: Band | None = None,
        confidence_level: float | None = None,
        alternative: str | None = None,
        adjust: str | None = None,
        n: int | None = None,
        n_clusters: int | None = None,
        weight_type: str | None = None,
        model: str = "",
        estimators: Sequence[str] = (),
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
            "weight_type": weight_type,
            "replicates": replicates,
            "skipped_rows": skipped_rows,
            "_model": model,
            "_estimators": estimators,
            "_law": law,
            "_band": band,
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

    def __getitem__(self, key: str | int | slice | ArrayLike) -> Inference:
        rows = positions(key, self.labels)  # type: ignore[arg-type]
        if isinstance(rows, slice) and range(len(self))[rows] == range(len(self)):
            return self
        # A procedure's other figures need all its rows.
        figures = {kind: own for kind, own in self._figures.items() if isinstance(own, TrendLines)}
        changes: dict[str, Any] = {"_figures": figures}
        for name in ("labels", "null", "margin", *COLUMNS):
            if isinstance(column := self.__dict__.get(name), np.ndarray):
                changes[name] = column[rows]
        if np.size(changes.get("null", ())) == 1:
            changes["null"] = changes["null"].item()
        if self.replicates is not None:
            changes["replicates"] = self.replicates[:, rows]
        if self._law and self._law.details is not None:
            changes["_law"] = self._law._replace(details=self._law.details[..., rows])
        return self._changed(changes)

    def _changed(self, changes: dict[str, Any], without: Sequence[str] = ()) -> Inference:
        state = self.__dict__ | changes
        result = object.__new__(type(self))
        result.__setstate__({name: state[name] for name in state if name not in without})
        return result

    def row(self, key: str | int | None = None) -> Row:
        """One row as plain numbers by column: `row["pvalue"]` or `row.pvalue`.

        Parameters
        ----------
        key : str or int, optional
            Its label or position. A result of one row needs none.
        """
        key = 0 if key is None and len(self) == 1 else key
        columns = self[position(key, self.labels)].to_dict()  # type: ignore[arg-type]
        return Row({name: value for name, (value,) in columns.items() if name != "labels"})

    def equivalence(
        self, margin: float | Mapping[str, float] | tuple[ArrayLike, ArrayLike]
    ) -> Inference:
        """Two one-sided tests that each row lies within a margin, by the law of its own test.

        Parameters
        ----------
        margin : float, dict or pair
            `(low, high)`, or m for `(-m, m)`, or a dict from each row's label to its m. Each side
            is a number, or one for each row. An infinite side makes it a test of non-inferiority.
            The margin bounds the quantity itself, whatever the result's `null` was.

        Returns
        -------
        Inference
            The same estimates, with the larger of the two p-values, and intervals at the level
            1 - 2 alpha: 90% for a result at 95%. An interval lies inside the margin just where p is
            at most alpha. The rows are not adjusted for one another.
        """
        law, ends = self._require_law(), check_margin(margin, self.labels)  # type: ignore[arg-type]
        if law.bounds[0] == 0 and is_symmetric(margin, self.labels.tolist()):
            raise InputError("a probability's margin must be a pair, such as (0.4, 0.6)")
        alpha = round(1 - (self.confidence_level or 0.95), 15) / (1 if self.margin is None else 2)
        if alpha >= 0.5:
            raise InputError("equivalence needs a result whose confidence_level is above 0.5")
        rows = [self._tested_row(law, j) for j in range(len(self))]
        changes: dict[str, Any] = equivalence_rule(rows, law, ends, alpha)
        changes |= {"margin": ends, "alternative": "equivalence", "adjust": None}
        changes |= {"confidence_level": round(1 - 2 * alpha, 15), "_figures": {}}
        changes["_notes"] = [note for note in self._notes if note != SIMULTANEOUS_NOTE]
        unused = ["statistic"] * bool(np.isnan(changes["statistic"]).all())
        return self._changed(changes, without=["pvalue_adjusted", "_band", "regions", *unused])

    def _require_law(self) -> Law:
        if self._law:
            return self._law
        if "equivalence" in self._unsaved:
            cause = f"that {_NOT_SAVED}"
        elif self.estimate is None or self.estimand.startswith("explanatory"):
            cause = "it has no signed estimate; test the contrasts that you care about"
        elif self.pvalue is None:
            cause = "it has intervals, and no test"
        elif self.estimand == "correlation":
            cause = "it holds only the test of independence; use bootstrap=True"
        else:
            cause = "it does not hold what that takes; run the analysis again, or use null="
        raise InputError(f"this result ({self.method}) has no test of equivalence: {cause}")

    def _tested_row(self, law: Law, j: int) -> TestedRow | None:
        assert self.estimate is not None
        if self.pvalue is not None and np.isnan(self.pvalue[j]):
            return None
        return TestedRow(
            law.name,
            float(self.estimate[j]),
            np.nan if self.se is None else float(self.se[j]),
            None if self.df is None else float(self.df[j]),
            np.empty(0) if self.replicates is None else self.replicates[:, j : j + 1],
            np.empty(0) if law.details is None else law.details[..., j],
        )

    def to_frame(self) -> pd.DataFrame:
        """The columns that apply, as a pandas table indexed by `labels`.

        In a comparison of groups the index is named by the `estimand`, which says what was taken
        from what. The table's `attrs` have that, the `groups`, and the options of the test.
        """
        import pandas as pd

        columns = self.to_dict()
        direction = self.estimand if self.groups else None
        frame = pd.DataFrame(columns, index=pd.Index(columns.pop("labels"), name=direction or None))
        kept = ("method", "estimand", "groups", "alternative", "confidence_level", "adjust")
        frame.attrs = {name: getattr(self, name) for name in kept}
        return frame

    def describe(self) -> str:
        """The sentences of a methods section, as one paragraph of plain text."""
        return methods_section(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Keep the result as JSON, with its replicates and without the data, for `load`.

        Parameters
        ----------
        path : str or path
            A file that is there already is replaced, but only once the new one is complete.
        """
        write(self, path)

    def plot(self, ax: Axes | None = None, *, kind: str | None = None) -> Axes:
        """Draw the result with Matplotlib, and return the axes.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw. By default, on a new figure.
        kind : str, optional
            One of `plot_kinds`; the first by default.
        """
        if kind in self._unsaved:
            raise InputError(f"kind={kind!r} {_NOT_SAVED}, or draw one of {self.plot_kinds}")
        if kind is not None and kind not in self.plot_kinds:
            raise InputError(f"kind must be one of {self.plot_kinds}, not {kind!r}")
        if not len(self):
            raise InputError("this result has no rows to draw")
        ax = new_axes(ax)
        draw(self._figures.get(kind or self.plot_kinds[0], Intervals()), self, ax)
        return ax

    @property
    def plot_kinds(self) -> tuple[str, ...]:
        """The figures that `plot` can draw. `"intervals"` shows the table's own rows."""
        return tuple(dict.fromkeys([*self._figures, "intervals"]))

    def _paper_tables(self, layout: Layout) -> list[PrintedTable]:
        return [paper_table(self, layout)]

    def _table(self) -> PrintedTable:
        if len(self) <= _MOST_PRINTED:
            return printed_table(self)
        table = printed_table(self[[*range(_END_ROWS), *range(-_END_ROWS, 0)]])
        rows = [*table.rows[:_END_ROWS], ["..."] * len(table.header), *table.rows[_END_ROWS:]]
        count = f"{len(self):,} rows in all; to_frame() has every one."
        return table._replace(rows=rows, notes=[count, *table.notes])
