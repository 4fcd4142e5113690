"""The derivatives of a case's outputs, each with the cost whose finite differences judge it."""

import warnings
from collections.abc import Callable, Mapping

import pytensor
import pytensor.tensor as pt
from pytensor.gradient import Rop

from conformance._data.graph import Program, Variable
from conformance._execution.graphs.gradient_rules import is_a_missing_rule
from conformance._execution.graphs.ops import mark_holds_of_gradient_rules
from conformance._execution.graphs.releases import ancestors


def take_gradient(program: Program, wrt: list[Variable]) -> None:
    program.weighted = _real(program.outputs)
    weights = [
        pt.tensor(f"weights_{n}", dtype=output.dtype, shape=output.type.shape)
        for n, output in enumerate(program.weighted)
    ]
    program.inputs += weights
    # Squared, so that the free signs of a factor drop out. Weighted, or an orthonormal factor would too.
    pairs = zip(weights, program.weighted, strict=True)
    program.cost = pt.add(*((weight * pt.sqr(output)).sum() for weight, output in pairs))
    program.wrt = tuple(map(program.inputs.index, wrt))
    program.outputs = pytensor.grad(program.cost, wrt, disconnected_inputs="ignore")


def take_second_derivative(program: Program, wrt: list[Variable]) -> None:
    squares = pt.add(*(pt.sqr(output).sum() for output in _real(program.outputs)))
    program.outputs = pytensor.grad(squares, wrt, disconnected_inputs="ignore")
    mark_holds_of_gradient_rules(program.outputs, [squares])
    take_gradient(program, wrt)


def push_forward(
    program: Program, wrt: list[Variable], outputs_at: Callable[[Mapping[Variable, Variable]], list[Variable]]
) -> None:
    """By PyTensor's default, which pulls back twice, and by the Ops' own forward rules if all have one."""
    step, outputs = pt.dscalar("step"), _real(program.outputs)
    wrt = [variable for variable in wrt if variable in set(ancestors(outputs))]
    # This direction keeps a matrix symmetric or triangular.
    directions = [pt.sin(variable) for variable in wrt]
    moved = outputs_at({v: v + step * direction for v, direction in zip(wrt, directions, strict=True)})

    def pushed(by_own_rules: bool) -> Variable:
        """One operand at a time, so that a fault in joining them does not hide the Ops' own."""
        # `Rop` is the one name that every release has.
        parts = [
            _in_one(Rop(outputs, variable, direction, "ignore", use_op_rop_implementation=by_own_rules))
            for variable, direction in zip(wrt, directions, strict=True)
        ]
        return sum(parts[1:], parts[0])

    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        slopes = [pushed(by_own_rules=False)]
        try:
            slopes.append(pushed(by_own_rules=True))
        except NotImplementedError as error:
            if not is_a_missing_rule(error):
                raise
    program.inputs.append(step)
    program.cost, program.outputs = _in_one(_real(moved)), slopes
    program.wrt = (len(program.inputs) - 1,) * len(slopes)


def _real(outputs: list[Variable]) -> list[Variable]:
    real = [output for output in outputs if output.dtype.startswith("float")]
    if not real:
        raise TypeError("the case has no result of floats, and so no derivative")
    return [output.toarray() if hasattr(output.type, "format") else output for output in real]


def _in_one(variables: list[Variable]) -> Variable:
    return variables[0] if len(variables) == 1 else pt.concatenate([v.ravel() for v in variables])
