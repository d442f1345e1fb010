"""Every example in the README, the manual, the docstrings and examples/ runs."""

import doctest
import importlib
import pkgutil
import re
import runpy
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import robreg_core as rr

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = {
    page.name: blocks
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if (blocks := BLOCK.findall(page.read_text(encoding="utf-8")))
}

pytestmark = pytest.mark.filterwarnings("ignore::robreg_core.RobregWarning")


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    yield
    plt.close("all")


@pytest.mark.parametrize("page", PAGES)
def test_page(page):
    namespace = {"__name__": "__main__"}
    for number, block in enumerate(PAGES[page], 1):
        exec(compile(block, f"{page}, example {number}", "exec"), namespace)
    assert any("robreg_core" in block for block in PAGES[page])


@pytest.mark.parametrize("script", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.name)
def test_script(script, capsys, monkeypatch):
    monkeypatch.setattr("sys.argv", [script.name])
    runpy.run_path(str(script), run_name="__main__")
    assert capsys.readouterr().out


def test_measured_tables_are_those_of_the_results(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "bench")
    for path, text in importlib.import_module("pages").pages().items():
        assert path.read_text(encoding="utf-8") == text, "run python bench/write_pages.py"


def test_docstrings():
    names = [module.name for module in pkgutil.walk_packages(rr.__path__, "robreg_core.")]
    results = [
        doctest.testmod(importlib.import_module(name), extraglobs={"rr": rr}) for name in names
    ]
    assert sum(result.attempted for result in results) > 0
    assert sum(result.failed for result in results) == 0
