"""Whether a model's log-density, gradient and draws can be trusted, in the model's own words."""

from collections.abc import Mapping, Sequence
from typing import get_args

from conformance._model.causes import Cause
from conformance._model.finding import Finding
from conformance._model.row import Row
from conformance._model.status import REFERENCE, Role

ROLES: tuple[Role, ...] = get_args(Role)
TRUSTED, WRONG = "can be trusted", "CANNOT BE TRUSTED"


def table(rows: Sequence[Row]) -> dict[str, dict[Role, str]]:
    """By backend and role. Empty where no row has a role."""
    roles = [role for role in ROLES if any(role in row.roles for row in rows)]
    backends = dict.fromkeys(row.backend for row in rows if roles)
    return {backend: {role: _standing(rows, backend, role) for role in roles} for backend in backends}


def _standing(rows: Sequence[Row], backend: str, role: Role) -> str:
    own = [row for row in rows if role in row.roles and row.backend == backend and row.status != "not_run"]
    # These are made before any backend is chosen.
    shared = [row for row in rows if role in row.roles and row.for_all_backends]
    # A backend's own kind of array in a shared variable still holds the right numbers.
    faults = [(row, f) for row in (*own, *shared) for f in row.findings if f.effect != "foreign_value"]
    faults = [(row, finding) for row, finding in faults if not finding.failed_rewrite]
    if any(_role_of(row, finding) in (role, None) for row, finding in faults):
        return WRONG
    if any(row.status == "unsupported" for row in own):
        return "does not run"
    own = [row for row in own if not row.for_all_backends]
    return TRUSTED if own and all(row.decided for row in own) else "not shown right"


def lines(rows: Sequence[Row], causes: Mapping[str, Cause]) -> list[str]:
    verdicts = [
        f"{backend}: "
        + "; ".join(f"the {role} {standing}" for role, standing in standings.items()).replace(
            "draws does", "draws do"
        )
        for backend, standings in table(rows).items()
    ]
    return verdicts + [
        _skipped_rewrite(row) if row.only_rewrites_failed else fault(row, rows, causes)
        for row in rows
        if row.findings and any(row.roles)
    ]


def _skipped_rewrite(row: Row) -> str:
    names = ", ".join(dict.fromkeys(finding.failed_rewrite or "" for finding in row.findings))
    return (
        f"On {row.backend} ({row.case}), PyTensor logs an error in the rewrite {names} and skips it. "
        "The results agree, but the graph may be slower or less stable than it should be."
    )


def fault(row: Row, rows: Sequence[Row], causes: Mapping[str, Cause]) -> str:
    finding = max(row.findings, key=lambda f: (not f.failed_rewrite, not f.known, f.not_finite, f.gap or 0))
    role = _role_of(row, finding) or next(filter(None, row.roles))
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


def _role_of(row: Row, finding: Finding) -> Role | None:
    return (
        row.roles[finding.result] if finding.result is not None and finding.result < len(row.roles) else None
    )


def _effect(finding: Finding, role: Role | None) -> str:
    if finding.shift is not None:
        return f"the mean is off by up to {finding.shift:.2g} standard deviations; {finding.message}"
    if finding.gap is not None:
        return f"off by {finding.gap:.3g}{' in log-density' * (role == 'log-density')}; {finding.message}"
    return finding.message.splitlines()[0]
