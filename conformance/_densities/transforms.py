"""Holds a variable's transform to a numerical Jacobian, to its own inverse, and to the support."""

import math
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np
import pytensor.tensor as pt

from conformance._densities.assessment import Assessment, array, number
from conformance._densities.evaluation import Values, python_function
from conformance._distributions.law import Law
from conformance._model.graph import Variable
from conformance._model.variables import Standard
from conformance._pymc.labelled import Axes
from conformance._pytensor.pickled import copied
from conformance._pytensor.releases import ancestors

# Further out a transform saturates, and differences show nothing. Many digits judge it there.
_MODERATE, _FAR = 6.0, 700.0
_TOLERANCE, _TRIALS = 1e-5, 3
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
        self._is_single = natural.dtype == "float32" or value.dtype == "float32"
        self._backward = python_function([free, *inputs.values()], [natural])
        self._rest = python_function([free, *inputs.values()], [jacobian, again])

    def judge(
        self, free: np.ndarray, values: Values, law: Law | None, sample: str, about: Assessment
    ) -> None:
        operands, rng, offsets = [values[v] for v in self.operands], np.random.default_rng(0), []
        chart = law.coordinates if law else lambda natural: natural
        for trial in range(_TRIALS):
            point = np.clip(free, -_MODERATE, _MODERATE) + min(trial, 1) * 0.7 * rng.normal(size=free.shape)
            (natural,), (stated, again) = self._backward(point, *operands), self._rest(point, *operands)
            together = point.size // max(stated.size, 1)
            if together > _MOST_TOGETHER:
                return about.note(f"Its transform of {together} elements is too large for a Jacobian.")
            if not point.size or (together > _FEW and trial > 1):
                break
            if not np.allclose(
                again, natural, rtol=1e-3 if self._is_single else 1e-6, atol=1e-6 * abs(natural).max()
            ):
                message = f"its transform does not undo itself: {array(natural)} comes back as {array(again)}"
                return about.convict(sample, Standard.JACOBIAN, message)
            steps = (2e-2, 1e-2) if self._is_single else (2e-4, 1e-4)
            coarse, fine = (
                _log_determinants(lambda x: chart(self._backward(x, *operands)[0]), point, stated.size, step)
                for step in steps
            )
            errors = np.ravel(stated) - fine
            # Onto a simplex and the like, the determinant depends on the choice of axes by a constant.
            if natural.size > point.size:
                offsets.append(errors)
                errors = errors - offsets[0]
            allowed = (1e-2 if self._is_single else _TOLERANCE) * together + 10 * np.abs(coarse - fine)
            if (wrong := np.flatnonzero(~(np.abs(errors) <= allowed) & np.isfinite(allowed))).size:
                got = np.ravel(stated)[n := wrong[np.abs(errors[wrong]).argmax()]]
                message = (
                    f"the log-Jacobian of its transform is {number(got)} at {array(natural)}, "
                    f"and finite differences give {number(got - errors[n])}"
                )
                return about.convict(sample, Standard.JACOBIAN, message, gap=float(abs(errors[n])))
        about.confirm(sample, Standard.JACOBIAN)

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


def judge_reach(ends: Sequence[np.ndarray], law: Law, sample: str, about: Assessment) -> None:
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
            return about.convict(sample, Standard.JACOBIAN, message)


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
