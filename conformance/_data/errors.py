"""The one error that is told to the user as a line instead of a traceback."""

import platform


class UsageError(Exception):
    """What was asked cannot be done; the message names the cause."""


def first_line(error: BaseException) -> str:
    lines = [line.strip() for line in str(error).splitlines() if line.strip()]
    return f"{type(error).__name__}: {lines[0]}" if lines else type(error).__name__


def last_line(output: str) -> str:
    """Where a traceback names its cause."""
    return output.strip().rpartition("\n")[2]


def require_unix() -> None:
    """Workers need process groups, signals and inherited pipes."""
    if platform.system() == "Windows":
        raise UsageError("graphs can be run on Linux and macOS only: on Windows, use WSL")
