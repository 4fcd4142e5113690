"""The graphs that an edit leaves right, but rewritten to something else."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass

from conformance._data.status import REFERENCE, compiled, uncompiled
from conformance._data.wording import first_few
from conformance._execution.adapters.registry import UNCOMPILED, backend_named
from conformance._execution.process import WorkerLost
from conformance._runner.settings import Settings
from conformance._sources.catalog.loading import CaseGraph


@dataclass(frozen=True)
class Shape:
    nodes: int
    fired: frozenset[str]


# By graph, and by the backend whose rewrites it got.
Shapes = dict[str, dict[str, Shape]]


def shapes_of(graphs: Sequence[CaseGraph], settings: Settings) -> Shapes:
    found: Shapes = {}
    # Importing PyMC adds rewrites, so its graphs come last.
    ordered = sorted(graphs, key=lambda graph: bool(graph.case.needs))
    with closing(settings.executor()) as executor, suppress(WorkerLost):
        found.update(executor.ask(uncompiled(REFERENCE), f"{__name__}:rewriting", ordered))
    return found


def rewriting(graphs: Sequence[CaseGraph]) -> Iterator[tuple[str, dict[str, Shape]]]:
    """Runs in a worker."""
    from conformance._execution.firing import firing_in
    from conformance._execution.quiet import quietly
    from conformance._execution.rewriting import mode_for, rewritten

    for graph in graphs:
        shapes = {}
        with quietly(), suppress(Exception):  # its row tells why
            program = graph.build()
            for backend in UNCOMPILED:
                mode = mode_for(program, backend_named(backend))
                with firing_in(mode) as fired:
                    nodes = rewritten(program, mode).apply_nodes
                shapes[compiled(backend)] = Shape(len(nodes), frozenset(fired))
        yield graph.id, shapes


def differences(old: Shapes, new: Shapes, edited: Collection[str]) -> Iterator[str]:
    """A line for each graph, with the largest gain in nodes first."""
    pairs = {graph: _first_that_differs(old[graph], new[graph], edited) for graph in old if graph in new}
    found = [(graph, *pair) for graph, pair in pairs.items() if pair]
    for graph, backend, was, now in sorted(found, key=lambda one: one[2].nodes - one[3].nodes):
        told = {"began to fire": now.fired - was.fired, "ceased to fire": was.fired - now.fired}
        parts = [f"{what}: {first_few(sorted(names), 3)}" for what, names in told.items() if names]
        yield "; ".join([f"{graph} on {backend}: {was.nodes} -> {now.nodes} nodes", *parts])


def _first_that_differs(
    old: Mapping[str, Shape], new: Mapping[str, Shape], edited: Collection[str]
) -> tuple[str, Shape, Shape] | None:
    both = [(backend, old[backend], new[backend]) for backend in old if backend in new]
    # With the same nodes and rewrites, it may be only the order of a fusion, which differs from run to run.
    touched = (one for one in both if one[2].fired.intersection(edited))
    return next((one for one in both if one[1] != one[2]), next(touched, None))
