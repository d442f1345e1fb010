import pickle

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal

import robreg_core as rr

Q = (0.75, 0.1, 0.5)


def table(n=120, fan=0.0, seed=0):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame({"x": rng.uniform(0, 2, n), "f": rng.permutation(np.resize([*"abc"], n))})
    return data.assign(
        y=data.x + (data.f == "b") + (1 + fan * data.x) * rng.normal(size=n),
        w=rng.integers(1, 3, n),
        id=np.arange(n) // 4,
    )


MODELS = [
    ("y ~ x + f", {}),
    ("y ~ 0 + x", {}),
    ("y ~ 0 + f + x", {"cluster": "id"}),
    *(
        ("y ~ x", {"weights": "w", "weight_type": t})
        for t in ("frequency", "precision", "sampling")
    ),
]


@pytest.mark.filterwarnings("ignore:.*asymptotic test")
@pytest.mark.parametrize(("formula", "options"), MODELS)
def test_each_quantile_has_the_result_of_its_own_fit(formula, options):
    fits = rr.fit_quantiles(formula, table(), q=Q, **options)
    singles = [rr.fit(formula, table(), estimator=rr.Quantile(q), **options) for q in Q]
    assert fits.names == singles[0].names
    assert_allclose(fits.coef, [fit.coef for fit in singles], atol=1e-10)
    assert_allclose(fits.objective, [fit.objective for fit in singles])
    for method in [None, "bootstrap", *["asymptotic"] * (not options)]:
        result = fits.infer(method, n_resamples=99, rng=1).to_frame()
        parts = pd.concat([fit.infer(method, n_resamples=99, rng=1).to_frame() for fit in singles])
        assert_allclose(result.select_dtypes("number"), parts.select_dtypes("number"), atol=1e-8)


def test_a_result_can_be_tested_again_and_calls_share_resamples():
    fits = rr.fit_quantiles("y ~ x", table(), q=Q)
    result = fits.infer(n_resamples=99)
    assert tuple(result.labels[:3]) == ("Intercept, q = 0.75", "x, q = 0.75", "Intercept, q = 0.1")
    at_limit = fits.infer(n_resamples=99, null=result.ci_high)
    assert_allclose(at_limit.pvalue, 0.05)
    assert_allclose(result.equivalence((-np.inf, result.ci_high[3])).pvalue[3], 0.025)
    (rows,) = result.resample_rows(5)
    plain = rr.fit_quantiles("y ~ x", table().iloc[rows], q=Q)
    assert_allclose(result.replicates[5], plain.coef.ravel(), atol=1e-10)
    assert repr(pickle.loads(pickle.dumps(fits))) == repr(fits)


def test_predictions_never_cross():
    fits = rr.fit_quantiles("y ~ x", table(fan=2), q=Q)
    near, far, missing = fits.predict({"x": [1, -50, np.nan]})
    assert_allclose(near, fits.coef @ [1, 1])
    assert_allclose(far, (fits.coef @ [1, -50])[[1, 0, 2]])
    assert np.isnan(missing).all()


def test_threads_and_runs_of_neighbours_change_nothing():
    data, q = table(20_000, fan=1), np.arange(1, 40) / 40
    one, two = (rr.fit_quantiles("y ~ x + f", data, q=q, workers=workers) for workers in (1, 2))
    assert_array_equal(one.coef, two.coef)
    assert "9 of 39 quantiles are shown" in repr(one)
    assert one.equal_slopes_test().pvalue[0] < 1e-10


def pvalue(formula, data, method=None, **options):
    fits = rr.fit_quantiles(formula, data, **options)
    return fits.equal_slopes_test(method, n_resamples=199, rng=1).pvalue[0]


@pytest.mark.parametrize("options", [{}, {"cluster": "id"}, MODELS[-1][1]])
def test_equal_slopes_keeps_its_level_and_finds_a_fan(options):
    null = np.array([pvalue("y ~ x", table(seed=seed), **options) for seed in range(150)])
    assert 0.12 < np.mean(null < 0.2) < 0.28
    assert pvalue("y ~ x", table(400, fan=2), **options) < 0.001
    assert pvalue("y ~ x", table(400, fan=2), "bootstrap", **options) < 0.02


@pytest.mark.parametrize("method", ["rank", "bootstrap"])
def test_equal_slopes_ignores_coding_units_and_common_slopes(method):
    data = table(121, fan=0.5)
    plain = pvalue("y ~ x + f", data, method)
    moved = data.assign(x=1e6 - 30 * data.x, y=1e-3 * (data.y + 9 * data.x))
    assert pvalue("y ~ x + f", moved, method) == pytest.approx(plain, rel=1e-5)
    assert pvalue("y ~ 0 + f + x", data, method) == pytest.approx(plain, rel=1e-5)


@pytest.mark.parametrize("options", [{}, {"cluster": "id"}])
def test_equal_slopes_with_frequencies_is_that_of_repeated_rows(options):
    data = table(fan=0.5)
    counted = pvalue("y ~ x + f", data, weights="w", weight_type="frequency", **options)
    assert counted == pytest.approx(
        pvalue("y ~ x + f", data.loc[data.index.repeat(data.w)], **options)
    )


