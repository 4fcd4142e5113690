"""Evidence that does not pass through a rewrite or a compiler."""

import contextlib
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pytensor
from pytensor.tensor.elemwise import Elemwise
from pytensor.tensor.random.op import RandomVariable

from conformance._data.comparing import Band, dense, spread_of
from conformance._data.graph import Program, Sample
from conformance._data.observation import (
    DeclaredResult,
    Failure,
    Jittered,
    Measurements,
    Outcome,
    Support,
    Value,
)
from conformance._execution.adapters.linkers import Python
from conformance._execution.calling import Caller
from conformance._execution.drawing import FOR_SAME_NUMBERS, draw_repeatedly
from conformance._execution.graphs.ops import is_random
from conformance._execution.graphs.unrewritten import unrewritten_mode
from conformance._judging.referee.domain import is_outside_domain
from conformance._judging.referee.jitter import Jitter
from conformance._judging.referee.overflow import StandIns
from conformance._judging.referee.support import support_of
from conformance._judging.referee.watching import Watch

# Each seed is run with both signs, so that a value on a threshold is certain to cross it.
_JITTER_SEEDS = (1, 2)


class Referee:
    def __init__(self, program: Program, narrow: bool, has_run: Callable[[], None] = lambda: None) -> None:
        """One sample takes many runs of the graph. `has_run` is called between them."""
        self._program, self._narrow, self._has_run = program, narrow, has_run
        # The VM calls this after each node. Each run of the graph sets its own.
        self._callback: Callable[..., None] = Watch()
        self._failure = None
        try:
            self._caller = compile_as_written(program, lambda **step: self._callback(**step))
        except Exception as error:
            self._failure = Failure("declined", Failure.of(error).message)

    def measure(self, sample: Sample, declared: Sequence[DeclaredResult] = ()) -> Measurements:
        """A brief sample needs what is `declared` of the results."""
        # Inner graphs are compiled on first use, with the default mode.
        with pytensor.config.change_flags(mode="FAST_COMPILE"):
            self._callback = watch = Watch()
            twice = replace(sample, calls=1 if sample.brief else 2)
            outcome = Outcome(failure=self._failure) if self._failure else self._caller.observe(twice)
            measured = Measurements(
                outcome,
                broadcasts_unchecked=watch.broadcasts_unchecked,
                by_autodiff=self._program.by_autodiff,
                brief=sample.brief,
                is_gradient=self._program.cost is not None and not self._program.expect,
            )
            if sample.must_raise:
                return measured
            if self._program.cost is not None:
                with contextlib.suppress(Exception):
                    measured.cost = self._cost.values(sample.fresh())[0].array
            if not outcome.failure:
                runs = self._jittered(sample, outcome.values)
                measured.jittered = (
                    _until_confirmed(runs, sample, outcome, declared) if sample.brief else [*runs]
                )
                if watch.not_finite:
                    measured.through_non_finite = self._dependent(sample, outcome.values, only_overflow=False)
                    measured.through_overflow = self._dependent(sample, outcome.values, only_overflow=True)
                if outcome.draws and not sample.brief:
                    measured.support = self._supports(sample)
            elif outcome.failure.kind == "raised":
                measured.outside_domain = self._is_outside_domain(sample)
        try:
            if self._program.expect:
                measured.expected = [dense(value) for value in self._program.expect(sample.fresh())]
            if self._program.sampler:
                measured.expected_draws = _drawn(self._program.sampler(sample.fresh()))
        except Exception as error:
            measured.expectation_failure = Failure.of(error)
        return measured

    def with_jitter(self, sample: Sample) -> Jittered | None:
        """Each comparison stays as it is undisturbed, or a probability of 1 would fail its own check."""
        decided: dict[Any, Any] = {}

        def keep_comparisons(node: Any, storage_map: Any, **_: Any) -> None:
            for variable in (
                v for v in node.outputs if getattr(v, "dtype", "") == "bool" and isinstance(node.op, Elemwise)
            ):
                storage_map[variable][0] = np.copy(
                    decided.setdefault(variable, np.copy(storage_map[variable][0]))
                )

        with pytensor.config.change_flags(mode="FAST_COMPILE"):
            values = None if self._failure else self._run(keep_comparisons, sample.fresh())
            return Jittered(values, [*self._jittered(sample, values, keep_comparisons)]) if values else None

    def _is_outside_domain(self, sample: Sample) -> bool:
        try:
            self._caller.values(sample.fresh())
        except Exception as error:
            return is_outside_domain(error)
        return False

    def _jittered(
        self, sample: Sample, values: list[Value], after: Callable[..., None] = lambda **_: None
    ) -> Iterator[list[Value] | None]:
        def run(jitter: Jitter) -> list[Value] | None:
            def callback(**step: Any) -> None:
                jitter(**step)
                after(**step)

            return self._run(callback, [*map(jitter.as_read, sample.fresh())])

        return (run(Jitter(self._narrow, seed, sign)) for seed, sign in _jitters(values))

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

    def _supports(self, sample: Sample) -> dict[int, Support]:
        found = {}
        results = list(
            map(_drawn_as, self._caller.function.maker.fgraph.outputs[: len(self._program.results)])
        )

        def note(node: Any, storage_map: Any, **_: Any) -> None:
            if isinstance(node.op, RandomVariable) and not is_random(parameters := node.op.dist_params(node)):
                for n in (n for n, result in enumerate(results) if result is node.outputs[1]):
                    shape = np.shape(storage_map[node.outputs[1]][0])
                    found[n] = support_of(node.op, [storage_map[v][0] for v in parameters], shape)

        self._run(note, sample.fresh())
        return found

    @cached_property
    def _cost(self) -> Caller:
        return compile_as_written(replace(self._program, outputs=[self._program.cost], updates=[]))


