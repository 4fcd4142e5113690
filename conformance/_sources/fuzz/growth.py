"""A graph while it grows.

Every step is evaluated on real values before it is kept, so a graph is well typed, well shaped and
inside each Op's domain without a table of what the Ops accept.
"""

import copy
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import cloudpickle
import numpy as np
import pytensor.tensor as pt
from numpy.random import RandomState

from conformance._data.graph import Variable
from conformance._data.turns import pick
from conformance._execution.evaluating import evaluate
from conformance._execution.graphs import ops as _ops
from conformance._execution.graphs.releases import toposort
from conformance._sources.catalog.building import variable_for
from conformance._sources.catalog.operands import ORDINARY, Fixed, Matrices, Operand
from conformance._sources.fuzz.matrix_kinds import is_of_kind

MOST_NODES = 12
# Far from overflow, which is undefined for integers.
_LARGEST_VALUE, _LARGEST_SIZE = 1e6, 400


class Use(NamedTuple):
    """What a case was given, with what it declares of that operand and the edges that it leaves out."""

    variable: Variable
    operand: Operand
    without: frozenset[str]


@dataclass
class Growth:
    static: bool
    values: dict[Variable, Any] = field(default_factory=dict)
    inputs: dict[Variable, Operand] = field(default_factory=dict)
    uses: list[Use] = field(default_factory=list)
    outputs: list[Variable] = field(default_factory=list)
    # No part of the graph, but they must be sound too: a cost, and what a loop computes on each step.
    witnesses: list[Variable] = field(default_factory=list)
    # The nodes that do not count against the limit, such as those that set a loop up.
    spare: int = 0
    # Where the outputs are a gradient.
    cost: Variable | None = None
    wrt: list[Variable] = field(default_factory=list)

    def copy(self) -> "Growth":
        return Growth(**{name: v if name == "cost" else copy.copy(v) for name, v in vars(self).items()})

    @property
    def size(self) -> int:
        return len(_ops.nodes_of(self.outputs)) - self.spare

    @property
    def nodes(self) -> list[Any]:
        return list(toposort([*self.outputs, *self.witnesses]))

    def attempt(self, step: "Step", rng: RandomState) -> "Growth | None":
        grown = self.copy()
        try:
            step(grown, rng)
            cloudpickle.dumps([node.op for node in _ops.nodes_of(grown.outputs)])
        except Exception:  # the case does not take these operands, or its Op cannot be sent to a worker
            return None
        if grown.size > MOST_NODES or not all(type(v.type) is pt.TensorType for v in grown.outputs):
            return None
        grown.values = evaluate(grown.nodes, grown.values)
        return grown if grown.is_sound(grown.values) else None

    def is_sound(self, values: dict[Variable, Any]) -> bool:
        computed = [variable for node in self.nodes for variable in node.outputs]
        if not all(variable in values for variable in (*computed, *self.outputs)):
            return False
        arrays = [values[v] for v in computed if isinstance(values[v], np.ndarray | np.generic)]
        if not all(a.dtype.kind != "c" and a.size <= _LARGEST_SIZE for a in arrays):
            return False
        return (
            all(np.all(np.abs(a.astype("float64")) < _LARGEST_VALUE) for a in arrays)
            and all(np.size(values[variable]) for variable in (*self.outputs, *self.witnesses))
            and all(
                _is_in_domain(use, values[use.variable])
                for use in self.uses
                if use.variable in values and use.variable.owner
            )
        )

    def operand(self, declared: Operand, rng: RandomState) -> Variable:
        """A new input or constant, or else what an earlier case took for the same."""
        twins = [
            use.variable
            for use in self.uses
            if use.operand == declared
            and use.variable in self.values
            and self.values[use.variable].shape == declared.shape
        ]
        if twins and rng.rand() < 0.35:
            return pick(twins, rng)
        value = np.asarray(declared.draw(rng, ORDINARY))
        # A setting such as a number of steps must be constant for JAX, just as shapes must be static.
        if rng.rand() < ((0.9 if self.static else 0.5) if isinstance(declared, Fixed) else 0.15):
            variable = pt.constant(value)
        else:
            variable = variable_for(f"x{len(self.inputs)}", declared, self.static)
            self.inputs[variable] = declared
        self.values[variable] = value
        return variable

    def last(self, rng: RandomState) -> Variable:
        """Now and then an intermediate stays an output, which constrains fusion and in-place work."""
        return self.outputs[-1] if rng.rand() < 0.12 else self.outputs.pop()

    def value_of(self, variable: Variable) -> np.ndarray:
        self.values = evaluate(toposort([variable]), self.values)
        return np.asarray(self.values[variable])


Step = Callable[[Growth, RandomState], None]


def _is_in_domain(use: Use, value: np.ndarray) -> bool:
    if isinstance(use.operand, Matrices):
        return is_of_kind(value, use.operand.kind)
    return bool(value.size and use.operand.accepts(value) and ("zeros" not in use.without or np.all(value)))
