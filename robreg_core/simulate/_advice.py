"""Which test of two slopes can be trusted on data like the user's."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from robreg_core import _core
from robreg_core._input import (
    Floats,
    Mask,
    RegressionData,
    Rng,
    Rows,
    check_integer,
    check_number,
    read_grouped_regression,
    require_rows,
    seed_of,
)
from robreg_core.errors import InputError
from robreg_core.estimators import OLS, Estimator, resolve_estimator
from robreg_core.regression import compare_slopes, fit
from robreg_core.regression._default import choose_estimator
from robreg_core.results import Inference
from robreg_core.results._plotting import (
    REFERENCE,
    add_legend,
    group_style,
    label_axes,
    new_axes,
)
from robreg_core.results._table import Printable, PrintedTable, dropped_note
from robreg_core.simulate._data_model import DataModel, build_model
from robreg_core.simulate._job import Job
from robreg_core.simulate._session import Session, level_of
from robreg_core.simulate._structure import listed
from robreg_core.simulate._study import Z_95, Study, binomial_se
from robreg_core.simulate._trial import Trial

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

CLASSICAL = "classical_ols"
CANDIDATES = (None, "theil_sen", "theil_sen_hd", "rank", "mm", "ols")

_LEVEL_LIMIT = 1.5  # times the nominal level: Bradley's liberal criterion
_LEAST_ROWS = 10
_HIGHEST_CONFIDENCE = 0.99  # runs and resamples each grow as 1 / alpha
_MOST_FAILED = 0.05
# Runs and resamples. At 5% these counts of resamples make a percentile interval's ends exact.
_QUICK_EFFORT = (1000, 399)
_SLOW_EFFORT = (300, 199)


@dataclass(frozen=True, eq=False, repr=False)
class Advice(Printable):
    """The result of `advise`. The arrays have an element for each method.

    Attributes
    ----------
    recommended : str, Estimator, function or None
        The most powerful estimator that holds its level, if any does, to pass as `estimator=`.
    default : str or None
        The method that `compare_slopes` chooses for these data, if it is among `methods`.
    methods : tuple of str
        Estimators of `compare_slopes`, and for comparison `"classical_ols"`.
    level, level_se : ndarray
        The rate of rejection with equal slopes, and its Monte Carlo error.
    power, power_se : ndarray
        The rate of rejection when the slopes differ by `difference`.
    holds_level : ndarray of bool
        Whether the level is at most 1.5 `alpha`, with at most 5% of the runs failed.
    n_replications, n_failed : ndarray
        The runs with equal slopes, and how many of them failed.
    """

    recommended: Any
    methods: tuple[str, ...]
    level: Floats
    level_se: Floats
    power: Floats
    power_se: Floats
    holds_level: Mask
    n_replications: Rows
    n_failed: Rows
    difference: float
    alpha: float
    seed: int
    n_dropped: int
    _heading: tuple[str, ...]
    _notes: tuple[str, ...]
    _titles: tuple[str, ...]
    default: str | None = None

    @property
    def _best(self) -> str | None:
        return None if self.recommended is None else _name(self.recommended)

    def to_dict(self) -> dict[str, NDArray[Any]]:
        """The columns of `to_frame`."""
        names = ("level", "level_se", "power", "power_se", "holds_level")
        return {
            "method": np.array(self.methods),
            **{name: getattr(self, name) for name in names},
            "recommended": np.array([method == self._best for method in self.methods]),
            "n_replications": self.n_replications,
            "n_failed": self.n_failed,
        }

    def to_frame(self) -> pd.DataFrame:
        """A table with a line for each method."""
        import pandas as pd

        return pd.DataFrame(self.to_dict())

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw each method's power against its level. Those right of the line are not trusted."""
        ax = new_axes(ax)
        entries = []
        for j, method in enumerate(self.methods):
            margins: dict[str, Any] = {
                "xerr": Z_95 * self.level_se[j],
                "yerr": Z_95 * self.power_se[j],
            }
            style = group_style(j).points
            bars = ax.errorbar(self.level[j], self.power[j], **margins, **style)
            entries.append((bars, self._titles[j] + " (recommended)" * (method == self._best)))
        ax.set_xlim(0, 1.1 * max(ax.get_xlim()[1], _LEVEL_LIMIT * self.alpha))
        limit = ax.axvline(_LEVEL_LIMIT * self.alpha, **REFERENCE)
        add_legend(ax, [*entries, (limit, "highest level accepted")], beside=True)
        label_axes(ax, "actual level", f"power at a difference of {self.difference:g}")
        return ax

    def _verdict(self, j: int) -> str:
        if self.n_failed[j] > _MOST_FAILED * self.n_replications[j]:
            return "fails on such data"
        if not self.holds_level[j]:
            return "rejects too often"
        return "recommended" if self.methods[j] == self._best else "holds its level"

    def _table(self) -> PrintedTable:
        rows = [
            [
                method + " (default)" * (method == self.default),
                f"{self.level[j]:.3f} ({self.level_se[j]:.3f})",
                f"{self.power[j]:.2f} ({self.power_se[j]:.2f})",
                str(self.n_replications[j]),
                str(self.n_failed[j]),
                self._verdict(j),
            ]
            for j, method in enumerate(self.methods)
        ]
        if self.recommended is not None:
            shown = repr(self._best) if isinstance(self.recommended, str) else self._best
            answer = f"Use compare_slopes(..., estimator={shown})."
        elif self.holds_level[-1]:
            answer = (
                "Only the classical test holds its level: the interaction's row in "
                'fit("y ~ x * group", data, estimator="ols").infer(method="asymptotic").'
            )
        else:
            answer = "No method holds its level on data like these."
        header = ["", "level", "power", "runs", "failed", ""]
        return PrintedTable(self._heading, header, rows, (answer, *self._notes))


