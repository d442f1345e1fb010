"""Tests of terms, contrasts, adjusted means, predictions and diagnostics."""

import pickle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import robreg_core as rr

RNG = np.random.default_rng(11)
TRIAL = pd.DataFrame(
    {
        "arm": RNG.choice(["control", "high", "low"], 120, p=[0.5, 0.3, 0.2]),
        "sex": RNG.choice(["f", "m"], 120),
        "age": RNG.uniform(20, 70, 120),
        "dose": RNG.lognormal(size=120),
    },
    index=[f"p{i}" for i in range(120)],
)
TRIAL["y"] = 2 * (TRIAL.arm == "high") + 0.05 * TRIAL.age + RNG.standard_t(4, 120)
FIT = rr.fit("y ~ arm * age + arm * sex + np.log(dose)", TRIAL)
DRAWS = {"n_resamples": 199, "rng": 1}


def least_squares(x, y):
    return np.linalg.lstsq(np.c_[np.ones(len(y)), x], y, rcond=None)[0]


def test_calls_without_a_seed_share_their_resamples():
    fit = rr.fit("y ~ arm + age", TRIAL)
    table, terms = fit.infer(), fit.anova()
    assert table.seed == terms.seed == fit.means("arm").seed == fit.infer("fixed_scale").seed
    assert_allclose(np.sqrt(fit.cov().diagonal()), table.se)
    assert_allclose(terms["age"].pvalue, table["age"].pvalue)
    assert_allclose(fit.means("arm", compare="control", adjust="none").pvalue, table.pvalue[1:3])
    assert fit.infer(rng=np.random.default_rng(1)).seed != table.seed
    assert_array_equal(pickle.loads(pickle.dumps(fit)).coef, fit.coef)


@pytest.mark.parametrize("estimator", [None, "ols", "rank", "lts", least_squares])
def test_every_call_works_with_any_estimator(estimator):
    fit = rr.fit("y ~ arm + age", TRIAL, estimator=estimator)
    summary = fit.summary(**DRAWS)
    assert summary.terms.labels.tolist() == ["arm", "age"]
    assert summary.terms["arm"].pvalue < 0.05
    assert 0.2 < summary.r_squared < 0.7
    assert "R-squared" in repr(summary)
    assert "<table>" in summary._repr_html_()
    assert_allclose(fit.slopes("age", **DRAWS).estimate, fit.params["age"])
    assert_allclose(fit.means("arm", compare="control", **DRAWS).estimate, fit.coef[1:3])
    assert len(fit.diagnostics()) == fit.n


@pytest.mark.parametrize("estimator", [None, "ols"])
def test_tests_of_terms_do_not_depend_on_coding_or_centring(estimator):
    plain = rr.fit("y ~ arm * age + sex", TRIAL, estimator=estimator).anova(**DRAWS)
    moved = TRIAL.assign(age=TRIAL.age * 12 + 1e4)
    recoded = rr.fit("y ~ C(arm, contr.sum) * age + sex", moved, estimator=estimator).anova(**DRAWS)
    assert_allclose(recoded.statistic, plain.statistic, rtol=1e-4)
    assert_allclose(recoded.pvalue, plain.pvalue, rtol=1e-3)


def test_means_average_the_predictions_of_the_whole_grid():
    grid = pd.MultiIndex.from_product(
        [["f", "m"], ["control", "high", "low"]], names=["sex", "arm"]
    )
    cells = FIT.predict(grid.to_frame().assign(age=40, dose=TRIAL.dose.mean()))
    options = {"at": {"age": 40}, **DRAWS}
    assert_allclose(FIT.means("arm", by="sex", **options).estimate, cells)
    assert_allclose(FIT.means(["sex", "arm"], **options).estimate, cells)
    assert_allclose(FIT.means("arm", **options).estimate, cells.reshape(2, 3).mean(axis=0))
    men = FIT.means("arm", at={"age": 40, "sex": "m"}, **DRAWS)
    assert_allclose(men.estimate, cells[3:])
    assert men.notes[0].startswith("At age = 40, sex = m, dose = ")


