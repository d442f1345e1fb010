"""Regression estimators as options. The core holds their algorithms.

Each class names an entry of the core's registry, and its fields are that entry's options.
The entry declares their defaults and ranges, and what the estimator can do.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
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
    "PassingBablok",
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
_RULES = {entry.name: entry.options for entry in _core.registry()}
_ABILITIES = {entry.name: entry.abilities for entry in _core.registry()}
# Stands for a field's default until `__init_subclass__` puts the registry's in its place.
_DECLARED: Any = object()


@dataclass(frozen=True)
class Estimator:
    """The base of the options classes, which are immutable and hashable."""

    _name: ClassVar[str]
    _rules: ClassVar[Sequence[_core.OptionRule]] = ()
    # What a paper calls it, as it would follow "fitted by", and whom it cites.
    _words: ClassVar[str] = ""
    _source: ClassVar[str] = ""

    def __init_subclass__(cls, name: str = "") -> None:
        if name:
            cls._name, cls._rules = name, _RULES[name]
            for rule in cls._rules:
                setattr(cls, rule.name, rule.default)
            _BY_NAME[name] = cls

    def __post_init__(self) -> None:
        for rule in self._rules:
            object.__setattr__(self, rule.name, _checked(rule, getattr(self, rule.name)))

    @property
    def _abilities(self) -> _core.Abilities:
        return _ABILITIES[self.name]

    @property
    def name(self) -> str:
        """The estimator's name, such as `"theil_sen"`."""
        return self._name

    @property
    def resists_leverage(self) -> bool:
        """Whether a few rows with outlying predictors leave the fit nearly as it was."""
        return self._abilities.resists_leverage

    @property
    def moves_in_steps(self) -> bool:
        """Whether a tied outcome can pin the fit, as it does a median."""
        return self._abilities.moves_in_steps

    @property
    def is_back_fitted(self) -> bool:
        """Whether several slopes are found one at a time, with no loss that must fall."""
        return self._abilities.is_back_fitted

    @property
    def is_equivariant(self) -> bool:
        """Whether adding a line to the outcome is known to add just that line to the fit."""
        return self._abilities.is_equivariant

    @property
    def is_quick(self) -> bool:
        """Whether a simulation can afford a thousand bootstraps of a line."""
        return self._abilities.is_quick

    @property
    def needs_intercept(self) -> bool:
        """If not, it fits models without one, and takes precision weights."""
        return self._abilities.needs_intercept

    @property
    def takes_sampling_weights(self) -> bool:
        """Whether it minimises a sum of losses, which such weights can multiply."""
        return self._abilities.takes_sampling_weights

    def _called(self) -> tuple[str, dict[str, Any]]:
        """Its words, and the options that they do not express."""
        return self._words or self.name, vars(self)

    @property
    def _phrase(self) -> str:
        """For a heading, with the options that are not at their defaults."""
        words, options = self._called()
        defaults = type(self)
        changed = {key: value for key, value in options.items() if value != getattr(defaults, key)}
        return words + _with(changed)

    @property
    def _title(self) -> str:
        return self._phrase.removeprefix("the ")

    @property
    def _in_words(self) -> str:
        """For a methods section, with its source and all its options."""
        words, options = self._called()
        return words + f" ({self._source})" * bool(self._source) + _with(options)

    def to_core(self) -> _core.Estimator:
        options = {key: value for key, value in vars(self).items() if value is not None}
        return _core.Estimator(self.name, options)

    def __str__(self) -> str:
        """The name alone if that says it all."""
        default = _BY_NAME.get(self.name)
        return self.name if default and default() == self else repr(self)


def _with(options: dict[str, Any]) -> str:
    given = " and ".join(
        f"{value} {key}" if isinstance(value, str) else f"{key} = {value}"
        for key, value in options.items()
        if value is not None
    )
    return f" with {given}" if given else ""


def _checked(rule: _core.OptionRule, value: object) -> object:
    match rule.kind:
        case "flag":
            return check_flag(rule.name, value)
        case "number":
            return check_number(rule.name, value, *rule.range)
        case "choice":
            return check_choice(rule.name, value, rule.choices)
        case "rows" if isinstance(value, Integral):
            return check_integer(f"{rule.name}, as a count of rows,", value, 2, _core.MAX_ROWS)
        case "rows" if value is not None:
            return check_number(f"{rule.name}, as a fraction,", value, *rule.range)
        case "estimator":
            resolve_estimator(value, rule.name)
    return value


