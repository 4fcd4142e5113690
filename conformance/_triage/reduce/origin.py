"""A fault in one Op shows in another guise after the next: an int32 for an int64 makes exp a float32."""

import time

from msgspec.structs import replace

from conformance._execution.executor import Executor
from conformance._model.results import Finding
from conformance._triage.reduce.candidate import Candidate
from conformance._triage.reduce.oracle import Oracle
from conformance._triage.reduce.passes import GRAPH_PASSES
from conformance._triage.reduce.shrinking import Shrinker

# Digits that are lost early may grow, but not into an error as large as this.
_SMALL_ERROR = 1e-3


def origin_of(
    minimal: Candidate, finding: Finding, backend: str, executor: Executor, seconds: float
) -> Finding | None:
    """How the first value in the graph that could account for the finding is wrong.

    The graph must be minimal: that shows the rest of it to be right when it is given the right intermediate.
    """
    oracle, deadline = Oracle(executor, backend, finding, None), time.monotonic() + seconds
    read = {variable for node in minimal.nodes for variable in node.inputs}
    for variable in (v for node in minimal.nodes for v in node.outputs if v in read):
        part = minimal.part([variable])
        row = oracle.row(part) if time.monotonic() < deadline else None
        if early := next((f for f in row.findings if accounts_for(f, finding)), None) if row else None:
            shrinker = Shrinker(part, Oracle(executor, backend, early, None), deadline, lambda _: None)
            shrinker.shrink(GRAPH_PASSES)
            return replace(early, signature=shrinker.current.signature, minimal=not shrinker.out_of_time)
    # The Ops that were cut away may have made a loss of digits look larger than it is.
    if _is_small(finding) and (own := oracle.finding(minimal)):
        return replace(own, signature=finding.signature, minimal=True)
    return None


def accounts_for(early: Finding, late: Finding) -> bool:
    if early.status == "wrong_dtype":
        return late.status in ("wrong_dtype", "error") or _is_small(late)
    if early.status == "wrong_value":
        return late.status == "wrong_value" and (_is_small(late) or not _is_small(early))
    return early.status == "wrong_shape" and late.status in ("wrong_shape", "wrong_value", "error")


def _is_small(finding: Finding) -> bool:
    return finding.error is not None and finding.error < _SMALL_ERROR
