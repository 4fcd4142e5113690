"""The rewrites of the installed PyTensor, by name."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import pytensor
from pytensor.compile.mode import optdb
from pytensor.graph.rewriting.db import RewriteDatabaseQuery

from conformance._data.graph import Program
from conformance._data.status import REFERENCE, REWRITING_BACKENDS, is_uncompiled, uncompiled
from conformance._execution.adapters.registry import backend_named
from conformance._execution.firing import mode_of, registered_in, rewrites_in
from conformance._execution.graphs import ops as _ops
from conformance._execution.rewriting import mode_for

# One for which we only know no graph does not belong here.
CANNOT_FIRE = {
    "it only attaches a feature, and never changes the graph": "add_destroy_handler ShapeOpt",
    "it waits for an `idx_list` of (-1,), but that list holds positions of inputs": "scan_push_out_dot1",
    "it is only for a JAX that has no `solve_sylvester`": "jax_bilinear_lyapunov_to_direct",
}
NEED_BLAS = (
    "local_sampling_dot_csr local_usmm local_usmm_csc_dense_inplace make_c_gemv_destructive use_c_gemv"
)

# PyTensor's tag for the rewrites that may give a result where the graph as written raises.
MAY_HIDE_ERRORS = "shape_unsafe"
# C's mode has it too, but there a state keeps a buffer of two steps, on which it does not fire.
_AT_HOME_ELSEWHERE = {"scan_sit_sot_to_untraced": uncompiled("numba")}


@dataclass(frozen=True)
class Rewrite:
    name: str
    # Several may bear one name.
    rewriters: tuple[Any, ...]
    # The first backend that has it, uncompiled if that will do, and what its mode has to include for that.
    backend: str
    including: tuple[str, ...] = ()

    @property
    def mode(self) -> Any:
        return _mode(self.backend, self.including)

    @property
    def is_only_compiled(self) -> bool:
        return not is_uncompiled(self.backend)

    @cached_property
    def may_hide_errors(self) -> bool:
        return self.name not in rewrites_in(self.mode.excluding(MAY_HIDE_ERRORS).optimizer).values()


@cache
def _mode(backend: str, including: tuple[str, ...]) -> Any:
    if not is_uncompiled(backend):
        return mode_of(backend)
    return mode_for(Program([], [], including=including), backend_named(backend))


@cache
def registered() -> dict[str, Rewrite]:
    """Also those that no mode has unless it is asked to."""
    _ops.installed()  # a subpackage registers its rewrites when it is imported
    backends = (*map(uncompiled, REWRITING_BACKENDS), *REWRITING_BACKENDS)
    homes = {name: rewrites_in(_mode(name, ()).optimizer) for name in backends}
    everything = rewrites_in(optdb.query(RewriteDatabaseQuery(include=[*_names_in(optdb)])))
    for rewrites in homes.values():
        everything |= rewrites
    found = {}
    for name in sorted({*everything.values()}):
        rewriters = tuple(one for one, its in everything.items() if its == name)
        having = (backend for backend, its in homes.items() if name in its.values())
        home = _AT_HOME_ELSEWHERE.get(name) or next(having, None)
        found[name] = Rewrite(
            name, rewriters, home or uncompiled(REFERENCE), () if home else (*_stage_of(name), name)
        )
    return found


def _names_in(database: Any) -> Iterator[str]:
    for name, member in registered_in(database):
        yield name
        yield from _names_in(member)


def _stage_of(name: str) -> list[str]:
    """The stage for Python alone is in no uncompiled backend's mode."""
    return [
        stage for stage, member in registered_in(optdb) if stage == "py_only" and name in _names_in(member)
    ]


def unable_to_fire() -> dict[str, str]:
    """With the reasons."""
    with warnings.catch_warnings(action="ignore"):  # that there is none
        has_blas = bool(pytensor.config.blas__ldflags)
    without_blas = {} if has_blas else {"this PyTensor is linked to no BLAS": NEED_BLAS}
    return {name: reason for reason, names in (CANNOT_FIRE | without_blas).items() for name in names.split()}
