"""Which rewrites have to be turned off to cure a fault."""

import contextlib
import time
from dataclasses import dataclass, replace
from typing import Any

from conformance._execution.process import WorkerLost
from conformance._reduce.candidate import Candidate
from conformance._reduce.oracle import Oracle


@dataclass(frozen=True)
class Blame:
    # Each cures it alone. The last to run comes first, since earlier ones only pave its way.
    alone: list[str]
    # Two that have the same fault, and run after those.
    together: tuple[str, ...] = ()

    @property
    def rewrites(self) -> list[str]:
        return [*self.together, *self.alone]

    @property
    def notes(self) -> list[str]:
        both = [f"Both {' and '.join(self.together)} must be turned off: each has the fault."]
        others = self.alone[0 if self.together else 1 :]
        return both * bool(self.together) + [f"Turning off {', '.join(others)} cures it too."] * bool(others)


def blame_for(candidate: Candidate, oracle: Oracle, deadline: float, suspected: str | None = None) -> Blame:
    def probe(task: str, *arguments: Any) -> list[Any]:
        found, recipe = [], candidate.graph().recipe
        with contextlib.suppress(WorkerLost):
            for item in oracle.executor.ask(
                oracle.backend, f"conformance._reduce.probes:{task}", recipe, oracle.backend, *arguments
            ):
                found.append(item)
                if time.monotonic() > deadline:
                    break
        return found

    def cures(*names: str) -> bool:
        program = replace(candidate.program, excluding=(*candidate.program.excluding, *names))
        row = oracle.row(replace(candidate, program=program)) if time.monotonic() < deadline else None
        return row is not None and row.status == "pass"

    # A suspect that raises changes nothing, and so is not among those that act.
    tried = dict.fromkeys([*filter(None, [suspected]), *reversed(probe("acting_rewrites"))])
    alone = [name for name in tried if cures(name)]
    if not alone and not cures("fast_run"):
        return Blame([])
    return Blame(alone, next((pair for pair in probe("stand_ins", alone) if cures(*pair)), ()))
