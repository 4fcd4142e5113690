"""A folder to which any process appends, and from which the runner reads.

It is working state, tied to one environment. It is not a stored format.
"""

import os
import pickle
import shutil
import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Generic, TypeVar

from conformance._data.files import write_whole

Entry = TypeVar("Entry")
_SERIAL = count()


class Spool(Generic[Entry]):
    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()

    def append(self, entry: Entry) -> Path:
        path = self.folder / f"{time.time_ns():020}-{os.getpid()}-{next(_SERIAL):09}.entry"
        write_whole(path, self._dumped(entry))
        return path

    def items(self) -> Iterator[tuple[Path, Entry]]:
        """In the order in which they were appended."""
        return ((path, self._loaded(path.read_bytes())) for path in sorted(self.folder.glob("*.entry")))

    def __iter__(self) -> Iterator[Entry]:
        return (entry for _, entry in self.items())

    def _dumped(self, entry: Entry) -> bytes:
        return pickle.dumps(entry)

    def _loaded(self, content: bytes) -> Entry:
        return pickle.loads(content)

    def clear(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
