"""For Ops with several right answers: another right answer than the one that Python gave."""

from collections.abc import Callable
from typing import Any

import numpy as np

from conformance._execution.graphs.ops import core_of

Arrays = list[Any]


def _signs(count: int, rng: Any, sign: int) -> np.ndarray:
    return (sign * rng.choice([-1, 1], count)).astype("int8")


def _flip(columns: Any, rows: Any, rng: Any, sign: int) -> tuple[Any, Any]:
    """Negates the same members of two factors, so that their product stays."""
    signs = _signs(max(columns.shape[-1], rows.shape[-2]), rng, sign)
    return columns * signs[: columns.shape[-1]], rows * signs[: rows.shape[-2], None]


def _qr(node: Any, inputs: Arrays, outputs: Arrays, rng: Any, sign: int) -> Arrays:
    op = core_of(node.op)
    if op.mode == "raw":
        return outputs
    if op.mode == "r":
        return [_flip(outputs[0], outputs[0], rng, sign)[1], *outputs[1:]]
    return [*_flip(outputs[0], outputs[1], rng, sign), *outputs[2:]]


def _svd(node: Any, inputs: Arrays, outputs: Arrays, rng: Any, sign: int) -> Arrays:
    if not core_of(node.op).compute_uv:
        return outputs
    left, right = _flip(outputs[0], outputs[2], rng, sign)
    return [left, outputs[1], right]


def _eigh(node: Any, inputs: Arrays, outputs: Arrays, rng: Any, sign: int) -> Arrays:
    return [outputs[0], outputs[1] * _signs(outputs[1].shape[-1], rng, sign)]


def _eig(node: Any, inputs: Arrays, outputs: Arrays, rng: Any, sign: int) -> Arrays:
    return [np.roll(output, sign, axis=-1) for output in _eigh(node, inputs, outputs, rng, sign)]


def _argsort(node: Any, inputs: Arrays, outputs: Arrays, rng: Any, sign: int) -> Arrays:
    op = core_of(node.op)
    if op.kind in ("stable", "mergesort"):
        return outputs
    # The axis is a property on newer releases and an input on older ones.
    axis = int(op.axis if hasattr(op, "axis") else np.ravel(inputs[1])[0])
    axis += node.op.batch_ndim(node) if op is not node.op and axis >= 0 else 0
    values = inputs[0]
    order = np.argsort(values, axis, kind="stable")
    if sign < 0:
        order = np.moveaxis(
            _ties_rotated(np.moveaxis(values, axis, -1), np.moveaxis(order, axis, -1)), -1, axis
        )
    ours, theirs = (np.take_along_axis(values, o, axis) for o in (order, outputs[0]))
    return [order.astype(outputs[0].dtype)] if np.array_equal(ours, theirs, equal_nan=True) else outputs


def _ties_rotated(values: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Every tied element changes place. Reversing them would leave the middle one of three."""
    ordered, places = np.take_along_axis(values, order, -1), np.arange(order.shape[-1])
    following = np.roll(ordered, -1, -1)
    tied = (ordered == following) | ((ordered != ordered) & (following != following))
    tied &= places < len(places) - 1
    first = np.maximum.accumulate(np.where(np.roll(tied, 1, -1), 0, places), -1)
    return np.take_along_axis(order, np.where(tied, places + 1, first), -1)


ALTERNATIVES: dict[str, Callable[[Any, Arrays, Arrays, Any, int], Arrays]] = {
    "QR": _qr,
    "SVD": _svd,
    "Eigh": _eigh,
    "Eig": _eig,
    "ArgSortOp": _argsort,
}
