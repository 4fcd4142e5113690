"""Reduces what the fuzzer finds, matches it against the ledger, and groups the rest by cause."""

import contextlib
import re
import zlib
from collections import defaultdict

from msgspec.structs import replace

from conformance._data.finding import Finding
from conformance._data.graph import Graph
from conformance._data.row import Row
from conformance._data.signatures import Signature
from conformance._ledger.matching import Ledger
from conformance._reduce.literals import Unwritable
from conformance._reduce.oracle import Oracle, symptom_of
from conformance._reduce.origin import accounts_for, origin_of
from conformance._reduce.passes import ops_of, without_one_op
from conformance._reduce.reduction import Reducer, Reduction, Shrunk
from conformance._reduce.reproducer import case_source
from conformance._reduce.trails import proposal

_LONGEST_NAME = 60


class Grouping:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        # Per backend and symptom: the Ops and dtypes of each group's reduced graph, and the group's name.
        self._groups: dict[tuple[str, ...], dict[frozenset[str], str]] = defaultdict(dict)

    def examine(self, graph: Graph, row: Row, reducer: Reducer) -> Row:
        """Stops at the first finding that is new, so a known one in the same row does not hide it."""
        examined: set[int] = set()
        while row.is_new and (finding := row.leading_finding):
            if (position := row.findings.index(finding)) in examined:
                break
            examined.add(position)
            row = self._examine_finding(graph, row, position, reducer)
        return row

    def _examine_finding(self, graph: Graph, row: Row, position: int, reducer: Reducer) -> Row:
        shrunk = reducer.shrink_graph(graph, row)
        row = self._ledger.annotate(shrunk.row)
        if isinstance(shrunk, Shrunk):
            if row.findings[position].minimal and not row.findings[position].known:
                row = self._ledger.annotate(self._with_origin(row, shrunk, reducer))
            finding = row.findings[position]
            if finding.known:
                _try_the_rest(finding, shrunk, reducer)
                return row
            # Another graph already has the reproducer for this cause.
            if not self._ledger.awaits_blame(row, finding) and (group := self._group_of(row, finding)):
                return replace(row, group=group)
            shrunk = reducer.finish(shrunk, row)
            row = self._ledger.annotate(shrunk.row)
        finding = row.findings[position]
        if finding.known or row.group:
            return row
        if group := self._group_of(row, finding):
            return replace(row, group=group)
        return self._start_group(row, finding, shrunk)

    def _with_origin(self, row: Row, shrunk: Shrunk, reducer: Reducer) -> Row:
        finding = row.findings[shrunk.positions[0]]
        oracle = Oracle(reducer.executor, row.backend, finding, imitations=self._ledger.imitations)
        origin = origin_of(shrunk.shrinker.current, oracle, reducer.seconds)
        followers = [n for n in shrunk.positions if origin and accounts_for(origin, row.findings[n])]
        return row.with_findings_changed(followers, origin=origin)

    def _group_of(self, row: Row, finding: Finding) -> str | None:
        groups, parts = self._groups[row.backend, *symptom_of(finding)], _parts_of(finding)
        return next((name for guilty, name in groups.items() if guilty <= parts), None)

    def _start_group(self, row: Row, finding: Finding, reduction: Reduction) -> Row:
        # A faulty rewrite is one cause, however many backends it reaches.
        where = f"from {row.rewrite}" if row.rewrite else f"on {row.backend}"
        group = f"{finding.status} in {finding.signature} {where}"
        self._groups[row.backend, *symptom_of(finding)][_parts_of(finding)] = group
        row, name = replace(row, group=group), re.sub(r"\W+", "_", f"{row.case}_{row.backend}")
        name = name if len(name) <= _LONGEST_NAME else f"{name[:_LONGEST_NAME]}_{zlib.crc32(name.encode()):x}"
        if reduction.smallest is not None:
            with contextlib.suppress(Unwritable):
                source, path = case_source(reduction.smallest, name), f"cases/{name}.py"
                return replace(row, case_file=path, case_source=source).with_note(
                    f"As a catalog case: {path}"
                )
        return row


def _try_the_rest(known: Finding, shrunk: Shrunk, reducer: Reducer) -> None:
    """Two faults in one result shrink to either. So the graph is run without an Op of the known one."""
    start, needed = shrunk.shrinker.start, ops_of(shrunk.shrinker.current)
    if reducer.secondary is None or known.status != "wrong_value" or symptom_of(known)[1] == "slight":
        return
    present = ops_of(start)
    for op in [op for op in needed if op in present][:1]:
        rest = proposal(without_one_op, present.index(op), start, reducer.executor)
        if rest is None or not rest.nodes or rest.shows_unwritten_memory:
            return
        row = shrunk.oracle.row(rest)
        for finding in row.findings if row else ():
            reducer.secondary.keep(shrunk.row.backend, rest, finding)


def _parts_of(finding: Finding) -> frozenset[str]:
    """The Ops of the reduced graph. Its dtypes and edge too, unless an error message tells causes apart."""
    signature = Signature.parse(finding.signature or "")
    details = () if finding.status == "error" else (*signature.dtypes, signature.edge)
    return signature.ops.union(filter(None, details))
