"""Runs the graphs that reach a mutant, until one regresses against the sound PyTensor."""

import multiprocessing
import pickle
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from msgspec import structs

from benchmarks.mutants.allowance import Allowance, OutOfTime
from benchmarks.mutants.reaching import Candidate
from benchmarks.mutants.verdicts import Fate, Verdict
from conformance._data.errors import UsageError
from conformance._data.graph import Graph
from conformance._data.row import Row
from conformance._data.status import REFERENCE
from conformance._execution.cache import fingerprint
from conformance._execution.cache.store import digest
from conformance._fronts.examination.examining import Examination
from conformance._history.changed.tracer import Crew, Tracer
from conformance._reports.comparison import REGRESSIONS, fresh_findings, kind_of_change
from conformance._reports.explanation import headline
from conformance._runner.settings import Settings
from conformance._sources.catalog import order
from conformance._sources.catalog.loading import CaseGraph


class Steps:
    """On the PyTensor that is first on this process's path."""

    def __init__(self, settings: Settings) -> None:
        self._tracer, self._crews = Tracer(settings, 1, whole=True, brief=True), dict[str, Crew]()
        self._examiner = Examination(settings, match_by_parts=False).examiner()

    def shape(self, graph: CaseGraph, backend: str) -> str | None:
        """The digest of the graph as it is built and rewritten."""
        crew = self._crews.setdefault(backend, Crew(self._tracer, backend, every_sample=False))
        trace = crew.traces([graph]).by_graph[graph.id]
        return trace.graphs if trace else None

    def row(self, graph: Graph, backend: str) -> Row:
        return self._examiner.rows(graph, [backend])[0]

    def close(self) -> None:
        self._examiner.close()
        for crew in self._crews.values():
            crew.close()


class Catalog:
    def __init__(self, settings: Settings, mutated: Path) -> None:
        """This process has the sound PyTensor, and `mutated` holds the other."""
        self._settings, self._mutated, self._sound = settings, mutated, Steps(settings)

    def verdict(self, candidates: Sequence[Candidate], seconds: float) -> Verdict:
        if not candidates:
            return Verdict(Fate.NOT_REACHED, "no graph reaches it")
        allowance, same, ran = Allowance(seconds), 0, 0
        with _mutated_side(self._settings, self._mutated, allowance) as side:
            try:
                fate, caught = Fate.SURVIVED, None
                for candidate in candidates:
                    if self._comes_out_the_same(candidate, side):
                        same += 1
                    elif caught := self._regression(candidate, side):
                        return Verdict(Fate.CAUGHT, caught, allowance.spent, _place(candidate))
                    else:
                        ran += 1
            except OutOfTime:
                fate = Fate.OUT_OF_TIME
        detail = f"of {len(candidates)} that reach it, {ran} ran and {same} came out the same graph"
        return Verdict(fate, detail, allowance.spent)

    def at_its_earliest(self, verdict: Verdict, candidates: Sequence[Candidate], seconds: float) -> Verdict:
        """With the first place in the order at which a graph catches it, as far as the time goes."""
        earlier = sorted((one for one in candidates if _place(one) < (verdict.place or 0)), key=_place)
        place = self.verdict(earlier, seconds).place
        return verdict if place is None else structs.replace(verdict, place=place)

    def close(self) -> None:
        self._sound.close()

    def _comes_out_the_same(self, candidate: Candidate, side: "_Side") -> bool:
        if candidate.shaped is None:
            return False
        graph, backend = candidate.graph, candidate.backend
        shape = side.ask("shape", graph, backend)
        # The kept digest may be of an earlier catalog.
        return shape is not None and (shape == candidate.shaped or shape == self._sound.shape(graph, backend))

    def _regression(self, candidate: Candidate, side: "_Side") -> str | None:
        graph = candidate.graph.graph()
        # The reference's trace is also that of `py`, which has other rewrites.
        for backend in (REFERENCE, "py") if candidate.backend == REFERENCE else (candidate.backend,):
            new = side.ask("row", graph, backend) if graph.runs_on(backend) else None
            if new is None or (new.status == "pass" and not new.undecided):
                continue
            old = self._sound_row(graph, backend)
            if (kind := kind_of_change(old, new)) in REGRESSIONS:
                how = next((f"{f.status} on {f.sample}" for f in fresh_findings(old, new)), headline(new))
                return f"{kind}: {graph.id} on {backend}: {how.splitlines()[0][:150]}"
        return None

    def _sound_row(self, graph: Graph, backend: str) -> Row:
        store, code = self._settings.store(), fingerprint.of_everything(self._settings.compiler)
        key = digest("sound row", graph.id, graph.recipe.content_key or "", backend, code)
        if stored := store.get(key):
            return pickle.loads(stored)
        row = self._sound.row(graph, backend)
        store.put(key, pickle.dumps(row))
        return row


def _place(candidate: Candidate) -> int:
    return order.places().get(candidate.graph.id, 0)


class _Side:
    """The process with the mutated PyTensor. It is asked for the methods of `Steps` by name."""

    def __init__(self, connection: Connection, pid: int, allowance: Allowance) -> None:
        self._connection, self._pid, self._allowance = connection, pid, allowance

    def ask(self, step: str, *arguments: Any) -> Any:
        self._allowance.require_some()
        self._connection.send((step, arguments))
        self._allowance.wait(self._pid, self._connection.poll)
        answer = self._connection.recv()
        if isinstance(answer, Exception):
            raise answer
        return answer


@contextmanager
def _mutated_side(settings: Settings, folder: Path, allowance: Allowance) -> Iterator[_Side]:
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("spawn").Process(target=_serve, args=(theirs, settings, folder))
    process.start()
    theirs.close()
    assert process.pid is not None
    try:
        yield _Side(ours, process.pid, allowance)
    finally:
        process.kill()  # its workers end with it
        process.join()


def _serve(connection: Connection, settings: Settings, folder: Path) -> None:
    sys.path.insert(0, str(folder))
    imported = fingerprint.imported_pytensor()
    assert Path(imported.folder).parent == folder
    with closing(Steps(replace(settings, pytensor=imported))) as steps:
        while True:
            step, arguments = connection.recv()
            try:
                connection.send(getattr(steps, step)(*arguments))
            except (UsageError, RuntimeError) as error:
                connection.send(error)
