"""The two sides of `run --changed`. Each is a process with a PyTensor of its own."""

import contextlib
import io
import math
import os
import sys
from argparse import Namespace
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from itertools import chain
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any

from conformance._data.errors import UsageError, first_line
from conformance._data.graph import Graph
from conformance._data.results import Results
from conformance._data.row import Row
from conformance._data.status import REFERENCE, compiled, reference_for, uncompiled
from conformance._execution.adapters.registry import UNCOMPILED
from conformance._execution.cache.fingerprint import pytensor_folder
from conformance._execution.cache.store import LOCATION_VARIABLE
from conformance._execution.process import WorkerLost
from conformance._execution.processes.child import Child, connection_to_parent
from conformance._fronts.cli import run
from conformance._fronts.cli.session import session
from conformance._fronts.examination.examining import Examiner
from conformance._history.changed.choosing import Choice, choose, traced_among
from conformance._history.changed.confirming import Confirmer, Plan
from conformance._history.changed.edited_rewrites import Digests, digests_of_rewrites
from conformance._history.changed.edits import Difference
from conformance._history.changed.nearest import nearest_graphs
from conformance._history.changed.reshaped import Shapes, shapes_of
from conformance._history.changed.rounds import Round, Rounds, Scope, named_backends
from conformance._history.changed.spreading import reach_of
from conformance._history.changed.tracer import Tracer, TraceTimeLimits
from conformance._history.changed.variations import Made, Request
from conformance._ledger.matching import Ledger
from conformance._runner import environment
from conformance._sources.catalog.loading import CaseGraph
from conformance._sources.catalog.selection import most_telling_first

_SECONDS_PER_REDUCTION = 15.0
_MODULE = "conformance._fronts.cli.sides"


class Side:
    """From outside. It is asked for the methods of `_Steps` by name."""

    def __init__(self, title: str, folder: Path, cache: Path, options: Namespace) -> None:
        """`folder` holds its `pytensor`."""
        path = os.pathsep.join([str(folder), *(str(Path(entry).absolute()) for entry in sys.path)])
        variables = {**os.environ, "PYTHONPATH": path, LOCATION_VARIABLE: str(cache)}
        self.title, self._child = title, Child(_MODULE, variables=variables)
        self.connection = self._child.connection
        self.connection.send((options, folder))

    def begin(self, step: str, *arguments: Any) -> None:
        with contextlib.suppress(OSError):  # its death shows when the answer is read
            self.connection.send((step, arguments))

    def answer(self) -> Any:
        try:
            answer = self.connection.recv()
        except (EOFError, OSError):
            raise UsageError(f"the process {self.title} ended with status {self._child.wait()}") from None
        if isinstance(answer, UsageError):
            raise UsageError(f"{self.title}, {answer}")
        return answer

    def ask(self, step: str, *arguments: Any) -> Any:
        self.begin(step, *arguments)
        return self.answer()

    def close(self) -> None:
        self._child.close()


def both(sides: tuple[Side, Side], step: str, *arguments: Any) -> tuple[Any, Any]:
    """The answers of sides that take one step at the same time."""
    for side in sides:
        side.begin(step, *arguments)
    return sides[0].answer(), sides[1].answer()


def ready(sides: Collection[Side]) -> list[Side]:
    """Waits until some have a row, or have ended their `run`."""
    connections = wait([side.connection for side in sides])
    return [side for side in sides if side.connection in connections]


