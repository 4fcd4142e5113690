"""The values that a random variable can take."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from conformance._data.observation import Support

_NOT_NEGATIVE = "exponential gamma gengamma invgamma lognormal wald weibull"
# By the Op's name: the least and the greatest draw, given the parameters.
_BOUNDS: dict[str, Callable[..., tuple[Any, Any]]] = {
    **dict.fromkeys(_NOT_NEGATIVE.split(), lambda *_: (0, np.inf)),
    **dict.fromkeys(("beta", "dirichlet"), lambda *_: (0, 1)),
    **dict.fromkeys(("halfnormal", "halfcauchy"), lambda loc, _: (loc, np.inf)),
    "bernoulli": lambda p: (1.0 * (p == 1), 1.0 * (p > 0)),
    "binomial": lambda n, p: (n * (p == 1), n * (p > 0)),
    "beta_binomial": lambda n, *_: (0, n),
    "multinomial": lambda n, p: (0, n[..., None] * (p > 0)),
    "hypergeometric": lambda good, bad, n: (np.maximum(0, n - bad), np.minimum(good, n)),
    "poisson": lambda rate: (0, np.where(rate > 0, np.inf, 0)),
    "negative_binomial": lambda _, p: (0, np.where(p < 1, np.inf, 0)),
    "geometric": lambda p: (1, np.where(p < 1, np.inf, 1)),
    "pareto": lambda _, scale: (scale, np.inf),
    "uniform": lambda low, high: (np.minimum(low, high), np.maximum(low, high)),
    "triangular": lambda left, _, right: (left, right),
    "integers": lambda low, high: (low, high - 1),
    "truncexpon": lambda b, loc, scale: (loc, loc + b * scale),
    "vonmises": lambda *_: (-np.pi, np.pi),
    "categorical": lambda p: (0, p.shape[-1] - 1),
}


def support_of(op: Any, parameters: Sequence[Any], shape: tuple[int, ...]) -> Support:
    """Of each element of a draw of this shape. An Op that is not in the table may take any finite value."""
    name = op.name if type(op).__module__.startswith("pytensor.") else ""
    given = [np.asarray(parameter, "float64") for parameter in parameters] if name in _BOUNDS else []
    low, high = (
        np.broadcast_to(bound, shape) for bound in (_BOUNDS[name](*given) if given else (-np.inf, np.inf))
    )
    categories = (
        np.broadcast_to(given[0] > 0, (*shape, given[0].shape[-1])) if name == "categorical" else None
    )
    return Support(low, high, categories)
