"""The controller's side of a run: gathers rows from reports, and has the last word on the exit status."""

import shlex
from collections.abc import Callable
from typing import Any

import msgspec
import pytest

from conformance._errors import UsageError
from conformance._pytest.state import state_of
from conformance._recorder import Recorder
from conformance._reports.explanation import run_warnings
from conformance._reports.results import Results, Row, Run

RECORDING = pytest.StashKey["Recording"]()


class Recording:
    def __init__(self, recorder: Recorder, on_row: Callable[[], None] = lambda: None) -> None:
        self.recorder, self._on_row = recorder, on_row
        # What went wrong in the harness itself, as opposed to a backend.
        self.troubles: list[str] = []

    def take(self, report: Any) -> None:
        rows = msgspec.json.decode(report.conformance_rows, type=list[Row])
        if not rows:
            self.troubles.append(report.longreprtext)
        for row in rows:
            self.recorder.add(row)
        self._on_row()


class _PlainPytest(Recording):
    """Under `pytest` itself, where no command line finishes the run."""

    _results: Results | None = None

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        stopped = exitstatus == pytest.ExitCode.INTERRUPTED or session.shouldfail or session.shouldstop
        self._results = self.recorder.save(complete=not (stopped or self.troubles))
        state_of(session.config).settings.store().prune()
        if exitstatus == pytest.ExitCode.OK:
            session.exitstatus = self._results.exit_status

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._results is None:
            return
        lines = run_warnings(self._results)
        if not terminalreporter.stats.get("failed"):
            # The reference is judged even where its own item was deselected.
            lines += [
                f"{r.case} on {r.backend}: {r.status}: {r.message}" for r in self._results.results if r.is_new
            ]
        if self.recorder.out:
            lines.append(f"Report: {self.recorder.out / 'index.html'}")
        for line in lines:
            terminalreporter.write_line(f"conformance: {line}")


def recording(config: pytest.Config) -> Recording:
    if RECORDING not in config.stash:
        out = config.getoption("conformance_out")
        run = Run(command=shlex.join(["pytest", *config.invocation_params.args]))
        try:
            recorder = Recorder(state_of(config).settings, out and config.invocation_params.dir / out, run)
            recorder.begin()
        except UsageError as error:
            pytest.exit(str(error), returncode=2)
        config.stash[RECORDING] = _PlainPytest(recorder)
        config.pluginmanager.register(config.stash[RECORDING])
    return config.stash[RECORDING]
