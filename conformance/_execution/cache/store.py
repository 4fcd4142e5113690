"""A folder of checksummed blobs that any number of processes may share. Standard library only."""

import contextlib
import hashlib
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

LOCATION_VARIABLE = "PYTENSOR_CONFORMANCE_CACHE"
SIZE_LIMIT = 4 * 2**30
# Only these are ever pruned, whatever else the folder holds.
_FOLDERS = ("objects", "jax")


def digest(*parts: str | bytes) -> str:
    hasher = hashlib.sha256()
    for part in parts:
        hasher.update(hashlib.sha256(part.encode() if isinstance(part, str) else part).digest())
    return hasher.hexdigest()


def default_location() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get(LOCATION_VARIABLE) or user_cache_path("pytensor-conformance")).absolute()


@dataclass(frozen=True)
class Store:
    root: Path

    def get(self, key: str) -> bytes | None:
        """The blob, unless it is absent or damaged."""
        try:
            content = self._path(key).read_bytes()
            os.utime(self._path(key))
        except OSError:
            return None
        checksum, blob = content[:64], content[64:]
        return blob if checksum == digest(key, blob).encode() else None

    def put(self, key: str, blob: bytes) -> None:
        path = self._path(key)
        # A full or read-only cache costs time, never a result.
        with contextlib.suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as partial:
                partial.write(digest(key, blob).encode() + blob)
            Path(partial.name).replace(path)

    def prune(self, limit: int = SIZE_LIMIT) -> None:
        """Drop what has been unused longest until the rest fits."""
        files = []
        for folder in _FOLDERS:
            for path in (self.root / folder).glob("*/*"):
                with contextlib.suppress(OSError):
                    status = path.stat()
                    files.append((status.st_mtime, status.st_size, path))
        for _, size, path in sorted(files, reverse=True):
            limit -= size
            if limit < 0:
                with contextlib.suppress(OSError):
                    path.unlink()

    def _path(self, key: str) -> Path:
        return self.root / "objects" / key[:2] / key
