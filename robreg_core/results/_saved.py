"""The file that `save` writes, which the manual's page on stored results describes.

The names here, and the fields of the types in `_TYPES`, are that format. A change to them needs a
new `VERSION`, and a reader for the old one.
"""

import dataclasses
import json
import math
import os
import shutil
import uuid
import zlib
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from robreg_core._inference import Band, Law, Resampling, Spreads, resampling
from robreg_core._input import Points
from robreg_core.errors import InputError
from robreg_core.results import _figures
from robreg_core.results._findings import COLUMNS, Findings

FORMAT, VERSION = "robreg_core result", 1
# A figure whose type is not here shows the caller's data, and so is not saved.
_TYPES: dict[str, Any] = {
    "law": Law,
    "band": Band,
    "spreads": Spreads,
    "points": Points,
    "resampling": Resampling,
    "row sampler": resampling.RowSampler,
    "matched sampler": resampling.MatchedRowSampler,
    "frequency sampler": resampling.FrequencySampler,
    "cluster sampler": resampling.ClusterSampler,
    "intervals": _figures.Intervals,
    "differences": _figures.Differences,
    "quantile differences": _figures.QuantileDifferences,
    "heat map": _figures.HeatMap,
    "histogram": _figures.Histogram,
}
_NAMES = {kind: name for name, kind in _TYPES.items()}
_DTYPES = {"float64": np.float64, "int64": np.int64}


class NewerFileError(InputError):
    """The file's format is one that this version does not know."""


def file_name(path: object) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"path must be the name of a file, not a {type(path).__name__}")
    return Path(path)


def _without_data(result: Findings) -> dict[str, Any]:
    """The fields, named as the arguments of `Inference`."""
    fields = {name.removeprefix("_"): value for name, value in result.__dict__.items()}
    fields.pop("regions", None)
    figures = {kind: own for kind, own in fields["figures"].items() if type(own) in _NAMES}
    unsaved = [*result._unsaved, *(kind for kind in fields["figures"] if kind not in figures)]
    if result._law and result._law.holds_data:
        fields["law"] = None
        unsaved.append("equivalence")
    if result._band:
        fields["band"] = result._band.on_even_steps()
    return fields | {
        "labels": [str(label) for label in result.labels],
        "notes": result.notes,
        "figures": figures,
        "unsaved": unsaved,
        "made_by": result._made_by,
    }


def _encoded(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, np.ndarray):
        dtype = "float64" if value.dtype.kind == "f" else "int64"
        values = value.astype(dtype).ravel().tolist()
        for place in np.flatnonzero(~np.isfinite(value)).tolist():
            values[place] = json.dumps(values[place])
        return {"type": dtype, "shape": list(value.shape), "values": values}
    if isinstance(value, float) and not math.isfinite(value):
        return _encoded(np.array(value))
    if type(value) in _NAMES:
        fields = vars(value) if dataclasses.is_dataclass(value) else value._asdict()
        return {"type": _NAMES[type(value)], **_encoded(fields)}
    if isinstance(value, dict):
        return {name: _encoded(item) for name, item in value.items()}
    return [*map(_encoded, value)] if isinstance(value, list | tuple) else value


def _decoded(value: Any) -> Any:
    if not isinstance(value, dict):
        return tuple(map(_decoded, value)) if isinstance(value, list) else value
    kind = value.get("type")
    if kind in _DTYPES:
        array = np.array(value["values"], _DTYPES[kind]).reshape(value["shape"])
        return array if array.ndim else array.item()
    fields = {name: _decoded(item) for name, item in value.items() if name != "type"}
    if kind is not None and kind not in _TYPES:
        raise ValueError(f"it holds a {kind!r}")
    return fields if kind is None else _TYPES[kind](**fields)


def _compact(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":"), allow_nan=False).encode()


def write(result: Findings, path: str | os.PathLike[str]) -> None:
    """The whole file takes the old one's place in one step, or not at all."""
    target = file_name(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"there is no folder {str(target.parent)!r} to save in")
    if target.exists() and not target.is_file():
        raise InputError(f"{os.fspath(path)!r} is not a file; give the name of one")
    body = _compact(_encoded(_without_data(result)))
    head = _compact({"format": FORMAT, "version": VERSION, "crc32": f"{zlib.crc32(body):08x}"})
    draft = target.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.writelines([head[:-1], b',"result":', body, b"}\n"])
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


def read(data: bytes) -> dict[str, Any]:
    """The arguments of the `Inference` in a file. Damage can raise nearly any error."""
    try:
        document = json.loads(data, parse_constant=_refuse_constant)
    except ValueError as error:
        raise ValueError(f"it is cut short, or is not JSON ({error})") from error
    if document.get("format") != FORMAT:
        raise ValueError("it is JSON of another kind")
    if (version := document["version"]) != VERSION:
        if type(version) is not int or version < VERSION:
            raise ValueError(f"there is no version {version!r} of the format")
        raise NewerFileError(
            f"has version {version} of the format, and this robreg_core reads up to version "
            f"{VERSION}; upgrade robreg_core"
        )
    if document["crc32"] != f"{zlib.crc32(_compact(document['result'])):08x}":
        raise ValueError("its checksum does not match, so it was changed after it was saved")
    fields: dict[str, Any] = _decoded(document["result"])
    rows = len(fields["labels"])
    for name in ("margin", *COLUMNS):
        if fields.get(name) is not None and len(fields[name]) != rows:
            raise ValueError(f"{name} does not have {rows} rows")
    return fields
