"""The command that gives a row's verdict again."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from conformance._data.commands import extended
from conformance._data.row import Row
from conformance._runner.settings import DEFAULT_TIMEOUT, Settings

_PLACES = (Path("reports", "rerun"), Path("reports", "rerun-2"))


def with_full_command(
    row: Row, settings: Settings, known: Sequence[Path], shipped_ledger: bool, out: Path | None
) -> Row:
    """Adds all that the verdict depends on, and a place to write that is not `out`, the report being read."""
    if not row.rerun:
        return row
    options = [] if shipped_ledger else ["--no-known"]
    options += [word for path in known for word in ("--known", str(path))]
    options += ["--device", settings.device] if settings.device else []
    options += ["--timeout", f"{settings.timeout:g}"] if settings.timeout != DEFAULT_TIMEOUT else []
    place = next(place for place in _PLACES if out is None or place.resolve() != out.resolve())
    flags = ",".join(f"{name}={shlex.quote(value)}" for name, value in settings.environment.settings.items())
    variables = f"PYTENSOR_FLAGS={shlex.quote(flags)} " if flags else ""
    return replace(row, rerun=variables + extended(row.rerun, [*options, "--out", str(place)]))
