"""The checkpoint file: a header line, then a line per finished block of runs.

docs/formats.md defines the format. Every later release must read every earlier version.
"""

import json
import math
import os
import re
import zlib
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from robreg_core.errors import InputError
from robreg_core.simulate._runs import Runs

FORMAT = "robreg-core checkpoint"
VERSION = 2

_LINE = re.compile(rb'\{"crc32":"([0-9a-f]{8})","record":(.*)\}')
_LINE_START = b'{"crc32":"'
_BLANK = b"\0 \t\r\n"


class Header(NamedTuple):
    """The study, and the code that is known to give the stored runs."""

    seed: int
    study: dict[str, Any]
    code: str | None
    release: str
    version: int = VERSION


def checked_path(path: Any) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"checkpoint must be a path, got {path!r}")
    return Path(path)


class Checkpoint:
    """A checkpoint file. Opening it only reads, so that a refused file stays as it was."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = checked_path(path)
        self.header: Header | None = None
        self.runs: list[Runs] = []
        self._file = Path(os.path.realpath(self.path))  # one lock, whichever link leads here
        self._lock: ExitStack | None = None
        self._last_record_end: int | None = None
        if self._file.is_dir():
            raise InputError(f"checkpoint {self.path} is a folder; one study needs a file name")
        self._state = self._state_on_disk()
        if self._state:
            with self._file.open("rb") as file:
                self._read(file)

    def refusal(self, cause: str, cure: str = "use another path to start anew") -> InputError:
        reading = "simulate.load(path) reads its runs; " if self.runs else ""
        return InputError(f"checkpoint {self.path} {cause}. It was left untouched; {reading}{cure}")

    def lock(self) -> None:
        """Become the file's only writer, unless another study is, or has written since we read."""
        if self._lock:
            return
        import filelock

        name = Path(f"{self._file}.lock")
        cure = "call again when that has ended, or use another path"
        with ExitStack() as stack:
            try:
                self._file.parent.mkdir(parents=True, exist_ok=True)
                stack.enter_context(filelock.FileLock(name, timeout=0))
            except filelock.Timeout:
                raise self.refusal("is being written by another study", cure) from None
            except OSError as error:
                raise self.refusal(f"cannot be written ({error})", "use another path") from None
            stack.callback(_remove_lock_file, name)
            if self._state_on_disk() != self._state:
                raise self.refusal("was written by another study during this call", cure)
            self._lock = stack.pop_all()

    def unlock(self) -> None:
        if self._lock:
            self._lock.close()
            self._lock = None

    def append(self, header: Header, parts: Sequence[Runs]) -> None:
        """Store blocks. `header` must hold for them, and for all the runs that are stored."""
        self.lock()
        lines = b"" if header == self.header else _line(_header_record(header))
        lines += b"".join(_line(_block_record(runs)) for runs in parts)
        if self.header is None:
            draft = Path(f"{self._file}.new")
            _write(draft, "wb", lines)
            draft.replace(self._file)
        else:
            if self._last_record_end is not None:  # cut off what an interrupted write left
                os.truncate(self._file, self._last_record_end)
                lines = b"\n" + lines
            _write(self._file, "ab", lines)
        self.header, self._last_record_end, self._state = header, None, self._state_on_disk()

    def endorse(self, header: Header) -> None:
        """Note that other code has given every stored run, to spare the next call that work."""
        with suppress(InputError, OSError):  # a busy or read-only file is still good to read
            self.append(header, [])
        self.unlock()

    def _state_on_disk(self) -> tuple[int, int] | None:
        """What any write would change; None for no file, or an empty one."""
        found = self._file.stat() if self._file.exists() else None
        return (found.st_size, found.st_mtime_ns) if found and found.st_size else None

    def _read(self, file: BinaryIO) -> None:
        if file.read(len(_LINE_START)) != _LINE_START:
            raise self.refusal("is not a robreg-core checkpoint, or its start is damaged")
        file.seek(0)
        runs, offset = [], 0
        for number, line in enumerate(file, 1):
            if written := line.rstrip(_BLANK):
                if number > 1 and _is_interrupted(line, file):
                    break
                try:
                    record = json.loads(_checked_record(written) or "")
                    if self.header is None or "format" in record:
                        self.header = self._to_header(record)
                    else:
                        runs.append(_to_runs(record))
                except InputError:
                    raise
                except (ValueError, KeyError, TypeError, AttributeError):
                    raise self.refusal(f"is damaged at line {number}") from None
                self._last_record_end = offset + len(written)
            offset += len(line)
        self.runs = runs

    def _to_header(self, record: dict[str, Any]) -> Header:
        if record["format"] != FORMAT:
            raise self.refusal("is not a robreg-core checkpoint")
        if (version := record["version"]) > VERSION:
            raise self.refusal(f"has version {version}, which needs a later robreg-core")
        release = record["release"] if version > 1 else "0.1.0"
        header = Header(
            int(record["seed"]), dict(record["study"]), record["code"], release, version
        )
        if self.header and (header.seed, header.study) != (self.header.seed, self.header.study):
            raise ValueError("two files were joined")
        return header


