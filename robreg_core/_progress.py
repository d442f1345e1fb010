"""The progress bar of long calls."""

import math
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

from robreg_core._current_run import run_stream

Item = TypeVar("Item")
Result = TypeVar("Result")
_QUIET_SECONDS = 2.0
_silenced = ContextVar("silenced", default=False)


@cache
def _bar_type() -> Any:
    """The text bar, which works in notebooks too, where tqdm.auto warns without ipywidgets.

    A Ctrl-C inside tqdm can leave one of its two locks held. Its monitor thread would then take
    the other, and the next bar would hang.
    """
    from tqdm import tqdm

    return type("Bar", (tqdm,), {"monitor_interval": 0, "_lock": threading.RLock()})


class ProgressBar:
    """Call it with the share done. It opens after two seconds, on a terminal or in a notebook.

    If `forced`, it opens at the first call, wherever the output goes. With a `total` of 0 it shows
    only the time.
    """

    def __init__(self, total: int, forced: bool, description: str = "Resampling") -> None:
        self._total = total
        self._forced = forced
        self._description = description
        self._due = time.monotonic() + (0 if forced else _QUIET_SECONDS)
        self._bar: Any = None

    def __call__(self, share: float) -> None:
        done = round(share * self._total)
        if self._bar is not None:
            self._bar.update(done - self._bar.n)
        elif time.monotonic() >= self._due and sys.stderr is not None:
            shown = self._forced or "ipykernel" in sys.modules
            self._bar = _bar_type()(
                desc=self._description,
                total=self._total,
                initial=done,
                leave=False,
                miniters=0,
                bar_format=None if self._total else "{desc}: {elapsed}",
                disable=False if shown else None,
            )

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


def progress_bar(
    total: int, progress: bool | None, description: str = "Resampling"
) -> AbstractContextManager[ProgressBar | None]:
    """The bar that a `progress=` option asks for, if any. It is closed on the way out."""
    if progress is False:
        return nullcontext()
    return closing(ProgressBar(total, bool(progress), description))


def elapsed_time(total: int = 0, description: str = "Computing") -> ProgressBar:
    """The core asks for this in any long call that cannot tell its share done, such as one fit."""
    bar = ProgressBar(total, False, description)
    if _silenced.get() or run_stream.get() is not None:
        bar._due = math.inf
    return bar


def map_with_progress(
    step: Callable[[Item], Result], items: Sequence[Item], description: str
) -> list[Result]:
    """For steps that may each be too short to show their own time, but not all together."""
    results = []
    with closing(elapsed_time(len(items), description)) as bar:
        for item in items:
            results.append(step(item))
            if len(results) < len(items):
                bar(len(results) / len(items))
    return results


@contextmanager
def elapsed_time_as(progress: bool | None) -> Iterator[None]:
    """Lets `progress=False` hide that too."""
    token = _silenced.set(progress is False)
    try:
        yield
    finally:
        _silenced.reset(token)
