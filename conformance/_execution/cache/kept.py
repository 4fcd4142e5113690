"""Results that are served again for as long as all the code that made them is the same."""

import pickle
from collections.abc import Callable, Collection
from functools import cache
from typing import NamedTuple

from conformance._execution.cache import fingerprint
from conformance._execution.cache.parts import files_in, name_of_part
from conformance._execution.cache.store import Store, digest
from conformance._execution.cache.uses import EVERY_PART, LIBRARY, UNTOLD

# Under one key, so that going back and forth between branches loses nothing.
_VERSIONS = 3


class Version(NamedTuple):
    content: bytes
    used: list[str]
    # Of the code of all that it used.
    digest: str


class Kept:
    def __init__(self, store: Store, takes: Callable[[str], bool], *surroundings: str) -> None:
        """`takes` says by its path whether a file of PyTensor can matter."""
        files = {path: file for path, file in files_in(store).items() if takes(path)}
        self.scope = digest(*surroundings, *(f"{path} {file.trunk}" for path, file in files.items()))
        self._store = store
        self._parts = {
            name_of_part(path, name): body
            for path, file in files.items()
            for name, body in file.parts.items()
        }
        self._parts[EVERY_PART] = digest(*self._parts.values())

    def get(self, *key: str) -> Version | None:
        return next((one for one in self._versions(key) if one.digest == self._digest(one.used)), None)

    def put(self, content: bytes, used: Collection[str], *key: str) -> None:
        if UNTOLD not in used:
            names = sorted(name for name in used if name in self._parts or name.startswith(LIBRARY))
            others = (one for one in self._versions(key) if one.digest != self._digest(one.used))
            versions = [Version(content, names, self._digest(names)), *others][:_VERSIONS]
            self._store.put(digest(self.scope, *key), pickle.dumps(versions))

    def _versions(self, key: tuple[str, ...]) -> list[Version]:
        stored = self._store.get(digest(self.scope, *key))
        return pickle.loads(stored) if stored else []

    def _digest(self, used: list[str]) -> str:
        return digest(" ".join(self._parts.get(name) or _of_library(name, self._store) for name in used))


@cache
def _of_library(name: str, store: Store) -> str:
    return fingerprint.of_library(name.removeprefix(LIBRARY), store)
