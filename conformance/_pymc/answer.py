"""The answer to a PyMC user: what each line of the program gave, its variables, and each fault."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from textwrap import indent

from conformance._data.causes import DEFAULT_BACKEND, Cause
from conformance._data.finding import Finding
from conformance._data.opinion import Judge
from conformance._data.row import Row
from conformance._data.standing import Standing, backends_of, convicted_lines, spoken, standing_in, unverified
from conformance._data.status import REFERENCE, Role
from conformance._data.variables import Judged
from conformance._pymc import trust

# Of more variables on one line of the program, those that are simply right are only counted.
_LISTED = 12
_WORTH_TELLING = 1e-6


@dataclass(frozen=True)
class Verdict:
    line: str
    # Such as "posterior".
    subject: str
    where: str
    standing: Standing
    # Of a posterior: how its chains mixed, and why its draws were not judged.
    sampler: Judged | None = None

    def __str__(self) -> str:
        where = f" (on {self.where})" * bool(self.where)
        if self.standing == Standing.COMPUTED:
            reason = f": {self.sampler.not_judged}" if self.sampler else ""
            return f"{self.line}: the model {self.standing}{where}, but its draws were not judged{reason}"
        return f"{self.line}: the {self.subject} {self.standing}{where}"

    @property
    def convergence(self) -> str:
        return str(self.sampler.convergence or "") if self.sampler else ""


@dataclass(frozen=True)
class VariableLine:
    row: Row
    variable: str
    held_to: str
    result: str
    # The row that shows the result.
    evidence: Row

    @property
    def is_plainly_right(self) -> bool:
        return self.evidence.status == "pass" and not (self.row.notes or self.row.undecided)


@dataclass(frozen=True)
class Answer:
    verdicts: list[Verdict]
    variables: list[VariableLine]
    # Paragraphs: each fault, then what was left open, then each backend.
    details: list[str]

    @classmethod
    def of(cls, rows: Sequence[Row], causes: Mapping[str, Cause], told: Sequence[str] = ()) -> "Answer":
        """`told` are the sentences that stand elsewhere already."""
        judged = [row for row in rows if row.judged and (row.roles or not row.judged.not_judged)]
        # Few draws may pass where many more from the same function do not.
        wrong = {row.line for row in rows if row.findings and row.concerns(())}
        judged = [row for row in judged if row.findings or row.line not in wrong or not _is_of_a_result(row)]
        judged.sort(key=lambda row: _in_order(row.line))
        variables, verdicts = [_variable_line(row, rows) for row in judged], verdicts_of(rows)
        # The reference is no backend of a PyMC user's, unless the program says so or it alone is wrong.
        shown = [row for row in rows if not variables or _is_the_users(row, rows)]
        settled = convicted_lines(rows)
        still_open = (row for row in shown if not row.findings and row.line not in settled)
        reasons = [line for row in still_open for line in unverified(row) if line not in told]
        backends = {
            backend: standings
            for backend, standings in trust.table(rows).items()
            if any(row.backend == backend and not row.for_all_backends for row in shown) or not variables
        }
        details = [*_faults(shown, rows, causes), *(f"T{line[1:]}" for line in reasons)]
        # The verdicts have spoken for the program's own.
        if not (variables and verdicts) or any(
            not row.in_use and not row.for_all_backends and row.roles for row in shown
        ):
            details += [
                f"{spoken(backend) if variables else backend}: "
                + "; ".join(f"the {role} {standing}" for role, standing in standings.items())
                for backend, standings in backends.items()
            ]
        purposes = {row.purpose for row in rows}
        if "posterior" in purposes and "predictive draws" not in purposes:
            details.append("No predictive draws were made, so none were judged.")
        return cls(verdicts, variables, details)

    @property
    def of_variables(self) -> str:
        """One line for each, under the line of the program."""
        lines, width = [], max((len(one.variable) for one in self.variables), default=0)
        for line, group in groupby(self.variables, lambda one: one.row.line):
            members = list(group)
            listed = [one for one in members if len(members) <= _LISTED or not one.is_plainly_right]
            lines += [
                line,
                *(f"  {one.variable:{width}}  held to {one.held_to}: {one.result}" for one in listed),
            ]
            if right := len(members) - len(listed):
                lines.append(f"  {'the other' if listed else 'all'} {right} are right")
        return "\n".join(lines)

    def __str__(self) -> str:
        verdicts = (text for one in self.verdicts for text in (str(one), indent(one.convergence, "  ")))
        return "\n".join(filter(None, [*verdicts, self.of_variables, *self.details]))


def _is_of_a_result(row: Row) -> bool:
    return row.judged is not None and row.judged.aspect == "result"


def _is_the_users(row: Row, rows: Sequence[Row]) -> bool:
    if row.backend != REFERENCE or row.in_use or row.for_all_backends:
        return True
    others = [other for other in rows if other.case == row.case and other is not row]
    return row.is_new and not any(other.diverges for other in others)


def verdicts_of(rows: Sequence[Row]) -> list[Verdict]:
    groups: dict[tuple[str, str], list[tuple[Row, Standing]]] = defaultdict(list)
    for row in (row for row in rows if row.line and row.concerns(())):
        for role in dict.fromkeys(filter(None, row.roles)):
            groups[row.line, row.purpose or role].append((row, standing_in(row, role)[0]))
        if row.judged and not row.roles and row.findings:
            groups[row.line, f"{row.judged.aspect} of {row.judged.name}"].append((row, Standing.WRONG))
        # A sampler's other functions compute the deterministics of its trace.
        elif row.purpose and not row.judged and any(finding.is_silent for finding in row.findings):
            groups[row.line, row.purpose].append((row, Standing.WRONG))
    verdicts = [
        _verdict(line, subject, members, rows)
        for (line, subject), members in groups.items()
        if any(
            standing != Standing.TRUSTED
            or (not row.judged and any(trust.speaks_of(row, r) for r in filter(None, row.roles)))
            for row, standing in members
        )
    ]
    spoiled = {row.line for row in rows if trust.has_a_wrong_term([row])}
    verdicts = [
        verdict
        for verdict in verdicts
        if not (
            verdict.line in spoiled and verdict.standing == Standing.TRUSTED and verdict.subject == "gradient"
        )
    ]
    return sorted(verdicts, key=lambda verdict: (verdict.subject != "posterior", _in_order(verdict.line)))


def _verdict(
    line: str, subject: str, members: Sequence[tuple[Row, Standing]], rows: Sequence[Row]
) -> Verdict:
    standing = min((standing for _, standing in members), key=list(Standing).index)
    shared = [row for row, own in members if own == Standing.WRONG and row.for_all_backends]
    where = backends_of(shared or [row for row, _ in members if row.in_use])
    if subject != "posterior":
        return Verdict(line, subject, where, standing)
    judged = (row.judged for row in rows if row.line == line and row.judged)
    sampler = next((one for one in judged if one.convergence or one.not_judged), None)
    if standing == Standing.TRUSTED and (not sampler or sampler.not_judged):
        standing = Standing.COMPUTED
    return Verdict(line, subject, where, standing, sampler)


def _in_order(line: str) -> list[str]:
    return [part.zfill(9) for part in line.split(":")]


def _variable_line(row: Row, rows: Sequence[Row]) -> VariableLine:
    assert row.judged
    judged = row.judged
    variable = (
        judged.title
        if judged.aspect in ("density", "total", "result", "helper")
        else f"{judged.title}, {judged.aspect}"
    )
    spoiled = _spoiled_by(row, rows) if row.status == "pass" and not row.undecided else []
    if row.findings:
        result = f"WRONG at {judged.point}" if judged.point else "WRONG"
    elif row.undecided:
        result = "could not be verified"
    elif spoiled:
        result = f"right as PyMC writes it, but WRONG on {backends_of(spoiled)}"
    elif row.status == "pass":
        result = "right" + f"; off by at most {judged.error or 0:.0e}" * (
            (judged.error or 0) > _WORTH_TELLING
        )
    else:
        result = "not judged"
    judges = dict.fromkeys([*row.judges, *(finding.judge for finding in row.findings if finding.judge)])
    held_to = ", ".join(judges) or "the graph as written"
    return VariableLine(
        row,
        variable,
        held_to,
        " ".join([result + "." * bool(row.notes), *row.notes]),
        next(iter(spoiled), row),
    )


def _spoiled_by(variable: Row, rows: Sequence[Row]) -> list[Row]:
    """The rows whose fault on the same line was traced to this variable."""
    assert variable.judged
    name = variable.judged.name
    blaming = (
        row
        for row in rows
        if row.line == variable.line
        and any(f.is_silent and row.role_of(f) in variable.roles for f in row.findings)
        and any(named.partition(" ~ ")[0] == name for named in row.variables)
    )
    return [row for row in blaming if _is_the_users(row, rows)]


def _faults(shown: Sequence[Row], rows: Sequence[Row], causes: Mapping[str, Cause]) -> list[str]:
    """One paragraph for each, however many rows show it. A variable's own row tells it best."""
    failing = sorted(
        (row for row in shown if row.findings and (row.judged or any(row.roles))), key=_is_a_graph
    )
    paragraphs, alike = [], defaultdict[object, list[Row]](list)
    for row in failing:
        finding = _telling(row)
        if row.only_rewrites_failed:
            paragraphs.append(_skipped_rewrite(row))
        elif row.judged or finding.blamed:
            alike[tuple(row.variables), finding.known, row.role_of(finding) == "draws"].append(row)
        else:
            alike[row.line or row.case, row.role_of(finding), finding.known, finding.status].append(row)
    return [*(_fault(group, rows, causes) for group in alike.values()), *paragraphs]


