"""`load`: a stored result, opened."""

import codecs
import os
from typing import Any

from robreg_core.errors import InputError
from robreg_core.results import _saved
from robreg_core.results._inert_pickle import read_records
from robreg_core.results._inference import Inference
from robreg_core.results._version_0_1 import rebuild


def load(path: str | os.PathLike[str]) -> Any:
    """Open a stored `Inference`, without running any code from the file.

    Parameters
    ----------
    path : str or path
        A file that `Inference.save` wrote, or that version 0.1.0 pickled, with any protocol.

    Returns
    -------
    Inference
        Or, if that is what was pickled, a list, tuple or dict that holds results. Several
        pickles in one file give a list.

    Raises
    ------
    InputError
        If the file is damaged, holds something else, or has a later version of the format.
    """
    data = _saved.file_name(path).read_bytes()
    is_json = data.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"{")
    try:
        return _from_json(data) if is_json else _from_pickles(data)
    except _saved.NewerFileError as error:
        raise InputError(f"{os.fspath(path)!r} {error}") from None
    except Exception as error:  # Damage can show as nearly any error.
        raise InputError(
            f"{os.fspath(path)!r} is damaged, or is not a result that save wrote or version 0.1.0 "
            f"pickled: {error}"
        ) from error


def _from_json(data: bytes) -> Inference:
    fields = _saved.read(data)
    later = {f"_{name}": fields.pop(name) for name in ("made_by", "unsaved")}
    if "margin" in fields:
        later["margin"] = fields.pop("margin")
    return Inference(**fields)._changed(later)


def _from_pickles(data: bytes) -> Any:
    stored = rebuild(read_records(data))
    if not _holds_result(stored):
        raise ValueError("it holds no Inference")
    return stored[0] if len(stored) == 1 else stored


def _holds_result(value: object) -> bool:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return any(map(_holds_result, value))
    return isinstance(value, Inference)
