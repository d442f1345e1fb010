"""Dependencies run one way, and the heavy ones load on first use."""

import ast
import importlib.util
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent

CPP_MAY_USE = {
    "numeric": set(),
    "statistics": {"numeric"},
    "estimators": {"numeric", "statistics"},
    "resampling": {"numeric"},
    "procedures": {"numeric", "statistics", "estimators", "resampling"},
}
PYTHON_MAY_USE = {
    "_input": set(),
    "_inference": {"_input"},
    "results": {"_input", "_inference"},
    "samples": {"_input", "_inference", "results"},
    "regression": {"_input", "_inference", "results"},
    "simulate": {"_input", "_inference", "results", "samples", "regression"},
}


@pytest.mark.parametrize("layer", CPP_MAY_USE)
def test_cpp_layers(layer):
    text = "".join(path.read_text() for path in (ROOT / "cpp/src" / layer).rglob("*.?pp"))
    assert set(re.findall(r'#include "(\w+)/', text)) - {"robreg", layer} <= CPP_MAY_USE[layer]
    assert "pybind11" not in text


@pytest.mark.parametrize("layer", PYTHON_MAY_USE)
def test_python_layers(layer):
    imported = set()
    for path in (ROOT / "robreg_core" / layer).glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                relative = "." * node.level + (node.module or "")
                module = importlib.util.resolve_name(relative, f"robreg_core.{layer}")
                imported |= {f"{module}.{alias.name}" for alias in node.names}
    layers = {name.split(".")[1] for name in imported if name.startswith("robreg_core.")}
    assert (layers & set(PYTHON_MAY_USE)) - {layer} <= PYTHON_MAY_USE[layer]


def test_an_import_loads_only_numpy():
    code = "import sys, robreg_core; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"scipy", "pandas", "formulaic", "tqdm", "matplotlib", "sklearn"} & set(loaded)
