"""Designs with correlated predictors, factors, clusters and serial correlation."""

import pickle

import numpy as np
import pytest
from scipy import stats

import robreg_core as rr
from robreg_core import simulate as sim

ARM = {"placebo": 1, "low": 1.5, "high": 3}
QUICK = {"n_replications": 30, "rng": 1, "workers": 1}


def correlation(a, b):
    return np.corrcoef(np.ravel(a), np.ravel(b))[0, 1]


@pytest.mark.parametrize("given", [0.6, [[1, -0.5, 0], [-0.5, 1, 0.3], [0, 0.3, 1]]])
def test_predictors_have_their_correlation_and_their_distribution(given):
    x = sim.Design(8000, (0, 0, 0, 0), x=stats.expon(), x_correlation=given).sample(1).x
    normal = stats.norm.ppf(stats.expon.cdf(x))
    assert np.corrcoef(normal.T) == pytest.approx(np.where(np.eye(3), 1, given), abs=0.03)
    assert stats.kstest(x[:, 2], stats.expon.cdf).pvalue > 0.001


@pytest.mark.parametrize("rho", [0.7, -0.4])
def test_serial_errors_are_autoregressive(rho):
    design = sim.Design(20_000, (0, 0), x=lambda rng, size: np.arange(size), serial=rho)
    x, y, _, _ = design.sample(1)
    assert x[:3].tolist() == [0, 1, 2]
    assert y.std() == pytest.approx(1, abs=0.03)
    for lag in (1, 2, 5):
        assert correlation(y[lag:], y[:-lag]) == pytest.approx(rho**lag, abs=0.03)


def test_clusters_share_errors_and_a_series_starts_anew_in_each():
    design = sim.Design(6000, (0,), clusters=sim.Clusters(3, icc=0.3), serial=0.5)
    y = design.sample(1).y.reshape(-1, 3)
    lags = np.abs(np.subtract.outer(range(3), range(3)))
    assert np.cov(y.T) == pytest.approx(0.3 + 0.7 * 0.5**lags, abs=0.05)
    assert abs(correlation(y[1:, 0], y[:-1, 2])) < 0.04


def test_predictors_may_belong_to_the_cluster():
    clusters = sim.Clusters(2, icc=0, x_icc=(1, 0.5, 0))
    x = sim.Design(4000, (0, 0, 0, 0), clusters=clusters).sample(1).x
    found = [correlation(x[::2, j], x[1::2, j]) for j in range(3)]
    assert found == pytest.approx([1, 0.5, 0], abs=0.04)
    x = sim.Design(9, (0, 0, 0, 0), x=sim.T(3), clusters=clusters).sample(1).x
    assert (x[::2, 0] == x[1::2, 0]).all()


def test_clusters_lie_in_one_group_or_in_all():
    nested = sim.Design((3, 2), clusters=sim.Clusters((1, 2), 0.5)).sample(1)
    assert nested.cluster.tolist() == [0, 1, 1, 2, 3, 4, 4]
    assert nested.group.tolist() == [1, 1, 1, 1, 2, 2, 2]
    assert pickle.loads(pickle.dumps(nested)).cluster.tolist() == nested.cluster.tolist()
    across = sim.Design((4000, 4000), clusters=sim.Clusters(1, 0.5, across_groups=True)).sample(1)
    assert (across.cluster[:4000] == across.cluster[4000:]).all()
    assert correlation(across.y[:4000], across.y[4000:]) == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize(
    ("n", "shares", "counts"),
    [(12, None, [4, 4, 4]), (10, (0.1, 0.2, 0.7), [1, 2, 7]), (5, (1, 98, 1), [1, 3, 1])],
)
def test_levels_keep_their_shares_and_add_their_effects(n, shares, counts):
    design = sim.Design(n, (2,), scale=0, factors={"arm": sim.Factor(ARM, shares=shares)})
    table = design.sample(1).to_dict()
    assert table["arm"].value_counts().tolist() == counts
    assert table["y"].tolist() == [2 + ARM[level] for level in table["arm"]]


