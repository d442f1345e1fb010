import pickle

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import optimize, stats

import robreg_core as rr
from robreg_core import _core


def generated(seed, n=45, p=1):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, p))
    return x, 1 + x.sum(axis=1) + rng.standard_t(3, n)


def least_check_loss(design, y, q):
    n, k = design.shape
    cost = np.r_[np.zeros(k), np.full(n, q), np.full(n, 1 - q)]
    bounds = [(None, None)] * k + [(0, None)] * (2 * n)
    equations = np.hstack([design, np.eye(n), -np.eye(n)])
    return optimize.linprog(cost, A_eq=equations, b_eq=y, bounds=bounds).fun


def test_the_options_classes_cover_the_registry():
    assert sorted(rr.estimator_names()) == sorted(_core.estimator_names())


@pytest.mark.parametrize("seed", range(3))
def test_median_slopes_agree_with_scipy(seed):
    x, y = generated(seed)
    x = x[:, 0].round(1)
    for method in ("joint", "separate"):
        peer = stats.theilslopes(y, x, method=method)
        fit = rr.fit(x, y, estimator=rr.TheilSen(method))
        np.testing.assert_allclose(fit.coef, [peer.intercept, peer.slope])
    peer = stats.siegelslopes(y, x)
    fit = rr.fit(x, y, estimator="repeated_median")
    np.testing.assert_allclose(fit.coef, [peer.intercept, peer.slope])


@pytest.mark.parametrize("p", [1, 3])
def test_least_squares_and_huber_agree_with_statsmodels(p):
    x, y = generated(p, p=p)
    design = sm.add_constant(x)
    np.testing.assert_allclose(rr.fit(x, y, estimator="ols").coef, sm.OLS(y, design).fit().params)
    peer = sm.RLM(y, design).fit(conv="coefs", tol=1e-12, maxiter=500)
    np.testing.assert_allclose(rr.fit(x, y, estimator="huber").coef, peer.params, rtol=1e-4)


@pytest.mark.filterwarnings("ignore::robreg_core.TiesWarning")
@pytest.mark.parametrize(("p", "q", "digits"), [(1, 0.5, 9), (3, 0.2, 9), (2, 0.75, 0)])
def test_quantile_reaches_the_optimum_of_the_linear_programme(p, q, digits):
    x, y = (values.round(digits) for values in generated(p, p=p))
    fit = rr.fit(x, y, estimator=rr.Quantile(q))
    assert fit.objective == pytest.approx(least_check_loss(sm.add_constant(x), y, q), rel=1e-8)


@pytest.mark.parametrize("p", [1, 3])
def test_rank_reaches_the_optimum_of_the_linear_programme(p):
    x, y = generated(p, n=20, p=p)
    i, j = np.triu_indices(20, 1)
    least = 2 * least_check_loss(x[i] - x[j], y[i] - y[j], 0.5) * np.sqrt(3) / 21
    assert rr.fit(x, y, estimator="rank").objective == pytest.approx(least, rel=1e-8)


def test_a_function_is_an_estimator():
    def least_squares(x, y):
        return np.linalg.lstsq(sm.add_constant(x), y, rcond=None)[0]

    x, y = generated(0)
    ours, theirs = (
        rr.fit(x, y, estimator=estimator).infer("bootstrap", n_resamples=30, rng=1)
        for estimator in ("ols", least_squares)
    )
    np.testing.assert_allclose(theirs.replicates, ours.replicates)
    with pytest.raises(rr.InputError, match="must return 2 coefficients"):
        rr.fit(x, y, estimator=lambda x, y: [1.0])


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: rr.LTS(h=0.3), "h"),
        (lambda: rr.MM(efficiency=95), "efficiency"),
        (lambda: rr.S(breakdown=0.6), "breakdown"),
        (lambda: rr.Rank("Wilcoxon"), "scores"),
        (lambda: rr.Skipped("nothing"), "base"),
    ],
)
def test_estimators_check_their_options(make, cause):
    with pytest.raises(rr.InputError, match=cause):
        make()


def test_leverage_points_are_dropped_or_else_mentioned():
    stars = rr.datasets.load("stars")
    x = stars.log_Te.to_numpy()
    flagged = np.abs(x - np.median(x)) > 2.24 * stats.median_abs_deviation(x, scale="normal")
    fit = rr.fit("log_light ~ log_Te", stars, estimator="ols", drop_leverage=True)
    assert fit.rows.tolist() == np.flatnonzero(~flagged).tolist()
    assert f"{flagged.sum()} leverage" in repr(fit)
    mention = f"{flagged.sum()} rows are leverage points"
    assert mention in repr(rr.fit("log_light ~ log_Te", stars, estimator="rank"))
    assert mention not in repr(rr.fit("log_light ~ log_Te", stars, estimator="mm"))


def test_dummies_take_no_part_in_the_leverage_rule():
    dummy = np.arange(45) < 3
    assert rr.fit(dummy, generated(0)[1], estimator="ols", drop_leverage=True).n_dropped == 0


def test_warnings():
    with pytest.warns(rr.ExactFitWarning):
        assert rr.fit(range(9), [0, 2, 4, 6, 8, 10, 12, 14, 99]).scale == 0
    with pytest.warns(rr.ConvergenceWarning):
        fit = rr.fit("Y ~ .", rr.datasets.load("hbk"), estimator="biweight_midcov")
    assert "did not converge" in repr(fit)


def test_a_fit_is_immutable_and_pickles():
    fit = rr.fit("Gas ~ center(Temp) * Insul", rr.datasets.load("whiteside"))
    copy = pickle.loads(pickle.dumps(fit))
    new = {"Temp": [3.0], "Insul": ["After"]}
    assert copy.predict(new) == fit.predict(new)
    assert copy.infer(rng=1).to_dict() == fit.infer(rng=1).to_dict()
    with pytest.raises(AttributeError):
        copy.scale = 1
    with pytest.raises(ValueError, match="read-only"):
        copy.coef[0] = 1


@pytest.mark.parametrize("name", rr.datasets.names())
def test_every_data_set_has_its_source(name):
    assert rr.datasets.load(name).notna().to_numpy().all()
    assert "Source:" in rr.datasets.describe(name)
