"""The values inside a graph, node by node."""

import contextlib
from collections.abc import Iterable, Mapping
from typing import Any

from pytensor.graph.basic import Constant

from conformance._data.graph import Variable
from conformance._execution.graphs.unrewritten import run_in_python
from conformance._execution.quiet import quietly


def evaluate(nodes: Iterable[Any], given: Mapping[Variable, Any]) -> dict[Variable, Any]:
    """Each node by its Python code. What raises, and what depends on that, is left out."""
    values = dict(given)
    with quietly():
        for node in nodes:
            if (
                not all(isinstance(v, Constant) or v in values for v in node.inputs)
                or node.outputs[0] in values
            ):
                continue
            with contextlib.suppress(Exception):
                results = run_in_python(
                    node, [v.data if isinstance(v, Constant) else values[v] for v in node.inputs]
                )
                if type(node.op).__name__ == "AllocEmpty":
                    results[0][...] = 0  # so that the values are the same each time
                values |= {
                    v: result for v, result in zip(node.outputs, results, strict=True) if result is not None
                }
    return values
