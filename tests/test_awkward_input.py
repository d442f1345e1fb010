"""Awkward input for every public procedure: a sound answer or an InputError, and nothing else.

Any other exception or warning fails a test, and a watchdog ends a run that hangs. To search
further, set ROBREG_AWKWARD_ROUNDS to a larger number of data sets for each procedure.
"""

import contextlib
import faulthandler
import inspect
import itertools
import json
import multiprocessing
import os
import pickle
import re
import sys
import warnings
import zlib
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import robreg_core as rr
from robreg_core import simulate as sim

pytestmark = pytest.mark.filterwarnings("ignore::robreg_core.RobregWarning")

ROUNDS = int(os.environ.get("ROBREG_AWKWARD_ROUNDS", "25"))
SIZES = [0, 1, 2, 3, 4, 5, 8, 12, 24, 24, 48, 48, 48, 72]


def with_some(value, share):
    return lambda z, rng: np.where(rng.random(len(z)) < share, value, z)


DISTORTIONS = {
    "constant": lambda z, rng: np.full(len(z), 0.1),
    "all but constant": lambda z, rng: 1 + (z > 0) * 2.0**-52,
    "binary": lambda z, rng: (z > 0) * 1.0,
    "rare dummy": lambda z, rng: (z > 1.5) * 1.0,
    "ratings": lambda z, rng: z.round(),
    "decimal ratings": lambda z, rng: z.round() / 10 + 0.7,
    "floor": with_some(0.0, 0.7),
    "sequence": lambda z, rng: np.arange(len(z)) / 10,
    "timestamps": lambda z, rng: 1.7e18 + 1e12 * z,
    "tiny": lambda z, rng: z * 1e-150,
    "huge": lambda z, rng: z * 1e150,
    "subnormal": lambda z, rng: z * 1e-320,
    "near overflow": lambda z, rng: np.tanh(z) * 1.7e308,
    "all magnitudes": lambda z, rng: z * 10.0 ** rng.integers(-100, 100, len(z)),
    "sentinel": with_some(1e200, 0.05),
    "gaps": with_some(np.nan, 0.2),
    "mostly gaps": with_some(np.nan, 0.9),
    "infinite": with_some(-np.inf, 0.05),
}
CONTAINERS = [
    list,
    lambda v: pd.Series(v, index=np.arange(len(v))[::-1]).astype("Float64"),
    lambda v: pl.Series(v, nan_to_null=True),
    lambda v: pa.array(v, from_pandas=True),
    lambda v: np.ma.masked_array(np.nan_to_num(v, nan=99), np.isnan(v)),
    lambda v: np.repeat(v[::-1], 2)[::-2],
    lambda v: v.astype(">f8"),
    lambda v: v.astype(object),
]
MALFORMED = [
    None,
    3.0,
    "y",
    {1, 2},
    iter(range(48)),
    [[1, 2], [3]],
    ["1,5"] * 48,
    ["text"] * 48,
    [None] * 48,
    [10**400] * 48,
    np.arange(48) * 1j,
    np.arange(48).astype("datetime64[D]"),
    np.ones((48, 0)),
    np.ones((48, 2, 2)),
    np.broadcast_to(1.0, 10**11),
]
ODD_OPTIONS = [
    *(None, True, "nonsense", b"t", object(), [], [[]], {}, 1j, np.array([0.1, 0.2])),
    *(-1, 0, 1, 0.5, 1e-300, 1 - 1e-16, 1e300, 10**400, np.nan, np.inf),
]


def invoke(function, *args, **options):
    """Call `function` with few resamples and a fixed seed, where it resamples."""
    if "rng" in inspect.signature(function).parameters:
        options = {"n_resamples": 20, "rng": 1} | options
    return function(*args, **options)


def labels(column, count, run=1):
    return np.arange(min(len(column), 1000) if hasattr(column, "__len__") else 48) // run % count


# Each of these turns columns x, y and z into the arguments of one kind of call.
def one_sample(function, x, y, z, **options):
    return invoke(function, y, **options)


def two_samples(function, x, y, z, **options):
    return invoke(function, x, y, **options)


def table(function, x, y, z, **options):
    return invoke(function, {"x": x, "y": y, "z": z}, **options)


def two_predictors(function, x, y, z, **options):
    return invoke(function, {"x": x, "z": z}, y, **options)


