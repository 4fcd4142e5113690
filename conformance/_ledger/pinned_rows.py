"""The rows of the catalog as the pins and the entries record them, for a reader who has not run it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from conformance._data.finding import COMPILING, REWRITING, Finding
from conformance._data.row import Row
from conformance._data.status import Status, worst
from conformance._ledger.format import EVERY_SAMPLE, Support
from conformance._ledger.matching import Ledger
from conformance._sources.catalog.loading import CaseGraph


def pinned_rows(ledger: Ledger, graphs: Sequence[CaseGraph], backend: str) -> Iterator[Row]:
    """They have a status and Ops, and no values."""
    findings = _findings_by_graph(ledger, backend)
    for graph in (graph for graph in graphs if graph.runs_on(backend)):
        ops, tier = ledger.subjects.get(graph.id), "quick" if graph.is_declared_quick else "full"
        row = Row(graph.id, backend, "pass", tier=tier, device="cpu", findings=findings[graph.id])
        if ops and (pin := ledger.pins.binding(row)):
            yield replace(
                row,
                status=_status(row, pin),
                known=bool(row.findings),
                ops=ops,
                subject=ops,
                reached=[op for op in ops if op in pin.reached],
                in_python=[op for op in ops if op in pin.in_python and op not in pin.reached],
                declined_op=next((op for op, names in pin.declined_for.items() if graph.id in names), None),
            )


def _status(row: Row, pin: Support) -> Status:
    if row.findings:
        return worst(finding.status for finding in row.findings)
    if row.case in pin.declines:
        return "unsupported"
    return (
        "inconclusive" if {EVERY_SAMPLE, COMPILING} & {*(pin.undecided or {}).get(row.case, ())} else "pass"
    )


def _findings_by_graph(ledger: Ledger, backend: str) -> dict[str, list[Finding]]:
    found = defaultdict(list)
    for entry in (e for e in ledger.content.known if ledger.holds(e) and not ledger.is_gone(e, backend)):
        for symptom in (one for one in entry.symptom if backend in one.backends):
            for graph, (sample, *_) in symptom.covers.items():
                rewrite = entry.id if sample == REWRITING else None
                found[graph].append(
                    Finding(sample, symptom.statuses[0], "", known=entry.id, failed_rewrite=rewrite)
                )
    return found
