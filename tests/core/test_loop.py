"""The resampling loop: seeds, threads, forks and interruption."""

import _thread
import multiprocessing
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import stats

import robreg_core as rr
from robreg_core import _core

RNG = np.random.default_rng(0)
X, Y = RNG.normal(size=(120, 1)), RNG.normal(size=120)


def replicates(estimator="mm", workers=2, n_resamples=600):
    """A job long enough for the loop to start its threads."""
    options = {"estimator": estimator, "n_resamples": n_resamples, "workers": workers}
    return rr.compare_slopes(X, Y, group=np.arange(120) % 2, rng=7, **options).replicates


@pytest.mark.parametrize(
    ("estimator", "n_resamples"), [("mm", 600), ("theil_sen", 50_000), ("quantile", 10_000)]
)
def test_a_seed_gives_the_same_bits_on_any_number_of_threads(estimator, n_resamples):
    one = replicates(estimator, 1, n_resamples)
    for workers in (2, 5):
        np.testing.assert_array_equal(replicates(estimator, workers, n_resamples), one)
    np.testing.assert_array_equal(replicates(estimator, 1, 21), one[:21])


def test_the_stream_is_the_same_on_every_platform():
    assert _core.resample_rows(10, 1, 2, 1).tolist() == [0, 3, 4, 5, 5, 6, 7, 8, 8, 9]


def test_rows_are_drawn_uniformly_and_groups_independently():
    first, second = (
        np.array([np.bincount(_core.resample_rows(7, 1, b, g), minlength=7) for b in range(3000)])
        for g in (0, 1)
    )
    assert stats.chisquare(first.sum(axis=0)).pvalue > 0.01
    assert first.var() == pytest.approx(6 / 7, rel=0.05)
    assert abs(np.corrcoef(first.ravel(), second.ravel())[0, 1]) < 0.03


@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork on this platform")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_pool_works_after_the_parent_has_used_threads():
    before = replicates()
    with multiprocessing.get_context("fork").Pool(2) as pool:
        children = pool.map_async(replicates, ["mm", "mm"]).get(timeout=120)
    for result in [*children, replicates()]:
        np.testing.assert_array_equal(result, before)


def test_several_python_threads_at_once():
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(replicates, ["mm", "lts"] * 2))
    np.testing.assert_array_equal(results[:2], results[2:])
    np.testing.assert_array_equal(results[0], replicates())


@pytest.mark.parametrize("workers", [1, 2])
def test_ctrl_c_stops_a_job_of_many_hours(workers, request):
    # A process that was started in the background ignores Ctrl-C.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, previous))
    x = RNG.normal(size=(30_000, 4))
    prepared = _core.prepare_fit(
        _core.Estimator("sn_cov"), _core.Data(x, x[:, 0] + RNG.normal(size=len(x)))
    )
    # The timer can only fire because the loop has released the GIL.
    threading.Timer(0.2, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        _core.resample([prepared], 9999, 1, workers=workers)


@pytest.mark.parametrize("workers", [1, 2])
def test_progress_rises_and_its_exception_ends_the_job(workers):
    shares = []

    def progress(share):
        shares.append(share)
        if len(shares) == 3:
            raise TimeoutError

    prepared = _core.prepare_fit(_core.Estimator("mm"), _core.Data(X, Y))
    with pytest.raises(TimeoutError):
        _core.resample([prepared], 5_000_000, 1, workers=workers, progress=progress)
    assert 0 < shares[0] <= shares[1] <= shares[2] < 1


def test_a_python_function_stays_on_the_calling_thread():
    threads = set()

    def least_squares(x, y):
        threads.add(threading.get_ident())
        return np.polyfit(x[:, 0], y, 1)[::-1]

    options = {"group": np.arange(120) % 2, "rng": 7, "n_resamples": 600, "method": "bootstrap"}
    np.testing.assert_allclose(
        rr.compare_slopes(X, Y, estimator=least_squares, workers=2, **options).replicates,
        rr.compare_slopes(X, Y, estimator="ols", **options).replicates,
        atol=1e-12,
    )
    assert threads == {threading.get_ident()}
