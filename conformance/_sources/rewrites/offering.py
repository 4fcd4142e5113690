"""Gives a graph to one rewrite, and takes back what that makes of it."""

import contextlib
from dataclasses import dataclass
from functools import cache
from typing import Any

import pytensor
from pytensor.graph.destroyhandler import DestroyHandler
from pytensor.graph.fg import FunctionGraph
from pytensor.graph.rewriting.basic import NodeRewriter, OpToRewriterTracker, WalkingGraphRewriter
from pytensor.graph.utils import InconsistencyError
from pytensor.tensor.rewriting.shape import ShapeFeature

from conformance._data.graph import Program
from conformance._data.observation import FailedRewrite
from conformance._execution.firing import through, wiring
from conformance._execution.graphs.releases import add_supervisor_to_fgraph
from conformance._execution.quiet import collecting_failed_rewrites
from conformance._execution.rewriting import rewritten
from conformance._sources.rewrites.inventory import Rewrite
from conformance._sources.varying.specimen import Specimen


@dataclass(frozen=True)
class Setting:
    """Where a rewrite meets a graph: alone, with the features that it had when it fired; or in its mode."""

    alone: bool = True
    knows_shapes: bool = False
    works_in_place: bool = False

    @classmethod
    def of(cls, graph: FunctionGraph) -> "Setting":
        return cls(True, hasattr(graph, "shape_feature"), hasattr(graph, "destroyers"))


def offered(rewrite: Rewrite, specimen: Specimen, setting: Setting) -> FunctionGraph | None:
    """None if it does not fire. What it raises is passed on. The inputs stay in their order."""
    if not setting.alone:
        return _in_its_mode(rewrite, specimen)
    if not any(_takes(one, node) for one in rewrite.rewriters for node in specimen.nodes):
        return None
    graph = FunctionGraph(specimen.inputs, specimen.outputs, copy_inputs=False, copy_orphans=False)
    graph._compile_mode = rewrite.mode  # a rewrite of inner graphs reads it
    if setting.knows_shapes:
        graph.attach_feature(ShapeFeature())
    if setting.works_in_place:
        add_supervisor_to_fgraph(graph, [*map(pytensor.In, graph.inputs)], accept_inplace=True)
        graph.attach_feature(DestroyHandler())
    before = wiring(graph)
    for rewriter in rewrite.rewriters:
        if not isinstance(rewriter, NodeRewriter):
            rewriter.rewrite(graph)
            continue
        walker = WalkingGraphRewriter(rewriter)
        walker.add_requirements(graph)
        for node in graph.toposort()[::-1]:
            if node in graph.apply_nodes and _takes(rewriter, node):
                with contextlib.suppress(InconsistencyError):  # the graph has refused to work in place
                    walker.process_node(graph, node)
    return graph if wiring(graph) != before else None


def _takes(rewriter: Any, node: Any) -> bool:
    return not isinstance(rewriter, NodeRewriter) or bool(_tracker_of(rewriter).get_trackers(node.op))


@cache
def _tracker_of(rewriter: Any) -> Any:
    tracker = OpToRewriterTracker()
    tracker.add_tracker(rewriter)
    return tracker


def _in_its_mode(rewrite: Rewrite, specimen: Specimen) -> FunctionGraph | None:
    fired, failed = list[bool](), list[FailedRewrite]()

    def on_node(transform: Any, *arguments: Any, **options: Any) -> Any:
        fired.append(bool(replacements := transform(*arguments, **options)))
        return replacements

    def on_graph(apply: Any, graph: Any, *arguments: Any) -> Any:
        before, profile = wiring(graph), apply(graph, *arguments)
        fired.append(wiring(graph) != before)
        return profile

    with contextlib.ExitStack() as stack:
        stack.enter_context(collecting_failed_rewrites(failed))
        for one in rewrite.rewriters:
            is_of_nodes = isinstance(one, NodeRewriter)
            stack.enter_context(
                through(on_node, one, "transform") if is_of_nodes else through(on_graph, one, "apply")
            )
        graph = rewritten(Program(specimen.inputs, list(specimen.outputs)), rewrite.mode)
    if own := [failure for failure in failed if failure.name == rewrite.name]:
        raise RuntimeError(own[0].message)
    return graph if any(fired) else None
