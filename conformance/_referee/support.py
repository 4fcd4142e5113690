"""The values that a random variable can take."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from conformance._model.observation import Bounds

_NOT_NEGATIVE = """exponential gamma gengamma halfnormal halfcauchy invgamma lognormal negative_binomial
    poisson wald weibull multinomial hypergeometric"""
# By the Op's name: the least and the greatest draw, given the parameters.
_BOUNDS: dict[str, Callable[..., tuple[Any, Any]]] = {
    **dict.fromkeys(_NOT_NEGATIVE.split(), lambda *_: (0, np.inf)),
    **dict.fromkeys(("beta", "bernoulli", "dirichlet"), lambda *_: (0, 1)),
    **dict.fromkeys(("halfnormal", "halfcauchy"), lambda loc, _: (loc, np.inf)),
    **dict.fromkeys(("binomial", "beta_binomial", "multinomial"), lambda n, *_: (0, n)),
    "geometric": lambda _: (1, np.inf),
    "pareto": lambda _, scale: (scale, np.inf),
    "uniform": lambda low, high: (np.minimum(low, high), np.maximum(low, high)),
    "triangular": lambda left, _, right: (left, right),
    "integers": lambda low, high: (low, high - 1),
    "truncexpon": lambda b, loc, scale: (loc, loc + b * scale),
    "vonmises": lambda *_: (-np.pi, np.pi),
    "categorical": lambda p: (0, p.shape[-1] - 1),
}


def support_of(op: Any, parameters: Sequence[Any]) -> Bounds:
    """Over the whole batch. An Op that the table does not hold may take any finite value."""
    own = type(op).__module__.startswith("pytensor.")
    low, high = _BOUNDS[op.name](*parameters) if own and op.name in _BOUNDS else (-np.inf, np.inf)
    lows, highs = np.asarray(low, "float64"), np.asarray(high, "float64")
    return Bounds(float(lows.min(initial=np.inf)), float(highs.max(initial=-np.inf)))
