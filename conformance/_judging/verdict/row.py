"""The verdict on one graph under one backend."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace

from conformance._data.commands import extended
from conformance._data.finding import COMPILING, REWRITING, Finding
from conformance._data.graph import Argument, Graph
from conformance._data.observation import Compiled, Description, FailedRewrite, Observation
from conformance._data.opinion import Hearing
from conformance._data.row import Row
from conformance._data.status import Role, Status, reference_for, worst
from conformance._judging.verdict.display import show, show_linked
from conformance._judging.verdict.sample import SampleVerdict, judge_sample

_WARNINGS_SHOWN = 4


def bare_row(graph: Graph, backend: str, status: Status, message: str, /, **details: Any) -> Row:
    return Row(
        case=graph.id,
        backend=backend,
        status=status,
        message=message,
        family=graph.family,
        tier=graph.tier,
        source=graph.source,
        matched_by_signature=graph.matched_by_signature,
        roles=list(graph.roles),
        in_use=backend == graph.own_backend,
        for_all_backends=graph.for_all_backends,
        topic=graph.topic,
        line=graph.line,
        purpose=graph.purpose,
        **details,
    )


def judge_row(
    graph: Graph, backend: str, description: Description, hearings: Mapping[str, Hearing], seen: Observation
) -> Row:
    compiled, narrow = seen.compiled, not seen.compiled.has_float64
    if failure := description.failure or compiled.failure:
        verdicts = [SampleVerdict(COMPILING).fail(failure)]
    else:
        verdicts = [
            judge_sample(graph, name, description.declared, hearing, seen.outcomes.get(name), narrow)
            for name, hearing in hearings.items()
        ]
    status, message = _summary(graph, verdicts, hearings)
    skipped = _failed_rewrites(compiled)
    # A row without a verdict must not come to look decided, so there a failed rewrite is only a note.
    if skipped and status not in ("unsupported", "inconclusive") and not failure:
        verdicts.append(SampleVerdict(REWRITING, findings=skipped))
        if status == "pass":
            status, message = "error", f"{skipped[0].message}\nWithout it, the graph is {message}."
        skipped = []
    arguments = {sample.name: sample.arguments for sample in graph.samples}
    findings = [
        replace(finding, signature=with_edge(description.signature, arguments.get(finding.sample, ())))
        for verdict in verdicts
        for finding in verdict.findings
    ]
    undecided = {v.sample: v.undecided for v in verdicts if v.undecided and not v.findings}
    return bare_row(
        graph,
        backend,
        status,
        message,
        findings=findings,
        variables=_variables(graph, findings),
        samples=len(graph.samples),
        sample_names=list(arguments),
        samples_passed=sum(not (v.findings or v.undecided) for v in verdicts),
        judges=_judges(verdicts),
        unverified=_unverified(graph, verdicts, hearings),
        stabilised=[f"{name}:{n}" for name, h in hearings.items() for n in h.stabilised]
        * (backend == reference_for(backend)),
        undecided={} if status == "unsupported" else undecided,
        unrepeated=list(seen.unrepeated),
        ops=description.ops,
        subject=description.subject,
        declined_op=declined_op(seen) if status == "unsupported" else None,
        device=compiled.device,
        in_python=sorted(compiled.in_python.intersection(description.subject)),
        reached=sorted(compiled.reached.intersection(description.subject) - compiled.in_python),
        notes=[*(f.message for f in skipped), *_notes(graph, description.subject, compiled)],
        **_to_show(graph, backend, description, findings) if findings or undecided else {},
    )


def declined_op(seen: Observation) -> str | None:
    failures = filter(None, (seen.compiled.failure, *(outcome.failure for outcome in seen.outcomes.values())))
    ops = next((failure.declined_ops for failure in failures if failure.declined_ops), ())
    return min(ops, key=lambda op: op not in seen.compiled.reached, default=None)


def _judges(verdicts: Sequence[SampleVerdict]) -> list[str]:
    judges = {judge for v in verdicts if not (v.findings or v.undecided) for judge in v.judges}
    return [str(judge) for judge in sorted(judges, key=lambda judge: judge.rank)]


def _unverified(
    graph: Graph, verdicts: Sequence[SampleVerdict], hearings: Mapping[str, Hearing]
) -> dict[Role, str]:
    """A role is no better shown than its weakest element, on any sample that a posterior may depend on."""
    found: dict[Role, str] = {}
    for verdict in (verdict for verdict in verdicts if verdict.sample in hearings):
        whole_sample = None if verdict.unverified else verdict.undecided
        for n, role in enumerate(graph.roles):
            reason = verdict.unverified.get(n, whole_sample)
            if role and reason and n not in hearings[verdict.sample].outside_posterior:
                # A PyMC user knows neither our samples nor the outputs of PyMC's functions.
                plain = verdict.reasons.get(n, reason)
                found.setdefault(role, plain if graph.purpose else f"on {verdict.sample}, {reason}")
    return found


def _failed_rewrites(compiled: Compiled) -> list[Finding]:
    """One for each rewrite and exception, since PyTensor tries a rewrite again in every pass."""
    distinct: dict[tuple[str, str], FailedRewrite] = {}
    for failed in compiled.failed_rewrites:
        distinct.setdefault((failed.name, failed.failure.exception), failed)
    return [
        Finding(
            REWRITING,
            "error",
            failed.message,
            exception=failed.failure.exception,
            failed_rewrite=failed.name,
        )
        for failed in distinct.values()
    ]


def _variables(graph: Graph, findings: Sequence[Finding]) -> list[str]:
    named = dict(enumerate(graph.variables))
    return list(dict.fromkeys(filter(None, (named.get(f.result) for f in findings if f.result is not None))))


def _to_show(graph: Graph, backend: str, description: Description, findings: list[Finding]) -> dict[str, Any]:
    failing = {finding.sample for finding in findings}
    inputs = {
        sample.name: dict(zip(description.input_names, _shown(sample.fresh(), description), strict=False))
        for sample in graph.samples
        if sample.name in failing
    }
    return {"graph": description.text, "rerun": _rerun(graph, backend, findings), "inputs": inputs}


def _shown(values: Sequence[Any], description: Description) -> list[str]:
    return [
        show_linked(x, description.links[n]) if n in description.links else show(x)
        for n, x in enumerate(values)
    ]


def with_edge(signature: str, arguments: Sequence[Argument]) -> str:
    """A fault on NaN is not the fault on ordinary values, even in the same Op."""
    arrays = [argument.value for argument in arguments if isinstance(argument.value, np.ndarray)]
    edges = {
        "an empty array": any(array.size == 0 for array in arrays),
        "NaN": any(np.isnan(array).any() for array in arrays),
        "infinity": any(np.isinf(array).any() for array in arrays),
    }
    return next((f"{signature} on {edge}" for edge, present in edges.items() if present), signature)


def _summary(
    graph: Graph, verdicts: list[SampleVerdict], hearings: Mapping[str, Hearing]
) -> tuple[Status, str]:
    if findings := [finding for verdict in verdicts for finding in verdict.findings]:
        status = worst(finding.status for finding in findings)
        return status, next(finding.message for finding in findings if finding.status == status)
    passed = [verdict for verdict in verdicts if not verdict.undecided]
    undecided = [verdict for verdict in verdicts if verdict.undecided]
    empty_inputs = {sample.name for sample in graph.samples if _has_empty_input(sample.arguments)}
    # Refusing a bad input, or handling an empty one, cannot stand in for the samples that were not decided.
    telling = [
        verdict
        for verdict in passed
        if not verdict.empty
        and not (undecided and (hearings[verdict.sample].must_raise or verdict.sample in empty_inputs))
    ]
    if (
        any(graph.roles)
        and passed
        and all(hearings[verdict.sample].must_raise for verdict in passed)
        and not undecided
    ):
        return "inconclusive", f"it raises on every sample: {hearings[passed[0].sample].must_raise}"
    if telling:
        count = f"{len(passed)} of {len(verdicts)} sample{'s' * (len(verdicts) != 1)}"
        return "pass", f"confirmed on {count} by {' and '.join(_judges(verdicts))}"
    if declined := next((verdict.undecided for verdict in verdicts if verdict.declined), None):
        return "unsupported", declined
    if undecided:
        return "inconclusive", undecided[0].undecided or ""
    return "inconclusive", "only empty arrays were compared" if passed else "there is no sample"


def _has_empty_input(arguments: Sequence[Argument]) -> bool:
    return any(0 in getattr(argument.value, "shape", ()) for argument in arguments)


def _notes(graph: Graph, subject: list[str], compiled: Compiled) -> list[str]:
    notes = []
    removed = sorted(set(subject) - compiled.reached)
    if removed and graph.has_case and not graph.topic and not compiled.failure:
        notes.append(f"Rewrites replaced or removed {', '.join(removed)} before the linker saw it.")
    if in_python := sorted(compiled.in_python.intersection(subject)):
        notes.append(f"{', '.join(in_python)} ran as Python code.")
    if not compiled.has_float64:
        notes.append(f"Compared at float32: the device ({compiled.device}) has no float64.")
    warnings = dict.fromkeys(warning.strip().partition("\n")[0][:200] for warning in compiled.warnings)
    return notes + list(warnings)[:_WARNINGS_SHOWN]


def _rerun(graph: Graph, backend: str, findings: Sequence[Finding]) -> str:
    options = ["-b", backend]
    # A crash may need other graphs before it in the same process. The catalog's can be named by id.
    if graph.tier and (needed := dict.fromkeys(name for finding in findings for name in finding.needs)):
        options += [*(f"--id={name}" for name in needed), "-n", "1"]
    return extended(graph.rerun, options) if graph.rerun else ""