@dataclass(frozen=True)
class OLS(Estimator, name="ols"):
    """Ordinary least squares. It resists nothing, and serves as the baseline."""

    _words = "least squares"


@dataclass(frozen=True)
class TheilSen(Estimator, name="theil_sen"):
    """The median of the pairwise slopes (Theil 1950; Sen 1968), back-fitted for more predictors.

    Parameters
    ----------
    intercept : {"joint", "separate"}
        median(y - X b), or median(y) less the slopes times the predictors' medians.
    """

    _words, _source = "the Theil-Sen estimator", "Theil 1950; Sen 1968"

    intercept: str = _DECLARED


@dataclass(frozen=True)
class TheilSenHD(Estimator, name="theil_sen_hd"):
    """Theil-Sen with the Harrell-Davis median (Wilcox and Clark 2013), less prone to ties.

    Parameters
    ----------
    intercept : {"joint", "separate"}
        As in `TheilSen`.
    """

    _words, _source = "the Harrell-Davis Theil-Sen estimator", "Wilcox and Clark 2013"

    intercept: str = _DECLARED


@dataclass(frozen=True)
class RepeatedMedian(Estimator, name="repeated_median"):
    """The median over rows of each row's median slope (Siegel 1982), for one predictor."""

    _words, _source = "repeated medians", "Siegel 1982"


@dataclass(frozen=True)
class PassingBablok(Estimator, name="passing_bablok"):
    """The shifted median of the pairwise slopes (Passing and Bablok 1983), for one predictor.

    It compares two methods that measure one quantity in one unit, both with error.
    `infer(null=(0, 1))` tests that they agree.
    """

    _words, _source = "the Passing-Bablok estimator", "Passing and Bablok 1983"


@dataclass(frozen=True)
class Rank(Estimator, name="rank"):
    """The exact minimum of Jaeckel's (1972) rank dispersion.

    Parameters
    ----------
    scores : {"wilcoxon", "sign", "normal", "bent"}
        `"bent"` suits errors that are skewed to the right.
    """

    _words, _source = "the rank-based estimator", "Jaeckel 1972"

    scores: str = _DECLARED


@dataclass(frozen=True)
class MM(Estimator, name="mm"):
    """Yohai's (1987) bisquare M-estimate, from an S start with breakdown point 1/2.

    Parameters
    ----------
    efficiency : float
        Relative to least squares under normal errors, between 0 and 1.
    tied : bool
        For ratings, counts, floors and yes/no outcomes, whose ties collapse the S scale. The
        last stage takes its scale from the differences between unequal outcomes.
    """

    _words, _source = "the MM-estimator", "Yohai 1987"

    efficiency: float = _DECLARED
    tied: bool = _DECLARED

    @property
    def moves_in_steps(self) -> bool:
        return not self.tied

    def _called(self) -> tuple[str, dict[str, Any]]:
        return self._words + " for tied outcomes" * self.tied, {"efficiency": self.efficiency}

    def __repr__(self) -> str:
        # A grid's checkpoints are named after this text, so `tied` stands only where it is set.
        return f"MM(efficiency={self.efficiency!r}{', tied=True' * self.tied})"

    def __str__(self) -> str:
        return "mm for tied outcomes" if self == MM(tied=True) else super().__str__()


@dataclass(frozen=True)
class S(Estimator, name="s"):
    """The fit with the least bisquare M-scale of residuals (Rousseeuw and Yohai 1984).

    Parameters
    ----------
    breakdown : float
        The share of bad rows that it withstands, up to 0.5.
    """

    _words, _source = "the S-estimator", "Rousseeuw and Yohai 1984"

    breakdown: float = _DECLARED


@dataclass(frozen=True)
class LTS(Estimator, name="lts"):
    """Least trimmed squares (Rousseeuw 1984).

    Parameters
    ----------
    h : int or float, optional
        How many rows to keep: a count, or a fraction from 0.5 to 1. By default just over half.
    reweight : bool
        Refit least squares to the rows with small residuals, as R's `ltsReg` does.
    """

    _words, _source = "least trimmed squares", "Rousseeuw 1984"

    h: int | float | None = _DECLARED
    reweight: bool = _DECLARED

    def _called(self) -> tuple[str, dict[str, Any]]:
        return "reweighted " * self.reweight + self._words, {"h": self.h}


