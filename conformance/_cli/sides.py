"""The two sides of `run --changed`. Each is a process with a PyTensor of its own."""

import contextlib
import io
import os
import sys
from argparse import Namespace
from collections.abc import Collection, Mapping
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from conformance._cache.store import LOCATION_VARIABLE, digest
from conformance._catalog.loading import CaseGraph
from conformance._catalog.selection import most_telling_first
from conformance._changed.choosing import Choice, choose
from conformance._changed.confirming import Confirmer, Plan
from conformance._changed.edits import Difference
from conformance._changed.nearest import nearest_graphs
from conformance._changed.spreading import reach_of
from conformance._cli import run
from conformance._cli.session import session
from conformance._model.errors import UsageError, first_line
from conformance._model.row import Row
from conformance._model.status import REFERENCE
from conformance._processes.child import Child, connection_to_parent
from conformance._runner import environment
from conformance._runner.settings import Settings, with_a_device

_MODULE = "conformance._cli.sides"


class Side:
    """From outside. It is asked for the methods of `_Steps` by name."""

    def __init__(self, title: str, folder: Path, cache: Path, options: Namespace) -> None:
        """`folder` holds its `pytensor`."""
        path = os.pathsep.join([str(folder), *(str(Path(entry).absolute()) for entry in sys.path)])
        variables = {**os.environ, "PYTHONPATH": path, LOCATION_VARIABLE: str(cache)}
        self.title, self._child = title, Child(_MODULE, variables=variables)
        self._connection = self._child.connection
        self._connection.send((options, folder))

    def begin(self, step: str, *arguments: Any) -> None:
        with contextlib.suppress(OSError):  # its death shows when the answer is read
            self._connection.send((step, arguments))

    def answer(self) -> Any:
        try:
            answer = self._connection.recv()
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


class _Steps:
    def __init__(self, options: Namespace, folder: Path) -> None:
        self._options, self._folder = Namespace(**{**vars(options), "full": True}), folder
        self._cores = options.workers or environment.default_workers()
        self._rows: list[Row] = []

    def load(self, difference: Difference) -> tuple[int, set[str]]:
        """Returns the cores that may be used, and the names of the Op classes."""
        options, self._difference = self._options, difference
        self._settings = Settings.here(options.backend, options.timeout, device=options.device)
        if Path(self._settings.pytensor.folder).parent != self._folder:
            raise UsageError(f"an import hook insists on the PyTensor in {self._settings.pytensor.folder}")
        from conformance._pytensor import ops

        try:
            classes = ops.class_names()
        except Exception as error:
            raise UsageError(f"PyTensor does not import: {first_line(error)}") from error
        # Importing PyMC would change the traces of all other graphs.
        self._graphs = [graph for graph in run.selected_graphs(options)[1] if not graph.case.topic]
        return self._cores, classes

    def order(self, ops: Collection[str]) -> tuple[list[str], bool]:
        """The most telling graphs first, and whether the edit reaches beyond the JIT backends' folders."""
        self._ops, reach = ops, reach_of(self._difference, ops).reach
        self._confirmer = Confirmer(self._difference, len(self._graphs), self._settings, self._cores, ops)
        self._order = most_telling_first(self._graphs, nearest_graphs(self._difference, reach, ops))
        return [graph.id for graph in self._order], None in reach.backends

    def choose(self, names: Collection[str]) -> Choice:
        return choose(self._difference, self._named(names), self._settings, self._cores, self._ops)

    def confirm(self, choice: Choice, names: Collection[str]) -> Plan:
        return self._confirmer.confirm(choice, self._named(names))

    def run(
        self, rows: Mapping[str, list[str]], workers: int, deadline: float | None, backwards: bool
    ) -> None:
        """Keeps the rows of earlier rounds. Sides that start at opposite ends share what they compile."""
        needed = {REFERENCE, *(backend for on in rows.values() for backend in on)}
        backends = [backend for backend in self._settings.backends if backend in needed]
        narrowed = {
            "backend": backends,
            "workers": workers,
            "device": self._options.device if with_a_device(backends) else None,
        }
        options, done = Namespace(**vars(self._options) | narrowed), {row.case for row in self._rows}
        picked = (
            g.graph() for g in self._order[:: -1 if backwards else 1] if g.id in rows and g.id not in done
        )
        graphs = [replace(graph, only_on=tuple(filter(graph.runs_on, rows[graph.id]))) for graph in picked]
        with session(options) as current, contextlib.ExitStack() as stack:
            recorder = current.recorder
            if not self._options.shows_progress:
                stack.enter_context(contextlib.redirect_stderr(io.StringIO()))

            def work() -> None:
                for row in self._rows:
                    recorder.add(row)
                run.run_graphs(current, graphs, options, deadline)
                recorder.describe(planned=len(recorder.rows))

            planned = len(self._rows) + sum(len({REFERENCE, *(graph.only_on or ())}) for graph in graphs)
            recorder.describe(planned=planned, mistakes=run.mistakes(options))
            current.carry_out(digest(*rows), work)
            self._rows = list(recorder.rows.values())

    def _named(self, names: Collection[str]) -> list[CaseGraph]:
        """In the catalog's own order, since traces are kept by case file."""
        return [graph for graph in self._graphs if graph.id in names]


def _serve(connection: Connection) -> None:
    steps = _Steps(*connection.recv())
    while True:
        step, arguments = connection.recv()
        try:
            connection.send(getattr(steps, step)(*arguments))
        except UsageError as error:
            connection.send(error)


if __name__ == "__main__":
    with contextlib.suppress(EOFError, ConnectionError):
        _serve(connection_to_parent())
