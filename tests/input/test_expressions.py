"""Python code in a formula means at new points what it meant on the data."""

import ast
import pickle
import sys
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import robreg_core as rr

# pandas 2 says this of the formulas that call groupby.
pytestmark = pytest.mark.filterwarnings("ignore:The default of observed=False:FutureWarning")

RNG = np.random.default_rng(1)
TABLE = pd.DataFrame(
    {
        "x": RNG.uniform(20, 70, 60),
        "z": RNG.normal(size=60),
        "f": np.tile(["a", "b", "c"], 20),
        "t": np.tile([0, 1, 2, 3, 4], 12),
        "g": np.repeat([0, 1], 30),
        "y": RNG.normal(size=60),
    }
)


def ols(formula, table=TABLE):
    return rr.fit(formula, table, estimator="ols")


@pytest.mark.parametrize(
    "term",
    [
        "I(x - x.mean())",
        "{(x - np.mean(x)) / np.std(x)}",
        "I(x / x.max())",
        "I(x - x[0])",
        "I(x - x.iloc[-1])",
        "I(x - x.sum() / len(x))",
        "I(x / max(x))",
        "I(x / np.sqrt(x @ x))",
        "I((x - x.median()).abs())",
        "I(x - x[f == 'a'].mean())",
        "I(x - x.groupby(f).mean()[f].to_numpy())",
        "I(x - sum(v for v in x) / 60)",
        "np.log(x - x.min() + 1)",
        "np.clip(x, *np.quantile(x, [0.2, 0.8]))",
        "np.where(x > np.median(x), x, np.zeros(len(x)))",
        "I(np.vstack([x / 50, z]).max(axis=0))",
        "I((x > x.mean()).astype(int))",
        "C(x > x.median())",
        "C(np.digitize(x, np.quantile(x, [0.3, 0.6])))",
        "I(center(x) * center(x))",
        "poly(x - x.mean(), 2)",
        "bs(x, knots=[x.median()])",
        "cr(x, df=3, constraints='center')",
        "scale(x, center=x.median()):f",
        "x.apply(lambda x: np.sqrt(x))",
        "I(f.str.upper() == 'A')",
    ],
)
def test_a_row_is_predicted_as_it_was_fitted(term):
    fit = pickle.loads(pickle.dumps(ols(f"y ~ {term}")))
    for rows in ([7], [3, 2, 1], np.arange(60) // 2):
        assert_allclose(fit.predict(TABLE.iloc[rows]), fit.fitted[rows], atol=1e-12)


def test_statistics_hold_at_design_points():
    options = {"group": "g", "at": [30, 35], "estimator": "ols"}
    centred = rr.compare_lines("y ~ I(x - x.mean())", TABLE, **options)
    assert_allclose(centred.estimate, rr.compare_lines("y ~ x", TABLE, **options).estimate)
    at_30 = ols("y ~ I(x / x.std())").infer_at([30])
    assert_allclose(at_30.ci_low, ols("y ~ x").infer_at([30]).ci_low)


@pytest.mark.parametrize(
    "term",
    [
        "x.rank()",
        "I(x.rank(pct=True) > 0.5)",
        "C(x.rank() > 55)",
        "np.cumsum(x)",
        "x.cummax()",
        "I(x.diff().fillna(0))",
        "I(lag(x).fillna(0))",
        "np.sort(x)",
        "np.arange(len(x))",
        "I(x - x.groupby(f).transform('mean'))",
        "np.minimum(x, x.groupby(f).transform('quantile', 0.8))",
        "I(t.astype('category').cat.codes)",
    ],
)
def test_what_needs_the_other_rows_is_fitted_but_not_predicted(term):
    fit = ols(f"y ~ {term}")
    with pytest.raises(rr.InputError, match=r"depends on the other rows.*column of the table"):
        fit.predict(TABLE.head(3))


def test_exp10_is_a_power_of_ten():
    assert_allclose(ols("y ~ exp10(z)").coef, ols("y ~ I(10**z)").coef)


@pytest.mark.parametrize(
    ("term", "column"),
    [("g:t", TABLE.g * TABLE.t), ("I(x * t**2)", TABLE.x * TABLE.t**2)],
)
def test_a_declared_factor_is_a_number_elsewhere(term, column):
    fit = ols(f"y ~ C(t) + g + {term}")
    assert fit.names[1] == "C(t)[T.1]"
    assert_allclose(fit.coef, ols("y ~ C(t) + g + w", TABLE.assign(w=column)).coef)
    assert_allclose(fit.predict(TABLE.tail(2)), fit.fitted[-2:])
    with pytest.raises(rr.InputError, match=r"label 1\.5"):
        fit.predict({"t": 1.5, "g": 0, "x": 30})


def test_an_unknown_label_is_not_taken_for_the_reference():
    with pytest.raises(rr.InputError, match=r"label 9\.0.*knows only"):
        ols("y ~ C(x // 10)").predict([95])
    with pytest.raises(rr.InputError, match=r"label 'c'.*knows only"):
        ols("y ~ C(f, levels=['b', 'a'])")
    with pytest.raises(rr.InputError, match="undefined in some rows"):
        ols("y ~ C(t.map({0: 'low', 1: 'low', 2: 'high'}))")


def test_formulas_on_threads_leave_the_warning_filters_alone():
    ols("y ~ center(x) * f")
    before, interval = list(warnings.filters), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(ols, ["y ~ center(x) * f"] * 64))
    finally:
        sys.setswitchinterval(interval)
    added = [entry for entry in warnings.filters if entry not in before]
    assert not [entry for entry in added if entry[0] == "error"]


def test_threads_build_one_syntax_tree_at_a_time(monkeypatch):
    """Two at once can raise a SystemError in CPython 3.11."""
    parse, inside, seen = ast.parse, set(), []

    def slow_parse(*arguments, **options):
        inside.add(threading.get_ident())
        time.sleep(0.001)
        seen.append(len(inside))
        inside.remove(threading.get_ident())
        return parse(*arguments, **options)

    def analyse(shift):
        fit = ols(f"y ~ (I(x + {shift}.25) + f)**2")
        return fit.contrast("f[T.b] = f[T.c]", method="hc3").pvalue

    analyse(-1)  # Imports may parse too.
    with monkeypatch.context() as patch, ThreadPoolExecutor(8) as pool:
        patch.setattr(ast, "parse", slow_parse)
        list(pool.map(analyse, range(32)))
    assert set(seen) == {1}
