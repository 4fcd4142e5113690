"""Holds each predictive draw to its law, at the draw of the posterior or the prior that it was made for."""

import itertools
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from pytensor.compile.sharedvalue import SharedVariable

from conformance._data.graph import Variable
from conformance._data.opinion import Judge
from conformance._data.wording import first_few
from conformance._execution.graphs.ops import is_generator
from conformance._execution.graphs.releases import ancestors
from conformance._pymc import traces
from conformance._pymc.handed_back.stored import deterministics_in, judge_quantities
from conformance._pymc.helpers.promises import judge_promises
from conformance._pymc.labelled import Axes
from conformance._pymc.laws.law import Law, NoFormula
from conformance._pymc.laws.numbers import rounded
from conformance._pymc.variables import draws, following
from conformance._pymc.variables.at_draws import AtDraws, Known, by_variable, is_determined, spread
from conformance._pymc.variables.following import CannotTell
from conformance._pymc.variables.forward import law_given
from conformance._pymc.variables.opinions import Opinions
from conformance._pymc.variables.reading import Reader

# For all the variables of one call, and the least for one.
_SECONDS, _LEAST_SECONDS = 1.5, 0.1
_MOST_VECTORS, _MOST_PAIRED = 1_000_000, 20
# Draws from a wide prior give parameters beyond this, where a cdf in floats is no judge.
_EXTREME = 1e12


@dataclass(frozen=True)
class Forecast:
    """One call of `sample_posterior_predictive`, or without a trace of `sample_prior_predictive`."""

    model: Any
    returned: traces.Arrays
    trace: traces.Arrays = field(default_factory=dict)
    # The names that the user asked to be drawn anew, and to be taken from the trace whatever has changed.
    redrawn: Collection[str] = ()
    frozen: Collection[str] = ()
    # By name: whether the model's data are those that the trace records.
    data_kept: Mapping[str, bool] = field(default_factory=dict)
    # The names of what PyMC's function took from the trace.
    taken: Collection[str] = ()

    @cached_property
    def kept(self) -> list[Variable]:
        """The fitted variables that nobody asked to change, and that depend on nothing that has changed."""
        kept, everything = list[Variable](), self.model.basic_RVs
        for rv in (rv for rv in self.model.free_RVs if rv.name in self.trace and rv.name not in self.redrawn):
            above = list(ancestors(rv.owner.inputs, blockers=everything))
            if rv.name in self.frozen or not any(
                v.name in self.redrawn
                or (v in everything and v not in kept)
                or (_is_data(v) and not self.data_kept.get(v.name))
                for v in above
            ):
                kept.append(rv)
        return kept

    def given(self) -> Known:
        """What the draws are conditioned on."""
        deterministics = (
            v for v in self.model.deterministics if v.name in self.taken and self.may_be_kept(v)
        )
        return by_variable([*self._fitted, *deterministics], self.trace)

    def may_be_kept(self, deterministic: Variable) -> bool:
        """Not once its data have changed."""
        data = filter(_is_data, ancestors([deterministic], blockers=self._fitted))
        return deterministic.name in self.frozen or all(self.data_kept.get(v.name, True) for v in data)

    def is_a_copy(self, name: str) -> bool:
        return name in self.trace and np.array_equal(self.returned[name], self.trace[name], equal_nan=True)

    @cached_property
    def _fitted(self) -> list[Variable]:
        return [rv for rv in self.model.basic_RVs if rv.name in self.taken or rv in self.kept]

    def drawn(self) -> Known:
        return {
            v: x
            for v, x in by_variable(self.model.basic_RVs, self.returned).items()
            if not self.is_a_copy(v.name)
        }

    @cached_property
    def reached(self) -> set[Variable]:
        """All that PyMC computed for what it returned."""
        named = self.model.named_vars
        outputs = [named[name] for name in self.returned if name in named and not self.is_a_copy(name)]
        taken = [named[name] for name in self.taken if name in named]
        return set(ancestors(outputs, blockers=taken)) - set(taken)


def _is_data(variable: Variable) -> bool:
    return isinstance(variable, SharedVariable) and not is_generator(variable)


def judge_forecast(forecast: Forecast, reader: Reader, backend: str | None) -> list[Opinions]:
    about, model, further = Opinions("(returned)", "", "result", backend), forecast.model, list[Opinions]()
    with about.judging("draws"):
        drawn = forecast.drawn()
        known = {**forecast.given(), **drawn}
        if len(counts := {len(values) for values in (*known.values(), *forecast.returned.values())}) != 1:
            return []  # the call was interrupted, or returned nothing
        for rv in (rv for rv in forecast.kept if rv in forecast.reached):
            message = (
                f"{rv.name} is drawn anew from its prior, though the trace has it and nothing has changed"
            )
            about.convict(rv.name, Judge.MODEL, message)
        computed = [
            one
            for one in deterministics_in(model, forecast.returned)
            if not (forecast.is_a_copy(one.name) and forecast.may_be_kept(model[one.name]))
            and is_determined([one.expression], known)
        ]
        judge_quantities(computed, known, {}, about)
        _judge_draws(drawn, known, reader, about)
        some = draws.spread_over(counts.pop())
        at_some = {variable: values[some] for variable, values in known.items()}
        further += judge_promises(model, at_some, [f"draw_{n}" for n in some], forecast.reached)
    return [about, *further] if about.hearings else further


