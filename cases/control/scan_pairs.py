"""Scan's features together: every pair of them, and the forms that its rewrites merge or shorten."""

import inspect
import itertools
import warnings

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.scan.utils import until

from conformance import case, each, fixed, floats, integers, matrices, shared

# Any two of these share exactly one row, column or wrapped diagonal, so twelve graphs hold all 36 pairs.
FEATURES = (
    ("taps", "sequence", "until"),
    ("states", "last", "nested"),
    ("tail", "updates", "feeding"),
)
TRIPLES = [
    *FEATURES,
    *(
        tuple(FEATURES[row][(first + slope * row) % 3] for row in range(3))
        for slope, first in itertools.product(range(3), repeat=2)
    ),
]
STEPS = 6
AS_GIVEN = "values shapes"


def scan_with_updates(step, **options):
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        return pytensor.scan(step, **options)


def scan(step, **options):
    # Older releases always return the updates too.
    if "return_updates" not in inspect.signature(pytensor.scan).parameters:
        return pytensor.scan(step, **options)[0]
    return pytensor.scan(step, return_updates=False, **options)


def advance(library, w, newest, *terms):
    """It grows at every step, so a limit is crossed once."""
    return newest + w * library.tanh(newest / 4 + sum(terms) / 4)


def loop(features, x, start, w, count, limit):
    """The states of one Scan, and its counter's last value."""

    def step(*arguments):
        *terms, newest, w, limit = arguments
        if "states" in features:
            terms[-1], newest = newest, terms[-1]
        others = [terms[-1] / 2 + newest] if "states" in features else []
        if "nested" in features:
            terms.append(
                scan(lambda s, w: s * w + 1, outputs_info=[newest], non_sequences=[w], n_steps=2)[-1]
            )
        if "updates" in features:
            terms.append(count / 16)
        state = advance(pt, w, newest, *terms)
        updates = {count: count + 1} if "updates" in features else {}
        return [state, *others], updates, *([until(state > limit)] if "until" in features else [])

    states = [{"initial": start, "taps": [-2, -1]} if "taps" in features else start[1]]
    results, updates = scan_with_updates(
        step,
        sequences=[x] if "sequence" in features else [],
        outputs_info=states + [start[0]] * ("states" in features),
        non_sequences=[w, limit],
        n_steps=None if "sequence" in features else STEPS,
    )
    return results if "states" in features else [results], updates.get(count)


def loop_in_numpy(features, x, start, w, count, limit):
    states, others = list(start), [start[0]]
    for item in x if "sequence" in features else range(STEPS):
        newest = states[-1]
        terms = {
            "sequence": item,
            "taps": states[-2],
            "states": others[-1],
            "nested": (newest * w + 1) * w + 1,
            "updates": count / 16,
        }
        states.append(advance(np, w, newest, *(terms[name] for name in terms if name in features)))
        others.append(others[-1] / 2 + newest)
        count = count + 1
        if "until" in features and states[-1] > limit:
            break
    return [np.array(states[2:]), np.array(others[1:])][: 1 + ("states" in features)], count


def results_of(run, features, x, start, w, count, limit):
    results, counted = run(features, x, start, w, count, limit)
    if "feeding" in features:
        results, counted = run(features, x, start * results[0][-1] / 8, w, count, limit)
    parts = [part for name, part in {"last": -1, "tail": slice(-3, None)}.items() if name in features]
    used = [result[part] for result in results for part in parts or [slice(None)]]
    return [*used, counted] if "updates" in features else used


def together(features):
    limits = fixed(3.0, 1e9, 0.0) if "until" in features else fixed(0.0)

    @case(
        name="_".join(features),
        variants="grad",
        expect=lambda *operands: results_of(loop_in_numpy, features, *operands),
        samples={"two_steps": {"x": [0.5, 1.5]}} if "sequence" in features else {},
        without=AS_GIVEN,
        subject="Scan",
    )
    def graph(
        x=floats(STEPS, low=0.5),
        start=floats(2, low=0.5, high=1.5),
        w=floats(low=0.6, high=0.9),
        count=shared(integers(low=1, high=4)),
        limit=limits,
    ):
        return results_of(loop, features, x, start, w, count, limit)

    return graph


