"""The verdict on one sample under one backend."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from conformance._data.answers import answer_of
from conformance._data.comparing import Band, breaks_declared_shape, determined, distance, within
from conformance._data.finding import Finding
from conformance._data.graph import Graph
from conformance._data.observation import DeclaredResult, Draws, Failure, Outcome, Value, later_call
from conformance._data.opinion import DrawsOpinion, Hearing, Judge, OnTheWhole, Opinion
from conformance._data.status import Divergence
from conformance._judging.verdict import table
from conformance._judging.verdict.display import show, show_apart, worst_elements

_NARROWED = {"float64": "float32", "complex128": "complex64"}
_STATUS_OF_FAILURE: dict[str, Divergence] = {"raised": "error", "crash": "crash", "timeout": "timeout"}


@dataclass
class SampleVerdict:
    sample: str
    findings: list[Finding] = field(default_factory=list)
    undecided: str | None = None
    # Those that confirmed an element.
    judges: set[Judge] = field(default_factory=set)
    # By result: why it is not shown right, though perhaps the same as the reference's.
    unverified: dict[int, str] = field(default_factory=dict)
    # The same, without the name of the result.
    reasons: dict[int, str] = field(default_factory=dict)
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

    def leave_open(self, reason: str, label: str = "") -> None:
        assert self.result is not None
        self.reasons[self.result], self.unverified[self.result] = reason, f"{label}: " * bool(label) + reason
        self.undecided = self.undecided or self.unverified[self.result]

    def confirm(self, judge: Judge, label: str) -> None:
        assert self.result is not None
        self.judges.add(judge)
        if judge == Judge.REFERENCE:
            self.unverified[self.result] = f"{label} agrees with the reference, which nothing else confirms"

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
    results: list[DeclaredResult],
    hearing: Hearing,
    outcome: Outcome | None,
    narrow: bool,
) -> SampleVerdict:
    verdict = SampleVerdict(name, lengthened=any(s.lengthened for s in graph.samples if s.name == name))
    failure = outcome.failure if outcome else None
    if outcome is None or (hearing.unknown and not (failure and failure.kind in ("crash", "timeout"))):
        verdict.undecided = hearing.unknown or (None if hearing.on_the_whole else "it was not run")
    elif failure:
        if hearing.must_raise and failure.kind == "raised":
            verdict.judges.add(Judge.DOMAIN)
        else:
            verdict.fail(failure)
    elif hearing.must_raise:
        got = "\n".join(show(value.array) for value in outcome.values)
        verdict.find("missing_error", f"returns where it must raise: {hearing.must_raise}", got=got)
    else:
        _judge_results(verdict, graph, results, hearing, outcome, narrow)
    for opinion in hearing.on_the_whole:
        _judge_whole(verdict, opinion)
    return verdict


def _judge_whole(verdict: SampleVerdict, opinion: OnTheWhole) -> None:
    verdict.result, verdict.empty = 0, False
    decision = table.decide([opinion], opinion.band.value)
    if decision.convictions:
        verdict.find("wrong_value", judge=opinion.judge, **opinion.ruling.details)
    elif decision.undecided:
        verdict.leave_open(decision.undecided)
    else:
        verdict.judges.add(opinion.judge)


def _judge_results(
    verdict: SampleVerdict,
    graph: Graph,
    results: list[DeclaredResult],
    hearing: Hearing,
    outcome: Outcome,
    narrow: bool,
) -> None:
    for effect, message in outcome.side_effects:
        verdict.find("side_effect", message, effect=effect)
    if not any(declared.dtype for declared in results):
        verdict.undecided = "the graph has no numeric result"
    verdict.empty = not any(value.array is not None and value.array.size for value in outcome.values)
    for n, (declared, value) in enumerate(zip(results, outcome.values, strict=True)):
        if value.array is None:
            continue
        verdict.result, opinions = n, hearing.opinions.get(n, [])
        if call := next(
            (c for c, again in outcome.repeats.items() if _differs(graph, value, again[n], opinions)), 0
        ):
            message, later = f"{declared.label}: {later_call(call)} differs", outcome.repeats[call][n].array
            assert later is not None
            expected, got = show_apart(value.array, later)
            verdict.find("side_effect", message, effect="later_call", expected=expected, got=got)
        if not _is_as_declared(verdict, declared, value, narrow):
            continue
        if declared.random and outcome.draws is not None:
            _judge_draws(verdict, declared, value.array, outcome.draws, hearing.of_draws[n])
        else:
            _judge_array(verdict, declared, determined(graph, value.array), opinions, narrow, graph.has_case)


def _is_as_declared(verdict: SampleVerdict, declared: DeclaredResult, value: Value, narrow: bool) -> bool:
    """Whether the shape lets values be compared. A wrong dtype does not stop that."""
    assert value.array is not None and declared.dtype is not None
    allowed = {declared.dtype, _NARROWED.get(declared.dtype) if narrow else None}
    if value.array.dtype.name not in allowed:
        verdict.find("wrong_dtype", f"{declared.label} is {value.array.dtype}, declared {declared.dtype}")
    if value.storage != declared.storage:
        verdict.find(
            "wrong_dtype", f"{declared.label} is stored as {value.storage}, declared {declared.storage}"
        )
    if breaks_declared_shape(declared, value.array):
        message = f"{declared.label} has shape {value.array.shape}, declared {declared.shape}"
        verdict.find(
            "wrong_shape", message, got=show(value.array), answer=answer_of(verdict.result, value.array)
        )
        return False
    return True


def _differs(graph: Graph, first: Value, second: Value, opinions: Sequence[Opinion]) -> bool:
    """A parallel sum may round differently from call to call; more than that is a side effect."""
    assert first.array is not None and second.array is not None
    if first.array.shape != second.array.shape or first.array.dtype != second.array.dtype:
        return True
    one, other = determined(graph, first.array), determined(graph, second.array)
    plain = table.strongest(table.comparable(opinions, one.shape))
    return not within(one, other, plain.band.loose if plain else 0).all()


def _judge_array(
    verdict: SampleVerdict,
    declared: DeclaredResult,
    got: np.ndarray,
    opinions: Sequence[Opinion],
    narrow: bool,
    shows_values: bool,
) -> None:
    """The reason why a sample is undecided `shows_values` only where those cannot be a user's data."""
    if not (plain := table.strongest(opinions)):
        return verdict.leave_open("no judge has an answer to hold it to", declared.label)
    # A gradient has the shape of what it is taken in, whatever the other judges compute.
    plain = next(
        (o for o in opinions if o.judge == Judge.DIFFERENCES and o.band.value.shape != got.shape), plain
    )
    expected = plain.band.value
    if got.shape != expected.shape:
        message = f"{declared.label} has shape {got.shape}, expected {expected.shape}"
        answer = answer_of(verdict.result, got)
        shown = None if plain.judge == Judge.DIFFERENCES else show(expected)
        return verdict.find(
            "wrong_shape", message, expected=shown, got=show(got), judge=plain.judge, answer=answer
        )
    with np.errstate(all="ignore"):
        if got.dtype.kind == expected.dtype.kind and got.dtype.kind in "fc":
            got = got.astype(expected.dtype)  # extra digits are the dtype's fault, not the value's
        # A device without float64 cannot hold these, and is not shown wrong on them.
        too_large = (
            narrow and got.dtype.kind == "f" and np.isinf(expected.astype("float32")) & np.isfinite(expected)
        )
    decision = table.decide(table.comparable(opinions, got.shape), got)
    wrong = np.asarray(decision.wrong & ~np.asarray(too_large))
    if wrong.any():
        return _find_wrong_value(
            verdict, declared, got, wrong, table.corrected(plain.band, decision), decision
        )
    for opinion, _ in decision.confirmations:
        verdict.confirm(opinion.judge, declared.label)
    if reason := decision.undecided or ("it is too large for float32" if decision.convictions else None):
        verdict.leave_open(reason, declared.label + _open_value(got, expected, decision) * shows_values)


