"""What a call gets that names no estimator, and what a named one says where it fails."""

import numpy as np
import pandas as pd
import pytest

import robreg_core as rr

TIED_OUTCOMES = {
    "count": lambda rng, x: rng.poisson(0.5 + 0.35 * x),
    "long_count": lambda rng, x: rng.geometric(1 / (3 + x)),
    "rating": lambda rng, x: np.digitize(rng.normal(0.6 * x), [-np.inf, -2.3, -1.6, -0.85, 0.9]),
    "floor": lambda rng, x: np.maximum(rng.normal(0.7 * x - 0.3), 0),
    "yes_no": lambda rng, x: rng.random(x.size) < 0.3 + 0.22 * x,
}


def tied_data(outcome, n=400, sign=1):
    rng = np.random.default_rng(1)
    x = rng.uniform(-1.2, 1.2, n)
    return x, TIED_OUTCOMES[outcome](rng, sign * x).astype(float)


def assert_finds_slope(test, x, y, least_squares):
    clean = test(x, y)
    assert clean.pvalue[1] < 1e-3
    assert clean.estimate[1] == pytest.approx(least_squares.estimate[1], rel=0.3)
    edge = x == x.min()
    for mistyped in (test(x, np.where(edge, 99, y)), test(np.where(edge, 99, x), y)):
        assert mistyped.pvalue[1] < 1e-3
        assert mistyped.estimate[1] == pytest.approx(clean.estimate[1], rel=0.1)


@pytest.mark.parametrize("outcome", TIED_OUTCOMES)
def test_a_fit_finds_the_slope_of_a_tied_outcome_and_resists_a_typo(outcome):
    x, y = tied_data(outcome)
    least_squares = rr.fit(x, y, estimator="ols").infer()
    assert_finds_slope(lambda x, y: rr.fit(x, y).infer(n_resamples=199, rng=1), x, y, least_squares)


@pytest.mark.parametrize("outcome", TIED_OUTCOMES)
def test_a_comparison_tells_a_rising_from_a_falling_tied_outcome(outcome):
    arm = np.tile([-1, 1], 250)
    x, y = tied_data(outcome, 500, arm)

    def test(x, y, **options):
        return rr.compare_slopes(x, y, group=arm, n_resamples=199, rng=1, **options)

    assert_finds_slope(test, x, y, test(x, y, estimator="ols"))


@pytest.mark.parametrize("outcome", TIED_OUTCOMES)
def test_the_tied_fit_ignores_the_order_and_the_units_of_the_rows(outcome):
    x, y = tied_data(outcome)
    moved = rr.fit(x[::-1], (y[::-1] + 36.6 + x[::-1]) / 10 - x[::-1] / 10)
    assert moved.estimator == rr.MM(tied=True)
    assert 10 * moved.coef[1] == pytest.approx(rr.fit(x, y).coef[1], rel=1e-5)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("mean", "size"), [(2, 1), (6, 0.7), (16, 1.2)])
def test_the_long_tail_of_a_count_is_kept_and_a_typo_is_not(mean, size, sign):
    rng = np.random.default_rng(2)
    arm = np.arange(2000) % 2
    y = sign * rng.negative_binomial(size, size / (size + mean * (1 + arm)))
    y[0] = sign * 100 * mean
    fit = rr.fit(arm, y)
    assert fit.coef == pytest.approx(rr.fit(arm[1:], y[1:], estimator="ols").coef, rel=0.25)
    assert fit.weights[0] == 0
    assert fit.outliers.mean() < 0.02


def test_a_stray_code_does_not_hide_the_floor_of_a_count():
    rng = np.random.default_rng(3)
    x, y = rng.normal(size=2000), rng.geometric(1 / 25, 2000)
    y[0] = -999
    assert rr.fit(x, y).estimator == rr.MM(tied=True)


def test_a_rounded_outcome_that_a_predictor_skews_loses_no_robustness():
    rng = np.random.default_rng(4)
    x = np.c_[rng.exponential(size=2000), rng.normal(size=2000)]
    shifted = (rng.random(2000) < 0.2) & (x[:, 1] > 0)
    fit = rr.fit(x, np.round(rng.normal(50 * x[:, 0] + 10 * shifted)))
    assert fit.estimator == rr.MM(tied=True)
    assert fit.coef[2] == pytest.approx(0, abs=0.08)
    assert fit.outliers[shifted].all()


def test_outliers_among_ratings_do_not_pass_for_a_long_tail():
    x, y = tied_data("rating")
    y[::10] += 12
    assert not rr.fit(x, y).weights[::10].any()


