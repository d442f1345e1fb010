"""A study in progress: which runs it has, which it lacks, and its checkpoint."""

from __future__ import annotations

import os
import time
from collections import deque
from typing import Any, TypeAlias

import numpy as np

from robreg_core._input import Rng, check_integer, seed_of
from robreg_core.errors import InputError, RobregWarning, warn
from robreg_core.simulate._checkpoint import Checkpoint
from robreg_core.simulate._identity import code_digest, describe, first_difference
from robreg_core.simulate._runs import Runs, merge, missing
from robreg_core.simulate._trial import Trial

PathLike: TypeAlias = str | os.PathLike[str]

MAX_REPLICATIONS = 10**8

_BLOCK_SECONDS = (0.02, 0.25)  # from worth sending to the most that a kill should cost a worker
_LEAST_BLOCKS = 16
_HOPELESS_RUNS = 100
_REPLAYED_RUNS = 20
_REPLAY_SECONDS = 5.0


class AllRunsFailedError(InputError):
    """The procedure gave no result on a design."""


class Job:
    """Creating a job only reads its checkpoint, and refuses one that is not its own."""

    def __init__(
        self,
        trial: Trial,
        n_replications: int,
        rng: Rng,
        checkpoint: PathLike | None = None,
        *,
        may_fail: bool = False,
    ) -> None:
        self.trial = trial
        self.total = check_integer("n_replications", n_replications, 1, MAX_REPLICATIONS)
        self.foreign: list[Any] = []
        self._study = identify(trial, self.foreign)
        self._may_fail = may_fail
        self._checkpoint = None if checkpoint is None else Checkpoint(checkpoint)
        self._code = code_digest(self.foreign) if self._checkpoint else None
        self._parts: list[Runs] = list(self._checkpoint.runs) if self._checkpoint else []
        header = self._checkpoint.header if self._checkpoint else None
        self.seed: int = header["seed"] if header and rng is None else seed_of(rng)
        if self._checkpoint and header:
            self._check_is_own(self._checkpoint, header)
        self._gaps = deque(missing(self._parts, self.total))
        self._started = False
        self._any_result = any(part.labels for part in self._parts)
        self.seconds_per_run: float | None = None

    @property
    def unassigned(self) -> int:
        return sum(map(len, self._gaps))

    def next_block(self) -> range:
        """The next runs to do: one until their cost is known, then a fraction of a second's."""
        size = 1
        if self.seconds_per_run:
            fewest, most = (int(seconds / self.seconds_per_run) for seconds in _BLOCK_SECONDS)
            size = max(1, fewest, min(most, self.total // _LEAST_BLOCKS))
        gap = self._gaps.popleft()
        if gap[size:]:
            self._gaps.appendleft(gap[size:])
        return gap[:size]

    def add(self, runs: Runs, seconds: float) -> None:
        self.seconds_per_run = max(seconds, 1e-6) / runs.count
        self._parts.append(runs)
        if not self._any_result and not runs.labels:
            first = min(_HOPELESS_RUNS, self.total)
            if not self._may_fail and not missing(self._parts, first):
                raise self._all_failed(merge(self._parts, first))
        self._any_result |= bool(runs.labels)
        # A study that fails outright, over a misspelt option say, must leave no file to be refused.
        if self._checkpoint and (self._any_result or self._may_fail):
            for part in [runs] if self._started else self._start(self._checkpoint):
                self._checkpoint.append(part)

    def finish(self) -> Runs:
        runs = merge(self._parts, self.total)
        failed = len(runs.failures)
        if failed == self.total and not self._may_fail:
            raise self._all_failed(runs)
        if failed > self.total / 100 and not self._may_fail:
            warn(
                f"{failed} of {self.total} runs of {self.trial.name} failed and are left out of "
                f"the results. The first: {runs.failures[min(runs.failures)]}",
                RobregWarning,
            )
        return runs

    def _start(self, checkpoint: Checkpoint) -> list[Runs]:
        """Open the checkpoint for writing, and return the runs that it lacks."""
        checkpoint.start(self._study, self.seed, self._code)
        self._started = True
        return self._parts[len(checkpoint.runs) :]

    def _all_failed(self, runs: Runs) -> AllRunsFailedError:
        return AllRunsFailedError(
            f"{self.trial.name} failed in each of the first {runs.count} runs. The first: "
            f"{runs.failures[0]}"
        )

    def _check_is_own(self, checkpoint: Checkpoint, header: dict[str, Any]) -> None:
        difference = first_difference(
            {**header["study"], "seed": header["seed"]}, {**self._study, "seed": self.seed}
        )
        changed = self.foreign and (self._code is None or self._code != header["code"])
        if not difference and changed and not self._replays():
            difference = "a function of yours has changed, and no longer gives the stored results"
        if difference:
            raise checkpoint.refusal(f"belongs to another study: {difference}")

    def _replays(self) -> bool:
        """Whether the earliest stored runs come out the same when done again."""
        first = min((part.start for part in self._parts), default=0)
        stop = first + _REPLAYED_RUNS
        stored, gaps = merge(self._parts, stop), missing(self._parts, stop)
        deadline = time.monotonic() + _REPLAY_SECONDS
        for run in range(first, stop):
            if any(run in gap for gap in gaps):
                continue
            again = self.trial.run(self.seed, run, run + 1)
            if (run in stored.failures) != (run in again.failures):
                return False
            for name, (values,) in again.values.items():
                if name not in stored.values:
                    return False
                kept = stored.values[name][run, : len(values)]
                if len(kept) != len(values) or not np.allclose(kept, values, 1e-6, 0, True):
                    return False
            if time.monotonic() > deadline:
                break
        return True


def identify(trial: Trial, foreign: list[Any]) -> dict[str, Any]:
    """What makes two studies the same, apart from the seed."""
    options = {k: v for k, v in trial.options.items() if k not in ("workers", "progress")}
    study = {
        "design": trial.design,
        "procedure": trial.procedure,
        "options": options,
        "truth": trial.truth,
    }
    return dict(describe(study, foreign))
