"""All that the harness does differently from one backend to the next."""

import json
from collections.abc import Callable

from conformance._cache.store import Store
from conformance._model.graph import Program
from conformance._targets.base import Backend

# Told when a compiler starts and stops, because a cold compile is not a hang.
Compiling = Callable[[bool], None]


class Adapter(Backend):
    """The public `Backend`, and the hooks that only the adapters of this package set."""

    #: It runs in the reference's process, which spares an import of PyTensor.
    beside_reference = False
    #: Compilers keep what they compile, so a worker is replaced when it has grown by this many bytes.
    growth_limit = 150 * 2**20
    #: Of several divergent backends it is reduced last, starting from what the others came down to.
    compiles_slowly = False
    #: Distributions whose versions are recorded besides those in `requires`.
    also_records: tuple[str, ...] = ()

    def variables(self, device: str | None) -> dict[str, str]:
        """Environment variables for its worker, which is to run on `device`."""
        return {}

    def attach_cache(self, store: Store, compiling: Compiling) -> None:
        """Called once in each worker, to point the backend's compiler at the store."""

    def before_compile(self, only_pytensor_ops: bool) -> None:
        """Called for each graph."""

    def autodiff(self, program: Program, mode: object) -> object:
        """A function like a compiled one, that gives the backend's own gradient of the cost; or None."""
        return None

    def report_compiling(self, compiling: Compiling) -> None:
        """For a compiler that runs inside the process."""

    def mode_source(self) -> str:
        """The mode, as a reproducer writes it."""
        return f'pytensor.compile.mode.Mode({json.dumps(self.name)}, "fast_run")'


class JitAdapter(Adapter):
    """A backend that hands the whole graph to another compiler, and has a mode of its own name."""

    def mode(self) -> object:
        from pytensor.compile.mode import get_mode

        return get_mode(self.name.upper())

    def mode_source(self) -> str:
        return f'"{self.name.upper()}"'

    def prepare(self) -> None:
        __import__(f"pytensor.link.{self.name}.dispatch")
