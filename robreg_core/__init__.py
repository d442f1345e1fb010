"""Robust regression and group comparison on a fast C++ core."""

import importlib
from typing import TYPE_CHECKING, Any

# This comes first: it makes the compiled core importable.
from robreg_core._loader import __version__, get_cmake_dir, get_include

# isort: split
from robreg_core import datasets, estimators, regression, samples, trends
from robreg_core.errors import (
    ConvergenceWarning,
    ExactFitWarning,
    ExtrapolationWarning,
    InputError,
    ResamplingWarning,
    RobregWarning,
    SmallSampleWarning,
    TiesWarning,
)
from robreg_core.estimators import *  # noqa: F403
from robreg_core.regression import *  # noqa: F403
from robreg_core.results import Inference, load
from robreg_core.samples import *  # noqa: F403
from robreg_core.trends import *  # noqa: F403

if TYPE_CHECKING:
    from robreg_core import simulate as simulate
    from robreg_core import sklearn as sklearn
    from robreg_core.simulate import advise

__all__ = [
    "ConvergenceWarning",
    "ExactFitWarning",
    "ExtrapolationWarning",
    "Inference",
    "InputError",
    "ResamplingWarning",
    "RobregWarning",
    "SmallSampleWarning",
    "TiesWarning",
    "__version__",
    "advise",
    "datasets",
    "get_cmake_dir",
    "get_include",
    "load",
]
__all__ += estimators.__all__
__all__ += regression.__all__
__all__ += samples.__all__
__all__ += trends.__all__

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name in ("simulate", "sklearn"):
            return importlib.import_module(f"{__name__}.{name}")
        if name == "advise":
            return importlib.import_module(f"{__name__}.simulate").advise
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), "advise", "simulate"})
