import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import robreg_core as rr
from robreg_core import _core
from robreg_core._input import as_vector, read_regression, read_sample, read_two_samples

WITH_GAP = [3, None, 1]


@pytest.mark.parametrize(
    "values",
    [
        WITH_GAP,
        (3.0, np.nan, True),
        [Decimal(3), pd.NA, np.int8(1)],
        np.array([3, np.nan, 1], dtype=np.float32),
        np.array([3, np.nan, 1], dtype=">f8"),
        np.array([1, 0, np.nan, 0, 3])[::-2],
        np.array([[3], [np.nan], [1]]),
        np.ma.array([3, 99, 1], mask=[0, 1, 0]),
        np.ma.masked_invalid([3, np.inf, 1]),
        pd.Series(WITH_GAP, dtype="Int64"),
        pd.Series(WITH_GAP, dtype="Float32"),
        pd.Series(WITH_GAP, dtype="int64[pyarrow]"),
        pd.Series(WITH_GAP, dtype="category"),
        pl.Series(WITH_GAP, dtype=pl.UInt8),
        pl.Series(WITH_GAP, dtype=pl.Int128),
        pl.Series(WITH_GAP).cast(pl.Decimal(5, 1)),
        pa.array(WITH_GAP),
        pa.chunked_array([[3], [None, 1]]),
    ],
)
def test_every_numeric_container_gives_the_same_floats(values):
    np.testing.assert_array_equal(as_vector(values, "a"), [3.0, np.nan, 1.0], strict=True)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ([1, np.inf], "infinite value in row 1"),
        ([1, -1e308], "beyond 1e\\+250 in row 1"),
        ([0, 1e-300], "rescale"),
        ([1, 10**400], "too large"),
        (np.array([1j, 2]), "real numbers"),
        (["a", "b"], "not text"),
        (["1", "2"], "numbers as text"),
        (["1", "2,5"], "'2,5' in row 1.*decimal="),
        ([1.0, 2.0, "n/a"], "'n/a' in row 2.*na_values"),
        (np.array(["2024-01-01"], dtype="datetime64[ns]"), "dates"),
        (pd.to_timedelta([1, 2], unit="D"), "dates or times"),
        ([[1, 2], [3]], "unequal lengths"),
        (np.ones((3, 2)), "one-dimensional"),
        (3.0, "array or a list"),
        (None, "array or a list"),
        ({1, 2}, "array or a list"),
        (iter([1, 2]), "array or a list"),
        ([], "too few rows"),
        ([np.nan], "missing"),
    ],
)
def test_bad_arrays_are_refused_with_the_cause(values, cause):
    with pytest.raises(rr.InputError, match=cause):
        read_sample(values)


def test_limits_are_refused_before_anything_is_allocated():
    for huge in (range(10**15), np.broadcast_to(np.int8(1), 10**15)):
        with pytest.raises(rr.InputError, match="the limit is"):
            read_sample(huge)
    with pytest.raises(rr.InputError, match="columns; the limit is"):
        read_regression(np.broadcast_to(np.int8(1), (10, 10**12)), np.ones(10))
    levels = np.arange(4 * _core.MAX_PREDICTORS) // 2
    with pytest.raises(rr.InputError, match="columns; the limit is"):
        read_regression("y ~ C(f) * C(g)", {"y": levels, "f": levels, "g": levels})


def test_missing_rows_are_counted_once_and_keep_their_numbers():
    data = read_regression([[0, 1], [np.nan, np.nan], [2, 0], [3, 5]], [1, np.nan, np.nan, 2])
    assert data.groups[0].rows.tolist() == [0, 3]
    assert data.dropped == {"missing": 2}
    with pytest.raises(rr.InputError, match="y has a missing value in row 1"):
        read_regression([1, 2, 3], [1, np.nan, 2], nan_policy="raise")


def test_paired_arrays_lose_whole_pairs():
    samples = read_two_samples([1, np.nan, 3], [4, 5, 6], paired=True)
    assert [values.tolist() for values in samples.values] == [[1, 3], [4, 6]]
    with pytest.raises(rr.InputError, match="same length"):
        read_two_samples([1, 2, 3], [4, 5], paired=True)


def test_results_do_not_share_memory_with_the_input():
    x, y = np.arange(30.0), np.sin(np.arange(30.0))
    fit = rr.fit(x, y, estimator="ols")
    before = fit.infer().se
    x[:], y[:] = 0, 0
    np.testing.assert_array_equal(fit.infer().se, before)


def test_a_fit_on_arrays_imports_only_numpy():
    script = (
        "import sys, robreg_core as rr; rr.fit([1, 2, 3, 4], [1, 3, 2, 5], estimator='rank');"
        "heavy = {'scipy', 'pandas', 'formulaic', 'tqdm', 'matplotlib', 'sklearn'};"
        "sys.exit(str(heavy & set(sys.modules)) if heavy & set(sys.modules) else 0)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
