"""A fault in one Op shows in another guise after the next: an int32 for an int64 makes exp a float32."""

import dataclasses
import time
from collections.abc import Iterator
from functools import cache, partial
from itertools import islice

from msgspec.structs import replace

from conformance._data.finding import Finding
from conformance._execution.executor import Executor
from conformance._reduce.candidate import Candidate, values_in
from conformance._reduce.loops import body_alone
from conformance._reduce.oracle import Oracle
from conformance._reduce.passes import GRAPH_PASSES
from conformance._reduce.shrinking import Shrinker

# Digits that are lost early may grow, but not into an error as large as this.
_SMALL_ERROR = 1e-3


def origin_of(minimal: Candidate, oracle: Oracle, seconds: float) -> Finding | None:
    """How the first value in the graph that could account for the oracle's finding is wrong.

    The graph must be minimal: that shows the rest of it to be right when it is given the right intermediate.
    """
    finding, deadline = oracle.original, time.monotonic() + seconds
    plain = Oracle(oracle.executor, oracle.backend, finding)
    for part in _early_parts(minimal, oracle.executor):
        row = plain.row(part) if time.monotonic() < deadline else None
        if early := next((f for f in row.findings if accounts_for(f, finding)), None) if row else None:
            shrinker = Shrinker(part, dataclasses.replace(plain, original=early), deadline, lambda _: None)
            shrinker.shrink(GRAPH_PASSES)
            # Imitations are tried only now, since the Ops that were cut away may have faults of their own.
            own = dataclasses.replace(oracle, original=early).finding(shrinker.current) or early
            return replace(own, signature=shrinker.current.signature, minimal=not shrinker.out_of_time)
    if finding.status in ("wrong_value", "wrong_shape") and (alone := oracle.finding(minimal)):
        return replace(alone, signature=minimal.signature, minimal=True)
    return None


def _early_parts(minimal: Candidate, executor: Executor) -> Iterator[Candidate]:
    """Its intermediates and the steps of its loops. To a backend's own gradient, its results too."""
    if minimal.derivative == "grad":
        return  # it is wrong as built, whatever a backend does
    forward = dataclasses.replace(minimal, derivative=None)
    read = {variable for node in minimal.nodes for variable in node.inputs}
    read |= set(minimal.program.results if minimal.derivative else ())
    for node in minimal.nodes:
        yield from (forward.part([v]) for v in node.outputs if v in read - minimal.unwritten)
    yield from islice(
        body_alone(forward, cache(partial(values_in, executor, forward))), len(minimal.loops) * 2
    )


def accounts_for(early: Finding, late: Finding) -> bool:
    if early.status == "wrong_dtype":
        return late.status in ("wrong_dtype", "error") or _is_small(late)
    if early.status == "wrong_value":
        return late.status == "wrong_value" and (_is_small(late) or not _is_small(early))
    return early.status == "wrong_shape" and late.status in ("wrong_shape", "wrong_value", "error")


def _is_small(finding: Finding) -> bool:
    return finding.error is not None and finding.error < _SMALL_ERROR
