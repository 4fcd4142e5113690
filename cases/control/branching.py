"""IfElse, assertions, and Ops that wrap a graph or a function."""

import numpy as np
import pytensor
import pytensor.scalar as ps
import pytensor.tensor as pt
from pytensor import ifelse
from pytensor.compile.builders import OpFromGraph
from pytensor.raise_op import Assert, CheckAndRaise
from pytensor.scalar.loop import ScalarLoop
from pytensor.tensor.elemwise import Elemwise

from conformance import case, each, fixed, floats, integers, positive

FLAG = fixed(True, False)


@case(
    variants="grad int8 int32:flag float64:flag shape batched tied:x:y+reverse",
    expect=lambda flag, x, y: x if flag else y,
)
def either(flag=FLAG, x=floats(3, 4), y=floats(3, 4)):
    return ifelse(flag, x, y)


@case(variants="reverse", expect=lambda flag, x, y: x if flag else y, samples={"length_one": {"x": [7.0]}})
def branches_of_different_length(flag=FLAG, x=floats(2), y=floats(5)):
    return ifelse(flag, x, y)


@case(variants="reverse", expect=lambda flag, x, y: (x, y.sum()) if flag else (y, x.sum()), subject="IfElse")
def several_outputs(flag=FLAG, x=floats(4), y=floats(4)):
    return ifelse(flag, (x, y.sum()), (y, x.sum()))


@case(variants="reverse batched", expect=lambda flag, x, y: np.exp(x if flag else y))
def in_place_work_on_a_branch(flag=FLAG, x=floats(4), y=floats(4)):
    return pt.exp(ifelse(flag, x, y))


@case(
    variants="grad",
    expect=lambda x: np.exp(x) if x > 0 else -x * x,
    samples={"below": {"x": -2.0}, "above": {"x": 2.0}},
    without="nan",
    subject="IfElse",
)
def computed_condition(x=floats()):
    return ifelse(x > 0, pt.exp(x), -x * x)


@case(
    variants="shape reverse batched",
    expect=lambda x, check: x,
    raises={"violated": {"x": [1.0, -2.0]}},
    without="values",
    subject="Assert CheckAndRaise",
)
def checked(
    x=positive(3), check=each(assertion=Assert("negative"), value_error=CheckAndRaise(ValueError, "negative"))
):
    return check(x, (x >= 0).all())


@case(variants="reverse", raises={"second_violated": {"x": 9.0}}, without="values", subject="Assert")
def two_conditions(x=floats(low=1, high=5)):
    return Assert("out of range")(x, x > 0, x < 6) * 2


@case(
    variants="grad batched float32 reverse tied:x:y+reverse",
    expect=lambda x, y, inline: (x * y + 1, np.sin(x).sum()),
    without="extreme",
)
def op_from_graph(x=floats(4), y=floats(4), inline=each(False, True)):
    a, b = x.type(), y.type()
    return OpFromGraph([a, b], [a * b + 1, pt.sin(a).sum()], inline=inline)(x, y)


@case(variants="shape reverse", expect=lambda x: np.exp(x) + x, subject="OpFromGraph")
def op_from_graph_returning_its_input(x=floats(4)):
    a = x.type()
    return pt.exp(OpFromGraph([a], [a])(x)) + x


@case(variants="reverse", expect=lambda x: ((x * 2 - 1) * 2 - 1) * x, subject="OpFromGraph")
def nested_op_from_graph(x=floats(4)):
    a, b = x.type(), x.type()
    inner = OpFromGraph([a], [a * 2 - 1])
    return OpFromGraph([b], [inner(inner(b)) * b])(x)


@case(
    variants="layouts reverse batched",
    expect=lambda x, y: (x * y).sum(-1)[..., None] - x,
    without="extreme infinite",
    subject="Blockwise OpFromGraph",
)
def blockwise_with_broadcast(x=floats(2, 1, 4), y=floats(3, 4)):
    a, b = pt.dvector(), pt.dvector()
    return pt.blockwise.Blockwise(OpFromGraph([a, b], [(a * b).sum() - a]), signature="(n),(n)->(n)")(x, y)


@case(
    variants="reverse",
    raises={"length_one": {"b": np.ones((1, 3))}},
    without="values shapes",
    subject="Blockwise",
)
def blockwise_undeclared_broadcast(a=floats(2, 5), b=floats(2, 3)):
    return pt.signal.convolve1d(a, b)


@case(variants="constant:n", expect=lambda x, c, n: x * c**n, without="extreme large")
def scalar_loop(x=floats(5), c=floats(5), n=integers(5, low=0, high=4)):
    state, factor = ps.float64(), ps.float64()
    return Elemwise(ScalarLoop([state], [state * factor], constant=[factor]))(n, x, c)


@case(without="values")
def scalar_loop_that_stops(x=floats(5, low=0.5), n=fixed(6, 1)):
    state = ps.float64()
    return Elemwise(ScalarLoop([state], [state * 2], until=state * 2 > 10))(n, x)


@case(variants="float32", expect=lambda x, y: (x * y + x, x - y), without="extreme")
def composite(x=floats(3, 4), y=floats(4)):
    a, b = ps.get_scalar_type(x.dtype)(), ps.get_scalar_type(y.dtype)()
    return Elemwise(ps.Composite([a, b], [a * b + a, a - b]))(x, y)


def reverse(x):
    return x[::-1].copy()


@case(variants="batched", expect=lambda x: 2 * x[::-1])
def python_function(x=floats(4)):
    return 2 * pytensor.compile.ops.FromFunctionOp(reverse, [x.type], [x.type], None)(x)


@case(variants="reverse batched", expect=lambda x: 2 * x, without="values shapes")
def printed(x=floats(3)):
    return 2 * pytensor.printing.Print("x")(x)


@case(variants="shape batched", expect=lambda x, marker: 2 * x)
def gradient_markers(
    x=floats(4),
    marker=each(
        zero=pytensor.gradient.zero_grad,
        disconnected=pytensor.gradient.disconnected_grad,
        undefined=pytensor.gradient.undefined_grad,
        clip=lambda x: pytensor.gradient.grad_clip(x, -1, 1),
        scale=lambda x: pytensor.gradient.grad_scale(x, 3),
        view=pytensor.compile.ops.view_op,
    ),
):
    return 2 * marker(x)


@case(
    variants="shape batched",
    expect=lambda x: np.clip(2 * x, -1, 1) + 6 * x,
    subject="GradClip GradScale",
    without="nan infinite",
)
def marked_gradient(x=floats(6)):
    cost = pt.sqr(pytensor.gradient.grad_clip(x, -1, 1)) + pt.sqr(pytensor.gradient.grad_scale(x, 3))
    return pytensor.grad(cost.sum(), x)


@case(variants="reverse tied:x:y+reverse", without="nan infinite extreme large", subject="IfElse")
def one_condition_twice(flag=FLAG, x=floats(4), y=floats(4)):
    nested = ifelse(flag, ifelse(flag, x, y), ifelse(flag, 2 * x, pt.exp(y)))
    return nested, ifelse(flag, pt.sin(x), y) * ifelse(flag, pt.cos(y), x)
