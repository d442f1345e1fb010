"""What the regression procedures share: fitting each group, and writing the result."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from robreg_core._inference import Band, require_replicate_room
from robreg_core._input import (
    Compare,
    Floats,
    Points,
    RegressionData,
    ResamplingOptions,
    read_contrasts,
    require_rows,
)
from robreg_core._progress import elapsed_time_as, map_with_progress
from robreg_core.errors import SmallSampleWarning, warn
from robreg_core.regression import _figures
from robreg_core.regression._default import Choice
from robreg_core.regression._group_fits import GroupFits
from robreg_core.regression._leverage import leverage_notes
from robreg_core.regression._methods import first_that_suits, offered_methods
from robreg_core.regression._methods.base import TITLES, Bootstrap, Method, Tested
from robreg_core.regression._model import solve
from robreg_core.results import Figure, Inference

_SMALL_GROUP = 20


def require_group_sizes(data: RegressionData) -> None:
    for group in data.groups:
        require_rows(group.n, group.k + 1, f"group {group.label!r}", data.dropped)


def require_room(
    data: RegressionData, methods: Sequence[Method], options: ResamplingOptions, rows: int = 0
) -> None:
    if any(isinstance(method, Bootstrap) for method in methods):
        coefficients = sum(group.k for group in data.groups)
        require_replicate_room(options.n_resamples, max(coefficients, rows))


def fit_groups(
    data: RegressionData,
    choice: Choice,
    method: str | None,
    options: ResamplingOptions,
    rows: int = 0,
) -> GroupFits:
    """`rows` is the number that the result will have."""
    offered = offered_methods(method, choice.estimator, data)
    require_group_sizes(data)
    require_room(data, offered, options, rows)
    with elapsed_time_as(options.progress):
        solutions = map_with_progress(
            lambda group: solve(choice.estimator, data, group, options.workers),
            data.groups,
            "Fitting",
        )
    smallest = min(data.groups, key=lambda group: group.n)
    if smallest.n < _SMALL_GROUP:
        warn(
            f"Group {smallest.label!r} has only {smallest.n} rows; the test's level is known "
            f"for {_SMALL_GROUP} or more.",
            SmallSampleWarning,
        )
    chosen = first_that_suits(offered, choice.estimator, data, solutions)
    return GroupFits(data, choice, solutions, chosen, options)


def method_words(fits: GroupFits, percentiles: bool) -> str:
    """The plain bootstrap gives `percentiles` only for rows that are tested one at a time."""
    name = fits.method.name
    return "bootstrap standard errors" if name == "bootstrap" and not percentiles else TITLES[name]


def title(fits: GroupFits, what: str, *, percentiles: bool = False) -> str:
    design = "dependent groups, " * fits.data.paired
    return f"{what}: {fits.choice.estimator._title}, {design}{method_words(fits, percentiles)}"


def line_figures(fits: GroupFits) -> dict[str, Figure]:
    if not fits.data.predictors.is_one_number:
        return {}
    root = fits.root if fits.signs is None else None
    return {"lines": _figures.lines_figure(fits.data, fits.solutions, root)}


def read_comparisons(data: RegressionData, compare: Compare | None) -> tuple[list[str], Floats]:
    """Labels, and weights over the groups. Without `compare`, the first less the second."""
    if compare is None:
        return [""], np.array([[1.0, -1.0]])
    contrasts = read_contrasts(compare, [group.label for group in data.groups], "the groups")
    return contrasts.labels, contrasts.weights


def report(
    heading: str,
    labels: Sequence[str],
    fits: GroupFits,
    tested: Tested,
    *,
    figures: dict[str, Figure] | None = None,
    estimand: str = "",
    sides_of: Floats | None = None,
    points: Points | None = None,
    band: Band | None = None,
    confidence_level: float | None = None,
    alternative: str | None = None,
    adjust: str | None = None,
) -> Inference:
    """The rows of `sides_of` are those of a design, whose values in two groups are compared."""
    data, (estimator, notes) = fits.data, fits.choice
    sides: dict[str, Any] = {}
    if sides_of is not None:
        first, second = data.groups
        own_1, own_2 = (sides_of @ fit.coef for fit in fits.solutions)
        sides = {"estimate_1": own_1, "estimate_2": own_2, "n_1": first.n, "n_2": second.n}
        estimand = f"{first.label} minus {second.label}"
    return Inference(
        heading,
        labels,
        groups=[group.label for group in data.groups] if len(data.groups) > 1 else [],
        estimand=estimand,
        at=None if points is None else data.predictors.coordinates(points),
        confidence_level=confidence_level,
        alternative=alternative,
        adjust=adjust,
        n=data.n,
        n_clusters=data.n_clusters,
        weight_type=data.groups[0].weight_type,
        model=data.in_words,
        estimators=[estimator._in_words],
        dropped=data.dropped,
        replicates=tested.replicates,
        resampling=tested.run,
        notes=[*notes, *tested.notes, *leverage_notes(estimator, data)],
        figures=figures,
        band=band,
        **sides,
        **tested.columns,
    )


def stacked(tests: Sequence[Tested], rows: int) -> Tested:
    """The tests of several families, of so many rows each, as one table."""
    parts: list[dict[str, Any]] = [dict(test.columns) for test in tests]
    laws = [part.pop("law") for part in parts]
    columns: Any = {
        name: np.concatenate([np.broadcast_to(part[name], rows) for part in parts])
        for name, first in parts[0].items()
        if first is not None
    }
    details = None if laws[0].details is None else np.concatenate([law.details for law in laws], -1)
    columns["law"] = laws[0]._replace(details=details)
    replicates = [test.replicates for test in tests if test.replicates is not None]
    notes = dict.fromkeys(note for test in tests for note in test.notes)
    return Tested(columns, np.hstack(replicates) if replicates else None, tests[0].run, [*notes])
