"""A worker process, seen from outside: it may die, hang or babble at any moment."""

import contextlib
import errno
import os
import shutil
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from conformance._data.errors import UsageError, last_line
from conformance._data.observation import Failure
from conformance._execution import current_rewrite
from conformance._execution.cache.fingerprint import Imported, pytensor_folder
from conformance._execution.cache.sign_of_life import FOLDER_VARIABLE, take_sign_of_life
from conformance._execution.cache.store import LOCATION_VARIABLE
from conformance._execution.processes.child import Child
from conformance._execution.recurrence import Task

# For start-up, for one call of g++ or Numba's compiler, and for work that gives signs of life.
COMPILER_ALLOWANCE = 600.0
_OUTPUT_LIMIT = 2**20
_LEAST_ROOM = 16 * 2**20


def search_path() -> list[str]:
    """This process's, and such that it leads to the PyTensor that this process has imported.

    pytest puts the folder above a package first, and that may be a site-packages with another PyTensor.
    """
    entries, ours = [str(Path(entry).absolute()) for entry in sys.path], pytensor_folder().absolute()
    first = PathFinder.find_spec("pytensor", entries)
    shadowed = first and first.origin and Path(first.origin).parent != ours
    return [str(ours.parent), *entries] if shadowed else entries


def _require_room(folder: Path) -> None:
    if shutil.disk_usage(folder).free < _LEAST_ROOM:
        raise _no_room(folder)


def _no_room(folder: Path) -> UsageError:
    return UsageError(f"no space is left in {folder}, where graphs are compiled: free some, or set TMPDIR")


class WorkerLost(Exception):
    def __init__(self, failure: Failure) -> None:
        self.failure = failure


