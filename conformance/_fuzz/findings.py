"""Reduces what the fuzzer finds, matches it against the ledger, and groups the rest by cause."""

import contextlib
import re
import threading
from collections import defaultdict
from pathlib import Path

from conformance._execution.executor import Executor
from conformance._ledger.matching import Ledger
from conformance._reduce.candidate import Candidate
from conformance._reduce.literals import Unwritable
from conformance._reduce.oracle import symptom_of
from conformance._reduce.reduction import Reducer
from conformance._reduce.reproducer import case_source
from conformance._reports.explanation import leading_finding
from conformance._reports.results import Finding, Row, write_whole
from conformance._sources.graph import Graph

# A symptom that has been reduced this often, each time to other Ops, is taken to have one cause.
_REDUCTIONS_PER_SYMPTOM = 2


class Findings:
    def __init__(self, ledger: Ledger, out: Path, seconds: float) -> None:
        self._ledger, self._out, self._seconds = ledger, out, seconds
        # Per backend and symptom: the Ops of each reduced graph, and the name of its group.
        self._groups: dict[tuple[str, ...], dict[frozenset[str], str]] = defaultdict(dict)
        self._turn = threading.Lock()

    def examine(self, graph: Graph, row: Row, executor: Executor) -> None:
        """Stops at the first finding that is new, so a known one in the same row does not drown it."""
        examined: list[Finding] = []
        while self._ledger.annotate(row).is_new and (lead := leading_finding(row)) and lead not in examined:
            # A guess may group what is new, but only a reduced graph can make a finding known.
            if not self._ledger.might_know(row, lead) and self._joins_group(row, lead, frozenset(row.ops)):
                return
            smallest = Reducer(executor, self._out, self._seconds, is_familiar=self._is_familiar).reduce(
                graph, row
            )
            examined.append(lead)
            self._ledger.annotate(row)
            if not lead.known and not row.group:
                self._found_group(row, lead, smallest)

    def _is_familiar(self, row: Row, finding: Finding) -> bool:
        self._ledger.annotate(row)
        return bool(finding.known) or self._joins_group(row, finding, _ops_of(finding))

    def _joins_group(self, row: Row, finding: Finding, ops: frozenset[str]) -> bool:
        symptom = symptom_of(finding)
        with self._turn:
            groups = self._groups[row.backend, *symptom]
            row.group = next((name for guilty, name in groups.items() if guilty <= ops), None)
            # A message, or a slight loss of digits, says much of the cause; a gross error says nothing.
            if not row.group and len(groups) >= _REDUCTIONS_PER_SYMPTOM and symptom[1] not in ("gross", ""):
                row.group = next(iter(groups.values()))
        return row.group is not None

    def _found_group(self, row: Row, finding: Finding, smallest: Candidate | None) -> None:
        # A faulty rewrite is one cause, however many backends it reaches.
        where = f"from {row.rewrite}" if row.rewrite else f"in {finding.signature} on {row.backend}"
        row.group = f"{finding.status} {where}"
        with self._turn:
            self._groups[row.backend, *symptom_of(finding)][_ops_of(finding)] = row.group
        if smallest is not None:
            name = re.sub(r"\W+", "_", f"{row.case}_{row.backend}")
            with contextlib.suppress(Unwritable):
                write_whole(self._out / "cases" / f"{name}.py", case_source(smallest, name).encode())
                row.notes.append(f"As a catalog case: cases/{name}.py")


def _ops_of(finding: Finding) -> frozenset[str]:
    return frozenset(re.sub(r"\{.*?\}|\(.*", "", finding.signature or "").split("+"))