def test_the_grid_of_many_factors_is_not_crossed():
    rng = np.random.default_rng(2)
    table = {f"f{j}": rng.choice(list("abcde"), 600) for j in range(14)}
    fit = rr.fit("y ~ .", {**table, "y": rng.normal(size=600)}, estimator="ols")
    assert_allclose(fit.means("f0", compare="control").estimate, fit.coef[1:5])


def test_a_number_with_two_values_or_given_values_stands_for_a_factor():
    fit = rr.fit("y ~ male * age", TRIAL.assign(male=(TRIAL.sex == "m") * 1), estimator="ols")
    result = fit.means("male", by="age", at={"age": [30, 60]}, compare="control")
    assert result.labels.tolist() == ["1 - 0 | age = 30", "1 - 0 | age = 60"]
    assert_allclose(result.estimate, fit.coef[1] + fit.coef[3] * np.array([30, 60]))


def test_a_slope_is_per_unit_of_the_variable_itself():
    doses = np.array([TRIAL.dose.min(), 2.0])
    slopes = FIT.slopes("dose", by="dose", at={"dose": doses}, **DRAWS)
    assert_allclose(slopes.estimate, FIT.params["np.log(dose)"] / doses, rtol=1e-8)


@pytest.mark.parametrize("adjust", ["max_t", "holm", "none"])
@pytest.mark.parametrize("alternative", ["two-sided", "less", "greater"])
def test_an_interval_excludes_the_null_just_where_the_test_rejects(adjust, alternative):
    options = {"compare": "pairwise", "adjust": adjust, "alternative": alternative}
    for null in np.linspace(-3, 3, 13):
        result = FIT.means("arm", by="sex", null=null, **options)
        pvalues = result.pvalue if adjust == "none" else result.pvalue_adjusted
        assert_array_equal(pvalues <= 0.05, (result.ci_low > null) | (result.ci_high < null))


@pytest.mark.parametrize(
    ("text", "weights", "null"),
    [
        ("age = 2 * arm[T.low]", {"age": 1, "arm[T.low]": -2}, 0),
        ("age + np.log(dose) = -1", {"age": 1, "np.log(dose)": 1}, -1),
        ("(arm[T.low]:age - `age`) / 2 + 1 == 3", {"arm[T.low]:age": 0.5, "age": -0.5}, 2),
        ("-Intercept", {"Intercept": -1}, 0),
    ],
)
def test_a_contrast_in_words_is_its_matrix(text, weights, null):
    matrix = [[weights.get(name, 0) for name in FIT.names]]
    assert FIT.contrast(text).to_dict() == FIT.contrast(matrix, null).to_dict()


