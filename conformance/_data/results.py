"""The format of results.json. A field added here needs a default, so that stored results keep opening."""

from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from conformance._data.causes import Cause, Verification
from conformance._data.conclusion import Conclusion, conclude
from conformance._data.row import Row
from conformance._data.status import MOST_SHARDS

FORMAT = 1


class Environment(Struct, frozen=True):
    python: str
    platform: str
    packages: dict[str, str]
    devices: dict[str, str] = {}
    # Digest of PyTensor's source, which tells two checkouts of one version apart.
    source: str | None = None
    # PyTensor's settings, where they are not its defaults.
    settings: dict[str, str] = {}
    # By backend: the package whose version decides its behaviour, besides PyTensor.
    libraries: dict[str, str] = {}
    # The family of the C++ compiler, and the BLAS that C code is linked with. Empty where not recorded.
    compiler: str = ""
    blas: str = ""

    @property
    def name(self) -> str:
        """All that can change an answer, besides releases and the device."""
        return " ".join(filter(None, (self.platform, self.compiler, self.blas)))

    def packages_of(self, backend: str) -> dict[str, str]:
        """Those whose versions decide a backend's behaviour."""
        names = ("pytensor", self.libraries.get(backend, ""))
        return {name: self.packages[name] for name in names if name in self.packages}


class Stale(Struct, frozen=True):
    """A ledger entry whose graphs all ran without showing it."""

    id: str
    backend: str
    # True on the pinned versions; elsewhere the entry is reported as fixed.
    fails: bool


class Varied(Struct, omit_defaults=True):
    """What `fuzz --rewrite` tried on one rewrite."""

    # The distinct graphs that fired it, and those among them for which values were found.
    found: int = 0
    seeds: int = 0
    # Variations that it was offered, that it replaced, and whose replacement was shown right.
    offered: int = 0
    replaced: int = 0
    survived: int = 0
    # Of those, under `run --changed`, the ones for which it executed an edited line.
    at_the_edit: int = 0
    # Where nothing else was found: variations that it gets wrong alone, and that are right in its whole mode.
    wrong_alone: int = 0
    # CPU seconds.
    seconds: float = 0.0
    # Graphs of the catalog that fire it.
    fired_by: list[str] = []
    # Variations that were picked to run on the compiled backend whose own rewrite it is.
    to_compile: int = 0

    @property
    def rests_on_the_compiler(self) -> bool:
        """Python has shown no variation right, so only those that were picked can."""
        return bool(self.to_compile and not self.survived)

    def __add__(self, other: "Varied") -> "Varied":
        """Of two searches, which may have had the same seeds."""
        counts = ("offered", "replaced", "survived", "at_the_edit", "wrong_alone", "seconds", "to_compile")
        return Varied(
            max(self.found, other.found),
            max(self.seeds, other.seeds),
            **{count: getattr(self, count) + getattr(other, count) for count in counts},
            fired_by=self.fired_by or other.fired_by,
        )


class Search(Struct, frozen=True):
    """What `fuzz` tried: each Op and rewrite with the number of graphs that reached it."""

    seed: int
    graphs: int = 0
    ops: dict[str, int] = {}
    rewrites: dict[str, int] = {}
    varied: dict[str, Varied] = {}


class Run(Struct, frozen=True):
    command: str = ""
    started: str = ""
    seconds: float = 0.0
    complete: bool = True
    planned: int | None = None
    shard: tuple[int, Annotated[int, Meta(le=MOST_SHARDS)]] | None = None
    # Digest of the graphs and backends asked for; the shards of one run share it.
    selection: str | None = None
    absent: list[str] = []
    notes: list[str] = []
    # Mistakes in case files, and what was asked for but not checked. With either, a run cannot pass.
    mistakes: list[str] = []
    unchecked: list[str] = []
    # Known divergences fail it too.
    strict: bool = False
    # Of `check` on a program: the backends named, on which wrong numbers fail it as on the program's own.
    answers_for: list[str] | None = None
    # Of any check: the backends named, each of which must come to a verdict.
    asked_for: list[str] | None = None
    # Of `check_graph` and `check_model`: any divergence fails them, and a named backend has to pass.
    python_call: bool = False
    # How the program ended, unless it ended well.
    program_failure: str | None = None
    # Every Op of the PyTensor under test that a graph can hold; recorded by full runs.
    installed_ops: list[str] = []
    # The same list, from any run: without `installed_ops`, an Op that was not run may still have a case.
    all_ops: list[str] = []
    search: Search | None = None
    verifications: list[Verification] = []


class Results(Struct, frozen=True):
    format: int
    environment: Environment
    results: list[Row]
    run: Run = msgspec.field(default_factory=Run)
    causes: dict[str, Cause] = {}
    stale: list[Stale] = []

    @property
    def compared_nothing(self) -> bool:
        return not any(row.decided for row in self.results)

    @property
    def mistakes(self) -> list[str]:
        return [*self.run.mistakes, *(f"{row.case}: {row.mistake}" for row in self.results if row.mistake)]

    @property
    def conclusion(self) -> Conclusion:
        return conclude(self)
