"""One run: draw a data set, call the procedure, and keep the numbers of its result."""

import inspect
import time
from collections.abc import Callable, Mapping
from contextvars import copy_context
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate, pairwise
from typing import Any, TypeAlias

import numpy as np

from robreg_core._current_run import run_stream, run_warnings
from robreg_core._input import Floats
from robreg_core.errors import InputError
from robreg_core.simulate._design import Design
from robreg_core.simulate._generator import predictor_names
from robreg_core.simulate._identity import is_ours
from robreg_core.simulate._reader import Outcome, Reader, RowLabels
from robreg_core.simulate._references import reference_labels
from robreg_core.simulate._runs import Runs

AnyDesign: TypeAlias = Design | Callable[[np.random.Generator], Any]
Procedure: TypeAlias = Callable[..., Any]

_LONGEST_CAUSE = 400  # characters of a failed run's error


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
        self.name: str = getattr(procedure, "__name__", type(procedure).__name__)

        try:
            signature: inspect.Signature | None = inspect.signature(procedure)
        except ValueError:  # many compiled functions have none
            signature = None
        parameters = list(signature.parameters) if signature else []
        has_factors = isinstance(design, Design) and bool(design.factors)
        self._takes_formula = has_factors or parameters[:1] == ["formula"]
        self._takes_rng = "rng" in parameters
        self.takes_cluster = "cluster" in parameters
        self._takes_time = parameters[:2] == ["y", "time"]
        if "rng" in self.options:
            raise InputError("the procedure cannot have a fixed rng: each run gets its own stream")
        if isinstance(design, Design):
            ends = accumulate(design.rows, initial=0)
            self._group_rows = [slice(*pair) for pair in pairwise(ends)]
            if signature:
                self._check_call(design, signature)
        self._reader = Reader(
            design, procedure, self.name, self.options, truth, by_name=self._takes_formula
        )
        self.truth = self._reader.truth

    def run(self, seed: int, start: int, stop: int) -> list[Runs]:
        """Runs `start` to `stop` - 1, each on the stream of `seed` and its own number.

        A new block begins wherever the rows of the result change.
        """
        return copy_context().run(self._run, seed, start, stop)

    def _run(self, seed: int, start: int, stop: int) -> list[Runs]:
        began = time.thread_time()
        blocks = [_Block(start)]
        levels_vary = not isinstance(self.design, Design)  # a Design's data lack no level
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
                blocks[-1].failures[number] = f"{type(error).__name__}: {error}"[:_LONGEST_CAUSE]
                continue
            warned = sorted(raised)
            labels, outcome = self._reader.read(result)
            if not outcome:
                blocks[-1].failures[number] = "the result was None or NaN"
            else:
                tables = (*args, *keywords.values(), keywords)
                rows = labels, reference_labels(labels, tables) if levels_vary else ()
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
        cluster = sample.cluster if self.takes_cluster else None
        given = {"group": group, "subject": subject, "cluster": cluster}
        ids = {name: column for name, column in given.items() if column is not None}
        if self._takes_formula:
            terms = [*predictor_names(self.design.n_predictors), *sample.factors]
            if x is None and group is not None:  # the group is then a term, not an option
                del ids["group"]
                terms.insert(0, "group")
            formula = "y ~ " + " + ".join(terms)
            return (formula, sample.to_dict()), keywords | {name: name for name in ids}
        if x is not None:
            return (y, x) if self._takes_time else (x, y), keywords | ids
        if subject is not None:
            keywords["paired"] = True
        if cluster is not None:
            each = tuple(cluster[rows] for rows in self._group_rows)
            keywords["cluster"] = cluster if group is None else each
        return tuple([y[rows] for rows in self._group_rows]), keywords

    def _check_call(self, design: Design, signature: inspect.Signature) -> None:
        if next(iter(signature.parameters), "") == "formula":
            has_levels = design.factors or len(design.sizes) > 1
            if is_ours(self.procedure) and (design.n_predictors or not has_levels):
                raise InputError(
                    f"{self.name} needs a design of several groups and no slopes, such as "
                    "coef=((0,), (0,), (1,))"
                )
            if not has_levels and not design.n_predictors:
                raise InputError(f"{self.name} takes a formula, but the design has no predictor")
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


@dataclass
class _Block:
    """Consecutive runs whose results have the same rows, each under its number."""

    start: int
    labels: RowLabels = ()
    references: RowLabels = ()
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
