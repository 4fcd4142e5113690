"""Runs the harness on other PyTensor releases, and reads manifests of bug scripts."""

import subprocess
import tempfile
from pathlib import Path

import msgspec

from conformance._data.row import Row
from conformance._history.bisect.sandbox import Sandbox
from conformance._reports import storage as stored


class Bug(msgspec.Struct):
    script: str
    backend: str
    symptom: str
    ops: list[str]
    fails_on: list[str]
    passes_on: list[str]
    referee: bool = True

    @property
    def shows_on(self) -> str:
        """A faulty rewrite reaches the reference too."""
        return "cvm" if self.backend == "rewrite" else self.backend


def read_manifest(folder: Path, names: list[str]) -> list[Bug]:
    bugs = msgspec.json.decode((folder / "manifest.json").read_bytes(), type=list[Bug])
    return [bug for bug in bugs if not names or bug.script in names]


class Releases:
    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory()
        self._sandboxes: dict[str, Sandbox] = {}

    def python(self, release: str, *words: str) -> subprocess.CompletedProcess[str]:
        if release not in self._sandboxes:
            folder = Path(tempfile.mkdtemp(dir=self._folder.name))
            self._sandboxes[release] = Sandbox(folder, ["numba", "jax", "mlx"])
            self._sandboxes[release].install(release)
        sandbox = self._sandboxes[release]
        command = [str(sandbox.python), "-P", *words]
        return subprocess.run(
            command, env=sandbox.variables, capture_output=True, text=True, errors="replace"
        )

    def rows(self, release: str, *words: str) -> list[Row]:
        out = tempfile.mkdtemp(dir=self._folder.name)
        done = self.python(release, "-m", "conformance", *words, "--no-known", f"--out={out}")
        if not Path(out, stored.FILE_NAME).exists() or not (results := stored.read(Path(out))).run.complete:
            raise RuntimeError(f"{' '.join(words)} did not finish on {release}:\n{done.stderr}")
        return results.results

    def close(self) -> None:
        self._folder.cleanup()
