"""Runs in a worker: the rewrites that the catalog's graphs fire."""

from collections.abc import Iterator, Sequence

from conformance._execution.firing import fired_on, mode_of
from conformance._execution.quiet import quietly
from conformance._sources.catalog.loading import CaseGraph


def fired_by(
    graphs: Sequence[CaseGraph], backends: Sequence[str]
) -> Iterator[dict[str, frozenset[str]] | None]:
    """Per graph, for those of the backends that run it; None for a graph that cannot be built."""
    for graph in graphs:
        try:
            with quietly():
                program = graph.build()
        except Exception:
            yield None
        else:
            yield {
                name: frozenset(fired_on(program, mode_of(name))) for name in backends if graph.runs_on(name)
            }
