"""`fit` and its result."""

from __future__ import annotations

import contextlib
import warnings
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from robreg_core._input import (
    Floats,
    Mask,
    ModelOptions,
    RegressionData,
    Rng,
    alpha_of,
    check_choice,
    check_resampling,
    read_regression,
    require_rows,
)
from robreg_core.errors import InputError, RobregWarning
from robreg_core.estimators import EstimatorOrDefault
from robreg_core.regression import _figures
from robreg_core.regression._default import Choice, choose_estimator
from robreg_core.regression._diagnostics import diagnostics_table
from robreg_core.regression._estimates import Estimates
from robreg_core.regression._fit_inference import ExactFitError, FitInference
from robreg_core.regression._leverage import apply_leverage_rule, leverage_notes
from robreg_core.regression._methods.base import Inversion
from robreg_core.regression._methods.rank import drop_statistic
from robreg_core.regression._model import Solution, coefficient_names, solve
from robreg_core.regression._r_squared import r_squared
from robreg_core.regression._smooth_band import BAND_SEED
from robreg_core.regression._summary import Summary
from robreg_core.results import Inference, note_texts
from robreg_core.results._plotting import new_axes, set_title
from robreg_core.results._table import PrintedTable, format_number

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

_BAND_ROWS = 1_999_000


def fit(
    x: Any,
    y: Any = None,
    *,
    data: Any = None,
    cluster: Any = None,
    weights: Any = None,
    weight_type: str | None = None,
    intercept: bool = True,
    estimator: EstimatorOrDefault = None,
    drop_leverage: bool = False,
    nan_policy: str = "omit",
) -> Fit:
    """Fit a linear model. The same data always give the same fit.

    Parameters
    ----------
    x, y
        The predictors (a vector, or a column each) and the outcome; or a formula such as
        `"y ~ x1 + x2"` and a table.
    data : table, optional
        The table of a formula, if it is not given second.
    cluster : str or array, optional
        Ids of dependent rows, such as the pupils of a school or the visits of a patient: a column
        name with a formula, an array otherwise. They change the inference, and not the estimate.
    weights : str or array, optional
        Each row's weight, given like `cluster`. A weight of 0 leaves its row out.
    weight_type : {"frequency", "precision", "sampling"}
        Required with `weights`: counts of equal rows, inverse variances, or factors of the rows'
        losses, as in a survey.
    intercept : bool
        Whether the model has one. In a formula, `- 1` or `0 +` also removes it.
    estimator : str, Estimator or function, optional
        One of `estimator_names()`, an options object such as `LTS(reweight=True)`, or a function
        `(X, y) -> coefficients` with the intercept first. By default `"mm"`, or `MM(tied=True)`
        for a heavily tied outcome.
    drop_leverage : bool
        First remove the rows whose predictors are outliers.
    nan_policy : {"omit", "raise"}
        What to do about rows with a missing value.

    Examples
    --------
    >>> import robreg_core as rr
    >>> rr.fit("calls ~ year", rr.datasets.load("phones")).coef.round(1)
    array([-52.4,   1.1])
    """
    model = ModelOptions(cluster, weights, weight_type, intercept)
    sample = apply_leverage_rule(
        read_regression(x, y, data=data, nan_policy=nan_policy, model=model), drop_leverage
    )
    (group,) = sample.groups
    require_rows(group.n, group.k, f"a model with {group.k} coefficients", sample.dropped)
    choice = choose_estimator(estimator, sample)
    return Fit(sample, choice, solve(choice.estimator, sample, group))


