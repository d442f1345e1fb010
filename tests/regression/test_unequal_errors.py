"""How the default inference allows for rows that are noisier, or have more say, than the rest."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import robreg_core as rr

DRAWS = {"n_resamples": 299, "rng": 1, "workers": 1}


def trial(rng, sizes, spreads=1.0, means=0.0):
    arm = np.arange(len(sizes)).repeat(sizes)
    means, spreads = (np.broadcast_to(each, len(sizes))[arm] for each in (means, spreads))
    table = {"arm": arm, "x": rng.normal(size=arm.size), "y": rng.normal(means, spreads)}
    return rr.fit("y ~ x + C(arm)", table)


def test_a_small_noisy_level_keeps_the_level():
    rng, level = np.random.default_rng(1), np.arange(80) < 7

    def pvalue():
        x, y = np.c_[level, rng.normal(size=(80, 5))], rng.normal(0, 1 + 4 * level)
        return rr.fit(x, y).infer(**DRAWS).pvalue[1]

    assert np.mean([pvalue() <= 0.05 for _ in range(800)]) < 0.085


def test_the_remote_rows_of_a_cubic_leave_its_slope_degrees_of_freedom():
    rng = np.random.default_rng(2)
    tables = ({"x": rng.lognormal(0, 0.7, 100), "y": rng.normal(size=100)} for _ in range(30))
    assert np.median([rr.fit("y ~ poly(x, 3)", one).infer(**DRAWS).df[1] for one in tables]) > 6


@pytest.mark.parametrize("distance", [15, 1e6, 1e200])
def test_bad_leverage_points_cost_a_slope_no_degrees_of_freedom(distance):
    x, y = np.random.default_rng(3).normal(size=(2, 80))
    clean = rr.fit(x, y + x).infer(**DRAWS)
    spoilt = rr.fit(np.r_[x, [distance] * 5], np.r_[y + x, [-20] * 5]).infer(**DRAWS)
    assert spoilt.df[1] > 0.75 * clean.df[1]


def test_precision_weights_that_explain_the_noise_cost_no_degrees_of_freedom():
    level, errors = np.arange(60) < 10, np.random.default_rng(4).normal(size=60)
    spread = 1 + 4 * level
    weighted = rr.fit(level, errors * spread, weights=spread**-2.0, weight_type="precision")
    assert weighted.infer(**DRAWS).df[1] > 1.5 * rr.fit(level, errors * spread).infer(**DRAWS).df[1]


def test_small_arms_do_not_seem_to_differ_from_a_large_tight_control():
    rng = np.random.default_rng(5)
    fits = (trial(rng, [30] + [5] * 6, [0.3] + [1] * 6) for _ in range(500))
    least = [fit.means("arm", compare="control", **DRAWS).pvalue_adjusted.min() for fit in fits]
    assert np.mean(np.less_equal(least, 0.05)) < 0.1


@pytest.mark.filterwarnings("ignore:No test is given")
def test_arms_of_two_rows_do_not_borrow_from_one_another():
    rng = np.random.default_rng(8)
    fits = (trial(rng, [60] + [2] * 8) for _ in range(200))
    rows = [fit.means("arm", compare="control", **DRAWS).pvalue_adjusted for fit in fits]
    assert np.mean(np.less_equal(rows, 0.05).any(axis=1)) < 0.12


def test_many_small_arms_borrow_power_from_one_another():
    rng, found = np.random.default_rng(6), []
    for _ in range(100):
        fit = trial(rng, [5] * 10, means=[0] * 9 + [2])
        joint, alone = (
            fit.means("arm", compare="pairwise", adjust=adjust, **DRAWS)
            for adjust in ("max_t", "smm")
        )
        found.append([np.sum(each.pvalue_adjusted <= 0.05) for each in (joint, alone)])
        assert_allclose(joint.pvalue, alone.pvalue)
    assert np.sum(found, axis=0)[0] > 1.3 * np.sum(found, axis=0)[1]


@pytest.mark.parametrize("alternative", ["two-sided", "less", "greater"])
def test_a_moderated_interval_agrees_with_its_pvalue_and_holds_the_single_one(alternative):
    fit = trial(np.random.default_rng(7), [6] * 9, [8] + [1] * 8)
    options = {"compare": "control", "alternative": alternative, **DRAWS}
    joint, single = (fit.means("arm", adjust=adjust, **options) for adjust in ("max_t", "none"))
    assert np.all((joint.ci_low <= single.ci_low) & (joint.ci_high >= single.ci_high))
    limit = joint.ci_high if alternative == "less" else joint.ci_low
    assert_allclose(fit.means("arm", null=limit, **options).pvalue_adjusted, 0.05, rtol=1e-4)
