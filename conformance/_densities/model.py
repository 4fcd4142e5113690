"""Judges each term of a model's log-density at some points."""

import contextlib
import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pytensor.tensor as pt

from conformance._densities import known_faults
from conformance._densities.assessment import Assessment, array, element, number, severity
from conformance._densities.consistency import Setting
from conformance._densities.evaluation import Expressions, evaluated, python_function
from conformance._densities.formulas import Formula, judge_formulas, judge_without_law
from conformance._densities.forward import DrawsJudge
from conformance._densities.isolated import Isolated, NotOffered
from conformance._densities.reading import Reader, name_of
from conformance._densities.terms import Claim, Comparison, OwnFormula, Point, Verdict
from conformance._densities.transforms import TransformJudge, judge_reach
from conformance._distributions.law import Law
from conformance._imitations.registry import made_by
from conformance._model.graph import Variable
from conformance._model.variables import Blame, Curve, Standard
from conformance._pymc import models, posterior
from conformance._pymc.labelled import Axes
from conformance._pytensor.pickled import copied
from conformance._pytensor.releases import ancestors, toposort

# A point that is no draw counts unless its log-density is this far below theirs, plus 1 for each dimension.
_NEGLIGIBLE = 20.0
_NUDGE, _CURVE_POINTS = 0.2, 25


@dataclass
class _Term:
    variable: Variable
    axes: Axes
    # The random variable by a plain Op, without what only scales or splits it.
    distribution: Variable
    isolated: Isolated
    law: Law | None
    claim: Claim | None
    transform: Any
    # The free variables that it is computed from, itself first.
    parents: list[Variable]

    @property
    def title(self) -> str:
        return self.law.name if self.law else name_of(self.distribution)


@dataclass
class Findings:
    assessments: list[Assessment] = field(default_factory=list)
    # By the name of the point.
    blames: dict[str, list[Blame]] = field(default_factory=lambda: defaultdict(list))


