"""`load`: a stored result, opened."""

import os
from pathlib import Path
from typing import Any

from robreg_core.errors import InputError
from robreg_core.results._inert_pickle import read_records
from robreg_core.results._inference import Inference
from robreg_core.results._version_0_1 import rebuild


def load(path: str | os.PathLike[str]) -> Any:
    """Open an `Inference` that version 0.1.0 pickled, without running any code from the file.

    Parameters
    ----------
    path : str or path
        A file that `pickle.dump` wrote, with any protocol.

    Returns
    -------
    Inference
        Or, if that is what was pickled, a list, tuple or dict that holds results. Several
        pickles in one file give a list.

    Raises
    ------
    InputError
        If the file is damaged, or holds something else.
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"path must be the name of a file, not a {type(path).__name__}")
    data = Path(path).read_bytes()
    refusal = f"{os.fspath(path)!r} is damaged, or is not a result that version 0.1.0 pickled"
    try:
        stored = rebuild(read_records(data))
        if _holds_result(stored):
            return stored[0] if len(stored) == 1 else stored
    except Exception as error:  # Damage can show as nearly any error.
        raise InputError(f"{refusal}: {error}") from error
    raise InputError(f"{refusal}: it holds no Inference")


def _holds_result(value: object) -> bool:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return any(map(_holds_result, value))
    return isinstance(value, Inference)
