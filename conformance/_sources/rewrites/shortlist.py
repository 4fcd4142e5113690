"""The few variations that are worth compiling, where Python cannot show what a backend makes of them."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from conformance._execution.graphs.description import declared_type
from conformance._sources.rewrites.lineage import Parent
from conformance._sources.rewrites.offering import Offer

# These stand for all on which the rewrite raises.
_MOST_RAISING = 2


class Response(NamedTuple):
    """Of the rewrite to a variation. The greatest goes first."""

    raises: bool
    is_at_the_edit: bool
    fires: bool


class Shortlist:
    def __init__(self) -> None:
        self._seen: set[tuple[Response, object]] = set()
        self._kept: dict[Parent, tuple[Response, set[object]]] = {}

    def add(self, varied: Parent, offer: Offer, response: Response) -> None:
        traits = _traits(varied, offer)
        if news := {(response, trait) for trait in traits} - self._seen:
            self._seen |= news
            self._kept[varied] = response, traits

    def most_varied(self, in_its_mode: Callable[[Parent], Response | None]) -> Iterator[Parent]:
        """Each next one adds the most for its size. None is of use that other rewrites take first."""
        waiting, covered, raising = dict(self._kept), set[object](), 0

        def worth(varied: Parent) -> tuple[bool, bool, float]:
            response, traits = waiting[varied]
            gain = len(traits - covered) / (4 + len(varied.specimen.nodes))
            return response.raises, response.is_at_the_edit, gain

        while waiting:
            response, traits = waiting.pop(best := max(waiting, key=worth))
            if (not response.raises or raising < _MOST_RAISING) and in_its_mode(best) == response:
                covered, raising = covered | traits, raising + response.raises
                yield best


def _traits(varied: Parent, offer: Offer) -> set[object]:
    specimen, made = varied.specimen, offer.replacement.apply_nodes if offer.replacement else ()
    types = map(declared_type, specimen.inputs)
    return {
        *((step, offer.fired) for step in offer.steps),
        *(str(node.op) for node in (*specimen.nodes, *made)),
        *(trait for dtype, shape, _ in types for trait in (dtype, tuple(length == 1 for length in shape))),
    }
