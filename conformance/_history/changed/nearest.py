"""The graphs that are likeliest to show an edit, by the catalog's index. Nothing is traced for this."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from conformance._data.status import REFERENCE
from conformance._history.changed.edits import Difference
from conformance._history.changed.reach import Reach
from conformance._history.changed.tracing.trace import overlap
from conformance._sources.catalog.loading import CaseGraph
from conformance._sources.catalog.order import graphs_meeting, in_turns


def nearest_graphs(
    difference: Difference, reach: Reach, ops: Collection[str], subjects: Mapping[CaseGraph, Sequence[str]]
) -> list[str]:
    """Those of the edited functions and their Ops; then of the code that uses these; then of their files.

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
        in_turns([graphs_meeting(own), in_turns(about)]),
        graphs_meeting([*(place.definition for place in users), *sorted(op for _, op in reach.ops)]),
        graphs_meeting(difference.paths),
    )
    names = {graph.id for graph in usable}
    return list(dict.fromkeys(name for ring in rings for name in ring if name in names))


def _about(kind: set[str], subjects: Mapping[CaseGraph, Sequence[str]]) -> list[str]:
    """The plain graphs, from the cases in turn: each is another way to use the Op, which no trace shows."""
    cases = defaultdict[tuple[int, str], list[str]](list)
    for graph, ops in subjects.items():
        if kind.intersection(ops) and graph.case.variants[graph.label].is_plain:
            cases[len(ops), graph.case_name].append(graph.id)
    return in_turns(cases[key] for key in sorted(cases, key=lambda key: key[0]))


def _plain(name: str) -> str:
    return name.replace("_", "").lower()
