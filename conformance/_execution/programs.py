"""Runs a whole Python program in a process of its own, and gathers what it did with PyTensor."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from conformance._cache.fingerprint import imported_pytensor
from conformance._execution.process import Worker, WorkerLost
from conformance._sources.graph import Sample
from conformance._sources.records import CallCount, CapturedCall, CapturedFunction, Ended, Gap


@dataclass
class Watched:
    functions: list[CapturedFunction] = field(default_factory=list)
    samples: dict[str, list[Sample]] = field(default_factory=dict)
    gaps: list[str] = field(default_factory=list)
    # How the program ended, unless it ended well.
    problem: str | None = None
    output: str = ""


def watch(target: str, arguments: list[str], is_module: bool, cache: Path, patience: float) -> Watched:
    """`patience` is how long the program may go without finishing a compile or a call."""
    watched = Watched()
    calls: dict[str, list[CapturedCall]] = {}
    counts: dict[str, int] = {}
    worker = Worker("script", cache, {}, imported_pytensor(), module="conformance._execution.host")
    try:
        for record in worker.stream("module" if is_module else "script", (target, arguments), patience):
            if isinstance(record, CapturedFunction):
                watched.functions.append(record)
            elif isinstance(record, CapturedCall):
                calls.setdefault(record.function, []).append(record)
            elif isinstance(record, CallCount):
                counts[record.function] = record.calls
            elif isinstance(record, Gap) and record.message not in watched.gaps:
                watched.gaps.append(record.message)
            elif isinstance(record, Ended):
                watched.problem = record.problem
    except WorkerLost as lost:
        watched.problem = (
            f"{'was stopped' if lost.failure.kind == 'timeout' else 'died'}: {lost.failure.message}"
        )
    finally:
        watched.output = worker.output()
        worker.stop()
    watched.samples = {name: _in_order(recorded, counts.get(name, 0)) for name, recorded in calls.items()}
    return watched


def _in_order(recorded: list[CapturedCall], count: int) -> list[Sample]:
    """Each sample also stands in for the calls that followed it and were not recorded."""
    ends = [call.number for call in recorded[1:]] + [count + 1]
    return [
        replace(call.sample, calls=max(call.sample.calls, end - call.number))
        for call, end in zip(recorded, ends, strict=True)
    ]
