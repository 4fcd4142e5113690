"""Backends by name: the seven, third parties' entry points, and PyTensor's linker registry."""

from collections.abc import Sequence
from functools import cache
from importlib import metadata

from conformance._backends import jit, native
from conformance._backends.base import Backend
from conformance._cache.fingerprint import version_of
from conformance._errors import UsageError, first_line
from conformance._status import REFERENCE

STANDARD: dict[str, type[Backend]] = {
    "cvm": native.VirtualMachine,
    "c": native.C,
    "py": native.Python,
    "numba": jit.Numba,
    "jax": jit.Jax,
    "mlx": jit.Mlx,
    "pytorch": jit.PyTorch,
}
_OTHER_NATIVE = dict.fromkeys(("vm", "vm_nogc", "cvm_nogc", "c|py", "c|py_nogc"), native.VirtualMachine)


@cache
def _entry_points() -> dict[str, metadata.EntryPoint]:
    return {point.name: point for point in metadata.entry_points(group="pytensor_conformance.backends")}


@cache
def backend_named(name: str) -> Backend:
    if name in STANDARD or name not in _entry_points():
        return (STANDARD | _OTHER_NATIVE).get(name, Backend)(name)
    try:
        return _entry_points()[name].load()(name)
    except Exception as error:
        raise UsageError(f"the entry point of backend {name} does not load: {first_line(error)}") from error


def is_native(name: str) -> bool:
    return name in ("cvm", "c", "py") or name in _OTHER_NATIVE


@cache
def why_absent(name: str) -> str | None:
    missing = [package for package in backend_named(name).requires if version_of(package) is None]
    if not missing:
        return None
    remedy = f"the extra pytensor-conformance[{name}]" if name in STANDARD else " and ".join(missing)
    return f"backend {name} is not installed: it needs {remedy}"


def choose(names: Sequence[str]) -> list[str]:
    """The backends that `-b` means, with the reference first."""
    from pytensor.compile.mode import predefined_linkers

    if not names:
        return [name for name in STANDARD if not why_absent(name)]
    known = list(dict.fromkeys([*STANDARD, *predefined_linkers, *_entry_points()]))
    for name in (name for name in names if name != "all"):
        if name not in known:
            raise UsageError(f"unknown backend {name!r}; the known ones are {', '.join(known)}")
        if reason := why_absent(name):
            raise UsageError(reason)
    return known if "all" in names else list(dict.fromkeys([REFERENCE, *names]))
