"""The result of a simulation study: its measures and their Monte Carlo errors."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from robreg_core._input import Floats, check_choice, check_integer
from robreg_core.errors import InputError
from robreg_core.results._table import Printable, PrintedTable, format_number
from robreg_core.simulate._runs import Runs

if TYPE_CHECKING:
    import pandas as pd

ROW_MEASURES = ("rejection_rate", "coverage", "ci_width", "mean_estimate", "bias", "mse")
JOINT_MEASURES = ("any_rejection_rate", "all_rejection_rate", "joint_coverage")
Z_95 = 1.96
"""The half-width of a 95% Monte Carlo interval, in standard errors."""

# Bootstrap p-values are multiples of 1 / B, and may equal alpha but for rounding.
_ALPHA_ROUNDING = 1e-12


class Measure(NamedTuple):
    """A value for each result row, and its Monte Carlo standard error."""

    value: Floats
    se: Floats


@dataclass(frozen=True, eq=False, repr=False)
class Study(Printable):
    """What `run` measured. Failed runs are counted, and left out of every measure.

    Each measure has a twin ending in `_se`, its Monte Carlo standard error. Both are None where
    the procedure does not give what the measure needs.

    Attributes
    ----------
    labels : tuple of str
        The rows of the procedure's result. A row that some runs lack is measured on the others.
    rejection_rate : ndarray
        For each row, the share of runs with p <= `alpha`: the level or the power. It uses the
        adjusted p-value if there is one.
    any_rejection_rate, all_rejection_rate : float
        The share of runs in which any row, or every row, was rejected.
    coverage, ci_width : ndarray
        How often the interval held the true value, and its mean width.
    joint_coverage : float
        How often all the intervals held theirs.
    mean_estimate, bias, mse : ndarray
        The mean of the estimate, of its error and of its squared error.
    n_replications, n_failed : int
        The runs made, and those in which the procedure raised an error or gave only NaN.
    failures, warnings : dict
        How many runs failed with each message, and gave each kind of warning.
    outcomes : dict of ndarray
        Each run's `estimate`, `pvalue`, `pvalue_adjusted`, `ci_low`, `ci_high` and `truth`, as far
        as they exist: runs x rows, with NaN for failed runs.
    seed : int
        Pass it as `rng` to repeat the study.
    cpu_seconds : float
        The processor time of all the runs, wherever and whenever they were made.
    """

    procedure: str
    labels: tuple[str, ...]
    alpha: float
    seed: int
    n_replications: int
    n_failed: int
    failures: Mapping[str, int]
    warnings: Mapping[str, int]
    outcomes: Mapping[str, Floats] = field(repr=False)
    cpu_seconds: float
    rejection_rate: Floats | None = None
    rejection_rate_se: Floats | None = None
    coverage: Floats | None = None
    coverage_se: Floats | None = None
    ci_width: Floats | None = None
    ci_width_se: Floats | None = None
    mean_estimate: Floats | None = None
    mean_estimate_se: Floats | None = None
    bias: Floats | None = None
    bias_se: Floats | None = None
    mse: Floats | None = None
    mse_se: Floats | None = None
    any_rejection_rate: float | None = None
    any_rejection_rate_se: float | None = None
    all_rejection_rate: float | None = None
    all_rejection_rate_se: float | None = None
    joint_coverage: float | None = None
    joint_coverage_se: float | None = None

    def relative_efficiency(self, baseline: Study) -> Measure:
        """MSE(baseline) / MSE(this study) for each row; above 1, this procedure is the better.

        Studies with one seed and one length are paired run by run. On one design they saw the
        same data, which makes the ratio far more precise.
        """
        if self.mse is None or baseline.mse is None or self.mse.shape != baseline.mse.shape:
            raise InputError(
                "relative efficiency needs two studies with the same rows, and an MSE in both"
            )
        rows = list(range(len(self.labels)))
        if set(self.labels) == set(baseline.labels) and len(set(self.labels)) == len(rows):
            rows = [baseline.labels.index(label) for label in self.labels]
        theirs, ours = _errors(baseline.outcomes)[:, rows] ** 2, _errors(self.outcomes) ** 2
        with np.errstate(divide="ignore", invalid="ignore"):
            ratio = baseline.mse[rows] / self.mse
            theirs, ours = theirs / baseline.mse[rows], ours / self.mse
            if self.seed == baseline.seed and len(ours) == len(theirs):
                return Measure(ratio, ratio * mean_of(theirs - ours).se)
            return Measure(ratio, ratio * np.hypot(mean_of(theirs).se, mean_of(ours).se))

    def to_dict(self) -> dict[str, Any]:
        """The columns of `to_frame`."""
        columns: dict[str, Any] = {"row": list(self.labels)}
        for measure in (*ROW_MEASURES, *JOINT_MEASURES):
            if getattr(self, measure) is not None:
                columns |= {name: getattr(self, name) for name in (measure, f"{measure}_se")}
        return columns | {"n_replications": self.n_replications, "n_failed": self.n_failed}

    def to_frame(self) -> pd.DataFrame:
        """A table with a line for each row of the procedure's result."""
        import pandas as pd

        return pd.DataFrame(self.to_dict())

    def _table(self) -> PrintedTable:
        shown = [name for name in ROW_MEASURES if getattr(self, name) is not None]
        columns = [map(with_error, getattr(self, m), getattr(self, f"{m}_se")) for m in shown]
        rows = list(zip(self.labels, *columns, strict=True))
        notes = [
            f"{name}: {with_error(getattr(self, name), getattr(self, f'{name}_se'))}"
            for name in JOINT_MEASURES
            if getattr(self, name) is not None and len(self.labels) > 1
        ]
        level = f" Rejection at p <= {self.alpha:g}." if self.rejection_rate is not None else ""
        notes.append(f"Monte Carlo standard errors in brackets.{level}")
        commonest = Counter(self.failures).most_common(3)
        notes += [f"{count} failed: {cause}" for cause, count in commonest]
        notes += [f"{count} gave a {kind}." for kind, count in self.warnings.items()]
        heading = [
            f"Simulation of {self.procedure}",
            f"{self.n_replications} runs, {self.n_failed} failed, seed {self.seed}",
        ]
        return PrintedTable(heading, ["", *shown], rows, notes)


