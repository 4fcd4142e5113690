"""One case for each planted fault, with sound ones between them."""

import pytensor.tensor as pt
from pytensor.raise_op import Assert

from conformance import case, each, fixed, floats


@case(without="values shapes")
def of(
    x=floats(3),
    f=each(
        *("sin", "cos", "tan", "sinh", "cosh", "tanh", "arctan", "arcsinh"),
        *("exp2", "abs", "expm1", "erf", "erfc", "floor", "exp"),
    ),
):
    return getattr(pt, f)(x)


@case(without="shapes")
def wrong_on_nan(x=floats(6)):
    return pt.ceil(x)


@case(raises={"negative": {"x": -1.0}})
def checked(x=fixed(1.0)):
    return Assert("negative")(x, x > 0)


@case(since="99")
def from_the_future(x=fixed(1.0)):
    return -x


@case
def without_a_right_answer(x=fixed([1.0]), i=fixed(3)):
    return x[i]
