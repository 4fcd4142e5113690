"""The statuses of the contract."""

from collections.abc import Iterable
from typing import Literal, get_args

Divergence = Literal[
    "crash", "timeout", "error", "missing_error", "side_effect", "wrong_shape", "wrong_dtype", "wrong_value"
]
Status = Literal["pass", "inconclusive", "unsupported", "not_run", Divergence]

# What a result is to a statistical model.
Role = Literal["log-density", "gradient", "draws"]
# What a PyMC program runs a graph for.
Purpose = Literal["posterior", "prior draws", "predictive draws", "draws"]
# What a graph computes of a distribution. `logp` is with PyTensor's gradient, and `autodiff` is JAX's own.
# `batched` is `logp` with parameters for each observation.
Quantity = Literal["logp", "autodiff", "batched", "logcdf", "logccdf", "icdf", "draws"]
# The scale on which an input holds a parameter.
Link = Literal["log", "logit", "softmax", "ordered"]
Effect = Literal["changed_input", "foreign_value", "later_call"]

# Worst first.
DIVERGENCES: tuple[Divergence, ...] = get_args(Divergence)
# The name of the reference backend.
REFERENCE = "cvm"
MOST_SHARDS = 100_000


def worst(statuses: Iterable[Divergence]) -> Divergence:
    return min(statuses, key=DIVERGENCES.index)
