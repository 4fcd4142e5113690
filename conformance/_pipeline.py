"""The one way through: a graph and its samples in, a row per backend out."""

import contextlib
import pickle
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from conformance._backends.registry import why_absent
from conformance._cache import fingerprint
from conformance._cache.store import Store, digest
from conformance._execution.executor import Executor
from conformance._execution.observation import Compiled, Observation, Outcome, Refereeing
from conformance._execution.process import WorkerLost
from conformance._reports.results import Row
from conformance._sources.graph import Graph, Imitated, Sample
from conformance._status import REFERENCE
from conformance._verdict.accounting import gives_same_answer
from conformance._verdict.mistakes import mistake_in_case, notes_on_case
from conformance._verdict.row import bare_row, judge_row
from conformance._verdict.truth import Truth, Truths, settle

_PROBES = "conformance._execution.probes"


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
        executor: Executor,
        store: Store | None = None,
        with_reference: bool = True,
        imitations: Callable[[Row], Sequence[str]] = lambda _: (),
    ) -> None:
        """`imitations` names the imitations of known faults that are worth trying on a row."""
        self._with_reference, self._turn = with_reference, threading.RLock()
        self._graph, self._executor, self._store = graph, executor, store
        self._imitations = imitations
        self._evidence: Evidence | None = None
        self._truths: dict[bool, dict[str, Truths]] = {}

    def row(self, backend: str) -> Row:
        started = time.perf_counter()
        row = self._judge(backend)
        row.seconds = round(time.perf_counter() - started, 3)
        return row

    @property
    def graph(self) -> Graph:
        return replace(self._graph, samples=self.evidence.samples, weighted=False)

    @property
    def evidence(self) -> Evidence:
        with self._turn:
            if self._evidence is None:
                self._evidence = self._recall() or self._gather()
        return self._evidence

    def truths(self, backend: str | None, narrow: bool = False) -> dict[str, Truth]:
        """Per sample, what binds this backend. None stands for any backend but the reference."""
        with self._turn:
            if narrow not in self._truths:
                refereeing = self._executor.referee(self.graph, True) if narrow else self.evidence.refereeing
                self._truths[narrow] = _settled(self.graph, refereeing, self.evidence.reference)
        return {
            name: truths.for_reference if backend == REFERENCE else truths.for_others
            for name, truths in self._truths[narrow].items()
        }

    def _judge(self, backend: str) -> Row:
        from conformance._releases import at_least

        if (since := self._graph.since) and not at_least(since):
            return bare_row(self._graph, backend, "not_run", f"the case needs PyTensor {since} or later")
        if absent := why_absent(backend):
            return bare_row(self._graph, backend, "not_run", absent)
        if backend != REFERENCE:
            self._executor.warm_up(backend)
        graph, refereeing = self.graph, self.evidence.refereeing
        if (failure := refereeing.description.failure) and backend != REFERENCE:
            return bare_row(graph, backend, "inconclusive", f"the graph cannot be built: {failure.message}")
        seen = self.evidence.reference if backend == REFERENCE else self._observe(backend)
        truths = self.truths(backend, narrow=not seen.compiled.has_float64)
        row = judge_row(graph, backend, refereeing.description, truths, seen)
        if backend == REFERENCE:
            row.notes += notes_on_case(refereeing, truths)
            row.mistake = mistake_in_case(graph, refereeing)
        self._try_imitations(row, seen, truths)
        return row

    def _observe(self, backend: str) -> Observation:
        graph, truths = self.graph, self.truths(backend)
        samples = [
            replace(sample, must_raise=bool(truths[sample.name].must_raise))
            for sample in graph.samples
            if truths[sample.name].runnable
        ]
        return self._executor.observe(graph, backend, samples) if samples else Observation(Compiled(), {})

    def _try_imitations(self, row: Row, seen: Observation, truths: dict[str, Truth]) -> None:
        """Notes in each finding which known faults, put into the graph, give that same wrong answer."""
        findings = [
            f for f in row.findings if f.status in ("wrong_value", "wrong_shape") and f.result is not None
        ]
        if not findings or not (names := tuple(self._imitations(row))):
            return
        graph, applicable = self.graph, []
        with contextlib.suppress(WorkerLost):
            task = "conformance._execution.imitations:applicable"
            applicable = list(self._executor.ask(REFERENCE, task, graph.recipe, names))
        # Each alone, and then all at once.
        for group in dict.fromkeys([*((name,) for name in applicable), tuple(applicable)]):
            if not group or not (waiting := [finding for finding in findings if not finding.imitated_by]):
                return
            samples = tuple(s for s in graph.samples if any(finding.sample == s.name for finding in waiting))
            imitated = replace(graph, recipe=Imitated(graph.recipe, group), samples=samples)
            # An imitation may call the backend's own library.
            refereeing = self._executor.referee(imitated, not seen.compiled.has_float64, beside=row.backend)
            for finding in waiting if not refereeing.description.failure else ():
                n, name = finding.result or 0, finding.sample
                promise, right = refereeing.description.promises[n], truths[name].targets[n]
                if gives_same_answer(refereeing.opinions[name], promise, n, seen.outcomes[name], right):
                    finding.imitated_by = list(group)

    def _gather(self) -> Evidence:
        graph = self._graph
        if graph.weighted:
            with contextlib.suppress(WorkerLost):  # the referee then meets the same death, and reports it
                weighted = self._executor.ask(
                    REFERENCE, f"{_PROBES}:with_weights", graph.recipe, graph.samples
                )
                graph = replace(graph, samples=tuple(weighted))
        refereeing = self._executor.referee(graph)
        if refereeing.description.failure:
            return Evidence(graph.samples, refereeing, Observation(Compiled(), {}))
        if not self._with_reference:
            stand_in = {name: opinion.unrewritten for name, opinion in refereeing.opinions.items()}
            return Evidence(graph.samples, refereeing, Observation(Compiled(), stand_in))
        # A bad index may corrupt the reference's heap too, so it is run with the same care.
        samples = [
            replace(sample, must_raise=True)
            if graph.unscripted and _bad_index(refereeing, sample.name)
            else sample
            for sample in graph.samples
        ]
        reference = self._executor.observe(graph, REFERENCE, samples)
        self._add_precise_results(graph, refereeing, reference)
        evidence = Evidence(graph.samples, refereeing, reference)
        outcomes = [*reference.outcomes.values(), *(o.unrewritten for o in refereeing.opinions.values())]
        # A death or a failed compile may be the machine's doing.
        lasting = not (reference.compiled.failure or reference.unrepeated) and not any(
            outcome.failure and outcome.failure.kind not in ("raised", "declined") for outcome in outcomes
        )
        if self._store and graph.content_key and lasting:
            self._store.put(self._key(), pickle.dumps(evidence))
        return evidence

    def _add_precise_results(self, graph: Graph, refereeing: Refereeing, reference: Observation) -> None:
        truths = _settled(graph, refereeing, reference)
        doubted = [
            s for s in graph.samples if any(t and t.has_doubt for t in truths[s.name].for_others.targets)
        ]
        with contextlib.suppress(WorkerLost):
            results = (
                list(self._executor.ask(REFERENCE, f"{_PROBES}:in_many_digits", graph.recipe, doubted))
                if doubted
                else []
            )
            for sample, precise in zip(doubted, results, strict=True):
                refereeing.opinions[sample.name].precise = precise

    def _recall(self) -> Evidence | None:
        stored = self._store.get(self._key()) if self._store and self._graph.content_key else None
        return pickle.loads(stored) if stored else None

    def _key(self) -> str:
        assert self._graph.content_key
        return digest("evidence", self._graph.id, self._graph.content_key, fingerprint.of_reference())


def _settled(graph: Graph, refereeing: Refereeing, reference: Observation) -> dict[str, Truths]:
    return {
        sample.name: settle(
            graph,
            sample,
            refereeing.description.promises,
            reference.outcomes.get(sample.name) or Outcome(failure=reference.compiled.failure),
            refereeing.opinions[sample.name],
        )
        for sample in (() if refereeing.description.failure else graph.samples)
    }


def _bad_index(refereeing: Refereeing, sample: str) -> bool:
    failure = refereeing.opinions[sample].unrewritten.failure
    return failure is not None and failure.exception == "IndexError"
