"""How graphs are run, whichever source they come from."""

from pathlib import Path

from msgspec import Struct, field

from conformance import _environment
from conformance._backends.registry import backend_named
from conformance._cache.fingerprint import Imported, imported_pytensor
from conformance._cache.store import Store
from conformance._execution.executor import Executor
from conformance._ledger.matching import Ledger
from conformance._reports.results import Environment

DEFAULT_TIMEOUT = 60.0


class Settings(Struct):
    backends: list[str]
    cache: str
    timeout: float = DEFAULT_TIMEOUT
    known: list[str] = []
    shipped_ledger: bool = True
    # What every worker must import, on whichever host.
    pytensor: Imported = field(default_factory=imported_pytensor)

    def environment(self) -> Environment:
        return _environment.current(*(name for b in self.backends for name in backend_named(b).requires))

    def ledger(self) -> Ledger:
        return Ledger(self.environment(), [Path(path) for path in self.known], self.shipped_ledger)

    def store(self) -> Store:
        return Store(Path(self.cache))

    def executor(self, flags: dict[str, str] | None = None) -> Executor:
        return Executor(Path(self.cache), self.timeout, flags, self.pytensor)
