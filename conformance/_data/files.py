"""Writing a file so that a reader, or a kill, never sees half of it."""

import contextlib
import os
from pathlib import Path

from conformance._data.errors import UsageError


def write_whole(path: Path, content: bytes) -> None:
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(content)
        partial.replace(path)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from error
    finally:
        with contextlib.suppress(OSError):  # it is gone unless the write failed
            partial.unlink()


def write_report(path: Path, content: bytes) -> None:
    """If it cannot be written, no earlier one is left to be taken for it."""
    try:
        write_whole(path, content)
    except UsageError:
        discard(path)
        raise


def discard(path: Path) -> None:
    """What cannot be removed cannot be written either, and that is told."""
    with contextlib.suppress(OSError):
        path.unlink()
