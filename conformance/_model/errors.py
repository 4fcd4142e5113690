"""The one error that is told to the user as a line instead of a traceback."""


class UsageError(Exception):
    """What was asked cannot be done; the message names the cause."""


def first_line(error: BaseException) -> str:
    lines = [line.strip() for line in str(error).splitlines() if line.strip()]
    return f"{type(error).__name__}: {lines[0]}" if lines else type(error).__name__
