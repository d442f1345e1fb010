"""C gives the bits of Python, also where rounding decides ties, and its default inference."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy

import robreg_core as rr

ROWS = 40
OPTIONS = {"n_resamples": 199, "rng": 1}
# Older SciPy finds the quantiles of t to only eight digits.
ROUNDING = 1e-9 if np.lib.NumpyVersion(scipy.__version__) >= "1.17.0" else 1e-7


@pytest.fixture(scope="module")
def c_caller(tmp_path_factory):
    folder, source = tmp_path_factory.mktemp("c"), Path(__file__).parent / "c_caller"
    cmake = [sys.executable, "-m", "cmake"]
    package = f"-Drobreg_DIR={rr.get_cmake_dir()}"
    subprocess.run([*cmake, "-S", source, "-B", folder, package], check=True)
    subprocess.run([*cmake, "--build", folder], check=True)
    return folder / "c_caller"


def data_of(kind):
    rng = np.random.default_rng(5)
    x = rng.normal(size=(2 * ROWS, 2)).round(1)
    y = rng.integers(5, size=2 * ROWS) / 10
    if kind == "broken ties":
        before = rng.integers(360, 380, size=y.size) / 10
        y = (before + y).round(1) - before
        assert np.unique(y).size > 5
    elif kind == "tied on a plane":
        y += 0.3 * x[:, 0]
    elif kind == "untied":
        y += rng.standard_t(3, y.size)
    elif kind == "offset":
        x, y = x + 1e5, y + 1e6
    return x, y


def columns(result):
    return np.c_[result.estimate, result.se, result.ci_low, result.ci_high, result.pvalue].ravel()


@pytest.mark.filterwarnings("ignore::robreg_core.errors.RobregWarning")
@pytest.mark.parametrize("estimator", ["ols", "theil_sen", "quantile", "rank", "lts", "mm"])
@pytest.mark.parametrize("kind", ["untied", "tied", "broken ties", "tied on a plane", "offset"])
@pytest.mark.parametrize("paired", [False, True])
def test_c_equals_python(c_caller, estimator, kind, paired):
    x, y = data_of(kind)
    values = np.r_[x[:ROWS].ravel(), y[:ROWS], x[ROWS:].ravel(), y[ROWS:]]
    printed = subprocess.check_output([c_caller, estimator, f"{paired:d}"], input=values.tobytes())

    fit = rr.fit(x[:ROWS], y[:ROWS], estimator=estimator)
    group, subject = np.divmod(np.arange(2 * ROWS), ROWS)
    subject = subject if paired else None

    def both(method):
        difference = rr.compare_slopes(
            x, y, group=group, subject=subject, estimator=estimator, method=method, **OPTIONS
        )
        return np.r_[columns(fit.infer(method, **OPTIONS)), columns(difference)]

    published = np.r_[fit.coef, both("bootstrap")]
    numbers = np.array([float.fromhex(number) for number in printed.decode().split()])
    np.testing.assert_array_equal(numbers[: published.size], published)

    rows = np.arange(ROWS)
    survey = rr.fit(
        x[:ROWS], y[:ROWS], weights=1 + rows % 4, weight_type="sampling", cluster=rows // 3
    )
    default = np.r_[
        both("calibrated" if estimator == "ols" else None), columns(survey.infer(**OPTIONS))
    ]
    np.testing.assert_allclose(numbers[published.size :], default, rtol=ROUNDING)
