"""The error and the warnings that the package raises."""

import sys
import warnings
from types import FrameType

from robreg_core._current_run import run_warnings


class InputError(ValueError):
    """The data or an option cannot be used. The message names the cause."""


class RobregWarning(UserWarning):
    """The base of every warning from this package."""


class ConvergenceWarning(RobregWarning):
    """A fit stopped before it converged."""


class ExactFitWarning(RobregWarning):
    """So many rows lie on the fit that its residual scale is 0."""


class TiesWarning(RobregWarning):
    """Ties in the outcome defeat the estimator or the method that was named."""


class ExtrapolationWarning(RobregWarning):
    """A design point lies outside the range of a group's data."""


class SmallSampleWarning(RobregWarning):
    """A group is smaller than those for which the method is known to keep its level."""


class ResamplingWarning(RobregWarning):
    """More than 1% of the replicates could not be computed."""


def warn(message: str, category: type[RobregWarning]) -> None:
    """Issue a warning that points at the first caller outside this package.

    A simulation counts its runs' warnings instead of showing them.
    """
    if (collected := run_warnings.get()) is not None:
        collected.add(category.__name__)
        return
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").startswith(f"{__package__}."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
