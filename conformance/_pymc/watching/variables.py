"""Makes the rows of a model's variables at the calls of a function."""

import pickle
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING, Any

from pytensor.compile.sharedvalue import SharedVariable
from pytensor.graph.basic import Constant

from conformance._data.graph import Program, Sample, Variable
from conformance._data.row import Row
from conformance._data.status import Role
from conformance._data.wording import first_few
from conformance._execution.graphs.ops import is_generator, is_random, roots_of
from conformance._execution.graphs.pickled import copied
from conformance._execution.graphs.releases import ancestors, graph_inputs
from conformance._execution.quiet import quietly
from conformance._pymc import models, posterior
from conformance._pymc.watching.marking import LogDensity, Marking, log_densities_in
from conformance._sources.capture.calls import thinned
from conformance._sources.capture.derivations import Derivation
from conformance._sources.capture.functions import Functions
from conformance._sources.capture.judging import NotJudged
from conformance._sources.capture.recording import Watched, being_compiled, outputs_being_compiled
from conformance._sources.capture.records import Occasion

if TYPE_CHECKING:
    from conformance._pymc.variables.model import ModelJudge
    from conformance._pymc.variables.opinions import Opinions

# By sample: the value of each of the author's variables.
_Values = Mapping[str, Mapping[Variable, Any]]
# It is called while the model holds the samples' data.
_Judge = Callable[[_Values, Sequence[Sample]], Sequence["Opinions"]]


class Variables:
    def __init__(self, functions: Functions, marking: Marking) -> None:
        self._functions, self._marking = functions, marking
        self._last: tuple[object, ModelJudge] | None = None

    def judge_of(self, model: Any) -> "ModelJudge":
        from conformance._pymc.variables.model import ModelJudge

        if self._last is None or self._last[0] != models.state_of(model):
            behind = self._functions.derivations.behind(model.potentials)
            formulas = [one.about for one in behind if one.kind == "formula"]
            self._last = models.state_of(model), ModelJudge(model, self._marking.reader, formulas)
        return self._last[1]

    def attend(self, watched: Watched, program: Program, behind: Sequence[Derivation]) -> None:
        """Gives a function that holds a log-density, a formula or draws the judge of their variables."""
        explicit = [variable for variable in program.inputs if not isinstance(variable, SharedVariable)]
        inputs, outputs = _as_written(explicit, program)
        role: Role = "log-density"
        if densities := log_densities_in(behind):
            judge = self._of_log_densities(densities)
        elif formulas := [derivation.about for derivation in behind if derivation.kind == "formula"]:
            judge = self._of_formulas(formulas, inputs)
        # PyMC's initial point is random too.
        elif is_random(outputs) and (watched.record.occasion or not self._functions.is_called_by_a_library()):
            judge, role = self._of_draws(inputs, outputs), "draws"
            watched.explain = partial(self._explained, watched, inputs, outputs)
        else:
            return

        def of_calls(samples: Sequence[Sample], occasion: Occasion | None) -> list[Row]:
            from conformance._judging.in_place import in_python

            line, purpose = (occasion.line, occasion.purpose) if occasion else (watched.record.line, None)
            rows = []
            for data, group in _by_data(watched, _drawn_from(samples) if role == "draws" else samples):
                with in_python(), models.holding(data):
                    values = {sample.name: watched.values_in(sample.fresh()) for sample in group}
                    for known in values.values():
                        known |= dict(zip(inputs, [known[v] for v in explicit], strict=True))
                    rows += [one.row(line, purpose) for one in judge(values, group)]
            return rows

        watched.further_judge, watched.further_role = of_calls, role

    def _of_log_densities(self, densities: Sequence[LogDensity]) -> _Judge:
        """Variables that play no part in a call are at their initial value."""

        def judge(values: _Values, samples: Sequence[Sample]) -> list["Opinions"]:
            found, first = [], next(iter(values.values()))
            # The latest of the points that a sampler tried are the likeliest to lie in the posterior.
            ordered = [
                *(s for s in samples if not s.tried_by_sampler),
                *(s for s in samples[::-1] if s.tried_by_sampler),
            ]
            for model in dict.fromkeys(density.model for density in densities):
                own = [one for one in densities if one.model is model]
                needed = {variable for one in own for variable in one.needs}
                if unseen := [v.name for v in model.value_vars if v in needed and v not in first]:
                    raise NotJudged(f"the values of {first_few(unseen, 3)} in its calls were not seen")
                start = {} if all(v in first for v in model.value_vars) else model.initial_point(0)
                points: dict[str, posterior.Point] = {}
                for sample in ordered:
                    point = start | {v.name: values[sample.name][v] for v in model.value_vars if v in first}
                    points[sample.name] = posterior.NotDrawn(point) if sample.tried_by_sampler else point
                only = (
                    None
                    if any(one.terms is None for one in own)
                    else {v for one in own for v in one.terms or ()}
                )
                found += (
                    self.judge_of(model).judge(points, only, [one.total for one in own if one.total]).opinions
                )
            return found

        return judge

    def _of_draws(self, inputs: list[Variable], outputs: list[Variable]) -> _Judge:
        def judge(values: _Values, _: Sequence[Sample]) -> list["Opinions"]:
            from conformance._pymc.variables.forward import DrawsJudge

            drawing = DrawsJudge(inputs, outputs, self._marking.reader)
            return [
                one
                for name, known in values.items()
                for one in drawing.judge(name, [known[v] for v in inputs])
            ]

        return judge

    def _explained(
        self, watched: Watched, inputs: list[Variable], outputs: list[Variable], row: Row, sample: Sample
    ) -> Row:
        from conformance._pymc.variables.failures import explained
        from conformance._pymc.variables.forward import DrawsJudge

        suspects, ((data, _),) = (
            DrawsJudge(inputs, outputs, self._marking.reader).suspects,
            _by_data(watched, [sample]),
        )
        with quietly(), models.holding(data):
            return explained(
                row, suspects, inputs, sample.fresh()[: len(inputs)], watched.function.maker.mode
            )

    def _of_formulas(self, formulas: Sequence[Any], inputs: list[Variable]) -> _Judge:
        def judge(values: _Values, _: Sequence[Sample]) -> list["Opinions"]:
            from conformance._pymc.variables.formulas import judge_formulas

            given = [
                formula
                for formula in formulas
                if all(v in inputs or isinstance(v, SharedVariable) for v in roots_of([formula.result]))
            ]
            arguments = {name: [known[v] for v in inputs] for name, known in values.items()}
            return list(judge_formulas(given, self._marking.reader, inputs, arguments))

        return judge


