"""Holds the draws of one variable to its law, or without one to its own density."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import scipy

from conformance._data.opinion import Judge
from conformance._pymc.laws.law import Law, NoFormula, Textbook, picked
from conformance._pymc.laws.numbers import rounded
from conformance._pymc.variables import following, integrating, known_faults
from conformance._pymc.variables.following import CannotTell
from conformance._pymc.variables.isolated import Isolated
from conformance._pymc.variables.opinions import Opinions, number

# Of scalars in all; and of whole vectors, within the elements that may be drawn.
_SCALARS, _VECTORS, _MOST_ELEMENTS, _FEWEST_CALLS = 40_000, 4000, 4_000_000, 200
_MEMBERS = 3
# A cdf that is a sum: of so many terms for every element, and of so many for a few.
_MOST_TERMS, _MOST_COUNTS = 200, 1_000_000


def judge(isolated: Isolated, operands: Sequence[Any], law: Law, sample: str, about: Opinions) -> None:
    size = max(isolated.draws(operands, 1).size, 1)
    wanted = _VECTORS if law.ndim else max(_SCALARS // size, _FEWEST_CALLS)
    draws = isolated.draws(operands, max(2, min(wanted, _MOST_ELEMENTS // size)))
    if not draws.size:
        return
    try:
        problem = _off(draws, law)
    except CannotTell as reason:
        about.note(f"Its draws were not held to the law: {reason}.")
        return
    if problem:
        imitations = known_faults.of_draws(law, lambda other: not _off(draws, other))
        message = f"the draws do not follow the law with {described(law.arguments())}: {problem}"
        not_finite = not np.isfinite(draws).all()
        about.convict(sample, Judge.LAW, message, imitated_by=imitations, not_finite=not_finite)
    else:
        about.confirm(sample, Judge.LAW)


def described(parameters: Sequence[Any]) -> str:
    """An array may be the user's data, so it is given by its range alone."""
    arrays = (x for x in map(np.asarray, parameters) if x.size and x.dtype.kind in "biuf")
    shown = (number(x.min()) if x.min() == x.max() else f"{x.min():.2g} to {x.max():.2g}" for x in arrays)
    return f"the parameters {', '.join(shown)}"


def not_a_number(draws: np.ndarray) -> str | None:
    return f"{np.isnan(draws).sum()} of {draws.size} draws are NaN" if np.isnan(draws).any() else None


def _off(draws: np.ndarray, law: Law) -> str | None:
    if problem := not_a_number(draws):
        return problem
    batch = draws.shape[1 : draws.ndim - law.ndim]
    if not law.ndim:
        try:
            problem = _off_the_cdf(draws, law)
        except NoFormula:
            problem = _off_the_integral(draws, law, batch)
        infinite = int(np.isinf(draws).sum())
        return f"{infinite} of {draws.size} draws are infinite" if problem and infinite else problem
    if law.name == "MvNormal":
        return _off_the_cdf(draws, law)
    members = draws.reshape(len(draws), -1, *draws.shape[draws.ndim - law.ndim :])
    chosen = spread_over(members.shape[1])
    own = law.picked(batch, chosen) if batch else law
    return following.off_the_density(members[:, chosen], lambda x, _: rounded(own.logpdf(x)), law.coordinates)


def spread_over(count: int) -> np.ndarray:
    return np.unique(np.linspace(0, count - 1, _MEMBERS).astype(int))


def _off_the_cdf(draws: np.ndarray, law: Law) -> str | None:
    return following.off_the_cdf(*(side.reshape(len(draws), -1) for side in cdf_around(draws, law)))


