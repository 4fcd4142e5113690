"""From a divergent row to a bug report."""

import hashlib
import re
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from conformance._backends.registry import is_native
from conformance._execution.description import is_random
from conformance._execution.executor import Executor
from conformance._execution.process import WorkerLost
from conformance._pipeline import Trial
from conformance._reduce import reproducer
from conformance._reduce.blame import curing_rewrites
from conformance._reduce.candidate import Candidate
from conformance._reduce.literals import Unwritable
from conformance._reduce.oracle import Oracle
from conformance._reduce.passes import DATA_PASSES, GRAPH_PASSES
from conformance._reduce.shrinking import Shrinker
from conformance._reports.explanation import leading_finding
from conformance._reports.results import Finding, Row, write_whole
from conformance._sources.graph import Graph
from conformance._status import REFERENCE
from conformance._verdict.truth import Judge, Truth

# Blame and the trial runs come after shrinking, and get this share of the budget on top.
_BLAME_SHARE = 0.25


@dataclass
class Reducer:
    executor: Executor
    # Where reproducers go; None if none is wanted.
    out: Path | None
    seconds: float
    tell: Callable[[str], None] = lambda _: None
    # Is the cause of these findings known, so that the rest is wasted?
    is_familiar: Callable[[Row, list[Finding], Candidate], bool] = lambda *_: False
    # Per graph and result, what earlier rows came down to. A faulty rewrite is the same on every backend.
    _minimal: dict[tuple[str, int | None], list[Candidate]] = field(default_factory=lambda: defaultdict(list))

    def reduce(self, graph: Graph, row: Row) -> Candidate | None:
        """Fills in the row's reproducer and rewrite, or a note that says why not."""
        lead = leading_finding(row)
        assert lead is not None
        if lead.needs:
            row.notes.append(
                f"No reproducer: it needs {', '.join(lead.needs)} to run first in the same process."
            )
            return None
        sample = next((sample for sample in graph.samples if sample.name == lead.sample), graph.samples[0])
        whole = Trial(replace(graph, samples=(sample,)), self.executor)
        if whole.evidence.refereeing.description.failure:
            row.notes.append(
                "No reproducer: the graph cannot be built, so the case itself is the reproducer."
            )
            return None
        truth = whole.truths(row.backend)[sample.name]
        (sample,) = whole.graph.samples
        program = graph.recipe.build()
        start = Candidate(program, sample.arguments, getattr(graph.recipe, "imports", ()), sample.calls)
        start = start.part(program.outputs, updates=program.updates)
        oracle = Oracle(self.executor, row.backend, lead, truth.must_raise)

        self.tell(f"{len(start.nodes)} nodes")
        shrinker = Shrinker(start, oracle, time.monotonic() + self.seconds, self.tell)
        # Its own result first, or the graph might shrink to a like fault in another, which may be known.
        if lead.result is not None and lead.result < len(start.program.outputs):
            own = start.part([start.program.outputs[lead.result]])
            shrinker.shrink((lambda *_: iter([own]),))
        earlier = self._minimal[graph.id, lead.result]
        shrinker.shrink((lambda *_: iter(earlier), *GRAPH_PASSES))
        earlier.append(shrinker.current)
        alike = _signed(row, lead, shrinker.current, minimal=not shrinker.out_of_time)
        if self.is_familiar(row, alike, shrinker.current):
            return None
        # Other values or lengths could leave a distribution's domain, and no Op states its own.
        if not is_random(shrinker.current.program.results):
            shrinker.shrink((*DATA_PASSES, *GRAPH_PASSES))
        if shrinker.out_of_time:
            row.notes.append(f"Shrinking stopped at its budget of {self.seconds:g} s.")

        if confirmed := shrinker.confirmed():
            smallest, finding = confirmed
            truth = Trial(smallest.graph(), self.executor).truths(row.backend)["reduced"]
            self.tell("looking for a guilty rewrite")
            curing = curing_rewrites(
                smallest, oracle, time.monotonic() + max(30, _BLAME_SHARE * self.seconds)
            )
            row.rewrite = curing[0] if curing else None
            for cured in alike:
                cured.cured_by = curing
            row.notes += [f"Turning off {', '.join(curing[1:])} cures it too."] if curing[1:] else []
        elif graph.determined and lead.status == "wrong_value":
            row.notes.append("No reproducer: the fault shows only through the case's own comparison.")
            return None
        elif lead.judge == Judge.DIFFERENCES:
            # The fault is in how the gradient is built, so the script has to build it again.
            smallest, finding = Candidate(program, sample.arguments, start.imports), lead
        else:
            # Only the case's expectation convicts it, and that holds for the whole graph alone.
            smallest, finding = start, lead
            row.notes.append(
                "The reproducer spells out the graph as built. "
                "If the fault is in the function that builds it, call that function instead."
            )
        _signed(row, lead, smallest, minimal=lead.minimal and len(smallest.nodes) <= len(earlier[-1].nodes))
        row.reduced_nodes = len(smallest.nodes)
        try:
            if self.out:
                self._offer(row, smallest, finding, truth, self.out)
        except Unwritable as reason:
            row.notes.append(f"No reproducer: {reason}.")
        return smallest

    def _offer(self, row: Row, candidate: Candidate, finding: Finding, truth: Truth, out: Path) -> None:
        def script(mode: str) -> str:
            return reproducer.script(
                candidate, row.backend, mode, finding, truth, self.executor.flags.get("floatX", "float64")
            )

        source = script(reproducer.mode_source(row.backend, candidate))
        self.tell("running the reproducer")
        failure = self._failure_of(source, row.backend)
        if failure is None:
            raise Unwritable("written as a script, the graph no longer shows the fault")
        if not _fails_as_expected(finding, failure):
            raise Unwritable(f"the script fails in another way ({failure.splitlines()[0]})")
        # A script that fails for a slip of its own fails under every mode.
        complaint = self._failure_of(script(reproducer.CONTROL_MODE), REFERENCE)
        if complaint and not _python_may_fail(row, truth, finding, complaint):
            raise Unwritable(f"the script fails without the backend too ({complaint.splitlines()[0]})")
        stem = re.sub(r"[^A-Za-z0-9]+", "_", f"{row.case}_{row.backend}").strip("_")[-80:]
        mark = hashlib.sha256(f"{row.case} {row.backend}".encode()).hexdigest()[:6]
        row.reproducer, row.reproducer_source = f"reproducers/{stem}_{mark}.py", source
        write_whole(out / row.reproducer, source.encode())

    def _failure_of(self, source: str, backend: str) -> str | None:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "reproducer.py")
            path.write_text(source, encoding="utf-8")
            try:
                (failure,) = self.executor.ask(backend, "conformance._execution.probes:run_script", str(path))
            except WorkerLost as lost:
                failure = None if "exited with status 0" in lost.failure.message else lost.failure.message
        # The script may have left a watchdog, a setting or a damaged heap behind.
        if "assert_raises" in source or "faulthandler" in source:
            self.executor.discard(backend)
        return failure


def _signed(row: Row, lead: Finding, candidate: Candidate, minimal: bool) -> list[Finding]:
    """The lead and its like, with the candidate's signature. The row's others may have another cause."""
    alike = [
        f
        for f in row.findings
        if f is not lead and (f.status, f.signature, f.result) == (lead.status, lead.signature, lead.result)
    ]
    for finding in (lead, *alike):
        finding.signature, finding.minimal = candidate.signature, minimal
    return [lead, *alike]


def _fails_as_expected(finding: Finding, failure: str) -> bool:
    if finding.status == "error":
        return failure.partition(":")[0] == finding.message.partition(":")[0]
    died = failure.startswith(("the process", "no answer", "exit status"))
    # An unchecked index gives garbage or a crash, as chance has it.
    return died or failure.startswith("AssertionError")


def _python_may_fail(row: Row, truth: Truth, finding: Finding, complaint: str) -> bool:
    """Whether the unrewritten graph is no witness: it has the same fault, or needs a stabilising rewrite."""
    if complaint.startswith("AssertionError"):
        return Judge.UNREWRITTEN not in (finding.judge, truth.must_raise and truth.must_raise.judge)
    return complaint.partition(":")[0] == finding.message.partition(":")[0] and is_native(row.backend)