def groups(function, x, y, z, **options):
    return invoke(function, x, y, **{"group": labels(y, 2)} | options)


def dependent_groups(function, x, y, z, **options):
    return groups(function, x, y, z, **{"subject": labels(y, 1000, 2)} | options)


def series(function, x, y, z, **options):
    return invoke(function, y, x, **options)


def seasons(function, x, y, z, **options):
    return series(function, x, y, z, **{"season": labels(y, 4)} | options)


def stations(function, x, y, z, **options):
    return invoke(function, "y ~ x", {"x": x, "y": y, "g": labels(y, 3)}, **{"by": "g"} | options)


def assay(function, x, y, z, **options):
    return after_fit(function, np.abs(x), np.abs(y), z, estimator="passing_bablok", **options)


def factors(formula, function, x, y, z, **options):
    data = {"y": y, "f": labels(y, 2, 3), "g": labels(y, 3), "id": labels(y, 1000, 3)}
    return invoke(function, formula, data, **options)


def after_fit(function, x, y, z, *, estimator, **options):
    points = [[0.5]] if "new" in inspect.signature(function).parameters else []
    return invoke(function, rr.fit(x, y, estimator=estimator), *points, **options)


def after_quantiles(function, x, y, z, **options):
    points = [[0.5]] if "new" in inspect.signature(function).parameters else []
    return invoke(function, rr.fit_quantiles(x, y), *points, **options)


def after_factor_fit(first, function, x, y, z, *, estimator=None, **options):
    fit = rr.fit("y ~ C(g) * x", {"x": x, "y": y, "g": labels(y, 3)}, estimator=estimator)
    return invoke(function, fit, *[first] * bool(first), **options)


def clustered_groups(function, x, y, z, **options):
    return groups(function, x, y, z, **{"cluster": labels(y, 1000, 3)} | options)


def paths(function, x, y, z, /, **options):
    names = {"x": "x", "mediator": "z", "y": "y"}
    return invoke(function, {"x": x, "y": y, "z": z}, **names | options)


def weighted(weight_type, function, x, y, z, **options):
    """The sizes of z are the weights, but frequencies are 1 to 5."""
    weights = 1 + z.argsort().argsort() % 5 if weight_type == "frequency" else np.abs(z)
    model = {"weights": weights, "weight_type": weight_type}
    shape = two_samples if function in (rr.fit, rr.fit_quantiles) else groups
    return shape(function, x, y, z, **model, **options)


def each(shape, function, option, values, **options):
    return [partial(shape, function, **{option: value}, **options) for value in values]


