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
# The backends with rewrites of their own.
REWRITING_BACKENDS = (REFERENCE, "numba", "jax", "mlx", "pytorch")
MOST_SHARDS = 100_000
_UNCOMPILED = "-uncompiled"


def uncompiled(backend: str) -> str:
    """The backend that has this one's rewrites, and runs each Op by its Python code."""
    return compiled(backend) + _UNCOMPILED


def compiled(backend: str) -> str:
    return backend.removesuffix(_UNCOMPILED)


def is_uncompiled(backend: str) -> bool:
    return backend.endswith(_UNCOMPILED)


def reference_for(backend: str) -> str:
    return uncompiled(REFERENCE) if is_uncompiled(backend) else REFERENCE


def worst(statuses: Iterable[Divergence]) -> Divergence:
    return min(statuses, key=DIVERGENCES.index)
