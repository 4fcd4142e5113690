"""Compiles one graph once and calls it on samples, watching for side effects."""

import time
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pytensor
import scipy.sparse
from pytensor.compile.sharedvalue import SharedVariable

from conformance._data.graph import Program, Sample
from conformance._data.observation import Failure, Outcome, Value, later_call
from conformance._data.status import Effect
from conformance._execution.adapters.base import Backend
from conformance._execution.declining import failure_of
from conformance._execution.drawing import FOR_RARE_FAILURES, FOR_STATISTICS, draw_repeatedly
from conformance._execution.graphs.description import declared_type, input_names
from conformance._execution.graphs.ops import is_generator, is_random, nodes_of

_SECONDS_FOR_REPEATS = 2.0
# Rounding may differ from call to call, so the first result that differs need not be the one that matters.
_REPEATS_KEPT = 8


class Observer:
    """Calls a program's function in whichever way a subclass has, and reads what it returns."""

    brief_effort = FOR_RARE_FAILURES

    def __init__(self, program: Program, backend: Backend) -> None:
        self._program, self._backend = program, backend
        self._random = is_random(program.results)
        self._shared = [isinstance(variable, SharedVariable) for variable in program.inputs]
        self._generators = [is_generator(variable) for variable in program.inputs]
        self._numeric = [declared_type(result)[0] is not None for result in program.results]

    def observe(self, sample: Sample) -> Outcome:
        try:
            arguments = sample.fresh()
            outcome = self.outcome_of(self._call(arguments), arguments, sample)
            if sample.must_raise:
                return outcome
            if self._random:
                effort = self.brief_effort if sample.brief else FOR_STATISTICS
                outcome.draws = draw_repeatedly(
                    partial(self._draw, sample), first=outcome.values, effort=effort
                )
                return outcome
        except Exception as error:
            return Outcome(failure=failure_of(error, self._backend))
        self._repeat(sample, outcome)
        return outcome

    def outcome_of(self, returned: list[Any], arguments: Sequence[Any], sample: Sample) -> Outcome:
        """Of one call: its outputs and updates, and its arguments as it left them."""
        effects = self._changed_inputs(arguments, sample) + self._leaks(returned)
        return Outcome(self._read(returned), side_effects=effects)

    def _repeat(self, sample: Sample, outcome: Outcome) -> None:
        # An Op may wait for something, and then uses no CPU time.
        deadline, latest = (
            time.process_time() + _SECONDS_FOR_REPEATS,
            time.monotonic() + 4 * _SECONDS_FOR_REPEATS,
        )
        for call in range(2, sample.calls + 1):
            try:
                again = self.values(sample.fresh())
            except Exception as error:
                outcome.side_effects.append(
                    ("later_call", f"{later_call(call)} raises {Failure.of(error).message}")
                )
                return
            if not any(all_same(earlier, again) for earlier in (outcome.values, *outcome.repeats.values())):
                if len(outcome.repeats) == _REPEATS_KEPT:
                    outcome.repeats.popitem()
                outcome.repeats[call] = again
            if time.process_time() > deadline or time.monotonic() > latest:
                return

    def values(self, arguments: Sequence[Any]) -> list[Value]:
        return self._read(self._call(arguments))

    def _call(self, arguments: Sequence[Any], call: int = 0) -> list[Any]:
        """The outputs, and then the updates. `call` counts the draws from one sample."""
        raise NotImplementedError

    def _read(self, returned: list[Any]) -> list[Value]:
        if len(returned) != len(self._numeric):
            raise ValueError(f"the function returned {len(returned)} results instead of {len(self._numeric)}")
        return [
            self._value(result) if numeric else Value(None)
            for result, numeric in zip(returned, self._numeric, strict=True)
        ]

    def _value(self, result: Any) -> Value:
        if scipy.sparse.issparse(result):
            return Value(result.toarray(), result.format)
        if hasattr(result, "todense"):
            return Value(self._backend.to_numpy(result.todense()), type(result).__name__)
        array = self._backend.to_numpy(result)
        if array.dtype.kind not in "biufc":
            raise TypeError(f"the function returned {type(result).__name__} instead of an array of numbers")
        return Value(array)

    def _changed_inputs(self, arguments: Sequence[Any], sample: Sample) -> list[tuple[Effect, str]]:
        updated = {variable for variable, _ in self._program.updates}
        inputs = zip(
            self._program.inputs, input_names(self._program), arguments, sample.arguments, strict=True
        )
        return [
            ("changed_input", f"the call changed its input {name}")
            for variable, name, after, before in inputs
            if variable not in updated and not _same(_numbers(after), _numbers(before.value))
        ]

    def _leaks(self, returned: list[Any]) -> list[tuple[Effect, str]]:
        stored = returned[len(self._program.outputs) :]
        return [
            (
                "foreign_value",
                f"the update leaves a {type(value).__module__}.{type(value).__name__} in a shared variable",
            )
            for (variable, _), value in zip(self._program.updates, stored, strict=True)
            if declared_type(variable)[0] and _numbers(value) is None
        ]

    def _draw(self, sample: Sample, call: int) -> list[Value]:
        pairs = zip(sample.arguments, self._generators, strict=True)
        return self._read(self._call([None if generator else one.fresh() for one, generator in pairs], call))


