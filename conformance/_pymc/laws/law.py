"""A law is a distribution with its parameters, which are batched as NumPy broadcasts them."""

import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cache, cached_property
from typing import Any, ClassVar, Self

import numpy as np

from conformance._pymc.laws.numbers import Function, floor, has_digits, log1mexp, logaddexp, widened

# Takes an argument and the number of its last axes that belong to one member of the batch.
Change = Callable[[Any, int], Any]


class NoFormula(Exception):
    """The law has no cdf in closed form."""


@dataclass(frozen=True)
class Law:
    """Its fields are arrays, other laws or tuples of laws. Each method takes and gives arrays."""

    # By field: the axes that it has beyond the batch, where it has any.
    AXES: ClassVar[Mapping[str, int]] = {}

    @property
    def name(self) -> str:
        return type(self).__name__

    @property
    def ndim(self) -> int:
        """Of one observation."""
        return 0

    @property
    def is_discrete(self) -> bool:
        return False

    @property
    def is_normalised(self) -> bool:
        """False where it is usual to leave a constant out."""
        return True

    def logpdf(self, x: Any) -> Any:
        raise NotImplementedError

    def logcdf(self, x: Any) -> Any:
        """Of `x` or less."""
        raise NoFormula

    def logsf(self, x: Any) -> Any:
        """Of more than `x`."""
        return log1mexp(self.logcdf(x))

    def ends(self) -> tuple[Any, Any]:
        return -math.inf, math.inf

    def coordinates(self, x: Any) -> Any:
        """Those of an observation in which the density is taken."""
        return x

    def axes_of(self, name: str) -> int:
        return self.AXES.get(name, 0)

    def changed(self, change: Change, axes: int = 0) -> Self:
        def one(value: Any, own: int) -> Any:
            if isinstance(value, tuple):
                return tuple(one(part, own) for part in value)
            return value.changed(change, own) if isinstance(value, Law) else change(value, own)

        new = {f.name: one(getattr(self, f.name), axes + self.axes_of(f.name)) for f in _batched_fields(self)}
        return replace(self, **new)

    def with_parts(self, change: Callable[["Law"], "Law"]) -> "Law":
        """With `change` applied to each law inside it, and then to itself."""

        def one(value: Any) -> Any:
            if isinstance(value, tuple):
                return tuple(map(one, value))
            return value.with_parts(change) if isinstance(value, Law) else value

        return change(replace(self, **{f.name: one(getattr(self, f.name)) for f in _batched_fields(self)}))

    def arguments(self) -> list[Any]:
        found: list[Any] = []
        self.changed(lambda value, _: found.append(value))
        return found

    def picked(self, batch: tuple[int, ...], where: Any) -> Self:
        """Some members of the batch, along one axis."""
        return self.changed(lambda value, axes: picked(value, axes, batch, where))

    def in_many_digits(self) -> Self:
        return self.changed(lambda value, _: widened(value))


def _batched_fields(law: Law) -> list[Any]:
    return [f for f in fields(law) if f.compare]


def option(default: Any = None) -> Any:
    """A field of a law that is the same for the whole batch, and no array."""
    return field(default=default, compare=False)


def tidy(value: Any, axes: int) -> np.ndarray:
    """Without the leading axes of length 1 that only serve broadcasting."""
    array = np.asarray(value)
    while array.ndim > axes and array.shape[0] == 1:
        array = array[0, ...]
    return array.reshape((1,) * (axes - array.ndim) + array.shape)


def picked(value: Any, axes: int, batch: tuple[int, ...], where: Any) -> np.ndarray:
    """`where` holds positions in the flattened batch. What the whole batch shares is not repeated."""
    array = tidy(value, axes)
    if array.ndim == axes:
        return array
    return np.broadcast_to(array, batch + array.shape[array.ndim - axes :])[np.unravel_index(where, batch)]


@dataclass(frozen=True)
class Support:
    # A number, the name of a parameter, or a function of the parameters.
    low: Any = -math.inf
    high: Any = math.inf
    # Whether the formula holds at the ends. If not, the density is zero there.
    closed: bool = True

    def ends(self, parameters: Mapping[str, Any]) -> tuple[Any, Any]:
        low, high = (
            parameters[end] if isinstance(end, str) else call(end, parameters) if callable(end) else end
            for end in (self.low, self.high)
        )
        return low, high


REAL, FROM_ZERO, ABOVE_ZERO, UNIT = Support(), Support(0), Support(0, closed=False), Support(0, 1)


@cache
def names_of(function: Function) -> tuple[str, ...]:
    return tuple(inspect.signature(function).parameters)


def call(function: Function, parameters: Mapping[str, Any]) -> Any:
    return function(*(parameters[name] for name in names_of(function)))


