"""Gathers the rows from pytest's reports, and has the last word on the exit status."""

import shlex
from typing import Any

import msgspec
import pytest

from conformance._data.errors import UsageError
from conformance._data.results import Results, Run
from conformance._data.row import Row
from conformance._fronts.examination.recorder import Recorder
from conformance._fronts.plugin.state import state_of
from conformance._reports.explanation import run_warnings

_RECORDING = pytest.StashKey["Recording"]()


class Recording:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder, self._lost_rows = recorder, False
        self._results: Results | None = None

    def take(self, report: Any) -> None:
        rows = msgspec.json.decode(report.conformance_rows, type=list[Row])
        self._lost_rows |= not rows
        for row in rows:
            self._recorder.add(row)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        stopped = exitstatus == pytest.ExitCode.INTERRUPTED or session.shouldfail or session.shouldstop
        self._results = self._recorder.save(complete=not (stopped or self._lost_rows))
        self._recorder.close()
        state_of(session.config).plan.settings.store().prune()
        if exitstatus == pytest.ExitCode.OK:
            session.exitstatus = self._results.conclusion.exit_status

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._results is None:
            return
        lines = run_warnings(self._results)
        if not terminalreporter.stats.get("failed"):
            # The reference is judged even where its own item was deselected.
            lines += [
                f"{r.case} on {r.backend}: {r.status}: {r.message}" for r in self._results.results if r.is_new
            ]
        if self._recorder.out:
            lines.append(f"Report: {self._recorder.out / 'index.html'}")
        for line in lines:
            terminalreporter.write_line(f"conformance: {line}")


def recording(config: pytest.Config) -> Recording:
    if _RECORDING not in config.stash:
        out = config.getoption("conformance_out")
        run = Run(command=shlex.join(["pytest", *config.invocation_params.args]))
        try:
            recorder = Recorder(state_of(config).plan, out and config.invocation_params.dir / out, run)
            recorder.begin()
        except UsageError as error:
            pytest.exit(str(error), returncode=2)
        config.stash[_RECORDING] = Recording(recorder)
        config.pluginmanager.register(config.stash[_RECORDING])
    return config.stash[_RECORDING]
