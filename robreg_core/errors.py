"""The error and the warnings that the package raises."""


class InputError(ValueError):
    """The data or an option cannot be used. The message names the cause."""


class RobregWarning(UserWarning):
    """The base of every warning from this package."""
