"""A graph as it is written, run by the Python code of its Ops."""

from collections.abc import Sequence
from typing import Any

import pytensor
from pytensor.compile.builders import OpFromGraph
from pytensor.compile.mode import Mode, optdb
from pytensor.graph.fg import FunctionGraph
from pytensor.graph.rewriting.basic import SequentialGraphRewriter, in2out, node_rewriter
from pytensor.graph.rewriting.db import RewriteDatabaseQuery
from pytensor.link.vm import VMLinker
from pytensor.scalar.basic import Add, Mul
from pytensor.tensor.elemwise import Elemwise

from conformance._data.graph import Program
from conformance._execution.graphs.ops import names_in
from conformance._execution.graphs.releases import inner_graph_applied, python_thunk

# With one of these, PyMC says what a log-density is at invalid parameters. They are part of its meaning.
_PARAMETER_CHECKS = ("local_check_parameter_to_ninf_switch", "local_remove_check_parameter")
_MOST_OPERANDS = 31


def unrewritten_mode(program: Program, callback: Any = None) -> Mode:
    """Python, with only the rewrites that spell an Op out in other Ops."""
    linker = VMLinker(use_cloop=False, c_thunks=False, callback=callback, allow_gc=False)
    # xtensor Ops have no implementation until they are lowered.
    labelled = any(name.startswith("xtensor.") for name in names_in(program.results))
    lowering = [optdb.query(RewriteDatabaseQuery(include=["lower_xtensor"]))] if labelled else []
    spelling = in2out(_spelled_out, ignore_newtrees=False)
    checks = [in2out(optdb["canonicalize"][name]) for name in _PARAMETER_CHECKS if name in program.including]
    return Mode(
        linker,
        SequentialGraphRewriter(*[spelling] * labelled, *lowering, spelling, *checks, in2out(_in_parts)),
    )


def as_written(program: Program) -> FunctionGraph:
    graph = FunctionGraph(program.inputs, program.results, clone=True)
    unrewritten_mode(program).optimizer.rewrite(graph)
    return graph


@node_rewriter([OpFromGraph])
def _spelled_out(fgraph: Any, node: Any) -> list[Any]:
    """Left whole, its inner graph would run as C, out of the jitter's sight."""
    return inner_graph_applied(node)


def runnable_in_python(mode: Mode) -> Mode:
    return Mode(mode.linker, SequentialGraphRewriter(mode.optimizer, in2out(_in_parts)))


@node_rewriter([Elemwise])
def _in_parts(fgraph: Any, node: Any) -> list[Any] | None:
    """NumPy takes at most 32 operands, and the log-density of a model adds one for each variable."""
    if len(node.inputs) <= _MOST_OPERANDS or not isinstance(node.op.scalar_op, Add | Mul):
        return None
    operands = [operand.astype(node.outputs[0].dtype) for operand in node.inputs]
    while len(operands) > 1:
        groups = (
            operands[start : start + _MOST_OPERANDS] for start in range(0, len(operands), _MOST_OPERANDS)
        )
        operands = [node.op(*group) if group[1:] else group[0] for group in groups]
    return operands


def run_in_python(node: Any, operands: Sequence[Any]) -> list[Any]:
    storage = {v: [value] for v, value in zip(node.inputs, operands, strict=True)}
    computed = {v: [True] for v in storage} | {v: [False] for v in node.outputs}
    storage |= {v: [None] for v in node.outputs}
    with pytensor.config.change_flags(mode="FAST_COMPILE", cxx=""):
        python_thunk(node, storage, computed)()
    return [storage[v][0] for v in node.outputs]
