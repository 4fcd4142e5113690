"""The machine and packages under test."""

import os
import platform
import shutil
import sys
import warnings
from functools import cache

from conformance._data.errors import UsageError, first_line
from conformance._data.results import Environment
from conformance._execution.adapters.registry import STANDARD, backend_named, compiler_at_hand
from conformance._execution.cache import fingerprint
from conformance._execution.graphs.configuration import changed_settings
from conformance._execution.processes.commands import run_command

_PACKAGES = ("numpy", "scipy", "pymc", "pytensor-conformance")


def require_pytensor() -> None:
    try:
        import pytensor
    except Exception as error:
        raise UsageError(f"PyTensor does not import: {first_line(error)}") from error
    try:
        from conformance._execution.graphs.releases import OLDEST, at_least
    except ImportError as error:
        raise UsageError(f"PyTensor {pytensor.__version__} is not supported: {first_line(error)}") from error
    if not at_least(OLDEST):
        raise UsageError(f"PyTensor {pytensor.__version__} is too old: {OLDEST} or later is needed")


def require_compiler() -> None:
    """Without one, CVM silently runs Python, and the reference would be no reference."""
    if not compiler_at_hand():
        raise UsageError(
            "no C++ compiler for the reference backend: install g++, or set cxx in PYTENSOR_FLAGS"
        )


@cache
def current(*backends: str) -> Environment:
    import pytensor

    adapters = [backend_named(name) for name in dict.fromkeys([*STANDARD, *backends])]
    theirs = [name for adapter in adapters for name in (*adapter.requires, *adapter.also_records)]
    versions = {name: fingerprint.version_of(name) for name in (*_PACKAGES, *theirs)}
    return Environment(
        python=platform.python_version(),
        platform=f"{sys.platform}-{platform.machine()}",
        # From the module: a checkout on the path may stand in front of an installed release.
        packages={"pytensor": pytensor.__version__} | {name: v for name, v in versions.items() if v},
        source=fingerprint.imported_pytensor().source,
        settings=changed_settings(),
        compiler=_family_of(pytensor.config.cxx),
        blas=_blas(),
        libraries={
            name: backend_named(name).requires[0] for name in STANDARD if backend_named(name).requires
        },
    )


def _family_of(compiler: str) -> str:
    """By its own word, since a Mac's `g++` is clang."""
    if not shutil.which(compiler):
        return ""
    return "clang" if b"clang" in run_command([compiler, "--version"]).output else "gcc"


def _blas() -> str:
    import pytensor

    with warnings.catch_warnings(action="ignore"):  # that there is none
        flags = pytensor.config.blas__ldflags
    names = (name for name in ("openblas", "mkl", "accelerate", "blis") if name in flags.lower())
    return next(names, "blas" if flags.strip() else "no-blas")


def is_at_hand(need: str) -> bool:
    """What a ledger entry's script `needs`: a package, or `blas` for a BLAS that the C code links."""
    return _blas() != "no-blas" if need == "blas" else bool(fingerprint.version_of(need))


def default_workers() -> int:
    """One per core, up to eight: each holds a process per backend."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, 8)
