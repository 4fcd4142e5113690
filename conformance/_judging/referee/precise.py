"""Runs a graph as written in many digits and without overflow.

An Op that is not covered here runs in floats. Further, *disturbed* runs move each result by its possible
error, so an element that depends on such an Op's range, or on more digits than there are, shows as unsettled.
"""

import time
import zlib
from collections.abc import Mapping, Sequence
from functools import cache, partial, reduce
from typing import Any

import mpmath
import numpy as np
import pytensor.tensor as pt
from pytensor.compile.builders import OpFromGraph
from pytensor.graph.basic import Constant
from pytensor.graph.fg import FunctionGraph

from conformance._data.graph import Variable
from conformance._data.observation import Jittered, Value
from conformance._data.tolerance import RULES
from conformance._execution.graphs import ops as _ops
from conformance._execution.graphs.description import declared_type, is_inexact, kind_of
from conformance._execution.graphs.releases import inner_graph_of, toposort
from conformance._execution.graphs.scans import Loop
from conformance._execution.graphs.unrewritten import run_in_python
from conformance._judging.referee import precise_scalars as scalars
from conformance._judging.referee.precise_arrays import (
    LARGE,
    NotCovered,
    held_as,
    holds_digits,
    is_in_range,
    moved,
    need_digits,
    rounded,
    widened,
)

# Each is tried while an element is unsettled. `1 - sigmoid(x)` needs 1.44 bits for each unit of x.
_BITS = (256, 2048, 16_384)
# Additions at 256 bits, or their like, for one run. A count repeats, where a time would not.
_WORK = 400_000
# For an operation that takes far longer than its weight says.
_SECONDS = 8.0
_WEIGHTS = {**dict.fromkeys(scalars.ELEMENTARY, 5), **dict.fromkeys([*scalars.SPECIAL, "Erfinv", "Psi"], 200)}
_REDUCTIONS = {"Sum": "Add", "Prod": "Mul", "Max": "Maximum", "Min": "Minimum"}
_MOVES = """AdvancedSubtensor AdvancedSubtensor1 Alloc Assert CheckAndRaise CheckParameterValue
    DeepCopyOp DimShuffle DisconnectedGrad ExtractDiag GradClip GradScale IfElse Join JoinDims MakeVector
    Repeat Reshape SpecifyShape Split SplitDims Subtensor UndefinedGrad ViewOp ZeroGrad""".split()  # noqa: SIM905
_WRITES = ("IncSubtensor", "AdvancedIncSubtensor", "AdvancedIncSubtensor1")
# Their values come as near to a bound as any precision can tell, and noise must not carry them over it.
_BOUNDED = {"Sigmoid", "Tanh", "Erf", "Erfc", "Sin", "Cos", "GammaInc", "GammaIncC", "BetaInc"}
# Of a graph's outputs; None for one that is not of real floats.
Results = list[np.ndarray | None]


def in_many_digits(graph: FunctionGraph, arguments: Sequence[Any]) -> Jittered:
    """The results, and those of the disturbed runs."""
    given, best = dict(zip(graph.inputs, arguments, strict=True)), list[Results]()
    for bits in _BITS:
        runs: list[Results] = []
        for sign in (0, -1, 1):
            # A disturbance may carry a value over the end of a domain, and so give the same infinity again.
            if sign > 0 and all(result is None or np.isfinite(result).all() for result in runs[0]):
                runs.append(runs[-1])
                break
            with mpmath.workprec(bits):
                results = (run := Precisely(_WORK, sign)).outputs(graph.outputs, given)
            runs.append(
                [rounded(v, r) if _is_real(v) else None for v, r in zip(graph.outputs, results, strict=True)]
            )
        kept = list(map(_is_settled, *best)) if best else []
        best = [list(map(_merged, kept, old, new)) for old, new in zip(best, runs, strict=False)] or runs
        if run.work < 0 or all(map(np.all, map(_is_settled, *best))):
            break
    plain, *disturbed = ([*map(Value, results)] for results in best)
    return Jittered(plain, [*disturbed])


