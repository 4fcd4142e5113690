"""A Kalman filter's likelihood is that of the joint normal which its matrices define."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pytensor.tensor as pt

from conformance._data.graph import Variable
from conformance._data.opinion import Judge
from conformance._execution.graphs.releases import ancestors
from conformance._pymc.variables.at_draws import AtDraws, Known, is_determined
from conformance._pymc.variables.evaluation import Values
from conformance._pymc.variables.following import CannotTell
from conformance._pymc.variables.opinions import Opinions, number

# By pymc-extras' name for each: its axes at one time.
_AXES = {"a0": 1, "P0": 2, "c": 1, "d": 1, "T": 2, "Z": 2, "R": 2, "H": 2, "Q": 2}
_ALLOWED, _MARGIN = 1e-2, 10
# The ledger's names for the imitations of two known faults.
IMITATIONS = MISWEIGHED, SQUARED_START = (
    "filter_misweighs_several_series",
    "filter_squares_its_initial_covariance",
)


@dataclass(frozen=True, eq=False)
class KalmanLikelihood:
    helper: str
    arguments: Mapping[str, Any]
    # For each time.
    terms: Variable
    missing: float
    jitter: float

    def variable_in(self, model: Any) -> Variable | None:
        return next((rv for rv in model.observed_RVs if self.terms in ancestors([rv], model.free_RVs)), None)

    def judge(self, known: Known, fixed: Values, samples: Sequence[str], about: Opinions) -> None:
        given = {name: pt.as_tensor(self.arguments[name]) for name in ("data", *_AXES)}
        if not is_determined(wanted := [self.terms, *given.values()], known, fixed):
            raise CannotTell("its parameters are not all known")
        at_draws, found, matrices = AtDraws(wanted, known, fixed), {}, {}
        for n, sample in enumerate(samples):
            values = at_draws.at(at_draws.arguments(n))
            matrices[sample] = {name: np.asarray(values[v], "float64") for name, v in given.items()}
            right, other = (self._joint(matrices[sample], self.jitter * times) for times in (1, 2))
            got = np.asarray(values[self.terms])
            allowed = _ALLOWED + _MARGIN * abs(other - right) + 1e3 * np.finfo(got.dtype).eps * abs(right)
            if math.isfinite(allowed):
                found[sample] = float(got.sum()), right, allowed
        if len(found) < 2:
            raise CannotTell("its joint normal is singular")
        # A constant changes no posterior.
        start, right_start, least = min(found.values(), key=lambda one: one[2])
        for sample, (total, right, allowed) in found.items():
            if abs(total - right - (start - right_start)) <= allowed + least:
                about.confirm(sample, Judge.PROMISE)
            else:
                message = (
                    f"its log-likelihood is {number(total)}, and that of the joint normal of its matrices is "
                    f"{number(right)}; at another point they are {number(start)} and {number(right_start)}"
                )
                about.convict(
                    sample,
                    Judge.PROMISE,
                    message,
                    imitated_by=self._imitations(matrices[sample], total, allowed),
                )

    def _imitations(self, given: Mapping[str, np.ndarray], got: float, allowed: float) -> list[str]:
        squared = {**given, "P0": given["P0"] @ given["P0"].T}
        tried = [(SQUARED_START, squared, False), (MISWEIGHED, given, True), (MISWEIGHED, squared, True)]
        return [
            name
            for name, own, misweighs in tried
            if abs(self._joint(own, self.jitter, misweighs) - got) <= allowed
        ][:1]

    def _joint(self, given: Mapping[str, np.ndarray], jitter: float, misweighs: bool = False) -> float:
        """The density of each time's observations given the earlier ones, in all. NaN if there is none."""
        mean, covariance, total = given["a0"], given["P0"], 0.0
        for time, observed in enumerate(given["data"]):
            now = {name: x[time] if x.ndim > _AXES[name] else x for name, x in given.items() if name in _AXES}
            if (seen := ~np.isnan(observed) & (observed != self.missing)).any():
                design, noise = now["Z"][seen], now["H"][np.ix_(seen, seen)] + jitter * np.eye(seen.sum())
                error, spread = (
                    observed[seen] - design @ mean - now["d"][seen],
                    design @ covariance @ design.T + noise,
                )
                if not np.isfinite(spread).all() or np.linalg.eigvalsh(spread)[0] <= 0:
                    return math.nan
                lower = np.linalg.cholesky(spread)
                whitened, volume = np.linalg.solve(lower, error), np.log(np.diag(lower)).sum()
                if misweighs:
                    total -= len(error) * volume + error @ np.linalg.solve(lower, whitened) / 2
                else:
                    total -= volume + whitened @ whitened / 2
                total -= len(error) * math.log(2 * math.pi) / 2
                gain = np.linalg.solve(spread, design @ covariance).T
                rest = np.eye(len(mean)) - gain @ design
                mean, covariance = mean + gain @ error, rest @ covariance @ rest.T + gain @ noise @ gain.T
            covariance = covariance + jitter * np.eye(len(mean))
            mean = now["T"] @ mean + now["c"]
            covariance = now["T"] @ covariance @ now["T"].T + now["R"] @ now["Q"] @ now["R"].T
        return float(total)
