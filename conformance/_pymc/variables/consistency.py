"""Judges a scalar distribution that has no textbook law by what any distribution must do."""

import contextlib
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from conformance._data.opinion import Judge
from conformance._data.variables import FunctionName
from conformance._pymc.variables import following, integrating
from conformance._pymc.variables.draws import spread_over
from conformance._pymc.variables.integrating import Cells
from conformance._pymc.variables.isolated import Isolated, NotOffered
from conformance._pymc.variables.opinions import Opinions, element, number

# Of the logarithm of an integral, and of a probability.
_TOLERANCE, _USELESS = 3e-4, 1e-2
_USUAL_ENDS = (-math.inf, math.inf, 0.0, 1.0, -1.0, -math.pi, math.pi)
_MORE_ENDS, _DRAWS, _MOST_ELEMENTS = 8, 20_000, 4_000_000
_CHANCES = np.array([1e-4, 0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 0.9999])


@dataclass(frozen=True)
class Setting:
    """The variable's operands at one point, and a value that has a density there."""

    sample: str
    # The point, for a reader.
    where: str
    operands: Sequence[Any]
    value: np.ndarray


@dataclass(frozen=True)
class _Reading:
    """One way to take a formula, which need not state its support: its cells at each setting."""

    cells: list[Cells]

    @cached_property
    def totals(self) -> np.ndarray:
        return np.array([one.log_total for one in self.cells])

    @cached_property
    def tolerance(self) -> float:
        return _TOLERANCE + 4 * max(one.relative_error for one in self.cells)

    @property
    def is_known(self) -> bool:
        return bool(np.isfinite(self.totals).all()) and self.tolerance < _USELESS

    @property
    def is_constant(self) -> bool:
        return bool(np.ptp(self.totals) <= self.tolerance)

    @property
    def is_one(self) -> bool:
        return bool(np.abs(self.totals).max() <= self.tolerance)


class _Element:
    def __init__(self, isolated: Isolated, settings: Sequence[Setting], position: int) -> None:
        self._isolated, self.position = isolated, position
        self.settings = [one for one in settings if np.isfinite(self.function("logp", one)(self._at(one)))]

    def function(self, quantity: FunctionName, setting: Setting) -> integrating.LogDensity:
        return self._isolated.of_element(quantity, setting.operands, setting.value, self.position)

    def _at(self, setting: Setting) -> np.ndarray:
        return np.ravel(setting.value)[[self.position]].astype("float64")

    def _ends(self, setting: Setting) -> np.ndarray:
        """In the same order for each setting."""
        own = []
        for operand in (np.asarray(o) for o in setting.operands if np.asarray(o).dtype.kind in "fiu"):
            try:
                own.append(np.broadcast_to(operand, setting.value.shape).flat[self.position])
            except ValueError:
                own += list(operand.flat[:4])
        stated = sorted(set(self._isolated.numbers_in("logp")) - set(_USUAL_ENDS), key=abs)
        return np.array([*_USUAL_ENDS, *own[:_MORE_ENDS], *filter(math.isfinite, stated[:_MORE_ENDS])], float)

    @cached_property
    def readings(self) -> list[_Reading]:
        """Those that give an integral, the likeliest first. Whole floats may be counts too."""
        observed, ends = [self._at(one)[0] for one in self.settings], [*map(self._ends, self.settings)]
        densities, wholes = [self.function("logp", one) for one in self.settings], []
        if all((one.value % 1 == 0).all() for one in self.settings):
            with contextlib.suppress(NotOffered):
                wholes.append([*map(integrating.of_counts, densities, observed)])
        if self._isolated.variable.dtype.startswith("float"):
            marks = [filter(math.isfinite, listed) for listed in ends]
            wholes.append([*map(integrating.of_the_line, densities, observed, marks)])
        pairs = set.intersection(
            *(set(integrating.supports(*one)) for one in zip(ends, observed, strict=True))
        )
        found = [
            _Reading([cells.between(own[low], own[high]) for cells, own in zip(whole, ends, strict=True)])
            for low, high in sorted(pairs, key=lambda pair: (max(pair), min(pair)))
            for whole in wholes
        ]
        return [reading for reading in found if reading.is_known]

    @cached_property
    def accepted(self) -> list[_Reading]:
        constant = [reading for reading in self.readings if reading.is_constant]
        return [reading for reading in constant if reading.is_one][:2] or constant

    def is_a_tail(self) -> bool:
        """Like the term of a censored observation: a probability that falls from 1 or rises to it."""
        for reading in self.readings[:4]:
            heights = np.exp(self.function("logp", self.settings[0])(np.unique(reading.cells[0].left)))
            steps = np.diff(heights := heights[heights > 0])
            if abs(heights.max(initial=0) - 1) < 1e-6 and ((steps <= 1e-9).all() or (steps >= -1e-9).all()):
                return True
        return False


