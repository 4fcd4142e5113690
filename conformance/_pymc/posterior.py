"""The points of a PyMC posterior at which a fault is most likely to show."""

import contextlib
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pytensor
from pytensor.compile.mode import Mode
from pytensor.compile.sharedvalue import SharedVariable

from conformance._data import tolerance
from conformance._data.graph import Variable
from conformance._data.turns import in_turns
from conformance._data.wording import first_few
from conformance._execution.graphs.pickled import copied
from conformance._pymc import traces
from conformance._pymc.density import Density, Point
from conformance._pymc.variables.evaluation import python_function

_EXTREME, _DIVERGENT = 3, 3
# A sampler stays where its own log-density is finite. A fault that fences it in lies just outside.
_STRETCHES = (1.5, 3)
# Of a variational fit, in its standard deviations.
_SPREADS = {"mean": 0, "draw_1": 1, "draw_2": 1, "draw_3": 1, "wide_draw_1": 3, "wide_draw_2": 3}
# On the unconstrained scale: 1 less a sigmoid of this still has half of its digits.
_EDGE = 15
_DRAWS_SEARCHED, _ELEMENTS_SEARCHED, _SECONDS_TO_SCREEN = 4000, 200, 0.3


class Draw(Point):
    """A draw whose log-density the sampler stored."""

    stored: float
    # numpyro's is the potential energy, which PyMC passes on under the name of the log-density.
    may_be_negated: bool
    # The same draw, had its values on the natural scale been rounded otherwise.
    as_rounded: list[Point]

    def log_density(self, near: float) -> float:
        is_negated = self.may_be_negated and abs(self.stored + near) < abs(self.stored - near)
        return -self.stored if is_negated else self.stored


class NotDrawn(Point):
    """A point that is no draw. It tells of the posterior only if it is not far below the draws."""


class Start(NotDrawn):
    """Where a sampler may start. A wrong formula may drive it from there to where the formula is right."""


def starts(model: Any) -> dict[str, Point]:
    initial = model.initial_point(0)
    moved = nudged(initial, 0.6)
    mirrored = {name: stretched(initial[name], value, -1) for name, value in moved.items()}
    return _finite({"start": Start(initial), "start_2": Start(moved), "start_3": Start(mirrored)})


def points_of(
    model: Any, trace: Any, with_log_densities: bool = False, own: Callable[[Point], float] | None = None
) -> dict[str, Point]:
    """By name, on the unconstrained scale. `trace` is a DataTree, an InferenceData or a MultiTrace.

    `own` is the sampler's function for the log-density, by which the stored ones are screened.
    """
    arrays, statistics = traces.arrays_in(trace, "posterior"), traces.statistics_in(trace)
    draws = {rv.name: arrays[rv.name] for rv in model.free_RVs if rv.name in arrays}
    missing = [rv for rv in model.free_RVs if rv.name not in draws]
    if not (shown := draws or {name: x for name, x in arrays.items() if name in model.named_vars}):
        raise ValueError(f"the trace has no draws of {first_few([rv.name for rv in missing], 3)}")
    divergent = np.nonzero(statistics.get("diverging", ()))[0]
    stored = _log_densities(model, statistics) if with_log_densities and not missing else None
    count = len(next(iter(shown.values())))
    searched = np.unique(np.linspace(0, count - 1, _DRAWS_SEARCHED).astype(int))
    table = np.column_stack(
        [values.reshape(count, -1)[searched, :_ELEMENTS_SEARCHED] for values in shown.values()]
    )
    with np.errstate(all="ignore"):
        scores = np.nan_to_num((table - table.mean(axis=0)) / table.std(axis=0))
    typical = int(searched[np.abs(scores).max(axis=1).argmin()])
    ends = {
        "high": searched[np.argsort(-scores.max(axis=1))[:_EXTREME]],
        "low": searched[np.argsort(scores.min(axis=1))[:_EXTREME]],
    }
    chosen = {int(n): f"extreme_draw_{n}" for positions in ends.values() for n in positions}
    chosen |= {int(n): f"divergent_draw_{n}" for n in divergent[:_DIVERGENT]}
    if stored is not None:
        chosen |= {int(n): f"impossible_draw_{n}" for n in np.flatnonzero(~np.isfinite(stored))[:_DIVERGENT]}
    chosen = {typical: f"typical_draw_{typical}"} | chosen

    transform = _completing(model, missing) if missing else unconstraining(model)
    if stored is not None and own:
        odd = _most_apart(stored, lambda n: own(transform({name: x[n] for name, x in draws.items()})))
        chosen |= {n: f"odd_draw_{n}" for n in odd if n not in chosen}
    at = {}
    for n in chosen:
        natural = {name: np.asarray(values[n]) for name, values in draws.items()}
        at[n] = point = transform(natural)
        if not _is_finite(point) and _is_finite(natural):
            # It has rounded onto the edge of its support. A point just inside stands in for it.
            at[n] = {name: np.nan_to_num(x, posinf=_EDGE, neginf=-_EDGE) for name, x in point.items()}
        elif stored is not None:
            at[n] = draw = Draw(point)
            draw.stored, draw.may_be_negated = float(stored[n]), "numpyro" in traces.libraries_in(trace)
            draw.as_rounded = [transform(_rounded_otherwise(natural, sign)) for sign in (1, -1)]
    points = {name: at[n] for n, name in chosen.items()}
    for end, positions in ends.items():
        for stretch in _STRETCHES:
            points[f"{stretch}_times_as_{end}"] = NotDrawn(
                {name: stretched(at[typical][name], x, stretch) for name, x in at[positions[0]].items()}
            )
    return _finite(points)


