"""What takes the place of slow work when the rows are many."""

import numpy as np
import pytest

import robreg_core as rr

RNG = np.random.default_rng(0)
X = RNG.integers(100, 140, 2400).astype(float)
Y = X + (RNG.exponential(size=2400) - 0.7) * (X - 90)


@pytest.mark.parametrize("estimator", ["theil_sen", "theil_sen_hd"])
def test_the_sandwich_of_a_median_slope_agrees_with_the_bootstrap(estimator):
    fit = rr.fit(X, Y, estimator=estimator)
    assert fit.infer().replicates is None
    own, resampled = (
        fit.contrast([[0, 1], [1, 100], [1, 120]], method=method, n_resamples=599, rng=1).se
        for method in (None, "calibrated")
    )
    np.testing.assert_allclose(own, resampled, 0.12)


def test_that_sandwich_takes_frequencies_units_and_clusters():
    def se(x, y, **options):
        return rr.fit(x, y, estimator="theil_sen", **options).infer("sandwich").se

    counts = 1 + np.arange(2400) % 3
    repeated = se(X.repeat(counts), Y.repeat(counts))
    np.testing.assert_allclose(se(X, Y, weights=counts, weight_type="frequency"), repeated, 1e-3)
    np.testing.assert_allclose(se(-X, 1e150 * Y), 1e150 * se(X, Y), 1e-2)
    doubled = se(X.repeat(2), Y.repeat(2), cluster=np.arange(2400).repeat(2))
    np.testing.assert_allclose(doubled, se(X, Y), 0.08)


@pytest.mark.parametrize(
    ("x", "estimator"),
    [(np.c_[X, RNG.normal(size=2400)], "theil_sen"), (X, rr.TheilSen(intercept="separate"))],
)
def test_other_theil_sen_fits_have_no_sandwich(x, estimator):
    with pytest.raises(rr.InputError, match="does not apply"):
        rr.fit(x, Y, estimator=estimator).infer("sandwich")


@pytest.mark.parametrize(("size", "is_resampled"), [(2, False), (100, True)])
def test_least_squares_resamples_only_clusters_with_leverage(size, is_resampled):
    fit = rr.fit(X, Y, estimator="ols", cluster=np.arange(2400) // size)
    assert (fit.infer(n_resamples=49).replicates is not None) == is_resampled


@pytest.mark.parametrize("estimator", ["huber", "gm_schweppe"])
def test_calibrated_replicates_of_an_m_estimate_are_all_but_exact(estimator):
    fit = rr.fit(np.c_[X[:400], X[400:800]], Y[:400], estimator=estimator)
    rough, exact = (fit.infer(name, n_resamples=99, rng=1) for name in ("calibrated", "bootstrap"))
    assert (np.abs(rough.replicates - exact.replicates).max(axis=0) < 0.02 * exact.se).all()


@pytest.mark.parametrize("cluster", [None, np.arange(12_000) // 3])
def test_many_points_get_the_intervals_of_few(cluster):
    rng = np.random.default_rng(1)
    x = np.c_[rng.lognormal(size=12_000), np.arange(12_000) < 30]
    fit = rr.fit(x, rng.normal(size=12_000), cluster=cluster)
    points = x[:100]
    many = fit.infer_at(points, "sandwich")
    few = fit.infer_at(points[::2], "sandwich")
    assert not np.array_equal(many.df[::2], few.df)
    np.testing.assert_allclose(many.df[::2], few.df, 0.15)
    np.testing.assert_allclose((many.ci_high - many.ci_low)[::2], few.ci_high - few.ci_low, 1e-3)
