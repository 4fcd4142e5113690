"""Points each compiler in a worker at the store.

A worker's own compile directory starts empty and is thrown away, so nothing keyed by Op or by version
number outlives an edit, and no worker waits on another's compile lock.
"""

import os
import pickle
import shutil
from collections.abc import Callable
from typing import Any

from conformance._cache import fingerprint, stand_in
from conformance._cache.compiler import Completed, compile_library
from conformance._cache.store import Store, digest

# Told when a compiler starts and stops, because a cold compile is not a hang.
Compiling = Callable[[bool], None]


def attach_c(store: Store, compiling: Compiling) -> None:
    from pytensor.link.c import cmodule

    spawn = cmodule.output_subprocess_Popen

    def run(command: list[str]) -> Completed:
        compiling(True)
        try:
            return spawn(command)
        finally:
            compiling(False)

    def through_store(command: list[str], **options: Any) -> Completed:
        return spawn(command, **options) if options else compile_library(command, store, run)

    cmodule.output_subprocess_Popen = through_store


class NumbaCache:
    """Replaces Numba's index and data files, which ignore the dispatch source and race between writers."""

    def __init__(self, store: Store, compiling: Compiling) -> None:
        from numba.core import caching, event

        self._store, self._scope, self._depth = store, "", 0
        files = caching.IndexDataCacheFile
        files.save = lambda file, key, data: self._save(file, key, data)
        files.load = lambda file, key: self._load(file, key)
        outer = self

        class Listener(event.Listener):
            def on_start(self, _: Any) -> None:
                outer._depth += 1
                if outer._depth == 1:
                    compiling(True)

            def on_end(self, _: Any) -> None:
                outer._depth -= 1
                if outer._depth == 0:
                    compiling(False)

        event.register("numba:compiler_lock", Listener())

    def begin(self, only_pytensor_ops: bool) -> None:
        """Before each graph. Code for anyone else's Op has no source to be keyed on."""
        known = digest(fingerprint.of_pytensor("numba"), fingerprint.of_loose_modules())
        self._scope = known if only_pytensor_ops else ""

    def _key(self, file: Any, key: Any) -> str:
        return digest("numba", self._scope, file._index_name, repr(file._source_stamp), repr(key))

    def _save(self, file: Any, key: Any, data: Any) -> None:
        if self._scope:
            self._store.put(self._key(file, key), file._dump((key, data)))

    def _load(self, file: Any, key: Any) -> Any:
        stored = self._store.get(self._key(file, key)) if self._scope else None
        stored_key, data = pickle.loads(stored) if stored else (None, None)
        return data if stored_key == key else None


def attach_jax(store: Store) -> None:
    """JAX keys its cache on the traced program, so an edited dispatch misses by itself."""
    import jax

    jax.config.update("jax_compilation_cache_dir", str(store.root / "jax" / jax.__version__))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    jax.config.update("jax_persistent_cache_min_entry_size_bytes", -1)


def attach_mlx(store: Store) -> None:
    """MLX builds its CPU kernels with the `g++` on the path."""
    if compiler := shutil.which("g++"):
        os.environ["PATH"] = f"{stand_in.start(compiler, store)}{os.pathsep}{os.environ['PATH']}"
