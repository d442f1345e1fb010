"""Reading a procedure's result: its rows, its numbers, and the truth that they estimate."""

import math
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

from robreg_core._input import Floats
from robreg_core._input.text import text_index
from robreg_core.errors import InputError
from robreg_core.simulate._design import Design
from robreg_core.simulate._identity import is_ours

Outcome: TypeAlias = dict[str, Floats]
RowLabels: TypeAlias = tuple[str, ...]

FIELDS = ("estimate", "pvalue", "pvalue_adjusted", "ci_low", "ci_high", "truth")

_MOST_ROWS = 1_000_000

# The procedures on plain samples that estimate a design's intercept, or the difference of two.
_OF_LOCATION = frozenset(
    {
        "trimmed_mean",
        "onestep_m",
        "modified_onestep_m",
        "trimmed_t_test",
        "location_test",
        "yuen",
        "compare_locations",
    }
)


class Reader:
    """`by_name` says that the procedure gets a formula, and so names the design's coefficients."""

    def __init__(
        self,
        design: Any,
        procedure: Any,
        name: str,
        options: Mapping[str, Any],
        truth: Any,
        *,
        by_name: bool,
    ) -> None:
        self.name, self.truth, self._by_name = name, _checked_truth(truth), by_name
        self._of_location = (
            is_ours(procedure)
            and self.name in _OF_LOCATION
            and not callable(options.get("statistic"))
            and np.array_equal(options.get("q", 0.5), 0.5)
        )
        self._of_trend = is_ours(procedure) and self.name == "trend"
        self._points_move = isinstance(options.get("at"), str | None)  # from run to run
        self._coefficients = _estimated_coefficients(design)
        self._line = np.array(list((self._coefficients or {}).values()))

    def read(self, result: Any) -> tuple[RowLabels, Outcome]:
        """The rows of a result, and its numbers as 1-d arrays; none if the run gave no answer."""
        if result is None:
            return (), {}
        if isinstance(result, Mapping):
            if not result or not set(result) <= {*FIELDS, "labels"}:
                raise InputError(
                    f"{self.name} returned the keys {list(result)}; the valid ones are "
                    f"{', '.join(FIELDS)} and labels"
                )
            found = {name: result.get(name) for name in FIELDS}
        elif hasattr(result, "pvalue"):
            found = {name: getattr(result, name, None) for name in FIELDS}
        else:
            found = {"estimate": getattr(result, "coef", result)}
        try:
            outcome = {name: _numbers(value) for name, value in found.items() if value is not None}
        except (TypeError, ValueError, OverflowError):
            raise InputError(
                f"{self.name} returned a {type(result).__name__}; a study needs an Inference, a "
                f"Fit, up to {_MOST_ROWS:,} real numbers, or a dict of those with keys such as "
                "estimate and pvalue"
            ) from None
        if all(math.isnan(value) for values in outcome.values() for value in values):
            return (), {}
        width = len(next(iter(outcome.values())))
        labels = self._labels(result, width)
        truth = self._truth(result, labels) if "truth" not in outcome else None
        if truth is not None:
            outcome["truth"] = truth
        if any(len(values) != width for values in outcome.values()):
            lengths = ", ".join(f"{len(values)} for {name}" for name, values in outcome.items())
            raise InputError(f"a result of {self.name} needs one value per row, but has {lengths}")
        return labels, outcome

    def _truth(self, result: Any, labels: RowLabels) -> Floats | None:
        width = len(labels)
        if isinstance(self.truth, dict):
            return np.array([self.truth.get(label, np.nan) for label in labels])
        if self.truth is not None:
            given = self.truth(result) if callable(self.truth) else self.truth
            truth = np.array(given, dtype=np.float64).ravel()
            return np.repeat(truth, width) if len(truth) == 1 else truth
        if self._coefficients is None:
            return None
        if self._by_name:
            # The user's function may fit another model, in which the same names mean other things.
            if self._coefficients.keys() != set(labels):
                return None
            return np.array([self._coefficients[label] for label in labels])
        line = self._line
        if len(line) == 1:
            return line if self._of_location else None
        at = getattr(result, "at", None)
        if isinstance(at, np.ndarray):
            return np.asarray(line[0] + at.reshape(width, -1).dot(line[1:]))
        if self._of_trend:
            return line[1:]
        return line if width == len(line) else None

    def _labels(self, result: Any, width: int) -> RowLabels:
        if isinstance(result, Mapping):
            if (given := result.get("labels")) is None:
                values = result.get("estimate", result.get("pvalue", result.get("ci_low")))
                given = text_index(values)
        elif isinstance(getattr(result, "at", None), np.ndarray) and self._points_move:
            return tuple(f"point {row + 1}" for row in range(width))
        elif (given := getattr(result, "labels", None)) is None:
            given = result.names if hasattr(result, "names") else text_index(result)
        fits = hasattr(given, "__len__") and len(given) == width
        return tuple(map(str, given if fits else range(width)))


def _numbers(value: Any) -> Floats:
    array = np.asarray(value)
    if array.dtype.kind in "cmM" or array.size > _MOST_ROWS:
        raise TypeError("not a result's numbers")
    return array.astype(np.float64).ravel()


def _checked_truth(truth: Any) -> Any:
    if truth is None or callable(truth):
        return truth
    try:
        if isinstance(truth, Mapping):
            return {str(label): float(value) for label, value in truth.items()}
        return np.array(truth, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        raise InputError(
            "truth must be numbers, a dict of them by label or a function of the result, "
            f"got {truth!r}"
        ) from None


def _estimated_coefficients(design: Any) -> dict[str, float] | None:
    if not isinstance(design, Design) or design.response or len(design.sizes) > 2:
        return None
    if design.factors and len(design.sizes) == 2 and not design.n_predictors:
        return None  # the group is then a term of the formula
    named = design.named_coefficients.items()
    return {name: each[0] - each[1:].sum() for name, each in named}
