"""Runs another program to its end: git, uv, pip, a compiler."""

import os
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple


class Finished(NamedTuple):
    output: bytes
    errors: bytes
    status: int

    @property
    def complaint(self) -> str:
        return self.errors.decode(errors="replace")


def run_command(
    words: Sequence[str | os.PathLike[str]],
    variables: Mapping[str, str] | None = None,
    folder: Path | None = None,
    given: str = "",
) -> Finished:
    """`variables` is its whole environment, and `given` its input."""
    done = subprocess.run(words, input=given.encode(), capture_output=True, env=variables, cwd=folder)
    return Finished(done.stdout, done.stderr, done.returncode)
