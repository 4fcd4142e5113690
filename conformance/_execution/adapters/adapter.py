"""All that the harness does differently from one backend to the next."""

import json
import os
import shutil
from collections.abc import Callable
from typing import Any

from conformance._data.errors import UsageError
from conformance._data.graph import Program
from conformance._data.status import REFERENCE
from conformance._execution.adapters.base import Backend
from conformance._execution.cache import stand_in
from conformance._execution.cache.store import Store

# Told when a compiler starts and stops, because a cold compile is not a hang.
Compiling = Callable[[bool], None]
DEVICE_VARIABLE = "PYTENSOR_CONFORMANCE_DEVICE"


class Adapter(Backend):
    """The public `Backend`, and the hooks that only the adapters of this package set."""

    #: It runs in the reference's process, which spares an import of PyTensor.
    beside_reference = False
    #: Compilers keep what they compile, so a worker is replaced when it has grown by this many bytes.
    growth_limit = 150 * 2**20
    #: Of several divergent backends it is reduced last, starting from what the others came down to.
    compiles_slowly = False
    #: It can differentiate a cost for itself: see `autodiff` and `autodiff_source`.
    has_autodiff = False
    #: It cannot run without a C++ compiler.
    needs_compiler = False
    #: Distributions whose versions are recorded besides those in `requires`.
    also_records: tuple[str, ...] = ()

    @property
    def home(self) -> str:
        """The backend in whose process it runs."""
        return REFERENCE if self.beside_reference else self.name

    @property
    def extra(self) -> str:
        """The extra of this project that is enough to run it on a CPU."""
        return self.name

    def why_incomplete(self) -> str | None:
        """What its installation lacks, though all that it `requires` is there."""
        return None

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

    def autodiff_source(self, wrt: tuple[int, ...]) -> list[str]:
        """The lines with which a reproducer turns `f`, the compiled cost, into that gradient."""
        raise NotImplementedError

    def state_of(self, generator: Any) -> Any:
        """What a compiled function keeps in the place of a NumPy generator."""
        return generator

    def remarks(self, function: Any) -> list[str]:
        """What a reader should know about the way in which this compiled function runs."""
        return []

    def report_compiling(self, compiling: Compiling) -> None:
        """For a compiler that runs inside the process."""

    def mode_source(self) -> str:
        """The mode, as a reproducer writes it."""
        return f'pytensor.compile.mode.Mode({json.dumps(self.name)}, "fast_run")'

    def device_source(self, device: str) -> list[str]:
        """The lines with which a reproducer asks for the "cpu" or the "gpu"."""
        return []


class JitAdapter(Adapter):
    """A backend that hands the whole graph to another compiler, and has a mode of its own name."""

    def mode(self) -> object:
        from pytensor.compile.mode import get_mode

        return get_mode(self.name.upper())

    def mode_source(self) -> str:
        return f'"{self.name.upper()}"'

    def prepare(self) -> None:
        __import__(f"pytensor.link.{self.name}.dispatch")


class DeviceAdapter(JitAdapter):
    """A backend that `--device` applies to. Without that flag, its library chooses."""

    def variables(self, device: str | None) -> dict[str, str]:
        return {DEVICE_VARIABLE: device} if device else {}

    def prepare(self) -> None:
        device = os.environ.get(DEVICE_VARIABLE)
        if device == "gpu" and not self.has_gpu():
            raise UsageError(f"--device gpu was given, but {self.name} finds no GPU: {self.remedy()}")
        if device:
            self.use(device)
        super().prepare()

    def has_gpu(self) -> bool:
        raise NotImplementedError

    def remedy(self) -> str:
        """What to do where it finds no GPU."""
        return "install a build of it for your GPU, or choose other backends with -b"

    def use(self, device: str) -> None:
        """Makes the "cpu" or the "gpu" the default device, unless `variables` has done so."""


def put_stand_in_on_path(store: Store) -> bool:
    """For a library that builds its kernels with the `g++` on the path. False if there is none."""
    if compiler := shutil.which("g++"):
        os.environ["PATH"] = f"{stand_in.start(compiler, store)}{os.pathsep}{os.environ['PATH']}"
    return bool(compiler)
