"""Which rewrites a mode has, and which of them change a graph."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from pytensor.compile.mode import get_mode
from pytensor.graph.rewriting.basic import (
    EquilibriumGraphRewriter,
    NodeProcessingGraphRewriter,
    SequentialGraphRewriter,
    SequentialNodeRewriter,
    WalkingGraphRewriter,
)
from pytensor.graph.rewriting.db import RewriteDatabase

from conformance._data.graph import Program
from conformance._data.status import REFERENCE
from conformance._execution.adapters.registry import backend_named
from conformance._execution.attempts import Attempt, attempts, through
from conformance._execution.graphs import ops as _ops
from conformance._execution.rewriting import rewritten


def names_by_backend(backends: Sequence[str]) -> Iterator[dict[str, set[str]]]:
    """For a fresh worker: a case that imports PyMC registers more."""
    _ops.installed()  # a subpackage registers its rewrites when it is imported
    yield {backend: set(rewrites_in(mode_of(backend).optimizer).values()) for backend in backends}


def fired_on(program: Program, mode: Any) -> list[str]:
    """The rewrites that change the graph or one of its inner graphs, in the order in which they first do."""
    # Running the graph reports why it cannot be rewritten.
    with firing_in(mode) as fired, contextlib.suppress(Exception):
        rewritten(program, mode)
    return list(dict.fromkeys(fired))


@contextlib.contextmanager
def firing_in(mode: Any) -> Iterator[list[str]]:
    """A graph's feature would see no inner graph, and is told a group's name for each of its members."""
    names, fired, proposed = rewrites_in(mode.optimizer), list[str](), [set[str]()]

    def note(attempt: Attempt) -> None:
        if attempt.fired and attempt.node:
            proposed[-1].add(names[attempt.rewriter])
        elif attempt.fired:
            fired.append(names[attempt.rewriter])

    def on_node(process_node: Callable[..., bool], *arguments: Any, **options: Any) -> bool:
        """A replacement counts once the graph has accepted it."""
        proposed.append(set())
        try:
            if accepted := process_node(*arguments, **options):
                fired.extend(sorted(proposed[-1]))
            return accepted
        finally:
            proposed.pop()

    with through(on_node, NodeProcessingGraphRewriter, "process_node"), attempts(names, note):
        yield fired


def mode_of(backend: str) -> Any:
    """Rewriting needs none of the backend's libraries, though its adapter may import them."""
    return backend_named(backend).mode() if backend == REFERENCE else get_mode(backend.upper())


def registered_in(database: Any) -> list[tuple[str, Any]]:
    """Its own members by name, in the order in which they run. Empty for a single rewrite."""
    while hasattr(database, "db"):  # a database that only says how to walk another
        database = database.db
    if not isinstance(database, RewriteDatabase):
        return []
    positions = getattr(database, "__position__", {})
    return [
        (name, database[name]) for name in sorted(database._names, key=lambda n: (positions.get(n, 0), n))
    ]


def rewrites_in(rewriter: Any, group: str = "") -> dict[Any, str]:
    """The single rewrites, out of all their stages and groups, with their names."""
    rewriter = getattr(rewriter, "_rewriter", rewriter)  # newer releases wrap the whole, to note the mode
    name = getattr(rewriter, "name", None) or getattr(rewriter, "__name__", None) or group
    match rewriter:
        case SequentialGraphRewriter():
            members = list(rewriter)
        case EquilibriumGraphRewriter():
            members = [
                *rewriter.get_node_rewriters(),
                *rewriter.global_rewriters,
                *rewriter.final_rewriters,
                *rewriter.cleanup_rewriters,
            ]
        case SequentialNodeRewriter():
            members = list(rewriter.rewrites)
        case WalkingGraphRewriter():
            members = [rewriter.node_rewriter]
        case _:
            return {rewriter: name}
    return {single: own for member in members for single, own in rewrites_in(member, name).items()}
