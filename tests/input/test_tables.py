import io
import unicodedata

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import robreg_core as rr
from robreg_core._input import read_factorial, read_grouped_regression, read_two_samples

GAS = rr.datasets.load("whiteside")
CSV = GAS.to_csv(index=False)


def slopes(data, formula="Gas ~ Temp", **options):
    return rr.compare_slopes(formula, data, group="Insul", estimator="ols", **options)


def read(text, **options):
    return pd.read_csv(io.StringIO(text), **options)


@pytest.mark.parametrize(
    "convert",
    [
        pd.DataFrame.convert_dtypes,
        lambda table: table.convert_dtypes(dtype_backend="pyarrow"),
        lambda table: table.astype(object),
        lambda table: table.set_axis([0] * len(table)),
        lambda table: table.to_dict("list"),
        lambda table: table.to_records(),
        lambda table: table.rename(columns=" {} ".format),
        lambda table: pl.from_pandas(table).with_columns(
            pl.col(pl.Float64).fill_null(float("nan"))
        ),
        lambda table: pl.from_pandas(table).with_columns(pl.col("Insul").cast(pl.Categorical)),
        pa.Table.from_pandas,
        pa.RecordBatch.from_pandas,
    ],
)
def test_every_kind_of_table_gives_the_same_result(convert):
    gaps = GAS.assign(Temp=GAS.Temp.mask(GAS.index == 3), Insul=GAS.Insul.mask(GAS.index == 40))
    result = slopes(convert(gaps))
    assert result.to_dict() == slopes(gaps.dropna()).to_dict()
    assert result.dropped == {"missing": 2}


def test_empty_rows_are_missing_rows():
    result = slopes(read(CSV.replace("\nAfter", "\n,,\n , ,\nAfter", 1), na_values={"Temp": " "}))
    assert result.to_dict() == slopes(GAS).to_dict()
    assert "2 missing" in repr(result)


def test_accents_match_in_either_encoding():
    table = GAS.rename(columns={"Temp": unicodedata.normalize("NFD", "Température")})
    assert slopes(table, "Gas ~ Température").pvalue[1] == slopes(GAS).pvalue[1]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (read(GAS.to_csv(index=False, sep=";", decimal=","), sep=";"), "'7,2'.*decimal="),
        (read(GAS.to_csv(index=False, sep=";")), "wrong separator"),
        (read("Gas use,,\n" + CSV), "title above"),
        (read(CSV.replace("-0.8", "unknown")), "'unknown' in row 0.*C\\(Temp\\)"),
        (read(CSV.replace("Before", "before ", 1)), "'before ' and 'Before'"),
        (read(CSV.replace("Before", "Befor", 1)), "3 groups.*'Befor'"),
        (GAS.rename(columns=str.lower), "did you mean 'insul'"),
        (GAS.assign(Temp=pd.date_range("2020", periods=56)), "dates or times"),
        (GAS.assign(Temp=pd.date_range("2020", periods=56, tz="UTC")), "dates or times"),
        (GAS.assign(Temp=pd.date_range("2020", periods=56).strftime("%d.%m.%Y")), "dates"),
        (GAS.assign(Temp=np.nan), "missing value in column 'Temp'"),
        (pd.concat([GAS, GAS.Temp], axis=1), "2 columns named 'Temp'"),
        (GAS.iloc[:0], "no groups"),
        (GAS.to_numpy(), "must be a pandas"),
        (pl.from_pandas(GAS).lazy(), "collect"),
    ],
)
def test_a_messy_table_is_refused_with_the_cause(table, cause):
    with pytest.raises(rr.InputError, match=cause):
        slopes(table)


@pytest.mark.parametrize(
    "column",
    [
        pd.Categorical(GAS.Insul, ["Never", "Before", "After"]),
        pl.Series(GAS.Insul.tolist(), dtype=pl.Enum(["Never", "Before", "After"])),
        pa.array(pd.Categorical(GAS.Insul, ["Never", "Before", "After"])),
    ],
)
def test_groups_stand_in_category_order(column):
    assert slopes({**GAS, "Insul": column}).groups == ("Before", "After")


def test_numbers_sort_as_numbers_and_levels_pick_groups():
    table = {"y": np.arange(7.0), "g": [10, 10, 9, 9, 2, 2, None]}
    samples = read_two_samples("y ~ g", table, levels=(10, 2))
    assert samples.labels == ("10", "2")
    assert samples.dropped == {"missing": 1, "other groups": 2}
    assert read_factorial("y ~ g", table).levels == ((2, 9, 10),)


def test_labels_that_differ_in_case_can_be_asked_for_by_name():
    table = {"y": np.arange(4.0), "gene": ["AA", "Aa", "AA", "Aa"]}
    assert read_two_samples("y ~ gene", table, levels=("Aa", "AA")).values[0].tolist() == [1, 3]


def test_subjects_are_matched_by_id():
    ids, time = ["c", "a", "b", "b", "B", "c", "a"], [1, 1, 1, 2, 2, 2, 2]
    data = read_grouped_regression(range(7), [0, 1, 2, np.nan, 4, 5, 6], time, subject=ids)
    assert [group.rows.tolist() for group in data.groups] == [[1, 0], [6, 5]]
    assert data.dropped == {"missing": 1, "unmatched": 2}
    with pytest.raises(rr.InputError, match=r"'a' appears more than once.*rows 0 and 1"):
        read_grouped_regression(range(7), range(7), time, subject=["a", *ids[1:]])


def test_a_mixed_design_has_a_block_for_each_between_group():
    table = pd.DataFrame(
        {"id": np.arange(12) // 2, "time": [1, 2] * 6, "arm": ["p"] * 6 + ["q"] * 6}
    ).assign(y=np.arange(12.0))
    design = read_factorial("y ~ time * arm", table.iloc[:0:-1], subject="id")
    assert design.within == (True, False)
    assert design.blocks[0].tolist() == [[2, 3], [4, 5]]
    assert design.blocks[1].tolist() == [[6, 7], [8, 9], [10, 11]]
    assert design.dropped == {"unmatched": 1}
