"""How many graphs fire each rewrite, in each of the modes that users run."""

import pickle
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import groupby

from conformance._data.locations import CATALOG
from conformance._data.status import REFERENCE, REWRITING_BACKENDS
from conformance._execution.cache import fingerprint
from conformance._execution.cache.store import digest
from conformance._execution.executor import Executor
from conformance._execution.process import WorkerLost
from conformance._runner.settings import Settings
from conformance._sources.catalog.loading import CaseGraph

# By graph id and backend. None for a graph that cannot be built or that ends its worker.
Fired = dict[str, dict[str, frozenset[str]] | None]


@dataclass
class Survey:
    # By backend, each rewrite of its mode with the number of graphs that fire it.
    counts: dict[str, dict[str, int]]
    left_out: list[str] = field(default_factory=list)

    @property
    def names(self) -> set[str]:
        return {name for counts in self.counts.values() for name in counts}

    @property
    def fired(self) -> set[str]:
        return {name for counts in self.counts.values() for name, count in counts.items() if count}


def survey(graphs: Sequence[CaseGraph], settings: Settings, tell: Callable[[int], None]) -> Survey:
    """`tell` gets the number of graphs done."""
    fired: Fired = {}
    with closing(settings.executor()) as executor:
        (names,) = executor.ask(
            REFERENCE, "conformance._execution.firing:names_by_backend", REWRITING_BACKENDS
        )
        for _, group in groupby(graphs, key=lambda graph: graph.path):
            fired |= _of_one_file(list(group), settings, executor)
            tell(len(fired))
    counts = {}
    for backend in REWRITING_BACKENDS:
        seen = Counter(name for found in fired.values() if found for name in found.get(backend, ()))
        counts[backend] = {name: seen[name] for name in names[backend]}
    return Survey(counts, [graph for graph, found in fired.items() if found is None])


def _of_one_file(graphs: list[CaseGraph], settings: Settings, executor: Executor) -> Fired:
    """A user's file may import anything, so only the catalog's results are kept."""
    store, path = settings.store(), graphs[0].path
    key = digest("fired rewrites", fingerprint.of_everything(settings.compiler), path.name, path.read_bytes())
    stored = store.get(key) if path.is_relative_to(CATALOG) else None
    fired: Fired = pickle.loads(stored) if stored else {}
    while pending := [graph for graph in graphs if graph.id not in fired]:
        try:
            for found in executor.ask(
                REFERENCE, "conformance._sources.catalog.fired:fired_by", list(pending), REWRITING_BACKENDS
            ):
                fired[pending.pop(0).id] = found
        except WorkerLost:
            fired[pending[0].id] = None
    if path.is_relative_to(CATALOG):
        store.put(key, pickle.dumps({graph: found for graph, found in fired.items() if found}))
    return {graph.id: fired[graph.id] for graph in graphs}