class Worker:
    def __init__(
        self,
        backend: str,
        cache: Path,
        flags: Mapping[str, str] | None,
        expected: Imported,
        module: str = "conformance._execution.worker",
        variables: Mapping[str, str] | None = None,
    ) -> None:
        """Without `flags`, the process gets the user's own environment: it is to run a program as it is."""
        # True while the timeout is suspended.
        self.timeout_is_suspended: Callable[[], bool] = lambda: False
        self.history: list[Task] = []
        # By its last task.
        self.used = frozenset[str]()
        self._expected = expected
        self.growth = self._first_size = 0
        self._backend, self._ready = backend, False
        _require_room(Path(tempfile.gettempdir()))
        self._scratch = Path(tempfile.mkdtemp(prefix="conformance-"))
        self._child = Child(
            module,
            backend,
            variables={**self._environment(cache, flags), **(variables or {})},
            output=self._scratch / "output",
            scratch=self._scratch,
        )
        self._connection = self._child.connection

    def stream(self, task: str, arguments: tuple[Any, ...], timeout: float) -> Iterator[Any]:
        """Run a generator in the worker. Each item has `timeout` seconds, not counting compilers."""
        if not self._ready:
            self._await_start()
        with contextlib.suppress(OSError):  # a dead worker shows when its answer is read
            self._connection.send((task, arguments))
        allowed = timeout
        take_sign_of_life(self._scratch)
        while True:
            kind, content = self._receive(allowed)
            allowed = max(timeout, COMPILER_ALLOWANCE) if kind == "compiling" and content else timeout
            if kind == "item":
                yield content
            elif kind == "used":
                self.used = content
            elif kind == "imported":
                self._require_same_pytensor(content)
            elif kind == "broken":
                self.rule_out_full_disk(content)
                cause = last_line(content)
                raise RuntimeError(f"the harness failed in its {self._backend} worker: {cause}\n{content}")
            elif kind == "done":
                self._first_size = self._first_size or content
                self.growth = content - self._first_size
                return

    def output(self) -> str:
        """The end of what the process has printed."""
        with contextlib.suppress(OSError), (self._scratch / "output").open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _OUTPUT_LIMIT))
            return file.read().decode(errors="replace")
        return ""

    def stop(self) -> None:
        """Ends the worker and its children. Safe from another thread than the one that is waiting."""
        self._child.close()

    def _await_start(self) -> None:
        try:
            while (message := self._receive(COMPILER_ALLOWANCE))[0] == "compiling":
                pass
        except WorkerLost as lost:
            message = "broken", lost.failure.message
        if message[0] == "broken":
            self.rule_out_full_disk(message[1])
            raise UsageError(f"backend {self._backend} does not start: {last_line(message[1])}")
        if message[1]:
            self._require_same_pytensor(message[1])
        self._ready = True

    def _require_same_pytensor(self, imported: Imported) -> None:
        if imported.source != self._expected.source:
            raise UsageError(
                f"the {self._backend} process imports another PyTensor than the one under test: "
                f"{imported.folder} (source {imported.source}), not {self._expected.folder} "
                f"(source {self._expected.source}). Put the one that you mean first on PYTHONPATH"
            )

    def rule_out_full_disk(self, complaint: str) -> None:
        """A compiler that cannot write its files says nothing about a backend."""
        if any(os.strerror(code) in complaint for code in (errno.ENOSPC, errno.EDQUOT)):
            raise _no_room(self._scratch.parent)
        _require_room(self._scratch.parent)

    def _receive(self, timeout: float) -> tuple[str, Any]:
        started = time.monotonic()
        try:
            while not (answered := self._connection.poll(timeout)):
                # MLX compiles inside a call, kernel by kernel, and the referee runs a sample many times.
                at_work = take_sign_of_life(self._scratch) and time.monotonic() - started < COMPILER_ALLOWANCE
                if not at_work and not self.timeout_is_suspended():
                    break
            if answered:
                return self._connection.recv()
        except (EOFError, OSError):
            raise WorkerLost(self._death()) from None
        raise WorkerLost(Failure("timeout", f"no answer within {timeout:g} s{self._current_rewrite()}"))

    def _current_rewrite(self) -> str:
        answer, deadline = self._scratch / "current_rewrite", time.monotonic() + 0.5
        self._child.signal(current_rewrite.QUESTION)
        while not (answer.exists() and answer.stat().st_size) and time.monotonic() < deadline:
            time.sleep(0.02)
        rewrite = answer.read_text(encoding="utf-8").strip() if answer.exists() else ""
        return f", in the rewrite {rewrite}" if rewrite else ""

    def _death(self) -> Failure:
        if (code := self._child.wait(10)) is None:
            return Failure("crash", "the process closed its connection")
        how = f"was killed by {signal.Signals(-code).name}" if code < 0 else f"exited with status {code}"
        # An emulator has the last word on a crash.
        lines = [line for line in self.output().strip("\0 \n").splitlines() if not line.startswith("qemu: ")]
        last_words = f"; its last output: {lines[-1].strip()[-500:]}" if lines else ""
        return Failure("crash", f"the process {how}{last_words}", exit_status=code)

    def _environment(self, cache: Path, flags: Mapping[str, str] | None) -> dict[str, str]:
        needed = {
            "PYTHONPATH": os.pathsep.join(search_path()),
            LOCATION_VARIABLE: str(cache),
            FOLDER_VARIABLE: str(self._scratch),
            current_rewrite.FILE_VARIABLE: str(self._scratch / "current_rewrite"),
        }
        if flags is None:
            return {**os.environ, **needed}
        ours = {
            **flags,
            "base_compiledir": str(self._scratch),
            "compiledir": str(self._scratch / "compiled"),
            "mode": "Mode",
            "linker": "cvm",
            "optimizer": "o4",
        }
        settings = [
            os.environ.get("PYTENSOR_FLAGS", ""),
            *(f"{key}='{value}'" for key, value in ours.items()),
        ]
        return {
            # The graphs are tiny, and the cores are taken by other workers.
            **dict.fromkeys(
                ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "TORCHINDUCTOR_COMPILE_THREADS"), "1"
            ),
            # xarray imports pyarrow, whose allocator would start a thread and so forbid forking.
            "JE_ARROW_MALLOC_CONF": "background_thread:false",
            **os.environ,
            "PYTENSOR_FLAGS": ",".join(filter(None, settings)),
            # Rewrites iterate over sets of strings; a fixed order keeps runs and cache keys the same.
            "PYTHONHASHSEED": "0",
            "TMPDIR": str(self._scratch),
            **needed,
        }
