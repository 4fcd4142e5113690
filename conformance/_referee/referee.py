"""Evidence that does not pass through a rewrite or a compiler."""

import contextlib
import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from itertools import product
from typing import Any

import numpy as np
import pytensor
import scipy.sparse
from pytensor.tensor.random.op import RandomVariable

from conformance._catalog.operands import ORDINARY
from conformance._execution.calling import Caller
from conformance._execution.drawing import draw_repeatedly
from conformance._execution.kept_draws import KeptDraws
from conformance._model.graph import Program, Sample
from conformance._model.observation import Bounds, Failure, Opinion, Outcome, Value
from conformance._pytensor.description import is_inexact
from conformance._pytensor.ops import NOT_THE_DERIVATIVE, is_random, names_in, nodes_of
from conformance._pytensor.releases import toposort
from conformance._pytensor.unrewritten import unrewritten_mode
from conformance._referee.differences import differences
from conformance._referee.jitter import Jitter
from conformance._referee.overflow import StandIns
from conformance._referee.precise_differences import PreciseDifferences
from conformance._referee.support import support_of
from conformance._referee.watching import Watch
from conformance._targets.linkers import Python

# Each seed is run with both signs, so that a value on a threshold is certain to cross it.
_JITTER_SEEDS = (1, 2)
# How many elements of each input get finite differences. A case has many edges, so those get fewer.
_ELEMENTS, _ELEMENTS_ON_AN_EDGE = 48, 18


