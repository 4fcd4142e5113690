"""Runs pytest for the command line, cut off from the settings of whatever project it is started in."""

import contextlib
import io
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from unittest import mock

import msgspec
import pytest

from conformance._pytest.recording import RECORDING, Recording
from conformance._pytest.scheduling import ByGraph
from conformance._pytest.state import PLAN, Plan


def run_pytest(plan: Plan, files: Sequence[Path], recording: Recording, extra: Sequence[str]) -> None:
    root = os.path.commonpath([file.parent for file in files])
    arguments = [
        *(
            f"--config-file={os.devnull}",
            f"--rootdir={root}",
            "--noconftest",
            "--import-mode=importlib",
            "--assert=plain",
            "-s",
            "--tb=native",
        ),
        *("-p", "conformance._pytest.plugin", "-p", "xdist.plugin", "--conformance-run"),
        "--disable-plugin-autoload",
        # No graph runs in an xdist worker itself, so its death is the machine's doing.
        "--max-worker-restart=0",
        *(
            f"-pno:{name}"
            for name in ("cacheprovider", "faulthandler", "logging", "warnings", "unraisableexception")
        ),
        *(f"--conformance-cases={path}" for path in files),
        *extra,
    ]
    isolated = {"PYTEST_ADDOPTS": "", "PYTEST_PLUGINS": ""}
    output = io.StringIO()
    with mock.patch.dict(os.environ, isolated), contextlib.redirect_stdout(output):
        status = pytest.main(arguments, plugins=[_Driver(plan, recording)])
    if status == pytest.ExitCode.INTERNAL_ERROR:
        recording.troubles.append(output.getvalue())


class _Driver:
    def __init__(self, plan: Plan, recording: Recording) -> None:
        self._plan, self._recording = plan, recording

    def pytest_configure(self, config: pytest.Config) -> None:
        config.stash[PLAN], config.stash[RECORDING] = self._plan, self._recording

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        self._session = session

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._recording.troubles.append(report.longreprtext)

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logreport(self) -> None:
        if self._recording.troubles:
            distributed = self._session.config.pluginmanager.get_plugin("dsession")
            (distributed or self._session).shouldstop = "the harness cannot go on"

    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["conformance_plan"] = msgspec.json.encode(self._plan).decode()

    def pytest_testnodedown(self, node: Any, error: object) -> None:
        if error and error != "keyboard-interrupt":
            last = str(error).strip().rpartition("\n")[2]
            self._recording.troubles.append(f"the xdist worker {node.gateway.id} was lost: {last}")

    def pytest_xdist_make_scheduler(self, config: pytest.Config, log: Any) -> ByGraph:
        return ByGraph(config, log)
