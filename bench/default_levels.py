"""Measure the level and power of the regression tests with every option at its default.

    python bench/default_levels.py [STUDY ...] [--runs N] [--workers N]

What is measured (by default all) replaces its part of results/regression_levels.csv.
Then write_pages.py brings docs/levels.md up to date.
"""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from level_designs import TIED, Model, Rows
from level_tables import measure, pvalues
from numpy.random import Generator

import robreg_core as rr

RESAMPLES = 299
# A slow estimator gets fewer resamples, and this share of the runs.
SLOW_RESAMPLES, SLOW_SHARE = 99, 0.4
QUICK = ("ols", "theil_sen", "rank", "huber", "quantile")
# Least squares finds an effect of this many of its standard errors about seven times in ten.
EFFECT = 2.6
HC3 = {"estimator": "ols", "method": "hc3"}

PValues = dict[str, Any]


def keywords(model: Model, rows: Rows, *, named: bool = False) -> dict[str, Any]:
    """Those that describe the data: as arrays, or as the names of the table's columns."""
    given: dict[str, Any] = {}
    if model.clusters:
        given["cluster"] = "cluster" if named else rows.cluster
    if model.structure == "subjects":
        given["subject"] = rows.cluster
    if model.weighted:
        given |= {"weights": "weights" if named else rows.weights, "weight_type": "sampling"}
    return given


def one_fit(
    model: Model, rows: Rows, y: np.ndarray, estimator: Any = None, **options: Any
) -> PValues:
    options = {"n_resamples": RESAMPLES, **options}
    if not model.levels:
        fit = rr.fit(rows.x, y, estimator=estimator, **keywords(model, rows))
        return {"infer": fit.infer(**options).pvalue[1]}
    columns = {f"x{j}": column for j, column in enumerate(rows.x.T)}
    table = {**columns, "y": y, "arm": rows.arm, "cluster": rows.cluster, "weights": rows.weights}
    formula = f"y ~ {' + '.join(columns)} + C(arm)" + " + x0:C(arm)" * model.has_interaction
    term = len(columns)
    if model.structure == "cubic":
        formula, term = formula.replace("x0", "poly(x0, 3)"), 0
    fit = rr.fit(formula, table, estimator=estimator, **keywords(model, rows, named=True))
    return {
        "infer": fit.infer(**options).pvalue[1],
        "anova": fit.anova(**options).pvalue[term],
        "means": fit.means("arm", compare="pairwise", **options).pvalue_adjusted,
    }


def comparison(call: str, model: Model, rows: Rows, y: np.ndarray, **options: Any) -> PValues:
    options = {"group": rows.group, "n_resamples": RESAMPLES, **keywords(model, rows), **options}
    if call == "compare_slopes":
        return {call: rr.compare_slopes(rows.x, y, **options).pvalue[1]}
    if call == "equal_lines_test":
        return {call: rr.equal_lines_test(rows.x, y, **options).pvalue}
    at = None if model.k == 2 else np.outer([-0.5, 0, 1], np.eye(model.k - 1)[0])
    lines = rr.compare_lines(rows.x, y, at=at, **options)
    band = {} if lines.regions is None else {"regions": float(not lines.regions)}
    return {call: lines.pvalue_adjusted, **band}


def effect_for(call: str, model: Model, rows: Rows) -> np.ndarray:
    units = (
        model.n - model.k if not model.clusters else model.n / (1 + model.n / model.clusters / 2)
    )
    if call == "compare_slopes":
        pattern = rows.x[:, 0] * (rows.group - 0.5) * np.sqrt(2)
    elif call == "compare_lines":
        pattern = 1.15 * (rows.group - 0.5) * np.sqrt(2)
    elif call == "equal_lines_test":
        pattern = (rows.group - 1) * np.sqrt(np.sqrt(model.k) / 1.5)
    else:
        # With an interaction, `infer` tests the slope in the first level alone.
        slope = (rows.arm == 0) * np.sqrt(model.levels) if model.has_interaction else 1
        pattern = slope * rows.x[:, 0] + (rows.arm == 1) * 1.3 * np.sqrt(model.levels + 1)
    return EFFECT * pattern / np.sqrt(units)


