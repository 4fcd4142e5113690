"""Tells uv where the user's pip finds packages. uv reads none of pip's settings by itself."""

import ast
import os
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

from conformance._data.errors import UsageError
from conformance._execution.processes.commands import run_command

# In rising order of precedence.
_SECTIONS = ("global", "install", ":env:")
_UV_NAMES = {
    "index-url": "UV_DEFAULT_INDEX",
    "extra-index-url": "UV_INDEX",
    "trusted-host": "UV_INSECURE_HOST",
    "cert": "SSL_CERT_FILE",
    "client-cert": "SSL_CLIENT_CERT",
    "proxy": "ALL_PROXY",
}
_UV_INDEXES = {"UV_DEFAULT_INDEX", "UV_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL"}


def as_pip_would() -> tuple[list[str], dict[str, str]]:
    """The options and the environment for `uv pip`. An address may hold a password, so it is no option."""
    settings = {} if _UV_INDEXES & os.environ.keys() else _pip_settings()
    variables = {_UV_NAMES[name]: settings[name] for name in _UV_NAMES if settings.get(name)}
    if "UV_INDEX" in variables:
        # pip takes the best release of all its indexes; uv would stop at the first that has the name.
        variables |= {
            "UV_INDEX": " ".join(variables["UV_INDEX"].split()),
            "UV_INDEX_STRATEGY": "unsafe-best-match",
        }
    if links := [link for place in settings.get("find-links", "").split() if (link := _link(place))]:
        variables["UV_FIND_LINKS"] = ",".join(links)
    no_index = settings.get("no-index", "").lower() in ("1", "true", "yes", "on")
    return ["--no-index"] * no_index, variables | dict(os.environ)


def _link(place: str) -> str | None:
    """pip passes over a folder that is not there."""
    path = Path(place).expanduser().absolute()
    return place if "://" in place else str(path) if path.exists() else None


def _pip_settings() -> dict[str, str]:
    program = shutil.which("pip") or shutil.which("pip3")
    pip = [sys.executable, "-P", "-m", "pip"] if find_spec("pip") else [program] if program else None
    listed = _listed_by(pip) if pip else {}
    listed |= {
        f":env:.{name.removeprefix('PIP_').lower().replace('_', '-')}": value
        for name, value in os.environ.items()
        if name.startswith("PIP_") and value
    }
    return {
        key.partition(".")[2]: value
        for section in _SECTIONS
        for key, value in listed.items()
        if key.startswith(f"{section}.")
    }


def _listed_by(pip: list[str]) -> dict[str, str]:
    # A quiet pip lists nothing.
    variables = os.environ | {"PIP_QUIET": "0", "PIP_VERBOSE": "0"}
    done = run_command([*pip, "config", "list"], variables)
    if done.status:
        complaint = " ".join((done.output.decode() + done.complaint).split())[:300]
        raise UsageError(
            f"`pip config list` fails, so pip's index is not known: {complaint}. "
            "Mend that, or set UV_DEFAULT_INDEX"
        )
    pairs = (line.partition("=") for line in done.output.decode().splitlines())
    return {key: ast.literal_eval(value) for key, _, value in pairs if key.partition(".")[0] in _SECTIONS}