def _most_apart(stored: np.ndarray, own: Callable[[int], float]) -> list[int]:
    """The draws whose stored log-density lies furthest above and below. Empty if all are off alike."""
    gaps, deadline = {}, time.thread_time() + _SECONDS_TO_SCREEN
    for n in map(int, np.random.default_rng(0).permutation(len(stored))):
        with contextlib.suppress(Exception):  # the points that are judged tell of it
            right = own(n)
            if np.isfinite(gap := min(stored[n] - right, -stored[n] - right, key=abs)):
                gaps[n] = gap
        if time.thread_time() > deadline:
            break
    ends = [end(gaps, key=gaps.__getitem__) for end in (min, max)] if gaps else []
    return ends if ends and gaps[ends[1]] - gaps[ends[0]] > tolerance.of_a_total(0, False) else []


def points_of_fit(model: Any, approximation: Any) -> dict[str, Point]:
    """Of a variational fit, without a draw from its generators. It may have ended in NaN."""
    start, rng = model.initial_point(0), np.random.default_rng(0)
    points: dict[str, Point] = {
        name: NotDrawn(start) if n > 1 else dict(start) for name, n in _SPREADS.items()
    }
    points["initial"] = NotDrawn(start)
    for group in approximation.groups:
        mean, deviation = pytensor.function([], [group.mean, group.std], mode=Mode("py", "fast_compile"))()
        for name, spread in _SPREADS.items():
            joined = mean + spread * deviation * rng.normal(size=mean.shape)
            for variable, place, shape, dtype in group.ordering.values():
                points[name][variable] = joined[place].reshape(shape).astype(dtype)
    return _finite(points)


def points_of_optimum(model: Any, optimum: Mapping[str, Any]) -> dict[str, Point]:
    """The gradient is 0 there, which shows little, so two points near it are added."""
    names = [variable.name for variable in model.value_vars]
    point = (
        {n: np.asarray(optimum[n]) for n in names}
        if optimum.keys() >= set(names)
        else unconstraining(model)(optimum)
    )
    return _finite({"optimum": point, **{f"near_{n}": NotDrawn(nudged(point, 0.1, n)) for n in (1, 2)}})


def most_telling(points: dict[str, Point], count: int) -> dict[str, Point]:
    """The first, which is typical; and then each kind in turn: draws, points beyond them, and starts."""
    kinds: dict[bool | None, list[str]] = {}
    for name, point in points.items():
        kinds.setdefault(isinstance(point, Start) if isinstance(point, NotDrawn) else None, []).append(name)
    # From both ends, since those that are high come before those that are low.
    ends = (
        [name for pair in zip(names, names[::-1], strict=True) for name in pair] for names in kinds.values()
    )
    chosen = list(dict.fromkeys(in_turns(ends)))[:count]
    return {name: point for name, point in points.items() if name in chosen}