def cdf_around(draws: np.ndarray, law: Law) -> tuple[np.ndarray, np.ndarray]:
    """Each draw stands for all that rounds to it, as an infinity does for all beyond the largest float."""
    limits = np.finfo(draws.dtype if draws.dtype.kind == "f" else "float64")
    if isinstance(law, Textbook) and law.name == "MvNormal":
        return _around_normal_vectors(draws, float(limits.eps), **law.parameters)
    if isinstance(law, Textbook) and law.terms_in_cdf > _MOST_TERMS:
        raise NoFormula
    values = np.clip(draws.astype("float64"), limits.min, limits.max)
    slack = np.maximum(np.abs(values) * (4 * limits.eps), limits.tiny)
    below, up_to = (np.exp(rounded(law.logcdf(x))) for x in (values - slack, values + slack))
    return np.where(draws == -math.inf, 0, below), np.where(draws == math.inf, 1, up_to)


def _around_normal_vectors(draws: np.ndarray, eps: float, mu: Any, cov: Any) -> tuple[np.ndarray, np.ndarray]:
    """Along the axes of the covariance they are independent normals. It may be singular."""
    if not np.isfinite(cov).all():
        raise CannotTell("its covariance is not finite")
    variances, axes = np.linalg.eigh(cov)
    along = np.einsum("...ij,...i->...j", axes, draws - mu, optimize=True)
    # Any variance below this may be rounding. There a draw can only lie too far out.
    least = 1e3 * eps * variances[..., -1:] + (1e3 * eps * np.abs(draws).max(axis=-1, keepdims=True)) ** 2
    least = np.maximum(least, -100 * variances[..., :1]) + 1e-300
    shares = scipy.special.ndtr(along / np.sqrt(np.maximum(variances, least)))
    is_open = (variances < least) & (shares > 1e-20) & (shares < 1)
    return np.where(is_open, 0, shares), np.where(is_open, 1, shares)


def _off_the_integral(draws: np.ndarray, law: Law, batch: tuple[int, ...]) -> str | None:
    """For a law without a cdf in closed form."""
    if law.is_discrete and np.max(law.ends()[1]) > _MOST_COUNTS:
        raise CannotTell("its cdf has too many terms")
    around = []
    for position in spread_over(math.prod(batch)):
        own = law.picked(batch, np.array([position])) if batch else law
        values = picked(np.moveaxis(draws, 0, -1), 1, batch, np.array([position])).ravel().astype("float64")
        marks = [*np.quantile(values, [0.05, 0.95]), *(float(np.ravel(end)[0]) for end in own.ends())]
        middle, density = float(np.quantile(values, 0.5, method="lower")), partial(_log_density, own)
        if law.is_discrete:
            cells = integrating.of_counts(density, middle, int(max(np.abs(marks[2:]))))
        else:
            cells = integrating.of_the_line(density, middle, filter(math.isfinite, marks))
        around.append(cells.cdf_around(values) if np.isfinite(cells.scale) else (0 * values, 0 * values))
    below, up_to = np.stack(around, axis=-1)
    return following.off_the_cdf(below, up_to)


def _log_density(law: Law, values: np.ndarray) -> np.ndarray:
    return rounded(law.logpdf(values))


def judge_vectors_by_own_density(
    isolated: Isolated, operands: Sequence[Any], size: int, sample: str, about: Opinions
) -> None:
    draws = isolated.draws(operands, min(_VECTORS, 1 + _MOST_ELEMENTS // 10 // max(size, 1)))

    whole = (draws % 1 == 0).all(axis=0)[np.ptp(draws, axis=0) > 0]
    if whole.any() and not whole.all():
        raise CannotTell("it holds both counts and real numbers, which no step can move together")
    draws = draws.astype("int64") if whole.any() and (draws % 1 == 0).all() else draws

    def log_density(values: np.ndarray, _: np.ndarray) -> np.ndarray:
        terms = isolated.of_many("logp", operands, values)
        return terms if isolated.variable.owner.op.ndim_supp else terms.reshape(len(values), -1).sum(axis=1)

    if problem := following.off_the_density(draws, log_density):
        about.convict(sample, Judge.OWN_DRAWS, f"its draws do not follow its density: {problem}")
    else:
        about.confirm(sample, Judge.OWN_DRAWS)
