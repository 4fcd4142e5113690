"""Which textbook law a random variable of PyMC's has. The law's arguments are PyTensor's variables."""

import re
from collections.abc import Mapping
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pytensor.tensor as pt
from pytensor.graph import Variable as AnyVariable
from pytensor.graph.basic import Constant

from conformance._data.graph import Variable
from conformance._execution.graphs.ops import is_generator, roots_of
from conformance._judging.imitations.registry import is_constant, made_by
from conformance._pymc.edits import Call
from conformance._pymc.laws import composed, multivariate, series
from conformance._pymc.laws.law import Law, Textbook
from conformance._pymc.laws.named import law_named
from conformance._pymc.variables.evaluation import python_function

# By the Op's class: its operands after the generator and the size.
_OPERANDS = {
    "AsymmetricLaplaceRV": "b kappa mu",
    "BernoulliRV": "p",
    "BetaRV": "alpha beta",
    "BetaBinomialRV": "n alpha beta",
    "BinomialRV": "n p",
    "CARRV": "mu W alpha tau _",
    "CategoricalRV": "p",
    "CauchyRV": "alpha beta",
    "DirichletRV": "a",
    "DirichletMultinomialRV": "n a",
    "DiscreteUniformRV": "lower upper",
    "DiscreteWeibullRV": "q beta",
    "ExGaussianRV": "mu sigma nu",
    "ExponentialRV": "scale",
    "FlatRV": "",
    "GammaRV": "alpha scale",
    "GeometricRV": "p",
    "GumbelRV": "mu beta",
    "HalfCauchyRV": "beta",
    "HalfFlatRV": "",
    "HalfNormalRV": "zero sigma",
    "HalfStudentTRV": "nu sigma",
    "HyperGeometricRV": "good bad n",
    "ICARRV": "W sigma zero_sum_stdev",
    "InterpolatedRV": "x_points pdf_points _",
    "InvGammaRV": "alpha beta",
    "KumaraswamyRV": "a b",
    "LKJCorrRV": "_ eta",
    "LaplaceRV": "mu b",
    "LogNormalRV": "mu sigma",
    "LogisticRV": "mu s",
    "MatrixNormalRV": "mu rowchol colchol",
    "MoyalRV": "mu sigma",
    "MultinomialRV": "n p",
    "MvNormalRV": "mu cov",
    "MvStudentTRV": "nu mu scale",
    "NegBinomialRV": "n p",
    "NormalRV": "mu sigma",
    "ParetoRV": "alpha m",
    "PoissonRV": "mu",
    "RiceRV": "b sigma",
    "SkewNormalRV": "mu sigma alpha",
    "SkewStudentTRV": "a b mu sigma",
    "StickBreakingWeightsRV": "alpha K",
    "StudentTRV": "nu mu sigma",
    "TriangularRV": "lower c upper",
    "TruncatedNormalRV": "mu sigma lower upper",
    "UniformRV": "lower upper",
    "VonMisesRV": "mu kappa",
    "WaldRV": "mu lam alpha",
    "WeibullBetaRV": "alpha beta",
    "WishartRV": "nu scale_chol",
}
_OTHER_NAMES = {"InvGammaRV": "InverseGamma", "NegBinomialRV": "NegativeBinomial", "WeibullBetaRV": "Weibull"}


class _Unknown(Exception):
    """A variable, or a part of one, has no textbook law here."""


def is_distribution(variable: Variable) -> bool:
    from pymc.logprob.abstract import MeasurableOp

    return bool(variable.owner) and isinstance(variable.owner.op, MeasurableOp) and not is_generator(variable)


def underlying(variable: Variable) -> Variable:
    """Without what only scales a distribution for a minibatch, or splits it where data are missing."""
    operands = made_by(variable, "MinibatchRandomVariable", "PartialObservedRV")
    return underlying(operands[0]) if operands else variable


def name_of(variable: Variable) -> str:
    """PyMC's own, for a variable without a law."""
    op = next(v.owner.op for v in (*made_by(variable, "TensorFromXTensor"), variable) if v.owner)
    name = getattr(op, "_print_name", ("",))[0]
    name = re.sub("RV$", "", type(op).__name__) if name in ("", "Unknown") or " " in name else name
    return "CustomDist" if name.startswith("CustomDist") else name


