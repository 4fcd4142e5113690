"""From a divergent row to a bug report."""

import dataclasses
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from msgspec.structs import replace

from conformance._data.finding import Finding
from conformance._data.graph import Graph
from conformance._data.opinion import Hearing, Judge
from conformance._data.row import Row
from conformance._data.status import reference_for
from conformance._execution.adapters.registry import backend_named
from conformance._execution.executor import Executor
from conformance._execution.graphs.ops import is_random
from conformance._judging.trial import Trial
from conformance._reduce.blame import blame_for
from conformance._reduce.candidate import SAMPLE, Candidate
from conformance._reduce.literals import Unwritable
from conformance._reduce.made_up import with_made_up_values
from conformance._reduce.oracle import Oracle
from conformance._reduce.passes import DATA_PASSES, GRAPH_PASSES, fewer_results, starts
from conformance._reduce.secondary_failures import SecondaryFailures
from conformance._reduce.shrinking import Shrinker
from conformance._reduce.trails import proposal, proposals
from conformance._reduce.trying import script_name, tried_script

# Looking for a guilty rewrite comes after shrinking, and gets this share of the budget on top.
_BLAME_SHARE = 0.25
_HAS_USERS_DATA = "This script holds values of your data, since no made-up ones showed the fault."


@dataclass(frozen=True)
class Reduction:
    # With the reproducer and the guilty rewrite, or a note that says why there is none.
    row: Row
    smallest: Candidate | None = None


@dataclass(frozen=True)
class Shrunk:
    """A reduction half done: the graph is as small as it gets, but its inputs are not."""

    row: Row
    # In the row's findings: the one that is reduced, then the same fault on other samples.
    positions: list[int]
    graph: Graph
    whole: Candidate
    hearing: Hearing
    shrinker: Shrinker
    oracle: Oracle


