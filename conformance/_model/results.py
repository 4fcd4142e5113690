"""The format of results.json. A field added here needs a default, so that stored results keep opening."""

from collections.abc import Container
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from conformance._model.causes import Cause, Verification
from conformance._model.status import DIVERGENCES, MOST_SHARDS, Divergence, Effect, Quantity, Role, Status

FORMAT = 1
# Stands for the sample where a graph fails before it is given one.
COMPILING = "compile"
# Stands for the sample where a rewrite raises, and PyTensor compiles the graph without it.
REWRITING = "rewrite"
_LIBRARIES_WHERE_NOT_RECORDED = {"numba": "numba", "jax": "jax", "mlx": "mlx", "pytorch": "torch"}


class Element(Struct, frozen=True):
    """One wrong element of a result, with every digit."""

    index: tuple[int, ...]
    expected: str
    got: str


class Histogram(Struct, frozen=True):
    """One number per call of a random graph: how many calls of each side fall into each bin."""

    quantity: str
    bins: list[str]
    expected: list[int]
    got: list[int]


class Topic(Struct, frozen=True):
    """What a graph of PyMC's distributions is about."""

    distribution: str
    quantity: Quantity


class Finding(Struct, frozen=True, omit_defaults=True):
    """One way in which one sample did not pass."""

    sample: str
    status: Divergence
    message: str
    expected: str | None = None
    got: str | None = None
    worst: str | None = None
    judge: str | None = None
    # Largest relative error, where all that is wrong is finite floats.
    error: float | None = None
    not_finite: bool = False
    # Which result, counting outputs and then updates, and its worst element.
    result: int | None = None
    index: tuple[int, ...] | None = None
    # Id of the ledger entry that covers it.
    known: str | None = None
    # The Ops and dtypes of the smallest graph that shows it; by this, `check` and `fuzz` match the ledger.
    signature: str | None = None
    # That graph was reduced to the end, so the fault needs every Op in the signature.
    minimal: bool = False
    # The rewrites of which each, turned off, cures that graph.
    cured_by: list[str] = []
    # In `fuzz`: how an intermediate of that smallest graph is already wrong. The ledger is asked for it too.
    origin: "Finding | None" = None
    # The wrong elements and their values, by which this very answer is known again.
    answer: str | None = None
    # The imitations of known faults that, put into the graph, give this answer.
    imitated_by: list[str] = []
    # Of a new finding: the ledger entry for the same Op and status, whose cause does not account for it.
    resembles: str | None = None
    # Its known cause is undefined behaviour, so it may differ from run to run.
    undefined: bool = False
    # Of a crash or a hang: the graphs that must run before it in the same process.
    needs: list[str] = []
    # Of an error: the exception's class. Of a crash: the exit status, negative for a signal.
    exception: str = ""
    exit_status: int | None = None
    effect: Effect | None = None
    # The rewrite that raised and was skipped. Such a finding says nothing against the results.
    failed_rewrite: str | None = None
    # The largest absolute error among finite values; for draws, of a mean in standard deviations.
    gap: float | None = None
    shift: float | None = None
    # For a reader: the worst few elements; or, of draws, the quantity that differs most.
    elements: list[Element] = []
    histogram: Histogram | None = None
    # Of a crash or a hang that its sample alone does not cause: the graph's samples that ran before it.
    after_samples: list[str] = []


