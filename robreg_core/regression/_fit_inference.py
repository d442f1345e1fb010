"""The tests and intervals that follow from one fit. Each is a matrix on its coefficients."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from robreg_core import _core
from robreg_core._input import (
    Compare,
    Floats,
    Null,
    ResamplingOptions,
    Rng,
    alpha_of,
    check_alternative,
    check_choice,
    check_flag,
    check_null,
    check_resampling,
    read_constraints,
    require_rows,
)
from robreg_core.errors import InputError, SmallSampleWarning, warn
from robreg_core.estimators import Estimator
from robreg_core.regression import _figures
from robreg_core.regression._default import Choice, choose_estimator
from robreg_core.regression._design_points import read_points, warn_of_extrapolation
from robreg_core.regression._estimates import ADJUSTMENTS, Estimates
from robreg_core.regression._fitted import FittedModel
from robreg_core.regression._grid import Grid, GridRows, read_names
from robreg_core.regression._group_fits import GroupFits
from robreg_core.regression._groups import method_words, report, require_room
from robreg_core.regression._methods import first_that_suits, offered_methods
from robreg_core.regression._methods.base import Tested
from robreg_core.regression._model import Solution
from robreg_core.regression._prediction import prediction_limits
from robreg_core.regression._terms import term_tests
from robreg_core.regression._wald import wald_test
from robreg_core.results import Figure, Inference, Intervals
from robreg_core.results._notes import PREDICTION_NOTE

_FEW_ROWS = 10


class FitInference(FittedModel):
    """The part of a `Fit` that tests. Calls without `rng` share their replicates."""

    coef: Floats
    names: tuple[str, ...]
    estimator: Estimator
    _solution: Solution
    _notes: tuple[str, ...] = ()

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
        """For each coefficient, an interval and a test that it is `null`.

        Parameters
        ----------
        method : str, optional
            By default one that allows unequal variances and keeps its level: `"hc4"` for `ols`,
            `"fixed_scale"` for `mm`, the `"calibrated"` bootstrap for the rest, and for a large
            sample of an M-estimator `"sandwich"`. `"bootstrap"` gives plain percentiles of fits to
            resampled rows. `"asymptotic"` exists for `ols`, `huber`, `mm`, `s`, `rank`, `quantile`,
            reweighted `lts` and one-predictor `theil_sen`. OLS also has `"hc3"`, `"wild"` and
            `"residual_bootstrap"`.
        null : float, sequence or dict
            The value under the null hypothesis: one number, one for each row, or a dict by label,
            in which a row left out has 0.
        confidence_level : float
        alternative : {"two-sided", "less", "greater"}
        n_resamples : int
        rng : int or Generator, optional
            One seed gives one answer, for any number of workers. Without one, all calls on this
            fit share one set of resamples.
        workers : int, optional
            Threads; by default all usable cores.
        progress : bool, optional
            By default a bar appears once a call has run for two seconds.
        """
        fits = self._fits(method, check_resampling(n_resamples, rng, workers, progress))
        return self._coefficients(fits, null, confidence_level, alternative)

    def infer_at(
        self,
        new: Any,
        method: str | None = None,
        *,
        interval: str = "confidence",
        null: Null = 0.0,
        confidence_level: float = 0.95,
        alternative: str = "two-sided",
        n_resamples: int = 1999,
        rng: Rng = None,
        workers: int | None = None,
        progress: bool | None = None,
    ) -> Inference:
        """For each new row, the fitted value and its interval, each at its own level.

        Parameters
        ----------
        new : table or array
            As in `predict`.
        interval : {"confidence", "prediction"}
            For the fitted value, or for a new observation. A prediction interval follows the skew
            and the tails of the residuals, and comes with no test.
        method, null, confidence_level, alternative, n_resamples, rng, workers, progress
            As in `infer`.
        """
        check_choice("interval", interval, ("confidence", "prediction"))
        alpha, alternative = alpha_of(confidence_level), check_alternative(alternative)
        data, (group,) = self._data, self._data.groups
        points = read_points(data, new, "new")
        warn_of_extrapolation(data, points)
        labels, estimand = data.predictors.labels(points), f"fitted {data.response}"
        nulls = check_null(null, labels)
        fits = self._fits(
            method, check_resampling(n_resamples, rng, workers, progress), len(labels)
        )
        tested = Estimates(fits, group.design(points.x)).test(labels, alpha, alternative, nulls)
        if interval == "prediction":
            limits = prediction_limits(group, self._solution, tested.columns, alpha, alternative)
            tested = Tested(limits, None, tested.run, [*tested.notes, PREDICTION_NOTE])
            estimand = f"a new {data.response}"
        figures: dict[str, Figure] = {}
        if data.predictors.is_one_number:
            figures["fit"] = _figures.fitted_values_figure(data, self._solution)
        return report(
            _title("Regression", fits, percentiles=True),
            labels,
            fits,
            tested,
            figures=figures,
            points=points,
            estimand=estimand,
            confidence_level=confidence_level,
            alternative=alternative,
        )

    def cov(
        self,
        method: str | None = None,
        *,
        n_resamples: int = 1999,
        rng: Rng = None,
        workers: int | None = None,
        progress: bool | None = None,
    ) -> Floats:
        """The covariance of the coefficients, in the order of `names`, with `infer`'s options."""
        fits = self._fits(method, check_resampling(n_resamples, rng, workers, progress))
        with np.errstate(over="ignore", invalid="ignore"):
            covariance = (fits.root if fits.signs is None else fits.root * fits.signs) @ fits.root.T
        if not np.isfinite(covariance).all():
            raise InputError("the covariance overflows; give the data in other units")
        return covariance

    def anova(
        self,
        method: str | None = None,
        *,
        confidence_level: float = 0.95,
        n_resamples: int = 1999,
        rng: Rng = None,
        workers: int | None = None,
        progress: bool | None = None,
    ) -> Inference:
        """For each term, Wald's F test of type II: beside all terms that do not contain it.

        It does not depend on how factors are coded or numbers centred, unless a variable also
        appears transformed. The options are those of `infer`; with no intervals in the result,
        `confidence_level` changes nothing.
        """
        alpha_of(confidence_level)
        return self._terms(
            self._fits(method, check_resampling(n_resamples, rng, workers, progress))
        )

    def contrast(
        self,
        spec: Any,
        null: Null = 0.0,
        joint: bool = False,
        *,
        method: str | None = None,
        adjust: str = "none",
        confidence_level: float = 0.95,
        alternative: str = "two-sided",
        n_resamples: int = 1999,
        rng: Rng = None,
        workers: int | None = None,
        progress: bool | None = None,
    ) -> Inference:
        """Linear functions of the coefficients: a row each, or one F test of them all.

        Parameters
        ----------
        spec : str, array, table or dict
            Equations in the `names`, such as `"x1 = 2 * x2, a + b = -1"`; or a matrix with a
            column for each coefficient; or a dict from a label to an equation or to weights, as in
            `{"d": {"x": 1, "z": -1}}`. The labels of a Series and the headers of a table are
            matched to the `names`, and a coefficient left out has weight 0. A dict of numbers
            holds equations, as in formulaic: `{"x": 1, "z": -1}` is `"x = 1, z = -1"`.
        null : float, sequence or dict
            As in `infer`. It is added to any constant in an equation.
        joint : bool
            Test that all hold at once.
        adjust : {"none", "max_t", "holm", "hochberg", "smm"}
            As in `means`.
        method, confidence_level, alternative, n_resamples, rng, workers, progress
            As in `infer`.
        """
        labels, matrix, constants = read_constraints(spec, self.names)
        nulls = check_null(constants + check_null(null, labels), labels)
        check_choice("adjust", adjust, ADJUSTMENTS)
        options = check_resampling(n_resamples, rng, workers, progress)
        if not check_flag("joint", joint):
            rows, fits = GridRows(labels, matrix, ""), self._fits(method, options, len(labels))
            return _rows(
                "Contrasts in the regression",
                "contrast",
                rows,
                fits,
                nulls,
                adjust,
                confidence_level,
                alternative,
            )
        if check_alternative(alternative) != "two-sided":
            raise InputError("a joint test has no direction; leave alternative= out")
        units = np.abs(matrix).max(axis=0)
        if np.linalg.matrix_rank(matrix[:, units > 0] / units[units > 0]) < len(matrix):
            raise InputError(f"one of the contrasts {labels} follows from the others; leave it out")
        fits = self._fits(method, options)
        values = np.broadcast_to(nulls, len(labels)).tolist()
        label = ", ".join(f"{a} = {b:g}" for a, b in zip(labels, values, strict=True))
        _require_variation(fits, matrix)
        tested = wald_test(Estimates(fits, matrix), nulls)
        return report(_title("Joint test in the regression", fits), [label], fits, tested)

    def means(
        self,
        factor: str | Sequence[str],
        by: str | Sequence[str] | None = None,
        at: Mapping[str, Any] | None = None,
        compare: Compare | None = None,
        *,
        adjust: str | None = None,
        method: str | None = None,
        null: Null = 0.0,
        confidence_level: float = 0.95,
        alternative: str = "two-sided",
        n_resamples: int = 1999,
        rng: Rng = None,
        workers: int | None = None,
        progress: bool | None = None,
    ) -> Inference:
        """The fitted outcome at each level of a factor, adjusted for the model's other variables.

        The levels of other factors count equally, and numbers are held at their means.

        Parameters
        ----------
        factor : str or sequence of str
            A factor, or several for their cells. A number will do if it has two values, or if
            `at` gives it some.
        by : str or sequence of str, optional
            The same again within each level of these, which vary slowest.
        at : dict, optional
            Values for variables, such as `{"age": 40}`, or lists of values or of levels.
        compare : {"pairwise", "control"} or dict, optional
            Differences in place of means: a - b, a - c, b - c; each other level minus the first,
            or the reference that the formula names; or by label, weights over the levels.
        adjust : {"max_t", "holm", "hochberg", "smm", "none"}, optional
            How p-values and intervals are made to hold for all rows together. By default
            `"max_t"`, their joint law, with `compare`, and otherwise `"none"`.
        method, null, confidence_level, alternative, n_resamples, rng, workers, progress
            As in `infer`.

        Examples
        --------
        >>> import robreg_core as rr
        >>> fit = rr.fit("Gas ~ Insul * Temp", rr.datasets.load("whiteside"))
        >>> fit.means("Insul", at={"Temp": 5}, compare="pairwise").pvalue < 0.05
        array([ True])
        """
        data = self._data
        inner, outer = read_names(data, "factor", factor), read_names(data, "by", by)
        if not inner:
            raise InputError("factor must name a variable of the model")
        rows = Grid(data, at, [*outer, *inner]).rows(inner, outer, compare)
        fits = self._fits(
            method, check_resampling(n_resamples, rng, workers, progress), len(rows.labels)
        )
        estimand = f"{'difference in ' * (compare is not None)}adjusted {data.response}"
        if adjust is None:
            adjust = "none" if compare is None else "max_t"
        what = f"Means for {' and '.join(inner)} in the regression"
        # A line at 0 would squeeze the means into a corner.
        figure = Intervals(
            marks_null=compare is not None or not isinstance(null, float) or null != 0
        )
        return _rows(
            what, estimand, rows, fits, null, adjust, confidence_level, alternative, figure
        )

    def slopes(
        self,
        variable: str,
        by: str | Sequence[str] | None = None,
        at: Mapping[str, Any] | None = None,
        compare: Compare | None = None,
        *,
        adjust: str | None = None,
        method: str | None = None,
        null: Null = 0.0,
        confidence_level: float = 0.95,
        alternative: str = "two-sided",
        n_resamples: int = 1999,
        rng: Rng = None,
        workers: int | None = None,
        progress: bool | None = None,
    ) -> Inference:
        """The derivative of the fit in a numeric variable, on the grid of `means`.

        Parameters
        ----------
        variable : str
            The slope is per unit of the variable itself, also where the formula transforms it.
        by : str or sequence of str, optional
            A slope for each level of these. Variables with several values in `at` may be named.
        compare : {"pairwise", "control"} or dict, optional
            Differences between the slopes at the levels of `by`.
        at, adjust, method, null, confidence_level, alternative, n_resamples, rng, workers, progress
            As in `means`.
        """
        data = self._data
        (variable,) = read_names(data, "variable", [variable])
        if variable in data.predictors.factors or data.predictors.cuts_of(variable):
            raise InputError(f"{variable!r} is a factor, which has no slope; use means()")
        inner = read_names(data, "by", by)
        if compare is not None and not inner:
            raise InputError("compare= acts on the levels of by=, which names none")
        rows = Grid(data, at, inner).rows(inner, [], compare, slope=variable)
        fits = self._fits(
            method, check_resampling(n_resamples, rng, workers, progress), len(rows.labels)
        )
        estimand = (
            f"{'difference in ' * (compare is not None)}{data.response} per unit of {variable}"
        )
        if adjust is None:
            adjust = "none" if compare is None else "max_t"
        what = f"Slopes{' for ' * bool(inner)}{' and '.join(inner)} in the regression"
        return _rows(what, estimand, rows, fits, null, adjust, confidence_level, alternative)

    def _coefficients(
        self, fits: GroupFits, null: Null, confidence_level: float, alternative: str
    ) -> Inference:
        rows = GridRows(list(self.names), np.eye(self.coef.size), "")
        return _rows(
            "Regression", "coefficient", rows, fits, null, "none", confidence_level, alternative
        )

    def _terms(self, fits: GroupFits) -> Inference:
        _require_variation(fits, np.eye(self.coef.size)[int(self._data.predictors.intercept) :])
        labels = [term.name for term in self._data.predictors.terms]
        return report(
            _title("Type II tests of terms in the regression", fits), labels, fits, term_tests(fits)
        )

    @cached_property
    def _shared(self) -> dict[tuple[str | None, int], GroupFits]:
        return {}

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if name != "_shared"}

    def _fits(self, method: str | None, options: ResamplingOptions, rows: int = 0) -> GroupFits:
        data, k = self._data, self.coef.size
        offered = offered_methods(method, self.estimator, data)
        require_rows(self.n, k + 1, f"inference on {k} coefficients", data.dropped)
        require_room(data, offered, options, rows)
        if self.n < _FEW_ROWS:
            warn(
                f"With only {self.n} rows, the tests may not keep their level.", SmallSampleWarning
            )
        shared = self._shared if options.rng is None else {}
        if (fits := shared.get((method, options.n_resamples))) is None:
            chosen = first_that_suits(offered, self.estimator, data, [self._solution])
            fits = GroupFits(
                data, Choice(self.estimator, self._notes), [self._solution], chosen, options
            )
            fits = shared.setdefault((chosen.name, options.n_resamples), fits)
            shared[method, options.n_resamples] = fits
        return fits


