"""The verdict on one sample under one backend."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from conformance._model.answers import answer_of
from conformance._model.finding import Finding
from conformance._model.graph import Graph
from conformance._model.observation import DeclaredResult, Draws, Failure, Outcome, Value, later_call
from conformance._model.status import Divergence
from conformance._verdict import distributions
from conformance._verdict.display import show, show_apart, worst_elements
from conformance._verdict.histograms import most_telling
from conformance._verdict.truth import Truth, draws_differ
from conformance._verdict.values import Target, broken_promise, determined, distance, within

_NARROWED = {"float64": "float32", "complex128": "complex64"}
_STATUS_OF_FAILURE: dict[str, Divergence] = {"raised": "error", "crash": "crash", "timeout": "timeout"}


@dataclass
class SampleVerdict:
    sample: str
    findings: list[Finding] = field(default_factory=list)
    undecided: str | None = None
    declined: bool = False
    # It passed, but had no element to be wrong in.
    empty: bool = False
    # The result that is being judged.
    result: int | None = None
    lengthened: bool = False

    def find(self, status: Divergence, message: str, **details: Any) -> None:
        self.findings.append(
            Finding(sample=self.sample, status=status, message=message, result=self.result, **details)
        )

    def fail(self, failure: Failure) -> "SampleVerdict":
        if failure.kind in _STATUS_OF_FAILURE:
            self.find(
                _STATUS_OF_FAILURE[failure.kind],
                failure.message,
                needs=list(failure.needs),
                after_samples=list(failure.after_samples),
                exception=failure.exception,
                exit_status=failure.exit_status,
            )
        else:
            self.undecided, self.declined = failure.message, failure.kind == "declined"
        return self


def judge_sample(
    graph: Graph,
    name: str,
    declared: list[DeclaredResult],
    truth: Truth,
    outcome: Outcome | None,
    narrow: bool,
) -> SampleVerdict:
    verdict = SampleVerdict(name, lengthened=any(s.lengthened for s in graph.samples if s.name == name))
    failure = outcome.failure if outcome else None
    if outcome is None or (truth.unknown and not (failure and failure.kind in ("crash", "timeout"))):
        verdict.undecided = truth.unknown
    elif failure:
        if not (truth.must_raise and failure.kind == "raised"):
            verdict.fail(failure)
    elif truth.must_raise:
        got = "\n".join(show(value.array) for value in outcome.values)
        verdict.find("missing_error", f"returns where it must raise: {truth.must_raise}", got=got)
    else:
        _judge_results(verdict, graph, declared, truth, outcome, narrow)
    return verdict


def _judge_results(
    verdict: SampleVerdict,
    graph: Graph,
    declared: list[DeclaredResult],
    truth: Truth,
    outcome: Outcome,
    narrow: bool,
) -> None:
    for effect, message in outcome.side_effects:
        verdict.find("side_effect", message, effect=effect)
    if not any(truth.targets):
        verdict.undecided = "the graph has no numeric result"
    verdict.empty = not any(value.array is not None and value.array.size for value in outcome.values)
    for n, (promise, value, target) in enumerate(zip(declared, outcome.values, truth.targets, strict=True)):
        if value.array is None:
            continue
        verdict.result = n
        if call := next(
            (c for c, again in outcome.repeats.items() if _differs(graph, value, again[n], target)), 0
        ):
            message, later = f"{promise.label}: {later_call(call)} differs", outcome.repeats[call][n].array
            assert later is not None
            expected, got = show_apart(value.array, later)
            verdict.find("side_effect", message, effect="later_call", expected=expected, got=got)
        if not _keeps_promise(verdict, promise, value, narrow):
            continue
        if target is None:
            verdict.undecided = _why_no_target(truth, n, value.array)
        elif target.draws is not None and outcome.draws is not None:
            _judge_draws(verdict, promise, value.array, outcome.draws[n], target)
        else:
            _judge_array(verdict, promise, determined(graph, value.array), target, narrow)


def _keeps_promise(verdict: SampleVerdict, promise: DeclaredResult, value: Value, narrow: bool) -> bool:
    """Whether the shape lets values be compared. A wrong dtype does not stop that."""
    assert value.array is not None and promise.dtype is not None
    allowed = {promise.dtype, _NARROWED.get(promise.dtype) if narrow else None}
    if value.array.dtype.name not in allowed:
        verdict.find("wrong_dtype", f"{promise.label} is {value.array.dtype}, declared {promise.dtype}")
    if value.storage != promise.storage:
        verdict.find(
            "wrong_dtype", f"{promise.label} is stored as {value.storage}, declared {promise.storage}"
        )
    if broken_promise(promise, value.array):
        message = f"{promise.label} has shape {value.array.shape}, declared {promise.shape}"
        verdict.find(
            "wrong_shape", message, got=show(value.array), answer=answer_of(verdict.result, value.array)
        )
        return False
    return True


def _why_no_target(truth: Truth, n: int, got: np.ndarray) -> str:
    theirs = truth.disputed[n].array if truth.disputed else None
    if theirs is None:
        return "the referee has no answer to check it against"
    return f"differs from the reference, whose shape {theirs.shape} is not the declared one; got {got.shape}"


def _differs(graph: Graph, first: Value, second: Value, target: Target | None) -> bool:
    """A parallel sum may round differently from call to call; more than that is a side effect."""
    assert first.array is not None and second.array is not None
    if first.array.shape != second.array.shape or first.array.dtype != second.array.dtype:
        return True
    one, other = determined(graph, first.array), determined(graph, second.array)
    return not within(one, other, target.loose if target and target.value.shape == one.shape else 0).all()


def _judge_array(
    verdict: SampleVerdict, promise: DeclaredResult, got: np.ndarray, target: Target, narrow: bool
) -> None:
    if got.shape != target.value.shape:
        message = f"{promise.label} has shape {got.shape}, expected {target.value.shape}"
        verdict.find(
            "wrong_shape",
            message,
            expected=show(target.value),
            got=show(got),
            judge=target.by,
            answer=answer_of(verdict.result, got),
        )
        return
    with np.errstate(all="ignore"):
        if got.dtype.kind == target.value.dtype.kind and got.dtype.kind in "fc":
            got = got.astype(target.value.dtype)  # extra digits are the dtype's fault, not the value's
        overflows = narrow and got.dtype.kind == "f" and np.isinf(target.value.astype("float32"))
    wrong = target.wrong(got) & ~np.asarray(overflows & np.isfinite(target.value))
    if wrong.any():
        gaps = distance(got, target.value)
        with np.errstate(all="ignore"):
            excess = np.where(np.isinf(gaps), np.inf, gaps / np.maximum(target.tight, 1e-200))
        excess = np.where(wrong, excess, -1)
        index = np.unravel_index(np.argmax(excess), got.shape)
        place = f"[{', '.join(map(str, index))}]" if index else ""
        allowed = np.broadcast_to(target.tight, got.shape)[index]
        change = f"{got[index]!s}, expected {target.value[index]!s}"
        shown = show_apart(target.value, got, wrong)
        verdict.find(
            "wrong_value",
            f"{promise.label}{place} is {change} ({wrong.sum()} of {wrong.size} wrong)",
            expected=shown[0],
            got=shown[1],
            elements=worst_elements(target.value, got, excess),
            judge=target.by,
            not_finite=not np.isfinite(gaps[wrong]).all(),
            gap=float(gaps[wrong].max()) if np.isfinite(gaps[wrong]).all() else None,
            index=tuple(map(int, index)),
            error=_relative_error(gaps, target, wrong, promise),
            answer=answer_of(verdict.result, got, wrong, brief=verdict.lengthened),
            worst=f"{promise.label}{place}: {change}, tolerance {allowed:.2g}",
        )
    elif target.has_doubt:
        verdict.undecided = (
            f"{promise.label}: the reference and the referee differ, and neither is shown right"
        )
    elif not target.agrees(got):
        verdict.undecided = (
            f"{promise.label} differs from {target.by} only where no one answer can be shown right"
        )


def _relative_error(
    gaps: np.ndarray, target: Target, wrong: np.ndarray, promise: DeclaredResult
) -> float | None:
    """The size of a fault, so that a known loss of digits does not excuse a wrong formula."""
    expected = target.value
    sizes = np.abs(expected.astype(np.result_type(expected, "float64")))
    if expected.dtype.kind not in "fc" or not np.isfinite(gaps[wrong]).all():
        return None
    with np.errstate(all="ignore"):
        # Large neighbours make an error small only if the element is computed from numbers as large.
        operands = np.maximum(1, np.asarray(target.loose) / float(np.finfo(promise.precision).eps))
        typical = np.minimum(np.median(sizes[np.isfinite(sizes)]), operands)
        error = float(np.max((gaps / (sizes + typical))[wrong]))
    return float(f"{error:.2g}") if np.isfinite(error) else None


def _judge_draws(
    verdict: SampleVerdict, promise: DeclaredResult, first: np.ndarray, draws: Draws, target: Target
) -> None:
    assert target.draws is not None
    if np.ptp(target.draws.size) == 0 and first.shape != target.value.shape:
        message = f"{promise.label} has shape {first.shape}, expected {target.value.shape}"
        verdict.find("wrong_shape", message, expected=show(target.value), got=show(first), judge=target.by)
    elif difference := draws_differ(draws, target, promise):
        quantity = most_telling(target.draws, draws)
        expected, got = quantity.summaries()
        verdict.find(
            "wrong_value",
            f"{promise.label}: {difference}",
            shift=distributions.shift(draws, target.draws),
            expected=expected,
            got=got,
            judge=target.by,
            histogram=quantity.histogram(),
            # Draws of which none is finite are the same in every run, so the ledger can record them.
            answer=None
            if np.isfinite(first).any()
            else answer_of(verdict.result, first, ~np.isfinite(first)),
        )
    elif min(len(draws.size), len(target.draws.size)) < distributions.ENOUGH_DRAWS:
        verdict.undecided = "too slow to draw often enough for a comparison of distributions"
