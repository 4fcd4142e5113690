"""Drains a backlog, in this process or on pytest-xdist workers.

xdist starts the workers, on this host or others. Each runs one pytest item, which asks for graphs over an
execnet channel until none is left. So a worker needs no access to the spool, and the spool may still grow.
"""

import contextlib
import io
import os
import pickle
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any
from unittest import mock

from conformance._data.errors import UsageError, last_line
from conformance._data.row import Row
from conformance._runner.backlog import Backlog
from conformance._runner.working import Assignment, Failed, Plan, Request, work

_PYTEST_OPTIONS = (
    *(f"--config-file={os.devnull}", "--rootdir=.", "--noconftest", "--assert=plain", "-s", "--tb=native"),
    *("--disable-plugin-autoload", "-p", "xdist.plugin", "-p", "conformance._runner.xdist_worker"),
    *(
        f"-pno:{name}"
        for name in ("cacheprovider", "faulthandler", "logging", "warnings", "unraisableexception")
    ),
    "--dist=each",
    # No graph runs in an xdist worker itself, so its death is the machine's doing.
    "--max-worker-restart=0",
)


def drain(backlog: Backlog, plan: Plan, workers: Sequence[str] | int, on_row: Callable[[Row], None]) -> None:
    """`workers` are xdist's specifications, such as "popen", or a number of threads of this process."""
    controller = _Controller(backlog, plan, on_row)

    def work_here(number: int) -> None:
        work(plan, partial(controller.answer, f"thread {number}"))

    if not isinstance(workers, int):
        _run_on_xdist(controller, workers)
    elif workers > 1:
        with ThreadPoolExecutor(workers) as threads:
            list(threads.map(work_here, range(workers)))
    else:
        work_here(0)
    if controller.troubles:
        raise UsageError(controller.troubles[0])


class _Controller:
    def __init__(self, backlog: Backlog, plan: Plan, on_row: Callable[[Row], None]) -> None:
        self._backlog, self._plan, self._on_row = backlog, plan, on_row
        self._turn = threading.Lock()
        # What went wrong in the harness itself, as opposed to a backend.
        self.troubles: list[str] = []
        self.was_interrupted = False

    def answer(self, worker: str, request: Request) -> Assignment | None:
        """A worker hands in the rows of its last graph, and gets its next."""
        if isinstance(request, Failed):
            self.troubles.append(request.message)
            return None
        with self._turn:
            for row in request:
                self._on_row(row)
        job = None if self.troubles else self._backlog.take(worker)
        return Assignment(job.entry.read_bytes(), job.backends) if job else None

    def pytest_configure_node(self, node: Any) -> None:
        channel = node.gateway.newchannel()

        def reply(message: bytes) -> None:
            try:
                assignment = self.answer(node.gateway.id, pickle.loads(message))
            except BaseException as error:  # execnet would swallow it, and the worker would wait for ever
                assignment = None
                self.troubles.append(Failed.of(error).message)
            with contextlib.suppress(OSError):
                channel.send(pickle.dumps(assignment))

        channel.setcallback(reply)
        node.workerinput |= {"conformance_channel": channel, "conformance_plan": pickle.dumps(self._plan)}

    def pytest_keyboard_interrupt(self) -> None:
        """xdist also stops in this way after a trouble. What workers report from now on comes of stopping."""
        self.was_interrupted = not self.troubles

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed and not self.troubles:
            self.troubles.append(report.longreprtext)

    def pytest_testnodedown(self, node: Any, error: object) -> None:
        if error and error != "keyboard-interrupt":
            self.troubles.append(f"the xdist worker {node.gateway.id} was lost: {last_line(str(error))}")


def _run_on_xdist(controller: _Controller, workers: Sequence[str]) -> None:
    """Cut off from the pytest settings of whatever project it is started in."""
    import pytest

    output = io.StringIO()
    with (
        mock.patch.dict(os.environ, {"PYTEST_ADDOPTS": "", "PYTEST_PLUGINS": ""}),
        contextlib.redirect_stdout(output),
    ):
        status = pytest.main([*_PYTEST_OPTIONS, *(f"--tx={spec}" for spec in workers)], plugins=[controller])
    if controller.was_interrupted:
        raise KeyboardInterrupt
    if status != pytest.ExitCode.OK:
        controller.troubles.append(last_line(output.getvalue()) or "xdist did not start")