class ExactFitError(InputError):
    """A test needs standard errors, and an exact fit has left none."""


def _require_variation(fits: GroupFits, matrix: Floats) -> None:
    ((group, fit),) = fits
    if fit.scale > 0 or not matrix.size:
        return
    estimates = Estimates(fits, matrix)
    if (np.hypot.reduce(estimates.root, axis=1) <= estimates.noise).any():
        default = choose_estimator(None, fits.data).estimator
        curable = _core.has_ties(group.to_core()) and fits.choice.estimator != default
        raise ExactFitError(
            f"the fit is exact: {group.n - group.count(fit.outliers):,} of {group.n:,} rows lie on "
            "it, so a standard error is zero, and no joint or adjusted test exists"
            + ". The outcome has ties; leave estimator= out"
            * curable
        )


def _rows(
    what: str,
    estimand: str,
    rows: GridRows,
    fits: GroupFits,
    null: Null,
    adjust: str,
    confidence_level: float,
    alternative: str,
    figure: Intervals | None = None,
) -> Inference:
    alpha, alternative = alpha_of(confidence_level), check_alternative(alternative)
    estimates, nulls = Estimates(fits, rows.matrix), check_null(null, rows.labels)
    if check_choice("adjust", adjust, ADJUSTMENTS) == "none":
        tested = estimates.test(rows.labels, alpha, alternative, nulls)
    else:
        _require_variation(fits, rows.matrix)
        tested = estimates.test_together(rows.labels, alpha, alternative, adjust, nulls)
    tested = tested._replace(notes=[*filter(None, [rows.note]), *tested.notes])
    return report(
        _title(what, fits, percentiles=adjust == "none"),
        rows.labels,
        fits,
        tested,
        figures=None if figure is None else {"intervals": figure},
        estimand=estimand,
        confidence_level=confidence_level,
        alternative=alternative,
        adjust=None if adjust == "none" else adjust,
    )


def _title(what: str, fits: GroupFits, *, percentiles: bool = False) -> str:
    estimator = fits.choice.estimator._phrase
    return f"{what} of {fits.data.response} by {estimator}, {method_words(fits, percentiles)}"