def _is_a_graph(row: Row) -> tuple[bool, bool]:
    return not row.judged, not row.for_all_backends


def _telling(row: Row) -> Finding:
    return max(row.findings, key=lambda f: (not f.failed_rewrite, not f.known, f.not_finite, f.gap or 0))


def _skipped_rewrite(row: Row) -> str:
    names = ", ".join(dict.fromkeys(finding.failed_rewrite or "" for finding in row.findings))
    return (
        f"On {spoken(row.backend)} ({row.case}), PyTensor logs an error in the rewrite {names} and skips it. "
        "The results agree, but the graph may be slower or less stable than it should be."
    )


def _fault(group: Sequence[Row], rows: Sequence[Row], causes: Mapping[str, Cause]) -> str:
    row, finding = group[0], _telling(group[0])
    role = row.role_of(finding) or next(filter(None, row.roles), None)
    where = backends_of(group)
    # The results of a gradient belong to the variables that it is taken in, which are not at fault.
    link = " in " if role == "gradient" and row.for_all_backends and not finding.blamed else " of "
    subject = (
        f"{role or (row.judged and row.judged.aspect)}{link * bool(row.variables)}{', '.join(row.variables)}"
    )
    if not finding.known and (ops := next(filter(None, (one.ops_at_fault for one in group)), None)):
        subject = f"{role} of the Op{'s' * (len(ops) > 1)} {', '.join(f'`{op}`' for op in ops)}"
    if _is_of_a_result(row):
        subject = "result that PyMC returned"
    effect = finding.message if row.judged else _effect(finding, role)
    parts = [f"The {subject} on {where} ({row.line or row.case}): {effect}"]
    if cause := causes.get(finding.known or ""):
        parts.append(f"  Cause ({finding.known}): {cause.title + '. ' if cause.title else ''}{cause.cause}")
    blamed = (one.judged for one in rows if one.judged and one.judged.title in row.variables)
    edit = next((one.edit for one in blamed if one.edit), None) if cause and cause.library == "PyMC" else None
    ways = _ways_round(group, rows)
    if edit:
        ways.insert(0, f"at {edit.line}, replace `{edit.old}` with `{edit.new}`")
    elif cause and cause.workaround:
        # A change of backend is an edit to the program, and the ledger's words are about any graph.
        ways.insert(len(ways) * bool(row.purpose), cause.workaround)
    if row.only_in_place:
        parts.append(f"  Cause: {row.notes[-1]}")
    if ways:
        parts.append(f"  Way round: {' Or '.join(way.rstrip('.') + '.' for way in ways)}")
    elif role == "gradient" and row.for_all_backends:
        other_step = ", or use a step that needs none, such as `pm.Slice`" * (row.purpose == "posterior")
        parts.append(f"  Way round: correct that derivative{other_step}.")
    elif finding.judge == Judge.DATA:
        parts.append("  Way round: round the observations, and pass them as integers.")
    elif not row.judged:
        parts.append("  No way round was found among the backends that ran, nor a rewrite to exclude.")
    parts += [f"  Reproducer: {one.reproducer}" for one in group if one.reproducer][:1]
    return "\n".join(parts)


