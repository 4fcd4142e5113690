"""Who is right on one sample: the reference, unless the referee can overrule it."""

from dataclasses import dataclass, field, replace
from enum import StrEnum

import numpy as np

from conformance._model.graph import Graph, Sample
from conformance._model.observation import DeclaredResult, Draws, Failure, Opinion, Outcome, Value
from conformance._verdict import distributions
from conformance._verdict.values import Target, broken_promise, canonical, least_at_poles, spread_of, within


class Judge(StrEnum):
    CASE = "the case"
    EXPECTATION = "the case's expectation"
    DIFFERENCES = "finite differences"
    UNREWRITTEN = "the unrewritten graph in Python"
    REFERENCE = "the reference"


# Other errors of the unrewritten graph include those that rewrites are meant to remove, such as
# PyMC's parameter checks, and gaps in an Op's Python code.
_BINDING_EXCEPTIONS = ("IndexError", "AssertionError")
# An error of this share of a value's size, or of 1 if that is more, is no matter of rounding.
_GROSS = 1e-2


@dataclass(frozen=True)
class MustRaise:
    judge: Judge
    # How the judge itself fails, unless the judge is the case.
    failure: Failure | None = None

    def __str__(self) -> str:
        if self.failure is None:
            return "the case lists this input as invalid"
        return f"{self.judge} gives {self.failure.message.splitlines()[0]}"


@dataclass
class Truth:
    """What a backend must do on a sample. With no other field set, `unknown` says why nobody knows."""

    # One per result; None where there is nothing to hold it to.
    targets: list[Target | None] = field(default_factory=list)
    must_raise: MustRaise | None = None
    unknown: str | None = None
    # The reference's own results, where they are too broken to judge by.
    disputed: list[Value] | None = None

    @property
    def runnable(self) -> bool:
        """An invalid sample is undefined behaviour in some backends, and proves nothing."""
        return self.unknown is None


@dataclass(frozen=True)
class Truths:
    """The reference cannot be its own judge, so it is held to something else than the other backends are."""

    for_reference: Truth
    for_others: Truth


Targets = tuple[Target | None, Target | None]


def settle(
    graph: Graph, sample: Sample, declared: list[DeclaredResult], reference: Outcome, opinion: Opinion
) -> Truths:
    if shared := _without_values(graph, sample, len(declared), reference, opinion):
        return Truths(shared, shared)
    truths = Truths(Truth(), Truth())
    for n, promise in enumerate(declared):
        targets: Targets
        if promise.dtype is None:
            targets = None, None
        elif promise.random:
            targets = _settle_random(promise, n, reference, opinion)
        else:
            targets = _settle_result(graph, promise, n, reference, opinion)
        truths.for_reference.targets.append(targets[0])
        truths.for_others.targets.append(targets[1])
    if not reference.failure and not any(truths.for_others.targets):
        truths.for_others.disputed = reference.values
    return truths


def _without_values(
    graph: Graph, sample: Sample, results: int, reference: Outcome, opinion: Opinion
) -> Truth | None:
    """The truth of a sample that must raise, or that has no right answer."""
    if sample.must_raise:
        return Truth(must_raise=MustRaise(Judge.CASE))
    if opinion.expected is not None and len(opinion.expected) != results:
        return Truth(unknown=f"the expectation gives {len(opinion.expected)} results for {results}")
    if sample.lengthened and reference.failure and (failure := opinion.unrewritten.failure):
        return Truth(unknown=f"the case does not take these lengths: {failure.message.splitlines()[0]}")
    # PyMC rewrites a model as it derives the log-density, so there even the graph as written may be at fault.
    if {"log-density", "gradient"} & set(graph.roles) and _is_about_broadcasting(opinion.unrewritten.failure):
        return None
    has_answer = opinion.expected is not None or opinion.expected_draws or opinion.cost_is_finite
    if (failure := opinion.unrewritten.failure) and not has_answer:
        refusal = MustRaise(Judge.UNREWRITTEN, failure)
        if reference.failure:
            agreed = reference.failure.kind != "declined"
        else:
            agreed = failure.exception in _BINDING_EXCEPTIONS
        if not graph.has_case and failure.kind == "raised" and agreed:
            return Truth(must_raise=refusal)
        if reference.failure:
            return Truth(unknown=f"the reference fails, and {refusal}")
    if not graph.has_case and reference.failure and _refuses_to_broadcast(opinion, reference.failure):
        return Truth(must_raise=MustRaise(Judge.REFERENCE, reference.failure))
    return None


