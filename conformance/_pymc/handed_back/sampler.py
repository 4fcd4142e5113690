"""Holds a sampler's draws to the model's density, once they have converged."""

import math
import time
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from conformance._data.opinion import Judge
from conformance._data.wording import first_few
from conformance._execution.graphs.ops import is_random
from conformance._pymc import models, posterior, traces
from conformance._pymc.density import Density, Point, vector_of, with_vector
from conformance._pymc.handed_back.convergence import convergence_of
from conformance._pymc.handed_back.score import Departure, departure
from conformance._pymc.variables.at_draws import AtDraws, by_variable
from conformance._pymc.variables.following import CannotTell
from conformance._pymc.variables.isolated import ignores_its_value
from conformance._pymc.variables.opinions import Opinions, element

# The sampler's own gradient at a point, in the order of the model's continuous variables.
Gradient = Callable[[Point], np.ndarray]
_MOST_DRAWS, _FEWEST_DRAWS, _MOST_ELEMENTS, _SECONDS = 4000, 400, 4_000_000, 3.0
_LINES, _STEPS = 30, 64


def judge_sampler(model: Any, trace: Any, backend: str | None, own: Gradient | None = None) -> Opinions:
    about = Opinions("(sampler)", "", "result", backend)
    with about.judging("draws"):
        try:
            _judge(model, trace, own, about)
        except CannotTell as reason:
            about.not_judged = str(reason)
    return about


def _judge(model: Any, trace: Any, own: Gradient | None, about: Opinions) -> None:
    if not traces.is_of_markov_chains(trace):
        raise CannotTell("the fit is an approximation")
    arrays, chains = traces.arrays_in(trace, "posterior"), traces.chains_in(trace)
    if missing := [rv.name for rv in model.free_RVs if rv.name not in arrays]:
        raise CannotTell(f"the trace lacks {first_few(missing, 3)}")
    values = _unconstrained(model, arrays)
    names = [variable.name for variable in model.continuous_value_vars]
    counts = [name for name in values if name not in names]
    x, moving = _table(values, names), _table(values, counts)
    divergences = int(np.sum(traces.statistics_in(trace).get("diverging", 0)))
    # A draw on the edge of its support counts as an extreme one.
    mixing = np.nan_to_num(
        np.column_stack([x, moving[:, np.ptp(moving, axis=0) > 0]]), posinf=1e3, neginf=-1e3
    )
    if mixing.size:
        about.convergence = convergence_of(mixing.reshape(chains, -1, mixing.shape[1]), divergences)
    if about.convergence and not about.convergence.allows_a_test:
        raise CannotTell(about.convergence.problem)
    if not x.size:
        raise CannotTell("the model has no continuous variable")
    if not np.isfinite(x).all():
        raise CannotTell("some draws have rounded onto the edge of their support")
    terms = models.separate_terms(model)
    if is_random(terms):
        raise CannotTell("the log-density is random")
    # Such as BART, which has a step of its own. A flat prior is of PyMC's own.
    for rv, term in zip(model.basic_RVs, terms, strict=False):
        is_foreign = not type(rv.owner.op).__module__.startswith("pymc.")
        if rv in model.free_RVs and is_foreign and ignores_its_value(term, model.rvs_to_values[rv]):
            raise CannotTell(f"{rv.name} has no density")
    density = Density(model, names)
    draws, gradients = _gradients(model, density, values, chains, own)
    if not np.isfinite(gradients).all():
        raise CannotTell("the gradient is not finite at every draw")
    if found := departure(x[draws], gradients):
        _require_premises(
            density, [_point(values, n) for n in draws.ravel()], gradients.reshape(-1, x.shape[1])
        )
        about.convict("draws", Judge.SCORE, _told(found, model, values, names))
    elif about.convergence and about.convergence.problem:
        raise CannotTell(about.convergence.problem)
    else:
        about.confirm("draws", Judge.SCORE)
    if counts:
        about.note(f"The test leaves out what is discrete: {first_few(counts, 3)}.")


