import itertools
import sys
import threading
import time

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import robreg_core as rr
from robreg_core import _core, _progress
from robreg_core._inference import RowSampler, resample
from robreg_core._input import check_resampling
from robreg_core.errors import ResamplingWarning

OPTIONS = check_resampling(**{"n_resamples": 200, "rng": 1, "workers": None, "progress": None})
ROWS = RowSampler([np.arange(5)] * 2)


def failing_every(period):
    calls = itertools.count(1)
    return _core.prepare_function(
        lambda _: np.array([1.0 if next(calls) % period else np.nan]), 5, 1
    )


def test_a_failure_in_one_group_counts_for_all():
    (first, second), record = resample([failing_every(100), failing_every(10**6)], OPTIONS, ROWS)
    assert record.n_failed == 2
    assert_array_equal(first, second)


def test_many_failures_warn_at_the_callers_line():
    with pytest.warns(ResamplingWarning, match="20 of 200") as caught:
        resample([failing_every(10)], OPTIONS, ROWS)
    assert caught[0].filename == __file__


def test_mostly_failures_are_refused():
    with pytest.raises(rr.InputError, match="200 of 200"):
        resample([failing_every(1)], OPTIONS, ROWS)


def test_rows_are_not_offered_where_none_were_drawn():
    _, record = resample(
        [_core.prepare_column_sums(np.ones((5, 1)))], OPTIONS, _core.sign_sampler(5)
    )
    with pytest.raises(rr.InputError, match="does not resample rows"):
        record.resample_rows(0)


@pytest.mark.parametrize(("forced", "shown"), [(True, True), (False, False)])
def test_the_bar_stays_out_of_logs_unless_forced(forced, shown, capsys, monkeypatch):
    monkeypatch.setattr(_progress, "_QUIET_SECONDS", 0)
    bar = _progress.ProgressBar(10, forced)
    bar(0.5)
    bar.close()
    assert ("5/10" in capsys.readouterr().err) == shown


def test_a_long_call_without_a_bar_shows_its_time(monkeypatch, capsys):
    def slow(x, y):
        time.sleep(0.12)
        return [0.0, 1.0]

    monkeypatch.setattr(_progress, "_QUIET_SECONDS", 0)
    monkeypatch.setitem(sys.modules, "ipykernel", sys)
    x, y = np.random.default_rng(0).normal(size=(2, 60_000))
    rr.fit(x, y, estimator=slow)
    assert "Computing: 00:00" in capsys.readouterr().err
    with _progress.elapsed_time_as(False):
        rr.fit(x, y, estimator=slow)
    assert not capsys.readouterr().err


def test_many_short_fits_show_their_share(monkeypatch, capsys):
    monkeypatch.setattr(_progress, "_QUIET_SECONDS", 0)
    monkeypatch.setitem(sys.modules, "ipykernel", sys)
    x, y = np.random.default_rng(0).normal(size=(2, 90))
    options = {"group": np.arange(90) % 3, "estimator": "ols"}
    rr.equal_lines_test(x, y, **options)
    assert "1/3" in capsys.readouterr().err
    rr.equal_lines_test(x, y, progress=False, **options)
    assert not capsys.readouterr().err


def test_a_bar_does_not_wait_for_a_lock_that_an_interrupt_left_held():
    from tqdm import tqdm

    def draw():
        with _progress.progress_bar(10, True) as bar:
            bar(0.5)

    thread = threading.Thread(target=draw, daemon=True)
    with tqdm.get_lock():
        thread.start()
        thread.join(10)
        assert not thread.is_alive()
