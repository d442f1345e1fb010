"""`fit_quantiles` and its result."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from robreg_core import _core
from robreg_core._inference import Resampling, require_replicate_room, resample, sampler_of
from robreg_core._inference.tails import size_needed
from robreg_core._input import (
    Floats,
    Mask,
    ModelOptions,
    Null,
    ResamplingOptions,
    Rng,
    alpha_of,
    check_alternative,
    check_choice,
    check_null,
    check_quantiles,
    check_resampling,
    read_regression,
    require_rows,
)
from robreg_core._progress import progress_bar
from robreg_core.errors import ConvergenceWarning, InputError, TiesWarning, warn
from robreg_core.estimators import Quantile
from robreg_core.regression._default import Choice
from robreg_core.regression._equal_slopes import Tilts, bootstrap_test, rank_test
from robreg_core.regression._estimates import Estimates
from robreg_core.regression._fitted import ModelOfRows
from robreg_core.regression._group_fits import GroupFits
from robreg_core.regression._groups import stacked
from robreg_core.regression._leverage import apply_leverage_rule, leverage_notes
from robreg_core.regression._methods import first_that_suits, offered_methods
from robreg_core.regression._methods.base import TITLES, Bootstrap, Tested
from robreg_core.regression._model import Solution, coefficient_names
from robreg_core.regression._quantile_figures import draw_coefficients, draw_lines
from robreg_core.results import Inference, note_texts
from robreg_core.results._plotting import new_axes
from robreg_core.results._table import PrintedTable, format_number

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_PRINTED = 9
_MOST_PANELS = 48


def fit_quantiles(
    x: Any,
    y: Any = None,
    *,
    data: Any = None,
    q: float | Sequence[float] = (0.1, 0.25, 0.5, 0.75, 0.9),
    cluster: Any = None,
    weights: Any = None,
    weight_type: str | None = None,
    intercept: bool = True,
    drop_leverage: bool = False,
    workers: int | None = None,
    progress: bool | None = None,
    nan_policy: str = "omit",
) -> QuantileFits:
    """Fit a linear model to several quantiles of the outcome. Each fit is exact.

    Parameters
    ----------
    x, y, data, cluster, weights, weight_type, intercept, drop_leverage, nan_policy
        As in `fit`.
    q : sequence of float
        Distinct quantiles, strictly between 0 and 1.
    workers, progress
        As in `Fit.infer`.

    Examples
    --------
    >>> import robreg_core as rr
    >>> fits = rr.fit_quantiles("stack_loss ~ Air_Flow", rr.datasets.load("stackloss"))
    >>> fits.coef.shape
    (5, 2)
    """
    levels = np.array(check_quantiles(q))
    if len(np.unique(levels)) < len(levels):
        raise InputError("q holds a quantile twice; give each once")
    options = check_resampling(2, None, workers, progress)
    model = ModelOptions(cluster, weights, weight_type, intercept)
    sample = read_regression(x, y, data=data, nan_policy=nan_policy, model=model)
    sample = apply_leverage_rule(sample, drop_leverage)
    (group,) = sample.groups
    require_rows(group.n, group.k, f"a model with {group.k} coefficients", sample.dropped)
    order = levels.argsort()
    with progress_bar(len(levels), options.progress, "Fitting") as bar:
        coef, objective, converged = _core.fit_quantiles(
            group.to_core(sample.predictors.names), levels[order].tolist(), options.workers, bar
        )
    if not np.isfinite(coef).all() or not np.isfinite(objective).all():
        raise InputError("the fits are too large to be finite; rescale the data")
    if not converged:
        warn("The fit of some quantile did not converge.", ConvergenceWarning)
    if _core.has_ties(group.to_core()) and any(
        _core.is_pinned(group.to_core(), group.y - group.design() @ b) for b in coef
    ):
        warn(
            "Ties in the outcome pin the fit of some quantile: it moves only in whole steps, and "
            "its tests have little power. rr.fit, without estimator=, suits ties.",
            TiesWarning,
        )
    back = order.argsort()
    return QuantileFits(
        sample,
        q=levels,
        coef=coef[back],
        objective=objective[back],
        converged=converged,
        names=coefficient_names(sample),
    )


@dataclass(frozen=True)
class _OneQuantile(GroupFits):
    """It takes its replicates from those of all the quantiles."""

    own_replicates: tuple[list[Floats], Resampling] | None

    @cached_property
    def resampled(self) -> tuple[list[Floats], Resampling]:
        assert self.own_replicates
        return self.own_replicates


class QuantileFits(ModelOfRows):
    """Regressions at several quantiles, as `fit_quantiles` returns them.

    Calls without `rng` share one set of resamples.

    Attributes
    ----------
    q : ndarray
        The quantiles, in the order given.
    coef : ndarray
        A row for each quantile, and a column for each coefficient, any intercept first.
    names : tuple of str
        The coefficients' names.
    objective : ndarray
        Each quantile's least sum of check losses.
    converged : bool
    rows : ndarray
        The input rows that were used, counted from 0.
    """

    q: Floats
    coef: Floats
    names: tuple[str, ...]
    objective: Floats
    converged: bool

    def predict(self, new: Any) -> Floats:
        """A row for each new row, as in `Fit.predict`, and a column for each quantile.

        Each row is sorted so that no quantile lies below a lower one, even where the lines cross.
        """
        return self._predict(self._data.predictors.read(new, "new").x)

    def infer(
        self,
        method: str | None = None,
        *,
        null: Null = 0.0,
        confidence_level: float = 0.95,
        alternative: str = "two-sided",
        n_resamples: int = 1999,
        rng: Rng = None,
        workers: int | None = None,
        progress: bool | None = None,
    ) -> Inference:
        """For each quantile and then each coefficient, an interval and a test at its own level.

        The options are those of `Fit.infer`. All quantiles are fitted to the same resamples.
        The default method refuses a quantile with fewer than 2 rows beyond it.
        """
        options = check_resampling(n_resamples, rng, workers, progress)
        alpha, alternative = alpha_of(confidence_level), check_alternative(alternative)
        data, k = self._data, len(self.names)
        labels = [f"{name}, q = {level:.12g}" for level in self.q for name in self.names]
        given = check_null(null, labels)
        nulls = np.broadcast_to(given, len(labels))
        require_rows(self.n, k + 1, f"inference on {k} coefficients", data.dropped)
        estimators = [Quantile(level) for level in self.q.tolist()]
        offers = [offered_methods(method, estimator, data) for estimator in estimators]
        # One method serves all, so that the rows can be read side by side.
        place = max(
            offered.index(first_that_suits(offered, estimator, data, [solution]))
            for offered, estimator, solution in zip(
                offers, estimators, self._solutions, strict=True
            )
        )
        chosen = offers[0][place]
        replicates, run = (
            self._resampled(options) if isinstance(chosen, Bootstrap) else (None, None)
        )
        parts = []
        for j, estimator in enumerate(estimators):
            own = None if replicates is None or run is None else ([replicates[:, j].copy()], run)
            fits = _OneQuantile(
                data, Choice(estimator), [self._solutions[j]], offers[j][place], options, own
            )
            rows = slice(j * k, (j + 1) * k)
            parts.append(
                Estimates(fits, np.eye(k)).test(labels[rows], alpha, alternative, nulls[rows])
            )
        tested = stacked(parts, k)
        tested.columns["null"] = given
        return self._report(
            f"Quantile regression of {data.response}, {TITLES[chosen.name]}",
            labels,
            tested,
            estimand="coefficient",
            confidence_level=confidence_level,
            alternative=alternative,
        )

    def equal_slopes_test(
        self,
        method: str | None = None,
        *,
        n_resamples: int = 1999,
        rng: Rng = None,
        workers: int | None = None,
        progress: bool | None = None,
    ) -> Inference:
        """Test that all quantiles have the same slopes, so that the predictors only shift y.

        Parameters
        ----------
        method : {"rank", "bootstrap"}, optional
            `"rank"` asks whether the predictors say between which quantiles a residual lies, and
            needs no resamples. `"bootstrap"` compares the slopes themselves, and is timid in small
            samples. It is the default only where the model has no constant.
        n_resamples, rng, workers, progress
            As in `Fit.infer`.

        Returns
        -------
        Inference
            One row.
        """
        options = check_resampling(n_resamples, rng, workers, progress)
        (group,), k = self._data.groups, len(self.names)
        if len(self.q) < 2:
            raise InputError("q has one quantile, and a test of equal slopes needs two or more")
        require_rows(self.n, k + 2, f"a test of {k} coefficients", self._data.dropped)
        tilts, first = Tilts.of(group), int(group.intercept)
        if not tilts.columns.size:
            raise InputError("the model has no slope to test")
        if np.unique(group.y).size == 2:
            raise InputError(
                f"{self._data.response} has only two values, so its quantiles have no slopes to "
                "compare; use fit(), which models the share of the higher value"
            )
        has_constant = tilts.columns.shape[1] < k
        if method is None:
            method = "rank" if has_constant else "bootstrap"
        if check_choice("method", method, ("rank", "bootstrap")) == "bootstrap":
            replicates, run = self._resampled(options)
            slopes = self.coef[:, first:], replicates[:, :, first:]
            tested = Tested(*bootstrap_test(group, self.q, *slopes, tilts), run)
        elif has_constant:
            tested = Tested(rank_test(group, self.q, self.coef[:, first:], tilts))
        else:
            raise InputError("method='rank' needs a model with an intercept; leave method= out")
        how = "rank scores" if method == "rank" else "bootstrap"
        heading = f"Test of equal slopes at {len(self.q)} quantiles of {self._data.response}, {how}"
        return self._report(heading, ["equal slopes"], tested)

    @property
    def plot_kinds(self) -> tuple[str, ...]:
        """The figures that `plot` can draw."""
        return ("coefficients", "lines")[: 1 + self._data.predictors.is_one_number]

    def plot(
        self,
        ax: Axes | None = None,
        *,
        kind: str | None = None,
        names: str | Sequence[str] | None = None,
        confidence_level: float = 0.95,
        n_resamples: int = 1999,
        rng: Rng = None,
        workers: int | None = None,
        progress: bool | None = None,
    ) -> Axes:
        """Draw the fits with Matplotlib, and return the axes of the first panel.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw; its place is divided among the panels. By default, on a new figure.
        kind : {"coefficients", "lines"}, optional
            A panel for each coefficient along q, with the band of `infer` where that has one (the
            default); or, for one variable, the data with each quantile's line.
        names : str or sequence of str, optional
            The coefficients to draw; by default all.
        confidence_level, n_resamples, rng, workers, progress
            As in `infer`.
        """
        if kind is not None and check_choice("kind", kind, self.plot_kinds) == "lines":
            return draw_lines(self._data, self.q, self._predict, new_axes(ax))
        names = self.names if names is None else np.ravel(np.array(names, dtype=object)).tolist()
        if not 0 < len(names) <= _MOST_PANELS:
            raise InputError(f"choose from 1 to {_MOST_PANELS} coefficients with names=")
        panels = {name: self.names.index(check_choice("names", name, self.names)) for name in names}
        alpha_of(confidence_level)
        table = np.stack([self.coef, *np.full((2, *self.coef.shape), np.nan)])
        testable = np.array([self.n >= size_needed(level) for level in self.q.tolist()])
        if testable.any():
            result = (self if testable.all() else self._only(testable)).infer(
                confidence_level=confidence_level,
                n_resamples=n_resamples,
                rng=rng,
                workers=workers,
                progress=progress,
            )
            limits = np.array([result.ci_low, result.ci_high])
            table[1:, testable] = limits.reshape(2, -1, len(self.names))
        return draw_coefficients(self._data, self.q, panels, table, confidence_level, ax)

    def _only(self, kept: Mask) -> QuantileFits:
        fields = {name: getattr(self, name)[kept] for name in ("q", "coef", "objective")}
        return QuantileFits(self._data, converged=self.converged, names=self.names, **fields)

    def _predict(self, x: Floats) -> Floats:
        values = self._data.groups[0].design(x) @ self.coef.T
        return np.sort(values, axis=1)[:, self.q.argsort().argsort()]

    @cached_property
    def _solutions(self) -> list[Solution]:
        data = self._data.groups[0].to_core()
        fits = (_core.fit(Quantile(level).to_core(), data) for level in self.q.tolist())
        return [Solution.of(fit)._replace(coef=b) for fit, b in zip(fits, self.coef, strict=True)]

    @cached_property
    def _shared(self) -> dict[int, tuple[Floats, Resampling]]:
        return {}

    def __getstate__(self) -> dict[str, Any]:
        return {k: v for k, v in self.__dict__.items() if k not in ("_solutions", "_shared")}

    def _resampled(self, options: ResamplingOptions) -> tuple[Floats, Resampling]:
        """By resample, quantile and coefficient."""
        shared = self._shared if options.rng is None else {}
        if options.n_resamples not in shared:
            require_replicate_room(options.n_resamples, self.coef.size)
            prepared = _core.prepare_quantiles(self._data.groups[0].to_core(), self.q.tolist())
            (replicates,), run = resample([prepared], options, sampler_of(self._data))
            shared[options.n_resamples] = replicates.reshape(-1, *self.coef.shape), run
        return shared[options.n_resamples]

    def _report(
        self, title: str, labels: Sequence[str], tested: Tested, **fields: Any
    ) -> Inference:
        return Inference(
            title,
            labels,
            n=self.n,
            n_clusters=self.n_clusters,
            weight_type=self._data.groups[0].weight_type,
            model=self._data.in_words,
            dropped=self._data.dropped,
            replicates=tested.replicates,
            resampling=tested.run,
            notes=[*tested.notes, *leverage_notes(Quantile(), self._data)],
            **fields,
            **tested.columns,
        )

    def _table(self) -> PrintedTable:
        count = len(self.q)
        shown = np.linspace(0, count - 1, min(count, _MOST_PRINTED)).round().astype(np.intp)
        notes = [
            self._rows_note(),
            f"{len(shown)} of {count} quantiles are shown." * (len(shown) < count),
            "The fit of some quantile did not converge." * (not self.converged),
            *note_texts(leverage_notes(Quantile(), self._data)),
        ]
        rows = zip(self.names, self.coef[shown].T, strict=True)
        return PrintedTable(
            [f"Quantile regression of {self._data.response}"],
            ["", *(f"q = {level:g}" for level in self.q[shown])],
            [[name, *map(format_number, values)] for name, values in rows],
            [note for note in notes if note],
        )