@pytest.mark.parametrize("outcome", TIED_OUTCOMES)
def test_the_tied_sandwich_agrees_with_the_bootstrap(outcome):
    fit = rr.fit(*tied_data(outcome))
    assert fit.infer("asymptotic").se[1] == pytest.approx(fit.infer(rng=1).se[1], rel=0.12)


def test_most_rows_on_a_sloped_line_do_not_hide_those_one_step_off():
    arm, yes = np.repeat([0, 1], 50), np.repeat([0, 1, 0, 1], [40, 10, 10, 40])
    assert rr.fit(arm, yes).coef == pytest.approx([0.2, 0.6], abs=0.02)


@pytest.mark.parametrize("order", [1, -1])
def test_ratings_at_both_ends_give_the_means_in_any_order(order):
    stars = np.repeat(np.tile(np.arange(1, 6), 2), [1, 1, 4, 6, 88, 21, 1, 2, 5, 71])
    shop = np.repeat([0, 1], 100)
    assert rr.fit(shop[::order], stars[::order]).coef == pytest.approx([4.79, -0.75], abs=0.05)


@pytest.mark.parametrize("top", [4, 10, 100])
def test_no_group_is_put_on_one_end_of_a_polarised_scale(top):
    rng, arm = np.random.default_rng(top), np.repeat([0, 1], 100)
    for _ in range(60):
        mean = rng.uniform(0.3, 0.9, 2)[arm]
        x = np.c_[arm, rng.normal(size=200)]
        y = np.round(top * rng.beta(0.3 * mean, 0.3 * (1 - mean)))
        expected = rr.fit(x, y, estimator="ols").coef[1]
        assert rr.fit(x, y).coef[1] == pytest.approx(expected, abs=0.2 * top)


@pytest.mark.parametrize("error", [3, 30])
def test_a_sloped_line_with_outliers_stays_exact(error):
    x = np.tile(np.arange(5.0), 12)
    with pytest.warns(rr.ExactFitWarning):
        fit = rr.fit(x, 1 + 2 * x + error * (np.arange(60) < 4))
    assert fit.coef == pytest.approx([1, 2])
    assert np.flatnonzero(fit.outliers).tolist() == [0, 1, 2, 3]


def test_gross_outliers_do_not_make_an_outcome_look_tied():
    x, y = np.random.default_rng(2).normal(size=(2, 100))
    y[:20] *= 1e15
    assert rr.fit(x, y).estimator == rr.MM()


@pytest.mark.parametrize("seed", range(12))
def test_a_tied_test_ignores_the_units_when_the_predictor_is_tied_too(seed):
    rng = np.random.default_rng(seed)
    x = rng.integers(1, 6, 80)
    y = np.round(rng.normal(x / 3))
    whole, tenths = (rr.fit(x / d, y / d).infer(n_resamples=99, rng=1).se[1] for d in (1, 10))
    assert tenths == pytest.approx(whole, rel=1e-5)


def test_rare_events_are_no_outliers():
    x = np.random.default_rng(2).normal(size=200)
    assert not rr.fit(x, np.arange(200) < 12).outliers.any()


@pytest.mark.parametrize(
    ("formula", "call", "estimator", "says_ties"),
    [
        ("y ~ x", rr.compare_slopes, "Theil-Sen estimator,", False),
        ("y ~ x", rr.compare_lines, "MM-estimator,", False),
        ("y ~ x", rr.equal_lines_test, "MM-estimator,", False),
        ("y ~ x + z", rr.compare_slopes, "MM-estimator,", False),
        ("y ~ f", rr.compare_slopes, "MM-estimator,", False),
        ("I(np.round(6 * y)) ~ x", rr.compare_slopes, "MM-estimator,", True),
        ("I(np.round(y)) ~ x", rr.compare_slopes, "MM-estimator for tied outcomes,", True),
        ("I(np.round(y)) ~ x", rr.compare_lines, "MM-estimator for tied outcomes,", True),
    ],
)
def test_the_result_names_the_estimator_and_says_if_ties_decided(
    formula, call, estimator, says_ties
):
    x, z, noise = np.random.default_rng(3).normal(size=(3, 1000))
    table = {"x": x, "z": z, "y": x + noise, "f": np.where(z > 0, "a", "b"), "g": [0, 1] * 500}
    result = call(formula, table, group="g", n_resamples=49, rng=1)
    assert f": {estimator}" in result.method
    assert ("ties" in " ".join(result.notes)) == says_ties


