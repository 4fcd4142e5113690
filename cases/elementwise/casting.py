"""Casts, and the parts of complex numbers."""

import numpy as np
import pytensor.tensor as pt

from conformance import booleans, case, each, floats, integers


def cast(x, to):
    return x.astype(to)


@case(variants="grad forward", expect=cast)
def from_float(x=floats(18), to=each("float32", "bool", "complex128")):
    return x.astype(to)


# Out of range, and for NaN, C leaves the integer undefined.
@case(variants="float32", expect=cast, without="nan")
def float_to_integer(x=floats(18, low=-120, high=120), to=each("int64", "int8", "int32")):
    return x.astype(to)


@case(expect=cast, without="nan")
def float_to_unsigned(x=floats(18, low=0, high=250), to=each("uint8", "uint64")):
    return x.astype(to)


@case(expect=cast)
def from_integer(x=integers(18), to=each("int8", "uint8", "int32", "uint64", "float32", "float64", "bool")):
    return x.astype(to)


@case(expect=cast)
def from_unsigned(x=integers(18, dtype="uint64"), to=each("int64", "uint16", "float64")):
    return x.astype(to)


@case(expect=cast)
def from_bool(x=booleans(6), to=each("int8", "float32")):
    return x.astype(to)


@case(variants="grad", expect=cast)
def widening(x=floats(18, dtype="float32"), to=each("float64")):
    return x.astype(to)


@case(expect=cast, without="nan")
def of_a_scalar(x=floats(low=-100, high=100), to=each("int16", "float32", "bool")):
    return x.astype(to)


@case(
    expect=lambda x: x.astype("float32").astype("float64") - x,
    stable=True,
    without="infinite",
)
def rounding_error_of_float32(x=floats(18)):
    return x.astype("float32").astype("float64") - x


@case(variants="complex64", expect=lambda z, part: getattr(np, part)(z), cross=True)
def complex_parts(z=floats(8, dtype="complex128"), part=each("real", "imag", "conj", "angle")):
    return getattr(pt, part)(z)


@case(variants="float32", expect=lambda x, y: x + 1j * y, without="nan infinite")
def complex_from_parts(x=floats(8), y=floats(8)):
    return pt.complex(x, y)


@case(expect=lambda z, op: getattr(np, op)(z))
def complex_functions(z=floats(8, dtype="complex128"), op=each("exp", "log", "sqrt", "tanh")):
    return getattr(pt, op)(z)


WIDTHS = ("int8", "uint8", "int16", "uint16", "int32", "uint32")


@case(variants="uint8 int16 uint32", without="shapes", reference_only=True)
def through_another_integer(x=integers(12)):
    """A rewrite drops the cast in between where it takes that to lose nothing."""
    return [x.astype(between).astype("int64") for between in WIDTHS]
