"""Many studies at once, with a tidy table and a plot."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from robreg_core._input import Rng, check_choice
from robreg_core.errors import InputError
from robreg_core.results._plotting import (
    REFERENCE,
    add_legend,
    group_style,
    label_axes,
    label_columns,
    new_axes,
)
from robreg_core.results._table import Printable, PrintedTable
from robreg_core.simulate._design import Design
from robreg_core.simulate._job import Job, PathLike
from robreg_core.simulate._runner import CheckpointFolder
from robreg_core.simulate._session import Session
from robreg_core.simulate._study import (
    JOINT_MEASURES,
    ROW_MEASURES,
    Z_95,
    Study,
    row_index,
    with_error,
)
from robreg_core.simulate._trial import Trial

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

_DESIGN_FIELDS = frozenset(field.name for field in dataclasses.fields(Design))
_MEASURES = (*ROW_MEASURES, "relative_efficiency", *JOINT_MEASURES)
_OWN_COLUMNS = {"row", "n_failed", *_MEASURES, *(f"{name}_se" for name in _MEASURES)}


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Grid(Printable):
    """The studies of a grid.

    Attributes
    ----------
    cells : tuple of dict
        For each study, the label of each factor.
    studies : tuple of Study
    """

    cells: tuple[dict[str, Any], ...]
    studies: tuple[Study, ...]
    baseline: Mapping[str, Any] | None = None

    def study(self, **labels: Any) -> Study:
        """The one study with these labels, as in `study(estimator="rank", n=30)`."""
        for name in labels:
            check_choice("a factor", name, list(self.cells[0]))
        wanted = {name: _label(value) for name, value in labels.items()}
        pairs = zip(self.cells, self.studies, strict=True)
        found = [study for cell, study in pairs if wanted.items() <= cell.items()]
        if len(found) != 1:
            raise InputError(f"{len(found)} studies have the labels {labels}, not one")
        return found[0]

    def to_frame(self) -> pd.DataFrame:
        """A line for each study and result row, with a column for each factor and measure.

        A factor that is named like another column, such as `bias`, stands as `bias_factor`.
        """
        import pandas as pd

        frames = []
        for cell, study in zip(self.cells, self.studies, strict=True):
            columns = {_column(name): label for name, label in cell.items()} | study.to_dict()
            if self.baseline:
                ratio, se = study.relative_efficiency(self.study(**cell | dict(self.baseline)))
                columns |= {"relative_efficiency": ratio, "relative_efficiency_se": se}
            frames.append(pd.DataFrame(columns))
        return pd.concat(frames, ignore_index=True)

    def plot(
        self,
        measure: str | None = None,
        *,
        x: str | None = None,
        row: int | str = -1,
        ax: Axes | None = None,
    ) -> Axes:
        """Draw a measure, with 95% Monte Carlo intervals, against one factor.

        Parameters
        ----------
        measure : str, optional
            A column of `to_frame`. By default the rejection rate, or else the MSE.
        x : str, optional
            The factor along the axis, by default the first. The others get a line each.
        row : int or str
            The result row, by position or label. The last is the slope, with one predictor.
        ax : Axes, optional
        """
        frame = self.to_frame()
        measured = [name for name in _MEASURES if name in frame]
        if not measured:
            raise InputError("there is nothing to draw: no estimate, p-value or whole interval")
        usual = [name for name in ("rejection_rate", "mse") if name in measured]
        measure = check_choice("measure", measure or (usual + measured)[0], measured)
        factors = list(self.cells[0])
        x = check_choice("x", x or factors[0], factors)
        starts = np.cumsum([0, *(len(study.labels) for study in self.studies)])[:-1]
        frame = frame.iloc[starts + [row_index(study.labels, row) for study in self.studies]]
        ticks = list(dict.fromkeys(cell[x] for cell in self.cells))
        x = _column(x)
        others = [name for name in map(_column, factors) if name != x and frame[name].nunique() > 1]
        numeric = all(isinstance(tick, Real) and not isinstance(tick, bool) for tick in ticks)

        ax = new_axes(ax)
        lines = list(frame.groupby(others, sort=False)) if others else [((), frame)]
        entries = []
        for index, (labels, part) in enumerate(lines):
            shift = 0.4 * ((index + 0.5) / len(lines) - 0.5)
            part = part.sort_values(x) if numeric else part
            places = part[x] if numeric else [ticks.index(tick) + shift for tick in part[x]]
            style = group_style(index)
            drawn = style.points | style.line if numeric else style.points
            bars = ax.errorbar(places, part[measure], Z_95 * part[f"{measure}_se"], **drawn)
            entries.append((bars, ", ".join(map(str, labels))))
        if not numeric:
            label_columns(ax, ticks)
        if measure.endswith("rejection_rate"):
            for alpha in {study.alpha for study in self.studies}:
                ax.axhline(alpha, **REFERENCE)
        if others:
            add_legend(ax, entries, ", ".join(others), beside=True)
        of_row = measure not in JOINT_MEASURES and frame["row"].nunique() == 1
        title = f"Row: {frame['row'].iloc[0]}" if of_row else ""
        label_axes(ax, x, measure.replace("_", " ").replace("mse", "MSE"), title)
        return ax

    def _table(self) -> PrintedTable:
        frame, factors = self.to_frame(), list(map(_column, self.cells[0]))
        wanted = ("rejection_rate", "coverage", "bias", "mse", "relative_efficiency")
        shown = [name for name in wanted if name in frame]
        shown = shown or [name for name in ("mean_estimate", "ci_width") if name in frame][:1]
        rows = [
            [
                *(str(line[name]) for name in (*factors, "row")),
                *(with_error(line[name], line[f"{name}_se"]) for name in shown),
                str(line["n_failed"]),
            ]
            for line in frame.to_dict("records")
        ]
        first = self.studies[0]
        heading = f"{len(self.studies)} studies of {first.n_replications} runs, seed {first.seed}"
        note = "Monte Carlo standard errors in brackets. to_frame() has every measure."
        return PrintedTable([heading], [*factors, "row", *shown, "failed"], rows, [note])


def grid(
    design: Any,
    procedure: Any,
    *,
    over: Mapping[str, Iterable[Any]] | None = None,
    baseline: Mapping[str, Any] | None = None,
    n_replications: int = 1000,
    rng: Rng = None,
    alpha: float | None = None,
    truth: Any = None,
    executor: Executor | None = None,
    workers: int | None = None,
    checkpoint: PathLike | None = None,
    progress: bool | None = None,
    **options: Any,
) -> Grid:
    """Run a study for every combination of designs, procedures and options.

    All studies share one seed, so procedures are compared on the same data sets.

    Parameters
    ----------
    design, procedure
        As in `run`: one, a list, or a dict from labels to them.
    over : dict
        For each further factor, a list of values or a dict from labels to values. A field of
        `Design` varies the design; any other name is an option of the procedure.
    baseline : dict, optional
        Such as `{"estimator": "ols"}`. It adds each study's efficiency relative to the study that
        has these labels and otherwise its own.
    checkpoint : path, optional
        A folder, which gets a file for each study.
    n_replications, rng, alpha, truth, executor, workers, progress, **options
        As in `run`.

    Returns
    -------
    Grid

    Examples
    --------
    >>> over = {"n": [20, 40], "estimator": ["ols", "rank"]}
    >>> grid(Design(20), rr.fit, over=over, n_replications=100, rng=1).to_frame().shape[0]
    8
    """
    fixed, factors = dict(options), {}
    for name, value in (("design", design), ("procedure", procedure)):
        if isinstance(value, Mapping | list | tuple):
            factors[name] = _levels(name, value)
        else:
            fixed[name] = value
    for name, values in _by_factor("over", over).items():
        if name in fixed or name in factors:
            raise InputError(f"{name} is given twice: in over, and as an argument")
        factors[name] = _levels(name, values)
    if not factors:
        raise InputError('a grid needs something to vary, such as over={"n": [20, 40]}')
    for name, value in _by_factor("baseline", baseline).items():
        if _label(value) not in factors[check_choice("a factor of baseline", name, factors)]:
            raise InputError(f"baseline {name} must be one of {list(factors[name])}, not {value!r}")

    folder = CheckpointFolder(checkpoint, rng)
    combinations = itertools.product(*factors.values())
    cells = tuple(dict(zip(factors, labels, strict=True)) for labels in combinations)
    jobs = []
    for cell in cells:
        trial = _trial(fixed, {name: factors[name][label] for name, label in cell.items()}, truth)
        file = folder.file(trial, str(sorted(cell.items())))
        jobs.append(Job(trial, n_replications, folder.seed, file))
    with Session(alpha, executor, workers, progress) as session:
        return Grid(cells, tuple(session.complete(jobs)), baseline)


def _column(factor: str) -> str:
    return f"{factor}_factor" if factor in _OWN_COLUMNS else factor


def _trial(fixed: dict[str, Any], varied: dict[str, Any], truth: Any) -> Trial:
    changes = {name: value for name, value in varied.items() if name in _DESIGN_FIELDS}
    options = fixed | {name: value for name, value in varied.items() if name not in changes}
    design, procedure = options.pop("design"), options.pop("procedure")
    if changes and not isinstance(design, Design):
        raise InputError(f"over can vary {', '.join(changes)} only in a Design")
    return Trial(design.replace(**changes) if changes else design, procedure, options, truth)


def _by_factor(argument: str, given: Any) -> Mapping[str, Any]:
    if not isinstance(given, Mapping | None):
        raise InputError(f"{argument} must be a dict with a key for each factor, got {given!r}")
    return given or {}


def _label(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    return value if isinstance(value, str | Real) else getattr(value, "__name__", str(value))


def _levels(name: str, values: Any) -> dict[Any, Any]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InputError(f"over[{name!r}] must be a list of values, not {values!r}")
    pairs = list(values.items()) if isinstance(values, Mapping) else [(v, v) for v in values]
    levels = {_label(key): value for key, value in pairs}
    if not levels:
        raise InputError(f"{name} has no values")
    # A default repr holds an address, so it would not find its checkpoint again.
    if len(levels) < len(pairs) or any(" at 0x" in str(label) for label in levels):
        raise InputError(f"the values of {name} need names of their own: give a dict of them")
    return levels
