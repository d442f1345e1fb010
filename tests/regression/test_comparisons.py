import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

import robreg_core as rr

GAS = rr.datasets.load("whiteside")
RNG = np.random.default_rng(3)
PAIRS = pd.DataFrame(
    {"id": np.tile(np.arange(40), 2), "time": np.repeat([1, 2], 40), "x": RNG.normal(size=80)}
)
PAIRS["z"] = RNG.normal(size=80)
PAIRS["y"] = PAIRS.x + np.tile(RNG.normal(size=40), 2) + 0.3 * RNG.normal(size=80)
COMPARISONS = [rr.compare_slopes, rr.compare_lines, rr.ancova, rr.equal_lines_test]


def test_least_squares_slopes_equal_an_hc3_interaction_model():
    result = rr.compare_slopes("Gas ~ Temp", GAS, group="Insul", estimator="ols")
    peer = smf.ols("Gas ~ Temp * Insul", GAS).fit(cov_type="HC3", use_t=True)
    np.testing.assert_allclose(result.estimate, -peer.params.iloc[[1, 3]])
    np.testing.assert_allclose(result.pvalue, peer.pvalues.iloc[[1, 3]])
    assert result.estimand == "After minus Before"


def test_dependent_hc3_is_the_jackknife_over_subjects():
    def compare(table):
        return rr.compare_slopes("y ~ x", table, group="time", subject="id", estimator="ols")

    result = compare(PAIRS.sample(frac=1, random_state=1))
    changes = [compare(PAIRS[PAIRS.id != i]).estimate - result.estimate for i in range(40)]
    np.testing.assert_allclose(result.se, np.linalg.norm(changes, axis=0))


@pytest.mark.parametrize("subject", [None, "id"])
def test_a_replicate_is_the_difference_of_fits_to_its_rows(subject):
    table = PAIRS.sample(frac=1, random_state=2)
    result = rr.compare_slopes("y ~ x", table, group="time", subject=subject, n_resamples=9, rng=1)
    first, second = (table.iloc[rows] for rows in result.resample_rows(3))
    coef_1, coef_2 = (rr.fit("y ~ x", part, estimator="theil_sen").coef for part in (first, second))
    np.testing.assert_allclose(result.replicates[3], coef_1 - coef_2)
    assert (first.id.tolist() == second.id.tolist()) == (subject is not None)


def test_a_subject_with_leverage_in_one_group_leaves_both():
    table = PAIRS.assign(x=PAIRS.id.mask(PAIRS.index == 5, 500))
    result = rr.compare_slopes(
        "y ~ x", table, group="time", subject="id", drop_leverage=True, rng=1
    )
    assert (result.n_1[0], result.n_2[0], result.dropped) == (39, 39, {"leverage": 2})


@pytest.mark.filterwarnings("ignore::robreg_core.ExactFitWarning")
@pytest.mark.filterwarnings("ignore::robreg_core.TiesWarning")
def test_ties_with_zero_survive_a_change_of_units():
    x, y = (PAIRS.x * 2).round(), (PAIRS.y * 0.7).round()
    options = {"group": PAIRS.time, "estimator": "theil_sen", "rng": 1}
    whole, tenths = (rr.compare_slopes(x * unit, y * unit + unit, **options) for unit in (1, 0.1))
    assert (whole.replicates == 0).any()
    np.testing.assert_array_equal(whole.pvalue, tenths.pvalue)
    assert rr.compare_slopes(x, y / 10 + 1e6, **options).pvalue[1] == whole.pvalue[1]


@pytest.mark.filterwarnings("ignore::robreg_core.ResamplingWarning")
def test_a_joint_test_that_rests_on_a_rare_level_is_refused():
    table = PAIRS.assign(rare=PAIRS.id < 3)
    with pytest.raises(rr.InputError, match="at most 3 rows"):
        rr.equal_lines_test(
            "y ~ x + rare", table, group="time", estimator="huber", method="bootstrap", rng=1
        )
    with pytest.raises(rr.InputError, match="a single row"):
        rr.equal_lines_test("y ~ x + rare", PAIRS.assign(rare=PAIRS.id < 1), group="time", rng=1)


@pytest.mark.parametrize("procedure", COMPARISONS)
@pytest.mark.parametrize(("x_unit", "y_unit", "offset"), [(1e-150, 1e150, 0), (1, 1e-200, 1e9)])
def test_units_and_offsets_change_nothing(procedure, x_unit, y_unit, offset):
    plain = procedure(PAIRS.x, PAIRS.y, group=PAIRS.time, rng=1)
    moved = procedure(PAIRS.x * x_unit + offset, PAIRS.y * y_unit, group=PAIRS.time, rng=1)
    rows = slice(procedure is rr.compare_slopes, None)
    np.testing.assert_allclose(moved.pvalue[rows], plain.pvalue[rows], rtol=1e-4)


@pytest.mark.parametrize("procedure", COMPARISONS)
def test_results_pickle(procedure):
    result = procedure("Gas ~ log(Temp + 5)", GAS, group="Insul", rng=1)
    assert repr(pickle.loads(pickle.dumps(result))) == repr(result)


@pytest.mark.parametrize("estimator", sorted(set(rr.estimator_names()) - {"passing_bablok"}))
@pytest.mark.filterwarnings("ignore::robreg_core.ResamplingWarning")
def test_every_estimator_of_a_falling_line_finds_that_insulation_saves_gas(estimator):
    result = rr.compare_lines(
        "Gas ~ Temp", GAS, group="Insul", at=[3, 5], estimator=estimator, n_resamples=59, rng=1
    )
    assert (result.ci_high < 0).all()


