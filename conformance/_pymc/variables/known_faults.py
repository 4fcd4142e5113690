"""What PyMC's known faults do to a law. The ledger names each function as an `imitation`."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from conformance._execution.graphs.ops import roots_of
from conformance._pymc.laws.composed import Censored, Hurdle, Truncated
from conformance._pymc.laws.continuous import normal
from conformance._pymc.laws.law import Law, Textbook, option
from conformance._pymc.laws.named import FAMILIES
from conformance._pymc.laws.numbers import exp, log1mexp, rounded, sigmoid, transposed

_UNDERFLOW = math.log(math.ulp(0.0))
# Their logcdf is the logarithm of an incomplete gamma or beta function.
_OF_A_PROBABILITY = (
    "Gamma ChiSquared InverseGamma Beta Poisson Binomial NegativeBinomial StudentT SkewStudentT"
)
# By how many roundings a probability may differ from PyMC's.
_ROUNDINGS = (-8, 0, 8)


@dataclass(frozen=True)
class _Altered(Law):
    base: Law
    # Each takes the base law and the value.
    of_logpdf: Any = option(lambda law, x: law.logpdf(x))
    of_logcdf: Any = option(lambda law, x: law.logcdf(x))
    of_logsf: Any = option(lambda law, x: law.logsf(x))

    @property
    def ndim(self) -> int:
        return self.base.ndim

    @property
    def is_discrete(self) -> bool:
        return self.base.is_discrete

    def logpdf(self, x: Any) -> Any:
        return self.of_logpdf(self.base, x)

    def logcdf(self, x: Any) -> Any:
        return self.of_logcdf(self.base, x)

    def logsf(self, x: Any) -> Any:
        return self.of_logsf(self.base, x)


def _in_floats(log_chance: Any, roundings: int) -> Any:
    """After a trip through a float that holds the chance itself."""
    chance = rounded(exp(log_chance))
    return np.log(np.clip(chance + roundings * np.spacing(chance) * (chance > 0), 0, 1))


def _pymc_logsf(law: Law, x: Any, roundings: int = 0) -> Any:
    below = law.logcdf(x)
    through_chance = law.name in _OF_A_PROBABILITY.split()
    return log1mexp(_in_floats(below, roundings) if through_chance else rounded(below))


def logccdf_is_taken_from_logcdf(law: Law, roundings: int) -> Law | None:
    if isinstance(law, Textbook) and law.name not in ("Normal", "LogNormal"):
        return _Altered(law, of_logsf=partial(_pymc_logsf, roundings=roundings))
    return None


def logcdf_underflows(law: Law, roundings: int) -> Law | None:
    if law.name in _OF_A_PROBABILITY.split():
        return _Altered(law, of_logcdf=lambda law, x: _in_floats(law.logcdf(x), roundings))
    return None


def _underflowing(law: Law, roundings: int) -> Law:
    # Some factors are added after the logarithm, so the limit is not sharp.
    limit = _UNDERFLOW + 20 + 4 * roundings
    return _Altered(law, lambda law, x: np.where((right := law.logpdf(x)) < limit, -math.inf, right))


def rice_density_underflows(law: Law, roundings: int) -> Law | None:
    return _underflowing(law, roundings) if law.name == "Rice" else None


def discrete_weibull_density_underflows(law: Law, roundings: int) -> Law | None:
    return _underflowing(law, roundings) if law.name == "DiscreteWeibull" else None


def ordered_probit_underflows(law: Law, roundings: int) -> Law | None:
    return _underflowing(law, roundings) if law.name == "OrderedProbit" else None


def ordinal_chances_are_subtracted(law: Law, roundings: int) -> Law | None:
    if not isinstance(law, Textbook) or law.name != "OrderedLogistic":
        return None

    def logpdf(x: Any, eta: Any, cutpoints: Any) -> Any:
        below = rounded(sigmoid(cutpoints - np.asarray(eta)[..., None]))
        ends = np.zeros((*below.shape[:-1], 1))
        chances = np.diff(np.concatenate([ends, below, ends + 1], -1))
        chances = np.clip(chances + roundings * 2.0**-55 * (np.cumsum(chances, -1) > 0.5), 0, 1)
        return FAMILIES["Categorical"].logpdf(x, chances)

    return replace(law, family=replace(law.family, logpdf=logpdf))


def exgaussian_drops_a_small_nu(law: Law, _: int) -> Law | None:
    if not isinstance(law, Textbook) or law.name != "ExGaussian":
        return None
    mu, sigma, nu = law.parameters.values()
    plain = FAMILIES["Normal"](mu=mu, sigma=sigma)

    def switching(method: str) -> Callable[[Law, Any], Any]:
        return lambda law, x: np.where(nu > 0.05 * sigma, getattr(law, method)(x), getattr(plain, method)(x))

    return _Altered(law, *map(switching, ("logpdf", "logcdf", "logsf")))


def icar_is_not_normalised_in_sigma(law: Law, _: int) -> Law | None:
    if not isinstance(law, Textbook) or law.name != "ICAR":
        return None

    def logpdf(x: Any, W: Any, sigma: Any, zero_sum_stdev: Any) -> Any:
        steps = (np.tril(W) * (x[..., None] - x[..., None, :]) ** 2).sum((-2, -1))
        return -steps / sigma**2 / 2 + normal(x.sum(-1), 0, zero_sum_stdev * x.shape[-1])

    return replace(law, family=replace(law.family, logpdf=logpdf))


_OF_DENSITIES = (
    logccdf_is_taken_from_logcdf,
    logcdf_underflows,
    rice_density_underflows,
    discrete_weibull_density_underflows,
    ordered_probit_underflows,
    ordinal_chances_are_subtracted,
    exgaussian_drops_a_small_nu,
    icar_is_not_normalised_in_sigma,
)


def of_densities(law: Law) -> Iterator[tuple[str, list[Callable[[Law], Law]]]]:
    """Each fault that touches the law, with versions of it between which PyMC's answer lies."""

    def version(fault: Callable[[Law, int], Law | None], roundings: int, whole: Law) -> Law:
        return whole.with_parts(lambda part: fault(part, roundings) or part)

    for fault in _OF_DENSITIES:
        if any(fault(part, 0) for part in _parts(law)):
            yield fault.__name__, [partial(version, fault, roundings) for roundings in _ROUNDINGS]