def _remove_lock_file(name: Path) -> None:
    """This is safe while the lock is held: filelock rejects a lock on a file that is gone."""
    with suppress(OSError):  # Windows refuses, and there filelock removes it
        name.unlink()


def _is_interrupted(line: bytes, rest: BinaryIO) -> bool:
    """Whether this is what a kill or a power cut in the middle of `append` leaves."""
    if line.endswith(b"\n") and b"\0" not in line:
        return False
    written = line.rstrip(_BLANK)
    if _checked_record(written) is not None or _checked_record(written[:-1]) is not None:
        return False
    starts_well = _LINE_START.startswith(written.partition(b"\0")[0][: len(_LINE_START)])
    return starts_well and (not line.endswith(b"\n") or not rest.read().strip(_BLANK))


def _checked_record(line: bytes) -> bytes | None:
    match = _LINE.fullmatch(line)
    return match[2] if match and int(match[1], 16) == zlib.crc32(match[2]) else None


def _line(record: dict[str, Any]) -> bytes:
    text = json.dumps(record, separators=(",", ":"), allow_nan=False).encode()
    return b'{"crc32":"%08x","record":%s}\n' % (zlib.crc32(text), text)


def _write(path: Path, mode: str, lines: bytes) -> None:
    with path.open(mode) as file:
        file.write(lines)
        file.flush()
        os.fsync(file.fileno())


def _header_record(header: Header) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "version": header.version,
        "seed": str(header.seed),  # many JSON readers would round a 64-bit number
        "study": header.study,
        "code": header.code,
        "release": header.release,
    }


def _block_record(runs: Runs) -> dict[str, Any]:
    values = {
        name: [[_to_json(value) for value in row] for row in block.tolist()]
        for name, block in runs.values.items()
    }
    return {
        "start": runs.start,
        "stop": runs.stop,
        "labels": runs.labels,
        "references": runs.references,
        "values": values,
        "failures": runs.failures,
        "warnings": runs.warnings,
        "cpu_seconds": runs.cpu_seconds,
    }


def _to_json(value: float) -> float | str | None:
    if math.isnan(value):
        return None
    return value if math.isfinite(value) else str(value)


def _to_runs(record: dict[str, Any]) -> Runs:
    start, stop, labels = int(record["start"]), int(record["stop"]), tuple(record["labels"])
    values = {name: np.array(rows, dtype=np.float64) for name, rows in record["values"].items()}
    shape = (stop - start, len(labels))
    if not 0 <= start < stop or any(block.shape != shape for block in values.values()):
        raise ValueError("the values do not fit the runs")
    failures = {int(run): cause for run, cause in record["failures"].items()}
    warnings = {int(run): list(kinds) for run, kinds in record["warnings"].items()}
    seconds, references = float(record["cpu_seconds"]), tuple(record.get("references", ()))
    return Runs(start, stop, values, labels, failures, warnings, seconds, references)
