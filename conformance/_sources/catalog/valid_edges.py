"""Runs in a worker: the catalog's edges, laid over a recorded graph."""

import contextlib
from collections.abc import Iterator

import pytensor

from conformance._data.graph import Recipe, Sample
from conformance._execution.quiet import quietly
from conformance._judging.referee.referee import compile_as_written
from conformance._sources.catalog.edges import edges_of


def valid_edges(recipe: Recipe, sample: Sample, is_gradient: bool) -> Iterator[Sample]:
    """Nothing states a recorded graph's domain, so an edge on which it raises as written is left out."""
    with quietly(), pytensor.config.change_flags(mode="FAST_COMPILE"):
        try:
            program = recipe.build().for_referee()
            caller = compile_as_written(program)
        except Exception:
            return  # the referee reports why
        for edge in edges_of(program, sample, is_gradient):
            with contextlib.suppress(Exception):
                caller.values(edge.fresh())
                yield edge
