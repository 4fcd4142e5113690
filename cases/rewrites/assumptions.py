"""Promises about a matrix, on which rewrites choose cheaper Ops. Every promise here is true."""

import numpy as np
import pytensor.tensor as pt

from conformance import case, each, floats, matrices

USES = each(
    solve=lambda a, b: pt.linalg.solve(a, b),
    solve_transposed=lambda a, b: pt.linalg.solve(a.T, b),
    inverse=lambda a, b: pt.linalg.inv(a),
    det=lambda a, b: pt.linalg.det(a),
    product=lambda a, b: a @ b,
)


def promised(promise, kind, shaped=lambda a: a):
    @case(name=promise, without="values shapes", subject="SpecifyAssumptions", since="3.4.1")
    def graph(a=matrices(4, 4, kind=kind), b=floats(4, 3), use=USES):
        from pytensor.assumptions.specify import assume

        return use(assume(shaped(a), **{promise: True}), b)

    return graph


CASES = [
    promised("lower_triangular", "lower"),
    promised("upper_triangular", "upper"),
    promised("symmetric", "symmetric"),
    promised("positive_definite", "positive_definite"),
    promised("tridiagonal", "tridiagonal"),
    promised("diagonal", "symmetric", lambda a: a * np.eye(4)),
    promised(
        "orthogonal", "positive_definite", lambda a: pt.linalg.expm(a / 8 * np.tri(4) - a / 8 * np.tri(4).T)
    ),
]
