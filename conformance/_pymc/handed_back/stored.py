"""Holds what is stored with each draw to what the model gives there."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pytensor.graph.replace import graph_replace

from conformance._data.graph import Variable
from conformance._data.opinion import Judge
from conformance._data.wording import first_few
from conformance._execution.graphs.ops import names_in
from conformance._pymc.labelled import is_labelled
from conformance._pymc.laws.numbers import rounded
from conformance._pymc.traces import Arrays
from conformance._pymc.variables.at_draws import AtDraws, Known, by_variable, is_determined, spread
from conformance._pymc.variables.evaluation import Values
from conformance._pymc.variables.opinions import Opinions, element, number

_SECONDS = 2.0
# A stored value may be off by this share of its size, and by that share of its spread over the draws.
_OF_SIZE, _OF_SIZE_IN_FLOAT32, _OF_SPREAD = 1e-6, 1e-3, 1e-3
# Of one quantity, so many draws that differ get a closer look.
_CLOSER_LOOKS, _DISTURBANCES, _MARGIN = 12, 6, 10


@dataclass(frozen=True)
class Quantity:
    name: str
    # For a reader, such as "the log-likelihood of ".
    kind: str
    expression: Variable
    stored: np.ndarray


def deterministics_in(model: Any, arrays: Arrays) -> Iterator[Quantity]:
    for variable, stored in by_variable(model.deterministics, arrays).items():
        # Not the variable itself, whose stored values others may be computed from.
        anew = variable.owner.clone().outputs[variable.index]
        yield Quantity(variable.name, "", anew.values if is_labelled(anew) else anew, stored)


def natural_scales_in(model: Any, known: Known) -> Iterator[Quantity]:
    """Of the variables that are stored on the unconstrained scale too."""
    for rv in (rv for rv in model.free_RVs if rv in known and not is_labelled(rv)):
        if (transform := model.rvs_to_transforms.get(rv)) and (value := model.rvs_to_values[rv]) in known:
            yield Quantity(
                rv.name, "on its natural scale, ", transform.backward(value, *rv.owner.inputs), known[rv]
            )


def log_densities_in(model: Any, arrays: Arrays, kind: str) -> Iterator[Quantity]:
    """PyMC's formula for each, which is held to its law elsewhere. `kind` is "likelihood" or "prior"."""
    from pymc.logprob.basic import conditional_logp

    if wanted := [rv for rv in model.basic_RVs if rv.name in arrays]:
        values = {rv: rv.type() for rv in model.free_RVs} | {
            rv: model.rvs_to_values[rv] for rv in model.observed_RVs
        }
        terms = conditional_logp(values, warn_rvs=False)
        back = {values[rv]: rv for rv in model.free_RVs}
        for rv in wanted:
            term = graph_replace(terms[values[rv]], back, strict=False)
            yield Quantity(
                rv.name, f"the log-{kind} of ", term.values if is_labelled(term) else term, arrays[rv.name]
            )


def judge_quantities(quantities: Sequence[Quantity], known: Known, fixed: Values, about: Opinions) -> None:
    due = [one for one in quantities if is_determined([one.expression], known, fixed)]
    if left := [one.name for one in quantities if not any(one is other for other in due)]:
        about.note(f"Not judged, since they depend on draws that are not stored: {first_few(left, 3)}.")
    if not due:
        return
    at_draws, checked = AtDraws([one.expression for one in due], known, fixed), 0
    is_rough = any(values.dtype == "float32" for values in (*known.values(), *(one.stored for one in due)))
    judges = [_Comparison(one, _OF_SIZE_IN_FLOAT32 if is_rough else _OF_SIZE) for one in due]
    for draws, values in at_draws.blocks(_SECONDS):
        checked += len(draws)
        for judge in judges:
            judge.screen(draws, values[judge.quantity.expression])
    for judge in judges:
        with about.judging(sample := judge.quantity.kind + judge.quantity.name):
            if problem := judge.problem(known, fixed, checked):
                about.convict(sample, Judge.MODEL, problem)
            else:
                about.confirm(sample, Judge.MODEL)
    if checked < at_draws.count:
        about.note(f"There was time for {checked} of {at_draws.count} draws.")


