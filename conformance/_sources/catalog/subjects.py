"""The Ops that each graph is there to test, without building every variant."""

import warnings
from collections.abc import Iterable

from conformance._execution.graphs import ops as _ops
from conformance._sources.catalog.building import build
from conformance._sources.catalog.loading import CaseGraph
from conformance._sources.catalog.variants import Variant


def subjects_of(graphs: Iterable[CaseGraph]) -> dict[CaseGraph, set[str] | None]:
    """None for a graph that cannot be built. Running it reports why."""
    built: dict[object, set[str] | None] = {}
    subjects: dict[CaseGraph, set[str] | None] = {}
    for graph in graphs:
        variant = graph.case.variants[graph.label]
        key = (graph.case, id(variant.parameters))
        if key not in built:
            built[key] = _subject(graph, Variant(graph.case.operands, variant.parameters))
        subject = built[key]
        subjects[graph] = subject | {"Blockwise"} if subject is not None and variant.batched else subject
    return subjects


def _subject(graph: CaseGraph, plain: Variant) -> set[str] | None:
    if graph.case.topic:  # it is about a distribution, and no Op
        return set()
    if graph.case.subject:
        return set(graph.case.subject)
    try:
        with warnings.catch_warnings(action="ignore"):
            program = build(graph.case, plain)
    except Exception:
        return None
    return {*program.subject, *_ops.wrappers_in(program.results)}
