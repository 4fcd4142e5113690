"""The loop around a scalar Op: broadcasting, ranks and layouts."""

import numpy as np
import pytensor
import pytensor.tensor as pt

from conformance import case, each, fixed, floats


@case(variants="layouts reverse batched:y static constant:z", expect=lambda x, y, z: x * y - z)
def three_ranks(x=floats(2, 1, 4), y=floats(3, 1), z=floats()):
    return x * y - z


@case(variants="layouts autodiff", expect=lambda x, y: x - y.T)
def against_a_transpose(x=floats(3, 4), y=floats(4, 3)):
    return x - y.T


@case(
    variants="reverse",
    quick=True,
    raises={"length_one": {"y": [1.5]}, "other_length": {"y": [1.5, 2.5]}},
    without="values shapes",
)
def undeclared_broadcast(x=floats(4), y=floats(4)):
    return x + y


# Some backends hold a scalar as a Python number, which takes other paths than an array.
@case(variants="float32 int8", cross=True, without="extreme")
def of_scalars(
    x=floats(),
    y=floats(low=1),
    op=each(
        add=pt.add,
        sub=pt.sub,
        mul=pt.mul,
        div=pt.true_div,
        floor_div=pt.floor_div,
        mod=pt.mod,
        maximum=pt.maximum,
        lt=pt.lt,
    ),
):
    return op(x, y)


@case(expect=lambda x, y, op: getattr(np, op)(x, y))
def of_boolean_scalars(x=fixed(True, False), y=fixed(True, True), op=each("add", "multiply")):
    return x + y if op == "add" else x * y


@case(variants="float32", cross=True, without="extreme")
def of_one_scalar(
    x=floats(), op=each("exp", "abs", "neg", "sign", "sigmoid", "softplus", "floor", "isnan", "erf")
):
    return getattr(pt, op)(x)


@case(variants="float32 int8 autodiff", expect=lambda x, c: x * np.array(c, "float64") + 1, without="extreme")
def with_a_constant(x=floats(6), c=each(0.1, -np.inf, np.nan)):
    return x * np.array(c, "float64") + 1


@case(
    variants="layouts autodiff tied:x:y+reverse",
    expect=lambda x, y: (x * y + x, x * y - y, x * y > 0),
    without="extreme",
)
def several_outputs(x=floats(3, 4), y=floats(3, 4)):
    return x * y + x, x * y - y, x * y > 0


@case(
    since="3.0.0",
    expect=lambda x, y, u, v, op: {"add": u + v, "sub": u - v, "mul": u * y + x * v}[op],
    without="values shapes",
)
def pushforward_in_two_operands(
    x=floats(3), y=floats(3), u=floats(3), v=floats(3), op=each("add", "sub", "mul")
):
    return pytensor.gradient.pushforward(getattr(pt, op)(x, y), [x, y], [u, v])


@case(variants="float32", without="shapes")
def chosen_from_constants_that_are_not_finite(x=floats(4)):
    def constant(*values):
        return np.array(values, x.dtype)

    return (
        pt.switch(x > 0, x, constant(np.nan)),
        pt.switch(x < 1, constant(-np.inf), pt.switch(x > 2, constant(np.inf), x)),
        pt.maximum(x, constant(np.nan, -np.inf, np.inf, 0)),
    )
