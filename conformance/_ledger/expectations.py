"""What runs showed of one cause, in a form that can be added to and written back in a fixed order."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from packaging.version import Version

from conformance._data import answers
from conformance._data.finding import Finding
from conformance._data.row import Row
from conformance._ledger.format import EVERY_SAMPLE, Entry, Symptom
from conformance._ledger.writing import entry_text


class FailureKind(NamedTuple):
    """The way in which a sample fails: a symptom less its backends and graphs."""

    statuses: tuple[str, ...]
    message: str
    max_error: float | None
    imitation: str
    # The wrong answers are recorded, and no others are excused.
    by_answer: bool

    @classmethod
    def of(cls, symptom: Symptom, graph: str) -> "FailureKind":
        return cls(
            tuple(symptom.statuses),
            symptom.message,
            symptom.max_error,
            symptom.imitation,
            graph in symptom.answers,
        )


@dataclass
class Shown:
    samples: list[str] = field(default_factory=list)
    answers: dict[str, list[str]] = field(default_factory=dict)


class Expectation:
    def __init__(self, cause: str) -> None:
        self.cause = cause
        # By backend, failure_kind and graph.
        self.shown: dict[tuple[str, FailureKind, str], Shown] = defaultdict(Shown)
        self.environments: dict[str, set[str]] = defaultdict(set)
        self.seen_on: set[str] = set()
        self.gone_on: dict[str, set[str]] = defaultdict(set)

    def absorb(self, entry: Entry) -> None:
        self.seen_on.update(entry.seen_on)
        for backend, releases in entry.gone_on.items():
            self.gone_on[backend].update(releases)
        for symptom, backend in ((s, backend) for s in entry.symptom for backend in s.backends):
            self.environments[backend].update(symptom.environments)
            for graph, samples in symptom.covers.items():
                shown = self.shown[backend, FailureKind.of(symptom, graph), graph]
                shown.samples = list(dict.fromkeys([*shown.samples, *samples]))
                for sample, listed in symptom.answers.get(graph, {}).items():
                    shown.answers[sample] = list(dict.fromkeys([*shown.answers.get(sample, ()), *listed]))

    def record(self, row: Row, finding: Finding, failure_kind: FailureKind) -> None:
        shown = self.shown[row.backend, failure_kind, row.case]
        if not {finding.sample, EVERY_SAMPLE} & set(shown.samples):
            shown.samples.append(finding.sample)
        if failure_kind.by_answer and finding.answer:
            listed = shown.answers.setdefault(finding.sample, [])
            if not any(answers.is_among(finding.answer, one) for one in listed):
                listed[:] = [
                    *(one for one in listed if not answers.is_among(one, finding.answer)),
                    finding.answer,
                ]

    def forget(self, row: Row) -> list[str]:
        """Drops the samples of this row that were shown right, and returns them."""
        right = set(row.sample_names) - {finding.sample for finding in row.findings} - row.undecided.keys()
        dropped = []
        for key in [key for key in self.shown if (key[0], key[2]) == (row.backend, row.case)]:
            shown = self.shown[key]
            dropped += [sample for sample in shown.samples if sample in right]
            shown.samples = [sample for sample in shown.samples if sample not in right]
            shown.answers = {
                sample: listed for sample, listed in shown.answers.items() if sample not in right
            }
            if not shown.samples:
                del self.shown[key]
        return dropped

    def text(self) -> str:
        """Empty if there is nothing to say."""
        header: dict[str, Any] = {"seen_on": sorted(self.seen_on, key=Version)}
        header["gone_on"] = {
            b: sorted(releases, key=Version) for b, releases in sorted(self.gone_on.items()) if releases
        }
        header, symptoms = {key: value for key, value in header.items() if value}, self._symptoms()
        return entry_text({"id": self.cause, **header}, symptoms) if header or symptoms else ""

    def _symptoms(self) -> list[Symptom]:
        """Backends that show a graph alike share its lines."""
        backends: dict[tuple[FailureKind, str, str, tuple[str, ...]], list[str]] = defaultdict(list)
        for (backend, failure_kind, graph), shown in sorted(
            self.shown.items(), key=lambda item: repr(item[0])
        ):
            backends[failure_kind, graph, repr(shown), tuple(sorted(self.environments[backend]))].append(
                backend
            )
        symptoms: dict[object, Symptom] = {}
        for (failure_kind, graph, _, environments), names in sorted(
            backends.items(), key=lambda item: (item[1], item[0][1], repr(item))
        ):
            shown, status = self.shown[names[0], failure_kind, graph], list(failure_kind.statuses)
            fresh = Symptom(
                names,
                status if status[1:] else status[0],  # type: ignore[arg-type]
                failure_kind.message,
                failure_kind.max_error,
                covers={graph: shown.samples},
                imitation=failure_kind.imitation,
                environments=list(environments),
            )
            symptom = symptoms.setdefault((failure_kind, *names), fresh)
            symptom.covers[graph] = shown.samples
            symptom.answers |= {graph: shown.answers} if failure_kind.by_answer else {}
        return list(symptoms.values())
