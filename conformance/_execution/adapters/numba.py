"""Numba, PyTensor's default backend."""

import contextlib
import pickle
from typing import Any

from conformance._execution.adapters.adapter import Compiling, JitAdapter
from conformance._execution.cache import fingerprint
from conformance._execution.cache.kept import Kept
from conformance._execution.cache.parts import backend_of, files_in, is_of_rewrites
from conformance._execution.cache.store import Store, digest
from conformance._execution.cache.uses import EVERY_PART, USES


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

        # Rewrites decide which Ops are compiled, and not how, unless the dispatch imports from them.
        files = files_in(store)
        imported = {
            name for path, file in files.items() if backend_of(path) == "numba" for name in file.imports
        }
        self._kept = Kept(
            store,
            lambda path: (
                backend_of(path) in (None, "numba") and (path in imported or not is_of_rewrites(path))
            ),
            *fingerprint.surroundings(("numba", "llvmlite")),
            *(fingerprint.of_library(name, store) for name in ("numba", "llvmlite")),
            *(digest(*files[path].parts.values()) for path in sorted(imported & files.keys())),
        )
        self._scope = ""
        keep_helpers(self._kept, lambda: self._scope, _dispatch_so_far)
        index = caching.IndexDataCacheFile
        index.save = lambda file, key, data: self._save(file, key, data)
        index.load = lambda file, key: self._load(file, key)

    def begin(self, only_pytensor_ops: bool) -> None:
        """Before each graph. Code for anyone else's Op has no source to be keyed on."""
        self._scope = digest(self._kept.scope, fingerprint.of_loose_modules()) if only_pytensor_ops else ""

    def _key(self, file: Any, key: Any) -> str:
        return digest("numba", self._scope, file._index_name, repr(file._source_stamp), repr(key))

    def _save(self, file: Any, key: Any, data: Any) -> None:
        if self._scope:
            self._kept.put(file._dump((key, data)), _dispatch_so_far(), self._key(file, key))

    def _load(self, file: Any, key: Any) -> Any:
        stored = self._kept.get(self._key(file, key)) if self._scope else None
        stored_key, data = pickle.loads(stored.content) if stored else (None, None)
        return data if stored_key == key else None


def _dispatch_so_far() -> set[str]:
    """The parts that have written code for this graph. The scope stands for the libraries."""
    return {name for name in USES.so_far() if name == EVERY_PART or backend_of(name)}