def _drawn_from(samples: Sequence[Sample]) -> list[Sample]:
    """Each takes thousands of draws to judge. So: the first call, the last, and any that went wrong."""
    return [
        s
        for s in thinned(samples)
        if s is samples[0] or s is samples[-1] or (s.returned and not s.returned.is_finite)
    ]


def _by_data(
    watched: Watched, samples: Sequence[Sample]
) -> Iterator[tuple[dict[Variable, Any], list[Sample]]]:
    """The stretches of calls that had the same data. What a step holds of the other variables is no data."""
    shared = {
        n: v
        for n, v in enumerate(watched.inputs)
        if isinstance(v, SharedVariable) and not is_generator(v) and v not in watched.givens.values()
    }
    for _, stretch in groupby(
        samples, lambda sample: pickle.dumps([sample.arguments[n].value for n in shared])
    ):
        group = list(stretch)
        yield {variable: group[0].arguments[n].value for n, variable in shared.items()}, group


def _as_written(explicit: list[Variable], program: Program) -> tuple[list[Variable], list[Variable]]:
    """The author's own inputs and outputs, by which their laws are known. Else a copy, safe from rewrites."""
    outputs = outputs_being_compiled()
    if not being_compiled("givens") and all(hasattr(output, "owner") for output in outputs):
        # An input that was computed from others, as a model's variable is, has been copied with its name.
        above = set(ancestors(outputs))
        named = {variable.name: variable for variable in above if variable.name}
        inputs = [v if v in above else named.get(v.name, v) for v in explicit]
        rest = (v for v in graph_inputs(outputs, blockers=inputs) if v not in inputs)
        if all(isinstance(v, SharedVariable | Constant) for v in rest) and all(
            v.name or v in above for v in explicit
        ):
            return inputs, outputs
    return explicit, copied(program.outputs)
