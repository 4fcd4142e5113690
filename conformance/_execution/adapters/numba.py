"""Numba, PyTensor's default backend."""

import contextlib
import pickle
from typing import Any

from conformance._execution.adapters.adapter import Compiling, JitAdapter
from conformance._execution.cache import fingerprint
from conformance._execution.cache.store import Store, digest


class Numba(JitAdapter):
    requires = ("numba",)
    also_records = ("llvmlite",)
    compiles_slowly = True
    # It loses most by starting again.
    growth_limit = 500 * 2**20

    def attach_cache(self, store: Store, compiling: Compiling) -> None:
        self._cache = NumbaCache(store)
        self.report_compiling(compiling)

    def report_compiling(self, compiling: Compiling) -> None:
        from numba.core import event

        class Listener(event.Listener):
            depth = 0

            def on_start(self, _: Any) -> None:
                self.depth += 1
                if self.depth == 1:
                    compiling(True)

            def on_end(self, _: Any) -> None:
                self.depth -= 1
                if self.depth == 0:
                    compiling(False)

        event.register("numba:compiler_lock", Listener())

    def before_compile(self, only_pytensor_ops: bool) -> None:
        self._cache.begin(only_pytensor_ops)

    def prepare(self) -> None:
        super().prepare()
        # llvmlite's pass managers inherit a `_dispose` that does nothing ahead of the one that frees them.
        # That leak is half of this worker's growth.
        with contextlib.suppress(ImportError, AttributeError):
            from llvmlite.binding import newpassmanagers as managers

            for manager in (managers.ModulePassManager, managers.FunctionPassManager):
                manager._dispose = managers.NewPassManager._dispose

    def run_in_python(self, function: Any, warnings: list[str]) -> list[Any]:
        from conformance._execution.graphs.ops import inner_ops

        fallbacks = [warning for warning in warnings if "object mode" in warning]
        ops = (op for node in function.maker.fgraph.apply_nodes for op in inner_ops(node.op))
        return [op for op in ops if any(f"to run {op}'s" in warning for warning in fallbacks)]


class NumbaCache:
    """Replaces Numba's index and data files, which ignore the dispatch source and race between writers."""

    def __init__(self, store: Store) -> None:
        from numba.core import caching

        from conformance._execution.adapters.numba_helpers import keep_helpers

        self._store, self._scope = store, ""
        keep_helpers(store, lambda: self._scope)
        files = caching.IndexDataCacheFile
        files.save = lambda file, key, data: self._save(file, key, data)
        files.load = lambda file, key: self._load(file, key)

    def begin(self, only_pytensor_ops: bool) -> None:
        """Before each graph. Code for anyone else's Op has no source to be keyed on."""
        known = digest(
            fingerprint.of_pytensor("numba", ("numba", "llvmlite"), ("NUMBA_",)),
            fingerprint.of_loose_modules(),
        )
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
