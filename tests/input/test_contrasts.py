import numpy as np
import pandas as pd
import pytest

import robreg_core as rr
from robreg_core._input import read_contrasts

LEVELS = ("a", "b", 3)


@pytest.mark.parametrize(
    ("compare", "labels", "weights"),
    [
        ("pairwise", ["a - b", "a - 3", "b - 3"], [[1, -1, 0], [1, 0, -1], [0, 1, -1]]),
        ("control", ["b - a", "3 - a"], [[-1, 1, 0], [-1, 0, 1]]),
        ({"u": [2, -1, -1], 7: {"3": 1, "a": -1}}, ["u", "7"], [[2, -1, -1], [-1, 0, 1]]),
        ({"u": pd.Series({"b": 1, "a": -1})}, ["u"], [[-1, 1, 0]]),
    ],
)
def test_labels_and_weights(compare, labels, weights):
    contrasts = read_contrasts(compare, LEVELS, "arm")
    assert (contrasts.labels, contrasts.weights.tolist()) == (labels, weights)


@pytest.mark.parametrize(
    ("compare", "cause"),
    [
        ("all", "'pairwise'.*'a', 'b', 3"),
        ({}, "'pairwise'"),
        ({"u": {"c": 1}}, "'c'.*arm are 'a', 'b', 3"),
        ({"u": [1, -1]}, "2 weights for 3 levels"),
        ({"a": 1, "b": -1}, "list of weights"),
        ({"u": [0, 0, 0]}, "other than 0"),
        ({"u": [1, np.nan, 0]}, "missing"),
        ({"u": [1, np.inf, 0]}, "infinite"),
    ],
)
def test_errors_name_the_cause(compare, cause):
    with pytest.raises(rr.InputError, match=cause):
        read_contrasts(compare, LEVELS, "arm")
