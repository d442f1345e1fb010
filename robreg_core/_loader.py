"""Loads the compiled core, and finds the files that are installed beside it."""

import importlib
import importlib.util
import os
import pkgutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

__version__ = "0.2.0.dev0"

_PACKAGE = "robreg_core"
_INSTALL = "run `pip install .` in the checkout"


@contextmanager
def _passive_waiting() -> Iterator[None]:
    """OpenMP reads this as it starts. Threads that spin while they wait are slow on busy cores."""
    unset = "OMP_WAIT_POLICY" not in os.environ
    if unset:
        os.environ["OMP_WAIT_POLICY"] = "passive"
    try:
        yield
    finally:
        if unset:
            del os.environ["OMP_WAIT_POLICY"]


@contextmanager
def _same_affinity() -> Iterator[None]:
    """Under OMP_PROC_BIND, OpenMP pins this thread to one core, and with it every child process."""
    if sys.platform == "linux":
        cores = os.sched_getaffinity(0)
        yield
        if os.sched_getaffinity(0) != cores:
            os.sched_setaffinity(0, cores)
    else:
        yield


def _load_core() -> ModuleType:
    name = f"{_PACKAGE}._core"
    if importlib.util.find_spec(name) is None:
        # In a checkout, the sources shadow the installed package that holds the extension.
        package = sys.modules[_PACKAGE]
        package.__path__ = pkgutil.extend_path(package.__path__, _PACKAGE)
    if importlib.util.find_spec(name) is None:
        raise ImportError(f"the compiled core of {_PACKAGE} is not built; {_INSTALL}")

    if sys.platform == "darwin":
        # Each wheel brings its own copy of LLVM's OpenMP, and the second to start would abort.
        os.environ.setdefault("KMP_DUPLICATE_LIB_OK", "True")
    with _passive_waiting(), _same_affinity():
        core = importlib.import_module(name)
        core.usable_cores()  # GCC's OpenMP starts as it loads, but LLVM's only at its first call
    if core.__version__ != __version__:
        raise ImportError(
            f"{_PACKAGE} {__version__} found the core of version {core.__version__} at "
            f"{core.__file__}; {_INSTALL}"
        )
    return core


_INSTALLED = Path(str(_load_core().__file__)).parent


def get_include() -> str:
    """The directory that holds the C and C++ headers, as `robreg/*`."""
    return str(_INSTALLED / "include")


def get_cmake_dir() -> str:
    """The directory to give CMake as `robreg_DIR`, for `find_package(robreg)`."""
    return str(_INSTALLED / "lib" / "cmake" / "robreg")