def test_a_joint_contrast_is_the_test_of_its_term():
    joint = FIT.contrast("arm[T.high]:age = arm[T.low]:age = 0", joint=True)
    assert_allclose(joint.pvalue, FIT.anova()["arm:age"].pvalue)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: FIT.means("site"), "'site', which is not in the model.*'arm', 'sex'"),
        (lambda: FIT.means("age"), "'age' is a number.*C\\(age\\)"),
        (lambda: FIT.means("arm", by="arm"), "'arm' twice"),
        (lambda: FIT.means("arm", at={"sex": "x"}), "level 'x' of 'sex'.*'f', 'm'"),
        (lambda: FIT.means("arm", at={"weight": 1}), "'weight', which is not in the model"),
        (lambda: FIT.means("arm", compare={"a": [1, -1]}), "2 weights for 3 levels"),
        (lambda: FIT.slopes("arm"), "'arm' is a factor"),
        (lambda: FIT.slopes("age", compare="pairwise"), "by="),
        (lambda: FIT.slopes("dose", by="arm", compare="control"), "takes an interaction"),
        (lambda: FIT.contrast("age = weight"), "'weight', which is unknown.*'Intercept'"),
        (lambda: FIT.contrast("2 * (age:arm[T.low]) = 0"), r"'age:arm\[T.low\]', which is unknown"),
        (
            lambda: FIT.contrast(pd.DataFrame({"agee": [1]})),
            "'agee', which is unknown.*'Intercept'",
        ),
        (lambda: FIT.contrast(pd.Series([1, 2], ["age", "age"])), "twice"),
        (lambda: FIT.contrast("age * age = 1"), "not linear"),
        (lambda: FIT.contrast("age = = 1"), "not an equation"),
        (lambda: FIT.contrast("age - age"), "must give some coefficient"),
        (lambda: FIT.contrast("age / 0"), "finite"),
        (lambda: FIT.contrast([0, 1]), "has 2 weights"),
        (lambda: FIT.contrast("age, 2 * age", joint=True), "follows from the others"),
        (lambda: rr.fit("y ~ age", TRIAL, estimator="ols").anova("wild"), "one row at a time"),
        (
            lambda: rr.fit("y ~ arm * sex", TRIAL[(TRIAL.arm != "low") | (TRIAL.sex == "m")]),
            "the cell arm = low, sex = f is empty",
        ),
    ],
)
def test_errors_name_the_cause(call, message):
    with pytest.raises(rr.InputError, match=message):
        call()


def test_a_level_of_one_row_costs_only_its_own_tests():
    table = TRIAL.copy()
    table.loc["p0", "arm"] = "other"
    fit = rr.fit("y ~ arm + age", table)
    with pytest.warns(rr.SmallSampleWarning, match="arm leaves out 1 of its 3 comparisons"):
        terms = fit.anova(rng=1)
    without = rr.fit("y ~ arm + age", TRIAL.drop("p0")).anova(rng=1)
    assert terms.df.tolist() == [2, 1]
    assert "arm leaves out 1 of its 3 comparisons" in terms.describe()
    assert terms.statistic == pytest.approx(without.statistic, rel=0.2)
    with pytest.warns(rr.SmallSampleWarning, match="other - control"):
        result = fit.means("arm", compare="control", **DRAWS)
    assert np.isnan(result.pvalue_adjusted).tolist() == [False, False, True]
    assert np.isnan(result.df).tolist() == [False, False, True]
    tested = fit.means("arm", at={"arm": ["control", "high", "low"]}, compare="control", **DRAWS)
    assert_allclose(result.pvalue_adjusted[:2], tested.pvalue_adjusted)
    assert_allclose(result.ci_low[:2], tested.ci_low)


@pytest.mark.parametrize("n", [25, 200])
def test_prediction_intervals_cover_skewed_errors_on_both_sides(n):
    rng = np.random.default_rng(n)
    below, above, lowest = [], [], []
    for _ in range(200):
        x = rng.normal(size=n)
        fit = rr.fit(x, x + rng.exponential(size=n))
        result = fit.infer_at([0.0], interval="prediction", confidence_level=0.9, **DRAWS)
        below.append(1 - np.exp(-max(result.ci_low[0], 0)))
        lowest.append(result.ci_low[0])
        above.append(np.exp(-result.ci_high[0]))
    assert result.pvalue is None
    assert np.mean(below) < 0.06
    assert 0.035 < np.mean(above) < 0.065
    assert np.mean(lowest) > -0.6  # Normal limits would reach -0.64, and more in a small sample.


@pytest.mark.parametrize(
    "estimator", ["ols", "mm", "theil_sen", rr.Quantile(0.8), rr.MM(tied=True)]
)
def test_r_squared_is_near_the_truth_for_normal_errors(estimator):
    x, error = np.random.default_rng(3).normal(size=(2, 4000))
    assert rr.fit(x, x + error, estimator=estimator).r_squared == pytest.approx(0.5, abs=0.03)


