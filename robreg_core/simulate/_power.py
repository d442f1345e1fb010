"""The group size that gives a wanted power."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from robreg_core._input import Floats, Rng, Rows, check_integer, check_number
from robreg_core.errors import InputError
from robreg_core.results._plotting import REFERENCE, add_legend, group_style, label_axes, new_axes
from robreg_core.results._table import Printable, PrintedTable
from robreg_core.simulate._design import Design, GroupTooSmallError
from robreg_core.simulate._identity import is_ours
from robreg_core.simulate._job import Job, PathLike
from robreg_core.simulate._runner import CheckpointFolder
from robreg_core.simulate._session import Session
from robreg_core.simulate._study import Z_95, Study, binomial_se, rejections, row_index, with_error
from robreg_core.simulate._trial import Procedure, Trial

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

_SCOUTING_RUNS = 100
_CURVE = (0.6, 0.8, 1.0, 1.25, 1.6)
_MAX_ROUNDS = 5


@dataclass(frozen=True, eq=False, repr=False)
class SampleSize(Printable):
    """The result of `sample_size`.

    Attributes
    ----------
    n : int
        The size of the first group, counted in `unit`.
    sizes : tuple of int
        The size of every group, in the design's proportions.
    n_se : float
        The Monte Carlo standard error of `n`.
    power, power_se : float
        The power simulated at `n`. It can lie a little below the `target`, by chance.
    curve_n, curve_power, curve_power_se : ndarray
        The power curve: each size of the first group that was simulated, and its power.
    n_failed : int
        The runs behind the curve that failed. They count as not rejecting.
    unit : str
        `"rows"`, or `"clusters"` if the design has those.
    """

    n: int
    sizes: tuple[int, ...]
    n_se: float
    target: float
    power: float
    power_se: float
    curve_n: Rows
    curve_power: Floats
    curve_power_se: Floats
    hypothesis: str
    n_replications: int
    n_failed: int
    seed: int
    unit: str = "rows"

    def to_frame(self) -> pd.DataFrame:
        """The power curve."""
        import pandas as pd

        curve = {"n": self.curve_n, "power": self.curve_power, "power_se": self.curve_power_se}
        return pd.DataFrame(curve)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the power curve with 95% Monte Carlo intervals."""
        ax = new_axes(ax)
        style = group_style(0)
        margin = Z_95 * self.curve_power_se
        curve = ax.errorbar(self.curve_n, self.curve_power, margin, **style.points | style.line)
        ax.axhline(self.target, **REFERENCE)
        answer = ax.axvline(self.n, **group_style(1).line)
        add_legend(ax, [(curve, "simulated power"), (answer, f"n = {self.n}")])
        size = "size of" if self.unit == "rows" else "clusters in"
        title = f"Sample size for a power of {self.target:g}"
        label_axes(ax, f"{size} the first group", "power", title)
        return ax

    def _table(self) -> PrintedTable:
        curve = zip(self.curve_n, self.curve_power, self.curve_power_se, strict=True)
        unit = "" if self.unit == "rows" else f" {self.unit}"
        heading = [
            f"Power {self.target:g} needs n = {', '.join(map(str, self.sizes))}{unit} "
            f"(Monte Carlo error {self.n_se:.1f})",
            self.hypothesis,
        ]
        note = f"{self.n_replications} runs a size, {self.n_failed} failed, seed {self.seed}."
        rows = [[str(n), with_error(power, se)] for n, power, se in curve]
        return PrintedTable(heading, ["n", "power"], rows, [note])


