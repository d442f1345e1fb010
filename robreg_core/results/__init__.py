"""The result of every test, with its tables and figures."""

from robreg_core.results._inference import Figure, Inference, Note

__all__ = ["Figure", "Inference", "Note"]
