"""Runs in a worker: edges laid over the inputs that a program gave its graph."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pytensor

from conformance._data.graph import Argument, Program, Recipe, Sample
from conformance._execution.graphs.ops import is_random
from conformance._execution.graphs.releases import toposort
from conformance._execution.quiet import quietly
from conformance._judging.referee.referee import compile_as_written
from conformance._sources.catalog.operands import ORDINARY
from conformance._sources.catalog.samples import EDGES, NOT_DIFFERENTIABLE, SHAPE_EDGES
from conformance._sources.varying.edges import INDEX_EDGES, on_edge
from conformance._sources.varying.roles import Roles


def valid_edges(recipe: Recipe, sample: Sample, is_gradient: bool) -> Iterator[Sample]:
    """Nothing states a recorded graph's domain, so an edge on which it raises as written is left out."""
    with quietly(), pytensor.config.change_flags(mode="FAST_COMPILE"):
        try:
            program = recipe.build().for_referee()
            caller = compile_as_written(program)
        except Exception:
            return  # the referee reports why
        for edge in () if is_random(program.results) else _edges_of(program, sample, is_gradient):
            with contextlib.suppress(Exception):
                caller.values(edge.fresh())
                yield edge


def _edges_of(program: Program, sample: Sample, is_gradient: bool) -> Iterator[Sample]:
    """Other integers than indices keep their values: they may be lengths, or counts with a bound."""
    given = dict(zip(program.inputs, sample.arguments, strict=True))
    arrays = {v: argument.value for v, argument in given.items() if isinstance(argument.value, np.ndarray)}
    floats = {v: value for v, value in arrays.items() if value.dtype.kind == "f"}
    roles, rng = Roles.in_graph(list(toposort(program.everything))), np.random.RandomState(0)
    left_out = NOT_DIFFERENTIABLE if is_gradient else {"tiny"}
    for edge in (ORDINARY, *EDGES["values"], *INDEX_EDGES, *SHAPE_EDGES):
        values = floats | arrays if edge in (*INDEX_EDGES, *SHAPE_EDGES) else floats
        if edge not in left_out and (changed := on_edge(edge, values, roles, rng)):
            arguments = tuple(Argument(changed[v]) if v in changed else old for v, old in given.items())
            yield replace(sample, name=edge, arguments=arguments, calls=2)
