"""The outcomes of consecutive runs: what workers return and checkpoints store."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from robreg_core._input import Floats


@dataclass(frozen=True)
class Runs:
    """Runs `start` to `stop` - 1. Each array is runs x result rows, padded with NaN."""

    start: int
    stop: int
    values: dict[str, Floats]
    labels: tuple[str, ...]
    failures: dict[int, str]
    warnings: dict[int, list[str]]
    cpu_seconds: float

    @property
    def count(self) -> int:
        return self.stop - self.start


def merge(parts: Iterable[Runs], stop: int) -> Runs:
    """Runs 0 to `stop` - 1, the same however they were split."""
    ordered = sorted((part for part in parts if part.start < stop), key=lambda part: part.start)
    labels = max((part.labels for part in ordered), key=len, default=())
    values: dict[str, Floats] = {}
    failures: dict[int, str] = {}
    warnings: dict[int, list[str]] = {}
    cpu_seconds = 0.0
    for part in ordered:
        used = min(part.stop, stop) - part.start
        for name, block in part.values.items():
            if name not in values:
                values[name] = np.full((stop, len(labels)), np.nan)
            values[name][part.start : part.start + used, : block.shape[1]] = block[:used]
        failures.update({run: cause for run, cause in part.failures.items() if run < stop})
        warnings.update({run: kinds for run, kinds in part.warnings.items() if run < stop})
        cpu_seconds += part.cpu_seconds * used / part.count
    return Runs(0, stop, values, labels, failures, warnings, cpu_seconds)


def missing(parts: Iterable[Runs], stop: int) -> list[range]:
    """The stretches of runs below `stop` that `parts` do not hold."""
    gaps, reached = [], 0
    for part in sorted(parts, key=lambda part: part.start):
        gaps.append(range(reached, min(part.start, stop)))
        reached = max(reached, part.stop)
    return [gap for gap in [*gaps, range(reached, stop)] if gap]
