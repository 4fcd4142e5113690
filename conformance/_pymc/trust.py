"""On which backends a model's log-density, gradient and draws can be trusted."""

from collections.abc import Iterable, Sequence

from conformance._data.row import Row
from conformance._data.standing import ROLES, Standing, standing_in
from conformance._data.status import Role


def speaks_of(row: Row, role: Role) -> bool:
    """A gradient's cost is judged too. Where that is right, no backend need have computed it."""
    is_a_cost = row.for_all_backends and role == "log-density"
    return role in row.roles and not (is_a_cost and standing_in(row, role)[0] == Standing.TRUSTED)


def table(rows: Sequence[Row]) -> dict[str, dict[Role, Standing]]:
    """By backend and role: the weakest of its rows. Empty where no row has a role."""
    roles = [role for role in ROLES if any(speaks_of(row, role) and not row.judged for row in rows)]
    backends = dict.fromkeys(row.backend for row in rows if roles)
    if has_a_wrong_term(rows) and all(
        _standing(rows, one, "gradient") == Standing.TRUSTED for one in backends
    ):
        roles = [role for role in roles if role != "gradient"]
    # A program may draw on one backend, and sample on another.
    ran = {(row.backend, role) for row in rows if not row.for_all_backends for role in row.roles}
    anywhere = {role for _, role in ran}
    return {
        backend: {role: _standing(rows, backend, role) for role in own}
        for backend in backends
        if (own := [role for role in roles if (backend, role) in ran or role not in anywhere])
    }


def has_a_wrong_term(rows: Iterable[Row]) -> bool:
    """Then a gradient that is right is that of a wrong formula, and is not reported as trusted."""
    return any(row.judged and row.findings and "log-density" in row.roles for row in rows)


def _standing(rows: Sequence[Row], backend: str, role: Role) -> Standing:
    about = [row for row in rows if role in row.roles]
    own = [standing_in(row, role)[0] for row in about if row.backend == backend and not row.for_all_backends]
    # These are made before any backend is chosen.
    shared = [standing_in(row, role)[0] for row in about if row.for_all_backends]
    return min([*(own or [Standing.UNVERIFIED]), *shared], key=list(Standing).index)
