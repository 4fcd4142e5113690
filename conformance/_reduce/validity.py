"""Proposals that fail for the reducer's own doing, and that no user could be asked to report."""

from collections.abc import Callable
from functools import partial

import numpy as np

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
    try:
        value_of, as_built = partial(candidate.value_of, values=values), candidate.unwritten - values.keys()
        return all(loop.is_regular(value_of, as_built) for loop in candidate.loops)
    except KeyError:  # an operand cannot be computed
        return False
