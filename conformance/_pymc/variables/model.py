"""Judges each term of a model's log-density at some points."""

import contextlib
import math
import time
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pytensor.tensor as pt

from conformance._data.graph import Variable
from conformance._data.opinion import Judge
from conformance._data.variables import Curve, GradientFault
from conformance._execution.cache.sign_of_life import give_sign_of_life
from conformance._execution.graphs.ops import is_random
from conformance._execution.graphs.pickled import copied
from conformance._execution.graphs.releases import ancestors, toposort
from conformance._judging.imitations.registry import made_by
from conformance._pymc import models, posterior
from conformance._pymc.helpers.promises import judge_promises, promises_in
from conformance._pymc.labelled import Axes
from conformance._pymc.laws.law import Law
from conformance._pymc.variables import known_faults
from conformance._pymc.variables.consistency import Setting
from conformance._pymc.variables.data import judge_data
from conformance._pymc.variables.evaluation import Expressions, Values, evaluated, python_function
from conformance._pymc.variables.formulas import Formula, judge_formulas, judge_without_law
from conformance._pymc.variables.forward import DrawsJudge
from conformance._pymc.variables.isolated import Isolated, NotOffered
from conformance._pymc.variables.opinions import Opinions, array, element, number
from conformance._pymc.variables.reading import Reader, name_of
from conformance._pymc.variables.terms import Claim, Comparison, Measured, OwnFormula, Point
from conformance._pymc.variables.totals import Parts, Total, judge_stored, judge_totals
from conformance._pymc.variables.transforms import TransformJudge, judge_reach

# A point that is no draw counts unless its log-density is this far below theirs, plus 1 for each dimension.
_NEGLIGIBLE = 20.0
_NUDGE, _CURVE_POINTS, _LEAST_CONSTANT = 0.2, 25, 1e-3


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
    jacobian: Variable | None
    # The free variables that it is computed from, itself first.
    parents: list[Variable]

    @property
    def title(self) -> str:
        return self.law.name if self.law else name_of(self.distribution)


@dataclass
class Findings:
    opinions: list[Opinions] = field(default_factory=list)
    # The names of the points that the posterior could hold, by PyMC's density or by the right one.
    counting: list[str] = field(default_factory=list)
    # The CPU time of one evaluation of the log-density in Python.
    seconds: float = 0.0