class ModelJudge:
    """It keeps what it has compiled, and reads the model's data anew each time."""

    def __init__(self, model: Any, reader: Reader, formulas: Sequence[Formula] = ()) -> None:
        """`formulas` are those of PyMC's that the model's potentials hold."""
        self._model, self._reader, self._formulas = model, reader, formulas
        self._inputs = list(model.value_vars)
        self._natural = _natural_values(model)
        self._terms = [self._term(variable) for variable in model.basic_RVs]
        wanted = [term.axes.plain(term.variable) for term in self._terms]
        self._plain = dict(zip(model.basic_RVs, wanted, strict=True))
        self._free = {
            t.variable: t.axes.plain(model.rvs_to_values[t.variable]) for t in self._terms if t.transform
        }
        for term in self._terms:
            wanted += [
                *(() if term.law else term.isolated.operands),
                *(term.claim.variables if term.claim else ()),
            ]
        self._expressions = Expressions(self._inputs, [*wanted, *self._free.values()], self._natural)
        terms = model.logp([*model.basic_RVs, *model.potentials], sum=False)
        plain = [term.axes.plain(got) for term, got in zip(self._terms, terms, strict=False)]
        potentials = [pt.sum(getattr(got, "values", got)) for got in terms[len(plain) :]]
        self._of_pymc = python_function(self._inputs, [*plain, *potentials], models.parameter_checks(model))

    def judge(
        self,
        points: Mapping[str, posterior.Point],
        only: Collection[Variable] | None = None,
        thorough: bool = True,
    ) -> Findings:
        """`only` are the variables and potentials whose terms count.

        If `thorough`, it also judges transforms and formulas without a law, which takes only one visit.
        """
        found, at = Findings(), {name: _Place(self, point) for name, point in points.items()}
        terms = [term for term in self._terms if only is None or term.variable in only]
        about = {term.variable: Assessment(term.variable.name, term.title, "density") for term in terms}
        verdicts: dict[str, dict[Variable, tuple[Comparison, Verdict]]] = {name: {} for name in at}
        nudged = _Place(self, posterior.nudged(next(iter(points.values())), _NUDGE))
        for name, place in at.items():
            for term in (term for term in terms if term.claim):
                # What a point far out cannot show is no loss.
                with (
                    contextlib.suppress(Exception) if place.is_beyond else about[term.variable].judging(name)
                ):
                    comparison = self._comparison(term, place, nudged)
                    verdicts[name][term.variable] = comparison, comparison.verdict()
        counting = self._counting(at, verdicts)
        for term in terms:
            for name in (name for name in at if term.variable in verdicts[name]):
                comparison, verdict = verdicts[name][term.variable]
                found.blames[name] += self._blames(term, comparison, verdict)
                if name in counting:
                    whole = self._totals(at[name], verdicts[name])
                    self._record(term, name, at[name], (comparison, verdict), whole, about[term.variable])
            wrong = [name for name in counting if verdicts[name].get(term.variable, (0, _NONE))[1].is_wrong]
            if wrong and term.law:
                with contextlib.suppress(Exception):  # the verdict stands without its picture
                    right = next((at[name] for name in counting if name not in wrong), nudged)
                    worst = verdicts[wrong[0]][term.variable][1].worst
                    about[term.variable].curve = self._curve(term, right, at[wrong[0]], worst, nudged)
            found.assessments.append(about[term.variable])
            if thorough:
                places = {name: at[name] for name in counting} | {"nearby": nudged}
                found.assessments += self._judge_once(term, places, about[term.variable])
        for potential in (p for p in self._model.potentials if only is None or p in only):
            found.assessments.append(own := Assessment(potential.name, "Potential", "density"))
            own.take_formula_on_trust()
        arguments = {name: at[name].point.arguments for name in counting}
        found.assessments += judge_formulas(
            self._formulas, self._reader, self._inputs, arguments, self._natural
        )
        return found

    def judge_draws(self, sample: str, point: posterior.Point) -> list[Assessment]:
        """Of the observed variables, given the free ones."""
        free, place = self._model.free_RVs, _Place(self, point)
        values = Expressions(self._inputs, free, self._natural).in_floats(place.point.arguments)
        judge = DrawsJudge(free, self._model.observed_RVs, self._reader)
        return list(judge.judge(sample, [values[variable] for variable in free]))

    def _term(self, variable: Variable) -> _Term:
        model, axes = self._model, Axes(variable)
        distribution, value, details = axes.distribution(), axes.plain(variable), dict[str, Any]()
        if operands := made_by(distribution, "MinibatchRandomVariable"):
            distribution, *totals = operands
            shares = [total / value.shape[n] for n, total in enumerate(totals) if hasattr(total, "dtype")]
            details["factor"] = pt.prod(shares, dtype="float64")
        if operands := made_by(distribution, "PartialObservedRV"):
            (observed, missing), (whole, mask) = distribution.owner.outputs, operands
            value = pt.zeros(mask.shape, variable.dtype)[mask].set(missing)[~mask].set(observed)
            if not whole.owner.op.ndim_supp:
                details["mask"] = ~mask if distribution is observed else mask
            elif distribution is missing:  # the term of what is observed holds the whole density
                details["mask"] = pt.constant(False)
            distribution = whole
        if transform := model.rvs_to_transforms.get(variable):
            jacobian = transform.log_jac_det(model.rvs_to_values[variable], *variable.owner.inputs)
            details["jacobian"] = axes.plain(jacobian)
        isolated, law = Isolated(distribution, set(model.basic_RVs)), self._reader.law_of(distribution)
        try:
            claim = Claim(law or OwnFormula(isolated.term(value)), value, **details)
        except NotOffered:
            claim = None
        above = ancestors(variable.owner.inputs, blockers=model.basic_RVs)
        parents = [v for v in dict.fromkeys([variable, *above]) if v in model.free_RVs]
        return _Term(variable, axes, distribution, isolated, law, claim, transform, parents)

    def _comparison(self, term: _Term, place: "_Place", nudged: "_Place") -> Comparison:
        assert term.claim
        position, offset = self._terms.index(term), 0.0
        if not term.claim.law.is_normalised:
            other = Comparison(term.claim, nudged.point, nudged.of_pymc[position])
            offset = np.nan_to_num(other.got - other.in_floats, posinf=0, neginf=0)
        return Comparison(term.claim, place.point, place.of_pymc[position], offset)

    def _counting(
        self,
        at: Mapping[str, "_Place"],
        verdicts: Mapping[str, Mapping[Variable, tuple[Comparison, Verdict]]],
    ) -> list[str]:
        """The points that the posterior could hold, by PyMC's density or by the right one."""
        heights = {}
        for name, place in at.items():
            with contextlib.suppress(Exception):
                heights[name] = np.nanmax([*self._totals(place, verdicts[name]), -math.inf])
        drawn = [heights.get(name, math.inf) for name, place in at.items() if not place.is_beyond]
        size = sum(np.size(value) for value in next(iter(at.values())).point.arguments)
        floor = min(filter(math.isfinite, drawn), default=-math.inf) - _NEGLIGIBLE - size
        return [
            name
            for name, place in at.items()
            if not place.is_beyond
            or heights.get(name, -math.inf) > floor
            or (
                isinstance(place.given, posterior.Start)
                and any(v.is_no_rounding for _, v in verdicts[name].values())
            )
        ]

    def _totals(
        self, place: "_Place", verdicts: Mapping[Variable, tuple[Comparison, Verdict]]
    ) -> tuple[float, float]:
        """The model's log-density by PyMC, and the right one."""
        got = [float(np.sum(terms)) for terms in place.of_pymc]
        right = [
            verdicts[term.variable][1].total if term.variable in verdicts else total
            for term, total in zip(self._terms, got, strict=False)
        ]
        return sum(got), sum(right) + sum(got[len(right) :])

    def _blames(self, term: _Term, comparison: Comparison, verdict: Verdict) -> Iterator[Blame]:
        title = f"{term.variable.name} ~ {term.title}"
        if verdict.is_wrong:
            yield Blame(title, verdict.imitated_by)
        elif term.law:
            for name, is_nan in known_faults.of_gradients(comparison.law, term.law, comparison.value).items():
                yield Blame(title, [name], only_gradient=True, only_not_finite=is_nan)

    def _record(
        self,
        term: _Term,
        sample: str,
        place: "_Place",
        compared: tuple[Comparison, Verdict],
        totals: tuple[float, float],
        about: Assessment,
    ) -> None:
        comparison, verdict = compared
        standard, where = Standard.LAW if term.law else Standard.PARAMETERS, self._where(term, place)
        if verdict.is_wrong:
            source = "the textbook gives" if term.law else "its formula at the parameters as written gives"
            message = f"at {where}, " * bool(where) + verdict.describe(comparison.subject(about.name), source)
            if np.isfinite(verdict.right).all() and len(self._terms) > 1:
                message += f"; for the whole model, {number(totals[0])} and {number(totals[1])}"
            about.convict(sample, standard, message, **verdict.details)
            about.point = where if about.findings[-1] is max(about.findings, key=severity) else about.point
        elif verdict.undecided and not place.is_beyond:
            about.leave_open(sample, verdict.undecided)
        elif not verdict.undecided:
            about.confirm(sample, standard, verdict.error, where)

    def _where(self, term: _Term, place: "_Place") -> str:
        named = [f"{v.name} = {array(place.point.in_floats[self._plain[v]])}" for v in term.parents]
        return ", ".join([*named[:4], *["..."] * (len(named) > 4)])

    def _judge_once(self, term: _Term, places: Mapping[str, "_Place"], about: Assessment) -> list[Assessment]:
        """Its transform; and without a law, what its own formula must do. Returns any further assessments."""
        (sample, first), ends = next(iter(places.items())), None
        if term.transform:
            with about.judging(sample):
                values, value = first.point.in_floats, self._model.rvs_to_values[term.variable]
                judge = TransformJudge(term.transform, term.variable, value, set(self._model.basic_RVs))
                operands = Expressions(self._inputs, judge.operands, self._natural).in_floats(
                    first.point.arguments
                )
                free, law = np.asarray(values[self._free[term.variable]], float), term.law
                judge.judge(free, operands, law, sample, about)
                ends = judge.range(free, operands)
                if ends and law and _is_default(term.transform, term.variable):
                    judge_reach(ends, evaluated(law, values), sample, about)
        if term.law:
            return []
        if term.claim is None or term.claim.mask is not None:
            about.take_formula_on_trust()
            return []
        settings = []
        for name in dict.fromkeys([sample, *list(places)[1:2], *list(places)[-3:]]):
            with contextlib.suppress(Exception):  # a point nearby may be outside the domain
                values = places[name].point.in_floats
                given = [values[v] for v in term.isolated.operands]
                where = self._where(term, places[name]) or "its parameters"
                settings.append(Setting(name, where, given, np.asarray(values[term.claim.value])))
        return judge_without_law(term.isolated, settings, about, ends) if settings else []

    def _curve(self, term: _Term, right: "_Place", wrong: "_Place", worst: int, nudged: "_Place") -> Curve:
        places = [
            _Place(
                self,
                {
                    name: posterior.stretched(right.given[name], np.asarray(x), share)
                    for name, x in wrong.given.items()
                },
            )
            for share in np.linspace(-0.5, 1.5, _CURVE_POINTS)
        ]
        lines = {
            element(v.name, values.shape[1:], n): column
            for v in term.parents
            for values in [np.array([place.point.in_floats[self._plain[v]] for place in places], float)]
            for n, column in enumerate(values.reshape(len(places), -1).T[:100])
        }
        along = max(lines, key=lambda name: np.ptp(lines[name]) / (np.abs(lines[name]).max() + 1e-300))
        comparisons = [self._comparison(term, place, nudged) for place in places]
        got = [one.got[worst] for one in comparisons]
        expected = [
            one.in_floats[worst]
            if np.isfinite(one.in_floats[worst])
            else one.in_many_digits(np.array([worst]))[0]
            for one in comparisons
        ]
        got, expected = ([float(y) if np.isfinite(y) else None for y in line] for line in (got, expected))
        return Curve(
            comparisons[0].subject(term.variable.name)(worst), along, lines[along].tolist(), got, expected
        )


