"""Handing blocks of runs to an executor, and collecting them."""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from typing import Any

from robreg_core import _core
from robreg_core._current_run import run_stream
from robreg_core._input import check_execution, check_workers
from robreg_core._progress import progress_bar
from robreg_core.errors import InputError
from robreg_core.simulate._own_modules import own_modules
from robreg_core.simulate._parcel import Parcel
from robreg_core.simulate._runs import Runs
from robreg_core.simulate._trial import Trial
from robreg_core.simulate._work import Work

_WORTH_A_POOL_SECONDS = 0.5
_MAX_QUEUED = 1024
_PROBES = 4
_WORKER_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    "OMP_PROC_BIND": "false",  # or every worker's one thread is bound to the same first core
}

_TimedRuns = tuple[list[Runs], float]
_Collect = Callable[[Work, list[Runs], float], None]


class Workers:
    """Where one call's runs are done: on the caller's executor, here, or on a pool.

    The pool lasts for that call alone, so that it has the caller's present import path, folder
    and environment, and nothing left from an earlier study.
    """

    def __init__(
        self, executor: Executor | None, workers: int | None, progress: bool | None
    ) -> None:
        nested = run_stream.get() is not None
        self._processes = check_workers(workers) or (1 if nested else _core.usable_cores())
        if executor is not None and not isinstance(executor, Executor):
            raise InputError(
                "executor must be a concurrent.futures.Executor, such as a Dask client's "
                f"get_executor(), not {type(executor).__name__}"
            )
        self._executor = executor
        _, self._progress = check_execution(None, progress)
        self._pool: Any = None

    def execute(self, works: Sequence[Work], description: str) -> None:
        """Do every run that is waiting."""
        total = sum(work.total for work in works)
        done = total - sum(work.unassigned for work in works)

        def collect(work: Work, parts: list[Runs], seconds: float) -> None:
            nonlocal done
            work.add(parts, seconds)
            done += sum(part.count for part in parts)
            if bar:
                bar(done / total)

        with progress_bar(total, self._progress, description) as bar:
            if self._executor is not None:
                self._run_on_executor(self._executor, works, collect)
            elif self._pool or not self._run_here(works, collect):
                self._run_on_pool(works, collect)

    def close(self, *, at_once: bool) -> None:
        if self._pool:
            self._pool.shutdown(kill_workers=at_once)

    def _run_here(self, works: Sequence[Work], collect: _Collect) -> bool:
        """Run in this process until the study proves long enough for a pool; True if it is done."""
        # A worker of multiprocessing.Pool or of Dask is a daemon, and may not.
        may_have_children = not multiprocessing.current_process().daemon
        began = time.perf_counter()
        for work in works:
            blocks = 0
            while work.unassigned:
                # The first run pays for imports, so it says little about the rest.
                ahead = work.unassigned * (work.seconds_per_run or 0) if blocks > 1 else 0
                is_long = time.perf_counter() - began + ahead > _WORTH_A_POOL_SECONDS
                if is_long and self._processes > 1 and may_have_children:
                    return False
                block = work.next_block()
                collect(work, *_timed(work.trial, work.seed, block.start, block.stop))
                blocks += 1
        return True

    def _run_on_pool(self, works: Sequence[Work], collect: _Collect) -> None:
        import loky

        # Unlike multiprocessing, loky neither forks nor imports the user's script again.
        self._pool = self._pool or loky.ProcessPoolExecutor(
            self._processes,
            initializer=_start_worker,
            initargs=(os.getpid(), sys.path),
            env=_WORKER_ENVIRONMENT,
        )
        try:
            self._feed(self._pool, works, collect, {}, 2 * self._processes)
        except pickle.PicklingError as error:
            raise InputError(
                "the design or the procedure holds something that cannot be sent to another "
                "process, such as an open file or a lock; workers=1 runs the study in this one"
            ) from error

    def _run_on_executor(
        self, executor: Executor, works: Sequence[Work], collect: _Collect
    ) -> None:
        pending: dict[Future[_TimedRuns], Work] = {}
        try:
            self._feed(executor, works, collect, pending, _MAX_QUEUED)
        finally:
            for future in pending:
                future.cancel()

    def _feed(
        self,
        executor: Executor,
        works: Sequence[Work],
        collect: _Collect,
        pending: dict[Future[_TimedRuns], Work],
        longest_queue: int,
    ) -> None:
        modules = own_modules()
        parcels = {work: Parcel(work.trial, modules) for work in works}
        waiting = [work for work in works if work.unassigned]
        queue = 2 * self._processes
        while waiting or pending:
            # Blocks are sized by the first ones, so only a few go out before those return.
            for work in waiting:
                free_slots = queue - len(pending)
                if work.seconds_per_run is None:
                    free_slots = min(
                        free_slots, _PROBES - sum(other is work for other in pending.values())
                    )
                for _ in range(free_slots):
                    if work.unassigned:
                        block = work.next_block()
                        task = (parcels[work], work.seed, block.start, block.stop)
                        pending[executor.submit(_timed, *task)] = work
                if len(pending) >= queue:
                    break
            finished = wait(pending, return_when=FIRST_COMPLETED).done
            # What has succeeded is stored before an error is raised.
            for future in sorted(finished, key=lambda future: future.exception() is not None):
                collect(pending.pop(future), *future.result())
            waiting = [work for work in waiting if work.unassigned]
            # An executor does not say how many workers it has, so the queue grows to find them.
            queue = min(queue + len(finished), longest_queue)


def _start_worker(parent: int, import_path: list[str]) -> None:
    sys.path[:] = import_path  # loky's own copy takes "" for the folder where the parent began
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C the parent ends the pool

    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if os.name == "posix":  # elsewhere a launcher may stand between the two
        threading.Thread(target=end_with_parent, daemon=True).start()


def _timed(trial: Trial | Parcel, seed: int, start: int, stop: int) -> _TimedRuns:
    began = time.perf_counter()
    parts = trial.run(seed, start, stop)
    return parts, time.perf_counter() - began
