"""Gives a graph to one rewrite, and takes back what that makes of it."""

import contextlib
from dataclasses import dataclass
from functools import cache
from typing import Any

import pytensor
from pytensor.graph.destroyhandler import DestroyHandler
from pytensor.graph.fg import FunctionGraph
from pytensor.graph.rewriting.basic import NodeRewriter, WalkingGraphRewriter
from pytensor.graph.utils import InconsistencyError
from pytensor.tensor.rewriting.shape import ShapeFeature

from conformance._data.graph import Program
from conformance._data.observation import FailedRewrite
from conformance._execution.attempts import Attempt, Step, attempts, is_particular, takes, wiring
from conformance._execution.firing import rewrites_in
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


@dataclass(frozen=True)
class Offer:
    # None if the rewrite did not fire, or raised. The inputs stay in their order.
    replacement: FunctionGraph | None
    raised: type[Exception] | None
    steps: frozenset[Step]

    @property
    def fired(self) -> bool:
        return self.raised is not None or self.replacement is not None


def offered(rewrite: Rewrite, specimen: Specimen, setting: Setting) -> Offer:
    made, graph, raised = list[Attempt](), None, None
    with attempts(rewrite.rewriters, made.append, with_steps=True):
        try:
            graph = _alone(rewrite, specimen, setting) if setting.alone else _in_its_mode(rewrite, specimen)
        except Exception as error:
            raised = type(error)
    steps = frozenset(step for attempt in made for step in attempt.steps)
    return Offer(graph if any(attempt.fired for attempt in made) else None, raised, steps)


def _alone(rewrite: Rewrite, specimen: Specimen, setting: Setting) -> FunctionGraph | None:
    if not any(takes(one, node) for one in rewrite.rewriters for node in specimen.nodes):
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
            if node in graph.apply_nodes and takes(rewriter, node):
                with contextlib.suppress(InconsistencyError):  # the graph has refused to work in place
                    walker.process_node(graph, node)
    return graph if wiring(graph) != before else None


def tracks(rewrite: Rewrite, node: Any) -> bool:
    """Whether it asks for nodes of this Op."""
    return any(is_particular(one) and takes(one, node) for one in rewrite.rewriters)


def _in_its_mode(rewrite: Rewrite, specimen: Specimen) -> FunctionGraph:
    with collecting_failed_rewrites(failed := list[FailedRewrite]()):
        program = Program(specimen.inputs, list(specimen.outputs))
        graph = rewritten(program, rewrite.mode, by=_up_to(rewrite))
    if own := [failure for failure in failed if failure.name == rewrite.name]:
        raise RuntimeError(own[0].message)
    return graph


@cache
def _up_to(rewrite: Rewrite) -> Any:
    """Its mode's optimizer, without the stages after its last. Those take half of the time."""
    optimizer = rewrite.mode.optimizer
    stages = getattr(optimizer, "_rewriter", optimizer)
    while len(stages) and rewrite.name not in rewrites_in(stages[-1]).values():
        stages.pop()
    return optimizer