CASES = [together(features) for features in TRIPLES]


def doubling(start, limit, factor=2):
    return scan(
        lambda s, limit: (factor * s, until(s > limit)),
        outputs_info=[start],
        non_sequences=[limit],
        n_steps=9,
    )


@case(variants="reverse", without=AS_GIVEN, subject="Scan")
def part_of_a_loop_that_stops(
    start=floats(low=1, high=1.5),
    limit=fixed(10.0, 1e9),
    part=each(third=2, from_the_third=slice(2, None), first_two=slice(2), all_but_the_last=slice(-1)),
):
    return doubling(start, limit)[part]


@case(variants="reverse", without=AS_GIVEN, subject="Scan")
def two_loops_that_stop_on_their_own_states(start=floats(low=1, high=1.5), limit=fixed(10.0, 1e9)):
    return doubling(start, limit), doubling(start, limit, factor=3)


@case(
    variants="reverse",
    samples={"two_steps": {"x": [[1.0, 2, 3], [4, 5, 6]]}},
    without=AS_GIVEN,
    subject="Scan",
)
def last_rows_of_a_map(x=floats(5, 3)):
    return scan(pt.cumsum, sequences=[x])[-3:]


@case(variants="reverse", without=AS_GIVEN, subject="Scan")
def step_that_ignores_its_state(start=floats(), w=floats(), stops=each(False, True)):
    def step(_, w):
        return (pt.exp(w), until(w < 9)) if stops else pt.exp(w)

    return scan(step, outputs_info=[start], non_sequences=[w], n_steps=4)


@case(variants="grad", without=AS_GIVEN, subject="Scan")
def loops_that_feed_each_other(x=floats(5), y=floats(4), start=floats()):
    """Two loops of each length. Merging both pairs would make each merged loop wait for the other."""

    def smoothed(sequence, start, decay):
        return scan(lambda item, s: decay * s + pt.tanh(item), sequences=[sequence], outputs_info=[start])

    first, second = smoothed(x, start, 0.5), smoothed(y, start, 0.25)
    return smoothed(x, second[-1], 0.75), smoothed(y, first[-1], -0.5)


@case(variants="reverse", without=AS_GIVEN, subject="Scan")
def repeated_inputs_and_outputs(x=floats(5), start=floats()):
    def step(item, again, a, b, c):
        return a / 2 + item, b / 2 + again, c / 2 + a, item * a, item * a

    return scan(step, sequences=[x, x], outputs_info=[start, start, start, None, None])


@case(variants="grad:w", without=AS_GIVEN, subject="Scan")
def recurrent_layer(x=floats(5, 2, 3), start=floats(2, 3), w=floats(3, 3, low=-0.5, high=0.5)):
    """Its gradient adds up a product at each step, which a rewrite turns into one product."""
    return scan(
        lambda rows, s, w: pt.tanh(pt.dot(s, w) + rows),
        sequences=[x],
        outputs_info=[start],
        non_sequences=[w],
    )


@case(variants="reverse", without=AS_GIVEN, subject="Scan")
def solves_with_one_matrix(a=matrices(3, 3), x=floats(5, 3), start=floats(3)):
    def step(row, state, a):
        return pt.linalg.solve(a, row + state) + pt.linalg.solve(a.T, state)

    return scan(step, sequences=[x], outputs_info=[start], non_sequences=[a])


@case(variants="reverse", expect=lambda x: x * np.cumprod([1.0, 2, 3, 4]), without=AS_GIVEN, subject="Scan")
def loop_over_constants(x=floats(4)):
    return x * scan(lambda item, s: s * item, sequences=[np.arange(1.0, 5)], outputs_info=[np.float64(1)])
