"""The progress bar of long calls."""

import sys
import time
from contextlib import AbstractContextManager, closing, nullcontext
from typing import Any

_QUIET_SECONDS = 2.0


class ProgressBar:
    """Call it with the share done. It opens after two seconds, on a terminal or in a notebook.

    If `forced`, it opens at the first call, wherever the output goes.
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
