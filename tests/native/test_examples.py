"""The C++, C and Cython examples build against the installed package, and give Python's numbers."""

import importlib
import subprocess
import sys
from pathlib import Path

import pytest

import robreg_core as rr

SOURCES = Path(__file__).parents[2] / "examples" / "native"
GAS = rr.datasets.load("whiteside")
SECOND = (GAS["Insul"] == "After").to_numpy()
X, Y = GAS["Temp"].to_numpy(), GAS["Gas"].to_numpy()


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("native")
    cmake = [sys.executable, "-m", "cmake"]
    options = [f"-Drobreg_DIR={rr.get_cmake_dir()}", f"-DPython_EXECUTABLE={sys.executable}"]
    subprocess.run([*cmake, "-S", SOURCES, "-B", folder, "-DWITH_CYTHON=ON", *options], check=True)
    subprocess.run([*cmake, "--build", folder], check=True)
    return folder


def in_python(estimator):
    result = rr.compare_slopes(X, Y, group=SECOND, estimator=estimator, method="bootstrap", rng=1)
    return [result.estimate[1], result.ci_low[1], result.ci_high[1], result.pvalue[1]]


def run(program, rows):
    lines = "".join(f"{int(g)} {x} {y}\n" for g, x, y in rows)
    return subprocess.run([program], input=lines, capture_output=True, text=True, check=False)


def printed(program):
    lines = run(program, zip(SECOND, X, Y, strict=True)).stdout.splitlines()
    return {label: [float(n) for n in numbers] for label, *numbers in map(str.split, lines)}


def test_cpp(built):
    results = printed(built / "slopes_cpp")
    assert results["mm"] == in_python("mm")
    assert results["ols"] == pytest.approx(in_python("ols"), rel=1e-9)


def test_c(built):
    assert printed(built / "slopes_c") == {"rank": in_python("rank")}


@pytest.mark.parametrize("program", ["slopes_c", "slopes_cpp"])
def test_native_callers_get_the_cause_of_bad_input(built, program):
    result = run(built / program, [(i % 2, 3.0, i) for i in range(20)])
    assert result.returncode == 1
    assert "constant" in result.stderr


def test_cython(built, monkeypatch):
    monkeypatch.syspath_prepend(built)
    compare = importlib.import_module("slopes_cython").slope_difference
    test = compare(X[~SECOND], Y[~SECOND], X[SECOND], Y[SECOND], 1)
    fields = ("estimate", "ci_low", "ci_high", "pvalue")
    assert [test[field] for field in fields] == in_python("theil_sen")


def test_a_model_in_cython(built, monkeypatch):
    monkeypatch.syspath_prepend(built)
    slope = importlib.import_module("slopes_cython").slope_through_origin(X, Y, 1 / Y)
    assert [slope] == rr.fit(X, Y, weights=1 / Y, weight_type="precision", intercept=False).coef


def test_the_public_headers_need_only_the_standard_library():
    headers = list(Path(rr.get_include(), "robreg").iterdir())
    includes = [
        line for path in headers for line in path.read_text().splitlines() if "#include" in line
    ]
    assert len(headers) > 3
    assert not [i for i in includes if any(w in i.lower() for w in ("eigen", "boost", "py", "omp"))]
