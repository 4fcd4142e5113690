"""The slopes of a cost, by each means in turn for the elements that the last left open."""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse

from conformance._data.graph import Program, Sample
from conformance._data.observation import Slopes
from conformance._judging.referee import precise_differences
from conformance._judging.referee.cost import Cost, moved_by
from conformance._judging.referee.differences import Differences
from conformance._judging.referee.rewritten import with_usual_rewrites
from conformance._judging.referee.stepping import FLOAT32, FLOAT64


class SlopeFinder:
    def __init__(self, program: Program, has_run: Callable[[], None]) -> None:
        self._program, self._has_run = program, has_run

    def slopes(
        self, sample: Sample, gradients: Sequence[tuple[np.ndarray, np.ndarray]], sharply: bool = True
    ) -> list[Slopes]:
        """For each gradient: the values to put to the test, and how far rounding may have moved them."""
        arguments = self._cost.arguments(sample.fresh())
        tested = list(zip(self._program.wrt, gradients, strict=True))
        together = self._of_all_at_once(arguments, dict(tested), sharply) if sample.brief else {}
        return [
            together.get(position)
            or self._of_one(
                arguments, position, gradient, rounding, in_many_digits=sharply and not sample.lengthened
            )
            for position, (gradient, rounding) in tested
        ]

    def _of_all_at_once(
        self, arguments: list[Any], gradients: Mapping[int, tuple[np.ndarray, np.ndarray]], sharply: bool
    ) -> dict[int, Slopes]:
        """By position, of the inputs that this confirms. A model then costs little more than a variable."""
        points = {
            position: np.asarray(arguments[position])
            for position, (gradient, _) in gradients.items()
            if isinstance(arguments[position], np.ndarray) and arguments[position].dtype.kind == "f"
            if gradient.shape == arguments[position].shape
            and np.isfinite(gradient + arguments[position]).all()
        }
        if len(points) < 2 or self._cost.output.ndim or len(gradients) < len(self._program.wrt):
            return {}
        flat = [
            np.concatenate(
                [np.broadcast_to(gradients[n][part], x.shape).ravel() for n, x in points.items()]
            ).astype("float64")[None]
            for part in (0, 1)
        ]
        found = self._measured(self._cost, arguments, points, flat, np.arange(flat[0].size))
        if not found or not self._cost.binds:
            return {}
        confirmed = found.sharp[0] if sharply else _confirms(found.slopes, *flat)
        return {
            position: Slopes(
                *(
                    getattr(found.slopes, f.name)[0, part].reshape(points[position].shape)
                    for f in fields(Slopes)
                )
            )
            for position, part in _parts(points).items()
            if confirmed[part].all()
        }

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

        found = self._measured(self._cost, arguments, {position: point}, flat, elements)
        slopes = found.slopes if found else Slopes.unknown(flat[0].shape)
        blunt = elements[~found.sharp[:, elements].all(axis=0)] if found else elements
        if in_many_digits and len(blunt):
            # First where there is most to find out.
            order = np.lexsort([_confirms(slopes, *flat)[blunt], np.isfinite(flat[0][:, blunt]).all(axis=0)])
            with contextlib.suppress(Exception):  # an Op may refuse its operands in many digits
                precise_differences.refine(self._cost, arguments, position, blunt[order].tolist(), slopes)
        # A cost that did not move at all may have rounded the step away, as 1 - sigmoid(30) does.
        is_flat = (slopes.low == 0) & (slopes.high == 0) & ~_confirms(slopes, *flat)
        if len(left_open := elements[((slopes.accuracy < 0) | is_flat)[:, elements].any(axis=0)]):
            self._add_those_of_rewritten_cost(slopes, arguments, position, point, flat, left_open, is_flat)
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
        is_flat: np.ndarray,
    ) -> None:
        """A cost may keep its digits only when rewritten. Rewrites can be wrong, so these never convict."""
        if self._rewritten and (
            found := self._measured(self._rewritten, arguments, {position: point}, flat, elements)
        ):
            moves = is_flat & (
                np.minimum(np.abs(found.slopes.low), np.abs(found.slopes.high)) > found.slopes.bound
            )
            slopes.accuracy[moves], slopes.bound[moves] = -1, np.inf
            better = (slopes.accuracy < 0) & (found.slopes.accuracy >= 0) & ~np.isfinite(slopes.bound)
            for name in ("low", "high", "accuracy"):
                getattr(slopes, name)[better] = getattr(found.slopes, name)[better]

    def _measured(
        self,
        cost: Cost,
        arguments: list[Any],
        points: Mapping[int, np.ndarray],
        flat: list[np.ndarray],
        elements: np.ndarray,
    ) -> Differences | None:
        """`points` are the inputs to move, by position. None where the cost is not finite or does not fit."""
        parts = _parts(points)
        try:
            centre = cost.terms(arguments, {position: arguments[position] for position in points})
        except Exception:
            return None
        if centre.shape[1] != len(flat[0]) or not np.isfinite(centre).all(axis=0).any():
            return None

        def terms_at(offsets: np.ndarray) -> np.ndarray:
            self._has_run()
            with contextlib.suppress(Exception):  # the step left the domain
                terms = cost.terms(
                    arguments, {n: moved_by(arguments[n], offsets[part]) for n, part in parts.items()}
                )
                if terms.shape == centre.shape:
                    return terms
                # A mask has changed, so the terms no longer pair off.
                return centre + (terms.sum(axis=0) - centre.sum(axis=0)) / len(centre)
            return np.full(centre.shape, np.nan)

        found = Differences(
            terms_at,
            np.concatenate([point.ravel() for point in points.values()]),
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


def _parts(points: Mapping[int, np.ndarray]) -> dict[int, slice]:
    """Where each lies when they are laid end to end."""
    ends = np.cumsum([point.size for point in points.values()]).tolist()
    return {
        position: slice(end - point.size, end)
        for (position, point), end in zip(points.items(), ends, strict=True)
    }


def _confirms(slopes: Slopes, gradient: np.ndarray, rounding: np.ndarray) -> np.ndarray:
    off = np.maximum(slopes.low - gradient, gradient - slopes.high)
    return np.asarray((off <= slopes.accuracy + rounding).all(axis=0))


def _stored(matrix: Any) -> np.ndarray:
    entries, stored = matrix.tocoo(), np.zeros(matrix.shape, bool)
    stored[entries.row, entries.col] = True
    return stored.ravel()
