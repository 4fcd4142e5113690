"""Reduces what the fuzzer finds, matches it against the ledger, and groups the rest by cause."""

import contextlib
import re
import threading
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from conformance._errors import first_line
from conformance._execution.executor import Executor
from conformance._fuzz.origin import accounts_for, origin_of
from conformance._ledger.matching import Ledger
from conformance._ledger.signatures import Signature
from conformance._reduce.candidate import Candidate
from conformance._reduce.literals import Unwritable
from conformance._reduce.oracle import symptom_of
from conformance._reduce.reduction import Reducer
from conformance._reduce.reproducer import case_source
from conformance._reports.explanation import leading_finding
from conformance._reports.results import Finding, Row, write_whole
from conformance._sources.graph import Graph


class Findings:
    def __init__(self, ledger: Ledger, out: Path, seconds: float) -> None:
        self._ledger, self._out, self._seconds = ledger, out, seconds
        # Per backend and symptom: the parts of each reduced graph, and the name of its group.
        self._groups: dict[tuple[str, ...], dict[frozenset[str], str]] = defaultdict(dict)
        self._turn = threading.Lock()

    def examine(self, graph: Graph, rows: Sequence[Row], executor: Executor) -> None:
        reducer = Reducer(
            executor, self._out, self._seconds, is_familiar=partial(self._is_familiar, executor)
        )
        # Numba compiles slowest, so it goes last and starts from what the others came down to.
        for row in sorted(rows, key=lambda row: row.backend == "numba"):
            try:
                self._examine_row(graph, row, reducer)
            except Exception as error:  # the row stays new, and an hour's search is not lost to it
                row.notes.append(f"Not reduced: the harness failed with {first_line(error)}")

    def _examine_row(self, graph: Graph, row: Row, reducer: Reducer) -> None:
        """Stops at the first finding that is new, so a known one in the same row does not drown it."""
        examined: list[Finding] = []
        while self._ledger.annotate(row).is_new and (lead := leading_finding(row)) and lead not in examined:
            smallest = reducer.reduce(graph, row)
            examined.append(lead)
            self._ledger.annotate(row)
            if not lead.known and not row.group and not self._joins_group(row, lead):
                self._found_group(row, lead, smallest)

    def _is_familiar(self, executor: Executor, row: Row, alike: list[Finding], reduced: Candidate) -> bool:
        lead = alike[0]
        self._ledger.annotate(row)
        if lead.minimal and not lead.known:
            origin = origin_of(reduced, lead, row.backend, executor, self._seconds)
            for finding in alike:
                finding.origin = origin if origin and accounts_for(origin, finding) else None
            self._ledger.annotate(row)
        return bool(lead.known) or (not self._ledger.awaits_blame(row, lead) and self._joins_group(row, lead))

    def _joins_group(self, row: Row, finding: Finding) -> bool:
        with self._turn:
            groups, parts = self._groups[row.backend, *symptom_of(finding)], _parts_of(finding)
            row.group = next((name for guilty, name in groups.items() if guilty <= parts), None)
        return row.group is not None

    def _found_group(self, row: Row, finding: Finding, smallest: Candidate | None) -> None:
        # A faulty rewrite is one cause, however many backends it reaches.
        where = f"from {row.rewrite}" if row.rewrite else f"on {row.backend}"
        row.group = f"{finding.status} in {finding.signature} {where}"
        with self._turn:
            self._groups[row.backend, *symptom_of(finding)][_parts_of(finding)] = row.group
        if smallest is not None:
            name = re.sub(r"\W+", "_", f"{row.case}_{row.backend}")
            with contextlib.suppress(Unwritable):
                write_whole(self._out / "cases" / f"{name}.py", case_source(smallest, name).encode())
                row.notes.append(f"As a catalog case: cases/{name}.py")


def _parts_of(finding: Finding) -> frozenset[str]:
    """The Ops of the reduced graph. Its dtypes and edge too, unless an error message tells causes apart."""
    signature = Signature.parse(finding.signature or "")
    details = () if finding.status == "error" else (*signature.dtypes, signature.edge)
    return signature.ops.union(filter(None, details))
