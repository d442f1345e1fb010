"""Nested terms, and subjects whose labels contradict the design."""

import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import robreg_core as rr
from robreg_core._input import read_factorial

CELLS = pd.DataFrame(
    itertools.product(range(3), range(12), range(2), range(2)), columns=["a", "unit", "b", "c"]
)
TABLE = CELLS.assign(
    id=12 * CELLS.a + CELLS.unit, y=3 * CELLS.b + np.random.default_rng(13).normal(size=len(CELLS))
)


@pytest.mark.parametrize(
    ("right", "effects"),
    [
        ("a * b", [["a"], ["b"], ["ab"]]),
        ("a / b", [["a"], ["b", "ab"]]),
        ("b %in% a", [["a"], ["b", "ab"]]),
        ("a:b", [["a", "b", "ab"]]),
        ("a / b / c", [["a"], ["b", "ab"], ["c", "ac", "bc", "abc"]]),
        ("a / (b + c)", [["a"], ["b", "ab"], ["c", "ac"]]),
    ],
)
def test_a_term_tests_what_no_earlier_term_does(right, effects):
    design = read_factorial(f"y ~ {right}", TABLE)
    assert effects == [
        ["".join(design.factors[j] for j in effect) for effect in design.effects(term)]
        for term in design.terms
    ]


def test_a_nested_term_adds_up_the_tests_inside_each_group():
    result = rr.trimmed_anova("y ~ a / b", TABLE)
    inside = [rr.yuen("y ~ b", part, skew_correction=False) for _, part in TABLE.groupby("a")]
    assert result.df.tolist() == [2, 3]
    assert_allclose(result.statistic[1], sum(test.statistic[0] ** 2 for test in inside))


@pytest.mark.parametrize("subject", ["id", "unit"], ids=["a between", "a within"])
def test_a_nested_term_finds_an_effect_within_subjects(subject):
    result = rr.trimmed_anova("y ~ a / b", TABLE[TABLE.c == 0], subject=subject)
    assert result.pvalue[1] < 0.01  # The interaction alone has no effect.


def test_a_nested_factor_may_have_other_labels_in_each_group():
    table = TABLE.assign(b=2 * TABLE.a + TABLE.b)
    expected = rr.trimmed_anova("y ~ a / b", TABLE)
    assert_allclose(rr.trimmed_anova("y ~ a / b", table).pvalue, expected.pvalue)
    with pytest.raises(rr.InputError, match=r"same number of labels.*from 1 to 2"):
        rr.trimmed_anova("y ~ a / b", table[table.b != 5])


def test_a_subject_with_a_wrong_between_label_is_named():
    table = TABLE[TABLE.c == 0].reset_index()
    table.loc[15, "a"] = 1
    with pytest.raises(rr.InputError, match=r"column 'a' is the same.*changes within 7;"):
        rr.trimmed_anova("y ~ a * b", table, subject="id")


def test_ids_that_two_groups_share_do_not_make_a_within_factor():
    table = TABLE[(TABLE.c == 0) & (TABLE.a < 2)]
    with pytest.raises(rr.InputError, match="changes within 9, 10, 11;"):
        rr.trimmed_anova("y ~ a * b", table.assign(id=table.id - 3 * table.a), subject="id")
