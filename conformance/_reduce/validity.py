"""Proposals that fail for the reducer's own doing, and that no user could be asked to report."""

from collections.abc import Callable

import numpy as np

from conformance._execution.graphs.scans import Strand
from conformance._reduce.candidate import Candidate, Values


def is_as_valid(
    proposal: Candidate, its_values: Callable[[], Values], current: Candidate, values: Callable[[], Values]
) -> bool:
    if proposal.shows_unwritten_memory and not current.shows_unwritten_memory:
        return False
    if (
        proposal.loops
        and not _has_regular_loops(proposal, its_values())
        and _has_regular_loops(current, values())
    ):
        return False
    promised = _promised_of(proposal, its_values)
    return not promised or promised <= _promised_of(current, values)


def _promised_of(candidate: Candidate, values: Callable[[], Values]) -> set[bytes | None]:
    """The values under an `assume`. Nothing checks such a promise, so it may be false of any others."""
    promises = [node.outputs[0] for node in candidate.nodes if type(node.op).__name__ == "SpecifyAssumptions"]
    return {np.asarray(values()[v].value).tobytes() if v in values() else None for v in promises}


def _has_regular_loops(candidate: Candidate, values: Values) -> bool:
    """Whether each buffer has the length that `scan` gives it. No user can write a Scan with another."""

    def fits(strand: Strand, steps: int) -> bool:
        if strand.kind == "non_sequence":
            return True
        if strand.operand in candidate.unwritten and strand.operand not in values:
            return True  # still as `scan` built it
        value = candidate.value_of(strand.operand, values)
        if strand.kind == "nit_sot":
            return bool(value == steps)
        wanted = steps + strand.depth + max(0, *strand.taps)
        return len(value) >= steps if strand.kind == "sequence" else len(value) == wanted

    try:
        return all(
            fits(strand, int(candidate.value_of(loop.node.inputs[0], values)))
            for loop in candidate.loops
            for strand in loop.strands
        )
    except KeyError:  # an operand cannot be computed
        return False
