"""The studies of one call, which share their workers and are never of two releases' numerics."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from typing import Any, Self

from robreg_core._input import alpha_of, check_number
from robreg_core._loader import __version__
from robreg_core.errors import RobregWarning, warn
from robreg_core.simulate._checkpoint import Checkpoint
from robreg_core.simulate._execute import Workers
from robreg_core.simulate._job import Job
from robreg_core.simulate._study import Study, summarize


class Session:
    """Use it in a `with` statement, which ends its pool."""

    def __init__(
        self,
        alpha: float | None,
        executor: Executor | None,
        workers: int | None,
        progress: bool | None,
    ) -> None:
        self._alpha = alpha
        self._workers = Workers(executor, workers, progress)
        self._outdated: Checkpoint | None = None
        self._has_new_runs = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        self._workers.close(at_once=error is not None)
        if error is None and self._outdated:
            warn(
                f"checkpoint {self._outdated.path} {_outdated_runs(self._outdated)}. These results "
                "are the stored ones; use another path for those of this release",
                RobregWarning,
            )

    def complete(self, jobs: Sequence[Job]) -> list[Study]:
        """Run the jobs together, so that small ones too keep every worker busy."""
        levels = [level_of(job.trial.options, self._alpha) for job in jobs]
        self._check_stored_runs(jobs)
        try:
            self._workers.execute(jobs, "Simulating")
        finally:
            for job in jobs:
                job.close()
        return [
            summarize(job.finish(), job.trial.name, job.seed, level)
            for job, level in zip(jobs, levels, strict=True)
        ]

    def _check_stored_runs(self, jobs: Sequence[Job]) -> None:
        replays = {job: replay for job in jobs if (replay := job.replay(1 / len(jobs)))}
        if replays:
            self._workers.execute(list(replays.values()), "Checking stored runs")
        for job, replay in replays.items():
            if job.is_outdated(replay):
                self._outdated = job.checkpoint
        self._has_new_runs |= any(job.unassigned for job in jobs)
        if self._outdated and self._has_new_runs:
            raise self._outdated.refusal(
                f"{_outdated_runs(self._outdated)}. No new runs can join them",
                "finish the study under that release, or use another path to start anew",
            )


def level_of(options: Mapping[str, Any], alpha: float | None) -> float:
    """The level of the tests, for a procedure with these options."""
    if alpha is not None:
        return check_number("alpha", alpha, 0, 1)
    return round(alpha_of(options.get("confidence_level", 0.95)), 15)


def _outdated_runs(checkpoint: Checkpoint) -> str:
    assert checkpoint.header is not None
    return (
        f"holds runs of robreg-core {checkpoint.header.release}, which this release "
        f"({__version__}) computes differently, unless your own code has changed"
    )
