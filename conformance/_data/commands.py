"""Command lines that a report offers to copy."""

import shlex
from collections.abc import Sequence


def extended(command: str, options: Sequence[str]) -> str:
    """The options go before any `--`, after which the words are those of the user's program."""
    words = shlex.split(command)
    end = words.index("--") if "--" in words else len(words)
    return shlex.join([*words[:end], *options, *words[end:]])
