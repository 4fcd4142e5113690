"""Reading with index arrays."""

import numpy as np
import pytensor
import pytensor.tensor as pt

from conformance import booleans, case, each, fixed, floats, indices

MLX_REPORT = "pymc-devs/pytensor#2387"


@case(
    quick="grad batched:i",
    variants="layouts int32 batched constant:i static uint8:i int8:i batched+int16 "
    "autodiff second forward shape",
    expect=lambda x, i: x[i],
)
def rows(x=floats(5, 3), i=indices(4, into=5)):
    return x[i]


@case(quick=True, variants="fortran grad batched constant:i float32 shape", expect=lambda x, i: x[:, i])
def columns(x=floats(3, 5), i=indices(4, into=5)):
    return x[:, i]


@case(quick=True, variants="grad batched constant:i:j shape", expect=lambda x, i, j: x[..., i, j])
def pairs_of_each_matrix(x=floats(2, 3, 5), i=indices(4, into=3), j=indices(4, into=5)):
    return x[..., i, j]


@case(
    variants="shape",
    quick="static",
    subject="AdvancedIncSubtensor",
    expect=lambda x: np.broadcast_to(np.eye(3), x.shape),
    without="short all_long",
    source=MLX_REPORT,
)
def gradient_of_batched_trace(x=floats(5, 3, 3, dtype="float32")):
    i = pt.arange(3)
    return pytensor.grad(x[..., i, i].sum(), x)


@case(quick=True, variants="grad shape", expect=lambda x, i, j: x[i, :, j])
def arrays_around_a_slice(x=floats(3, 2, 5), i=indices(4, into=3), j=indices(4, into=5)):
    return x[i, :, j]


@case(variants="grad shape", expect=lambda x, i: x[1, :, i])
def integer_apart_from_array(x=floats(3, 2, 5), i=indices(4, into=5)):
    return x[1, :, i]


@case(variants="grad batched shape", expect=lambda x, i, j: x[i[:, None], j])
def outer_product_of_indices(x=floats(4, 5), i=indices(3, into=4), j=indices(2, into=5)):
    return x[i[:, None], j]


@case(variants="grad shape", expect=lambda x, i: x[i])
def matrix_of_indices(x=floats(5, 4), i=indices(2, 3, into=5)):
    return x[i]


@case(variants="grad shape reverse", expect=lambda x, i, part: x[part, i])
def beside_a_partial_slice(
    x=floats(6, 5),
    i=indices(3, into=5),
    part=each(head=slice(2), tail=slice(1, None), reversed=slice(None, None, -2)),
):
    return x[part, i]


@case(variants="autodiff shape", expect=lambda x, i, stop: x[:stop, i])
def beside_a_run_time_slice(x=floats(6, 5), i=indices(3, into=5), stop=fixed(2, -1, 0)):
    return x[:stop, i]


@case(variants="autodiff shape", expect=lambda x, i: x[None, i, None])
def with_new_axes(x=floats(5, 3), i=indices(4, into=5)):
    return x[None, i, None]


@case(variants="grad constant:mask shape", expect=lambda x, mask: x[mask])
def row_mask(x=floats(5, 3), mask=booleans(5)):
    return x[mask]


@case(variants="constant:mask autodiff shape", expect=lambda x, mask: x[:, mask])
def matrix_mask(x=floats(2, 4, 3), mask=booleans(4, 3)):
    return x[:, mask]


@case(
    variants="constant:mask autodiff shape",
    expect=lambda x, mask, i: x[mask, i],
    without="zeros large short long all_long",
)
def mask_beside_indices(x=floats(4, 5), mask=booleans(4), i=indices(2, into=5)):
    return x[mask, i]


@case(
    variants="autodiff shape",
    expect=lambda x, i, mode: np.take(x, i, axis=1, mode=mode),
    without="empty_last",
)
def take_with_mode(x=floats(3, 5), i=fixed([0, 7, -2, 4], [-9, 5, 5, 1]), mode=each("clip", "wrap")):
    return pt.take(x, i, axis=1, mode=mode)


@case(variants="derivatives shape batched", expect=lambda x, i: np.take_along_axis(x, i, axis=1))
def take_along_axis(x=floats(3, 5), i=indices(3, 2, into=5)):
    return pt.take_along_axis(x, i, axis=1)
