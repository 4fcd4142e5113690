"""Whether a model's log-density, gradient and draws can be trusted, in the model's own words."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import get_args

from conformance._model.causes import Cause
from conformance._model.finding import Finding
from conformance._model.row import Row
from conformance._model.status import REFERENCE, Role

ROLES: tuple[Role, ...] = get_args(Role)


class Standing(StrEnum):
    """Weakest first."""

    WRONG = "CANNOT BE TRUSTED"
    FAILS = "cannot be computed"
    UNVERIFIED = "could not be verified"
    TRUSTED = "can be trusted"


def standing_in(row: Row, role: Role) -> tuple[Standing, str]:
    """What one row shows of one role, and why that is not more."""
    findings = [finding for finding in row.findings if row.role_of(finding) in (role, None)]
    if wrong := [finding for finding in findings if finding.is_silent]:
        return Standing.WRONG, wrong[0].message
    if failed := [finding for finding in findings if finding.gives_no_result]:
        return Standing.FAILS, failed[0].message
    if row.status == "unsupported":
        return Standing.FAILS, row.message or ""
    if role in row.unverified or not row.decided:
        return Standing.UNVERIFIED, row.unverified.get(role) or row.message or ""
    return Standing.TRUSTED, ""


def unverified(row: Row) -> list[str]:
    """A sentence for each role of the row that is neither shown right nor shown wrong."""
    where = row.case if row.for_all_backends else f"{row.case} on {row.backend}"
    standings = {role: standing_in(row, role) for role in ROLES if role in row.roles}
    accepted = row.findings and all(finding.accepted for finding in row.findings)
    return [
        f"the {role} of {where} {standing}: {reason.splitlines()[0] if reason else row.status}"
        for role, (standing, reason) in standings.items()
        if standing == Standing.UNVERIFIED or (standing == Standing.FAILS and not accepted)
    ]


def table(rows: Sequence[Row]) -> dict[str, dict[Role, Standing]]:
    """By backend and role: the weakest of its rows. Empty where no row has a role."""
    roles = [role for role in ROLES if any(role in row.roles for row in rows)]
    backends = dict.fromkeys(row.backend for row in rows if roles)
    return {backend: {role: _standing(rows, backend, role) for role in roles} for backend in backends}


def _standing(rows: Sequence[Row], backend: str, role: Role) -> Standing:
    about = [row for row in rows if role in row.roles]
    own = [standing_in(row, role)[0] for row in about if row.backend == backend and not row.for_all_backends]
    # These are made before any backend is chosen.
    shared = [standing_in(row, role)[0] for row in about if row.for_all_backends]
    return min([*(own or [Standing.UNVERIFIED]), *shared], key=list(Standing).index)


def lines(rows: Sequence[Row], causes: Mapping[str, Cause], told: Sequence[str] = ()) -> list[str]:
    """`told` are the sentences that stand elsewhere already."""
    verdicts = [
        f"{backend}: " + "; ".join(f"the {role} {standing}" for role, standing in standings.items())
        for backend, standings in table(rows).items()
    ]
    reasons = [line for row in rows if not row.findings for line in unverified(row) if line not in told]
    faults = [
        _skipped_rewrite(row) if row.only_rewrites_failed else fault(row, rows, causes)
        for row in rows
        if row.findings and any(row.roles)
    ]
    return [*verdicts, *faults, *(f"T{line[1:]}" for line in reasons)]


def _skipped_rewrite(row: Row) -> str:
    names = ", ".join(dict.fromkeys(finding.failed_rewrite or "" for finding in row.findings))
    return (
        f"On {row.backend} ({row.case}), PyTensor logs an error in the rewrite {names} and skips it. "
        "The results agree, but the graph may be slower or less stable than it should be."
    )


def fault(row: Row, rows: Sequence[Row], causes: Mapping[str, Cause]) -> str:
    finding = max(row.findings, key=lambda f: (not f.failed_rewrite, not f.known, f.not_finite, f.gap or 0))
    role = row.role_of(finding) or next(filter(None, row.roles))
    where = "on every backend" if row.for_all_backends else f"on {row.backend}"
    variables = f" of {', '.join(row.variables)}" if row.variables else ""
    parts = [f"The {role}{variables} {where} ({row.case}, {finding.sample}): {_effect(finding, role)}"]
    if finding.known and finding.known in causes:
        parts.append(f"  Cause ({finding.known}): {causes[finding.known].cause}")
    ways = [
        f"set PYTENSOR_FLAGS=optimizer_excluding={other.right_without}, with which {other.backend} is right"
        for other in rows
        if other.case == row.case and other.right_without
    ]
    right = [
        other.backend
        for other in rows
        if other.case == row.case
        and (other.status == "pass" or other.only_rewrites_failed)
        and not other.undecided
    ]
    if right := [backend for backend in right if backend != REFERENCE] or right:
        ways.append(f"use {' or '.join(right)}, where the same inputs give the right result")
    parts.append(
        f"  Way round: {'; or '.join(ways)}."
        if ways
        else "  No way round was found among the backends that ran, nor a rewrite to exclude."
    )
    return "\n".join(parts)


def _effect(finding: Finding, role: Role | None) -> str:
    if finding.shift is not None:
        return f"the mean is off by up to {finding.shift:.2g} standard deviations; {finding.message}"
    if finding.gap is not None:
        return f"off by {finding.gap:.3g}{' in log-density' * (role == 'log-density')}; {finding.message}"
    return finding.message.splitlines()[0]
