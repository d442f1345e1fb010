"""Long calls in a process that is ending, or has no terminal."""

import sys
import time

import numpy as np
import pytest

import robreg_core as rr

LONG = "method='bootstrap', n_resamples=10**6"
CALLS = {
    "one thread": f"rr.fit(x, y, estimator='mm').infer({LONG}, workers=1, progress=False)",
    "two threads": f"rr.fit(x, y, estimator='mm').infer({LONG}, workers=2, progress=False)",
    "progress bar": f"rr.fit(x, y, estimator='mm').infer({LONG}, workers=1, progress=True)",
    "own estimator": f"rr.fit(x, y, estimator=slow(lambda x, y: [0, 1])).infer({LONG})",
    "own statistic": "rr.location_test(y, statistic=slow(rr.trimmed_mean), n_resamples=10**6)",
    "short calls": "rr.fit(x, y, estimator='mm')",
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_python_exits_while_a_daemon_thread_computes(run_script, call):
    printed = run_script(f"""
        import threading

        class SlowToClose:
            def __del__(self, sleep=time.sleep):
                sleep(0.4)

        def slow(function):
            return lambda *arguments: time.sleep(0.01) or function(*arguments)

        def work():
            while True:
                {call}

        sys.resource = SlowToClose()  # The thread meets an interpreter that is shutting down.
        x, y = np.random.default_rng(0).normal(size=(2, 200))
        rr.fit(x, y, estimator="mm").infer("bootstrap", n_resamples=99, progress=True)
        thread = threading.Thread(target=work, daemon=True)
        thread.start()
        time.sleep(0.3)
        print(thread.is_alive())
    """)
    assert printed == "True\n"


def test_there_is_no_bar_without_stderr(monkeypatch):
    monkeypatch.setattr(sys, "stderr", None)

    def slow_mean(values):
        time.sleep(0.002)  # The bar is first called after a tenth of a second.
        return np.mean(values)

    y = np.arange(30.0)
    assert rr.location_test(y, statistic=slow_mean, n_resamples=99, progress=True).n_failed == 0
