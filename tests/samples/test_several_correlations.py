import itertools

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal

import robreg_core as rr

RNG = np.random.default_rng(6)
TABLE = pd.DataFrame(RNG.standard_t(3, (50, 5)) + RNG.normal(size=(50, 1)), columns=[*"abcde"])
GAPS = TABLE.assign(b=TABLE.b.mask(TABLE.index < 4), e=TABLE.e.round().mask(TABLE.index % 9 == 0))
METHODS = ["skipped", "rank", "pearson", "spearman", "kendall", "winsorized", "percentage_bend"]
RUN = {"n_resamples": 39, "rng": 1}


@pytest.mark.parametrize("table", [GAPS, TABLE[:10]], ids=["gaps", "few"])
@pytest.mark.parametrize("null", [0, 0.3])
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.filterwarnings("ignore::robreg_core.ResamplingWarning")
def test_each_row_is_its_pairs_own_test(method, null, table):
    options = {"method": method, "null": null, "spread_correction": False, **RUN}
    result = rr.correlation_matrix(table, **options)
    for row, (a, b) in zip(result, itertools.combinations(table, 2), strict=True):
        alone = rr.correlation(table[a], table[b], **options)
        assert row.labels == alone.labels
        assert_allclose([row.estimate, row.pvalue], [alone.estimate, alone.pvalue])
        assert_allclose(row.equivalence(0.5).pvalue, alone.equivalence(0.5).pvalue)
        assert (row.n if row.n_1 is None else row.n_1) == alone.n


def test_the_default_matrix_has_intervals_that_agree():
    plain = rr.correlation_matrix(GAPS)
    assert_allclose(rr.correlation_matrix(GAPS, null=plain.ci_low).pvalue, 0.05)
    assert_allclose(plain.pvalue_adjusted.min(), 10 * plain.pvalue.min())


def test_the_heat_map_has_each_pair_in_its_place():
    result = rr.correlation_matrix(TABLE.assign(name="x"), columns=["c", "a", "e", "b"])
    ax = result.plot(Figure().add_subplot())
    across, down = (
        [tick.get_text() for tick in t] for t in (ax.get_xticklabels(), ax.get_yticklabels())
    )
    shown = ax.images[0].get_array()[down.index("b"), across.index("c")]
    assert shown == result.row("c and b").estimate


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (TABLE.assign(name="x"), "'name'.*columns="),
        (TABLE.assign(flat=1), "flat is constant"),
        (TABLE[["a"]], "need two"),
        (TABLE.assign(empty=np.nan), "pair a, empty has 0"),
    ],
)
def test_a_bad_matrix(table, cause):
    with pytest.raises(rr.InputError, match=cause):
        rr.correlation_matrix(table)


def test_a_replicate_of_a_difference_is_that_of_its_rows():
    def r(name, rows):
        return rr.correlation(f"a ~ {name}", TABLE.iloc[rows], method="percentage_bend").estimate

    shared = rr.compare_correlations("a ~ b + c", TABLE, **RUN)
    first, second = shared.resample_rows(3)
    assert_array_equal(first, second)
    assert_allclose(shared.replicates[3], r("b", first) - r("c", first))
    groups = rr.compare_correlations("a ~ b", TABLE.assign(g=TABLE.index > 20), group="g", **RUN)
    first, second = groups.resample_rows(3)
    assert_allclose(groups.replicates[3], r("b", first) - r("b", second))
    for result in (shared, groups):
        assert len(result.plot(Figure().add_subplot()).lines) == 2


@pytest.mark.parametrize("formula", ["a ~ b", "a ~ b + c + d", "a ~ f"])
def test_it_takes_just_two_correlations(formula):
    with pytest.raises(rr.InputError, match="x1 \\+ x2"):
        rr.compare_correlations(formula, TABLE.assign(f=np.resize([*"uvw"], 50)))


def test_an_uncommon_yes_turns_the_default_to_ranks():
    rng = np.random.default_rng(9)
    table = {"a": rng.normal(size=300), "b": rng.normal(size=300), "yes": np.arange(300) % 15 == 0}
    for call in (
        lambda **options: rr.correlation_matrix(table, **options),
        lambda **options: rr.compare_correlations("a ~ b + yes", table, rng=1, **options),
    ):
        assert call().pvalue.tolist() == call(method="rank").pvalue.tolist()
        assert "93% of the values of yes" in call().notes[0]
        with pytest.raises(rr.InputError, match="Use method='rank'"):
            call(method="percentage_bend")
