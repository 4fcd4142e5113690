"""A throwaway environment that holds one PyTensor release at a time, and this harness."""

import os
import re
import sys
from collections.abc import Sequence
from functools import cached_property
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.version import Version
from uv import find_uv_bin

from conformance._data.errors import UsageError
from conformance._data.locations import PACKAGE
from conformance._execution.adapters.registry import backend_named
from conformance._execution.cache.fingerprint import version_of
from conformance._execution.processes.commands import run_command
from conformance._history.bisect.pip_index import as_pip_would


class Unusable(Exception):
    """This release cannot be judged; the message says why."""


class _Unsatisfiable(Unusable):
    """uv found no set of releases that go together."""


class Sandbox:
    def __init__(self, folder: Path, backends: Sequence[str], extra: Sequence[str] = ()) -> None:
        self._folder, self._extra, self._requirements = folder, extra, _requirements(backends)
        self._index_options, self._uv_variables = as_pip_would()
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
        """In order, with both ends. Asked of uv's resolver, which knows the package index."""
        found = [str(newest)]
        while True:
            try:
                pin = self._resolve([f"pytensor>{oldest},<{found[-1]}"], "--no-deps", "--prerelease=disallow")
            except _Unsatisfiable:
                return [str(oldest), *reversed(found)]
            except Unusable as reason:
                raise UsageError(f"cannot list PyTensor's releases: {reason}") from reason
            found.append(pin.split()[0].partition("==")[2])

    def refusal(self, release: str) -> str | None:
        """Says so if no release of an extra package, such as PyMC, accepts this PyTensor.

        The resolver would go back to a release that needs no PyTensor at all: PyMC 4, on Aesara.
        """
        try:
            refusing = self._refusing(release) if self._extra else None
        except Unusable:
            return None  # `install` tells why
        return f"no release of {' with '.join(sorted(refusing))} accepts it" if refusing else None

    def install(self, release: str) -> None:
        if refusal := self.refusal(release):
            raise Unusable(refusal)
        wanted = [f"pytensor=={release}", *self._extra, *self._requirements]
        try:
            self._pip("install", "--exact", "--upgrade", "--", *wanted)
        except Unusable as reason:
            raise Unusable(f"it cannot be installed: {reason}") from reason

    def _refusing(self, release: str) -> set[str]:
        pin = f"pytensor=={release}"
        # The resolver gives the newest releases to the packages that are named first.
        if (users := self._users_in([pin, *self._extra, *self._requirements])) is not None:
            return (self._built_on_pytensor & users.keys()) - _dependants(users)
        return self._built_on_pytensor if self._users_in([pin, *self._requirements]) else set()

    @cached_property
    def _built_on_pytensor(self) -> set[str]:
        return _dependants(self._users_in(self._extra) or {})

    def _users_in(self, wanted: Sequence[str]) -> dict[str, set[str]] | None:
        """Each package that would be installed, and those that require it. None if there is a conflict."""
        try:
            lines = re.findall(r"^(\w[\w.-]*).*?(?:# via (.*))?$", self._resolve(wanted), re.MULTILINE)
        except _Unsatisfiable:
            return None
        return {name: set(users.split(", ")) - {""} for name, users in lines}

    def _resolve(self, wanted: Sequence[str], *options: str) -> str:
        """Lines such as `pytensor==3.0.4  # via pymc`."""
        return self._pip(
            "compile", "-", "--no-header", "--annotation-style=line", *options, text="\n".join(wanted)
        )

    def _pip(self, command: str, *words: str, text: str = "") -> str:
        return self._uv("pip", command, "--python", str(self.python), *self._index_options, *words, text=text)

    def _uv(self, *words: str, text: str = "") -> str:
        done = run_command([find_uv_bin(), "--color=never", *words], self._uv_variables, self._folder, text)
        if done.status:
            kind = _Unsatisfiable if "No solution found" in done.complaint else Unusable
            raise kind(" ".join(done.complaint.split())[:400])
        return done.output.decode()


def _dependants(users: dict[str, set[str]]) -> set[str]:
    """The packages that require PyTensor, directly or through others."""
    found, last = set[str](), {"pytensor"}
    while last := {user for name in last for user in users.get(name, ())} - found:
        found |= last
    return found


def _requirements(backends: Sequence[str]) -> list[str]:
    """Ours, with the backend's library held at the user's version so that only PyTensor varies."""
    wanted, extras = [], {*backends, *(backend_named(name).extra for name in backends)}
    for requirement in map(Requirement, metadata.requires("pytensor-conformance") or ()):
        marker, requirement.marker = requirement.marker, None
        if marker and not any(marker.evaluate({"extra": extra}) for extra in extras):
            continue
        # Each PyTensor release has a bound of its own on Numba.
        held = version_of(requirement.name) if marker and requirement.name != "numba" else None
        wanted.append(f"{requirement}=={Version(held).public}" if held else str(requirement))
    return wanted
