"""Imitations of faults that lose digits. A sum that cancels makes of those an error past any fixed bound."""

from importlib import import_module
from typing import Any

import numpy as np
import scipy.special
from pytensor.tensor.elemwise import Elemwise

from conformance._data.graph import Variable
from conformance._execution.graphs.description import declared_type, is_inexact
from conformance._judging.imitations.registry import Computed, imitates, is_constant, like

_FLOAT32_EPS = float(np.finfo("float32").eps)


def _by_mlx(name: str, *operands: np.ndarray, **options: Any) -> np.ndarray:
    mx = import_module("mlx.core")
    with mx.stream(mx.cpu):  # only there has it float64
        arrays = [mx.array(np.array(x), dtype=getattr(mx, x.dtype.name)) for x in operands]
        return np.asarray(getattr(mx, name)(*arrays, **options))


def _if_near(given: np.ndarray, right: np.ndarray, reach: Any) -> np.ndarray:
    """A library's own answer counts only as far as the lost digits reach, or it would excuse any fault."""
    return np.where(np.abs(given - right) <= reach, given, right)


@imitates("Convolve1d")
def convolves_in_float32(node: Any, *operands: Variable) -> Any:
    def convolve(x: np.ndarray, kernel: np.ndarray, is_full: Any) -> np.ndarray:
        mode: Any = "full" if is_full else "valid"
        x, kernel = x.astype("float64"), kernel.astype("float64")
        reach = (2 + min(len(x), len(kernel))) * _FLOAT32_EPS * np.convolve(abs(x), abs(kernel), mode)
        return _if_near(_by_mlx("convolve", x, kernel, mode=mode), np.convolve(x, kernel, mode), reach)

    batched = np.vectorize(convolve, signature="(n),(k),()->(m)")
    return Computed(batched, node)(*operands) if node.outputs[0].dtype == "float64" else None


@imitates("Erf")
def erf_is_rounded_against_one(node: Any, x: Variable) -> Any:
    def erf(x: np.ndarray) -> np.ndarray:
        return _if_near(_by_mlx("erf", np.asarray(x)), scipy.special.erf(x), 4 * _FLOAT32_EPS)

    return Computed(erf, node)(x) if x.dtype == "float32" else None


@imitates("Erfinv")
def erfinv_in_float32(node: Any, x: Variable) -> Any:
    return like(node, node.op(x.astype("float32"))) if x.dtype == "float64" else None


def _in_float32(node: Any, operands: tuple[Variable, ...]) -> Any:
    """An elementwise Op that declares float64 only for the sake of an integer operand."""
    rounds = isinstance(node.op, Elemwise) and type(node.op.scalar_op).__name__ not in ("Cast", "Second")
    if not rounds or node.outputs[0].dtype != "float64":
        return None
    return node.op(*(x if x.dtype == "bool" else x.astype("float32") for x in operands))


@imitates()
def integers_become_float32(node: Any, *operands: Variable) -> Any:
    return None if any(map(is_inexact, operands)) else _in_float32(node, operands)


@imitates()
def integers_of_32_bits_become_float32(node: Any, *operands: Variable) -> Any:
    widest = max((np.dtype(dtype).itemsize for x in operands if (dtype := declared_type(x)[0])), default=0)
    return integers_become_float32(node, *operands) if widest == 4 else None


@imitates()
def float32_is_not_widened(node: Any, *operands: Variable) -> Any:
    floats = {x.dtype for x in operands if is_inexact(x)}
    return _in_float32(node, operands) if floats == {"float32"} else None


def _trigamma_by_short_series(x: np.ndarray) -> np.ndarray:
    """The recurrence up to 5, then four terms of the asymptotic series, with coefficients of ten digits."""
    x = np.asarray(x, "float64")
    positive = np.where(x > 0, x, 1.0)
    below = positive[..., None] + np.arange(5)
    z = positive + (below < 5).sum(axis=-1)
    bernoulli = [float(f"{b:.10g}") for b in scipy.special.bernoulli(8)[::2]]
    series = 0.5 / z**2 + np.polynomial.polynomial.polyval(z**-2, bernoulli) / z
    total = np.where(positive <= 1e-4, positive**-2, series + np.where(below < 5, below**-2, 0).sum(axis=-1))
    return np.where(x > 0, total, scipy.special.polygamma(1, x))


@imitates("TriGamma", "PolyGamma")
def trigamma_series_is_short(node: Any, *operands: Variable) -> Any:
    *order, x = operands
    is_trigamma = all(is_constant(n, 1) for n in order)
    return Computed(_trigamma_by_short_series, node)(x) if is_trigamma else None
