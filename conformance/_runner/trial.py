"""A graph and its samples in, a row per backend out."""

import contextlib
import pickle
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from msgspec import structs

from conformance._cache.store import Store, digest
from conformance._execution.executor import Executor
from conformance._execution.process import WorkerLost
from conformance._model.finding import Finding
from conformance._model.graph import Graph, Sample
from conformance._model.observation import Compiled, Observation, Outcome, Refereeing
from conformance._model.row import Row
from conformance._model.status import REFERENCE
from conformance._runner.imitated import Imitated
from conformance._runner.imitation_match import gives_right_answer, gives_same_answer
from conformance._targets.registry import why_absent
from conformance._verdict.mistakes import mistake_in_case, notes_on_case
from conformance._verdict.row import bare_row, judge_row
from conformance._verdict.truth import Truth, Truths, settle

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
        executor: Executor,
        cache: tuple[Store, str] | None = None,
        with_reference: bool = True,
        imitations: Imitations = lambda _: (),
        may_damage: MayDamage = lambda *_: False,
    ) -> None:
        """`cache` is a store, and a digest of all that the reference's values depend on besides the case."""
        self._with_reference, self._turn = with_reference, threading.RLock()
        self._graph, self._executor, self._cache = (
            graph,
            executor,
            cache if graph.recipe.content_key else None,
        )
        self._imitations, self._may_damage = imitations, may_damage
        self._evidence: Evidence | None = None
        self._truths: dict[bool, dict[str, Truths]] = {}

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
        if reason := self._graph.not_run or why_absent(backend):
            return bare_row(self._graph, backend, "not_run", reason)
        if backend != REFERENCE:
            self._executor.warm_up(backend)
        graph, refereeing = self.graph, self.evidence.refereeing
        if (failure := refereeing.description.failure) and backend != REFERENCE:
            return bare_row(graph, backend, "inconclusive", f"the graph cannot be built: {failure.message}")
        seen = self.evidence.reference if backend == REFERENCE else self._observe(backend)
        truths = self.truths(backend, narrow=not seen.compiled.has_float64)
        row = judge_row(graph, backend, refereeing.description, truths, seen)
        if backend == REFERENCE:
            notes = [*row.notes, *notes_on_case(refereeing, truths)]
            row = structs.replace(row, notes=notes, mistake=mistake_in_case(graph, refereeing))
        return self._with_imitations(row, seen, truths)

    def _observe(self, backend: str) -> Observation:
        graph, truths = self.graph, self.truths(backend)
        samples = [
            replace(sample, must_raise=bool(truths[sample.name].must_raise))
            for sample in graph.samples
            if truths[sample.name].runnable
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

    def _with_imitations(self, row: Row, seen: Observation, truths: dict[str, Truth]) -> Row:
        """Notes in each finding which known faults, put into the graph, give that same wrong answer."""
        waiting = {
            position: (finding.sample, finding.result)
            for position, finding in enumerate(row.findings)
            if finding.status in ("wrong_value", "wrong_shape") and finding.result is not None
        }
        as_built = {p for p in waiting if self._is_wrong_as_built(row.findings[p], seen, truths)}
        graph, applicable = self.graph, []
        if waiting and (names := tuple(self._imitations(row))):
            with contextlib.suppress(WorkerLost):
                task = "conformance._imitations:applicable"
                applicable = list(self._executor.ask(row.backend, task, graph.recipe, names))
        # Each alone, and then all at once.
        for group in dict.fromkeys([*((name,) for name in applicable), tuple(applicable)]):
            if not group or not waiting:
                break
            samples = tuple(s for s in graph.samples if s.name in {name for name, _ in waiting.values()})
            imitated = replace(graph, recipe=Imitated(graph.recipe, group), samples=samples)
            # An imitation may call the backend's own library.
            with self._containing_damage(row.backend):
                refereeing = self._executor.referee(imitated, not seen.compiled.has_float64, row.backend)
            declared, opinions = refereeing.description.declared, refereeing.opinions
            explained = [
                position
                for position, (name, n) in waiting.items()
                if name in opinions
                and (
                    gives_right_answer(opinions[name], n, truths[name].targets[n])
                    if position in as_built
                    else gives_same_answer(
                        opinions[name], declared[n], n, seen.outcomes[name], truths[name].targets[n]
                    )
                )
            ]
            row = row.with_findings_changed(explained, imitated_by=list(group))
            waiting = {position: place for position, place in waiting.items() if position not in explained}
        return row

    def _is_wrong_as_built(self, finding: Finding, seen: Observation, truths: dict[str, Truth]) -> bool:
        """An imitation that changes nothing gives such an answer too, so only a repair accounts for it."""
        name, n, refereeing = finding.sample, finding.result, self.evidence.refereeing
        assert n is not None
        promise, target = refereeing.description.declared[n], truths[name].targets[n]
        return gives_same_answer(refereeing.opinions[name], promise, n, seen.outcomes[name], target)

    def _gather(self) -> Evidence:
        graph = self._graph
        if graph.weighted:
            with contextlib.suppress(WorkerLost):  # the referee then meets the same death, and reports it
                weighted = self._executor.ask(
                    REFERENCE, "conformance._runner.completing:with_weights", graph.recipe, graph.samples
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
            if not graph.has_case and _bad_index(refereeing, sample.name)
            else sample
            for sample in graph.samples
        ]
        with self._containing_damage(REFERENCE):
            reference = self._executor.observe(graph, REFERENCE, samples)
        self._add_precise_results(graph, refereeing, reference)
        evidence = Evidence(graph.samples, refereeing, reference)
        outcomes = [*reference.outcomes.values(), *(o.unrewritten for o in refereeing.opinions.values())]
        # A death or a failed compile may be the machine's doing.
        lasting = not (reference.compiled.failure or reference.unrepeated) and not any(
            outcome.failure and outcome.failure.kind not in ("raised", "declined") for outcome in outcomes
        )
        if self._cache and lasting:
            self._cache[0].put(self._key(), pickle.dumps(evidence))
        return evidence

    def _add_precise_results(self, graph: Graph, refereeing: Refereeing, reference: Observation) -> None:
        truths = _settled(graph, refereeing, reference)
        doubted = [
            s for s in graph.samples if any(t and t.has_doubt for t in truths[s.name].for_others.targets)
        ]
        with contextlib.suppress(WorkerLost):
            results = (
                list(
                    self._executor.ask(
                        REFERENCE, "conformance._referee.tasks:in_many_digits", graph.recipe, doubted
                    )
                )
                if doubted
                else []
            )
            for sample, precise in zip(doubted, results, strict=True):
                refereeing.opinions[sample.name].precise = precise

    def _recall(self) -> Evidence | None:
        stored = self._cache[0].get(self._key()) if self._cache else None
        return pickle.loads(stored) if stored else None

    def _key(self) -> str:
        assert self._cache and self._graph.recipe.content_key
        return digest("evidence", self._graph.id, self._graph.recipe.content_key, self._cache[1])


def _settled(graph: Graph, refereeing: Refereeing, reference: Observation) -> dict[str, Truths]:
    return {
        sample.name: settle(
            graph,
            sample,
            refereeing.description.declared,
            reference.outcomes.get(sample.name) or Outcome(failure=reference.compiled.failure),
            refereeing.opinions[sample.name],
        )
        for sample in (() if refereeing.description.failure else graph.samples)
    }


def _bad_index(refereeing: Refereeing, sample: str) -> bool:
    failure = refereeing.opinions[sample].unrewritten.failure
    return failure is not None and failure.exception == "IndexError"
