"""cluster=, weights= and the intercept, as the input layer reads them."""

import numpy as np
import pandas as pd
import pytest

import robreg_core as rr
from robreg_core._input import ModelOptions, read_grouped_regression, read_regression

RNG = np.random.default_rng(15)
TABLE = pd.DataFrame(
    {
        "x": RNG.normal(size=12),
        "y": RNG.normal(size=12),
        "f": list("abc") * 4,
        "g": ["p"] * 6 + ["q"] * 6,
        "id": list("zzyyxxwwvvzz"),
        "w": [1.0, 2, 3] * 4,
    }
)


def read(formula, table=TABLE, nan_policy="omit", **options):
    model = ModelOptions(**{"intercept": True} | options)
    return read_regression(formula, table, model=model, nan_policy=nan_policy)


@pytest.mark.parametrize(
    ("formula", "options"),
    [("y ~ f + x - 1", {}), ("y ~ 0 + f + x", {}), ("y ~ f + x", {"intercept": False})],
)
def test_without_an_intercept_a_factor_has_a_column_for_every_level(formula, options):
    data = read(formula, **options)
    (group,) = data.groups
    assert data.predictors.names == ("f[a]", "f[b]", "f[c]", "x")
    assert [term[:2] for term in data.predictors.terms] == [("f", [0, 1, 2]), ("x", [3])]
    assert group.k == 4
    np.testing.assert_array_equal(group.design()[:, :3], pd.get_dummies(TABLE.f))
    np.testing.assert_array_equal(data.predictors.read(TABLE, "new").x, group.x)


@pytest.mark.parametrize("call", [rr.smooth, rr.linearity_test])
def test_a_procedure_that_needs_an_intercept_says_so(call):
    with pytest.raises(rr.InputError, match="needs an intercept"):
        call("y ~ x - 1", TABLE)


def test_clusters_are_numbered_as_they_occur_and_shared_by_the_groups():
    data = read_grouped_regression("y ~ x", TABLE, "g", model=ModelOptions("id"))
    assert [group.clusters.tolist() for group in data.groups] == [
        [0, 0, 1, 1, 2, 2],
        [3, 3, 4, 4, 0, 0],
    ]
    assert (data.n_clusters, data.groups[1].n_clusters) == (5, 3)


def test_missing_values_and_zero_weights_are_counted():
    table = TABLE.copy()
    table.loc[0, "w"], table.loc[1, "id"] = np.nan, None
    table.loc[2, ["w", "y"]] = 0, np.nan
    data = read("y ~ x", table, cluster="id", weights="w", weight_type="frequency")
    assert data.dropped == {"missing": 2, "zero weight": 1}
    assert (data.n, data.groups[0].rows[0]) == (18, 3)
    only_zero = read("y ~ x", table[2:], "raise", weights="w", weight_type="sampling")
    assert (only_zero.n, only_zero.dropped) == (9, {"zero weight": 1})


def test_a_dot_leaves_out_the_weights_and_the_clusters():
    table = TABLE[["y", "x", "id", "w"]]
    data = read("y ~ .", table, cluster="id", weights="w", weight_type="precision")
    assert data.predictors.names == ("x",)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": TABLE.w}, "'frequency'.*'precision'.*'sampling'"),
        ({"weight_type": "sampling"}, "needs weights="),
        ({"weights": TABLE.w, "weight_type": "analytic"}, "must be one of"),
        ({"weights": TABLE.w - 2, "weight_type": "precision"}, "-1.0 in row 0.*negative"),
        ({"weights": TABLE.w * np.inf, "weight_type": "precision"}, "infinite"),
        ({"weights": TABLE.w * 0, "weight_type": "sampling"}, "every weight .* is zero"),
        ({"weights": TABLE.w * np.nan, "weight_type": "sampling"}, "missing value in weights"),
        ({"weights": TABLE.w / 2, "weight_type": "frequency"}, "0.5 in row 0.*whole"),
        ({"weights": TABLE.w * 1e9, "weight_type": "frequency"}, "limit is 1,000,000,000"),
        ({"weights": [1, 2], "weight_type": "frequency"}, "same length"),
        ({"weights": TABLE.w[::-1], "weight_type": "frequency"}, "different indexes"),
        ({"weights": "w", "weight_type": "frequency"}, "an array of numbers"),
        ({"cluster": [7] * 12}, "one cluster"),
        ({"intercept": 0}, "True or False"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(rr.InputError, match=message):
        rr.fit(TABLE.x, TABLE.y, **options)


@pytest.mark.parametrize(
    "formula", ["y ~ x + (1 | id)", "y ~ (1|id) + x", "y ~ x + (I(x**2) || id/f)"]
)
def test_a_random_effect_shows_the_call_with_cluster(formula):
    with pytest.raises(rr.InputError, match=r'\("y ~ x", data, cluster="id"\)'):
        rr.fit(formula, TABLE)


@pytest.mark.parametrize("options", [{}, {"cluster": "id"}])
def test_repeated_subjects_show_the_call_with_cluster(options):
    with pytest.raises(rr.InputError, match=r'\("y ~ x", data, group="g", cluster="id"\)'):
        rr.compare_slopes("y ~ x", TABLE, group="g", subject="id", **options)


def test_a_group_in_one_cluster_is_refused():
    with pytest.raises(rr.InputError, match="group 'p' are in one cluster"):
        rr.compare_slopes("y ~ x", TABLE.assign(site=TABLE.g), group="g", cluster="site")
