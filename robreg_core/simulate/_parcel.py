"""Sending a trial to another process, with the code that this one has in memory."""

import pickle
import threading
from collections.abc import Sequence
from functools import cached_property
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

    with _REGISTRY_LOCK:
        known = cloudpickle.list_registry_pickle_by_value()
        added = {module for module in by_value if module.__name__ not in known}
        for module in added:
            cloudpickle.register_pickle_by_value(module)
        try:
            return bytes(cloudpickle.dumps(trial))
        finally:
            for module in added:
                cloudpickle.unregister_pickle_by_value(module)