def advise(
    x: Any,
    y: Any = None,
    *,
    data: Any = None,
    group: Any = None,
    levels: Sequence[Any] | None = None,
    difference: float | None = None,
    estimators: Sequence[Any] = CANDIDATES,
    confidence_level: float = 0.95,
    n_replications: int | None = None,
    n_resamples: int | None = None,
    nan_policy: str = "omit",
    rng: Rng = None,
    executor: Executor | None = None,
    workers: int | None = None,
    progress: bool | None = None,
) -> Advice:
    """Find out which test of two groups' slopes can be trusted on data like these.

    It builds a model that keeps the data's predictor values, skewness, tails, ties and variance
    pattern, and simulates each method with equal slopes and with a stated difference. No test is
    applied to the data themselves, so the advice cannot be used to shop for a p-value.

    Parameters
    ----------
    x, y : arrays, or a formula and a table
        One predictor and the outcome. The table may also be given as `data`.
    group : str or array
        Two independent groups, of at least 10 rows each.
    levels : pair, optional
        Picks and orders the groups.
    difference : float, optional
        The first group's slope minus the second's, at which power is measured. By default it is
        one that an efficient test would detect about 80% of the time.
    estimators : sequence
        The candidates, as in `compare_slopes`; None is its choice for these data. Classical least
        squares is always added for comparison.
    confidence_level : float
        At most 0.99. The tests have the level 1 - `confidence_level`.
    n_replications, n_resamples : int, optional
        By default 1000 runs of 399 resamples, and 300 of 199 for slow estimators such as `lts`.
        Both grow in proportion at levels below 0.05.
    nan_policy, rng, executor, workers, progress
        As in `compare_slopes` and `simulate.run`.

    Returns
    -------
    Advice

    Examples
    --------
    >>> gas = rr.datasets.load("whiteside")
    >>> advice = rr.advise("Gas ~ Temp", gas, group="Insul", estimators=["rank", "ols"], rng=1)
    >>> advice.methods
    ('rank', 'ols', 'classical_ols')
    """
    check_number("confidence_level", confidence_level, 0, _HIGHEST_CONFIDENCE, "(]")
    alpha, seed = level_of({"confidence_level": confidence_level}, None), seed_of(rng)
    if difference is not None and check_number("difference", difference) == 0:
        raise InputError("difference must not be 0: it is the effect at which power is measured")
    observed = read_grouped_regression(x, y, group, data=data, levels=levels, nan_policy=nan_policy)
    if len(observed.predictors.names) != 1:
        raise InputError(f"advise takes one predictor, not {list(observed.predictors.names)}")
    for each in observed.groups:
        require_rows(len(each.y), _LEAST_ROWS, f"group {each.label!r}", observed.dropped)
    default = choose_estimator(None, observed, for_slope=True).estimator
    candidates = _named(estimators, default)
    model = build_model(observed.groups, observed.predictors.names[0])
    difference = model.detectable_difference() if difference is None else float(difference)

    jobs: dict[tuple[str, bool], Job] = {}
    for name, estimator in candidates.items():
        resolved = OLS() if name == CLASSICAL else resolve_estimator(estimator)
        quick = resolved.is_quick and not (model.rounding and _is_exact(resolved, observed))
        runs, resamples = _effort(alpha, n_replications, n_resamples, quick=quick)
        options = {"confidence_level": confidence_level}
        procedure: Any = classical_slopes_test
        if name != CLASSICAL:
            procedure = compare_slopes
            options |= {"estimator": estimator, "n_resamples": resamples}
        # Without rounding, a difference in slopes only moves an equivariant estimator's interval.
        only_moves = model.rounding is None and resolved.is_equivariant
        for differs in (False,) if only_moves else (False, True):
            trial = Trial(
                model.with_difference(difference) if differs else model, procedure, options
            )
            # A power needs less precision than a level, which is compared with a limit.
            count = (runs + 1) // 2 if differs and model.rounding is not None else runs
            jobs[name, differs] = Job(trial, count, seed, may_fail=True)
    with Session(alpha, executor, workers, progress) as session:
        studies = session.complete(list(jobs.values()))
    by_case = dict(zip(jobs, studies, strict=True))

    equal = [by_case[name, False] for name in candidates]
    level, power = np.transpose(
        [_rates(model, by_case[n, False], by_case.get((n, True)), difference) for n in candidates]
    )
    n_runs = np.array([study.n_replications for study in equal])
    power_runs = [by_case.get((n, True), by_case[n, False]).n_replications for n in candidates]
    n_failed = np.array([study.n_failed for study in equal])
    holds = (level <= _LEVEL_LIMIT * alpha) & (n_failed <= _MOST_FAILED * n_runs)
    methods = tuple(candidates)
    # The classical test, which is last, is no estimator of compare_slopes.
    trusted = [j for j in range(len(methods) - 1) if holds[j]]
    best = max(trusted, key=lambda j: power[j], default=None)
    defaults = (name for name in methods[:-1] if resolve_estimator(candidates[name]) == default)
    first, second = observed.groups
    notes = [
        f"Level: rejections with equal slopes, nominally {alpha:g}, accepted up to "
        f"{_LEVEL_LIMIT * alpha:g}. Power: rejections when the slopes differ by {difference:g}.",
        f"Monte Carlo standard errors in brackets; seed {seed}. Your own slopes were not tested.",
        dropped_note(observed.dropped),
        *(
            f"{name} failed: {next(iter(study.failures))}"
            for name, study in zip(methods, equal, strict=True)
            if study.n_failed > _MOST_FAILED * study.n_replications
        ),
    ]
    return Advice(
        recommended=None if best is None else candidates[methods[best]],
        default=next(defaults, None),
        methods=methods,
        level=level,
        level_se=binomial_se(level, n_runs - n_failed),
        power=power,
        power_se=binomial_se(power, power_runs),
        holds_level=holds,
        n_replications=n_runs,
        n_failed=n_failed,
        difference=difference,
        alpha=alpha,
        seed=seed,
        n_dropped=sum(observed.dropped.values()),
        _heading=(
            f"Tests of equal slopes, simulated on data like {observed.response} on "
            f"{observed.predictors.names[0]}",
            f"{first.label} ({len(first.y)} rows) against {second.label} ({len(second.y)} rows)",
        ),
        _notes=tuple(filter(None, notes)),
        _titles=(
            *(resolve_estimator(each)._title for each in [*candidates.values()][:-1]),
            "least squares, equal variances assumed",
        ),
    )


