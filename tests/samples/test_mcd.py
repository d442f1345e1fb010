import itertools

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import chi2

import robreg_core as rr


def cloud(n, p, seed=0, bad=0.0, shift=10):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(n, p))
    values[: int(bad * n)] += shift
    return values


def log_determinant(rows):
    return np.linalg.slogdet(np.atleast_2d(np.cov(rows.T)))[1]


def widening(share, p):
    return share / chi2.cdf(chi2.ppf(share, p), p + 2)


def squared_distances(values, centre, matrix):
    return ((values - centre) * np.linalg.solve(matrix, (values - centre).T).T).sum(axis=1)


@pytest.mark.parametrize(("p", "h"), [(1, None), (1, 10), (2, None), (2, 11), (3, None), (3, 13)])
@pytest.mark.parametrize("decimals", [0, 6])
def test_it_is_the_best_of_all_subsets(p, h, decimals):
    values = (4 * cloud(13, p, seed=p, bad=0.2)).round(decimals)
    values[-1] = values[-2]
    subsets = itertools.combinations(range(13), h or (14 + p) // 2)
    least = min(log_determinant(values[list(rows)]) for rows in subsets)
    assert rr.mcd(values, h).objective == pytest.approx(least, abs=1e-9)


@pytest.mark.parametrize(("n", "p"), [(90, 1), (90, 3), (1500, 4), (9000, 2), (300, 14)])
def test_every_field_follows_from_the_best_rows(n, p):
    values = cloud(n, p, bad=0.3) @ np.triu(np.ones((p, p))) * 3e4 + 1e7
    result, h = rr.mcd(values), (n + p + 1) // 2
    best = values[np.argsort(result.raw_distances)[:h]]
    assert result.objective == pytest.approx(log_determinant(best), abs=1e-8)
    assert result.outliers[: int(0.3 * n)].all()
    assert_array_equal(result.outliers, result.raw_distances > chi2.ppf(0.975, p))
    for prefix, rows, share in ("raw_", best, h / n), ("", values[~result.outliers], 0.975):
        centre, matrix = rows.mean(axis=0), widening(share, p) * np.atleast_2d(np.cov(rows.T))
        assert_allclose(getattr(result, prefix + "location"), centre, rtol=1e-12)
        assert_allclose(getattr(result, prefix + "scatter"), matrix, rtol=1e-9)
        distances = squared_distances(values, centre, matrix)
        assert_allclose(getattr(result, prefix + "distances"), distances, rtol=1e-7)


def test_no_swap_of_two_rows_lowers_the_determinant():
    values = cloud(40, 4)
    result = rr.mcd(values)
    inside, outside = np.split(values[np.argsort(result.raw_distances)], [22])
    for i, row in itertools.product(range(22), outside):
        swapped = np.vstack([np.delete(inside, i, axis=0), row])
        assert log_determinant(swapped) > result.objective - 1e-6


@pytest.mark.parametrize("n", [100, 6000])
@pytest.mark.parametrize("code", [999, 1e12, 1e200])
def test_a_missing_value_code_in_many_rows_is_no_exact_fit(n, code):
    values = cloud(n, 3)
    values[: n // 4] = code
    result = rr.mcd(values)
    assert result.outliers[: n // 4].all()
    assert_allclose(result.scatter, np.eye(3), atol=0.5)


def test_rows_keep_their_places_and_the_rule_agrees():
    table = pd.DataFrame(cloud(60, 2, bad=0.1), columns=["u", "v"])
    table.loc[3, "v"] = np.nan
    result = rr.mcd(table)
    assert (result.names, result.n_dropped) == (("u", "v"), 1)
    assert_array_equal(np.flatnonzero(rr.outliers(table, rule="mcd")), result.rows[result.outliers])


def test_h_as_a_fraction():
    values = cloud(41, 2)
    for fraction, count in (0.5, 22), (0.75, 31), (1.0, 41):
        assert rr.mcd(values, fraction).objective == rr.mcd(values, count).objective
    assert_allclose(rr.mcd(values, 41).raw_scatter, np.cov(values.T))


@pytest.mark.parametrize("n", [50, 5000])
def test_a_singular_estimate_is_refused_with_its_cause(n):
    u, v, noise = cloud(n, 3).T
    few = np.arange(n) % 4 == 0
    causes = {
        "'w' has one value in": few * 1.0,
        "'w' is collinear": u - v,
        "rows lie on one plane": u - v + few * noise,
    }
    for message, w in causes.items():
        with pytest.raises(rr.InputError, match=message):
            rr.mcd({"u": u, "v": v, "w": w})


@pytest.mark.parametrize("h", [9, 21, 0.4, 1.5, True, "half"])
def test_h_out_of_range(h):
    with pytest.raises(rr.InputError, match="h, as a"):
        rr.mcd(cloud(20, 2), h)


@pytest.mark.parametrize("estimate", [rr.mcd, rr.sn_covariance])
def test_figures(estimate):
    result = estimate(pd.DataFrame(cloud(60, 2, bad=0.1), columns=["$u$", "v"]))
    ax = result.plot(Figure().subplots())
    assert ax.get_xlabel() == r"\$u\$"
    ellipse = ax.lines[2].get_xydata()
    assert_allclose(squared_distances(ellipse, result.location, result.scatter), chi2.ppf(0.975, 2))
    crosses = result.plot(Figure().subplots(), kind="distances").lines[1]
    assert_array_equal(crosses.get_xdata(), result.rows[result.outliers])


def test_it_prints_as_a_table_of_the_variables():
    covariance = rr.mcd(rr.datasets.load("stars"))
    *_, header, first, _, _, note = repr(covariance).splitlines()
    assert header.split() == ["location", "log_Te", "log_light"]
    expected = [covariance.location[0], *covariance.scatter[0]]
    assert [*map(float, first.split()[1:])] == pytest.approx(expected, rel=1e-3)
    assert note == f"47 rows used. Outliers: {covariance.outliers.sum()}."


@pytest.mark.parametrize("seed", range(5))
def test_a_rating_s_commonest_value_does_not_take_over(seed):
    rng = np.random.default_rng(seed)
    rating = rng.permutation(np.arange(5).repeat([40, 90, 190, 470, 210]))
    found = rr.mcd(np.c_[rng.normal(size=(1000, 2)), rating])
    assert found.outliers.mean() < 0.09
    assert found.scatter[2, 2] > 0.6 * rating.var()
