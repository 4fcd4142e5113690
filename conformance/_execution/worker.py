"""The inside of a worker process: runs generators for its parent and sends back what they yield."""

import gc
import os
import pkgutil
import resource
import sys
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path

from conformance._data.errors import UsageError
from conformance._execution import current_rewrite
from conformance._execution.adapters.registry import backend_named
from conformance._execution.cache import fingerprint
from conformance._execution.cache.c_modules import attach_c
from conformance._execution.cache.store import Store, default_location
from conformance._execution.cache.uses import USES
from conformance._execution.processes.child import connection_to_parent


def serve(connection: Connection, backend: str) -> None:
    try:
        _start(backend, lambda running: connection.send(("compiling", running)))
        connection.send(("ready", fingerprint.imported_pytensor()))
        while True:
            task, arguments = connection.recv()
            _forget_output()
            USES.begin_task()
            for item in pkgutil.resolve_name(task)(*arguments):
                connection.send(("item", item))
            connection.send(("used", USES.so_far()))
            connection.send(("done", _peak_memory()))
    except EOFError:
        return
    except UsageError as error:
        connection.send(("broken", str(error)))
    except Exception:
        connection.send(("broken", traceback.format_exc()))


def _start(backend: str, compiling: Callable[[bool], None]) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    current_rewrite.answer_when_asked(Path(os.environ[current_rewrite.FILE_VARIABLE]))
    store = Store(default_location())
    USES.watch(store)
    attach_c(store, compiling)
    backend_named(backend).attach_cache(store, compiling)
    backend_named(backend).prepare()
    # Compiling allocates heavily, and each full collection would walk every imported module again.
    gc.freeze()
    gc.set_threshold(20_000, 20, 50)


def _forget_output() -> None:
    """A crash report quotes the last line of output, which must not be an earlier graph's."""
    os.ftruncate(2, 0)
    os.lseek(2, 0, os.SEEK_SET)


def _peak_memory() -> int:
    if sys.platform == "darwin":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    # On Linux `ru_maxrss` starts at the size of the parent, which hides what a smaller worker gains.
    fields = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(fields["VmHWM"].split()[0]) * 1024


if __name__ == "__main__":
    serve(connection_to_parent(), sys.argv[1])
