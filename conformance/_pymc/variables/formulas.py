"""Judges what a program gets from `pm.logp`, `logcdf`, `logccdf` or `icdf`, and variables without a law."""

import contextlib
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import mpmath
import numpy as np
import pytensor
import pytensor.tensor as pt

from conformance._data.graph import Variable
from conformance._data.opinion import Judge
from conformance._data.variables import FunctionName
from conformance._execution.graphs.ops import is_random
from conformance._execution.graphs.pickled import copied
from conformance._pymc.laws.law import Law, NoFormula, picked
from conformance._pymc.laws.numbers import rounded, widened
from conformance._pymc.variables import draws
from conformance._pymc.variables.consistency import Consistency, Setting
from conformance._pymc.variables.evaluation import (
    BITS,
    Expressions,
    Values,
    as_numbers,
    evaluated,
    python_function,
)
from conformance._pymc.variables.following import CannotTell
from conformance._pymc.variables.isolated import Isolated, NotOffered
from conformance._pymc.variables.opinions import Opinions, element, number
from conformance._pymc.variables.reading import Reader, is_distribution, name_of
from conformance._pymc.variables.terms import Claim, Comparison, Method, Point

_METHODS: dict[FunctionName, Method] = {"logp": "logpdf", "logcdf": "logcdf", "logccdf": "logsf"}
_CHECKS = ("local_check_parameter_to_ninf_switch",)
_IN_MANY_DIGITS = 20


@dataclass(frozen=True, eq=False)
class Formula:
    """One call of such a function."""

    quantity: FunctionName
    variable: Variable
    value: Variable
    result: Variable

    @classmethod
    def of(cls, quantity: FunctionName, variable: Variable, value: Any, result: Variable) -> "Formula":
        """PyMC makes a plain value into one of the variable's dtype, unless it is a probability."""
        dtype = "float64" if quantity == "icdf" else variable.dtype
        is_plain = not isinstance(value, pytensor.graph.Variable)
        return cls(quantity, variable, pt.as_tensor(value, dtype=dtype) if is_plain else value, result)


def judge_formulas(
    formulas: Sequence[Formula],
    reader: Reader,
    inputs: Sequence[Variable],
    samples: Mapping[str, Sequence[Any]],
    replacements: Values | None = None,
) -> Iterator[Opinions]:
    """`samples` hold values of `inputs`, from which `replacements` give any random variables."""
    for formula in formulas:
        if not is_distribution(formula.variable) or is_random(copied([formula.result], replacements)):
            continue
        law = reader.law_of(formula.variable)
        title = law.name if law else name_of(formula.variable)
        about = Opinions(formula.variable.name or f"{title}.dist", title, formula.quantity)
        with about.judging(next(iter(samples), "")):
            if law:
                _judge_by_law(formula, law, inputs, samples, replacements, about)
            else:
                _judge_by_itself(formula, inputs, samples, replacements, about)
        yield about


def _judge_by_law(
    formula: Formula,
    law: Law,
    inputs: Sequence[Variable],
    samples: Mapping[str, Sequence[Any]],
    replacements: Values | None,
    about: Opinions,
) -> None:
    claim = Claim(law, formula.value, _METHODS.get(formula.quantity, "logcdf"))
    expressions = Expressions(inputs, claim.variables, replacements)
    of_pymc = python_function(inputs, copied([formula.result], replacements), _CHECKS)
    for sample, arguments in samples.items():
        point, (got,) = Point(expressions, arguments), of_pymc(*arguments)
        if formula.quantity == "icdf":
            chances = as_numbers(point.in_floats[formula.value])
            _judge_quantiles(evaluated(law, point.in_floats), chances, got, sample, about)
            continue
        with contextlib.suppress(NoFormula):
            comparison = Comparison(claim, point, got)
            if not law.is_normalised:
                about.note("PyMC leaves a constant out of it.")
            else:
                measured = comparison.measured()
                about.hold(
                    sample, measured.got, measured.opinion(Judge.LAW, comparison.subject(formula.quantity))
                )