@pytest.mark.parametrize("estimator", ["theil_sen", "theil_sen_hd", "rank", "quantile"])
def test_a_named_estimator_says_that_ties_pin_it(estimator):
    rng = np.random.default_rng(11)
    x = rng.normal(size=400)
    y = np.clip(np.round(3 + 0.15 * x + rng.normal(size=400)), 1, 5)
    with pytest.warns(rr.TiesWarning, match="pin"):
        assert rr.fit(x, y, estimator=estimator).coef[1] == pytest.approx(0, abs=1e-9)
    assert rr.fit(x, y).infer(rng=1).pvalue[1] < 0.05


def districts(rng, crime_slope, n=300):
    """Skewed predictors that rise together, and a small premium that the model leaves out."""
    latent = 0.8 * rng.normal(size=n) + 0.6 * rng.normal(size=(3, n))
    crime = np.minimum(np.exp(2 * latent[0] - 1), 90)
    poverty, tax = np.exp(2.3 + 0.5 * latent[1]), np.exp(5.9 + 0.4 * latent[2])
    price = 45 + crime_slope * crime - 0.8 * poverty - 0.02 * tax + 2 * rng.normal(size=n)
    price += 3 * (crime > 0.15)
    return pd.DataFrame({"price": price, "crime": crime, "poverty": poverty, "tax": tax})


def test_skewed_correlated_predictors_keep_their_signs():
    rng = np.random.default_rng(1)
    data = pd.concat(
        [districts(rng, -0.15).assign(side="east"), districts(rng, -0.35).assign(side="west")]
    )
    result = rr.compare_slopes("price ~ .", data, group="side", n_resamples=39, rng=1)
    assert (np.r_[result.estimate_1[1:], result.estimate_2[1:]] < 0).all()
    assert result["crime"].estimate[0] == pytest.approx(0.2, abs=0.15)


def noisy_line(n):
    rng = np.random.default_rng(1)
    x = rng.uniform(0, 10, n)
    return {"x": x, "y": 2 + 0.5 * x + rng.normal(size=n)}


def test_equal_splines_are_compared_soundly():
    data = {**noisy_line(160), "arm": np.repeat(["a", "b"], 80)}
    result = rr.compare_lines("y ~ bs(x, df=5)", data, group="arm", at=[2, 5, 8], rng=1)
    assert ((result.se > 0.1) & (result.se < 1)).all()
    assert (np.abs(result.estimate) < 1.5).all()


def test_back_fitting_refuses_a_diverged_fit_and_warns_of_a_poor_one():
    with pytest.raises(rr.InputError, match="diverged"):
        rr.fit("y ~ bs(x, df=8)", noisy_line(80), estimator="theil_sen")
    with pytest.warns(rr.ConvergenceWarning, match="far from the data"):
        rr.fit("y ~ bs(x, df=6)", noisy_line(80), estimator="theil_sen")


@pytest.mark.parametrize("shape", ["normal", "lognormal"])
def test_a_spline_of_counts_keeps_the_ordinary_tail_of_its_predictor(shape):
    rng = np.random.default_rng(7)
    x = getattr(rng, shape)(size=4000)
    mean = 1 + np.log1p(x - x.min())
    fit = rr.fit("y ~ bs(x, df=4)", {"x": x, "y": rng.poisson(mean)})
    inner = x < np.quantile(x, 0.99)
    assert np.mean(fit.weights[inner] < 0.1) < 0.001
    assert np.abs(fit.fitted - mean)[inner].max() < 0.6


def test_the_default_lines_have_the_power_of_least_squares():
    rng = np.random.default_rng(18)
    arm, found = np.repeat([0, 1], 64), np.zeros(2)
    for _ in range(500):
        x = rng.normal(size=128)
        y = 0.7 * x + 0.5 * arm + rng.normal(size=128)
        options = {"group": arm, "at": [0], "n_resamples": 99, "rng": rng}
        results = (rr.compare_lines(x, y, estimator=name, **options) for name in (None, "ols"))
        found += [result.pvalue[0] <= 0.05 for result in results]
    assert found[0] >= 0.85 * found[1]


def test_the_default_linearity_test_sees_a_curve_past_gross_outliers():
    rng = np.random.default_rng(4)
    x = rng.normal(size=100)
    y = x + x**2 / 2 + rng.normal(size=100) + 200 * (np.arange(100) < 4)
    assert rr.linearity_test(x, y, rng=1).pvalue < 0.05
    assert rr.linearity_test(x, y, estimator="ols", rng=1).pvalue > 0.2
    assert rr.linearity_test(x, y - x**2 / 2, rng=1).pvalue > 0.05
