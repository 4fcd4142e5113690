"""Whether a candidate still fails in the same way."""

from conformance._execution.executor import Executor
from conformance._execution.process import WorkerLost
from conformance._model.results import Finding, Row
from conformance._model.status import REFERENCE
from conformance._runner.trial import Trial
from conformance._triage.ledger.drafting import pattern_of
from conformance._triage.reduce.candidate import SAMPLE, Candidate
from conformance._triage.reduce.passes import Values
from conformance._verdict.truth import MustRaise


class Oracle:
    def __init__(
        self, executor: Executor, backend: str, original: Finding, must_raise: MustRaise | None
    ) -> None:
        self.executor, self.backend = executor, backend
        self._symptom, self._must_raise = symptom_of(original), must_raise

    def row(self, candidate: Candidate, thorough: bool = False) -> Row | None:
        """None if the candidate is valid where the original was not, or the other way round.

        Unless `thorough`, the referee stands in for the reference, which saves a C compile each time.
        """
        trial = Trial(candidate.graph(), self.executor, with_reference=thorough or self.backend == REFERENCE)
        truth = trial.truths(None).get(SAMPLE)
        if truth is None or not truth.runnable or bool(truth.must_raise) != (self._must_raise is not None):
            return None
        wanted = _exception_of(self._must_raise)
        return trial.row(self.backend) if wanted in (None, _exception_of(truth.must_raise)) else None

    def finding(self, candidate: Candidate, thorough: bool = False) -> Finding | None:
        row = self.row(candidate, thorough)
        return next((f for f in row.findings if symptom_of(f) == self._symptom), None) if row else None

    def values(self, candidate: Candidate) -> Values:
        graph = candidate.graph()
        try:
            (found,) = self.executor.ask(
                REFERENCE, "conformance._execution.probes:intermediates", graph.recipe, graph.samples[0]
            )
        except WorkerLost:
            return {}
        return {candidate.nodes[n].outputs[position]: value for (n, position), value in found.items()}


def symptom_of(finding: Finding) -> tuple[str, str]:
    """Two findings fail the same way if this is the same."""
    if finding.status == "wrong_value":
        return finding.status, _size(finding)
    return finding.status, "" if finding.status == "crash" else pattern_of(finding)


def _size(finding: Finding) -> str:
    """A gross error must not slip into a loss of digits, nor either into a misplaced NaN."""
    return "not finite" if finding.not_finite else "slight" if (finding.error or 1) < 1e-5 else "gross"


def _exception_of(must_raise: MustRaise | None) -> str | None:
    return must_raise.failure.exception if must_raise and must_raise.failure else None