PUBLIC = [getattr(rr, name) for name in rr.__all__]
ESTIMATORS = rr.estimator_names()
ONE_PREDICTOR = {"repeated_median", "passing_bablok"}
LOCATIONS = ["trimmed_mean", "median", "harrell_davis", "onestep_m", "modified_onestep_m"]
CORRELATIONS = ["skipped", "pearson", "spearman", "kendall", "winsorized", "percentage_bend"]
SUMMARIES = [
    *(rr.trimmed_mean, rr.harrell_davis, rr.onestep_m, rr.modified_onestep_m, rr.madn, rr.sn_scale),
    *(rr.winsorized_variance, rr.biweight_midvariance, rr.percentage_bend_midvariance, rr.qn_scale),
]
WEIGHTS_OF_LEVELS = {"trend": [-1, 0, 1], "mean": [0.5, 0.25, 0.25]}
ASYMPTOTIC = ["ols", "huber", "mm", "s", "quantile", "theil_sen", "rank", "passing_bablok"]
CALLS = [
    *(partial(one_sample, function) for function in [*SUMMARIES, rr.trimmed_t_test]),
    *each(one_sample, rr.outliers, "rule", ["mad_median", "boxplot"]),
    *each(table, rr.outliers, "rule", ["projection", "sn_cov", "mcd"]),
    partial(table, rr.mcd),
    partial(table, rr.sn_covariance),
    *each(one_sample, rr.location_test, "statistic", LOCATIONS),
    *each(two_samples, rr.yuen, "paired", [False, True]),
    *each(two_samples, rr.yuen, "paired", [False, True], method="bootstrap_t"),
    *each(two_samples, rr.compare_locations, "statistic", LOCATIONS),
    *each(two_samples, rr.compare_quantiles, "paired", [False, True]),
    *each(two_samples, rr.superiority, "method", ["cliff", "brunner_munzel"]),
    *each(two_samples, rr.correlation, "method", CORRELATIONS),
    *each(two_samples, rr.correlation, "method", CORRELATIONS, bootstrap=True),
    *each(partial(factors, "y ~ g"), rr.trimmed_anova, "subject", [None, "id"]),
    *each(partial(factors, "y ~ f * g"), rr.trimmed_anova, "subject", [None, "id"]),
    *each(partial(factors, "y ~ g"), rr.pairwise, "subject", [None, "id"]),
    *each(partial(factors, "y ~ f * g"), rr.pairwise, "subject", [None, "id"]),
    *each(partial(factors, "y ~ g"), rr.pairwise, "subject", [None, "id"], by="f"),
    *each(
        partial(factors, "y ~ g"), rr.pairwise, "subject", [None, "id"], compare=WEIGHTS_OF_LEVELS
    ),
    *each(two_samples, rr.effect_size, "kind", ["akp", "explanatory"]),
    partial(two_samples, rr.effect_size, paired=True),
    *each(table, rr.correlation_matrix, "method", [*CORRELATIONS[::-1], "rank"]),
    *each(groups, rr.compare_correlations, "method", ["percentage_bend", "skipped"]),
    partial(two_predictors, rr.compare_correlations),
    *each(two_samples, rr.fit, "estimator", ESTIMATORS),
    *each(two_predictors, rr.fit, "estimator", sorted(set(ESTIMATORS) - ONE_PREDICTOR)),
    partial(two_predictors, rr.fit, drop_leverage=True),
    *each(after_fit, rr.Fit.infer, "estimator", ASYMPTOTIC, method="asymptotic"),
    *each(
        after_fit, rr.Fit.infer, "method", ["hc4", "wild", "residual_bootstrap"], estimator="ols"
    ),
    *each(after_fit, rr.Fit.infer_at, "estimator", ["ols", "theil_sen"]),
    partial(after_fit, rr.Fit.infer_at, estimator=None, interval="prediction"),
    *each(after_fit, rr.Fit.infer, "estimator", ["mm", "huber"], method="sandwich"),
    *each(after_fit, rr.Fit.cov, "estimator", [None, "ols"]),
    *each(partial(after_factor_fit, ""), rr.Fit.anova, "estimator", [None, "ols", "rank"]),
    *each(partial(after_factor_fit, "g"), rr.Fit.means, "compare", [None, "pairwise"]),
    partial(after_factor_fit, "x", rr.Fit.slopes, by="g", compare="control"),
    *each(partial(after_factor_fit, "x = 1, Intercept"), rr.Fit.contrast, "joint", [False, True]),
    partial(after_fit, rr.Fit.predict, estimator="theil_sen"),
    partial(two_predictors, rr.fit_quantiles),
    partial(weighted, "precision", rr.fit_quantiles, intercept=False),
    partial(after_quantiles, rr.QuantileFits.predict),
    partial(after_quantiles, rr.QuantileFits.infer),
    *each(
        after_quantiles, rr.QuantileFits.equal_slopes_test, "method", [None, "rank", "bootstrap"]
    ),
    partial(after_fit, rr.Fit.drop_test, estimator="rank"),
    *each(groups, rr.compare_slopes, "estimator", ESTIMATORS),
    *each(groups, rr.compare_lines, "estimator", ["theil_sen", "ols"]),
    partial(dependent_groups, rr.compare_slopes),
    partial(dependent_groups, rr.compare_lines),
    *each(clustered_groups, rr.compare_lines, "method", [None, "hc3"], estimator="ols"),
    partial(clustered_groups, rr.equal_lines_test),
    partial(paths, rr.mediation),
    *each(groups, rr.ancova, "method", ["yuen", "bootstrap_t"]),
    *each(groups, rr.equal_lines_test, "estimator", ["theil_sen", "ols"]),
    *(
        partial(weighted, weight_type, function, estimator=estimator, intercept=intercept)
        for weight_type in ("frequency", "precision", "sampling")
        for function, estimator in [
            (rr.fit, "quantile"),
            (rr.fit, "huber"),
            (rr.compare_slopes, None),
        ]
        for intercept in (True, False)
    ),
    partial(two_samples, rr.linearity_test),
    partial(groups, rr.advise, estimators=("rank",), n_replications=2, workers=1),
    partial(two_predictors, rr.linearity_test, estimator="ols"),
    *each(two_samples, rr.smooth, "method", ["running_interval", "lowess", "quantile_spline"]),
    *each(two_predictors, rr.smooth, "method", ["running_interval", "lowess"]),
    *each(series, rr.trend, "serial", ["ar1", "none", "hamed_rao"]),
    *(partial(shape, rr.trend) for shape in (seasons, stations, table)),
    partial(assay, rr.Fit.infer, method="asymptotic"),
]


