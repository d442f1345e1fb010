import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import robreg_core as rr
from robreg_core._input import read_grouped_regression

RNG = np.random.default_rng(5)
TABLE = pd.DataFrame(
    {
        "x": RNG.uniform(1, 5, 40),
        "scale": RNG.normal(size=40),
        "f": np.tile(["a", "b", "c", "b"], 10),
        "dose": np.repeat([1, 2, 3, 4], 10),
        "y": RNG.uniform(1, 9, 40),
    }
)


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ x + scale",
        "y ~ x * f",
        "np.log(y) ~ np.log(x) + C(dose)",
        "y ~ center(x) + I(scale**2)",
        "y ~ Q('x') + C(f, Treatment('b'))",
        "y ~ bs(x, df=4)",
    ],
)
def test_fits_and_predictions_agree_with_statsmodels(formula):
    fit = rr.fit(formula, data=TABLE, estimator="ols")
    expected = smf.ols(formula, TABLE).fit().fittedvalues.to_numpy()
    np.testing.assert_allclose(fit.fitted, expected)
    np.testing.assert_allclose(fit.predict(TABLE.iloc[[7, 3]]), expected[[7, 3]])


def test_names_and_the_dot():
    table = TABLE[["x", "y", "f"]].rename(columns={"x": "air (m/s)"})
    assert rr.fit("y ~ .", table).names == ("Intercept", "air (m/s)", "f[T.b]", "f[T.c]")
    assert rr.fit("y ~ log(`air (m/s)`)", table).names[1] == "log(`air (m/s)`)"
    assert rr.fit("y ~ C(dose)", TABLE).names[1] == "C(dose)[T.2]"


def test_a_level_whose_rows_are_all_missing_is_no_column():
    table = TABLE.assign(y=TABLE.y.mask(TABLE.f == "a"))
    assert rr.fit("y ~ x + f", table).names == ("Intercept", "x", "f[T.c]")


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("y ~ 1", "at least one column"),
        ("x", "one outcome"),
        ("y + x ~ dose", "one outcome"),
        ("y - x ~ dose", "arithmetic inside I"),
        ("np.abs(y) - np.abs(x) ~ dose", "arithmetic inside I"),
        ("y * y ~ dose", "arithmetic inside I"),
        ("y ~ x + y", "both sides"),
        ("log(y) ~ x + y", "has y on both sides"),
        ("y ~ x + f:log(y)", "has y on both sides"),
        ("np.sqrt(y) ~ x + I(abs(y) / x)", "has y on both sides"),
        ("y ~ size (cm) + sqrt(x)", "`cm`. Put `back quotes`"),
        ("y ~ x | f", "group="),
        ("y ~ x +", "cannot read"),
        ("y ~ x + x**2", r"I\(x\*\*2\)"),
        ("y ~ x^2", "power"),
        ("y ~ z", "no column 'z'"),
        ("y ~ nothing(x)", "nothing"),
        ("y ~ np.log(scale)", "undefined in row"),
        ("np.log(dose - 1) ~ x", "infinite or undefined in row 0"),
        ("y ~ x + C(x > 9)", "only one label"),
        ("y ~ I(x.mean())", "a value for each row"),
        ("f ~ x", "column 'f' must hold real numbers"),
        ("y ~ x + I(2 * x)", "I\\(2 \\* x\\)"),
    ],
)
def test_a_bad_formula_is_refused_with_the_cause(formula, cause):
    with pytest.raises(rr.InputError, match=cause):
        rr.fit(formula, TABLE)


@pytest.mark.parametrize(
    "formula", ["I(y - x) ~ x + f", "y ~ I((x + y) / 2)", "y ~ I(y.shift().bfill())"]
)
def test_a_right_side_may_read_the_outcome_without_giving_it_away(formula):
    fit = rr.fit(formula, TABLE, estimator="ols")
    np.testing.assert_allclose(fit.fitted, smf.ols(formula, TABLE).fit().fittedvalues)


@pytest.mark.parametrize(
    ("formula", "cure"),
    [
        ("y ~ I(dose^2)", "I(x**2)"),
        ("y ~ I(dose.astype(int)^2)", "I(x**2)"),
        ("y ~ I((x > 2) + (dose > 2))", "I(1 * (x > 0) + (z > 0))"),
        ("y ~ I(x > 2 & dose > 2)", "I((x > 0) & (z < 3))"),
        ("y ~ factor(dose)", "C(k)"),
        ("y ~ as.factor(dose)", "C(k)"),
        ("y ~ relevel(f, ref='b')", "C(f, Treatment('b'))"),
        ("y ~ x + offset(dose)", "I(y - z) ~ x"),
        ("y ~ sqrt(x)", "np.sqrt()"),
        ("y ~ log(x, 10)", "log10(x)"),
        ("y ~ splines::ns(x, 3)", "cr(x, df=4, constraints='center')"),
        ("y ~ f * cr(x, df=3)", "cr(x, df=3, constraints='center')"),
        ("y ~ cut(x, 3)", "C(np.digitize(x, [2, 4], right=True))"),
        ("y ~ poly(x, 2, raw=TRUE)", "True"),
        ("y ~ poly(x, 2, raw=T)", "True"),
        ("y ~ x + (dose > 2)", "I(z > 3)"),
        ("y * 100 ~ x", "I(100 * y)"),
        ("cbind(y, x) ~ dose", "each outcome"),
    ],
)
def test_a_habit_from_r_gets_its_cure(formula, cure):
    with pytest.raises(rr.InputError, match=re.escape(cure)):
        rr.fit(formula, TABLE)