def _judge_draws(drawn: Known, known: Known, reader: Reader, about: Opinions) -> None:
    shares, left, rng = dict[str, np.ndarray](), list[str](), np.random.default_rng(0)
    seconds = max(_SECONDS / max(len(drawn), 1), _LEAST_SECONDS)
    for variable in (v for v, values in drawn.items() if values.size and v.name not in about.hearings):
        with about.judging(variable.name):
            try:
                one = _Draws(variable, known, reader, seconds)
                problem = one.problem(rng)
            except (CannotTell, NoFormula):
                left.append(variable.name)
                continue
            if problem:
                message = (
                    f"{variable.name} does not follow its law at the draws that it was made for: {problem}"
                )
                about.convict(variable.name, Judge.LAW, message)
                continue
            about.confirm(variable.name, Judge.LAW)
            if one.shares is not None:
                shares[variable.name] = one.shares
            if one.checked < len(drawn[variable]):
                about.note(
                    f"There was time for {one.checked} of {len(drawn[variable])} draws of {variable.name}."
                )
    for first, second in itertools.combinations(list(shares)[:_MOST_PAIRED], 2):
        if following.go_together(shares[first], shares[second]):
            about.convict(second, Judge.LAW, f"the draws of {first} and {second} depend on one another")
    if left:
        about.note(f"Judged only at some parameters: {first_few(left, 3)}.")


class _Draws:
    def __init__(self, variable: Variable, known: Known, reader: Reader, seconds: float) -> None:
        axes, others = Axes(variable), [v for v in known if v is not variable]
        plain = axes.distribution()
        law = law_given(plain, others, reader)
        if law is None or not is_determined(law.arguments(), dict.fromkeys(others, known[variable])):
            raise CannotTell("it has no law, or its parameters were not returned")
        self._law, self._value, self._seconds = law, axes.plain(variable), seconds
        self._at_draws = AtDraws([self._value, *law.arguments()], known)
        self.checked = 0
        # By draw and element: the chance of a smaller value, which is uniform for right draws.
        self.shares: np.ndarray | None = None

    def problem(self, rng: np.random.Generator) -> str | None:
        if self._law.ndim and self._law.name != "MvNormal":
            return self._off_the_density()
        around = []
        for block in self._blocks():
            values, law = self._aligned(block)
            if problem := draws.not_a_number(values):
                return problem
            around.append([side.reshape(len(values), -1) for side in draws.cdf_around(values, law)])
        below, up_to = map(np.concatenate, zip(*around, strict=True))
        self.shares = following.shares_between(below, up_to, rng)
        if following.go_together(self.shares[1:], self.shares[:-1]):
            return "each draw depends on the one before"
        return following.off_the_cdf(below, up_to)

    def _off_the_density(self) -> str | None:
        blocks, size = [], 0
        for block in self._blocks():
            blocks.append(block)
            if (size := size + sum(values.size for values in block.values())) > _MOST_VECTORS:
                break
        whole = {v: np.concatenate([spread(b[v], len(b[self._value])) for b in blocks]) for v in blocks[0]}

        def log_density(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
            law = self._aligned({v: x[rows] for v, x in whole.items()})[1]
            return rounded(law.logpdf(values))

        values = whole[self._value]
        return draws.not_a_number(values) or following.off_the_density(
            values, log_density, self._law.coordinates
        )

    def _blocks(self) -> Iterator[Known]:
        any_left = False
        for positions, block in self._at_draws.blocks(self._seconds):
            self.checked += len(positions)
            usual = np.ones(len(positions), bool)
            for values in (np.abs(block[v].astype("float64")) for v in self._law.arguments()):
                # An infinite bound is the same in every draw.
                odd = np.isnan(values) | ((values > _EXTREME) & (values != values[0]).any(axis=0))
                usual &= ~odd.reshape(len(values), -1).any(axis=1)
            if usual.any():
                any_left = True
                yield {v: values[usual] if len(values) > 1 else values for v, values in block.items()}
        if not any_left:
            raise CannotTell("its parameters are extreme")

    def _aligned(self, block: Known) -> tuple[np.ndarray, Law]:
        """The draws, and their law with the same first axis."""
        values = block[self._value]

        def aligned(variable: Variable, axes: int) -> np.ndarray:
            own, wanted = block[variable].astype("float64"), values.ndim - 1 - self._law.ndim + axes
            shape = (1,) * wanted + own.shape[1:]
            return own.reshape(len(own), *shape[len(shape) - wanted :])

        return values, self._law.changed(aligned)