class ModelJudge:
    """It keeps what it has compiled, and reads the model's data anew each time."""

    def __init__(self, model: Any, reader: Reader, formulas: Sequence[Formula] = ()) -> None:
        """`formulas` are those of PyMC's that the model's potentials hold."""
        self._model, self._reader, self._formulas = model, reader, formulas
        self._inputs, self._random = list(model.value_vars), set(model.basic_RVs)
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
                *(() if term.jacobian is None else [term.jacobian]),
            ]
        self._expressions = Expressions(self._inputs, [*wanted, *self._free.values()], self._natural)
        terms = models.separate_terms(model)
        plain = [term.axes.plain(got) for term, got in zip(self._terms, terms, strict=False)]
        potentials = copied([pt.sum(getattr(one, "values", one)) for one in model.potentials], self._natural)
        self._of_pymc = python_function(self._inputs, [*plain, *potentials], models.parameter_checks(model))
        self._seconds = math.inf
        # By variable: the constant by which each element of its term is off.
        self._offsets: dict[Variable, np.ndarray] = {}
        self._is_random = is_random([*plain, *potentials])

    def judge(
        self,
        points: Mapping[str, posterior.Point],
        only: Collection[Variable] | None = None,
        totals: Sequence[Total] = (),
        backend: str | None = None,
    ) -> Findings:
        """`only` are the variables and potentials whose terms count.

        `totals` are held to the terms, and so is the log-density that `backend` stored with a draw.
        """
        terms = [term for term in self._terms if only is None or term.variable in only]
        about = {
            term.variable: Opinions(
                term.variable.name, term.title, "density", call=self._reader.calls.get(term.distribution)
            )
            for term in terms
        }
        nudged = _Place(self, posterior.nudged(next(iter(points.values())), _NUDGE))
        self._find_constants(terms, list(points.values()), nudged, about)
        heights, parts = dict[str, float](), dict[str, Parts]()
        off: dict[Variable, dict[str, int]] = defaultdict(dict)
        # The draws come first, since they tell how low the others may lie.
        for name, point in sorted(points.items(), key=lambda item: isinstance(item[1], posterior.NotDrawn)):
            place = _Place(self, point)
            compared = self._compared(terms, name, place, about)
            sums = self._sums(place, compared)
            heights[name] = max((total for total in sums if not math.isnan(total)), default=-math.inf)
            is_wrong_start = isinstance(point, posterior.Start) and any(
                m.is_no_rounding for _, m in compared.values()
            )
            if place.is_drawn or is_wrong_start or heights[name] > _floor(points, heights):
                for term in (term for term in terms if term.variable in compared):
                    self._record(term, name, place, compared[term.variable], sums, about[term.variable])
                    if (position := compared[term.variable][1].off) is not None:
                        off[term.variable][name] = position
                parts[name] = self._parts(place)
        found, places = (
            Findings([], list(parts), self._seconds),
            {name: _Place(self, points[name]) for name in parts},
        )
        for term in terms:
            if (wrong := off[term.variable]) and term.law:
                with contextlib.suppress(Exception):  # the verdict stands without its picture
                    right, first = (
                        next((places[name] for name in places if name not in wrong), nudged),
                        next(iter(wrong)),
                    )
                    about[term.variable].curve = self._curve(term, right, places[first], wrong[first])
            found.opinions.append(about[term.variable])
            give_sign_of_life()
            found.opinions += self._judge_once(term, places | {"nearby": nudged}, about[term.variable])
        for potential in (p for p in self._model.potentials if only is None or p in only):
            found.opinions.append(own := Opinions(potential.name, "Potential", "density"))
            own.take_formula_on_trust()
        arguments = {name: place.point.arguments for name, place in places.items()}
        found.opinions += judge_formulas(self._formulas, self._reader, self._inputs, arguments, self._natural)
        if promises_in(self._model, only) and places:
            some = dict(list(places.items())[:2]) | {"nearby": nudged}
            natural = [self._natural_at(place) for place in some.values()]
            draws = {rv: np.stack([values[rv] for values in natural]) for rv in self._model.free_RVs}
            found.opinions += judge_promises(self._model, draws, list(some), only)
        if not self._is_random:
            known = {name: (points[name], own) for name, own in parts.items() if own.terms}
            found.opinions += judge_totals(totals, known, self._model)
            found.opinions += judge_stored(known, lambda point: self._parts(_Place(self, point)), backend)
        return found

    def judge_draws(self, sample: str, point: posterior.Point) -> list[Opinions]:
        """Of the observed variables, given the free ones."""
        free, values = self._model.free_RVs, self._natural_at(_Place(self, point))
        judge = DrawsJudge(free, self._model.observed_RVs, self._reader)
        return list(judge.judge(sample, [values[variable] for variable in free]))

    def _natural_at(self, place: "_Place") -> Values:
        return self._of_free_variables.in_floats(place.point.arguments)

    @cached_property
    def _of_free_variables(self) -> Expressions:
        return Expressions(self._inputs, self._model.free_RVs, self._natural)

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
                details["mask"] = pt.constant(np.array(False))
            distribution = whole
        if transform := model.rvs_to_transforms.get(variable):
            jacobian = transform.log_jac_det(model.rvs_to_values[variable], *variable.owner.inputs)
            details["jacobian"] = axes.plain(jacobian)
        isolated, law = Isolated(distribution, self._random), self._reader.law_of(distribution)
        try:
            claim = Claim(law or OwnFormula(isolated.term(value)), value, **details)
        except NotOffered:
            claim = None
        above = ancestors(variable.owner.inputs, blockers=self._random)
        parents = [
            v for v in dict.fromkeys([variable, *above]) if v in self._random and v not in model.observed_RVs
        ]
        return _Term(
            variable, axes, distribution, isolated, law, claim, transform, details.get("jacobian"), parents
        )

    def _comparison(self, term: _Term, place: "_Place") -> Comparison:
        assert term.claim
        position = self._terms.index(term)
        return Comparison(
            term.claim, place.point, place.of_pymc[position], self._offsets.get(term.variable, 0.0)
        )

    def _find_constants(
        self,
        terms: Sequence[_Term],
        points: Sequence[posterior.Point],
        nudged: "_Place",
        about: Mapping[Variable, Opinions],
    ) -> None:
        """A constant changes no posterior. Every point is then held to the same one."""
        starts = [point for point in points if isinstance(point, posterior.Start)]
        others = (points[0], posterior.nudged(points[0], 5 * _NUDGE, seed=1), *starts)
        places = [nudged, *(_Place(self, point) for point in others)]
        self._offsets = {}
        for term in (term for term in terms if term.claim):
            with contextlib.suppress(Exception):  # the points themselves tell of it
                if (offset := self._constant_in(term, places)) is not None:
                    self._offsets[term.variable] = offset
                    if term.claim and term.claim.law.is_normalised:
                        total = number(offset.sum())
                        about[term.variable].note(
                            f"It is off by {total} at each point: a constant, which changes no posterior."
                        )

    def _constant_in(self, term: _Term, places: Sequence["_Place"]) -> np.ndarray | None:
        """By which each element is off at all these places."""
        assert term.claim
        position = self._terms.index(term)
        first = Comparison(term.claim, places[0].point, places[0].of_pymc[position])
        offset = np.nan_to_num(first.got - first.in_floats, posinf=0, neginf=0)
        if not term.claim.law.is_normalised:
            return offset
        # Nothing moves a count, so its term would look constant.
        is_moved = term.parents and all(v.dtype.startswith("float") for v in term.parents)
        if not is_moved or np.abs(offset).max(initial=0) < _LEAST_CONSTANT:
            return None
        # One that differs from value to value would change the predictive draws, and a comparison of models.
        offset = np.full(offset.shape, np.median(offset))
        again = (Comparison(term.claim, place.point, place.of_pymc[position], offset) for place in places)
        return offset if all(one.measured().off is None for one in again) else None

    def _compared(
        self,
        terms: Sequence[_Term],
        sample: str,
        place: "_Place",
        about: Mapping[Variable, Opinions],
    ) -> dict[Variable, tuple[Comparison, Measured]]:
        compared = {}
        for term in (term for term in terms if term.claim):
            give_sign_of_life()
            # What a point that is no draw cannot show is no loss.
            with about[term.variable].judging(sample) if place.is_drawn else contextlib.suppress(Exception):
                comparison = self._comparison(term, place)
                compared[term.variable] = comparison, comparison.measured()
        return compared

    def _sums(
        self, place: "_Place", compared: Mapping[Variable, tuple[Comparison, Measured]]
    ) -> tuple[float, float]:
        """The model's log-density by PyMC, and the right one."""
        try:
            got = [float(np.sum(terms)) for terms in place.of_pymc]
        except Exception:  # each variable has been told of it
            return math.nan, math.nan
        right = [
            compared[term.variable][1].total if term.variable in compared else total
            for term, total in zip(self._terms, got, strict=False)
        ]
        return sum(got), sum(right) + sum(got[len(right) :])

    def _parts(self, place: "_Place") -> Parts:
        names = [variable.name for variable in (*self._model.basic_RVs, *self._model.potentials)]
        try:
            terms, values = dict(zip(names, place.of_pymc, strict=True)), place.point.in_floats
        except Exception:  # each variable has been told of it
            return Parts({}, {}, 0.0, False)
        return Parts(
            {name: float(np.sum(term)) for name, term in terms.items()},
            {
                t.variable.name: float(np.sum(values[t.jacobian]))
                for t in self._terms
                if t.jacobian is not None
            },
            sum(float(np.abs(term).sum()) for term in terms.values()),
            any(np.asarray(x).dtype == "float32" for x in place.point.arguments),
        )

    def _record(
        self,
        term: _Term,
        sample: str,
        place: "_Place",
        compared: tuple[Comparison, Measured],
        sums: tuple[float, float],
        about: Opinions,
    ) -> None:
        (comparison, measured), where = compared, self._where(term, place)
        if measured.off is None and term.law:
            faults = known_faults.of_gradients(comparison.law, term.law, comparison.value)
            about.gradient_faults += [GradientFault(sample, name, is_nan) for name, is_nan in faults.items()]
        if measured.off is None and measured.reason and not place.is_drawn:
            return
        whole = (
            f"; for the whole model, {number(sums[0])} and {number(sums[1])}" if len(self._terms) > 1 else ""
        )
        judge = Judge.LAW if term.law else Judge.PARAMETERS
        opinion = measured.opinion(
            judge, comparison.subject(about.name), f"at {where}, " if where else "", whole
        )
        about.hold(sample, measured.got, opinion, where)

    def _where(self, term: _Term, place: "_Place") -> str:
        named = [f"{v.name} = {array(place.point.in_floats[self._plain[v]])}" for v in term.parents[:4]]
        return ", ".join([*named, "..."] if term.parents[4:] else named)

    def _judge_once(self, term: _Term, places: Mapping[str, "_Place"], about: Opinions) -> list[Opinions]:
        """Its data and transform; and without a law, what its formula must do. Returns further opinions."""
        (sample, first), ends = next(iter(places.items())), None
        with about.judging(sample):
            judge_data(self._model.rvs_to_values[term.variable], term.variable.name, sample, about)
        if term.transform:
            with about.judging(sample):
                values, value = first.point.in_floats, self._model.rvs_to_values[term.variable]
                judge = TransformJudge(term.transform, term.variable, value, self._random)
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

    def _curve(self, term: _Term, right: "_Place", wrong: "_Place", worst: int) -> Curve:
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
        comparisons = [self._comparison(term, place) for place in places]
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


def _floor(points: Mapping[str, posterior.Point], heights: Mapping[str, float]) -> float:
    """Below this log-density, a point that is no draw does not count. Without draws, the best sets it."""
    finite = {name: height for name, height in heights.items() if math.isfinite(height)}
    drawn = [height for name, height in finite.items() if not isinstance(points[name], posterior.NotDrawn)]
    if not drawn and not all(isinstance(point, posterior.NotDrawn) for point in points.values()):
        return -math.inf
    size = sum(np.size(value) for value in next(iter(points.values())).values())
    return min(drawn, default=max(finite.values(), default=-math.inf)) - _NEGLIGIBLE - size


class _Place:
    def __init__(self, judge: ModelJudge, given: posterior.Point) -> None:
        self._judge, self.given, self.is_drawn = judge, given, not isinstance(given, posterior.NotDrawn)
        self.point = Point(
            judge._expressions, [np.asarray(given[variable.name]) for variable in judge._inputs]
        )

    @cached_property
    def of_pymc(self) -> list[Any]:
        """The terms of each variable, and then the sum of each potential."""
        started, terms = time.thread_time(), self._judge._of_pymc(*self.point.arguments)
        self._judge._seconds = min(self._judge._seconds, time.thread_time() - started)
        return terms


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
