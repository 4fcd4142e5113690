"""Loops that rewrites shorten, merge or empty, in the forms that each of their rules looks for."""

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.scan.utils import until

from conformance import case, each, fixed, floats


def of_loops(function=None, **options):
    return case(
        function, without="values shapes", subject="Scan", since="2.36.0", reference_only=True, **options
    )


def scan(step, **options):
    return pytensor.scan(step, return_updates=False, **options)


def each_kind_of_result(past, start, steps):
    def step(oldest, newest, state):
        return oldest / 2 - newest, state + newest, state * oldest

    return scan(step, outputs_info=[{"initial": past, "taps": [-2, -1]}, start, None], n_steps=steps)


READS = each(
    before_the_last=(-2, -3, -2),
    early=(1, 3, 2),
    between=np.s_[2:5, 3:7, 4],
    from_a_step_on=np.s_[3:, 5, 2:],
    up_to_a_step=np.s_[:3, 1:4, :2],
)


@of_loops(variants="constant:n", cross=True)
def some_steps_of_each_result(past=floats(2), start=floats(), n=fixed(7, 8), reads=READS):
    return [rows[part] for rows, part in zip(each_kind_of_result(past, start, n), reads, strict=True)]


@of_loops(variants="reverse")
def step_chosen_at_run_time(past=floats(2), start=floats(), at=fixed(2, 0, 5, -1, -4)):
    """The loop ends at that step, and the index then counts from its new end."""
    buffers = [rows.owner.inputs[0] for rows in each_kind_of_result(past, start, 6)[:2]]
    return [rows[at] for rows in (*buffers, each_kind_of_result(past, 2 * start, 6)[2])]


@of_loops(variants="reverse")
def states_that_only_follow_a_sequence(x=floats(5), past=floats(2), start=floats()):
    def step(item, oldest, newest, state):
        return pt.exp(item), pt.sin(item), oldest * state - newest

    return scan(step, sequences=[x], outputs_info=[{"initial": past, "taps": [-2, -1]}, start, None])


@of_loops(variants="reverse")
def repeated_constants_and_taps(past=floats(2), w=floats()):
    def step(a_oldest, a_newest, b_oldest, b_newest, w, again):
        return a_oldest * w - a_newest, b_oldest * again - b_newest

    taps = {"initial": past, "taps": [-2, -1]}
    return scan(step, outputs_info=[taps, dict(taps)], non_sequences=[pt.sin(w), pt.sin(w)], n_steps=4)


@of_loops(variants="reverse")
def loops_that_stop_by_a_sequence(x=floats(6), start=floats(), limit=fixed(3.5, 9.0), same=each(True, False)):
    """They have the same first results. They may merge only if they also stop at the same step."""
    steps = pt.arange(6, dtype="float64")

    def stopping(decay, stops):
        def step(count, item, state, limit):
            return [decay * state + item, item * 2], until(stops(count, limit))

        return scan(step, sequences=[steps, x], outputs_info=[start, None], non_sequences=[limit])

    return *stopping(0.5, pt.gt), *stopping(0.25, pt.gt if same else lambda count, limit: 2 * count > limit)


@of_loops(variants="reverse")
def sum_of_products_of_matrices(x=floats(4, 2, 3), y=floats(4, 3, 5), start=floats(2, 5)):
    def step(left, right, total, other, state):
        return total + left @ state, other + pt.tanh(total) @ right.T @ right, pt.tanh(state + right)

    totals, others, _ = scan(step, sequences=[x, y], outputs_info=[start, start, y[0]])
    return totals[-1], others[-1]


@of_loops(variants="reverse")
def rows_until_a_limit(
    x=floats(6, 2, low=0.5), start=floats(2, low=0.5), past=floats(2, 2), limit=fixed(7.5, 1e9)
):
    def step(row, oldest, newest, total, limit):
        return [oldest / 2 + newest * pt.cos(total), total + row], until(total.sum() > limit)

    states = [{"initial": past, "taps": [-2, -1]}, start]
    return scan(step, sequences=[x], outputs_info=states, non_sequences=[limit])


@of_loops(variants="reverse second")
def one_result_among_others(x=floats(4), unread=floats(4), past=floats(2), start=floats(), w=floats(2)):
    """The cost reads one state. Another feeds it, one is an integer, and one has no part in it."""

    def step(item, other, oldest, newest, read, count, idle, w):
        return oldest * w[0] - newest, pt.tanh(read + newest * item) / count, count + 1, idle * w[1] + other

    states = [{"initial": past, "taps": [-2, -1]}, start, pt.constant(1, dtype="int64"), 2 * start]
    return scan(step, sequences=[x, unread], outputs_info=states, non_sequences=[w])[1][-1]
