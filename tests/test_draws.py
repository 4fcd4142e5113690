"""Draws are read whole, and two streams of one distribution agree."""

from pathlib import Path

import numpy as np
import pytest

from conformance._cache.store import Store
from conformance._execution.drawing import draw_repeatedly
from conformance._execution.kept_draws import KeptDraws
from conformance._model.graph import Sample
from conformance._model.observation import Bounds, Value
from conformance._verdict import distributions


def draws(seed, change=lambda values: values, size=24):
    rng = np.random.default_rng(seed)

    def call(_):
        return [Value(np.asarray(change(rng.normal(size=size))))]

    return draw_repeatedly(call, call(0))[0]


@pytest.mark.parametrize(
    "shape",
    [
        lambda v: v,
        np.exp,
        np.round,
        np.zeros_like,
        lambda v: 1 / v,
        lambda v: np.where(v > 3, np.nan, v),
        lambda v: v[v > 0],
    ],
    ids=["normal", "skewed", "discrete", "constant", "heavy tails", "sometimes NaN", "varying size"],
)
def test_two_streams_of_one_distribution_agree(shape):
    assert not any(
        distributions.difference(draws(seed, shape), draws(seed + 100, shape)) for seed in range(3)
    )


@pytest.mark.parametrize(
    ("change", "size"),
    [
        (lambda v: v + 0.1, 24),
        (lambda v: v * 1.1, 24),
        (lambda v: np.repeat(v[:1], 24), 24),
        (lambda v: np.linspace(-2, 2, 24), 24),
        *((lambda v: np.clip(v, -3, 3), size) for size in (1, 24, 5000)),
        *((lambda v: np.where(np.abs(v) < 0.0063, np.nan, v), size) for size in (1, 24)),
        (lambda v: np.where(np.arange(5000) == 4001, np.nan, v), 5000),
    ],
    ids=[
        "location",
        "scale",
        "one draw broadcast",
        "generator not advanced",
        *["clipped"] * 3,
        *["0.5% NaN"] * 2,
        "one element",
    ],
)
def test_another_distribution_is_told(change, size):
    assert distributions.difference(draws(1, change, size), draws(2, size=size))


@pytest.mark.parametrize(
    ("value", "complaint"), [(-1e-3, "below the least"), (np.nan, "NaN or infinite"), (1.0, None)]
)
def test_a_single_impossible_draw_is_told(value, complaint):
    calls = iter(range(10**6))
    got = draws(1, lambda v: np.append(np.abs(v[1:]), value if next(calls) == 700 else 1))
    told = distributions.impossible_draw(got, draws(2, np.abs), Bounds(0, np.inf), "float64")
    assert complaint in told if complaint else told is None


def test_kept_draws_are_served_only_after_the_same_first_calls():
    kept, sample, calls = KeptDraws(Store(Path("store").absolute()), "scope"), Sample("only", ()), []

    def mean(shift_from):
        def call(number):
            calls.append(number)
            return [Value(np.full(24, float(number >= shift_from)))]

        calls.clear()
        return kept.draws(sample, call, lambda call: draw_repeatedly(call, call(1)))[0].elements.mean()

    assert mean(10**6) == 0 and len(calls) > 1000
    assert mean(10**6) == 0 and len(calls) == 100
    assert mean(100) > 0.9
