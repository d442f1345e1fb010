"""A project that was written for an earlier release still finds the package."""

import subprocess
import sys

import pytest

import robreg_core as rr


@pytest.mark.parametrize(("version", "is_found"), [("0.1", True), ("0.2", True), ("0.99", False)])
def test_a_request_for_a_version(tmp_path, version, is_found):
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.22)\n"
        "project(consumer NONE)\n"
        f"find_package(robreg {version} CONFIG REQUIRED)\n"
    )
    cmake = [sys.executable, "-m", "cmake", f"-Drobreg_DIR={rr.get_cmake_dir()}"]
    done = subprocess.run([*cmake, "-S", tmp_path, "-B", tmp_path / "build"], capture_output=True)
    assert (done.returncode == 0) == is_found, done.stderr
