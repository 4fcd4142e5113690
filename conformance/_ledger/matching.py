"""Which findings are known, which entries are stale, and which support was lost."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from pathlib import Path

from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from conformance._ledger.format import ANY_GRAPH, EVERY_SAMPLE, Entry, Support, Symptom, read_all
from conformance._ledger.signatures import Signature
from conformance._locations import LEDGER
from conformance._reports.results import Cause, Environment, Finding, Row, Stale
from conformance._status import REFERENCE


class Ledger:
    def __init__(self, environment: Environment, own: Sequence[Path] = (), shipped: bool = True) -> None:
        self._environment = environment
        content = read_all([LEDGER, *own] if shipped else own)
        pins = content.support if shipped else [*read_all([LEDGER / "support"]).support, *content.support]
        self._pins = {pin.backend: pin for pin in pins if pin.platform == environment.platform}
        self._declined = {
            pin.backend: set(pin.declines) for pin in content.support if self._pins.get(pin.backend) is pin
        }
        self._entries = [entry for entry in content.known if self._holds(entry)]
        self._symptoms: dict[tuple[str, str], list[tuple[Entry, Symptom]]] = defaultdict(list)
        self._patterns: dict[str, list[tuple[Signature, Entry, Symptom]]] = defaultdict(list)
        for entry in self._entries:
            for symptom in entry.symptom:
                signatures = [Signature.parse(text) for text in symptom.reduced if text != ANY_GRAPH]
                for backend in symptom.backends:
                    self._patterns[backend] += [(s, entry, symptom) for s in signatures if s.is_pattern]
                    for key in (*symptom.covers, *symptom.reduced):
                        self._symptoms[backend, key].append((entry, symptom))

    def annotate(self, row: Row) -> Row:
        """A row is known only if every one of its findings is."""
        for finding in row.findings:
            finding.known = next((entry.id for entry in self._entries_for(row, finding)), None)
        row.known = bool(row.findings) and all(finding.known for finding in row.findings)
        row.lost_support = row.status == "unsupported" and self._was_supported(row)
        return row

    def awaits_blame(self, row: Row, finding: Finding) -> bool:
        """Whether it depends on the guilty rewrite if this finding is known."""
        traced = filter(None, (finding, finding.origin))
        return any(s.rewrite for found in traced for _, s in self._by_signature(row.backend, found))

    def causes(self, rows: Sequence[Row], stale: Sequence[Stale]) -> dict[str, Cause]:
        used = {finding.known for row in rows for finding in row.findings} | {entry.id for entry in stale}
        return {entry.id: Cause(entry.cause, entry.upstream) for entry in self._entries if entry.id in used}

    def stale(self, rows: Sequence[Row]) -> list[Stale]:
        ran = {(row.backend, row.case) for row in rows if row.status not in ("not_run", "inconclusive")}
        seen = {
            (entry.id, row.backend)
            for row in rows
            for finding in row.findings
            for entry in self._entries_for(row, finding)
        }
        found = []
        # Undefined behaviour may well look like a pass.
        for entry in (entry for entry in self._entries if not entry.undefined):
            for backend in dict.fromkeys(name for symptom in entry.symptom for name in symptom.backends):
                covered = {
                    (backend, case) for s in entry.symptom if backend in s.backends for case in s.covers
                }
                if covered and covered <= ran and (entry.id, backend) not in seen:
                    found.append(Stale(entry.id, backend, fails=self._is_pinned(backend)))
        return found

    def _entries_for(self, row: Row, finding: Finding) -> Iterator[Entry]:
        for entry, symptom in self._symptoms.get((row.backend, row.case), ()):
            if {finding.sample, EVERY_SAMPLE} & set(symptom.covers.get(row.case, ())) and _fits(
                symptom, finding
            ):
                yield entry
        for found in filter(None, (finding, finding.origin)) if row.unscripted else ():
            for entry, symptom in self._by_signature(row.backend, found):
                if not symptom.rewrite or symptom.rewrite in finding.cured_by:
                    yield entry

    def _by_signature(self, backend: str, finding: Finding) -> list[tuple[Entry, Symptom]]:
        text = finding.signature or ""
        signature = Signature.parse(text)
        # An int64 beside other dtypes is mostly an index, and need not be listed.
        spellings = (text, re.sub(r", int64|\bint64, ", "", text), ANY_GRAPH)
        candidates = [pair for key in spellings for pair in self._symptoms.get((backend, key), ())]
        candidates += [(e, s) for p, e, s in self._patterns[backend] if p.covers(signature, finding.minimal)]
        return [(entry, symptom) for entry, symptom in candidates if _fits(symptom, finding)]

    def _holds(self, entry: Entry) -> bool:
        release = _version(self._environment.packages.get("pytensor"))
        on_release = release is None or SpecifierSet(entry.pytensor).contains(release, prereleases=True)
        return on_release and any(fnmatch(self._environment.platform, p) for p in entry.platforms or ["*"])

    def _is_pinned(self, backend: str) -> bool:
        pin = self._pins.get(backend) or self._pins.get(REFERENCE)
        return pin is not None and pin.packages.items() <= self._environment.packages.items()

    def _was_supported(self, row: Row) -> bool:
        if row.backend not in self._declined or row.tier not in ("quick", self._pins[row.backend].tier):
            return False
        return row.case not in self._declined[row.backend] and self._at_least(self._pins[row.backend])

    def _at_least(self, pin: Support) -> bool:
        installed = {name: _version(self._environment.packages.get(name)) for name in pin.packages}
        return all(have is None or have >= Version(pin.packages[name]) for name, have in installed.items())


def _fits(symptom: Symptom, finding: Finding) -> bool:
    statuses = symptom.status if isinstance(symptom.status, list) else [symptom.status]
    small = symptom.max_error is None or (finding.error is not None and finding.error <= symptom.max_error)
    return finding.status in statuses and small and re.search(symptom.message, finding.message) is not None


def _version(text: str | None) -> Version | None:
    """None for a checkout without tags, which counts as newer than any release."""
    try:
        version = Version(text or "")
    except InvalidVersion:
        return None
    return version if any(version.release) else None
