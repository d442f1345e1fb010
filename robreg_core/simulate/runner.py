"""Running one study."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import Any

from robreg_core._input import Rng, alpha_of, check_number, seed_of
from robreg_core.errors import InputError
from robreg_core.simulate._checkpoint import Checkpoint, checked_path
from robreg_core.simulate._execute import execute
from robreg_core.simulate._job import Job, PathLike, identify
from robreg_core.simulate._trial import AnyDesign, Procedure, Trial
from robreg_core.simulate.study import Study, summarize


def run(
    design: AnyDesign,
    procedure: Procedure,
    *,
    n_replications: int = 1000,
    rng: Rng = None,
    alpha: float | None = None,
    truth: Any = None,
    executor: Executor | None = None,
    workers: int | None = None,
    checkpoint: PathLike | None = None,
    progress: bool | None = None,
    **options: Any,
) -> Study:
    """Apply a procedure to many data sets drawn from a design, and measure how it does.

    Parameters
    ----------
    design : Design or function
        A function gets a Generator and returns the procedure's arguments, as a tuple or a dict.
    procedure : function
        One of ours or your own. It is called with `(x, y)`, and `group=` if there are several
        groups; for a design without slopes, with an array per group. It returns an `Inference`, a
        `Fit`, estimates, or a dict with some of `estimate`, `pvalue`, `pvalue_adjusted`, `ci_low`,
        `ci_high`, `truth` and `labels`. If it has a parameter `rng`, it gets the run's Generator.
    n_replications : int
        The number of runs.
    rng : int or Generator, optional
        A run's random stream depends only on this seed and the run's number.
    alpha : float, optional
        The level of the tests: by default 1 - `confidence_level`, or 0.05.
    truth : array or function of the result, optional
        The true value of each row, for bias, MSE and coverage. By default it is the design's
        coefficients, their difference between two groups, or the lines' value at the result's
        design points.
    executor : concurrent.futures.Executor, optional
        Where to run, for example Dask's `client.get_executor()`. By default, on this machine.
    workers : int, optional
        Without an executor, the number of processes; by default one for each usable core.
    checkpoint : path, optional
        A file that keeps finished runs. The same call resumes from it, also with more runs.
    progress : bool, optional
        By default a bar shows on a terminal or in a notebook after two seconds.
    **options
        Passed to the procedure.

    Returns
    -------
    Study

    Examples
    --------
    >>> from robreg_core.simulate import GH, Design
    >>> design = Design(n=(30, 30), coef=((0, 1), (0, 0)), error=GH(0.2, 0.2))
    >>> study = run(design, rr.compare_slopes, estimator="rank", n_replications=200, rng=1)
    >>> study.rejection_rate.shape
    (2,)
    """
    job = Job(Trial(design, procedure, options, truth), n_replications, rng, checkpoint)
    return complete([job], alpha, executor, workers, progress)[0]


def complete(
    jobs: Sequence[Job],
    alpha: float | None,
    executor: Executor | None,
    workers: int | None,
    progress: bool | None,
) -> list[Study]:
    """Run the jobs together, so that small ones too keep every worker busy."""
    levels = [_level(job.trial, alpha) for job in jobs]
    execute(jobs, executor, workers, progress)
    return [
        summarize(job.finish(), job.trial.name, job.seed, level)
        for job, level in zip(jobs, levels, strict=True)
    ]


def _level(trial: Trial, alpha: float | None) -> float:
    if alpha is not None:
        return check_number("alpha", alpha, 0, 1)
    return round(alpha_of(trial.options.get("confidence_level", 0.95)), 15)


class CheckpointFolder:
    """The checkpoints of several studies with one seed. A file is named after its study."""

    def __init__(self, path: PathLike | None, rng: Rng) -> None:
        self._path = None if path is None else checked_path(path)
        if self._path and self._path.exists() and not self._path.is_dir():
            raise InputError(f"checkpoint {path} is a file, but several studies need a folder")
        files = self._path.glob("study-*.jsonl") if self._path and rng is None else ()
        first = min(files, default=None)
        header = Checkpoint(first).header if first else None
        self.seed: int = header["seed"] if header else seed_of(rng)

    def file(self, trial: Trial, label: str = "") -> Path | None:
        if self._path is None:
            return None
        name = json.dumps([label, identify(trial, [])], sort_keys=True)
        return self._path / f"study-{hashlib.sha256(name.encode()).hexdigest()[:16]}.jsonl"
