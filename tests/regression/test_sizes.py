"""Limits are checked before the work, and nothing by default grows faster than its input."""

import tracemalloc

import numpy as np
import pytest

import robreg_core as rr


@pytest.mark.parametrize(
    ("procedure", "options"),
    [
        (rr.compare_slopes, {"n_resamples": 10**7}),
        (rr.equal_lines_test, {"n_resamples": 10**7}),
        (rr.compare_lines, {"n_resamples": 10**5, "at": np.zeros((10_000, 30))}),
    ],
)
def test_too_many_replicates_are_refused_before_any_fit(procedure, options):
    rng, fits = np.random.default_rng(0), []
    x, y = rng.normal(size=(400, 30)), rng.normal(size=400)
    with pytest.raises(rr.InputError, match="limit"):
        procedure(x, y, group=[0, 1] * 200, estimator=lambda *data: fits.append(data), **options)
    assert not fits


def test_points_count_as_estimates():
    x, y = np.random.default_rng(0).normal(size=(2, 60))
    at = np.linspace(-1, 1, 10_000)
    with pytest.raises(rr.InputError, match="limit"):
        rr.fit(x, y).infer_at(at, n_resamples=10**5)
    with pytest.raises(rr.InputError, match="limit"):
        rr.ancova(x, y, group=[0, 1] * 30, at=at, method="bootstrap_t", n_resamples=10**5)


def test_ancova_keeps_no_neighbourhood_that_it_does_not_resample():
    x, y = np.random.default_rng(0).normal(size=(2, 40_000))
    arm = np.arange(40_000) % 2
    rr.ancova(x, y, group=arm, at=[0])  # loads what it needs
    tracemalloc.start()
    try:
        rr.ancova(x, y, group=arm, at=np.linspace(-1, 1, 300), span=1)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 20e6


@pytest.mark.parametrize("rows", [2000, 150_000])
def test_a_large_fit_prints_a_lower_bound_on_its_leverage_points(rows):
    rng = np.random.default_rng(0)
    x = rng.uniform(size=(rows, 3))
    x[:7] += 20
    assert "At least 7 rows are leverage" in str(rr.fit(x, rng.normal(size=rows), estimator="ols"))
