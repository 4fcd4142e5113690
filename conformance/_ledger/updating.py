"""Writes what runs showed into a ledger. It excuses no divergence that has no cause."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace
from packaging.version import Version

from conformance._data.errors import UsageError
from conformance._data.finding import Finding
from conformance._data.results import Results
from conformance._data.row import Row
from conformance._data.status import REFERENCE, is_uncompiled
from conformance._ledger import pinning
from conformance._ledger.drafting import combined, draft, pattern_of
from conformance._ledger.expectations import FailureKind
from conformance._ledger.folder import Folder
from conformance._ledger.format import Entry, kind_of
from conformance._ledger.matching import Ledger
from conformance._ledger.pins import wants_an_absent_package


@dataclass
class Updated:
    # By what happened, the causes or graphs that it happened to.
    changes: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    files: list[Path] = field(default_factory=list)
    # For each environment, the entries of the divergences without a cause.
    drafts: list[str] = field(default_factory=list)
    without_cause: Counter[str] = field(default_factory=Counter)


def update(runs: Sequence[Results], into: Path, shipped: bool = True) -> Updated:
    if all(is_uncompiled(row.backend) for run in runs for row in run.results) and any(
        run.results for run in runs
    ):
        raise UsageError(
            "these runs are uncompiled, and a ledger records what users get: run the graphs again"
        )
    updated = Updated()
    for run in _merged(runs):
        own = [into] if into.is_dir() else []
        ledger, folder = Ledger(run.environment, own, shipped), Folder(into)
        run = replace(
            run, results=[ledger.annotate(row) for row in run.results if not is_uncompiled(row.backend)]
        )
        step = _Update(run, ledger, folder, updated)
        rows = [step.with_causes(row) for row in run.results]
        step.record_absences(rows)
        step.move_pins(rows)
        updated.files += folder.save(ledger.content)
        new = [(row, finding) for row in rows for finding in row.findings if not finding.known]
        updated.without_cause.update(f"{row.backend}: {f.status} in {row.case}" for row, f in new)
        updated.drafts += [draft(replace(run, results=rows), own)] if new else []
    return updated


def _merged(runs: Sequence[Results]) -> Iterator[Results]:
    """The shards of one environment and set of versions as one run, the oldest PyTensor first."""
    groups: dict[str, list[Results]] = defaultdict(list)
    for run in runs:
        here = run.environment
        if here.settings.keys() - {"blas__ldflags", "cxx", "gcc__cxxflags"}:
            raise UsageError(
                f"a run has PyTensor's settings changed, and so says nothing of its defaults: {here.settings}"
            )
        devices = sorted(name for name, device in here.devices.items() if kind_of(device) != "cpu")
        groups[repr((here.name, here.packages["pytensor"], here.source, devices))].append(run)
    for group in sorted(
        groups.values(), key=lambda g: Version(pinning.release_name(g[0].environment.packages["pytensor"]))
    ):
        yield combined(group)


class _Update:
    def __init__(self, run: Results, ledger: Ledger, folder: Folder, updated: Updated) -> None:
        self._run, self._ledger, self._folder, self._changes = run, ledger, folder, updated.changes
        self._release = pinning.release_name(run.environment.packages["pytensor"])
        self._entries = {entry.id: entry for entry in ledger.content.known}

    def with_causes(self, row: Row) -> Row:
        """Records each finding under its cause. Graphs of `check` and `fuzz` have no id to record."""
        if row.matched_by_signature:
            return row
        findings = [self._recorded(row, finding) for finding in row.findings]
        return replace(row, findings=findings, known=bool(findings) and all(f.known for f in findings))

    def _recorded(self, row: Row, finding: Finding) -> Finding:
        if finding.known:
            entry = self._entries[finding.known]
            listing = self._ledger.symptom_listing(entry, row, finding)
            assert listing is not None
            failure_kind = FailureKind.of(listing, row.case)
        elif found := next(self._ledger.recognising(row, finding), None):
            entry, symptom = found
            # A broad symptom is narrowed to what was seen.
            statuses, message = (
                (symptom.statuses, symptom.message)
                if entry.undefined
                else ([finding.status], pattern_of(finding))
            )
            # Where several faults meet, no one imitation gives the answer again.
            imitation = "" if finding.imitated_by[1:] and finding.answer else symptom.imitation
            bounded = imitation or symptom.max_error is not None or entry.undefined
            by_answer = bool(finding.answer) and not bounded
            failure_kind = FailureKind(tuple(statuses), message, symptom.max_error, imitation, by_answer)
        else:
            return finding
        expectation, here = self._folder.expectation(entry.id), self._run.environment.name
        is_news = not finding.known or finding.on_newer_sample
        if is_news:
            self._changes["Recorded under a known cause"].append(f"{row.case} on {row.backend}: {entry.id}")
        if is_news or here not in entry.environments(row.backend):
            expectation.environments[row.backend].add(here)
            # An environment stands on a symptom, so a folder over the shipped one needs a symptom of its own.
            if is_news or not any(backend == row.backend for backend, _, _ in expectation.shown):
                expectation.record(row, finding, failure_kind)
        if self._release not in entry.seen_on:
            expectation.seen_on.add(self._release)
        return replace(finding, known=entry.id)

    def record_absences(self, rows: Sequence[Row]) -> None:
        """A cause that none of its graphs shows keeps them, for older releases and for `run --cause`."""
        showing = {(finding.known, row.backend) for row in rows for finding in row.findings}
        failing = {(row.backend, row.case): row for row in rows if row.diverges and not row.known}
        for stale in self._ledger.stale(rows):
            entry = self._entries[stale.id]
            # Where its graphs fail in another way, it may only have changed its answer.
            hidden = any((stale.backend, graph) in failing for graph in entry.covered(stale.backend))
            if not hidden and (stale.id, stale.backend) not in showing:
                self._folder.expectation(stale.id).gone_on[stale.backend].add(self._release)
                self._changes[f"Gone on PyTensor {self._release}"].append(f"{stale.id} on {stale.backend}")
        by_key = {(row.backend, row.case): row for row in rows if row.decided}
        for cause, backend in showing:
            if cause and self._speaks_for_all(self._entries[cause], backend):
                for row in filter(
                    None, (by_key.get((backend, g)) for g in self._entries[cause].covered(backend))
                ):
                    if dropped := self._folder.expectation(cause).forget(row):
                        self._changes["No longer expected"].append(
                            f"{row.case} on {backend}, {', '.join(dropped)}: {cause}"
                        )

    def _speaks_for_all(self, entry: Entry, backend: str) -> bool:
        """A sample that is right here may still fail by chance, on another machine, or on a later release."""
        newest = all(Version(release) <= Version(self._release) for release in entry.seen_on)
        on_cpu = kind_of(
            self._run.environment.devices.get(backend)
        ) == "cpu" and not self._ledger.pins.exist_for(backend, "gpu")
        return (
            newest
            and on_cpu
            and not entry.undefined
            and entry.environments(backend) <= {self._run.environment.name}
        )

    def move_pins(self, rows: Sequence[Row]) -> None:
        environment, pins = self._run.environment, self._folder.pins
        rows = [row for row in rows if not wants_an_absent_package(row, environment)]
        self._folder.subjects |= {
            row.case: row.counts_for
            for row in rows
            if row.backend == REFERENCE and row.tier and row.ops
            if row.counts_for != self._ledger.content.subjects.get(row.case, [])
        }
        for row in (row for row in rows if row.lost_support or row.lost_evidence):
            what = "Now declined" if row.lost_support else "Now undecided"
            self._changes[what].append(f"{row.case} on {row.backend}")
        for backend in dict.fromkeys(row.backend for row in rows if row.tier):
            fresh, own = (
                pinning.empty_pin(environment, backend),
                [r for r in rows if r.backend == backend and r.tier],
            )
            alike = (
                pin
                for pin in pins
                if (pin.backend, pin.environment, pin.device) == (backend, fresh.environment, fresh.device)
            )
            if pin := next(alike, None):
                pins[pins.index(pin)] = pinning.moved(pin, environment, own)
            elif own := [row for row in own if not self._is_pinned_as_it_is(row)]:
                pins.append(pinning.moved(fresh, environment, own))

    def _is_pinned_as_it_is(self, row: Row) -> bool:
        pin = self._ledger.pins.binding(row)
        return bool(pin and not self._ledger.pins.borrowed_from(row) and pinning.says_the_same(pin, row))
