"""Scan: every kind of tap, stopping, gradients, and what its rewrites move or shorten."""

import inspect

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.scan.utils import until

from conformance import case, each, fixed, floats

MODERATE = "large extreme infinite empty empty_last"


def scan(step, **options):
    # Older releases always return the updates too.
    if "return_updates" not in inspect.signature(pytensor.scan).parameters:
        return pytensor.scan(step, **options)[0]
    return pytensor.scan(step, return_updates=False, **options)


def iterate(step, state, sequence):
    states = []
    for item in sequence:
        state = step(item, state)
        states.append(state)
    return np.reshape(states, (len(sequence), *np.shape(state)))


@case(
    variants="fortran grad static float32 int32",
    expect=lambda x: x[:, ::-1] * x,
    without="empty",
    subject="Scan",
)
def map_over_rows(x=floats(4, 3)):
    return scan(lambda row: row[::-1] * row, sequences=[x])


@case(
    variants="reverse",
    expect=lambda x: np.cumsum(x, 1),
    without="values unit_last empty_last long_last all_long",
    subject="Scan",
)
def map_over_no_rows(x=floats(4, 3)):
    return scan(pt.cumsum, sequences=[pt.specify_shape(x, (None, 3))])


@case(
    variants="derivatives static batched float32 constant:w",
    expect=lambda x, start, w: iterate(lambda item, state: np.tanh(state * w + item), start, x),
    without=MODERATE,
    subject="Scan",
)
def recurrence(x=floats(5, 3), start=floats(3), w=floats()):
    return scan(
        lambda item, state, w: pt.tanh(state * w + item),
        sequences=[x],
        outputs_info=[start],
        non_sequences=[w],
    )


@case(
    variants="reverse",
    expect=lambda x, start: iterate(lambda item, state: state / 2 + item, start, x[::-1]),
    without=MODERATE,
    subject="Scan",
)
def backwards(x=floats(5), start=floats()):
    return scan(lambda item, state: state / 2 + item, sequences=[x], outputs_info=[start], go_backwards=True)


def two_taps(start):
    values = list(start)
    for _ in range(6):
        values.append(values[-3] / 2 - values[-1])
    return np.array(values[3:])


@case(
    variants="derivatives shape",
    expect=lambda start, part: two_taps(start)[part],
    without="shapes extreme infinite",
    subject="Scan",
)
def several_past_states(
    start=floats(3), part=each(all=slice(None), last=-1, last_two=slice(-2, None), early=slice(1, 3))
):
    taps = [{"initial": start, "taps": [-3, -1]}]
    return scan(lambda oldest, newest: oldest / 2 - newest, outputs_info=taps, n_steps=6)[part]


@case(variants="grad shape", expect=lambda x: x[:-3] - 2 * x[3:], without="shapes", subject="Scan")
def taps_of_a_sequence(x=floats(8)):
    return scan(lambda before, after: before - 2 * after, sequences=[{"input": x, "taps": [-1, 2]}])


@case(
    variants="static+batched reverse", expect=lambda x: (2 * x, x**2), without="values shapes", subject="Scan"
)
def two_results_of_each_step(x=floats(4)):
    return scan(lambda item: (2 * item, item**2), sequences=[x])


@case(variants="reverse", expect=lambda x, y: x[:4] * y, without="shapes", subject="Scan")
def sequences_of_unequal_length(x=floats(6), y=floats(4)):
    return scan(lambda a, b: a * b, sequences=[x, y])


@case(
    variants="constant:n shape reverse",
    expect=lambda start, n: start * 1.5 ** np.arange(1, n + 1),
    subject="Scan",
)
def run_time_steps(start=floats(), n=fixed(4, 1, 0)):
    return scan(lambda state: 1.5 * state, outputs_info=[start], n_steps=n)


@case(
    variants="reverse", expect=lambda start, n: start * 1.5**n, raises={"no_steps": {"n": 0}}, subject="Scan"
)
def last_of_run_time_steps(start=floats(), n=fixed(4, 1)):
    return scan(lambda state: 1.5 * state, outputs_info=[start], n_steps=n)[-1]


@case(variants="shape", subject="Scan")
def stops_early(limit=fixed(20.0, 1.0, 1e9), part=each(all=slice(None), last=-1)):
    start = pt.constant(1.5, dtype="float64")
    states = scan(
        lambda s, limit: (2 * s, until(2 * s > limit)), outputs_info=[start], non_sequences=[limit], n_steps=8
    )
    return states[part]


@case(variants="partly_static grad autodiff shape", without=MODERATE, subject="Scan")
def mixed_outputs(x=floats(5, 3), total=floats(3), past=floats(2)):
    def step(row, total, older, newer, count):
        return total + row, row.sum() * newer, older - newer / 2, count + 1

    states = [total, None, {"initial": past, "taps": [-2, -1]}, pt.constant(0, dtype="int32")]
    return scan(step, sequences=[x], outputs_info=states)


@case(variants="grad", without=MODERATE, subject="Scan")
def work_that_can_leave_the_loop(x=floats(5, 3), w=floats(3, 3), start=floats(3)):
    def step(row, state, w):
        return pt.sin(w) @ row + pt.tanh(w @ state)

    return scan(step, sequences=[x], outputs_info=[start], non_sequences=[w])[-1]


@case(variants="reverse", expect=lambda x, w: x.T @ x + w, without=MODERATE, subject="Scan")
def accumulated_outer_products(x=floats(5, 3), w=floats(3, 3)):
    return scan(lambda row, total: total + pt.outer(row, row), sequences=[x], outputs_info=[w])[-1]


@case(variants="reverse", expect=lambda x: (np.cumsum(x), np.cumprod(x)), without=MODERATE, subject="Scan")
def two_loops_that_merge(x=floats(5)):
    zero = pt.zeros((), x.dtype)
    return [
        scan(op, sequences=[x], outputs_info=[start])
        for op, start in ((lambda a, b: a + b, zero), (lambda a, b: a * b, zero + 1))
    ]


@case(variants="second forward shape", expect=lambda x: np.cumsum(x, 1), without=MODERATE, subject="Scan")
def nested(x=floats(3, 4)):
    zero = pt.zeros((), x.dtype)
    return scan(lambda row: scan(lambda a, b: a + b, sequences=[row], outputs_info=[zero]), sequences=[x])


@case(
    expect=lambda x: np.eye(len(x)) * np.cos(x),
    without=f"{MODERATE} sizes",
    variants="static",
    subject="Scan",
)
def jacobian(x=floats(4)):
    return pytensor.gradient.jacobian(pt.sin(x), x)


@case(without=MODERATE, subject="Scan")
def truncated_gradient(x=floats(6), w=floats(low=0.2, high=0.9)):
    states = scan(
        lambda item, s, w: w * s + item,
        sequences=[x],
        outputs_info=[w],
        non_sequences=[w],
        truncate_gradient=3,
    )
    return pytensor.grad(states[-1], [x, w])


@case(
    variants="reverse",
    expect=lambda x: np.cumsum(x)[:-3],
    without="values shapes",
    samples={"short": {"x": [1.0, 2.0]}},
    subject="Scan",
)
def all_but_the_last_steps(x=floats(6)):
    """A rewrite saves the steps that are dropped, and there may be fewer steps than that."""
    return scan(lambda item, total: total + item, sequences=[x], outputs_info=[np.float64(0)])[:-3]
