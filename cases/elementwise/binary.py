"""Arithmetic, comparisons and bit operations of two or more arguments."""

import functools

import numpy as np
import pytensor.tensor as pt

from conformance import booleans, case, each, fixed, floats, integers, positive

MIXED = "float32 int8 uint8 int64 int8:x+uint8:y float32:x+int32:y"
COMPARED = "int8:x+uint8:y float32:x int64 bool"
DIVISORS = fixed([3, -2, 5, 7, -4, 2, -7, 4, 9, -3, 2, 6], [1] * 12)


def binary(name, expect, variants, operand=floats(24), **options):
    variants = variants.replace("derivatives", "derivatives tied:x:y+reverse")

    @case(name=name, expect=expect, variants=variants, **options)
    def graph(x=operand, y=operand):
        return getattr(pt, name)(x, y)

    return graph


def compared(name, expect):
    return binary(name, expect, COMPARED, samples={"equal": {"x": [1, 0, 3], "y": [1, 0, 2]}})


CASES = [
    binary("add", np.add, f"{MIXED} int8:x+uint64:y bool complex128 strided derivatives"),
    binary(
        "sub",
        np.subtract,
        f"{MIXED} derivatives",
        samples={"close": {"x": [1 + 1e-10, 1e9 + 1], "y": [1, 1e9]}},
    ),
    binary("mul", np.multiply, f"{MIXED} bool complex128 derivatives"),
    binary("true_div", np.true_divide, f"{MIXED} derivatives"),
    binary("maximum", np.maximum, f"{MIXED} bool derivatives"),
    binary("minimum", np.minimum, f"{MIXED} bool derivatives"),
    binary("arctan2", np.arctan2, "float32 int8 derivatives"),
    binary("logaddexp", np.logaddexp, "float32 derivatives"),
    binary("isclose", np.isclose, ""),
    compared("lt", np.less),
    compared("le", np.less_equal),
    compared("gt", np.greater),
    compared("ge", np.greater_equal),
    compared("eq", np.equal),
    compared("neq", np.not_equal),
    *(
        binary(f"bitwise_{name}", getattr(np, f"bitwise_{name}"), "bool uint8 int8:x", integers(24))
        for name in ("and", "or", "xor")
    ),
]


@case(variants="bool uint8", expect=np.invert)
def invert(x=integers(12)):
    return ~x


@case(
    variants="float32 constant:y autodiff tied:x:y+reverse",
    cross=True,
    expect=lambda x, y, op: getattr(np, op)(x, y),
    samples={
        "inexact_quotient": {"x": [1.0, 6.0, 7.5], "y": [0.1, 0.2, 2.0]},
        "by_zero": {"x": [1.0, 0, -2], "y": [0.0, 0, 0]},
    },
    without="zeros",
)
def division_of_floats(x=floats(24), y=floats(24), op=each("floor_divide", "mod")):
    return x // y if op == "floor_divide" else x % y


# Never by zero or -1: C leaves both undefined.
@case(
    variants="int8:x:y int32:x float64:x constant:y",
    cross=True,
    expect=lambda x, y, op: getattr(np, op)(x, y),
    without="shapes",
)
def division_of_integers(x=integers(12), y=DIVISORS, op=each("floor_divide", "mod")):
    return x // y if op == "floor_divide" else x % y


@case(variants="uint64", expect=lambda x, y: np.divmod(x, y))
def division_of_unsigned(x=integers(12, dtype="uint8"), y=integers(12, dtype="uint8", low=1)):
    return x // y, x % y


@case(
    variants="float32 int8:y int32:x derivatives",
    expect=np.power,
    without="extreme",
    samples={"negative_base": {"x": [-2, -2, -8], "y": [3, 2, 0.5]}},
)
def power(x=positive(24), y=floats(24)):
    return x**y


@case(variants="autodiff", expect=lambda x, y: x**2.5 + y)
def fused_power_with_constant_exponent(x=floats(24), y=positive(24)):
    """A compiler that sees the exponent may turn the power into a square root and products."""
    return x**2.5 + y


@case(variants="autodiff", expect=lambda x, n: x ** n.astype("float64"), without="values short")
def power_with_exponent_cast_to_float(x=positive(12), n=integers(12, low=-3, high=3, dtype="int8")):
    """A compiler may see through the cast, and call its own routine for whole exponents."""
    return x ** n.astype("float64")


@case(variants="int8 uint8 float64:x", expect=np.power, without="extreme large")
def power_of_integers(x=integers(12, low=-3, high=3), y=integers(12, low=0, high=4)):
    return x**y


@case(variants="int64:n float32:x autodiff", expect=lambda x, n: x ** float(n), without="extreme")
def scalar_power_of_small_integer(x=floats(), n=fixed(3, -2, 0, dtype="int8")):
    return x**n


@case(
    variants="bool int8 uint8 float32:y int8:x+bool:z grad constant:z",
    cross=True,
    expect=lambda x, y, z, op: functools.reduce({"add": np.add, "mul": np.multiply}[op], (x, y, z, x)),
    without="extreme",
)
def variadic(x=floats(3, 4), y=floats(4), z=floats(3, 1), op=each("add", "mul")):
    return getattr(pt, op)(x, y, z, x)


@case(
    expect=lambda a, b, c: a | b | c,
    subject="Add",
    samples={"all_three": {"a": [True], "b": [True], "c": [True]}},
)
def sum_of_three_masks(a=booleans(8), b=booleans(8), c=booleans(8)):
    return pt.add(a, b, c)


@case(variants="derivatives float32:x int8 float64:c int8:c constant:y batched:c", expect=np.where)
def switch(c=booleans(3, 4), x=floats(3, 4), y=floats(4)):
    return pt.switch(c, x, y)


@case(variants="derivatives float32 int8 constant:low", expect=np.clip, without="nan")
def clip(x=floats(18), low=floats(high=-0.5), high=floats(18, low=0.5)):
    return pt.clip(x, low, high)


@case(
    variants="autodiff tied:x:low+reverse",
    expect=lambda x, low, high: np.where(x < low, low, np.where(x > high, high, x)),
)
def clip_with_any_bounds(x=floats(18), low=floats(18), high=floats(18)):
    return pt.clip(x, low, high)


@case(
    variants="int8:y autodiff second forward",
    expect=lambda x, y: np.broadcast_arrays(x, y)[1],
    subject="Second",
)
def second(x=floats(3, 1), y=floats(4)):
    return pt.second(x, y)
