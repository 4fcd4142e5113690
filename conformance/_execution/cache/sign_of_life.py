"""Keeps work of many short steps from being taken for a hang. Standard library only."""

import os
from pathlib import Path

FOLDER_VARIABLE = "PYTENSOR_CONFORMANCE_SCRATCH"
_FILE = "alive"


def give_sign_of_life() -> None:
    """In a worker, or in a process that it started. Elsewhere nobody is waiting for one."""
    if folder := os.environ.get(FOLDER_VARIABLE):
        Path(folder, _FILE).touch()


def take_sign_of_life(folder: Path) -> bool:
    """Whether the worker with this temporary folder has given one since this was last asked."""
    found = (folder / _FILE).exists()
    (folder / _FILE).unlink(missing_ok=True)
    return found
