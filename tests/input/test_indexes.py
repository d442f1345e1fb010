"""pandas objects are paired by position only if their indexes agree."""

import numpy as np
import pandas as pd
import pytest

import robreg_core as rr

TABLE = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 2)), columns=["x", "y"])
X, Y = TABLE.x, TABLE.y
GROUP, ID = pd.Series(np.arange(60) % 2), pd.Series(np.arange(60) // 2)
OLS = {"estimator": "ols"}

# Each call passes one of its columns through `change`.
CALLS = {
    "fit": lambda change: rr.fit(X, change(Y), **OLS).coef,
    "table of predictors": lambda change: rr.fit(TABLE[["x"]], change(Y), **OLS).coef,
    "dict of predictors": lambda change: rr.fit({"x": X}, change(Y), **OLS).coef,
    "inside a dict": lambda change: rr.fit({"x": X, "g": change(GROUP)}, [*Y], **OLS).coef,
    "formula": lambda change: rr.fit("y ~ x", {"x": change(X), "y": Y}, **OLS).coef,
    "new rows": lambda change: rr.fit(TABLE, ID, **OLS).predict({"x": X, "y": change(Y)}),
    "smooth": lambda change: rr.smooth(X, change(Y)).fitted,
    "group": lambda change: rr.compare_slopes(X, Y, group=change(GROUP), **OLS).estimate,
    "subject": lambda change: (
        rr.compare_slopes([*X], Y, group=[*GROUP], subject=change(ID), rng=1).estimate
    ),
    "paired": lambda change: rr.yuen(X, change(Y), paired=True).pvalue,
    "correlation": lambda change: rr.correlation(X, change(Y)).estimate,
    "anova": lambda change: rr.trimmed_anova("y ~ g", {"y": Y, "g": change(GROUP)}).pvalue,
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
@pytest.mark.parametrize(
    "change",
    [lambda v: v[::-1], lambda v: v.set_axis(v.index + 1), lambda v: v.set_axis(v.index + 60)],
    ids=["reversed", "shifted", "apart"],
)
def test_different_indexes_are_refused(call, change):
    with pytest.raises(rr.InputError, match=r"different indexes.*to_numpy"):
        call(change)


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_an_equal_index_or_none_is_paired_by_position(call):
    equal = call(lambda values: values.set_axis(list(values.index)))
    np.testing.assert_array_equal(equal, call(pd.Series.to_numpy))


def test_independent_samples_may_have_any_index():
    assert rr.yuen(Y[:30], Y[30:]).pvalue == rr.yuen([*Y[:30]], [*Y[30:]]).pvalue
