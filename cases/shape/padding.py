"""Pad, in every mode."""

import numpy as np
import pytensor.tensor as pt

from conformance import case, each, fixed, floats

WIDTHS = ((1, 2), (3, 0))
FINITE = "short extreme nan infinite"


@case(
    variants="reverse static int32 autodiff second",
    expect=lambda x, mode: np.pad(x, WIDTHS, mode),
    without=FINITE,
)
def pad(
    x=floats(3, 4),
    mode=each("edge", "constant", "wrap", "symmetric", "reflect", "mean", "maximum", "minimum"),
):
    return pt.pad(x, WIDTHS, mode)


@case(variants="autodiff reverse", expect=lambda x, mode: np.pad(x, (7, 5), mode), without=FINITE)
def wider_than_the_array(x=floats(3), mode=each("wrap", "symmetric", "reflect")):
    return pt.pad(x, (7, 5), mode)


@case(
    variants="reverse int16:x", expect=lambda x, c: np.pad(x, 2, constant_values=c), without="short all_long"
)
def with_values(x=floats(3, 4), c=floats(2)):
    return pt.pad(x, 2, constant_values=c)


@case(
    variants="autodiff forward",
    expect=lambda x: np.pad(x, (2, 3), "linear_ramp", end_values=(1.5, -2)),
    without=FINITE,
)
def linear_ramp(x=floats(4)):
    return pt.pad(x, (2, 3), "linear_ramp", end_values=(1.5, -2))


@case(
    variants="batched autodiff reverse",
    expect=lambda x, mode: np.pad(x, 2, mode, stat_length=(2, 3)),
    without=FINITE,
)
def with_stat_length(x=floats(6), mode=each("mean", "maximum")):
    return pt.pad(x, 2, mode, stat_length=(2, 3))


@case(variants="autodiff", expect=np.pad, without="short")
def run_time_width(x=floats(3, 4), width=fixed(2, 0)):
    return pt.pad(x, width)