def classical_slopes_test(
    x: Floats, y: Floats, *, group: Rows, confidence_level: float = 0.95
) -> Inference:
    """The textbook t test of group 1's slope minus group 2's, with one error variance."""
    in_first = group == 1
    interaction = fit(np.column_stack([x, in_first, x * in_first]), y, estimator="ols")
    return interaction.infer(method="asymptotic", confidence_level=confidence_level)[-1]


def _name(estimator: Any) -> str:
    if isinstance(estimator, str):
        return str(estimator)
    return getattr(estimator, "__name__", repr(estimator))


def _named(estimators: Sequence[Any], default: Estimator) -> dict[str, Any]:
    """The candidates by name. None becomes the default, unless another entry is that already."""
    given = [each for each in listed(estimators) if _name(each) != CLASSICAL]
    resolved = [resolve_estimator(each, "estimators") for each in given if each is not None]
    if default in resolved:
        given = [each for each in given if each is not None]
    plain = default.name if resolve_estimator(default.name) == default else default
    given = [plain if each is None else each for each in given]
    named = {_name(each): each for each in given}
    if len(named) < len(given):
        raise InputError("estimators holds two with the same name")
    return named | {CLASSICAL: CLASSICAL}


def _is_exact(estimator: Estimator, data: RegressionData) -> bool:
    """An exact fit, as on a yes/no outcome, has no quick bootstrap, and little to measure."""
    return any(_core.fit(estimator.to_core(), each.to_core()).scale == 0 for each in data.groups)


