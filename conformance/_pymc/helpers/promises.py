"""A helper builds a part of a model. Its promise is what that part must then be."""

from collections.abc import Container, Iterator, Sequence
from typing import Any, Protocol
from weakref import WeakKeyDictionary

from conformance._data.graph import Variable
from conformance._pymc.variables.at_draws import Known, observations_of
from conformance._pymc.variables.evaluation import Values
from conformance._pymc.variables.following import CannotTell
from conformance._pymc.variables.opinions import Opinions


class Promise(Protocol):
    @property
    def helper(self) -> str:
        """Such as "HSGP"."""

    def variable_in(self, model: Any) -> Variable | None:
        """The model's variable that it speaks of."""

    def judge(self, known: Known, fixed: Values, samples: Sequence[str], about: Opinions) -> None:
        """`known` has a draw of the model's random variables for each sample."""


PROMISES: WeakKeyDictionary[Any, list[Promise]] = WeakKeyDictionary()


def promises_in(model: Any, among: Container[Variable] | None = None) -> list[tuple[Promise, Variable]]:
    pairs = ((promise, promise.variable_in(model)) for promise in PROMISES.get(model.root, ()))
    return [(promise, v) for promise, v in pairs if v is not None and (among is None or v in among)]


def judge_promises(
    model: Any, known: Known, samples: Sequence[str], among: Container[Variable] | None = None
) -> Iterator[Opinions]:
    for promise, variable in promises_in(model, among):
        about = Opinions(variable.name, promise.helper, "helper")
        with about.judging(samples[0]):
            try:
                promise.judge(known, observations_of(model), samples, about)
            except CannotTell as reason:
                about.take_formula_on_trust(str(reason))
        yield about
