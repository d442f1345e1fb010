"""Scripts that need a process of their own."""

import subprocess
import sys
import textwrap

import pytest

PRELUDE = """\
import sys, time
import numpy as np
import robreg_core as rr
"""
HUNG_SECONDS = 120


@pytest.fixture
def run_script(tmp_path):
    """Runs source text after `PRELUDE`, and gives what it printed. It must end without an error."""

    def run(source):
        path = tmp_path / "script.py"
        path.write_text(PRELUDE + textwrap.dedent(source), encoding="utf-8")
        done = subprocess.run(
            [sys.executable, path],
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=HUNG_SECONDS,
        )
        assert done.returncode == 0, f"exit code {done.returncode}\n{done.stderr}"
        return done.stdout

    return run
