"""Groups, factors and ids mean the same in every type of column."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

import robreg_core as rr

Y = np.random.default_rng(0).normal(size=60)


def dictionary(categories, gap=False):
    codes = [None if gap and row == 0 else row % len(categories) for row in range(60)]
    return pa.DictionaryArray.from_arrays(pa.array(codes, pa.int8()), categories)


def in_pandas(column):
    return pd.Series(pd.arrays.ArrowExtensionArray(column))


ARROW = [
    lambda column: column,
    lambda column: pa.chunked_array([column[:7], column[7:]]),
    in_pandas,
    lambda column: in_pandas(column).array,
    lambda column: pd.Index(in_pandas(column)),
]


@pytest.mark.parametrize("gap", [False, True])
@pytest.mark.parametrize("hold", ARROW)
def test_an_arrow_dictionary_is_a_factor_in_its_own_order(hold, gap):
    result = rr.yuen("y ~ g", {"y": Y, "g": hold(dictionary(["lo", "hi"], gap))})
    assert (result.groups, result.n_dropped) == (("lo", "hi"), gap)
    fit = rr.fit("y ~ g", {"y": Y, "g": hold(dictionary([40, 10, 20], gap))}, estimator="ols")
    assert (fit.names, fit.n_dropped) == (("Intercept", "g[T.10]", "g[T.20]"), gap)


@pytest.mark.parametrize("dtype", [pl.Categorical, pl.Enum(["1", "2", "3"])])
def test_polars_categories_are_a_factor_also_if_they_look_like_numbers(dtype):
    table = pl.DataFrame({"y": Y, "g": pl.Series(["3", "1", "2"] * 20, dtype=dtype)})
    fit = rr.fit("y ~ g", table, estimator="ols")
    assert fit.names == ("Intercept", "g[T.2]", "g[T.3]")
    assert_allclose(fit.predict(table.head(2)), [Y[::3].mean(), Y[1::3].mean()])


@pytest.mark.parametrize(
    "hold",
    [
        list,
        lambda ids: [np.nan, *ids[1:]],
        lambda ids: pd.array(ids, dtype="Int64"),
        lambda ids: pd.Series(ids, dtype="UInt64"),
        lambda ids: pd.Series(ids, dtype="int64[pyarrow]"),
        lambda ids: pd.Series(ids, dtype="Int64").astype("category"),
        lambda ids: pd.Series(ids, dtype="Int64").to_frame(),
        lambda ids: np.ma.masked_equal([0, *ids[1:]], 0),
        pl.Series,
        pl.DataFrame,
        pa.array,
        lambda ids: pa.array(ids).dictionary_encode(),
        lambda ids: in_pandas(pa.array(ids).dictionary_encode()),
    ],
)
def test_a_null_does_not_merge_large_ids(hold):
    def paired(first_id):
        ids = hold([None] + [first_id + row // 2 for row in range(1, 60)])
        return rr.yuen("y ~ visit", {"y": Y, "visit": [1, 2] * 30, "id": ids}, subject="id")

    assert paired(2**60).n == 58
    assert paired(2**60).pvalue == paired(1).pvalue


DAYS = [datetime.date(2020, 1, 1), datetime.date(2021, 1, 1)]
TIMES = list(pd.to_datetime(DAYS).tz_localize("Europe/Paris").to_pydatetime())
WEEKS = [datetime.timedelta(weeks=1), datetime.timedelta(weeks=2)]


@pytest.mark.parametrize(
    ("column", "labels"),
    [
        (pl.Series(DAYS), DAYS),
        (pl.Series(DAYS), ["2020-01-01", "2021-01-01"]),
        (pl.Series(TIMES), TIMES),
        (pl.Series(WEEKS, dtype=pl.Duration("ns")), WEEKS),
        (pl.Series([0.1, 0.2], dtype=pl.Float32), [0.1, 0.2]),
        (pa.array(DAYS), pd.to_datetime(DAYS)),
        (pa.array([Decimal("0.1"), Decimal("0.2")]), [0.1, 0.2]),
        (pd.Series(pd.to_datetime(DAYS)), DAYS),
        (pd.Series(pd.to_datetime(DAYS)), np.array(DAYS, dtype="datetime64[ns]")),
        (pd.Series(TIMES), TIMES),
        (pd.Series(WEEKS), WEEKS),
        (pd.Series([0.1, 0.2], dtype="Float32"), [0.1, 0.2]),
        (np.array([0.1, 0.2]), np.float32([0.1, 0.2])),
        (np.array([1.0, 2.0]), ["1", "2"]),
    ],
)
def test_a_label_is_found_in_any_type(column, labels):
    rows = [0, 1] * 30
    table = {"y": Y, "g": column.gather(rows) if hasattr(column, "gather") else column.take(rows)}
    result = rr.yuen("y ~ g", table, levels=labels[::-1])
    assert result.estimate == rr.yuen(Y[1::2], Y[::2]).estimate
    fit = rr.fit("y ~ C(g)", table, estimator="ols")
    assert_allclose(fit.predict({"g": labels}), [Y[::2].mean(), Y[1::2].mean()])


def test_both_encodings_of_an_accent_are_one_label():
    result = rr.yuen("y ~ g", {"y": Y, "g": ["caf\u00e9", "tea", "cafe\u0301", "tea"] * 15})
    assert result.estimate == rr.yuen(Y[::2], Y[1::2]).estimate


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (["m2", "m\u00b2", "kg"], "normalize"),
        ([0.3, 0.1 + 0.2, 0.5], "only by rounding"),
        ([2.0**60, 2.0**60 + 256, 2.0**60 + 512], "too large to keep ids apart"),
        (["a", "b", "NA"], "na_values.*levels="),
    ],
)
def test_a_doubtful_label_is_refused_unless_it_is_asked_for(labels, cause):
    table = {"y": Y, "g": labels * 20}
    with pytest.raises(rr.InputError, match=cause):
        rr.trimmed_anova("y ~ g", table)
    assert rr.trimmed_anova("y ~ g", table, levels=labels).df == 2
