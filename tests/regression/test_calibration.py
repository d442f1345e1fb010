"""The default inference: its degrees of freedom, its level with clusters, and large samples."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import robreg_core as rr
from robreg_core import _core

DRAWS = {"n_resamples": 199, "rng": 1}


def assert_level(pvalues, least=0.025, most=0.075):
    """Levels at those bounds pass with probability .999."""
    low, high = stats.binom.ppf([0.001, 0.999], len(pvalues), [least, most])
    assert np.isfinite(pvalues).all()
    assert low <= np.sum(np.array(pvalues) <= 0.05) <= high


def clustered(rng, count, size=6):
    ids = np.arange(count).repeat(rng.integers(3, 2 * size, count))
    x = np.c_[rng.normal(size=ids.size), ids % 2]
    intercepts, slopes = rng.normal(size=(2, count))[:, ids]
    return x, intercepts + 0.5 * slopes * x[:, 0] + rng.normal(size=ids.size), ids


def test_each_side_has_the_standard_error_of_its_own_tail():
    scores = stats.norm.ppf(np.arange(1, 2000) / 2000)
    se, below, above, _ = _core.split_spread(np.where(scores > 0, 3 * scores, scores)).ravel()
    assert_allclose([below, above], [1, 3])
    assert below < se < above


def test_the_degrees_of_freedom_of_a_mean_are_welchs():
    y, x = np.random.default_rng(0).normal(size=40), np.repeat([0, 1], [12, 28])
    fit = rr.fit(x, y, estimator="ols")
    assert fit.infer("calibrated", n_resamples=19999, rng=1).df[0] == pytest.approx(11, abs=0.05)


@pytest.mark.parametrize("estimator", ["lts", "s", "quantile"])
def test_replicates_that_jump_are_shrunk_to_the_spread_of_the_estimate(estimator):
    rng = np.random.default_rng(1)
    results = [
        rr.fit(*rng.normal(size=(2, 30)), estimator=estimator).infer(n_resamples=99, rng=rng)[1]
        for _ in range(150)
    ]
    truth = np.std([result.estimate for result in results])
    drawn = np.mean([np.nanstd(result.replicates) for result in results]) / truth
    calibrated = np.mean([result.se for result in results]) / truth
    assert 0.75 < calibrated < 1.15
    assert calibrated < 0.95 * drawn


def test_a_slope_that_rests_on_few_rows_has_the_power_of_least_squares():
    """Its replicates have heavy tails, to which all of Student's correction must not be added."""
    rng, rejected = np.random.default_rng(4), []
    for _ in range(1000):
        x, errors = rng.normal(size=(2, 14))
        robust = rr.fit(x, errors).infer(n_resamples=499, rng=rng, workers=1).row(1)
        plain = rr.fit(x, errors, estimator="ols").infer("hc3").row(1)
        limits = [[row.ci_low, -row.ci_high] for row in (robust, plain)]
        rejected.append([np.greater(limits, -effect) for effect in (0, 0.75)])
    level, power = np.mean(rejected, axis=(0, 3))
    assert 0.035 < 2 * level[0] < 0.075
    assert power[0] > 0.88 * power[1]


def test_a_difference_of_equal_levels_keeps_all_of_students_correction():
    y = np.random.default_rng(5).standard_t(3, 12)
    result = rr.fit(np.repeat([0, 1], 6), y).infer(rng=1)[1]
    se, below, above, _ = _core.split_spread(result.replicates[:, 0] - result.estimate).ravel()
    width = stats.t.isf(0.025, result.df) * result.se * (below + above) / se
    assert_allclose(result.ci_high - result.ci_low, width, rtol=0.02)


def test_a_joint_test_of_many_coefficients_is_not_timid():
    rng = np.random.default_rng(2)

    def pvalue():
        x, y = rng.normal(size=(90, 4)), rng.standard_t(3, 90)
        return rr.equal_lines_test(x, y, group=np.arange(90) % 3, n_resamples=99, rng=rng).pvalue[0]

    assert_level([pvalue() for _ in range(500)])


