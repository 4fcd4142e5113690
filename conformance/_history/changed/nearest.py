"""The graphs that are likeliest to show an edit, by the catalog's index. Nothing is traced for this."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from conformance._data.status import REFERENCE
from conformance._history.changed.edits import Difference
from conformance._history.changed.reach import Reach
from conformance._history.changed.tracing.trace import overlap
from conformance._sources.catalog.loading import CaseGraph
from conformance._sources.catalog.order import graphs_meeting, merged, places

_OF_PYMC = 12


def nearest_graphs(
    difference: Difference, reach: Reach, ops: Collection[str], subjects: Mapping[CaseGraph, Sequence[str]]
) -> tuple[list[str], list[str]]:
    """Those of the edited functions, their Ops and the code that uses these; and those of their files.

    `subjects` has the graphs to choose from, each with the Ops that it is about.
    """
    from conformance._execution.graphs.ops import names_of_kind

    edited = [place for edit in difference.edits for place in (edit.old, edit.new) if place]
    # A new rewrite is in no index, but it names what it tracks, as `arctanh` for `ArcTanh`.
    words = {_plain(name) for place in edited if not place.functions for name in place.names}
    named = [op for op in sorted(ops) if _plain(op) in words]
    # A method has its Op's name before it, and a dispatch or a rewrite has it in its decorator.
    words |= {_plain(name) for place in edited for outer in place.functions[:1] for name in outer.names}
    words |= {_plain(place.owner.name) for place in edited if place.owner}
    users = [
        place
        for path in reach.lines
        for place in difference.old.places(path)
        if place.functions and overlap(place.own_lines, reach.lines)
    ]
    own = [*(place.definition for place in edited if place.definition != place.path), *named]
    usable = {
        graph: its
        for graph, its in subjects.items()
        if any(graph.runs_on(b or REFERENCE) for b in reach.backends)
    }
    about = [_about(names_of_kind(op), usable) for op in sorted(ops) if _plain(op) in words]
    rings = (
        merged([graphs_meeting(own), merged(about)]),
        graphs_meeting([*(place.definition for place in users), *sorted(op for _, op in reach.ops)]),
        graphs_meeting(difference.paths),
    )
    names = {graph.id for graph in usable}
    # The index has none of PyMC's graphs, so their Ops stand in.
    kinds = {kind for op in ops if _plain(op) in words for kind in names_of_kind(op)}
    of_pymc = (graph for graph in usable if graph.case.topic and not graph.why_not_run)
    likeliest = sorted(
        of_pymc, key=lambda graph: (kinds.isdisjoint(usable[graph]), places().get(graph.id, 0))
    )
    near = dict.fromkeys([*rings[0], *rings[1], *(graph.id for graph in likeliest[:_OF_PYMC])])
    return [name for name in near if name in names], [
        name for name in rings[2] if name in names and name not in near
    ]


def _about(kind: set[str], subjects: Mapping[CaseGraph, Sequence[str]]) -> list[str]:
    """The plain graphs, from the cases in turn: each is another way to use the Op, which no trace shows."""
    cases = defaultdict[tuple[int, str], list[str]](list)
    for graph, ops in subjects.items():
        if kind.intersection(ops) and not graph.case.topic and graph.case.variants[graph.label].is_plain:
            cases[len(ops), graph.case_name].append(graph.id)
    return merged(cases[key] for key in sorted(cases, key=lambda key: key[0]))


def _plain(name: str) -> str:
    return name.replace("_", "").lower()
