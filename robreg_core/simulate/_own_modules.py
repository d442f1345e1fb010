"""Telling the user's own modules, which change while they work, from installed ones."""

import importlib.util
import sys
import sysconfig
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import PurePath
from types import ModuleType


def is_installed(file: str) -> bool:
    in_library = not {"site-packages", "dist-packages"}.isdisjoint(PurePath(file).parts)
    return in_library or file.startswith((sysconfig.get_path("stdlib"), "<frozen "))


def is_own(module: str) -> bool:
    """Whether the module of this name is neither Python's, nor ours, nor an installed package's."""
    top = module.partition(".")[0]
    if top == "robreg_core":
        return False
    if top == "__main__":
        return True
    if loaded := sys.modules.get(module) or sys.modules.get(top):
        places = [getattr(loaded, "__file__", None), *getattr(loaded, "__path__", ())]
    elif spec := importlib.util.find_spec(top):
        places = [spec.has_location and spec.origin, *(spec.submodule_search_locations or ())]
    else:
        return False
    return any(place and not is_installed(str(place)) for place in places)


def own_modules() -> list[ModuleType]:
    """The user's loaded modules, apart from those of packages with compiled parts."""
    packages: dict[str, list[ModuleType]] = {}
    for name, module in sys.modules.copy().items():
        if type(module) is ModuleType and vars(module).get("__name__") == name:
            packages.setdefault(name.partition(".")[0], []).append(module)
    own = [modules for modules in packages.values() if is_own(modules[0].__name__)]
    return [module for modules in own if not any(map(_is_compiled, modules)) for module in modules]


def _is_compiled(module: ModuleType) -> bool:
    return str(vars(module).get("__file__")).endswith(tuple(EXTENSION_SUFFIXES))
