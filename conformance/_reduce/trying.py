"""A reproducer is offered only after it has been seen to fail, and to fail for the right reason."""

import contextlib
import hashlib
import re
import tempfile
from pathlib import Path

from msgspec.structs import replace

from conformance._data.finding import Finding
from conformance._data.observation import Failure
from conformance._data.opinion import Hearing, Judge
from conformance._data.row import Row
from conformance._data.status import REFERENCE, compiled, is_uncompiled
from conformance._execution.adapters.registry import backend_named
from conformance._execution.executor import Executor
from conformance._execution.process import WorkerLost
from conformance._reduce import reproducer
from conformance._reduce.candidate import Candidate
from conformance._reduce.literals import Unwritable


def tried_script(
    executor: Executor, backend: str, candidate: Candidate, finding: Finding, hearing: Hearing
) -> tuple[str, str]:
    """The script, and the error with which it ends. Raises Unwritable if no script shows the fault."""
    if not is_uncompiled(backend):
        return _tried(executor, backend, candidate, finding, hearing)
    # Where Python raises, as on an overflow, generated code may go on to a wrong value.
    if finding.status == "error":
        with contextlib.suppress(Unwritable):
            return _tried(executor, compiled(backend), candidate, finding, hearing)
        finding = replace(finding, status="wrong_value")
    return _tried(executor, compiled(backend), candidate, finding, hearing)


def _tried(
    executor: Executor, backend: str, candidate: Candidate, finding: Finding, hearing: Hearing
) -> tuple[str, str]:
    def script(mode: str, *device_lines: str) -> str:
        return reproducer.script(
            candidate, backend, mode, finding, hearing, executor.flags["floatX"], device_lines
        )

    # Such a script may leave a watchdog or a damaged heap behind.
    harmful = bool(hearing.must_raise) or finding.status == "timeout"
    device_lines = backend_named(backend).device_source(executor.device) if executor.device else []
    source = script(reproducer.mode_source(backend, candidate), *device_lines)
    failure = _failure_of(executor, source, backend, harmful)
    if failure is None:
        raise Unwritable("written as a script, the graph no longer shows the fault")
    if not _fails_as_expected(finding, failure):
        raise Unwritable(f"the script fails in another way ({failure.message.splitlines()[0]})")
    # A script that fails for a slip of its own fails under every mode.
    control = _failure_of(executor, script(reproducer.CONTROL_MODE), REFERENCE, harmful)
    if control and not _python_may_fail_too(backend, hearing, finding, control):
        raise Unwritable(f"the script fails without the backend too ({control.message.splitlines()[0]})")
    return source, failure.message


def script_name(row: Row) -> str:
    stem = re.sub(r"[^A-Za-z0-9]+", "_", f"{row.case}_{row.backend}").strip("_")[-80:]
    mark = hashlib.sha256(f"{row.case} {row.backend}".encode()).hexdigest()[:6]
    return f"reproducers/{stem}_{mark}.py"


def _failure_of(executor: Executor, source: str, backend: str, harmful: bool) -> Failure | None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "reproducer.py")
        path.write_text(source, encoding="utf-8")
        try:
            (failure,) = executor.ask(backend, "conformance._reduce.probes:run_script", str(path))
        except WorkerLost as lost:
            failure = None if lost.failure.exit_status == 0 else lost.failure
    if harmful:
        executor.discard(backend)
    return failure


def _fails_as_expected(finding: Finding, failure: Failure) -> bool:
    if finding.status == "error":
        return failure.exception == finding.exception
    # An unchecked index gives garbage or a crash, as chance has it.
    return failure.kind in ("crash", "timeout") or failure.exception == "AssertionError"


def _python_may_fail_too(backend: str, hearing: Hearing, finding: Finding, failure: Failure) -> bool:
    """The unrewritten graph may share the fault, or need a stabilising rewrite, unless it was the judge."""
    if failure.exception == "AssertionError":
        return Judge.UNREWRITTEN not in (finding.judge, hearing.must_raise and hearing.must_raise.judge)
    return failure.exception == finding.exception and backend_named(backend).beside_reference
