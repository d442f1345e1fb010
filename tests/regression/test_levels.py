"""Tests that keep their level where the published ones do not, or say that they cannot."""

import itertools
import math
import warnings

import numpy as np
import pytest
from scipy import stats

import robreg_core as rr


def assert_level(pvalues):
    """A level of .075 passes with probability .999."""
    assert np.isfinite(pvalues).all()
    assert np.sum(np.array(pvalues) <= 0.05) <= stats.binom.ppf(0.999, len(pvalues), 0.075)


def noisy_group(rng):
    x = np.repeat([0.0, 1.0], [200, 20])
    return x, rng.normal(size=220) * (1 + 9 * x)


def skewed_fan(rng):
    x = rng.lognormal(size=100)
    return x, rng.normal(size=100) * (1 + x)


def three_rows_in_a_level(rng):
    return np.arange(40) < 3, rng.normal(size=40)


def rare_events(rng):
    return np.arange(200) < 20, rng.random(200) < 0.08


@pytest.mark.parametrize("draw", [noisy_group, skewed_fan, three_rows_in_a_level, rare_events])
def test_the_default_test_of_a_slope_keeps_its_level(draw):
    rng = np.random.default_rng(5)
    assert_level([rr.fit(*draw(rng)).infer(n_resamples=199, rng=rng).pvalue[1] for _ in range(300)])


def test_lines_keep_their_level_under_skewed_errors():
    rng, arm = np.random.default_rng(6), np.repeat([0, 1], 80)

    def pvalue():
        y = rng.lognormal(size=160)
        return rr.compare_lines(
            rng.normal(size=160), y, group=arm, at=[0], n_resamples=199, rng=rng
        )

    assert_level([pvalue().pvalue[0] for _ in range(500)])


@pytest.mark.filterwarnings("ignore::robreg_core.ExactFitWarning")
def test_a_group_without_events_can_be_compared():
    x, arm = np.random.default_rng(6).normal(size=120), np.arange(120) < 20
    few, many = (
        rr.equal_lines_test(x, np.arange(120) >= first, group=arm, rng=1) for first in (112, 60)
    )
    assert many.pvalue < 0.001 < 0.05 < few.pvalue


def test_skewed_errors_of_rising_spread_are_no_curve():
    rng = np.random.default_rng(7)

    def pvalue():
        x = rng.uniform(0, 10, 400)
        return rr.linearity_test(x, x * rng.exponential(size=400), n_resamples=99, rng=rng).pvalue

    assert_level([pvalue() for _ in range(150)])


def test_bad_leverage_points_do_not_widen_the_default_intervals():
    rng = np.random.default_rng(7)
    x = rng.normal(size=60)
    y = x + rng.normal(size=60)
    clean = rr.fit(x[9:], y[9:]).infer(rng=1)
    x[:9], y[:9] = x[:9] + 10, y[:9] - 15
    assert rr.fit(x, y).infer(rng=1).se == pytest.approx(clean.se, rel=0.25)


@pytest.mark.parametrize("alternative", ["two-sided", "less", "greater"])
@pytest.mark.parametrize("n_resamples", [19, 199])
def test_the_default_interval_ends_where_its_test_starts_to_reject(alternative, n_resamples):
    x, y = np.random.default_rng(8).normal(size=(2, 30))
    options = {"alternative": alternative, "n_resamples": n_resamples, "rng": 1}
    result = rr.fit(x, y).infer(**options)
    for limit in filter(np.isfinite, [result.ci_low[1], result.ci_high[1]]):
        assert rr.fit(x, y - limit * x).infer(**options).pvalue[1] == pytest.approx(0.05, abs=1e-4)


def test_simultaneous_intervals_agree_with_adjusted_pvalues():
    x, y = np.random.default_rng(9).normal(size=(2, 60))
    arm = np.arange(60) % 2
    limit = rr.compare_lines(x, y, group=arm, rng=1).ci_high[1]
    shifted = rr.compare_lines(x, y + limit * arm, group=arm, rng=1)
    assert shifted.pvalue_adjusted[1] == pytest.approx(0.05, abs=1e-4)


def test_the_fixed_scale_bootstrap_has_the_same_bits_on_any_threads():
    fit = rr.fit(*noisy_group(np.random.default_rng(1)))
    one, two = (fit.infer(rng=1, workers=workers).replicates for workers in (1, 2))
    np.testing.assert_array_equal(one, two)


@pytest.mark.parametrize(
    ("estimator", "draw", "message"),
    [
        ("mm", noisy_group, "noisier"),
        ("mm", skewed_fan, "noisier"),
        ("s", lambda rng: rng.normal(size=(2, 100)), "few rows"),
        ("quantile", lambda rng: (np.arange(200) % 2, rng.poisson(1.7, 200)), "no density"),
        (rr.Quantile(0.9), lambda rng: rng.normal(size=(2, 30)), "beyond the quantile"),
        ("quantile", lambda rng: (x := rng.normal(size=400), rng.normal(0, 1 + abs(x))), "spread"),
    ],
)
def test_a_named_asymptotic_test_warns_where_it_fails(estimator, draw, message):
    with warnings.catch_warnings(action="ignore", category=rr.TiesWarning):
        fit = rr.fit(*draw(np.random.default_rng(5)), estimator=estimator)
    with pytest.warns(rr.RobregWarning, match=message):
        fit.infer("asymptotic")