class Row(Struct, frozen=True):
    """One graph under one backend."""

    case: str
    backend: str
    status: Status
    known: bool = False
    ops: list[str] = []
    message: str | None = ""
    reproducer: str | None = None
    rewrite: str | None = None
    findings: list[Finding] = []
    undecided: dict[str, str] = {}
    samples: int = 0
    samples_passed: int = 0
    # Empty in results that were stored before rows had it.
    sample_names: list[str] = []
    lost_support: bool = False
    # The samples that were decided on the pinned versions and no longer are, with the reasons.
    lost_evidence: dict[str, str] = {}
    # What is wrong with the case itself. On the reference's row.
    mistake: str | None = None
    # Deaths of the process that did not happen again on a replay.
    unrepeated: list[str] = []
    notes: list[str] = []
    subject: list[str] = []
    reached: list[str] = []
    in_python: list[str] = []
    family: str = ""
    tier: str | None = None
    # From `check` or `fuzz`, whose graphs have no id that a ledger could list.
    matched_by_signature: bool = msgspec.field(name="unscripted", default=False)
    source: str | None = None
    device: str | None = None
    seconds: float = 0.0
    graph: str | None = None
    inputs: dict[str, dict[str, str]] = {}
    rerun: str | None = None
    reproducer_source: str | None = None
    # The finding as the reproducer's own graph and inputs give it, and the error with which the script ends.
    reproduced: Finding | None = None
    reproducer_output: str | None = None
    reduced_nodes: int | None = None
    # In `fuzz`: the same for new rows that are taken to share a cause.
    group: str | None = None
    # In `fuzz`: the reduced graph as a case file, by its path and its text.
    case_file: str | None = None
    case_source: str | None = None
    # In `check`: per result, what it is to the model; and the variables in which the findings lie.
    roles: list[Role | None] = []
    variables: list[str] = []
    # A rewrite with whose exclusion the whole graph was seen to pass.
    right_without: str | None = None
    # The program itself runs the graph on this backend.
    in_use: bool = False
    # It judges a gradient or a rewrite that was made before compiling, and so stands for every backend.
    for_all_backends: bool = False
    topic: Topic | None = None

    def with_note(self, note: str) -> "Row":
        return replace(self, notes=[*self.notes, note])

    def with_findings_changed(self, positions: Container[int], **changes: Any) -> "Row":
        findings = [replace(f, **changes) if n in positions else f for n, f in enumerate(self.findings)]
        return replace(self, findings=findings)

    @property
    def leading_finding(self) -> Finding | None:
        """What a person should look at first: a new finding, of the row's own status if there is one."""
        return min(
            self.findings,
            key=lambda f: (bool(f.known), bool(f.failed_rewrite), f.status != self.status),
            default=None,
        )

    @property
    def counts_for(self) -> list[str]:
        """The Ops that its verdict speaks of. A distribution's may be a verdict on PyMC's formula."""
        return [] if self.topic else self.subject

    @property
    def diverges(self) -> bool:
        return self.status in DIVERGENCES

    @property
    def only_rewrites_failed(self) -> bool:
        """It diverges, but its results agree."""
        return bool(self.findings) and all(finding.failed_rewrite for finding in self.findings)

    @property
    def decided(self) -> bool:
        return self.status == "pass" or self.diverges

    @property
    def open_samples(self) -> dict[str, str]:
        """The samples without a verdict, or the reason why the graph got to none of them."""
        return self.undecided or ({COMPILING: self.message or ""} if self.status == "inconclusive" else {})

    @property
    def is_new(self) -> bool:
        return self.lost_support or bool(self.lost_evidence) or (self.diverges and not self.known)

    @property
    def standing(self) -> str:
        """The status as the summaries count it."""
        return "new" if self.is_new else "known" if self.diverges else self.status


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
    def mistakes(self) -> list[str]:
        return [*self.run.mistakes, *(f"{row.case}: {row.mistake}" for row in self.results if row.mistake)]

    @property
    def exit_status(self) -> int:
        if not self.run.complete or self.mistakes:
            return 2
        if any(row.is_new for row in self.results) or any(entry.fails for entry in self.stale):
            return 1
        if self.run.strict and any(row.diverges for row in self.results):
            return 1
        outcomes = {verification.outcome for verification in self.run.verifications}
        if "not_fixed" in outcomes:
            return 1
        return 2 if self.compared_nothing or self.run.unchecked or "undecided" in outcomes else 0
