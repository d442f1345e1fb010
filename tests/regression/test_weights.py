"""Weights, clusters and models without an intercept, over the whole registry."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import robreg_core as rr
from robreg_core import _core
from robreg_core.estimators import resolve_estimator
from robreg_core.regression._methods.base import methods_of

pytestmark = pytest.mark.filterwarnings("ignore::robreg_core.RobregWarning")


def own(x, y):
    return np.linalg.lstsq(np.column_stack([np.ones(len(y)), x]), y, rcond=None)[0]


VARIANTS = [rr.MM(tied=True), rr.LTS(reweight=True), rr.Rank("normal"), rr.Quantile(0.3), own]
ESTIMATORS = [resolve_estimator(each) for each in [*rr.estimator_names(), *VARIANTS]]
SCALING = [each for each in ESTIMATORS if not each.needs_intercept]
SAMPLING = [each for each in ESTIMATORS if each.takes_sampling_weights]
TYPED = [(each, "precision") for each in SCALING] + [(each, "sampling") for each in SAMPLING]
DRAWS = {"n_resamples": 19, "rng": 1, "workers": 1}


def table(n=50, seed=0):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame({"x": rng.normal(3, 1, n), "z": rng.normal(size=n)})
    data["f"], data["g"] = np.resize(list("abc"), n), np.arange(n) % 2
    data["w"], data["count"] = rng.lognormal(0, 0.7, n), rng.integers(1, 5, n)
    data["y"] = 2 + data.x - data.z + rng.standard_t(3, n) + 15 * (np.arange(n) < n // 10)
    return data.assign(rating=(data.y / 2).round().clip(1, 4), one=1.0)


DATA = table()
FREQUENCY = {"weights": "count", "weight_type": "frequency"}


def repeated(data):
    return data.loc[data.index.repeat(data["count"])].reset_index(drop=True)


def formula_for(estimator):
    return "y ~ x" if estimator._abilities.most_predictors == 1 else "y ~ x + z"


def with_methods(estimators):
    return [(each, method.name) for each in estimators for method in methods_of(each)]


def assert_same(first, second, names, rtol=1e-6):
    for name in names.split():
        one, other = getattr(first, name), getattr(second, name)
        assert (one is None) == (other is None), name
        if one is not None:
            np.testing.assert_allclose(one, other, rtol=rtol, atol=1e-8, err_msg=name)


TEST = "estimate se statistic df ci_low ci_high pvalue replicates n"


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=str)
def test_frequencies_give_the_fit_of_repeated_rows(estimator):
    weighted = rr.fit(formula_for(estimator), DATA, estimator=estimator, **FREQUENCY)
    plain = rr.fit(formula_for(estimator), repeated(DATA), estimator=estimator)
    assert_same(weighted, plain, "coef scale objective n strength")
    assert repr(weighted) == repr(plain)
    np.testing.assert_array_equal(weighted.outliers.repeat(DATA["count"]), plain.outliers)
    if plain.weights is not None:
        assert weighted.weights @ DATA["count"] == pytest.approx(plain.weights.sum())


@pytest.mark.parametrize(("estimator", "method"), with_methods(ESTIMATORS), ids=str)
def test_frequencies_give_the_inference_of_repeated_rows(estimator, method):
    weighted = rr.fit("y ~ x", DATA, estimator=estimator, **FREQUENCY).infer(method, **DRAWS)
    plain = rr.fit("y ~ x", repeated(DATA), estimator=estimator).infer(method, **DRAWS)
    assert_same(weighted, plain, TEST)


@pytest.mark.parametrize("call", [rr.compare_slopes, rr.compare_lines, rr.equal_lines_test])
@pytest.mark.parametrize("formula", ["y ~ x", "rating ~ x", "y ~ x - 1"])
@pytest.mark.parametrize("options", [{}, {"estimator": "ols", "drop_leverage": True}])
def test_frequencies_give_the_comparisons_of_repeated_rows(call, formula, options):
    weighted = call(formula, DATA, group="g", **FREQUENCY, **options, **DRAWS)
    plain = call(formula, repeated(DATA), group="g", **options, **DRAWS)
    assert_same(weighted, plain, f"{TEST} at n_1 n_2")
    assert (weighted.method, weighted.notes) == (plain.method, plain.notes)


@pytest.mark.parametrize(
    "formula", ["y ~ center(x) + f", "scale(y) ~ bs(x, df=4)", "y ~ I(x - x.mean())"]
)
def test_a_formula_learns_from_the_repeated_rows(formula):
    weighted, plain = rr.fit(formula, DATA, **FREQUENCY), rr.fit(formula, repeated(DATA))
    assert_same(weighted, plain, "coef")
    np.testing.assert_allclose(weighted.predict(DATA), plain.predict(DATA))


@pytest.mark.parametrize(
    ("counts", "is_tested"), [((1, 1), False), ((2, 1), False), ((4, 1), True)]
)
def test_a_level_is_rare_by_its_observations(counts, is_tested):
    data = DATA.copy()
    data.loc[[20, 21], "f"], data.loc[[20, 21], "count"] = "d", counts
    fits = [rr.fit("y ~ x + f", data, estimator="huber", **FREQUENCY)]
    fits.append(rr.fit("y ~ x + f", repeated(data), estimator="huber"))
    weighted, plain = (fit.infer("bootstrap", **DRAWS) for fit in fits)
    assert_same(weighted, plain, TEST)
    assert np.isfinite(weighted.pvalue[-1]) == is_tested


def test_frequencies_give_the_drop_test_of_repeated_rows():
    weighted = rr.fit("y ~ x + f", DATA, estimator="rank", **FREQUENCY).drop_test("f")
    plain = rr.fit("y ~ x + f", repeated(DATA), estimator="rank").drop_test("f")
    assert_same(weighted, plain, "statistic df_den pvalue n")


def test_resampled_observations_are_replayed():
    result = rr.fit("y ~ x", DATA, estimator="theil_sen", **FREQUENCY).infer(**DRAWS)
    (rows,) = result.resample_rows(7)
    assert rows.size == DATA["count"].sum()
    refit = rr.fit("y ~ x", DATA.iloc[rows], estimator="theil_sen")
    np.testing.assert_allclose(result.replicates[7], refit.coef)


@pytest.mark.parametrize("estimator", [*ESTIMATORS[:-1], rr.Rank("bent"), rr.Rank("sign")], ids=str)
def test_a_table_may_stand_for_hundreds_of_millions_of_rows(estimator):
    fits = [
        rr.fit("y ~ x", DATA.assign(count=DATA["count"] * times), estimator=estimator, **FREQUENCY)
        for times in (5_001, 5_000_001)
    ]
    np.testing.assert_allclose(fits[1].coef, fits[0].coef, atol=0.02)
    result = fits[1].infer(**DRAWS)
    assert result.n == DATA["count"].sum() * 5_000_001
    assert not result.n_failed


def test_huge_frequencies_are_drawn_by_the_multinomial_law():
    sizes = _core.prepare_function(lambda rows: np.bincount(rows, minlength=5)[:4], 5, 4)
    few = np.array([1, 6, 40, 3000, 100_000])
    (drawn,) = _core.resample([sizes], 1500, 1, _core.frequency_sampler([few]))
    for column, count in zip(drawn.T, few, strict=False):
        law = stats.binom(few.sum(), count / few.sum())
        spread = law.cdf(column) - np.random.default_rng(0).random(1500) * law.pmf(column)
        assert stats.kstest(spread, "uniform").pvalue > 0.001


def test_the_bootstrap_of_a_huge_table_has_the_sandwich_errors():
    fit = rr.fit("y ~ x", DATA.assign(count=DATA["count"] * 10**6), estimator="ols", **FREQUENCY)
    np.testing.assert_allclose(fit.infer("bootstrap", rng=1).se, fit.infer("hc3").se, rtol=0.05)
    with pytest.raises(rr.InputError, match="wild bootstrap lists every observation"):
        fit.infer("wild")


@pytest.mark.parametrize(("estimator", "weight_type"), TYPED, ids=str)
@pytest.mark.parametrize("size", [1e-30, 0.3, 1e12])
def test_equal_weights_change_nothing(estimator, weight_type, size):
    weighted = rr.fit(
        "y ~ x + f", DATA.assign(w=size), estimator=estimator, weights="w", weight_type=weight_type
    )
    plain = rr.fit("y ~ x + f", DATA, estimator=estimator)
    np.testing.assert_array_equal(weighted.coef, plain.coef)
    assert weighted.scale == pytest.approx(
        plain.scale * (size**0.5 if weight_type == "precision" else 1)
    )
    assert_same(weighted.infer(**DRAWS), plain.infer(**DRAWS), TEST)


@pytest.mark.parametrize(("estimator", "method"), with_methods(SCALING), ids=str)
def test_precision_weights_give_the_fit_of_the_scaled_rows(estimator, method):
    if estimator == rr.MM(tied=True):  # It finds its steps among the outcomes as they were.
        estimator = rr.MM()
    root = np.sqrt(DATA.w.to_numpy())
    x = DATA[["one", "x", "z"]].to_numpy() * root[:, None]
    scaled = rr.fit(x, DATA.y * root, estimator=estimator, intercept=False)
    weighted = rr.fit("y ~ x + z", DATA, estimator=estimator, weights="w", weight_type="precision")
    assert_same(weighted, scaled, "coef scale objective weights outliers")
    np.testing.assert_allclose(weighted.residuals * root, scaled.residuals, atol=1e-6)
    np.testing.assert_allclose(weighted.fitted, weighted.predict(DATA))
    assert_same(weighted.infer(method, **DRAWS), scaled.infer(method, **DRAWS), TEST, rtol=1e-5)


@pytest.mark.parametrize("estimator", SAMPLING, ids=str)
def test_a_replicate_with_sampling_weights_is_the_fit_of_its_rows(estimator):
    options = {"estimator": estimator, "weights": "w", "weight_type": "sampling"}
    result = rr.fit("y ~ x + z", DATA, **options).infer("bootstrap", **DRAWS)
    for b in (0, 18):
        refit = rr.fit("y ~ x + z", DATA.iloc[result.resample_rows(b)[0]], **options)
        np.testing.assert_allclose(result.replicates[b], refit.coef, atol=1e-5)


@pytest.mark.parametrize("estimator", ["ols", "huber", rr.Quantile(0.3)], ids=str)
def test_whole_sampling_weights_give_the_estimate_of_frequencies(estimator):
    options = {"estimator": estimator, "weights": "count"}
    sampling = rr.fit("y ~ x + f", DATA, weight_type="sampling", **options)
    assert_same(sampling, rr.fit("y ~ x + f", DATA, weight_type="frequency", **options), "coef")
    assert sampling.n == len(DATA)


def test_the_scale_of_sampling_weights_solves_its_equation():
    fit = rr.fit("y ~ x + z", DATA, estimator="s", weights="w", weight_type="sampling")
    rho = 1 - (1 - np.minimum(np.abs(fit.residuals) / fit.scale / 1.547645, 1) ** 2) ** 3
    assert DATA.w @ rho / DATA.w.mean() == pytest.approx((50 - 3) / 2)


@pytest.mark.parametrize("estimator", ["ols", "mm", "s", "quantile", rr.MM(tied=True)], ids=str)
def test_sandwiches_agree_with_the_bootstrap_under_sampling_weights(estimator):
    fit = rr.fit("y ~ x", table(1500), estimator=estimator, weights="w", weight_type="sampling")
    closed = fit.infer("hc3" if estimator == "ols" else "asymptotic")
    np.testing.assert_allclose(
        closed.se,
        fit.infer(
            n_resamples=199, rng=1, workers=1, method="bootstrap" if estimator == "ols" else None
        ).se,
        rtol=0.25,
    )


@pytest.mark.parametrize(
    ("estimator", "method"),
    [("ols", "asymptotic"), ("ols", "residual_bootstrap"), ("huber", "asymptotic")],
)
def test_sampling_weights_get_no_classical_inference(estimator, method):
    fit = rr.fit("y ~ x", DATA, estimator=estimator, weights="w", weight_type="sampling")
    with pytest.raises(rr.InputError, match="sampling weights rule out"):
        fit.infer(method)


@pytest.mark.parametrize(("estimator", "method"), with_methods(SCALING), ids=str)
@pytest.mark.parametrize("weights", [{}, {"weights": "w", "weight_type": "precision"}])
def test_cell_means_are_another_coding_of_one_fit(estimator, method, weights):
    data = DATA.assign(x=DATA.x + 1e3, y=DATA.y - 1e5)
    cells = rr.fit("y ~ 0 + x + f", data, estimator=estimator, **weights)
    usual = rr.fit("y ~ x + f", data, estimator=estimator, **weights)
    assert cells.names == ("x", "f[a]", "f[b]", "f[c]")
    assert_same(cells, usual, "residuals scale objective")
    if estimator != rr.MM(tied=True):  # Its added noise is drawn for the coding's own directions.
        first, second = (fit.infer_at(data[:3], method, **DRAWS) for fit in (cells, usual))
        assert_same(first, second, "estimate se", rtol=1e-4)


@pytest.mark.parametrize("estimator", SCALING, ids=str)
def test_a_line_through_the_origin(estimator):
    x = np.r_[0, 0, DATA.x]
    y = np.r_[0, 1, 3 * DATA.x + DATA.z / 10]
    fit = rr.fit(x, y, estimator=estimator, intercept=False)
    assert fit.coef == pytest.approx([3], abs=0.03)
    np.testing.assert_allclose(fit.predict([0, 2]), [0, 2 * fit.coef[0]])
    assert fit.infer(**DRAWS).se[0] < 0.05
    assert rr.fit(x, 3 * x, estimator=estimator, intercept=False).coef == pytest.approx([3])
    assert rr.fit(x, 1 + 0 * x, estimator=estimator, intercept=False).scale > 0.1


@pytest.mark.parametrize("estimator", ["mm", "s", "lts"])
@pytest.mark.parametrize("n", [120, 4000])
@pytest.mark.parametrize("p", [2, 14])
def test_scaled_rows_and_no_intercept_keep_the_resistance(estimator, n, p):
    rng = np.random.default_rng(p)
    x, w = rng.normal(1, 1, (n, p)), rng.lognormal(size=n)
    y = x.sum(axis=1) + rng.normal(size=n) / np.sqrt(w) / 4
    x[: n // 5, 0] += 10
    for intercept in (False, True):
        fit = rr.fit(
            x, y, estimator=estimator, weights=w, weight_type="precision", intercept=intercept
        )
        np.testing.assert_allclose(fit.coef[-p:], 1, atol=0.25)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=str)
def test_an_estimator_that_cannot_names_those_that_can(estimator):
    x, y, w = DATA.x, DATA.y, DATA.w
    for options, able, cause in [
        (
            {"intercept": False},
            SCALING,
            "without an intercept; .* ols, mm, s, lts, huber, quantile",
        ),
        (
            {"weights": w, "weight_type": "precision"},
            SCALING,
            "precision weights; .* ols, mm, s, lts",
        ),
        ({"weights": w, "weight_type": "sampling"}, SAMPLING, "sampling weights; .* mm, s, huber"),
    ]:
        if estimator in able:
            assert np.isfinite(rr.fit(x, y, estimator=estimator, **options).coef).all()
        else:
            with pytest.raises(rr.InputError, match=cause):
                rr.fit(x, y, estimator=estimator, **options)


@pytest.mark.parametrize("call", [rr.compare_slopes, rr.compare_lines, rr.equal_lines_test])
@pytest.mark.parametrize("outcome", ["y", "rating"])
@pytest.mark.parametrize("weight_type", ["precision", "sampling"])
@pytest.mark.parametrize("intercept", [True, False])
def test_the_default_takes_every_model(call, outcome, weight_type, intercept):
    model = {"weights": "w", "weight_type": weight_type, "intercept": intercept}
    result = call(f"{outcome} ~ x", DATA, group="g", **model, **DRAWS)
    assert ("tied outcomes" in result.method) == (outcome == "rating")
    assert np.isfinite(result.pvalue).all()


def test_the_default_does_not_fit_a_few_heavy_rows_alone():
    data = DATA[10:].assign(w=[12.0] * 3 + [1.0] * 37)
    fit = rr.fit("y ~ x + z", data, weights="w", weight_type="sampling")
    assert fit.estimator == rr.Huber()
    assert "the few rows that hold much of the weight" in repr(fit)
    assert rr.fit("y ~ x + z", data, weights="w", weight_type="precision").estimator == rr.MM()


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=str)
def test_clusters_of_one_row_get_the_replicates_of_no_clusters(estimator):
    ids = np.random.default_rng(1).permutation(len(DATA))
    first, second = (
        rr.fit(DATA.x, DATA.y, estimator=estimator, cluster=cluster).infer("bootstrap", **DRAWS)
        for cluster in (ids, None)
    )
    assert_same(first, second, "estimate replicates")


@pytest.mark.parametrize(
    ("estimator", "weight_type"), [*TYPED, *((each, "frequency") for each in ESTIMATORS)], ids=str
)
def test_the_order_of_rows_and_the_spelling_of_ids_change_no_estimate(estimator, weight_type):
    data = DATA[:30].assign(id=np.arange(30) // 3)
    options = {
        "estimator": estimator,
        "weights": "count",
        "weight_type": weight_type,
        "cluster": "id",
    }
    fit = rr.fit("y ~ x", data, **options)
    respelt = rr.fit("y ~ x", data.assign(id=[f"c{-7 * i % 10}" for i in data.id]), **options)
    assert_same(fit.infer("bootstrap", **DRAWS), respelt.infer("bootstrap", **DRAWS), TEST)
    assert_same(fit, rr.fit("y ~ x", data.sample(frac=1, random_state=1), **options), "coef", 1e-4)
