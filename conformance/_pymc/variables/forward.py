"""Judges the random variables that a function draws, each at the parameters that one call gives it."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from conformance._data.graph import Variable
from conformance._execution.graphs.ops import is_random
from conformance._execution.graphs.pickled import copied
from conformance._execution.graphs.releases import ancestors
from conformance._pymc.labelled import Axes, is_labelled
from conformance._pymc.laws.law import Law
from conformance._pymc.variables import draws
from conformance._pymc.variables.consistency import Setting
from conformance._pymc.variables.evaluation import Expressions, evaluated
from conformance._pymc.variables.failures import Suspect
from conformance._pymc.variables.formulas import judge_without_law
from conformance._pymc.variables.isolated import Isolated, NotOffered
from conformance._pymc.variables.opinions import Opinions
from conformance._pymc.variables.reading import Reader, is_distribution, name_of, underlying


class DrawsJudge:
    def __init__(self, inputs: Sequence[Variable], outputs: Sequence[Variable], reader: Reader) -> None:
        """A distribution without a name is a part of another, unless the function returns it."""
        above = [v for v in ancestors(list(outputs), blockers=list(inputs)) if v not in inputs]
        drawn = [v for v in above if (v.name or v in outputs) and _is_drawn(v)]
        self._variables, wanted = [], []
        for variable in drawn:
            plain = underlying(Axes(variable).distribution())
            isolated, law = Isolated(plain, {*inputs, *drawn}), law_given(plain, inputs, reader)
            # The drift of a stochastic differential equation is a function of its own path.
            law = None if law and plain in ancestors(law.arguments()) else law
            self._variables.append((variable.name or "draws", isolated, law, reader.calls.get(plain)))
            wanted += [*isolated.operands, *(law.arguments() if law else ())]
        self._expressions = Expressions(inputs, wanted)

    @property
    def suspects(self) -> list[Suspect]:
        return [
            Suspect(f"{name} ~ {law.name if law else name_of(isolated.variable)}", isolated)
            for name, isolated, law, _ in self._variables
        ]

    def judge(self, sample: str, arguments: Sequence[Any]) -> Iterator[Opinions]:
        for name, isolated, law, call in self._variables:
            about = Opinions(name, law.name if law else name_of(isolated.variable), "draws", call=call)
            with about.judging(sample):
                values = self._expressions.in_floats(arguments)
                operands = [values[v] for v in isolated.operands]
                if law:
                    with contextlib.suppress(NotOffered):  # then the program has no such draws either
                        draws.judge(isolated, operands, evaluated(law, values), sample, about)
                else:
                    try:
                        isolated.expression("logp")
                    except NotOffered:
                        about.take_formula_on_trust("it has no density to hold its draws to")
                    else:
                        value = np.asarray(isolated.draws(operands, 1)[0])
                        judge_without_law(
                            isolated,
                            [
                                Setting(
                                    sample,
                                    draws.described(operands),
                                    operands,
                                    value,
                                )
                            ],
                            about,
                        )
            yield about


def law_given(variable: Variable, inputs: Sequence[Variable], reader: Reader) -> Law | None:
    """A call may give a value to what PyMC computes from the author's arguments. Those then play no part."""
    law = reader.law_of(variable)
    needed = set(inputs) & set(ancestors([variable], blockers=list(inputs)))
    if law is None or needed <= set(ancestors(law.arguments(), blockers=list(inputs))):
        return law
    cut = {v: v.type() for v in needed}
    law, back = reader.law_of(copied([variable], cut)[0]), {new: old for old, new in cut.items()}
    return law and law.changed(lambda argument, _: copied([argument], back)[0])


def _is_drawn(variable: Variable) -> bool:
    if not variable.owner or not is_random([variable]):
        return False
    if is_labelled(variable):
        return hasattr(Axes(variable).drawn.owner.op, "extra_dims")
    return is_distribution(variable)
