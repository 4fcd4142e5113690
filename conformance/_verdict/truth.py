"""Who is right on one sample: the reference, unless the referee can overrule it."""

from dataclasses import dataclass, field

import numpy as np

from conformance._execution.observation import Failure, Opinion, Outcome, Promise, Value
from conformance._sources.graph import Graph, Sample
from conformance._verdict import distributions
from conformance._verdict.values import Target, broken_promise, canonical, least_at_poles, spread_of, within

REFERENCE = "the reference"
UNREWRITTEN = "the unrewritten graph in Python"
EXPECTATION = "the case's expectation"
DIFFERENCES = "finite differences"
# Other errors of the unrewritten graph include those that rewrites are meant to remove, such as
# PyMC's parameter checks, and gaps in an Op's Python code.
_BINDING_ERRORS = ("IndexError", "AssertionError")


@dataclass
class Truth:
    """What a backend must do on a sample. With no field set, `unknown` says why nobody knows."""

    # One per result; None where there is nothing to hold it to.
    targets: list[Target | None] = field(default_factory=list)
    must_raise: str | None = None
    unknown: str | None = None
    # The reference's own results, where they are too broken to judge by.
    disputed: list[Value] | None = None

    @property
    def runnable(self) -> bool:
        """An invalid sample is undefined behaviour in some backends, and proves nothing."""
        return self.unknown is None


def settle(
    graph: Graph, sample: Sample, promises: list[Promise], reference: Outcome, opinion: Opinion
) -> tuple[Truth, Truth]:
    """The truth for the reference's own row, and for every other backend."""
    plain = opinion.unrewritten
    if sample.must_raise:
        return _both(Truth(must_raise="the case says that it must"))
    if opinion.expected is not None and len(opinion.expected) != len(promises):
        return _both(
            Truth(unknown=f"the expectation gives {len(opinion.expected)} results for {len(promises)}")
        )
    if plain.failure and opinion.expected is None and (refusal := _refusal(graph, reference, plain.failure)):
        return _both(refusal)
    if graph.unscripted and reference.failure and _refuses_to_broadcast(sample, reference.failure):
        return _both(Truth(must_raise=f"{REFERENCE} gives {reference.failure.message.splitlines()[0]}"))

    own, others = Truth(), Truth()
    for n, promise in enumerate(promises):
        pair: tuple[Target | None, Target | None]
        if promise.dtype is None:
            pair = None, None
        elif promise.random:
            pair = _settle_random(promise, n, reference, plain)
        else:
            pair = _settle_result(graph, promise, n, reference, opinion)
        own.targets.append(pair[0])
        others.targets.append(pair[1])
    if not reference.failure and not any(others.targets):
        others.disputed = reference.values
    return own, others


def _both(truth: Truth) -> tuple[Truth, Truth]:
    return truth, truth


def _refusal(graph: Graph, reference: Outcome, plain: Failure) -> Truth | None:
    reason = f"{UNREWRITTEN} gives {plain.message.splitlines()[0]}"
    if not reference.failure:
        binding = plain.kind == "raised" and plain.message.startswith(_BINDING_ERRORS)
        return Truth(must_raise=reason) if binding and graph.unscripted else None
    if graph.unscripted and plain.kind == "raised" and reference.failure.kind != "declined":
        return Truth(must_raise=reason)
    return Truth(unknown=f"the reference fails, and {reason}")


def _refuses_to_broadcast(sample: Sample, failure: Failure) -> bool:
    """PyTensor forbids broadcasting that no type declares, though not all of its Python code checks."""
    has_unit_axis = any(1 in getattr(argument.value, "shape", ()) for argument in sample.arguments)
    return has_unit_axis and failure.message.startswith("ValueError: Runtime broadcasting not allowed")


def _settle_result(
    graph: Graph, promise: Promise, n: int, reference: Outcome, opinion: Opinion
) -> tuple[Target | None, Target | None]:
    def usable(values: list[Value]) -> np.ndarray | None:
        array = values[n].array if values else None
        return None if array is None or broken_promise(promise, array) else canonical(graph, promise, array)

    compiled, plain = usable(reference.values), usable(opinion.unrewritten.values)
    jittered = [usable(values or []) for values in opinion.jittered]
    spread = None if plain is None else spread_of(plain, jittered)

    if opinion.expected is not None:
        expected = canonical(graph, promise, opinion.expected[n])
        if spread is not None and (graph.stable or spread.shape != expected.shape):
            spread = None
        target = Target.around(expected, spread, promise, EXPECTATION)
        return target, target
    if plain is None or spread is None:
        return None, None if compiled is None else Target.around(compiled, None, promise, REFERENCE)

    if opinion.differences is not None and opinion.differences[n][0].shape == plain.shape:
        slope, error = opinion.differences[n]
        if np.any(np.isfinite(error) & ~within(plain, slope, error + spread)):
            target = Target(slope, error, np.where(np.isfinite(error), error + spread, np.inf), DIFFERENCES)
            return target, target

    own = Target.around(plain, spread, promise, UNREWRITTEN)
    if compiled is None or compiled.shape != plain.shape:
        if not promise.direct and not opinion.intermediates_finite:
            own.loose = np.full(plain.shape, np.inf)
        return own, own

    doubted = ~_can_convict(promise, plain, compiled, opinion)
    convicted = ~doubted & ~within(compiled, plain, own.loose)
    own.loose = np.where(doubted, np.inf, own.loose)
    by = UNREWRITTEN if convicted.any() else REFERENCE
    others = Target.around(np.where(convicted, plain, compiled), spread, promise, by)
    # Where the two disagree and neither is shown wrong, siding with either decides nothing.
    open_question = ~convicted & ~within(compiled, plain, own.tight)
    others.rival = np.where(open_question, plain, others.value)
    others.loose = np.where(open_question, np.maximum(others.loose, others.informative), others.loose)
    others.least = least_at_poles([compiled, plain, *jittered], promise)
    return own, others


def _can_convict(promise: Promise, plain: np.ndarray, compiled: np.ndarray, opinion: Opinion) -> np.ndarray:
    """Where the graph as written is to be believed over a rewrite that may have stabilised it."""
    if promise.kind == "exact" or promise.direct:
        return np.ones(plain.shape, bool)
    believed = np.isfinite(plain) & opinion.intermediates_finite
    if promise.opaque and plain.dtype.kind in "fc":
        # Digits lost inside an inner graph do not show in the jitter, so only a gross error counts.
        believed &= ~within(compiled, plain, 1e-2 * (np.abs(plain) + 1))
    return believed


def _settle_random(
    promise: Promise, n: int, reference: Outcome, plain: Outcome
) -> tuple[Target | None, Target | None]:
    def target(outcome: Outcome, by: str) -> Target | None:
        first = outcome.values[n].array if outcome.values else None
        if first is None or outcome.draws is None or broken_promise(promise, first):
            return None
        return Target(first, np.zeros(()), np.zeros(()), by, draws=outcome.draws[n])

    own, others = target(plain, UNREWRITTEN), target(reference, REFERENCE)
    if own and others and own.draws is not None and others.draws is not None:
        return own, own if distributions.difference(others.draws, own.draws) else others
    return own, others or own