@pytest.mark.parametrize("estimator", ["mm", "quantile"])
def test_it_is_silent_on_plain_data(estimator):
    x, y = np.random.default_rng(5).normal(size=(2, 200))
    assert np.isfinite(rr.fit(x, y, estimator=estimator).infer("asymptotic").pvalue).all()


@pytest.mark.filterwarnings("ignore::robreg_core.ExactFitWarning")
def test_sens_test_allows_for_heavy_ties_in_the_outcome():
    rain = np.zeros(30)
    rain[[8, 19, 23, 26, 28, 29]] = [1.5, 4.0, 2.5, 7.0, 3.0, 5.5]
    score = sum(np.sign(b - a) for a, b in itertools.combinations(rain, 2))
    sd = math.sqrt((30 * 29 * 65 - 24 * 23 * 53) / 18)
    with pytest.warns(rr.TiesWarning):
        result, both_tied = (
            rr.fit(x, rain, estimator="theil_sen").infer("asymptotic")
            for x in (np.arange(30), np.arange(30) // 4)
        )
    assert result.statistic[1] == pytest.approx(score / sd)
    assert both_tied.pvalue[1] == pytest.approx(stats.kendalltau(np.arange(30) // 4, rain).pvalue)


def test_resamples_that_do_not_converge_are_counted_and_left_out():
    rng = np.random.default_rng(3)
    x, y = rng.uniform(0, 3, (60, 3)), rng.normal(0, 0.5, 60)
    x[:10] += [10, 20, 30]
    y[:7] += 10

    def fails(rows):
        try:
            return not rr.fit(x[rows], y[rows], estimator="biweight_midcov").converged
        except rr.InputError:
            return True

    with pytest.warns(rr.ResamplingWarning, match="converge"):
        result = rr.fit(x, y, estimator="biweight_midcov").infer(n_resamples=60, rng=1)
    with warnings.catch_warnings(action="ignore", category=rr.ConvergenceWarning):
        failed = [fails(*result.resample_rows(b)) for b in range(60)]
    assert np.isnan(result.replicates[:, 0]).tolist() == failed
    assert result.n_failed == sum(failed) > 0


@pytest.mark.parametrize(
    ("treatments", "blocks", "estimator", "method"),
    [(4, 6, None, None), (4, 6, "huber", "asymptotic"), (3, 8, None, None), (5, 5, "rank", None)],
)
@pytest.mark.filterwarnings("ignore::robreg_core.ResamplingWarning")
def test_every_coefficient_of_balanced_blocks_is_tested(treatments, blocks, estimator, method):
    treatment, block = np.indices((treatments, blocks)).reshape(2, -1)
    y = 10 * (treatment == 2) + np.random.default_rng(20).normal(size=block.size)
    fit = rr.fit("y ~ C(t) + C(b)", {"y": y, "t": treatment, "b": block}, estimator=estimator)
    result = fit.infer(method, n_resamples=399, rng=1)
    assert np.isfinite(result.pvalue).all()
    assert result["C(t)[T.2]"].pvalue[0] <= 0.05


@pytest.mark.filterwarnings("ignore:No test is given for Intercept")
@pytest.mark.parametrize(("estimator", "method"), [(None, None), ("huber", "asymptotic")])
def test_a_slope_across_many_small_levels_is_tested(estimator, method):
    x, noise = np.random.default_rng(21).normal(size=(2, 90))
    table = {"y": x + noise, "x": x, "site": np.arange(30).repeat(3)}
    result = rr.fit("y ~ x + C(site)", table, estimator=estimator).infer(
        method, n_resamples=99, rng=1
    )
    assert result["x"].pvalue[0] < 0.01


def test_a_level_of_one_row_alone_has_no_default_test():
    table = {"y": np.random.default_rng(22).normal(size=41), "f": [*"ab" * 20, "c"]}
    with pytest.warns(rr.SmallSampleWarning, match=r"for f\[T.c\],"):
        result = rr.fit("y ~ f", table).infer(rng=1)
    assert np.isnan(result.pvalue).tolist() == [False, False, True]


@pytest.mark.parametrize(
    "outcome",
    [
        lambda rng, x: rng.normal(x),
        lambda rng, x: rng.normal(np.exp(x / 2) + (x - 1) / 2),
        lambda rng, x: rng.normal(3 * np.tanh(2 * x), 0.5),
        lambda rng, x: np.maximum(rng.normal(x), 0),
        lambda rng, x: rng.normal(x) > 0.5,
    ],
    ids=["line", "curve", "sharp", "floor", "yes_no"],
)
def test_ancova_is_not_misled_by_a_shifted_covariate(outcome):
    rng, arm = np.random.default_rng(17), np.repeat([0, 1], 300)

    def pvalue(effect):
        x = arm + rng.normal(size=600)
        return rr.ancova(x, outcome(rng, x - effect * arm), group=arm).pvalue_adjusted.min()

    assert_level([pvalue(0) for _ in range(200)])
    assert np.mean([pvalue(1) <= 0.05 for _ in range(25)]) >= 0.8


def test_ancova_resists_a_typo_in_a_tied_outcome():
    rng, arm = np.random.default_rng(18), np.repeat([0, 1], 100)
    x = rng.normal(size=200)
    y = np.round(3 + x / 2 + arm + rng.normal(size=200)).clip(1, 5)
    mistyped = rr.ancova(x, np.where(np.abs(x) == np.abs(x).min(), 99, y), group=arm)
    np.testing.assert_allclose(mistyped.estimate, rr.ancova(x, y, group=arm).estimate, atol=0.15)
