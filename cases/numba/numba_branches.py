"""Graphs that take branches of Numba's dispatch which no other case takes.

`nox -s numba_branches` writes this file. To keep a case through that, move it to another.
"""

from functools import partial

import numpy as np
import pytensor.tensor as pt

from conformance import case, fixed, sparse

numba_case = partial(case, only_on="numba", without="static shapes", since="3.4.1")


@numba_case
def abs_dot_aa6e(
    x=fixed(np.array([1, 1, 1, 1], "int64"), np.array([-2, -1, 4, 2], "int64")),
    y=fixed(
        np.array(
            [
                [
                    [-0.97, 1.65, 0.41, -2.67, 0.98],
                    [2.52, -0.08, -0.67, -1.31, 0.69],
                    [1.3, 2.68, -0.41, -2.16, -1.94],
                    [-2.5, 1.87, -1.63, 2.15, 0.09],
                ]
            ],
            "float64",
        ),
        np.array(
            [
                [
                    [-0.97, 1.65, 0.41, -2.67, 0.98],
                    [2.52, -0.08, -0.67, -1.31, 0.69],
                    [1.3, 2.68, -0.41, -2.16, -1.94],
                    [-2.5, 1.87, -1.63, 2.15, 0.09],
                ]
            ],
            "float64",
        ),
    ),
    z=fixed(
        np.array(
            [[[-2.55, 1.22, 0.28, 2.66], [0.84, 2.15, -0.71, -1.08], [-0.37, 1.64, -2.23, -1.57]]], "float64"
        ),
        np.array(
            [[[-2.55, 1.22, 0.28, 2.66], [0.84, 2.15, -0.71, -1.08], [-0.37, 1.64, -2.23, -1.57]]], "float64"
        ),
    ),
):
    return pt.matmul(z[:, :: x[0], :: x[1]], y[:, :: (x[2] // pt.abs(x[2])) * pt.abs(x[1]), :: x[3]])


@numba_case
def advancedincsubtensor_50fe(
    x=fixed(
        np.array(
            [[2.52, -0.74, -1.61, -0.2], [-1.32, -2.59, 2.14, -2.22], [1.14, 0.21, 0.85, 1.68]], "float64"
        ),
        np.array(
            [[2.52, -0.74, -1.61, -0.2], [-1.32, -2.59, 2.14, -2.22], [1.14, 0.21, 0.85, 1.68]], "float64"
        ),
    ),
    y=fixed(
        np.array([[0.85], [0.37], [0.16], [0.68]], "float64"),
        np.array([[0.85], [0.37], [0.16], [0.68]], "float64"),
    ),
    z=fixed(
        np.array([[1, 2, 0, 1], [2, 0, 1, 2], [0, 1, 2, 0], [1, 2, 0, 1]], "int64"),
        np.array([[1, 2, 0, 1, 2], [0, 1, 2, 0, 1], [2, 0, 1, 2, 0], [1, 2, 0, 1, 2]], "int64"),
    ),
):
    return pt.inc_subtensor(x[:, z], y, ignore_duplicates=True)


@numba_case
def advancedsubtensor_37f0(
    x=fixed(
        np.array(
            [
                [
                    [0, 1, 2, 3, 4, 5, 6],
                    [7, 8, 9, 10, 11, 12, 13],
                    [14, 15, 16, 17, 18, 19, 20],
                    [21, 22, 23, 24, 25, 26, 27],
                    [28, 29, 30, 31, 32, 33, 34],
                ],
                [
                    [35, 36, 37, 38, 39, 40, 41],
                    [42, 43, 44, 45, 46, 47, 48],
                    [49, 50, 51, 52, 53, 54, 55],
                    [56, 57, 58, 59, 60, 61, 62],
                    [63, 64, 65, 66, 67, 68, 69],
                ],
                [
                    [70, 71, 72, 73, 74, 75, 76],
                    [77, 78, 79, 80, 81, 82, 83],
                    [84, 85, 86, 87, 88, 89, 90],
                    [91, 92, 93, 94, 95, 96, 97],
                    [98, 99, 100, 101, 102, 103, 104],
                ],
            ],
            "int64",
        ),
        np.array(
            [
                [
                    [11, -9, 2, 2, 9, -1, 0],
                    [-5, 0, 0, 1, 2, -2, 1],
                    [7, -1, -1, -1, -1, -6, 2],
                    [3, 2, 8, 0, 2, 0, 12],
                    [9, 10, -3, 1, 0, 5, -1],
                ],
                [
                    [1, 0, -1, 2, -4, 0, 2],
                    [0, -1, 0, 3, 2, 0, 0],
                    [-1, -1, 0, 9, 10, -3, -5],
                    [1, 1, 0, 0, 2, 1, -1],
                    [-1, 1, 2, 2, -6, 0, 0],
                ],
                [
                    [1, 8, 11, -9, -1, 12, 0],
                    [10, 0, 1, 1, 0, -10, 0],
                    [0, 1, 0, -4, 1, 4, 0],
                    [-6, 1, 1, -8, 0, -1, -1],
                    [0, 2, 0, 1, -3, 0, 2],
                ],
            ],
            "int64",
        ),
    ),
):
    v = pt.specify_shape(x, [np.array(3, "int64"), np.array(5, "int64"), np.array(7, "int64")])
    return v[np.array([1, 2], "int64"), np.array([3, 4], "int64"), np.array([5, 6], "int64")]


@numba_case
def argmax_138e(x=fixed(np.array(0.0, "float64"), np.array(-1.5, "float64"))):
    return pt.argmax(x, axis=())


@numba_case
def convolve1d_bbb1(
    x=fixed(np.array([2.06, -1.9, 0.53], "float64"), np.array([-1.63, -0.0, 0.0], "float64")),
    y=fixed(
        np.array([-1.86, 1.74, 2.55, -2.27, 0.79, -0.1, -0.6], "float64"),
        np.array([-1.86, 1.74, 2.55, -2.27, 0.79, -0.1, -0.6], "float64"),
    ),
    z=fixed(np.array(True, "bool"), np.array(False, "bool")),
):
    import pytensor
    import pytensor.tensor.blockwise
    import pytensor.tensor.signal
    import pytensor.tensor.signal.conv

    return pytensor.tensor.blockwise.Blockwise(
        core_op=pytensor.tensor.signal.conv.Convolve1d(), signature="(n0),(k0),()->(o0)"
    )(pt.specify_shape(x, [np.array(3, "int64")]), pt.specify_shape(y, [np.array(7, "int64")]), z)


@numba_case(determined=np.abs)
def dot_qz_5910(
    x=fixed(
        np.array([[-0.08, -0.85, 11.51], [5.19, 0.08, 0.1], [-0.44, -10.0, 0.37]], "float64"),
        np.array(
            [
                [14.76, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0],
                [0.0, 17.1, 0.0, 0.0, 0.0, 0.0, 0.0],
                [0.0, 0.0, 20.21, 0.0, 0.0, 0.0, 0.0],
                [0.0, 0.0, 0.0, 24.69, 0.0, 0.0, 0.0],
                [0.0, 0.0, 0.0, 0.0, 25.18, 0.0, 0.0],
                [0.0, 0.0, 0.0, 0.0, 0.0, 29.55, 0.0],
                [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 32.06],
            ],
            "float64",
        ),
    ),
    y=fixed(
        np.array([[6, 0, -1], [0, 10, -1], [-1, -1, 12]], "int32"),
        np.array(
            [
                [3, 7, 0, 7, 1, 0, 7],
                [3, 3, 3, 2, 7, 3, 2],
                [3, 3, 1, 3, 3, 2, 3],
                [2, 3, 3, 3, 3, 3, 3],
                [3, 3, 1, 7, 3, 7, 3],
                [3, 3, 3, 3, 2, 1, 3],
                [3, 3, 3, 3, 0, 7, 3],
            ],
            "int32",
        ),
    ),
):
    v, v1, v2, v3 = pt.linalg.qz(x, y)
    return pt.matmul(pt.matmul(v2, v), v3.dimshuffle([1, 0])), pt.matmul(
        pt.matmul(v2, v1), v3.dimshuffle([1, 0])
    )


@numba_case(determined=np.abs)
def eig_f868(
    x=fixed(
        np.array(
            [
                [complex(1.77, 0.0), complex(2.21, 0.0), complex(4.73, 0.0)],
                [complex(2.21, 0.0), complex(1.64, 0.0), complex(0.7, 0.0)],
                [complex(4.73, 0.0), complex(0.7, 0.0), complex(6.3, 0.0)],
            ],
            "complex128",
        ),
        np.array(
            [
                [complex(7.23, 0.0), complex(-0.64, 0.5), complex(-0.62, 1.25)],
                [complex(-0.64, -0.5), complex(-10.56, 0.0), complex(-0.73, -0.01)],
                [complex(-0.62, -1.25), complex(-0.73, 0.01), complex(11.74, 0.0)],
            ],
            "complex128",
        ),
    ),
):
    v, v1 = pt.linalg.eig(x)
    return v, v1


@numba_case(determined=np.abs)
def eigh_4330(
    x=fixed(np.array([[18, 1, 2, 1], [1, -19, 3, 0], [2, 3, 24, 2], [1, 0, 2, 27]], "int32")),
    y=fixed(
        np.array(
            [[6.95, 0.0, 0.0, 0.0], [0.0, 10.17, 0.0, 0.0], [0.0, 0.0, 12.46, 0.0], [0.0, 0.0, 0.0, 15.47]],
            "float64",
        )
    ),
):
    v, v1 = pt.linalg.eigh(x, y, driver="evd")
    return v, v1


@numba_case(determined=np.abs)
def eigh_incsubtensor_0743(
    x=fixed(
        np.array([[20, 0, 0, 0], [0, 23, 0, 0], [0, 0, 26, 0], [0, 0, 0, 25]], "int32"),
        np.array([[16, 3, 0, 1], [3, -19, 2, 4], [0, 2, 22, 0], [1, 4, 0, 25]], "int32"),
    ),
    y=fixed(
        np.array([[12, 1, 4], [1, 19, 2], [4, 2, 20]], "int32"),
        np.array([[12, 1, 4], [1, 19, 2], [4, 2, 20]], "int32"),
    ),
):
    v, v1 = pt.linalg.eigh(pt.inc_subtensor(x[:1, :1], np.array(2, "int64")), lower=False)
    v2, v3 = pt.linalg.eigh(y, driver="evd")
    return v2, v3, v, v1


@numba_case
def eigvalsh_73f1(
    x=fixed(
        np.array(
            [
                [complex(1.0, 0.0), complex(0.0, 0.0), complex(0.0, 0.0)],
                [complex(0.0, 0.0), complex(1.0, 0.0), complex(0.0, 0.0)],
                [complex(0.0, 0.0), complex(0.0, 0.0), complex(1.0, 0.0)],
            ],
            "complex128",
        ),
        np.array(
            [
                [
                    complex(1.0, 0.0),
                    complex(0.0, 0.0),
                    complex(0.0, 0.0),
                    complex(0.0, 0.0),
                    complex(0.0, 0.0),
                    complex(0.0, 0.0),
                ],
                [
                    complex(0.0, 0.0),
                    complex(1.0, 0.0),
                    complex(0.0, 0.0),
                    complex(0.0, 0.0),
                    complex(0.0, 0.0),
                    complex(0.0, 0.0),
                ],
                [
                    complex(0.0, 0.0),
                    complex(0.0, 0.0),
                    complex(0.0, 0.0),
                    complex(1.0, 0.0),
                    complex(0.0, 0.0),
                    complex(0.0, 0.0),
                ],
                [
                    complex(0.0, 0.0),
                    complex(0.0, 0.0),
                    complex(1.0, 0.0),
                    complex(0.0, 0.0),
                    complex(0.0, 0.0),
                    complex(0.0, 0.0),
                ],
                [
                    complex(0.0, 0.0),
                    complex(0.0, 0.0),
                    complex(0.0, 0.0),
                    complex(0.0, 0.0),
                    complex(0.0, 0.0),
                    complex(1.0, 0.0),
                ],
                [
                    complex(0.0, 0.0),
                    complex(0.0, 0.0),
                    complex(0.0, 0.0),
                    complex(0.0, 0.0),
                    complex(1.0, 0.0),
                    complex(0.0, 0.0),
                ],
            ],
            "complex128",
        ),
    ),
):
    return pt.linalg.eigvalsh(x)


@numba_case
def eigvalsh_b8b3(
    x=fixed(
        np.array([[0, 1, 0], [1, 0, 0], [0, 0, 1]], "int32"),
        np.array([[12, 0, 0], [0, 19, 0], [0, 0, 20]], "int32"),
    ),
):
    return pt.linalg.eigvalsh(x)


@numba_case
def eigvalsh_ef37(
    x=fixed(
        np.array([[5.9, 0.74, -0.57], [0.74, 7.29, 0.51], [-0.57, 0.51, 13.52]], "float64"),
        np.array([[4.44, 1.02, 0.26], [1.02, 10.92, -1.04], [0.26, -1.04, 11.82]], "float64"),
    ),
):
    return pt.linalg.eigvalsh(x)


@numba_case
def erf_532f(x=fixed(np.array(complex(0.5, 1.0), "complex128"))):
    return pt.erf(x)


@numba_case
def logsoftmax_1796(
    x=fixed(
        np.array(
            [
                [
                    [
                        [-2.03, 1.47, -1.51, 2.66, 1.11],
                        [-0.36, 0.11, -0.67, -2.21, 2.4],
                        [-2.67, 0.66, -1.25, 0.48, 1.88],
                    ],
                    [
                        [-1.04, 0.4, -2.33, -1.52, 0.07],
                        [-0.85, 2.63, 0.67, 1.65, -0.39],
                        [-2.0, -2.75, 1.82, 2.24, 1.14],
                    ],
                ],
                [
                    [
                        [1.14, 2.24, 1.82, -2.75, -2.0],
                        [-0.39, 1.65, 0.67, 2.63, -0.85],
                        [0.07, -1.52, -2.33, 0.4, -1.04],
                    ],
                    [
                        [1.88, 0.48, -1.25, 0.66, -2.67],
                        [2.4, -2.21, -0.67, 0.11, -0.36],
                        [1.11, 2.66, -1.51, 1.47, -2.03],
                    ],
                ],
            ],
            "float64",
        ),
        np.array(
            [
                [
                    [
                        [1.53, -0.09, 1.1, -2.19, -1.62],
                        [-0.2, -1.35, -0.03, -2.63, -0.75],
                        [2.85, -2.27, -2.06, 1.03, -0.83],
                        [0.97, -1.1, -2.79, -0.6, 1.98],
                    ],
                    [
                        [-1.07, 2.77, -1.68, -0.32, -1.91],
                        [1.85, -1.27, -1.83, 0.68, 0.81],
                        [1.9, 2.07, -0.48, 2.56, 0.05],
                        [0.18, 1.46, -2.13, -1.97, -0.98],
                    ],
                ],
                [
                    [
                        [-2.4, -0.55, 1.4, 1.78, -1.77],
                        [2.63, 1.2, 0.34, 2.12, -1.18],
                        [1.71, -2.54, -2.72, 1.24, 0.26],
                        [-1.56, -0.23, -2.85, 0.56, -1.49],
                    ],
                    [
                        [2.18, 0.74, 0.48, -0.66, 0.91],
                        [0.09, 2.43, 1.33, -2.32, 2.35],
                        [2.27, -2.5, 2.49, 0.38, 1.64],
                        [-0.89, 0.6, 2.71, -0.42, -1.42],
                    ],
                ],
            ],
            "float64",
        ),
    ),
):
    v = pt.specify_shape(x, [np.array(2, "int64"), None, None, None])
    return pt.special.log_softmax(v, axis=(3,))


@numba_case
def min_neg_eb85(
    x=fixed(
        np.array([[4, -2, -6, 2], [5, -10, 3, -11], [-3, 10, 6, -4]], "int64"),
        np.array(
            [
                [-9, -1, 6, -8],
                [7, 1, -12, -5],
                [-6, 10, 8, 2],
                [-11, 9, -10, -3],
                [5, 11, -7, 3],
                [-2, 12, 4, -4],
            ],
            "int64",
        ),
    ),
):
    import pytensor
    import pytensor.tensor.math

    return pytensor.tensor.math.Min(axis=(0,), initial=True)(pt.neg(x))


@numba_case
def psi_4c17(
    x=fixed(
        np.array(
            [
                complex(2.45, 0.41),
                complex(-0.8, 1.99),
                complex(1.52, -1.31),
                complex(-1.76, -1.04),
                complex(0.49, 1.45),
                complex(-2.11, 1.33),
                complex(-0.41, -1.42),
                complex(0.08, 1.3),
                complex(-1.43, 1.33),
                complex(1.1, -1.81),
                complex(0.89, -0.16),
                complex(2.8, 0.37),
                complex(-2.36, 1.39),
                complex(-0.17, -1.44),
                complex(1.77, 1.59),
                complex(-2.66, -0.78),
                complex(2.06, 0.27),
                complex(-1.04, 0.65),
            ],
            "complex64",
        ),
        np.array([complex(-1.97, -1.1), complex(0.15, -1.36), complex(2.46, -1.19)], "complex64"),
    ),
):
    return pt.psi(x)


@numba_case(determined=np.abs)
def qz_507f(
    x=fixed(
        np.array([[2, 1, 1, 27], [17, 1, 1, 2], [1, -17, 0, 1], [0, 1, 22, 0]], "int64"),
        np.array([[18, 0, 3, 3], [0, 23, 2, 2], [3, 2, 22, 4], [3, 2, 4, 25]], "int64"),
    ),
    y=fixed(
        np.array([[9, -1, 1, 0], [-1, 10, 1, -1], [1, 1, 15, 0], [0, -1, 0, 18]], "int64"),
        np.array([[0, 4, 4, 0], [4, 0, 4, 1], [4, 4, 4, 2], [2, 0, 4, 4]], "int64"),
    ),
):
    v, v1, v2, v3 = pt.linalg.qz(x, y, sort="ouc")
    v4, v5, v6, v7, v8, v9 = pt.linalg.qz(x, y, sort="iuc", return_eigenvalues=True)
    v10, v11, v12, v13, v14, v15 = pt.linalg.qz(x, y, sort="rhp", return_eigenvalues=True)
    v16, v17, v18, v19 = pt.linalg.qz(x, y, sort="lhp")
    v20, v21, v22, v23, v24, v25 = pt.linalg.qz(x, y, return_eigenvalues=True)
    return (
        v20,
        v21,
        v22,
        v23,
        v24,
        v25,
        v16,
        v17,
        v18,
        v19,
        v10,
        v11,
        v12,
        v13,
        v14,
        v15,
        v4,
        v5,
        v6,
        v7,
        v8,
        v9,
        v,
        v1,
        v2,
        v3,
    )


@numba_case(determined=np.abs)
def qz_811f(
    x=fixed(
        np.array(
            [
                [1.89, -0.61, -0.29, 0.07, 1.59],
                [0.82, -0.53, 0.56, 0.27, -0.03],
                [-0.47, 2.65, -0.12, 1.67, -1.32],
                [-0.73, -0.92, 0.89, -0.3, -2.38],
                [0.5, -0.37, 0.0, -1.48, 0.52],
            ],
            "float64",
        ),
        np.array(
            [
                [1.89, -0.61, -0.29, 0.07, 1.59],
                [0.82, -0.53, 0.56, 0.27, -0.03],
                [-0.47, 2.65, -0.12, 1.67, -1.32],
                [-0.73, -0.92, 0.89, -0.3, -2.38],
                [0.5, -0.37, 0.0, -1.48, 0.52],
            ],
            "float64",
        ),
    ),
    y=fixed(
        np.array(
            [
                [-0.65, -1.44, 0.37, 0.16, 0.09],
                [0.32, 1.66, -0.63, 0.74, 0.68],
                [0.45, -0.27, -1.46, -2.3, 0.99],
                [-0.43, -1.37, -0.96, 0.0, 0.23],
                [-1.24, -0.48, 0.83, -0.4, -2.19],
            ],
            "float64",
        ),
        np.array(
            [
                [10.65, 0.0, 0.0, 0.0, 0.0],
                [0.0, 13.89, 0.0, 0.0, 0.0],
                [0.0, 0.0, 15.7, 0.0, 0.0],
                [0.0, 0.0, 0.0, 18.94, 0.0],
                [0.0, 0.0, 0.0, 0.0, 23.76],
            ],
            "float64",
        ),
    ),
):
    import pytensor
    import pytensor.tensor.blockwise
    import pytensor.tensor.linalg.decomposition.schur

    v = pt.specify_shape(y, [np.array(5, "int64"), np.array(5, "int64")])
    v1 = pt.specify_shape(x, [np.array(5, "int64"), np.array(5, "int64")])
    v2, v3, v4, v5, v6, v7 = pytensor.tensor.blockwise.Blockwise(
        core_op=pytensor.tensor.linalg.decomposition.schur.QZ(
            complex_output=True, overwrite_a=False, overwrite_b=False, sort="ouc", return_eigenvalues=True
        ),
        signature="(m,m),(m,m)->(m,m),(m,m),(m),(m),(m,m),(m,m)",
    )(v1, v)
    return v2, v3, v4, v5, v6, v7


@numba_case(determined=np.abs)
def qz_928f(
    x=fixed(
        np.array(
            [
                [-0.15, 0.64, -0.37, 17.86],
                [7.87, -0.97, 0.86, -0.59],
                [-0.88, -10.78, 0.67, 0.12],
                [0.82, 0.21, 14.43, -0.96],
            ],
            "float32",
        ),
        np.array(
            [
                [7.57, 0.04, -0.97, -0.53],
                [0.0, -11.49, 0.07, 0.69],
                [0.0, 0.0, 13.73, -0.02],
                [0.0, 0.0, 0.0, 16.09],
            ],
            "float32",
        ),
    ),
    y=fixed(
        np.array(
            [
                [9.48, -1.02, 1.14, -0.14],
                [-1.02, 10.37, 1.37, -1.14],
                [1.14, 1.37, 15.8, -0.88],
                [-0.14, -1.14, -0.88, 18.12],
            ],
            "float32",
        ),
        np.array(
            [
                [7.25, 0.58, 0.27, -0.4],
                [0.0, -11.31, -0.42, 0.66],
                [0.0, 0.0, 13.52, 0.75],
                [0.0, 0.0, 0.0, 16.45],
            ],
            "float32",
        ),
    ),
):
    v, v1, v2, v3 = pt.linalg.qz(x, y, sort="ouc")
    v4, v5, v6, v7, v8, v9 = pt.linalg.qz(x, y, sort="iuc", return_eigenvalues=True)
    v10, v11, v12, v13, v14, v15 = pt.linalg.qz(x, y, sort="rhp", return_eigenvalues=True)
    v16, v17, v18, v19 = pt.linalg.qz(x, y, sort="lhp")
    v20, v21, v22, v23, v24, v25 = pt.linalg.qz(x, y, return_eigenvalues=True)
    return (
        v20,
        v21,
        v22,
        v23,
        v24,
        v25,
        v16,
        v17,
        v18,
        v19,
        v10,
        v11,
        v12,
        v13,
        v14,
        v15,
        v4,
        v5,
        v6,
        v7,
        v8,
        v9,
        v,
        v1,
        v2,
        v3,
    )


@numba_case(determined=np.abs)
def qz_a577(
    x=fixed(
        np.array(
            [[2, 2, 0, 0, -31], [22, 1, 2, 0, 0], [2, -21, 1, 2, 2], [1, 2, 26, 2, 0], [2, 2, 1, 29, 2]],
            "int64",
        ),
        np.array(
            [[20, 3, 1, 2, 3], [3, -23, 4, 3, 1], [1, 4, 26, 0, 2], [2, 3, 0, 33, 1], [3, 1, 2, 1, -28]],
            "int64",
        ),
    ),
    y=fixed(
        np.array(
            [[0, -1, 0, 0, 0], [0, 1, 0, 0, 0], [0, 0, -1, -2, 0], [0, -1, 0, 0, 0], [-1, 0, 0, 0, -2]],
            "int64",
        ),
        np.array(
            [[0, -1, 0, 0, 0], [0, 1, 0, 0, 0], [0, 0, -1, -2, 0], [0, -1, 0, 0, 0], [-1, 0, 0, 0, -2]],
            "int64",
        ),
    ),
):
    v = pt.specify_shape(y, [np.array(5, "int64"), np.array(5, "int64")])
    v1 = pt.specify_shape(x, [np.array(5, "int64"), np.array(5, "int64")])
    v2, v3, v4, v5, v6, v7 = pt.linalg.qz(v1, v, sort="lhp", return_eigenvalues=True)
    return v2, v3, v4, v5, v6, v7


@numba_case(determined=np.abs)
def qz_ce05(
    x=fixed(
        np.array(
            [
                [1.89, -0.61, -0.29, 0.07, 1.59],
                [0.82, -0.53, 0.56, 0.27, -0.03],
                [-0.47, 2.65, -0.12, 1.67, -1.32],
                [-0.73, -0.92, 0.89, -0.3, -2.38],
                [0.5, -0.37, 0.0, -1.48, 0.52],
            ],
            "float64",
        ),
        np.array(
            [
                [9.64, -0.96, -0.72, -0.86, 0.75],
                [0.0, -13.62, -0.89, -0.37, -0.59],
                [0.0, 0.0, 16.11, -0.59, -0.95],
                [0.0, 0.0, 0.0, 18.28, 0.81],
                [0.0, 0.0, 0.0, 0.0, -22.04],
            ],
            "float64",
        ),
    ),
    y=fixed(
        np.array(
            [
                [-0.65, -1.44, 0.37, 0.16, 0.09],
                [0.32, 1.66, -0.63, 0.74, 0.68],
                [0.45, -0.27, -1.46, -2.3, 0.99],
                [-0.43, -1.37, -0.96, 0.0, 0.23],
                [-1.24, -0.48, 0.83, -0.4, -2.19],
            ],
            "float64",
        ),
        np.array(
            [
                [-0.65, -1.44, 0.37, 0.16, 0.09],
                [0.32, 1.66, -0.63, 0.74, 0.68],
                [0.45, -0.27, -1.46, -2.3, 0.99],
                [-0.43, -1.37, -0.96, 0.0, 0.23],
                [-1.24, -0.48, 0.83, -0.4, -2.19],
            ],
            "float64",
        ),
    ),
):
    import pytensor
    import pytensor.tensor.blockwise
    import pytensor.tensor.linalg.decomposition.schur

    v = pt.specify_shape(y, [np.array(5, "int64"), np.array(5, "int64")])
    v1 = pt.specify_shape(x, [np.array(5, "int64"), np.array(5, "int64")])
    v2, v3, v4, v5, v6, v7 = pytensor.tensor.blockwise.Blockwise(
        core_op=pytensor.tensor.linalg.decomposition.schur.QZ(
            complex_output=True, overwrite_a=False, overwrite_b=False, sort="lhp", return_eigenvalues=True
        ),
        signature="(m,m),(m,m)->(m,m),(m,m),(m),(m),(m,m),(m,m)",
    )(v1, v)
    return v2, v3, v4, v5, v6, v7


@numba_case(determined=np.abs)
def qz_fc8e(
    x=fixed(
        np.array(
            [
                [1.89, -0.61, -0.29, 0.07, 1.59],
                [0.82, -0.53, 0.56, 0.27, -0.03],
                [-0.47, 2.65, -0.12, 1.67, -1.32],
                [-0.73, -0.92, 0.89, -0.3, -2.38],
                [0.5, -0.37, 0.0, -1.48, 0.52],
            ],
            "float32",
        ),
        np.array(
            [
                [1.89, -0.61, -0.29, 0.07, 1.59],
                [0.82, -0.53, 0.56, 0.27, -0.03],
                [-0.47, 2.65, -0.12, 1.67, -1.32],
                [-0.73, -0.92, 0.89, -0.3, -2.38],
                [0.5, -0.37, 0.0, -1.48, 0.52],
            ],
            "float32",
        ),
    ),
    y=fixed(
        np.array(
            [
                [-0.65, -1.44, 0.37, 0.16, 0.09],
                [0.32, 1.66, -0.63, 0.74, 0.68],
                [0.45, -0.27, -1.46, -2.3, 0.99],
                [-0.43, -1.37, -0.96, 0.0, 0.23],
                [-1.24, -0.48, 0.83, -0.4, -2.19],
            ],
            "float32",
        ),
        np.array(
            [
                [-0.07, -0.07, 0.04, 0.03, -0.99],
                [1.0, 0.03, 0.05, 0.04, -0.07],
                [0.04, -1.0, -0.05, -0.04, 0.06],
                [-0.05, -0.05, 0.99, 0.06, 0.04],
                [-0.03, -0.04, -0.07, 1.0, 0.04],
            ],
            "float32",
        ),
    ),
):
    v = pt.specify_shape(y, [np.array(5, "int64"), np.array(5, "int64")])
    v1 = pt.specify_shape(x, [np.array(5, "int64"), np.array(5, "int64")])
    v2, v3, v4, v5, v6, v7 = pt.linalg.qz(v1, v, sort="lhp", return_eigenvalues=True)
    return v2, v3, v4, v5, v6, v7


@numba_case
def ravelmultiindex_134a(
    x=fixed(np.array(0, "int64"), np.array(7, "int64")),
    y=fixed(np.array(0, "int64"), np.array(0, "int64")),
    z=fixed(np.array(3, "int64"), np.array(3, "int64")),
    u=fixed(np.array([2, 3, 4], "int64"), np.array([2, 3, 4], "int64")),
):
    import pytensor
    import pytensor.tensor.extra_ops

    return pytensor.tensor.extra_ops.RavelMultiIndex(mode="clip", order="C")(
        x, y, z, u
    ), pytensor.tensor.extra_ops.RavelMultiIndex(mode="clip", order="F")(x, y, z, u)


@numba_case(determined=np.abs)
def schur_0bb9(
    x=fixed(
        np.array(
            [[1, 2, 1, 2, -32], [22, 0, 2, 2, 0], [2, -21, 2, 0, 2], [2, 0, 26, 2, 2], [0, 1, 1, 29, 1]],
            "int64",
        ),
        np.array(
            [[20, 4, 4, 2, 2], [4, 23, 1, 2, 2], [4, 1, 28, 2, 1], [2, 2, 2, 29, 1], [2, 2, 1, 1, 32]],
            "int64",
        ),
    ),
):
    v = pt.specify_shape(x, [np.array(5, "int64"), np.array(5, "int64")])
    v1, v2 = pt.linalg.schur(v, output="complex")
    return v1, v2


@numba_case(determined=np.abs)
def schur_429d(
    x=fixed(
        np.array(
            [
                [
                    complex(-0.51, 0.0),
                    complex(-1.4, 0.0),
                    complex(0.35, 0.0),
                    complex(0.86, 0.0),
                    complex(-2.11, 0.0),
                ],
                [
                    complex(-1.04, 0.0),
                    complex(-0.02, 0.0),
                    complex(-1.93, 0.0),
                    complex(0.79, 0.0),
                    complex(0.2, 0.0),
                ],
                [
                    complex(0.77, 0.0),
                    complex(-0.59, 0.0),
                    complex(-0.27, 0.0),
                    complex(-0.25, 0.0),
                    complex(0.35, 0.0),
                ],
                [
                    complex(1.01, 0.0),
                    complex(-1.54, 0.0),
                    complex(-1.32, 0.0),
                    complex(-0.83, 0.0),
                    complex(-0.74, 0.0),
                ],
                [
                    complex(0.05, 0.0),
                    complex(0.1, 0.0),
                    complex(-0.91, 0.0),
                    complex(-2.38, 0.0),
                    complex(-0.13, 0.0),
                ],
            ],
            "complex128",
        ),
        np.array(
            [
                [
                    complex(10.59, -0.08),
                    complex(0.58, -0.82),
                    complex(-0.79, -0.72),
                    complex(-0.23, -0.16),
                    complex(0.11, -0.46),
                ],
                [
                    complex(0.0, 0.0),
                    complex(-12.41, -0.37),
                    complex(-0.1, -0.4),
                    complex(-0.49, -0.93),
                    complex(-0.45, 0.06),
                ],
                [
                    complex(0.0, 0.0),
                    complex(0.0, 0.0),
                    complex(15.17, 0.31),
                    complex(0.22, -0.72),
                    complex(-0.64, 0.63),
                ],
                [
                    complex(0.0, 0.0),
                    complex(0.0, 0.0),
                    complex(0.0, 0.0),
                    complex(18.42, 0.56),
                    complex(0.04, -0.38),
                ],
                [
                    complex(0.0, 0.0),
                    complex(0.0, 0.0),
                    complex(0.0, 0.0),
                    complex(0.0, 0.0),
                    complex(-22.78, 0.47),
                ],
            ],
            "complex128",
        ),
    ),
):
    v = pt.specify_shape(x, [np.array(5, "int64"), np.array(5, "int64")])
    v1, v2 = pt.linalg.schur(v)
    return v1, v2


@numba_case(determined=np.abs)
def schur_6cbb(
    x=fixed(
        np.array(
            [[1, 2, 1, 2, -32], [22, 0, 2, 2, 0], [2, -21, 2, 0, 2], [2, 0, 26, 2, 2], [0, 1, 1, 29, 1]],
            "int64",
        ),
        np.array(
            [[20, 0, 0, 0, 0], [0, 27, 0, 0, 0], [0, 0, 28, 0, 0], [0, 0, 0, 29, 0], [0, 0, 0, 0, 32]],
            "int64",
        ),
    ),
):
    v = pt.specify_shape(x, [np.array(5, "int64"), np.array(5, "int64")])
    v1, v2 = pt.linalg.schur(v)
    return v1, v2


@numba_case
def sign_7d79(x=fixed(np.array(complex(1.66, 0.54), "complex128"))):
    return pt.sign(x)


@numba_case
def slogdet_268b(
    x=fixed(
        np.array([[12, 2, 2], [2, -13, 4], [2, 4, 20]], "int64"),
        np.array([[0, 0, 1], [1, 0, 0], [0, 1, 0]], "int64"),
    ),
):
    import pytensor
    import pytensor.tensor.linalg.summary

    v, v1 = pytensor.tensor.linalg.summary.SLogDet()(x)
    return v, v1


@numba_case
def solve_8a89(
    x=fixed(
        np.array(
            [
                [complex(5.33, 0.5), complex(0.12, 0.42), complex(0.0, 0.0)],
                [complex(-0.95, 0.1), complex(-9.21, 0.96), complex(-0.8, 0.71)],
                [complex(0.0, 0.0), complex(0.8, -0.7), complex(11.68, 0.37)],
            ],
            "complex128",
        ),
        np.array(
            [[complex(1.0, 0.0), complex(0.0, 0.0)], [complex(0.0, 0.0), complex(1.0, 0.0)]], "complex128"
        ),
    ),
    y=fixed(
        np.array([complex(-0.24, 0.06), complex(-2.22, -1.54), complex(2.46, -1.64)], "complex128"),
        np.array([complex(0.8, 1.74), complex(-2.13, -1.64)], "complex128"),
    ),
):
    return pt.linalg.solve(x, y, assume_a="tridiagonal", b_ndim=1)


@numba_case
def solve_df41(
    x=fixed(
        np.array(
            [
                [
                    complex(10.4, -0.94),
                    complex(0.8, 0.27),
                    complex(0.0, 0.0),
                    complex(0.0, 0.0),
                    complex(0.0, 0.0),
                ],
                [
                    complex(-0.34, 0.63),
                    complex(-12.7, 0.95),
                    complex(0.17, -0.55),
                    complex(0.0, 0.0),
                    complex(0.0, 0.0),
                ],
                [
                    complex(0.0, 0.0),
                    complex(-0.47, -0.67),
                    complex(15.51, 0.38),
                    complex(0.8, 0.61),
                    complex(0.0, 0.0),
                ],
                [
                    complex(0.0, 0.0),
                    complex(0.0, 0.0),
                    complex(0.73, 0.55),
                    complex(19.79, -0.2),
                    complex(0.71, 0.43),
                ],
                [
                    complex(0.0, 0.0),
                    complex(0.0, 0.0),
                    complex(0.0, 0.0),
                    complex(1.0, 0.13),
                    complex(-21.88, 0.87),
                ],
            ],
            "complex64",
        ),
        np.array(
            [
                [
                    complex(10.4, -0.94),
                    complex(0.8, 0.27),
                    complex(0.0, 0.0),
                    complex(0.0, 0.0),
                    complex(0.0, 0.0),
                ],
                [
                    complex(-0.34, 0.63),
                    complex(-12.7, 0.95),
                    complex(0.17, -0.55),
                    complex(0.0, 0.0),
                    complex(0.0, 0.0),
                ],
                [
                    complex(0.0, 0.0),
                    complex(-0.47, -0.67),
                    complex(15.51, 0.38),
                    complex(0.8, 0.61),
                    complex(0.0, 0.0),
                ],
                [
                    complex(0.0, 0.0),
                    complex(0.0, 0.0),
                    complex(0.73, 0.55),
                    complex(19.79, -0.2),
                    complex(0.71, 0.43),
                ],
                [
                    complex(0.0, 0.0),
                    complex(0.0, 0.0),
                    complex(0.0, 0.0),
                    complex(1.0, 0.13),
                    complex(-21.88, 0.87),
                ],
            ],
            "complex64",
        ),
    ),
    y=fixed(
        np.array(
            [[[5, 5], [2, 5], [5, 5], [5, 2], [5, 2]], [[5, 1], [5, 5], [2, 2], [5, 5], [2, 5]]], "int64"
        ),
        np.full((3, 5, 2), 3, "int64"),
    ),
):
    return pt.linalg.solve(x.dimshuffle(["x", 0, 1]), y, assume_a="tridiagonal", b_ndim=2)


@numba_case
def solve_ea98(
    x=fixed(
        np.array(
            [
                [9.42, -1.12, 0.05, -0.17],
                [-1.12, 12.39, -0.27, -0.93],
                [0.05, -0.27, 12.97, 0.44],
                [-0.17, -0.93, 0.44, 15.64],
            ],
            "float64",
        ),
        np.array(
            [[0.0, 1.0, 0.0, 0.0], [1.0, 0.0, 0.0, 0.0], [0.0, 0.0, 0.0, 1.0], [0.0, 0.0, 1.0, 0.0]],
            "float64",
        ),
    ),
    y=fixed(
        np.array(
            [complex(-0.93, -1.17), complex(-2.32, 1.89), complex(0.77, 0.17), complex(2.08, 1.29)],
            "complex128",
        ),
        np.array(
            [complex(-0.93, -1.17), complex(-2.32, 1.89), complex(0.77, 0.17), complex(2.08, 1.29)],
            "complex128",
        ),
    ),
):
    return pt.linalg.solve(x, y, assume_a="her", b_ndim=1)


@numba_case
def sparse_addsparsesparse_3c52(x=sparse(4, 5, "csc", "float64"), y=sparse(4, 5, "csr", "float64")):
    return x + y


@numba_case
def sparse_cast_ed42(x=sparse(4, 5, "csc", "float32")):
    import pytensor
    import pytensor.sparse

    return pytensor.sparse.basic.fcast(x)


@numba_case
def sparse_dot_6759(x=sparse(20, 11, "csr", "float64"), y=sparse(11, 4, "csr", "float64")):
    import pytensor
    import pytensor.sparse

    return pytensor.sparse.dot(x, y)


@numba_case
def sparse_multiplysparsesparse_16e5(x=sparse(4, 5, "csr", "float64"), y=sparse(4, 5, "csc", "float64")):
    return x * y


@numba_case
def sparse_structureddot_db50(x=sparse(20, 11, "csc", "float64"), y=sparse(11, 4, "csr", "float64")):
    import pytensor
    import pytensor.sparse

    return pytensor.sparse.structured_dot(x, y)


@numba_case
def sqrtm_5135(
    x=fixed(
        np.array([[14, 1, 2], [1, 15, 0], [2, 0, 20]], "int32"),
        np.array([[16, 1, 0], [1, 19, 0], [0, 0, 20]], "int32"),
    ),
):
    return pt.linalg.sqrtm(x)


@numba_case
def sqrtm_9b5a(
    x=fixed(
        np.array(
            [
                [complex(-0.26, 0.22), complex(-0.89, -0.58), complex(12.12, 0.99)],
                [complex(6.27, 0.24), complex(-0.13, -0.2), complex(0.78, -0.61)],
                [complex(0.95, 0.41), complex(-9.26, -0.77), complex(0.2, 0.84)],
            ],
            "complex128",
        ),
        np.array(
            [
                [complex(1.0, 0.0), complex(0.0, 0.0), complex(0.0, 0.0)],
                [complex(0.0, 0.0), complex(1.0, 0.0), complex(0.0, 0.0)],
                [complex(0.0, 0.0), complex(0.0, 0.0), complex(1.0, 0.0)],
            ],
            "complex128",
        ),
    ),
):
    return pt.linalg.sqrtm(x)


@numba_case
def sum_314c(
    x=fixed(
        np.array(
            [[complex(1.0, 0.5), complex(2.0, -0.5)], [complex(3.0, 0.5), complex(4.0, -0.5)]], "complex128"
        ),
        np.array(
            [
                [complex(-2.26, 0.38), complex(-1.62, 0.96), complex(2.37, 1.84)],
                [complex(1.59, 0.07), complex(0.52, -0.46), complex(-0.71, -0.27)],
            ],
            "complex128",
        ),
    ),
):
    return pt.sum(x, axis=(1,), dtype="float64", acc_dtype="complex128")


@numba_case(determined=np.abs)
def svd_752f(
    x=fixed(
        np.array(
            [
                [complex(0.13, -0.54), complex(-0.13, -0.32), complex(0.64, 0.41), complex(0.1, 1.04)],
                [complex(-0.54, -0.13), complex(0.36, 1.37), complex(1.3, -0.67), complex(0.95, 0.35)],
                [complex(-0.7, 0.9), complex(-1.27, 0.09), complex(-0.62, -0.74), complex(0.04, -0.92)],
                [complex(-2.33, -0.46), complex(-0.22, 0.22), complex(-1.25, -1.01), complex(-0.73, -0.21)],
            ],
            "complex128",
        ),
        np.array(
            [
                [complex(0.97, 0.81), complex(0.47, -0.66), complex(-0.75, 0.2)],
                [complex(8.6, 0.27), complex(0.67, -0.9), complex(0.86, -0.77)],
                [complex(0.12, -0.5), complex(-11.14, -0.75), complex(-0.29, -0.4)],
                [complex(0.66, 0.13), complex(0.8, 0.97), complex(13.89, 0.51)],
            ],
            "complex128",
        ),
    ),
):
    v, v1, v2 = pt.linalg.svd(x, full_matrices=False)
    return v, v1, v2


@numba_case(determined=np.abs)
def svd_d66b(
    x=fixed(
        np.array([[114, 73, 74], [73, 73, 61], [74, 61, 83]], "int64"),
        np.array([[13, 0, 2], [0, -15, 2], [0, 0, 18]], "int64"),
    ),
):
    v, v1, v2 = pt.linalg.svd(x)
    return v, v1, v2


@numba_case
def unique_f8d2(
    x=fixed(
        np.array([[1, 1], [1, 1], [2, 2]], "int64"),
        np.array([[-3, 3], [7, 12], [-11, -8], [-7, 9], [2, 1], [-6, 10], [8, -10]], "int64"),
    ),
):
    return pt.unique(x, axis=0)


@numba_case
def unravelindex_5585(x=fixed(np.array(4, "int64"), np.array(0, "int64"))):
    v, v1, v2 = pt.unravel_index(x, np.array([2, 3, 4], "int64"), order="F")
    return v, v1, v2


@numba_case
def unravelindex_b277(x=fixed(np.array([1, 0], "int64"), np.array([1, 0], "int64"))):
    return pt.unravel_index(x, np.array([2], "int64"))[0], pt.unravel_index(
        x, np.array([2], "int64"), order="F"
    )[0]
