"""The process in which a user's program runs, as `python` would run it, while its functions are recorded."""

import os
import pickle
import runpy
import sys
import threading
import time
import traceback
import uuid
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import wrapt

from conformance._data.errors import first_line
from conformance._data.files import write_whole
from conformance._execution import current_rewrite
from conformance._execution.processes.child import connection_to_parent
from conformance._execution.processes.spool import Spool
from conformance._sources.capture.notebooks import Notebook
from conformance._sources.capture.records import RUN_VARIABLE, Activity, Ended, Instructions, Record

_FOLDER_VARIABLE = "PYTENSOR_CONFORMANCE_WATCHED"


class _Host:
    def __init__(self, connection: Connection | None, process: int, first_script: str | None = None) -> None:
        """`process` is the program's first, which alone has a connection. It runs `first_script`."""
        self._connection, self._lock = connection, threading.Lock()
        self._process, self._last_sign = process, 0.0
        self._first_script = first_script
        self._script: str | None = None
        self._functions: Any = None
        self._notebook: Notebook | None = None

    def send(self, kind: str, content: Any) -> None:
        # A forked child must not write into its parent's messages.
        if self._connection and os.getpid() == self._process:
            with self._lock:
                self._connection.send((kind, content))

    def run(
        self, kind: str, target: str, arguments: list[str], records: Spool[Record], instructions: Instructions
    ) -> None:
        _pass_on_to_children(records, target, instructions)
        # Only once the program imports PyTensor, so that flags which it sets beforehand take effect.
        wrapt.register_post_import_hook(lambda _: self.watch(records, instructions), "pytensor")
        records.append(Ended(self._run(kind, target, arguments)))
        sys.stdout.flush()
        if self._functions:
            self._functions.finish()

    def _run(self, kind: str, target: str, arguments: list[str]) -> str | None:
        """Returns what went wrong, if anything did."""
        sys.argv = [target, *arguments]
        try:
            if kind == "module":
                sys.path.insert(0, str(Path.cwd()))
                runpy.run_module(target, run_name="__main__", alter_sys=True)
            elif target.endswith(".ipynb"):
                # Jupyter runs a notebook in its own folder.
                self._notebook = Notebook(Path(target).absolute())
                os.chdir(Path(target).absolute().parent)
                sys.path.insert(0, str(Path.cwd()))
                return self._notebook.run()
            else:
                sys.path.insert(0, str(Path(target).resolve().parent))
                self._script = target
                runpy.run_path(target, run_name="__main__")
        except SystemExit as leaving:
            return f"exited with status {leaving.code}" if leaving.code else None
        except BaseException as error:
            traceback.print_exc()
            lines = [
                f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == self._main_file()
            ]
            line = lines[-1] if lines else getattr(error, "lineno", None)
            return f"raised {first_line(error)}" + (f" (line {line})" if line else "")
        finally:
            for thread in threading.enumerate():
                if not thread.daemon and thread is not threading.current_thread():
                    thread.join(timeout=5)
        return None

    def watch(self, records: Spool[Record], instructions: Instructions) -> None:
        from conformance._execution.adapters.registry import STANDARD, backend_named
        from conformance._execution.cache.c_modules import attach_c
        from conformance._execution.cache.fingerprint import imported_pytensor
        from conformance._execution.cache.store import Store, default_location
        from conformance._sources.capture.derivations import Derivations
        from conformance._sources.capture.functions import Functions
        from conformance._sources.capture.judging import Judging
        from conformance._sources.capture.recording import Recording

        def compiling(running: bool) -> None:
            self.send("compiling", running)

        def listen(adapter: Any, _: object) -> None:
            adapter.report_compiling(compiling)

        self.send("imported", imported_pytensor())
        attach_c(Store(default_location()), compiling)
        for adapter in (backend_named(name) for name in STANDARD if STANDARD[name].requires):
            wrapt.register_post_import_hook(partial(listen, adapter), adapter.requires[0])
        recording = Recording(self._line_in, records, Activity(records.folder / "activity", self._process))
        derivations = Derivations(recording)
        judging = Judging(recording, instructions, partial(self.send, "item"))
        self._functions = Functions(recording, derivations, judging, self._alive)
        derivations.install()
        self._functions.install(instructions.plugin)

    def _line_in(self, frame: Any) -> str | None:
        if self._notebook:
            return self._notebook.line_in(frame)
        own = frame.f_code.co_filename in (self._first_script, self._main_file())
        return f"{Path(frame.f_code.co_filename).name}:{frame.f_lineno}" if own else None

    def _main_file(self) -> str | None:
        main = getattr(sys.modules["__main__"], "__file__", None)
        self._script = self._script or (main if main != __file__ else None)
        return self._script

    def _alive(self) -> None:
        if time.monotonic() - self._last_sign > 0.5:
            self._last_sign = time.monotonic()
            self.send("compiling", False)


def _pass_on_to_children(records: Spool[Record], script: str, instructions: Instructions) -> None:
    """A forked child inherits the hooks. Any other gets them from `startup/sitecustomize.py`."""
    write_whole(records.folder / "watched", pickle.dumps((os.getpid(), script, instructions)))
    os.environ[_FOLDER_VARIABLE] = str(records.folder)
    os.environ[RUN_VARIABLE] = uuid.uuid4().hex
    os.environ["PYTENSOR_CONFORMANCE_PYTHON"] = sys.implementation.cache_tag
    os.environ["PYTHONPATH"] = f"{Path(__file__).with_name('startup')}{os.pathsep}{os.environ['PYTHONPATH']}"


def watch_child(_: object) -> None:
    folder = Path(os.environ[_FOLDER_VARIABLE])
    process, script, instructions = pickle.loads((folder / "watched").read_bytes())
    _Host(None, process, script).watch(Spool(folder), instructions)


def _serve(connection: Connection) -> None:
    host = _Host(connection, os.getpid())
    current_rewrite.answer_when_asked(Path(os.environ[current_rewrite.FILE_VARIABLE]))
    host.send("ready", None)
    kind, arguments = connection.recv()
    host.run(kind, *arguments)
    sys.stdout.flush()
    host.send("done", 0)


if __name__ == "__main__":
    _serve(connection_to_parent())