def trial(call: str, model: Model, rng: Generator, **options: Any) -> dict[str, Any]:
    """A refusal rejects nothing. Power is asked only where least squares
    is hard to beat: under normal errors and on tied outcomes."""
    rows = model.draw(rng, {"fit": 1, "equal_lines_test": 3}.get(call, 2))
    test = partial(one_fit if call == "fit" else partial(comparison, call), model, rows)
    common = 0.2 * rows.x[:, 0] * (call != "fit")
    runs = {"level": (model.respond(rng, rows, common), options)}
    if not options and model.outcome in ("normal", *TIED):
        shifted = model.respond(rng, rows, common + effect_for(call, model, rows))
        runs |= {"power": (shifted, {}), "rival_power": (shifted, HC3)}
        runs["rival_level"] = (runs["level"][0], HC3)
    names = [call] if call != "fit" else ["infer", *["anova", "means"] * bool(model.levels)]
    names += ["regions"] * (call == "compare_lines" and model.k == 2)
    outcome = {}
    for rate, (y, chosen) in runs.items():
        try:
            found = test(y, **chosen)
        except rr.InputError:
            found = {}
        outcome |= {f"{name} {rate}": found.get(name, 1) for name in names}
    return pvalues(**outcome)


FITS = [
    Model(25, 2, "normal", "normal"),
    Model(25, 2, "skewed", "rising spread"),
    Model(27, 2, "dummy", "noisy level"),
    Model(30, 4, "uniform", "normal", 3),
    Model(30, 6, "normal", "heavy tails", 3),
    Model(35, 4, "normal", "count", 3),
    Model(45, 5, "lognormal", "rising spread", 3),
    Model(48, 5, "normal", "noisy level", 4),
    Model(50, 4, "dummy", "rating", 3),
    Model(60, 12, "skewed", "normal", 5),
    Model(60, 5, "normal", "outliers", 4),
    Model(75, 4, "skewed", "floor", 3),
    Model(96, 5, "uniform", "long count", 3),
    Model(90, 5, "rated", "yes/no", 3),
    Model(120, 9, "normal", "skewed", 6),
    Model(150, 7, "lognormal", "noisy level", 5),
    Model(500, 6, "lognormal", "normal", 4),
    Model(66, 12, "uniform", "normal", 11),
    Model(80, 10, "normal", "normal", 5, structure="interaction"),
    Model(72, 6, "dummy", "heavy tails", 3, structure="interaction"),
    Model(50, 4, "lognormal", "normal", 3),
    Model(120, 5, "skewed", "normal", 2, structure="cubic"),
]
GROUPS = [
    Model(20, 2, "normal", "normal"),
    Model(35, 7, "uniform", "normal"),
    Model(70, 2, "rated", "normal"),
    Model(20, 2, "normal", "heavy tails"),
    Model(25, 3, "dummy", "heavy tails"),
    Model(60, 2, "normal", "skewed"),
    Model(24, 2, "skewed", "rising spread"),
    Model(45, 3, "dummy", "noisy level"),
    Model(40, 2, "uniform", "outliers"),
    Model(25, 2, "uniform", "rating"),
    Model(25, 3, "normal", "count"),
    Model(40, 2, "skewed", "floor"),
    Model(55, 2, "uniform", "long count"),
    Model(35, 2, "dummy", "yes/no"),
    Model(25, 2, "normal", "normal", structure="subjects"),
    Model(30, 2, "uniform", "heavy tails", structure="subjects"),
    Model(30, 3, "skewed", "rising spread", structure="subjects"),
    Model(40, 2, "normal", "rating", structure="subjects"),
    Model(24, 2, "uniform", "long count", structure="unequal"),
    Model(22, 3, "uniform", "floor", structure="unequal"),
    Model(21, 3, "skewed", "skewed", structure="unequal"),
    Model(23, 2, "uniform", "normal", structure="unequal"),
]
CLUSTERED_FITS = [
    Model(70, 3, "normal", "normal", 2, 10),
    Model(70, 2, "uniform", "heavy tails", 0, 10, "between"),
    Model(90, 4, "skewed", "rating", 3, 15),
    Model(150, 5, "normal", "rising spread", 3, 30, "between"),
    Model(400, 4, "uniform", "outliers", 3, 100),
    Model(60, 4, "normal", "normal", 3, weighted=True),
    Model(100, 4, "skewed", "count", 3, weighted=True),
    Model(120, 3, "normal", "heavy tails", 2, 20, weighted=True),
    Model(24, 3, "normal", "normal", 2, 6),
    Model(150, 6, "uniform", "normal", 3, 30, "interaction"),
    Model(165, 7, "uniform", "normal", 4, 15, "between"),
]
CLUSTERED_GROUPS = [
    Model(60, 2, "normal", "normal", 0, 10),
    Model(60, 2, "uniform", "heavy tails", 0, 10, "between"),
    Model(50, 2, "normal", "heavy tails", 0, 12, "crossed"),
    Model(100, 2, "skewed", "rating", 0, 25),
    Model(50, 2, "uniform", "skewed", weighted=True),
    Model(20, 2, "normal", "normal", 0, 4),
]
# Both sides of the sizes at which the second start goes, and the sandwich takes over.
LARGE = [
    Model(2000, 2, "normal", "skewed"),
    Model(2000, 3, "skewed", "rising spread"),
    Model(2000, 2, "dummy", "noisy level"),
    Model(2000, 2, "uniform", "yes/no"),
    Model(2500, 2, "lognormal", "heavy tails"),
]
NAMED = [
    Model(30, 2, "uniform", "normal"),
    Model(30, 2, "skewed", "rising spread"),
    Model(40, 2, "dummy", "noisy level"),
    Model(35, 3, "normal", "heavy tails"),
    Model(64, 6, "uniform", "normal"),
]
COMPARISONS = ("compare_slopes", "compare_lines", "equal_lines_test")

