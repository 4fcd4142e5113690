"""The one table by which the judges' rulings decide each element. docs/verdicts.md prints it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from conformance._data.comparing import Band
from conformance._data.opinion import Judge, Opinion, Ruling

# Each holds one thing about a model's variable to a standard, and no other judge has a say on that thing.
OF_VARIABLES = tuple(judge for judge in Judge if Judge.DATA.rank <= judge.rank <= Judge.OWN_DENSITY.rank)
# For each element, the first line that applies decides it. Where none does, it is undecided.
TABLE: tuple[tuple[Judge, str], ...] = (
    *((judge, word) for word in ("convicts", "confirms") for judge in OF_VARIABLES),
    (Judge.EXPECTATION, "convicts"),
    (Judge.MANY_DIGITS, "convicts"),
    (Judge.UNREWRITTEN, "convicts"),
    (Judge.REFERENCE, "convicts"),
    (Judge.DIFFERENCES, "convicts"),
    (Judge.EXPECTATION, "confirms"),
    (Judge.EXPECTATION, "doubts"),
    (Judge.DIFFERENCES, "confirms"),
    (Judge.DIFFERENCES, "doubts"),
    (Judge.MANY_DIGITS, "confirms"),
    (Judge.REFERENCE, "doubts"),
    (Judge.UNREWRITTEN, "confirms"),
    (Judge.REFERENCE, "confirms"),
)


@dataclass
class Decision:
    """On one result."""

    # The opinions that convict or confirm any element, in the order of the table, with those elements.
    convictions: list[tuple[Opinion, np.ndarray]] = field(default_factory=list)
    confirmations: list[tuple[Opinion, np.ndarray]] = field(default_factory=list)
    # Why some element is undecided.
    undecided: str | None = None
    # Which those are.
    open: Any = False

    @property
    def wrong(self) -> Any:
        return np.any([elements for _, elements in self.convictions], axis=0)


def decide(opinions: Sequence[Opinion], got: np.ndarray) -> Decision:
    """`opinions` are strongest first, and all of the shape of `got`."""
    heard = {
        opinion.judge: (opinion, _ruling(opinion, opinions[:n], got)) for n, opinion in enumerate(opinions)
    }
    decision, waiting, reasons = Decision(), np.ones(got.shape, bool), []
    for judge, word in TABLE:
        if judge not in heard:
            continue
        opinion, ruling = heard[judge]
        elements = waiting & getattr(ruling, word)
        waiting = waiting & ~elements
        if elements.any() and word == "doubts":
            reasons.append(ruling.reason)
        elif elements.any():
            (decision.convictions if word == "convicts" else decision.confirmations).append(
                (opinion, elements)
            )
    if waiting.any() or reasons:
        reasons = reasons or [ruling.reason for _, ruling in heard.values() if ruling.reason]
        decision.open = ~np.any(
            [e for _, e in decision.confirmations + decision.convictions], axis=0
        ) & np.ones(got.shape, bool)
        decision.undecided = "; ".join(reasons) or "no judge has an answer to hold it to"
    return decision


def _ruling(opinion: Opinion, stronger: Sequence[Opinion], got: np.ndarray) -> Ruling:
    """A judge has no say on an element where a stronger one convicts its own answer."""
    heard: Any = np.True_
    for other in stronger:
        ruling = other.rule(opinion.band.value)
        heard = heard & ~np.asarray(ruling.convicts)
        if other.judge == Judge.DIFFERENCES and np.any(ruling.convicts):
            # A formula that is wrong in one element may be off in others, by less than differences see.
            heard = np.False_
    own = opinion.rule(got)
    return replace(
        own, confirms=own.confirms & heard, convicts=own.convicts & heard, doubts=own.doubts & heard
    )


def strongest(opinions: Sequence[Opinion]) -> Opinion | None:
    """The one whose answer is shown beside a wrong one. Finite differences may not have a whole answer."""
    order = (*OF_VARIABLES, Judge.EXPECTATION, Judge.UNREWRITTEN, Judge.REFERENCE, Judge.MANY_DIGITS)
    return next((opinion for judge in order for opinion in opinions if opinion.judge == judge), None)


def comparable(opinions: Sequence[Opinion], shape: tuple[int, ...]) -> list[Opinion]:
    return [opinion for opinion in opinions if opinion.band.value.shape == shape]


def right_answer(opinions: Sequence[Opinion]) -> Band | None:
    """For each element, an answer that the table confirms; or else the best that any judge has."""
    if not (plain := strongest(opinions)):
        return None
    heard = comparable(opinions, plain.band.value.shape)
    band = corrected(plain.band, decide(heard, plain.band.value))
    for opinion in reversed([plain, *(other for other in heard if other.judge != Judge.DIFFERENCES)]):
        for _, elements in decide(heard, opinion.band.value).confirmations:
            band = _with(band, opinion.band, elements)
    return replace(band, loose=np.where(np.isfinite(band.loose), band.loose, np.maximum(band.tight, 0)))


def corrected(band: Band, decision: Decision) -> Band:
    """With the convicting judge's answer and tolerance in each element that is wrong."""
    for opinion, elements in decision.convictions:
        band = _with(band, opinion.band, elements)
    return band


def _with(band: Band, other: Band, elements: np.ndarray) -> Band:
    pairs = ((other.value, band.value), (other.tight, band.tight), (other.loose, band.loose))
    return Band(*(np.where(elements, new, old) for new, old in pairs))
