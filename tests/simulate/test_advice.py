import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats

import robreg_core as rr
from robreg_core import simulate as sim
from robreg_core._input import read_grouped_regression
from robreg_core.simulate._advice import classical_slopes_test
from robreg_core.simulate._data_model import build_model

QUICK = {"estimators": ["rank", "ols"], "n_replications": 400, "n_resamples": 199, "workers": 1}
NORMAL = sim.Design((50, 50), (0, 0.5))
RATINGS = NORMAL.replace(response=lambda y: np.clip(np.round(y + 3), 1, 5))


def advice_on(design, **options):
    x, y, group, _ = design.sample(1)
    return rr.advise(x, y, group=group, rng=1, **QUICK | options)


def model_of(design):
    x, y, group, _ = design.sample(1)
    return build_model(read_grouped_regression(x, y, group).groups, "x")


def test_classical_least_squares_is_flagged_under_unequal_variances():
    advice = advice_on(NORMAL.replace(heteroscedastic=lambda x: 0.3 + np.abs(x)))
    table = advice.to_frame().set_index("method")
    assert table.loc["classical_ols", "level"] > 0.12
    assert not table.loc["classical_ols", "holds_level"]
    assert advice.recommended == table[table["holds_level"]]["power"].idxmax()
    assert "rejects too often" in str(advice)


def test_a_robust_method_is_recommended_under_heavy_tails():
    advice = advice_on(NORMAL.replace(error=sim.ContaminatedNormal(0.15, 10)), difference=1)
    assert advice.recommended == "rank"
    assert advice.power[0] > advice.power[1] + 0.2


def test_the_advice_does_not_depend_on_the_observed_difference():
    equal, unequal = advice_on(NORMAL), advice_on(NORMAL.replace(coef=((3, 2), (0, -1))))
    assert unequal.difference == equal.difference
    assert unequal.level == pytest.approx(equal.level)
    assert unequal.power == pytest.approx(equal.power)


def test_moving_the_interval_gives_the_power_of_a_second_study(monkeypatch):
    moved = advice_on(NORMAL, difference=-0.4)
    monkeypatch.setattr(rr.Estimator, "is_equivariant", False)
    assert moved.power == pytest.approx(advice_on(NORMAL, difference=-0.4).power, abs=0.003)


def test_only_an_estimator_known_to_be_equivariant_has_its_interval_moved():
    unknown = [rr.SnCovariance(), rr.Skipped("sn_cov"), rr.Skipped(lambda x, y: [0, 0])]
    assert not any(estimator.is_equivariant for estimator in unknown)
    assert rr.Skipped("ols").is_equivariant


def test_an_estimator_is_treated_alike_however_it_is_given():
    advice = advice_on(NORMAL, estimators=["ols", rr.OLS(), rr.OLS], n_replications=None)
    assert len(advice.to_frame()[["level", "power", "n_replications"]][:3].drop_duplicates()) == 1


@pytest.mark.parametrize("estimator", ["ols", rr.OLS, rr.Rank(scores="bent")])
def test_the_advice_can_be_followed(estimator):
    advice = advice_on(NORMAL, estimators=[estimator])
    assert advice.holds_level.all()
    assert advice.recommended == estimator
    assert advice.to_dict()["recommended"].tolist() == [True, False]


@pytest.mark.parametrize(
    ("design", "expected", "count"), [(NORMAL, "theil_sen", 6), (RATINGS, rr.MM(tied=True), 7)]
)
def test_the_default_is_a_candidate_once(design, expected, count):
    x, y, group, _ = design.sample(1)
    advice = rr.advise(x, y, group=group, n_replications=2, n_resamples=39, rng=1, workers=1)
    assert len(advice.methods) == count
    assert f"{advice.default} (default)" in str(advice)
    assert advice_on(design, estimators=[None]).recommended == expected


def test_units_change_nothing():
    x, y, group, _ = NORMAL.replace(heteroscedastic=True).sample(1)
    plain = rr.advise(x, y, group=group, difference=1, rng=1, **QUICK)
    scaled = rr.advise(1e3 * x + 1e6, 1e-6 * y, group=group, difference=1e-9, rng=1, **QUICK)
    assert scaled.level == pytest.approx(plain.level, abs=0.003)
    assert scaled.power == pytest.approx(plain.power, abs=0.003)


