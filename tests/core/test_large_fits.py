import numpy as np
import pytest

import robreg_core as rr
from robreg_core import _core

RNG = np.random.default_rng(0)
X = np.c_[RNG.normal(size=(40_001, 2)), RNG.integers(2, size=40_001)]
Y = X @ [1, 2, 3] + RNG.standard_t(3, 40_001)


@pytest.mark.parametrize("name", ["mm", "huber", "ols", "rank", "quantile", "theil_sen"])
@pytest.mark.parametrize("p", [1, 3])
def test_threads_change_no_bit_of_a_fit(name, p):
    one, *others = (_core.fit(_core.Estimator(name), _core.Data(X[:, :p], Y), w) for w in (1, 2, 3))
    assert one.coef[1] == pytest.approx(1, abs=0.05)
    for other in others:
        np.testing.assert_array_equal(other.residuals, one.residuals)
        assert (other.scale, other.objective) == (one.scale, one.objective)


def test_blocks_add_up_to_least_squares():
    expected = np.linalg.lstsq(np.c_[np.ones(len(Y)), X], Y, rcond=None)[0]
    np.testing.assert_allclose(rr.fit(X, Y, estimator="ols").coef, expected, rtol=1e-9)


@pytest.mark.parametrize("name", ["huber", "theil_sen"])
def test_repeated_rows_in_any_order_equal_their_frequencies(name):
    counts = RNG.integers(1, 4, len(Y))
    rows = RNG.permutation(np.arange(len(Y)).repeat(counts))
    counted = rr.fit(X[:, 0], Y, estimator=name, weights=counts, weight_type="frequency")
    repeated = rr.fit(X[rows, 0], Y[rows], estimator=name)
    np.testing.assert_allclose(repeated.coef, counted.coef, rtol=1e-7)


@pytest.mark.parametrize("zeros", [0, 19_000, 19_999, 20_000, 20_001, 21_000, 39_000])
@pytest.mark.parametrize("ones", [0, 1, 1000])
def test_the_median_of_many_tied_values(zeros, ones):
    values = RNG.permutation(np.repeat([0.0, 1, 2], [zeros, ones, 40_000 - zeros - ones]))
    assert _core.summarize("median", values) == [np.median(values)]


def test_the_first_bad_column_is_named_on_any_threads():
    x = X * 1e-200
    x[0, 1:] = 1e200
    for workers in (1, 2):
        with pytest.raises(rr.InputError, match="values of 'b' span"):
            _core.fit(_core.Estimator("ols"), _core.Data(x, Y, ["a", "b", "c"]), workers)
