"""Stands in for the `g++` that MLX and PyTorch call. Standard library only.

One graph can need hundreds of kernels, and starting Python for each takes longer than finding it in the
store. So the stand-in is a shell script, which asks one process that stays.
"""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from conformance._cache.compiler import Completed, compile_library
from conformance._cache.sign_of_life import give_sign_of_life
from conformance._cache.store import Store
from conformance._model.locations import PACKAGE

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
    """Returns the folder that holds the stand-in. The process ends with its worker's process group."""
    folder = Path(tempfile.mkdtemp())
    for name in ("requests", "replies"):
        os.mkfifo(folder / name)
    script = _SCRIPT.format(folder=shlex.quote(str(folder)), compiler=shlex.quote(compiler))
    (folder / "g++").write_text(script, encoding="utf-8")
    (folder / "g++").chmod(0o755)
    subprocess.Popen(
        [sys.executable, "-S", "-P", "-m", __name__, compiler, str(store.root), str(folder)],
        env={**os.environ, "PYTHONPATH": str(PACKAGE.parent)},
    )
    return folder


def _serve(compiler: str, store: Store, folder: Path) -> None:
    while True:
        status = 1
        request = (folder / "requests").read_bytes()
        try:
            directory, *words = os.fsdecode(request).split("\0")[:-1]
            os.chdir(directory)
            give_sign_of_life()
            status = compile_library([compiler, *words], store, _run)[2]
        except OSError as error:
            print(error, file=sys.stderr)
        (folder / "replies").write_text(f"{status}\n", encoding="utf-8")


def _run(command: list[str]) -> Completed:
    done = subprocess.run(command, capture_output=True)
    return done.stdout, done.stderr, done.returncode


if __name__ == "__main__":
    _serve(sys.argv[1], Store(Path(sys.argv[2])), Path(sys.argv[3]))
