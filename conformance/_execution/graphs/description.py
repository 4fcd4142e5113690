"""What a graph says about itself before anything runs."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import pytensor
from pytensor.graph.basic import Constant
from pytensor.graph.op import HasInnerGraph

from conformance._data import tolerance
from conformance._data.errors import first_line
from conformance._data.graph import Program, Variable
from conformance._data.observation import DeclaredResult, Description
from conformance._execution.graphs import ops as _ops
from conformance._execution.graphs.ops import is_random
from conformance._execution.graphs.releases import ancestors

_TEXT_LINES = 80


def describe(program: Program, narrow: bool) -> Description:
    labels = [f"output {n}" for n in range(len(program.outputs))] if len(program.results) > 1 else ["output"]
    if program.links and all(output.name for output in program.outputs):
        labels = [output.name for output in program.outputs]
    labels = [
        *labels[: len(program.outputs)],
        *(f"update of {old.name or 'shared'}" for old, _ in program.updates),
    ]
    shared = _shares_a_stream(program.results)
    lines = _printed(program.results).splitlines()
    more = [f"... and {len(lines) - _TEXT_LINES} more lines"] if len(lines) > _TEXT_LINES else []
    return Description(
        text="\n".join([line[:200] for line in lines[:_TEXT_LINES]] + more),
        input_names=input_names(program),
        links=dict(program.links),
        declared=[
            replace(_declared(label, result, narrow), shares_stream=shared)
            for label, result in zip(labels, program.results, strict=True)
        ],
        ops=sorted({_ops.bare(name) for name in _ops.written_in(program.results)}),
        subject=list(program.subject or _ops.subject_of(program.results)),
        signature=signature_of(program),
    )


def _printed(results: list[Variable]) -> str:
    try:
        return pytensor.dprint(results, file="str", print_type=True) if results else ""
    except Exception as error:  # it is too deep, or an Op's own `__str__` raises
        return f"a graph of {len(_ops.nodes_of(results))} nodes that cannot be printed: {first_line(error)}"


def signature_of(program: Program) -> str:
    """The Ops, and the dtypes that go in: what two graphs with one cause have in common."""
    written = {_with_options(_ops.core_of(node.op)) for node in _ops.nodes_of(program.results)}
    ops = sorted(written - {"DimShuffle", "ScalarFromTensor"} or written) + ["update"] * bool(program.updates)
    dtypes = {dtype for variable in program.inputs if (dtype := declared_type(variable)[0])}
    return f"{'+'.join(ops)}({', '.join(sorted(dtypes))})"


def _with_options(op: Any) -> str:
    """A fault under one flag or mode must not excuse the Op under another."""
    name = _ops.name_of(type(op))
    keys = () if name in _ops.PLUMBING else getattr(op, "__props__", None) or ()
    options = [
        key if value is True else f"{key}={value}"
        for key in keys
        if (value := getattr(op, key, None)) is True or (isinstance(value, str) and value.isalpha())
        if key not in ("name", "msg", "dtype", "acc_dtype") and not key.startswith(("inplace", "overwrite"))
    ]
    return f"{name}{{{','.join(options)}}}" if options else name


def input_names(program: Program) -> list[str]:
    names = [variable.name for variable in program.inputs]
    return [name if name and names.count(name) == 1 else f"input_{n}" for n, name in enumerate(names)]


def declared_type(variable: Variable) -> tuple[str | None, tuple[int | None, ...], str]:
    """Dtype, static shape and storage. The dtype is None for what is not an array."""
    declared = variable.type
    dtype = getattr(declared, "dtype", None)
    dtype = dtype if isinstance(dtype, str) else None  # a typed list gives the type of its items
    return dtype, tuple(getattr(declared, "shape", ())), getattr(declared, "format", "dense")


def is_inexact(variable: Variable) -> bool:
    return (declared_type(variable)[0] or "").startswith(("float", "complex"))


@lru_cache(maxsize=10_000)
def kind_of(node: Any) -> str:
    if not any(map(is_inexact, [*node.inputs, *node.outputs])):
        return "exact"
    if type(_ops.core_of(node.op)).__name__ in ("Abs", "Sign") and node.inputs[0].dtype.startswith("complex"):
        return "elementary"  # a modulus is a square root
    if type(_ops.core_of(node.op)).__name__ == "Add" and len(node.inputs) > 2:
        return "accumulation"
    ops = [op for op in _ops.inner_ops(node.op) if _ops.core_of(op) is op and not _only_wraps(op)]
    return tolerance.loosest(tolerance.kind_of(_ops.name_of(type(op))) for op in ops)


def _only_wraps(op: Any) -> bool:
    return isinstance(op, HasInnerGraph) and _ops.name_of(type(op)) not in tolerance.KIND_OF_OP


def _shares_a_stream(results: list[Variable]) -> bool:
    drawn_from = [v for node in _ops.nodes_of(results) for v in set(node.inputs) if _ops.is_generator(v)]
    return len(set(drawn_from)) < len(drawn_from)


def _declared(label: str, result: Variable, narrow: bool) -> DeclaredResult:
    dtype, shape, storage = declared_type(result)
    nodes = _ops.nodes_of([result])
    kinds = {node: kind_of(node) for node in nodes}
    rounding = [node for node, kind in kinds.items() if kind != "exact"]
    floats = [
        v.dtype for v in [result, *(o for node in nodes for o in node.outputs)] if is_inexact(v) and v.owner
    ]
    rounded = [o.dtype for node in rounding for o in node.outputs if is_inexact(o)] or floats[:1]
    precision = max([*rounded, "float32" if narrow else "float64"], key=lambda name: np.finfo(name).eps)
    opaque = any(isinstance(op, HasInnerGraph) for node in rounding for op in _ops.inner_ops(node.op))
    # Algebraic rewrites act on a constant or a repeated operand: x * 0, x / x.
    operands = [v for node in rounding[:1] for v in node.inputs if is_inexact(v)]
    sources = [
        frozenset(a for a in ancestors([v]) if not a.owner and not isinstance(a, Constant)) for v in operands
    ]
    direct = len(rounding) <= 1 and not opaque and all(sources) and len(set(sources)) == len(sources)
    kind = tolerance.loosest(kinds.values())
    return DeclaredResult(label, dtype, shape, storage, kind, precision, is_random([result]), opaque, direct)
