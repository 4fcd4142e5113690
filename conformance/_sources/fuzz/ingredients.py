"""The catalog's graphs that can be fed into one another."""

from dataclasses import replace
from functools import cache

from conformance._execution.graphs import ops as _ops
from conformance._execution.graphs.releases import at_least
from conformance._sources.catalog.building import build
from conformance._sources.catalog.loading import CaseGraph
from conformance._sources.catalog.operands import Fixed, Indices, Matrices, Numbers
from conformance._sources.catalog.selection import Selection, select
from conformance._sources.catalog.variants import Variant


@cache
def by_family() -> dict[str, list[list[CaseGraph]]]:
    """Per family and case: the variants that are a plain function of dense operands."""
    families: dict[str, dict[object, list[CaseGraph]]] = {}
    for graph in select(Selection(full=True)):
        case, family = graph.case, graph.path.parent.name
        variant = case.variants[graph.label]
        only_retyped = variant == replace(
            Variant(variant.operands, variant.parameters), quick=variant.quick, retyped=variant.retyped
        )
        dense = all(
            isinstance(o, Numbers | Indices | Fixed | Matrices)
            and not o.is_shared
            and "complex" not in o.dtype
            for o in variant.operands.values()
        )
        # Whether or not the package is installed, so that a seed gives the same graphs with it and without.
        usable = not case.needs and not case.determined and at_least(case.since or "0")
        if usable and dense and only_retyped:
            families.setdefault(family, {}).setdefault(case, []).append(graph)
    return {family: list(cases.values()) for family, cases in families.items()}


@cache
def takes_any_rank(graph: CaseGraph) -> bool:
    nodes = _ops.nodes_of(build(graph.case, graph.case.variants[graph.label]).results)
    return all(type(node.op).__name__ in ("Elemwise", "DimShuffle") for node in nodes)
