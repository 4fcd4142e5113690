"""Makes pins from rows, and moves them to what later rows show."""

from collections.abc import Sequence

from msgspec.structs import replace

from conformance._data.finding import COMPILING
from conformance._data.generations import GENERATION
from conformance._data.results import Environment
from conformance._data.row import Row
from conformance._ledger.format import EVERY_SAMPLE, PYMC, Support, kind_of
from conformance._ledger.pins import release_of


def empty_pin(environment: Environment, backend: str) -> Support:
    device = kind_of(environment.devices.get(backend))
    packages = _pinned_packages(environment, backend)
    return Support(
        backend,
        environment.platform,
        "full",
        packages,
        undecided={},
        device=device,
        compiler=environment.compiler,
        blas=environment.blas,
        only=[],
    )


def moved(pin: Support, environment: Environment, rows: Sequence[Row]) -> Support:
    """To the versions of this environment. What it says of graphs that did not run is kept."""
    rows = [
        row
        for row in rows
        if row.backend == pin.backend and row.tier and not (row.topic and row.status == "not_run")
    ]
    ran = {row.case for row in rows}

    def renewed(old: dict[str, list[str]] | None, new: dict[str, list[str]]) -> dict[str, list[str]]:
        return {graph: value for graph, value in ((old or {}) | new).items() if value}

    declined_for = {op: set(graphs) - ran for op, graphs in pin.declined_for.items()}
    for row in rows:
        if row.declined_op:
            declined_for.setdefault(row.declined_op, set()).add(row.case)
    decided = [row for row in rows if row.decided and not row.topic]
    return replace(
        pin,
        packages=_pinned_packages(environment, pin.backend),
        pymc=environment.packages[PYMC] if any(row.topic for row in rows) else pin.pymc,
        only=None if pin.only is None else sorted({*pin.only, *ran}),
        declines=sorted(set(pin.declines) - ran | {row.case for row in rows if row.status == "unsupported"}),
        undecided=renewed(pin.undecided, {row.case: without_verdict(row) for row in rows}),
        stabilised=renewed(pin.stabilised, {row.case: row.stabilised for row in rows}),
        declined_for={op: sorted(graphs) for op, graphs in declined_for.items() if graphs},
        reached=sorted({*pin.reached}.union(*(row.reached for row in decided))),
        in_python=sorted({*pin.in_python}.union(*(row.in_python for row in decided))),
        samples=GENERATION,
    )


def says_the_same(pin: Support, row: Row) -> bool:
    declined = row.status == "unsupported"
    return (
        (row.case in pin.declines) == declined
        and set((pin.undecided or {}).get(row.case, ())) == set(without_verdict(row))
        and pin.stabilised.get(row.case, []) == row.stabilised
    )


def without_verdict(row: Row) -> list[str]:
    reached_none = row.status == "not_run" or any(finding.sample == COMPILING for finding in row.findings)
    return [EVERY_SAMPLE] if reached_none else list(row.open_samples)


def release_name(version: str | None) -> str:
    """A checkout counts as the release that it follows, and one without tags as before all."""
    release = release_of(version)
    return release.base_version if release else "0"


def _pinned_packages(environment: Environment, backend: str) -> dict[str, str]:
    return {name: release_name(version) for name, version in environment.packages_of(backend).items()}
