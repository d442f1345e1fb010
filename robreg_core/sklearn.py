"""Every estimator as a scikit-learn regressor. It needs the `sklearn` extra."""

from __future__ import annotations

import dataclasses
from typing import Any, Self

import numpy as np

from robreg_core._input import Floats, check_choice, check_flag
from robreg_core._input.weights import read_weights
from robreg_core.errors import ExactFitWarning, warn
from robreg_core.estimators import Estimator, EstimatorOrDefault, resolve_estimator
from robreg_core.regression import Fit, fit
from robreg_core.regression._model import independent_columns

try:
    from sklearn.base import BaseEstimator, RegressorMixin
    from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data
except ImportError as error:
    raise ImportError("This needs scikit-learn: pip install 'robreg-core[sklearn]'") from error

__all__ = ["RobustRegressor"]

_NESTED = "estimator__"


def _has_no_row_to_spare(X: Floats, y: Floats, rank: int) -> bool:
    """A repeated row counts once, as it would with a weight."""
    return len(np.unique(y)) <= rank and len(np.unique(np.column_stack([X, y]), axis=0)) == rank


class RobustRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """A robust linear model for pipelines and grid searches.

    A feature that is constant or a linear function of those before it gets a coefficient of 0,
    because one-hot encoders and cross-validation folds produce such features routinely.

    Parameters
    ----------
    estimator : str, Estimator or function, optional
        As in `robreg_core.fit`. An object's options are nested parameters, as in `estimator__c`.
    fit_intercept : bool
        Whether the model has an intercept.
    drop_leverage : bool
        First remove the rows whose features are outliers.

    Attributes
    ----------
    coef_ : ndarray
        The slopes.
    intercept_ : float
    fit_ : Fit or None
        The full result for the features used, with `infer()` and `plot()`. If all features
        are constant it is None, and the model is the median of the outcome. It is None too if
        there is no row to spare: the model then goes through every row, with a warning.
    """

    def __init__(
        self,
        estimator: EstimatorOrDefault = None,
        *,
        fit_intercept: bool = True,
        drop_leverage: bool = False,
    ) -> None:
        self.estimator = estimator
        self.fit_intercept = fit_intercept
        self.drop_leverage = drop_leverage

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters and, if `deep`, the options of an estimator object."""
        params: dict[str, Any] = super().get_params(deep)
        if deep and isinstance(self.estimator, Estimator):
            params |= {_NESTED + name: value for name, value in vars(self.estimator).items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Set parameters. Estimator objects are immutable, so a nested one makes a copy."""
        nested = [key for key in params if key.startswith(_NESTED)]
        options = {key.removeprefix(_NESTED): params.pop(key) for key in nested}
        super().set_params(**params)
        if options:
            estimator = resolve_estimator(self.estimator)
            for name in options:
                check_choice(f"an option of {estimator.name}", name, vars(estimator))
            self.estimator = dataclasses.replace(estimator, **options)
        return self

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the model to the rows of `X` and the outcome `y`.

        `sample_weight` holds sampling weights. An estimator that takes none reads whole numbers,
        such as those of bagging, as frequencies.
        """
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=2)
        intercept = check_flag("fit_intercept", self.fit_intercept)
        weighting = self._weighting(sample_weight, X)
        kept = weighting["weights"] > 0 if weighting else slice(None)
        counted = X[kept]
        used = independent_columns(counted, intercept)
        self.coef_, self.intercept_ = np.zeros(X.shape[1]), 0.0
        self.fit_: Fit | None = None
        if not used:
            if intercept and weighting:
                median = fit(np.ones(len(y)), y, estimator="quantile", intercept=False, **weighting)
                self.intercept_ = float(median.coef[0])
            elif intercept:
                self.intercept_ = float(np.median(y))
            return self
        if _has_no_row_to_spare(counted, y[kept], len(used) + intercept):
            return self._interpolate(counted, y[kept], intercept)
        names = getattr(self, "feature_names_in_", [f"x{j}" for j in range(X.shape[1])])
        columns = {names[j]: X[:, j] for j in used}
        self.fit_ = fit(
            columns,
            y,
            estimator=self.estimator,
            intercept=intercept,
            drop_leverage=self.drop_leverage,
            **weighting,
        )
        if intercept:
            self.intercept_ = float(self.fit_.coef[0])
        self.coef_[used] = self.fit_.coef[-len(used) :]
        return self

    def _interpolate(self, X: Floats, y: Floats, intercept: bool) -> Self:
        """With no row to spare, the shortest slopes that fit every row, as in least squares."""
        warn(
            f"{len(y)} rows are too few for {X.shape[1]} features: the model goes through every "
            "row, outliers included. Select or reduce the features first.",
            ExactFitWarning,
        )
        centre, level = X.mean(axis=0) * intercept, y.mean() * intercept
        self.coef_ = np.linalg.lstsq(X - centre, y - level, rcond=None)[0]
        self.intercept_ = float(level - centre @ self.coef_)
        return self

    def _weighting(self, sample_weight: Any, X: Floats) -> dict[str, Any]:
        """The keywords of `fit` for these weights."""
        if sample_weight is None:
            return {}
        weights = read_weights(_check_sample_weight(sample_weight, X), "sample_weight", "sampling")
        able = self.estimator is None or resolve_estimator(self.estimator).takes_sampling_weights
        as_counts = not able and np.array_equal(weights, weights.round())
        return {"weights": weights, "weight_type": "frequency" if as_counts else "sampling"}

    def predict(self, X: Any) -> Floats:
        """The fitted values at the rows of `X`."""
        check_is_fitted(self)
        predicted: Floats = validate_data(self, X, dtype=np.float64, reset=False) @ self.coef_
        return predicted + self.intercept_
