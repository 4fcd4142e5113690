"""Puts what a model's graph gets wrong on every backend down to a variable whose own row tells why."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from conformance._data.finding import Finding
from conformance._data.graph import Graph
from conformance._data.opinion import Judge
from conformance._data.row import Row


def with_blames(graph: Graph, row: Row, variables: Sequence[Row]) -> Row:
    """A finding that the reference does not share is the backend's own."""
    own = [variable for variable in variables if variable.line == graph.line]
    # No variable is judged at the points that a sampler tries, so those go by all the others.
    tried = {sample.name for sample in graph.samples if sample.tried_by_sampler}
    findings, titles = [], list[str]()
    for finding in row.findings:
        is_shared = finding.on_reference and finding.status == "wrong_value"
        blames = list(_blames(row, finding, own, anywhere=finding.sample in tried)) if is_shared else []
        imitations = dict.fromkeys([*finding.imitated_by, *(name for _, names in blames for name in names)])
        findings.append(replace(finding, blamed=True, imitated_by=list(imitations)) if blames else finding)
        titles += [title for title, _ in blames]
    return replace(row, findings=findings, variables=list(dict.fromkeys(titles)) or row.variables)


def _blames(
    row: Row, finding: Finding, variables: Sequence[Row], anywhere: bool
) -> Iterator[tuple[str, list[str]]]:
    """Each variable that spoils it, with the imitations that give that variable's answer."""
    for variable in variables:
        assert variable.judged
        for wrong in variable.findings if variable.judged.aspect != "draws" else ():
            if wrong.judge in (Judge.LAW, Judge.PARAMETERS) and (anywhere or wrong.sample == finding.sample):
                yield variable.judged.title, wrong.imitated_by
        for fault in variable.judged.gradient_faults if row.role_of(finding) == "gradient" else ():
            if (anywhere or fault.sample == finding.sample) and (
                finding.not_finite or not fault.only_not_finite
            ):
                yield variable.judged.title, [fault.imitation]


def has_unblamed_fault(row: Row) -> bool:
    return not all(finding.blamed or finding.traced for finding in row.findings)


def in_the_authors_words(rows: Sequence[Row]) -> list[Row]:
    """A graph knows an `OrderedLogistic` only as the `Categorical` that PyMC makes of it."""
    titles = {
        (row.line, row.judged.name): row.judged.title
        for row in rows
        if row.judged and row.judged.aspect != "helper"
    }
    return [
        row
        if row.judged
        else replace(
            row,
            variables=[titles.get((row.line, title.partition(" ~ ")[0]), title) for title in row.variables],
        )
        for row in rows
    ]


def without_echoes(rows: Iterable[Row]) -> list[Row]:
    """PyMC returns what its functions gave. Where one is convicted, what it returned tells nothing new."""
    listed = list(rows)
    wrong = [row for row in listed if any(finding.is_silent for finding in row.findings)]
    # Of the rows that judge no graph, only those about what was returned have a backend of their own.
    returned = {row.case for row in wrong if row.judged and row.in_use}
    explained = {row.line for row in wrong if row.case not in returned and row.concerns(())}
    return [row for row in listed if not (row.case in returned and row.line in explained)]
