import numpy as np
import pytest
from scipy import stats

import robreg_core as rr
from robreg_core import simulate as sim


def gh_quantile(q, g, h):
    z = stats.norm.ppf(q)
    return np.expm1(g * z) / g * np.exp(h * z**2 / 2)


def test_g_and_h_has_its_quantiles():
    q = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
    values = sim.GH(0.5, 0.2)(np.random.default_rng(1), 100_000)
    assert (values[:, None] <= gh_quantile(q, 0.5, 0.2)).mean(axis=0) == pytest.approx(q, abs=0.005)


@pytest.mark.parametrize(
    ("source", "cdf"),
    [
        (sim.GH(0, 0), stats.norm.cdf),
        (sim.Normal(2, 3), stats.norm(2, 3).cdf),
        (sim.T(3), stats.t(3).cdf),
        (
            sim.ContaminatedNormal(),
            lambda v: 0.9 * stats.norm.cdf(v) + 0.1 * stats.norm.cdf(v / 10),
        ),
        (stats.expon(), stats.expon.cdf),
    ],
)
@pytest.mark.parametrize("dependence", [None, 0.6])
def test_errors_follow_their_distribution(source, cdf, dependence):
    y = sim.Design((5000, 5000), (0,), error=source, dependence=dependence).sample(1).y
    assert stats.kstest(y[5000:], cdf).pvalue > 0.001


def test_each_group_has_its_own_line_and_spread():
    design = sim.Design(
        (4, 6),
        ((1, 2, 3), (0, -1, 0)),
        error=lambda rng, size: np.ones(size),
        heteroscedastic=(True, lambda x: x[:, 1] ** 2),
        scale=(1, 5),
    )
    x, y, group, subject = design.sample(0)
    assert group.tolist() == [1] * 4 + [2] * 6
    assert subject is None
    assert y[:4] == pytest.approx(1 + x[:4] @ [2, 3] + np.abs(x[:4, 0]) + 1)
    assert y[4:] == pytest.approx(-x[4:, 0] + 5 * x[4:, 1] ** 2)


def test_contamination_moves_the_stated_share():
    far = sim.Normal(100, 0)

    def sample(**where):
        return sim.Design(
            20, (0, 2), scale=0, contamination=sim.Contamination(0.1, **where)
        ).sample(0)

    good, vertical, cluster = sample(x=far), sample(error=far), sample(x=far, y=far)
    assert (good.x == 100).sum() == 2
    assert good.y == pytest.approx(2 * good.x)
    assert vertical.y - 2 * vertical.x == pytest.approx([100] * 2 + [0] * 18)
    assert ((cluster.x == 100) & (cluster.y == 100)).sum() == 2


def test_dependent_groups_are_correlated_by_subject():
    x, y, _, subject = sim.Design((4000, 4000), dependence=0.7).sample(0)
    assert subject[:4000].tolist() == subject[4000:].tolist()
    assert np.corrcoef(y[:4000], y[4000:])[0, 1] == pytest.approx(0.7, abs=0.03)
    assert np.corrcoef(x[:4000], x[4000:])[0, 1] == pytest.approx(0.7, abs=0.03)
    assert abs(np.corrcoef(x, y)[0, 1]) < 0.05


def test_one_size_keeps_the_number_of_groups():
    assert sim.Design((10, 20)).replace(n=30).sizes == (30, 30)
    assert sim.Design(10, ((0,), (1,), (2,))).sizes == (10, 10, 10)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: sim.GH(0, -1), "h must"),
        (lambda: sim.Design(50, error=sim.GH(1e300)).sample(1), "infinite"),
        (lambda: sim.T(0), "df must"),
        (lambda: sim.Design(10.5), "n must be an integer"),
        (lambda: sim.Design((10, 10, 10), ((0, 1), (0, 1))), "3 groups but coef has 2"),
        (lambda: sim.Design((10, 10), ((0, 1), (0,))), "equally long"),
        (lambda: sim.Design(10, error="normal"), "error must be a distribution"),
        (lambda: sim.Design(10, error=sim.GH), "error must be a distribution"),
        (lambda: sim.Design((10, 10), scale=(1, 2, 3)), "scale has 3 entries"),
        (lambda: sim.Design(10, (0,), heteroscedastic=True), "need a predictor"),
        (lambda: sim.Design((10, 12), dependence=0.5), "one size"),
        (lambda: sim.Design(10, contamination=0.1), "Contamination"),
        (lambda: sim.Contamination(0.1), "needs a distribution"),
        (lambda: sim.Design(10, heteroscedastic=lambda x: x[:3]).sample(), "each of the 10 rows"),
        (lambda: sim.Design(10, x=lambda rng, size: 1.0).sample(), "asked for 10 values"),
    ],
)
def test_bad_designs_are_refused(make, message):
    with pytest.raises(rr.InputError, match=message):
        make()


def test_an_array_without_dimensions_is_refused_by_name():
    with pytest.raises(rr.InputError, match="scale must be a number"):
        sim.Design(10, scale=np.array(2.0))
