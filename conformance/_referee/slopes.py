"""The slopes of a cost, by each means in turn for the elements that the last left open."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse

from conformance._model.graph import Program, Sample
from conformance._model.observation import Slopes
from conformance._referee import precise_differences
from conformance._referee.cost import Cost, moved_by
from conformance._referee.differences import Differences
from conformance._referee.rewritten import with_usual_rewrites
from conformance._referee.stepping import FLOAT32, FLOAT64


class SlopeFinder:
    def __init__(self, program: Program, has_run: Callable[[], None]) -> None:
        self._program, self._has_run = program, has_run

    def slopes(self, sample: Sample, gradients: Sequence[tuple[np.ndarray, np.ndarray]]) -> list[Slopes]:
        """For each gradient: the values to put to the test, and how far rounding may have moved them."""
        arguments = self._cost.arguments(sample.fresh())
        return [
            self._of_one(arguments, position, gradient, rounding, in_many_digits=not sample.lengthened)
            for position, (gradient, rounding) in zip(self._program.wrt, gradients, strict=True)
        ]

    def _of_one(
        self,
        arguments: list[Any],
        position: int,
        gradient: np.ndarray,
        rounding: np.ndarray,
        in_many_digits: bool,
    ) -> Slopes:
        given = arguments[position]
        point = given.toarray() if scipy.sparse.issparse(given) else np.asarray(given)
        unknown = Slopes.unknown(gradient.shape)
        if gradient.shape[max(0, gradient.ndim - point.ndim) :] != point.shape:
            return Slopes.unknown((*gradient.shape[: self._cost.output.ndim], *point.shape))
        if point.dtype.kind in "biu" or not gradient.size:
            return replace(unknown, defined=~unknown.defined)
        if point.dtype.kind != "f":
            return unknown
        defined = _stored(given) if scipy.sparse.issparse(given) else np.ones(point.size, bool)
        flat = [
            np.broadcast_to(a, gradient.shape).astype("float64").reshape(-1, point.size)
            for a in (gradient, rounding)
        ]
        elements = np.flatnonzero(defined & np.isfinite(point.ravel()))

        found = self._measured(self._cost, arguments, position, point, flat, elements)
        slopes = found.slopes if found else Slopes.unknown(flat[0].shape)
        blunt = elements[~found.sharp[:, elements].all(axis=0)] if found else elements
        if in_many_digits and len(blunt):
            # First where there is most to find out.
            order = np.lexsort([_confirms(slopes, *flat)[blunt], np.isfinite(flat[0][:, blunt]).all(axis=0)])
            with contextlib.suppress(Exception):  # an Op may refuse its operands in many digits
                precise_differences.refine(self._cost, arguments, position, blunt[order].tolist(), slopes)
        if len(left_open := elements[(slopes.accuracy[:, elements] < 0).any(axis=0)]):
            self._add_those_of_rewritten_cost(slopes, arguments, position, point, flat, left_open)
        if not self._cost.binds:
            slopes.bound[...] = np.inf
        slopes.defined[:, ~defined] = False
        return Slopes(*(getattr(slopes, field.name).reshape(gradient.shape) for field in fields(slopes)))

    def _add_those_of_rewritten_cost(
        self,
        slopes: Slopes,
        arguments: list[Any],
        position: int,
        point: np.ndarray,
        flat: list[np.ndarray],
        elements: np.ndarray,
    ) -> None:
        """A cost may keep its digits only when rewritten. Rewrites can be wrong, so these never convict."""
        if self._rewritten and (
            found := self._measured(self._rewritten, arguments, position, point, flat, elements)
        ):
            better = (slopes.accuracy < 0) & (found.slopes.accuracy >= 0) & ~np.isfinite(slopes.bound)
            for name in ("low", "high", "accuracy"):
                getattr(slopes, name)[better] = getattr(found.slopes, name)[better]

    def _measured(
        self,
        cost: Cost,
        arguments: list[Any],
        position: int,
        point: np.ndarray,
        flat: list[np.ndarray],
        elements: np.ndarray,
    ) -> Differences | None:
        """None where the cost is not finite, or does not fit the gradient."""
        try:
            centre = cost.terms(arguments, position, arguments[position])
        except Exception:
            return None
        if centre.shape[1] != len(flat[0]) or not np.isfinite(centre).all(axis=0).any():
            return None

        def terms_at(offsets: np.ndarray) -> np.ndarray:
            self._has_run()
            with contextlib.suppress(Exception):  # the step left the domain
                terms = cost.terms(arguments, position, moved_by(arguments[position], offsets))
                if terms.shape == centre.shape:
                    return terms
                # A mask has changed, so the terms no longer pair off.
                return centre + (terms.sum(axis=0) - centre.sum(axis=0)) / len(centre)
            return np.full(centre.shape, np.nan)

        found = Differences(
            terms_at,
            point.ravel(),
            flat[0],
            flat[1],
            FLOAT32 if cost.is_narrow else FLOAT64,
            self._program.by_autodiff,
        )
        found.measure(elements)
        return found

    @cached_property
    def _cost(self) -> Cost:
        return Cost(self._program)

    @cached_property
    def _rewritten(self) -> Cost | None:
        if not self._cost.binds or self._cost.holds_constants:
            return None  # rewrites remove the marks of what is held
        with contextlib.suppress(Exception):
            program = with_usual_rewrites(replace(self._program, outputs=[self._program.cost], updates=[]))
            return Cost(replace(program, cost=program.outputs[0]))
        return None


def _confirms(slopes: Slopes, gradient: np.ndarray, rounding: np.ndarray) -> np.ndarray:
    off = np.maximum(slopes.low - gradient, gradient - slopes.high)
    return np.asarray((off <= slopes.accuracy + rounding).all(axis=0))


def _stored(matrix: Any) -> np.ndarray:
    entries, stored = matrix.tocoo(), np.zeros(matrix.shape, bool)
    stored[entries.row, entries.col] = True
    return stored.ravel()
