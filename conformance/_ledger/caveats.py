"""What a reader must know about a run on a release or a device that the ledger was not made for."""

from collections.abc import Iterator, Sequence

from packaging.version import Version

from conformance._data.results import Environment
from conformance._data.row import Row
from conformance._data.status import REFERENCE
from conformance._ledger.format import PYMC, kind_of
from conformance._ledger.matching import Ledger
from conformance._ledger.pins import release_of


def caveats(ledger: Ledger, environment: Environment, rows: Sequence[Row]) -> Iterator[str]:
    for row in rows:
        if newer := sorted({finding.sample for finding in row.findings if finding.on_newer_sample}):
            yield (
                f"{row.case} on {row.backend} shows a known cause on samples that are newer than its ledger "
                f"entry: {', '.join(newer)}. `update` records them."
            )
    tried = sorted(set(map(Version, ledger.content.tried)))
    installed = environment.packages.get("pytensor")
    if tried and (release := release_of(installed)) not in tried:
        yield (
            f"The ledger was not made for this version: PyTensor {installed} {_place(release, tried)}. "
            "A divergence that is new here may be an old fault."
        )
    if not ledger.content.support:
        return
    devices = {row.backend: row.device for row in rows if row.device}
    for backend, device in devices.items():
        if kind_of(device) != "cpu" and not ledger.pins.exist_for(backend, device):
            yield (
                f"The ledger was not made for {backend} on this device ({device}): "
                "the CPU's pins bind for lost support; lost evidence and stale entries are not looked for."
            )
    if borrowed := sorted({name for row in rows if (name := ledger.pins.borrowed_from(row))}):
        yield (
            f"The ledger has not met all of these graphs on {environment.name}. For lost support and lost "
            f"evidence, the pins of {' and '.join(borrowed)} bind; `update` records this environment."
        )
    ran_pymc = any(row.topic and row.status != "not_run" for row in rows)
    if ran_pymc and not ledger.pins.have_current_pymc(REFERENCE, "cpu"):
        yield (
            f"The pins were not made with PyMC {environment.packages.get(PYMC)}: "
            "a divergence of a distribution that is new here may be that release's own."
        )
    in_catalog = dict.fromkeys(row.backend for row in rows if row.tier)
    if unbound := [name for name in in_catalog if ledger.pins.newer_than_installed(name, devices.get(name))]:
        yield (
            f"The pins of {', '.join(unbound)} are for later versions, so a graph that is declined or "
            "undecided does not fail this run. `compare` and `run --changed` tell whether that is new."
        )


def _place(release: Version | None, tried: Sequence[Version]) -> str:
    if release is None:
        return "has no release number, and is taken for the newest (in a checkout, fetch the tags)"
    before, after = [v for v in tried if v < release], [v for v in tried if v > release]
    if before and after:
        return f"lies between {before[-1]} and {after[0]}, on which it was tried"
    if before:
        return f"is later than {before[-1]}, the last on which it was tried"
    return f"is earlier than {after[0]}, the first on which it was tried"
