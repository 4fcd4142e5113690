"""Whether a candidate still fails in the same way."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from conformance._data.finding import Finding
from conformance._data.graph import Graph
from conformance._data.opinion import MustRaise
from conformance._data.row import Row
from conformance._data.status import reference_for
from conformance._execution.executor import Executor
from conformance._execution.process import WorkerLost
from conformance._judging.trial import Imitations, Trial
from conformance._ledger.drafting import pattern_of
from conformance._reduce.candidate import SAMPLE, Candidate, NoGradient


@dataclass
class Oracle:
    executor: Executor
    backend: str
    original: Finding
    must_raise: MustRaise | None = None
    # Told of each candidate that fails in another way.
    meets: Callable[[Candidate, Finding], None] = lambda *_: None
    imitations: Imitations = lambda _: ()
    # A variation's values are made up, and a smaller one must be as fair to its Ops.
    with_premises: bool = False

    def row(self, candidate: Candidate, thorough: bool = False) -> Row | None:
        """None if the candidate is valid where the original was not, or the other way round.

        Unless `thorough`, the referee stands in for the reference, which saves a C compile each time.
        """
        try:
            graph = candidate.graph()
        except NoGradient:
            return None
        if self.with_premises and not self._keeps_premises(graph):
            return None
        reference = reference_for(self.backend)
        trial = Trial(
            graph,
            self.executor,
            with_reference=thorough or self.backend == reference,
            imitations=self.imitations,
            reference=reference,
        )
        hearing = trial.hearings(None).get(SAMPLE)
        if (
            hearing is None
            or not hearing.runnable
            or bool(hearing.must_raise) != (self.must_raise is not None)
        ):
            return None
        if _exception_of(self.must_raise) not in (None, _exception_of(hearing.must_raise)):
            return None
        row = trial.row(self.backend)
        at_a_kink = candidate.derivative == "autodiff" and any(_is_at_a_kink(trial, f) for f in row.findings)
        return None if at_a_kink else row

    def _keeps_premises(self, graph: Graph) -> bool:
        with contextlib.suppress(WorkerLost):
            task = "conformance._reduce.probes:keeps_premises"
            return all([*self.executor.ask(self.backend, task, graph.recipe, graph.samples[0])])
        return False

    def finding(self, candidate: Candidate, thorough: bool = False) -> Finding | None:
        row, same = self.row(candidate, thorough), None
        for finding in row.findings if row else ():
            if symptom_of(finding) != symptom_of(self.original):
                self.meets(candidate, finding)
            elif same is None:
                same = finding
        return same


def symptom_of(finding: Finding) -> tuple[str, str]:
    """Two findings fail the same way if this is the same."""
    if finding.status == "wrong_value":
        return finding.status, _size(finding)
    return finding.status, "" if finding.status == "crash" else pattern_of(finding)


def _size(finding: Finding) -> str:
    """A gross error must not slip into a loss of digits, nor either into a misplaced NaN."""
    return "not finite" if finding.not_finite else "slight" if (finding.error or 1) < 1e-5 else "gross"


def _is_at_a_kink(trial: Trial, finding: Finding) -> bool:
    """Plainer values make ties and zeros, where a library's gradient follows a convention of its own."""
    measured = trial.evidence.refereeing.measurements[SAMPLE].slopes
    if measured is None or finding.result is None or finding.index is None:
        return False
    slopes, index = measured[finding.result], finding.index
    return bool(slopes.low[index] < slopes.high[index] or not np.isfinite(slopes.bound[index]))


def _exception_of(must_raise: MustRaise | None) -> str | None:
    return must_raise.failure.exception if must_raise and must_raise.failure else None
