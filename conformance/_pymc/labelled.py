"""Variables of `pymc.dims` as plain tensors. A plain variable passes through unchanged."""

from pytensor.graph.rewriting.utils import rewrite_graph

from conformance._data.graph import Variable
from conformance._execution.graphs.pickled import copied


def is_labelled(variable: Variable) -> bool:
    return hasattr(variable.type, "dims")


class Axes:
    """Those of a random variable as its Op draws it: the batch first, and then one observation's."""

    def __init__(self, variable: Variable) -> None:
        while is_labelled(variable) and type(variable.owner.op).__name__ == "Transpose":
            variable = variable.owner.inputs[0]
        self.drawn = variable

    def plain(self, variable: Variable) -> Variable:
        """Any variable with some of these dimensions, in their order."""
        if not is_labelled(variable):
            return variable
        return variable.transpose(*self._order_of(variable)).values

    def labelled(self, tensor: Variable, like: Variable) -> Variable:
        if not is_labelled(like):
            return tensor
        from pytensor.xtensor import as_xtensor

        return as_xtensor(tensor, dims=self._order_of(like)).transpose(*like.type.dims)

    def distribution(self) -> Variable:
        """The random variable by a plain Op, whose operands are computed from the author's variables."""
        if not is_labelled(self.drawn):
            return self.drawn
        node = self.drawn.owner
        # Only the Op itself is lowered, and its parts if it has any.
        cut = {v: v.type() for v in node.inputs if is_labelled(v) and (v.name or not _is_a_part(v))}
        (alone,) = copied([self.drawn.values], cut)
        lowered = rewrite_graph(alone, include=("lower_xtensor",))
        return copied([lowered], {new: old for old, new in cut.items()})[0] if cut else lowered

    def _order_of(self, variable: Variable) -> tuple[str, ...]:
        own = getattr(self.drawn.type, "dims", ())
        return tuple(sorted(variable.type.dims, key=lambda name: own.index(name) if name in own else -1))


def _is_a_part(variable: Variable) -> bool:
    return bool(variable.owner) and hasattr(variable.owner.op, "extra_dims")
