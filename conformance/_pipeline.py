"""The one way through: a graph and its samples in, a row per backend out."""

import pickle
import threading
import time
from dataclasses import dataclass, replace

from conformance._backends.registry import why_absent
from conformance._cache import fingerprint
from conformance._cache.store import Store, digest
from conformance._execution.executor import Executor
from conformance._execution.observation import Compiled, Observation, Outcome, Refereeing
from conformance._reports.results import Row
from conformance._sources.graph import Graph
from conformance._status import REFERENCE
from conformance._verdict.row import bare_row, judge_row
from conformance._verdict.truth import Truth, settle


@dataclass
class Evidence:
    """What every backend of one graph is judged by."""

    refereeing: Refereeing
    reference: Observation


class Trial:
    """One graph. The reference and the referee run once, however many backends are judged."""

    def __init__(
        self, graph: Graph, executor: Executor, store: Store | None = None, with_reference: bool = True
    ) -> None:
        self._with_reference, self._turn = with_reference, threading.RLock()
        self.graph, self._executor, self._store = graph, executor, store
        self._evidence: Evidence | None = None
        self._truths: dict[bool, tuple[dict[str, Truth], dict[str, Truth]]] = {}

    def row(self, backend: str) -> Row:
        started = time.perf_counter()
        row = self._judge(backend)
        row.seconds = round(time.perf_counter() - started, 3)
        return row

    @property
    def evidence(self) -> Evidence:
        with self._turn:
            if self._evidence is None:
                self._evidence = self._recall() or self._gather()
        return self._evidence

    def _judge(self, backend: str) -> Row:
        from conformance._releases import at_least

        graph = self.graph
        if graph.since and not at_least(graph.since):
            return bare_row(graph, backend, "not_run", f"the case needs PyTensor {graph.since} or later")
        if absent := why_absent(backend):
            return bare_row(graph, backend, "not_run", absent)
        if backend != REFERENCE:
            self._executor.warm_up(backend)
        description = self.evidence.refereeing.description
        if description.failure and backend != REFERENCE:
            return bare_row(
                graph, backend, "inconclusive", f"the graph cannot be built: {description.failure.message}"
            )
        own, others = self.truths()
        if backend == REFERENCE:
            row = judge_row(graph, backend, description, own, self.evidence.reference)
            row.notes += self._expectation_notes(own)
            return row
        samples = [
            replace(sample, must_raise=bool(others[sample.name].must_raise))
            for sample in graph.samples
            if others[sample.name].runnable
        ]
        seen = (
            self._executor.observe(graph.recipe, backend, samples) if samples else Observation(Compiled(), {})
        )
        return judge_row(graph, backend, description, self.truths(not seen.compiled.has_float64)[1], seen)

    def truths(self, narrow: bool = False) -> tuple[dict[str, Truth], dict[str, Truth]]:
        """Per sample: what binds the reference, and what binds the others."""
        with self._turn:
            if narrow not in self._truths:
                self._truths[narrow] = self._settle(narrow)
        return self._truths[narrow]

    def _settle(self, narrow: bool) -> tuple[dict[str, Truth], dict[str, Truth]]:
        graph, reference, refereeing = self.graph, self.evidence.reference, self.evidence.refereeing
        if narrow:
            refereeing = self._executor.referee(graph.recipe, graph.samples, narrow=True)
        own, others = {}, {}
        for sample in () if refereeing.description.failure else graph.samples:
            outcome = reference.outcomes.get(sample.name) or Outcome(failure=reference.compiled.failure)
            promises, opinion = refereeing.description.promises, refereeing.opinions[sample.name]
            own[sample.name], others[sample.name] = settle(graph, sample, promises, outcome, opinion)
        return own, others

    def _expectation_notes(self, truths: dict[str, Truth]) -> list[str]:
        return [
            f"The case's expectation raised on {name}: {opinion.expectation_failure.message}"
            for name, opinion in self.evidence.refereeing.opinions.items()
            if opinion.expectation_failure and truths[name].runnable
        ][:1]

    def _gather(self) -> Evidence:
        graph = self.graph
        refereeing = self._executor.referee(graph.recipe, graph.samples)
        if refereeing.description.failure:
            return Evidence(refereeing, Observation(Compiled(), {}))
        if not self._with_reference:
            stand_in = {name: opinion.unrewritten for name, opinion in refereeing.opinions.items()}
            return Evidence(refereeing, Observation(Compiled(), stand_in))
        # A bad index may corrupt the reference's heap too, so it is run with the same care.
        samples = [
            replace(sample, must_raise=True)
            if graph.unscripted and _bad_index(refereeing, sample.name)
            else sample
            for sample in graph.samples
        ]
        evidence = Evidence(refereeing, self._executor.observe(graph.recipe, REFERENCE, samples))
        outcomes = [
            *evidence.reference.outcomes.values(),
            *(o.unrewritten for o in refereeing.opinions.values()),
        ]
        # A death or a failed compile may be the machine's doing.
        lasting = not evidence.reference.compiled.failure and not any(
            outcome.failure and outcome.failure.kind not in ("raised", "declined") for outcome in outcomes
        )
        if self._store and graph.content_key and lasting:
            self._store.put(self._key(), pickle.dumps(evidence))
        return evidence

    def _recall(self) -> Evidence | None:
        stored = self._store.get(self._key()) if self._store and self.graph.content_key else None
        return pickle.loads(stored) if stored else None

    def _key(self) -> str:
        assert self.graph.content_key
        return digest("evidence", self.graph.id, self.graph.content_key, fingerprint.of_reference())


def _bad_index(refereeing: Refereeing, sample: str) -> bool:
    failure = refereeing.opinions[sample].unrewritten.failure
    return failure is not None and failure.message.startswith("IndexError")