def function_of(call):
    return next(argument for argument in call.args if callable(argument))


def describe(call):
    shape = [call.func.__name__, *(a for a in call.args if isinstance(a, str))]
    return "-".join(map(str, [function_of(call).__name__, *shape, *call.keywords.values()]))


every_call = pytest.mark.parametrize("call", CALLS, ids=describe)
every_function = pytest.mark.parametrize(
    "call", {function_of(call): call for call in reversed(CALLS)}.values(), ids=describe
)


@pytest.fixture(autouse=True)
def watchdog():
    faulthandler.dump_traceback_later(120 + ROUNDS, exit=True, file=sys.__stderr__)
    yield
    faulthandler.cancel_dump_traceback_later()


def clean_columns(n=72, seed=0):
    x, noise, z = np.random.default_rng(seed).normal(size=(3, n))
    return [x, x / 2 + noise, z]


def numbers(result):
    """The numeric content of any result, by name."""
    if isinstance(result, rr.Inference):
        return {k: np.array(v) for k, v in result.to_dict().items() if k != "labels"}
    if isinstance(result, float | np.ndarray):
        return {"value": np.asarray(result, dtype=float)}
    names = ["coef", "scale", "fitted", "residuals", "weights", "location", "scatter", "distances"]
    names += ["level", "power"]
    found = {name: getattr(result, name, None) for name in names}
    return {name: np.asarray(value) for name, value in found.items() if value is not None}


def assert_sound(call, result, untested=""):
    """`untested` is the warning, if any, that names the rows which get no test."""
    fields = numbers(result)
    assert fields
    if untested:
        tested = np.array([label not in untested for label in result.labels])
        assert not tested.all()
        fields = {k: v if k.startswith("estimate") else v[tested] for k, v in fields.items()}
    if call.keywords == {"estimator": "theil_sen", "method": "asymptotic"}:
        # Sen covers the slope alone.
        fields = {k: v[:0] if untested else v[1:] for k, v in fields.items() if k != "se"}
    if counted := re.search(r"No result for (\d+) of|intercept has no test", repr(result)):
        tested = ~np.isnan(result.pvalue)
        assert np.count_nonzero(~tested) == int(counted[1] or 1)
        fields = {k: v[tested] for k, v in fields.items()}
    if function_of(call) is rr.superiority and fields["estimate"][0] in (0, 1):
        del fields["statistic"]
    for name, values in fields.items():
        assert not np.isnan(values).any(), f"{name} is NaN"
        if name not in ("ci_low", "ci_high", "statistic", "distances"):
            assert np.isfinite(values).all(), f"{name} is infinite"
        if name.startswith("pvalue"):
            assert np.all((values >= 0) & (values <= 1))
    assert np.all(fields.get("ci_low", 0) <= fields.get("ci_high", 0))
    assert repr(pickle.loads(pickle.dumps(result))) == repr(result)


def assert_sound_or_refused(call, context, *columns, **options):
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", rr.SmallSampleWarning)
            result = call(*columns, **options)
        named = (str(w.message).partition(", which")[0] for w in caught)
        assert_sound(call, result, "".join(m for m in named if m.startswith("No test is given")))
    except rr.InputError:
        pass
    except Exception as error:
        error.add_note(f"Input: {context}")
        raise


def assert_same(result, expected):
    for name, values in numbers(expected).items():
        assert_array_equal(numbers(result)[name], values, err_msg=name)


def test_no_public_procedure_is_left_out():
    takes_no_data = {rr.estimator_names, rr.get_include, rr.get_cmake_dir, rr.load}
    assert set(filter(inspect.isfunction, PUBLIC)) - takes_no_data <= set(map(function_of, CALLS))


