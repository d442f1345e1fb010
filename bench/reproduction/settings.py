"""What the three reproductions share: options, seeds, the time budget and verdicts."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import scipy.special  # noqa: F401  (loaded now, or the first timed run would pay for it)

from robreg_core import simulate as sim


class Task(NamedTuple):
    """One procedure on some designs, which all get the same number of runs."""

    designs: Mapping[str, sim.Design]
    procedure: Any
    stream: str
    """Tasks with the same stream see the same random numbers."""


@dataclass
class Settings:
    methods: list[str]
    runs: int | None = None
    slow_runs: int | None = None
    minutes: float | None = None
    checkpoints: Path | None = None
    cpu_seconds: float = 0.0

    def grid(self, designs: Any, procedures: Any, runs: int, stream: str) -> sim.Grid:
        seed = zlib.crc32(stream.encode())
        folder = self.checkpoints and self.checkpoints / f"{seed:08x}"
        return sim.grid(designs, procedures, n_replications=runs, rng=seed, checkpoint=folder)

    def run_tasks(self, tasks: Mapping[Any, Task], full: int, least: int) -> dict[Any, sim.Grid]:
        """Run each task `full` times, or as often as its part of `minutes` allows."""
        counts = np.full(len(tasks), self.runs or full)
        if self.minutes:
            pilots = (self.grid(t.designs, t.procedure, 1, t.stream) for t in tasks.values())
            costs = np.array([cpu_seconds(pilot) for pilot in pilots])
            counts = _share(60 * self.minutes, costs, least, self.runs or full)
        grids = {
            key: self.grid(task.designs, task.procedure, int(count), task.stream)
            for (key, task), count in zip(tasks.items(), counts, strict=True)
        }
        self.cpu_seconds += sum(map(cpu_seconds, grids.values()))
        return grids


def cpu_seconds(grid: sim.Grid) -> float:
    return sum(study.cpu_seconds for study in grid.studies)


def _share(seconds: float, costs: np.ndarray, least: int, most: int) -> np.ndarray:
    """An equal time for each task, as far as `least` and `most` allow."""
    counts = np.full(len(costs), min(least, most))
    for each in np.geomspace(1e-3, seconds, 2000):
        more = np.minimum(np.maximum(each / costs, least), most).astype(int)
        if more @ costs > seconds:
            break
        counts = more
    return counts


def verdict(suspect: object, miss: float, allowance: float, se: float = 0.0) -> str:
    """`se` is given where we make fewer runs than the allowance was meant for."""
    if isinstance(suspect, str):
        return "no target"
    if abs(miss) <= allowance:
        return "agrees"
    return "within Monte Carlo error" if abs(miss) <= allowance + 2 * se else "differs"
