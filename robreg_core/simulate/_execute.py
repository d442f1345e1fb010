"""Handing blocks of runs to an executor, and collecting them."""

from __future__ import annotations

import os
import pickle
import sys
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

from robreg_core import _core
from robreg_core._current_run import run_stream
from robreg_core._input import check_flag, check_workers
from robreg_core._progress import ProgressBar
from robreg_core.errors import InputError
from robreg_core.simulate._job import Job
from robreg_core.simulate._runs import Runs
from robreg_core.simulate._trial import Trial

_WORTH_A_POOL_SECONDS = 0.5
_MAX_QUEUED = 1024
_PROBES = 4
_IDLE_SECONDS = 300
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


def execute(
    jobs: Sequence[Job], executor: Executor | None, workers: int | None, progress: bool | None
) -> None:
    """Do every run that the jobs lack."""
    processes = check_workers(workers) or _core.usable_cores()
    if executor is not None and not isinstance(executor, Executor):
        raise InputError(
            "executor must be a concurrent.futures.Executor, such as a Dask client's "
            f"get_executor(), not {type(executor).__name__}"
        )
    shown = run_stream.get() is None if progress is None else check_flag("progress", progress)
    total = sum(job.total for job in jobs)
    done = total - sum(job.unassigned for job in jobs)
    bar = ProgressBar(total, bool(progress), "Simulating") if shown else None

    def collect(job: Job, runs: Runs, seconds: float) -> None:
        nonlocal done
        job.add(runs, seconds)
        done += runs.count
        if bar:
            bar(done / total)

    try:
        if executor is None and not _run_here(jobs, collect, to_the_end=processes == 1):
            _run_on_pool(jobs, collect, processes)
        elif executor is not None:
            _run_on(executor, jobs, collect, 2 * processes, _MAX_QUEUED)
    finally:
        if bar:
            bar.close()


_Collect = Callable[[Job, Runs, float], None]


def _run_here(jobs: Sequence[Job], collect: _Collect, *, to_the_end: bool) -> bool:
    """Run in this process until the study proves long enough for a pool; True if it is done."""
    began = time.perf_counter()
    for job in jobs:
        blocks = 0
        while job.unassigned:
            # The first run pays for imports, so it says little about the rest.
            ahead = job.unassigned * (job.seconds_per_run or 0) if blocks > 1 else 0
            if not to_the_end and time.perf_counter() - began + ahead > _WORTH_A_POOL_SECONDS:
                return False
            block = job.next_block()
            collect(job, *_timed(job.trial, job.seed, block.start, block.stop))
            blocks += 1
    return True


def _run_on_pool(jobs: Sequence[Job], collect: _Collect, processes: int) -> None:
    import loky

    # Unlike multiprocessing, loky neither forks nor imports the user's script again.
    pool = loky.get_reusable_executor(
        processes,
        timeout=_IDLE_SECONDS,
        initializer=_end_with,
        initargs=(os.getpid(),),
        env=_ONE_THREAD,
    )
    try:
        _run_on(pool, jobs, collect, 2 * processes, 2 * processes)
    except pickle.PicklingError as error:
        raise InputError(
            "the design or the procedure holds something that cannot be sent to another process, "
            "such as an open file or a lock; workers=1 runs the study in this one"
        ) from error


def _end_with(parent: int) -> None:
    """Make this worker stop if the study's process is killed, and cannot stop it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if os.name == "posix":  # elsewhere a launcher may stand between the two
        threading.Thread(target=watch, daemon=True).start()


def _run_on(
    executor: Executor, jobs: Sequence[Job], collect: _Collect, queue: int, longest_queue: int
) -> None:
    pending: dict[Future[tuple[Runs, float]], Job] = {}
    parcels = {job: _Parcel(job) for job in jobs}
    waiting = [job for job in reversed(jobs) if job.unassigned]
    try:
        while waiting or pending:
            # A job's blocks are sized by its first ones, so only a few go out before they return.
            for job in reversed(waiting):
                room = queue - len(pending)
                if job.seconds_per_run is None:
                    room = min(room, _PROBES - sum(other is job for other in pending.values()))
                for _ in range(room):
                    if job.unassigned:
                        block = job.next_block()
                        task = (parcels[job], job.seed, block.start, block.stop)
                        pending[executor.submit(_timed, *task)] = job
                if len(pending) >= queue:
                    break
            waiting = [job for job in waiting if job.unassigned]
            finished = wait(pending, return_when=FIRST_COMPLETED).done
            # What has succeeded is stored before an error is raised.
            for future in sorted(finished, key=lambda future: future.exception() is not None):
                collect(pending.pop(future), *future.result())
            # An executor does not say how many workers it has, so the queue grows to find them.
            queue = min(queue + len(finished), longest_queue)
    finally:
        for future in pending:
            future.cancel()


def _timed(trial: Trial | _Parcel, seed: int, start: int, stop: int) -> tuple[Runs, float]:
    began = time.perf_counter()
    runs = trial.run(seed, start, stop)
    return runs, time.perf_counter() - began


class _Parcel:
    """A trial that the standard pickle can send, even with lambdas in it."""

    def __init__(self, job: Job) -> None:
        self._trial, self._foreign = job.trial, job.foreign

    def run(self, seed: int, start: int, stop: int) -> Runs:
        return self._trial.run(seed, start, stop)

    def __reduce__(self) -> tuple[Any, ...]:
        return pickle.loads, (self._pickled,)

    @cached_property
    def _pickled(self) -> bytes:
        import cloudpickle

        named = {sys.modules.get(getattr(value, "__module__", "")) for value in self._foreign}
        known = cloudpickle.list_registry_pickle_by_value()
        by_value = [m for m in named if m and m.__name__ not in known and _off_the_path(m)]
        for module in by_value:
            cloudpickle.register_pickle_by_value(module)
        try:
            return bytes(cloudpickle.dumps(self._trial))
        finally:
            for module in by_value:
                cloudpickle.unregister_pickle_by_value(module)


def _off_the_path(module: ModuleType) -> bool:
    """Whether the module was loaded from a file that another process would not find by its name."""
    file = getattr(module, "__file__", None)
    if file is None or module.__name__ == "__main__":
        return False
    depth = module.__name__.count(".") + hasattr(module, "__path__")
    root = Path(os.path.realpath(Path(file).parent.joinpath(*[".."] * depth)))
    return all(Path(entry).resolve() != root for entry in sys.path)