def _open_value(got: np.ndarray, expected: np.ndarray, decision: table.Decision) -> str:
    if not np.any(decision.open):
        return ""
    index = np.unravel_index(np.argmax(decision.open), got.shape)
    return f"{_place(index)} is {got[index]!s}, beside {expected[index]!s}"


def _place(index: Sequence[Any]) -> str:
    return f"[{', '.join(map(str, index))}]" if index else ""


def _find_wrong_value(
    verdict: SampleVerdict,
    declared: DeclaredResult,
    got: np.ndarray,
    wrong: np.ndarray,
    right: Band,
    decision: table.Decision,
) -> None:
    gaps = distance(got, right.value)
    with np.errstate(all="ignore"):
        excess = np.where(np.isinf(gaps), np.inf, gaps / np.maximum(right.tight, 1e-200))
    excess = np.where(wrong, excess, -1)
    index = np.unravel_index(np.argmax(excess), got.shape)
    place = _place(index)
    allowed = np.broadcast_to(right.tight, got.shape)[index]
    change = f"{got[index]!s}, expected {right.value[index]!s}"
    shown = show_apart(right.value, got, wrong)
    convicting = next(opinion for opinion, elements in decision.convictions if elements[index])
    details: dict[str, Any] = {
        "message": f"{declared.label}{place} is {change} ({wrong.sum()} of {wrong.size} wrong)",
        "expected": shown[0],
        "got": shown[1],
        "elements": worst_elements(right.value, got, excess),
        "judge": convicting.judge,
        "not_finite": not np.isfinite(gaps[wrong]).all(),
        "gap": float(gaps[wrong].max()) if np.isfinite(gaps[wrong]).all() else None,
        "index": tuple(map(int, index)),
        "error": _relative_error(gaps, right, wrong, declared),
        "answer": answer_of(verdict.result, got, wrong, brief=verdict.lengthened),
        "worst": f"{declared.label}{place}: {change}, tolerance {allowed:.2g}",
    }
    verdict.find("wrong_value", **details | dict(convicting.rule(got).details))