def test_slopes_that_ties_pin_to_zero_do_not_differ():
    data = table(600).assign(y=np.random.default_rng(1).integers(3, size=600))
    with pytest.warns(rr.TiesWarning, match="pin"):
        fits = rr.fit_quantiles("y ~ x", data)
    result = fits.equal_slopes_test("bootstrap", n_resamples=99, rng=1)
    assert (result.statistic[0], result.pvalue[0]) == (0, 1)


@pytest.mark.filterwarnings("ignore::robreg_core.TiesWarning")
def test_equal_slopes_on_whole_numbers():
    def rounded(seed, fan):
        data = table(400, fan, seed).assign(y=lambda rows: (rows.y - 0.7 * rows.x).round())
        return pvalue("y ~ x", data)

    assert 0.1 < np.mean([rounded(seed, 0) < 0.2 for seed in range(100)]) < 0.3
    assert rounded(0, fan=1) < 0.001


def test_refusals():
    with pytest.raises(rr.InputError, match="twice"):
        rr.fit_quantiles("y ~ x", table(), q=[0.5, 0.5])
    with pytest.raises(rr.InputError, match="two or more"):
        rr.fit_quantiles("y ~ x", table(), q=0.5).equal_slopes_test()
    with pytest.raises(rr.InputError, match="needs a model with an intercept"):
        rr.fit_quantiles("y ~ 0 + x", table()).equal_slopes_test("rank")
    with pytest.raises(rr.InputError, match="exactly on the fit"):
        rr.fit_quantiles("y ~ x", table().eval("y = 0.1 + 0.3 * x")).equal_slopes_test()


def test_figures():
    fits = rr.fit_quantiles("y ~ x + f", table().replace("b", "$b$"), q=Q)
    ax = Figure().subplots()
    assert fits.plot(ax, n_resamples=99) is ax
    panels, result = ax.figure.axes, fits.infer(n_resamples=99)
    assert [panel.get_title() for panel in panels] == [n.replace("$", r"\$") for n in fits.names]
    assert_array_equal(panels[1].lines[0].get_xydata(), np.c_[Q, fits.coef[:, 1]][[1, 2, 0]])
    band = panels[1].collections[0].get_paths()[0].vertices[:, 1]
    assert set(band) == {*result.ci_low[1::4], *result.ci_high[1::4]}
    assert fits.plot(Figure().subplots(), names="x", n_resamples=99).get_title() == "x"
    lines = rr.fit_quantiles("y ~ x", table(), q=Q).plot(Figure().subplots(), kind="lines")
    assert [text.get_text() for text in lines.get_legend().get_texts()] == ["0.75", "0.5", "0.1"]


@pytest.mark.parametrize("q", [0.01, 0.99])
def test_the_default_test_needs_two_rows_beyond_the_quantile(q):
    few, draws = table(199), {"n_resamples": 99, "rng": 1}
    one, several = (
        rr.fit("y ~ x", few, estimator=rr.Quantile(q)),
        rr.fit_quantiles("y ~ x", few, q=[0.4, q, 0.5]),
    )
    for call in (one.infer, one.summary, several.infer):
        with pytest.raises(
            rr.InputError, match=f"{q} quantile needs at least 200, and there are 199"
        ):
            call()
    assert np.isfinite(one.infer("bootstrap", **draws).pvalue).all()
    assert np.isfinite(rr.fit_quantiles("y ~ x", table(200), q=q).infer(**draws).pvalue).all()
    ax = several.plot(Figure().subplots(), names="x", **draws)
    assert len(ax.lines[0].get_xdata()) == 3
    assert set(ax.collections[0].get_paths()[0].vertices[:, 0]) == {0.4, 0.5}


def test_reversing_the_outcome_does_not_change_the_test_of_equal_slopes():
    rng = np.random.default_rng(57)
    x, f, y = rng.normal(size=100), rng.choice(list("abcd"), 100), rng.normal(size=100)
    fits = [rr.fit_quantiles("y ~ x + f", {"x": x, "f": f, "y": own}) for own in (y, -y)]
    first, second = (each.equal_slopes_test().pvalue[0] for each in fits)
    assert first == pytest.approx(second, rel=0.05)


@pytest.mark.filterwarnings("ignore::robreg_core.TiesWarning")
def test_a_floor_that_holds_the_median_keeps_the_level_of_equal_slopes():
    rng, rejected = np.random.default_rng(3), 0
    for _ in range(200):
        x, y = rng.normal(size=(4000, 3)), np.maximum(rng.normal(size=4000), 0)
        rejected += rr.fit_quantiles(x, y).equal_slopes_test().pvalue[0] <= 0.05
    assert rejected <= 18


@pytest.mark.filterwarnings("ignore::robreg_core.RobregWarning")
def test_the_quantiles_of_a_yes_no_outcome_have_no_slopes_to_compare():
    x, y = np.random.default_rng(4).normal(size=(2, 200))
    with pytest.raises(rr.InputError, match="only two values"):
        rr.fit_quantiles(x, y > 0.5).equal_slopes_test()