def test_a_cluster_or_a_subject_keeps_its_level():
    factors = {"arm": sim.Factor(ARM, by_cluster=True)}
    arm = sim.Design(9, factors=factors, clusters=sim.Clusters(2, 0.1)).sample(1).factors["arm"]
    assert list(arm[::2]) == list(arm[1::2])
    arm = sim.Design((9, 9), factors={"arm": ARM}, dependence=0.5).sample(1).factors["arm"]
    assert list(arm[:9]) == list(arm[9:])


def test_a_fit_of_factors_is_measured_against_the_design():
    design = sim.Design(60, (1, 2, 3), scale=0.1, factors={"arm": ARM, "dose": {5: 0, 1: -1}})
    study = sim.run(design, rr.fit, estimator="ols", **QUICK)
    assert dict(zip(study.labels, study.outcomes["truth"][0], strict=True)) == {
        **{"Intercept": 2, "x1": 2, "x2": 3},
        **{"arm[T.low]": 0.5, "arm[T.high]": 2, "dose[T.1]": -1},
    }
    assert np.abs(study.bias).max() < 0.02


def test_groups_with_factors_reach_our_procedures():
    lines = sim.Design(40, ((0, 1), (0, 0)), scale=0.1, factors={"arm": ARM})
    study = sim.run(lines, rr.compare_slopes, estimator="ols", **QUICK)
    assert study.outcomes["truth"][0].tolist() == [0, 1, 0, 0]
    assert np.abs(study.bias).max() < 0.04
    cells = sim.Design(60, (0,), factors={"arm": ARM})
    assert sim.run(cells, rr.trimmed_anova, **QUICK).rejection_rate > 0.9


def test_a_function_gets_the_clusters_if_it_asks():
    design = sim.Design(7, clusters=sim.Clusters(3, 0.2))
    by_array = sim.run(design, lambda x, y, cluster: len(set(cluster)), **QUICK)
    by_name = sim.run(design, lambda formula, data, cluster: len(set(data[cluster])), **QUICK)
    assert by_array.mean_estimate == by_name.mean_estimate == 7
    assert sim.run(design, lambda x, y: len(y), **QUICK).mean_estimate == 21


def test_a_grid_varies_the_structure_and_keeps_checkpoints_apart(tmp_path):
    over = {"clusters": [sim.Clusters(10, icc) for icc in (0, 0.5)]}
    design, options = sim.Design(10, ((0,), (0,))), QUICK | {"n_replications": 300}
    levels = sim.grid(design, rr.yuen, over=over, checkpoint=tmp_path, **options).to_frame()
    assert levels["rejection_rate"][0] < 0.09
    assert levels["rejection_rate"][1] > 0.3
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"x_correlation": 0.5, "coef": (0, 1)}, "two or more slopes"),
        ({"x_correlation": -0.9}, "not positive definite"),
        ({"x_correlation": np.ones((2, 2))}, "3 x 3"),
        ({"x_correlation": 0.5, "x": lambda rng, size: np.ones(size)}, "x_correlation needs x"),
        ({"serial": 1}, "serial must"),
        ({"serial": 0.5, "error": lambda rng, size: np.ones(size)}, "serial needs error"),
        ({"clusters": 5}, r"Clusters\(size, icc\)"),
        ({"clusters": sim.Clusters(10**8, 0)}, "number of rows"),
        ({"clusters": sim.Clusters(2, 0, x_icc=(0, 1))}, "each of 3 slopes"),
        ({"clusters": sim.Clusters(2, 0, x_icc=(0, 1, 1)), "x_correlation": 0.1}, "same x_icc"),
        ({"clusters": sim.Clusters(2, 0), "n": (5, 5), "dependence": 0.5}, "not both"),
        ({"clusters": sim.Clusters(2, 0, across_groups=True), "n": (5, 6)}, "one number"),
        ({"factors": ["arm"]}, "factors must be a dict"),
        ({"factors": {"arm": ["a", "b"]}}, "levels to their effects"),
        ({"factors": {"x2": ARM}}, "another column"),
        ({"factors": {"my arm": ARM}}, "in a formula"),
        ({"factors": {"arm": ARM}, "n": 2}, "only 2 rows"),
        ({"factors": {"arm": sim.Factor(ARM, by_cluster=True)}}, "no clusters"),
    ],
)
def test_bad_structure_is_refused(fields, message):
    with pytest.raises(rr.InputError, match=message):
        sim.Design(**{"n": 10, "coef": (0, 0, 0, 0)} | fields)
