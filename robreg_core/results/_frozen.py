"""The base of results that cannot be changed."""

from typing import Any, NoReturn

import numpy as np


class Frozen:
    """Its fields are set once, by `__setstate__`, which makes their arrays read-only."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        for value in state.values():
            if type(value) is np.ndarray:
                value.setflags(write=False)
        self.__dict__.update(state)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"this {type(self).__name__} cannot be changed; copy what you need")

    def __delattr__(self, name: str) -> NoReturn:
        self.__setattr__(name, None)