def compile_as_written(program: Program, callback: Any = None) -> Caller:
    with pytensor.config.change_flags(mode="FAST_COMPILE"):
        caller = Caller(program, unrewritten_mode(program, callback), Python("py"))
    caller.brief_effort = FOR_SAME_NUMBERS
    return caller


def _until_confirmed(
    runs: Iterator[list[Value] | None], sample: Sample, written: Outcome, declared: Sequence[DeclaredResult]
) -> list[list[Value] | None]:
    """More jitter only widens a tolerance, so none is needed once all that was returned lies within it."""
    jittered: list[list[Value] | None] = []

    def is_confirmed(n: int, got: np.ndarray | None) -> bool:
        value = written.values[n].array
        if value is None or got is None or got.shape != value.shape or declared[n].random:
            return True  # no jitter would change the verdict
        spread = spread_of(value, [values[n].array if values else None for values in jittered])
        return bool(Band.around(value, spread, declared[n]).confirms(got).all())

    returned = sample.returned.values if sample.returned else []
    while not all(is_confirmed(n, value.array) for n, value in enumerate(returned)):
        try:
            jittered.append(next(runs))
        except StopIteration:
            break
    return jittered


def _drawn_as(result: Any) -> Any:
    """Behind the Ops that only pass it on."""
    while result.owner and type(result.owner.op).__name__ in ("DeepCopyOp", "SpecifyShape", "ViewOp"):
        result = result.owner.inputs[0]
    return result


def _jitters(results: list[Value]) -> list[tuple[int, int]]:
    """Seeds and signs. By chance two terms get noise that cancels, so more elements need more seeds."""
    elements = max((result.array.size for result in results if result.array is not None), default=0)
    further = range(3, math.ceil(math.log(elements, 8)) + 1) if elements else ()
    return [*product(_JITTER_SEEDS, (1, -1)), *product(further, (1,))]


def _drawn(calls: Iterator[list[Any]]) -> Outcome:
    def call(_: int) -> list[Value]:
        return [Value(np.asarray(result)) for result in next(calls)]

    return Outcome(first := call(0), draws=draw_repeatedly(call, first))
