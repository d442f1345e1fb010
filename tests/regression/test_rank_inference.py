import numpy as np
import pytest

import robreg_core as rr

RNG = np.random.default_rng(0)
X = RNG.uniform(-1, 1, (2400, 2)) + 1
Y = X[:, 1] + (RNG.exponential(size=2400) - 0.7) * np.exp(X[:, 0])


@pytest.mark.parametrize("scores", ["wilcoxon", "normal", "bent"])
def test_the_sandwich_agrees_with_the_bootstrap_under_a_skewed_fan(scores):
    fit = rr.fit(X, Y, estimator=rr.estimators.Rank(scores=scores))
    result = fit.infer()
    assert result.replicates is None
    np.testing.assert_allclose(result.se, fit.infer("calibrated", n_resamples=599, rng=1).se, 0.12)


def test_the_sandwich_takes_frequencies_units_and_clusters():
    def se(x, y, **options):
        return rr.fit(x, y, estimator="rank", **options).infer("sandwich").se

    counts = 1 + np.arange(2400) % 3
    repeated = se(X.repeat(counts, axis=0), Y.repeat(counts))
    np.testing.assert_allclose(se(X, Y, weights=counts, weight_type="frequency"), repeated, 1e-3)
    np.testing.assert_allclose(se(X, 1e150 * Y), 1e150 * se(X, Y), 1e-2)
    doubled = se(X.repeat(2, axis=0), Y.repeat(2), cluster=np.arange(2400).repeat(2))
    np.testing.assert_allclose(doubled, se(X, Y), 0.08)


def test_clumped_residuals_get_no_sandwich():
    ratings = np.round(np.random.default_rng(1).normal(0, 3, 2400))
    with pytest.warns(rr.TiesWarning):
        assert rr.fit(X, ratings, estimator="rank").infer(n_resamples=99).replicates is not None


def test_calibrated_replicates_are_all_but_exact():
    fit = rr.fit(X[:400], Y[:400], estimator="rank")
    rough, exact = (fit.infer(name, n_resamples=99, rng=1) for name in ("calibrated", "bootstrap"))
    assert (np.abs(rough.replicates - exact.replicates).mean(axis=0) < 0.02 * exact.se).all()
