"""Digests of the source that a cached thing depends on, as it is on disk now."""

import os
import platform
import re
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib import metadata, util
from importlib.machinery import PathFinder
from itertools import chain
from pathlib import Path

from conformance._data.locations import CATALOG, PACKAGE
from conformance._execution.cache.compiler import identity_of, processor
from conformance._execution.cache.store import Store, digest

_SOURCE_SUFFIXES = {".py", ".c", ".cc", ".cpp", ".h", ".hh", ".hpp", ".metal", ".so"}
_CODE = re.compile(r"\.(py|h|so[.\d]*|dylib|metallib)$")
_VARIABLES = re.compile(
    "(OPENBLAS|MKL|OMP|NPY|SCIPY|NUMBA|JAX|XLA|MLX|CUDA|LD|DYLD|MALLOC|CPLUS)_|TORCH|CPATH"
)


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
    python = (
        one for path, content in pytensor_files().items() if path.endswith(".py") for one in (path, content)
    )
    return Imported(str(pytensor_folder()), digest(*python)[:12])


@cache
def pytensor_files() -> dict[str, bytes]:
    """Its source and its compiled extensions, by their paths. The number of its version is no code."""
    root = pytensor_folder()
    paths = (path for path in sorted(root.rglob("*")) if path.suffix in _SOURCE_SUFFIXES and path.is_file())
    return {
        path.relative_to(root).as_posix(): path.read_bytes() for path in paths if path != root / "_version.py"
    }


@cache
def of_pytensor() -> str:
    return digest(*(one for pair in pytensor_files().items() for one in pair), *surroundings())


def of_library(name: str, store: Store) -> str:
    """Of the files that `import name` would find. They are read again only if one has been touched."""
    spec = PathFinder.find_spec(name)
    roots = [*(spec.submodule_search_locations or filter(None, [spec.origin]))] if spec else []
    files = sorted(file for root in roots for file in _code_in(root))
    stamps = ((file, (status := os.stat(file)).st_size, status.st_ctime_ns) for file in files)  # noqa: PTH116
    if not (known := store.get(key := digest("library", repr([*stamps])))):
        store.put(key, known := digest(*(digest(Path(file).read_bytes()) for file in files)).encode())
    return known.decode()


def _code_in(root: str) -> Iterator[str]:
    found = (f"{folder}/{name}" for folder, _, names in os.walk(root) for name in names)
    return (file for file in chain([root], found) if _CODE.search(file) and os.path.isfile(file))  # noqa: PTH113


def installed_distributions() -> list[str]:
    """With their versions. One that is absent can decide a result too, as numpyro does for JAX's draws."""
    names = (path.name for entry in sys.path for path in Path(entry).glob("*.dist-info"))
    return sorted({name for name in names if not name.startswith("pytensor")})


def surroundings(libraries: tuple[str, ...] = ()) -> list[str]:
    """What decides the behaviour of PyTensor besides its source."""
    settings = os.environ.get("PYTENSORRC", "~/.pytensorrc").split(os.pathsep)
    flags = [flag for flag in os.environ.get("PYTENSOR_FLAGS", "").split(",") if "compiledir" not in flag]
    return [
        of_files(path for name in settings if (path := Path(name).expanduser()).is_file()),
        repr([version_of(library) for library in ("numpy", "scipy", *libraries)]),
        repr(sorted(item for item in os.environ.items() if _VARIABLES.match(item[0]))),
        repr(flags),
        sys.version,
        platform.platform(),
    ]


@cache
def of_harness() -> str:
    """The part of this package that decides what the reference and the referee return."""
    folders = "_data", "_execution", "_judging", "_sources/catalog", "_sources/varying", "_pymc"
    return of_files(path for folder in folders for path in (PACKAGE / folder).rglob("*.py"))


def imported_libraries() -> set[str]:
    tops = {name.partition(".")[0] for name, file in _module_files() if file.startswith(_site_folders())}
    return {name for name in tops if not name.startswith(("pytensor", __package__.partition(".")[0], "_"))}


def loose_modules() -> set[Path]:
    """Imported code that is neither installed nor ours. It may have changed anything."""
    config = getattr(sys.modules.get("pytensor"), "config", None)
    known = (
        *_site_folders(),
        # What PyTensor compiles follows from its source, and is loaded only once some graph needs it.
        *([str(config.compiledir)] if config else []),
        *(str(path) for path in (sysconfig.get_path("stdlib"), PACKAGE, CATALOG, pytensor_folder())),
    )
    files = (
        Path(file) for name, file in _module_files() if name != "__main__" and not file.startswith(known)
    )
    return {file for file in files if file.is_file()}


def of_loose_modules() -> str:
    startup = (Path(file) for name, file in _module_files() if name == "sitecustomize")
    return of_files({*loose_modules(), *startup})


def _site_folders() -> tuple[str, ...]:
    return (*site.getsitepackages(), site.getusersitepackages())


def _module_files() -> Iterator[tuple[str, str]]:
    for name, module in list(sys.modules.items()):
        if isinstance(file := getattr(module, "__dict__", {}).get("__file__"), str):
            yield name, file


@cache
def of_setting(cxx: str) -> str:
    """All that a result depends on besides its case, PyTensor's source and the libraries' files."""
    hooks = (
        spec.origin for name in ("sitecustomize", "usercustomize") if (spec := PathFinder.find_spec(name))
    )
    pth_files = (
        file
        for folder in _site_folders()
        for file in Path(folder).glob("*.pth")
        if "pytensor" not in file.name
    )
    return digest(
        *surroundings(),
        *installed_distributions(),
        of_harness(),
        of_files([*map(Path, filter(None, hooks)), *pth_files]),
        identity_of(cxx),
        processor(),
    )


def of_everything(cxx: str) -> str:
    return digest(of_pytensor(), of_setting(cxx))
