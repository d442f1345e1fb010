"""One run: draw a data set, call the procedure, and keep the numbers of its result."""

from __future__ import annotations

import inspect
import time
from collections.abc import Callable, Mapping, Sized
from contextvars import copy_context
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate, pairwise
from typing import Any, TypeAlias

import numpy as np

from robreg_core._current_run import run_stream, run_warnings
from robreg_core._input import Floats
from robreg_core.errors import InputError
from robreg_core.simulate._identity import is_ours
from robreg_core.simulate._references import reference_labels
from robreg_core.simulate._runs import Runs
from robreg_core.simulate._sampler import predictor_names
from robreg_core.simulate.design import Design

AnyDesign: TypeAlias = Design | Callable[[np.random.Generator], Any]
Procedure: TypeAlias = Callable[..., Any]
Outcome: TypeAlias = dict[str, Floats]
Labels: TypeAlias = tuple[str, ...]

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
        has_factors = isinstance(design, Design) and bool(design.factors)
        self._takes_formula = has_factors or parameters[:1] == ["formula"]
        self._takes_rng = "rng" in parameters
        self._takes_cluster = "cluster" in parameters
        if "rng" in self.options:
            raise InputError("the procedure cannot have a fixed rng: each run gets its own stream")
        if isinstance(design, Design):
            ends = accumulate(design.rows, initial=0)
            self._group_rows = [slice(*pair) for pair in pairwise(ends)]
            self._check_call(design, signature)
        self._of_location = (
            is_ours(procedure)
            and self.name in _OF_LOCATION
            and not callable(self.options.get("statistic"))
            and np.array_equal(self.options.get("q", 0.5), 0.5)
        )
        self._points_move = isinstance(self.options.get("at"), str | None)  # from run to run
        self._coefficients = self._estimated_coefficients()
        self._line = np.array(list((self._coefficients or {}).values()))
        # Only a function's data can lack a level of a factor.
        self._levels_vary = not isinstance(design, Design)

    @property
    def sees_clusters(self) -> bool:
        """Whether the procedure can know which rows belong together."""
        return self._takes_cluster or (self._takes_formula and not is_ours(self.procedure))

    def run(self, seed: int, start: int, stop: int) -> list[Runs]:
        """Runs `start` to `stop` - 1, each on the stream of `seed` and its own number.

        A new block begins wherever the rows of the result change.
        """
        return copy_context().run(self._run, seed, start, stop)

    def _run(self, seed: int, start: int, stop: int) -> list[Runs]:
        began = time.thread_time()
        blocks = [_Block(start)]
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
                blocks[-1].failures[number] = f"{type(error).__name__}: {error}"[:400]
                continue
            warned = sorted(raised)
            labels, outcome = self._read(result)
            if not outcome:
                blocks[-1].failures[number] = "the result was None or NaN"
            else:
                tables = (*args, *keywords.values(), keywords)
                rows = labels, reference_labels(labels, tables) if self._levels_vary else ()
                if blocks[-1].outcomes and rows != (blocks[-1].labels, blocks[-1].references):
                    blocks.append(_Block(number))
                blocks[-1].labels, blocks[-1].references = rows
                blocks[-1].outcomes[number] = outcome
            if warned:
                blocks[-1].warnings[number] = warned
        seconds_per_run = (time.thread_time() - began) / (stop - start)
        ends = [*(block.start for block in blocks[1:]), stop]
        return [b.to_runs(end, seconds_per_run) for b, end in zip(blocks, ends, strict=True)]

    def _draw_arguments(self, rng: np.random.Generator) -> tuple[tuple[Any, ...], dict[str, Any]]:
        keywords: dict[str, Any] = {"rng": rng} if self._takes_rng else {}
        if not isinstance(self.design, Design):
            data = self.design(rng)
            if isinstance(data, dict):
                return (), keywords | data
            return data if isinstance(data, tuple) else (data,), keywords
        sample = self.design.sample(rng)
        x, y, group, subject = sample
        ids: dict[str, Any] = {}
        if group is not None:
            ids["group"] = group
        if subject is not None:
            ids["subject"] = subject
        if (cluster := sample.cluster if self._takes_cluster else None) is not None:
            ids["cluster"] = cluster
        if self._takes_formula:
            terms = [*predictor_names(self.design.n_predictors), *sample.factors]
            if x is None and ids.pop("group", None) is not None:
                terms.insert(0, "group")
            formula = "y ~ " + " + ".join(terms)
            return (formula, sample.to_dict()), keywords | {name: name for name in ids}
        if x is not None:
            return (x, y), keywords | ids
        if subject is not None:
            keywords["paired"] = True
        if cluster is not None:
            each = tuple(cluster[rows] for rows in self._group_rows)
            keywords["cluster"] = cluster if group is None else each
        return tuple([y[rows] for rows in self._group_rows]), keywords

    def _check_call(self, design: Design, signature: inspect.Signature | None) -> None:
        if signature and next(iter(signature.parameters), "") == "formula":
            has_levels = design.factors or len(design.sizes) > 1
            if is_ours(self.procedure) and (design.n_predictors or not has_levels):
                raise InputError(
                    f"{self.name} needs a design of several groups and no slopes, such as "
                    "coef=((0,), (0,), (1,))"
                )
            if not has_levels and not design.n_predictors:
                raise InputError(f"{self.name} takes a formula, but the design has no predictor")
        if signature is None:
            return
        args, keywords = self._draw_arguments(np.random.default_rng(0))
        try:
            signature.bind(*args, **keywords, **self.options)
        except TypeError as error:
            shown = ["x", "y"] if design.n_predictors else [f"y{j + 1}" for j in range(len(args))]
            shown = ["formula", "data"] if self._takes_formula else shown
            shown += [f"{name}=..." for name in (*keywords, *self.options)]
            raise InputError(
                f"this study calls {self.name}({', '.join(shown)}), which fails: {error}. A design "
                "with slopes gives (x, y), and group= if it has several groups; one with "
                "intercepts alone gives an array per group; one with factors gives a formula and "
                "a table"
            ) from None

    def _read(self, result: Any) -> tuple[Labels, Outcome]:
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
        if not any(value == value for values in outcome.values() for value in values):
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

    def _estimated_coefficients(self) -> dict[str, float] | None:
        design = self.design
        if not isinstance(design, Design) or design.response or len(design.sizes) > 2:
            return None
        if design.factors and len(design.sizes) == 2 and not design.n_predictors:
            return None  # the group is then a term of the formula
        named = design.named_coefficients.items()
        return {name: each[0] - each[1:].sum() for name, each in named}

    def _truth(self, result: Any, labels: Labels) -> Floats | None:
        width = len(labels)
        if isinstance(self.truth, dict):
            return np.array([self.truth.get(label, np.nan) for label in labels])
        if self.truth is not None:
            given = self.truth(result) if callable(self.truth) else self.truth
            truth = np.array(given, dtype=np.float64).ravel()
            return np.repeat(truth, width) if len(truth) == 1 else truth
        if self._coefficients is None:
            return None
        if self._takes_formula:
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
        return line if width == len(line) else None

    def _labels(self, result: Any, width: int) -> Labels:
        if isinstance(result, Mapping):
            given = result.get("labels")
            if given is None:
                given = _text_index(
                    result.get("estimate", result.get("pvalue", result.get("ci_low")))
                )
        elif isinstance(getattr(result, "at", None), np.ndarray) and self._points_move:
            return tuple(f"point {row + 1}" for row in range(width))
        elif (given := getattr(result, "labels", None)) is None:
            given = result.names if hasattr(result, "names") else _text_index(result)
        return tuple(
            map(str, given if isinstance(given, Sized) and len(given) == width else range(width))
        )


