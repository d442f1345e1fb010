"""Runs the peers. Their data are ready before the clock starts; ours pay for drawing and checks."""

import contextlib
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import robustat_py

from .data import Floats

DataSets = Sequence[tuple[Floats, Floats]]


class PeerRun(NamedTuple):
    name: str
    seconds: float
    """For one data set; NaN if the peer failed."""
    answers: Floats
    """A row for each data set."""


class Peers:
    def __init__(self, rscript: str) -> None:
        script = Path(__file__).with_name("peers.R")
        self._r = subprocess.Popen(
            [rscript, script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def fastest(self, names: Sequence[str], sets: DataSets, repeats: int = 3) -> PeerRun:
        runs = [self._run(name, sets) for name in names for _ in range(repeats)]
        return min(runs, key=lambda run: np.nan_to_num(run.seconds, nan=np.inf))

    def _run(self, name: str, sets: DataSets) -> PeerRun:
        if name.startswith("robustat"):
            return _run_robustat(name, sets)
        values = np.array([np.column_stack(one).T for one in sets])
        with tempfile.NamedTemporaryFile() as file:
            values.tofile(file.name)
            print(name, file.name, *values.shape[::-1], sep="\t", file=self._r.stdin, flush=True)
            answer = next(line for line in self._r.stdout or () if line.startswith("ANSWER"))
        seconds, *answers = map(float, answer.replace("NA", "nan").split()[1:])
        rows = len(sets) if np.isfinite(seconds) else 1
        return PeerRun(name, seconds / len(sets), np.reshape(answers, (rows, -1)))


def _run_robustat(name: str, sets: DataSets) -> PeerRun:
    fit: Callable[[Floats, Floats], object] = robustat_py.theil_sen
    if name == "robustat MEstimator":
        fit = robustat_py.MEstimator(robustat_py.Huber()).fit
    else:
        sets = [(x.ravel(), y) for x, y in sets]
    start = time.perf_counter()
    for x, y in sets:
        # A resample that it cannot fit has still taken its time.
        with contextlib.suppress(robustat_py.RobustError):
            fit(x, y)
    return PeerRun(name, (time.perf_counter() - start) / len(sets), np.empty((len(sets), 0)))