class Fit(FitInference):
    """A fitted linear model, as `fit` returns it.

    Attributes
    ----------
    coef : ndarray
        The coefficients, any intercept first.
    names : tuple of str
        Their names.
    estimator : Estimator
        The estimator, with its options.
    scale : float
        The scale of the residuals, each times the root of any precision weight; 0 for an exact fit.
    objective : float or None
        The value of what the estimator minimises.
    converged : bool
    rows : ndarray
        The input rows that were used, counted from 0. The next four are aligned with it.
    fitted, residuals : ndarray
    weights : ndarray or None
        The estimator's final weights, without the caller's.
    outliers : ndarray of bool
        Residuals beyond 2.5 scales, or the rows that the estimator itself left out.
    """

    scale: float
    objective: float | None
    converged: bool
    weights: Floats | None
    outliers: Mask

    def __init__(self, data: RegressionData, choice: Choice, solution: Solution) -> None:
        fields = solution._asdict()
        del fields["details"]
        names = coefficient_names(data)
        fields |= {"estimator": choice.estimator, "_notes": choice.notes}
        super().__init__(data, names=names, _solution=solution, **fields)

    def predict(self, new: Any) -> Floats:
        """The fitted values at new rows; NaN where a row has a missing value.

        Parameters
        ----------
        new : table or array
            The original variables: a formula's transforms and factors are applied again.
        """
        x = self._data.predictors.read(new, "new").x
        return (
            x @ self.coef[1:] + float(self.coef[0])
            if self._data.predictors.intercept
            else x @ self.coef
        )

    @property
    def params(self) -> pd.Series[float]:
        """The coefficients by name."""
        import pandas as pd

        return pd.Series(self.coef, index=list(self.names), name=self._data.response, copy=True)

    @property
    def r_squared(self) -> float:
        """The share of the outcome's variation that the fit explains, outliers apart.

        For `ols` it is the usual one, and otherwise that of Renaud and Victoria-Feser (2010).
        """
        return r_squared(self.estimator, self._data.groups[0], self._solution)

    def summary(
        self,
        method: str | None = None,
        *,
        confidence_level: float = 0.95,
        n_resamples: int = 1999,
        rng: Rng = None,
        workers: int | None = None,
        progress: bool | None = None,
    ) -> Summary:
        """One report: the tables of `infer` and `anova`, whose options these are, and the fit."""
        fits = self._fits(method, check_resampling(n_resamples, rng, workers, progress))
        coefficients = self._coefficients(fits, 0.0, confidence_level, "two-sided")
        terms, remarks = None, self._remarks()
        try:
            terms = None if isinstance(fits.method, Inversion) else self._terms(fits)
        except ExactFitError as error:
            remarks = [*remarks, f"The terms are not tested, because {error}."]
        return Summary(
            coefficients=coefficients,
            terms=terms,
            r_squared=self.r_squared,
            scale=self.scale,
            n=self.n,
            n_outliers=self._data.groups[0].count(self.outliers),
            _remarks=remarks,
        )

    def diagnostics(self) -> pd.DataFrame:
        """A row for each row used, under the caller's own label if it came from pandas.

        The columns are `fitted`, `residual`, `standardized` (in scales), the estimator's `weight`,
        the robust `distance` of the numeric predictors from their MCD, and the `kind` of point.
        That is `"regular"`, `"vertical outlier"` for one of `outliers`, `"good leverage"` for a
        distance beyond the normal law's 97.5% point, or `"bad leverage"` for both.
        """
        return diagnostics_table(self._data, self._solution)

    def drop_test(self, terms: str | Sequence[str] | None = None) -> Inference:
        """The drop-in-dispersion F test that some slopes of a rank fit are all 0.

        Parameters
        ----------
        terms : str or sequence of str, optional
            Terms of the formula (a factor stands for all its columns) or names of coefficients.
            By default, all the slopes.
        """
        from scipy import special

        data = self._data
        own = {term.name: term.columns for term in data.predictors.terms}
        known = {name: [j] for j, name in enumerate(self.names[1:])} | own
        if terms is None:
            terms = list(own)
        elif isinstance(terms, str) or not np.iterable(terms):
            terms = [terms]
        columns = sorted({j for term in terms for j in known[check_choice("terms", term, known)]})
        if not columns:
            raise InputError("terms is empty; leave it out to test all the slopes")
        k = self.coef.size
        require_rows(self.n, k + 1, f"inference on {k} coefficients", data.dropped)
        statistic = drop_statistic(data.groups[0], self._solution, self.estimator, columns)
        return Inference(
            f"Drop in dispersion of {data.response} for {self.estimator._phrase}",
            [" + ".join(terms)],
            statistic=statistic,
            df=len(columns),
            df_den=self.n - k,
            pvalue=special.fdtrc(len(columns), self.n - k, statistic),
            n=self.n,
            weight_type=data.groups[0].weight_type,
            model=data.in_words,
            estimators=[self.estimator._in_words],
            dropped=data.dropped,
            notes=leverage_notes(self.estimator, data),
        )

    @property
    def plot_kinds(self) -> tuple[str, ...]:
        """The figures that `plot` can draw."""
        return ("fit",) * self._data.predictors.is_one_number + tuple(_figures.DIAGNOSTICS)

    def plot(
        self,
        ax: Axes | None = None,
        *,
        kind: str | None = None,
        confidence_level: float | None = 0.95,
    ) -> Axes:
        """Draw the fit with Matplotlib, and return the axes.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw. By default, on a new figure.
        kind : {"fit", "residuals", "qq", "outlier_map"}, optional
            The data and the line (the default for one predictor), residuals against fitted
            values (the default otherwise), a normal quantile plot of the residuals, or the kinds of
            point of `diagnostics`.
        confidence_level : float or None
            Of the band about the line, which joins the intervals of `infer_at` with `rng=0`, from
            fewer resamples beyond 1,000 rows. None leaves it out, as does a fit for which that
            would refuse or warn.
        """
        kinds, data = self.plot_kinds, self._data
        kind = kinds[0] if kind is None else check_choice("kind", kind, kinds)
        alpha = None if confidence_level is None else alpha_of(confidence_level)
        ax = new_axes(ax)
        if kind == "fit":
            what, limits = "Regression", partial(self._limits, alpha)
            _figures.draw_fit(data, self._solution, confidence_level or 0.95, limits, ax)
        else:
            what, draw = _figures.DIAGNOSTICS[kind]
            draw(data, self._solution, ax)
        set_title(ax, f"{what} ({self.estimator._title})")
        return ax

    def _limits(self, alpha: float | None, x: Floats) -> Floats | None:
        if alpha is None:
            return None
        with warnings.catch_warnings(), contextlib.suppress(InputError, RobregWarning):
            warnings.simplefilter("error", RobregWarning)
            # With many rows the band is too thin to show the noise of fewer resamples.
            count = min(max(_BAND_ROWS // len(self.rows), 199), 1999)
            fits = self._fits(None, check_resampling(count, BAND_SEED, None, None))
            estimates = Estimates(fits, self._data.groups[0].design(x))
            columns = estimates.test([""] * len(x), alpha, "two-sided").columns
            return np.array([columns["ci_low"], columns["ci_high"]])
        return None

    def _remarks(self) -> list[str]:
        count = self._data.groups[0].count(self.outliers)
        return [
            f"R-squared {format_number(self.r_squared)}, scale {format_number(self.scale)}, "
            f"outliers {count}.",
            *["The fit did not converge."] * (not self.converged),
        ]

    def _table(self) -> PrintedTable:
        notes = [
            *self._remarks(),
            self._rows_note(),
            *self._notes,
            *note_texts(leverage_notes(self.estimator, self._data)),
        ]
        return PrintedTable(
            [f"Regression of {self._data.response} by {self.estimator._phrase}"],
            ["", "estimate"],
            [[name, format_number(b)] for name, b in zip(self.names, self.coef, strict=True)],
            [note for note in notes if note],
        )
