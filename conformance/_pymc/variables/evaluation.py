"""Runs parts of a model's graph in Python: in floats, in many digits, or with a known fault."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import mpmath
import numpy as np
import pytensor
import scipy.sparse
from pytensor.compile.sharedvalue import SharedVariable

from conformance._data.graph import Program, Variable
from conformance._execution.adapters.registry import backend_named
from conformance._execution.graphs.ops import roots_of
from conformance._execution.graphs.pickled import copied, detached
from conformance._execution.graphs.unrewritten import as_written, runnable_in_python, unrewritten_mode
from conformance._execution.rewriting import mode_for
from conformance._judging.imitations import IMITATIONS, with_faults
from conformance._judging.referee.precise import Precisely
from conformance._pymc.laws.law import Law, tidy

# Enough for 1 - p to hold the smallest p that a float can.
BITS = 1400
_WORK = 400_000
Values = Mapping[Variable, Any]


def python_function(
    inputs: Sequence[Variable],
    outputs: Sequence[Variable],
    rewrites: tuple[str, ...] | None = None,
    updates: Values | None = None,
) -> Callable[..., list[Any]]:
    """As written; or with the usual rewrites and these. It reads shared variables as they are when called."""
    whole = Program([], list(outputs), list((updates or {}).items()), including=rewrites or ())
    whole.inputs = [*inputs, *(v for v in roots_of(whole.results) if isinstance(v, SharedVariable))]
    # A fused Op would be run element by element.
    whole.excluding = ("fusion", "inplace", "random_make_inplace")
    program = detached(whole)
    mode = (
        unrewritten_mode(program)
        if rewrites is None
        else runnable_in_python(mode_for(program, backend_named("py")))
    )
    options = {"updates": program.updates, "on_unused_input": "ignore", "allow_input_downcast": True}
    return pytensor.function(program.inputs[: len(inputs)], program.outputs, mode=mode, **options)


class Expressions:
    """Variables of the author's graph, to be evaluated together and as they are written."""

    def __init__(
        self, inputs: Sequence[Variable], wanted: Iterable[Variable], replacements: Values | None = None
    ) -> None:
        self._inputs, self._wanted = list(inputs), list(dict.fromkeys(wanted))
        # An input may be one of the model's random variables, which must then not be drawn anew.
        self._outputs = copied(self._wanted, {v: v for v in inputs if v.owner} | dict(replacements or {}))
        self._function = python_function(self._inputs, self._outputs)

    @cached_property
    def shared(self) -> list[Variable]:
        return [v for v in roots_of(self._outputs) if isinstance(v, SharedVariable)]

    def as_written(self) -> Any:
        """A new graph, whose inputs stand for the given ones and then for those that are `shared`."""
        return as_written(detached(Program([*self._inputs, *self.shared], self._outputs)))

    def in_floats(self, arguments: Sequence[Any]) -> Values:
        try:
            return self._named(self._function(*arguments))
        except AssertionError:  # PyMC asserts things of shapes that are false, and that it never uses
            self._function = python_function(self._inputs, self._outputs, rewrites=())
            return self._named(self._function(*arguments))

    def in_many_digits(self, arguments: Sequence[Any], disturbed: int = 0, bits: int = BITS) -> Values:
        graph, shared = self._graph, self.shared
        values = [
            *(v.type.filter(x, allow_downcast=True) for v, x in zip(self._inputs, arguments, strict=True)),
            *(variable.get_value(borrow=True) for variable in shared),
        ]
        with mpmath.workprec(bits):
            given = dict(zip(graph.inputs, values, strict=True))
            return self._named(Precisely(_WORK, disturbed).outputs(graph.outputs, given))

    def with_each_fault(self, arguments: Sequence[Any]) -> Iterator[tuple[str, Values]]:
        """By the name of each imitation that changes them."""
        for name, function in self._imitated.items():
            with suppress(Exception):
                yield name, self._named(function(*arguments))

    @cached_property
    def _graph(self) -> Any:
        return self.as_written()

    @cached_property
    def _imitated(self) -> dict[str, Callable[..., list[Any]]]:
        found = {}
        for name in IMITATIONS:
            with suppress(Exception):
                program, applies = with_faults(Program(self._inputs, self._outputs), (name,))
                if applies:
                    found[name] = python_function(self._inputs, program.outputs)
        return found

    def _named(self, results: Sequence[Any]) -> Values:
        return dict(zip(self._wanted, results, strict=True))


def as_numbers(value: Any) -> np.ndarray:
    array = value.toarray() if scipy.sparse.issparse(value) else np.asarray(value)
    return array if array.dtype == object else array.astype("float64")


def evaluated(law: Law, values: Values) -> Law:
    """With numbers in the place of PyTensor's variables."""
    return law.changed(lambda variable, axes: tidy(as_numbers(values[variable]), axes))
