"""Indices into indexed arrays, with every sign of every bound: rewrites have a rule for each."""

import itertools

import numpy as np
import pytensor.tensor as pt

from conformance import case, each, fixed, floats, indices

# Constant indices hold for one length only.
AS_GIVEN = "values shapes"
SHORTER = {f"of_{n}": {"x": np.arange(1.0, n + 1)} for n in (0, 1, 3, 5)}


def slices(step):
    return [slice(start, stop, step) for start, stop in itertools.product((None, 2, -4), (None, 0, 5, -2))]


@case(samples=SHORTER, without=AS_GIVEN, reference_only=True)
def slice_of_a_slice(x=floats(9), first=each(None, -1), second=each(None, -1)):
    return [x[a][b] for a in slices(first) for b in slices(second)]


@case(variants="reverse", without=AS_GIVEN, reference_only=True)
def stepped_slice_of_a_declared_length(x=floats(17), first=each(2, -2)):
    x = pt.specify_shape(x, 17)
    inner = [slice(start, stop, first) for start, stop in ((None, None), (2, -3), (-3, 1))]
    outer = np.s_[1::2, :-2:3, ::-2, -2:1:-1, 4:0:-2, 3:1]
    return [x[a][b] for a in inner for b in outer]


ELEMENTS = [np.s_[2:], np.s_[-5:], np.s_[:5], np.s_[:-2], np.s_[-20:20], np.s_[1:20]]
ELEMENTS += [np.s_[::-1], np.s_[5::-1], np.s_[20:2:-1], np.s_[-2:-7:-1], np.s_[:-20:-1]]


@case(variants="reverse", without=AS_GIVEN, reference_only=True)
def element_of_a_slice(x=floats(9)):
    return [x[part][n] for part in ELEMENTS for n in (0, 2, -1, -3)]


@case(variants="reverse", without=AS_GIVEN, reference_only=True)
def element_of_a_stepped_slice(x=floats(11)):
    x = pt.specify_shape(x, 11)
    return [x[part][n] for part in np.s_[1::3, -9:9:2, ::-3, 9:1:-2] for n in (0, 2, -1, -3)]


@case(variants="reverse", without=AS_GIVEN, reference_only=True)
def run_time_element_of_a_slice(
    x=floats(9), start=fixed(1, -7, 2, -20), stop=fixed(6, -2, 20, 5), n=fixed(2, -1, -3, 0)
):
    return x[start:][n], x[:stop][n], x[stop::-1][n], x[:start:-1][n], x[stop:start:-1][n]


@case(variants="reverse", without=AS_GIVEN, reference_only=True)
def increment_at_a_range(x=floats(4), y=floats(), low=fixed(-3, -1, -4), high=fixed(3, 2, 1)):
    """A range that passes zero may name a position twice, and a write then keeps one of its values."""
    bounds = (low, 0), (low, 3), (-2, high), (-1, low, -1), (high, 0, -1), (high, -4, -1), (1, low, -1)
    ranges = [pt.arange(*three) for three in bounds]
    return [x[at].set(y + x[at]) for at in ranges]


@case(variants="reverse", without=AS_GIVEN, reference_only=True)
def few_of_many(a=floats(5, 3), b=floats(3, 4), stack=floats(4, 3, 3), i=indices(2, into=4)):
    """An index that is known to pick fewer elements moves ahead of the work."""
    a, b, i = pt.specify_shape(a, (5, 3)), pt.specify_shape(b, (3, 4)), pt.specify_shape(i, 2)
    return (
        (a @ b)[:, i],
        (2 * a @ b)[i, i[::-1]],
        (a @ (b + 1))[i[:, None], i],
        pt.exp(a)[i.reshape((2, 1))],
        pt.linalg.inv(stack + 9 * np.eye(3))[1:, 0, ::-1],
        pt.linalg.inv(stack - 9 * np.eye(3))[2, 1:],
    )


@case(variants="reverse", without=AS_GIVEN, reference_only=True)
def part_of_what_was_assembled(v=floats(4), rows=floats(2, 4), s=floats(), t=floats()):
    stacked = pt.stack([s, t, s * t])
    return (
        stacked[np.array([2, 0])],
        stacked[np.array([-2])],
        stacked[np.array([True, False, True])],
        stacked[2:1],
        pt.diagonal(pt.diag(v, 1), -2),
        pt.diagonal(pt.diag(v, -2), 0),
        pt.diagonal(pt.basic.alloc_diag(rows, 1, 1, 2), 2, 1, 2),
        pt.alloc(v, 3, 4)[None, None],
    )


@case(variants="reverse", without=AS_GIVEN, reference_only=True)
def product_at_a_matrix_of_indices(a=floats(5, 3), b=floats(3, 7), i=indices(3, 1, into=5)):
    a, b, i = pt.specify_shape(a, (5, 3)), pt.specify_shape(b, (3, 7)), pt.specify_shape(i, (3, 1))
    return (a @ b)[:, i], (2 * a @ b)[i]


@case(without=AS_GIVEN, reference_only=True)
def up_to_the_length_of_another(x=floats(5, 6), v=floats(3), w=floats(4)):
    """Only an array's own length, on that axis, makes a bound useless."""
    return w[: v.shape.squeeze()], w[: v.shape[0]], x[:, : x.shape[0]], x[: v.size, : w.size]
