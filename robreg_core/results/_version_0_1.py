"""The results that version 0.1.0 pickled, rebuilt in today's types.

The names and the orders of arguments here are that version's, and so never change.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from robreg_core._inference import (
    CORRELATION,
    PROBABILITY,
    Law,
    LeverageRule,
    Neighbourhoods,
    Resampling,
    TrimmedGroup,
    fisher_law,
    row_sampler,
)
from robreg_core._input import Floats, Group, Mask, Rows
from robreg_core.results._draw_regression import own_rows
from robreg_core.results._figures import (
    CellMeans,
    Curves,
    Differences,
    Distributions,
    Intervals,
    Lines,
    LocalMeans,
    QuantileDifferences,
    Residuals,
    Scatter,
)
from robreg_core.results._inert_pickle import Record, plain_array
from robreg_core.results._inference import Inference
from robreg_core.results._notes import LeverageNote


class _StoredData(NamedTuple):
    response: str
    predictors: LeverageRule
    groups: Sequence[Group]
    paired: bool
    dropped: dict[str, int]
    leverage: Sequence[Group]


class _StoredFit(NamedTuple):
    coef: Floats
    fitted: Floats
    residuals: Floats
    weights: Floats | None
    outliers: Mask
    scale: float
    objective: float | None
    converged: bool
    details: dict[str, Floats]


def _curves(data: _StoredData, model: Lines | LocalMeans) -> Curves:
    """A formula is the file's text, so a curve joins the stored rows in place of evaluating it."""
    is_plain = all(np.array_equal(group.x, group.variables) for group in data.groups)
    grids = None if is_plain else [own_rows(group) for group in data.groups]
    (variable,) = data.predictors.variables
    return Curves(variable, data.response, data.groups, data.leverage, grids, model)


def _lines(data: _StoredData, fits: Sequence[_StoredFit]) -> Curves:
    return _curves(data, Lines([fit.coef for fit in fits], [fit.outliers for fit in fits]))


def _fitted_values(data: _StoredData, fit: _StoredFit) -> Curves:
    return _lines(data, [fit])._replace(fitted_values=True)


def _smooths(data: _StoredData, radii: Sequence[float], trim: float) -> Curves:
    return _curves(data, LocalMeans(Neighbourhoods(data.groups, radii), trim))


def _differences(data: _StoredData) -> Differences:
    return Differences(data.predictors.variables[0], data.response)


def _residual_trend(data: _StoredData, fit: _StoredFit) -> Residuals:
    name, x = f"fitted {data.response}", fit.fitted
    if len(data.predictors.variables) == 1 and not data.predictors.factors:
        name, x = data.predictors.variables[0], data.groups[0].variables[:, 0]
    return Residuals(name, x, fit.residuals, fit.scale, fit.outliers, trend=True)


def _resampling(
    seed: int, n_resamples: int, n_failed: int, rows: Sequence[Rows] | None, paired: bool
) -> Resampling:
    sampler = None if rows is None else row_sampler(rows, paired)
    return Resampling(seed, n_resamples, n_failed, sampler)


def _leverage_note(estimator: str, data: _StoredData) -> LeverageNote:
    return LeverageNote(estimator, data.predictors, data.groups)


# For each class, and each function that a figure or a note was a partial call of, what to build.
_BUILDERS: dict[str, Callable[..., Any]] = {
    "robreg_core._inference.resampling.Resampling": _resampling,
    "robreg_core._inference.trimmed.TrimmedGroup": TrimmedGroup,
    "robreg_core._input.regression.Group": Group,
    "robreg_core._input.regression.RegressionData": _StoredData,
    "robreg_core.regression._figures.draw_difference": _differences,
    "robreg_core.regression._figures.draw_fitted_values": _fitted_values,
    "robreg_core.regression._figures.draw_lines": _lines,
    "robreg_core.regression._figures.draw_residual_trend": _residual_trend,
    "robreg_core.regression._figures.draw_smooths": _smooths,
    "robreg_core.regression._leverage._leverage_note": _leverage_note,
    "robreg_core.regression._model.Solution": _StoredFit,
    "robreg_core.results.plotting.draw_intervals": Intervals,
    "robreg_core.samples.figures.draw_cells": CellMeans,
    "robreg_core.samples.figures.draw_distributions": Distributions,
    "robreg_core.samples.figures.draw_quantile_differences": QuantileDifferences,
    "robreg_core.samples.figures.draw_scatter": Scatter,
}


