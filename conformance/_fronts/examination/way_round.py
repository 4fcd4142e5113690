"""For a model that no backend gets right: the Ops at fault, and a rewrite whose exclusion cures it."""

import dataclasses
from collections.abc import Sequence

from msgspec.structs import replace

from conformance._data.graph import Graph, WithoutRewrite
from conformance._data.row import Row
from conformance._data.signatures import Signature
from conformance._data.status import REFERENCE, reference_for
from conformance._execution.executor import Executor
from conformance._judging.trial import Trial
from conformance._pymc.blames import has_unblamed_fault

_SECONDS = 45.0


def with_way_round(graph: Graph, rows: Sequence[Row], executor: Executor) -> list[Row]:
    """Only the row of the program's own backend is tried, or else the reference's."""
    wrong = {
        row.backend: row
        for row in rows
        if has_unblamed_fault(row) and any(row.roles) and not row.only_rewrites_failed
    }
    row = wrong.get(graph.own_backend or REFERENCE) or wrong.get(REFERENCE)
    if row is None or any(other.status == "pass" and not other.undecided for other in rows):
        return list(rows)
    reduced = _reduced(graph, row, executor)
    suspects = dict.fromkeys(name for finding in reduced.findings for name in finding.cured_by)
    curing = next((name for name in suspects if cures(graph, row, name, executor)), None)
    smallest = next((f.signature for f in reduced.findings if f.minimal and f.signature), None)
    ops = sorted(Signature.parse(smallest).ops - {"grad", "autodiff"}) if smallest else []
    # So many would point nowhere.
    ops = ops if len(ops) <= 3 else []
    return [
        replace(other, right_without=curing, ops_at_fault=ops) if other is row else other for other in rows
    ]


def _reduced(graph: Graph, row: Row, executor: Executor) -> Row:
    from conformance._reduce.reduction import Reducer

    if row.reduced_nodes is not None:
        return row
    return Reducer(executor, _SECONDS, writes_script=False).reduce(graph, row).row


def cures(graph: Graph, row: Row, rewrite: str, executor: Executor) -> bool:
    without = dataclasses.replace(graph, recipe=WithoutRewrite(graph.recipe, rewrite), content_key=None)
    tried = Trial(without, executor, reference=reference_for(row.backend)).row(row.backend)
    return tried.status == "pass" and tried.undecided.keys() <= row.undecided.keys()
