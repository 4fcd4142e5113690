"""All the variations of a graph, in an order in which each family, and each kind in it, soon has its turn."""

from collections import defaultdict

from numpy.random import RandomState

from conformance._data.turns import in_turns
from conformance._sources.varying.of_indices import of_batched_indexing, of_indices
from conformance._sources.varying.of_loops import of_loops
from conformance._sources.varying.of_operands import (
    as_complex,
    of_constants,
    of_inputs,
    of_origins,
    of_sparse_inputs,
)
from conformance._sources.varying.of_ops import of_nodes
from conformance._sources.varying.roles import Roles
from conformance._sources.varying.specimen import Specimen, Variation


def variations_of(specimen: Specimen, rng: RandomState, with_complex: bool = False) -> list[Variation]:
    roles = Roles.in_graph(specimen.nodes)
    found = [
        *of_inputs(specimen, roles),
        *of_sparse_inputs(specimen),
        *(as_complex(specimen, roles) if with_complex else ()),
        *of_origins(specimen, roles),
        *of_constants(specimen, roles),
        *of_nodes(specimen),
        *of_indices(specimen, rng),
        *of_batched_indexing(specimen, rng),
    ]
    # A graph with a Scan is slow to rewrite, so the few that are tried have to be about the loop.
    return in_turns([_mixed([*of_loops(specimen)], rng), _mixed(found, rng)])


def _mixed(found: list[Variation], rng: RandomState) -> list[Variation]:
    families = defaultdict[str, dict[str, list[Variation]]](lambda: defaultdict(list))
    for variation in (found[position] for position in rng.permutation(len(found))):
        families[variation.family][variation.kind].append(variation)
    return in_turns(in_turns(kinds.values()) for kinds in families.values())
