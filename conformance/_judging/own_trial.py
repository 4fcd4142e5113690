"""The trial of what a program's own function returned."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from conformance._data.graph import Graph, Sample
from conformance._data.observation import Compiled, Observation, Outcome, Refereeing
from conformance._data.row import Row
from conformance._data.status import REFERENCE
from conformance._execution.executor import Runner
from conformance._judging.judges import panel
from conformance._judging.trial import Evidence, Imitations, Trial
from conformance._judging.verdict.sample import judge_sample


def own_backend_of(graph: Graph) -> str:
    """What was made before a backend was chosen has the reference's row."""
    return REFERENCE if graph.for_all_backends else graph.own_backend or REFERENCE


class OwnTrial(Trial):
    """Most results are confirmed by one run of the graph as written. Only the others get the whole referee.

    The reference is then asked only what the usual rewrites make of the graph. It is no judge here.
    """

    def __init__(self, graph: Graph, runner: Runner, imitations: Imitations = lambda _: ()) -> None:
        super().__init__(graph, runner, imitations=imitations)
        self._backend = own_backend_of(graph)
        self._seen = Observation(graph.compiled or Compiled(), {})

    def own_row(self) -> Row:
        return self.row(self._backend)

    def _reference_binds(self, backend: str | None) -> bool:
        return False

    def _why_not_run(self, backend: str) -> str | None:
        return None

    def _observe(self, backend: str) -> Observation:
        return self._seen

    def _gather(self) -> Evidence:
        graph, seen = self._graph, self._seen
        brief = replace(graph, samples=self._called([replace(s, brief=True) for s in graph.samples]))
        refereeing = self._executor.referee(brief)
        reference = Observation(Compiled(), {})
        if refereeing.description.failure or seen.compiled.failure:
            return Evidence(graph.samples, refereeing, reference)
        for name, measured in refereeing.measurements.items():
            if graph.for_all_backends and measured.is_gradient:
                seen.outcomes.setdefault(name, measured.unrewritten)
        reference.outcomes.update(seen.outcomes)
        self._measure_further(brief, refereeing, reference)
        doubted = self._doubted(brief, refereeing, reference)
        if doubted := self._unless_masked(doubted, brief, refereeing, reference):
            self._gather_in_full(doubted, refereeing, reference)
        return Evidence(graph.samples, refereeing, reference)

    def _unless_masked(
        self, doubted: list[Sample], brief: Graph, refereeing: Refereeing, reference: Observation
    ) -> list[Sample]:
        """Those that are still in doubt when a NaN of the graph as written is looked at again."""
        from conformance._judging.referee.masks import Masked

        spoiled = {s.name for s in doubted if not refereeing.measurements[s.name].unrewritten.is_finite}
        samples = tuple(s for s in brief.samples if s.name in spoiled and s.returned and s.returned.is_finite)
        if not samples or brief.for_all_backends or "draws" in brief.roles:
            return doubted
        masked = replace(brief, recipe=Masked(brief.recipe), samples=samples)
        refereeing.measurements |= self._executor.referee(masked).measurements
        self._measure_further(masked, refereeing, reference)
        return self._doubted(brief, refereeing, reference)

    def _gather_in_full(
        self, samples: Sequence[Sample], refereeing: Refereeing, reference: Observation
    ) -> None:
        graph = replace(self._graph, samples=self._called(samples))
        refereeing.measurements |= self._executor.referee(graph).measurements
        if self._graph.for_all_backends:
            reference.compiled, reference.outcomes = self._seen.compiled, dict(self._seen.outcomes)
        else:
            # It would add nothing to the referee's own draws.
            due = [s for s in samples if not refereeing.measurements[s.name].unrewritten.draws]
            usual = self._executor.observe(replace(graph, own_backend=None), REFERENCE, due) if due else None
            for sample in graph.samples:
                reference.outcomes.pop(sample.name, None)
                # Python lets pass some broadcasting that PyTensor forbids.
                if (own := sample.returned) and own.failure and own.failure.is_about_broadcasting:
                    reference.outcomes[sample.name] = own
                elif usual and sample.name in usual.outcomes:
                    reference.outcomes[sample.name] = usual.outcomes[sample.name]
        self._measure_further(graph, refereeing, reference)

    def _called(self, samples: Sequence[Sample]) -> tuple[Sample, ...]:
        """Each with its outcome. The function is called for those that lack one, and for more draws."""
        is_random = "draws" in self._graph.roles
        due = [s for s in samples if not s.returned or (is_random and not s.returned.failure)]
        outcomes = {sample.name: sample.returned for sample in samples if sample.returned}
        if due and not self._seen.compiled.failure:
            again = self._executor.observe(self._graph, self._backend, due)
            self._seen.compiled = replace(
                again.compiled,
                failed_rewrites=[*self._seen.compiled.failed_rewrites, *again.compiled.failed_rewrites],
            )
            for sample in due:
                if outcome := again.outcomes.get(sample.name):
                    outcomes[sample.name] = _with_first_call(outcome, sample)
        self._seen.outcomes |= outcomes
        return tuple(replace(sample, returned=outcomes.get(sample.name)) for sample in samples)

    def _doubted(self, brief: Graph, refereeing: Refereeing, reference: Observation) -> list[Sample]:
        hearings, declared = panel.hear(brief, refereeing, reference), refereeing.description.declared

        def is_settled(sample: Sample) -> bool:
            outcome, hearing = self._seen.outcomes.get(sample.name), hearings[sample.name]
            if outcome is None or outcome.failure:
                return False
            verdict = judge_sample(brief, sample.name, declared, hearing, outcome, narrow=False)
            if verdict.findings:
                return False
            # A sampler has rejected that point, and so would the graph as written.
            if sample.tried_by_sampler and len(hearing.outside_posterior) == len(declared):
                return _finite_places(outcome) == _finite_places(
                    refereeing.measurements[sample.name].unrewritten
                )
            return (outcome.is_finite or _draws_alike(outcome)) and not (
                verdict.undecided or verdict.unverified
            )

        return [sample for sample in self._graph.samples if not is_settled(sample)]


def _finite_places(outcome: Outcome) -> list[bool]:
    """By result."""
    return [value.array is None or bool(np.isfinite(value.array).all()) for value in outcome.values]


def _draws_alike(outcome: Outcome) -> bool:
    """Whether further draws are not finite either, so that they stand for the one that the program got."""
    pairs = zip(_finite_places(outcome), outcome.draws or (), strict=False)
    return bool(outcome.draws) and all(
        is_finite or not np.isfinite(draws.elements).all() for is_finite, draws in pairs
    )


def _with_first_call(outcome: Outcome, sample: Sample) -> Outcome:
    """The draws that the program itself got stand first among the others, since they may be the rare ones."""
    returned = sample.returned
    if not returned or not outcome.draws:
        return outcome
    for draws, value in zip(outcome.draws, returned.values, strict=True):
        if not sample.brief and value.array is not None and value.array.size == draws.size[0]:
            draws.elements[0, : value.array.size] = value.array.real.ravel()
    return replace(returned, draws=outcome.draws)
