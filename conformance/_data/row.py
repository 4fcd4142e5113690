"""One graph under one backend. Each stage fills in the fields of one class, and they are stored flat."""

from collections.abc import Container, Iterable
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from conformance._data.finding import COMPILING, Finding
from conformance._data.status import DIVERGENCES, Purpose, Quantity, Role, Status
from conformance._data.variables import Judged


class Topic(Struct, frozen=True):
    """What a graph of PyMC's distributions is about."""

    distribution: str
    quantity: Quantity


class _FromSource(Struct, frozen=True):
    """What the catalog, the capture of a program or the fuzzer says of the graph."""

    case: str
    backend: str
    # The verdict's, and here only because every row has one.
    status: Status
    family: str = ""
    tier: str | None = None
    source: str | None = None
    topic: Topic | None = None
    # From `check` or `fuzz`, whose graphs have no id that a ledger could list.
    matched_by_signature: bool = msgspec.field(name="unscripted", default=False)
    # In `check`: per result, what it is to the model.
    roles: list[Role | None] = []
    # The program itself runs the graph on this backend.
    in_use: bool = False
    # It judges a gradient or a rewrite that was made before compiling, and so stands for every backend.
    for_all_backends: bool = False
    # In `check`: the program's line, and what PyMC does there.
    line: str = ""
    purpose: Purpose | None = None
    # It judges one variable of a model, and no graph.
    judged: Judged | None = None


class _FromExecution(_FromSource, frozen=True):
    """What building, compiling and calling the graph showed, before any judgement."""

    ops: list[str] = []
    subject: list[str] = []
    reached: list[str] = []
    in_python: list[str] = []
    # Of an unsupported graph, where that shows.
    declined_op: str | None = None
    device: str | None = None
    seconds: float = 0.0
    # It is an earlier run's, whose code and surroundings were the same. So are its seconds.
    recalled: bool = False
    # Deaths of the process that did not happen again on a replay.
    unrepeated: list[str] = []
    graph: str | None = None
    inputs: dict[str, dict[str, str]] = {}
    rerun: str | None = None


class _FromVerdict(_FromExecution, frozen=True):
    """What the judges found, and what they left open."""

    message: str | None = ""
    findings: list[Finding] = []
    # Those that confirmed an element of a sample that passed, strongest first.
    judges: list[str] = []
    # By sample: what no judge could decide, and why.
    undecided: dict[str, str] = {}
    # In `check`, by role: why it was not shown right on some sample that counts.
    unverified: dict[Role, str] = {}
    # As `sample:result`, where only a rewrite keeps the result accurate. On the reference's row.
    stabilised: list[str] = []
    samples: int = 0
    samples_passed: int = 0
    # Empty in results that were stored before rows had it.
    sample_names: list[str] = []
    # In `check`: the variables in which the findings lie.
    variables: list[str] = []
    # What is wrong with the case itself. On the reference's row.
    mistake: str | None = None
    # Any later stage may add one.
    notes: list[str] = []


class _FromLedger(_FromVerdict, frozen=True):
    known: bool = False
    lost_support: bool = False
    # The samples that were decided on the pinned versions and no longer are, with the reasons.
    lost_evidence: dict[str, str] = {}


class _FromReducer(_FromLedger, frozen=True):
    reproducer: str | None = None
    rewrite: str | None = None
    reproducer_source: str | None = None
    # No made-up values show the fault. The script is then in its file alone.
    reproducer_has_users_data: bool = False
    # The finding as the reproducer's own graph and inputs give it, and the error with which the script ends.
    reproduced: Finding | None = None
    reproducer_output: str | None = None
    reduced_nodes: int | None = None
    # A rewrite with whose exclusion the whole graph was seen to pass.
    right_without: str | None = None
    # Of a model's graph that no backend gets right: the Ops of the smallest part that shows it.
    ops_at_fault: list[str] = []
    # Its fault shows in the program's own process, and not in a replay.
    only_in_place: bool = False
    # In `fuzz`: the same for new rows that are taken to share a cause.
    group: str | None = None
    # In `fuzz`: the reduced graph as a case file, by its path and its text.
    case_file: str | None = None
    case_source: str | None = None


class Row(_FromReducer, frozen=True):
    """One graph under one backend."""

    def with_note(self, note: str) -> "Row":
        return replace(self, notes=[*self.notes, note])

    def merged_with(self, other: "Row") -> "Row":
        """Of the same graph and backend, on other samples."""
        first, then = sorted((self, other), key=_precedence)
        return replace(
            first,
            roles=first.roles or then.roles,
            findings=first.findings + then.findings,
            judges=list(dict.fromkeys(first.judges + then.judges)),
            undecided=first.undecided | then.undecided,
            unverified=then.unverified | first.unverified,
            samples=first.samples + then.samples,
            samples_passed=first.samples_passed + then.samples_passed,
            sample_names=first.sample_names + then.sample_names,
            variables=list(dict.fromkeys(first.variables + then.variables)),
            inputs=first.inputs | then.inputs,
            seconds=round(first.seconds + then.seconds, 3),
            judged=first.judged.merged_with(then.judged) if first.judged and then.judged else None,
            notes=list(dict.fromkeys(first.notes + then.notes)),
        )

    def with_findings_changed(self, positions: Container[int], **changes: Any) -> "Row":
        findings = [replace(f, **changes) if n in positions else f for n, f in enumerate(self.findings)]
        return replace(self, findings=findings)

    def concerns(self, named: Container[str]) -> bool:
        """Whether it speaks of what the program itself runs, or of a backend that the user named."""
        return self.in_use or self.for_all_backends or self.backend in named

    def role_of(self, finding: Finding) -> Role | None:
        n = finding.result
        return self.roles[n] if n is not None and n < len(self.roles) else None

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

    def lost_stability(self, before: Iterable[str]) -> dict[str, str]:
        """By sample, given the `stabilised` of an earlier row. A sample that fails is told as such."""
        failing = {finding.sample for finding in self.findings}
        places = (place.rpartition(":") for place in before if place not in self.stabilised)
        return {
            sample: f"output {n} is no longer kept accurate by a rewrite"
            for sample, _, n in places
            if sample in self.sample_names and not failing & {sample, COMPILING}
        }

    @property
    def is_new(self) -> bool:
        return self.lost_support or bool(self.lost_evidence) or (self.diverges and not self.known)

    @property
    def standing(self) -> str:
        """The status as the summaries count it."""
        return "new" if self.is_new else "known" if self.diverges else self.status


def _precedence(row: Row) -> int:
    """The worst divergence first, then a pass, then what has no verdict."""
    return (
        DIVERGENCES.index(row.status) if row.status in DIVERGENCES else len(DIVERGENCES) + (not row.decided)
    )
