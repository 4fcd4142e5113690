"""The seeded samples of one variant of a case."""

import zlib
from collections.abc import Container, Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from conformance._data.graph import Argument, Sample
from conformance._sources.catalog.operands import ORDINARY, Fixed, Generator, Operand, Sparse
from conformance._sources.catalog.sizes import LONG_EDGES, long_axes
from conformance._sources.catalog.variants import Variant

if TYPE_CHECKING:
    from conformance._sources.catalog.case import Case

BATCH = 2
_NUMBER_EDGES = ("zeros", "ties", "large", "extreme", "nan", "infinite")
_INDEX_EDGES = ("negative", "repeated", "unsorted")
# Name: which axis of the first operand, and its new length.
SHAPE_EDGES = {"unit": (0, 1), "empty": (0, 0), "unit_last": (-1, 1), "empty_last": (-1, 0)}
# What a word in a case's `without` stands for.
EDGES: dict[str, tuple[str, ...]] = {
    **{edge: (edge,) for edge in (*_NUMBER_EDGES, "tiny", *_INDEX_EDGES, *SHAPE_EDGES, *LONG_EDGES)},
    "values": (*_NUMBER_EDGES, "tiny"),
    "static": ("static",),
    "short": tuple(SHAPE_EDGES),
    "sizes": LONG_EDGES,
    "shapes": (*SHAPE_EDGES, *LONG_EDGES),
}
# A derivative is a limit: there is none at a kink or a non-finite point, and zeros and ties may be kinks.
NOT_DIFFERENTIABLE = {"zeros", "ties", "extreme", "nan", "infinite"}

Drawn = dict[str, Any]


def samples_of(case: "Case", variant: Variant) -> tuple[Sample, ...]:
    drawer = _Drawer(case, variant)
    skipped = case.without | (NOT_DIFFERENTIABLE if variant.gradient else {"tiny"})
    skipped |= set(_NUMBER_EDGES) if variant.shapes else set()
    long = dict(drawer.long_edges(skipped))
    if variant.layouts:
        sizes = {"": drawer.ordinary} | dict(zip(["long_"], long.values(), strict=False))
        return tuple(
            _sample(
                size + layout,
                {k: _laid_out(v, layout) for k, v in values.items()},
                variant,
                False,
                bool(size),
            )
            for size, values in sizes.items()
            for layout in variant.layouts
        )
    # The long ones come first, where no edge can have damaged the heap.
    named = {ORDINARY: drawer.ordinary} | long
    named |= {name: values for name, values in drawer.edges() if name not in skipped}
    for name, given in {**case.samples, **case.raises}.items():
        # A gradient or a shape need not compute the part of the graph that raises.
        spared = (variant.gradient or variant.shapes) and name in case.raises
        if not spared and (values := drawer.given(given)) is not None:
            named[name] = values
    samples = [
        _sample(name, values, variant, name in case.raises, values is long.get(name))
        for name, values in named.items()
        if drawer.fits(values) and (name in case.samples or not variant.turned or name == ORDINARY)
    ]
    if variant.derivative in ("reverse", "second") and not case.topic:
        samples += [
            replace(
                _sample(f"smooth_{name}", values, variant, False, False),
                where_not_smooth=samples[0].arguments,
            )
            for name, values in drawer.edges()
            if name in ("zeros", "ties") and name not in case.without
        ]
    return tuple(samples)


def _sample(name: str, values: Drawn, variant: Variant, must_raise: bool, lengthened: bool) -> Sample:
    turned = {key: values[key].T.copy() for key in variant.turned}
    arguments = [
        Argument.of(value) for key, value in (values | turned).items() if key not in variant.constant
    ]
    step = [Argument(np.zeros(()))] if variant.derivative == "forward" else []
    return Sample(name, (*arguments, *step), must_raise, calls=2 if lengthened else 4, lengthened=lengthened)


def constants_of(case: "Case", variant: Variant) -> Drawn:
    return {name: _Drawer(case, variant).ordinary[name] for name in variant.constant}


