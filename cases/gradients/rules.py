"""The branches of gradient rules that an Op's default options do not take."""

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.ifelse import ifelse
from pytensor.tensor import blas, linalg

from conformance import case, fixed, floats, matrices

POSITIVE_DEFINITE = matrices(3, 3, kind="positive_definite")


@case(variants="reverse", determined=np.abs, without="shapes", since="3.0.0")
def from_the_upper_half(a=POSITIVE_DEFINITE, b=POSITIVE_DEFINITE):
    a, b = a + a.T * 0.5, b + b.T * 0.5
    return (
        linalg.cholesky(a, lower=False),
        *linalg.eigh(a, b, lower=False),
        linalg.eigvalsh(a, b, lower=False),
    )


@case(variants="forward", without="shapes", subject="QR")
def triangular_factor(a=matrices(4, 3)):
    a = pt.specify_shape(a, (4, 3))
    return abs(linalg.qr(a, mode="r")[:3]), abs(linalg.qr(a.T, mode="economic")[1])


@case(variants="forward tied:start:w+reverse", without="values shapes", subject="Scan", since="3.0.0")
def scan_with_each_kind_of_state(x=floats(5), past=floats(3), start=floats(), w=floats()):
    def step(earlier, item, third_last, last, state, w):
        return pt.tanh(third_last * w - last / 2 + earlier), state * pt.cos(last) + item, state * earlier * w

    states = [{"initial": past, "taps": [-3, -1]}, start, None]
    return pytensor.scan(step, [{"input": x, "taps": [-1, 0]}], states, [w], return_updates=False)


@case(variants="forward", without="values shapes", subject="BatchedDot IfElse")
def product_or_its_square(a=floats(2, 3, 4), b=floats(2, 4, 5), first=fixed(True, False)):
    product = blas.BatchedDot()(a, b)
    return ifelse(first, product, product**2)


@case(variants="reverse", without="values shapes", reference_only=True)
def range_of_floats(start=floats(low=0.1, high=0.4), step=floats(low=0.9, high=1)):
    return pt.arange(start, 3.6, step)


@case(variants="reverse", determined=np.abs, without="shapes", since="3.0.0", reference_only=True)
def eigenvalues_from_the_upper_half(a=POSITIVE_DEFINITE):
    a = a + a.T * 0.5
    return *linalg.eigh(a, lower=False), linalg.eigvalsh(2 * a, None, lower=False)


@case(variants="reverse", without="values shapes", reference_only=True)
def through_writes_into_integers(x=floats(3), y=floats(2)):
    """No slope passes through an integer, so only the last term has one."""
    whole, part = (4 * x).astype("int64"), (4 * y).astype("int64")
    writes = whole[1:].set(part), whole[:2].inc(part), whole[[2, 0]].set(part), whole[[1, 1]].inc(part)
    return sum(writes) * x * y.sum()
