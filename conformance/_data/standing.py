"""What one row shows of a log-density, a gradient or draws."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import get_args

from conformance._data.row import Row
from conformance._data.status import REFERENCE, Role

ROLES: tuple[Role, ...] = get_args(Role)


class Standing(StrEnum):
    """Weakest first."""

    WRONG = "CANNOT BE TRUSTED"
    FAILS = "cannot be computed"
    UNVERIFIED = "could not be verified"
    # Only of a posterior.
    COMPUTED = "is computed correctly"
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
        return Standing.UNVERIFIED, row.unverified.get(role) or next(
            iter(row.unverified.values()), row.message
        ) or ""
    return Standing.TRUSTED, ""


def spoken(backend: str) -> str:
    return "C" if backend == REFERENCE else backend


def backends_of(rows: Sequence[Row]) -> str:
    if any(row.for_all_backends for row in rows):
        return "every backend"
    return ", ".join(dict.fromkeys(spoken(row.backend) for row in rows))


def convicted_lines(rows: Iterable[Row]) -> set[str]:
    """Those that are wrong on every backend, so that it no longer matters what else is left open there."""
    shared = (row for row in rows if row.for_all_backends and row.line)
    return {row.line for row in shared if any(f.is_silent and not f.accepted for f in row.findings)}


def unverified(row: Row) -> list[str]:
    """A sentence for each role of the row that is neither shown right nor shown wrong."""
    where = row.case
    if row.purpose:
        where = f"{row.judged.name} at {row.line}" if row.judged else row.line
    where += f" on {spoken(row.backend)}" * (not row.for_all_backends)
    standings = {role: standing_in(row, role) for role in ROLES if role in row.roles}
    accepted = row.findings and all(finding.accepted for finding in row.findings)
    return [
        f"the {role} of {where} {standing}: {reason.splitlines()[0] if reason else row.status}"
        for role, (standing, reason) in standings.items()
        if standing == Standing.UNVERIFIED or (standing == Standing.FAILS and not accepted)
    ]
