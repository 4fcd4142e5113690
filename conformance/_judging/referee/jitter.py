"""Runs a graph as a correct but different backend might: each operation off by its tolerance.

How far a result moves is how far a backend may differ there. This is what tells cancellation, a
`floor` of a rounded value, or the sign of an eigenvector from a fault.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import lru_cache, wraps
from typing import Any

import numpy as np
import scipy.sparse
from pytensor.graph.op import HasInnerGraph
from pytensor.scalar.basic import Cast
from pytensor.scan.op import Scan

from conformance._data.tolerance import RULES
from conformance._execution.graphs import ops as _ops
from conformance._execution.graphs.description import is_inexact, kind_of
from conformance._judging.referee.alternative_answers import ALTERNATIVES

# In one run of a graph. Each takes tens of microseconds, and a Scan may have thousands of steps.
_NODES_IN_SCANS = 2000


class Jitter:
    """A callback for the Python VM, which calls it after each node."""

    def __init__(self, narrow: bool, seed: int, sign: int) -> None:
        self._narrow, self._rng, self._sign = narrow, np.random.default_rng(seed), sign
        self._nodes_in_scans = 0

    def as_read(self, argument: Any) -> Any:
        """A device without float64 rounds its inputs first, and any may read a denormal as zero."""
        if self._narrow and is_float_array(argument) and argument.dtype == "float64":
            argument = argument.astype("float32").astype(argument.dtype)
        return _flushed(argument)

    def __call__(self, node: Any, thunk: Any, storage_map: Any, compute_map: Any) -> None:
        if getattr(thunk, "lazy", False):
            return
        kind, backward, is_cast, alternative = _treatment_of(node)
        inputs, outputs = [storage_map[v] for v in node.inputs], [storage_map[v] for v in node.outputs]
        if kind != "exact" and not self._is_integer_arithmetic(kind, inputs, outputs):
            with self._inside(node.op) if isinstance(node.op, Scan) else nullcontext():
                self._disturb(node, kind, backward, thunk, inputs, outputs)
        elif is_cast:
            outputs[0][0] = _flushed(outputs[0][0])
        if alternative:
            chosen = alternative(
                node, [cell[0] for cell in inputs], [cell[0] for cell in outputs], self._rng, self._sign
            )
            for cell, value in zip(outputs, chosen, strict=True):
                cell[0] = value

    @contextmanager
    def _inside(self, op: Scan) -> Iterator[None]:
        """A Scan's body has a VM of its own, without a callback. Its tanh near 1 moves with no input."""
        if not hasattr(vm := op.fn.vm, "thunks"):
            yield
            return
        plain = list(vm.thunks)
        vm.thunks[:] = map(self._followed, vm.nodes, plain)
        try:
            yield
        finally:
            vm.thunks[:] = plain

    def _followed(self, node: Any, thunk: Any) -> Any:
        if getattr(thunk, "lazy", False) or node.op.destroy_map:  # neither can be run a second time
            return thunk
        storage = dict(zip([*node.inputs, *node.outputs], [*thunk.inputs, *thunk.outputs], strict=True))

        @wraps(thunk)
        def followed() -> None:
            thunk()
            self._nodes_in_scans += 1
            if self._nodes_in_scans <= _NODES_IN_SCANS:
                self(node, thunk, storage, None)

        return followed

    def _is_integer_arithmetic(self, kind: str, inputs: list[list[Any]], outputs: list[list[Any]]) -> bool:
        """Sums and products of small whole numbers are exact in every order."""
        return kind in ("arithmetic", "accumulation") and all(
            _is_small_and_whole(value) if is_float_array(value) else not scipy.sparse.issparse(value)
            for (value,) in outputs + inputs
        )

    def _disturb(
        self,
        node: Any,
        kind: str,
        backward: str | None,
        thunk: Any,
        inputs: list[list[Any]],
        outputs: list[list[Any]],
    ) -> None:
        rule = RULES[kind]
        if backward:
            originals = [cell[0] for cell in inputs]
            # No series hits a root such as gammaln(1) exactly, so there a whole number is disturbed too.
            at_root = kind == "special" and outputs[0][0] == 0
            for variable, cell, original in zip(node.inputs, inputs, originals, strict=True):
                aligned = kind == "special" and np.shape(at_root) == np.shape(original)
                rooted = aligned and at_root & (original != 0)
                value = original.astype(_float_like(original)) if np.any(rooted) else original
                if variable in _integer_terms(node):
                    value = np.asarray(value, node.outputs[0].dtype)
                if scipy.sparse.issparse(value) and value.dtype.kind in "iu":
                    value = value.copy()  # repeated entries are terms of the sum too, and may cancel
                    value.data = value.data.astype("float64")
                cell[0] = self._noisy(value, backward, False, rule.elementwise & ~np.array(rooted))
            for cell in outputs:
                cell[0] = None  # or the thunk would write into an array that may be a view of an input
            try:
                thunk()
            finally:
                for cell, original in zip(inputs, originals, strict=True):
                    cell[0] = original
        growth = 1.0
        if kind == "accumulation":
            terms = max(getattr(cell[0], "size", 1) for cell in inputs)
            growth = max(1.0, np.sqrt(terms / max(1, getattr(outputs[0][0], "size", 1)) / 256))
        for cell in outputs:
            cell[0] = self._noisy(cell[0], kind, rule.normwise, growth=growth)

    def _noisy(
        self, value: Any, kind: str, normwise: bool, spare_whole: Any = False, growth: float = 1.0
    ) -> Any:
        if not is_float_array(value) or not value.size:
            if scipy.sparse.issparse(value):
                value = value.copy()
                value.data = self._noisy(value.data, kind, normwise)
            return value
        precision = "float32" if self._narrow and np.finfo(value.dtype).bits > 32 else value.dtype
        tiny, tolerance = np.finfo(precision).tiny, RULES[kind].tolerance(precision)
        # A model's graph is mostly of single numbers, on which NumPy's calls cost more than their work.
        if value.size == 1 and value.dtype == "float64" and tiny <= abs(number := value.item()) < math.inf:
            noise = self._of_either_sign(None) * growth * tolerance * abs(number)
            noisy = np.array(
                number if number.is_integer() and spare_whole else number + noise, ndmin=value.ndim
            )
            return noisy if isinstance(value, np.ndarray) else noisy[()]
        finite = np.isfinite(value)
        size = np.where(finite, np.abs(value), 0)
        noise = self._of_either_sign(value.shape) * growth * tolerance * (size.max() if normwise else size)
        if normwise and value.dtype.kind == "c":
            noise = noise * (
                1 + 1j
            )  # a real eigenvalue that is found in complex arithmetic is not quite real
        # Underflow: a zero may be a denormal elsewhere, and a denormal may be flushed to zero.
        noise = (
            np.where(size < tiny, np.where(size == 0, np.copysign(tiny, value.real), -value), noise)
            if not normwise
            else noise
        )
        # Poles and the ends of domains lie on whole numbers, which every backend holds exactly.
        spared = ~finite | ((value == np.rint(value)) & spare_whole)
        noisy = np.where(spared, value, value + noise).astype(value.dtype)
        return noisy if isinstance(value, np.ndarray) else noisy[()]

    def _of_either_sign(self, shape: tuple[int, ...] | None) -> Any:
        """From a half to 1 in size."""
        signs = 2 * self._rng.integers(2, size=shape) - 1
        return self._sign * signs * (0.5 + 0.5 * self._rng.random(shape))


