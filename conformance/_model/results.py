"""The format of results.json. A field added here needs a default, so that stored results keep opening."""

from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from conformance._model.causes import Cause, Verification
from conformance._model.row import Row
from conformance._model.status import MOST_SHARDS

FORMAT = 1
_LIBRARIES_WHERE_NOT_RECORDED = {"numba": "numba", "jax": "jax", "mlx": "mlx", "pytorch": "torch"}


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
    libraries: dict[str, str] = msgspec.field(default_factory=lambda: dict(_LIBRARIES_WHERE_NOT_RECORDED))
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


class Search(Struct, frozen=True):
    """What `fuzz` tried: each Op and rewrite with the number of graphs that reached it."""

    seed: int
    graphs: int = 0
    ops: dict[str, int] = {}
    rewrites: dict[str, int] = {}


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
    def own_graph_diverges(self) -> bool:
        """A graph of the user's program gets a wrong result, whether or not the cause is known."""
        own = (row for row in self.results if row.matched_by_signature and not row.family)
        return any(row.diverges and not row.only_rewrites_failed for row in own)

    @property
    def wrong_rows(self) -> list[Row]:
        """Those that fail a program's check, though the shipped ledger may know why."""
        named = self.run.answers_for
        return [
            row
            for row in self.results
            if named is not None
            and row.concerns(named)
            and any(finding.is_silent and not finding.accepted for finding in row.findings)
        ]

    @property
    def mistakes(self) -> list[str]:
        return [*self.run.mistakes, *(f"{row.case}: {row.mistake}" for row in self.results if row.mistake)]

    @property
    def exit_status(self) -> int:
        if not self.run.complete or self.mistakes:
            return 2
        if any(row.is_new for row in self.results) or any(entry.fails for entry in self.stale):
            return 1
        if self.wrong_rows:
            return 1
        if self.run.strict and any(row.diverges for row in self.results):
            return 1
        outcomes = {verification.outcome for verification in self.run.verifications}
        if "not_fixed" in outcomes:
            return 1
        return 2 if self.compared_nothing or self.run.unchecked or "undecided" in outcomes else 0
