"""Collects the rows of a run as they come, so that they outlive an interruption."""

import contextlib
import time
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec
from filelock import FileLock, Timeout
from msgspec.structs import replace

from conformance._data.errors import UsageError
from conformance._data.files import discard, write_whole
from conformance._data.graph import Graph
from conformance._data.results import FORMAT, Results, Run
from conformance._data.row import Row
from conformance._execution.adapters.registry import STANDARD, why_absent
from conformance._execution.processes.spool import Spool
from conformance._fronts.examination.examining import Examination
from conformance._ledger.caveats import caveats
from conformance._pymc.display import foreword_of
from conformance._reports import html, sharing, storage
from conformance._reports.explanation import explain

# One line that says what is being run, then one row a line. It is removed when the run completes.
_JOURNAL = "journal.jsonl"


class Recorder:
    def __init__(self, plan: Examination, out: Path | None, run: Run) -> None:
        self.out, self._backends, self.environment = out, plan.settings.backends, plan.settings.environment
        self.ledger, self._started = plan.ledger(), time.monotonic()
        self.rows: dict[tuple[str, str], Row] = {}
        self.run = replace(
            run,
            started=datetime.now(UTC).isoformat(timespec="seconds"),
            absent=[name for name in STANDARD if why_absent(name)],
        )
        self._lock: FileLock | None = None
        self._has_users_data = plan.has_users_data
        # In full, the rows from which the user's data was taken out.
        self._with_data: list[str] = []

    @property
    def spool(self) -> Spool[Graph]:
        assert self.out is not None
        return Spool(self.out / ".spool")

    def begin(self, identity: str = "", resume: bool = False) -> None:
        """`identity` is a digest of all that the rows depend on; rows of another are not resumed."""
        if self.out is None:
            return
        self._lock = _locked(self.out)
        if resume:
            self._reload(self.out / _JOURNAL, identity)
        else:
            self.spool.clear()
        rows = b"".join(msgspec.json.encode(row) + b"\n" for row in self.rows.values())
        # Even a kill must not leave an earlier run's results looking like this one's.
        self.save(complete=False)
        write_whole(self.out / _JOURNAL, f"{identity}\n".encode() + rows)

    def describe(self, **facts: Any) -> None:
        """Sets fields of the `Run`."""
        self.run = replace(self.run, **facts)

    def add(self, row: Row) -> None:
        if (row.case, row.backend) in self.rows:
            return
        whole, row = row, sharing.without_data(row) if self._has_users_data else row
        self.rows[row.case, row.backend] = row
        if self.out is None:
            return
        if row.findings and (in_full := explain(whole)) != explain(row):
            self._with_data.append(in_full)
        for name, text in ((row.reproducer, whole.reproducer_source), (row.case_file, row.case_source)):
            if name and text:
                write_whole(self.out / name, text.encode())
        with contextlib.suppress(OSError), (self.out / _JOURNAL).open("ab") as journal:
            journal.write(msgspec.json.encode(row) + b"\n")

    def save(self, complete: bool) -> Results:
        order = {backend: n for n, backend in enumerate(self._backends)}
        rows = sorted(
            self.rows.values(), key=lambda row: (row.family, row.case, order.get(row.backend, len(order)))
        )
        environment = replace(
            self.environment, devices={row.backend: row.device for row in rows if row.device}
        )
        run = replace(self.run, complete=complete, seconds=round(time.monotonic() - self._started, 1))
        run = replace(run, notes=[*run.notes, *caveats(self.ledger, self.environment, rows)])
        if self._with_data:
            run = replace(
                run,
                notes=[
                    *run.notes,
                    f"The values of your data are left out here. They are in {sharing.FILE_NAME}.",
                ],
            )
        stale = self.ledger.stale(rows)
        if verified := {verification.id for verification in run.verifications}:
            # The user expects a fix, and one fix may well cure several entries.
            stale = [replace(entry, fails=False) for entry in stale if entry.id not in verified]
        results = Results(FORMAT, environment, rows, run, self.ledger.causes(rows, stale), stale)
        results = replace(results, run=replace(run, unchecked=results.conclusion.unchecked))
        if self.out:
            discard(self.out / html.FILE_NAME)
            discard(self.out / sharing.FILE_NAME)
            storage.write(results, self.out)
            if self._with_data:
                write_whole(
                    self.out / sharing.FILE_NAME,
                    "\n\n".join([sharing.HEADING, *self._with_data, ""]).encode(),
                )
            html.write([results], self.out, [foreword_of(results)])
            # A program's graphs are not kept for resuming, and hold its data.
            if complete or self._has_users_data:
                (self.out / _JOURNAL).unlink(missing_ok=True)
                self.spool.clear()
        return results

    def close(self) -> None:
        if self._lock:
            self._lock.release()

    def _reload(self, journal: Path, identity: str) -> None:
        try:
            first, *lines = journal.read_bytes().split(b"\n")
        except OSError as error:
            raise UsageError(f"{journal.parent} holds no interrupted run to resume") from error
        if first != identity.encode():
            raise UsageError(
                f"cannot resume {journal.parent}: the code, the graphs or the selection changed since"
            )
        for line in lines:
            with contextlib.suppress(msgspec.DecodeError):  # a kill may cut the last line short
                row = msgspec.json.decode(line, type=Row)
                self.rows[row.case, row.backend] = self.ledger.annotate(row)


def _locked(out: Path) -> FileLock:
    lock = FileLock(out / ".lock", blocking=False)
    try:
        out.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise UsageError(f"another run is writing to {out}: wait for it, or give another --out") from None
    except OSError as error:
        raise UsageError(f"cannot write {out}: {error.strerror}") from error
    return lock
