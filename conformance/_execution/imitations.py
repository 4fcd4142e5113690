"""What a known fault computes in place of the right answer.

The ledger names these. A wrong value is put down to a cause only if the graph, with that cause's imitation
in place of the faulty Op, gives the same wrong value.
"""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import reduce
from importlib import import_module
from typing import Any

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.compile.builders import OpFromGraph
from pytensor.gradient import zero_grad
from pytensor.graph.basic import Apply, equal_computations
from pytensor.graph.op import Op

from conformance._model.graph import Program, Recipe, Variable
from conformance._pytensor import ops as _ops
from conformance._pytensor.releases import graph_inputs, indices_of, inner_graph_applied, toposort
from conformance._pytensor.scans import Loop

# Takes the node and its operands. Returns its outputs, or None where the cause does not apply.
Imitation = Callable[..., Any]
IMITATIONS: dict[str, tuple[tuple[str, ...], Imitation]] = {}
# The names of those that stand for a fault in an Op's gradient: see `repairs`.
_REPAIRS: set[str] = set()


def applicable(recipe: Recipe, names: tuple[str, ...]) -> Iterator[str]:
    program = recipe.build()
    for name in (name for name in names if name in IMITATIONS):
        # A later Op may refuse the dtype that the imitation gives.
        with contextlib.suppress(TypeError, ValueError):
            yield from [name] * with_faults(program, (name,))[1]


def with_faults(program: Program, names: tuple[str, ...]) -> tuple[Program, bool]:
    program = program.for_referee()
    new = _imitated(program.results, tuple(name for name in names if name not in _REPAIRS))
    new = new or _repaired(program, tuple(name for name in names if name in _REPAIRS))
    outputs = [new.get(variable, variable) for variable in program.outputs]
    updates = [(old, new.get(value, value)) for old, value in program.updates]
    return replace(program, outputs=outputs, updates=updates, expect=None, sampler=None, cost=None), bool(new)


def _repaired(program: Program, names: tuple[str, ...]) -> dict[Variable, Variable]:
    """Each gradient, moved by what the repairs change in it. So an error of another cause stays."""
    if program.cost is None or program.cost.ndim or not (new := _imitated([program.cost], names)):
        return {}
    wrt = [program.inputs[n] for n in program.wrt]
    before, after = (
        pytensor.grad(cost, wrt, disconnected_inputs="ignore") for cost in (program.cost, new[program.cost])
    )
    return {v: v + (right - wrong) for v, wrong, right in zip(program.outputs, before, after, strict=True)}


def _imitated(
    results: list[Variable], names: tuple[str, ...], inputs: Sequence[Variable] = ()
) -> dict[Variable, Variable]:
    """Each variable that the faults change, and what it becomes."""
    new: dict[Variable, Variable] = {}
    for node in toposort(results, blockers=inputs):
        operands = [new.get(variable, variable) for variable in node.inputs]
        outputs = next(filter(None, (_apply(name, node, operands) for name in names)), None)
        if not outputs and (loop := Loop.of(node)) and (inside := _imitated(loop.writes, names)):
            with contextlib.suppress(TypeError, ValueError):  # a state cannot change its type
                outputs = list(loop.writing([inside.get(v, v) for v in loop.writes]).built(new).values())
        if not outputs and isinstance(node.op, OpFromGraph):  # such as a mixture of PyMC's
            spelled_out = inner_graph_applied(node.op.make_node(*operands))
            inside = _imitated(spelled_out, names, operands)
            outputs = [inside.get(v, v) for v in spelled_out] if inside else None
        if outputs or any(variable in new for variable in node.inputs):
            new |= zip(node.outputs, outputs or node.op.make_node(*operands).outputs, strict=True)
    return new


def _apply(name: str, node: Any, operands: list[Variable]) -> list[Variable] | None:
    op_names, imitation = IMITATIONS[name]
    applies = not op_names or _ops.name_of(type(_ops.core_of(node.op))) in op_names
    result = imitation(node, *operands) if applies else None
    return None if result is None else list(result) if isinstance(result, list | tuple) else [result]


def imitates(*op_names: str) -> Callable[[Imitation], Imitation]:
    """Registers a function under its own name, for these Ops or else for all."""

    def register(imitation: Imitation) -> Imitation:
        IMITATIONS[imitation.__name__] = op_names, imitation
        return imitation

    return register


