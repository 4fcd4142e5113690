"""The traces of one version of PyTensor on one backend, in the store."""

import pickle
import zlib
from collections.abc import Collection, Sequence
from typing import Any

from conformance._data.locations import CATALOG, PACKAGE
from conformance._execution.adapters.registry import backend_named
from conformance._execution.cache import fingerprint
from conformance._execution.cache.store import digest
from conformance._history.changed.checkout import Files
from conformance._history.changed.source import backend_of
from conformance._history.changed.tracer import by_file
from conformance._history.changed.tracing.trace import Traces
from conformance._runner.settings import Settings
from conformance._sources.catalog.loading import CaseGraph


class KeptTraces:
    def __init__(self, settings: Settings, backend: str, files: Files, every_sample: bool = False) -> None:
        self._store = settings.store()
        self._surroundings = digest(
            backend,
            *fingerprint.surroundings(backend_named(backend).requires),
            fingerprint.of_harness(),
            fingerprint.of_files((PACKAGE / "_history" / "changed" / "tracing").glob("*.py")),
            repr((settings.device, settings.compiler, every_sample)),
        )
        used = (path for path in sorted(files) if backend_of(path) in (None, backend))
        self._source = digest(*(part for path in used for part in (path, files[path])))

    def recall(self, graphs: Sequence[CaseGraph], whole: bool, paths: Collection[str]) -> Traces:
        """Those that there are, cut down to these files. A whole trace serves for a backend's folder too."""
        found = Traces()
        for group in by_file(sorted(graphs, key=lambda graph: graph.path)):
            for depth in dict.fromkeys((whole, True)) if group[0].content_key else ():
                if stored := self._get(self._key(group[0], depth)):
                    found.update(stored.within(paths))
        return found

    def keep(self, group: Sequence[CaseGraph], whole: bool, traces: Traces) -> None:
        """For graphs of one case file. A user's may import anything, so only the catalog's are kept."""
        if group[0].path.is_relative_to(CATALOG):
            key = self._key(group[0], whole)
            merged = self._get(key) or Traces()
            merged.update(traces)
            self._put(key, merged)

    def _key(self, graph: CaseGraph, whole: bool) -> str:
        return digest(
            "traces", self._surroundings, self._source, str(whole), graph.path.name, graph.content_key or ""
        )

    def _get(self, key: str) -> Any:
        stored = self._store.get(key)
        return pickle.loads(zlib.decompress(stored)) if stored else None

    def _put(self, key: str, content: object) -> None:
        self._store.put(key, zlib.compress(pickle.dumps(content), 3))