def test_the_model_keeps_the_variance_pattern_and_the_skewness():
    design = sim.Design(
        (3000, 3000), error=(sim.GH(0.5, 0), sim.Normal()), heteroscedastic=(False, True)
    )
    model = model_of(design)
    errors = model(np.random.default_rng(0))["y"] - model.mean
    assert np.ptp(np.log(model.spread[:3000])) < 0.3
    assert np.std(np.log(model.spread / (np.abs(model.x) + 1))[3000:]) < 0.05
    assert stats.skew(errors[:3000]) > 1.2
    assert abs(stats.skew(errors[3000:])) < 0.3


def test_the_model_keeps_ties():
    assert set(model_of(RATINGS)(np.random.default_rng(0))["y"]) == {1, 2, 3, 4, 5}
    advice = advice_on(RATINGS, difference=0.8)
    assert advice.level[-1] == pytest.approx(0.05, abs=0.03)
    assert advice.power[-1] > 0.7


def test_one_wild_rating_does_not_tilt_the_model():
    x, y, group, _ = NORMAL.replace(response=lambda y: np.clip(np.round(y + 4), 1, 7)).sample(1)
    y[x.argmax()] = 99
    model = build_model(read_grouped_regression(x, y, group).groups, "x")
    assert np.polyfit(model.x, model.mean, 1)[0] == pytest.approx(0.5, abs=0.25)
    assert rr.advise(x, y, group=group, rng=1, **QUICK).level[0] < 0.09


def test_the_baseline_is_the_textbook_test():
    x, y, group, _ = NORMAL.sample(2)
    parts = [(x[group == g], y[group == g]) for g in (1, 2)]
    lines = [np.polyfit(*part, 1, full=True) for part in parts]
    variance = (lines[0][1] + lines[1][1]) / 96 * sum(1 / (50 * part[0].var()) for part in parts)
    t = (lines[0][0][0] - lines[1][0][0]) / np.sqrt(variance)
    assert classical_slopes_test(x, y, group=group).statistic == pytest.approx(t)


def test_a_formula_with_missing_rows_and_a_figure():
    gas = rr.datasets.load("whiteside")
    gas.loc[3, "Gas"] = np.nan
    advice = rr.advise("Gas ~ Temp", gas, group="Insul", rng=1, **QUICK | {"n_replications": 50})
    assert advice.n_dropped == 1
    assert "1 missing" in advice._repr_html_()
    drawn = [
        bars.lines[0].get_ydata()[0] for bars in advice.plot(Figure().add_subplot()).containers
    ]
    assert drawn == advice.power.tolist()


@pytest.mark.parametrize(
    ("design", "options", "message"),
    [
        (NORMAL, {"confidence_level": 0.9999}, "confidence_level"),
        (NORMAL, {"difference": 0}, "must not be 0"),
        (NORMAL, {"estimators": ["rnak"]}, "rank"),
        (NORMAL.replace(n=6), {}, "10"),
        (NORMAL.replace(scale=0), {}, "exactly on a line"),
        (NORMAL.replace(x=sim.Normal(1, 0)), {}, "constant"),
        (NORMAL.replace(coef=(0, 1, 1)), {}, "one predictor"),
    ],
)
def test_unusable_input_is_refused(design, options, message):
    with pytest.raises(rr.InputError, match=message):
        advice_on(design, **options)


@pytest.mark.parametrize("steps", [1, 4])
@pytest.mark.parametrize("seed", range(3))
def test_rounding_keeps_the_slopes_and_the_spread_of_a_flat_rating(steps, seed):
    rng, x = np.random.default_rng(seed), np.linspace(-1, 1, 100)
    y = rng.binomial(steps, 0.5, 200)
    model = build_model(
        read_grouped_regression(np.tile(x, 2), y, np.repeat([1, 2], 100)).groups, "x"
    )
    for difference in (0, 0.3):
        tilted = model.with_difference(difference)
        drawn = np.array([tilted(rng)["y"] for _ in range(1000)])
        first, second = drawn.mean(axis=0).reshape(2, 100) @ x / (x @ x)
        assert first - second == pytest.approx(difference, abs=0.03)
        assert drawn.var(axis=0).mean() == pytest.approx(y.var(), rel=0.08)
