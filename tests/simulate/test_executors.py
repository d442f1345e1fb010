import multiprocessing
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
from distributed import Client, LocalCluster

import robreg_core as rr
from robreg_core import simulate as sim

DESIGN = sim.Design((20, 25), ((0, 1), (0, 0)), heteroscedastic=lambda x: 1 + x**2)


def slopes(x, y, group):
    return rr.compare_slopes(x, y, group=group, n_resamples=99)


def assert_same(study, other):
    assert study.labels == other.labels
    assert study.outcomes.keys() == other.outcomes.keys()
    for name, values in study.outcomes.items():
        np.testing.assert_array_equal(values, other.outcomes[name])


@pytest.mark.parametrize(
    "make",
    [
        lambda: ThreadPoolExecutor(3),
        lambda: ProcessPoolExecutor(2, multiprocessing.get_context("spawn")),
    ],
)
def test_any_executor_gives_the_serial_result(make):
    with make() as executor:
        study = sim.run(DESIGN, slopes, n_replications=150, rng=1, executor=executor)
    assert_same(study, sim.run(DESIGN, slopes, n_replications=150, rng=1, workers=1))


def test_a_script_without_a_main_guard_runs_a_lambda_in_single_threaded_workers(tmp_path):
    script = tmp_path / "study.py"
    script.write_text(
        "import os, time\n"
        "from robreg_core import simulate as sim\n"
        "where = lambda a: time.sleep(0.02) or (os.getpid(), os.getenv('OMP_NUM_THREADS', 0))\n"
        "study = sim.run(sim.Design(5, (0,)), where, n_replications=60, workers=2)\n"
        "pid, threads = study.outcomes['estimate'].T\n"
        "print(set(threads[pid != os.getpid()].tolist()))\n"
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
    assert done.stdout == "{1.0}\n"


def test_the_workers_end_with_a_killed_script(tmp_path):
    script = tmp_path / "study.py"
    script.write_text(
        "import os, time\n"
        "from robreg_core import simulate as sim\n"
        "caller = os.getpid()\n"
        "def kill(a):\n"
        "    time.sleep(0.05)\n"
        "    if os.getppid() == caller:\n"
        "        os.kill(caller, 9)\n"
        "    return 0\n"
        "sim.run(sim.Design(5, (0,)), kill, workers=2)\n"
    )
    # The pipes stay open for as long as any worker lives.
    done = subprocess.run([sys.executable, script], capture_output=True, timeout=120, check=False)
    assert done.returncode != 0


def test_what_cannot_be_sent_names_the_cure():
    lock = threading.Lock()

    def locked(a):
        with lock:
            time.sleep(0.01)
        return a[0]

    with pytest.raises(rr.InputError, match="workers=1"):
        sim.run(sim.Design(5, (0,)), locked, n_replications=200, workers=2)


def one_machine(workers, folder):
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        local_directory=folder,
    )


def test_a_dask_cluster_survives_losing_a_worker(tmp_path):
    caller, marker = os.getpid(), tmp_path / "killed"

    def dies_once(x, y, group):
        if os.getpid() != caller and x[0] == fatal and not marker.exists():
            marker.write_text(str(os.getpid()))
            os.kill(os.getpid(), 9)
        return rr.compare_slopes(x, y, group=group, n_resamples=99)

    midway = np.random.default_rng(np.random.SeedSequence(1, spawn_key=(150,)))
    fatal = DESIGN.sample(midway).x[0]
    with one_machine(2, tmp_path) as cluster, Client(cluster) as client:
        workers = set(client.run(os.getpid).values())
        study = sim.run(
            DESIGN, dies_once, n_replications=300, rng=1, executor=client.get_executor()
        )
    assert int(marker.read_text()) in workers
    assert_same(study, sim.run(DESIGN, slopes, n_replications=300, rng=1, workers=1))


def test_a_study_runs_inside_a_dask_task(tmp_path):
    def study(workers):
        design, options = sim.Design(5, (0,)), {"n_replications": 70, "rng": 1, "workers": workers}
        return sim.run(design, lambda a: time.sleep(0.01) or a[0], **options)

    with one_machine(1, tmp_path) as cluster, Client(cluster) as client:
        assert_same(client.submit(study, 2).result(), study(1))
