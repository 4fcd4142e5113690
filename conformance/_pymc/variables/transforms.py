"""Holds a variable's transform to a numerical Jacobian, to its own inverse, and to the support."""

import math
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np
import pytensor.tensor as pt

from conformance._data.graph import Variable
from conformance._data.opinion import Judge
from conformance._execution.graphs.pickled import copied
from conformance._execution.graphs.releases import ancestors
from conformance._pymc.labelled import Axes
from conformance._pymc.laws.law import Law
from conformance._pymc.variables.evaluation import Values, python_function
from conformance._pymc.variables.opinions import Opinions, array, number

# Further out a transform saturates, and differences show nothing. Many digits judge it there.
_MODERATE, _FAR = 6.0, 700.0
_TOLERANCE, _IN_SINGLE_PRECISION, _TRIALS = 1e-5, 3e-3, 3
# Of the elements that are transformed together.
_MOST_TOGETHER, _FEW = 1500, 100


class TransformJudge:
    def __init__(
        self, transform: Any, variable: Variable, value: Variable, parents: Collection[Variable]
    ) -> None:
        """`value` is the variable on the unconstrained scale. Its bounds may depend on `parents`."""
        axes = Axes(variable)
        # In double precision whatever the model's, for the sake of the differences.
        free = pt.tensor(dtype="float64", shape=axes.plain(value).type.shape)
        given = axes.labelled(free, value)
        natural = transform.backward(given, *variable.owner.inputs)
        again = transform.backward(transform.forward(natural, *variable.owner.inputs), *variable.owner.inputs)
        outputs = natural, transform.log_jac_det(given, *variable.owner.inputs), again
        self.operands = [v for v in ancestors(list(outputs), blockers=list(parents)) if v in parents]
        inputs = {old: old.type() for old in self.operands}
        natural, jacobian, again = copied([axes.plain(output) for output in outputs], inputs)
        self._tolerance = _IN_SINGLE_PRECISION if "float32" in (natural.dtype, value.dtype) else _TOLERANCE
        self._backward = python_function([free, *inputs.values()], [natural])
        self._rest = python_function([free, *inputs.values()], [jacobian, again])

    def judge(self, free: np.ndarray, values: Values, law: Law | None, sample: str, about: Opinions) -> None:
        """`free` is a value on the unconstrained scale. It is judged near that, or for a vector near 0."""
        operands, rng = [values[v] for v in self.operands], np.random.default_rng(0)
        members = np.size(self._rest(free, *operands)[0])
        together, first = free.size // max(members, 1), None
        if together > _MOST_TOGETHER:
            return about.note(f"Its transform of {together} elements is too large for a Jacobian.")
        for _ in range(0 if not free.size else 2 if together > _FEW else _TRIALS):
            centre = np.clip(free, -_MODERATE, _MODERATE) if together == 1 else 0
            point = centre + rng.normal(size=free.shape) / math.sqrt(together)
            (natural,), (stated, again) = self._backward(point, *operands), self._rest(point, *operands)
            if not np.allclose(
                again, natural, rtol=self._tolerance, atol=self._tolerance * abs(natural).max()
            ):
                message = f"its transform does not undo itself: {array(natural)} comes back as {array(again)}"
                return about.convict(sample, Judge.JACOBIAN, message)
            found, uncertainty = self._numerical(point, operands, law, members)
            errors = np.ravel(stated) - found
            # Onto a simplex and the like, the determinant depends on the choice of axes by a constant.
            if natural.size > point.size:
                first = first or (errors, uncertainty)
                errors, uncertainty = errors - first[0], uncertainty + first[1]
            allowed = self._tolerance * together + uncertainty
            if (wrong := np.flatnonzero(~(np.abs(errors) <= allowed) & np.isfinite(allowed))).size:
                got = np.ravel(stated)[n := wrong[np.abs(errors[wrong]).argmax()]]
                message = (
                    f"the log-Jacobian of its transform is {number(got)} at {array(natural)}, "
                    f"and finite differences give {number(got - errors[n])}"
                )
                return about.convict(sample, Judge.JACOBIAN, message, gap=float(abs(errors[n])))
        about.confirm(sample, Judge.JACOBIAN)

    def _numerical(
        self, point: np.ndarray, operands: Sequence[Any], law: Law | None, members: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The log-Jacobian of each member of the batch, and by how much that may be off."""

        def backward(free: np.ndarray) -> np.ndarray:
            (natural,) = self._backward(free, *operands)
            return law.coordinates(natural) if law else natural

        natural, together = backward(point), point.size // members
        step = float(np.finfo(natural.dtype).eps) ** 0.25
        coarse, fine = (_log_determinants(backward, point, members, size) for size in (2 * step, step))
        rounding = np.spacing(np.abs(natural)).reshape(members, -1).max(axis=1) / (
            step * np.exp(fine / together)
        )
        return fine, 10 * np.abs(coarse - fine) + 8 * together * rounding

    def range(self, free: np.ndarray, values: Values) -> tuple[np.ndarray, np.ndarray] | None:
        """The least and the greatest value of each element, if it maps each by itself and in order."""
        operands = [values[v] for v in self.operands]
        if np.shape(self._rest(free, *operands)[0]) != free.shape:
            return None
        line = np.stack(
            [self._backward(np.full(free.shape, x), *operands)[0] for x in (-_FAR, -4, 0, 4, _FAR)]
        )
        steps = np.diff(line, axis=0)
        return (
            (line.min(axis=0), line.max(axis=0))
            if ((steps >= 0).all(0) | (steps <= 0).all(0)).all()
            else None
        )


def judge_reach(ends: Sequence[np.ndarray], law: Law, sample: str, about: Opinions) -> None:
    """A default transform that cannot reach a part of the support cuts that off the posterior."""
    for reached, end, sign in zip(ends, law.ends(), (-1, 1), strict=True):
        needed = np.clip(np.asarray(end, float), -_FAR / 2, _FAR / 2) if np.isinf(end).any() else end
        reached, needed, end = np.broadcast_arrays(reached, np.where(np.isinf(end), needed, end), end)
        short = sign * (needed - reached) > 1e-5 * (1 + np.abs(needed))
        if short.any():
            message = (
                f"its transform reaches no further than {number(reached[short][0])}, "
                f"and its support to {number(end[short][0])}"
            )
            return about.convict(sample, Judge.JACOBIAN, message)


def _log_determinants(
    backward: Callable[[np.ndarray], np.ndarray], point: np.ndarray, members: int, step: float
) -> np.ndarray:
    """Of each member of the batch. They are independent, so all are moved at once."""
    flat, columns = point.reshape(members, -1), []
    for direction in step * np.eye(flat.shape[1]):
        ahead, behind = (backward((flat + sign * direction).reshape(point.shape)) for sign in (1, -1))
        change = (ahead - behind).reshape(members, -1)
        # An angle may wrap around between the two.
        columns.append(np.where(abs(abs(change) - 2 * math.pi) < 4 * step, 2 * step, change) / (2 * step))
    triangle = np.linalg.qr(np.stack(columns, axis=-1), mode="r")
    return np.log(np.abs(np.diagonal(triangle, axis1=-2, axis2=-1))).sum(-1)