def _numbers(value: Any) -> Floats:
    array = np.asarray(value)
    if array.dtype.kind in "cmM" or array.size > _MOST_ROWS:
        raise TypeError("not a result's numbers")
    return array.astype(np.float64).ravel()


def _text_index(values: Any) -> Any:
    """The names of a pandas Series, such as a model's parameters."""
    index = getattr(values, "index", None)
    return index if getattr(index, "inferred_type", None) == "string" else None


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


@dataclass
class _Block:
    """Consecutive runs whose results have the same rows, each under its number."""

    start: int
    labels: Labels = ()
    references: Labels = ()
    outcomes: dict[int, Outcome] = field(default_factory=dict)
    failures: dict[int, str] = field(default_factory=dict)
    warnings: dict[int, list[str]] = field(default_factory=dict)

    def to_runs(self, stop: int, seconds_per_run: float) -> Runs:
        count = stop - self.start
        stacked: dict[str, Floats] = {}
        for run, outcome in self.outcomes.items():
            for name, values in outcome.items():
                if name not in stacked:
                    stacked[name] = np.full((count, len(self.labels)), np.nan)
                stacked[name][run - self.start] = values
        seconds = count * seconds_per_run
        return Runs(
            self.start,
            stop,
            stacked,
            self.labels,
            self.failures,
            self.warnings,
            seconds,
            self.references,
        )
