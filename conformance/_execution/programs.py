"""Runs a whole Python program in a process of its own, and gathers what it did with PyTensor."""

from dataclasses import dataclass, field
from pathlib import Path

from conformance._execution.process import Worker, WorkerLost
from conformance._sources.graph import Sample
from conformance._sources.records import CapturedCall, CapturedFunction, Ended, Gap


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
    worker = Worker("script", cache, {}, module="conformance._execution.host")
    try:
        for record in worker.stream("module" if is_module else "script", (target, arguments), patience):
            if isinstance(record, CapturedFunction):
                watched.functions.append(record)
            elif isinstance(record, CapturedCall):
                watched.samples.setdefault(record.function, []).append(record.sample)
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
    return watched
