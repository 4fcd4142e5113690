"""Runs a graph as written in 400 digits and without overflow, to tell whether a rewrite improved on it.

An Op that is not covered here runs in ordinary floats. So agreeing with this result shows a value right,
but differing from it shows nothing.
"""

import math
import operator
import time
from collections.abc import Callable, Sequence
from functools import cache, partial, reduce
from typing import Any

import mpmath
import numpy as np
from pytensor.graph.basic import Constant
from pytensor.graph.fg import FunctionGraph

from conformance._model.graph import Program, Sample
from conformance._pytensor import ops as _ops
from conformance._pytensor.description import is_inexact
from conformance._pytensor.unrewritten import run_in_python, unrewritten_mode

BITS = 1400
_LARGEST_ARRAY, _SECONDS = 20_000, 5.0
_OPERATORS = "Sub TrueDiv Neg Abs Pow LT LE GT GE EQ"
_SAME_NAME = "Exp Expm1 Log Log1p Log10 Sqrt Sin Cos Tan Sinh Cosh Tanh Erf Erfc Erfinv Gamma Floor Ceil Sign"
_Scalars = dict[str, Callable[..., Any]]
_SCALARS: _Scalars = {
    **{name: getattr(mpmath, name.lower()) for name in _SAME_NAME.split()},
    **{f"Arc{n}": getattr(mpmath, f"a{n.lower()}") for n in ("Sin", "Cos", "Tan", "Sinh", "Cosh", "Tanh")},
    **{name: getattr(operator, name.lower()) for name in _OPERATORS.split()},
    **dict.fromkeys(("Maximum", "ScalarMaximum"), max),
    **dict.fromkeys(("Minimum", "ScalarMinimum"), min),
    **dict.fromkeys(("Identity", "Cast"), operator.pos),
    "NEQ": operator.ne,
    "Add": lambda *terms: sum(terms),
    "Mul": lambda *factors: math.prod(factors),
    "Sqr": lambda x: x * x,
    "Reciprocal": lambda x: 1 / x,
    "Exp2": lambda x: 2**x,
    "Log2": lambda x: mpmath.log(x, 2),
    "Sigmoid": lambda x: 1 / (1 + mpmath.exp(-x)),
    "Softplus": lambda x: mpmath.log1p(mpmath.exp(x)),
    "Log1mexp": lambda x: mpmath.log(-mpmath.expm1(x)),
    "Erfcx": lambda x: mpmath.exp(x * x) * mpmath.erfc(x),
    "GammaLn": lambda x: mpmath.loggamma(x).real,
    "Psi": mpmath.digamma,
    "IntDiv": lambda x, y: mpmath.floor(x / y),
    "Mod": lambda x, y: x - y * mpmath.floor(x / y),
    "ArcTan2": mpmath.atan2,
    "Clip": lambda x, low, high: low if x < low else high if x > high else x,
    "IsNan": mpmath.isnan,
    "IsInf": mpmath.isinf,
    "Switch": lambda condition, first, second: first if condition else second,
    "Second": lambda _, value: value,
}
_SLOW, _ELEMENTS_PER_SLOW_CALL = {"Erfinv", "Psi"}, 200
_REDUCTIONS = {"Sum": "Add", "Prod": "Mul", "Max": "Maximum", "Min": "Minimum"}
_MOVES = """AdvancedSubtensor AdvancedSubtensor1 Alloc Assert CheckAndRaise CheckParameterValue DimShuffle
    ExtractDiag Join JoinDims MakeVector Repeat Reshape SpecifyShape Split SplitDims Subtensor ViewOp"""


def as_written(program: Program) -> FunctionGraph:
    graph = FunctionGraph(program.inputs, program.results, clone=True)
    unrewritten_mode(program).optimizer.rewrite(graph)
    return graph


def precise_results(program: Program, sample: Sample) -> list[np.ndarray | None]:
    graph = as_written(program)
    values = dict(zip(graph.inputs, sample.fresh(), strict=True))
    deadline = time.process_time() + _SECONDS
    with mpmath.workprec(BITS):
        for node in graph.toposort():
            operands = [v.data if isinstance(v, Constant) else values[v] for v in node.inputs]
            results = _precisely(node, operands) if time.process_time() < deadline else None
            results = results or run_in_python(node, list(map(_rounded, node.inputs, operands)))
            values |= zip(node.outputs, results, strict=True)
        return [_rounded(v, values[v]) if is_inexact(v) and v in values else None for v in graph.outputs]


