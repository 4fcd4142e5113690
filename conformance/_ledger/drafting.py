"""Ledger text drafted from a run, for a person to finish."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

from msgspec.structs import replace

from conformance._data.errors import UsageError
from conformance._data.finding import COMPILING, Finding
from conformance._data.results import Environment, Results
from conformance._data.row import Row
from conformance._ledger.format import EVERY_SAMPLE, PYMC, Symptom, kind_of
from conformance._ledger.pinning import empty_pin, moved
from conformance._ledger.similar_entries import SimilarEntries
from conformance._ledger.writing import entry_text, pin_text
from conformance._sources.catalog.operands import ORDINARY

Found = tuple[Row, Finding]
# Above this a relative error is a wrong answer, not a loss of digits.
_SMALL_ERROR = 1e-2


def combined(runs: Sequence[Results], backend: str | None = None) -> Results:
    """The first run, with the rows that it lacks or did not run taken from the others."""
    first, rows = runs[0], dict[tuple[str, str], Row]()
    for run in runs:
        for name in [backend] if backend else {row.backend for row in run.results}:
            ours, theirs = (_conditions(one.environment, name) for one in (first, run))
            if ours != theirs:
                raise UsageError(f"the runs do not combine: {name} ran on {ours} and on {theirs}")
        if backend and run is not first and (not run.run.complete or run.run.shard):
            raise UsageError("the runs do not combine: one is incomplete, or a shard")
        for row in run.results:
            if rows.setdefault((row.case, row.backend), row).status == "not_run":
                rows[row.case, row.backend] = row
    packages = dict(first.environment.packages)
    for run in reversed(runs):
        if any(row.topic and row.status != "not_run" for row in run.results):
            packages[PYMC] = run.environment.packages[PYMC]
    environment = replace(first.environment, packages=packages)
    return replace(first, environment=environment, results=list(rows.values()))


def _conditions(environment: Environment, backend: str) -> str:
    versions = [f"{name} {version}" for name, version in environment.packages_of(backend).items()]
    return ", ".join([*versions, environment.name, kind_of(environment.devices.get(backend))])


def draft(results: Results, own: Sequence[Path] = ()) -> str:
    """One entry per backend, symptom and subject; the person merges those that share a cause."""
    groups: dict[tuple[str, ...], list[Found]] = defaultdict(list)
    for row in results.results:
        for finding in row.findings:
            if not finding.known:
                subject = "-".join(row.subject[:3] or row.ops[:3])
                groups[row.backend, finding.status, subject, pattern_of(finding)].append((row, finding))
    environment, similar = results.environment, SimilarEntries(results.environment, own)
    entries = []
    for n, ((backend, status, subject, _), found) in enumerate(sorted(groups.items()), start=1):
        device = kind_of(environment.devices.get(backend))
        header = {
            "id": re.sub(r"[^\w.]+", "-", f"{backend}-{subject}-{status}-{n}").lower(),
            "cause": "",
            **({"needs": PYMC} if all(row.topic for row, _ in found) else {}),
            **({} if device == "cpu" else {"devices": [device]}),
        }
        comments = "".join(f"# {remark}\n" for remark in similar.remarks(found))
        entries.append(comments + entry_text(header, symptoms_of(found)))
    return "\n".join(["format = 1\n", *entries])


def symptoms_of(found: Iterable[Found]) -> Iterator[Symptom]:
    """As narrow as the findings: named samples, and the size of a small error."""
    groups: dict[tuple[Any, ...], list[Found]] = defaultdict(list)
    for row, finding in found:
        small = finding.error is not None and finding.error < _SMALL_ERROR
        groups[row.backend, finding.status, pattern_of(finding), small].append((row, finding))
    merged: dict[str, Symptom] = {}
    for (backend, status, message, small), members in groups.items():
        samples: dict[str, list[str]] = defaultdict(list)
        for row, finding in members:
            if not row.matched_by_signature and finding.sample not in samples[row.case]:
                samples[row.case].append(finding.sample)
        counts = {row.case: row.samples for row, _ in members}
        covers = {
            case: [EVERY_SAMPLE] if len(names) == counts[case] > 1 and COMPILING not in names else names
            for case, names in sorted(samples.items())
        }
        largest = max(finding.error or 1e-17 for _, finding in members)
        bound = float(f"1e{math.ceil(math.log10(2 * largest))}") if small else None
        reduced = sorted({f.signature for row, f in members if f.signature and _signs_cause(row, f, small)})
        answers = {} if small else answers_of(members)
        symptom = Symptom([backend], status, message, bound, reduced, covers, answers=answers)
        if (
            twin := merged.setdefault(repr((status, message, bound, reduced, covers, answers)), symptom)
        ) is not symptom:
            twin.backends.append(backend)
    yield from merged.values()


def answers_of(found: Iterable[Found]) -> dict[str, dict[str, list[str]]]:
    answers: dict[str, dict[str, list[str]]] = {}
    for row, finding in found:
        if finding.answer and not row.matched_by_signature:
            listed = answers.setdefault(row.case, {}).setdefault(finding.sample, [])
            listed += [] if finding.answer in listed else [finding.answer]
    return dict(sorted(answers.items()))


def _signs_cause(row: Row, finding: Finding, small: bool) -> bool:
    """Whether the signature can tell `check` and `fuzz` what the cause looks like."""
    signature = finding.signature or ""
    if row.matched_by_signature or row.topic:
        return not row.topic
    # A gross error on special values must not excuse every wrong value of that Op.
    if (
        finding.status == "wrong_value"
        and not small
        and finding.sample != ORDINARY
        and " on " not in signature
    ):
        return False
    return "+" not in signature or bool(row.reduced_nodes)  # a graph of one Op is already reduced


def pattern_of(finding: Finding) -> str:
    """The part of a message that stays the same from sample to sample."""
    if finding.status in ("wrong_value", "wrong_shape", "missing_error", "timeout"):
        return ""
    text = re.sub(
        r"^(output( \d+)?|update of \S+):? |; its last output.*", "", finding.message.splitlines()[0]
    )
    stable = re.split(r"(?<![a-zA-Z\d])\d|[(\[{<'\"`]{1}(?=\d)", text)[0][:70].rstrip(" ([{-")
    return re.sub(r"([.^$*+?()\[\]{}|\\])", r"\\\1", stable)


def support_text(results: Results, backend: str, tier: Literal["quick", "full"]) -> str:
    whole_tier = replace(empty_pin(results.environment, backend), tier=tier, only=None)
    return pin_text(
        moved(whole_tier, results.environment, [r for r in results.results if r.tier in ("quick", tier)])
    )
