"""Reading and writing with integers and slices."""

import numpy as np
import pytensor.tensor as pt

from conformance import case, each, fixed, floats

PLACES = each(
    stepped=np.s_[1::2, :-1],
    row=np.s_[-2],
    column=np.s_[:, 1],
    element=np.s_[2, -1],
    backwards=np.s_[::-1, 3:0:-2],
    beyond_the_ends=np.s_[-9:2, 1:99],
    nothing=np.s_[3:1],
)


def after_set(x, place, y):
    x[place] = y
    return x


@case(variants="layouts derivatives batched int8 static shape", expect=lambda x, place: x[place])
def read(x=floats(5, 4), place=PLACES):
    return x[place]


@case(variants="autodiff shape", expect=lambda x: x[None, ..., ::-1, None])
def read_with_new_axes(x=floats(3, 4, 2)):
    return x[None, ..., ::-1, None]


@case(variants="grad uint8:i batched:i shape", expect=lambda x, i: x[:, i], without="short")
def read_run_time_integer(x=floats(3, 5), i=fixed(2, 0, 4)):
    return x[:, i]


@case(variants="autodiff shape", expect=lambda x, i: x[i], without="short")
def read_negative_run_time_integer(x=floats(5, 3), i=fixed(-1, -5)):
    return x[i]


@case(variants="grad constant:start:stop:step shape", expect=lambda x, start, stop, step: x[start:stop:step])
def read_run_time_slice(
    x=floats(7), start=fixed(1, -1, 5, -20), stop=fixed(6, 0, 2, 20), step=fixed(2, -2, 1, 3)
):
    return x[start:stop:step]


@case(
    variants="layouts derivatives batched int16 float32:y constant:y",
    expect=lambda x, y, place: after_set(x, place, y),
)
def set_to_scalar(x=floats(5, 4), y=floats(), place=PLACES):
    return x[place].set(y)


@case(variants="grad uint8 bool constant:y", expect=lambda x, y, place: after_set(x, place, x[place] + y))
def inc_by_scalar(x=floats(5, 4), y=floats(), place=PLACES):
    return x[place].inc(y)


@case(
    quick=True,
    variants="grad batched:y",
    expect=lambda x, y: after_set(x, np.s_[1, ::-2], y),
    without="short long all_long",
)
def set_integer_and_slice(x=floats(3, 5, 4), y=floats(3, 4)):
    return x[1, ::-2].set(y)


@case(
    quick=True,
    variants="grad",
    expect=lambda x, y, i: after_set(x, np.s_[1:, i], x[1:, i] + y),
    without="short long all_long",
)
def inc_slice_and_run_time_integer(x=floats(4, 5), y=floats(3), i=fixed(2, -1)):
    return x[1:, i].inc(y)


@case(quick=True, variants="grad", expect=lambda x, y, stop: after_set(x, np.s_[:stop], y))
def set_run_time_slice(x=floats(5, 3), y=floats(3), stop=fixed(2, -1, 0)):
    return x[:stop].set(y)


@case(variants="autodiff", expect=lambda x: np.concatenate([x[:1], x[:-1]]))
def set_from_overlapping_view(x=floats(6)):
    doubled = x * 2
    return doubled[1:].set(doubled[:-1]) / 2


@case(variants="grad", expect=lambda x, axis: np.flip(x, axis))
def flip(x=floats(3, 4), axis=each(None, -1)):
    return pt.flip(x, axis)


@case(variants="reverse", expect=lambda x: x * [[2.0], [3.0]], without="values shapes")
def constant_reversed_along_an_axis_of_one(x=floats(2, 3)):
    """Folded, it has a negative stride, and NumPy still calls it contiguous."""
    return x * pt.constant(np.array([[2.0], [3.0]])[:, ::-1])


# Where run-time scalars can stand: each is a function of two of them.
RUN_TIME_PLACES = each(
    row=lambda i, j: np.s_[i],
    column=lambda i, j: np.s_[:, i],
    element=lambda i, j: np.s_[i, j],
    row_from=lambda i, j: np.s_[i, j:],
    beside_a_list=lambda i, j: np.s_[i, [0, 2]],
)


@case(expect=lambda x, i, j, place: x[place(i, j)], variants="reverse", without="values shapes")
def read_at_run_time_scalars(x=floats(5, 4), i=fixed(2, -1), j=fixed(1, -3), place=RUN_TIME_PLACES):
    return x[place(i, j)]


@case(
    expect=lambda x, y, i, j, place: after_set(x, place(i, j), y), variants="reverse", without="values shapes"
)
def set_at_run_time_scalars(
    x=floats(5, 4), y=floats(), i=fixed(2, -1), j=fixed(1, -3), place=RUN_TIME_PLACES
):
    return x[place(i, j)].set(y)


@case(
    expect=lambda x, y, i, j, place: after_set(x, place(i, j), x[place(i, j)] + y),
    variants="reverse",
    without="values shapes",
)
def inc_at_run_time_scalars(
    x=floats(5, 4), y=floats(), i=fixed(2, -1), j=fixed(1, -3), place=RUN_TIME_PLACES
):
    return x[place(i, j)].inc(y)
