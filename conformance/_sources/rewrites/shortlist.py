"""The few variations that are worth compiling, where Python cannot show what a backend makes of them."""

from collections.abc import Iterator

from conformance._execution.graphs.description import declared_type
from conformance._sources.rewrites.lineage import Parent
from conformance._sources.rewrites.offering import Offer


class Shortlist:
    def __init__(self) -> None:
        # By whether the rewrite raised, and whether it executed an edited line.
        self._seen: set[tuple[tuple[bool, bool], object]] = set()
        self._kept: dict[Parent, tuple[tuple[bool, bool], set[object]]] = {}

    def add(self, varied: Parent, offer: Offer, is_at_the_edit: bool) -> None:
        rank, traits = (offer.raised is not None, is_at_the_edit), _traits(varied, offer)
        if news := {(rank, trait) for trait in traits} - self._seen:
            self._seen |= news
            self._kept[varied] = rank, traits

    def most_varied(self) -> Iterator[Parent]:
        """Each next one adds the most for its size. Two of those that raise stand for all."""
        waiting, covered, raising = dict(self._kept), set[object](), 0
        while waiting:
            best = max(
                waiting,
                key=lambda one: (
                    waiting[one][0],
                    len(waiting[one][1] - covered) / (4 + len(one.specimen.nodes)),
                ),
            )
            (has_raised, _), traits = waiting.pop(best)
            covered |= traits
            if has_raised and (raising := raising + 1) == 2:
                waiting = {one: its for one, its in waiting.items() if not its[0][0]}
            yield best


def _traits(varied: Parent, offer: Offer) -> set[object]:
    specimen, made = varied.specimen, offer.replacement.apply_nodes if offer.replacement else ()
    types = map(declared_type, specimen.inputs)
    return {
        *((step, offer.fired) for step in offer.steps),
        *(str(node.op) for node in (*specimen.nodes, *made)),
        *(trait for dtype, shape, _ in types for trait in (dtype, tuple(length == 1 for length in shape))),
    }