def _unconstrained(model: Any, arrays: traces.Arrays) -> traces.Arrays:
    wanted = posterior.forward_values(model)
    plain = {name: getattr(value, "values", value) for name, value in wanted.items()}
    values = AtDraws(list(plain.values()), by_variable(model.free_RVs, arrays)).everywhere(10 * _SECONDS)
    if values is None:
        raise CannotTell("its transforms are too slow")
    return {name: values[value] for name, value in plain.items()}


def _table(values: traces.Arrays, names: list[str]) -> np.ndarray:
    count = len(next(iter(values.values())))
    return np.column_stack([np.zeros((count, 0)), *(values[name].reshape(count, -1) for name in names)])


def _point(values: traces.Arrays, draw: int) -> Point:
    return {name: np.array(x[draw]) for name, x in values.items()}


def _gradients(
    model: Any, density: Density, values: traces.Arrays, chains: int, own: Gradient | None
) -> tuple[np.ndarray, np.ndarray]:
    """By chain: the positions of evenly spaced draws, and the gradient at each."""
    first = _point(values, 0)
    everything = np.arange(len(values[density.names[0]])).reshape(chains, -1)
    most = np.clip(_MOST_ELEMENTS // vector_of(first, density.names).size, _FEWEST_DRAWS, _MOST_DRAWS)
    draws = everything[:, :: math.ceil(everything.size / most)]
    if own:
        return draws, np.array([[own(_point(values, n)) for n in chain] for chain in draws])
    try:
        gradient = density.outputs[1]
    except Exception as error:
        raise CannotTell("the model has no gradient") from error
    for stride in dict.fromkeys([1, max(1, draws.size // _FEWEST_DRAWS)]):
        some = draws[:, ::stride]
        known = {v: values[v.name][some.ravel()].astype(v.dtype) for v in model.value_vars}
        if found := AtDraws([gradient], known).everywhere(_SECONDS):
            return some, found[gradient].reshape(*some.shape, -1)
    raise CannotTell("the gradient is too slow in Python")


def _require_premises(density: Density, points: list[Point], gradients: np.ndarray) -> None:
    """The test needs the true gradient of a density that has no wall and no jump among the draws."""
    rng, names, deadline = np.random.default_rng(0), density.names, time.thread_time() + 20 * _SECONDS
    some = rng.integers(len(points), size=2 * _LINES)
    heights, slopes = zip(*(density.at(points[n]) for n in some), strict=True)
    if not np.allclose(slopes, gradients[some], rtol=1e-2, atol=1e-2 * gradients.std(axis=0)):
        raise CannotTell("the sampler's gradient is not the model's")
    # Wrong draws may lie far out, where any density is steep.
    level = max(min(heights) - 2, max(heights) - 6 - 4 * math.sqrt(gradients.shape[1]))
    for one, other in rng.choice(some[np.array(heights) > level], size=(_LINES, 2)):
        if time.thread_time() > deadline:
            return
        start = vector_of(points[one], names)
        way, shares = vector_of(points[other], names) - start, np.linspace(-0.5, 1.5, _STEPS + 1)
        along = [density.at(with_vector(points[one], names, start + share * way)) for share in shares]
        height, rise = np.array([(h, g @ way * 2 / _STEPS) for h, g in along]).T
        change, expected = np.diff(height), (rise[1:] + rise[:-1]) / 2
        is_smooth = np.abs(change - expected) <= 0.02 + np.abs(np.diff(rise))
        is_gentle = np.abs(change) <= 10 + start.size / 4
        if (np.fmax(height[1:], height[:-1]) > level)[~(is_smooth & is_gentle)].any():
            raise CannotTell("the density has a wall or a jump, which the score test does not allow")


def _told(found: Departure, model: Any, values: Mapping[str, np.ndarray], names: list[str]) -> str:
    subject, position = "the draws", found.coordinate
    for rv in model.free_RVs if position is not None else ():
        if (name := model.rvs_to_values[rv].name) in names and position is not None:
            if position < (size := values[name][0].size):
                subject = f"the draws of {element(rv.name, values[name].shape[1:], position)}"
                break
            position -= size
    how = {"centre": ("lie too low", "lie too high"), "spread": ("spread too little", "spread too widely")}
    return (
        f"the sampler does not draw from the model's density: {subject} {how[found.of][found.score > 0]}, "
        f"by {abs(found.score):.1f} standard errors"
    )