class Referee:
    def __init__(self, program: Program, narrow: bool, has_run: Callable[[], None] = lambda: None) -> None:
        """One opinion takes many runs of the graph. `has_run` is called between them."""
        self._program, self._narrow, self._has_run = program, narrow, has_run
        # The VM calls this after each node. Each run of the graph sets its own.
        self._callback: Callable[..., None] = Watch()
        self._failure = None
        try:
            self._caller = self._compile(program, lambda **step: self._callback(**step))
        except Exception as error:
            self._failure = Failure("declined", Failure.of(error).message)

    def opinion(self, sample: Sample, kept: KeptDraws | None = None) -> Opinion:
        # Inner graphs are compiled on first use, with the default mode.
        with pytensor.config.change_flags(mode="FAST_COMPILE"):
            self._callback = watch = Watch()
            twice = replace(sample, calls=2)
            opinion = Opinion(
                Outcome(failure=self._failure) if self._failure else self._caller.observe(twice, kept)
            )
            opinion.broadcasts_unchecked = watch.broadcasts_unchecked
            opinion.by_autodiff = self._program.by_autodiff
            if sample.must_raise:
                return opinion
            raises = opinion.unrewritten.failure is not None
            if self._program.cost is not None and (
                not self._program.weighted if raises else opinion.by_autodiff
            ):
                with contextlib.suppress(Exception):
                    cost: Any = self._cost.values(sample.fresh())[0].array
                    opinion.cost_is_finite = bool(np.isfinite(cost).all())
            if not opinion.unrewritten.failure:
                opinion.jittered = [
                    self._jittered(sample, *run) for run in _jitters(opinion.unrewritten.values)
                ]
                if watch.not_finite:
                    values = opinion.unrewritten.values
                    opinion.through_non_finite = self._dependent(sample, values, only_overflow=False)
                    opinion.through_overflow = self._dependent(sample, values, only_overflow=True)
                if opinion.unrewritten.draws:
                    opinion.support = self._supports(sample)
                needs_slopes = self._program.cost is not None and not self._program.expect
                if needs_slopes and not self._is_changed_on_purpose(sample):
                    opinion.differences = self._differences(sample, opinion.unrewritten.values)
        try:
            if self._program.expect:
                opinion.expected = [_dense(value) for value in self._program.expect(sample.fresh())]
            if self._program.sampler:
                opinion.expected_draws = _drawn(self._program.sampler(sample.fresh()))
        except Exception as error:
            opinion.expectation_failure = Failure.of(error)
        return opinion

    @staticmethod
    def _compile(program: Program, callback: Any = None) -> Caller:
        with pytensor.config.change_flags(mode="FAST_COMPILE"):
            return Caller(program, unrewritten_mode(program, callback), Python("py"))

    def _jittered(self, sample: Sample, seed: int, sign: int) -> list[Value] | None:
        jitter = Jitter(self._narrow, seed, sign)
        return self._run(jitter, [*map(jitter.as_read, sample.fresh())])

    def _run(self, callback: Callable[..., None], arguments: list[Any]) -> list[Value] | None:
        self._has_run()
        self._callback = callback
        try:
            return self._caller.values(arguments)
        except Exception:
            return None

    def _dependent(self, sample: Sample, values: list[Value], only_overflow: bool) -> dict[int, np.ndarray]:
        arrays = {n: value.array for n, value in enumerate(values) if value.array is not None}
        masks = {n: np.zeros(array.shape, bool) for n, array in arrays.items()}
        for sign in (1, -1):
            others = self._run(StandIns(only_overflow, sign), sample.fresh())
            for n, array in arrays.items():
                other = others[n].array if others else None
                if other is None or other.shape != array.shape:
                    masks[n][...] = True
                else:
                    masks[n] |= (other != array) & ~(np.isnan(other) & np.isnan(array))
        return masks

    def _supports(self, sample: Sample) -> dict[int, Bounds]:
        found = {}
        results = self._caller.function.maker.fgraph.outputs[: len(self._program.results)]

        def note(node: Any, storage_map: Any, **_: Any) -> None:
            if isinstance(node.op, RandomVariable) and not is_random(parameters := node.op.dist_params(node)):
                for n in (n for n, result in enumerate(results) if result is node.outputs[1]):
                    found[n] = support_of(node.op, [storage_map[v][0] for v in parameters])

        self._run(note, sample.fresh())
        return found

    def _is_changed_on_purpose(self, sample: Sample) -> bool:
        """A clipped gradient, for one, is the derivative on ordinary values alone."""
        return self._is_edge(sample) and bool(names_in([self._program.cost]) & NOT_THE_DERIVATIVE)

    def _is_edge(self, sample: Sample) -> bool:
        return bool(self._program.weighted) and sample.name != ORDINARY

    def _differences(
        self, sample: Sample, gradients: list[Value]
    ) -> list[tuple[np.ndarray, np.ndarray]] | None:
        points = [sample.arguments[position].value for position in self._program.wrt]
        if not all(isinstance(point, np.ndarray) and point.dtype == np.float64 for point in points):
            return None
        varying = {self._program.inputs[position] for position in self._program.wrt}
        for node in toposort([self._program.cost]):
            varying |= set(filter(is_inexact, node.outputs)) if varying.intersection(node.inputs) else set()
        computed = [output for node in nodes_of([self._program.cost]) for output in node.outputs]
        if any(is_inexact(v) and np.finfo(v.dtype).bits < 64 and v in varying for v in computed):
            return None  # the rounding of a narrower float would swamp the step

        def cost_at(position: int, index: tuple[int, ...], offset: float) -> Any:
            self._has_run()
            arguments = sample.fresh()
            arguments[position][index] += offset
            try:
                return self._cost.values(arguments)[0].array
            except Exception:  # the step left the domain
                return np.float64(np.nan)

        arrays = [gradient.array for gradient in gradients if gradient.array is not None]
        shapes_fit = len(arrays) == len(points) and all(
            array.shape[array.ndim - point.ndim :] == point.shape
            for array, point in zip(arrays, points, strict=True)
        )
        if not shapes_fit:
            return None
        found, elements = [], _ELEMENTS_ON_AN_EDGE if self._is_edge(sample) else _ELEMENTS
        for n, point, gradient in zip(self._program.wrt, points, arrays, strict=True):
            slope, error = differences(partial(cost_at, n), point, gradient, elements)
            # A cost that overflows as written is its author's doing, and declared no gradient.
            if point.size and not sample.lengthened and np.isfinite(cost_at(n, (0,) * point.ndim, 0.0)).all():
                with contextlib.suppress(Exception):  # an Op may refuse its operands in many digits
                    self._precise.refine(sample.fresh(), n, gradient, slope, error)
            found.append((slope, error))
        return found

    @cached_property
    def _precise(self) -> PreciseDifferences:
        return PreciseDifferences(self._program)

    @cached_property
    def _cost(self) -> Caller:
        return self._compile(replace(self._program, outputs=[self._program.cost], updates=[]))


def _jitters(results: list[Value]) -> list[tuple[int, int]]:
    """Seeds and signs. By chance two terms get noise that cancels, so more elements need more seeds."""
    elements = max((result.array.size for result in results if result.array is not None), default=0)
    further = range(3, math.ceil(math.log(elements, 8)) + 1) if elements else ()
    return [*product(_JITTER_SEEDS, (1, -1)), *product(further, (1,))]


def _drawn(calls: Iterator[list[Any]]) -> Outcome:
    def call(_: int) -> list[Value]:
        return [Value(np.asarray(result)) for result in next(calls)]

    return Outcome(first := call(0), draws=draw_repeatedly(call, first))


def _dense(value: Any) -> np.ndarray:
    return value.toarray() if scipy.sparse.issparse(value) else np.asarray(value)