class Consistency:
    def __init__(self, isolated: Isolated, name: str, settings: Sequence[Setting]) -> None:
        self._isolated, self._name, self._shape = isolated, name, settings[0].value.shape
        flat = np.ravel(settings[0].value)
        positions = (
            sorted({*spread_over(flat.size), int(flat.argmin()), int(flat.argmax())}) if flat.size else []
        )
        elements = (_Element(isolated, settings, position) for position in positions)
        self._elements = [one for one in elements if one.settings and one.readings]
        if not self._elements:
            raise NotOffered("its formula has no integral that can be computed")

    def judge_integral(self, about: Opinions) -> None:
        beside_densities = any(one.accepted and one.accepted[0].is_one for one in self._elements)
        for one in self._elements:
            if one.accepted:
                for setting in one.settings:
                    about.confirm(setting.sample, Judge.INTEGRAL)
                if not (reading := one.accepted[0]).is_one:
                    total = number(np.exp(reading.totals[0]))
                    about.note(
                        f"It integrates to {total} at each point: a constant is left out, which is harmless."
                    )
            elif beside_densities and one.is_a_tail():
                about.note("Some of its terms are tail probabilities, as of censored observations.")
            else:
                totals = one.readings[0].totals
                ends = [
                    f"{number(np.exp(totals[n]))} at {one.settings[n].where}"
                    for n in (totals.argmin(), totals.argmax())
                ]
                message = (
                    f"the density of {self._element(one)} integrates to {ends[0]}, and to {ends[1]}: "
                    "a factor that depends on a parameter is missing. If it is not meant as a density, "
                    "write it as a Potential"
                )
                about.convict(one.settings[0].sample, Judge.INTEGRAL, message, gap=float(np.ptp(totals)))
                return

    def judge_draws(self, about: Opinions) -> None:
        count = max(200, min(_DRAWS, _MOST_ELEMENTS // math.prod(self._shape)))
        drawn: dict[str, np.ndarray] = {}
        for one, n, setting in self._occasions(settings=2):
            if setting.sample not in drawn:
                draws = self._isolated.draws(setting.operands, count)
                drawn[setting.sample] = draws.reshape(len(draws), -1)
            values = drawn[setting.sample][:, [one.position]].astype("float64")
            problems = [
                following.off_the_cdf(*reading.cells[n].cdf_around(values)) for reading in one.accepted
            ]
            if all(problems):
                cells = one.accepted[0].cells[n]
                median = cells.right[np.searchsorted(cells.chances_up_to, 0.5)]
                message = (
                    f"the draws of {self._element(one)} do not follow its density at {setting.where}: their "
                    f"median is {number(np.median(values))} and the density's {median:.3g}; {problems[0]}"
                )
                about.convict(setting.sample, Judge.OWN_DRAWS, message)
                return
            about.confirm(setting.sample, Judge.OWN_DRAWS)

    def judge_cdf(self, quantity: FunctionName, about: Opinions) -> None:
        """`quantity` is logcdf, logccdf or icdf."""
        for one, n, setting in self._occasions(settings=2):
            function = one.function(quantity, setting)
            test = _off_quantiles if quantity == "icdf" else _off_chances
            problems = [test(quantity, function, r.cells[n], r.tolerance) for r in one.accepted]
            if all(problems):
                message = f"for {self._element(one)} at {setting.where}, {problems[0]}"
                about.convict(setting.sample, Judge.OWN_DENSITY, message)
                return
            about.confirm(setting.sample, Judge.OWN_DENSITY)

    def judge_range(self, low: np.ndarray, high: np.ndarray, about: Opinions) -> None:
        """Of its transform at the first setting, by element."""
        for one, n, setting in self._occasions(settings=1):
            cells, start, end = one.accepted[0].cells[n], low.flat[one.position], high.flat[one.position]
            inside = cells.between(start, end)
            held = np.flatnonzero(inside.mass > 0)
            # Where the density only underflows, it has faded first.
            for edge, beyond in ((held[0], held[0] - 1), (held[-1], held[-1] + 1)) if held.size else ():
                near = inside.between(
                    *np.sort([inside.left[edge], inside.right[edge]]) + np.array([-1e-3, 1e-3])
                )
                reach = abs(inside.left[edge] - (start if beyond < edge else end))
                if (
                    0 <= beyond < inside.mass.size
                    and near.mass.sum() > 1e-9 * inside.mass.sum()
                    and reach > 1e-3
                ):
                    message = (
                        f"its transform leaves the support: it gives values from {number(start)} to "
                        f"{number(end)}, and the density of {self._element(one)} "
                        f"ends at {number(inside.left[edge])}"
                    )
                    about.convict(setting.sample, Judge.JACOBIAN, message)
                    return

    def _occasions(self, settings: int) -> Iterator[tuple[_Element, int, Setting]]:
        for one in (one for one in self._elements if one.accepted):
            for n, setting in enumerate(one.settings[:settings]):
                yield one, n, setting

    def _element(self, one: _Element) -> str:
        return element(self._name, self._shape, one.position)


def _off_chances(
    quantity: str, function: integrating.LogDensity, cells: Cells, tolerance: float
) -> str | None:
    # Of cells that end at the same place, the last has it all.
    last = np.append(np.diff(cells.right) > 0, True) & (np.abs(cells.right) < 1e6 * (1 + _size(cells)))
    values, right = cells.right[last], cells.chances_up_to[last]
    right = right if quantity == "logcdf" else 1 - right
    got = np.exp(function(values))
    # Far out, a formula may overflow to NaN where it no longer matters.
    errors = np.where(np.isnan(got), np.minimum(right, 1 - right), np.abs(got - right))
    if errors.max(initial=0) <= tolerance:
        return None
    wrong = np.flatnonzero(errors >= errors.max() / 2)
    n = wrong[np.abs(values[wrong] - cells.right[np.searchsorted(cells.chances_up_to, 0.5)]).argmin()]
    return (
        f"its {quantity} at {number(values[n])} gives a probability of {number(got[n])}, "
        f"and the integral of its density {right[n]:.4g}"
    )


def _size(cells: Cells) -> float:
    return float(np.abs(cells.right[np.searchsorted(cells.chances_up_to, [0.01, 0.99])]).max())


def _off_quantiles(_: str, function: integrating.LogDensity, cells: Cells, tolerance: float) -> str | None:
    quantiles = function(_CHANCES)
    below, up_to = cells.cdf_around(quantiles)
    wrong = np.flatnonzero(~((below - tolerance <= _CHANCES) & (up_to + tolerance >= _CHANCES)))
    if not wrong.size:
        return None
    n = wrong[len(wrong) // 2]
    return (
        f"its icdf of {_CHANCES[n]} is {number(quantiles[n])}, up to which its density holds {up_to[n]:.3g}"
    )