_NONE = Verdict(np.zeros(0), np.zeros(0))


class _Place:
    def __init__(self, judge: ModelJudge, given: posterior.Point) -> None:
        self._judge, self.given, self.is_beyond = judge, given, isinstance(given, posterior.Beyond)
        self.point = Point(
            judge._expressions, [np.asarray(given[variable.name]) for variable in judge._inputs]
        )

    @cached_property
    def of_pymc(self) -> list[Any]:
        """The terms of each variable, and then the sum of each potential."""
        return self._judge._of_pymc(*self.point.arguments)


def _natural_values(model: Any) -> dict[Variable, Variable]:
    """Each random variable on its own scale, from the values that a sampler sees, and with no rewrite."""
    natural: dict[Variable, Variable] = {}
    drawn = (v for node in toposort(model.basic_RVs) for v in node.outputs if v in model.rvs_to_values)
    for variable in drawn:
        value = model.rvs_to_values[variable]
        if transform := model.rvs_to_transforms.get(variable):
            value = transform.backward(value, *variable.owner.inputs)
        value = Axes(variable).labelled(Axes(variable).plain(value), variable).astype(variable.dtype)
        natural[variable] = variable.type.filter_variable(copied([value], natural)[0], allow_convert=True)
    return natural


def _is_default(transform: Any, variable: Variable) -> bool:
    """A user's own transform may well be meant to restrict the variable."""
    from pymc.distributions.transforms import _default_transform

    default = _default_transform(variable.owner.op, variable)
    same_bounds = getattr(getattr(default, "args_fn", 0), "__code__", 0) is getattr(
        getattr(transform, "args_fn", 0), "__code__", 0
    )
    return type(default) is type(transform) and same_bounds
