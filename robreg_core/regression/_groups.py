"""What the regression procedures share: fitting each group, and writing the result."""

from collections.abc import Sequence
from typing import Any

from robreg_core._inference import require_replicate_room
from robreg_core._input import Points, RegressionData, ResamplingOptions, require_rows
from robreg_core.errors import SmallSampleWarning, warn
from robreg_core.regression import _figures
from robreg_core.regression._default import Choice
from robreg_core.regression._estimates import Estimates, GroupFits
from robreg_core.regression._leverage import leverage_notes
from robreg_core.regression._methods import choose_method
from robreg_core.regression._methods.base import TITLES, Bootstrap, Method, Tested
from robreg_core.regression._model import solve
from robreg_core.results import Figure, Inference

_SMALL_GROUP = 20


def require_group_sizes(data: RegressionData) -> None:
    for group in data.groups:
        require_rows(group.n, group.k + 1, f"group {group.label!r}", data.dropped)


def require_room(
    data: RegressionData, method: Method, options: ResamplingOptions, points: Points | None
) -> None:
    if isinstance(method, Bootstrap):
        coefficients = sum(group.k for group in data.groups)
        rows = 0 if points is None else len(points.x)
        require_replicate_room(options.n_resamples, max(coefficients, rows))


def fit_groups(
    data: RegressionData,
    choice: Choice,
    method: str | None,
    options: ResamplingOptions,
    points: Points | None = None,
) -> GroupFits:
    chosen = choose_method(method, choice.estimator, groups=True)
    require_group_sizes(data)
    require_room(data, chosen, options, points)
    solutions = [solve(choice.estimator, data, group) for group in data.groups]
    smallest = min(data.groups, key=lambda group: group.n)
    if smallest.n < _SMALL_GROUP:
        warn(
            f"Group {smallest.label!r} has only {smallest.n} rows; the test's level is known "
            f"for {_SMALL_GROUP} or more.",
            SmallSampleWarning,
        )
    return GroupFits(data, choice, solutions, chosen, options)


def title(fits: GroupFits, what: str, *, percentiles: bool = False) -> str:
    method = TITLES[fits.method.name]
    if fits.method.name == "bootstrap" and not percentiles:
        method = "bootstrap standard errors"
    return f"{what}: {fits.choice.estimator}, {'dependent groups, ' * fits.data.paired}{method}"


def line_figures(fits: GroupFits) -> dict[str, Figure]:
    if not fits.data.predictors.is_one_number:
        return {}
    return {"lines": _figures.lines_figure(fits.data, fits.solutions)}


def report(
    heading: str,
    labels: Sequence[str],
    estimates: Estimates,
    tested: Tested,
    figures: dict[str, Figure],
    *,
    estimand: str = "",
    points: Points | None = None,
    confidence_level: float | None = None,
    alternative: str | None = None,
    adjust: str | None = None,
) -> Inference:
    """Without an `estimand`, estimates from two groups are taken to be their difference."""
    data, (estimator, notes) = estimates.fits.data, estimates.fits.choice
    sides: dict[str, Any] = {}
    if len(data.groups) == 2 and "estimate" in tested.columns and not estimand:
        first, second = data.groups
        own_1, own_2 = (estimates.design @ coef for coef in estimates.fits.coefs)
        sides = {
            "estimate_1": own_1,
            "estimate_2": own_2,
            "n_1": first.n,
            "n_2": second.n,
        }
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
        dropped=data.dropped,
        replicates=tested.replicates,
        resampling=tested.run,
        notes=[*notes, *tested.notes, *leverage_notes(estimator, data)],
        figures=figures,
        **sides,
        **tested.columns,
    )
