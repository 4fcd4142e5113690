"""Stands in for the `g++` that MLX and PyTorch call. Standard library only.

One graph can need hundreds of kernels, and starting Python for each takes longer than finding it in the
store. So the stand-in is a shell script, which asks one process that stays.
"""

import atexit
import os
import shlex
import sys
import tempfile
from pathlib import Path

from conformance._data.locations import PACKAGE
from conformance._execution.cache.compiler import compile_library
from conformance._execution.cache.sign_of_life import give_sign_of_life
from conformance._execution.cache.store import Store
from conformance._execution.processes.child import Child
from conformance._execution.processes.commands import run_command

# After a failure the real compiler runs, so that its caller sees its own words and status.
_SCRIPT = """#!/bin/sh
case "$*" in *-shared*.cpp*|*.cpp*-shared*)
  printf '%s\\0' "$PWD" "$@" > {folder}/requests
  read status < {folder}/replies
  [ "$status" = 0 ] && exit
esac
exec {compiler} "$@"
"""


def start(compiler: str, store: Store) -> Path:
    """Returns the folder that holds the stand-in. The process ends with its worker."""
    folder = Path(tempfile.mkdtemp())
    for name in ("requests", "replies"):
        os.mkfifo(folder / name)
    script = _SCRIPT.format(folder=shlex.quote(str(folder)), compiler=shlex.quote(compiler))
    (folder / "g++").write_text(script, encoding="utf-8")
    (folder / "g++").chmod(0o755)
    variables = {**os.environ, "PYTHONPATH": str(PACKAGE.parent)}
    atexit.register(Child(__name__, compiler, str(store.root), str(folder), variables=variables).close)
    return folder


def _serve(compiler: str, store: Store, folder: Path) -> None:
    while True:
        status = 1
        request = (folder / "requests").read_bytes()
        try:
            directory, *words = os.fsdecode(request).split("\0")[:-1]
            os.chdir(directory)
            give_sign_of_life()
            status = compile_library([compiler, *words], store, run_command)[2]
        except OSError as error:
            print(error, file=sys.stderr)
        (folder / "replies").write_text(f"{status}\n", encoding="utf-8")


if __name__ == "__main__":
    _serve(sys.argv[1], Store(Path(sys.argv[2])), Path(sys.argv[3]))
