"""Whether a candidate still fails in the same way."""

from conformance._execution.executor import Executor
from conformance._execution.process import WorkerLost
from conformance._ledger.drafting import pattern_of
from conformance._pipeline import Trial
from conformance._reduce.candidate import Candidate
from conformance._reduce.passes import Values
from conformance._reports.results import Finding, Row
from conformance._status import REFERENCE


class Oracle:
    def __init__(self, executor: Executor, backend: str, original: Finding, must_raise: str | None) -> None:
        self.executor, self.backend = executor, backend
        self._original, self._must_raise = original, _error_class(must_raise)

    def row(self, candidate: Candidate, thorough: bool = False) -> Row | None:
        """None if the candidate is valid where the original was not, or the other way round.

        Unless `thorough`, the referee stands in for the reference, which saves a C compile each time.
        """
        trial = Trial(candidate.graph(), self.executor, with_reference=thorough or self.backend == REFERENCE)
        truth = trial.truths()[1].get("reduced")
        if truth is None or not truth.runnable or bool(truth.must_raise) != (self._must_raise is not None):
            return None
        return (
            trial.row(self.backend)
            if self._must_raise in (None, "", _error_class(truth.must_raise))
            else None
        )

    def finding(self, candidate: Candidate, thorough: bool = False) -> Finding | None:
        row = self.row(candidate, thorough)
        return next((finding for finding in row.findings if self._same_way(finding)), None) if row else None

    def values(self, candidate: Candidate) -> Values:
        graph = candidate.graph()
        try:
            (found,) = self.executor.ask(
                REFERENCE, "conformance._execution.probes:intermediates", graph.recipe, graph.samples[0]
            )
        except WorkerLost:
            return {}
        return {candidate.nodes[n].outputs[position]: value for (n, position), value in found.items()}

    def _same_way(self, finding: Finding) -> bool:
        original = self._original
        if finding.status != original.status:
            return False
        if finding.status == "wrong_value":
            return _size(finding) == _size(original)
        return finding.status == "crash" or pattern_of(finding) == pattern_of(original)


def _size(finding: Finding) -> str:
    """A gross error must not slip into a loss of digits, nor either into a misplaced NaN."""
    return "not finite" if finding.not_finite else "slight" if (finding.error or 1) < 1e-5 else "gross"


def _error_class(reason: str | None) -> str | None:
    return reason and reason.partition(" gives ")[2].partition(":")[0]
