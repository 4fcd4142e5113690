"""Variations of a graph's Ops and of how they are joined."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import permutations
from typing import Any

import numpy as np
import pytensor.tensor as pt
from pytensor.graph.op import HasInnerGraph
from pytensor.tensor.blockwise import Blockwise
from pytensor.tensor.elemwise import CAReduce, DimShuffle, Elemwise

from conformance._data.graph import Variable
from conformance._sources.varying.specimen import (
    Builder,
    Specimen,
    Variation,
    applied,
    is_tensor,
    options_of,
    with_options,
)

_ELEMENTWISE = {
    1: "neg abs exp expm1 log log1p sqr sqrt reciprocal sigmoid softplus sign floor tanh cos",
    2: "add mul sub true_div int_div mod pow maximum minimum lt le gt ge eq neq and_ or_",
}
_REDUCTIONS = (pt.sum, pt.prod, pt.max, pt.min, pt.all, pt.any)
_DTYPES = ("float64", "float32", "int64", "int8")
# These say how an Op treats memory, which is not for the author of a graph to choose.
_NOT_VARIED = ("inplace", "overwrite", "destroy", "view", "as_view", "check_finite")


def of_nodes(specimen: Specimen) -> Iterator[Variation]:
    nodes = specimen.free_nodes
    for node in nodes:
        twins = [other for other in nodes if other.op == node.op]
        groups = [[node], *([twins] if twins[1:] and twins[0] is node else [])]
        for family, kind, builder in (*_other_options(node), *_other_ops(node)):
            for group in groups:
                yield Variation(family, kind, partial(specimen.changed, nodes=dict.fromkeys(group, builder)))
        for kind, builder in _other_operands(node):
            yield Variation("operands", kind, partial(specimen.changed, nodes={node: builder}))
        for result in (v for v in node.outputs if v not in specimen.outputs and is_tensor(v)):
            yield Variation(
                "client", "a second client", partial(Specimen, [*specimen.outputs, result], specimen.values)
            )
            yield Variation("as input", "cut", partial(specimen.changed, {result: result.type()}))


def _other_options(node: Any) -> Iterator[tuple[str, str, Builder]]:
    core = node.op.core_op if isinstance(node.op, Blockwise) else node.op
    if isinstance(core, Elemwise | DimShuffle) or (
        isinstance(core, HasInnerGraph) and "inputs" in options_of(core)
    ):
        return

    def build(options: dict[str, Any], *operands: Variable) -> Any:
        op = with_options(core, **options)
        return (op if core is node.op else Blockwise(op))(*operands, return_list=True)

    for name, value in options_of(core).items():
        if not name.startswith(_NOT_VARIED):
            for other in _other_values(
                core, name, value, getattr(node.inputs[0], "ndim", 0) if node.inputs else 0
            ):
                if other != value:
                    yield "option", name, partial(build, {name: other})


def _other_values(op: Any, name: str, value: Any, rank: int) -> Sequence[Any]:
    if isinstance(value, bool):
        return [not value]
    if name.endswith("dtype"):
        return _DTYPES[: 2 if str(value).startswith("float") else None]
    if name in ("axis", "axes") and not isinstance(value, int):
        return [None, (), *((n,) for n in range(rank)), *((n, m) for m in range(rank) for n in range(m))]
    if isinstance(value, int):
        return sorted({0, 1, 2, -1, value + 1, value - 1, -value})
    return _words_in(type(op).__init__.__code__.co_consts) if isinstance(value, str) else []


def _words_in(constants: Sequence[Any]) -> list[str]:
    """A constructor that takes one of a few words names them, to check them."""
    listed = (one if isinstance(one, tuple | frozenset) else [one] for one in constants)
    return sorted(
        {word for words in listed for word in words if isinstance(word, str) and word.isidentifier()}
    )


def _other_ops(node: Any) -> Iterator[tuple[str, str, Builder]]:
    """A rewrite may take more Ops than it is right for."""
    op = node.op
    if isinstance(op, Elemwise) and len(node.outputs) == 1:
        if type(op.scalar_op).__name__ == "Cast":
            yield from (
                ("option", "cast", partial(pt.cast, dtype=dtype))
                for dtype in (*_DTYPES, "int32", "uint8", "bool")
            )
        for name in _ELEMENTWISE.get(len(node.inputs), "").split():
            yield "another Op", name, getattr(pt, name)
    elif isinstance(op, CAReduce):
        yield from (("another Op", one.__name__, partial(one, axis=op.axis)) for one in _REDUCTIONS)
    elif isinstance(op, DimShuffle):
        order = list(op.new_order)
        others = [*permutations(order)][1:8] if len(order) < 5 else []
        more = [("x", *order), (*order, "x"), tuple(axis for axis in order if axis != "x")]
        for other in dict.fromkeys([*others, *more]):
            yield "option", "order of axes", partial(_shuffled, other)
        for axis in range(op.input_ndim + 1):
            yield "rank", "one more squeezed axis", partial(_squeezing_one_more, order, axis)
    elif type(op).__name__ == "Alloc":
        for length in (1, 2, pt.lscalar()):
            yield "rank", "rank", lambda value, *shape, length=length: pt.alloc(value, length, *shape)
    elif type(op).__name__ == "Reshape":
        for lengths in ([1], [-1], [1, -1], [-1, 1], [2, -1], [1, 1]):
            yield "rank", "rank", lambda value, _, lengths=lengths: value.reshape(lengths)
        yield "option", "order of lengths", lambda value, shape: op(value, shape[::-1])


def _shuffled(order: Sequence[Any], operand: Variable) -> Variable:
    return operand.dimshuffle(list(order))


def _squeezing_one_more(order: Sequence[Any], axis: int, operand: Variable) -> Variable:
    shape = operand.type.shape
    longer = operand.type.clone(shape=(*shape[:axis], 1, *shape[axis:]))()
    return longer.dimshuffle([n if n == "x" or n < axis else n + 1 for n in order])


def _other_operands(node: Any) -> Iterator[tuple[str, Builder]]:
    count = len(node.inputs)
    if not count or isinstance(node.op, HasInnerGraph):
        return

    def on(change: Any) -> Builder:
        return lambda *operands: applied(node, change(list(operands)))

    scalar_op = getattr(node.op, "scalar_op", None) if isinstance(node.op, Elemwise) else None
    if type(scalar_op).__name__ in ("Add", "Mul") or type(node.op).__name__ in ("Join", "MakeVector"):
        yield "one more operand", on(lambda operands: [*operands, operands[-1].type()])
        yield "one more operand", on(lambda operands: [*operands[:-2], operands[-1].type(), *operands[-2:]])
        yield "one more operand", on(lambda operands: [*operands, operands[-1]])
        yield "one more operand", on(lambda operands: [*operands, operands[-2]])
        yield (
            "one more operand",
            on(lambda operands: [*operands, pt.constant(np.full((1,) * operands[-1].ndim, 2, "int8"))]),
        )
        yield "one operand fewer", on(lambda operands: operands[:-1])
    if count > 1:
        yield "order of operands", on(lambda operands: [*operands[:-2], operands[-1], operands[-2]])
    for n, operand in enumerate(node.inputs):
        if is_tensor(operand):
            yield "another operand", on(partial(_with_one, n, lambda v: v.type()))
            yield "negated", on(partial(_with_one, n, pt.neg))
            if operand.ndim > 1:
                yield "transposed", on(partial(_with_one, n, pt.matrix_transpose))


def _with_one(position: int, change: Any, operands: list[Variable]) -> list[Variable]:
    return [change(v) if n == position else v for n, v in enumerate(operands)]
