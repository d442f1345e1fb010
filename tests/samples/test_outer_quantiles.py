import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import robreg_core as rr

A, B = np.random.default_rng(1).normal(size=(2, 60))


@pytest.mark.parametrize(("sizes", "q"), [((20, 20), 0.9), ((20, 100), 0.1), ((40, 200), 0.95)])
def test_level_and_power(sizes, q):
    rng = np.random.default_rng(2)

    def rejects(shift):
        a, b = (rng.standard_t(5, n) for n in sizes)
        return rr.compare_quantiles(a + shift, b, q=q, n_resamples=199, rng=rng).pvalue[0] <= 0.05

    assert np.mean([rejects(0) for _ in range(1000)]) <= 0.075
    assert np.mean([rejects(4) for _ in range(50)]) >= 0.8


def test_one_samples_interval_covers_its_decile():
    samples = np.random.default_rng(3).uniform(size=(500, 20))
    options = {"statistic": "harrell_davis", "q": 0.9, "null": 0.9, "n_resamples": 199, "rng": 1}
    assert np.mean([rr.location_test(a, **options).pvalue[0] <= 0.05 for a in samples]) <= 0.075


@pytest.mark.parametrize("q", [0.1, 0.9])
def test_a_replicate_is_the_quantile_with_the_extreme_moved_out(q):
    sign = np.sign(q - 0.5)
    a = sign * np.r_[np.arange(16.0), 16, 17, 19, 24]
    result = rr.location_test(a, statistic="harrell_davis", q=q, n_resamples=50, rng=1)
    assert_allclose(result.estimate, rr.harrell_davis(a, q=q))
    a[-1] += sign * (1 + 2 + 4 + 9) / 4
    again = [rr.harrell_davis(a[result.resample_rows(b)[0]], q=q) for b in range(50)]
    assert_allclose(result.replicates[:, 0], again)


@pytest.mark.parametrize("paired", [False, True])
def test_only_quantiles_with_few_values_beyond_change(paired):
    ours, published = (
        rr.compare_quantiles(A[:30], B[:30], paired=paired, tail_correction=flag, rng=1)
        for flag in (True, False)
    )
    assert_array_equal(ours.estimate, published.estimate)
    assert_array_equal(ours.replicates[:, 1:4], published.replicates[:, 1:4])
    assert (ours.se > published.se)[[0, 4]].all()


@pytest.mark.parametrize(("size", "q", "needed"), [(19, 0.9, 20), (30, [0.5, 0.05], 40)])
def test_too_small_a_group_is_refused_with_the_size_needed(size, q, needed):
    with pytest.raises(rr.InputError, match=f"at least {needed}, and there are {size}"):
        rr.compare_quantiles(A[:size], B, q=q)
    assert np.isfinite(rr.compare_quantiles(A[:needed], B, q=q).pvalue).all()


@pytest.mark.parametrize("call", [rr.location_test, lambda a, **k: rr.compare_locations(a, B, **k)])
def test_the_other_calls_refuse_alike(call):
    with pytest.raises(rr.InputError, match="at least 200"):
        call(A, statistic="harrell_davis", q=0.99)


def test_the_default_quantiles_suit_the_groups():
    assert len(rr.compare_quantiles(A[:20], B[:20])) == 5
    with pytest.warns(rr.SmallSampleWarning, match="0.9 need 20"):
        result = rr.compare_quantiles(A[:12], B)
    assert list(result.labels) == ["q = 0.25", "q = 0.5", "q = 0.75"]
    assert "left out" in str(result)