@lru_cache(maxsize=10_000)
def _treatment_of(node: Any) -> tuple[str, str | None, bool, Any]:
    """Its kind, the kind by which its inputs move, whether it is a cast, and its other right answers."""
    kind = kind_of(node)
    # Terms may cancel inside an inner graph, which shows only if its inputs move.
    has_inner_graph = any(isinstance(op, HasInnerGraph) for op in _ops.inner_ops(node.op))
    backward = None if kind == "exact" else RULES[kind].backward or (kind if has_inner_graph else None)
    is_cast = isinstance(getattr(node.op, "scalar_op", node.op), Cast)
    return kind, backward, is_cast, ALTERNATIVES.get(type(_ops.core_of(node.op)).__name__)


@lru_cache(maxsize=10_000)
def _integer_terms(node: Any) -> list[Any]:
    """Those that are summed as floats. They cancel as floats do, in whichever order they are taken."""
    name = type(_ops.core_of(node.op)).__name__
    count = 2 if "IncSubtensor" in name else len(node.inputs) if name in ("Add", "Sum") else 0
    terms = node.inputs[:count] if is_inexact(node.outputs[0]) else []
    return [v for v in terms if not is_inexact(v) and v not in node.inputs[count:]]


def _is_small_and_whole(value: Any) -> bool:
    # Mostly the first element tells.
    if value.size and not value.real.flat[0].is_integer():
        return False
    return bool(np.all((value == np.rint(value)) & (np.abs(value) < 2048)))


def _flushed(value: Any) -> Any:
    """With zero for each denormal."""
    if not is_float_array(value):
        return value
    denormal = (np.abs(value) < np.finfo(value.dtype).tiny) & (value != 0)
    if not denormal.any():
        return value
    flushed = np.where(denormal, 0, value).astype(value.dtype)
    return flushed if isinstance(value, np.ndarray) else flushed[()]


def _float_like(value: Any) -> np.dtype[Any]:
    """The float in which PyTensor computes a function of this value."""
    return value.dtype if is_float_array(value) else np.result_type(value.dtype, "float32")


def is_float_array(value: Any) -> bool:
    return isinstance(value, (np.ndarray, np.generic)) and value.dtype.kind in "fc"
