"""All the variations of a graph, in an order in which each family soon has its turn."""

from collections import defaultdict

from numpy.random import RandomState

from conformance._data.turns import in_turns
from conformance._sources.varying.of_operands import of_constants, of_inputs, of_origins
from conformance._sources.varying.of_ops import of_nodes
from conformance._sources.varying.roles import Roles
from conformance._sources.varying.specimen import Specimen, Variation


def variations_of(specimen: Specimen, rng: RandomState) -> list[Variation]:
    roles, families = Roles.in_graph(specimen.nodes), defaultdict[str, list[Variation]](list)
    found = [
        *of_inputs(specimen, roles),
        *of_origins(specimen, roles),
        *of_constants(specimen, roles),
        *of_nodes(specimen),
    ]
    for position in rng.permutation(len(found)):
        families[found[position].family].append(found[position])
    return in_turns(families.values())