@pytest.mark.parametrize(
    ("formula", "columns"),
    [
        ("y ~ cr(x, df=4, constraints='center')", 5),
        ("y ~ cr(x, df=4) - 1", 4),
        ("y ~ dose:cr(x, df=4)", 5),
        ("y ~ C(np.digitize(x, [2, 4], right=True))", 3),
        ("y ~ I((x > 2) ^ (dose > 2))", 2),
        ("y ~ log(TRUE) + I(x * T)", 3),
    ],
)
def test_the_cures_and_what_looks_like_r_are_fitted(formula, columns):
    fit = rr.fit(formula, TABLE.assign(TRUE=TABLE.x, T=TABLE.dose), estimator="ols")
    assert len(fit.coef) == columns


def test_a_dotted_name_in_a_call_needs_back_quotes():
    with pytest.raises(rr.InputError, match=r"`air\.flow`"):
        rr.fit("y ~ np.log(air.flow)", TABLE.rename(columns={"x": "air.flow"}))


def test_a_declared_factor_may_have_labels_that_differ_in_case():
    table = TABLE.assign(f=TABLE.f.map({"a": "AA", "b": "Aa", "c": "aa"}))
    fit = rr.fit("y ~ C(f)", table, estimator="ols")
    np.testing.assert_allclose(fit.predict(table), fit.fitted)


@pytest.mark.parametrize("formula", ["y ~ scale * f", "y ~ scale + I(scale**2)"])
def test_leverage_is_judged_on_the_variables_behind_products(formula):
    table = TABLE.assign(scale=TABLE.scale.mask(TABLE.index == 5, 30))
    options = {"estimator": "ols", "drop_leverage": True}
    rows = rr.fit(formula, table, **options).rows.tolist()
    assert rows == rr.fit("y ~ scale", table, **options).rows.tolist()
    assert 5 not in rows


def test_new_rows():
    fit = rr.fit("y ~ x + f", TABLE, estimator="ols")
    predicted = fit.predict({"f": ["b", None, "a"], "x": [2, 2, np.nan]})
    np.testing.assert_allclose(predicted, [fit.coef @ [1, 2, 1, 0], np.nan, np.nan])
    with pytest.raises(rr.InputError, match="label 'd'"):
        fit.predict({"x": [2], "f": ["d"]})
    with pytest.raises(rr.InputError, match="must be a table"):
        fit.predict([[2, 1, 0]])


def test_columns_of_a_table_are_matched_by_name():
    fit = rr.fit(TABLE[["x", "scale"]], TABLE.y, estimator="ols")
    np.testing.assert_allclose(fit.predict(TABLE[["y", "scale", "x"]]), fit.fitted)
    np.testing.assert_allclose(fit.predict(TABLE[["scale", "x"]].iloc[4]), fit.fitted[4:5])
    np.testing.assert_allclose(fit.predict(pd.Series({"scale": 3, "x ": 2})), fit.predict([2, 3]))
    np.testing.assert_allclose(fit.predict([2, 3]), [fit.coef @ [1, 2, 3]])


@pytest.mark.parametrize(
    "header", [2019, 1, 0, "1", "", "class", "it's", "x\u00b2", "Intercept", "np", ("a", "b"), 1.5]
)
def test_the_dot_takes_a_column_with_any_header(header):
    table = pd.concat([TABLE[["y", "x"]], TABLE.scale.rename(header)], axis=1)
    fit = rr.fit("y ~ .", table, estimator="ols")
    assert fit.names == ("Intercept", "x", str(header))
    np.testing.assert_allclose(fit.coef, rr.fit("y ~ x + scale", TABLE, estimator="ols").coef)
    np.testing.assert_allclose(fit.predict(table), fit.fitted)


@pytest.mark.parametrize(
    ("header", "outcome"),
    [
        ("y ", "y"),
        ("\ufeffy", "y"),
        (7, "`7`"),
        ("y", "center(y)"),
        ("y", "Q('y')"),
        ("y", "I(y.abs())"),
        ("y.1", "np.log(`y.1`)"),
        ("scale", "np.log(scale)"),
    ],
)
def test_the_dot_leaves_out_the_outcome(header, outcome):
    table = {header: TABLE.y, "x": TABLE.x}
    assert rr.fit(f"{outcome} ~ .", table, estimator="ols").names == ("Intercept", "x")


def test_the_dot_leaves_out_the_group_and_what_is_subtracted():
    table = TABLE.drop(columns="dose").rename(columns=" {} ".format)
    data = read_grouped_regression("y ~ . - scale", table, "f", exactly_two=False)
    assert data.predictors.names == (" x ",)
    with pytest.raises(rr.InputError, match="no column 'scael'"):
        rr.fit("y ~ . - scael", TABLE)
    with pytest.raises(rr.InputError, match="2 columns named '1'"):
        rr.fit("y ~ .", {"y": TABLE.y, 1: TABLE.x, "1": TABLE.scale})


@pytest.mark.parametrize("name", ["class", "lambda", "None", "it's", "a b", "C", "I", "np"])
def test_back_quotes_work_in_a_call(name):
    table = TABLE.rename(columns={"dose": name, "x": f"{name} 2"})
    fit = rr.fit(f"y ~ C(`{name}`) + I(`{name}` * np.log(`{name} 2`))", table, estimator="ols")
    expected = rr.fit("y ~ C(dose) + I(dose * np.log(x))", TABLE, estimator="ols")
    np.testing.assert_allclose(fit.coef, expected.coef)