def row_index(labels: Sequence[str], row: int | str) -> int:
    if isinstance(row, str):
        return labels.index(check_choice("row", row, labels))
    return check_integer("row", row, -len(labels), len(labels) - 1) % len(labels)


def with_error(value: float, se: float) -> str:
    return f"{format_number(value)} ({se:.2g})" if np.isfinite(se) else format_number(value)


def mean_of(values: Floats) -> Measure:
    """The mean of each column without its NaNs, and its standard error."""
    count = np.count_nonzero(~np.isnan(values), axis=0)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        mean = np.nansum(values, axis=0) / count
        squares = np.nansum((values - mean) ** 2, axis=0)
        se = np.sqrt(squares / (count * (count - 1)))
    return Measure(mean, np.where(np.isfinite(mean), se, np.nan))


def rate_of(events: Floats) -> Measure:
    """The share of ones in each column without its NaNs, and its binomial standard error."""
    rate = mean_of(events).value
    return Measure(rate, binomial_se(rate, np.count_nonzero(~np.isnan(events), axis=0)))


def binomial_se(rate: Floats, runs: ArrayLike) -> Floats:
    return np.asarray(np.sqrt(rate * (1 - rate) / np.maximum(runs, 1)))


def rejections(outcomes: Mapping[str, Floats], alpha: float) -> Floats | None:
    """Runs x rows: 1 for a rejection, 0 for none and NaN for no test."""
    pvalues = outcomes.get("pvalue_adjusted", outcomes.get("pvalue"))
    if pvalues is None:
        return None
    return np.where(np.isnan(pvalues), np.nan, pvalues <= alpha * (1 + _ALPHA_ROUNDING))


def _errors(outcomes: Mapping[str, Floats]) -> Floats:
    return outcomes["estimate"] - outcomes["truth"]


@np.errstate(over="ignore", invalid="ignore")  # a measure of huge values is shown as infinite
def summarize(runs: Runs, procedure: str, seed: int, alpha: float) -> Study:
    outcomes = runs.values
    measures: dict[str, Measure] = {}
    if (rejected := rejections(outcomes, alpha)) is not None:
        measures["rejection_rate"] = rate_of(rejected)
        measures["any_rejection_rate"] = rate_of(np.fmax.reduce(rejected, axis=1))
        measures["all_rejection_rate"] = rate_of(np.fmin.reduce(rejected, axis=1))
    if "estimate" in outcomes:
        measures["mean_estimate"] = mean_of(outcomes["estimate"])
        if "truth" in outcomes:
            measures["bias"] = mean_of(_errors(outcomes))
            measures["mse"] = mean_of(_errors(outcomes) ** 2)
    if "ci_low" in outcomes and "ci_high" in outcomes:
        low, high = outcomes["ci_low"], outcomes["ci_high"]
        measures["ci_width"] = mean_of(high - low)
        if (truth := outcomes.get("truth")) is not None:
            unknown = np.isnan(low) | np.isnan(high) | np.isnan(truth)
            covered = np.where(unknown, np.nan, (low <= truth) & (truth <= high))
            measures["coverage"] = rate_of(covered)
            measures["joint_coverage"] = rate_of(np.fmin.reduce(covered, axis=1))

    fields: dict[str, Any] = {}
    for name, measure in measures.items():
        value, se = map(float, measure) if name in JOINT_MEASURES else measure
        fields |= {name: value, f"{name}_se": se}
    for array in (*outcomes.values(), *fields.values()):
        if isinstance(array, np.ndarray):
            array.setflags(write=False)
    failures = Counter(cause for _, cause in sorted(runs.failures.items()))
    warnings = Counter(kind for _, kinds in sorted(runs.warnings.items()) for kind in kinds)
    return Study(
        procedure=procedure,
        labels=runs.labels,
        alpha=alpha,
        seed=seed,
        n_replications=runs.count,
        n_failed=len(runs.failures),
        failures=dict(failures),
        warnings=dict(warnings),
        outcomes=outcomes,
        cpu_seconds=runs.cpu_seconds,
        **fields,
    )
