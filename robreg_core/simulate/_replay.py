"""Doing stored runs again, to see whether today's code still gives them."""

import math
from collections.abc import Sequence

from robreg_core.simulate._runs import Runs, held, merge
from robreg_core.simulate._trial import Trial
from robreg_core.simulate._work import Work


class Replay(Work):
    """The first `most` stored runs, or all. It ends at a difference, or once `seconds` are used."""

    def __init__(
        self,
        trial: Trial,
        seed: int,
        stored: Sequence[Runs],
        most: int | None = None,
        seconds: float = math.inf,
    ) -> None:
        stretches = held(stored)
        if most is not None:
            stretches = [stretches[0][:most]]
        super().__init__(trial, seed, sum(map(len, stretches)), stretches)
        self._stored = merge(stored, stretches[-1].stop)
        self._seconds_left = seconds
        self._difference: tuple[Runs, int] | None = None

    @property
    def agrees(self) -> bool:
        return self._difference is None

    def differs_by_chance(self) -> bool:
        """Whether the run that differs does not even repeat itself, as with an unseeded draw."""
        assert self._difference is not None
        outcome, run = self._difference
        return not self.trial.run(self.seed, run, run + 1)[0].repeats(outcome, run)

    def _keep(self, parts: Sequence[Runs], seconds: float) -> None:
        done = ((part, run) for part in parts for run in range(part.start, part.stop))
        differing = ((part, run) for part, run in done if not part.repeats(self._stored, run))
        self._difference = self._difference or next(differing, None)
        self._seconds_left -= seconds
        if self._difference or self._seconds_left <= 0:
            self._to_do.clear()
