"""Ways to write one node with PyTensor's public functions. Each is tried before it is used."""

import dataclasses
import inspect
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pytensor.tensor as pt

from conformance._execution.graphs import ops as _ops
from conformance._execution.graphs.releases import indices_of
from conformance._reduce.literals import Unwritable

Spell = Callable[[Any], str]

_OPERATORS = {"Add": "+", "Sub": "-", "Mul": "*", "TrueDiv": "/", "IntDiv": "//", "Mod": "%", "Pow": "**"}
_NAMES = {
    "AND": "bitwise_and",
    "OR": "bitwise_or",
    "XOR": "bitwise_xor",
    "ScalarMaximum": "maximum",
    "ScalarMinimum": "minimum",
    "MatrixInverse": "inv",
    "MatrixPinv": "pinv",
    "BlockDiagonal": "block_diag",
    "KroneckerProduct": "kron",
    "ExtractDiag": "diagonal",
    "Dot": "matmul",
}
_MODULES = {"pt": pt, "pt.linalg": pt.linalg, "pt.special": pt.special}


def public_spellings(node: Any, spell: Spell, receiver: Spell) -> Iterator[str]:
    """`receiver` spells a variable so that an operator, an index or a method can follow."""
    op, kind = _ops.core_of(node.op), type(_ops.core_of(node.op)).__name__
    inputs = node.inputs
    if _ops.name_of(type(op)).startswith("sparse."):
        yield from _sparse(kind, inputs, spell, receiver)
    elif "Subtensor" in kind and op is node.op:
        yield _indexing(node, spell, receiver)
    elif kind in _OPERATORS and len(inputs) == 2:
        yield f"{receiver(inputs[0])} {_OPERATORS[kind]} {receiver(inputs[1])}"
    elif hasattr(op, "dist_params"):
        rng, size, *parameters = inputs
        for name in (op.name, op.name.removesuffix("_rv")):
            arguments = ", ".join(
                [*map(spell, parameters), f"size={_lengths(size, spell)}", f"rng={spell(rng)}"]
            )
            yield f"pt.random.{name}({arguments}).owner.outputs"
            yield f'pt.random.{name}({arguments}, dtype="{node.outputs[1].dtype}").owner.outputs'
        if kind == "ChoiceWithoutReplacement":
            weights = f", p={spell(parameters[1])}" if len(parameters) == 3 else ""
            lengths = _lengths(parameters[-1], spell)
            options = f"size={lengths}, replace=False{weights}, rng={spell(rng)}"
            yield f"pt.random.choice({spell(parameters[0])}, {options}).owner.outputs"
    elif kind in ("SortOp", "ArgSortOp"):
        yield _sorting(node, spell)
    elif kind in _SPECIAL:
        yield _SPECIAL[kind](op, inputs, spell, receiver)
    yield from _by_name(op, kind, inputs, spell)


def _by_name(op: Any, kind: str, inputs: Sequence[Any], spell: Spell) -> Iterator[str]:
    """Most public functions are the Op's name in lower case, and take its properties as keywords."""
    stem = kind.removesuffix("Op")
    snake = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", stem).lower()
    for name in dict.fromkeys([_NAMES.get(kind, snake), snake, stem.lower()]):
        for prefix, module in _MODULES.items():
            if callable(function := getattr(module, name, None)):
                takes = inspect.signature(function).parameters
                properties = {
                    key: getattr(op, key) for key in getattr(op, "__props__", None) or () if key in takes
                }
                keywords = {
                    key: value
                    for key, value in properties.items()
                    if value != takes[key].default and not key.startswith("overwrite")
                }
                for chosen in ({k: v for k, v in keywords.items() if "dtype" not in k}, keywords):
                    arguments = [*map(spell, inputs), *(f"{key}={value!r}" for key, value in chosen.items())]
                    yield f"{prefix}.{name}({', '.join(arguments)})"


def _indexing(node: Any, spell: Spell, receiver: Spell) -> str:
    def one(index: Any) -> str:
        if isinstance(index, slice):
            parts = ["" if part is None else one(part) for part in (index.start, index.stop, index.step)]
            return ":".join(parts).removesuffix(":")
        data = getattr(index, "data", index)
        return (
            str(int(data))
            if isinstance(data, int | np.integer | np.ndarray) and np.ndim(data) == 0
            else spell(index)
        )

    writes = "Inc" in type(node.op).__name__
    place = f"{receiver(node.inputs[0])}[{', '.join(map(one, indices_of(node, 1 + writes))) or '...'}]"
    if not writes:
        return place
    ignoring = ", ignore_duplicates=True" if getattr(node.op, "ignore_duplicates", False) else ""
    verb = "set" if node.op.set_instead_of_inc else "inc"
    return f"pt.{verb}_subtensor({place}, {spell(node.inputs[1])}{ignoring})"


def _sorting(node: Any, spell: Spell) -> str:
    """Newer releases take the axis as a plain integer only, and batch a sort without a Blockwise."""
    op = _ops.core_of(node.op)
    axis = op.axis if hasattr(op, "axis") else node.inputs[1].data.item()
    function = f'pt.{type(op).__name__.removesuffix("Op").lower()}(%s, axis={axis}, kind="{op.kind}")'
    if op is node.op:
        return function % spell(node.inputs[0])
    core = ",".join(node.op.inputs_sig[0])
    return f'pt.vectorize(lambda a: {function % "a"}, "({core})->({core})")({spell(node.inputs[0])})'


