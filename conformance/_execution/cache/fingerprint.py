"""Digests of the source that a cached thing depends on, as it is on disk now."""

import os
import platform
import site
import sys
import sysconfig
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib import metadata, util
from pathlib import Path

from conformance._data.locations import CATALOG, PACKAGE
from conformance._execution.cache.compiler import identity_of
from conformance._execution.cache.store import digest

_SOURCE_SUFFIXES = {".py", ".c", ".h", ".cpp", ".hpp", ".so"}
_NUMERIC_VARIABLES = ("OPENBLAS_", "MKL_", "NPY_")


def version_of(distribution: str) -> str | None:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return None


def of_files(paths: Iterable[Path]) -> str:
    return digest(*(part for path in sorted(paths) for part in (path.name, path.read_bytes())))


def pytensor_folder() -> Path:
    spec = util.find_spec("pytensor")
    assert spec is not None and spec.origin is not None
    return Path(spec.origin).parent


@dataclass(frozen=True)
class Imported:
    """A PyTensor, by its folder and by a digest of its Python source."""

    folder: str
    source: str


@cache
def imported_pytensor() -> Imported:
    folder = pytensor_folder()
    return Imported(str(folder), of_files(folder.rglob("*.py"))[:12])


@cache
def of_pytensor(
    backend: str | None = None,
    libraries: tuple[str, ...] = (),
    prefixes: tuple[str, ...] = _NUMERIC_VARIABLES,
) -> str:
    """PyTensor with its settings and libraries, less the dispatch code of all JIT backends but this one.

    `prefixes` are those of the environment variables that matter.
    """
    root = pytensor_folder()
    foreign = {("link", path.parent.name) for path in root.glob("link/*/dispatch")} - {("link", backend)}
    sources = [
        path
        for path in root.rglob("*")
        if path.suffix in _SOURCE_SUFFIXES
        and path.relative_to(root).parts[:2] not in foreign
        and path.is_file()
    ]
    return digest(of_files(sources), *surroundings(libraries, prefixes))


def surroundings(
    libraries: tuple[str, ...] = (), prefixes: tuple[str, ...] = _NUMERIC_VARIABLES
) -> list[str]:
    """What decides the behaviour of PyTensor besides its source."""
    settings = os.environ.get("PYTENSORRC", "~/.pytensorrc").split(os.pathsep)
    flags = [flag for flag in os.environ.get("PYTENSOR_FLAGS", "").split(",") if "compiledir" not in flag]
    return [
        of_files(path for name in settings if (path := Path(name).expanduser()).is_file()),
        repr([version_of(library) for library in ("numpy", "scipy", *libraries)]),
        repr(sorted(item for item in os.environ.items() if item[0].startswith(prefixes))),
        repr(flags),
        sys.version,
        platform.platform(),
    ]


@cache
def of_harness() -> str:
    """The part of this package that decides what the reference and the referee return."""
    folders = "_data", "_execution", "_judging", "_sources/catalog", "_pymc"
    return of_files(path for folder in folders for path in (PACKAGE / folder).rglob("*.py"))


def of_loose_modules() -> str:
    """Imported code that no package version stands for. It may have changed any dispatch."""
    config = getattr(sys.modules.get("pytensor"), "config", None)
    installed = (
        *site.getsitepackages(),
        # What PyTensor compiles follows from its source, and is loaded only once some graph needs it.
        *([str(config.compiledir)] if config else []),
        *(str(path) for path in (sysconfig.get_path("stdlib"), PACKAGE, CATALOG, pytensor_folder())),
    )
    files = {
        Path(file)
        for name, module in list(sys.modules.items())
        if name != "__main__"
        and isinstance(file := getattr(module, "__dict__", {}).get("__file__"), str)
        and (name == "sitecustomize" or not file.startswith(installed))
    }
    return of_files(file for file in files if file.is_file())


@cache
def of_reference(cxx: str) -> str:
    """All that the reference's values depend on, besides the case."""
    startup = getattr(sys.modules.get("sitecustomize"), "__file__", None)
    return digest(
        of_pytensor(),
        # The C++ of the special functions, which no JIT backend uses.
        of_files(path for pattern in ("*.cc", "*.hh") for path in pytensor_folder().rglob(pattern)),
        of_harness(),
        of_files([Path(startup)] if startup else []),
        identity_of(cxx),
        # The C code is built for this processor, and a home folder may be shared between machines.
        platform.node(),
    )
