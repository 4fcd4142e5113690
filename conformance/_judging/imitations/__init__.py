"""What a known fault computes in place of the right answer.

The ledger names these. A wrong value is put down to a cause only if the graph, with that cause's imitation
in place of the faulty Op, gives the same wrong value.
"""

# Importing a module registers its functions.
from conformance._judging.imitations import (  # noqa: F401
    algebra,
    control_flow,
    draws,
    gradients,
    indexing,
    integers,
    linalg,
    lost_digits,
    special_functions,
)
from conformance._judging.imitations.applying import applicable, with_faults
from conformance._judging.imitations.registry import IMITATIONS

__all__ = ["IMITATIONS", "applicable", "with_faults"]
