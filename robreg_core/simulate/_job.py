"""A study in progress: which runs it has, which it lacks, and its checkpoint."""

import os
from collections.abc import Sequence
from typing import Any, TypeAlias

from robreg_core._input import Rng, check_integer, seed_of
from robreg_core._loader import __version__
from robreg_core.errors import InputError, RobregWarning, warn
from robreg_core.simulate._checkpoint import Checkpoint, Header
from robreg_core.simulate._fingerprint import fingerprint, version_1_fingerprint
from robreg_core.simulate._identity import describe, first_difference
from robreg_core.simulate._replay import Replay
from robreg_core.simulate._runs import Runs, comparable, merge, missing
from robreg_core.simulate._trial import Trial
from robreg_core.simulate._work import Work

PathLike: TypeAlias = str | os.PathLike[str]

MAX_REPLICATIONS = 10**8

_HOPELESS_RUNS = 100
_MOST_STRAY_ROWS = 1000  # beyond those of the fullest result; each costs a column in every run
# The most runs and seconds for a replay that is only a sample.
_SPOT_CHECK = (20, 1.0)
_RELEASE_CHECK = (10_000, 5.0)


class AllRunsFailedError(InputError):
    """The procedure gave no result on a design."""


class Job(Work):
    """Creating a job only reads its checkpoint, and refuses one that describes another study."""

    def __init__(
        self,
        trial: Trial,
        n_replications: int,
        rng: Rng,
        checkpoint: PathLike | None = None,
        *,
        may_fail: bool = False,
    ) -> None:
        total = check_integer("n_replications", n_replications, 1, MAX_REPLICATIONS)
        self.checkpoint = None if checkpoint is None else Checkpoint(checkpoint)
        stored = self.checkpoint.header if self.checkpoint else None
        self._parts: list[Runs] = list(self.checkpoint.runs) if self.checkpoint else []
        seed = stored.seed if stored and rng is None else seed_of(rng)
        super().__init__(trial, seed, total, missing(self._parts, total))
        self._awaited = self.unassigned
        self._may_fail = may_fail
        self._saved = len(self._parts)
        self._layouts = {part.labels for part in self._parts if part.labels}
        self._labels = {label for labels in self._layouts for label in labels}
        if self.checkpoint:
            self._identify(self.checkpoint)

    def replay(self, share: float) -> Replay | None:
        """The check that the stored runs need. `share` is this job's part of a sample's time."""
        if not self.checkpoint or not self.checkpoint.runs:
            return None
        stored = self.checkpoint.runs
        # A change may show in one run of thousands, so no sample can vouch for changed code.
        if not self._same_code or (self.unassigned and not self._same_release):
            return Replay(self.trial, self.seed, stored)
        runs, seconds = _SPOT_CHECK if self._same_release else _RELEASE_CHECK
        return Replay(self.trial, self.seed, stored, runs, seconds * share)

    def is_outdated(self, replay: Replay) -> bool:
        """Whether another release gave other numbers. A file of another study is refused."""
        assert self.checkpoint is not None
        if replay.agrees:
            if self._same_release and not self._same_code:
                self.checkpoint.endorse(self._header)
            return False
        if self._same_code and not self._same_release:
            return True
        if self._same_code and replay.differs_by_chance():
            return False
        suspects = "a function of yours, or something that it uses,"
        if not self._same_release:
            suspects += " or robreg-core itself"
        raise self.checkpoint.refusal(
            f"belongs to another study: {suspects} has changed, and no longer gives the stored "
            "results"
        )

    def next_block(self) -> range:
        if self.checkpoint:
            self.checkpoint.lock()
        return super().next_block()

    def close(self) -> None:
        if self.checkpoint:
            self.checkpoint.unlock()

    def finish(self) -> Runs:
        runs = comparable(self._parts, self.total)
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

    def _keep(self, parts: Sequence[Runs], seconds: float) -> None:
        self._parts += parts
        self._note_rows({part.labels for part in parts if part.labels})
        if self._layouts or self._may_fail:
            if self.checkpoint:
                self.checkpoint.append(self._header, self._parts[self._saved :])
                self._saved = len(self._parts)
        # A study that fails outright, over a misspelt option say, must leave no file to be refused.
        elif not missing(self._parts, first := min(_HOPELESS_RUNS, self.total)):
            raise self._all_failed(merge(self._parts, first))
        self._awaited -= sum(part.count for part in parts)
        if not self._awaited:
            self.close()  # now, or a large grid would run out of open files

    def _note_rows(self, layouts: set[tuple[str, ...]]) -> None:
        if layouts <= self._layouts:
            return
        self._layouts |= layouts
        self._labels.update(*layouts)
        if len(self._labels) > max(map(len, self._layouts)) + _MOST_STRAY_ROWS:
            raise InputError(
                f"{self.trial.name} has given {len(self._labels)} different labels. Results are "
                "matched by label, so a row needs the same one in every run"
            )

    def _all_failed(self, runs: Runs) -> AllRunsFailedError:
        return AllRunsFailedError(
            f"{self.trial.name} failed in each of the first {runs.count} runs. The first: "
            f"{runs.failures[0]}"
        )

    def _identify(self, checkpoint: Checkpoint) -> None:
        foreign: list[Any] = []
        study = identify(self.trial, foreign)
        self._header = Header(self.seed, study, fingerprint(foreign), __version__)
        if (stored := checkpoint.header) is None:
            return
        if difference := first_difference(
            {**stored.study, "seed": stored.seed}, {**study, "seed": self.seed}
        ):
            raise checkpoint.refusal(f"belongs to another study: {difference}")
        if stored.version > 1:
            self._same_code = stored.code is not None and stored.code == self._header.code
        else:
            # Where the old hash cannot tell, a difference is put down to the release.
            code = version_1_fingerprint(foreign) if foreign else None
            self._same_code = None in (code, stored.code) or code == stored.code
        self._same_release = stored.release == __version__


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
