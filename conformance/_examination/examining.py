"""All that a worker does with one graph: the verdicts, the ledger, and then the reducer."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from conformance._examination.blames import has_unblamed_fault, with_blames
from conformance._examination.rerun import with_full_command
from conformance._examination.way_round import with_way_round
from conformance._ledger.matching import Ledger
from conformance._model.errors import UsageError, first_line
from conformance._model.finding import Finding
from conformance._model.graph import Graph
from conformance._model.locations import LEDGER
from conformance._model.row import Row
from conformance._model.status import REFERENCE
from conformance._runner.executor_pool import ExecutorPool
from conformance._runner.settings import Settings
from conformance._runner.trial import Trial
from conformance._targets.registry import backend_named

if TYPE_CHECKING:
    from conformance._reduce.reduction import Reducer
    from conformance._reduce.secondary_failures import SecondaryFailures

SECONDS_PER_REDUCTION = 240.0
# Per generated graph. Reducing a fault that was met may meet another, and so on.
_MOST_MET = 8


@dataclass(frozen=True)
class Examination:
    settings: Settings
    known: tuple[Path, ...] = ()
    shipped_ledger: bool = True
    reduce: bool = False
    reduce_seconds: float = SECONDS_PER_REDUCTION
    # For the fuzzer: reduce every new finding, and sort them into groups that share a cause.
    group: bool = False
    # Shrink a graph in which a known cause may lie, so that the ledger can tell.
    match_by_parts: bool = True
    threads: int = 1
    # Where the report goes, which a row's command must leave alone.
    out: Path | None = None

    def ledger(self) -> Ledger:
        return Ledger(self.settings.environment, self.known, self.shipped_ledger)

    def examiner(self) -> "Examiner":
        return Examiner(self)


class Examiner:
    def __init__(self, plan: Examination) -> None:
        self.ledger, self._plan = plan.ledger(), plan
        self._pool = ExecutorPool(plan.settings, plan.threads)
        self._last: tuple[Graph, Graph, Trial] | None = None
        if plan.group:
            from conformance._examination.grouping import Grouping

            self._grouping = Grouping(self.ledger)

    def rows(self, graph: Graph, backends: Sequence[str]) -> list[Row]:
        """May be called again with the same graph, for other backends.

        In `fuzz`, the rows of the faults that were met while reducing follow the graph's own.
        """
        rows: list[Row] = []
        due = [(graph, list(backends))]
        for one, its_backends in islice(due, 1 + _MOST_MET):  # it grows on the way
            own, met = self._examine(one, its_backends, rows)
            rows += own if one is graph or any(row.diverges for row in own) else []
            due += [(other, list(dict.fromkeys([REFERENCE, *failing]))) for other, failing in met]
        return rows

    def close(self) -> None:
        self._pool.close()

    def _examine(
        self, graph: Graph, backends: Sequence[str], earlier: list[Row]
    ) -> tuple[list[Row], list[tuple[Graph, list[str]]]]:
        """The rows, and the graphs that were met on the way with the backends on which they fail."""
        if self._last is None or self._last[0] is not graph:
            complete = self._pool.with_edges(graph)
            trial = self._pool.trial(complete, self.ledger.imitations, self.ledger.may_damage_process)
            self._last = graph, complete, trial
        _, graph, trial = self._last
        rows = with_blames(graph, list(self._pool.each(trial.row, backends)))
        rows = [self.ledger.annotate(row) for row in rows]
        plan = self._plan
        rows = [with_full_command(r, plan.settings, plan.known, plan.shipped_ledger, plan.out) for r in rows]
        rows = self._with_variables(graph, rows)
        met: list[tuple[Graph, list[str]]] = []
        if any(map(self._needs_reducer, rows)):
            from conformance._reduce.secondary_failures import SecondaryFailures

            secondary = (
                SecondaryFailures(self._pool.executor(graph), [*earlier, *rows]) if plan.group else None
            )
            rows = self._reduced(graph, rows, secondary)
            met = secondary.graphs(graph) if secondary else []
        return with_way_round(graph, rows, self._pool.executor(graph)) if graph.of_model else rows, met

    def _with_variables(self, graph: Graph, rows: list[Row]) -> list[Row]:
        """Runs the terms of a log-density that diverges, to tell in which variables the fault lies."""
        if graph.terms is None or not any(map(has_unblamed_fault, rows)):
            return rows
        terms = self._pool.trial(graph.terms)
        return [
            replace(row, variables=terms.row(row.backend).variables) if has_unblamed_fault(row) else row
            for row in rows
        ]

    def _needs_reducer(self, row: Row) -> bool:
        return row.diverges and (
            self._plan.reduce
            or (
                self._plan.match_by_parts
                and row.matched_by_signature
                and not row.known
                and has_unblamed_fault(row)
            )
        )

    def _reduced(self, graph: Graph, rows: list[Row], secondary: "SecondaryFailures | None") -> list[Row]:
        from conformance._reduce.reduction import Reducer

        plan = self._plan
        tell = (lambda _: None) if plan.group else lambda text: print(text, file=sys.stderr, flush=True)
        reducer = Reducer(
            self._pool.executor(graph), plan.reduce_seconds, plan.reduce or plan.group, tell, secondary
        )
        done = {}
        for row in sorted(
            filter(self._needs_reducer, rows), key=lambda r: backend_named(r.backend).compiles_slowly
        ):
            try:
                done[row.backend] = (
                    self._grouping.examine(graph, row, reducer)
                    if plan.group
                    else self._reduce(graph, row, reducer)
                )
            except UsageError:
                raise
            except Exception as error:  # the row keeps its verdict, and a long run is not lost to it
                done[row.backend] = row.with_note(f"Not reduced: the harness failed with {first_line(error)}")
        return [done.get(row.backend, row) for row in rows]

    def _reduce(self, graph: Graph, row: Row, reducer: "Reducer") -> Row:
        tried: list[Finding] = []
        # With or without --reduce, since the verdict may depend on it.
        while row.matched_by_signature and (finding := row.leading_finding) and not finding.known:
            if finding in tried or not self.ledger.may_know_once_reduced(row, finding):
                break
            position = row.findings.index(finding)
            row = self.ledger.annotate(reducer.reduce(graph, row).row)
            tried.append(row.findings[position])
        if not self._plan.reduce or tried:
            return row
        return _with_reproducer_of_entry(row) or reducer.reduce(graph, row).row


def _with_reproducer_of_entry(row: Row) -> Row | None:
    """The catalog shows each known cause in many rows, and the ledger already has its script."""
    script = LEDGER / "reproducers" / f"{row.findings[0].known}.py"
    if row.matched_by_signature or not row.known or not script.is_file():
        return None
    return replace(
        row, reproducer=f"reproducers/{script.name}", reproducer_source=script.read_text(encoding="utf-8")
    )