def _refuses_to_broadcast(opinion: Opinion, failure: Failure) -> bool:
    """PyTensor forbids broadcasting that no type declares, though not all of its Python code checks."""
    return opinion.broadcasts_unchecked and _is_about_broadcasting(failure)


def _is_about_broadcasting(failure: Failure | None) -> bool:
    """Only PyTensor's own words tell this ValueError from others."""
    return failure is not None and "Runtime broadcasting not allowed" in failure.message.partition("\n")[0]


def _settle_result(
    graph: Graph, promise: DeclaredResult, n: int, reference: Outcome, opinion: Opinion
) -> Targets:
    def usable(array: np.ndarray | None) -> np.ndarray | None:
        return None if array is None or broken_promise(promise, array) else canonical(graph, promise, array)

    def result_in(values: list[Value] | None) -> np.ndarray | None:
        return usable(values[n].array if values else None)

    compiled, written = result_in(reference.values), result_in(opinion.unrewritten.values)
    jittered = [result_in(values) for values in opinion.jittered]
    spread = None if written is None else spread_of(written, jittered)

    if opinion.expected is not None:
        expected = canonical(graph, promise, opinion.expected[n])
        if spread is not None and (graph.stable is True or spread.shape != expected.shape):
            spread = None
        target = Target.around(expected, spread, promise, Judge.EXPECTATION)
        if graph.stable == "roughly" and expected.dtype.kind in "fc":
            target = _to_two_digits(target, None if spread is None else written)
        return target, target
    if written is None or spread is None:
        return None, None if compiled is None else Target.around(compiled, None, promise, Judge.REFERENCE)

    as_written = _AsWritten(
        written,
        spread,
        jittered,
        through_non_finite=_mask(opinion.through_non_finite.get(n), graph, written),
        through_overflow=_mask(opinion.through_overflow.get(n), graph, written),
        precise=usable(opinion.precise[n] if opinion.precise else None),
    )
    own, others = _weigh_reference(promise, compiled, as_written)
    if opinion.by_autodiff:
        # Other rules need not overflow in the same way, nor agree where there is no cost to differentiate.
        binding = np.isfinite(others.value) & opinion.cost_is_finite
        others.loose = np.where(binding, others.loose, np.inf)
        others.never_nan, others.least = others.never_nan & binding, 0.0
    if opinion.differences is None or opinion.differences[n][0].shape != written.shape:
        return own, others
    slope, error = opinion.differences[n]
    # Where the gradient as written is NaN, so are its jittered runs, and their spread is zero.
    allowed = error + np.where(np.isfinite(written), spread, 0)
    overruled = np.isfinite(allowed) & ~within(written, slope, allowed)
    if overruled.any():
        # A gradient that is wrong where it was tried cannot convict another where it was not.
        others.loose = np.where(np.isfinite(allowed), others.loose, np.inf)
    return _held_to(own, slope, allowed, overruled), _held_to(others, slope, allowed, overruled)


def _to_two_digits(target: Target, written: np.ndarray | None) -> Target:
    """No loss of digits in the graph as written excuses a gross error."""
    gross = _GROSS * (np.abs(np.where(np.isfinite(target.value), target.value, 0)) + 1)
    # The jitter says nothing of an element that only a rewrite makes finite.
    blind = False if written is None else ~np.isfinite(written) & np.isfinite(target.value)
    tight = np.where(blind, target.informative, target.tight)
    return replace(target, tight=tight, loose=np.where(blind, gross, np.minimum(target.loose, gross)))


def _held_to(target: Target, slope: np.ndarray, allowed: np.ndarray, elements: np.ndarray) -> Target:
    """These elements go by finite differences, and the others as before."""
    if not elements.any():
        return target
    return replace(
        target,
        by=Judge.DIFFERENCES,
        value=np.where(elements, slope, target.value),
        rival=None if target.rival is None else np.where(elements, slope, target.rival),
        tight=np.where(elements, allowed, target.tight),
        loose=np.where(elements, allowed, target.loose),
        in_doubt=target.in_doubt & ~elements,
        least=np.where(elements, 0, target.least),
    )


