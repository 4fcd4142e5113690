"""Names for the Ops in a graph and in the installed PyTensor."""

import importlib
import inspect
import warnings
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from pytensor.graph.basic import Constant
from pytensor.graph.op import HasInnerGraph, Op
from pytensor.tensor.random.type import RandomType

from conformance._execution.graphs.releases import ancestors, applys_between, graph_inputs

_NAMESPACES = ("sparse", "xtensor", "typed_list")
_OP_MODULES = (
    *("tensor", "tensor.fft", "tensor.fourier", "tensor.optimize", "tensor.signal", "tensor.xlogx"),
    *("sparse", "sparse.linalg", "xtensor", "typed_list", "scan", "printing", "breakpoint"),
)
# PyTensor inserts these around the Op that was asked for.
PLUMBING = frozenset(
    {"DimShuffle", "MakeVector", "Shape", "Shape_i", "ScalarFromTensor", "TensorFromScalar", "Cast"}
    | {"SpecifyShape", "DeepCopyOp", "Second", "xtensor.XTensorFromTensor", "xtensor.TensorFromXTensor"}
)
HOLD_CONSTANT = frozenset({"ZeroGrad", "DisconnectedGrad", "UndefinedGrad"})


def name_of(op_class: type) -> str:
    """The class name, with a prefix in the subpackages that reuse the names of tensor Ops."""
    package, _, rest = op_class.__module__.partition(".")
    area = rest.partition(".")[0]
    return (
        f"{area}.{op_class.__name__}" if package == "pytensor" and area in _NAMESPACES else op_class.__name__
    )


def bare(name: str) -> str:
    return name.rpartition(".")[2]


def core_of(op: Any) -> Any:
    """The Op inside an Elemwise or a Blockwise."""
    if type(op).__name__ in ("Elemwise", "XElemwise"):
        return op.scalar_op
    return core_of(op.core_op) if hasattr(op, "core_op") else op


def nodes_of(outputs: Iterable[Any]) -> list[Any]:
    return list(applys_between([], list(outputs)))


def is_generator(variable: Any) -> bool:
    return isinstance(variable.type, RandomType)


def is_random(results: Iterable[Any]) -> bool:
    return any(map(is_generator, ancestors(list(results))))


def inner_ops(op: Any) -> Iterator[Any]:
    """An Op, whatever it wraps, and the Ops of its inner graphs."""
    yield op
    if (core := core_of(op)) is not op:
        yield from inner_ops(core)
    elif isinstance(op, HasInnerGraph):
        for node in nodes_of(op.inner_outputs):
            yield from inner_ops(node.op)


def inner_nodes(op: Any) -> Iterator[Any]:
    """Those of an Op's inner graphs, at any depth."""
    for inner in inner_ops(op):
        if isinstance(inner, HasInnerGraph):
            yield from nodes_of(inner.inner_outputs)


def names_in(outputs: Iterable[Any]) -> set[str]:
    return {name_of(type(op)) for node in nodes_of(outputs) for op in inner_ops(node.op)}


def foreign_ops_in(outputs: Iterable[Any]) -> list[str]:
    """Those that neither PyTensor nor PyMC defines."""
    kinds = {type(op) for node in nodes_of(outputs) for op in inner_ops(node.op)}
    return sorted(kind.__name__ for kind in kinds if not kind.__module__.startswith(("pytensor.", "pymc.")))


def written_in(outputs: Iterable[Any]) -> set[str]:
    return {name_of(type(core_of(node.op))) for node in nodes_of(outputs)}


def wrappers_in(outputs: Iterable[Any]) -> set[str]:
    return {name_of(type(node.op)) for node in nodes_of(outputs) if core_of(node.op) is not node.op}


def subject_of(outputs: Iterable[Any]) -> tuple[str, ...]:
    written = written_in(outputs)
    return tuple(sorted(written - PLUMBING or written))


@cache
def installed() -> dict[str, type]:
    """Every Op class that this PyTensor defines."""
    # Some releases warn that a module is experimental, though the user has not asked for it.
    with warnings.catch_warnings(action="ignore"):
        for module in _OP_MODULES:
            if importlib.util.find_spec(f"pytensor.{module}"):
                importlib.import_module(f"pytensor.{module}")
    found: dict[str, type] = {}
    pending = [Op]
    while pending:
        subclasses = pending.pop().__subclasses__()
        pending += subclasses
        found |= {name_of(c): c for c in subclasses if c.__module__.startswith("pytensor.")}
    return found


def class_names() -> set[str]:
    """Of the installed Ops and their bases, as the source writes them."""
    return {base.__name__ for op in installed().values() for base in op.__mro__ if issubclass(base, Op)}


def names_of_kind(name: str) -> set[str]:
    """The Ops that are `name` or derive from it."""
    return {name} | {
        member
        for member, op_class in installed().items()
        if any(name in (base.__name__, name_of(base)) for base in inspect.getmro(op_class))
    }


def roots_of(results: Iterable[Any]) -> list[Any]:
    """The inputs that are not constants."""
    return [variable for variable in graph_inputs(list(results)) if not isinstance(variable, Constant)]


def mark_holds_of_gradient_rules(gradients: Iterable[Any], cost: Iterable[Any]) -> None:
    """A rule that holds something constant spoils the next derivative. Only the cost's author may do that."""
    written = set(nodes_of(cost))
    for node in nodes_of(gradients):
        if type(node.op).__name__ in HOLD_CONSTANT and node not in written:
            node.tag.held_by_a_rule = True
