"""Runs a whole Python program in a process of its own, and spools the graphs that it called."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from conformance._cache.fingerprint import imported_pytensor
from conformance._execution.process import Worker, WorkerLost
from conformance._model.graph import Graph, Sample
from conformance._sources.records import CallCount, CapturedCall, CapturedFunction, Gap, Record
from conformance._sources.spool import Spool


@dataclass
class Watched:
    # How many were spooled.
    graphs: int = 0
    # The functions that were called and have no graph, with the reason.
    unchecked: dict[str, str] = field(default_factory=dict)
    gaps: list[str] = field(default_factory=list)
    # PyTensor's settings that any function was compiled with, where they are not the defaults.
    settings: dict[str, str] = field(default_factory=dict)
    # How the program ended, unless it ended well.
    problem: str | None = None
    output: str = ""


def watch(
    target: str,
    arguments: list[str],
    is_module: bool,
    cache: Path,
    patience: float,
    spool: Spool[Graph],
    rerun: str = "",
) -> Watched:
    """`patience` is how long the program may go without finishing a compile or a call."""
    records = Spool[Record](spool.folder / "records")
    worker = Worker("script", cache, {}, imported_pytensor(), module="conformance._execution.host")
    try:
        (problem,) = worker.stream(
            "module" if is_module else "script", (target, arguments, records), patience
        )
    except WorkerLost as lost:
        problem = f"{'was stopped' if lost.failure.kind == 'timeout' else 'died'}: {lost.failure.message}"
    finally:
        output = worker.output()
        worker.stop()
    watched = _spool_graphs(list(records), spool, rerun)
    records.clear()
    return replace(watched, problem=problem, output=output)


def _spool_graphs(records: Sequence[Record], spool: Spool[Graph], rerun: str) -> Watched:
    watched = Watched(
        gaps=list(dict.fromkeys(record.message for record in records if isinstance(record, Gap)))
    )
    counts = {record.function: record.calls for record in records if isinstance(record, CallCount)}
    calls = defaultdict(list)
    for record in (record for record in records if isinstance(record, CapturedCall)):
        calls[record.function].append(record)
    for function in (record for record in records if isinstance(record, CapturedFunction)):
        if isinstance(function.recipe, str):
            watched.unchecked[function.name] = function.recipe
        elif samples := _in_order(calls[function.name], counts.get(function.name, 0)):
            spool.append(
                Graph.without_case(
                    function.name, function.recipe, samples, rerun=rerun, settings=function.settings
                )
            )
            watched.graphs += 1
            watched.settings |= function.settings
    return watched


def _in_order(recorded: list[CapturedCall], count: int) -> list[Sample]:
    """Each sample also stands in for the calls that followed it and were not recorded."""
    ends = [*(call.number for call in recorded[1:]), count + 1]
    return [
        replace(call.sample, calls=max(call.sample.calls, end - call.number))
        for call, end in zip(recorded, ends, strict=False)
    ]
