"""All that a worker does with one graph: the verdicts, the ledger, and then the reducer."""

import dataclasses
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial, reduce
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from conformance._data.errors import UsageError, first_line
from conformance._data.finding import Finding
from conformance._data.graph import Graph
from conformance._data.locations import LEDGER
from conformance._data.row import Row
from conformance._data.status import REFERENCE, compiled, is_uncompiled, reference_for
from conformance._execution.adapters.registry import backend_named, registered, why_absent
from conformance._fronts.examination.rerun import with_full_command
from conformance._fronts.examination.way_round import cures, with_way_round
from conformance._judging.own_trial import OwnTrial, own_backend_of
from conformance._judging.trial import Trial
from conformance._judging.verdict.row import bare_row
from conformance._ledger.matching import Ledger
from conformance._pymc.blames import has_unblamed_fault, with_blames
from conformance._runner.executor_pool import ExecutorPool
from conformance._runner.settings import Settings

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
    # The rows of a program's variables, to which a fault of its graphs may be put down.
    variables: tuple[Row, ...] = ()
    # A graph meets the reference only if there is a fault to explain, and no other backend at all.
    own_backends_only: bool = False
    # The graphs hold a user's data, which a report must not.
    has_users_data: bool = False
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
        self._last: tuple[Graph, Graph, Callable[[str], Trial]] | None = None
        if plan.group:
            from conformance._fronts.examination.grouping import Grouping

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
            due += [
                (other, list(dict.fromkeys([*map(reference_for, failing), *failing])))
                for other, failing in met
            ]
        return rows

    def close(self) -> None:
        self._pool.close()

    def _examine(
        self, graph: Graph, backends: Sequence[str], earlier: list[Row]
    ) -> tuple[list[Row], list[tuple[Graph, list[str]]]]:
        """The rows, and the graphs that were met on the way with the backends on which they fail."""
        if self._last is None or self._last[0] is not graph:
            self._pool.executor(graph).used.clear()
            complete = self._pool.with_edges(graph)
            trials = partial(
                self._pool.trial,
                complete,
                imitations=self.ledger.imitations,
                may_damage=self.ledger.may_damage_process,
            )
            self._last = graph, complete, cache(trials)
        _, graph, trial_with = self._last
        plan, trial = self._plan, trial_with(REFERENCE)

        def row_of(backend: str) -> Row:
            return self._row(graph, trial_with(reference_for(backend)), backend)

        if plan.own_backends_only:
            rows = [row_of(own_backend_of(graph))]
            if has_unblamed_fault(rows[0]) and rows[0].backend != REFERENCE and not why_absent(REFERENCE):
                rows.append(row_of(REFERENCE))
        else:
            rows = self._pool.each(row_of, backends)
        # No worker could explain these.
        unrepeated = [
            self._named_as_its_own(graph, row) for row in rows if self._shows_only_in_place(graph, trial, row)
        ]
        rows = [row for row in rows if row.backend not in {one.backend for one in unrepeated}]
        rows = [with_full_command(r, plan.settings, plan.known, plan.shipped_ledger, plan.out) for r in rows]
        rows = self._with_variables(graph, rows)
        met: list[tuple[Graph, list[str]]] = []
        if any(map(self._needs_reducer, rows)):
            from conformance._reduce.secondary_failures import SecondaryFailures

            secondary = (
                SecondaryFailures(self._pool.executor(graph), [*earlier, *rows])
                if plan.group and not graph.suspected
                else None
            )
            rows = self._reduced(graph, rows, secondary)
            met = secondary.graphs(graph) if secondary else []
        if graph.suspected and (plan.group or plan.reduce):
            rows = [
                _confirmed(row, trial) if row.is_new and is_uncompiled(row.backend) else row for row in rows
            ]
        if graph.of_model:
            rows = with_way_round(graph, rows, self._pool.executor(graph))
        return [*unrepeated, *rows], met

    def _row(self, graph: Graph, trial: Trial, backend: str) -> Row:
        """What the program's process judged stands. Its other calls are judged by what they returned."""
        rows = [row for row in graph.judged_rows if row.backend == backend]
        if rows or (graph.compiled and backend == own_backend_of(graph)):
            rest = tuple(sample for sample in graph.samples if sample.name not in graph.judged_samples)
            if rest or not rows:
                waiting = dataclasses.replace(graph, samples=rest)
                rows.append(OwnTrial(waiting, self._pool.executor(graph), self.ledger.imitations).own_row())
        if rows:
            return self._annotated(graph, reduce(Row.merged_with, rows))
        memory, is_undefined = self._pool.memory, self.ledger.may_damage_process(graph.id, backend)
        # What fails a run is always seen afresh.
        recalled = None if is_undefined else memory.row(graph, backend)
        if recalled and not (row := self._annotated(graph, recalled)).is_new:
            return row
        row = self._annotated(graph, judged := trial.row(backend))
        if not (is_undefined or row.is_new):
            memory.keep(graph, judged, self._pool.executor(graph).used.copy())
        return row

    def _annotated(self, graph: Graph, row: Row) -> Row:
        return self.ledger.annotate(self._with_waivers(graph, with_blames(graph, row, self._plan.variables)))

    def _with_waivers(self, graph: Graph, row: Row) -> Row:
        for n, finding in enumerate(row.findings):
            for name in self.ledger.waived_rewrites(row, finding):
                samples = tuple(sample for sample in graph.samples if sample.name == finding.sample)
                if cures(dataclasses.replace(graph, samples=samples), row, name, self._pool.executor(graph)):
                    row = row.with_findings_changed([n], cured_by=[name])
        return row

    def _shows_only_in_place(self, graph: Graph, trial: Trial, row: Row) -> bool:
        was_in_place = any(one.backend == row.backend and one.diverges for one in graph.judged_rows)
        if not was_in_place or not has_unblamed_fault(row) or row.known:
            return False
        return row.backend not in registered() or not trial.row(row.backend).diverges

    def _named_as_its_own(self, graph: Graph, row: Row) -> Row:
        from conformance._execution.graphs.ops import foreign_ops_in

        return replace(
            row, only_in_place=True, ops_at_fault=foreign_ops_in(graph.recipe.build().results)
        ).with_note(
            "A fresh process gets the same inputs right. So the cause lies in what the program sets up: "
            "its mode, or its own rewrites or code for an Op."
        )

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
            self._pool.executor(graph),
            plan.reduce_seconds,
            plan.reduce or plan.group,
            tell,
            secondary,
            plan.has_users_data,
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


def _confirmed(row: Row, trial: Trial) -> Row:
    """A variation is to tell of a rewrite, and not of an Op's Python code."""
    if trial.row(name := compiled(row.backend)).status != "pass":
        return row
    message = f"only Python shows this, and {name} is right: {row.message}"
    return bare_row(trial.graph, row.backend, "inconclusive", message, ops=row.ops)


def _with_reproducer_of_entry(row: Row) -> Row | None:
    """The catalog shows each known cause in many rows, and the ledger already has its script."""
    script = LEDGER / "reproducers" / f"{row.findings[0].known}.py"
    if row.matched_by_signature or not row.known or not script.is_file():
        return None
    return replace(
        row, reproducer=f"reproducers/{script.name}", reproducer_source=script.read_text(encoding="utf-8")
    )
