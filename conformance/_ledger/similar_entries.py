"""The entries that a new finding may belong to, so that a cause does not get a second one."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from conformance._data.finding import Finding
from conformance._data.results import Environment
from conformance._data.row import Row
from conformance._ledger.format import Entry
from conformance._ledger.matching import Ledger


class SimilarEntries:
    def __init__(self, environment: Environment, own: Sequence[Path] = ()) -> None:
        self._ledger = Ledger(environment, own, anywhere=True)
        # These cannot be the fault of one backend's code.
        self._shared = [entry for entry in self._ledger.content.known if entry.every_backend]
        self._entries = {entry.id: entry for entry in self._ledger.content.known}

    def remarks(self, found: Iterable[tuple[Row, Finding]]) -> list[str]:
        """One line for each entry that accounts for any of the findings, or may."""
        lines: dict[str, str] = {}
        for row, finding in found:
            for name, line in self._remarks_on(row, finding):
                lines.setdefault(name, " ".join(line.split()))
        return list(lines.values())

    def _remarks_on(self, row: Row, finding: Finding) -> Iterator[tuple[str, str]]:
        if exact := next(self._ledger.entries_for(row, finding), None):
            entry = self._entries[exact.id]
            yield entry.id, f"This already has an entry: {self._named(entry)}. {self._advice(entry, row)}"
            return
        alike = [*self._ledger.look_alikes(row, finding), *self._on_other_backends(row, finding)]
        for name in filter(None, [*(entry.id for entry in alike), finding.resembles]):
            if name in self._entries:
                advice = "If the cause is the same, give this draft that id."
                yield name, f"This may already have an entry: {self._named(self._entries[name])}. {advice}"

    def _on_other_backends(self, row: Row, finding: Finding) -> Iterator[Entry]:
        for entry in self._shared:
            others = (replace(row, backend=backend) for backend in entry.backends)
            if any(e.id == entry.id for other in others for e in self._ledger.look_alikes(other, finding)):
                yield entry

    def _advice(self, entry: Entry, row: Row) -> str:
        if self._ledger.holds(entry) and entry.holds_on(row.device):
            return "The run did not read it; a second entry is not needed."
        limits = {"pytensor": entry.pytensor, "platforms": entry.platforms, "devices": entry.devices}
        stated = ", ".join(f"{key} = {value!r}" for key, value in limits.items() if value)
        return f"It holds only for {stated}: widen that instead."

    def _named(self, entry: Entry) -> str:
        return f"{entry.id}, in {self._ledger.content.homes[entry.id].name}"
