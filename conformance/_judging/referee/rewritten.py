"""A graph with the reference's rewrites, in a form that the referee can run and disturb."""

from conformance._data.graph import Program
from conformance._execution.adapters.registry import backend_named
from conformance._execution.rewriting import mode_for, rewritten

# These change how a result is computed and stored, but not its accuracy.
_LEFT_OUT = ("fusion", "inplace", "BlasOpt", "cxx_only")


def with_usual_rewrites(program: Program) -> Program:
    graph = rewritten(program, mode_for(program, backend_named("py")).excluding(*_LEFT_OUT))
    return Program(list(graph.inputs), list(graph.outputs))
