"""What a worker's death depends on: the sample alone, the samples before it, or earlier graphs."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from conformance._data.graph import Sample
from conformance._data.observation import Failure
from conformance._data.wording import first_few

# For narrowing down which earlier graphs are needed. Each try starts a worker.
_SECONDS = 120.0
_NAMES_SHOWN = 6


@dataclass(frozen=True)
class Task:
    """Something that a worker was asked, kept so that it can be asked again."""

    graph: str
    function: str
    arguments: tuple[Any, ...]

    def with_samples(self, samples: Sequence[Sample]) -> "Task":
        return replace(self, arguments=(*self.arguments, samples))


# Runs earlier tasks and then the samples in a new worker. Returns how it died, if it did.
Attempt = Callable[[Sequence[Task], Sequence[Sample]], Failure | None]


def recurring(
    death: Failure, history: Sequence[Task], samples: Sequence[Sample], attempt: Attempt
) -> Failure | None:
    """The death with what it needs, or None if it does not recur.

    `samples` ends with the one on which the worker died, and is empty if it died while compiling.
    """
    if not history and len(samples) <= 1:
        return death
    if alone := attempt([], samples[-1:]):
        return alone
    earlier = tuple(sample.name for sample in samples[:-1])
    if earlier and (together := attempt([], samples) if history else death):
        message = f"{together.message}; only after the samples {first_few(earlier, _NAMES_SHOWN)}"
        return replace(together, message=message, after_samples=earlier)
    if not (replayed := attempt(history, samples)):
        return None
    needed, deadline = list(history), time.monotonic() + _SECONDS
    while len(needed) > 1 and time.monotonic() < deadline:
        halves = needed[len(needed) // 2 :], needed[: len(needed) // 2]
        if (half := next((half for half in halves if attempt(half, samples)), None)) is None:
            break
        needed = half
    graphs = tuple(dict.fromkeys(task.graph for task in needed))
    message = f"{replayed.message}; only after {first_few(graphs, _NAMES_SHOWN)} ran in the same process"
    return replace(replayed, message=message, needs=graphs, after_samples=earlier)
