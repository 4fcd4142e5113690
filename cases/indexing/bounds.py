"""Indexing that must raise. Each is undefined behaviour in a backend that does not check."""

import pytensor.tensor as pt

from conformance import booleans, case, each, fixed, floats, indices

ONLY_THE_ERROR = "values shapes negative repeated"


@case(raises={"past_the_end": {"i": 5}}, without=ONLY_THE_ERROR)
def read_integer(x=floats(5), i=fixed(1)):
    return x[i]


@case(quick=True, raises={"past_the_end": {"i": [0, 5, 1]}}, without=ONLY_THE_ERROR)
def read_array(x=floats(5), i=indices(3, into=5)):
    return x[i]


@case(raises={"past_the_end": {"i": [0, 5, 1]}}, without=ONLY_THE_ERROR)
def inc_array(x=floats(5), y=floats(3), i=indices(3, into=5)):
    return x[i].inc(y)


@case(raises={"one_row": {"y": [[1.5, 2.5]]}}, without=ONLY_THE_ERROR)
def write_rows_from_undeclared_broadcast(
    x=floats(5, 2), y=floats(3, 2), i=indices(3, into=5, unique=True), mode=each("set", "inc")
):
    return getattr(x[i], mode)(y)


@case(raises={"too_short": {"y": [1.5, 2.5]}}, without=ONLY_THE_ERROR)
def set_slice_from_other_length(x=floats(5), y=floats(3)):
    return x[:3].set(y)


@case(raises={"too_short": {"mask": [True, False, True]}}, without=ONLY_THE_ERROR)
def mask_of_other_length(x=floats(5), mask=booleans(5)):
    return x[mask]


@case(raises={"past_the_end": {"i": [1, 12]}})
def unravel_index(i=fixed([1, 11])):
    return pt.unravel_index(i, (3, 4))


@case(raises={"past_the_end": {"i": [1, 3]}})
def ravel_multi_index(i=fixed([1, 2])):
    return pt.ravel_multi_index((i, i), (3, 4))
