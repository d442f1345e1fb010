"""Running one study, or loading a stored one."""

import hashlib
import json
from concurrent.futures import Executor
from pathlib import Path
from typing import Any

from robreg_core._input import Rng, seed_of
from robreg_core.errors import InputError
from robreg_core.simulate._checkpoint import Checkpoint, checked_path
from robreg_core.simulate._job import Job, PathLike, identify
from robreg_core.simulate._runs import without_gaps
from robreg_core.simulate._session import Session, level_of
from robreg_core.simulate._study import Study, summarize
from robreg_core.simulate._trial import AnyDesign, Procedure, Trial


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
        groups; for a design without slopes, with an array per group; for one with factors, with a
        formula and a table. It returns an `Inference`, a `Fit`, estimates, or a dict with some of
        `estimate`, `pvalue`, `pvalue_adjusted`, `ci_low`, `ci_high`, `truth` and `labels`. If it
        has a parameter `rng`, it gets the run's Generator; if `cluster`, the clusters' ids.
    n_replications : int
        The number of runs.
    rng : int or Generator, optional
        A run's random stream depends only on this seed and the run's number.
    alpha : float, optional
        The level of the tests: by default 1 - `confidence_level`, or 0.05.
    truth : array, dict by label, or function of the result, optional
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
    with Session(alpha, executor, workers, progress) as session:
        return session.complete([job])[0]


def load(path: PathLike, *, alpha: float | None = None) -> Study:
    """The study that a checkpoint holds. Nothing is run, and the code that made it is not needed.

    Parameters
    ----------
    path : path
        A checkpoint file of any release. It may be unfinished, or still being written.
    alpha : float, optional
        The level of the tests: by default 1 - the study's `confidence_level`, or 0.05.

    Returns
    -------
    Study
        Of all the stored runs, in their order.
    """
    checkpoint = Checkpoint(path)
    if checkpoint.header is None or not checkpoint.runs:
        cause = "holds no runs" if checkpoint.path.exists() else "does not exist"
        raise InputError(f"checkpoint {path} {cause}")
    seed, study = checkpoint.header.seed, checkpoint.header.study
    procedure = study["procedure"]
    name = procedure.get("function") or procedure.get("type", "partial")
    return summarize(without_gaps(checkpoint.runs), name, seed, level_of(study["options"], alpha))


class CheckpointFolder:
    """The checkpoints of several studies with one seed. A file is named after its study."""

    def __init__(self, path: PathLike | None, rng: Rng) -> None:
        self._path = None if path is None else checked_path(path)
        if self._path and self._path.exists() and not self._path.is_dir():
            raise InputError(f"checkpoint {path} is a file, but several studies need a folder")
        files = self._path.glob("study-*.jsonl") if self._path and rng is None else ()
        first = min(files, default=None)
        header = Checkpoint(first).header if first else None
        self.seed: int = header.seed if header else seed_of(rng)

    def file(self, trial: Trial, label: str = "") -> Path | None:
        if self._path is None:
            return None
        name = json.dumps([label, identify(trial, [])], sort_keys=True)
        return self._path / f"study-{hashlib.sha256(name.encode()).hexdigest()[:16]}.jsonl"