class _Drawer:
    def __init__(self, case: "Case", variant: Variant) -> None:
        self._seed, self._variant = case.name, variant
        self.ordinary = self._draw_all(variant.operands, ORDINARY)

    def edges(self) -> Iterator[tuple[str, Drawn]]:
        operands, variant = self._variant.operands, self._variant
        choices = max((len(o.values) for o in operands.values() if isinstance(o, Fixed)), default=1)
        for edge in (*(f"value_{n + 1}" for n in range(1, choices)), *_NUMBER_EDGES, "tiny", *_INDEX_EDGES):
            drawn = self._draw_all({k: v for k, v in operands.items() if k not in variant.constant}, edge)
            if changed := {name: value for name, value in drawn.items() if value is not None}:
                yield edge, self.ordinary | changed
        if not variant.retyped:
            yield from self._shape_edges()

    def long_edges(self, skipped: Container[str]) -> Iterator[tuple[str, Drawn]]:
        """A derived graph gets one of them, which reaches its own code at little cost."""
        variant = self._variant
        edges = (
            []
            if variant.static or variant.only_on is not None
            else long_axes(variant.operands, variant.constant)
        )
        wanted = [(edge, lengths) for edge, lengths in edges if edge not in skipped]
        for edge, lengths in wanted if variant.is_plain else wanted[-1:]:
            if (values := self._resized(lengths)) is not None:
                yield edge, values

    def given(self, given: Mapping[str, Any]) -> Drawn | None:
        """A sample that the case spells out, or None if this variant cannot hold its values."""
        values = dict(self.ordinary)
        for name, value in given.items():
            operand = self._variant.operands.get(name)
            if operand is None or name in self._variant.constant:
                return None
            if isinstance(operand, Sparse):
                value = type(values[name])(value, dtype=operand.dtype)
            elif not isinstance(operand, Generator):
                with np.errstate(all="ignore"):
                    exact, value = np.asarray(value), np.asarray(value).astype(operand.dtype)
                if value.ndim != len(operand.shape):
                    raise ValueError(f"{self._seed}: a sample gives {name!r} the wrong number of axes")
                if value.dtype.kind in "biu" and not np.array_equal(exact, value):
                    return None
            values[name] = np.stack([value] * BATCH) if name in self._variant.batched else value
        return values

    def fits(self, values: Drawn) -> bool:
        frozen = values.keys() if self._variant.static else self._variant.constant
        return all(np.shape(values[name]) == np.shape(self.ordinary[name]) for name in frozen)

    def _shape_edges(self) -> Iterator[tuple[str, Drawn]]:
        operands = self._variant.operands
        leading = next((o.shape for o in operands.values() if o.shape and not isinstance(o, Fixed)), ())
        free = [length for length in leading if length != 1]
        for edge, (axis, length) in SHAPE_EDGES.items():
            if not free or (axis == -1 and free[0] == free[-1]):
                continue
            if (values := self._resized({free[axis]: length})) is not None:
                yield edge, values

    def _resized(self, lengths: Mapping[int, int]) -> Drawn | None:
        """Axes of equal length are the same axis, in every operand."""
        operands = self._variant.operands
        resized = {name: operand.resized(lengths) for name, operand in operands.items()}
        changed = {name: o for name, o in resized.items() if o is not None and o != operands[name]}
        if None in resized.values() or changed.keys() & self._variant.constant:
            return None
        return self.ordinary | self._draw_all(changed, ORDINARY)

    def _draw_all(self, operands: Mapping[str, Operand], edge: str) -> Drawn:
        drawn = {}
        for name, operand in operands.items():
            rng = np.random.RandomState(zlib.crc32(f"{self._seed} {name} {edge}".encode()))
            value = operand.draw(rng, edge)
            if value is not None and name in self._variant.batched:
                value = np.stack([value, *(operand.draw(rng, edge) for _ in range(BATCH - 1))])
            if edge == "large" and self._variant.derivative == "autodiff" and name in self._variant.gradient:
                value = None if value is None else _without_ties(value, rng)
            drawn[name] = value
        return drawn


def _without_ties(value: np.ndarray, rng: np.random.RandomState) -> np.ndarray:
    """At a tie there is no derivative, and each library has its own convention."""
    return np.asarray(value * rng.uniform(0.999, 1, value.shape), value.dtype)


def _laid_out(value: Any, layout: str) -> Any:
    if not isinstance(value, np.ndarray) or value.ndim == 0:
        return value
    if layout == "fortran":
        return np.asfortranarray(value)
    steps = (-1, *[2] * (value.ndim - 1)) if value.ndim > 1 else (2,)
    return Argument(value, tuple(range(value.ndim)), steps).fresh()
