"""How graphs are run, whichever source they come from."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from conformance._data.errors import UsageError
from conformance._data.results import Environment
from conformance._execution.adapters.adapter import DeviceAdapter
from conformance._execution.adapters.registry import backend_named, choose, compiler_at_hand
from conformance._execution.cache.fingerprint import Imported, imported_pytensor
from conformance._execution.cache.store import Store, default_location
from conformance._execution.executor import Executor
from conformance._runner import environment

DEFAULT_TIMEOUT = 60.0


@dataclass(frozen=True)
class Settings:
    """Made where the command starts. With these, an xdist worker need not import PyTensor itself."""

    backends: list[str]
    cache: Path
    timeout: float
    environment: Environment
    # What every process must import, on whichever host.
    pytensor: Imported
    compiler: str
    device: str | None = None
    # Whether rows and evidence are kept for later runs, and taken from earlier ones.
    recalls: bool = True

    @classmethod
    def here(
        cls,
        backends: Sequence[str],
        timeout: float | None = None,
        cache: Path | None = None,
        device: str | None = None,
        needs_compiler: bool = True,
    ) -> "Settings":
        """A `cache` is one for this run alone."""
        environment.require_pytensor()
        if needs_compiler:
            environment.require_compiler()
        compiler, chosen = compiler_at_hand(), choose(backends)
        # Left out as if it were not installed, it would turn a run green that never tested it.
        if reason := next(filter(None, (backend_named(name).why_incomplete() for name in chosen)), None):
            raise UsageError(reason)
        if device == "gpu" and not with_a_device(chosen):
            raise UsageError(
                f"--device gpu is for jax, mlx and pytorch; {', '.join(chosen)} would run on the CPU"
            )
        return cls(
            chosen,
            cache or default_location(),
            timeout or DEFAULT_TIMEOUT,
            environment.current(*chosen),
            imported_pytensor(),
            compiler,
            device,
            recalls=cache is None,
        )

    def require_device(self) -> None:
        """Finds out now that there is no GPU, and not after a program has sampled for an hour."""
        with closing(self.executor()) as executor:
            for name in with_a_device(self.backends) if self.device == "gpu" else ():
                list(executor.ask(name, "builtins:tuple"))  # an empty task: its worker has only to start

    def store(self) -> Store:
        return Store(self.cache)

    def executor(self, flags: Mapping[str, str] | None = None) -> Executor:
        return Executor(self.cache, self.timeout, flags, self.pytensor, self.device, self.compiler)


def with_a_device(backends: Sequence[str]) -> list[str]:
    return [name for name in backends if isinstance(backend_named(name), DeviceAdapter)]
