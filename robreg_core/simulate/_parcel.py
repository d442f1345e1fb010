"""Sending a trial to another process, with the code that this one has in memory."""

import io
import pickle
import threading
import uuid
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from types import ModuleType
from typing import Any

from robreg_core.simulate._runs import Runs
from robreg_core.simulate._trial import Trial

_REGISTRY_LOCK = threading.Lock()  # cloudpickle has one registry for the whole process


class Parcel:
    """A trial that the standard pickle can send, even with lambdas in it.

    What it uses of `modules` travels by value. A worker that imported them would see their files,
    which may have been edited since, or a copy that it loaded earlier.
    """

    def __init__(self, trial: Trial, modules: Sequence[ModuleType]) -> None:
        self._trial, self._modules = trial, modules

    def run(self, seed: int, start: int, stop: int) -> list[Runs]:
        return self._trial.run(seed, start, stop)

    def __reduce__(self) -> tuple[Any, ...]:
        return pickle.loads, (self._pickled,)

    @cached_property
    def _pickled(self) -> bytes:
        try:
            return _dumps(self._trial, self._modules)
        except Exception:  # a module that holds a lock or a connection can only be imported
            return _dumps(self._trial, ())


def _dumps(trial: Trial, by_value: Sequence[ModuleType]) -> bytes:
    import cloudpickle

    parcel, file = uuid.uuid4().int, io.BytesIO()

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, value: Any) -> Any:
            if _is_unimportable_cache(value):
                return _cached, (parcel, id(value), value.__wrapped__, value.cache_parameters())
            return super().reducer_override(value)

    with _REGISTRY_LOCK:
        known = cloudpickle.list_registry_pickle_by_value()
        added = {module for module in by_value if module.__name__ not in known}
        for module in added:
            cloudpickle.register_pickle_by_value(module)
        try:
            Pickler(file).dump(trial)
            return file.getvalue()
        finally:
            for module in added:
                cloudpickle.unregister_pickle_by_value(module)


def _is_unimportable_cache(value: Any) -> bool:
    """A function under `functools.cache` pickles as its name, which a worker must import."""
    return type(value) is type(_caches_of) and (
        value.__module__ == "__main__" or "<" in getattr(value, "__qualname__", "<")
    )


def _cached(parcel: int, key: int, function: Callable[..., Any], options: Any) -> Any:
    """A worker's cache outlasts each block of runs, or its work would be done again for each."""
    return _caches_of(parcel).setdefault(key, lru_cache(**options)(function))


@lru_cache(maxsize=32)
def _caches_of(parcel: int) -> dict[int, Any]:
    return {}