def _effort(
    alpha: float, runs: int | None, resamples: int | None, *, quick: bool
) -> tuple[int, int]:
    usual_runs, usual_resamples = _QUICK_EFFORT if quick else _SLOW_EFFORT
    growth = max(1, round(0.05 / alpha))
    if resamples is None:
        resamples = (usual_resamples + 1) * growth - 1
    if runs is None:
        runs = usual_runs * growth
    return runs, check_integer("n_resamples", resamples, 2, _core.MAX_RESAMPLES)


def _rates(
    model: DataModel, equal: Study, unequal: Study | None, difference: float
) -> tuple[float, float]:
    """The level among the runs that gave a result, and the power among all."""
    if not equal.labels or (unequal and not unequal.labels):
        return np.nan, np.nan
    if model.rounding is not None and unequal:
        # Intervals on tied data often end exactly at 0, where only the p-value tells.
        pvalues, alpha = unequal.outcomes["pvalue"][:, -1], equal.alpha
        assert equal.rejection_rate is not None
        return equal.rejection_rate[-1], float(np.mean(pvalues <= alpha))

    def share_excluding(study: Study, value: float) -> float:
        low, high = study.outcomes["ci_low"][:, -1], study.outcomes["ci_high"][:, -1]
        return float(np.mean((low > value) | (high < value)))

    # With skewed errors whose spread follows x, the slopes of means and of medians differ. Each
    # method is judged where the slopes that it estimates are equal.
    null = float(np.nanmedian(equal.outcomes["estimate"][:, -1]))
    level = share_excluding(equal, null) / (1 - equal.n_failed / equal.n_replications)
    if unequal:
        return level, share_excluding(unequal, null)
    return level, share_excluding(equal, null - difference)