def sample_size(
    design: Design,
    procedure: Procedure,
    *,
    power: float = 0.8,
    row: int | str | None = None,
    n_min: int = 5,
    n_max: int = 2000,
    n_replications: int = 1000,
    rng: Rng = None,
    alpha: float | None = None,
    executor: Executor | None = None,
    workers: int | None = None,
    checkpoint: PathLike | None = None,
    progress: bool | None = None,
    **options: Any,
) -> SampleSize:
    """Find the group size at which a procedure reaches a wanted power.

    Short studies at doubling or halving sizes bracket the answer. Full ones at five sizes around
    it give the power curve, and `n` is where a probit line in sqrt(n) through them reaches `power`.

    Parameters
    ----------
    design : Design
        With the effect to be detected. Its sizes give the start and the groups' proportions.
        With clusters, their size stays and their number is found.
    procedure : function
        A test, as in `run`. One that gives intervals and no p-values rejects where they exclude 0.
    power : float
    row : int or str, optional
        The result row whose test counts, or `"any"` or `"all"`. By default it is the only row,
        the only slope, or any row if the p-values are adjusted.
    n_min, n_max : int
        The range searched, for the first group.
    checkpoint : path, optional
        A folder, which gets a file for each size.
    n_replications, rng, alpha, executor, workers, progress, **options
        As in `run`.

    Returns
    -------
    SampleSize

    Examples
    --------
    >>> design = Design(n=30, coef=((0,), (1,)))
    >>> 15 <= sample_size(design, rr.yuen, trim=0, power=0.8, rng=1).n <= 19
    True
    """
    if not isinstance(design, Design):
        raise InputError("sample_size needs a Design, because it changes the design's n")
    target = check_number("power", power, 0, 1)
    n_min = check_integer("n_min", n_min, 2)
    n_max = check_integer("n_max", n_max, n_min + 1)
    n_replications = check_integer("n_replications", n_replications, 20)
    planned = Trial(design, procedure, options)
    if design.clusters and not planned.takes_cluster:
        raise InputError(
            "the design has clusters, but the procedure has no parameter `cluster`. A test that "
            "ignores them has the wrong level, so the size found for it would be wrong too"
        )
    folder = CheckpointFolder(checkpoint, rng)
    session = Session(alpha, executor, workers, progress)
    full: dict[int, Study] = {}

    def sizes_for(n: int) -> tuple[int, ...]:
        return tuple(max(2, round(n * size / design.sizes[0])) for size in design.sizes)

    while n_min < design.sizes[0] and not _can_hold(design, sizes_for(n_min)):
        n_min += 1

    def simulate(sizes: Sequence[int], runs: int, may_fail: bool = True) -> list[Study]:
        trials = [Trial(design.replace(n=sizes_for(n)), procedure, options) for n in sizes]
        jobs = [Job(t, runs, folder.seed, folder.file(t), may_fail=may_fail) for t in trials]
        return session.complete(jobs)

    def clipped(n: float) -> int:
        return min(max(math.ceil(n), n_min), n_max)

    def powers_at(sizes: Sequence[int]) -> list[float]:
        new = [n for n in sizes if n not in full]
        full.update(zip(new, simulate(new, n_replications), strict=True))
        return [power_of(full[n]) for n in sizes]

    with session:
        start, scouting_runs = clipped(design.sizes[0]), min(_SCOUTING_RUNS, n_replications)
        pilot = simulate([start], scouting_runs, may_fail=False)[0]
        if target <= pilot.alpha:
            raise InputError(f"power must be above the level of the test, {pilot.alpha:g}")
        knows_truth = is_ours(planned.procedure)
        hypothesis, power_of = _choose_hypothesis(pilot, row, knows_truth=knows_truth)
        has_pvalues = rejections(pilot.outcomes, pilot.alpha) is not None
        if alpha is not None and not has_pvalues:
            raise InputError(
                f"alpha has no effect on {pilot.procedure}, which gives intervals and no p-values; "
                "set their confidence level in that function, or return its p-values"
            )
        rule = f"at level {pilot.alpha:g}" if has_pvalues else "where its interval excludes 0"
        guess = _bracket(
            lambda n: power_of(pilot if n == start else simulate([n], scouting_runs)[0]),
            start,
            target,
            clipped,
        )
        for _ in range(_MAX_ROUNDS):
            sizes = sorted({clipped(guess * factor) for factor in _CURVE})
            powers = powers_at(sizes)
            if powers[-1] < target and sizes[-1] == n_max:
                raise _out_of_reach(powers[-1], n_max)
            if powers[0] >= target and sizes[0] == n_min:
                crossing, n_se = float(n_min), 0.0
                break
            if powers[0] < target <= powers[-1]:
                crossing, n_se = _probit_crossing(sizes, powers, n_replications, target)
                break
            guess = sizes[0] if powers[0] >= target else sizes[-1]
        else:
            raise InputError("the power does not rise steadily with n; look at it with grid()")
        n = clipped(crossing)
        powers_at([n])

    curve_n = np.array(sorted(full))
    curve = np.array([power_of(full[size]) for size in curve_n])
    curve_se = binomial_se(curve, n_replications)
    return SampleSize(
        n=n,
        sizes=sizes_for(n),
        n_se=n_se,
        target=target,
        power=curve[curve_n == n].item(),
        power_se=curve_se[curve_n == n].item(),
        curve_n=curve_n,
        curve_power=curve,
        curve_power_se=curve_se,
        hypothesis=f"{pilot.procedure}, {hypothesis}, {rule}",
        n_replications=n_replications,
        n_failed=sum(study.n_failed for study in full.values()),
        seed=folder.seed,
        unit="clusters" if design.clusters else "rows",
    )


