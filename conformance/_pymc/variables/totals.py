"""Holds a model's whole log-density to its parts: each term, Jacobian and potential, once."""

import contextlib
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from conformance._data import tolerance
from conformance._data.comparing import Band
from conformance._data.graph import Variable
from conformance._data.opinion import Judge
from conformance._pymc import models, posterior
from conformance._pymc.variables.evaluation import python_function
from conformance._pymc.variables.opinions import Opinions, number
from conformance._pymc.variables.terms import Expected


@dataclass(frozen=True)
class Parts:
    """At one point, by the name of each variable and potential. A term holds its Jacobian."""

    terms: Mapping[str, float]
    jacobians: Mapping[str, float]
    # The sum of the sizes of all their elements, which tells how rounding grows.
    size: float
    single_precision: bool

    @property
    def allowed(self) -> float:
        return tolerance.of_a_total(self.size if math.isfinite(self.size) else 0, self.single_precision)


@dataclass(eq=False)
class Total:
    """What one call of `Model.logp` gave, and what it was meant to hold."""

    model: Any
    result: Variable
    # The names of the variables and potentials; None for all.
    terms: Sequence[str] | None
    has_jacobians: bool

    def right(self, parts: Parts) -> float:
        names = parts.terms if self.terms is None else self.terms
        left_out = 0 if self.has_jacobians else sum(parts.jacobians.get(name, 0) for name in names)
        return sum(parts.terms[name] for name in names) - left_out

    def value(self, point: posterior.Point, parts: Parts) -> float:
        """Rewriting takes long, and is needed only where the graph as written loses its digits."""
        arguments = [point[variable.name] for variable in self._inputs]
        with contextlib.suppress(Exception):  # PyMC asserts things that its rewrites remove
            if abs((value := float(self._as_written(*arguments)[0])) - self.right(parts)) <= parts.allowed:
                return value
        return float(self._rewritten(*arguments)[0])

    @cached_property
    def _inputs(self) -> list[Variable]:
        return list(self.model.value_vars)

    @cached_property
    def _as_written(self) -> Callable[..., list[Any]]:
        return python_function(self._inputs, [self.result])

    @cached_property
    def _rewritten(self) -> Callable[..., list[Any]]:
        return python_function(self._inputs, [self.result], models.parameter_checks(self.model))


Known = Mapping[str, tuple[posterior.Point, Parts]]


def judge_totals(totals: Sequence[Total], known: Known, model: Any) -> Iterator[Opinions]:
    """A total of another model is left out, unless that is a copy with the same variables."""
    about = Opinions("(total)", "", "total")
    for n, total in enumerate(total for total in totals if _names_in(total.model) == _names_in(model)):
        with about.judging(next(iter(known), "")):
            pairs = {
                f"{name}#{n + 1}" if n else name: (
                    total.value(point, parts),
                    total.right(parts),
                    parts.allowed,
                )
                for name, (point, parts) in known.items()
            }
            _hold(pairs, "PyMC's total", about)
    if about.hearings:
        yield about


def judge_stored(
    known: Known, parts_at: Callable[[posterior.Point], Parts], backend: str | None
) -> Iterator[Opinions]:
    """The log-density that the sampler itself computed at a draw, and stored in the trace."""
    pairs = {}
    for name, (point, parts) in known.items() if backend else ():
        if isinstance(point, posterior.Draw):
            right = sum(parts.terms.values())
            got, allowed = point.log_density(right), parts.allowed
            if math.isfinite(right) and not abs(got - right) <= allowed:
                # The trace has the natural scale, from which the sampler's own point is known only roughly.
                moved = [abs(sum(parts_at(near).terms.values()) - right) for near in point.as_rounded]
                allowed += tolerance.MARGIN * np.max(moved)
            if math.isfinite(allowed):
                pairs[name] = got, right, allowed
    if pairs:
        _hold(pairs, "the trace's log-density", about := Opinions("(trace)", "", "total", backend))
        yield about


def _hold(pairs: Mapping[str, tuple[float, float, float]], subject: str, about: Opinions) -> None:
    """By sample: the number, the sum of the terms, and how far apart they may be."""
    if offset := _constant_in(list(pairs.values())):
        about.note(f"It is off by {number(offset)} at each point: a constant, which is harmless.")
    for sample, (got, right, allowed) in pairs.items():
        if math.isnan(right):
            continue  # the term that is NaN has its own row
        message = (
            f"{subject} is {number(got)}, and the terms, Jacobians and potentials add up to {number(right)}"
        )
        details = {"message": message, "got": number(got), "expected": number(right), "error": None}
        band = Band(np.array([right + offset]), allowed, allowed)
        about.hold(sample, np.array([got]), Expected(Judge.TERMS, band, details=details))


def _constant_in(pairs: Sequence[tuple[float, float, float]]) -> float:
    """By which each number is off, if there are enough different points to tell."""
    got, right, allowed = np.array(pairs).reshape(-1, 3).T
    gaps = got - right
    if not np.isfinite(gaps).all() or (np.abs(gaps) <= allowed).all() or len(np.unique(right)) < 3:
        return 0.0
    middle = float(np.median(gaps))
    return middle if (np.abs(gaps - middle) <= allowed).all() else 0.0


def _names_in(model: Any) -> list[list[str]]:
    return [sorted(v.name for v in group) for group in (model.value_vars, model.basic_RVs, model.potentials)]