def test_diagnostics_keep_the_callers_labels_and_sort_the_points():
    table = rr.datasets.load("hbk").rename(index=lambda i: f"${i + 1}$")
    table.iloc[20, 0] = np.nan
    table.iloc[30, 3] = 9
    fit = rr.fit("Y ~ .", table)
    kinds = fit.diagnostics().kind
    assert "$21$" not in kinds.index
    assert kinds[:14].tolist() == ["bad leverage"] * 10 + ["good leverage"] * 4
    assert kinds["$31$"] == "vertical outlier"
    assert r"\$12\$" in [text.get_text() for text in fit.plot(kind="outlier_map").texts]
    plt.close("all")


@pytest.mark.parametrize("formula", ["y ~ arm", "y ~ rating + count"])
def test_diagnostics_take_factors_alone_and_tied_predictors(formula):
    rng = np.random.default_rng(4)
    table = TRIAL.assign(rating=rng.choice([1, 2, 3], 120, p=[0.15, 0.7, 0.15]))
    table["count"] = rng.poisson(0.5, 120)
    diagnostics = rr.fit(formula, table).diagnostics()
    assert np.isfinite(diagnostics.distance).all()
    assert (diagnostics.kind == "regular").mean() > 0.6


def test_mediation_multiplies_the_paths_of_the_same_resamples():
    table = TRIAL.assign(m=0.1 * TRIAL.age + np.random.default_rng(5).normal(size=120))
    table["y"] += table.m
    table.loc["p3", "y"] = np.nan
    result = rr.mediation(table, x="age", mediator="m", y="y", covariates="arm", **DRAWS)
    a = rr.fit("m ~ age + arm", table.dropna()).infer(**DRAWS)["age"]
    b = rr.fit("y ~ age + m + arm", table).infer(**DRAWS)["m"]
    assert_allclose(result["a"].ci_low, a.ci_low)
    assert_allclose(result["indirect"].replicates, a.replicates * b.replicates)
    assert_allclose(result["total"].estimate, result.estimate[2] + result.estimate[3])
    assert result["indirect"].ci_low < 0.1 < result["indirect"].ci_high
    assert result["indirect"].pvalue < 0.001
    assert result.n_dropped == 1


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (("arm", "age"), "two levels"),
        (("age", "sex"), "must be a number"),
        (("age", "y"), "differ"),
    ],
)
def test_mediation_refuses_what_has_no_single_path(names, message):
    with pytest.raises(rr.InputError, match=message):
        rr.mediation(TRIAL, x=names[0], mediator=names[1], y="y")


def test_a_contrast_reads_weights_by_their_names():
    weights = {"age": 1, "sex[T.m]": -2}
    row = np.array([[weights.get(name, 0) for name in FIT.names]])
    backwards = pd.DataFrame(row, columns=FIT.names).iloc[:, ::-1]
    named = [backwards, backwards.iloc[0], pd.Series(weights), pl.DataFrame(weights), [weights]]
    in_order = [pd.DataFrame(row), pd.Series(row[0]), pl.DataFrame(row), pl.Series(row[0])]
    for spec in named + in_order:
        assert FIT.contrast(spec).to_dict() == FIT.contrast(row).to_dict()
    for spec in ({"d": weights}, pd.DataFrame(weights, index=["d"])):
        assert FIT.contrast(spec).to_dict() == FIT.contrast({"d": row[0]}).to_dict()
    assert FIT.contrast(weights).to_dict() == FIT.contrast("age = 1, sex[T.m] = -2").to_dict()


@pytest.mark.parametrize("off", [0, 20])
def test_an_exact_fit_is_named_and_keeps_its_summary(off):
    y = 1 + 2 * TRIAL.age + (TRIAL.arm == "low") + (np.arange(120) < off) * TRIAL.y
    with pytest.warns(rr.ExactFitWarning):
        fit = rr.fit("y ~ age + arm", TRIAL.assign(y=y))
    summary = fit.summary(**DRAWS)
    assert summary.terms is None
    assert summary.coefficients.to_dict() == fit.infer(**DRAWS).to_dict()
    assert "not tested" in str(summary)
    for call in (
        lambda: fit.anova(**DRAWS),
        lambda: fit.means("arm", compare="pairwise", **DRAWS),
        lambda: fit.contrast("age", joint=True, **DRAWS),
    ):
        with pytest.raises(rr.InputError, match=f"fit is exact: {120 - off} of 120 rows.*exists$"):
            call()