def truncated_draws_round_to_one(law: Law, _: Callable[[Law], bool]) -> bool:
    return any(
        isinstance(part, Truncated)
        and part.base.name != "Normal"
        and bool(np.any(part.base.logsf(part.lower) < math.log(1e-12)))
        for part in _parts(law)
    )


def car_draws_solve_twice(law: Law, draws_follow: Callable[[Law], bool]) -> bool:
    if not isinstance(law, Textbook) or law.name != "CAR":
        return False
    mu, W, alpha, tau = law.parameters.values()
    precision = tau * (np.diag(W.sum(-1)) - alpha * W)
    return draws_follow(FAMILIES["MvNormal"](mu=mu, tau=precision @ transposed(precision)))


_OF_DRAWS = (truncated_draws_round_to_one, car_draws_solve_twice)


def of_draws(law: Law, draws_follow: Callable[[Law], bool]) -> list[str]:
    return [fault.__name__ for fault in _OF_DRAWS if fault(law, draws_follow)]


# These take a law in numbers, the same law in PyTensor's variables, and the value.
def hurdle_gradient_divides_zero_by_zero(law: Law, _: Any, x: Any) -> bool:
    return (
        isinstance(law, Hurdle) and law.is_discrete and bool(np.any(law.base.logpdf(0.0) < _UNDERFLOW + 37))
    )


def censored_gradient_meets_an_unused_tail(law: Law, _: Any, x: Any) -> bool:
    if not isinstance(law, Censored):
        return False
    above = law.base.logsf(x) if law.base.name in ("Normal", "LogNormal") else _pymc_logsf(law.base, x)
    tails = (above, law.upper), (law.base.logcdf(x), law.lower)
    return any(np.any((tail == -math.inf) & np.isfinite(bound) & (x != bound)) for tail, bound in tails)


def truncated_gradient_takes_log_of_zero(law: Law, _: Any, x: Any) -> bool:
    return isinstance(law, Truncated) and law.base.name == "LogNormal" and bool(np.any(law.lower == 0))


def beta_gradient_loses_a_term_at_one(law: Law, written: Any, x: Any) -> bool:
    if not isinstance(law, Textbook) or law.name != "Beta":
        return False
    return any(
        np.any(value == 1) and roots_of([v]) for value, v in zip(law.values, written.values, strict=True)
    )


# With whether the gradient is then NaN.
_OF_GRADIENTS = {
    hurdle_gradient_divides_zero_by_zero: True,
    censored_gradient_meets_an_unused_tail: True,
    truncated_gradient_takes_log_of_zero: True,
    beta_gradient_loses_a_term_at_one: False,
}


def of_gradients(law: Law, written: Law, x: Any) -> dict[str, bool]:
    """Those that spoil the gradient of this term, and whether they make it NaN."""
    return {fault.__name__: is_nan for fault, is_nan in _OF_GRADIENTS.items() if fault(law, written, x)}


NAMES = frozenset(fault.__name__ for fault in (*_OF_DENSITIES, *_OF_DRAWS, *_OF_GRADIENTS))


def _parts(law: Law) -> list[Law]:
    found: list[Law] = []

    def noting(part: Law) -> Law:
        found.append(part)
        return part

    law.with_parts(noting)
    return found
