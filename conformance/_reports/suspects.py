"""In which Op of a divergent graph the fault lies, going by the other graphs of that backend."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from conformance._data.row import Row
from conformance._data.signatures import Signature

Ops = frozenset[str]


def suspects_in(rows: Iterable[Row]) -> dict[str, set[Ops]]:
    """By graph, and for each of its faults: the Ops in which that fault may lie."""
    alike: dict[str, list[tuple[Row, Ops]]] = defaultdict(list)
    for row in rows:
        for kind, ops in set(_faults(row)):
            alike[kind].append((row, ops))
    suspects: dict[str, set[Ops]] = defaultdict(set)
    for faults in alike.values():
        # Where a part of a graph fails in the same way on its own, the rest is not to blame.
        graphs = {ops for _, ops in faults}
        smallest = {ops for ops in graphs if not any(other < ops for other in graphs if other)}
        common = frozenset.intersection(*smallest)
        for row, ops in faults:
            if ops in smallest:
                subject = frozenset(row.subject)
                # What all these graphs have in common is a suspect too, even if they are not about it.
                suspects[row.case].add(subject & common or (subject & ops or subject) | common)
    return suspects


def _faults(row: Row) -> Iterator[tuple[str, Ops]]:
    """The known cause, or else the status; and the Ops of the smallest graph that was seen to show it."""
    whole = frozenset((*row.ops, *row.subject))
    if row.diverges and not row.findings:
        yield row.status, whole
    for finding in row.findings:
        named = {op.partition("{")[0] for op in Signature.parse(finding.signature or "").ops}
        yield finding.known or finding.status, whole & named or whole
