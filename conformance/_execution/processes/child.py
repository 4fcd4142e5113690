"""A Python process of this package's. It and all that it starts end when its parent does."""

import os
import subprocess
import sys
from collections.abc import Mapping
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path

# Waits for its input to close, which happens however this process ends, even by SIGKILL.
_CLEAN_UP = 'read _; kill -s KILL -- "-$1"; [ -z "$2" ] || rm -rf "$2"'


class Child:
    def __init__(
        self,
        module: str,
        *arguments: str,
        variables: Mapping[str, str],
        output: Path | None = None,
        folder: Path | None = None,
        scratch: Path | None = None,
    ) -> None:
        """It runs in `folder`, and `scratch` is removed after it. Without `output`, only its errors show."""
        self.connection, theirs = Pipe()
        with theirs, (output or Path(os.devnull)).open("wb") as file:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", module, *arguments, str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file if output else None,
                pass_fds=[theirs.fileno()],
                env=variables,
                cwd=folder,
                start_new_session=True,
            )
        self._cleaner = subprocess.Popen(
            ["/bin/sh", "-c", _CLEAN_UP, "sh", str(self._process.pid), str(scratch or "")],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    def wait(self, seconds: float | None = None) -> int | None:
        """Its exit status, negative for a signal; None if it still runs."""
        try:
            return self._process.wait(seconds)
        except subprocess.TimeoutExpired:
            return None

    def signal(self, number: int) -> None:
        self._process.send_signal(number)

    def close(self) -> None:
        """Safe from another thread than the one that is waiting for it."""
        assert self._cleaner.stdin is not None
        self._cleaner.stdin.close()
        self._cleaner.wait()
        self._process.wait()


def connection_to_parent() -> Connection:
    """Called once, in the child. It takes the descriptor off `sys.argv`."""
    descriptor = int(sys.argv.pop())
    os.set_inheritable(descriptor, False)
    return Connection(descriptor)
