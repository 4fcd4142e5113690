"""Runs an entry's script, and tells its fault from any other failure."""

import json
import os
import re
import signal
import sys
import tempfile
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec

from conformance._data.causes import Shown
from conformance._data.locations import LEDGER
from conformance._data.observation import FailedRewrite, Failure
from conformance._data.results import Environment
from conformance._execution.cache.fingerprint import pytensor_folder, version_of
from conformance._execution.process import search_path
from conformance._execution.processes.child import Child
from conformance._execution.quiet import rewrites_failing_in
from conformance._ledger import script_host
from conformance._ledger.format import PYMC, Entry

RECORD = LEDGER / "outputs.json"
# It covers a cold compile.
SECONDS_PER_SCRIPT = 600.0
Showing = Literal["fault", "passes", "other_failure"]


@dataclass(frozen=True)
class Ending:
    # Negative for a signal; None where it was stopped for taking too long.
    status: int | None
    output: str
    exception: str = ""
    # What raised: the script's own check, a slip such as a missing function, or code that it calls.
    origin: Literal["own_check", "slip", "library"] | None = None

    @classmethod
    def read(cls, folder: Path, status: int | None) -> "Ending":
        record = folder / script_host.ENDING
        output = (folder / script_host.OUTPUT).read_text(encoding="utf-8", errors="replace")
        return cls(status, output, **json.loads(record.read_bytes()) if record.exists() else {})

    @property
    def how(self) -> str:
        if self.status is None:
            return "does not end"
        if self.status < 0:
            return f"is killed by {signal.Signals(-self.status).name}"
        return f"exits with status {self.status}"

    @property
    def summary(self) -> str:
        return f"raises {' '.join(self.exception.split())[:200]}" if self.exception else self.how

    def shows(self, entry: Entry) -> Showing:
        statuses = {status for symptom in entry.symptom for status in symptom.statuses}
        if self.status == 0:
            return "passes"
        if self.origin == "library":
            # A script has PyTensor raise what a run would only find in its log.
            failure, rewrites = (
                Failure("raised", self.exception),
                rewrites_failing_in(self.output.splitlines()),
            )
            messages = [self.exception, *(FailedRewrite(name, failure).message for name in rewrites)]
            patterns = [symptom.message for symptom in entry.symptom if "error" in symptom.statuses]
            listed = any(re.search(pattern, message) for pattern in patterns for message in messages)
        elif self.origin:
            listed = self.origin == "own_check"
        else:
            listed = entry.undefined or ("timeout" if self.status is None else "crash") in statuses
        return "fault" if listed else "other_failure"


def shown_by(ending: Ending, entry: Entry, environment: Environment) -> Shown:
    libraries = [environment.libraries.get(backend) for backend in entry.backends]
    names = dict.fromkeys(
        ["pytensor", *[PYMC] * entry.needs.startswith(PYMC), entry.needs, *libraries, "numpy", "scipy"]
    )
    versions = [
        f"{name} {version}"
        for name in names
        if name and (version := environment.packages.get(name) or version_of(name))
    ]
    versions.append(f"Python {environment.python} on {environment.platform}")
    versions += [f"config.{name} = {value}" for name, value in environment.settings.items()]
    return Shown(ending.output, ending.how, versions)


def recorded() -> dict[str, Shown]:
    """By shipped cause. `nox -s reproducers -- --write` records them."""
    return msgspec.json.decode(RECORD.read_bytes(), type=dict[str, Shown])


def variables_for(scratch: Path) -> dict[str, str]:
    """PyTensor's own caches would keep a fault alive after its fix."""
    flags = f"base_compiledir='{scratch}',compiledir='{scratch / 'compiled'}',numba__cache=False"
    return {
        "PYTENSOR_FLAGS": ",".join(filter(None, [os.environ.get("PYTENSOR_FLAGS"), flags])),
        "PYTHONUNBUFFERED": "1",
        "PYTHONIOENCODING": "utf-8",
        "NO_COLOR": "1",
    }


def run_script(source: str, seconds: float = SECONDS_PER_SCRIPT) -> Ending:
    """On the PyTensor under test. Paths in the output start at their package, as on any machine."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder, path = Path(name), search_path()
        (folder / script_host.SCRIPT).write_text(source, encoding="utf-8")
        variables = {**os.environ, **variables_for(folder), "PYTHONPATH": os.pathsep.join(path)}
        output, module = folder / script_host.OUTPUT, script_host.__name__
        with closing(Child(module, name, variables=variables, output=output, folder=folder)) as child:
            status = child.wait(seconds)
        ending = Ending.read(folder, status)
    return Ending(
        status,
        without_folders(ending.output, [name, tempfile.gettempdir(), sys.base_prefix, *path]),
        ending.exception,
        ending.origin,
    )


def without_folders(text: str, folders: list[str]) -> str:
    roots = sorted({*folders, str(pytensor_folder().parent)} - {os.sep}, key=len, reverse=True)
    return re.sub("|".join(re.escape(root + os.sep) for root in roots), "", text)