class _Comparison:
    def __init__(self, quantity: Quantity, of_size: float) -> None:
        self.quantity, self._of_size = quantity, of_size
        # A median, so that wrong values do not widen their own allowance.
        some = quantity.stored[:: -(-len(quantity.stored) // 50)].astype("float64")
        deviations = np.nan_to_num(np.abs(some - np.median(some, axis=0)), posinf=0)
        self._of_spread = _OF_SPREAD * np.median(deviations, axis=0) + 1e-12
        # By draw: how many times its allowance the worst element is off.
        self._doubted: dict[int, float] = {}
        self._shape: tuple[int, ...] | None = None

    def screen(self, draws: np.ndarray, right: np.ndarray) -> None:
        if right.shape[1:] != self.quantity.stored.shape[1:]:
            self._shape = right.shape[1:]
        elif right[0].size:
            excess = self._excess(self.quantity.stored[draws], spread(right, len(draws)))
            worst = excess.reshape(len(draws), -1).max(axis=1)
            self._doubted |= zip(draws[worst > 1].tolist(), worst[worst > 1], strict=True)

    def problem(self, known: Known, fixed: Values, checked: int) -> str | None:
        quantity = self.quantity
        if self._shape is not None:
            return (
                f"{quantity.kind}{quantity.name} is stored with the shape {quantity.stored.shape[1:]}, "
                f"and the model gives {self._shape}"
            )
        if not self._doubted:
            return None
        alone, ranked = (
            AtDraws([quantity.expression], known, fixed),
            sorted(self._doubted, key=self._doubted.__getitem__),
        )
        for draw in dict.fromkeys(ranked[int(n)] for n in np.linspace(len(ranked) - 1, 0, _CLOSER_LOOKS)):
            got, right, wrong = self._closely(alone, draw)
            if wrong.any():
                n = int(np.flatnonzero(wrong)[0])
                return (
                    f"{quantity.kind}{element(quantity.name, got.shape, n)} is stored as "
                    f"{number(got.flat[n])} at draw {draw}, where the model gives {number(right.flat[n])}; "
                    f"they differ at {len(ranked)} of {checked} draws"
                )
        return None

    def _closely(self, alone: AtDraws, draw: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The stored draws are rounded, and the graph as written may lose digits that a rewrite keeps."""
        expression, arguments, got = (
            self.quantity.expression,
            alone.arguments(draw),
            np.asarray(self.quantity.stored[draw]),
        )
        right, rng = np.asarray(alone.at(arguments)[expression], "float64"), np.random.default_rng(0)
        moved = np.zeros(right.shape)
        for _ in range(_DISTURBANCES):
            with contextlib.suppress(Exception):  # as where a probability of 1 has moved above it
                other = alone.at([_disturbed(x, rng) for x in arguments])[expression]
                moved = np.maximum(moved, _distance(other, right))
        wrong = (self._excess(got, right) > 1) & ~(_distance(got, right) <= _MARGIN * moved)
        # The body of a Scan runs in floats there too.
        if wrong.any() and not any(name.endswith("Scan") for name in names_in([expression])):
            with contextlib.suppress(Exception):  # then the floats decide
                right = np.asarray(rounded(alone.in_many_digits(arguments)[expression]), "float64")
                wrong = wrong & (self._excess(got, right) > 1)
        return got, right, wrong

    def _excess(self, got: np.ndarray, right: np.ndarray) -> np.ndarray:
        return _distance(got, right) / (
            self._of_size * np.abs(np.nan_to_num(right, posinf=0, neginf=0)) + self._of_spread
        )


def _distance(got: Any, right: Any) -> np.ndarray:
    got, right = np.asarray(got, "float64"), np.asarray(right, "float64")
    same = (got == right) | (np.isnan(got) & np.isnan(right))
    return np.where(same, 0, np.nan_to_num(np.abs(got - right), nan=np.inf, posinf=np.inf))


def _disturbed(values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    if values.dtype.kind != "f":
        return values
    return np.asarray(values + rng.integers(-8, 9, values.shape) * np.spacing(values), values.dtype)


def stored_in(
    model: Any, posterior: Arrays, log_densities: Mapping[str, Arrays]
) -> tuple[list[Quantity], Known]:
    """What a trace stores beside its draws, and those draws."""
    transformed = [value for rv in model.free_RVs if (value := model.rvs_to_values[rv]).name != rv.name]
    known = by_variable([*model.free_RVs, *transformed], posterior)
    quantities = [*deterministics_in(model, posterior), *natural_scales_in(model, known)]
    for kind, arrays in log_densities.items():
        quantities += log_densities_in(model, arrays, kind)
    return quantities, known