def test_grid_labels_tell_values_apart_and_keep_booleans():
    data = TRIAL.assign(t=TRIAL.age + 1234520, male=TRIAL.sex == "m")
    fit = rr.fit("y ~ t + male", data, estimator="ols")
    assert fit.means("t", at={"t": [1234568.5, 1234567.5]}).labels.tolist() == [
        "1234568.5",
        "1234567.5",
    ]
    assert len(set(fit.means("t", at={"t": 1234567 + np.array([1, 2]) / 3}).labels)) == 2
    assert fit.means("male", compare="pairwise").labels.tolist() == ["False - True"]
    for weights in ({True: 1, False: -1}, {1: 1, 0: -1}):
        assert_allclose(fit.means("male", compare={"d": weights}).estimate, fit.params["male"])


def test_a_factor_goes_by_the_name_of_its_term():
    fit = rr.fit("y ~ C(k) * sex", TRIAL.assign(k=np.arange(120) % 3), estimator="ols")
    assert fit.means("C(k)").to_dict() == fit.means("k").to_dict()
    by_term = fit.means("sex", by="C(k)", at={"C(k)": [0, 2]})
    assert by_term.to_dict() == fit.means("sex", by="k", at={"k": [0, 2]}).to_dict()


def test_mediation_takes_any_sequence_of_covariates():
    listed, *others = (
        rr.mediation(TRIAL, x="age", mediator="dose", y="y", covariates=names, **DRAWS).to_dict()
        for names in (["arm", "sex"], TRIAL.columns[:2], np.array(["arm", "sex"]))
    )
    assert others == [listed, listed]


def test_the_control_is_the_first_level_that_the_formula_names():
    trial = rr.datasets.load("anorexia")
    fit = rr.fit("Postwt ~ C(Treat, levels=['Cont', 'FT', 'CBT']) + Prewt", trial, estimator="ols")
    differences = fit.means("Treat", compare="control")
    assert differences.labels.tolist() == ["FT - Cont", "CBT - Cont"]
    assert_allclose(differences.estimate, fit.coef[1:3])


def test_the_control_is_the_reference_that_the_formula_names():
    trial = rr.datasets.load("anorexia").assign(site=np.arange(72) % 2 + 1)
    formula = "Postwt ~ C(Treat, Treatment('Cont')) + C(site, Treatment(2)) + Prewt"
    fit = rr.fit(formula, trial, estimator="ols")
    differences = fit.means("Treat", compare="control")
    assert differences.labels.tolist() == ["CBT - Cont", "FT - Cont"]
    assert_allclose(differences.estimate, fit.coef[1:3])
    cells = fit.means(["Treat", "site"], compare="control").labels
    assert {label.split(" - ")[1] for label in cells} == {"Cont, 2"}
    chosen = fit.means("Treat", at={"Treat": ["FT", "Cont"]}, compare="control")
    assert chosen.labels.tolist() == ["Cont - FT"]


