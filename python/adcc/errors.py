"""The errors that the package raises."""

import re

# What the generated wrappers call their file.
WRAPPER_FILE = "<python>"


class Error(Exception):
    """A compile error, or a run-time error of a derivative. Its text names the file and the line."""


class ArgumentError(Error, TypeError, ValueError):
    """The arguments do not suit the function."""


def reported(message: str) -> Error:
    """adcc's own message, without its notes on code that the user did not write."""
    return Error(re.sub(rf"^{WRAPPER_FILE}:\d+:\d+: note: .*\n?", "", message, flags=re.MULTILINE).rstrip())
