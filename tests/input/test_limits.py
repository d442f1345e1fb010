"""Input past a limit is refused before the work is done or the memory taken."""

import tracemalloc

import numpy as np
import pytest

import robreg_core as rr
from robreg_core._input import read_regression

ROWS = np.arange(20_000)
X = np.random.default_rng(0).normal(size=ROWS.size)
TABLE = {"y": X, "x": X[::-1], "f": ROWS % 2, "g": ROWS % 901, "id": ROWS // 2}
MEGABYTES = 20


def wide(count):
    return {"y": X[:20]} | {f"v{j}": X[j % 100 :][:20] for j in range(count)}


def refusal(call, *arguments, **options):
    """The message of a refusal that took little memory."""
    rr.fit("y ~ x", TABLE, estimator="ols")  # Loads what formulas need.
    tracemalloc.start()
    try:
        with pytest.raises(rr.InputError) as caught:
            call(*arguments, **options)
        assert tracemalloc.get_traced_memory()[1] < MEGABYTES * 1e6
    finally:
        tracemalloc.stop()
    return str(caught.value)


@pytest.mark.parametrize(
    "right",
    [
        "C(id)",
        "C(id + 1)",
        "C(f):C(g)",
        "C(g) * x",
        "C(g):poly(x, 2)",
        "poly(x, 5000)",
        "bs(x, df=5000)",
    ],
)
def test_a_model_with_too_many_columns(right):
    assert "the limit is 1,000" in refusal(rr.fit, f"y ~ {right}", TABLE)


@pytest.mark.parametrize(
    ("right", "count"),
    [
        (".", 50_000),
        (".**2", 900),
        (" + ".join(f"v{j}" for j in range(1500)), 1500),
        ("(" + " + ".join(f"v{j}" for j in range(200)) + ")**3", 200),
        (" * ".join(f"v{j}" for j in range(30)), 30),
    ],
    ids=["dot", "pairs", "sum", "triples", "product"],
)
def test_a_formula_with_too_many_terms(right, count):
    assert "the limit is 1,000" in refusal(rr.fit, f"y ~ {right}", wide(count))


def test_the_last_column_that_the_limit_allows_is_taken():
    data = read_regression("y ~ . - v0 - v1", wide(1002))
    assert len(data.predictors.names) == 1000


@pytest.mark.parametrize("call", [rr.trimmed_anova, rr.pairwise])
@pytest.mark.parametrize(("factor", "subject"), [("id", None), ("x", None), ("g", "id")])
def test_too_many_cells(call, factor, subject):
    assert "the limit is 500" in refusal(call, f"y ~ {factor}", TABLE, subject=subject)


def test_an_array_with_too_many_dimensions():
    huge = np.broadcast_to(np.int8(1), (10, 10**6, 10**6))
    assert "one or two dimensions" in refusal(rr.fit, huge, X[:10])
    assert "one-dimensional" in refusal(rr.fit, X[:10], huge)


def test_too_many_points():
    predictors = read_regression("y ~ C(g)", TABLE).predictors
    assert "the limit is 10,000" in refusal(predictors.read, TABLE, "at", 10_000)
