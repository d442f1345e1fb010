"""Regression estimators as options. The core holds their algorithms.

Each class names an entry of the core's registry, and its fields are that entry's options.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral
from typing import Any, ClassVar, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from robreg_core import _core
from robreg_core._input import Floats, check_choice, check_flag, check_integer, check_number
from robreg_core.errors import InputError

__all__ = [
    "GM",
    "LMS",
    "LTS",
    "MM",
    "OLS",
    "S1S",
    "BiweightMidcov",
    "Estimator",
    "Huber",
    "Quantile",
    "Rank",
    "RepeatedMedian",
    "S",
    "SNelderMead",
    "Skipped",
    "SnCovariance",
    "TheilSen",
    "TheilSenHD",
    "estimator_names",
]

EstimatorLike: TypeAlias = "str | Estimator | Callable[[Floats, Floats], ArrayLike]"
EstimatorOrDefault: TypeAlias = "EstimatorLike | None"

_BY_NAME: dict[str, Callable[[], Estimator]] = {}


@dataclass(frozen=True)
class Estimator:
    """The base of the options classes, which are immutable and hashable."""

    _name: ClassVar[str]
    _resists_leverage: ClassVar[bool]

    def __init_subclass__(cls, name: str = "", resists_leverage: bool = False) -> None:
        if name:
            cls._name, cls._resists_leverage = name, resists_leverage
            _BY_NAME[name] = cls

    @property
    def name(self) -> str:
        """The estimator's name, such as `"theil_sen"`."""
        return self._name

    @property
    def resists_leverage(self) -> bool:
        """Whether a few rows with outlying predictors leave the fit nearly as it was."""
        return self._resists_leverage

    @property
    def moves_in_steps(self) -> bool:
        """Whether a tied outcome can pin the fit, as it does a median."""
        return True

    @property
    def is_back_fitted(self) -> bool:
        """Whether several slopes are found one at a time, with no loss that must fall."""
        return isinstance(self, TheilSen | TheilSenHD)

    def to_core(self) -> _core.Estimator:
        options = {key: value for key, value in vars(self).items() if value is not None}
        return _core.Estimator(self.name, options)

    def __str__(self) -> str:
        """The name alone if that says it all."""
        default = _BY_NAME.get(self.name)
        return self.name if default and default() == self else repr(self)

    def _keep(self, field: str, checked: object) -> None:
        object.__setattr__(self, field, checked)


@dataclass(frozen=True)
class OLS(Estimator, name="ols"):
    """Ordinary least squares. It resists nothing, and serves as the baseline."""

    @property
    def moves_in_steps(self) -> bool:
        return False


@dataclass(frozen=True)
class TheilSen(Estimator, name="theil_sen", resists_leverage=True):
    """The median of the pairwise slopes (Theil 1950; Sen 1968), back-fitted for more predictors.

    Parameters
    ----------
    intercept : {"joint", "separate"}
        median(y - X b), or median(y) less the slopes times the predictors' medians.
    """

    intercept: str = "joint"

    def __post_init__(self) -> None:
        check_choice("intercept", self.intercept, ("joint", "separate"))


@dataclass(frozen=True)
class TheilSenHD(Estimator, name="theil_sen_hd", resists_leverage=True):
    """Theil-Sen with the Harrell-Davis median (Wilcox and Clark 2013), less prone to ties.

    Parameters
    ----------
    intercept : {"joint", "separate"}
        As in `TheilSen`.
    """

    intercept: str = "joint"

    def __post_init__(self) -> None:
        check_choice("intercept", self.intercept, ("joint", "separate"))


@dataclass(frozen=True)
class RepeatedMedian(Estimator, name="repeated_median", resists_leverage=True):
    """The median over rows of each row's median slope (Siegel 1982), for one predictor."""


@dataclass(frozen=True)
class Rank(Estimator, name="rank"):
    """The exact minimum of Jaeckel's (1972) rank dispersion.

    Parameters
    ----------
    scores : {"wilcoxon", "sign", "normal", "bent"}
        `"bent"` suits errors that are skewed to the right.
    """

    scores: str = "wilcoxon"

    def __post_init__(self) -> None:
        check_choice("scores", self.scores, ("wilcoxon", "sign", "normal", "bent"))


@dataclass(frozen=True)
class MM(Estimator, name="mm", resists_leverage=True):
    """Yohai's (1987) bisquare M-estimate, from an S start with breakdown point 1/2.

    Parameters
    ----------
    efficiency : float
        Relative to least squares under normal errors, between 0 and 1.
    tied : bool
        For ratings, counts, floors and yes/no outcomes, whose ties collapse the S scale. The
        last stage takes its scale from the differences between unequal outcomes.
    """

    efficiency: float = 0.95
    tied: bool = False

    def __post_init__(self) -> None:
        self._keep("tied", check_flag("tied", self.tied))
        self._keep("efficiency", check_number("efficiency", self.efficiency, 0, 1))

    @property
    def moves_in_steps(self) -> bool:
        return not self.tied

    def __repr__(self) -> str:
        # A grid's checkpoints are named after this text, so `tied` stands only where it is set.
        return f"MM(efficiency={self.efficiency!r}{', tied=True' * self.tied})"

    def __str__(self) -> str:
        return "mm for tied outcomes" if self == MM(tied=True) else super().__str__()


