"""More axes, more operands and larger constants than a small example has."""

import functools

import numpy as np
import pytensor.tensor as pt
from scipy import special

from conformance import case, each, floats, indices, integers

FIVE_AXES = floats(2, 3, 4, 5, 6)
WIDE = floats(3, 300)


def same_in_numpy(name, x, variants="", without="", **forms):
    """Each form takes NumPy or PyTensor's tensor module, and the operand."""

    @case(name=name, variants=variants, without=without, expect=lambda x, form: form(np, x))
    def graph(x=x, form=each(**forms)):
        return form(pt, x)

    return graph


def softmax(module, x, axis):
    return (special if module is np else pt.special).softmax(x, axis=axis)


CASES = [
    same_in_numpy(
        "five_axes",
        FIVE_AXES,
        "grad fortran int16",
        "empty empty_last infinite extreme",
        broadcast=lambda m, x: x * x.max(axis=(1, 3), keepdims=True) - x.sum(axis=4, keepdims=True),
        moved=lambda m, x: (x.transpose(3, 0, 4, 2, 1)[..., ::-1], m.concatenate([x, -x], axis=3)),
        along_one=lambda m, x: (m.cumsum(x, 3), m.sort(x, 2), m.argmax(x, 3), softmax(m, x, 3)),
        indexed=lambda m, x: x[:, [0, -1], 1:, [2, 0], ::2],
        multiplied=lambda m, x: x @ m.swapaxes(x, -1, -2),
    ),
    # PyTensor stores a constant in the narrowest dtype that holds it.
    same_in_numpy(
        "constants_past_int8",
        WIDE,
        "grad static",
        "shapes infinite extreme",
        sliced=lambda m, x: (
            x[:, 130:290:3],
            x[:, -200],
            x[:, 280:-260:-129],
            x[:, [127, 128, 255, 256, -129]],
        ),
        moved=lambda m, x: (m.roll(x, 200, 1), x.reshape((150, 6)), m.repeat(x[0, :2], 130), m.diag(x[0])),
        counted=lambda m, x: (x * m.arange(100, 1000, 3), m.eye(3, 300, 200) * x, m.diagonal(x, 150)),
        within_int8=lambda m, x: (
            x[:, 100:][:, 100:],
            x[:, :-100][:, :-100],
            x[:, ::12][:, ::12],
            x[:, -128],
        ),
    ),
]


@case(
    variants="int32 uint16",
    expect=lambda x: (x + 300, x * 200 // 129, x % 257, np.clip(x * 40, 130, 400)),
    without="extreme",
)
def integers_with_large_constants(x=integers(12, low=0, high=100)):
    return x + 300, x * 200 // 129, x % 257, pt.clip(x * 40, 130, 400)


@case(variants="int8 uint16", expect=lambda x: (x < 70_000, x != -300), without="shapes")
def compared_with_a_constant_past_its_dtype(x=integers(12)):
    return x < 70_000, pt.neq(x, -300)


@case(
    variants="reverse int8:b+float32:d+bool:e batched:b:e tied:a:e+reverse",
    expect=lambda a, b, c, d, e: (a + b + c + d + e, a * b * c * d * e),
    without="extreme",
)
def five_operands(a=floats(3, 4), b=floats(4), c=floats(3, 1), d=floats(), e=floats(3, 4)):
    return pt.add(a, b, c, d, e), pt.mul(a, b, c, d, e)


@case(variants="reverse int16:c tied:a:e+reverse", expect=lambda *parts: np.concatenate(parts, axis=1))
def five_joined(a=floats(3, 2), b=floats(3, 1), c=floats(3, 4), d=floats(3, 5), e=floats(3, 2)):
    return pt.concatenate([a, b, c, d, e], axis=1)


@case(variants="grad", expect=lambda x, i, j, k, m: x[i, j, k, m])
def four_index_arrays(
    x=floats(2, 3, 4, 5),
    i=indices(6, into=2),
    j=indices(6, into=3),
    k=indices(6, into=4),
    m=indices(6, into=5),
):
    return x[i, j, k, m]


@case(
    variants="static shape reverse",
    expect=lambda *factors: functools.reduce(np.dot, factors),
    without="nan infinite extreme",
)
def four_factors(a=floats(2, 3), b=floats(3, 4), c=floats(4, 5), d=floats(5)):
    return pt.einsum("ij,jk,kl,l->i", a, b, c, d)


@case(
    expect=lambda x: sum(np.sin(x[n]) * (n + 1) for n in range(40)),
    without="values shapes",
)
def forty_terms(x=floats(40, 3)):
    """Past the 32 operands that NumPy's loops once took, and that fusion therefore counts."""
    return pt.add(*(pt.sin(x[n]) * (n + 1) for n in range(40)))