@dataclass
class Reducer:
    executor: Executor
    seconds: float
    writes_script: bool = True
    tell: Callable[[str], None] = lambda _: None
    # Where set, it gets the candidates that fail in another way.
    secondary: SecondaryFailures | None = None
    has_users_data: bool = False
    # Per graph and result, what earlier rows came down to. A faulty rewrite is the same on every backend.
    _earlier: dict[tuple[object, ...], list[Candidate]] = field(default_factory=lambda: defaultdict(list))

    def reduce(self, graph: Graph, row: Row) -> Reduction:
        """Reduces the row's leading finding."""
        shrunk = self.shrink_graph(graph, row)
        return self.finish(shrunk, shrunk.row) if isinstance(shrunk, Shrunk) else shrunk

    def shrink_graph(self, graph: Graph, row: Row) -> Shrunk | Reduction:
        finding = row.leading_finding
        assert finding is not None
        if finding.needs:
            needed = ", ".join(finding.needs)
            return Reduction(
                row.with_note(f"No reproducer: it needs {needed} to run first in the same process.")
            )
        sample = next((sample for sample in graph.samples if sample.name == finding.sample), graph.samples[0])
        trial = self._trial(dataclasses.replace(graph, samples=(sample,)), row)
        if trial.evidence.refereeing.description.failure:
            return Reduction(
                row.with_note("No reproducer: the graph cannot be built, so the case itself is one.")
            )
        hearing, (sample,) = trial.hearings(row.backend)[sample.name], trial.graph.samples
        whole, oracle = (
            Candidate.of(graph, sample),
            Oracle(
                self.executor, row.backend, finding, hearing.must_raise, with_premises=bool(graph.suspected)
            ),
        )
        if self.secondary:
            oracle.meets = partial(self.secondary.meet, row.backend)
        start = _start(whole, oracle)

        self.tell(f"Reducing {row.case} on {row.backend}, from {len(start.nodes)} nodes")
        shrinker = Shrinker(
            start, oracle, time.monotonic() + self.seconds, lambda step: self.tell(f"  {step}")
        )
        # Its own result first, or the graph might shrink to a similar fault in another, which may be known.
        if finding.result is not None and finding.result < len(start.varying or start.program.outputs):
            own = proposal(fewer_results, finding.result, start, self.executor)
            shrinker.shrink((lambda *_: filter(None, [own]),))
        earlier = self._earlier[graph.id, finding.result, start.derivative]
        shrinker.shrink((lambda *_: iter(earlier), *GRAPH_PASSES))
        earlier.append(shrinker.current)
        positions = _same_fault(row, finding)
        row = row.with_findings_changed(
            positions, signature=shrinker.current.signature, minimal=not shrinker.out_of_time
        )
        return Shrunk(row, positions, graph, whole, hearing, shrinker, oracle)

    def finish(self, shrunk: Shrunk, row: Row) -> Reduction:
        """Shrinks the inputs, looks for a guilty rewrite, and writes the script."""
        shrinker, hearing, finding = shrunk.shrinker, shrunk.hearing, row.findings[shrunk.positions[0]]
        fewest_nodes, was_minimal = len(shrinker.current.nodes), finding.minimal
        # Other values or lengths could leave a distribution's domain, and no Op states its own.
        if not is_random(shrinker.current.program.results):
            shrinker.shrink((*DATA_PASSES, *GRAPH_PASSES))
        if shrinker.out_of_time:
            row = row.with_note(f"Shrinking stopped at its budget of {self.seconds:g} s.")

        if confirmed := shrinker.confirmed():
            smallest, finding = confirmed
            hearing = self._trial(smallest.graph(), row).hearings(row.backend)[SAMPLE]
            row = self._with_guilty_rewrite(row, shrunk, smallest)
        elif shrunk.graph.determined and finding.status == "wrong_value":
            return Reduction(
                row.with_note("No reproducer: the fault shows only through the case's own comparison.")
            )
        elif finding.judge == Judge.DIFFERENCES or shrunk.whole.program.by_autodiff:
            # The fault is in how the gradient is built, so the script has to build it again.
            smallest = shrunk.whole
        else:
            # Only the case's expectation shows it wrong, and that holds for the whole graph alone.
            smallest = shrinker.start
            row = row.with_note(
                "The reproducer spells out the graph as built. "
                "If the fault is in the function that builds it, call that function instead."
            )
        minimal = was_minimal and len(smallest.nodes) <= fewest_nodes
        row = row.with_findings_changed(shrunk.positions, signature=smallest.signature, minimal=minimal)
        row = replace(row, reduced_nodes=len(smallest.nodes))
        if not self.writes_script:
            return Reduction(row, smallest)
        if self.has_users_data:
            return Reduction(
                self._with_script_to_share(row, smallest, shrunk.oracle, finding, hearing), smallest
            )
        return Reduction(self._with_script(row, smallest, finding, hearing), smallest)

    def _trial(self, graph: Graph, row: Row) -> Trial:
        return Trial(graph, self.executor, reference=reference_for(row.backend))

    def _with_script_to_share(
        self, row: Row, smallest: Candidate, oracle: Oracle, finding: Finding, hearing: Hearing
    ) -> Row:
        """With made-up values. Where none fail alike, it has the user's own and says so."""
        if (made_up := with_made_up_values(smallest, oracle.finding)) is smallest:
            return self._with_script(row, smallest, finding, hearing)
        if made_up and (alike := oracle.finding(made_up, thorough=True)):
            heard = self._trial(made_up.as_run.graph(), row).hearings(row.backend)[SAMPLE]
            if (shared := self._with_script(row, made_up, alike, heard)).reproducer:
                return shared
        if not (row := self._with_script(row, smallest, finding, hearing)).reproducer:
            return row
        return replace(
            row,
            reproducer=script_name(row).removesuffix(".py") + "_with_your_data.py",
            reproducer_source=f"# {_HAS_USERS_DATA}\n{row.reproducer_source}",
            reproducer_has_users_data=True,
        ).with_note(f"Its reproducer: {_HAS_USERS_DATA}")

    def _with_guilty_rewrite(self, row: Row, shrunk: Shrunk, smallest: Candidate) -> Row:
        self.tell("  looking for a guilty rewrite")
        deadline = time.monotonic() + max(30, _BLAME_SHARE * self.seconds)
        blame = blame_for(smallest, shrunk.oracle, deadline, shrunk.graph.suspected)
        row = row.with_findings_changed(shrunk.positions, cured_by=blame.rewrites)
        return replace(row, rewrite=next(iter(blame.rewrites), None), notes=[*row.notes, *blame.notes])

    def _with_script(self, row: Row, smallest: Candidate, finding: Finding, hearing: Hearing) -> Row:
        self.tell("  running the reproducer")
        try:
            source, output = tried_script(self.executor, row.backend, smallest.as_run, finding, hearing)
        except Unwritable as reason:
            return row.with_note(f"No reproducer: {reason}.")
        return replace(
            row,
            reproducer=script_name(row),
            reproducer_source=source,
            reproducer_output=output,
            reproduced=replace(finding, signature=smallest.signature),
        )


def _start(whole: Candidate, oracle: Oracle) -> Candidate:
    """A fault in taking a gradient is shrunk in the cost. Any other is in the results as they are."""
    results, *of_cost = proposals(starts, whole, dict)
    if not of_cost:
        return results
    cost, by_pytensor, by_backend = of_cost
    if whole.program.by_autodiff and backend_named(oracle.backend).has_autodiff:
        options = [cost, by_backend]
    else:
        options = [by_pytensor] if oracle.original.judge == Judge.DIFFERENCES else []
    return next(filter(oracle.finding, options), results)


def _same_fault(row: Row, finding: Finding) -> list[int]:
    """The row's other findings may have another cause."""
    first = row.findings.index(finding)
    others = [
        n
        for n, other in enumerate(row.findings)
        if n != first
        and (other.status, other.signature, other.result)
        == (finding.status, finding.signature, finding.result)
    ]
    return [first, *others]