def repairs(*op_names: str) -> Callable[[Imitation], Imitation]:
    """For an Op whose gradient is wrong as built: a function that gives its value and a right gradient."""

    def register(repair: Imitation) -> Imitation:
        _REPAIRS.add(repair.__name__)
        return imitates(*op_names)(repair)

    return register


class _Computed(Op):
    """A node's outputs, computed by a Python function of its operands."""

    def __init__(self, function: Callable[..., Any], node: Any) -> None:
        self._function, self._types = function, [output.type for output in node.outputs]

    def make_node(self, *operands: Variable) -> Apply:
        return Apply(self, list(operands), [declared() for declared in self._types])

    def perform(self, node: Any, operands: list[Any], cells: list[list[Any]]) -> None:
        results = self._function(*operands)
        for cell, declared, result in zip(
            cells, self._types, results if len(cells) > 1 else [results], strict=True
        ):
            cell[0] = np.asarray(result).astype(declared.dtype) if hasattr(declared, "dtype") else result


def _option(node: Any, name: str) -> Any:
    return getattr(_ops.core_of(node.op), name)


def _made_by(variable: Variable, *op_names: str) -> list[Variable]:
    """The operands of the Op that computes this variable, if it is one of those named."""
    owner = variable.owner
    return list(owner.inputs) if owner and type(_ops.core_of(owner.op)).__name__ in op_names else []


def _is_constant(variable: Variable, value: float) -> bool:
    while operands := _made_by(variable, "DimShuffle", "Cast"):
        variable = operands[0]
    return hasattr(variable, "data") and bool(np.all(variable.data == value))


def _like(node: Any, value: Variable) -> Variable:
    return value.astype(node.outputs[0].dtype)


def _unsigned(variable: Variable) -> bool:
    return bool(variable.dtype.startswith("uint"))


@imitates("IntDiv")
def floor_of_rounded_quotient(node: Any, x: Variable, y: Variable) -> Any:
    floats = node.outputs[0].dtype.startswith("float")
    return _Computed(lambda x, y: np.floor(x / y), node)(x, y) if floats else None


