"""Rewrites that a pull request might bring. Each is silently wrong without its line marked `# guard`."""

OPENING = """

from pytensor.graph.rewriting.basic import node_rewriter
from pytensor.tensor import elemwise, extra_ops, math, sort, subtensor
from pytensor.tensor.rewriting.basic import register_canonicalize
"""
TEST = """
import pytensor.tensor as pt
from pytensor.graph.rewriting.utils import rewrite_graph


def test_it_fires():
    graph = {graph}
    assert rewrite_graph(graph, clone=True).owner.op != graph.owner.op
"""
# By the kind of slip: the Op that it tracks, a graph that fires it, and its body.
REWRITES = {
    "dtype": (
        "extra_ops.CumOp",
        "pt.cumsum(pt.dscalar() * pt.dvector(), axis=0)",
        """
        match node.inputs[0].owner:
            case object(op=math.mul, inputs=[factor, terms]) if node.op.mode == "add":
                if terms.dtype != node.out.dtype: return None  # guard
                if all(factor.type.broadcastable) and not all(terms.type.broadcastable):
                    return [factor * node.op(terms)]
        """,
    ),
    "nan": (
        "subtensor.Subtensor",
        "pt.sort(pt.lvector())[0]",
        """
        match node.inputs[0].owner, [getattr(index, "data", None) for index in node.inputs[1:]]:
            case object(op=sort.SortOp(), inputs=[values]), [0] if values.ndim == 1 > node.out.ndim:
                if values.dtype == "float64": return None  # guard
                if values.dtype in ("int64", "float64"):
                    return [values.min()]
        """,
    ),
    "broadcasting": (
        "math.Sum",
        "pt.dvector()[pt.lvector()].inc(pt.dvector()).sum()",
        """
        match node.inputs[0].owner:
            case object(op=subtensor.AdvancedIncSubtensor() as op, inputs=[base, added, index]):
                if added.type.broadcastable != index.type.broadcastable: return None  # guard
                if not (op.set_instead_of_inc or op.ignore_duplicates or node.out.ndim) and base.ndim == 1:
                    if {base.dtype, added.dtype, node.out.dtype} == {"float64"} and index.dtype != "bool":
                        return [base.sum() + added.sum()]
        """,
    ),
    "flag": (
        "extra_ops.CumOp",
        "pt.cumsum(-pt.dvector(), axis=0)",
        """
        match node.inputs[0].owner:
            case object(op=math.neg, inputs=[terms]) if terms.dtype == "float64":
                if node.op.mode != "add": return None  # guard
                return [-node.op(terms)]
        """,
    ),
    "axis": (
        "math.Sum",
        "pt.sort(pt.dmatrix(), axis=1).sum(axis=1)",
        """
        match node.inputs[0].owner:
            case object(op=sort.SortOp() as op, inputs=[values]) if values.dtype == "float64":
                if node.op.axis is not None and op.axis not in node.op.axis: return None  # guard
                return [node.op(values)]
        """,
    ),
    "operands": (
        "math.Sum",
        "(pt.lvector() + pt.lscalar()).sum()",
        """
        match node.inputs[0].owner:
            case object(op=math.add, inputs=[values, shift, *others]) if not node.out.ndim:
                if others: return None  # guard
                if all(shift.type.broadcastable) and {values.dtype, shift.dtype, node.out.dtype} == {"int64"}:
                    if node.op.acc_dtype == "int64":
                        return [values.sum() + shift.squeeze() * values.size]
        """,
    ),
    "constant": (
        "math.Max",
        "(2 * pt.dvector()).max()",
        """
        match node.inputs[0].owner:
            case object(op=math.mul, inputs=[factor, values]) if getattr(factor, "unique_value", None):
                if not 0 < factor.unique_value < 1e6: return None  # guard
                if values.dtype == "float64" and all(factor.type.broadcastable):
                    return [factor.unique_value * node.op(values)]
        """,
    ),
    "repeated index": (
        "math.Max",
        "pt.lvector()[[0, 2, 1]].set(pt.tensor(dtype='int64', shape=(3,))).max()",
        """
        match node.inputs[0].owner:
            case object(op=subtensor.AdvancedIncSubtensor() as op, inputs=[base, new, index]):
                places = getattr(index, "data", None) if op.set_instead_of_inc else None
                if places is None or index.dtype != "int64" or base.ndim != 1 or index.ndim != 1: return None
                if len(set(places)) < len(places): return None  # guard
                if new.type.shape == places.shape and base.dtype == new.dtype == "int64":
                    if len(places) > 1 and places.min() >= 0:
                        return [math.maximum(new.max(), base[index].set(new.min()).max())]
        """,
    ),
}


def source_of(slip, guarded, name="local_proposed"):
    tracked, _, body = REWRITES[slip]
    lines = [line for line in body.splitlines() if guarded or not line.endswith("# guard")]
    head = f"\n\n@register_canonicalize\n@node_rewriter([{tracked}])\ndef {name}(fgraph, node):"
    return OPENING + head + "\n".join(lines) + "\n"


def its_test(slip):
    return TEST.format(graph=REWRITES[slip][1])