def _build(name: str, arguments: Sequence[Any]) -> Any:
    if name not in _BUILDERS:
        raise ValueError(f"it holds a {name}")
    return _BUILDERS[name](*map(rebuild, arguments))


def _predictors(names: Any, variables: Any, factors: Any, spec: Any, _: bool) -> LeverageRule:
    """Of formulaic's model spec, and of the factors' levels, nothing else is needed."""
    terms = () if spec is None else spec.state["formula"].state["_SimpleFormula__terms"]
    has_interactions = any(len(term.state["factors"]) > 1 for term in terms)
    return LeverageRule(rebuild(names), rebuild(variables), rebuild([*factors]), has_interactions)


def _law(state: dict[str, Any]) -> Law | None:
    """That version kept no law, but its titles and columns tell which it was.

    Nor did it keep what Sen's test and the wild bootstrap need for another null value.
    """
    title, resampled = state["method"], state["replicates"] is not None
    if "estimate" not in state or (resampled and title.endswith("wild bootstrap-t")):
        return None
    if state["estimand"] == "correlation":
        if title == "Pearson's correlation" and state["n"] > 3 and abs(state["estimate"][0]) < 1:
            return fisher_law(np.arctanh(state["estimate"]), (state["n"] - 3) ** -0.5)
        return Law("percentile", bounds=CORRELATION) if resampled else None
    if title in ("Cliff's method", "Brunner-Munzel test"):
        if state["se"][0] == 0:
            return Law("unanimous", np.minimum(state["n_1"], state["n_2"]), PROBABILITY)
        return Law("cliff" if title == "Cliff's method" else "t", bounds=PROBABILITY)
    if resampled and "statistic" not in state:
        return Law("percentile")
    if resampled and title.removesuffix(", dependent groups").endswith("bootstrap-t"):
        return Law("bootstrap_t")
    return Law("t") if "se" in state else None


def _inference(state: dict[str, Any]) -> Inference:
    """Each field is the constructor's argument of that name, less an underscore."""
    fields = {name.removeprefix("_"): value for name, value in state.items()}
    return Inference(**fields, law=_law(state))._changed({"_made_by": "0.1.0"})


def _rebuild_record(record: Record) -> Any:
    match record.name:
        case "robreg_core.results.inference.Inference":
            return _inference(rebuild(record.state))
        case "robreg_core._input.predictors.Predictors":
            return _predictors(*record.arguments)
        case "functools.partial":
            function, arguments, *_ = record.state
            return _build(function.name, arguments)
        case "numpy._core.multiarray._reconstruct":
            _, shape, dtype, by_column, data = record.state
            if isinstance(data, list):  # Labels, which are objects.
                return rebuild(data)
            return plain_array(data, dtype, shape, "F" if by_column else "C")
        case "numpy._core.numeric._frombuffer":
            return plain_array(*record.arguments)
        case "numpy._core.multiarray.scalar":
            dtype, data = record.arguments
            return plain_array(data, dtype, (), "C").item()
        case "robreg_core.results._inference.Inference":
            raise ValueError(
                "a later version wrote it, so open it with pickle.load of that version, and save it"
            )
    return _build(record.name, record.arguments)


def rebuild(value: Any) -> Any:
    """The value that `read_records` describes. It raises for anything that 0.1.0 did not write."""
    if isinstance(value, Record):
        return _rebuild_record(value)
    if isinstance(value, type) and issubclass(value, Record):
        return _build(value.name, ())
    if isinstance(value, list | tuple):
        return type(value)(map(rebuild, value))
    if isinstance(value, dict):
        return {rebuild(key): rebuild(item) for key, item in value.items()}
    return value
