"""What is determined about the results of a factorisation, whose signs and order are free."""

from collections.abc import Callable
from typing import Any

import pytensor.tensor as pt
from pytensor.graph.fg import FunctionGraph

from conformance._data.graph import Variable
from conformance._execution.graphs.ops import core_of
from conformance._sources.varying.premises import WITH_FREE_SIGNS
from conformance._sources.varying.specimen import Specimen


def _adjoint(matrix: Variable) -> Variable:
    return pt.matrix_transpose(matrix.conj())


def _gram(matrix: Variable) -> Variable:
    return _adjoint(matrix) @ matrix


def _qz(*results: Variable) -> list[Variable]:
    (s, t), (q, z) = results[:2], results[-2:]
    return [q @ s @ _adjoint(z), q @ t @ _adjoint(z), _gram(q), _gram(z), pt.tril(s, -2), pt.tril(t, -1)]


# By the Op, and its number of results.
_DETERMINED: dict[tuple[str, int], Callable[..., list[Variable]]] = {
    ("SVD", 1): lambda s: [s],
    ("SVD", 3): lambda u, s, vh: [s, (u * s[..., None, :]) @ vh, _gram(u)],
    ("Eigh", 2): lambda w, v: [w, (v * w[..., None, :]) @ _adjoint(v)],
    ("Eig", 2): lambda w, v: [(v * w[..., None, :]) @ pt.linalg.inv(v)],
    ("QR", 1): lambda r: [abs(r)],
    ("QR", 2): lambda q, r: [q @ r, abs(r)],
    ("Schur", 2): lambda t, z: [z @ t @ _adjoint(z), _gram(z), pt.tril(t, -2)],
    ("QZ", 4): _qz,
    ("QZ", 6): _qz,
}


def determined(specimen: Specimen, replacement: Any) -> tuple[Specimen, FunctionGraph] | None:
    """Both, with their factors multiplied back. None unless the results are those of one factorisation."""
    nodes = [node for node in specimen.nodes if type(core_of(node.op)).__name__ in WITH_FREE_SIGNS]
    if len(nodes) != 1 or nodes[0].outputs != list(specimen.outputs):
        return None
    op = core_of(nodes[0].op)
    if not (of := _DETERMINED.get((type(op).__name__, len(specimen.outputs)))) or getattr(
        op, "pivoting", False
    ):
        return None
    return (
        Specimen(of(*specimen.outputs), specimen.values),
        FunctionGraph(replacement.inputs, of(*replacement.outputs), clone=False),
    )
