"""Reads a pickle as a description: nothing that it names is imported or called."""

import io
import pickle
import pickletools
import re
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

# Protocols below 3, and NumPy 1, spell these modules otherwise.
_MODULES = {
    "__builtin__": "builtins",
    "copy_reg": "copyreg",
    "numpy.core.multiarray": "numpy._core.multiarray",
    "numpy.core.numeric": "numpy._core.numeric",
}
_PLAIN_DTYPE = re.compile(r"[<>|][biufU]\d+")


class Record:
    """Stands for a call of `name` with `arguments`, whose value is then given `state`.

    A class or a function that is named but not called is a subclass of this.
    """

    name: ClassVar[str]
    arguments: tuple[Any, ...]
    state: Any = None

    def __new__(cls, *arguments: Any, **_: Any) -> Any:
        if cls.name == "builtins.getattr":  # How protocols below 4 name a nested class.
            return _record_type(str(arguments[1]))
        if cls.name == "copyreg._reconstructor":  # How protocols below 2 make an object.
            kind, _base, items = arguments
            return kind(*items) if isinstance(items, tuple) else kind()
        record = super().__new__(cls)
        record.arguments = arguments
        return record

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __setitem__(self, key: Any, value: Any) -> None:
        """No result needs the items of a subclass of dict."""

    def extend(self, items: Any) -> None:
        """Nor those of a subclass of list."""


def _record_type(name: str) -> type[Record]:
    return type("Record", (Record,), {"name": name})


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type[Record]:
        return _record_type(f"{_MODULES.get(module, module)}.{name}")


def read_records(data: bytes) -> list[Any]:
    """What each of the pickles in `data` holds, as built-in values and records."""
    stream, pickles = io.BytesIO(data), []
    while (start := stream.tell()) < len(data):
        # The unpickler would allocate whatever a damaged length or memo index asks for.
        for opcode, argument, position in pickletools.genops(stream):
            if opcode.name.endswith("PUT") and int(argument or 0) > len(data):
                raise ValueError(f"byte {position} is out of place")
        pickles.append(_Unpickler(io.BytesIO(data[start : stream.tell()])).load())
    return pickles


def _bytes(value: Any) -> bytes:
    """Protocols below 3 write bytes as a call that encodes text, or as `bytes()`."""
    if not isinstance(value, Record):
        return bytes(memoryview(value))
    return str.encode(value.arguments[0], "latin-1") if value.arguments else b""


def plain_array(data: Any, dtype: Record, shape: Any, order: Any) -> NDArray[Any]:
    """An array of numbers or text, from the parts that NumPy pickles."""
    code = dtype.state[1] + dtype.arguments[0]
    if not _PLAIN_DTYPE.fullmatch(code):
        raise ValueError(f"it holds an array of type {code!r}")
    values = np.frombuffer(_bytes(data), code).reshape(shape, order=order)
    return values.astype(values.dtype.newbyteorder("="))
