"""Runs that are waiting to be done, handed out in blocks."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Sequence

from robreg_core.simulate._runs import Runs
from robreg_core.simulate._trial import Trial

_BLOCK_SECONDS = (0.02, 0.25)  # from worth sending to the most that a kill should cost a worker
_LEAST_BLOCKS = 16
_CLOCK_SECONDS = 1e-6


class Work(ABC):
    """Some of the `total` runs of a trial. A subclass says what becomes of their outcomes."""

    def __init__(self, trial: Trial, seed: int, total: int, to_do: Iterable[range]) -> None:
        self.trial, self.seed, self.total = trial, seed, total
        self.seconds_per_run: float | None = None
        self._to_do = deque(to_do)

    @property
    def unassigned(self) -> int:
        return sum(map(len, self._to_do))

    def next_block(self) -> range:
        """The next runs to do: one until their cost is known, then a fraction of a second's."""
        size = 1
        if self.seconds_per_run:
            fewest, most = (int(seconds / self.seconds_per_run) for seconds in _BLOCK_SECONDS)
            size = max(1, fewest, min(most, self.total // _LEAST_BLOCKS))
        stretch = self._to_do.popleft()
        if stretch[size:]:
            self._to_do.appendleft(stretch[size:])
        return stretch[:size]

    def add(self, parts: Sequence[Runs], seconds: float) -> None:
        """Take in a finished block, which took `seconds` by the clock."""
        self.seconds_per_run = max(seconds, _CLOCK_SECONDS) / sum(part.count for part in parts)
        self._keep(parts, seconds)

    @abstractmethod
    def _keep(self, parts: Sequence[Runs], seconds: float) -> None: ...
