"""The outcomes of consecutive runs: what workers return and checkpoints store."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from robreg_core._input import Floats
from robreg_core.simulate._references import displaced_rows

_SAME_NUMBER = 1e-6  # relative: far above what platforms' mathematical libraries differ by


@dataclass(frozen=True)
class Runs:
    """Runs `start` to `stop` - 1. Each array is runs x `labels`, with NaN where there is none."""

    start: int
    stop: int
    values: dict[str, Floats]
    labels: tuple[str, ...]
    failures: dict[int, str]
    warnings: dict[int, list[str]]
    cpu_seconds: float
    references: tuple[str, ...] = ()
    """The reference levels of the factors in `labels`, where they are known."""

    @property
    def count(self) -> int:
        return self.stop - self.start

    def numbers(self, run: int) -> dict[tuple[str, str, int], float]:
        """All that one run gave, by field and row."""
        rows = _rows(self.labels)
        return {
            (name, *row): value
            for name, block in self.values.items()
            for row, value in zip(rows, block[run - self.start].tolist(), strict=True)
            if not math.isnan(value)
        }

    def repeats(self, other: Runs, run: int) -> bool:
        """Whether a run came out the same in both."""
        ours, theirs = self.numbers(run), other.numbers(run)
        return ours.keys() == theirs.keys() and all(
            math.isclose(value, theirs[key], rel_tol=_SAME_NUMBER) for key, value in ours.items()
        )


def merge(parts: Iterable[Runs], stop: int) -> Runs:
    """Runs 0 to `stop` - 1 with their rows matched by label, the same however they were split."""
    ordered = sorted((part for part in parts if part.start < stop), key=lambda part: part.start)
    # A block may begin with failed runs, and have its first result beyond `stop`.
    answered = [p for p in ordered if set(range(p.start, min(p.stop, stop))) - p.failures.keys()]
    labels, columns = _align(part.labels for part in answered)
    values: dict[str, Floats] = {}
    for part in answered:
        runs = slice(part.start, min(part.stop, stop))
        for name, block in part.values.items():
            if name not in values:
                values[name] = np.full((stop, len(labels)), np.nan)
            values[name][runs, columns[part.labels]] = block[: stop - part.start]
    failures = {run: cause for p in ordered for run, cause in p.failures.items() if run < stop}
    warnings = {run: kinds for p in ordered for run, kinds in p.warnings.items() if run < stop}
    cpu_seconds = sum(p.cpu_seconds * (min(p.stop, stop) - p.start) / p.count for p in ordered)
    return Runs(0, stop, values, labels, failures, warnings, cpu_seconds)


def comparable(parts: Sequence[Runs], stop: int) -> Runs:
    """As `merge`, with NaN for the rows of a run that has another reference level than the rest."""
    whole = merge(parts, stop)
    kinds = {part.references for part in parts if part.references}
    displaced = {each: displaced_rows(whole.labels, each) for each in kinds}
    for part in parts:
        if rows := displaced.get(part.references):
            for block in whole.values.values():
                block[part.start : part.stop, rows] = np.nan
    return whole


def without_gaps(parts: Sequence[Runs]) -> Runs:
    """All the runs in `parts`, numbered from 0."""
    stop = max(part.stop for part in parts)
    whole = comparable(parts, stop)
    kept = [run for stretch in held(parts) for run in stretch]
    return replace(
        whole,
        stop=len(kept),
        values={name: block[kept] for name, block in whole.values.items()},
        failures={j: whole.failures[run] for j, run in enumerate(kept) if run in whole.failures},
        warnings={j: whole.warnings[run] for j, run in enumerate(kept) if run in whole.warnings},
    )


def held(parts: Iterable[Runs]) -> list[range]:
    """The stretches of runs that `parts` hold, in order."""
    stretches: list[range] = []
    for part in sorted(parts, key=lambda part: part.start):
        if stretches and part.start <= stretches[-1].stop:
            stretches[-1] = range(stretches[-1].start, max(stretches[-1].stop, part.stop))
        else:
            stretches.append(range(part.start, part.stop))
    return stretches


def missing(parts: Iterable[Runs], stop: int) -> list[range]:
    """The stretches of runs below `stop` that `parts` do not hold."""
    gaps, reached = [], 0
    for stretch in held(parts):
        gaps.append(range(reached, min(stretch.start, stop)))
        reached = stretch.stop
    return [gap for gap in [*gaps, range(reached, stop)] if gap]


def _rows(labels: Sequence[str]) -> list[tuple[str, int]]:
    """Each label with the number of its occurrence, since a result may repeat one."""
    seen: Counter[str] = Counter()
    rows = []
    for label in labels:
        rows.append((label, seen[label]))
        seen[label] += 1
    return rows


def _align(
    layouts: Iterable[tuple[str, ...]],
) -> tuple[tuple[str, ...], dict[tuple[str, ...], list[int]]]:
    """The labels of all rows, and where each layout's rows stand among them.

    The order is that of the fullest result. A row that it lacks goes before the row that follows
    it in its own result, so that the levels of a factor stay together.
    """
    rows_of = {labels: _rows(labels) for labels in dict.fromkeys(layouts)}
    union: list[tuple[str, int]] = []
    for rows in sorted(rows_of.values(), key=len, reverse=True):
        known = {row: place for place, row in enumerate(union)}
        before: dict[int, list[tuple[str, int]]] = {}
        place = len(union)
        for row in reversed(rows):
            if row in known:
                place = known[row]
            else:
                before.setdefault(place, []).append(row)
        for place in sorted(before, reverse=True):
            union[place:place] = reversed(before[place])
    places = {row: place for place, row in enumerate(union)}
    columns = {labels: [places[row] for row in rows] for labels, rows in rows_of.items()}
    return tuple(label for label, _ in union), columns
