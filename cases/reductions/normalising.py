"""Softmax and its relatives, held to SciPy's stable forms."""

import pytensor.tensor as pt
from scipy import special

from conformance import case, each, floats

MLX_REPORT = "pymc-devs/pytensor#1684"
MASKED = {"masked": {"x": [[0.5, -float("inf"), 2.0], [-float("inf"), -float("inf"), 1.0]]}}
# With +inf in a row, inf - inf leaves open which elements become NaN.
DEFINED = "infinite empty empty_last"


@case(
    quick="grad float32",
    variants="layouts batched int8 uint8 autodiff second forward shape",
    expect=lambda x, axis: special.log_softmax(x, axis),
    samples=MASKED,
    without=DEFINED,
    source=MLX_REPORT,
)
def log_softmax(x=floats(3, 5), axis=each(-1, 0, None)):
    return pt.special.log_softmax(x, axis=axis)


@case(
    variants="layouts derivatives batched float32 int8 uint8 shape",
    expect=lambda x, axis: special.softmax(x, axis),
    samples=MASKED,
    without=DEFINED,
)
def softmax(x=floats(3, 5), axis=each(-1, 0, None)):
    return pt.special.softmax(x, axis=axis)


@case(variants="reverse", expect=lambda x, op: getattr(special, op)(x, 1), without=DEFINED)
def over_the_middle_axis(x=floats(2, 3, 4), op=each("softmax", "log_softmax")):
    return getattr(pt.special, op)(x, axis=1)


@case(
    variants="derivatives float32 batched shape",
    expect=lambda x, axis: special.logsumexp(x, axis),
    samples=MASKED,
    without="empty empty_last",
)
def logsumexp(x=floats(3, 5), axis=each(1, None)):
    return pt.logsumexp(x, axis=axis)
