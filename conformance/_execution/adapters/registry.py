"""Backends by name: the seven, third parties' entry points, and PyTensor's linker registry."""

import shutil
from collections.abc import Sequence
from functools import cache
from importlib import metadata

from conformance._data.errors import UsageError, first_line
from conformance._data.status import REFERENCE, REWRITING_BACKENDS, is_uncompiled, reference_for, uncompiled
from conformance._execution.adapters import jax, linkers, mlx, numba, pytorch
from conformance._execution.adapters.adapter import Adapter
from conformance._execution.adapters.base import Backend
from conformance._execution.adapters.uncompiled import Uncompiled
from conformance._execution.cache.fingerprint import version_of

STANDARD: dict[str, type[Adapter]] = {
    "cvm": linkers.VirtualMachine,
    "c": linkers.C,
    "py": linkers.Python,
    "numba": numba.Numba,
    "jax": jax.Jax,
    "mlx": mlx.Mlx,
    "pytorch": pytorch.PyTorch,
}
# What `--uncompiled` runs on. The other backends have few rewrites that these lack.
UNCOMPILED = (uncompiled(REFERENCE), uncompiled("numba"))
_OTHER_LINKERS = dict.fromkeys(("vm", "vm_nogc", "cvm_nogc", "c|py", "c|py_nogc"), linkers.VirtualMachine)


@cache
def _entry_points() -> dict[str, metadata.EntryPoint]:
    return {point.name: point for point in metadata.entry_points(group="pytensor_conformance.backends")}


@cache
def backend_named(name: str) -> Adapter:
    if is_uncompiled(name):
        return Uncompiled(name)
    if name in STANDARD or name not in _entry_points():
        return (STANDARD | _OTHER_LINKERS).get(name, Adapter)(name)
    try:
        theirs = _entry_points()[name].load()(name)
        # It keeps its own methods, and gains the defaults of the private hooks.
        theirs.__class__ = type(
            type(theirs).__name__, (type(theirs), Adapter) if type(theirs) is not Backend else (Adapter,), {}
        )
    except Exception as error:
        raise UsageError(f"the entry point of backend {name} does not load: {first_line(error)}") from error
    return theirs


@cache
def why_absent(name: str, compiler: str | None = None) -> str | None:
    """Without `compiler`, PyTensor is imported to tell which it has."""
    missing = [package for package in backend_named(name).requires if version_of(package) is None]
    if not missing:
        lacks_compiler = backend_named(name).needs_compiler and not (
            compiler_at_hand() if compiler is None else compiler
        )
        return (
            f"backend {name} needs a C++ compiler: install g++, or set cxx in PYTENSOR_FLAGS"
            if lacks_compiler
            else None
        )
    extra = f"the extra pytensor-conformance[{backend_named(name).extra}]"
    remedy = extra if name in STANDARD else " and ".join(missing)
    return f"backend {name} is not installed: it needs {remedy}"


def compiler_at_hand() -> str:
    """PyTensor's C++ compiler. Empty if there is none."""
    from pytensor import config

    return str(config.cxx) if config.cxx and shutil.which(config.cxx) else ""


def registered() -> list[str]:
    from pytensor.compile.mode import predefined_linkers

    return list(dict.fromkeys([*STANDARD, *predefined_linkers, *_entry_points()]))


def choose(names: Sequence[str]) -> list[str]:
    """The backends that `-b` means, with the reference first if it can run."""
    if not names:
        return [name for name in STANDARD if not why_absent(name)]
    known = registered()
    for name in (name for name in names if name != "all"):
        if name not in (*known, *map(uncompiled, REWRITING_BACKENDS)):
            raise UsageError(f"unknown backend {name!r}; the known ones are {', '.join(known)}")
        if reason := why_absent(name):
            raise UsageError(reason)
    references = [name for name in map(reference_for, names) if not why_absent(name)]
    return known if "all" in names else list(dict.fromkeys([*references, *names]))
