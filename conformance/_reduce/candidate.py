"""A graph with one sample, and the one definition of "simpler"."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.compile.sharedvalue import SharedVariable
from pytensor.graph.basic import Constant
from pytensor.scan.op import Scan

from conformance._data.graph import Argument, Graph, Program, Sample, Variable
from conformance._data.status import REFERENCE
from conformance._execution.executor import Executor
from conformance._execution.graphs.description import is_inexact, signature_of
from conformance._execution.graphs.ops import nodes_of
from conformance._execution.graphs.pickled import Pickled, detached
from conformance._execution.graphs.releases import ancestors, graph_inputs, toposort
from conformance._execution.graphs.scans import Loop
from conformance._execution.process import WorkerLost
from conformance._execution.quiet import quietly
from conformance._judging.verdict.row import with_edge

# The name of a candidate's one sample.
SAMPLE = "reduced"
# What the unrewritten graph computes for each intermediate that can be an input.
Values = Mapping[Variable, Argument]


@dataclass(frozen=True, eq=False)
class Candidate:
    program: Program
    arguments: tuple[Argument, ...]
    imports: tuple[str, ...] = ()
    calls: int = Sample.calls
    # Where set, what is run is the gradient of the outputs' sum in `program.wrt`, taken anew for each
    # candidate: by PyTensor, or by the backend's own differentiation.
    derivative: Literal["grad", "autodiff"] | None = None
    # How it came from the whole graph: see trails.py.
    trail: tuple[str, ...] = ()

    @classmethod
    def of(cls, graph: Graph, sample: Sample) -> "Candidate":
        imports = getattr(graph.recipe, "imports", ())
        return cls(graph.recipe.build(), sample.arguments, imports, sample.calls, trail=(sample.name,))

    @cached_property
    def nodes(self) -> list[Any]:
        return list(toposort(self.program.results))

    @cached_property
    def loops(self) -> list[Loop]:
        return [loop for node in self.nodes if (loop := Loop.of(node))]

    @cached_property
    def unwritten(self) -> set[Variable]:
        """The variables that may hold memory which nothing has written, as a loop's buffer does."""
        found: set[Variable] = set()
        for node in self.nodes:
            kind = type(getattr(node.op, "scalar_op", node.op)).__name__
            read = () if kind in ("Scan", "Shape", "Shape_i") else node.inputs[kind == "Second" :]
            if kind == "AllocEmpty" or found.intersection(read):
                found.update(node.outputs)
        return found

    @property
    def shows_unwritten_memory(self) -> bool:
        return not self.unwritten.isdisjoint(self.program.results)

    @property
    def varying(self) -> list[Variable]:
        return [self.program.inputs[n] for n in self.program.wrt] if self.derivative else []

    @cached_property
    def constants(self) -> list[Variable]:
        return [v for v in graph_inputs(self.program.results) if isinstance(v, Constant)]

    @cached_property
    def complexity(self) -> tuple[int, ...]:
        """Smaller is simpler. Earlier entries decide first."""
        program, arrays = self.program, [_numbers(argument.value) for argument in self.arguments]
        baked = sum(size for constant in self.constants if (size := _numbers(constant.data).size) > 1)
        return (
            len(self.nodes) + sum(_size_inside(node) for node in self.nodes),
            len(program.results) + len(self.varying),
            len(self.imports) + len(program.including) + len(program.excluding),
            sum(isinstance(variable, SharedVariable) for variable in program.inputs),
            baked + sum(array.size for array in arrays),
            baked,
            sum(bool(argument.order) for argument in self.arguments),
            sum(map(_digits, arrays)),
        )

    @cached_property
    def signature(self) -> str:
        ops, _, rest = with_edge(signature_of(self.program), self.arguments).partition("(")
        return f"{'+'.join(filter(None, (ops, self.derivative)))}({rest}"

    @cached_property
    def as_run(self) -> "Candidate":
        """With its derivative taken. Raises NoGradient."""
        if not self.derivative:
            return self
        sums = [v.sum() if v.ndim else v for v in self.program.outputs if is_inexact(v)]
        try:
            cost = pt.add(*sums) if sums[1:] else sums[0]
            with quietly():
                gradients = pytensor.grad(cost, self.varying, disconnected_inputs="ignore")
        except Exception as error:
            raise NoGradient from error
        if not gradients:
            raise NoGradient
        program = replace(
            self.program, outputs=gradients, cost=cost, by_autodiff=self.derivative == "autodiff"
        )
        return replace(self, program=program, derivative=None)

    def graph(self) -> Graph:
        sample = Sample(SAMPLE, self.arguments, calls=self.calls)
        return Graph.without_case("reduced", Pickled.of(self.as_run.program, self.imports), [sample])

    def value_of(self, variable: Variable, values: Values) -> Any:
        """Raises KeyError where it is not known."""
        if isinstance(variable, Constant):
            return variable.data
        return (dict(zip(self.program.inputs, self.arguments, strict=True)) | dict(values))[variable].value

    def over(self, given: Values) -> "Candidate":
        """With other inputs, from which `part` can then take results."""
        wrt = tuple(
            n for n, (variable, argument) in enumerate(given.items()) if _can_vary(variable, argument)
        )
        program = replace(self.program, inputs=list(given), outputs=[], updates=[], wrt=wrt)
        return replace(self, program=program, arguments=tuple(given.values()))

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
        varying = set(self.varying)
        varying |= {
            variable
            for variable, argument in (cut or {} if varying else {}).items()
            if _can_vary(variable, argument) and not varying.isdisjoint(ancestors([variable]))
        }
        program.wrt = tuple(n for n, variable in enumerate(program.inputs) if variable in varying)
        arguments = tuple(values[variable] for variable in program.inputs)
        return replace(self, program=detached(program), arguments=arguments)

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


class NoGradient(Exception):
    """PyTensor cannot differentiate this candidate."""


def values_in(executor: Executor, candidate: Candidate) -> Values:
    graph = replace(candidate, derivative=None).graph()
    try:
        (found,) = executor.ask(
            REFERENCE, "conformance._reduce.probes:intermediates", graph.recipe, graph.samples[0]
        )
    except WorkerLost:
        return {}
    values = {candidate.nodes[n].outputs[position]: value for (n, position), value in found.items()}
    # A Scan's gradient in its buffer is meant to be read only where the buffer was written.
    barred = candidate.unwritten if candidate.derivative else ()
    return {variable: value for variable, value in values.items() if variable not in barred}


def _can_vary(variable: Variable, argument: Argument) -> bool:
    """Not a symmetric or triangular matrix, whose reader may rely on what moving one element would break."""
    value = argument.value
    if not is_inexact(variable) or value.ndim < 2 or not 1 < value.shape[-1] == value.shape[-2]:
        return is_inexact(variable)
    forms = np.swapaxes(value, -1, -2), np.tril(value), np.triu(value)
    return not any(np.allclose(value, form) for form in forms)


def _size_inside(node: Any) -> int:
    if not isinstance(node.op, Scan):
        return 0
    return len(node.inputs) + sum(1 + _size_inside(inner) for inner in nodes_of(node.op.inner_outputs))


def _numbers(value: Any) -> np.ndarray:
    if hasattr(value, "indptr"):
        return value.data
    return np.asarray(value) if isinstance(value, np.ndarray | np.generic) else np.zeros(0)


def _digits(array: np.ndarray) -> int:
    """How long the values are to write down. Large arrays are judged by their first elements."""
    return sum(len(str(value).removesuffix(".0")) for value in array.ravel()[:256])
