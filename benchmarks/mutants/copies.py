"""Two copies of the PyTensor under test: one sound, and one that takes each fault in turn."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.mutants.drawing import Mutant
from conformance._data.errors import UsageError
from conformance._execution.cache.fingerprint import pytensor_folder
from conformance._execution.cache.store import Store, default_location
from conformance._history.changed.checkout import Checkout, files_in, write_copy
from conformance._history.changed.source import Source


class Copies:
    def __init__(self, checkout: Path | None, scratch: Path) -> None:
        if checkout and not (checkout / "pytensor").is_dir():
            raise UsageError(f"{checkout} is no checkout of PyTensor: it has no folder `pytensor`")
        files = Checkout.at(checkout / "pytensor", "HEAD").new if checkout else files_in(pytensor_folder())
        self.source, self.sound, self.mutated = Source(files), scratch / "sound", scratch / "mutated"
        self.has_tests = bool(checkout and (checkout / "tests").is_dir())
        for folder in (self.sound, self.mutated):
            write_copy(files, folder / "pytensor", Store(default_location()))
            if checkout and self.has_tests:
                shutil.copytree(checkout / "tests", folder / "tests")
                for name in ("conftest.py", "pyproject.toml"):
                    shutil.copy(checkout / name, folder)

    @contextmanager
    def having(self, mutant: Mutant) -> Iterator[None]:
        path = self.mutated / "pytensor" / mutant.path
        path.write_bytes(mutant.text)
        try:
            yield
        finally:
            path.write_bytes(mutant.sound)

    def imports(self, mutant: Mutant) -> bool:
        """While it has the mutant."""
        module = ".".join(["pytensor", *Path(mutant.path).with_suffix("").parts])
        command = [sys.executable, "-c", f"import {module}"]
        return not subprocess.run(command, cwd=self.mutated, capture_output=True).returncode
