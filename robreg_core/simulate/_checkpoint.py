"""The checkpoint file: a header line, then a line per finished block of runs.

docs/simulation.md defines the format. Every later release must read every earlier version.
"""

from __future__ import annotations

import json
import math
import os
import re
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from robreg_core.errors import InputError
from robreg_core.simulate._runs import Runs

FORMAT = "robreg-core checkpoint"
VERSION = 1

_LINE = re.compile(rb'\{"crc32":"([0-9a-f]{8})","record":(.*)\}\r?')
_LINE_START = b'{"crc32":"'


def checked_path(path: Any) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"checkpoint must be a path, got {path!r}")
    return Path(path)


class Checkpoint:
    """A checkpoint file. Opening it only reads, so that a refused file stays as it was."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = checked_path(path)
        self.header: dict[str, Any] | None = None
        self.runs: list[Runs] = []
        self._whole_bytes = 0
        if self.path.is_dir():
            raise InputError(f"checkpoint {self.path} is a folder; one study needs a file name")
        if self.path.exists() and self.path.stat().st_size:
            self._read()

    def refusal(self, cause: str) -> InputError:
        return InputError(
            f"checkpoint {self.path} {cause}. It was left untouched; use another path to start anew"
        )

    def start(self, study: dict[str, Any], seed: int, code: str | None) -> None:
        """Make the file ready for appending: create it, or cut off a half-written last line."""
        if self.header is not None:
            if self.path.stat().st_size > self._whole_bytes:
                os.truncate(self.path, self._whole_bytes)
            return
        self.header = {
            "format": FORMAT,
            "version": VERSION,
            "seed": str(seed),  # many JSON readers would round a 64-bit number
            "study": study,
            "code": code,
        }
        self.path.parent.mkdir(parents=True, exist_ok=True)
        draft = self.path.with_name(f"{self.path.name}.{os.getpid()}.new")
        _write(draft, "wb", self.header)
        draft.replace(self.path)

    def append(self, runs: Runs) -> None:
        values = {
            name: [[_to_json(value) for value in row] for row in block.tolist()]
            for name, block in runs.values.items()
        }
        record = {
            "start": runs.start,
            "stop": runs.stop,
            "labels": runs.labels,
            "values": values,
            "failures": runs.failures,
            "warnings": runs.warnings,
            "cpu_seconds": runs.cpu_seconds,
        }
        _write(self.path, "ab", record)

    def _read(self) -> None:
        with self.path.open("rb") as file:
            if file.read(len(_LINE_START)) != _LINE_START:
                raise self.refusal("is not a robreg-core checkpoint, or its start is damaged")
            file.seek(0)
            for number, line in enumerate(file, 1):
                if number > 1 and _is_half_written(line):
                    break
                try:
                    self._read_line(line)
                except InputError:
                    raise
                except (ValueError, KeyError, TypeError, AttributeError):
                    raise self.refusal(f"is damaged at line {number}") from None
                self._whole_bytes += len(line)

    def _read_line(self, line: bytes) -> None:
        text = _checked_record(line[:-1])
        if text is None or not line.endswith(b"\n"):
            raise ValueError("the checksum does not match")
        record = json.loads(text)
        if self.header is not None:
            self.runs.append(_to_runs(record))
        elif record["format"] != FORMAT:
            raise self.refusal("is not a robreg-core checkpoint")
        elif record["version"] > VERSION:
            raise self.refusal(f"has version {record['version']}, which needs a later robreg-core")
        else:
            study = dict(record["study"])
            self.header = {"seed": int(record["seed"]), "study": study, "code": record["code"]}


def _is_half_written(line: bytes) -> bool:
    """Whether this is what a kill in the middle of `append` leaves."""
    starts_well = _LINE_START.startswith(line[: len(_LINE_START)])
    return starts_well and not line.endswith(b"\n") and _checked_record(line[:-1]) is None


def _checked_record(line: bytes) -> bytes | None:
    match = _LINE.fullmatch(line)
    return match[2] if match and int(match[1], 16) == zlib.crc32(match[2]) else None


def _write(path: Path, mode: str, record: dict[str, Any]) -> None:
    text = json.dumps(record, separators=(",", ":"), allow_nan=False).encode()
    with path.open(mode) as file:
        file.write(b'{"crc32":"%08x","record":%s}\n' % (zlib.crc32(text), text))
        file.flush()
        os.fsync(file.fileno())


def _to_json(value: float) -> float | str | None:
    return value if math.isfinite(value) else None if math.isnan(value) else str(value)


def _to_runs(record: dict[str, Any]) -> Runs:
    start, stop, labels = int(record["start"]), int(record["stop"]), tuple(record["labels"])
    values = {name: np.array(rows, dtype=np.float64) for name, rows in record["values"].items()}
    shape = (stop - start, len(labels))
    if not 0 <= start < stop or any(block.shape != shape for block in values.values()):
        raise ValueError("the values do not fit the runs")
    failures = {int(run): cause for run, cause in record["failures"].items()}
    warnings = {int(run): list(kinds) for run, kinds in record["warnings"].items()}
    return Runs(start, stop, values, labels, failures, warnings, float(record["cpu_seconds"]))
