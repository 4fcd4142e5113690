"""A graph with one sample, and the one definition of "simpler"."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from pytensor.compile.sharedvalue import SharedVariable
from pytensor.graph.basic import Constant

from conformance._execution.description import signature_of
from conformance._model.graph import Argument, Graph, Program, Sample, Variable
from conformance._pytensor.releases import graph_inputs, toposort
from conformance._sources.pickled import Pickled, detached
from conformance._verdict.row import with_edge

# The name of a candidate's one sample.
SAMPLE = "reduced"


@dataclass(frozen=True, eq=False)
class Candidate:
    program: Program
    arguments: tuple[Argument, ...]
    imports: tuple[str, ...] = ()
    calls: int = Sample.calls

    @cached_property
    def nodes(self) -> list[Any]:
        return list(toposort(self.program.results))

    @cached_property
    def constants(self) -> list[Variable]:
        return [v for v in graph_inputs(self.program.results) if isinstance(v, Constant)]

    @cached_property
    def complexity(self) -> tuple[int, ...]:
        """Smaller is simpler. Earlier entries decide first."""
        program, arrays = self.program, [_numbers(argument.value) for argument in self.arguments]
        baked = sum(size for constant in self.constants if (size := _numbers(constant.data).size) > 1)
        return (
            len(self.nodes),
            len(program.results),
            len(self.imports) + len(program.including) + len(program.excluding),
            sum(isinstance(variable, SharedVariable) for variable in program.inputs),
            baked + sum(array.size for array in arrays),
            baked,
            sum(bool(argument.order) for argument in self.arguments),
            sum(map(_digits, arrays)),
        )

    @cached_property
    def signature(self) -> str:
        return with_edge(signature_of(self.program), self.arguments)

    def graph(self) -> Graph:
        sample = Sample(SAMPLE, self.arguments, calls=self.calls)
        return Graph.without_case("reduced", Pickled.of(self.program, self.imports), [sample])

    def with_argument(self, position: int, argument: Argument) -> "Candidate":
        return replace(
            self, arguments=(*self.arguments[:position], argument, *self.arguments[position + 1 :])
        )

    def part(
        self,
        outputs: Sequence[Variable],
        cut: Mapping[Variable, Argument] | None = None,
        updates: Iterable[tuple[Variable, Variable]] = (),
    ) -> "Candidate":
        """These results only, with each variable in `cut` an input that holds the given value."""
        values = dict(zip(self.program.inputs, self.arguments, strict=True)) | dict(cut or {})
        program = replace(
            self.program,
            outputs=list(outputs),
            updates=list(updates),
            subject=(),
            expect=None,
            cost=None,
            weighted=[],
            as_written=[],
            by_autodiff=False,
        )
        needed = {*graph_inputs(program.results, blockers=list(values)), *(old for old, _ in program.updates)}
        needed |= {v for node in toposort(program.results, blockers=list(values)) for v in node.inputs}
        program.inputs = [
            variable for variable in values if variable in needed or variable in program.results
        ]
        return Candidate(
            detached(program),
            tuple(values[variable] for variable in program.inputs),
            self.imports,
            self.calls,
        )

    def rebuilt(self, replacements: Mapping[Variable, Variable]) -> "Candidate":
        """With variables swapped for others, whose static shapes may differ. May raise."""
        new = dict(replacements)
        for node in self.nodes:
            if any(variable in new for variable in node.inputs):
                remade = node.op.make_node(*(new.get(variable, variable) for variable in node.inputs))
                new = dict(zip(node.outputs, remade.outputs, strict=True)) | new
            for variable in node.outputs:
                if variable in replacements:
                    new[variable] = new.get(replacements[variable], replacements[variable])
        program = replace(
            self.program,
            inputs=[new.get(variable, variable) for variable in self.program.inputs],
            outputs=[new.get(variable, variable) for variable in self.program.outputs],
            updates=[(new.get(old, old), new.get(value, value)) for old, value in self.program.updates],
        )
        return replace(self, program=program).part(program.outputs, updates=program.updates)


def _numbers(value: Any) -> np.ndarray:
    if hasattr(value, "indptr"):
        return value.data
    return np.asarray(value) if isinstance(value, np.ndarray | np.generic) else np.zeros(0)


def _digits(array: np.ndarray) -> int:
    """How long the values are to write down. Large arrays are judged by their first elements."""
    return sum(len(str(value).removesuffix(".0")) for value in array.ravel()[:256])