class _Steps:
    def __init__(self, options: Namespace, folder: Path, on_row: Callable[[Row], None]) -> None:
        self._options, self._folder = options, folder
        self._cores = options.workers or environment.default_workers()
        self._on_row, self._stack = on_row, contextlib.ExitStack()
        # By whether it reduces.
        self._examiners: dict[bool, Examiner] = {}
        self._made, self._order = list[Graph](), list[CaseGraph]()
        self._saved: tuple[object, Results] | None = None

    def load(self, difference: Difference) -> tuple[int, set[str], dict[str, Digests]]:
        """Returns the cores that may be used, the names of the Op classes, and the rewrites."""
        options, self._difference = self._options, difference
        if (folder := pytensor_folder()).parent != self._folder:
            raise UsageError(f"an import hook insists on the PyTensor in {folder}")
        from conformance._execution.graphs import ops

        try:
            classes = ops.class_names()
        except Exception as error:
            raise UsageError(f"PyTensor does not import: {first_line(error)}") from error
        self._graphs = run.selected_graphs(options, full=True)[1]
        # The reducer builds graphs where it runs, which two threads cannot do at once.
        self._session = self._stack.enter_context(
            session(options, in_this_process=not options.reduce, match_by_parts=False)
        )
        self._session.begin()
        self._settings = self._session.settings
        self._executor = self._stack.enter_context(contextlib.closing(self._settings.executor()))
        return self._cores, classes, digests_of_rewrites()

    def make(self, request: Request) -> Made:
        return request.made(self._settings, self._cores)

    def take(self, graphs: list[Graph]) -> None:
        """Ones that were made for the edit, and that `run` may be asked for."""
        self._made += graphs

    def examine(self, graph: Graph, reduce: bool) -> list[Row]:
        """One that was made for the edit. Its rows replace any earlier ones."""
        if reduce not in self._examiners:
            seconds = self._options.reduce_seconds or _SECONDS_PER_REDUCTION
            plan = replace(self._session.plan, reduce=reduce, reduce_seconds=seconds)
            self._examiners[reduce] = plan.examiner()
        rows = self._examiners[reduce].rows(graph, graph.only_on or ())
        for row in rows:
            self._session.recorder.rows.pop((row.case, row.backend), None)
            self._session.recorder.add(row)
        return rows

    def can_run(self, graph: Graph) -> bool:
        """Without rewrites."""
        task = "conformance._sources.rewrites.examining:runs_as_written"
        with contextlib.suppress(WorkerLost):
            # A task that is left unfinished ends its worker.
            return any([*self._executor.ask(uncompiled(REFERENCE), task, graph)])
        return False

    def end_examining(self) -> None:
        while self._examiners:
            self._examiners.popitem()[1].close()

    def order(self, ops: Collection[str], has_met_edit: bool) -> Rounds:
        """The most telling graphs first."""
        self._ops, self._reach = ops, (reach := reach_of(self._difference, ops).reach)
        edited = reach.backends | named_backends(self._difference.python_files)
        if None in reach.backends:
            ahead = [name for name in UNCOMPILED if compiled(name) in (REFERENCE, *edited)]
            self._settings = replace(
                self._settings, backends=[*dict.fromkeys([*self._settings.backends, *ahead])]
            )
        self._tracer = Tracer(self._settings, self._cores, whole=None in reach.backends)
        self._confirmer = Confirmer(self._difference, len(self._graphs), self._tracer, ops)
        pinned = Ledger(self._settings.environment).subjects
        subjects = {graph: pinned.get(graph.id, ()) for graph in self._graphs}
        nearest, in_same_files = nearest_graphs(self._difference, reach, ops, subjects)
        self._order = most_telling_first(self._graphs, [*nearest, *in_same_files])
        # The variants of a case go together, and so do all of PyMC's graphs.
        kin = {graph.id: graph.case.needs or graph.case_name for graph in self._graphs}
        scope = None if self._options.full else Scope({*nearest}, kin, has_met_edit)
        return Rounds([graph.id for graph in self._order], self._settings.backends, edited, scope)

    def shapes(self, names: Collection[str]) -> Shapes:
        return shapes_of([graph for graph in self._graphs if graph.id in names], self._settings)

    def trace_ahead(self, due: Round) -> None:
        if due.is_first:
            self._confirmer.trace_ahead(self._named(due), self._warmed_up(due), self._time_limits(due))

    def choose(self, due: Round) -> Choice:
        self._warmed_up(due)
        return choose(
            self._difference, self._named(due), due.backends, self._tracer, self._ops, self._time_limits(due)
        )

    def confirm(self, choice: Choice, due: Round) -> Plan:
        return self._confirmer.confirm(choice, self._named(due), due.backends, self._time_limits(due))

    def run(self, rows: Mapping[str, list[str]], workers: int, deadline: float) -> None:
        """Those that it lacks."""
        current = self._session
        wanted = {name: {*on, *map(reference_for, on)} for name, on in rows.items()}
        due = {name for name, on in wanted.items() if any((name, b) not in current.recorder.rows for b in on)}
        whole = chain((g for g in self._made if g.id in due), (g.graph() for g in self._order if g.id in due))
        graphs = (replace(graph, only_on=tuple(rows[graph.id])) for graph in whole)
        options = Namespace(**vars(self._options) | {"workers": workers})
        until = None if deadline == math.inf else deadline
        # The progress of both sides is shown as one, from their rows.
        with contextlib.redirect_stderr(io.StringIO()):
            run.run_graphs(current, graphs, len(due), options, until, self._on_row, self._settings.backends)

    def save(self) -> Results:
        recorder = self._session.recorder
        if not self._saved or self._saved[0] != recorder.rows:
            recorder.describe(planned=len(recorder.rows), mistakes=run.mistakes(self._options))
            self._saved = dict(recorder.rows), self._session.save(complete=True)
        return self._saved[1]

    def _warmed_up(self, due: Round) -> list[str]:
        backends = traced_among(due.backends, self._reach)
        for backend in backends:
            self._tracer.warm_up(backend)
        return backends

    def _time_limits(self, due: Round) -> TraceTimeLimits:
        """For one backend."""
        backends = traced_among(due.backends, self._reach)
        return replace(due.time_limits, seconds=due.time_limits.seconds / max(1, len(backends)))

    def _named(self, due: Round) -> list[CaseGraph]:
        """Traces are kept by case file, so the catalog's own order is quicker if all will be traced."""
        wanted, order = set(due.graphs), self._graphs if due.time_limits.seconds == math.inf else self._order
        return [graph for graph in order if graph.id in wanted]


def _serve(connection: Connection) -> None:
    options, folder = connection.recv()
    steps = _Steps(options, folder, on_row=connection.send)
    while True:
        step, arguments = connection.recv()
        try:
            connection.send(getattr(steps, step)(*arguments))
        except UsageError as error:
            connection.send(error)


if __name__ == "__main__":
    with contextlib.suppress(EOFError, ConnectionError):
        _serve(connection_to_parent())
