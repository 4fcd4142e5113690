"""Which rewrite has to be turned off to cure a fault."""

import contextlib
import time
from dataclasses import replace

from conformance._execution.process import WorkerLost
from conformance._reduce.candidate import Candidate
from conformance._reduce.oracle import Oracle


def curing_rewrites(candidate: Candidate, oracle: Oracle, deadline: float) -> list[str]:
    """Each cures it alone. The last to run comes first, since earlier ones only pave its way."""
    acting: list[str] = []
    task = "conformance._reduce.probes:acting_rewrites"
    with contextlib.suppress(WorkerLost):
        for found in oracle.executor.ask(oracle.backend, task, candidate.graph().recipe, oracle.backend):
            acting.append(found)
            if time.monotonic() > deadline:
                break

    def cures(name: str) -> bool:
        program = replace(candidate.program, excluding=(*candidate.program.excluding, name))
        row = oracle.row(replace(candidate, program=program)) if time.monotonic() < deadline else None
        return row is not None and row.status == "pass"

    return [name for name in dict.fromkeys(reversed(acting)) if cures(name)]
