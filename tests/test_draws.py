"""Draws are read whole, and two streams of one distribution agree."""

import numpy as np
import pytensor.tensor as pt
import pytest
import scipy.stats
from helpers import judged_here, random_graph

from conformance._data.observation import Draws, Support, Value
from conformance._data.opinion import Judge
from conformance._execution.drawing import draw_repeatedly
from conformance._judging.judges import two_samples
from conformance._judging.judges.support import InSupport


def draws(seed, change=lambda values: values, size=24):
    rng = np.random.default_rng(seed)

    def call(_):
        return [Value(np.asarray(change(rng.normal(size=size))))]

    return draw_repeatedly(call, call(0))[0]


def difference(got, expected):
    return two_samples.difference(two_samples.Pooled.of("output", got, expected, "float64"))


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
    assert not any(difference(draws(seed, shape), draws(seed + 100, shape)) for seed in range(3))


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
    assert difference(draws(1, change, size), draws(2, size=size))


@pytest.mark.parametrize(
    ("value", "complaint"), [(-1e-3, "below the least"), (np.nan, "NaN or infinite"), (1.0, None)]
)
def test_a_single_impossible_draw_is_told(value, complaint):
    calls = iter(range(10**6))
    got = draws(1, lambda v: np.append(np.abs(v[1:]), value if next(calls) == 700 else 1))
    told = (
        InSupport(0, Support(np.zeros(24), np.full(24, np.inf)), "float64", draws(2, np.abs))
        .rule([got])
        .conviction
    )
    assert complaint in told if complaint else told is None


def with_element(n, make):
    return lambda values: np.where(np.arange(values.size) == n, make(values), values)


@pytest.mark.parametrize(
    ("size", "change"),
    [
        (6, with_element(5, lambda v: 0.6 * v[0] + 0.8 * v[5])),
        (100, with_element(97, lambda v: np.copysign(v[3], v[97]))),
        (3000, with_element(2999, lambda v: 0.8 * v[17] + 0.6 * v[2999])),
        (15_000, with_element(14_001, lambda v: -v[70])),
    ],
    ids=["correlated", "of one magnitude", "among thousands", "a copy among more than can be paired"],
)
def test_two_elements_that_depend_on_each_other_are_named(size, change):
    assert "depend on each other" in difference(draws(1, change, size), draws(2, size=size))


def test_a_narrow_distribution_far_from_zero_is_not_taken_for_a_constant():
    assert difference(draws(1, lambda v: 1e9 + 2 * v), draws(2, lambda v: 1e9 + v))


def test_a_rare_value_in_the_middle_is_seen():
    def odd(values):
        return 2 * np.floor(values.clip(-2, 2)) + 1

    assert difference(draws(1, lambda v: np.where(abs(v) < 0.002, 0, odd(v))), draws(2, odd))


def test_the_chance_of_a_count_is_bounded_closely():
    for many, few, calls in [(38, 0, (1000, 1000)), (700, 500, (1000, 1000)), (20, 3, (200, 8000))]:
        exact = scipy.stats.hypergeom.sf(many - 1, sum(calls), many + few, calls[0])
        assert two_samples._is_lopsided(many, few, calls, 1.2 * exact)
        assert not two_samples._is_lopsided(many, few, calls, 0.999 * exact)


def test_false_alarms_stay_below_the_stated_rate(monkeypatch):
    """At a rate that is large enough to be counted."""
    monkeypatch.setattr(two_samples, "_RATE_PER_FAMILY", 0.1 / 3)
    rng = np.random.default_rng(0)

    def dependent():
        return Draws(rng.normal(size=(300, 4)).cumsum(axis=1).round(), np.full(300, 4))

    assert sum(bool(difference(dependent(), dependent())) for _ in range(200)) <= 20


@pytest.mark.parametrize(
    ("variable", "impossible"),
    [
        (lambda rng: pt.random.categorical([[0.5, 0, 0.5], [0.2, 0.3, 0.5]], rng=rng), [1, 1]),
        (lambda rng: pt.random.bernoulli([1.0, 0.5], rng=rng), [0, 0]),
        (lambda rng: pt.random.multinomial(3, [0.5, 0, 0.5], rng=rng), [1, 1, 1]),
        (lambda rng: pt.random.uniform([0, 5], [1, 6], rng=rng), [1.5, 5.5]),
    ],
    ids=["categorical", "bernoulli", "multinomial", "uniform"],
)
def test_one_draw_of_probability_zero_convicts(variable, impossible):
    def once(outcome):
        outcome.draws[0].elements[77] = impossible
        return outcome

    graph = random_graph(variable)
    assert judged_here(graph).status == "pass"
    assert [finding.judge for finding in judged_here(graph, jax=once).findings] == [Judge.SUPPORT]


def test_two_results_are_judged_jointly():
    def sorted_alike(outcome):
        for draws in outcome.draws:
            draws.elements.sort(axis=0)
        return outcome

    graph = random_graph(lambda rng: pt.random.normal(rng=rng), lambda rng: pt.random.poisson(3, rng=rng))
    assert judged_here(graph).status == "pass"
    assert "element 0 of output 0 depend" in judged_here(graph, jax=sorted_alike).message
