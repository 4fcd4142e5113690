"""Which graphs a command means."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path

from _pytest.mark.expression import Expression

from conformance._data.errors import UsageError
from conformance._data.locations import CATALOG
from conformance._sources.catalog import order
from conformance._sources.catalog.loading import CaseGraph, case_files, graphs_in, mistakes_in


@dataclass(frozen=True)
class Selection:
    paths: Sequence[Path] = ()
    keyword: str | None = None
    ops: Sequence[str] = ()
    ids: Sequence[str] = ()
    full: bool = False
    # PyMC's distributions count too. Whoever traces or builds the catalog in one process leaves them out,
    # since importing PyMC adds rewrites to PyTensor.
    distributions: bool = field(default=False, kw_only=True)
    # Graph id to the Ops that it was about on the pinned versions.
    pinned_subjects: Mapping[str, Sequence[str]] = field(default_factory=dict)


def select(selection: Selection) -> list[CaseGraph]:
    graphs = graphs_in(case_files(selection.paths or [CATALOG]))
    if not graphs:
        mistakes = [mistake for file in case_files(selection.paths) for mistake in mistakes_in(file)]
        raise UsageError("; ".join(mistakes) or f"no case found in {', '.join(map(str, selection.paths))}")
    if not (selection.distributions or selection.ids or selection.paths):
        graphs = [graph for graph in graphs if not graph.case.topic]
    if selection.ids:
        known = [graph.id for graph in graphs]
        if unknown := set(selection.ids) - set(known):
            close = get_close_matches(min(unknown), known, n=1)
            raise UsageError(f"no graph has the id {min(unknown)}" + (f"; try {close[0]}" if close else ""))
        graphs = [graph for graph in graphs if graph.id in selection.ids]
    if selection.keyword:
        graphs = _matching(graphs, selection.keyword)
    if selection.ops:
        graphs = _with_subject(graphs, selection.ops, selection.pinned_subjects)
    if not graphs:
        raise UsageError("the selection matches no graph; `list --full` shows them all")
    if selection.full or selection.paths or selection.ops or selection.ids:
        return graphs
    if quick := [graph for graph in graphs if graph.quick]:
        return quick
    raise UsageError(
        f"the selection matches no graph of the quick tier; --full adds {len(graphs)} that match"
    )


def in_shard(graph_id: str, shard: tuple[int, int]) -> bool:
    """By the id alone, so that a graph stays in its shard when others come and go."""
    return zlib.crc32(graph_id.encode()) % shard[1] == shard[0] - 1


def _matching(graphs: list[CaseGraph], keyword: str) -> list[CaseGraph]:
    try:
        expression = Expression.compile(keyword)
    except Exception as error:  # pytest 8 and 9 raise different classes
        raise UsageError(f"-k {keyword!r} does not parse: {error}") from error

    def matches(graph: CaseGraph) -> bool:
        def has(word: str, /, **_: object) -> bool:
            return word.lower() in f"{graph.path.parent.name}/{graph.id}".lower()

        return expression.evaluate(has)

    return [graph for graph in graphs if matches(graph)]


def _with_subject(
    graphs: list[CaseGraph], names: Sequence[str], pinned: Mapping[str, Sequence[str]]
) -> list[CaseGraph]:
    from conformance._execution.graphs import ops as _ops
    from conformance._sources.catalog.subjects import subjects_of

    built = subjects_of(graphs)
    # A change to PyTensor that breaks a graph, or drops its Op, must not take it out of the selection.
    subjects = {graph: {*(built[graph] or ()), *pinned.get(graph.id, ())} for graph in graphs}
    unknown = {graph for graph in graphs if built[graph] is None and not graph.path.is_relative_to(CATALOG)}
    wanted: set[str] = set()
    for name in names:
        kinds = _ops.names_of_kind(name)
        if not unknown and not any(kinds & subject for subject in subjects.values()):
            close = get_close_matches(name, {op for subject in subjects.values() for op in subject}, n=3)
            hint = f"; try {', '.join(close)}" if close else ""
            raise UsageError(f"--op {name} matches no graph{hint}")
        wanted |= kinds
    return [graph for graph in graphs if wanted & subjects[graph] or graph in unknown]


def most_telling_first(graphs: Sequence[CaseGraph], nearest: Sequence[str] = ()) -> list[CaseGraph]:
    """After the `nearest` come the graphs that the order lacks, such as new ones or a user's own."""
    near = {name: n for n, name in enumerate(nearest)}
    return sorted(graphs, key=lambda graph: (near.get(graph.id, len(near)), order.places().get(graph.id, -1)))
