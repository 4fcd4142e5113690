"""Draws mutants from PyTensor's source alone. Nothing here knows the catalog."""

import ast
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from benchmarks.mutants.operators import Token, Tokens
from conformance._data.turns import in_turns
from conformance._history.changed.source import Function, Place, Source

_DISPATCHES = ("numba", "jax", "mlx")
AREAS = (*_DISPATCHES, "rewrites", "gradients")
_GRADIENT_METHODS = ("pullback", "pushforward", "L_op", "R_op", "grad")


@dataclass(frozen=True)
class Mutant:
    area: str
    place: Place
    token: Token
    # The file without the fault.
    sound: bytes

    @property
    def path(self) -> str:
        return self.place.path

    @property
    def text(self) -> bytes:
        token = self.token
        return self.sound[: token.start] + token.replacement.encode() + self.sound[token.end :]

    @property
    def line(self) -> int:
        return self.sound.count(b"\n", 0, self.token.start) + 1

    @property
    def function(self) -> str:
        return ".".join(n.name for n in self.place.parents if isinstance(n, Function | ast.ClassDef))

    @property
    def before(self) -> str:
        return self.sound.splitlines()[self.line - 1].decode().strip()

    @property
    def after(self) -> str:
        return self.text.splitlines()[self.line - 1].decode().strip()

    def __str__(self) -> str:
        return f"{self.path}:{self.line} ({self.function})"


def draw(source: Source, seed: int, count: int, areas: Sequence[str] = AREAS) -> list[Mutant]:
    """The areas take turns, and each token of an area is as likely. A larger count only adds to the end."""
    pools: dict[str, list[Mutant]] = {area: [] for area in AREAS}
    for path in sorted(source.files):
        for mutant in _mutants_in(source, path):
            pools[mutant.area].append(mutant)
    for area, pool in pools.items():
        random.Random(f"{seed} {area}").shuffle(pool)
    return in_turns(pools[area] for area in areas)[:count]


def _mutants_in(source: Source, path: str) -> Iterator[Mutant]:
    text, area = source.files[path], _area_of_file(path)
    has_gradient = any(f"def {name}(".encode() in text for name in _GRADIENT_METHODS)
    if not path.endswith(".py") or not (area or has_gradient):
        return
    tokens = Tokens(text)
    for place in source.places(path):
        if place.functions and (area or _is_in_a_gradient(place)):
            yield from (Mutant(area or "gradients", place, token, text) for token in tokens.of(place))


def _area_of_file(path: str) -> str | None:
    parts = path.removesuffix(".py").split("/")
    # graph/rewriting is the machinery that applies rewrites, and holds none.
    if "rewriting" in parts and parts[0] != "graph":
        return "rewrites"
    return next((name for name in _DISPATCHES if parts[:3] == ["link", name, "dispatch"]), None)


def _is_in_a_gradient(place: Place) -> bool:
    method = place.functions[0]
    return bool(method.owner) and getattr(method.node, "name", "") in _GRADIENT_METHODS