class Reader:
    def __init__(self) -> None:
        # A law from the author's own arguments also judges how PyMC turns them into the Op's operands.
        self._as_written: WeakKeyDictionary[Variable, Law] = WeakKeyDictionary()
        self.calls: WeakKeyDictionary[Variable, Call] = WeakKeyDictionary()

    def note(self, variable: Variable, name: str, arguments: Mapping[str, Any]) -> None:
        """Of a call of PyMC's class `name`. Where that has no law, the variable's Op still may."""
        if arguments.get("lower") is False:  # the factor of a covariance is an upper one
            return
        given = {key: value for key, value in arguments.items() if value is not None}
        try:
            for key in given.keys() & {"dist", "comp_dists"}:
                parts = given[key]
                given[key] = (
                    [*map(self._read, parts)] if isinstance(parts, list | tuple) else self._read(parts)
                )
        except _Unknown:
            return
        law = law_named(name, **given).changed(lambda value, _: _as_variable(value))
        self._as_written[variable] = law.with_parts(_with_chances_rescaled)

    def law_of(self, variable: Variable) -> Law | None:
        try:
            return self._read(variable)
        except _Unknown:
            return None

    def _read(self, variable: Variable) -> Law:
        if not variable.owner:
            raise _Unknown
        if passed_on := made_by(variable, "SpecifyShape"):
            return self._read(passed_on[0])
        op = variable.owner.op
        law = self._as_written.get(variable) or self._of_op(op, list(variable.owner.inputs), variable)
        # Before PyMC 6, LKJCorr was a vector of correlations, and Wishart's Op took the scale itself.
        if law.ndim != getattr(op, "ndim_supp", law.ndim) or (
            law.name == "Wishart" and hasattr(op, "rng_fn")
        ):
            raise _Unknown
        return law

    def _of_op(self, op: Any, operands: list[Variable], variable: Variable) -> Law:
        kind = type(op).__name__
        # PyMC makes the class of LogitNormal's Op as it makes that of a user's CustomDist.
        if not type(op).__module__.startswith(("pytensor.", "pymc.")) and kind != "LogitNormal":
            raise _Unknown
        if kind == "CategoricalRV" and (distances := _distances_to_cutpoints(operands[2])):
            return law_named("OrderedLogistic", eta=pt.constant(0.0), cutpoints=distances[0])
        if kind in _OPERANDS and len(names := _OPERANDS[kind].split()) == len(operands) - 2:
            given = dict(zip(names, operands[2:], strict=True))
            if "zero" in given and not _is_zero(given["zero"]):
                raise _Unknown
            return law_named(_OTHER_NAMES.get(kind, kind.removesuffix("RV")), **given)
        match kind, operands:
            case "DiracDeltaRV", [*_, c]:
                return composed.Constant(c)
            case "LogitNormal", [_, mu, sigma, _] if made_by(op.inner_outputs[0], "Sigmoid", "TrueDiv"):
                return law_named("LogitNormal", mu=mu, sigma=sigma)
            case "ZeroSumNormalRV", [_, _, sigma, _]:
                return multivariate.zero_sum_normal(op.ndim_supp)(sigma=sigma)
            case "KroneckerNormalRV", [_, _, mu, sigma, *covs]:
                return composed.KroneckerNormal(mu, sigma, tuple(covs))
            case "_LKJCholeskyCovRV", [_, _, eta, deviations]:
                return composed.LKJCholeskyCov(eta, self._read(deviations))
            case "TruncatedRV", [*inner, lower, upper]:
                return composed.Truncated(self._of_op(op.base_rv_op, inner, variable), lower, upper)
            case "CensoredRV", [base, lower, upper]:
                return composed.Censored(self._read(base), lower, upper)
            case "_HurdleRV", [_, weights, _, rest]:
                law = self._read(rest)
                base = law.base if isinstance(law, composed.Truncated) and law.is_discrete else law
                return composed.Hurdle(base, weights[..., 1])
            case "MixtureRV", [_, weights, *parts]:
                return composed.Mixture(weights, tuple(map(self._read, parts)))
            case "RandomWalkRV", [start, step, *_]:
                return series.RandomWalk(self._read(start), self._read(step))
            case "AutoRegressiveRV", [rho, sigma, start, *_]:
                return series.AR(rho, sigma, self._read(start), op.ar_order, bool(op.constant_term))
            case "GARCH11RV", [omega, alpha_1, beta_1, initial_vol, *_]:
                return series.GARCH11(omega, alpha_1, beta_1, initial_vol)
            case "EulerMaruyamaRV", [start, _, *parameters, _]:
                before = variable[..., :-1]
                terms = op.sde_fn(before, *(parameter[..., None] for parameter in parameters))
                drift, diffusion = (term + pt.zeros_like(before) for term in terms)
                return series.EulerMaruyama(pt.as_tensor(op.dt), drift, diffusion, self._read(start))
        raise _Unknown


def _is_zero(variable: Variable) -> bool:
    return not roots_of([variable]) and not np.any(python_function([], [variable])())


def _as_variable(value: Any) -> Variable:
    if isinstance(value, AnyVariable):
        return value
    try:
        return pt.constant(np.array(value, "float64"))
    except (TypeError, ValueError):  # a list that holds variables
        return pt.as_tensor(value)


def _with_chances_rescaled(law: Law) -> Law:
    """PyMC rescales chances that are constants and do not add up to 1, and warns of it."""
    if isinstance(law, Textbook) and law.name in ("Categorical", "Multinomial"):
        given = dict(zip(law.names, law.values, strict=True))
        if isinstance(p := given.get("p"), Constant) and not np.allclose(p.data.sum(-1), 1):
            return law.family(**given | {"p": pt.constant(p.data / p.data.sum(-1, keepdims=True))})
    return law


def _distances_to_cutpoints(chances: Variable) -> list[Variable]:
    """`OrderedLogistic` leaves a Categorical whose chances are the steps from 0, by sigmoids, to 1."""
    while operands := made_by(chances, "DimShuffle", "Identity", "ViewOp"):
        if not getattr(chances.owner.op, "is_left_expand_dims", True):
            return []
        chances = operands[0]
    sliced = [made_by(side, "Subtensor")[:1] for side in made_by(chances, "Sub")]
    if not sliced or not sliced[0] or sliced[0] != sliced[1]:
        return []
    parts = [part for part in made_by(sliced[0][0], "Join") if part.ndim]
    ends = [made_by(part, "Second")[1:] for part in parts[::2]]
    if len(parts) != 3 or not all(end and is_constant(end[0], n) for n, end in enumerate(ends)):
        return []
    return made_by(parts[1], "Sigmoid")