@dataclass(frozen=True)
class LMS(Estimator, name="lms"):
    """Least median of squares (Rousseeuw 1984)."""

    _words, _source = "least median of squares", "Rousseeuw 1984"


@dataclass(frozen=True)
class Huber(Estimator, name="huber"):
    """Huber's (1973) M-estimate.

    Parameters
    ----------
    c : float
        Residuals beyond `c` scales lose weight.
    """

    _words, _source = "Huber's M-estimator", "Huber 1973"

    c: float = _DECLARED


@dataclass(frozen=True)
class GM(Estimator):
    """A generalised M-estimate, which also gives less weight to rows with a high hat value.

    Parameters
    ----------
    kind : {"schweppe", "mallows"}
        Schweppe's weights spare a leverage point with a small residual; Mallows's do not.
    """

    kind: str = "schweppe"

    def __post_init__(self) -> None:
        check_choice("kind", self.kind, ("schweppe", "mallows"))

    @property
    def name(self) -> str:
        return f"gm_{self.kind}"

    def _called(self) -> tuple[str, dict[str, Any]]:
        return f"{self.kind.capitalize()}'s GM-estimator", {}

    def to_core(self) -> _core.Estimator:
        return _core.Estimator(self.name)


_BY_NAME.update(gm_schweppe=GM, gm_mallows=lambda: GM("mallows"))


@dataclass(frozen=True)
class S1S(Estimator, name="s1s"):
    """One Schweppe step from least trimmed squares (Coakley and Hettmansperger 1993)."""

    _words, _source = "the one-step Schweppe estimator", "Coakley and Hettmansperger 1993"


@dataclass(frozen=True)
class SNelderMead(Estimator, name="s_nelder_mead"):
    """A local minimum, near the MM fit, of the residuals' percentage bend midvariance."""

    _words = "the Nelder-Mead S-estimator"


@dataclass(frozen=True)
class Skipped(Estimator, name="skipped"):
    """Fit, drop the rows whose residuals are outliers, and fit again.

    Parameters
    ----------
    base : str, Estimator or function
        The estimator of both fits.
    """

    base: EstimatorLike = _DECLARED

    @property
    def resists_leverage(self) -> bool:
        return resolve_estimator(self.base).resists_leverage

    @property
    def is_equivariant(self) -> bool:
        return resolve_estimator(self.base).is_equivariant

    def _called(self) -> tuple[str, dict[str, Any]]:
        return f"the skipped form of {resolve_estimator(self.base)._phrase}", {}

    def to_core(self) -> _core.Estimator:
        return _core.Estimator(self.name, {"base": resolve_estimator(self.base).to_core()})


@dataclass(frozen=True)
class BiweightMidcov(Estimator, name="biweight_midcov"):
    """The normal equations with biweight midcovariances in place of covariances."""

    _words = "biweight midcovariances"


@dataclass(frozen=True)
class Quantile(Estimator, name="quantile"):
    """Quantile regression (Koenker and Bassett 1978), solved exactly.

    Parameters
    ----------
    q : float
        The quantile, between 0 and 1.
    """

    _words, _source = "quantile regression", "Koenker and Bassett 1978"

    q: float = _DECLARED


@dataclass(frozen=True)
class SnCovariance(Estimator, name="sn_cov"):
    """Least squares on the rows near the Sn-covariance centre (Lakshmi and Sajesh 2023)."""

    _words, _source = "the Sn-covariance estimator", "Lakshmi and Sajesh 2023"


@dataclass(frozen=True, repr=False)
class FunctionEstimator(Estimator):
    """A caller's function `(X, y) -> coefficients`."""

    function: Callable[[Floats, Floats], ArrayLike]

    @property
    def name(self) -> str:
        return getattr(self.function, "__name__", type(self.function).__name__)

    @property
    def _abilities(self) -> _core.Abilities:
        return _core.Abilities()

    @property
    def is_equivariant(self) -> bool:
        return False

    def _called(self) -> tuple[str, dict[str, Any]]:
        return repr(self), {}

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


@cache
def _named(name: str) -> Estimator:
    return _BY_NAME[name]()


def resolve_estimator(estimator: Any, option: str = "estimator") -> Estimator:
    """The options object that a name, an object or a function stands for."""
    if isinstance(estimator, Estimator):
        return estimator
    if isinstance(estimator, type) and issubclass(estimator, Estimator):
        return estimator()
    if callable(estimator):
        return FunctionEstimator(estimator)
    return _named(check_choice(option, estimator, _BY_NAME))