class Caller(Observer):
    def __init__(self, program: Program, mode: Any, backend: Backend, function: Any = None) -> None:
        """`function` stands in for the compiled program."""
        super().__init__(program, backend)
        for n, variable in enumerate(program.inputs):
            # JAX and MLX keep the state that they find when they compile, and equal states would correlate.
            if self._shared[n] and self._generators[n]:
                variable.set_value(stream(n), borrow=True)
        self.function = function or pytensor.function(
            [variable for variable, shared in zip(program.inputs, self._shared, strict=True) if not shared],
            program.outputs,
            updates=[*program.updates, *advancing_generators(program)],
            mode=mode,
            on_unused_input="ignore",
            accept_inplace=True,
        )

    def _call(self, arguments: Sequence[Any], call: int = 0) -> list[Any]:
        explicit = []
        for n, (variable, argument) in enumerate(zip(self._program.inputs, arguments, strict=True)):
            if not self._shared[n]:
                explicit.append(stream(n, call) if self._generators[n] else argument)
            elif not self._generators[n]:
                variable.set_value(argument, borrow=True)
            elif not call:  # later it advances by its update
                variable.set_value(stream(n, call), borrow=True)
        outputs = self.function(*explicit)
        return [*outputs, *(variable.get_value(borrow=True) for variable, _ in self._program.updates)]


def stream(position: int, call: int = 0) -> np.random.Generator:
    """Its own for each generator, whatever the sample's states are. A program may have seeded two alike."""
    return np.random.default_rng([call, position, 1])


def advancing_generators(program: Program) -> list[tuple[Any, Any]]:
    """Updates for shared generators that have none, so that repeated calls give a distribution."""
    updated = {variable for variable, _ in program.updates}
    successor = {
        old: new
        for node in nodes_of(program.results)
        for old, new in zip(
            filter(is_generator, node.inputs), filter(is_generator, node.outputs), strict=False
        )
    }
    updates = []
    for variable in program.inputs:
        last = variable
        while last in successor:
            last = successor[last]
        if isinstance(variable, SharedVariable) and variable not in updated and last is not variable:
            updates.append((variable, last))
    return [(variable, last) for variable, last in updates if variable.type == last.type]


def _numbers(value: Any) -> np.ndarray | None:
    if scipy.sparse.issparse(value):
        return value.toarray()
    return np.asarray(value) if isinstance(value, np.ndarray | np.generic | int | float) else None


def _same(first: np.ndarray | None, second: np.ndarray | None) -> bool:
    if first is None or second is None:
        return first is second
    return first.dtype == second.dtype and np.array_equal(first, second, equal_nan=first.dtype.kind in "fc")


def all_same(first: list[Value], second: list[Value]) -> bool:
    return all(_same(a.array, b.array) for a, b in zip(first, second, strict=True))