@dataclass(frozen=True, eq=False)
class Family:
    """One line of a textbook. Formulas take `x`, within the support, and valid parameters by name."""

    name: str
    logpdf: Function
    # Either follows from the other, to the digits that there are. Those of a count can also be summed.
    logcdf: Function | None = None
    logsf: Function | None = None
    support: Support = REAL
    is_discrete: bool = False
    # The parameters that must be above 0, and those that must lie from 0 to 1; and any other condition.
    positive: str = ""
    chances: str = ""
    valid: Function | None = None
    # The other ways in which it can be written: each takes such arguments, and gives parameters by name.
    spellings: Sequence[Function] = ()
    defaults: Mapping[str, Any] = field(default_factory=dict)
    # Of one observation; and by argument, of one member of the batch.
    ndim: int = 0
    axes: Mapping[str, int] = field(default_factory=dict)
    is_normalised: bool = True
    coordinates: Function | None = None

    @property
    def argument_names(self) -> set[str]:
        functions = (self.logpdf, *self.spellings)
        return {name for function in functions for name in names_of(function)} - {"x"}

    def __call__(self, **arguments: Any) -> "Textbook":
        return Textbook(tuple(arguments.values()), self, tuple(arguments))

    def parameters(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        given = dict(arguments)
        for known in (given, self.defaults):
            given = {**known, **given}
            for spelling in self.spellings:
                if given.keys() >= set(names_of(spelling)):
                    given = call(spelling, given) | given
        return {name: given[name] for name in names_of(self.logpdf)[1:]}


@dataclass(frozen=True)
class Textbook(Law):
    """A family with its arguments as they were written."""

    values: tuple[Any, ...]
    family: Family = option()
    names: tuple[str, ...] = option()

    @property
    def name(self) -> str:
        return self.family.name

    @property
    def ndim(self) -> int:
        return self.family.ndim

    @property
    def is_discrete(self) -> bool:
        return self.family.is_discrete

    @property
    def is_normalised(self) -> bool:
        return self.family.is_normalised

    @cached_property
    def parameters(self) -> dict[str, Any]:
        found = self.family.parameters(dict(zip(self.names, self.values, strict=True)))
        return {name: np.asarray(value) for name, value in found.items()}

    def changed(self, change: Change, axes: int = 0) -> Self:
        pairs = zip(self.names, self.values, strict=True)
        return replace(self, values=tuple(change(v, axes + self.family.axes.get(n, 0)) for n, v in pairs))

    def ends(self) -> tuple[Any, Any]:
        return self.family.support.ends(self.parameters)

    def coordinates(self, x: Any) -> Any:
        return self.family.coordinates(x) if self.family.coordinates else x

    def logpdf(self, x: Any) -> Any:
        inside: Any = True
        if not self.ndim:
            low, high = self.ends()
            inside = (low <= x) & (x <= high) if self.family.support.closed else (low < x) & (x < high)
            inside = inside & (abs(x) != math.inf)
        return self._where(inside, self.family.logpdf, x, -math.inf)

    def logcdf(self, x: Any) -> Any:
        return self._tail(x, self.family.logcdf, self.family.logsf, self._summed_below, -math.inf, 0.0)

    def logsf(self, x: Any) -> Any:
        return self._tail(x, self.family.logsf, self.family.logcdf, self._summed_above, 0.0, -math.inf)

    @property
    def terms_in_cdf(self) -> float:
        """Where that is a sum of its chances."""
        is_summed = self.is_discrete and not (self.ndim or self.family.logcdf or self.family.logsf)
        return float(np.max(self.ends()[1]) - np.min(self.ends()[0])) if is_summed else 0

    def _tail(
        self, x: Any, own: Function | None, other: Function | None, summed: Function, low: float, high: float
    ) -> Any:
        """`low` and `high` are its values below the support and from the end of that on."""
        if self.ndim or not (own or other or self.is_discrete):
            raise NoFormula
        start, end = self.ends()
        x = floor(x) if self.is_discrete else x
        below = x < start if self.is_discrete else x <= start
        inside, outside = ~np.asarray(below | (x >= end)), np.where(below, low, high)
        if own:
            found = self._where(inside, own, x, outside)
            # The logarithm of nearly 1 keeps its digits only if it is taken from the other tail.
            if other and np.any(nearly_all := inside & np.asarray(found > -1e-6)):
                return np.where(nearly_all, log1mexp(self._where(nearly_all, other, x, -1.0)), found)
            return found
        found = log1mexp(self._where(inside, other, x, 0.0)) if other else summed(x)
        return np.where(self._is_valid(), np.where(inside, found, outside), -math.inf)

    def _summed_below(self, x: Any) -> Any:
        return self._summed(x, lambda k: k <= x)

    def _summed_above(self, x: Any) -> Any:
        return self._summed(x, lambda k: k > x)

    def _summed(self, x: Any, counts: Function) -> Any:
        (low, high), total = self.ends(), -math.inf
        for k in range(int(np.min(low)), int(np.max(high)) + 1):
            term = self.logpdf(widened(k) if has_digits(x) else np.float64(k))
            total = logaddexp(total, np.where(counts(k), term, -math.inf))
        return np.minimum(total, 0)

    def _is_valid(self) -> Any:
        family, given = self.family, self.parameters
        valid = call(family.valid, given) if family.valid else True
        for name in (*family.positive.split(), *family.chances.split()):
            value = given[name]
            holds = np.asarray(value > 0 if name in family.positive.split() else (value >= 0) & (value <= 1))
            valid = valid & holds.all(axis=tuple(range(-family.axes.get(name, 0), 0)))
        return valid

    def _where(self, inside: Any, formula: Function, x: Any, outside: Any) -> Any:
        """The formula sees only the members for which it holds. Invalid parameters give -inf."""
        x, valid, axes = np.asarray(x), self._is_valid(), self.family.axes
        batch = np.broadcast_shapes(
            x.shape[: x.ndim - self.ndim],
            *(value.shape[: value.ndim - axes.get(name, 0)] for name, value in self.parameters.items()),
        )
        kind = object if any(map(has_digits, (x, *self.values))) else float
        result = np.broadcast_to(np.where(valid, outside, -math.inf), batch).astype(kind).ravel()
        if (where := np.flatnonzero(np.broadcast_to(inside & valid, batch))).size:
            given = {name: picked(v, axes.get(name, 0), batch, where) for name, v in self.parameters.items()}
            result[where] = call(formula, given | {"x": picked(x, self.ndim, batch, where)})
        return result.reshape(batch)