def _judge_quantiles(law: Law, chances: np.ndarray, got: np.ndarray, sample: str, about: Opinions) -> None:
    """Each chance must lie between the cdf just below its quantile and the cdf just above."""
    precision = 1e-3 if got.dtype == "float32" else 1e-6

    def brackets(law: Law, chances: Any, quantiles: np.ndarray, convert: Any) -> np.ndarray:
        slack = np.where(np.isfinite(quantiles), precision * np.abs(quantiles) + 1e-300, 0)
        low, high, lower_half = convert(quantiles - slack), convert(quantiles + slack), chances < 0.5
        wanted = np.log(np.where(lower_half, chances, 1 - chances))
        least = rounded(np.where(lower_half, law.logcdf(low), law.logsf(high)))
        most = rounded(np.where(lower_half, law.logcdf(high), law.logsf(low)))
        return (least - precision <= wanted) & (wanted <= most + precision)

    quantiles, chances = np.broadcast_arrays(as_numbers(got), chances)
    inside = (chances > 0) & (chances < 1)
    doubtful = np.flatnonzero(inside & ~brackets(law, chances, quantiles, np.asarray))
    for n in doubtful[:_IN_MANY_DIGITS]:
        own, where = law.picked(quantiles.shape, np.array([n])) if quantiles.shape else law, np.array([n])
        chance, quantile = (picked(values, 0, quantiles.shape, where) for values in (chances, quantiles))
        with mpmath.workprec(BITS):
            if not brackets(own.in_many_digits(), chance, quantile, widened).all():
                reached = math.exp(rounded(own.in_many_digits().logcdf(widened(quantile))).item())
                message = (
                    f"{element('icdf', quantiles.shape, n)} of {number(chance.item())} is "
                    f"{number(quantile.item())}, where the textbook's cdf is {number(reached)}"
                )
                return about.convict(sample, Judge.LAW, message, not_finite=not np.isfinite(quantile).all())
    if doubtful.size > _IN_MANY_DIGITS:
        return about.abstain(sample, Judge.LAW, "too many of its quantiles need many digits")
    about.confirm(sample, Judge.LAW)


def _judge_by_itself(
    formula: Formula,
    inputs: Sequence[Variable],
    samples: Mapping[str, Sequence[Any]],
    replacements: Values | None,
    about: Opinions,
) -> None:
    isolated = Isolated(formula.variable, replacements or ())
    expressions = Expressions(inputs, isolated.operands, replacements)
    with _or_noted(about):
        if formula.variable.owner.op.ndim_supp:
            raise NotOffered("it is a density of vectors")
        settings = []
        for sample, arguments in list(samples.items())[:3]:
            operands = [*map(expressions.in_floats(arguments).get, isolated.operands)]
            settings.append(Setting(sample, sample, operands, isolated.draws(operands, 1)[0, ...]))
        consistency = Consistency(isolated, about.distribution, settings)
        if formula.quantity == "logp":
            consistency.judge_integral(about)
        else:
            consistency.judge_cdf(formula.quantity, about)


def judge_without_law(
    isolated: Isolated,
    settings: Sequence[Setting],
    about: Opinions,
    transformed: tuple[np.ndarray, np.ndarray] | None = None,
) -> list[Opinions]:
    """`transformed` is the range of its transform. Returns assessments of its logcdf and icdf."""
    first, further = settings[0], list[Opinions]()
    with about.judging(first.sample), _or_noted(about):
        if isolated.ignores_its_value:
            raise NotOffered("its term does not depend on its value, so it is no density")
        with contextlib.suppress(NotOffered):
            _judge_batch(isolated, first, about)
        if not isolated.has_independent_elements(first.operands, first.value):
            draws.judge_vectors_by_own_density(
                isolated, first.operands, first.value.size, first.sample, about
            )
            return []
        consistency = Consistency(isolated, about.name, settings)
        consistency.judge_integral(about)
        if transformed:
            consistency.judge_range(*transformed, about)
        with contextlib.suppress(NotOffered, CannotTell):
            consistency.judge_draws(about)
        for quantity in ("logcdf", "icdf"):
            other = Opinions(about.name, about.distribution, quantity)
            with contextlib.suppress(NotOffered):
                consistency.judge_cdf(quantity, other)
            further += [other] if other.hearings else []
    return further


def _judge_batch(isolated: Isolated, setting: Setting, about: Opinions) -> None:
    """A formula for scalars that the user wrote may line up its parameters in any way."""
    axes = isolated.variable.owner.op.ndim_supp
    batch = setting.value.shape[: setting.value.ndim - axes]
    if math.prod(batch) < 2 or (about.distribution == "CustomDist" and not axes):
        return
    terms = isolated.terms(setting.operands, setting.value)
    for position in draws.spread_over(math.prod(batch)) if terms.shape == batch else ():
        member = tuple(map(int, np.unravel_index(position, batch)))
        if (alone := isolated.alone(member, setting.operands, setting.value)).size != 1:
            return
        allowed = 2e-3 if terms.dtype == "float32" else 1e-5
        if not np.allclose(terms[member], alone, allowed, allowed, equal_nan=True):
            message = (
                f"the term of {element(about.name, batch, position)} is {number(terms[member])} "
                f"in its batch, and {number(alone.item())} alone"
            )
            return about.convict(setting.sample, Judge.LOOP, message)


@contextlib.contextmanager
def _or_noted(about: Opinions) -> Iterator[None]:
    try:
        yield
    except (NotOffered, CannotTell) as reason:
        about.take_formula_on_trust(str(reason))
