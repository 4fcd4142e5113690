"""Runs the script of each folder given, in a fork of one process that has imported the libraries."""

import contextlib
import gc
import os
import signal
import sys
from importlib import import_module
from pathlib import Path

from conformance._ledger import script_host

STATUS = "status"
SECONDS_PER_SCRIPT = 180


def warm_up() -> None:
    """JAX is only imported and MLX not at all, since a fork hangs once either has run."""
    script_host.prepare()
    import numba

    for module in ("pytensor.tensor", "pytensor.link.c.cvm", "pytensor.link.numba.dispatch", "jax.scipy"):
        with contextlib.suppress(ImportError):  # the scripts that need it will tell
            import_module(module)
    numba.njit(lambda: 0)()
    gc.freeze()


def run_in_a_fork(folder: Path) -> None:
    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        (folder / STATUS).write_text("null" if status == -signal.SIGALRM else str(status), encoding="utf-8")
        return
    status = 1
    try:
        output = os.open(folder / script_host.OUTPUT, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o644)
        os.dup2(output, 1)
        os.dup2(output, 2)
        signal.alarm(SECONDS_PER_SCRIPT)
        status = script_host.run_in(folder)
    except SystemExit as leaving:
        status = int(bool(leaving.code))
    finally:
        os._exit(status)


if __name__ == "__main__":
    folders = list(map(Path, sys.argv[1:]))
    warm_up()
    for folder in folders:
        run_in_a_fork(folder)
