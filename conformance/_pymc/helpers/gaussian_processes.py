"""A Gaussian process has the mean of its mean function, and the covariance of its kernel."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pytensor.tensor as pt

from conformance._data.graph import Variable
from conformance._data.opinion import Judge
from conformance._pymc.variables.at_draws import AtDraws, Known, is_determined
from conformance._pymc.variables.evaluation import Values
from conformance._pymc.variables.following import CannotTell
from conformance._pymc.variables.opinions import Opinions, number

_POINTS, _GRID, _SECONDS = 40, 2048, 2.0
# As shares of the kernel's variance: for rounding, and the error of a basis that is worth a mention.
_ALLOWED, _NOTICEABLE = 1e-3, 0.1


@dataclass(frozen=True)
class _Expected:
    """At some of the inputs."""

    mean: Variable
    covariance: Variable
    # The kernel's variance; and by how much the covariance may be off, for jitter or a truncated basis.
    variance: Variable
    slack: Any


@dataclass(frozen=True, eq=False)
class GaussianProcess:
    helper: str
    method: str
    # A copy of the helper as the call left it, and the call's arguments.
    gp: Any
    arguments: Mapping[str, Any]
    result: Variable
    # The normal variables in which the result is linear, unless it is itself an `MvNormal`.
    coefficients: Sequence[Variable]

    def variable_in(self, model: Any) -> Variable | None:
        return self.result if model.named_vars.get(self.result.name) is self.result else None

    def judge(self, known: Known, fixed: Values, samples: Sequence[str], about: Opinions) -> None:
        inputs = pt.as_tensor(self.arguments["Xnew" if self.method == "conditional" else "X"])
        some = slice(None, None, pt.maximum(inputs.shape[0] // _POINTS, 1))
        expected = self._expected(inputs[some])
        if self.coefficients:
            built = [pt.broadcast_to(z.owner.inputs[-1], z.shape) for z in self.coefficients]
        else:
            mean, covariance = self.result.owner.inputs[-2:]
            built = [_first(mean, 1)[some], _first(covariance, 2)[some, some]]
        if self.coefficients and not known.keys() >= set(self.coefficients):
            raise CannotTell("its coefficients were not returned")
        wanted = [expected.mean, expected.covariance, expected.variance, pt.as_tensor(expected.slack), *built]
        if not is_determined(wanted, known, fixed):
            raise CannotTell("its parameters are not all known")
        at_draws = AtDraws(wanted, known, fixed)
        for n, sample in enumerate(samples):
            values = at_draws.at(at_draws.arguments(n))
            numbers = [np.asarray(values[v], "float64") for v in wanted]
            if self.coefficients:
                here = {v: x[[n % len(x)]] for v, x in known.items()}
                numbers[4:] = self._of_coefficients(_first(self.result, 1)[some], numbers[4:], here, fixed)
            if all(np.isfinite(one).all() for one in numbers):
                _compare(numbers, sample, about)
        if not about.hearings:
            raise CannotTell("its covariance has no factor at these parameters")

    def _of_coefficients(
        self, result: Variable, scales: Sequence[np.ndarray], known: Known, fixed: Values
    ) -> list[np.ndarray]:
        """Its mean and covariance, from its values where all are 0, and where each is one deviation."""
        ((variable, scale),) = zip(self.coefficients, scales, strict=True)
        if scale.size > 3000:
            raise CannotTell("it has too many coefficients")
        units = np.vstack([np.zeros(scale.size), np.diag(scale.ravel())]).reshape(-1, *scale.shape)
        found = AtDraws([result], {**known, variable: units.astype(variable.dtype)}, fixed).everywhere(
            _SECONDS
        )
        if found is None:
            raise CannotTell("it is too slow to be evaluated often enough")
        basis = found[result][1:] - found[result][0]
        return [found[result][0], basis.T @ basis]

    def _expected(self, x: Variable) -> _Expected:
        gp, jitter = self.gp, self.arguments.get("jitter", 0)
        mean, kernel = gp.mean_func(x), gp.cov_func(x)
        variance = pt.diag(kernel).max()
        match self.helper, self.method:
            case "HSGP", _ if not gp._drop_first:
                return _Expected(mean, kernel, variance, _error_of_basis(gp, x))
            case "HSGPPeriodic", _:
                profile = _profile(gp.cov_func, 0, gp.cov_func.period * np.arange(_GRID) / _GRID)
                square = pt.as_tensor(gp.scale) ** 2
                return _Expected(mean, square * kernel, square * variance, square * _beyond(profile, gp._m))
            case "Latent", "prior":
                return _Expected(mean, kernel, variance, 2 * jitter)
            case "Marginal", "marginal_likelihood":
                return _Expected(mean, kernel + _noise(gp.sigma, x), variance, 2 * jitter)
            case "Latent" | "Marginal", "conditional":
                return self._conditional(x, mean, kernel, variance)
        raise CannotTell("no judge knows this helper")

    def _conditional(self, x: Variable, mean: Variable, kernel: Variable, variance: Variable) -> _Expected:
        gp, jitter, given = self.gp, self.arguments["jitter"], self.arguments.get("given") or {}
        names = ("X", "f") if self.helper == "Latent" else ("X", "y", "sigma")
        old, values, *sigma = (given[n] if given.keys() >= set(names) else getattr(gp, n) for n in names)
        whole, values = given.get("gp", gp), _first(pt.as_tensor(values), 1)
        noise = jitter * pt.eye(values.shape[0]) + (_noise(sigma[0], old) if sigma else 0)
        observed, across = whole.cov_func(old) + noise, gp.cov_func(old, x)
        weights = pt.linalg.solve(observed, across)
        covariance = kernel - across.T @ weights
        if self.arguments.get("pred_noise"):
            covariance += _noise(sigma[0], x)
        rounding = np.finfo(kernel.dtype).eps * pt.diag(observed).sum() / pt.diag(noise).min()
        mean += (values - whole.mean_func(old)) @ weights
        return _Expected(mean, covariance, variance, 2 * jitter + variance * rounding)


def _compare(numbers: Sequence[np.ndarray], sample: str, about: Opinions) -> None:
    mean, covariance, variance, slack, got_mean, got = numbers
    error, allowed = np.abs(got - covariance), _ALLOWED * variance + slack
    off = np.abs(got_mean - mean) - np.sqrt(_ALLOWED * variance + slack.min()) / 3 - _ALLOWED * np.abs(mean)
    if (error > allowed).any():
        row, column = np.unravel_index((error - allowed).argmax(), error.shape)
        what = "its variance at one input" if row == column else "its covariance between two inputs"
        message = f"{what} is {number(got[row, column])}, and by its kernel {number(covariance[row, column])}"
        about.convict(sample, Judge.PROMISE, message)
    elif (off > 0).any():
        got_mean, mean = (np.broadcast_to(one, off.shape)[off.argmax()] for one in (got_mean, mean))
        about.convict(
            sample,
            Judge.PROMISE,
            f"its mean at one input is {number(got_mean)}, and should be {number(mean)}",
        )
    else:
        about.confirm(sample, Judge.PROMISE)
        if error.max() > _NOTICEABLE * variance and slack.ndim:
            about.note(
                "Its basis gives the kernel's covariance only roughly: a larger `m` or `c` would help."
            )


def _first(variable: Variable, axes: int) -> Variable:
    """Of several outputs."""
    return variable[(0,) * (variable.ndim - axes)]


def _noise(sigma: Any, x: Any) -> Variable:
    return sigma(x) if callable(sigma) else pt.eye(x.shape[0]) * pt.as_tensor(sigma) ** 2


def _profile(kernel: Any, dimension: int, distances: Any) -> Variable:
    """The kernel between the origin and points along one of its active dimensions."""
    direction = np.eye(kernel.input_dim)[kernel.active_dims[dimension]]
    return kernel(pt.as_tensor(distances)[:, None] * direction, pt.zeros((1, kernel.input_dim)))[:, 0]


def _beyond(profile: Variable, count: int) -> Variable:
    """The variance in all but the first harmonics, given one period of the kernel."""
    waves = np.cos(2 * math.pi * np.outer(np.arange(min(count, _GRID // 2)), np.arange(_GRID)) / _GRID)
    return pt.abs(profile[0] - (2 * waves.sum(axis=0) - 1) @ profile / _GRID)


def _error_of_basis(gp: Any, x: Variable) -> Variable:
    """For each pair of inputs: what lies beyond its `m` waves, and the kernel's mirror images in its ends."""
    centred, total = (x - gp._X_center)[:, gp.cov_func.active_dims], 0
    for n, count in enumerate(gp._m):
        end, steps = pt.as_tensor(gp.L)[n], np.arange(_GRID)
        period = _profile(gp.cov_func, n, 4 * end * np.minimum(steps, _GRID - steps) / _GRID)
        far = pt.abs(_profile(gp.cov_func, n, 2 * end * steps / 256))
        mirrored = 2 * end - pt.abs(centred[:, n, None] + centred[None, :, n])
        # The most that the kernel reaches from each distance on, up to twice `end`.
        envelope = (far * (steps >= np.arange(257)[:, None])).max(axis=1)
        images = envelope[pt.clip(mirrored / (2 * end) * 256, 0, 256).astype("int64")]
        total += _beyond(period, count - 1) + images + 6 * envelope[-1]
    return 2 ** len(gp._m) * total