@dataclass(frozen=True)
class _AsWritten:
    """What the referee knows of one result of the unrewritten graph."""

    value: np.ndarray
    spread: np.ndarray
    jittered: list[np.ndarray | None]
    through_non_finite: np.ndarray
    through_overflow: np.ndarray
    precise: np.ndarray | None

    def believed_over(self, compiled: np.ndarray, promise: DeclaredResult) -> np.ndarray:
        """The elements where no rewrite can have improved on the graph as written."""
        if promise.kind == "exact" or promise.direct:
            return np.ones(self.value.shape, bool)
        believed = np.isfinite(self.value) & ~self.through_non_finite
        if promise.opaque and self.value.dtype.kind in "fc":
            # The jitter may miss digits lost inside an inner graph, so only a gross error counts.
            believed &= ~within(compiled, self.value, _GROSS * (np.abs(self.value) + 1))
        return believed

    def never_nan(self) -> np.ndarray:
        """The elements that are a number or an infinity, and not by way of an overflow or of rounding."""
        sound = ~np.isnan(self.value) & ~self.through_overflow
        for other in self.jittered:
            sound = sound & (other is not None and other.shape == sound.shape and ~np.isnan(other))
        return np.asarray(sound)


def _mask(mask: np.ndarray | None, graph: Graph, value: np.ndarray) -> np.ndarray:
    """A case's own comparison may rearrange the elements, so there one doubtful element stands for all."""
    if mask is None or graph.determined:
        return np.full(value.shape, mask is not None and mask.any())
    return mask


def _weigh_reference(
    promise: DeclaredResult, compiled: np.ndarray | None, written: _AsWritten
) -> tuple[Target, Target]:
    """In each element the reference agrees with the graph as written, is wrong, better, or in doubt."""
    own = Target.around(written.value, written.spread, promise, Judge.UNREWRITTEN)
    own.never_nan = written.never_nan()
    if compiled is None or compiled.shape != written.value.shape:
        if not promise.direct:
            own.loose = np.where(written.through_non_finite, np.inf, own.loose)
        return own, own

    believed = written.believed_over(compiled, promise)
    wrong = (believed & ~within(compiled, written.value, own.loose)) | (own.never_nan & np.isnan(compiled))
    differs = ~wrong & ~within(compiled, written.value, own.tight)
    judge = Judge.UNREWRITTEN if wrong.any() else Judge.REFERENCE
    others = Target.around(np.where(wrong, written.value, compiled), written.spread, promise, judge)
    better = np.zeros(differs.shape, bool)
    if written.precise is not None and written.precise.shape == compiled.shape:
        better = differs & ~np.isnan(compiled) & within(compiled, written.precise, others.informative)

    # A backend that lacks the stabilising rewrite gives the value as written. That is not shown wrong.
    others.rival = np.where(differs, written.value, others.value)
    others.loose = np.where(differs, np.maximum(others.loose, others.informative), others.loose)
    if compiled.dtype.kind in "fc":
        # The jitter says nothing of an element that overflows, but its true value is now known.
        size = np.abs(np.nan_to_num(compiled))
        others.loose = np.where(better & ~np.isfinite(written.value), _GROSS * (size + 1), others.loose)
    others.in_doubt = differs & ~better
    others.never_nan = own.never_nan
    others.least = least_at_poles([compiled, written.value, *written.jittered], promise)
    own.value = np.where(better, compiled, own.value)
    own.loose = np.where(believed, own.loose, np.inf)
    return own, others


def _settle_random(promise: DeclaredResult, n: int, reference: Outcome, opinion: Opinion) -> Targets:
    def target(outcome: Outcome, judge: Judge) -> Target | None:
        first = outcome.values[n].array if outcome.values else None
        if first is None or outcome.draws is None or broken_promise(promise, first):
            return None
        return Target(first, 0, 0, judge, draws=outcome.draws[n], support=opinion.support.get(n))

    if opinion.expected_draws:
        return (expected := target(opinion.expected_draws, Judge.EXPECTATION)), expected
    written, compiled = target(opinion.unrewritten, Judge.UNREWRITTEN), target(reference, Judge.REFERENCE)
    if written and written.draws and compiled and compiled.draws:
        reference_is_wrong = draws_differ(compiled.draws, written, promise)
        return written, written if reference_is_wrong else compiled
    return written, compiled or written


def draws_differ(got: Draws, target: Target, promise: DeclaredResult) -> str | None:
    assert target.draws is not None and promise.dtype is not None
    impossible = target.support and distributions.impossible_draw(
        got, target.draws, target.support, promise.dtype
    )
    return impossible or distributions.difference(got, target.draws)
