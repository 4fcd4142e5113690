"""Everything that differs between PyTensor releases, from 2.35.1 on."""

import inspect
from importlib.util import find_spec
from typing import Any

import pytensor
from packaging.version import InvalidVersion, Version
from pytensor.graph.replace import clone_replace
from pytensor.graph.traversal import ancestors, applys_between, graph_inputs, toposort
from pytensor.tensor.subtensor import indices_from_subtensor

if find_spec("pytensor.compile.maker"):
    from pytensor.compile.aliasing import add_supervisor_to_fgraph
    from pytensor.compile.executor import Function
    from pytensor.compile.maker import FunctionMaker
else:
    from pytensor.compile.function.types import Function, FunctionMaker, add_supervisor_to_fgraph

__all__ = [
    "Function",
    "FunctionMaker",
    "add_supervisor_to_fgraph",
    "ancestors",
    "applys_between",
    "graph_inputs",
    "toposort",
]

OLDEST = "2.35.1"


def at_least(release: str) -> bool:
    """A checkout without tags has no usable version, and counts as new."""
    try:
        installed = Version(pytensor.__version__)
    except InvalidVersion:
        return True
    return installed.major == 0 or installed >= Version(release)


def inner_graph_applied(node: Any) -> list[Any]:
    """The outputs of an OpFromGraph node, written in terms of its inputs."""
    inner = node.op.fgraph
    replacements = dict(zip(inner.inputs, node.inputs, strict=True))
    # Newer releases freeze inner graphs.
    return list(
        inner.bind(replacements) if hasattr(inner, "bind") else clone_replace(inner.outputs, replacements)
    )


def indices_of(node: Any, first: int) -> list[Any]:
    """The index of a node that reads or writes a subtensor; its operands start at input `first`."""
    operands = node.inputs[first:]
    if getattr(node.op, "idx_list", None) is not None and not type(node.op).__name__.endswith("1"):
        return list(indices_from_subtensor(operands, node.op.idx_list))

    # Older advanced indexing takes each slice as an input, constant or made by MakeSlice.
    def plain(index: Any) -> Any:
        if index.owner and type(index.owner.op).__name__ == "MakeSlice":
            return slice(*(None if getattr(part, "data", 0) is None else part for part in index.owner.inputs))
        return index.data if isinstance(getattr(index, "data", None), slice) else index

    return [plain(index) for index in operands]


def inner_graph_of(op: Any) -> tuple[list[Any], list[Any]]:
    """Inputs and outputs to build on. Newer releases keep an inner graph frozen."""
    if hasattr(op.fgraph, "unfreeze"):
        graph = op.fgraph.unfreeze()
        return list(graph.inputs), list(graph.outputs)
    return list(op.inner_inputs), list(op.inner_outputs)


def scan(step: Any, **options: Any) -> list[Any]:
    """The results of a loop that updates no shared variable."""
    if "return_updates" in inspect.signature(pytensor.scan).parameters:
        results = pytensor.scan(step, return_updates=False, **options)
    else:
        results = pytensor.scan(step, **options)[0]
    return results if isinstance(results, list) else [results]


def promised(matrix: Any, structure: str) -> Any:
    """With the promise that it has this structure, on the releases that take one."""
    if not at_least("3.4.1"):
        return matrix
    from pytensor.assumptions.specify import assume

    return assume(matrix, **{structure: True})


def python_thunk(node: Any, storage: Any, computed: Any) -> Any:
    op = node.op
    # Up to 3.0, an inner graph that has been pickled cannot be changed, as compiling it does. A clone can.
    if type(getattr(op, "fgraph", None)).__name__ == "FunctionGraph":
        op = op if hasattr(op.fgraph, "execute_callbacks_times") else op.clone()
    return op.make_thunk(node, storage, computed, [], impl="py")
