"""A factor with many levels is absorbed. Mixed columns that span the same space are not."""

import numpy as np
import pytest

import robreg_core as rr

RNG = np.random.default_rng(0)
LEVEL = RNG.permutation(403) % 12
NUMBERS = RNG.normal(size=(403, 2))
DUMMIES = np.eye(12)[LEVEL]
Y = NUMBERS.sum(axis=1) + RNG.normal(size=12)[LEVEL] + RNG.standard_t(3, 403)
PRECISIONS = {"weights": RNG.uniform(0.3, 3, 403), "weight_type": "precision"}
DESIGNS = {
    "between numbers": (np.c_[NUMBERS[:, 0], DUMMIES[:, 1:], NUMBERS[:, 1]], {}),
    "a slope for each level": (DUMMIES * NUMBERS[:, :1], {}),
    "nothing else": (DUMMIES * NUMBERS[:, :1], {"intercept": False}),
    "enough to reuse a matrix": (np.c_[np.eye(26)[np.arange(403) % 26, 1:], NUMBERS], {}),
    "precision weights": (np.c_[DUMMIES[:, 1:], NUMBERS], PRECISIONS),
}


def mixed(x):
    mixing = np.linalg.qr(np.random.default_rng(1).normal(size=(x.shape[1],) * 2))[0]
    return x @ mixing, mixing


@pytest.mark.parametrize("estimator", ["ols", "huber", "mm"])
@pytest.mark.parametrize("design", DESIGNS)
def test_fits_and_replicates_are_those_of_dense_columns(design, estimator):
    x, options = DESIGNS[design]
    dense, mixing = mixed(x)
    own, other = (rr.fit(columns, Y, estimator=estimator, **options) for columns in (x, dense))
    np.testing.assert_allclose(own.fitted, other.fitted, atol=1e-6)
    method = "fixed_scale" if estimator == "mm" else "calibrated"
    ours, theirs = (fit.infer(method, n_resamples=49, rng=1).replicates for fit in (own, other))
    slopes = slice(-x.shape[1], None)
    # Reused matrices stop further from the minimum: at a hundredth of a level's standard error.
    atol = 4e-3 if x.shape[1] > 24 else 1e-3
    np.testing.assert_allclose(ours[:, slopes], theirs[:, slopes] @ mixing.T, atol=atol)


def test_leverages_are_those_of_dense_columns():
    x = DESIGNS["between numbers"][0]
    own, other = (rr.fit(columns, Y, estimator="gm_mallows") for columns in (x, mixed(x)[0]))
    np.testing.assert_allclose(own.weights, other.weights, atol=1e-7)


def test_a_number_that_follows_from_the_levels_is_refused():
    with pytest.raises(rr.InputError, match="collinear"):
        rr.fit(np.c_[DUMMIES[:, 1:], np.sqrt(LEVEL)], Y)


def test_a_level_that_a_resample_loses_keeps_its_coefficient():
    fit = rr.fit(np.c_[NUMBERS, DUMMIES[:, 1:]], Y, cluster=LEVEL)
    with pytest.warns(rr.SmallSampleWarning, match="single cluster"):
        result = fit.infer(n_resamples=29, rng=1)
    assert result.n_failed == 0
    places = np.r_[0, 3:14]
    for number, replicate in enumerate(result.replicates):
        (rows,) = result.resample_rows(number)
        lost = ~np.isin(np.arange(12), LEVEL[rows])
        np.testing.assert_array_equal(np.isclose(replicate, fit.coef, 1e-12, 0)[places], lost)
