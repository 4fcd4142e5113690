"""The loop: accept a proposal if it is strictly simpler and still fails the same way."""

import time
from collections.abc import Callable, Sequence
from functools import cache, partial

from conformance._data.finding import Finding
from conformance._reduce.candidate import Candidate, values_in
from conformance._reduce.oracle import Oracle
from conformance._reduce.passes import Pass
from conformance._reduce.trails import proposals
from conformance._reduce.validity import is_as_valid


class Shrinker:
    def __init__(
        self, start: Candidate, oracle: Oracle, deadline: float, tell: Callable[[str], None]
    ) -> None:
        self._accepted, self._oracle, self._deadline, self._tell = [start], oracle, deadline, tell
        self._tried: set[object] = set()

    @property
    def start(self) -> Candidate:
        return self._accepted[0]

    @property
    def current(self) -> Candidate:
        return self._accepted[-1]

    @property
    def out_of_time(self) -> bool:
        return time.monotonic() > self._deadline

    def shrink(self, passes: Sequence[Pass]) -> None:
        while any(self._improve(one) for one in passes):
            pass

    def confirmed(self) -> tuple[Candidate, Finding] | None:
        """The simplest candidate that fails against the real reference too."""
        for candidate in dict.fromkeys([*self._accepted[:-4:-1], self._accepted[0]]):
            if finding := self._oracle.finding(candidate, thorough=True):
                return candidate, finding
        return None

    def _improve(self, one: Pass) -> bool:
        current = self.current
        values = cache(partial(values_in, self._oracle.executor, current))
        for proposal in proposals(one, current, values) if not self.out_of_time else ():
            if self.out_of_time:
                break
            if not proposal.program.results or not proposal.complexity < current.complexity:
                continue
            if (identity := _identity(proposal)) in self._tried:
                continue
            self._tried.add(identity)
            values_after = cache(partial(values_in, self._oracle.executor, proposal))
            if is_as_valid(proposal, values_after, current, values) and self._oracle.finding(proposal):
                self._accepted.append(proposal)
                if len(proposal.nodes) < len(current.nodes):
                    self._tell(f"{len(proposal.nodes)} nodes")
                return True
        return False


def _identity(candidate: Candidate) -> object:
    program = candidate.program
    places = {
        v: n for n, v in enumerate([*program.inputs, *(v for node in candidate.nodes for v in node.outputs)])
    }
    wiring = [(node.op, *(places.get(v, v) for v in node.inputs)) for node in candidate.nodes]
    values = [
        (a.order, a.steps, a.value.shape, a.value.tobytes()) if hasattr(a.value, "tobytes") else None
        for a in candidate.arguments
    ]
    return (
        *wiring,
        *values,
        *(v.type for v in program.inputs),
        *(places.get(v, v) for v in program.results),
        program.wrt,
        candidate.complexity,
    )