def _ways_round(group: Sequence[Row], rows: Sequence[Row]) -> list[str]:
    beside = [other for other in rows if other.case in {row.case for row in group}]
    ways = [
        f"set PYTENSOR_FLAGS=optimizer_excluding={other.right_without}, "
        f"with which {spoken(other.backend)} is right"
        for other in beside
        if other.right_without
    ][:1]
    wrong = {
        other.backend
        for other in beside
        if other.undecided or not (other.status == "pass" or other.only_rewrites_failed)
    }
    right = [name for name in dict.fromkeys(other.backend for other in beside) if name not in wrong]
    if right and not any(row.for_all_backends for row in group):
        best, row = min(right, key=lambda name: (name != DEFAULT_BACKEND, name == REFERENCE)), group[0]
        ways.append(f"use {spoken(best)}, which gets the same inputs right{_change_of_backend(row, best)}")
    return ways


def _change_of_backend(row: Row, backend: str) -> str:
    if not row.in_use:
        return ""
    chosen = f'`mode="{row.backend.upper()}"`' + " or `nuts_sampler`" * (row.purpose == "posterior")
    wanted = f'backend="{spoken(backend).lower()}"' if row.purpose else f'mode="{backend.upper()}"'
    return (
        f": at {row.line}, " + f"drop {chosen} and " * (row.backend != DEFAULT_BACKEND) + f"pass `{wanted}`"
    )


def _effect(finding: Finding, role: Role | None) -> str:
    if finding.elements and finding.status == "wrong_value" and finding.histogram is None:
        worst, gap = finding.elements[0], f"off by {finding.gap or 0:.3g}; " * (finding.gap is not None)
        return f"{gap}it gives {worst.got}, where {worst.expected} is right"
    if finding.shift is not None:
        without_its_output = finding.message.partition(": ")[2]
        return f"the mean is off by up to {finding.shift:.2g} standard deviations; {without_its_output}"
    if finding.gap is not None:
        return f"off by {finding.gap:.3g}{' in log-density' * (role == 'log-density')}; {finding.message}"
    return finding.message.splitlines()[0]