def _can_hold(design: Design, sizes: tuple[int, ...]) -> bool:
    try:
        design.replace(n=sizes)
    except GroupTooSmallError:
        return False
    return True


def _rejections(study: Study) -> Floats | None:
    """Runs x rows, with 1 for a rejection: by the p-value, or else by the interval."""
    outcomes = study.outcomes
    rejected = rejections(outcomes, study.alpha)
    if rejected is not None or not {"ci_low", "ci_high"} <= outcomes.keys():
        return rejected
    low, high = outcomes["ci_low"], outcomes["ci_high"]
    return np.where(np.isnan(low) | np.isnan(high), np.nan, (low > 0) | (high < 0))


def _choose_hypothesis(
    pilot: Study, row: int | str | None, *, knows_truth: bool
) -> tuple[str, Callable[[Study], float]]:
    """What counts as a rejection: in words, and as the power of a study.

    The rows of a user's function may be any contrasts, whose truth is not the design's `coef`.
    """
    if _rejections(pilot) is None:
        raise InputError(
            f"sample_size needs a test, and {pilot.procedure} gives no p-value and no interval. "
            'A function of your own can return an Inference, or {"pvalue": p}'
        )
    labels = pilot.labels
    if row is None:
        if len(labels) == 1 or (len(labels) == 2 and labels[0] == "Intercept"):
            row = -1
        elif "pvalue_adjusted" in pilot.outcomes:
            row = "any"
        else:
            raise InputError(f"say which test counts: row= 'any', 'all' or one of {list(labels)}")
    joint = isinstance(row, str) and row in ("any", "all")
    index = 0 if joint else row_index(labels, row)
    words = f"{row} of the rows" if joint else f"row {labels[index]}"

    def chosen(study: Study, values: Floats) -> Floats:
        if joint:
            return values
        # By label, since a smaller study may lack some of the pilot's rows.
        places = [j for j, label in enumerate(study.labels) if label == labels[index]]
        occurrence = labels[:index].count(labels[index])
        return values[:, places[occurrence : occurrence + 1]]

    truth = pilot.outcomes.get("truth") if knows_truth and len(labels) > 1 else None
    if truth is not None and not np.nansum(np.abs(chosen(pilot, truth))):
        raise InputError(
            f"the design has no effect in {words}, so no size gives power; change coef or row"
        )

    def power_of(study: Study) -> float:
        rejected = _rejections(study)
        rejected = None if rejected is None else chosen(study, rejected)
        if rejected is None or rejected.size == 0:
            return 0.0
        combine = np.fmin if row == "all" else np.fmax
        return float(np.mean(combine.reduce(rejected, axis=1) == 1))

    return words, power_of


def _out_of_reach(power: float, n_max: int) -> InputError:
    return InputError(
        f"the power is only {power:.2f} at n_max={n_max}; raise n_max, or state a larger effect"
    )


def _bracket(
    power_at: Callable[[int], float], n: int, target: float, clipped: Callable[[float], int]
) -> float:
    """A rough answer, between the last two of a doubling or halving series of sizes."""
    power = power_at(n)
    rising = power < target
    while (following := clipped(n * 2 if rising else n / 2)) != n:
        next_power = power_at(following)
        if (next_power < target) != rising:
            return n + (following - n) * (target - power) / (next_power - power)
        n, power = following, next_power
    if power < target - 3 * math.sqrt(target * (1 - target) / _SCOUTING_RUNS):
        raise _out_of_reach(power, n)
    return n


def _probit_crossing(
    sizes: Sequence[int], powers: Sequence[float], runs: int, target: float
) -> tuple[float, float]:
    """Where a weighted probit line in sqrt(n) reaches `target`, and the standard error of that."""
    from scipy.special import ndtri

    rates = (np.array(powers) * runs + 0.5) / (runs + 1)
    probits, roots = ndtri(rates), np.sqrt(sizes)
    weights = runs * np.exp(-(probits**2)) / (2 * np.pi * rates * (1 - rates))
    centre, level = np.average(roots, weights=weights), np.average(probits, weights=weights)
    spread = weights @ (roots - centre) ** 2
    slope = weights @ ((roots - centre) * probits) / spread
    root = np.clip(centre + (ndtri(target) - level) / slope, roots[0], roots[-1])
    root_se = math.sqrt(1 / weights.sum() + (root - centre) ** 2 / spread) / abs(slope)
    return float(root**2), float(2 * root * root_se)
