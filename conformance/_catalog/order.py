"""One order of the catalog for every budget. `benchmarks/order.py` generates it from a full run."""

from collections.abc import Sequence

from conformance._catalog.loading import CaseGraph
from conformance._model.locations import CATALOG

FILE = CATALOG / "order.txt"


def most_telling_first(graphs: Sequence[CaseGraph]) -> list[CaseGraph]:
    """A graph that the order lacks, such as a new one or a user's own, comes before all others."""
    places = {name: n for n, name in enumerate(FILE.read_text(encoding="utf-8").splitlines())}
    return sorted(graphs, key=lambda graph: places.get(graph.id, -1))
