"""Whether a sample lies outside the graph's domain, and so must raise.

That several backends raise shows nothing by itself: they may share a fault.
"""

from conformance._data.graph import Graph, Sample
from conformance._data.observation import Failure, Measurements, Outcome
from conformance._data.opinion import Hearing, Judge, MustRaise

# A rewrite may rightly remove other checks, together with the value that they guard.
_BINDING_EXCEPTIONS = ("IndexError", "AssertionError")


def without_values(
    graph: Graph, sample: Sample, results: int, reference: Outcome, measured: Measurements
) -> Hearing | None:
    """The hearing of a sample that must raise, or that has no right answer. None for any other."""
    if sample.must_raise:
        return Hearing(must_raise=MustRaise())
    if measured.expected is not None and len(measured.expected) != results:
        return Hearing(unknown=f"the expectation gives {len(measured.expected)} results for {results}")
    failure = measured.unrewritten.failure
    if sample.lengthened and reference.failure and failure:
        return Hearing(unknown=f"the case does not take these lengths: {failure.message.splitlines()[0]}")
    # PyMC rewrites a model as it derives the log-density, so there even the graph as written may be at fault.
    if {"log-density", "gradient"} & set(graph.roles) and _is_about_broadcasting(failure):
        return None
    # If the cost is finite, raising is an error. A case's cost has weights that were made to fit.
    has_answer = measured.expected is not None or measured.expected_draws
    if failure and not has_answer and not (measured.cost_is_finite and not graph.has_case):
        refusal = MustRaise(Judge.UNREWRITTEN, failure)
        if reference.failure:
            agreed = reference.failure.kind != "declined"
        else:
            agreed = failure.exception in _BINDING_EXCEPTIONS
        if measured.outside_domain and agreed and not graph.has_case:
            return Hearing(must_raise=refusal)
        shared_fault = failure.kind == "raised" and not measured.outside_domain
        if reference.failure and not shared_fault:
            return Hearing(unknown=f"the reference fails, and {refusal}")
    if not graph.has_case and measured.broadcasts_unchecked and _is_about_broadcasting(reference.failure):
        return Hearing(must_raise=MustRaise(Judge.REFERENCE, reference.failure))
    return None


def _is_about_broadcasting(failure: Failure | None) -> bool:
    return failure is not None and failure.is_about_broadcasting
