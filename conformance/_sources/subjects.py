"""The Ops that each graph is there to test, without building every variant."""

import warnings
from collections.abc import Iterable

from conformance import _ops
from conformance._sources.building import build
from conformance._sources.catalog import CaseGraph
from conformance._sources.variants import Variant


def subjects_of(graphs: Iterable[CaseGraph]) -> dict[CaseGraph, set[str]]:
    built: dict[object, set[str]] = {}
    subjects = {}
    for graph in graphs:
        variant = graph.case.variants[graph.label]
        key = (graph.case, id(variant.parameters))
        if key not in built:
            built[key] = _subject(graph, Variant(graph.case.operands, variant.parameters))
        subjects[graph] = built[key] | ({"Blockwise"} if variant.batched else set())
    return subjects


def _subject(graph: CaseGraph, plain: Variant) -> set[str]:
    if graph.case.subject:
        return set(graph.case.subject)
    try:
        with warnings.catch_warnings(action="ignore"):
            program = build(graph.case, plain)
    except Exception:
        # It has no Ops on this release. Running it reports why.
        return set()
    return {*program.subject, *_ops.wrappers_in(program.results)}
