"""Which rewrites a mode has, and which of them change a graph."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from pytensor.compile.mode import get_mode
from pytensor.graph.rewriting.basic import (
    EquilibriumGraphRewriter,
    NodeProcessingGraphRewriter,
    NodeRewriter,
    SequentialGraphRewriter,
    SequentialNodeRewriter,
    WalkingGraphRewriter,
)
from pytensor.graph.rewriting.db import RewriteDatabase

from conformance._data.graph import Program
from conformance._data.status import REFERENCE
from conformance._execution.adapters.registry import backend_named
from conformance._execution.graphs import ops as _ops
from conformance._execution.rewriting import rewritten

# The operands of each node, and the outputs. A rewrite changes these in place.
Wiring = tuple[dict[Any, list[Any]], list[Any]]


def names_by_backend(backends: Sequence[str]) -> Iterator[dict[str, set[str]]]:
    """For a fresh worker: a case that imports PyMC registers more."""
    _ops.installed()  # a subpackage registers its rewrites when it is imported
    yield {backend: set(rewrites_in(mode_of(backend).optimizer).values()) for backend in backends}


def fired_on(program: Program, mode: Any) -> list[str]:
    """The rewrites that change the graph or one of its inner graphs, in the order in which they first do."""
    listener = _Listener()
    with contextlib.ExitStack() as stack:
        stack.enter_context(through(listener.on_node, NodeProcessingGraphRewriter, "process_node"))
        for rewrite, name in rewrites_in(mode.optimizer).items():
            if isinstance(rewrite, NodeRewriter):
                stack.enter_context(through(partial(listener.on_transform, name), rewrite, "transform"))
            else:
                stack.enter_context(through(partial(listener.on_apply, name), rewrite, "apply"))
        with contextlib.suppress(Exception):  # running the graph reports why
            rewritten(program, mode)
    return list(dict.fromkeys(listener.fired))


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


class _Listener:
    """A graph's feature would see no inner graph, and is told a group's name for each of its members."""

    def __init__(self) -> None:
        self.fired: list[str] = []
        self._proposed: set[str] = set()

    def on_node(self, process_node: Callable[..., bool], *arguments: Any, **options: Any) -> bool:
        """A replacement counts once the graph has accepted it."""
        outer, self._proposed = self._proposed, set()
        try:
            if accepted := process_node(*arguments, **options):
                self.fired += sorted(self._proposed)
            return accepted
        finally:
            self._proposed = outer

    def on_transform(self, name: str, transform: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        if replacements := transform(*arguments, **options):
            self._proposed.add(name)
        return replacements

    def on_apply(self, name: str, apply: Callable[..., Any], graph: Any, *arguments: Any) -> Any:
        before = None if name in self.fired else wiring(graph)
        profile = apply(graph, *arguments)
        if before is not None and before != wiring(graph):
            self.fired.append(name)
        return profile


def wiring(graph: Any) -> Wiring:
    return {node: list(node.inputs) for node in graph.apply_nodes}, list(graph.outputs)


@contextlib.contextmanager
def through(listen: Callable[..., Any], owner: Any, method: str) -> Iterator[None]:
    """Calls of the method go to `listen`, with the method as its first argument."""
    original, is_own = getattr(owner, method), method in vars(owner)
    setattr(owner, method, lambda *arguments, **options: listen(original, *arguments, **options))
    try:
        yield
    finally:
        if is_own:
            setattr(owner, method, original)
        else:
            delattr(owner, method)
