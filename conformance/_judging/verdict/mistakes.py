"""What is wrong with a case itself, as opposed to a backend."""

from collections.abc import Mapping

from conformance._data.graph import Graph
from conformance._data.observation import Refereeing
from conformance._data.opinion import Hearing


def mistake_in_case(graph: Graph, refereeing: Refereeing) -> str | None:
    """Judged on the first sample, which has ordinary values: NumPy may fairly refuse an edge."""
    description = refereeing.description
    if description.failure:
        # The catalog is known to build, so there it is PyTensor that has changed.
        mistaken = description.mistaken and graph.has_case and not graph.tier
        return f"it cannot be built: {description.failure.message}" if mistaken else None
    first = refereeing.measurements[graph.samples[0].name] if graph.samples else None
    if first and first.expectation_failure:
        return f"its `expect` raises {first.expectation_failure.message.splitlines()[0]}"
    if first and first.expected is not None and len(first.expected) != len(description.declared):
        return f"its `expect` gives {len(first.expected)} results, and the graph {len(description.declared)}"
    return None


def notes_on_case(refereeing: Refereeing, hearings: Mapping[str, Hearing]) -> list[str]:
    return [
        f"The case's expectation raised on {name}: {measured.expectation_failure.message}"
        for name, measured in refereeing.measurements.items()
        if measured.expectation_failure and hearings[name].runnable
    ][:1]
