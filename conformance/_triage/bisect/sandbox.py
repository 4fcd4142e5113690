"""A throwaway environment that holds one PyTensor release at a time, and this harness."""

import os
import subprocess
import sys
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.version import Version
from uv import find_uv_bin

from conformance._cache.fingerprint import version_of
from conformance._model.errors import UsageError
from conformance._model.locations import PACKAGE


class Unusable(Exception):
    """This release cannot be judged; the message says why."""


class Sandbox:
    def __init__(self, folder: Path, backends: Sequence[str], extra: Sequence[str] = ()) -> None:
        self._folder, self._requirements = folder, [*_requirements(backends), *extra]
        self.python = folder / "env" / "bin" / "python"
        # The harness is lent, not installed: it may have come from a clone, a wheel or a git URL.
        (folder / "harness").mkdir()
        (folder / "harness" / PACKAGE.name).symlink_to(PACKAGE)
        self.variables = {**os.environ, "PYTHONPATH": str(folder / "harness"), "PYTHONDONTWRITEBYTECODE": ""}
        try:
            self._uv("venv", "--no-project", "--python", sys.executable, str(folder / "env"))
        except Unusable as reason:
            raise UsageError(f"uv cannot make an environment: {reason}") from reason

    def releases(self, oldest: Version, newest: Version) -> list[str]:
        """In order, with both ends. Asked of uv's resolver, which knows the user's package index."""
        found = [str(newest)]
        while True:
            wanted = f"pytensor>{oldest},<{found[-1]}"
            options = ("--no-deps", "--no-header", "--no-annotate", "--prerelease=disallow")
            try:
                pin = self._uv("pip", "compile", "-", *options, "--python", str(self.python), text=wanted)
            except Unusable as reason:
                if "No solution found" not in str(reason):
                    raise UsageError(f"cannot list PyTensor's releases: {reason}") from reason
                return [str(oldest), *reversed(found)]
            found.append(pin.strip().partition("==")[2])

    def install(self, release: str) -> None:
        wanted = [f"pytensor=={release}", *self._requirements]
        try:
            self._uv("pip", "install", "--exact", "--upgrade", "--python", str(self.python), "--", *wanted)
        except Unusable as reason:
            raise Unusable(f"it cannot be installed: {reason}") from reason

    def _uv(self, *words: str, text: str = "") -> str:
        done = subprocess.run(
            [find_uv_bin(), "--color=never", *words],
            input=text,
            capture_output=True,
            text=True,
            cwd=self._folder,
        )
        if done.returncode:
            raise Unusable(" ".join(done.stderr.split())[:400])
        return done.stdout


def _requirements(backends: Sequence[str]) -> list[str]:
    """Ours, with the backend's library held at the user's version so that only PyTensor varies."""
    wanted = []
    for requirement in map(Requirement, metadata.requires("pytensor-conformance") or ()):
        marker, requirement.marker = requirement.marker, None
        if marker and not any(marker.evaluate({"extra": backend}) for backend in backends):
            continue
        # Each PyTensor release has a bound of its own on Numba.
        held = version_of(requirement.name) if marker and requirement.name != "numba" else None
        wanted.append(f"{requirement}=={Version(held).public}" if held else str(requirement))
    return wanted