class StrictRun:
    """A graph's one result as one input moves. No number that depends on that input is ever rounded."""

    def __init__(self, graph: FunctionGraph, arguments: Sequence[Any], moving: int, elements: int) -> None:
        """Past `elements` computed in all, there is no more result."""
        self._output, self._moving, self._elements = graph.outputs[0], graph.inputs[moving], elements
        self._values = dict(zip(graph.inputs, arguments, strict=True))
        self._values |= {v: v.data for v in graph.variables if isinstance(v, Constant)}
        self._start, self._nodes, moved = _widened(arguments[moving]), [], {self._moving}
        # A step changes few elements, so most calls repeat.
        self._scalars: _Scalars = {name: cache(partial(self._counted, name)) for name in _SCALARS}
        for node in graph.toposort():
            if moved.intersection(node.inputs):
                self._nodes.append(node)
                moved.update(node.outputs)
            else:
                results = run_in_python(node, [self._values[v] for v in node.inputs])
                self._values |= zip(node.outputs, results, strict=True)

    def _counted(self, name: str, *numbers: Any) -> Any:
        self._elements -= _ELEMENTS_PER_SLOW_CALL * (name in _SLOW)
        return _SCALARS[name](*numbers) if self._elements >= 0 else mpmath.nan

    def result(self, index: tuple[int, ...] | None = None, offset: Any = 0) -> np.ndarray | None:
        values = self._values | {self._moving: self._start.copy()}
        if index is not None:
            values[self._moving][index] += offset
        for node in self._nodes:
            operands = [values[v] for v in node.inputs]
            self._elements -= max(map(np.size, operands))
            if self._elements < 0:
                return None
            results = _precisely(node, operands, self._scalars)
            if results is None:
                holds_digits = any(
                    getattr(operand, "dtype", None) == np.dtype(object) for operand in operands
                )
                if holds_digits and type(node.op).__name__ not in ("Shape", "Shape_i"):
                    return None
                results = run_in_python(node, list(map(_rounded, node.inputs, operands)))
            values |= zip(node.outputs, results, strict=True)
        return _widened(values[self._output]) if self._elements >= 0 else None


def _precisely(node: Any, operands: list[Any], scalars: _Scalars = _SCALARS) -> list[Any] | None:
    variables = [*node.inputs, *node.outputs]
    real = [v for v in variables if is_inexact(v) and v.dtype.startswith("float")]
    if (
        not real
        or len(real) < sum(map(is_inexact, variables))
        or any(hasattr(v.type, "format") for v in real)
    ):
        return None
    if max(map(np.size, operands), default=0) > _LARGEST_ARRAY:
        return None
    name, output = type(node.op).__name__, node.outputs[0]
    scalar = type(_ops.core_of(node.op)).__name__
    if name == "Elemwise" and scalar in _SCALARS:
        result = _each(scalars[scalar], *map(_widened, operands))
        return [result if is_inexact(output) else result.astype(output.dtype)]
    if name in _REDUCTIONS and np.size(operands[0]):
        combine, array = np.frompyfunc(_SCALARS[_REDUCTIONS[name]], 2, 1), _widened(operands[0])
        axes = sorted(range(array.ndim) if node.op.axis is None else node.op.axis, reverse=True)
        return [np.asarray(reduce(combine.reduce, axes, array), object)]
    if name == "CumOp" and np.size(operands[0]):
        combine, array = np.frompyfunc(_SCALARS[node.op.mode.title()], 2, 1), _widened(operands[0])
        return [combine.accumulate(array.ravel() if node.op.axis is None else array, node.op.axis or 0)]
    if name == "Dot":
        return [np.asarray(np.dot(*map(_widened, operands)), object)]
    return _moved(node, operands) if name in _MOVES.split() and is_inexact(output) else None


def _moved(node: Any, operands: list[Any]) -> list[Any]:
    """The Op moves numbered tags, which are then exchanged for the values that they stand for."""
    pool, tagged = [mpmath.mpf(0)], []
    for variable, operand in zip(node.inputs, operands, strict=True):
        if is_inexact(variable):
            tags = len(pool) + np.arange(np.size(operand), dtype=variable.dtype).reshape(np.shape(operand))
            pool += list(_widened(operand).ravel())
        tagged.append(np.asarray(tags) if is_inexact(variable) else operand)
    return [np.asarray(np.array(pool)[tags.astype(int)], object) for tags in run_in_python(node, tagged)]


def _each(function: Callable[..., Any], *arrays: np.ndarray) -> np.ndarray:
    def real_or_nan(*numbers: Any) -> Any:
        # An exponent of thousands of digits would take for ever.
        if any(mpmath.isfinite(x) and x and abs(mpmath.mag(x)) > 10**7 for x in numbers):
            return mpmath.nan
        try:
            result = function(*numbers)
        except (ArithmeticError, ValueError):
            return mpmath.nan
        return mpmath.nan if isinstance(result, mpmath.mpc) else result

    return np.asarray(np.frompyfunc(real_or_nan, len(arrays), 1)(*arrays), object)


def _widened(value: Any) -> np.ndarray:
    return np.asarray(np.frompyfunc(mpmath.mpf, 1, 1)(np.asarray(value).astype(object)), object)


def _rounded(variable: Any, value: Any) -> Any:
    return value.astype(variable.dtype) if getattr(value, "dtype", None) == np.dtype(object) else value
