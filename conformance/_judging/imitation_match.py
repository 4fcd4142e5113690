"""Whether the imitation of a known fault gives the very answer that a backend gave."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from conformance._data.comparing import Band, spread_of
from conformance._data.finding import Finding
from conformance._data.graph import Graph
from conformance._data.observation import Observation, Refereeing
from conformance._data.opinion import Hearing, Judge
from conformance._data.row import Row
from conformance._execution.executor import Runner
from conformance._execution.process import WorkerLost
from conformance._judging.imitated import Imitated
from conformance._judging.judges.draws import SameLaw
from conformance._judging.verdict import table

Names = tuple[str, ...]


@dataclass
class ImitationMatcher:
    """For one graph under one backend."""

    graph: Graph
    refereeing: Refereeing
    hearings: dict[str, Hearing]
    seen: Observation
    executor: Runner
    # An imitation may call the backend's own library, and so damage its process as the fault does.
    containing_damage: Callable[[], contextlib.AbstractContextManager[None]]

    def annotated(self, row: Row, names: Sequence[str]) -> Row:
        """Notes in each finding which known faults, put into the graph, give that same wrong answer."""
        waiting = {
            position: finding
            for position, finding in enumerate(row.findings)
            if finding.status in ("wrong_value", "wrong_shape") and finding.result is not None
        }
        applicable: Names = ()
        with contextlib.suppress(WorkerLost):
            task = "conformance._judging.imitations:applicable"
            for name, failure in (
                self.executor.ask(row.backend, task, self.graph.recipe, tuple(names))
                if waiting and names
                else ()
            ):
                if failure:
                    row = row.with_note(f"The imitation {name} could not be tried: {failure.message}")
                else:
                    applicable += (name,)
        for group in dict.fromkeys([*((name,) for name in applicable), applicable]):
            explained = self._explained(row.backend, group, waiting)
            for needed, positions in self._without_idle_ones(row.backend, group, explained).items():
                row = row.with_findings_changed(positions, imitated_by=list(needed))
            waiting = {position: f for position, f in waiting.items() if position not in explained}
        return row

    def _without_idle_ones(
        self, backend: str, group: Names, findings: dict[int, Finding]
    ) -> dict[Names, dict[int, Finding]]:
        """Where it took all the imitations at once, one that adds nothing must not be credited."""
        found = {group: findings}
        for name in group if len(group) > 2 else ():
            for names, members in list(found.items()):
                fewer = tuple(other for other in names if other != name)
                if len(fewer) > 1 and (still := self._explained(backend, fewer, members)):
                    found[names] = {position: f for position, f in members.items() if position not in still}
                    found.setdefault(fewer, {}).update(still)
        return found

    def _explained(self, backend: str, names: Names, findings: dict[int, Finding]) -> dict[int, Finding]:
        if not names or not findings:
            return {}
        samples = tuple(s for s in self.graph.samples if s.name in {f.sample for f in findings.values()})
        graph = replace(self.graph, recipe=Imitated(self.graph.recipe, names), samples=samples)
        with self.containing_damage():
            imitated = self.executor.referee(graph, not self.seen.compiled.has_float64, backend)
        return {
            position: finding
            for position, finding in findings.items()
            if finding.sample in imitated.measurements and self._accounts_for(imitated, finding)
        }

    def _accounts_for(self, imitated: Refereeing, finding: Finding) -> bool:
        assert finding.result is not None
        # An imitation that changes nothing gives the answer as built too, so only a repair accounts for that.
        # Draws have no repairs, and their imitations stand in for the whole Op.
        is_random = self.refereeing.description.declared[finding.result].random
        wrong_as_built = not is_random and self._gives_same_answer(
            self.refereeing, finding.sample, finding.result
        )
        return (self._gives_right_answer if wrong_as_built else self._gives_same_answer)(
            imitated, finding.sample, finding.result
        )

    def _gives_same_answer(self, imitated: Refereeing, sample: str, n: int) -> bool:
        measured, seen, declared = (
            imitated.measurements[sample],
            self.seen.outcomes[sample],
            imitated.description.declared,
        )
        if measured.unrewritten.failure:
            return False
        if (value := measured.unrewritten.values[n].array) is None or (got := seen.values[n].array) is None:
            return False
        if declared[n].random:
            law = SameLaw.of(Judge.UNREWRITTEN, measured.unrewritten, n, dict(enumerate(declared)))
            if not law or not seen.draws or not law.rule(seen.draws).confirms:
                return False
            # One impossible draw is too few for statistics. The imitation has to give such draws too.
            support = (
                opinion for opinion in self.hearings[sample].of_draws[n] if opinion.judge == Judge.SUPPORT
            )
            return all(
                one.rule(law.expected).conviction or not one.rule(seen.draws).conviction for one in support
            )
        if got.shape != value.shape:
            return False
        result = declared[n]
        if got.dtype.kind == "f" and np.finfo(got.dtype).eps > np.finfo(result.precision).eps:
            result = replace(result, precision=got.dtype.name)  # the dtype is a finding of its own
        spread = spread_of(value, [values[n].array if values else None for values in measured.jittered])
        band = Band.around(value, spread, result)
        wrong = self._wrong(sample, n, got)
        return bool(band.allows(got).all() and band.confirms(got)[np.True_ if wrong is None else wrong].all())

    def _gives_right_answer(self, repaired: Refereeing, sample: str, n: int) -> bool:
        """Whether a gradient that is wrong as built is right once that of one of its Ops is repaired."""
        outcome = repaired.measurements[sample].unrewritten
        value = None if outcome.failure else outcome.values[n].array
        return value is not None and (wrong := self._wrong(sample, n, value)) is not None and not wrong.any()

    def _wrong(self, sample: str, n: int, got: np.ndarray) -> np.ndarray | None:
        """The elements that the judges convict; None if they have no answer of this shape."""
        opinions = table.comparable(self.hearings[sample].opinions.get(n, []), got.shape)
        return np.broadcast_to(table.decide(opinions, got).wrong, got.shape) if opinions else None