@imitates("IntDiv")
def floor_of_quotient_of_magnitudes(node: Any, x: Variable, y: Variable) -> Any:
    def divide(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        negative = -np.floor(-x / y) - (np.fmod(x, y) != 0)
        return np.where(((x < 0) != (y < 0)) & (y != 0), negative, np.floor(x / y))

    return _Computed(divide, node)(x, y) if node.outputs[0].dtype.startswith("float") else None


@imitates("IntDiv")
def floor_dropped_for_divisor_one(node: Any, x: Variable, y: Variable) -> Any:
    return _like(node, x) if _is_constant(y, 1) else None


@imitates("Psi")
def psi_is_infinite_at_poles(node: Any, x: Variable) -> Any:
    return _like(node, pt.switch((x <= 0) & pt.eq(x, pt.floor(x)), np.inf, pt.psi(x)))


@imitates("Psi")
def psi_is_minus_infinite_at_poles(node: Any, x: Variable) -> Any:
    return _like(node, pt.switch((x < 0) & pt.eq(x, pt.floor(x)), -np.inf, pt.psi(x)))


@imitates("GammaLn")
def gammaln_keeps_minus_infinity(node: Any, x: Variable) -> Any:
    return _like(node, pt.switch(pt.eq(x, -np.inf), -np.inf, pt.gammaln(x)))


@imitates("Ive")
def ive_series_without_its_sign(node: Any, order: Variable, x: Variable) -> Any:
    in_series = abs(x) <= pt.maximum(20, order * order / 4 + abs(order) / 2 + 15)
    is_flipped = in_series & pt.neq(order, pt.round(order)) & (pt.gamma(order + 1) < 0)
    return _like(node, pt.switch(is_flipped, -1, 1) * pt.ive(order, x))


def _in_jax(node: Any, function: Callable[..., Any]) -> _Computed:
    """`function` takes `jax.scipy.special` and the operands."""
    return _Computed(lambda *operands: function(import_module("jax.scipy.special"), *operands), node)


@imitates("GammaInc", "GammaIncC")
def incomplete_gamma_in_float32(node: Any, a: Variable, x: Variable) -> Any:
    return incomplete_gamma_of_jax(node, a, x) if a.dtype == x.dtype == "int32" else None


@imitates("GammaInc", "GammaIncC")
def incomplete_gamma_of_jax(node: Any, a: Variable, x: Variable) -> Any:
    name = type(node.op.scalar_op).__name__.lower()
    return _in_jax(node, lambda special, a, x: getattr(special, name)(a, x))(a, x)


@imitates("GammaInc", "GammaIncC")
def incomplete_gamma_series_is_cut_short(node: Any, a: Variable, x: Variable) -> Any:
    def series(a: np.ndarray, x: np.ndarray) -> np.ndarray:
        ratios = x[..., None] / (a[..., None] + np.arange(1.0, 1025))
        return (1 + np.cumprod(ratios, axis=-1).sum(axis=-1)) / a

    lower = _Computed(series, node)(a, x) * pt.exp(a * pt.log(x) - x - pt.gammaln(a))
    cut_short = lower if type(node.op.scalar_op).__name__ == "GammaInc" else 1 - lower
    return _like(node, pt.switch((x < a + 1) & (a > 1024), cut_short, node.op(a, x)))


@imitates("PolyGamma", "TriGamma")
def polygamma_of_jax(node: Any, *operands: Variable) -> Any:
    order = [] if operands[1:] else [1]
    return _in_jax(node, lambda special, *values: special.polygamma(*order, *values))(*operands)


@imitates("Owens_t")
def owens_t_of_jax(node: Any, h: Variable, a: Variable) -> Any:
    return _in_jax(node, lambda special, h, a: special.owens_t(h, a))(h, a)


@imitates("TriGamma")
def trigamma_of_non_positive_is_zero(node: Any, x: Variable) -> Any:
    return _like(node, pt.switch(x <= 0, 0, node.op(x)))


@imitates("NdtriExp")
def ndtri_of_exp(node: Any, x: Variable) -> Any:
    return _in_jax(node, lambda special, x: special.ndtri(import_module("jax.numpy").exp(x)))(x)


@imitates("Sign")
def sign_of_nan_is_zero(node: Any, x: Variable) -> Any:
    return _like(node, pt.switch(pt.isnan(x), 0, pt.sign(x)))


@imitates("ArcCosh")
def arccosh_cancels_cosh(node: Any, x: Variable) -> Any:
    return _like(node, inner[0]) if (inner := _made_by(x, "Cosh")) else None


@imitates("Add")
def sum_wraps_as_uint64(node: Any, *terms: Variable) -> Any:
    dtypes = {term.dtype for term in terms}
    mixed = "uint64" in dtypes and any(dtype.startswith("int") for dtype in dtypes)
    return _like(node, pt.add(*(term.astype("uint64") for term in terms))) if mixed else None


@imitates("Add")
def booleans_are_counted(node: Any, *terms: Variable) -> Any:
    return pt.add(*(term.astype("int64") for term in terms)) if node.outputs[0].dtype == "bool" else None


@imitates("Add", "Sub", "Mul", "TrueDiv")
def integers_are_widened_before_they_wrap(node: Any, *operands: Variable) -> Any:
    additive = type(_ops.core_of(node.op)).__name__ in ("Add", "Sub")

    def widened(x: Variable) -> Variable:
        inner = _made_by(x, "DimShuffle", *(("Add", "Sub") if additive else ("Mul",)))
        # An outer product is rewritten to a Mul first.
        if not additive and (factors := _made_by(x, "Dot")) and factors[0].type.broadcastable[-1]:
            inner = factors
        return x.owner.op(*map(widened, inner)) if inner and "int" in x.dtype else _like(node, x)

    narrow = [x.owner and "int" in x.dtype and x.dtype != node.outputs[0].dtype for x in operands]
    return _like(node, node.op(*map(widened, operands))) if any(narrow) else None


@imitates("Pad")
def pads_in_dtype_of_input(node: Any, x: Variable, widths: Variable, *values: Variable) -> Any:
    if "int" not in x.dtype or node.op is not _ops.core_of(node.op):
        return None
    return _like(node, node.op(x, widths, *values).astype(x.dtype))


@imitates("Invert")
def inverted_boolean_is_true(node: Any, x: Variable) -> Any:
    return pt.ones_like(x) if x.dtype == "bool" else None


@imitates("Sub", "TrueDiv")
def sigmoid_negates_unsigned(node: Any, x: Variable, y: Variable) -> Any:
    """1 - sigmoid(u), and 1 / (1 + exp(u)), as sigmoid(-u)."""
    if not _is_constant(x, 1):
        return None
    if type(_ops.core_of(node.op)).__name__ == "Sub":
        inner = _made_by(y, "Sigmoid")
    else:
        terms = _made_by(y, "Add")
        others = [term for term in terms if not _is_constant(term, 1)]
        inner = _made_by(others[0], "Exp") if (len(terms), len(others)) == (2, 1) else []
    return _like(node, pt.sigmoid(-inner[0])) if inner and _unsigned(inner[0]) else None


@imitates("TrueDiv")
def quotient_of_exps_subtracts_unsigned(node: Any, x: Variable, y: Variable) -> Any:
    above, below = _made_by(x, "Exp"), _made_by(y, "Exp")
    if not below or not _unsigned(below[0]):
        return None
    return _like(node, pt.exp(above[0] - below[0]) if above else x * pt.exp(-below[0]))


@imitates("Neg")
def unsigned_negations_cancel(node: Any, quotient: Variable) -> Any:
    operands = _made_by(quotient, "TrueDiv")
    negated = _made_by(operands[0], "Neg") if operands else []
    return _like(node, negated[0] / operands[1]) if negated and _unsigned(negated[0]) else None


@imitates("Softmax", "LogSoftmax")
def softmax_shifts_in_input_dtype(node: Any, x: Variable) -> Any:
    if not x.dtype.startswith(("int", "uint")):
        return None
    shifted = _like(node, x - x.max(axis=node.op.axis, keepdims=True))
    total = pt.exp(shifted).sum(axis=node.op.axis, keepdims=True)
    return _like(
        node, pt.exp(shifted) / total if type(node.op).__name__ == "Softmax" else shifted - pt.log(total)
    )


@imitates("LogSoftmax")
def log_softmax_of_integers_in_mlx(node: Any, x: Variable) -> Any:
    def log_softmax(values: np.ndarray) -> Any:
        return import_module("mlx.nn").log_softmax(import_module("mlx.core").array(values), axis=node.op.axis)

    return _Computed(log_softmax, node)(x) if x.dtype.startswith(("int", "uint")) else None


@imitates("Sum")
def sum_is_not_cast_down(node: Any, x: Variable) -> Any:
    small = x.dtype != "uint64" and node.outputs[0].dtype in ("bool", "int8", "int16", "uint8", "uint16")
    return x.sum(axis=node.op.axis, dtype="int64") if small else None


@imitates("AdvancedIncSubtensor")
def boolean_increments_are_counted(node: Any, x: Variable, y: Variable, *indices: Variable) -> Any:
    return node.op(x.astype("int64"), y.astype("int64"), *indices) if x.dtype == "bool" else None


@imitates("CumOp")
def cumulates_in_64_bits(node: Any, x: Variable) -> Any:
    narrow = "int" in x.dtype and not x.dtype.endswith("64")
    return node.op(x.astype("uint64" if _unsigned(x) else "int64")) if narrow else None


@imitates("CAReduce")
def bitwise_reduction_is_logical(node: Any, x: Variable) -> Any:
    logical = {"AND": pt.all, "OR": pt.any}.get(type(node.op.scalar_op).__name__)
    return _like(node, logical(x, axis=node.op.axis)) if logical else None


@imitates("AdvancedIncSubtensor")
def duplicates_are_not_ignored(node: Any, *operands: Variable) -> Any:
    if not node.op.ignore_duplicates:
        return None
    return type(node.op)(**node.op._props_dict() | {"ignore_duplicates": False})(*operands)


def _from_last_rows(node: Any, x: Variable, stops: bool, last_rows: Callable[..., np.ndarray]) -> Any:
    """`x[k]` or `x[k:]` of a Scan, once a rewrite has counted k from the end and shortened the buffer.

    `last_rows` takes the right rows, the buffer's length and the steps not run, and gives what Scan returns.
    """
    dropped = _start_of(x.owner) if _made_by(x, "Subtensor") else 0
    rows = x.owner.inputs[0] if _made_by(x, "Subtensor") else x
    loop, start = rows.owner and Loop.of(rows.owner), _start_of(node)
    if not loop or bool(loop.stop) != stops or not start or dropped is None or dropped < 0:
        return None
    depth = next(strand.depth for strand in loop.strands if strand.result is rows)
    if start > 0 and dropped + start <= depth:
        return None  # this only drops the initial state

    def read(rows: np.ndarray, steps: np.ndarray) -> np.ndarray:
        back = -start if start < 0 else depth + steps - dropped - start
        length = min(max(back, depth + 1), depth + steps) if depth else back
        kept = last_rows(rows, length, depth + steps - len(rows))
        return kept[-back:] if node.outputs[0].ndim == x.ndim else kept[-back]

    return _Computed(read, node)(rows, loop.node.inputs[0])


def _start_of(node: Any) -> int | None:
    """The constant k of `x[k]` or `x[k:]`."""
    index, *others = indices_of(node, 1)
    if others or (isinstance(index, slice) and (index.stop, index.step) != (None, None)):
        return None
    start = index.start if isinstance(index, slice) else index
    return int(start.data) if hasattr(start, "data") else None


def _padded(rows: np.ndarray, length: int) -> np.ndarray:
    return np.concatenate([rows, np.zeros((length - len(rows), *rows.shape[1:]), rows.dtype)])


@imitates("Subtensor")
def stopped_loop_is_indexed_from_its_limit(node: Any, x: Variable, *_: Variable) -> Any:
    return _from_last_rows(node, x, True, lambda rows, *_: rows) if (_start_of(node) or 0) > 0 else None


@imitates("Subtensor")
def last_steps_include_initial_state(node: Any, x: Variable, *_: Variable) -> Any:
    return _from_last_rows(node, x, True, lambda rows, *_: rows) if (_start_of(node) or 0) < 0 else None


@imitates("Subtensor")
def shortened_buffer_loses_steps_not_run(node: Any, x: Variable, *_: Variable) -> Any:
    def trimmed(rows: np.ndarray, length: int, not_run: int) -> np.ndarray:
        return _padded(rows, length)[: -not_run or None] if length > len(rows) else rows

    return _from_last_rows(node, x, True, trimmed)


@imitates("Subtensor")
def last_rows_of_a_map_are_padded(node: Any, x: Variable, *_: Variable) -> Any:
    if (_start_of(node) or 0) >= 0 or not _made_by(x, "Scan"):
        return None
    return _from_last_rows(node, x, False, lambda rows, length, _: _padded(rows, max(length, len(rows))))


@imitates("Scan")
def constant_step_drops_initial_state(node: Any, *operands: Variable) -> Any:
    if not (loop := Loop.of(node)) or loop.stop:
        return None
    changing = {read for strand in loop.strands if strand.kind != "non_sequence" for read in strand.reads}
    strands = [strand for strand in loop.strands if strand.writes]
    lost = [s.depth if changing.isdisjoint(graph_inputs(s.writes)) else 0 for s in strands]
    results = node.op.make_node(*operands).outputs
    return [rows[n:] for rows, n in zip(results, lost, strict=True)] if any(lost) else None


@imitates("UnravelIndex")
def unravels_in_c_order(node: Any, *operands: Variable) -> Any:
    return type(node.op)(order="C")(*operands) if node.op.order != "C" else None


@imitates("FillDiagonal")
def fills_diagonal_of_each_matrix(node: Any, x: Variable, value: Variable) -> Any:
    steps = pt.arange(pt.minimum(x.shape[-1], x.shape[-2]))
    return x[..., steps, steps].set(value) if x.ndim > 2 else None


@imitates("IfElse")
def branches_are_broadcast(node: Any, condition: Variable, *branches: Variable) -> Any:
    count = len(branches) // 2

    def choose(condition: Any, *values: Any) -> Any:
        chosen = [np.where(condition, *pair) for pair in zip(values[:count], values[count:], strict=True)]
        return chosen if count > 1 else chosen[0]

    return _Computed(choose, node)(condition, *branches)


@imitates("ExtractDiag")
def diagonal_of_kron_from_diagonals(node: Any, x: Variable) -> Any:
    factors = _made_by(x, "KroneckerProduct")
    return pt.outer(*map(pt.diagonal, factors)).ravel() if factors else None


@imitates("ExtractDiag")
def diagonal_of_blocks_from_diagonals(node: Any, x: Variable) -> Any:
    blocks = _made_by(x, "BlockDiagonal")
    return pt.concatenate([pt.diagonal(block) for block in blocks]) if blocks and x.ndim == 2 else None


@imitates("ExtractDiag")
def diagonal_stays_in_place_of_its_axes(node: Any, x: Variable) -> Any:
    first, second = _option(node, "axis1"), _option(node, "axis2")
    moves = first + 1 == second < x.ndim - 1 and x.owner and type(node.op).__name__ == "ExtractDiag"
    return pt.moveaxis(node.op(x), -1, first) if moves else None


@imitates("TrueDiv")
def softmax_whatever_the_broadcast(node: Any, above: Variable, below: Variable) -> Any:
    while operands := _made_by(below, "DimShuffle"):
        below = operands[0]
    exponent, summed = _made_by(above, "Exp"), _made_by(below, "Sum")
    if not (exponent and summed and equal_computations([above], summed)):
        return None
    return pt.special.softmax(exponent[0], axis=below.owner.op.axis)


def _constant_over(x: Variable) -> list[Variable]:
    """The numerator and the denominator of a reciprocal, or of a constant over a variable."""
    if below := _made_by(x, "Reciprocal"):
        return [pt.ones((), x.dtype), *below]
    parts = _made_by(x, "TrueDiv")
    return parts if parts and all(hasattr(root, "data") for root in graph_inputs(parts[:1])) else []


@imitates("Sign")
def sign_of_quotient_is_product_of_signs(node: Any, x: Variable) -> Any:
    return _like(node, pt.sign(parts[0]) * pt.sign(parts[1])) if (parts := _constant_over(x)) else None


@imitates("Sum", "Prod")
def common_factor_leaves_the_reduction(node: Any, x: Variable) -> Any:
    axes = tuple(range(x.ndim)) if _option(node, "axis") is None else _option(node, "axis")
    factors = _made_by(x, "Mul")
    common = [factor for factor in factors if all(factor.type.broadcastable[axis] for axis in axes)]
    if (len(factors), len(common)) != (2, 1):
        return None
    varying, scale = factors[1 - factors.index(common[0])], common[0].squeeze(axes)
    power = pt.prod([varying.shape[axis] for axis in axes]) if type(node.op).__name__ == "Prod" else 1
    return _like(node, scale**power * node.op(varying))


def _written_at(x: Variable, index: tuple[Variable, ...]) -> list[Variable]:
    """The array and the values of a write at this very index."""
    operands = _made_by(x, "AdvancedIncSubtensor")
    return operands[:2] if operands and tuple(operands[2:]) == index else []


@imitates("AdvancedSubtensor")
def read_gives_back_what_was_written(node: Any, x: Variable, *index: Variable) -> Any:
    if not (written := _written_at(x, index)) or not x.owner.op.set_instead_of_inc:
        return None
    return _like(node, pt.broadcast_to(written[1], tuple(node.op(x, *index).shape)))


@imitates("AdvancedIncSubtensor")
def merged_increments_count_duplicates(node: Any, x: Variable, y: Variable, *index: Variable) -> Any:
    if not (written := _written_at(x, index)) or node.op.set_instead_of_inc or x.owner.op.set_instead_of_inc:
        return None
    return written[0][tuple(indices_of(node, 2))].inc(written[1] + y)


@imitates("Det")
def dets_of_blocks_are_multiplied_along_the_stack(node: Any, x: Variable) -> Any:
    blocks = _made_by(x, "BlockDiagonal")
    if not blocks or x.ndim == 2 or len({block.type.broadcastable for block in blocks}) > 1:
        return None
    return pt.prod([pt.linalg.det(block) for block in blocks], axis=-1)


@imitates("Cholesky")
def cholesky_of_kron_from_factors(node: Any, x: Variable) -> Any:
    return pt.linalg.kron(*map(node.op, factors)) if (factors := _made_by(x, "KroneckerProduct")) else None


@imitates("Cholesky")
def cholesky_cancels_product(node: Any, x: Variable) -> Any:
    factors = _made_by(x, "Dot")
    cancels = factors and factors[:1] == _made_by(factors[1], "DimShuffle")
    return factors[0 if _option(node, "lower") else 1] if cancels else None


@imitates("CholeskySolve", "SolveTriangular")
def any_solve_cancels_inverse(node: Any, a: Variable, b: Variable) -> Any:
    return inverted[0] @ b if (inverted := _made_by(a, "MatrixInverse")) and a.ndim == 2 else None


@imitates("MatrixPinv")
def pinv_of_diagonal_is_reciprocal(node: Any, x: Variable) -> Any:
    return pt.diag(1 / diagonal[0]) if (diagonal := _made_by(x, "AllocDiag")) and x.ndim == 2 else None


@imitates("QR")
def qr_of_diagonal_from_signs(node: Any, x: Variable) -> Any:
    if not (diagonal := _made_by(x, "AllocDiag")) or x.ndim != 2 or _option(node, "mode") in ("r", "raw"):
        return None
    factors = [pt.diag(pt.sign(diagonal[0])), pt.diag(abs(diagonal[0])), pt.arange(x.shape[0], dtype="int32")]
    return factors[: len(node.outputs)]


@imitates("MatrixInverse", "Dot")
def generalised_eigenvectors_are_orthogonal(node: Any, x: Variable, *others: Variable) -> Any:
    vectors = (_made_by(x, "DimShuffle") or [x])[0]
    if len(_made_by(vectors, "Eigh")) != 2 or vectors.ndim != 2:
        return None
    if not others:
        return x.T
    return pt.eye(x.shape[0]) if (_made_by(others[0], "DimShuffle") or others)[0] is vectors else None


@imitates("SolveTriangular")
def paired_solves_use_the_diagonal(node: Any, a: Variable, b: Variable) -> Any:
    factor = (_made_by(a, "DimShuffle") or [a])[0]
    if not (_option(node, "unit_diagonal") and _made_by(factor, "Cholesky")):
        return None
    return pt.linalg.solve_triangular(a, b, lower=_option(node, "lower"), b_ndim=_option(node, "b_ndim"))


@imitates("Dot")
def any_written_stack_is_diagonal(node: Any, a: Variable, b: Variable) -> Any:
    index = _made_by(a, "AdvancedIncSubtensor")[2:]
    on_a_diagonal = a.ndim > 2 and len(index) == 2 and equal_computations(index[:1], index[1:])
    return pt.diagonal(a, 0, -2, -1)[..., None] * b if on_a_diagonal else None


@imitates("Subtensor")
def backward_slice_of_one_starts_at_zero(node: Any, x: Variable, *_: Variable) -> Any:
    def runs_back_from_the_end(sliced: Any) -> bool:
        first = indices_of(sliced, 1)[0]
        return isinstance(first, slice) and first.start is None and getattr(first.step, "data", 1) < 0

    if node.outputs[0].type.shape[:1] != (1,) or len(indices_of(node, 1)) != 1:
        return None
    if runs_back_from_the_end(node):
        return x[:1]
    inner = _made_by(x, "Subtensor")
    return inner[0][:1] if inner and inner[0].ndim == x.ndim and runs_back_from_the_end(x.owner) else None


@imitates("Pow")
def minus_half_power_is_reciprocal_root(node: Any, x: Variable, y: Variable) -> Any:
    return _like(node, 1 / pt.sqrt(x)) if _is_constant(y, -0.5) else None


@imitates("Erfc")
def erfc_of_unsigned_negation_does_not_wrap(node: Any, x: Variable) -> Any:
    negated = _made_by(x, "Neg")
    return _like(node, 1 + pt.erf(negated[0])) if negated and _unsigned(x) else None


@imitates("xtensor.Stack")
def stacks_in_order_of_input(node: Any, x: Variable) -> Any:
    order = tuple(dim for dim in x.type.dims if dim in node.op.stacked_dims)
    return type(node.op)(node.op.new_dim_name, order)(x) if order != tuple(node.op.stacked_dims) else None


def _argsort_by(node: Any, x: Variable, argsort: Callable[[np.ndarray, int], Any]) -> Variable:
    axis = _option(node, "axis")
    axis += node.op.batch_ndim(node) if _ops.core_of(node.op) is not node.op and axis >= 0 else 0
    return _Computed(lambda values: argsort(values, axis), node)(x)


@imitates("ArgSortOp")
def unstable_argsort_of_jax(node: Any, x: Variable) -> Any:
    def argsort(values: np.ndarray, axis: int) -> Any:
        import jax.numpy as jnp

        return jnp.argsort(values, axis=axis, stable=False)

    return _argsort_by(node, x, argsort) if _option(node, "kind") == "mergesort" else None


@imitates("ArgSortOp")
def quicksort_of_numba(node: Any, x: Variable) -> Any:
    if _option(node, "kind") != "stable":
        return None
    import numba

    quicksort = numba.njit(lambda row: np.argsort(row, kind="quicksort"))
    return _argsort_by(node, x, lambda v, axis: np.apply_along_axis(lambda r: quicksort(r.copy()), axis, v))


@imitates("Cholesky")
def cholesky_is_truncated(node: Any, x: Variable) -> Any:
    return _like(node, node.op(x).astype(x.dtype)) if x.dtype.startswith(("int", "uint")) else None


@imitates("LUFactor")
def lu_factors_are_floats(node: Any, x: Variable) -> Any:
    return node.op(x.astype("float64")) if x.dtype.startswith(("int", "uint")) else None


@imitates("Eigh", "Eigvalsh")
def halves_are_averaged(node: Any, x: Variable, *others: Variable) -> Any:
    return node.op((x + x.mT) / 2, *others)


@repairs("Max", "Min")
def ties_share_the_gradient(node: Any, x: Variable) -> Any:
    if not x.dtype.startswith("float") or node.op is not _ops.core_of(node.op):
        return None
    axes = tuple(range(x.ndim)) if node.op.axis is None else node.op.axis
    tied = pt.eq(x, pt.expand_dims(node.op(x), axes))
    return _like(node, (x * tied).sum(axes) / tied.sum(axes))


@repairs("Clip")
def upper_bound_is_idle_below_the_lower(node: Any, x: Variable, low: Variable, high: Variable) -> Any:
    return node.op(x, low, pt.switch(x < low, zero_grad(high), high))


@repairs("AdvancedIncSubtensor")
def overwritten_values_get_no_gradient(node: Any, x: Variable, y: Variable, *operands: Variable) -> Any:
    if node.op is not _ops.core_of(node.op) or not (node.op.set_instead_of_inc or node.op.ignore_duplicates):
        return None
    index = tuple(indices_of(node, 2))
    order = pt.arange(x[index].size).reshape(x[index].shape)
    stays = pt.eq(pt.zeros(x.shape, "int64")[index].set(order)[index], order)
    return node.op(x, pt.switch(stays, y, zero_grad(y)), *operands)


@repairs("Solve")
def matrix_is_cut_to_what_is_read(node: Any, a: Variable, b: Variable) -> Any:
    if _option(node, "assume_a") == "tridiagonal":
        return node.op(pt.triu(pt.tril(a, 1), -1), b)
    half = a if _option(node, "lower") else a.mT
    return node.op(pt.tril(half) + pt.tril(half, -1).mT, b) if _option(node, "assume_a") != "gen" else None


@repairs("CholeskySolve")
def factor_is_cut_to_its_triangle(node: Any, factor: Variable, b: Variable) -> Any:
    return node.op(pt.tril(factor) if _option(node, "lower") else pt.triu(factor), b)


@imitates("Schur")
def schur_is_not_sorted(node: Any, x: Variable) -> Any:
    return pt.linalg.schur(x, output=_option(node, "output")) if _option(node, "sort") else None


@imitates("Solve")
def solves_with_whole_matrix(node: Any, a: Variable, b: Variable) -> Any:
    return (
        pt.linalg.solve(a, b, b_ndim=_option(node, "b_ndim")) if _option(node, "assume_a") == "sym" else None
    )


@imitates("Solve")
def solves_with_lower_half(node: Any, a: Variable, b: Variable) -> Any:
    if (_option(node, "assume_a"), _option(node, "lower")) != ("pos", False):
        return None
    return pt.linalg.solve(a, b, assume_a="pos", lower=True, b_ndim=_option(node, "b_ndim"))


@imitates("CategoricalRV")
def categories_are_drawn_by_odds(node: Any, rng: Variable, size: Variable, p: Variable) -> Any:
    odds = p / pt.maximum(1 - p, 1e-300)
    return node.op.make_node(rng, size, (odds / odds.sum(axis=-1, keepdims=True)).astype(p.dtype)).outputs


@imitates("ChoiceWithoutReplacement")
def each_round_of_choices_is_sorted(node: Any, *operands: Variable) -> Any:
    def choose(rng: Any, size: Any, population: np.ndarray, p: np.ndarray, shape: np.ndarray) -> Any:
        chosen, count = np.zeros(0, int), reduce(np.multiply, shape, 1)
        while len(chosen) < count:
            left = np.where(np.isin(np.arange(len(p)), chosen), 0, p)
            chosen = np.append(
                chosen, np.unique(rng.choice(len(p), count - len(chosen), p=left / left.sum()))
            )
        return rng, population[chosen.reshape(shape)] if population.ndim else chosen.reshape(shape)

    return (
        _Computed(choose, node)(*operands) if node.op.has_p_param and not node.op.batch_ndim(node) else None
    )
