"""A hash of the user's own code, and of the values that it uses.

It is the same in every process, which a pickle is not. Where it errs, it should err towards a
change, which only costs a replay of the stored runs.
"""

import copyreg
import dataclasses
import dis
import functools
import hashlib
import importlib
import importlib.util
import inspect
import sysconfig
from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from robreg_core.simulate._identity import is_frozen_distribution, is_ours
from robreg_core.simulate._own_modules import is_installed, is_own

_PICKLE_PROTOCOL = 4
_ATOMS = (type(None), type(...), bool, int, float, complex, str)
_MOVED_SINCE_VERSION_1 = ("robreg_core.results", "robreg_core.samples", "robreg_core.simulate")


def fingerprint(foreign: Sequence[Any]) -> str | None:
    """None if something in reach cannot be looked into."""
    return _hashed(_pieces(foreign, {}))


def _hashed(pieces: Iterable[bytes]) -> str | None:
    digest = hashlib.sha256()
    try:
        for piece in pieces:
            digest.update(piece)
    except Exception:  # taking an object apart runs its own code, which may raise anything
        return None
    return digest.hexdigest()


def _pieces(value: Any, seen: dict[int, tuple[int, Any]]) -> Iterator[bytes]:
    """Goes through functions, classes, modules and objects. Installed code counts by its name."""
    if type(value) in _ATOMS:
        yield ascii(value).encode() + b","
    elif type(value) is bytes:
        yield b"%d bytes:" % len(value)
        yield value
    elif type(value) in (tuple, list):
        yield b"%d:" % len(value)
        for part in value:
            yield from _pieces(part, seen)
    elif id(value) in seen:
        yield b"as %d," % seen[id(value)][0]
    else:
        seen[id(value)] = len(seen), value  # the object is held, so that no other takes its id
        yield from _pieces(_parts(value), seen)


def _parts(value: Any) -> Any:
    """What `value` consists of."""
    if isinstance(value, CodeType):
        return value.co_code, value.co_names, value.co_consts, value.co_exceptiontable
    if isinstance(value, FunctionType):
        return _function_parts(value)
    if isinstance(value, ModuleType):
        return _members(vars(value)) if is_own(value.__name__) else value.__name__
    if isinstance(value, type):
        own = is_own(value.__module__)
        return value.__qualname__, (value.__bases__, _members(vars(value))) if own else ()
    if isinstance(value, property):
        return value.fget
    if isinstance(value, functools.cached_property):
        return value.func
    if type(value) is dict:
        return list(value.items())
    if type(value) in (set, frozenset):
        return sorted(b"".join(_pieces(item, {})) for item in value)
    if is_ours(type(value)) and dataclasses.is_dataclass(value):  # without what it has cached
        return type(value), [getattr(value, field.name) for field in dataclasses.fields(value)]
    if not is_own(type(value).__module__) and hasattr(value, "__wrapped__"):
        return type(value), value.__wrapped__  # a static method, a cache or a compiled function
    if value is np.random.mtrand._rand:  # every SciPy distribution holds this unseeded generator
        return "np.random"
    return _pickled_parts(value)


def _pickled_parts(value: Any) -> Any:
    reduce = copyreg.dispatch_table.get(type(value))
    parts = reduce(value) if reduce else value.__reduce_ex__(_PICKLE_PROTOCOL)
    if isinstance(parts, str):
        return parts
    return parts[:3], [list(items or ()) for items in parts[3:5]]


def _members(namespace: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """The contents of a class or a module, without the interpreter's bookkeeping."""
    return [
        (name, member)
        for name, member in namespace.items()
        if isinstance(member, FunctionType) or not name.startswith(("__", "_abc_"))
    ]


def _function_parts(function: FunctionType) -> Any:
    code = function.__code__
    held = [cell.cell_contents for cell in function.__closure__ or ()]
    if is_ours(function) or is_installed(code.co_filename):
        return function.__qualname__, held  # a library's decorator may hold the user's function
    names = _names(code)
    used = [function.__globals__.get(name) for name in names]
    reached = [_named_part(value, names) for value in (*used, *held, *_imports(function))]
    return code, function.__defaults__, function.__kwdefaults__, vars(function), reached


def _named_part(value: Any, names: Sequence[str], above: tuple[ModuleType, ...] = ()) -> Any:
    """Of a module, only what the function names, so that other edits there cost no replay."""
    if not isinstance(value, ModuleType) or not is_own(value.__name__):
        return value
    if value in above:
        return value.__name__
    named = [vars(value)[name] for name in names if name in vars(value)]
    if not named or not {"getattr", "vars", "__dict__"}.isdisjoint(names):
        return value
    return [_named_part(member, names, (*above, value)) for member in named]


def _imports(function: FunctionType) -> Iterator[ModuleType]:
    """The user's modules that the function imports in its body."""
    for code in _with_nested(function.__code__):
        steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
        for level, members, step in zip(steps, steps[1:], steps[2:], strict=False):
            if step.opname == "IMPORT_NAME":
                package = function.__globals__.get("__package__")
                name = importlib.util.resolve_name("." * level.argval + step.argval, package)
                if is_own(name):
                    __import__(name, fromlist=members.argval)
                    yield importlib.import_module(name)


def _with_nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_nested(constant)


def _names(code: CodeType) -> list[str]:
    return [name for each in _with_nested(code) for name in each.co_names]


def version_1_fingerprint(foreign: Sequence[Any]) -> str | None:
    """The shallower hash that version 1 of the format holds. It must never change.

    It is None where the same code need not give the same hash again.
    """
    hashed = [value for value in foreign if not is_frozen_distribution(value)]
    return _hashed(_version_1_pieces(hashed, set()))


def _version_1_pieces(value: Any, seen: set[Any]) -> Iterator[bytes]:
    import cloudpickle

    parts: Sequence[Any] = ()
    if isinstance(value, tuple | list):
        parts = value
    elif isinstance(value, dict):
        parts = list(value.items())
    elif isinstance(value, set | frozenset):
        parts = sorted(map(repr, value))
    elif isinstance(value, functools.partial):
        parts = (value.func, value.args, value.keywords)
    elif isinstance(value, CodeType):
        parts = (value.co_code, value.co_names, value.co_consts)
    elif not inspect.isfunction(value) or _was_installed(value):
        if _pickles_unsteadily(value):
            raise ValueError("the hash cannot be repeated")
        yield cloudpickle.dumps(value)
    elif value not in seen:
        seen.add(value)
        used = [value.__globals__.get(name) for name in _names(value.__code__)]
        held = [cell.cell_contents for cell in value.__closure__ or ()]
        parts = (value.__code__, value.__defaults__, value.__kwdefaults__, used, held)
    yield b"%d:" % len(parts)
    for part in parts:
        yield from _version_1_pieces(part, seen)


def _pickles_unsteadily(value: Any) -> bool:
    """Such a pickle holds a random id or state, a module that has moved, or fields that a release
    of ours may add to."""
    value = value.__self__ if inspect.ismethod(value) else value
    if is_ours(value) and value.__module__.startswith(_MOVED_SINCE_VERSION_1):
        return True
    kind = value if isinstance(value, type) else type(value)
    return is_ours(type(value)) or is_own(kind.__module__) or is_frozen_distribution(value)


def _was_installed(function: FunctionType) -> bool:
    libraries = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
    return is_ours(function) or function.__code__.co_filename.startswith(libraries)
