"""A graph and its samples in, a row per backend out."""

import contextlib
import pickle
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from msgspec import structs

from conformance._data.graph import Graph, Sample
from conformance._data.observation import Compiled, Observation, Refereeing
from conformance._data.opinion import Hearing, Judge
from conformance._data.row import Row
from conformance._data.status import REFERENCE
from conformance._execution.adapters.registry import why_absent
from conformance._execution.cache.kept import Kept
from conformance._execution.cache.uses import UNTOLD
from conformance._execution.executor import Runner
from conformance._execution.process import WorkerLost
from conformance._judging.imitation_match import ImitationMatcher
from conformance._judging.judges import panel
from conformance._judging.verdict.mistakes import mistake_in_case, notes_on_case
from conformance._judging.verdict.row import bare_row, judge_row

# Names the imitations of known faults that are worth trying on a row.
Imitations = Callable[[Row], Sequence[str]]
# Whether a known fault of a graph, by its id, may corrupt the memory of a backend's process.
MayDamage = Callable[[str, str], bool]


@dataclass
class Evidence:
    """What every backend of one graph is judged by."""

    # The graph's samples, with the weights of a gradient's cost.
    samples: tuple[Sample, ...]
    refereeing: Refereeing
    reference: Observation


class Trial:
    """One graph. The reference and the referee run once, however many backends are judged."""

    def __init__(
        self,
        graph: Graph,
        executor: Runner,
        kept: Kept | None = None,
        with_reference: bool = True,
        imitations: Imitations = lambda _: (),
        may_damage: MayDamage = lambda *_: False,
        reference: str = REFERENCE,
    ) -> None:
        """`kept` is where the evidence is kept, for a graph of the catalog."""
        self._with_reference, self._reference, self._turn = with_reference, reference, threading.RLock()
        self._graph, self._executor, self._kept = graph, executor, kept
        self._imitations, self._may_damage = imitations, may_damage
        self._evidence: Evidence | None = None
        self._hearings: dict[bool, dict[str, Hearing]] = {}

    def row(self, backend: str) -> Row:
        started = time.perf_counter()
        row = self._judge(backend)
        return structs.replace(row, seconds=round(time.perf_counter() - started, 3))

    @property
    def graph(self) -> Graph:
        return replace(self._graph, samples=self.evidence.samples, weighted=False)

    @property
    def evidence(self) -> Evidence:
        with self._turn:
            if self._evidence is None:
                self._evidence = self._recall() or self._gather()
        return self._evidence

    def hearings(self, backend: str | None, narrow: bool = False) -> dict[str, Hearing]:
        """Per sample, what binds this backend. None stands for any backend but the reference."""
        with self._turn:
            graph, refereeing, reference = self.graph, self.evidence.refereeing, self.evidence.reference
            if narrow not in self._hearings:
                if narrow:
                    refereeing = self._executor.referee(graph, narrow)
                    self._measure_further(graph, refereeing, reference, narrow)
                self._hearings[narrow] = panel.hear(graph, refereeing, reference)
        binds = self._reference_binds(backend)
        return {
            name: h if binds else h.without(Judge.REFERENCE) for name, h in self._hearings[narrow].items()
        }

    def _reference_binds(self, backend: str | None) -> bool:
        """It cannot be its own judge. Without a compiler it is Python, which the referee has run already."""
        return backend != self._reference and not why_absent(self._reference, self._executor.compiler)

    def _why_not_run(self, backend: str) -> str | None:
        return self._graph.not_run or why_absent(backend, self._executor.compiler)

    def _judge(self, backend: str) -> Row:
        if reason := self._why_not_run(backend):
            return bare_row(self._graph, backend, "not_run", reason)
        self._executor.warm_up(backend)
        graph, refereeing = self.graph, self.evidence.refereeing
        if (failure := refereeing.description.failure) and graph.is_for_a_later_release:
            reason = f"the case is for a later {graph.needs}, and cannot be built on this one"
            return bare_row(graph, backend, "not_run", reason, notes=[failure.message])
        if failure and backend != self._reference:
            return bare_row(graph, backend, "inconclusive", f"the graph cannot be built: {failure.message}")
        seen = self._observe(backend)
        hearings = self.hearings(backend, narrow=not seen.compiled.has_float64)
        row = judge_row(graph, backend, refereeing.description, hearings, seen)
        if backend == self._reference:
            notes = [*row.notes, *notes_on_case(refereeing, hearings)]
            row = structs.replace(row, notes=notes, mistake=mistake_in_case(graph, refereeing))
        if row.findings and graph.of_model:
            row = self._with_those_of_reference_marked(row)
        matcher = ImitationMatcher(
            graph, refereeing, hearings, seen, self._executor, partial(self._containing_damage, backend)
        )
        return matcher.annotated(row, self._imitations(row)) if row.findings else row

    def _with_those_of_reference_marked(self, row: Row) -> Row:
        description, reference = self.evidence.refereeing.description, self.evidence.reference
        hearings = {name: h for name, h in self.hearings(REFERENCE).items() if name in reference.outcomes}
        shared = {
            f.sample for f in judge_row(self.graph, REFERENCE, description, hearings, reference).findings
        }
        positions = [n for n, finding in enumerate(row.findings) if finding.sample in shared]
        return row.with_findings_changed(positions, on_reference=True)

    def _observe(self, backend: str) -> Observation:
        if backend == self._reference:
            return self.evidence.reference
        graph, hearings = self.graph, self.hearings(backend)
        samples = [
            replace(sample, must_raise=bool(hearings[sample.name].must_raise))
            for sample in graph.samples
            if hearings[sample.name].runnable
        ]
        if graph.samples and not samples:
            return Observation(Compiled(), {})
        with self._containing_damage(backend):
            return self._executor.observe(graph, backend, samples)

    def _containing_damage(self, backend: str) -> contextlib.AbstractContextManager[None]:
        """Or a known fault's damage would be found, now and then, by the next backend or a later graph."""
        if self._may_damage(self._graph.id, backend):
            return self._executor.discarding(backend)
        return contextlib.nullcontext()

    def _gather(self) -> Evidence:
        graph = self._graph
        if graph.weighted:
            with contextlib.suppress(WorkerLost):  # the referee then meets the same death, and reports it
                weighted = self._executor.ask(
                    REFERENCE, "conformance._judging.completing:with_weights", graph.recipe, graph.samples
                )
                graph = replace(graph, samples=tuple(weighted))
        refereeing = self._executor.referee(graph)
        if refereeing.description.failure:
            return Evidence(graph.samples, refereeing, Observation(Compiled(), {}))
        if not self._with_reference:
            stand_in = {name: found.unrewritten for name, found in refereeing.measurements.items()}
            self._measure_further(graph, refereeing, reference := Observation(Compiled(), stand_in))
            return Evidence(graph.samples, refereeing, reference)
        # A bad index may corrupt the reference's heap too, so it is run with the same care.
        samples = [
            replace(sample, must_raise=True)
            if not graph.has_case and _bad_index(refereeing, sample.name)
            else sample
            for sample in graph.samples
        ]
        with self._containing_damage(self._reference):
            reference = self._executor.observe(graph, self._reference, samples)
        self._measure_further(graph, refereeing, reference)
        evidence = Evidence(graph.samples, refereeing, reference)
        outcomes = [*reference.outcomes.values(), *(o.unrewritten for o in refereeing.measurements.values())]
        # A death or a failed compile may be the machine's doing.
        lasting = not (reference.compiled.failure or reference.unrepeated) and not any(
            outcome.failure and outcome.failure.kind not in ("raised", "declined") for outcome in outcomes
        )
        if not lasting:
            self._executor.used.add(UNTOLD)
        if self._kept:
            self._kept.put(pickle.dumps(evidence), self._executor.used.copy(), *self._key())
        return evidence

    def _measure_further(
        self, graph: Graph, refereeing: Refereeing, reference: Observation, narrow: bool = False
    ) -> None:
        """Adds what the judges ask for. If the worker is lost, some will abstain."""
        wanted = panel.requests(graph, refereeing, reference)
        requests = [(sample, wanted[sample.name]) for sample in graph.samples if sample.name in wanted]
        task = "conformance._judging.referee.tasks:further"
        with contextlib.suppress(WorkerLost):
            for sample, field, value in (
                self._executor.ask(REFERENCE, task, graph.recipe, narrow, requests) if requests else ()
            ):
                setattr(refereeing.measurements[sample], field, value)

    def _recall(self) -> Evidence | None:
        if not (stored := self._kept and self._kept.get(*self._key())):
            return None
        self._executor.used.update(stored.used)
        return pickle.loads(stored.content)

    def _key(self) -> tuple[str, ...]:
        return "evidence", self._graph.id, self._graph.content_key or "", self._reference


def _bad_index(refereeing: Refereeing, sample: str) -> bool:
    failure = refereeing.measurements[sample].unrewritten.failure
    return failure is not None and failure.exception == "IndexError"
