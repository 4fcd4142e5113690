"""The rows and the evidence of earlier runs of the catalog."""

from functools import cache

import msgspec
from msgspec.structs import replace

from conformance._data.graph import Graph
from conformance._data.row import Row
from conformance._data.status import REFERENCE, compiled
from conformance._execution.adapters.registry import STANDARD
from conformance._execution.cache import fingerprint
from conformance._execution.cache.kept import Kept
from conformance._execution.cache.parts import backend_of
from conformance._runner.settings import Settings

_MACHINES_DOING = ("crash", "timeout")


class Memory:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._kept_for = settings, cache(self._open)
        # It may have been edited since the run began.
        self._is_on = settings.recalls and fingerprint.imported_pytensor().source == settings.pytensor.source

    def of_evidence(self, graph: Graph) -> Kept | None:
        return self._kept(graph, REFERENCE)

    def row(self, graph: Graph, backend: str) -> Row | None:
        """As the judges left it, before the ledger saw it."""
        stored = (kept := self._kept(graph, backend)) and kept.get(*_key(graph, backend))
        return replace(msgspec.msgpack.decode(stored.content, type=Row), recalled=True) if stored else None

    def keep(self, graph: Graph, row: Row, used: set[str]) -> None:
        """Not what a GPU gave, since no key holds its driver."""
        is_chance = row.unrepeated or any(finding.status in _MACHINES_DOING for finding in row.findings)
        if (kept := self._kept(graph, row.backend)) and row.device in (None, "cpu") and not is_chance:
            kept.put(msgspec.msgpack.encode(row), used, *_key(graph, row.backend))

    def _kept(self, graph: Graph, backend: str) -> Kept | None:
        """A user's case file may import anything, and so may another project's backend."""
        is_ours = graph.content_key and not graph.not_run and compiled(backend) in STANDARD
        return self._kept_for(compiled(backend)) if is_ours and self._is_on else None

    def _open(self, backend: str) -> Kept:
        settings = self._settings
        environment = settings.environment
        # Each commit of a checkout has a version of its own.
        release = environment.packages["pytensor"].partition("+")[0]
        about = release, environment.name, environment.settings, backend != REFERENCE and settings.device
        return Kept(
            settings.store(),
            lambda path: backend_of(path) in (None, backend),
            fingerprint.of_setting(settings.compiler),
            repr(about),
        )


def _key(graph: Graph, backend: str) -> tuple[str, ...]:
    return "row", graph.id, graph.content_key or "", backend
