"""Imitations of faults in special functions."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np
import pytensor.tensor as pt

from conformance._data.graph import Variable
from conformance._judging.imitations.registry import Computed, imitates, is_constant, like


@imitates("Psi")
def psi_is_infinite_at_poles(node: Any, x: Variable) -> Any:
    return like(node, pt.switch((x <= 0) & pt.eq(x, pt.floor(x)), np.inf, pt.psi(x)))


@imitates("Psi")
def psi_is_minus_infinite_at_poles(node: Any, x: Variable) -> Any:
    return like(node, pt.switch((x < 0) & pt.eq(x, pt.floor(x)), -np.inf, pt.psi(x)))


@imitates("GammaLn")
def gammaln_keeps_minus_infinity(node: Any, x: Variable) -> Any:
    return like(node, pt.switch(pt.eq(x, -np.inf), -np.inf, pt.gammaln(x)))


@imitates("Ive")
def ive_series_without_its_sign(node: Any, order: Variable, x: Variable) -> Any:
    in_series = abs(x) <= pt.maximum(20, order * order / 4 + abs(order) / 2 + 15)
    is_flipped = in_series & pt.neq(order, pt.round(order)) & (pt.gamma(order + 1) < 0)
    return like(node, pt.switch(is_flipped, -1, 1) * pt.ive(order, x))


def _in_jax(node: Any, function: Callable[..., Any]) -> Computed:
    """`function` takes `jax.scipy.special` and the operands."""
    return Computed(lambda *operands: function(import_module("jax.scipy.special"), *operands), node)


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

    lower = Computed(series, node)(a, x) * pt.exp(a * pt.log(x) - x - pt.gammaln(a))
    cut_short = lower if type(node.op.scalar_op).__name__ == "GammaInc" else 1 - lower
    return like(node, pt.switch((x < a + 1) & (a > 1024), cut_short, node.op(a, x)))


@imitates("PolyGamma", "TriGamma")
def polygamma_of_jax(node: Any, *operands: Variable) -> Any:
    order = [] if operands[1:] else [1]
    return _in_jax(node, lambda special, *values: special.polygamma(*order, *values))(*operands)


@imitates("Owens_t")
def owens_t_of_jax(node: Any, h: Variable, a: Variable) -> Any:
    return _in_jax(node, lambda special, h, a: special.owens_t(h, a))(h, a)


@imitates("TriGamma", "PolyGamma")
def trigamma_of_non_positive_is_zero(node: Any, *operands: Variable) -> Any:
    *order, x = operands
    is_trigamma = all(is_constant(n, 1) for n in order)
    return like(node, pt.switch(x <= 0, 0, node.op(*operands))) if is_trigamma else None


@imitates("NdtriExp")
def ndtri_of_exp(node: Any, x: Variable) -> Any:
    return _in_jax(node, lambda special, x: special.ndtri(import_module("jax.numpy").exp(x)))(x)