@every_call
def test_awkward_values(call):
    for seed in range(ROUNDS):
        rng = np.random.default_rng([seed, zlib.crc32(describe(call).encode())])
        columns = clean_columns(rng.choice(SIZES), rng)
        kinds = [rng.choice(list(DISTORTIONS)) if rng.random() < 0.6 else None for _ in columns]
        columns = [DISTORTIONS[k](c, rng) if k else c for k, c in zip(kinds, columns, strict=True)]
        for column in columns:
            column.setflags(write=False)
        assert_sound_or_refused(call, f"round {seed}, {len(columns[0])} rows, {kinds}", *columns)


@every_call
def test_units_change_no_conclusion(call):
    x, y, z = clean_columns()
    plain = numbers(call(x, y, z))
    for unit in (2.0**-450, 2.0**450):
        scaled = numbers(call(x * unit, y * unit, z * unit))
        if "coef" in plain:
            assert_allclose(scaled["coef"][..., 1:], plain["coef"][..., 1:], rtol=1e-6)
        elif "pvalue" in plain and call.func not in (after_fit, after_quantiles, assay):
            assert_allclose(scaled["pvalue"], plain["pvalue"], rtol=1e-6)
        else:
            assert all(np.all((scaled[k] == 0) == (plain[k] == 0)) for k in plain)


@every_function
def test_every_container_gives_the_float64_answer(call):
    columns = clean_columns()
    columns[1][5] = np.nan
    expected = call(*columns)
    for container in CONTAINERS:
        assert_same(call(*map(container, columns)), expected)


@every_function
def test_malformed_data_are_refused(call):
    x, _, z = clean_columns(48)
    for y in MALFORMED:
        if call.func is one_sample and np.shape(y if isinstance(y, np.ndarray) else ()) == (
            48,
            2,
            2,
        ):
            continue  # A stack of samples.
        with pytest.raises(rr.InputError):
            call(x, y, z)


@every_function
def test_odd_options(call):
    columns = clean_columns()
    for name, parameter in inspect.signature(function_of(call)).parameters.items():
        if parameter.kind is parameter.KEYWORD_ONLY:
            for value in ODD_OPTIONS:
                assert_sound_or_refused(call, f"{name}={value!r:.40}", *columns, **{name: value})


def test_estimator_objects_with_odd_options():
    x, y, _ = clean_columns(24)
    for kind in set(rr.Estimator.__subclasses__()) & set(PUBLIC):
        for name in inspect.signature(kind).parameters:
            for value in ODD_OPTIONS:

                def fit(x, y, kind=kind, options={name: value}):  # noqa: B006
                    return rr.fit(x, y, estimator=kind(**options))

                context = f"{kind.__name__}({name}={value!r:.40})"
                assert_sound_or_refused(partial(two_samples, fit), context, x, y, None)


@pytest.mark.parametrize(
    ("build", "defaults"),
    [
        (sim.Design, {"n": (9, 9), "coef": ((0, 1), (0, 1))}),
        (sim.Design, {"n": 9, "coef": (0, 1, 1), "clusters": sim.Clusters(2, 0.5)}),
        (sim.Clusters, {"size": 2, "icc": 0.5}),
        (sim.Factor, {"effects": {"a": 0, "b": 1}}),
        *((law, {}) for law in (sim.GH, sim.Normal, sim.ContaminatedNormal)),
        (sim.T, {"df": 3}),
    ],
)
def test_simulation_designs_with_odd_options(build, defaults):
    for name, value in itertools.product(inspect.signature(build).parameters, ODD_OPTIONS):

        def draw(*_, options=defaults | {name: value}):
            built = build(**options)
            field = {sim.Clusters: {"clusters": built}, sim.Factor: {"factors": {"f": built}}}
            fields = field.get(build, {"error": built})
            design = built if build is sim.Design else sim.Design(9, (0, 1, 1), **fields)
            return np.asarray(design.sample(1).y)

        assert_sound_or_refused(
            partial(one_sample, draw), f"{name}={value!r:.40}", *clean_columns()
        )


every_study = pytest.mark.parametrize(
    ("study", "own"),
    [(sim.run, {}), (sim.grid, {"over": {"n": [6, 12]}}), (sim.sample_size, {"n_max": 40})],
)


