"""Collects the rows of a run as they come, so that they outlive an interruption."""

import contextlib
import time
from datetime import UTC, datetime
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from conformance._backends.registry import STANDARD, why_absent
from conformance._errors import UsageError
from conformance._reports import html
from conformance._reports import results as stored
from conformance._reports.results import Results, Row, Run
from conformance._settings import Settings

# One line that says what is being run, then one row a line. It is removed when the run completes.
_JOURNAL = "journal.jsonl"


class Recorder:
    def __init__(self, settings: Settings, out: Path | None, run: Run) -> None:
        self.run, self.out, self._settings = run, out, settings
        self.ledger = settings.ledger()
        self.rows: dict[tuple[str, str], Row] = {}
        # PyTensor's settings that a checked program chose for itself.
        self.settings_seen: dict[str, str] = {}
        self._started = time.monotonic()
        self._lock: FileLock | None = None
        self._journal = out / _JOURNAL if out else None
        run.started = datetime.now(UTC).isoformat(timespec="seconds")
        run.absent = [name for name in STANDARD if why_absent(name)]

    def begin(self, identity: str = "", resume: bool = False) -> None:
        """`identity` is a digest of all that the rows depend on; rows of another are not resumed."""
        if self.out is None or self._journal is None:
            return
        self._lock = _locked(self.out)
        if resume:
            self._reload(self._journal, identity)
        rows = b"".join(msgspec.json.encode(row) + b"\n" for row in self.rows.values())
        # Even a kill must not leave an earlier run's results looking like this one's.
        self.save(complete=False)
        stored.write_whole(self._journal, f"{identity}\n".encode() + rows)

    def close(self) -> None:
        if self._lock:
            self._lock.release()

    def add(self, row: Row) -> None:
        if (row.case, row.backend) in self.rows:
            return
        self.rows[row.case, row.backend] = self.ledger.annotate(row)
        if self._journal:
            with contextlib.suppress(OSError), self._journal.open("ab") as journal:
                journal.write(msgspec.json.encode(row) + b"\n")

    def save(self, complete: bool) -> Results:
        order = {backend: n for n, backend in enumerate(self._settings.backends)}
        rows = sorted(self.rows.values(), key=lambda row: (row.family, row.case, order.get(row.backend, 0)))
        devices = {row.backend: row.device for row in rows if row.device}
        environment = self._settings.environment()
        environment = msgspec.structs.replace(
            environment, devices=devices, settings=environment.settings | self.settings_seen
        )
        self.run.complete, self.run.seconds = complete, round(time.monotonic() - self._started, 1)
        stale = self.ledger.stale(rows)
        results = Results(stored.FORMAT, environment, rows, self.run, self.ledger.causes(rows, stale), stale)
        if self.out and self._journal:
            stored.write(results, self.out)
            html.write([results], self.out)
            if complete:
                self._journal.unlink(missing_ok=True)
        return results

    def _reload(self, journal: Path, identity: str) -> None:
        try:
            first, *lines = journal.read_bytes().split(b"\n")
        except OSError as error:
            raise UsageError(f"{journal.parent} holds no interrupted run to resume") from error
        if first != identity.encode():
            raise UsageError(
                f"cannot resume {journal.parent}: the code, the cases or the selection changed since"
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
