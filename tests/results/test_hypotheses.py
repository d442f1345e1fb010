"""`null=` and `equivalence`, under every law."""

import pickle
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal

import robreg_core as rr

RNG = np.random.default_rng(3)
TABLE = pd.DataFrame({"x": RNG.normal(size=60), "g": np.repeat(["a", "b"], 30)})
TABLE = TABLE.assign(y=TABLE.x / 2 + RNG.normal(size=60), f=[*"uvw"] * 20, id=np.arange(60) // 3)
RUN = {"rng": 1, "n_resamples": 199}
GROUPS = {"group": "g", **RUN}


def infer(estimator, method=None):
    return partial(rr.fit("y ~ x", TABLE, estimator=estimator).infer, method, **RUN)


TESTS = {
    "trimmed_t_test": partial(rr.trimmed_t_test, TABLE.y),
    "location_test": partial(rr.location_test, TABLE.y, **RUN),
    "yuen": partial(rr.yuen, "y ~ g", TABLE),
    "bootstrap_t": partial(rr.yuen, "y ~ g", TABLE, method="bootstrap_t", **RUN),
    "locations": partial(rr.compare_locations, "y ~ g", TABLE, **RUN),
    "quantiles": partial(rr.compare_quantiles, "y ~ g", TABLE, **RUN),
    "cliff": partial(rr.superiority, "y ~ g", TABLE),
    "brunner_munzel": partial(rr.superiority, "y ~ g", TABLE, method="brunner_munzel"),
    "separated": partial(rr.superiority, range(8), range(10, 20)),
    "pairwise": partial(rr.pairwise, "y ~ f", TABLE, adjust="none"),
    "within": partial(rr.pairwise, "y ~ f", TABLE, subject="id", adjust="none"),
    "pearson": partial(rr.correlation, "y ~ x", TABLE, method="pearson"),
    "rank": partial(rr.correlation, "y ~ x", TABLE, method="rank"),
    "kendall": partial(rr.correlation, "y ~ x", TABLE, method="kendall", bootstrap=True, **RUN),
    "skipped": partial(rr.correlation, "y ~ x", TABLE, **RUN),
    "matrix": partial(rr.correlation_matrix, TABLE, columns=["x", "y", "id"]),
    "correlations": partial(rr.compare_correlations, "y ~ x", TABLE, **GROUPS),
    "effect_size": partial(rr.effect_size, "y ~ g", TABLE, **RUN),
    "mm": infer("mm"),
    "hc3": infer("ols", "hc3"),
    "wild": infer("ols", "wild"),
    "percentile": infer("theil_sen", "bootstrap"),
    "sen": infer("theil_sen", "asymptotic"),
    "infer_at": partial(rr.fit("y ~ x", TABLE).infer_at, [0, 1], **RUN),
    "slopes": partial(rr.compare_slopes, "y ~ x", TABLE, **GROUPS),
    "lines": partial(rr.compare_lines, "y ~ x", TABLE, adjust="none", **GROUPS),
    "ancova": partial(rr.ancova, "y ~ x", TABLE, adjust="none", **GROUPS),
    "ancova_t": partial(rr.ancova, "y ~ x", TABLE, adjust="none", method="bootstrap_t", **GROUPS),
}
NUDGE = 1e-6


@pytest.mark.parametrize("name", sorted(TESTS.keys() - {"sen"}))
def test_null_is_rejected_just_outside_the_interval(name):
    plain = TESTS[name]()
    outside, inside = (TESTS[name](null=plain.ci_low + step) for step in (-NUDGE, NUDGE))
    assert (outside.pvalue <= 0.05).all()
    assert (inside.pvalue > 0.05).all()
    assert_array_equal(inside.estimate, plain.estimate)
    assert_allclose([inside.ci_low, inside.ci_high], [plain.ci_low, plain.ci_high])
    assert "ull" in repr(inside)


@pytest.mark.parametrize("name", TESTS)
def test_equivalence_is_two_one_sided_tests_and_agrees_with_its_interval(name):
    result = pickle.loads(pickle.dumps(TESTS[name]()))
    tested = ~np.isnan(result.pvalue)
    wide = result.equivalence((-1e3, 1e3))
    assert wide.confidence_level == 0.9
    low, high = np.nan_to_num(wide.ci_low), np.nan_to_num(wide.ci_high, nan=1)
    assert (result.equivalence((low - NUDGE, high + NUDGE)).pvalue[tested] <= 0.05).all()
    assert (result.equivalence((low - 1, high - NUDGE)).pvalue[tested] > 0.05).all()
    inferior = result.equivalence((low + NUDGE, np.inf))
    assert (inferior.pvalue[tested] > 0.05).all()
    assert_allclose(inferior.pvalue, TESTS[name](null=low + NUDGE, alternative="greater").pvalue)
    assert result[-1].equivalence((low[-1] + NUDGE, np.inf)).row() == inferior.row(-1)
    assert_array_equal(inferior.equivalence((-1e3, 1e3)).ci_low, wide.ci_low)


def test_sens_test_takes_the_null_slope_out():
    shifted = rr.fit(TABLE.x, TABLE.y - 0.3 * TABLE.x, estimator="theil_sen").infer("asymptotic")
    assert TESTS["sen"](null={"x": 0.3}).pvalue[1] == shifted.pvalue[1]


@pytest.mark.parametrize("adjust", ["max_t", "holm", "smm"])
def test_adjusted_rows_follow_the_null(adjust):
    test = partial(TESTS["lines"], adjust=adjust)
    for null in (0.5, [0, 1, -1, 2, 0.6]):
        result = test(null=null)
        excluded = (result.ci_low > null) | (result.ci_high < null)
        assert_array_equal(result.pvalue_adjusted <= 0.05, excluded)


def test_each_rows_own_null_and_margin_are_kept_shown_and_drawn():
    result = TESTS["hc3"](null=pd.Series({"x": 1, "Intercept": 0}))
    assert_array_equal(result.null, [0, 1])
    assert result["x"].null == 1
    within = result.equivalence(([-1, 0], np.inf))
    assert "margin_low" in repr(within)
    assert "margin (0, inf)" in repr(within["x"])
    for each in (result, within):
        (marks,) = each.plot(Figure().add_subplot()).collections
        assert len(marks.get_segments()) == 2


@pytest.mark.parametrize(
    ("null", "cause"),
    [([1, 2, 3], "3 for the 2 rows"), (np.nan, "finite"), ({"z": 1}, "'z'.*'x'"), ("1", "number")],
)
def test_a_bad_null(null, cause):
    with pytest.raises(rr.InputError, match=cause):
        TESTS["hc3"](null=null)


@pytest.mark.parametrize(
    "margin", [0, -1, np.inf, (2, 1), (1, 2, 3), "ab", None, (np.nan, 1), (-np.inf, np.inf)]
)
def test_a_bad_margin(margin):
    with pytest.raises(rr.InputError, match="margin"):
        TESTS["yuen"]().equivalence(margin)


def test_equivalence_drops_the_adjustment():
    result = rr.pairwise("y ~ f", TABLE).equivalence(1)
    assert result.pvalue_adjusted is None
    assert "simultaneous" not in repr(result)


def test_what_has_no_test_of_equivalence():
    with pytest.raises(rr.InputError, match="no signed estimate"):
        rr.trimmed_anova("y ~ f", TABLE).equivalence(1)
    with pytest.raises(rr.InputError, match=r"\(0.4, 0.6\)"):
        TESTS["cliff"]().equivalence(0.1)


@pytest.mark.parametrize(
    "name", ["location_2", "superiority_3", "pairwise_5", "row_4", "product_5", "dropped_3"]
)
def test_a_result_of_version_0_1_finds_its_law(name):
    result = rr.load(Path(__file__).parent / "data" / f"{name}.pickle")
    sides = [result.equivalence(m).pvalue for m in ((result.null, np.inf), (-np.inf, result.null))]
    own = sides[0] if result.alternative == "greater" else 2 * np.minimum(*sides)
    # That version's percentile p-value did not count the data as a replicate.
    assert_allclose(own, result.pvalue, atol=0.1 if name[:3] in ("loc", "row") else 1e-12)


def test_the_wild_bootstrap_of_version_0_1_is_refused():
    with pytest.raises(rr.InputError, match="null="):
        rr.load(Path(__file__).parent / "data/arrays_0.pickle").equivalence(1)


def test_labelled_margins_and_masks_are_matched_by_their_labels():
    fit = rr.fit("Postwt ~ Treat + Prewt", rr.datasets.load("anorexia"), estimator="ols")
    result = fit.infer()[1:]
    in_order = np.array([20, 15, 0.1])
    sizes = pd.Series(in_order, result.labels).iloc[::-1]
    expected = result.equivalence((-in_order, in_order)).pvalue.tolist()
    for margin in ((-sizes, sizes), sizes, sizes.to_dict()):
        assert result.equivalence(margin).pvalue.tolist() == expected
    with pytest.raises(rr.InputError, match="margin has no value for 'Prewt'"):
        result.equivalence(sizes[1:])
    assert result[sizes < 1].labels.tolist() == ["Prewt"]
    with pytest.raises(rr.InputError, match="the mask names 'age', which is not a row"):
        result[sizes.rename({"Prewt": "age"}) < 1]


def test_a_series_indexed_by_numbered_levels_is_matched_by_them():
    chicks = rr.datasets.load("chickweight")
    last, weights = chicks[chicks.Time == 21], {3: 1, 1: -1, 2: 0, 4: 0}
    expected = rr.pairwise("weight ~ Diet", last, compare={"d": weights}).estimate
    for given in (pd.Series(weights), pd.Series([-1, 0, 1, 0])):
        assert rr.pairwise("weight ~ Diet", last, compare={"d": given}).estimate == expected
    means = chicks.groupby(["Diet", "Time"]).weight.mean().reset_index()
    nulls = pd.Series({4: 9, 3: 0, 2: 0, 1: 0})
    trends = rr.trend("weight ~ Time", means, by="Diet", null=nulls)
    assert trends.null.tolist() == [0, 0, 0, 9]
    assert trends[nulls > 0].labels.tolist() == ["4"]
    assert trends.equivalence(nulls + 1).margin[:, 1].tolist() == [1, 1, 1, 10]