def _sparse(kind: str, inputs: Sequence[Any], spell: Spell, receiver: Spell) -> Iterator[str]:
    for prefix, operator in (("Mul", "*"), ("Add", "+")):
        if kind.startswith(prefix) and len(inputs) == 2:
            yield f"{receiver(inputs[0])} {operator} {receiver(inputs[1])}"
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", kind).lower()
    yield f"pytensor.sparse.{name}({', '.join(map(spell, inputs))})"


def _lengths(vector: Any, spell: Spell) -> str:
    data = getattr(vector, "data", vector)
    return str(tuple(data.tolist())) if isinstance(data, np.ndarray) else spell(vector)


def _listed(variables: Sequence[Any], spell: Spell) -> str:
    return f"[{', '.join(map(spell, variables))}]"


def _join(op: Any, inputs: Sequence[Any], spell: Spell, _: Spell) -> str:
    axis, parts = (op.axis, inputs) if hasattr(op, "axis") else (getattr(inputs[0], "data", 0), inputs[1:])
    return f"pt.concatenate({_listed(parts, spell)}, axis={int(axis)})"


def _assume(op: Any, inputs: Sequence[Any], spell: Spell, _: Spell) -> str:
    facts = {key.name: state.name == "TRUE" for key, state in op.assumptions}
    return f"pytensor.assumptions.specify.assume({spell(inputs[0])}, **{facts!r})"


def _convolve(op: Any, inputs: Sequence[Any], spell: Spell, _: Spell) -> str:
    flag = inputs[2]
    while flag.owner and type(flag.owner.op).__name__ in ("DimShuffle", "TensorFromScalar"):
        flag = flag.owner.inputs[0]
    if not hasattr(flag, "data"):
        raise ValueError("the public function takes no mode that is computed")
    mode = "full" if np.all(flag.data) else "valid"
    return f'pt.signal.{type(op).__name__.lower()}({spell(inputs[0])}, {spell(inputs[1])}, mode="{mode}")'


_SPECIAL: dict[str, Callable[[Any, Sequence[Any], Spell, Spell], str]] = {
    "Cast": lambda op, v, _, receiver: f'{receiver(v[0])}.astype("{op.o_type.dtype}")',
    "DimShuffle": lambda op, v, _, receiver: f"{receiver(v[0])}.dimshuffle({list(op.new_order)})",
    "Shape": lambda op, v, _, receiver: f"{receiver(v[0])}.shape",
    "MakeVector": lambda op, v, spell, _: f"pt.stack({_listed(v, spell)})",
    "Reshape": lambda op, v, spell, _: f"pt.reshape({spell(v[0])}, {_lengths(v[1], spell)}, ndim={op.ndim})",
    "SpecifyShape": lambda op, v, spell, _: f"pt.specify_shape({spell(v[0])}, {_listed(v[1:], spell)})",
    "CumOp": lambda op, v, spell, _: (
        f"pt.cum{'sum' if op.mode == 'add' else 'prod'}({spell(v[0])}, axis={op.axis})"
    ),
    "CholeskySolve": lambda op, v, spell, _: (
        f"pt.linalg.cho_solve(({spell(v[0])}, {op.lower}), {spell(v[1])}, b_ndim={op.b_ndim})"
    ),
    "IfElse": lambda op, v, spell, _: (
        f"pytensor.ifelse({spell(v[0])}, {_listed(v[1 : 1 + op.n_outs], spell)}, "
        f"{_listed(v[1 + op.n_outs :], spell)})"
    ),
    "MakeList": lambda op, v, spell, _: f"pytensor.typed_list.make_list({_listed(v, spell)})",
    "AllocDiag": lambda op, v, spell, _: (
        f"pt.basic.alloc_diag({spell(v[0])}, offset={op.offset}, axis1={op.axis1}, axis2={op.axis2})"
    ),
    "SpecifyAssumptions": _assume,
    "Join": _join,
    "Convolve1d": _convolve,
    "Convolve2d": _convolve,
}


def constructor(thing: Any) -> str:
    """An Op or a property, built from its class: the last resort, which may not suit other releases."""
    kind = type(thing)
    if isinstance(thing, tuple | list):
        return f"({''.join(f'{constructor(item)}, ' for item in thing).rstrip()})"
    if thing is None or isinstance(thing, bool | int | float | str | slice | np.generic):
        return repr(thing)
    if isinstance(thing, type) and thing.__module__ == "builtins":
        return thing.__name__
    if not kind.__module__.startswith("pytensor."):
        raise Unwritable(f"it holds {kind.__name__}, which is not part of PyTensor")
    path, module = f"{kind.__module__}.{kind.__name__}", inspect.getmodule(kind)
    if kind.__name__ == "Elemwise":
        return f"{path}({constructor(thing.scalar_op)})"
    for name, value in vars(module).items():
        if type(value) is kind and value == thing and not name.startswith("_"):
            return f"{kind.__module__}.{name}"
    names = (
        [f.name for f in dataclasses.fields(thing)]
        if dataclasses.is_dataclass(thing)
        else getattr(thing, "__props__", None)
    )
    takes = inspect.signature(kind).parameters
    given = [name for name in names or takes if name in takes and hasattr(thing, name)]
    return f"{path}({', '.join(f'{name}={constructor(getattr(thing, name))}' for name in given)})"