def _relative_error(
    gaps: np.ndarray, right: Band, wrong: np.ndarray, declared: DeclaredResult
) -> float | None:
    """The size of a fault, so that a known loss of digits does not excuse a wrong formula."""
    expected = right.value
    sizes = np.abs(expected.astype(np.result_type(expected, "float64")))
    if expected.dtype.kind not in "fc" or not np.isfinite(gaps[wrong]).all():
        return None
    with np.errstate(all="ignore"):
        # Large neighbours make an error small only if the element is computed from numbers as large.
        operands = np.maximum(1, np.asarray(right.loose) / float(np.finfo(declared.precision).eps))
        typical = np.minimum(np.median(sizes[np.isfinite(sizes)]), operands)
        error = float(np.max((gaps / (sizes + typical))[wrong]))
    return float(f"{error:.2g}") if np.isfinite(error) else None


def _judge_draws(
    verdict: SampleVerdict,
    declared: DeclaredResult,
    first: np.ndarray,
    draws: list[Draws],
    opinions: Sequence[DrawsOpinion],
) -> None:
    """Any judge convicts; or else the strongest that confirms decides."""
    if misfit := next((opinion for opinion in opinions if opinion.shape not in (None, first.shape)), None):
        message = f"{declared.label} has shape {first.shape}, expected {misfit.shape}"
        return verdict.find("wrong_shape", message, got=show(first), judge=misfit.judge)
    rulings = [(opinion.judge, opinion.rule(draws)) for opinion in opinions]
    if convictions := [(judge, ruling) for judge, ruling in rulings if ruling.conviction]:
        (judge, ruling), shown = convictions[0], convictions[-1][1]
        # Draws of which none is finite are the same in every run, so the ledger can record them.
        finite = np.isfinite(first)
        verdict.find(
            "wrong_value",
            f"{declared.label}: {ruling.conviction}",
            judge=judge,
            expected=shown.expected,
            got=shown.got,
            histogram=shown.histogram,
            shift=shown.shift,
            answer=None if finite.any() else answer_of(verdict.result, first, ~finite),
        )
    elif confirming := [judge for judge, ruling in rulings if ruling.confirms]:
        verdict.confirm(confirming[0], declared.label)
    else:
        reason = rulings[-1][1].reason if rulings else "no judge has draws to hold it to"
        verdict.leave_open(reason, declared.label)
