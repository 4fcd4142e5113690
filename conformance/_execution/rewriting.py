"""The mode in which a backend gets a graph, and what its rewrites make of the graph."""

from typing import Any

import pytensor
from pytensor.graph.features import Feature
from pytensor.graph.fg import FunctionGraph

from conformance._data.graph import Program
from conformance._execution.adapters.base import Backend
from conformance._execution.graphs.releases import add_supervisor_to_fgraph
from conformance._execution.quiet import quietly


def mode_for(program: Program, backend: Backend, mode: Any = None) -> Any:
    """`mode` is a user's own for this backend, in place of the usual one."""
    mode = mode or backend.mode()
    if program.including or program.excluding:
        return mode.including(*program.including).excluding(*program.excluding)
    return mode


def rewritten(program: Program, mode: Any, *features: Feature, by: Any = None) -> FunctionGraph:
    """`by` stands in for the mode's optimizer."""
    graph = FunctionGraph(program.inputs, program.results, clone=True)
    add_supervisor_to_fgraph(graph, [pytensor.In(variable) for variable in graph.inputs], accept_inplace=True)
    for feature in features:
        graph.attach_feature(feature)
    with quietly(), pytensor.config.change_flags(mode=mode):
        (by or mode.optimizer).rewrite(graph)
    return graph
