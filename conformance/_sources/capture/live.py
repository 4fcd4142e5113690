"""Calls the program's own compiled functions again, and leaves them as they were."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from conformance._data.graph import Program
from conformance._execution.adapters.adapter import Adapter
from conformance._execution.calling import Observer, stream


class Handed(Observer):
    """A function as a sampler was handed it. `call` takes a value for each input, and gives the results."""

    def __init__(self, program: Program, backend: Adapter, call: Callable[..., Sequence[Any]]) -> None:
        super().__init__(program, backend)
        self._function = call

    def _call(self, arguments: Sequence[Any], call: int = 0) -> list[Any]:
        return list(self._function(*arguments))


class LiveFunction(Observer):
    """A `Function`. Its shared variables and generators are put back after each call."""

    def __init__(self, program: Program, backend: Adapter, function: Any) -> None:
        super().__init__(program, backend)
        self._function, self._state_of = function, backend.state_of
        self._updated = updated_positions(function)
        self._states: dict[int, Any] = {}

    def _call(self, arguments: Sequence[Any], call: int = 0) -> list[Any]:
        function, values = self._function, list(arguments)
        cells = [container.storage for container in (*function.input_storage, *function.output_storage)]
        before, trusted = [cell[0] for cell in cells], function.trust_input
        for n in (n for n, is_generator in enumerate(self._generators) if is_generator):
            if call and n in self._updated:
                values[n] = self._states[n]
            elif before[n] is None or isinstance(before[n], np.random.Generator):
                values[n] = stream(n, call)
            else:
                values[n] = self._state_of(stream(n, call))
        for cell in cells[len(values) :]:
            cell[0] = None  # the program may still hold an output that it borrowed
        function.trust_input = True
        try:
            outputs = function(*values)
            self._states = {n: cells[n][0] for n in self._updated}
            return results_of(function, outputs)
        finally:
            function.trust_input = trusted
            for cell, value in zip(cells, before, strict=True):
                cell[0] = value


def updated_positions(function: Any) -> list[int]:
    """In the order of a `Program`'s results: explicit inputs first, and then shared variables."""
    specs = function.maker.inputs
    return sorted(
        (n for n, spec in enumerate(specs) if spec.update is not None), key=lambda n: specs[n].shared
    )


def outputs_of(function: Any, returned: Any) -> list[Any]:
    if isinstance(returned, dict):
        return list(returned.values())
    return [returned] if function.unpack_single else list(returned or ())


def results_of(function: Any, returned: Any) -> list[Any]:
    """Of the call that has just been made."""
    updates = (function.input_storage[n].storage[0] for n in updated_positions(function))
    return [*outputs_of(function, returned), *updates]
