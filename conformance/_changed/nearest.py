"""The graphs that are likeliest to show an edit, by the catalog's index. Nothing is traced for this."""

from collections.abc import Collection

from conformance._catalog.order import graphs_meeting
from conformance._changed.edits import Difference
from conformance._changed.reach import Reach
from conformance._changed.tracing.trace import overlap


def nearest_graphs(difference: Difference, reach: Reach, ops: Collection[str]) -> list[str]:
    """Those of the edited functions and their Ops; then of the code that uses these; then of their files."""
    edited = [place for edit in difference.edits for place in (edit.old, edit.new) if place]
    # A new rewrite is in no index, but it names what it tracks, as `arctanh` for `ArcTanh`.
    words = {_plain(name) for place in edited if not place.functions for name in place.names}
    named = [op for op in sorted(ops) if _plain(op) in words]
    users = [
        place
        for path in reach.lines
        for place in difference.old.places(path)
        if place.functions and overlap(place.own_lines, reach.lines)
    ]
    rings = (
        [*(place.definition for place in edited if place.definition != place.path), *named],
        [*(place.definition for place in users), *sorted(op for _, op in reach.ops)],
        difference.paths,
    )
    return list(dict.fromkeys(name for keys in rings for name in graphs_meeting(keys)))


def _plain(name: str) -> str:
    return name.replace("_", "").lower()