def _merged(kept: Any, old: np.ndarray | None, new: Any) -> np.ndarray | None:
    return None if old is None else np.where(kept, old, new)


def _is_settled(plain: np.ndarray | None, *disturbed: Any) -> Any:
    if plain is None:
        return True
    return np.all(
        [np.isclose(plain, other, rtol=1e-9, atol=0, equal_nan=True) for other in disturbed], axis=0
    )


class Precisely:
    """One run, at mpmath's working precision. Floats are held in arrays of objects."""

    def __init__(self, work: float, disturbed: int = 0, strict: bool = False) -> None:
        """`disturbed` is the sign of the noise. If `strict`, it raises NotCovered rather than round."""
        self.work, self._disturbed, self._strict = work, disturbed, strict
        self._deadline = time.process_time() + _SECONDS
        self._rng = np.random.default_rng(0)
        # Operands often repeat.
        self._scalar = cache(self._computed)

    def outputs(self, outputs: Sequence[Variable], given: Mapping[Variable, Any]) -> list[Any]:
        values = dict(given)
        for node in toposort(list(outputs), blockers=list(given)):
            operands = [v.data if isinstance(v, Constant) else values[v] for v in node.inputs]
            values |= zip(node.outputs, self._node(node, operands), strict=True)
        return [v.data if isinstance(v, Constant) else values[v] for v in outputs]

    def _node(self, node: Any, operands: list[Any]) -> list[Any]:
        name = type(node.op).__name__
        if name in ("Shape", "Shape_i") or not any(map(is_inexact, [*node.inputs, *node.outputs])):
            return run_in_python(node, list(map(rounded, node.inputs, operands)))
        if name == "AllocEmpty":
            return [np.zeros(operands, node.outputs[0].dtype)]
        try:
            if not all(_is_real(v) for v in (*node.inputs, *node.outputs) if is_inexact(v)):
                raise NotCovered
            return self._covered(node, name, operands)
        except NotCovered:
            if self._strict and any(map(holds_digits, operands)):
                raise
            return self._in_floats(node, operands)

    def _covered(self, node: Any, name: str, operands: list[Any]) -> list[Any]:
        op, output = node.op, node.outputs[0]
        size = max(map(np.size, operands), default=0)
        is_large = size > LARGE and not self._strict
        if is_large and name in ("Dot", "CumOp", "Prod"):
            raise NotCovered
        self._spend(size / 200 if is_large else size)
        if name == "Elemwise":
            return [self._elementwise(node, operands, is_large)]
        if is_large and name in ("Sum", "Max", "Min"):
            combine = {"Sum": np.add, "Max": np.maximum, "Min": np.minimum}[name]
            if name != "Sum" and np.isnan(rounded(node.inputs[0], operands[0])).any():
                raise NotCovered
            return [np.asarray(combine.reduce(np.asarray(operands[0], object), op.axis), object)]
        if name in _REDUCTIONS and np.size(operands[0]):
            axes = sorted(range(np.ndim(operands[0])) if op.axis is None else op.axis, reverse=True)
            return [
                np.asarray(
                    reduce(self._combining(_REDUCTIONS[name]).reduce, axes, widened(operands[0])), object
                )
            ]
        if name == "CumOp" and np.size(operands[0]):
            array = widened(operands[0])
            return [
                self._combining(op.mode.title()).accumulate(
                    array.ravel() if op.axis is None else array, op.axis or 0
                )
            ]
        if name == "Dot" and np.size(operands[0]):
            self._spend(np.size(operands[0]) * np.size(operands[1]) / np.shape(operands[0])[-1])
            return [self._moved_by_rounding(widened(np.dot(*map(widened, operands))), "Dot")]
        if name in _WRITES and is_inexact(output):
            cell: list[Any] = [None]
            arrays = (np.array(operand, object) if is_large else widened(operand) for operand in operands[:2])
            op.perform(node, [*arrays, *operands[2:]], [cell])
            return [cell[0] if is_large else self._moved_by_rounding(widened(cell[0]), name)]
        if name in _MOVES and all(map(is_inexact, node.outputs)):
            return moved(node, operands)
        if isinstance(op, OpFromGraph):
            inputs, outputs = inner_graph_of(op)
            return self.outputs(outputs, dict(zip(inputs, operands, strict=True)))
        if name == "Blockwise":
            return self._batched(node, operands)
        if loop := Loop.of(node):
            return self._looped(loop, operands)
        raise NotCovered

    def _spend(self, additions: float) -> None:
        self.work -= additions * max(1, mpmath.mp.prec / 2048)
        if time.process_time() > self._deadline:
            self.work = -1
        if self.work < 0:
            raise NotCovered

    def _elementwise(self, node: Any, operands: list[Any], is_large: bool) -> np.ndarray:
        name, output = type(node.op.scalar_op).__name__, node.outputs[0]
        if name not in scalars.FUNCTIONS or (self._strict and name in scalars.SPECIAL):
            raise NotCovered
        if name == "Cast" and not (is_inexact(output) and np.can_cast(node.inputs[0].dtype, output.dtype)):
            if not self._strict:  # here the graph asks for the rounding
                return run_in_python(node, [rounded(node.inputs[0], operands[0])])[0]
            if not is_inexact(output):
                raise NotCovered
        each = np.frompyfunc(partial(self._one, name, node.op.scalar_op), len(operands), 1)
        if not is_large:
            return np.asarray(each(*map(widened, operands)), object).astype(held_as(output))
        in_floats = list(map(rounded, node.inputs, operands))
        (result,) = run_in_python(node, in_floats)
        needed = need_digits(name, operands, in_floats, result)
        self._spend(int(needed.sum()))
        if is_inexact(output) and name not in scalars.SELECTING:
            error = self._disturbed * RULES[kind_of(node)].tolerance(result.dtype) / 4
            result = np.where(result % 1 == 0, result, result * (1 + error))
        result = result.astype(held_as(output))
        result[needed] = each(*(widened(array[needed]) for array in np.broadcast_arrays(*operands)))
        return result

    def _combining(self, name: str) -> np.ufunc:
        scalar_op = {"Add": pt.add, "Mul": pt.mul}.get(name, pt.maximum).scalar_op
        return np.frompyfunc(partial(self._one, name, scalar_op), 2, 1)

    def _one(self, name: str, scalar_op: Any, *numbers: Any) -> Any:
        # The cache cannot tell the two zeros apart.
        cached = name in _WEIGHTS and all(numbers)
        return (self._scalar if cached else self._computed)(name, scalar_op, *numbers)

    def _computed(self, name: str, scalar_op: Any, *numbers: Any) -> Any:
        if name in _WEIGHTS:
            self._spend(_WEIGHTS[name] * max(1, scalars.bits_of(name) / 256))
        result = scalars.apply(name, scalar_op, *numbers)
        if result is scalars.UNKNOWN:
            if self._strict:
                raise NotCovered
            return mpmath.mpf(self._rng.uniform(0.5, 1)) if self._disturbed else mpmath.nan
        if not self._disturbed or name in scalars.SELECTING or scalars.is_exact(name, numbers, result):
            return result
        return result * (1 + self._noise(name))

    def _noise(self, name: str) -> Any:
        """One for each Op: `exp(x) - exp(x)` must stay zero, and the noise of two Ops must not cancel."""
        sign = -1 if name in _BOUNDED else self._disturbed
        return sign * mpmath.ldexp(1 + zlib.crc32(name.encode()) / 2**32, 8 - scalars.bits_of(name))

    def _moved_by_rounding(self, array: np.ndarray, name: str) -> np.ndarray:
        def disturbed(number: Any) -> Any:
            return number if scalars.is_float(number) else number * (1 + self._noise(name))

        return np.asarray(np.frompyfunc(disturbed, 1, 1)(array), object) if self._disturbed else array

    def _in_floats(self, node: Any, operands: list[Any]) -> list[Any]:
        in_floats = list(map(rounded, node.inputs, operands))
        results = run_in_python(node, in_floats)
        exact = kind_of(node) == "exact" and not any(map(holds_digits, operands))
        if not self._disturbed or exact:
            return results
        in_range = all(map(is_in_range, operands, in_floats))
        return [
            self._unsettled(node, np.asarray(result), in_range) if _is_real(v) else result
            for v, result in zip(node.outputs, results, strict=True)
        ]

    def _unsettled(self, node: Any, result: np.ndarray, in_range: bool) -> np.ndarray:
        """Off by the Op's tolerance. Any value may stand where it or an operand left the range of floats."""
        error = max(RULES[kind_of(node)].tolerance(result.dtype), float(np.finfo(result.dtype).eps))
        ordinary = self._rng.uniform(0.5, 1, result.shape)
        moved = np.where(
            result == 0, np.finfo(result.dtype).smallest_subnormal, result * (1 + error * ordinary)
        )
        return np.where(np.isfinite(result) & in_range, moved, ordinary).astype(result.dtype)

    def _batched(self, node: Any, operands: list[Any]) -> list[Any]:
        axes, core_op = node.op.batch_ndim(node), node.op.core_op
        covered = type(core_op).__name__ in ("Dot", *_MOVES, *_WRITES) or isinstance(core_op, OpFromGraph)
        batch = np.broadcast_shapes(*(np.shape(operand)[:axes] for operand in operands))
        if not covered or 0 in batch:
            raise NotCovered
        self._spend(50 * np.prod(batch))
        core = core_op.make_node(*(pt.tensor(dtype=v.dtype, shape=v.type.shape[axes:]) for v in node.inputs))
        inputs = [v for operand in core.inputs for v in _ops.roots_of([operand])]
        spread = [np.broadcast_to(operand, batch + np.shape(operand)[axes:]) for operand in operands]
        if len(inputs) != len(spread):
            raise NotCovered
        members = [
            self.outputs(
                core.outputs, {v: array[(*index, ...)] for v, array in zip(inputs, spread, strict=True)}
            )
            for index in np.ndindex(batch)
        ]
        return [
            np.reshape(np.stack(results), batch + np.shape(results[0]))
            for results in zip(*members, strict=True)
        ]

    def _looped(self, loop: Loop, operands: list[Any]) -> list[Any]:
        steps = int(operands[0])
        self._spend(20 * steps * len(_ops.nodes_of(loop.writes)))
        rows = {
            s: [] if s.kind == "nit_sot" else [operand] if s.kind == "non_sequence" else list(operand)
            for s, operand in zip(loop.strands, operands[1:], strict=True)
        }
        states = [strand for strand in loop.strands if strand.writes]
        if not steps or any(s.reads and len(rows[s]) < steps + s.depth + max(s.written_taps) for s in states):
            raise NotCovered
        for step in range(steps):
            given = {
                read: rows[s][0]
                if s.kind == "non_sequence"
                else np.asarray(rows[s][step + s.depth + tap], held_as(read))
                for s in loop.strands
                for read, tap in zip(s.reads, s.taps, strict=True)
            }
            written = iter(self.outputs(loop.writes, given))
            for strand in states:
                for at in (step + strand.depth + tap for tap in strand.written_taps):
                    rows[strand][at : at + 1] = [next(written)]
            if loop.stop and next(written):
                rows = {s: rows[s][: step + 1 + s.depth] for s in states}
                break
        return [np.stack([np.asarray(row, held_as(s.writes[0])) for row in rows[s]]) for s in states]


def _is_real(variable: Variable) -> bool:
    dtype, _, storage = declared_type(variable)
    return type(variable.type) is pt.TensorType and storage == "dense" and (dtype or "").startswith("float")
