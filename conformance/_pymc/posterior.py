"""The points of a PyMC posterior at which a fault is most likely to show."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pytensor
from pytensor.compile.mode import Mode
from pytensor.graph.replace import clone_replace

Point = dict[str, np.ndarray]
_EXTREME, _DIVERGENT = 3, 3
# A sampler stays where its own log-density is finite. A fault that fences it in lies just outside.
_STRETCHES = (1.5, 3)
# Of a variational fit, in its standard deviations.
_SPREADS = {"mean": 0, "draw_1": 1, "draw_2": 1, "draw_3": 1, "wide_draw_1": 3, "wide_draw_2": 3}
_DRAWS_SEARCHED, _ELEMENTS_SEARCHED = 4000, 200


class Beyond(Point):
    """A point that is no draw. It tells of the posterior only if it is not far below the draws."""


class Start(Beyond):
    """Where a sampler may start. A wrong formula may drive it from there to where the formula is right."""


def starts(model: Any) -> dict[str, Point]:
    initial = model.initial_point(0)
    moved = nudged(initial, 0.6)
    mirrored = {name: stretched(initial[name], value, -1) for name, value in moved.items()}
    return _finite({"start": Start(initial), "start_2": Start(moved), "start_3": Start(mirrored)})


def points_of(model: Any, trace: Any) -> dict[str, Point]:
    """By name, on the unconstrained scale. `trace` is a DataTree, an InferenceData or a MultiTrace."""
    draws, divergent = _draws_of(model, trace)
    count = len(next(iter(draws.values())))
    searched = np.unique(np.linspace(0, count - 1, _DRAWS_SEARCHED).astype(int))
    table = np.column_stack(
        [values.reshape(count, -1)[searched, :_ELEMENTS_SEARCHED] for values in draws.values()]
    )
    with np.errstate(all="ignore"):
        scores = np.nan_to_num((table - table.mean(axis=0)) / table.std(axis=0))
    typical = int(searched[np.abs(scores).max(axis=1).argmin()])
    ends = {
        "high": searched[np.argsort(-scores.max(axis=1))[:_EXTREME]],
        "low": searched[np.argsort(scores.min(axis=1))[:_EXTREME]],
    }
    chosen = {int(n): f"extreme_draw_{n}" for positions in ends.values() for n in positions}
    chosen |= {int(n): f"divergent_draw_{n}" for n in np.flatnonzero(divergent)[:_DIVERGENT]}
    chosen = {typical: f"typical_draw_{typical}"} | chosen

    transform = unconstraining(model)
    at = {n: transform({name: values[n] for name, values in draws.items()}) for n in chosen}
    points = {name: at[n] for n, name in chosen.items()}
    for end, positions in ends.items():
        for stretch in _STRETCHES:
            points[f"{stretch}_times_as_{end}"] = Beyond(
                {name: stretched(at[typical][name], x, stretch) for name, x in at[positions[0]].items()}
            )
    # A draw that has rounded onto the edge of its support has no unconstrained value.
    return _finite(points)


def points_of_fit(model: Any, approximation: Any) -> dict[str, Point]:
    """Of a variational fit, without a draw from its generators. It may have ended in NaN."""
    start, rng = model.initial_point(0), np.random.default_rng(0)
    points: dict[str, Point] = {name: Beyond(start) if n > 1 else dict(start) for name, n in _SPREADS.items()}
    points["initial"] = Beyond(start)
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
    return _finite({"optimum": point, **{f"near_{n}": Beyond(nudged(point, 0.1, n)) for n in (1, 2)}})


def nudged(point: Mapping[str, Any], scale: float, seed: int = 0) -> Point:
    rng, values = np.random.default_rng(seed), {name: np.asarray(value) for name, value in point.items()}
    return {
        name: np.asarray(x + scale * rng.normal(size=x.shape), x.dtype) if x.dtype.kind == "f" else x
        for name, x in values.items()
    }


def _finite(points: dict[str, Point]) -> dict[str, Point]:
    return {
        name: point for name, point in points.items() if all(np.isfinite(v).all() for v in point.values())
    }


def unconstraining(model: Any) -> Callable[[Mapping[str, Any]], Point]:
    """From the values of the free variables on their natural scale, to a point as the sampler sees it."""
    natural = {rv: rv.type(rv.name) for rv in model.free_RVs}
    values = [
        transform.forward(natural[rv], *rv.owner.inputs)
        if (transform := model.rvs_to_transforms.get(rv))
        else natural[rv]
        for rv in model.free_RVs
    ]
    outputs = clone_replace(values, natural)
    function = pytensor.function(
        list(natural.values()), outputs, mode=Mode("py", "fast_compile"), on_unused_input="ignore"
    )
    names = [model.rvs_to_values[rv].name for rv in model.free_RVs]

    def transformed(point: Mapping[str, Any]) -> Point:
        with np.errstate(all="ignore"):
            results = function(*(np.asarray(point[rv.name], rv.dtype) for rv in model.free_RVs))
        return {name: np.array(result) for name, result in zip(names, results, strict=True)}

    return transformed


def _draws_of(model: Any, trace: Any) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """With the chains end to end."""
    names = [rv.name for rv in model.free_RVs]
    if hasattr(trace, "get_sampler_stats"):
        divergent = trace.get_sampler_stats("diverging") if "diverging" in trace.stat_names else []
        return {name: trace.get_values(name) for name in names}, np.asarray(divergent)
    if missing := [name for name in names if name not in trace["posterior"]]:
        raise ValueError(f"the trace has no draws of {', '.join(missing)}")
    stats = getattr(trace, "sample_stats", {})
    divergent = np.asarray(stats["diverging"]).ravel() if "diverging" in stats else np.zeros(0)
    return {name: np.concatenate(np.asarray(trace["posterior"][name])) for name in names}, divergent


def stretched(centre: np.ndarray, value: np.ndarray, stretch: float) -> np.ndarray:
    return np.asarray(centre + stretch * (value - centre), value.dtype) if value.dtype.kind == "f" else value
