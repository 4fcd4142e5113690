"""Where a function's draws raise now and then: in which variable, at which parameters, and how often."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pytensor
from msgspec.structs import replace

from conformance._data.graph import Program, Variable
from conformance._data.observation import Failure
from conformance._data.row import Row
from conformance._execution.graphs.description import signature_of
from conformance._execution.graphs.ops import is_generator
from conformance._pymc import models
from conformance._pymc.variables.draws import described
from conformance._pymc.variables.evaluation import Expressions
from conformance._pymc.variables.isolated import Isolated

_CALLS, _ENOUGH, _SECONDS = 10_000, 8, 10.0


@dataclass(frozen=True)
class Suspect:
    # Such as "y ~ Normal".
    title: str
    isolated: Isolated


def explained(
    row: Row, suspects: Sequence[Suspect], inputs: Sequence[Variable], arguments: Sequence[Any], mode: Any
) -> Row:
    """Each variable is compiled alone, and is given parameters that Python draws."""
    from pymc.pytensorf import collect_default_updates

    finding = next(one for one in row.findings if one.status == "error")
    alike = [n for n, one in enumerate(row.findings) if one.message == finding.message]
    deadline = time.process_time() + 3 * _SECONDS
    for suspect in reversed(suspects):
        if time.process_time() > deadline:
            break
        own, variable = suspect.isolated.inputs, suspect.isolated.variable
        updates = collect_default_updates([variable], inputs=own)
        function = pytensor.function(own, variable, mode, updates=updates, on_unused_input="ignore")
        failing, calls = _failures(function, suspect.isolated.operands, inputs, arguments, finding.exception)
        if failing:
            size = variable.owner.inputs[1] if hasattr(variable.owner.op, "rng_fn") else None
            parameters = [x for v, x in zip(own, failing[0], strict=True) if v is not size]
            message = (
                f"{finding.message.splitlines()[0]}, in {len(failing)} of {calls} draws, "
                f"such as one with {described(parameters)}"
            )
            signature = signature_of(Program(own, [variable]))
            told = row.with_findings_changed(
                alike, message=message, signature=signature, minimal=True, traced=True
            )
            return replace(told, variables=[suspect.title], message=message)
    return row


def _failures(
    function: Any,
    operands: Sequence[Variable],
    inputs: Sequence[Variable],
    arguments: Sequence[Any],
    error: str,
) -> tuple[list[list[Any]], int]:
    """The operands at which it raised that class of error, and how often it was called."""
    expressions, failing, calls = Expressions(inputs, operands), list[list[Any]](), 0
    generators, rng = [v for v in expressions.shared if is_generator(v)], np.random.default_rng(0)
    deadline = time.process_time() + _SECONDS
    while (
        calls < (_CALLS if generators else _CALLS // 10)
        and len(failing) < _ENOUGH
        and time.process_time() < deadline
    ):
        calls += 1
        try:
            with models.holding(dict(zip(generators, rng.spawn(len(generators)), strict=True))):
                values = [*map(expressions.in_floats(arguments).get, operands)]
        except Exception:  # it is another variable's
            continue
        try:
            function(*values)
        except Exception as raised:
            failing += [values] * (Failure.of(raised).exception == error)
    return failing, calls
