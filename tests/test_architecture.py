"""Dependencies run one way, and the heavy ones load on first use."""

import ast
import graphlib
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent

BELOW_MODEL = {"parallel", "numeric", "statistics"}
CPP_MAY_USE = {
    "parallel": set(),
    "numeric": {"parallel"},
    "statistics": {"parallel", "numeric"},
    "model": BELOW_MODEL,
    "solvers": {*BELOW_MODEL, "model"},
    "estimators": {*BELOW_MODEL, "model", "solvers"},
    "resampling": BELOW_MODEL,
    "inference": {*BELOW_MODEL, "model"},
    "procedures": {*BELOW_MODEL, "model", "solvers", "estimators", "resampling", "inference"},
}
PYTHON_MAY_USE = {
    "_input": set(),
    "estimators": {"_input"},
    "_inference": {"_input", "estimators"},
    "results": {"_input", "estimators", "_inference"},
    "samples": {"_input", "_inference", "results"},
    "regression": {"_input", "estimators", "_inference", "results"},
    "trends": {"_input", "_inference", "results"},
    "simulate": {"_input", "estimators", "_inference", "results", "samples", "regression"},
}


@pytest.mark.parametrize("layer", CPP_MAY_USE)
def test_cpp_layers(layer):
    text = "".join(path.read_text() for path in (ROOT / "cpp/src" / layer).rglob("*.?pp"))
    assert set(re.findall(r'#include "(\w+)/', text)) - {"robreg", layer} <= CPP_MAY_USE[layer]
    assert "pybind11" not in text


def test_every_cpp_folder_is_a_layer():
    assert {path.name for path in (ROOT / "cpp/src").iterdir()} == set(CPP_MAY_USE)


def python_imports():
    """For each module, the package's modules that it imports, also inside functions."""
    paths = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
        for path in (ROOT / "robreg_core").rglob("*.py")
    }
    imports = {module: set() for module in paths}
    for module, path in paths.items():
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{module} has a relative import"
                for alias in node.names:
                    inner = f"{node.module}.{alias.name}"
                    imports[module].add(inner if inner in paths else node.module)
    # `from robreg_core import _core` names the extension, which imports nothing.
    return {module: used & paths.keys() - {"robreg_core"} for module, used in imports.items()}


IMPORTS = python_imports()


@pytest.mark.parametrize("layer", PYTHON_MAY_USE)
def test_python_layers(layer):
    inside = (used for module, used in IMPORTS.items() if module.split(".")[1:2] == [layer])
    layers = {name.split(".")[1] for used in inside for name in used}
    assert (layers & set(PYTHON_MAY_USE)) - {layer} <= PYTHON_MAY_USE[layer]


def test_there_is_no_import_circle():
    assert set(graphlib.TopologicalSorter(IMPORTS).static_order()) == set(IMPORTS)


def test_a_module_is_private_by_its_own_name_or_its_packages():
    for module in IMPORTS:
        _, *parts = module.split(".")
        if len(parts) > 1:
            assert sum(part.startswith("_") for part in parts) == 1, module


def test_an_import_loads_only_numpy():
    code = "import sys, robreg_core; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"scipy", "pandas", "formulaic", "tqdm", "matplotlib", "sklearn", "xarray"} & set(
        loaded
    )
