"""Puts what a model's graph gets wrong on every backend down to a variable that is known to spoil it."""

from collections.abc import Sequence

from msgspec.structs import replace

from conformance._model.finding import Finding
from conformance._model.graph import Graph
from conformance._model.row import Row
from conformance._model.status import REFERENCE
from conformance._model.variables import Blame


def with_blames(graph: Graph, rows: Sequence[Row]) -> list[Row]:
    """A finding that the reference does not share is the backend's own."""
    of_sample = {sample.name: sample.blames for sample in graph.samples}
    shared = {finding.sample for row in rows if row.backend == REFERENCE for finding in row.findings}
    # No variable is judged at the points that a sampler tries, so those go by the others that fail.
    elsewhere = tuple(blame for name in sorted(shared) for blame in of_sample.get(name, ()))
    of_sample |= {sample.name: elsewhere for sample in graph.samples if sample.tried_by_sampler}

    def blames(row: Row, finding: Finding) -> list[Blame]:
        return [
            blame
            for blame in (of_sample.get(finding.sample, ()) if finding.sample in shared else ())
            if finding.status == "wrong_value"
            and (row.role_of(finding) == "gradient" or not blame.only_gradient)
            and (finding.not_finite or not blame.only_not_finite)
        ]

    def blamed(row: Row) -> Row:
        found = [blames(row, finding) for finding in row.findings]
        findings = [
            replace(f, blamed=True, imitated_by=_joined(f.imitated_by, own)) if own else f
            for f, own in zip(row.findings, found, strict=True)
        ]
        variables = list(dict.fromkeys(blame.variable for own in found for blame in own))
        return replace(row, findings=findings, variables=variables or row.variables)

    return [*map(blamed, rows)]


def _joined(names: Sequence[str], blames: Sequence[Blame]) -> list[str]:
    return list(dict.fromkeys([*names, *(name for blame in blames for name in blame.imitated_by)]))


def has_unblamed_fault(row: Row) -> bool:
    return not all(finding.blamed for finding in row.findings)
