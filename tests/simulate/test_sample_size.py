import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.special import ndtr, ndtri

import robreg_core as rr
from robreg_core import simulate as sim


def z_test(a, b):
    return {"pvalue": 2 * ndtr(-abs(a.mean() - b.mean()) / np.sqrt(1 / len(a) + 1 / len(b)))}


@pytest.mark.parametrize(("start", "power"), [((10, 20), 0.8), ((400, 800), 0.5)])
def test_the_size_is_the_one_theory_gives(start, power):
    design = sim.Design(start, ((0.5,), (0,)))
    found = sim.sample_size(design, z_test, power=power, rng=1, workers=1)
    exact = 1.5 * ((ndtri(0.975) + ndtri(power)) / 0.5) ** 2
    assert abs(found.n - exact) < 1 + 3 * found.n_se < 0.2 * exact
    assert found.sizes == (found.n, 2 * found.n)
    theory = ndtr(0.5 * np.sqrt(found.curve_n / 1.5) - ndtri(0.975))
    assert found.curve_power == pytest.approx(theory, abs=0.05)


def test_the_slope_is_the_default_row_and_the_curve_is_shown():
    design = sim.Design((30, 30), ((5, 1), (0, 0)))
    options = {"estimator": "ols", "n_replications": 100, "rng": 1, "workers": 1}
    found = sim.sample_size(design, rr.compare_slopes, **options)
    assert 17 <= found.n <= 32
    assert f"n = {found.n}, {found.n}" in str(found)
    curve = found.plot(Figure().add_subplot()).containers[0].lines[0]
    assert list(curve.get_ydata()) == found.to_frame()["power"].tolist()


def test_an_overwhelming_effect_gives_the_smallest_size():
    design = sim.Design(30, ((9,), (0,)))
    assert sim.sample_size(design, z_test, n_min=7, n_replications=50, rng=1).n == 7


@pytest.mark.parametrize(
    ("coef", "procedure", "options", "message"),
    [
        (((0.05,), (0,)), z_test, {"n_max": 100}, "at n_max=100"),
        (((1,), (0,)), z_test, {"power": 80}, "power must"),
        (((1,), (0,)), z_test, {"power": 0.01}, "above the level"),
        (((1, 0), (0, 0)), rr.compare_slopes, {"estimator": "ols"}, "no effect"),
        (((0, 1, 1), (0, 0, 0)), rr.compare_slopes, {"estimator": "ols"}, "which test counts"),
        ((0, 1), rr.fit, {"estimator": "ols"}, "no p-value"),
    ],
)
def test_hopeless_searches_are_refused(coef, procedure, options, message):
    with pytest.raises(rr.InputError, match=message):
        sim.sample_size(sim.Design(30, coef), procedure, rng=1, workers=1, **options)


def test_a_clustered_study_needs_what_the_design_effect_says():
    def on_cluster_means(a, b, cluster):
        means = [np.bincount(ids - ids[0], y) / 8 for y, ids in zip((a, b), cluster, strict=True)]
        sd = np.sqrt(0.2 + 0.8 / 8)
        return z_test(*(each / sd for each in means))

    design = sim.Design(10, ((0.4,), (0,)), clusters=sim.Clusters(8, icc=0.2))
    found = sim.sample_size(design, on_cluster_means, n_replications=400, rng=1, workers=1)
    rows = 2 * ((ndtri(0.975) + ndtri(0.8)) / 0.4) ** 2
    assert abs(found.n - rows * (1 + 7 * 0.2) / 8) < 1 + 3 * found.n_se < 6
    assert f"n = {found.n}, {found.n} clusters" in str(found)
    with pytest.raises(rr.InputError, match="no parameter `cluster`"):
        sim.sample_size(design, z_test)


def test_a_contrast_of_levels_given_as_an_interval():
    def high_minus_low(formula, data):
        high, low = (data["y"][data["dose"] == level] for level in ("high", "low"))
        margin = ndtri(0.975) * np.sqrt(1 / len(high) + 1 / len(low))
        difference = high.mean() - low.mean()
        return {"ci_low": difference - margin, "ci_high": difference + margin}

    design = sim.Design(60, (0,), factors={"dose": {"none": 0, "low": 1, "high": 1.8}})
    found = sim.sample_size(design, high_minus_low, n_replications=300, rng=1, workers=1)
    assert abs(found.n - 6 * ((ndtri(0.975) + ndtri(0.8)) / 0.8) ** 2) < 2 + 3 * found.n_se < 15


def test_a_contrast_is_not_taken_for_a_coefficient_and_is_found_by_its_label():
    def contrasts(x, y):
        pvalues = {"at 1": 2 * ndtr(-abs((y - x + 0.5).sum()) / np.sqrt(len(y))), "at 0": 1.0}
        labels = sorted(pvalues, reverse=len(x) == 30)
        return {"labels": labels, "pvalue": [pvalues[label] for label in labels]}

    found = sim.sample_size(sim.Design(30, (0, 1)), contrasts, row="at 1", rng=1, workers=1)
    assert abs(found.n - ((ndtri(0.975) + ndtri(0.8)) / 0.5) ** 2) < 1 + 3 * found.n_se < 5


def test_the_search_stops_at_a_row_for_each_level():
    design = sim.Design(30, (0,), factors={"site": dict.fromkeys("abcdefgh", 0)})
    assert sim.sample_size(design, lambda formula, data: {"pvalue": 0}, n_replications=20).n == 8


def test_a_function_of_a_formula_must_take_the_clusters_too():
    arms = sim.Factor({"placebo": 0, "drug": 0.5}, by_cluster=True)
    design = sim.Design(n=20, coef=(0,), clusters=sim.Clusters(10, 0.2), factors={"arm": arms})
    with pytest.raises(rr.InputError, match="no parameter `cluster`"):
        sim.sample_size(design, lambda formula, data: rr.fit(formula, data).infer())


def test_alpha_is_refused_where_only_an_interval_decides():
    def interval(a, b):
        result = rr.yuen(a, b)
        return {"ci_low": result.ci_low, "ci_high": result.ci_high}

    with pytest.raises(rr.InputError, match="alpha has no effect"):
        sim.sample_size(sim.Design(n=30, coef=((0,), (1,))), interval, alpha=0.01, workers=1)
