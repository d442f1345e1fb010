"""The simulation run, if any, inside which the calling code executes.

A user's function may call our procedures without passing `rng` or `workers` on. They look here, so
that the study is still repeatable and does not start threads on cores that are already busy.
Their warnings are collected here too, to be counted instead of shown thousands of times.
"""

from __future__ import annotations

from contextvars import ContextVar

import numpy as np

run_stream: ContextVar[np.random.Generator | None] = ContextVar("run_stream", default=None)
run_warnings: ContextVar[set[str] | None] = ContextVar("run_warnings", default=None)