def nudged(point: Mapping[str, Any], scale: float, seed: int = 0) -> Point:
    rng, values = np.random.default_rng(seed), {name: np.asarray(value) for name, value in point.items()}
    return {
        name: np.asarray(x + scale * rng.normal(size=x.shape), x.dtype) if x.dtype.kind == "f" else x
        for name, x in values.items()
    }


def _rounded_otherwise(point: Point, sign: int) -> Point:
    rng = np.random.default_rng(0)
    return {
        name: x + (4 * sign * rng.choice([-1, 1], x.shape) * np.spacing(x)).astype(x.dtype)
        if x.dtype.kind == "f"
        else x
        for name, x in point.items()
    }


def _is_finite(point: Point) -> bool:
    return all(np.isfinite(value).all() for value in point.values())


def _finite(points: dict[str, Point]) -> dict[str, Point]:
    return {name: point for name, point in points.items() if _is_finite(point)}


def forward_values(model: Any) -> dict[str, Variable]:
    """By the name of each value variable: its graph, from the free variables on their natural scale."""
    return {
        model.rvs_to_values[rv].name: transform.forward(rv, *rv.owner.inputs)
        if (transform := model.rvs_to_transforms.get(rv))
        else rv
        for rv in model.free_RVs
    }


def unconstraining(model: Any) -> Callable[[Mapping[str, Any]], Point]:
    """From the values of the free variables on their natural scale, to a point as the sampler sees it."""
    natural, values = {rv: rv.type(rv.name) for rv in model.free_RVs}, forward_values(model)
    outputs = copied(list(values.values()), natural)
    function = pytensor.function(
        list(natural.values()), outputs, mode=Mode("py", "fast_compile"), on_unused_input="ignore"
    )

    def transformed(point: Mapping[str, Any]) -> Point:
        with np.errstate(all="ignore"):
            results = function(*(np.asarray(point[rv.name], rv.dtype) for rv in model.free_RVs))
        return {name: np.array(result) for name, result in zip(values, results, strict=True)}

    return transformed


def _completing(model: Any, missing: Sequence[Variable]) -> Callable[[Mapping[str, Any]], Point]:
    """For a trace that lacks some variables: from their initial values, they are fitted to the rest."""
    start, transform = model.initial_point(0), unconstraining(model)
    natural = python_function(model.value_vars, model.replace_rvs_by_values(missing))
    given = dict(
        zip([rv.name for rv in missing], natural(*(start[v.name] for v in model.value_vars)), strict=True)
    )
    values = (model.rvs_to_values[rv] for rv in missing)
    density = Density(model, [value.name for value in values if value in model.continuous_value_vars])

    def completed(draw: Mapping[str, Any]) -> Point:
        point = transform({**given, **draw})
        with contextlib.suppress(Exception):  # without a gradient they stay where they start
            point = density.climbed(point)
        return point | nudged({name: point[name] for name in density.names}, 0.01)

    return completed


def _log_densities(model: Any, statistics: Mapping[str, np.ndarray]) -> np.ndarray | None:
    """Of each draw, where one NUTS moved all the variables."""
    stored = next((statistics[name] for name in ("lp", "logp", "model_logp") if name in statistics), None)
    is_alone = (
        "diverging" in statistics
        and not traces.OF_OTHER_STEPS & statistics.keys()
        and not model.discrete_value_vars
    )
    return stored if is_alone and stored is not None and stored.ndim == 1 else None


def has_data_of(model: Any, trace: Any) -> bool:
    """Whether the trace records the data that the model holds now, which `pm.set_data` may have changed."""
    kept = traces.data_kept(model, trace)
    return all(kept.get(name) for name, v in model.named_vars.items() if isinstance(v, SharedVariable))


def was_sampled_on_jax(trace: Any) -> bool:
    return not {"numpyro", "blackjax"}.isdisjoint(traces.libraries_in(trace))


def stretched(centre: np.ndarray, value: np.ndarray, stretch: float) -> np.ndarray:
    return np.asarray(centre + stretch * (value - centre), value.dtype) if value.dtype.kind == "f" else value