def test_max_t_is_the_law_of_the_largest_statistic():
    at = {"x": [-1, 0, 1, 0], "z": [0, 1, 0, -1]}
    result = rr.compare_lines("y ~ x + z", PAIRS, group="time", at=at, estimator="huber", rng=1)
    draws = np.random.default_rng(0).multivariate_normal(
        np.zeros(4), np.corrcoef(result.replicates.T), 100_000
    )
    scores = stats.norm.isf(stats.t.sf(np.abs(result.statistic), result.df))
    expected = [np.mean(np.abs(draws).max(axis=1) >= score) for score in scores]
    np.testing.assert_allclose(result.pvalue_adjusted, expected, atol=0.005)
    assert result.at.shape == (4, 2)


def test_design_points_are_values_of_the_original_variable():
    result = rr.compare_lines("Gas ~ Temp + I(Temp**2)", GAS, group="Insul", estimator="ols")
    assert set(result.at) <= set(GAS.Temp)
    fit = rr.fit("Gas ~ Temp + I(Temp**2)", GAS[GAS.Insul == "After"], estimator="ols")
    np.testing.assert_allclose(result.estimate_1, fit.predict(result.at))


def test_small_groups_get_even_points_over_the_shared_range():
    x, group = np.r_[0:10, 5:15], np.repeat([1, 2], 10)
    with pytest.warns(rr.SmallSampleWarning):
        result = rr.compare_lines(x, PAIRS.y[:20], group=group, at="wilcox", rng=1)
    assert result.at.tolist() == [5, 6, 7, 8, 9]
    with pytest.raises(rr.InputError, match="do not overlap"):
        rr.compare_lines(x + 20 * group, PAIRS.y[:20], group=group)


@pytest.mark.filterwarnings("ignore::robreg_core.TiesWarning")
@pytest.mark.parametrize("procedure", [rr.compare_lines, rr.equal_lines_test])
def test_the_tie_correction_acts_on_ratings_alone(procedure):
    def both(y):
        options = {"group": PAIRS.time, "estimator": "theil_sen", "rng": 1}
        return [procedure(PAIRS.x, y, tie_correction=on, **options) for on in (True, False)]

    ratings = np.r_[np.repeat([2, 3, 4, 5], [8, 15, 9, 8]), np.repeat([2, 3, 4, 5], [8, 9, 15, 8])]
    corrected, plain = both(ratings)
    assert plain.pvalue.min() < corrected.pvalue.min()
    assert "tie_correction" in repr(corrected)
    corrected, plain = both(PAIRS.y.round(1))
    assert corrected.to_dict() == plain.to_dict()


def test_extrapolation_is_flagged():
    with pytest.warns(rr.ExtrapolationWarning, match="Temp = 10 .*'After'"):
        rr.compare_lines("Gas ~ Temp", GAS, group="Insul", at=[4, 10], rng=1)


def test_ancova_is_yuens_test_on_the_neighbours():
    result = rr.ancova("y ~ x", PAIRS, group="time", at=[0.2], adjust="none", local_line=False)
    near = [
        part.y[np.abs(part.x - 0.2) <= stats.median_abs_deviation(part.x, scale="normal")]
        for _, part in PAIRS.groupby("time")
    ]
    peer = stats.ttest_ind(*near, trim=0.2, equal_var=False)
    np.testing.assert_allclose([*result.statistic, *result.pvalue], [peer.statistic, peer.pvalue])


@pytest.mark.parametrize("options", [{}, {"group": "Insul"}])
def test_a_group_in_the_formula_is_shown_the_right_call(options):
    with pytest.raises(rr.InputError, match=r'"Gas ~ Temp", data, group="Insul"'):
        rr.ancova("Gas ~ Insul + Temp", GAS, **options)


@pytest.mark.parametrize("slopes_only", [False, True])
def test_the_global_statistic_is_an_hc3_wald_statistic(slopes_only):
    table = PAIRS.assign(g=np.resize(["a", "b", "c"], 80))
    result = rr.equal_lines_test(
        "y ~ x + z", table, group="g", estimator="ols", slopes_only=slopes_only
    )
    peer = smf.ols("y ~ (x + z) * g", table).fit(cov_type="HC3")
    tested = [(":" if slopes_only else "g[") in name for name in peer.params.index]
    wald = peer.wald_test(np.eye(9)[tested], use_f=False, scalar=True)
    assert (result.statistic[0], result.df[0]) == pytest.approx((wald.statistic, sum(tested)))
    assert result.pvalue[0] > wald.pvalue


@pytest.mark.filterwarnings("ignore::robreg_core.ExactFitWarning")
@pytest.mark.parametrize("procedure", [rr.compare_lines, rr.equal_lines_test])
@pytest.mark.parametrize("estimator", ["ols", "theil_sen"])
def test_exact_lines_have_no_standard_error(procedure, estimator):
    with pytest.raises(rr.InputError, match="standard error is zero"):
        procedure(PAIRS.x, 0.1 * PAIRS.x + 0.3, group=PAIRS.time, estimator=estimator, rng=1)


def test_linearity():
    x, noise = PAIRS.x.to_numpy(), np.random.default_rng(1).exponential(size=80)
    straight = rr.linearity_test(x, x + noise, estimator="theil_sen", rng=1)
    residuals = rr.fit(x, x + noise, estimator="theil_sen").residuals
    sums = (x <= x[:, None]) @ (residuals - residuals.mean())
    assert straight.statistic[0] == pytest.approx(np.sum(sums**2) / 80**2)
    assert rr.linearity_test(x, x**2 + noise, rng=1).pvalue < 0.01 < straight.pvalue
    with pytest.warns(rr.ExactFitWarning):
        exact = rr.linearity_test(x, 0.1 * x + 0.3, rng=1)
    assert (exact.statistic[0], exact.pvalue[0]) == (0, 1)