@every_study
def test_studies_with_odd_options(study, own, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    usual = {"design": sim.Design(12, ((0,), (3,))), "procedure": rr.yuen, "n_replications": 20}
    for name, value in itertools.product(inspect.signature(study).parameters, ODD_OPTIONS):
        with contextlib.suppress(rr.InputError):
            assert "seed" in repr(study(**usual | own | {"workers": 1, "rng": 1, name: value}))


def assert_stored_or_refused(study, design, procedure, path, context, **options):
    """The study prints, tabulates and pickles, and its checkpoint gives it again."""
    options |= {"n_replications": 20, "workers": 1, "rng": 1, "checkpoint": path}
    try:
        result = study(design, procedure, **options)
    except rr.InputError:
        return
    except Exception as error:
        error.add_note(f"Input: {context}")
        raise
    assert "seed" in repr(result), context
    rates = result.to_frame().filter(regex="rate$|coverage$|power$")
    assert not ((rates < 0) | (rates > 1)).any(axis=None), context
    assert repr(pickle.loads(pickle.dumps(result))) == repr(result), context
    assert repr(study(design, procedure, **options)) == repr(result), context


@every_study
def test_studies_of_awkward_values(study, own, tmp_path):
    for kind, distort in DISTORTIONS.items():

        def error(rng, size, distort=distort):
            return distort(rng.normal(size=size), rng)

        design = sim.Design(12, ((0,), (3,)), error=error)
        assert_stored_or_refused(study, design, rr.yuen, tmp_path / kind, kind, **own)


@every_study
def test_studies_of_odd_results(study, own, tmp_path):
    design = sim.Design(12, (0,))
    values = [*ODD_OPTIONS, *MALFORMED]
    results = [*values, *({"pvalue": 0.01, key: v} for key in ("labels", "truth") for v in values)]
    results += [{"ci_low": value, "ci_high": value, "truth": value} for value in values]
    for j, result in enumerate(results):
        procedure, context = (lambda a, result=result: result), f"result {j}: {type(result)}"
        assert_stored_or_refused(study, design, procedure, tmp_path / str(j), context, **own)


def outcome(function, *args):
    try:
        return repr(function(*args))
    except rr.InputError as error:
        return str(error)


def gives_an_inference(call):
    function = function_of(call)
    return function is rr.trend or "Inference" in str(function.__annotations__["return"])


@pytest.mark.parametrize("call", [*filter(gives_an_inference, CALLS)], ids=describe)
def test_a_saved_result_is_the_same_without_the_data(call, tmp_path):
    columns, path = clean_columns(), tmp_path / "result.json"
    columns[1][5] = np.nan
    result = call(*columns)
    result.save(path)
    text, loaded = path.read_text("ascii"), rr.load(path)
    json.loads(text, parse_constant=pytest.fail)
    assert_same(loaded, result)
    assert_array_equal(loaded.replicates, result.replicates)
    assert loaded.regions == result.regions
    for name in ("__repr__", "describe", "to_markdown", "to_latex", "to_html", "to_frame"):
        for rows in (slice(None), [-1], []):
            assert str(getattr(loaded[rows], name)()) == str(getattr(result[rows], name)())
    assert outcome(loaded.resample_rows, 3) == outcome(result.resample_rows, 3)
    if function_of(call) is rr.trend or result.method.endswith(
        ("Sen estimator, asymptotic inference", "Bablok estimator, asymptotic inference")
    ):
        assert "needs the data" in outcome(loaded.equivalence, (0.1, 0.9))
    else:
        assert outcome(loaded.equivalence, (0.1, 0.9)) == outcome(result.equivalence, (0.1, 0.9))
    # A few values are design points, or the ends of a range. The replicates of a median are values.
    if result.estimand != "median":
        assert sum(repr(abs(value)) in text for value in np.ravel(columns).tolist()) <= 10
    loaded.save(path)
    assert json.loads(path.read_text())["result"] == json.loads(text)["result"]


def test_results_cross_processes():
    results = [call(*clean_columns()) for call in CALLS]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        returned, printed = pool.submit(list, results), pool.map(repr, results)
        assert list(printed) == list(map(repr, results))
        for result, expected in zip(returned.result(), results, strict=True):
            assert_same(result, expected)
