"""What a Scan carries from step to step: shared buffers, generators, and the states of its derivatives."""

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.scan.utils import until

from conformance import case, each, fixed, floats, generator

AS_GIVEN = "values shapes"


def scan(step, **options):
    return pytensor.scan(step, return_updates=False, **options)


@case(variants="reverse", without=AS_GIVEN, subject="Scan", since="2.36.0")
def states_that_are_other_values(
    x=floats(5, 3), start=floats(2, 3), w=floats(3), part=each(all=slice(None), last=-1)
):
    """A step may hand on an array that it did not make, and a later step may overwrite that array."""

    def step(row, older, newer, left, right, of_row, of_older, of_newest, w):
        newest = pt.tanh(older + of_older) + newer * w - of_row * of_newest
        return newest, right, left + of_row, row, older, newest, w

    states = [{"initial": start, "taps": [-2, -1]}, start[0], start[1], w, 2 * w, 3 * w, None]
    return [rows[part] for rows in scan(step, sequences=[x], outputs_info=states, non_sequences=[w])]


@case(variants="grad shape", without=AS_GIVEN, subject="Scan", since="2.36.0")
def last_of_a_loop_that_stops(start=floats(low=1, high=1.5), limit=fixed(9.0, 0.0, 1e9), n=fixed(7)):
    def step(total, limit):
        return [1.5 * total + 1, pt.sin(total)], until(total > limit)

    totals, waves = scan(step, outputs_info=[start, None], non_sequences=[limit], n_steps=n)
    return totals[-1], waves[-1], waves[::-1][:2]


@case(variants="reverse", without=AS_GIVEN, subject="Scan", since="2.36.0")
def last_state_or_the_first(start=floats(3), n=fixed(3, 1, 0)):
    states = scan(lambda state: 2 * pt.cos(state), outputs_info=[start], n_steps=n)
    return pt.concatenate([start[None], states])[-1], states.owner.inputs[0][-1]


@case(without=AS_GIVEN, subject="Scan", since="2.36.0")
def higher_derivatives(start=floats(low=0.3, high=0.9)):
    """Those of a Scan are Scans that read and write several taps, in both directions."""
    slopes = [scan(lambda state: state * pt.sin(state + 1), outputs_info=[start], n_steps=3)[-1]]
    for _ in range(3):
        slopes.append(pytensor.grad(slopes[-1], start))
    return slopes


@case(variants="reverse", without=AS_GIVEN, subject="Scan", since="2.36.0")
def second_derivative(past=floats(2, low=0.3, high=0.9)):
    """With `reverse`, finite differences judge a third derivative."""
    taps = [{"initial": past, "taps": [-2, -1]}]
    states = scan(lambda older, newer: older * newer + 0.5, outputs_info=taps, n_steps=3)
    return pytensor.grad(pytensor.grad(states[-1], past)[1], past)


@case(subject="Scan NormalRV", since="3.0.0")
def draws_for_run_time_steps(rng=generator(), n=fixed(3, 1, 0)):
    def step(rng, position):
        following, move = pt.random.normal(position / 2, rng=rng).owner.outputs
        return move - position, following, move

    moves, following, walk = scan(step, outputs_info=[None, rng, np.float64(4)], n_steps=n)
    return moves.sum(), walk.owner.inputs[0][-1], {rng: following}


@case(variants="forward", without=AS_GIVEN, subject="Scan", since="2.36.0")
def two_states_that_stop(start=floats(low=1, high=1.5), w=floats(low=1.5, high=2)):
    def step(total, other, w):
        return [total * w + other, pt.sin(total)], until(total > 6)

    return scan(step, outputs_info=[start, start / 2], non_sequences=[w], n_steps=8)


@case(
    variants="reverse",
    expect=lambda x, step: np.cumsum(x)[step],
    without=AS_GIVEN,
    subject="Scan",
    since="2.36.0",
)
def one_step_of_a_state(x=floats(6), step=each(0, 1, -2)):
    """A rewrite ends the loop at the last step that is read."""
    return scan(lambda item, total: total + item, sequences=[x], outputs_info=[np.float64(0)])[step]


@case(variants="reverse", without=AS_GIVEN, subject="Scan", since="2.36.0")
def last_of_three_states(x=floats(3), y=floats(3), z=floats(3)):
    """Each is updated in place, and one starts as an input, which must be left as it is."""
    states = scan(lambda a, b, c: [a / 2, b + 1, pt.tanh(c)], outputs_info=[x * y, y, z], n_steps=3)
    return [state[-1] for state in states]
