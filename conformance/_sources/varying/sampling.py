"""The samples of a graph that comes without any."""

import contextlib
from collections.abc import Callable, Iterable, Iterator

import numpy as np
from numpy.random import RandomState

from conformance._data.graph import Argument, Sample, Variable
from conformance._data.turns import pick
from conformance._sources.catalog.operands import ORDINARY
from conformance._sources.catalog.samples import EDGES
from conformance._sources.varying.edges import (
    AROUND_ONE,
    DOMAINS,
    EQUAL_INFINITIES,
    INDEX_EDGES,
    lengths_in,
    on_edge,
    with_equal_infinities,
    with_length,
)
from conformance._sources.varying.evaluator import Run
from conformance._sources.varying.matrices import KINDS
from conformance._sources.varying.specimen import Specimen, Values, is_tensor
from conformance._sources.varying.values import Finder

_TRIES, _TRIES_FOR_OTHER_LENGTHS = 40, 4
_DRAWS_OF_SETTINGS = 4


def valid_samples(finder: Finder, ordinary: Values, rng: RandomState) -> Iterator[tuple[str, Values, Run]]:
    """Each with its name, and the run of the graph on it. Those on which it has no answer are left out."""
    for name, changed in _proposals(finder, ordinary, rng):
        if changed or name == ORDINARY:
            values = {**ordinary, **changed}
            if not (run := finder.evaluator.run(values)).error and finder.is_all_written(values, run):
                yield name, values, run


def out_of_bounds(finder: Finder, rng: RandomState) -> Iterator[tuple[str, Values, Run]]:
    """Those on which an index is. NumPy does not always look at one beside an empty array."""
    ordinary = finder.first_values()
    for name, changed in _proposals(finder, ordinary, rng):
        values = {**ordinary, **changed}
        if not all(map(np.size, values.values())) or (name != ORDINARY and not changed):
            continue
        if isinstance((run := finder.evaluator.run(values)).error, IndexError):
            yield name, values, run


def with_samples(
    makers: Iterable[Callable[[], Specimen]], rng: RandomState
) -> Iterator[tuple[int, Specimen, list[tuple[Sample, Run]]]]:
    """Those that can be built and run, each with its place among the makers."""
    for place, make in enumerate(makers):
        try:
            finder = Finder(specimen := make(), rng)
            ordinary = finder.values(_TRIES)
            found = [] if ordinary is None else [*valid_samples(finder, ordinary, rng)]
            samples = [(sample_of(name, specimen, values), run) for name, values, run in found]
        except Exception:  # an Op refuses such operands
            continue
        if samples:
            yield place, specimen, samples


def sample_of(name: str, specimen: Specimen, values: Values) -> Sample:
    return Sample(name, tuple(Argument.of(values[v]) for v in specimen.inputs), calls=2)


def _proposals(finder: Finder, ordinary: Values, rng: RandomState) -> Iterator[tuple[str, Values]]:
    roles = finder.roles
    yield ORDINARY, {}
    yield "other_lengths", finder.with_other_lengths(ordinary, _TRIES_FOR_OTHER_LENGTHS) or {}
    edges = [*EDGES["values"], *rng.permutation(list(DOMAINS))[:2]]
    edges += INDEX_EDGES if roles.indices else ()
    edges += [*rng.permutation(KINDS)[:3], AROUND_ONE] if roles.constrained else []
    for edge in map(str, edges):
        # An edge in every input at once would hide what it does beside an ordinary value.
        some = {v: value for v, value in ordinary.items() if rng.rand() < 0.6 or edge in INDEX_EDGES}
        with contextlib.suppress(ValueError):  # that dtype has no such value
            yield edge, on_edge(edge, some or ordinary, roles, rng)
    yield EQUAL_INFINITIES, with_equal_infinities(ordinary, roles, rng)
    # Beside ordinary floats, where no stabilisation explains a difference.
    integers = {v: value for v, value in ordinary.items() if "int" in getattr(v, "dtype", "")}
    for edge in ("large", "extreme") * (len(integers) < len(ordinary)):
        yield f"{edge}_integers", on_edge(edge, integers, roles, rng)
    lengths = sorted({*lengths_in(ordinary)} - {0, 1})
    for n, old in enumerate(rng.permutation(lengths)[:2]):
        yield f"empty_{n + 1}", with_length(ordinary, old, 0)
        unit = with_length(ordinary, old, 1)
        yield (
            f"unit_{n + 1}",
            unit
            and unit | {v: np.zeros_like(unit.get(v, ordinary[v])) for v in roles.indices if v in ordinary},
        )
    settings = [v for v in ordinary if v in roles.settings]
    if settings:
        # No steps, no elements, or the first position.
        yield "zero_setting", {(one := pick(settings, rng)): _as_value_of(one, np.zeros_like(ordinary[one]))}
    for n in range(_DRAWS_OF_SETTINGS * bool(settings)):
        reach = max(lengths, default=2) + n % 2
        chosen = [v for v in settings if rng.rand() < 0.7] or settings
        yield f"settings_{n + 1}", {v: _within(reach, v, ordinary[v], rng) for v in chosen}


def _within(reach: int, variable: Variable, value: np.ndarray, rng: RandomState) -> np.ndarray:
    drawn = np.asarray(rng.randint(-reach * (value.dtype.kind == "i"), reach, value.shape), value.dtype)
    return _as_value_of(variable, drawn)


def _as_value_of(variable: Variable, array: np.ndarray) -> np.ndarray:
    return array if is_tensor(variable) else array[()]
