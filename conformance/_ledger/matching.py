"""Which findings are known, which entries are stale, and which support was lost."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from itertools import chain
from pathlib import Path

from msgspec.structs import replace
from packaging.specifiers import SpecifierSet

from conformance._data import answers
from conformance._data.causes import Cause
from conformance._data.finding import COMPILING, Finding
from conformance._data.generations import stands_for
from conformance._data.locations import LEDGER
from conformance._data.results import Environment, Stale
from conformance._data.row import Row
from conformance._data.signatures import OTHERS, Signature
from conformance._data.status import REWRITING_BACKENDS, is_uncompiled, uncompiled
from conformance._ledger.format import ANY_GRAPH, EVERY_SAMPLE, Entry, Symptom, WholeLedger, kind_of, read_all
from conformance._ledger.pins import Pins, release_of


class Ledger:
    def __init__(
        self, environment: Environment, own: Sequence[Path] = (), shipped: bool = True, anywhere: bool = False
    ) -> None:
        """With `anywhere`, each entry holds whatever its releases, platforms and devices."""
        self._environment, self._anywhere = environment, anywhere
        self._release = release_of(environment.packages.get("pytensor"))
        self.content = content = read_all([LEDGER, *own] if shipped else own)
        advisory = WholeLedger() if shipped else read_all([LEDGER / "support"])
        self.pins = Pins(environment, content.support, advisory.support)
        # By graph. These also serve on an older release, where the pins bind nothing.
        self.subjects = advisory.subjects | content.subjects
        self._entries = [
            replace(entry, devices=[]) if anywhere else entry
            for entry in content.known
            if anywhere or self.holds(entry)
        ]
        self._symptoms: dict[tuple[str, str], list[tuple[Entry, Symptom]]] = defaultdict(list)
        self._patterns: dict[str, list[tuple[Signature, Entry, Symptom]]] = defaultdict(list)
        self._of_backend: dict[str, list[tuple[Entry, Symptom]]] = defaultdict(list)
        for entry in self._entries:
            for symptom in entry.symptom:
                signatures = [Signature.parse(text) for text in symptom.reduced if text != ANY_GRAPH]
                for backend in symptom.backends if entry.undefined else _with_uncompiled(symptom.backends):
                    self._of_backend[backend].append((entry, symptom))
                    self._patterns[backend] += [(s, entry, symptom) for s in signatures if s.is_pattern]
                    for key in (*symptom.covers, *symptom.reduced):
                        self._symptoms[backend, key].append((entry, symptom))
        # The catalog may not show these on a backend, as where that declines the one graph that has them.
        self._of_any_backend = [(e, s) for e in self._entries if e.every_backend for s in e.symptom]

    def annotate(self, row: Row) -> Row:
        """A row is known only if every one of its findings is."""
        findings = [self._annotated(row, finding) for finding in row.findings]
        return replace(
            row,
            findings=findings,
            known=bool(findings) and all(finding.known for finding in findings),
            lost_support=self.pins.lost_support(row),
            lost_evidence=self._lost_evidence(row),
        )

    def _lost_evidence(self, row: Row) -> dict[str, str]:
        """Undefined behaviour, or a fix, may leave a sample undecided that was wrong."""
        pairs = self._symptoms.get((row.backend, row.case), ())
        wrong = [
            (entry, name)
            for entry, symptom in pairs
            if entry.holds_on(row.device)
            for name in symptom.covers.get(row.case, ())
        ]
        spared = {name for entry, name in wrong if entry.undefined or name not in (EVERY_SAMPLE, COMPILING)}
        lost = self.pins.lost_evidence(row)
        return {name: reason for name, reason in lost.items() if not {name, EVERY_SAMPLE} & spared}

    def _annotated(self, row: Row, finding: Finding) -> Finding:
        entries = list(self.entries_for(row, finding))
        # A model's graph is large, and holds the Ops of many a cause by chance.
        resembled = (
            None
            if entries or any(row.roles)
            else next((entry.id for entry, _ in self._resembling(row, finding)), None)
        )
        return replace(
            finding,
            known=entries[0].id if entries else None,
            undefined=bool(entries) and entries[0].undefined,
            accepted=any(map(self._is_own, entries)),
            on_newer_sample=bool(entries) and not any(self._matching(row, finding)),
            resembles=resembled,
        )

    def imitations_on(self, backend: str) -> list[str]:
        """Those that could make a finding known on this backend, in any graph."""
        symptoms = (symptom for _, symptom in (*self._of_backend[backend], *self._of_any_backend))
        return list(dict.fromkeys(symptom.imitation for symptom in symptoms if symptom.imitation))

    def imitations(self, row: Row) -> list[str]:
        """Those that could make a finding of this row known; or, if it is new, tell `update` its cause."""
        if not row.matched_by_signature:
            listing = (symptom for _, symptom in self._symptoms.get((row.backend, row.case), ()))
            needed = [s.imitation for s in listing if s.imitation and row.case not in s.answers]
            if needed or self.annotate(row).known:
                return list(dict.fromkeys(needed))
        return self.imitations_on(row.backend)

    def may_damage_process(self, graph: str, backend: str) -> bool:
        return any(entry.undefined for entry, _ in self._symptoms.get((backend, graph), ()))

    def may_know_once_reduced(self, row: Row, finding: Finding) -> bool:
        """Whether a part of the graph could match an entry that the whole does not."""
        ops = Signature.parse(finding.signature or "").ops | set(row.ops)
        return any(
            signature.ops - {OTHERS} <= ops
            for _, symptom in self._of_backend[row.backend]
            if not symptom.imitation and _fits(symptom, finding)
            for signature in map(Signature.parse, symptom.reduced)
        )

    def awaits_blame(self, row: Row, finding: Finding) -> bool:
        """Whether it depends on the guilty rewrite if this finding is known."""
        traced = filter(None, (finding, finding.origin))
        return any(s.rewrite for found in traced for _, s in self._by_signature(row.backend, found))

    def causes(self, rows: Sequence[Row], stale: Sequence[Stale]) -> dict[str, Cause]:
        used = {finding.known for row in rows for finding in row.findings} | {entry.id for entry in stale}
        return {entry.id: entry.as_cause() for entry in self._entries if entry.id in used}

    def stale(self, rows: Sequence[Row]) -> list[Stale]:
        ran = {(r.backend, r.case): r for r in rows if r.status not in ("not_run", "inconclusive")}
        devices = {row.backend: row.device for row in rows if row.device}
        seen = {
            (entry.id, row.backend)
            for row in rows
            for finding in row.findings
            for entry in self.entries_for(row, finding)
        }
        # Without PyMC, the other graphs of an entry still tell whether it is stale.
        waived = {(row.backend, row.case) for row in rows if row.topic and row.status == "not_run"}
        found = []
        # Undefined behaviour may well look like a pass.
        for entry in (entry for entry in self._entries if not entry.undefined):
            for backend in entry.backends:
                device, covered = devices.get(backend), {(backend, case) for case in entry.covered(backend)}
                covered -= waived
                if entry.needs and entry.needs not in self._environment.packages:
                    covered = {key for key in covered if key not in ran or ran[key].status != "unsupported"}
                if not covered or not covered <= ran.keys() or (entry.id, backend) in seen:
                    continue
                # A run of an older catalog may lack the very samples that show it, or they may be undecided.
                if not all(not ran[key].sample_names or entry.is_judged_in(ran[key]) for key in covered):
                    continue
                # An older release may decline the graph, or fail before it gets to this fault.
                hidden = self.pins.newer_than_installed(backend, device) and any(
                    ran[key].status == "unsupported" or ran[key].is_new for key in covered
                )
                if self._was_seen_on(entry, backend, device) and not hidden:
                    pinned = self.pins.are_current(backend, device) and (
                        not all(ran[key].topic for key in covered)
                        or self.pins.have_current_pymc(backend, device)
                    )
                    found.append(Stale(entry.id, backend, fails=pinned))
        return found

    def _was_seen_on(self, entry: Entry, backend: str, device: str | None) -> bool:
        """An entry without `devices` was seen on the CPU, and on a GPU only if that is pinned."""
        seen_in = entry.environments(backend)
        if self.is_gone(entry, backend) or (
            seen_in and not any(f"{name} ".startswith(f"{self._environment.name} ") for name in seen_in)
        ):
            return False
        if entry.devices:
            return kind_of(device) in entry.devices
        return kind_of(device) == "cpu" or self.pins.exist_for(backend, device)

    def entries_for(self, row: Row, finding: Finding) -> Iterator[Entry]:
        """Each entry that accounts for the finding."""
        found = chain(self._matching(row, finding), self._older_than_sample(row, finding))
        return (entry for entry in found if self._holds_for(entry, row))

    def _holds_for(self, entry: Entry, row: Row) -> bool:
        """A cause that was recorded as gone excuses nothing: its return is a regression."""
        return entry.holds_on(row.device) and (self._anywhere or not self.is_gone(entry, row.backend))

    def is_gone(self, entry: Entry, backend: str) -> bool:
        # A backend that does not list the cause knows it from those that do.
        listing = [backend] if backend in entry.backends else entry.backends
        return any(entry.is_gone(name, self._release) for name in listing)

    def recognising(self, row: Row, finding: Finding) -> Iterator[tuple[Entry, Symptom]]:
        """The causes that account for a catalog graph's finding as they would for a user's graph.

        Ops alone do not tell a wrong value's cause, so that takes an imitation or a bound on the error.
        """
        as_users = replace(row, matched_by_signature=True)
        for entry, symptom in self._in_any_graph(as_users, finding):
            told = finding.status != "wrong_value" or symptom.imitation or symptom.max_error is not None
            if told and self._holds_for(entry, row):
                yield entry, symptom

    def _older_than_sample(self, row: Row, finding: Finding) -> Iterator[Entry]:
        for entry, symptom in self._symptoms.get((row.backend, row.case), ()):
            older = stands_for(finding.sample, self.content.generations[entry.id])
            listed = symptom.covers.get(row.case, ())
            # An entry that lists one of the newer samples was written with them in view.
            met = any(stands_for(name, self.content.generations[entry.id]) for name in listed)
            imitated = (
                not symptom.imitation
                or row.case in symptom.answers
                or symptom.imitation in finding.imitated_by
            )
            recorded = finding.sample in symptom.answers.get(row.case, ())
            if (
                older
                and {older, EVERY_SAMPLE} & set(listed)
                and not (met or recorded)
                and imitated
                and _fits(symptom, finding)
            ):
                yield entry

    def symptom_listing(self, entry: Entry, row: Row, finding: Finding) -> Symptom | None:
        """That of this entry which lists the graph and fits the finding, whatever its samples and answers."""
        pairs = self._symptoms.get((row.backend, row.case), ())
        return next((symptom for e, symptom in pairs if e.id == entry.id and _fits(symptom, finding)), None)

    def look_alikes(self, row: Row, finding: Finding) -> Iterator[Entry]:
        """The entries whose symptom fits the finding, on the same sample or on the same Ops and dtypes."""
        pairs = [*self._covering(row, finding), *self._by_signature(row.backend, finding)]
        return (entry for entry, symptom in pairs if _fits(symptom, finding))

    def _matching(self, row: Row, finding: Finding) -> Iterator[Entry]:
        # The ledger records what generated code does. Python may stop at the same fault, in words of its own.
        stopped = is_uncompiled(row.backend) and finding.status == "error"
        for entry, symptom in self._covering(row, finding):
            if stopped or (_fits(symptom, finding) and _is_the_recorded_answer(symptom, row, finding)):
                yield entry
        yield from (
            entry for entry, symptom in self._waivers(row, finding) if symptom.rewrite in finding.cured_by
        )
        if row.matched_by_signature:
            yield from (entry for entry, _ in self._in_any_graph(row, finding))

    def waived_rewrites(self, row: Row, finding: Finding) -> list[str]:
        """The finding is known if turning off one of these cures it."""
        return [symptom.rewrite for _, symptom in self._waivers(row, finding)]

    def _waivers(self, row: Row, finding: Finding) -> Iterator[tuple[Entry, Symptom]]:
        """The symptoms of a user's own ledger that accept what a rewrite does on one edge, in any graph."""
        edge = Signature.parse(finding.signature or "").edge
        for entry, symptom in (*self._of_backend[row.backend], *self._of_any_backend):
            if (
                symptom.rewrite
                and f"*(*){edge}" in symptom.reduced
                and self._is_own(entry)
                and _fits(symptom, finding)
            ):
                yield entry, symptom

    def _is_own(self, entry: Entry) -> bool:
        return not self.content.homes[entry.id].resolve().is_relative_to(LEDGER)

    def _in_any_graph(self, row: Row, finding: Finding) -> Iterator[tuple[Entry, Symptom]]:
        for found in filter(None, (finding, finding.origin)):
            for entry, symptom in (*self._of_backend[row.backend], *self._of_any_backend):
                of_failed_rewrite = (
                    found.failed_rewrite and ANY_GRAPH in symptom.reduced and not symptom.rewrite
                )
                if (of_failed_rewrite or symptom.imitation in found.imitated_by) and _fits(symptom, found):
                    yield entry, symptom
            for entry, symptom in self._by_signature(row.backend, found):
                if not symptom.imitation and (not symptom.rewrite or symptom.rewrite in finding.cured_by):
                    yield entry, symptom

    def _covering(self, row: Row, finding: Finding) -> list[tuple[Entry, Symptom]]:
        """A heap that one sample has corrupted may kill the process only on a later one."""
        return [
            (entry, symptom)
            for entry, symptom in self._symptoms.get((row.backend, row.case), ())
            if {finding.sample, EVERY_SAMPLE, *(finding.after_samples if entry.undefined else ())}
            & set(symptom.covers.get(row.case, ()))
        ]

    def _resembling(self, row: Row, finding: Finding) -> list[tuple[Entry, Symptom]]:
        """The symptoms of the same status that list this sample, or Ops and dtypes of this graph."""
        whole = Signature.parse(finding.signature or "")
        by_ops = [
            pair
            for pair in (self._of_backend[row.backend] if row.matched_by_signature else ())
            if any(Signature.parse(text).lies_in(whole) for text in pair[1].reduced)
        ]
        return [
            (entry, symptom)
            for entry, symptom in (*self._covering(row, finding), *by_ops)
            if finding.status in symptom.statuses and self._holds_for(entry, row)
        ]

    def _by_signature(self, backend: str, finding: Finding) -> list[tuple[Entry, Symptom]]:
        text = finding.signature or ""
        signature = Signature.parse(text)
        # An int64 beside other dtypes is mostly an index, and need not be listed.
        spellings = (text, re.sub(r", int64|\bint64, ", "", text), ANY_GRAPH)
        candidates = [pair for key in spellings for pair in self._symptoms.get((backend, key), ())]
        candidates += [(e, s) for p, e, s in self._patterns[backend] if p.covers(signature, finding.minimal)]
        return [(entry, symptom) for entry, symptom in candidates if _fits(symptom, finding)]

    def holds(self, entry: Entry) -> bool:
        """On this release and platform."""
        release = self._release
        on_release = release is None or SpecifierSet(entry.pytensor).contains(release, prereleases=True)
        return on_release and any(fnmatch(self._environment.platform, p) for p in entry.platforms or ["*"])


def _with_uncompiled(backends: Sequence[str]) -> list[str]:
    """An uncompiled backend has its own rewrites, and Python code that may answer as `py` or Numba does."""
    like_python = not {"py", "numba"}.isdisjoint(backends)
    return list(dict.fromkeys([*backends, *map(uncompiled, REWRITING_BACKENDS if like_python else backends)]))


def _is_the_recorded_answer(symptom: Symptom, row: Row, finding: Finding) -> bool:
    if row.case in symptom.answers:
        recorded = symptom.answers[row.case].get(finding.sample, ())
        return finding.answer is not None and any(answers.is_among(finding.answer, one) for one in recorded)
    return not symptom.imitation or symptom.imitation in finding.imitated_by


def _fits(symptom: Symptom, finding: Finding) -> bool:
    small = symptom.max_error is None or (finding.error is not None and finding.error <= symptom.max_error)
    return (
        finding.status in symptom.statuses
        and small
        and re.search(symptom.message, finding.message) is not None
    )
