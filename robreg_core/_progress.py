"""The progress bar of long calls."""

import math
import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from contextvars import ContextVar
from typing import Any

from robreg_core._current_run import run_stream

_QUIET_SECONDS = 2.0
_silenced = ContextVar("silenced", default=False)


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
            # The text bar works in notebooks too, where tqdm.auto warns without ipywidgets.
            from tqdm import tqdm

            shown = self._forced or "ipykernel" in sys.modules
            self._bar = tqdm(
                desc=self._description,
                total=self._total,
                initial=done,
                leave=False,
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


def elapsed_time() -> ProgressBar:
    """The core asks for this in any long call that cannot tell its share done, such as one fit."""
    bar = ProgressBar(0, False, "Computing")
    if _silenced.get() or run_stream.get() is not None:
        bar._due = math.inf
    return bar


@contextmanager
def elapsed_time_as(progress: bool | None) -> Iterator[None]:
    """Lets `progress=False` hide that too."""
    token = _silenced.set(progress is False)
    try:
        yield
    finally:
        _silenced.reset(token)
