"""The gradient of each sparse Op. Its operands come from full arrays, for finite differences to move."""

import numpy as np
import pytensor.sparse as ps
import pytensor.tensor as pt

from conformance import case, each, floats

FULL = floats(4, 4, low=0.5)
ROWS, COLUMNS = np.array([3, 0, 2]), np.array([1, 1, 3])


def with_doubled_values(a):
    data, *structure = ps.csm_properties(a)
    return ps.CSM(a.format)(2 * data, *structure)


@case(variants="reverse tied:x:y+reverse", without="values shapes", reference_only=True)
def through(
    x=FULL,
    y=FULL,
    op=each(
        properties=lambda a, b, y: [with_doubled_values(a)],
        cast=lambda a, b, y: [ps.cast(a, "float64")],
        stacks=lambda a, b, y: [ps.hstack([a, b], "csr"), ps.vstack([b, a], "csc")],
        pairs=lambda a, b, y: [ps.get_item_2lists(a, ROWS, COLUMNS), ps.get_item_list(b, ROWS)],
        sums=lambda a, b, y: [ps.sp_sum(a, axis, sparse_grad=True) for axis in (None, 0, 1)],
        arithmetic=lambda a, b, y: [ps.add_s_s_data(a, a * b), ps.structured_add_s_v(a, y[0]), a + b],
        difference=lambda a, b, y: [a - b],
        scaled=lambda a, b, y: [ps.row_scale(b, y[0]), ps.col_scale(b, y[1]), ps.diag(b), ps.remove0(a).T],
        true_dot=lambda a, b, y: [ps.true_dot(a, y), ps.true_dot(a, b)],
        dot=lambda a, b, y: [ps.dot(y[0], a), ps.dot(a, y[1]), ps.dot(y, b)],
        sparse_product=lambda a, b, y: [ps.structured_dot(a, b)],
        sampling_dot=lambda a, b, y: [ps.sampling_dot(y, a.toarray(), ps.csr_from_dense(pt.tri(4)))],
        placed_rows=lambda a, b, y: [ps.construct_sparse_from_list(y, a.toarray()[:3], ROWS)],
    ),
):
    return op(ps.csr_from_dense(x), ps.csc_from_dense(y), y)