def test_the_remote_rows_of_a_polynomial_do_not_blunt_its_test():
    rng, x = np.random.default_rng(31), np.random.default_rng(30).normal(size=(400, 70))
    fits = (rr.fit("y ~ poly(x, 3)", {"x": own, "y": rng.normal(0.38 * own)}) for own in x)
    assert np.mean([fit.anova(**DRAWS).pvalue[0] < 0.05 for fit in fits]) > 0.5


def test_many_groups_of_a_skewed_rating_keep_the_level():
    rng, group = np.random.default_rng(32), np.arange(20).repeat(30)

    def pvalue():
        x, y = rng.normal(size=(600, 2)), rng.choice(5, 600, p=[0.05, 0.05, 0.1, 0.3, 0.5])
        return rr.equal_lines_test(x, y, group=group, rng=rng).pvalue[0]

    assert_level([pvalue() for _ in range(150)], least=0)


@pytest.mark.parametrize(("count", "least"), [(10, 0.025), (4, 0)])
def test_clusters_keep_the_level(count, least):
    rng = np.random.default_rng(count)
    pvalues = []
    for _ in range(600):
        x, y, ids = clustered(rng, count)
        pvalues.append(rr.fit(x, y, cluster=ids).infer(n_resamples=99, rng=rng).pvalue)
    for column in np.transpose(pvalues)[1:]:
        assert_level(column, least)


@pytest.mark.parametrize("estimator", [None, "ols"])
@pytest.mark.filterwarnings("ignore::robreg_core.ResamplingWarning")
def test_covariates_of_a_few_clusters_do_not_shrink_the_other_errors(estimator):
    rng, ids, pvalues = np.random.default_rng(6), np.arange(12).repeat(10), []
    for _ in range(600):
        between = np.c_[ids % 3 == 1, ids % 3 == 2, rng.normal(size=12)[ids]]
        x, y = np.c_[rng.normal(size=120), between], rng.normal(rng.normal(size=12)[ids])
        fit = rr.fit(x, y, cluster=ids, estimator=estimator)
        pvalues.append(fit.infer(n_resamples=199, rng=rng, workers=1).pvalue)
    for column in np.transpose(pvalues)[1:3]:
        assert_level(column, most=0.06)


@pytest.mark.parametrize("estimator", ["lts", "s"])
def test_a_search_with_several_predictors_is_not_shrunk_below_its_spread(estimator):
    rng = np.random.default_rng(7)
    fits = (
        rr.fit(rng.normal(size=(60, 4)), rng.normal(size=60), estimator=estimator)
        for _ in range(60)
    )
    assert_level(np.ravel([fit.infer(n_resamples=99, rng=rng).pvalue[1:] for fit in fits]))


@pytest.mark.parametrize("estimator", [None, "ols"])
def test_a_remote_row_does_not_blunt_the_test_of_a_polynomial(estimator):
    rng = np.random.default_rng(8)
    x = np.r_[rng.uniform(size=149), 5]
    fit = rr.fit("y ~ poly(x, 3)", {"x": x, "y": rng.normal(4 * x)}, estimator=estimator)
    assert fit.anova(**DRAWS).pvalue[0] < 0.001


def test_a_column_that_is_all_but_zero_in_half_of_the_rows_has_a_standard_error():
    rng = np.random.default_rng(9)
    x = rng.normal(size=200)
    columns, y = np.c_[x, np.exp(-400 * np.maximum(0.5 - x, 0) ** 2)], rng.normal(x)
    fit = rr.fit(columns, y, estimator="ols")
    assert 0.1 < fit.infer().se[2] < 0.5
    assert_allclose(fit.anova().pvalue, fit.infer().pvalue[1:])


def test_an_arm_of_one_cluster_gets_no_test():
    x, y, ids = clustered(np.random.default_rng(3), 12)
    x[:, 1] = ids == 0
    with pytest.warns(rr.SmallSampleWarning, match="x2, which would rest on a single cluster"):
        result = rr.fit(x, y, cluster=ids).infer(**DRAWS)
    assert np.isnan(result.pvalue).tolist() == [False, False, True]


@pytest.mark.filterwarnings("ignore::robreg_core.RobregWarning")
@pytest.mark.parametrize("estimator", rr.estimator_names())
def test_clusters_of_one_row_are_no_clusters(estimator):
    x, error = np.random.default_rng(4).normal(size=(2, 30))
    method = "calibrated" if estimator == "ols" else None
    plain, single = (
        rr.fit(x, 3 * x + error, estimator=estimator, cluster=ids).infer(method, **DRAWS)
        for ids in (None, np.arange(30)[::-1])
    )
    assert_allclose(single.ci_low, plain.ci_low)


