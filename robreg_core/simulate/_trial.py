"""One run: draw a data set, call the procedure, and keep the numbers of its result."""

from __future__ import annotations

import inspect
import time
from collections.abc import Callable, Mapping
from contextvars import copy_context
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from robreg_core._current_run import run_stream, run_warnings
from robreg_core._input import Floats
from robreg_core.errors import InputError
from robreg_core.simulate._identity import is_ours
from robreg_core.simulate._runs import Runs
from robreg_core.simulate.design import Design

AnyDesign: TypeAlias = Design | Callable[[np.random.Generator], Any]
Procedure: TypeAlias = Callable[..., Any]
Outcome: TypeAlias = dict[str, Floats]

FIELDS = ("estimate", "pvalue", "pvalue_adjusted", "ci_low", "ci_high", "truth")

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


class Trial:
    """A design and a procedure with its options. It is sent to the workers."""

    def __init__(
        self, design: AnyDesign, procedure: Procedure, options: Mapping[str, Any], truth: Any = None
    ) -> None:
        if not isinstance(design, Design) and (isinstance(design, type) or not callable(design)):
            raise InputError(
                f"design must be a Design or a function rng -> data, got {type(design).__name__}"
            )
        if not callable(procedure):
            raise InputError(
                f"procedure must be a function such as rr.compare_slopes, got {procedure!r}"
            )
        if isinstance(procedure, partial) and not procedure.args:
            options = {**procedure.keywords, **options}
            procedure = procedure.func
        self.design, self.procedure, self.options = design, procedure, dict(options)
        self.truth = _checked_truth(truth)
        self.name: str = getattr(procedure, "__name__", type(procedure).__name__)

        try:
            signature: inspect.Signature | None = inspect.signature(procedure)
        except ValueError:  # many compiled functions have none
            signature = None
        parameters = list(signature.parameters) if signature else []
        self._takes_formula = parameters[:1] == ["formula"]
        self._takes_rng = "rng" in parameters
        if "rng" in self.options:
            raise InputError("the procedure cannot have a fixed rng: each run gets its own stream")
        if isinstance(design, Design):
            self._check_call(design, signature)
        self._of_location = (
            is_ours(procedure)
            and self.name in _OF_LOCATION
            and not callable(self.options.get("statistic"))
            and np.array_equal(self.options.get("q", 0.5), 0.5)
        )
        self._coefficients = self._estimated_coefficients()

    def run(self, seed: int, start: int, stop: int) -> Runs:
        """Runs `start` to `stop` - 1, each on the stream of `seed` and its own number."""
        return copy_context().run(self._run, seed, start, stop)

    def _run(self, seed: int, start: int, stop: int) -> Runs:
        began = time.thread_time()
        outcomes: dict[int, Outcome] = {}
        failures: dict[int, str] = {}
        labels: tuple[str, ...] = ()
        warnings: dict[int, list[str]] = {}
        raised: set[str] = set()
        run_warnings.set(raised)
        for number in range(start, stop):
            rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(number,)))
            run_stream.set(rng)
            raised.clear()
            args, keywords = self._draw_arguments(rng)
            try:
                result = self.procedure(*args, **keywords, **self.options)
            except (MemoryError, Warning):  # these depend on the process, not on the data
                raise
            except Exception as error:
                failures[number] = f"{type(error).__name__}: {error}"[:400]
                continue
            if raised:
                warnings[number] = sorted(raised)
            outcome = self._read(result)
            if not outcome:
                failures[number] = "the result was None or NaN"
                continue
            outcomes[number - start] = outcome
            if _width(outcome) > len(labels):
                labels = self._labels(result, _width(outcome))
        values = _stack(outcomes, stop - start, len(labels))
        return Runs(start, stop, values, labels, failures, warnings, time.thread_time() - began)

    def _draw_arguments(self, rng: np.random.Generator) -> tuple[tuple[Any, ...], dict[str, Any]]:
        keywords: dict[str, Any] = {"rng": rng} if self._takes_rng else {}
        if not isinstance(self.design, Design):
            data = self.design(rng)
            if isinstance(data, dict):
                return (), keywords | data
            return data if isinstance(data, tuple) else (data,), keywords
        x, y, group, subject = self.design.sample(rng)
        if self._takes_formula:
            table = {"y": y, "group": group, "subject": subject}
            if subject is not None:
                keywords["subject"] = "subject"
            return ("y ~ group", {k: v for k, v in table.items() if v is not None}), keywords
        if x is None:
            if subject is not None:
                keywords["paired"] = True
            sizes = self.design.sizes
            ends = [sum(sizes[: j + 1]) for j in range(len(sizes))]
            return tuple(y[end - n : end] for n, end in zip(sizes, ends, strict=True)), keywords
        if group is not None:
            keywords["group"] = group
        if subject is not None:
            keywords["subject"] = subject
        return (x, y), keywords

    def _check_call(self, design: Design, signature: inspect.Signature | None) -> None:
        if self._takes_formula and (design.n_predictors or len(design.sizes) < 2):
            raise InputError(
                f"{self.name} needs a design of several groups and no slopes, such as "
                "coef=((0,), (0,), (1,))"
            )
        if signature is None:
            return
        args, keywords = self._draw_arguments(np.random.default_rng(0))
        try:
            signature.bind(*args, **keywords, **self.options)
        except TypeError as error:
            shown = ["x", "y"] if design.n_predictors else [f"y{j + 1}" for j in range(len(args))]
            shown += [f"{name}=..." for name in (*keywords, *self.options)]
            raise InputError(
                f"this study calls {self.name}({', '.join(shown)}), which fails: {error}. A design "
                "with slopes gives (x, y), and group= if it has several groups; one with "
                "intercepts alone gives an array per group"
            ) from None

    def _read(self, result: Any) -> Outcome:
        """The numbers of a result, as 1-d arrays; none if the run gave no answer."""
        if result is None:
            return {}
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
            outcome = {
                name: np.array(value, dtype=np.float64).ravel()
                for name, value in found.items()
                if value is not None
            }
        except (TypeError, ValueError):
            raise InputError(
                f"{self.name} returned a {type(result).__name__}; a study needs an Inference, a "
                "Fit, numbers, or a dict with keys such as estimate and pvalue"
            ) from None
        if not any(value == value for values in outcome.values() for value in values):
            return {}
        width = _width(outcome)
        truth = self._truth(result, width) if "truth" not in outcome else None
        if truth is not None:
            outcome["truth"] = truth
        if any(len(values) != width for values in outcome.values()):
            lengths = ", ".join(f"{len(values)} for {name}" for name, values in outcome.items())
            raise InputError(f"a result of {self.name} needs one value per row, but has {lengths}")
        return outcome

    def _estimated_coefficients(self) -> Floats | None:
        design = self.design
        if not isinstance(design, Design) or design.response or len(design.sizes) > 2:
            return None
        first, *others = design.coefficients
        return np.array(first - others[0] if others else first)

    def _truth(self, result: Any, width: int) -> Floats | None:
        if self.truth is not None:
            given = self.truth(result) if callable(self.truth) else self.truth
            truth = np.array(given, dtype=np.float64).ravel()
            return np.repeat(truth, width) if len(truth) == 1 else truth
        line = self._coefficients
        if line is None:
            return None
        if len(line) == 1:
            return line if self._of_location else None
        at = getattr(result, "at", None)
        if isinstance(at, np.ndarray):
            return np.asarray(line[0] + at.reshape(width, -1).dot(line[1:]))
        return line if width == len(line) else None

    def _labels(self, result: Any, width: int) -> tuple[str, ...]:
        if isinstance(getattr(result, "at", None), np.ndarray) and self.options.get("at") is None:
            return tuple(f"point {row + 1}" for row in range(width))  # they move from run to run
        if isinstance(result, Mapping):
            given = result.get("labels")
        else:
            given = getattr(result, "labels", getattr(result, "names", None))
        if given is None or len(given) != width:
            given = range(width)
        return tuple(map(str, given))


def _checked_truth(truth: Any) -> Any:
    if truth is None or callable(truth):
        return truth
    try:
        return np.array(truth, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        raise InputError(
            f"truth must be numbers or a function of the result, got {truth!r}"
        ) from None


def _width(outcome: Outcome) -> int:
    return len(next(iter(outcome.values())))


def _stack(outcomes: dict[int, Outcome], runs: int, width: int) -> dict[str, Floats]:
    stacked: dict[str, Floats] = {}
    for run, outcome in outcomes.items():
        for name, values in outcome.items():
            if name not in stacked:
                stacked[name] = np.full((runs, width), np.nan)
            stacked[name][run, : len(values)] = values
    return stacked