Cell = tuple[str, str, Callable[[Generator], Any], float]
"""A condition, a column or "" if the trial names its own, the trial, and its share of the runs."""


def fit_cells(models: list[Model], share: float = 1) -> Iterator[Cell]:
    for model in models:
        yield str(model), "", partial(trial, "fit", model), share


def comparison_cells(models: list[Model]) -> Iterator[Cell]:
    for model in models:
        for call in COMPARISONS[: 2 if model.structure == "subjects" else 3]:
            yield str(model), "", partial(trial, call, model), 1


def estimator_cells() -> Iterator[Cell]:
    named = {name: {"estimator": name} for name in rr.estimator_names() if name != "passing_bablok"}
    named["mm, asymptotic"] = {"estimator": "mm", "method": "asymptotic"}
    for label, options in named.items():
        quick = options["estimator"] in (*QUICK, "mm")
        options = options if quick else {**options, "n_resamples": SLOW_RESAMPLES}
        for model in NAMED:
            one_predictor = label == "repeated_median" and model.k > 2
            needs_spread = label in ("sn_cov", "biweight_midcov", "skipped")
            if not (one_predictor or (needs_spread and model.predictor == "dummy")):
                run = partial(trial, "fit", model, **options)
                yield f"`{label}`", str(model), run, 1 if quick else SLOW_SHARE


STUDIES: dict[str, Callable[[], Iterator[Cell]]] = {
    "fit": partial(fit_cells, FITS),
    "comparisons": partial(comparison_cells, GROUPS),
    "clustered_fit": partial(fit_cells, CLUSTERED_FITS),
    "clustered_comparisons": partial(comparison_cells, CLUSTERED_GROUPS),
    "large": partial(fit_cells, LARGE),
    "estimators": estimator_cells,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", metavar="STUDY", help=", ".join(STUDIES))
    parser.add_argument("--runs", type=int, default=1500)
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    for study in options.studies or STUDIES:
        for condition, column, run, share in STUDIES[study]():
            measure(study, condition, column, run, round(share * options.runs), options.workers)


if __name__ == "__main__":
    main()