@dataclass(frozen=True)
class S(Estimator, name="s", resists_leverage=True):
    """The fit with the least bisquare M-scale of residuals (Rousseeuw and Yohai 1984).

    Parameters
    ----------
    breakdown : float
        The share of bad rows that it withstands, up to 0.5.
    """

    breakdown: float = 0.5

    def __post_init__(self) -> None:
        self._keep("breakdown", check_number("breakdown", self.breakdown, 0, 0.5, "(]"))


@dataclass(frozen=True)
class LTS(Estimator, name="lts", resists_leverage=True):
    """Least trimmed squares (Rousseeuw 1984).

    Parameters
    ----------
    h : int or float, optional
        How many rows to keep: a count, or a fraction from 0.5 to 1. By default just over half.
    reweight : bool
        Refit least squares to the rows with small residuals, as R's `ltsReg` does.
    """

    h: int | float | None = None
    reweight: bool = False

    def __post_init__(self) -> None:
        self._keep("reweight", check_flag("reweight", self.reweight))
        if isinstance(self.h, Integral):
            self._keep("h", check_integer("h, as a count of rows,", self.h, 2, _core.MAX_ROWS))
        elif self.h is not None:
            self._keep("h", check_number("h, as a fraction,", self.h, 0.5, 1, "[]"))


@dataclass(frozen=True)
class LMS(Estimator, name="lms", resists_leverage=True):
    """Least median of squares (Rousseeuw 1984)."""


@dataclass(frozen=True)
class Huber(Estimator, name="huber"):
    """Huber's (1973) M-estimate.

    Parameters
    ----------
    c : float
        Residuals beyond `c` scales lose weight.
    """

    c: float = 1.345

    def __post_init__(self) -> None:
        self._keep("c", check_number("c", self.c, 0))


@dataclass(frozen=True)
class GM(Estimator):
    """A generalised M-estimate, which also gives less weight to rows with a high hat value.

    Parameters
    ----------
    kind : {"schweppe", "mallows"}
        Schweppe's weights spare a leverage point with a small residual; Mallows's do not.
    """

    kind: str = "schweppe"
    _resists_leverage = False

    def __post_init__(self) -> None:
        check_choice("kind", self.kind, ("schweppe", "mallows"))

    @property
    def name(self) -> str:
        return f"gm_{self.kind}"

    def to_core(self) -> _core.Estimator:
        return _core.Estimator(self.name)


_BY_NAME.update(gm_schweppe=GM, gm_mallows=lambda: GM("mallows"))


@dataclass(frozen=True)
class S1S(Estimator, name="s1s", resists_leverage=True):
    """One Schweppe step from least trimmed squares (Coakley and Hettmansperger 1993)."""


@dataclass(frozen=True)
class SNelderMead(Estimator, name="s_nelder_mead", resists_leverage=True):
    """A local minimum, near the MM fit, of the residuals' percentage bend midvariance."""


@dataclass(frozen=True)
class Skipped(Estimator, name="skipped"):
    """Fit, drop the rows whose residuals are outliers, and fit again.

    Parameters
    ----------
    base : str, Estimator or function
        The estimator of both fits.
    """

    base: EstimatorLike = "theil_sen"

    def __post_init__(self) -> None:
        resolve_estimator(self.base, "base")

    @property
    def resists_leverage(self) -> bool:
        return resolve_estimator(self.base).resists_leverage

    def to_core(self) -> _core.Estimator:
        return _core.Estimator(self.name, {"base": resolve_estimator(self.base).to_core()})


@dataclass(frozen=True)
class BiweightMidcov(Estimator, name="biweight_midcov"):
    """The normal equations with biweight midcovariances in place of covariances."""


@dataclass(frozen=True)
class Quantile(Estimator, name="quantile"):
    """Quantile regression (Koenker and Bassett 1978), solved exactly.

    Parameters
    ----------
    q : float
        The quantile, between 0 and 1.
    """

    q: float = 0.5

    def __post_init__(self) -> None:
        self._keep("q", check_number("q", self.q, 0, 1))


@dataclass(frozen=True)
class SnCovariance(Estimator, name="sn_cov", resists_leverage=True):
    """Least squares on the rows near the Sn-covariance centre (Lakshmi and Sajesh 2023)."""


@dataclass(frozen=True, repr=False)
class FunctionEstimator(Estimator):
    """A caller's function `(X, y) -> coefficients`."""

    function: Callable[[Floats, Floats], ArrayLike]
    _resists_leverage = False

    @property
    def name(self) -> str:
        return getattr(self.function, "__name__", type(self.function).__name__)

    def to_core(self) -> _core.Estimator:
        return _core.Estimator.from_function(self._coefficients)

    def _coefficients(self, x: Floats, y: Floats) -> Floats:
        result = self.function(x, y)
        coef = np.asarray(result)
        if coef.dtype.kind not in "iuf" or coef.size != x.shape[1] + 1:
            raise InputError(
                f"the estimator {self.name} must return {x.shape[1] + 1} coefficients, "
                f"the intercept first, but returned {result!r}"
            )
        return coef.astype(np.float64).ravel()

    def __repr__(self) -> str:
        return f"the function {self.name}"


def estimator_names() -> list[str]:
    """The names that `estimator=` takes."""
    return list(_BY_NAME)


def resolve_estimator(estimator: Any, option: str = "estimator") -> Estimator:
    """The options object that a name, an object or a function stands for."""
    if isinstance(estimator, Estimator):
        return estimator
    if isinstance(estimator, type) and issubclass(estimator, Estimator):
        return estimator()
    if callable(estimator):
        return FunctionEstimator(estimator)
    return _BY_NAME[check_choice(option, estimator, _BY_NAME)]()