@pytest.mark.parametrize(
    ("term", "labels"),
    [
        ("C(age > 40)", TRIAL.age > 40),
        ("I(age > 40)", TRIAL.age > 40),
        ("np.where(age > 40, 'old', 'new')", np.where(TRIAL.age > 40, "old", "new")),
        ("C((age - 20) // 17)", (TRIAL.age - 20) // 17),
    ],
)
def test_a_factor_cut_from_a_number_is_averaged_over_as_a_column_would_be(term, labels):
    cut = rr.fit(f"y ~ arm * {term}", TRIAL, estimator="ols")
    column = rr.fit("y ~ arm * C(band)", TRIAL.assign(band=labels), estimator="ols")
    assert_allclose(cut.means("arm").estimate, column.means("arm").estimate)
    assert cut.means("arm").notes[0] == f"Averaged equally over {term}."
    for name in ("age", term):
        levels, expected = cut.means(name), column.means("band")
        assert levels.labels.tolist() == expected.labels.tolist()
        assert_allclose(levels.estimate, expected.estimate)
    assert cut.means("arm", at={"age": [30, 60]}).notes[0] == "Averaged equally over age = 30, 60."
    assert cut.means("arm", at={"age": 30}).notes[0] == "At age = 30."
    with pytest.raises(rr.InputError, match="'age' is a factor, which has no slope"):
        cut.slopes("age")
    both = rr.fit(f"y ~ arm + age + {term}", TRIAL, estimator="ols")
    assert both.means("arm").notes[0].startswith("At age = ")


def test_a_spline_has_a_slope_at_the_ends_of_the_data():
    at = {"age": [TRIAL.age.min(), 45, TRIAL.age.max()]}
    spline = rr.fit("y ~ bs(age, df=3)", TRIAL, estimator="ols").slopes("age", by="age", at=at)
    cubic = np.polynomial.Polynomial.fit(TRIAL.age, TRIAL.y, 3)
    assert_allclose(spline.estimate, cubic.deriv()(np.array(at["age"])), rtol=1e-7)


@pytest.mark.parametrize(("condition", "is_after"), [("week >= 0", True), ("week > 0", False)])
def test_the_slope_at_a_jump_is_that_of_the_piece_that_holds_the_point(condition, is_after):
    table = TRIAL.assign(week=np.arange(120) % 15 - 7)
    fit = rr.fit(f"y ~ week * I({condition})", table, estimator="ols")
    assert_allclose(fit.slopes("week").estimate, fit.coef[1] + is_after * fit.coef[3])


def test_an_infinite_slope_is_refused():
    fit = rr.fit("y ~ np.sqrt(dose)", TRIAL.assign(dose=np.arange(120) % 4))
    with pytest.raises(rr.InputError, match=r"sqrt\(dose\) has no finite slope at dose = 0"):
        fit.slopes("dose", at={"dose": 0})


def test_one_value_serves_all_new_points():
    fit = rr.fit("y ~ arm + age", TRIAL)
    arms = ["high", "low"]
    assert_array_equal(
        fit.predict({"arm": arms, "age": 40}), fit.predict({"arm": arms, "age": [40, 40]})
    )
    with pytest.raises(rr.InputError, match="same length"):
        fit.predict({"arm": arms, "age": [40]})
    with pytest.raises(rr.InputError, match="missing value in row 1 of age"):
        fit.infer_at({"arm": arms, "age": [40, np.nan]})
    new = fit.infer_at({"arm": arms, "age": 40}, interval="prediction", **DRAWS)
    assert "95% prediction limits" in str(new)


def test_the_title_says_whether_a_bootstrap_gave_percentiles():
    fit = rr.fit("Postwt ~ Treat", rr.datasets.load("anorexia"), estimator="ols")
    options = {"method": "bootstrap", "n_resamples": 99, "rng": 1}
    assert fit.means("Treat", **options).method.endswith("percentile bootstrap")
    for result in fit.means("Treat", compare="pairwise", **options), fit.anova(**options):
        assert result.method.endswith("bootstrap standard errors")


def test_a_tied_fits_outliers_are_its_large_standardized_residuals():
    rng = np.random.default_rng(1)
    x, y = rng.normal(size=400), np.r_[rng.poisson(0.7, 399), 55]
    table = rr.fit(x, y).diagnostics()
    outlying = table.kind.isin(["vertical outlier", "bad leverage"])
    assert outlying.iloc[-1]
    assert outlying.equals(table.standardized.abs() > 2.5)
