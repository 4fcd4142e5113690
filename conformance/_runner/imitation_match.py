"""Whether the imitation of a known fault gives the very answer that a backend gave."""

from dataclasses import replace

import numpy as np

from conformance._model.observation import DeclaredResult, Opinion, Outcome
from conformance._verdict import distributions
from conformance._verdict.truth import Judge, draws_differ
from conformance._verdict.values import Target, spread_of, within


def gives_same_answer(
    imitation: Opinion, promise: DeclaredResult, n: int, seen: Outcome, right: Target | None
) -> bool:
    """`imitation` and `promise` are of the graph with the fault put in; `right` is of the real graph."""
    imitated = imitation.unrewritten
    if (
        imitated.failure
        or (value := imitated.values[n].array) is None
        or (got := seen.values[n].array) is None
    ):
        return False
    if promise.random:
        if not (seen.draws and imitated.draws) or len(imitated.draws[n].size) < distributions.ENOUGH_DRAWS:
            return False
        support = right.support if right else None
        return not draws_differ(
            seen.draws[n],
            Target(value, 0, 0, Judge.UNREWRITTEN, draws=imitated.draws[n], support=support),
            promise,
        )
    if got.shape != value.shape:
        return False
    if got.dtype.kind == "f" and np.finfo(got.dtype).eps > np.finfo(promise.precision).eps:
        promise = replace(promise, precision=got.dtype.name)  # the dtype is a finding of its own
    spread = spread_of(value, [values[n].array if values else None for values in imitation.jittered])
    target = Target.around(value, spread, promise, Judge.UNREWRITTEN)
    to_explain = right.wrong(got) if right and right.value.shape == got.shape else np.ones(got.shape, bool)
    return not target.wrong(got).any() and bool(within(got, value, target.tight)[to_explain].all())


def gives_right_answer(repaired: Opinion, n: int, right: Target | None) -> bool:
    """Whether a gradient that is wrong as built is right once the gradient of one of its Ops is repaired."""
    value = None if repaired.unrewritten.failure else repaired.unrewritten.values[n].array
    if value is None or right is None or value.shape != right.value.shape:
        return False
    return not right.wrong(value).any()
