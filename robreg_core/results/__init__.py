"""The result of every test, with its tables and figures."""

from .inference import Figure, Inference, Note

__all__ = ["Figure", "Inference", "Note"]