def test_hc3_sums_the_changes_when_a_cluster_is_left_out():
    x, y, ids = clustered(np.random.default_rng(5), 9)
    model = {"estimator": "ols", "weight_type": "precision"}
    weights = 1 + np.arange(y.size) % 3
    fit = rr.fit(x, y, cluster=ids, weights=weights, **model)
    changes = np.array(
        [rr.fit(x, y, weights=weights * (ids != c), **model).coef - fit.coef for c in range(9)]
    )
    assert_allclose(fit.cov("hc3"), changes.T @ changes)


@pytest.mark.parametrize("method", ["asymptotic", "hc4", "wild", "residual_bootstrap"])
def test_a_method_for_independent_rows_refuses_clusters(method):
    x, y, ids = clustered(np.random.default_rng(6), 12)
    with pytest.raises(rr.InputError, match=f"{method}.*with clusters.*calibrated"):
        rr.fit(x, y, cluster=ids, estimator="ols").infer(method)


@pytest.mark.parametrize("estimator", ["mm", rr.MM(tied=True), "huber", "gm_mallows"])
@pytest.mark.parametrize("kind", [None, "frequency", "precision", "sampling", "clusters"])
def test_the_sandwich_agrees_with_the_bootstrap_in_a_large_sample(estimator, kind):
    rng = np.random.default_rng(7)
    x = rng.uniform(size=(2400, 2))
    y = rng.gamma(3, size=2400) * (1 + x[:, 0])
    model = {"weights": rng.integers(1, 4, 2400), "weight_type": kind} if kind else {}
    if kind == "clusters" or (estimator == "gm_mallows" and kind in ("precision", "sampling")):
        model = {"cluster": np.arange(2400) // 3}
        y += rng.normal(size=800).repeat(3)
    fit = rr.fit(x, y, estimator=estimator, **model)
    resampled = fit.infer("calibrated" if fit.estimator.name != "mm" else "fixed_scale", **DRAWS)
    result = fit.infer()
    assert result.replicates is None
    assert_allclose(result.se, resampled.se, rtol=0.2)


@pytest.mark.parametrize("flaw", ["small level", "noisy level", "few clusters", "rare event"])
def test_a_large_sample_that_rests_on_few_is_resampled(flaw):
    rng = np.random.default_rng(8)
    x, y = np.arange(3000) < (20 if flaw == "small level" else 200), rng.normal(size=3000)
    if flaw == "noisy level":
        y *= 1 + 7 * x
    elif flaw == "rare event":
        y = y > 2.3
    cluster = np.arange(3000) % 20 if flaw == "few clusters" else None
    assert rr.fit(x, y, cluster=cluster).infer(n_resamples=19, rng=1).replicates is not None


def test_main_effects_keep_their_level_beside_an_interaction():
    rng, cell = np.random.default_rng(20), np.arange(12).repeat(6)
    tables = ({"a": cell % 3, "b": cell // 3, "y": rng.normal(size=72)} for _ in range(200))
    pvalues = np.array([rr.fit("y ~ C(a) * C(b)", one).anova(**DRAWS).pvalue for one in tables])
    assert_level(pvalues[:, :2].ravel())


@pytest.mark.filterwarnings("ignore:The test of C.a. leaves out")
@pytest.mark.parametrize(
    "sizes", [[25, 25, 25, 25, 2], [5] * 10, [80] + [2] * 9, [1, 30, 20, 6, 2, 1, 1]]
)
def test_a_small_level_that_happens_to_be_tight_does_not_decide_its_factor(sizes):
    rng, level = np.random.default_rng(21), np.arange(len(sizes)).repeat(sizes)
    tables = ({"a": level, "y": rng.normal(size=level.size)} for _ in range(300))
    fits = (rr.fit("y ~ C(a)", one) for one in tables)
    pvalues = np.array([fit.anova(**DRAWS).pvalue[0] for fit in fits])
    assert_level(pvalues, least=0)


@pytest.mark.filterwarnings("ignore:The test of C.a. leaves out")
def test_rare_levels_do_not_hide_a_difference_between_common_ones():
    rng, level = np.random.default_rng(23), np.arange(9).repeat([60, 40, 12, 5, 3, 3, 2, 2, 2])
    tables = ({"a": level, "y": rng.normal(level == 1)} for _ in range(100))
    pvalues = np.array([rr.fit("y ~ C(a)", one).anova(**DRAWS).pvalue[0] for one in tables])
    assert np.mean(pvalues < 0.05) > 0.7


def test_levels_of_equal_variance_give_one_test_in_any_order_and_unit():
    y = np.tile(np.arange(6.0), 4) + np.repeat([0, 3, 1, 0], 6)
    tables = [
        {"y": unit * y, "level": np.repeat(list(labels), 6)}
        for labels, unit in [("abcd", 1), ("dcba", 1), ("bdac", 1), ("abcd", -0.1)]
    ]
    pvalues = [rr.fit("y ~ level", table, estimator="ols").anova().pvalue[0] for table in tables]
    assert_allclose(pvalues, pvalues[0], rtol=1e-6)


def test_levels_of_one_row_are_left_out_of_a_clustered_test():
    rng, level = np.random.default_rng(24), np.arange(5).repeat([30, 30, 30, 1, 1])
    table = {"a": level, "id": np.arange(92) % 18, "y": rng.normal(1.5 * (level == 1))}
    with pytest.warns(rr.SmallSampleWarning, match="leaves out 2 of its 4"):
        assert rr.fit("y ~ C(a)", table, cluster="id").anova(**DRAWS).pvalue[0] < 0.01


def test_a_dummy_for_each_cluster_leaves_the_standard_error_of_a_slope_within_them():
    rng, ids = np.random.default_rng(22), np.arange(20).repeat(8)
    x = rng.normal(size=ids.size)
    table = {"id": ids, "x": x, "y": rng.normal(size=20)[ids] + rng.normal(size=ids.size)}
    with pytest.warns(rr.SmallSampleWarning, match="No test is given"):
        result = rr.fit("y ~ x + C(id)", table, cluster="id").infer(**DRAWS)
    within = x - x.reshape(20, 8).mean(axis=1)[ids]
    assert result.se[1] == pytest.approx(1 / np.linalg.norm(within), rel=0.35)


def test_a_small_group_that_lacks_the_long_tail_does_not_seem_lower():
    rng, group = np.random.default_rng(10), np.repeat([0, 1], [30, 240])

    def pvalue():
        x, y = rng.normal(size=270), (rng.random(270) < 0.4) * rng.lognormal(size=270)
        return rr.equal_lines_test(x, y, group=group, n_resamples=199, rng=rng).pvalue[0]

    assert_level([pvalue() for _ in range(600)])


def test_a_small_group_on_a_floor_does_not_seem_lower_somewhere():
    rng, group = np.random.default_rng(11), np.repeat([0, 1], [20, 120])

    def pvalue():
        x, y = rng.exponential(size=140), np.maximum(rng.normal(size=140), 0)
        return rr.compare_lines(x, y, group=group, n_resamples=199, rng=rng).pvalue_adjusted.min()

    assert sum(pvalue() <= 0.05 for _ in range(1000)) <= 65


def test_a_large_group_lends_no_degrees_of_freedom_to_a_small_one():
    rng, group = np.random.default_rng(12), np.repeat([0, 1], [20, 200])
    x, y = rng.uniform(-1, 1, 220), rng.normal(size=220)
    lines = rr.compare_lines(x, y, group=group, at=[0], n_resamples=9999, rng=1)
    welch = stats.ttest_ind(y[:20], y[20:], equal_var=False)
    assert 0.7 * welch.df < lines.df[0] < 1.1 * welch.df


def test_small_skewed_groups_do_not_seem_to_differ_from_a_large_control():
    rng, group = np.random.default_rng(13), np.repeat(range(6), [200, *[20] * 5])

    def pvalue():
        x, y = rng.normal(size=300), rng.lognormal(size=300)
        lines = rr.compare_lines(x, y, group=group, compare="control", n_resamples=199, rng=rng)
        return lines.pvalue_adjusted.min()

    assert sum(pvalue() <= 0.05 for _ in range(600)) <= 50
