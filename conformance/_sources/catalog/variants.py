"""The graphs that one case stands for. Needs no PyTensor, so ids are the same on every release."""

import itertools
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, Literal, cast, get_args

from conformance._sources.catalog.operands import Matrices, Numbers, Operand

PLAIN = "plain"
LAYOUTS = ("fortran", "strided")
DTYPES = (
    *("bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
    *("float16", "float32", "float64", "complex64", "complex128"),
)

Derivative = Literal["grad", "reverse", "autodiff", "second", "forward"]
# The backends besides the reference on which a kind of derivative runs, where those are not all.
# Three of them test how the graph is built, and that is the same for every backend.
_ONLY_ON: dict[Derivative | None, tuple[str, ...]] = {
    "autodiff": ("jax",),
    "reverse": (),
    "second": (),
    "forward": (),
}
# An option often changes the shape or the gradient, and these variants cost little.
_FOR_EVERY_OPTION = re.compile(r"shape|reverse(:[^+]+)?")


@dataclass(frozen=True)
class Variant:
    operands: Mapping[str, Operand]
    parameters: Mapping[str, Any]
    quick: bool = False
    retyped: frozenset[str] = frozenset()
    static: bool = False
    # With `static`: the operand whose first length is still not declared.
    any_rows: str | None = None
    batched: frozenset[str] = frozenset()
    constant: frozenset[str] = frozenset()
    gradient: frozenset[str] = frozenset()
    layouts: tuple[str, ...] = ()
    # Operands that come with their axes in reverse order, and that the graph turns back.
    turned: frozenset[str] = frozenset()
    # Operands that are left out, each with the one whose variable takes its place.
    tied: tuple[tuple[str, str], ...] = ()
    # Which derivative is taken in the operands of `gradient`.
    derivative: Derivative | None = None
    # Its results are the shapes of the case's outputs, which rewrites infer alike for every backend.
    shapes: bool = False
    # Those that the case is about, besides the reference. None stands for all.
    backends: tuple[str, ...] | None = None

    @property
    def is_plain(self) -> bool:
        changes = (
            self.retyped,
            self.static,
            self.batched,
            self.constant,
            self.gradient,
            self.layouts,
            self.tied,
            self.turned,
        )
        return not (any(changes) or self.shapes)

    @property
    def only_on(self) -> tuple[str, ...] | None:
        own = () if self.shapes else _ONLY_ON.get(self.derivative)
        if own is None or self.backends is None:
            return self.backends if own is None else own
        return tuple(name for name in own if name in self.backends)


def derive_variants(
    operands: Mapping[str, Operand],
    sweeps: Mapping[str, Mapping[str, Any]],
    words: str,
    quick: bool | str,
    cross: bool,
    backends: tuple[str, ...] | None = None,
) -> dict[str, Variant]:
    quick_words = [PLAIN, *quick.split()] if isinstance(quick, str) else [PLAIN] * quick
    variants = {}
    for position, labels in enumerate(itertools.product(*sweeps.values())):
        chosen = dict(zip(sweeps, labels, strict=True))
        parameters = {name: sweeps[name][label] for name, label in chosen.items()}
        derived = [*quick_words, *_spelled_out(words)]
        if position and not cross:
            derived = list(filter(_FOR_EVERY_OPTION.fullmatch, derived))
        # `grad` runs on the reference too.
        repeated = {word.replace("grad", "reverse", 1) for word in derived if word.startswith("grad")}
        for word in dict.fromkeys(word for word in [PLAIN, *derived] if word not in repeated):
            variant = Variant(operands, parameters, quick=word in quick_words, backends=backends)
            steps = [] if word == PLAIN else word.split("+")
            for step in steps:
                variant = _apply(step, variant)
            if variant.derivative == "forward" and variant.batched:
                raise ValueError(f"cannot derive {word!r}: forward does not combine with batched")
            if variant.shapes and variant.derivative:
                raise ValueError(f"cannot derive {word!r}: shape does not combine with a derivative")
            parts = [f"{name}:{label}" for name, label in chosen.items()] + steps
            variants["+".join(parts) or PLAIN] = variant
    return variants


def with_those_for_all(
    variants: Mapping[str, Variant], spelled_out: Collection[str], without: Collection[str]
) -> dict[str, Variant]:
    """What every case of the catalog gets unasked. `spelled_out` are the operands of its own samples."""
    found = dict(variants)
    for label, variant in variants.items():
        base, steps = [] if label == PLAIN else [label], []
        if variant.is_plain:
            turnable = [name for name in spelled_out if _can_turn(variant.operands[name])]
            has_lengths = "static" not in without and any(one.shape for one in variant.operands.values())
            steps = [["static", "shape"]] * has_lengths + [[":".join(["turned", *turnable])]] * bool(turnable)
        elif variant.derivative == "grad":
            twin = replace(variant, derivative="reverse", quick=False)
            found.setdefault(re.sub(r"(^|\+)grad\b", r"\1reverse", label), twin)
        for words in steps:
            derived = reduce(lambda one, step: _apply(step, one), words, replace(variant, quick=False))
            found.setdefault("+".join([*base, *words]), derived)
    return found


def _can_turn(operand: Operand) -> bool:
    return isinstance(operand, Numbers | Matrices) and len(operand.shape) > 1 and not operand.is_shared


def _spelled_out(words: str) -> Iterator[str]:
    for word in words.split():
        verb, colon, names = word.partition(":")
        yield from (
            (kind + colon + names for kind in get_args(Derivative)) if verb == "derivatives" else [word]
        )


def _apply(step: str, variant: Variant) -> Variant:
    verb, *names = step.split(":")
    if unknown := set(names) - variant.operands.keys():
        raise ValueError(f"variant {step!r} names {min(unknown)!r}, which is no operand")
    data = [name for name, operand in variant.operands.items() if operand.is_data]
    if verb in DTYPES:
        targets = names or [name for name in data if variant.operands[name].dtype != "bool"]
        changed = {name: replace(variant.operands[name], dtype=verb) for name in targets}
        return replace(
            variant, operands={**variant.operands, **changed}, retyped=variant.retyped | {*changed}
        )
    if verb == "static":
        return replace(variant, static=True)
    if verb == "partly_static":
        for name in names or data:
            if any(n != 1 for n in variant.operands[name].shape[:1]):
                return replace(variant, static=True, any_rows=name)
    if verb == "shape":
        return replace(variant, shapes=True)
    if verb in ("layouts", *LAYOUTS):
        # A variant of their own, because Numba compiles again for each layout.
        return replace(variant, layouts=LAYOUTS if verb == "layouts" else (verb,))
    if verb == "batched":
        return replace(variant, batched=frozenset(names or data))
    if verb == "turned" and names and all(_can_turn(variant.operands[name]) for name in names):
        return replace(variant, turned=frozenset(names))
    if verb == "constant" and names:
        return replace(variant, constant=frozenset(names))
    if verb == "tied" and len(names) > 1:
        kept = {name: operand for name, operand in variant.operands.items() if name not in names[1:]}
        return replace(variant, operands=kept, tied=tuple((name, names[0]) for name in names[1:]))
    inexact = [name for name in data if variant.operands[name].dtype.startswith("float")]
    if verb in get_args(Derivative) and (names or inexact):
        return replace(variant, gradient=frozenset(names or inexact), derivative=cast(Derivative, verb))
    raise ValueError(
        f"cannot derive {step!r}: use a dtype, static, partly_static, shape, layouts, batched, "
        "constant:NAME, turned:MATRIX, tied:NAME:NAME, "
        f"or for floats one of {', '.join(get_args(Derivative))}"
    )
