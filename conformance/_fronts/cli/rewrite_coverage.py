"""`coverage --rewrites`: each rewrite of the installed PyTensor, fired by the catalog or not."""

from argparse import Namespace
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from conformance._data.errors import UsageError
from conformance._data.status import REFERENCE, REWRITING_BACKENDS
from conformance._reports import storage, terminal
from conformance._runner.rewrite_survey import Survey, survey
from conformance._runner.settings import Settings
from conformance._sources.catalog.selection import Selection, select
from conformance._sources.rewrites import record


def rewrite_coverage(options: Namespace) -> int:
    settings = Settings.here([REFERENCE])
    survived = _survived(options.runs, settings)
    graphs = select(Selection(full=True))
    with terminal.progress("graphs rewritten", len(graphs)) as bar:
        found = survey(graphs, settings, bar)
    _show(found, survived)
    return 0


def _survived(folders: Sequence[Path], settings: Settings) -> Counter[str]:
    """In these runs of `fuzz --rewrite`. Without any, in the one that was recorded for this release."""
    if not folders:
        is_recorded = record.release() == settings.environment.packages["pytensor"]
        return Counter({name: one.survived for name, one in record.shipped().items() if is_recorded})
    counts = Counter[str]()
    for folder in folders:
        results = storage.read(folder)
        if not (results.run.search and results.run.search.varied):
            raise UsageError(f"{folder} holds no run of `fuzz --rewrite`")
        if results.environment.source != settings.environment.source:
            raise UsageError(f"the run in {folder} was made on another PyTensor than the one installed")
        counts.update({name: one.survived for name, one in results.run.search.varied.items()})
    return counts


def _show(found: Survey, survived: Counter[str]) -> None:
    from conformance._sources.rewrites.inventory import unable_to_fire

    names = sorted(found.names, key=str.lower)
    # One that does fire here is counted like any other.
    cannot = {name: reason for name, reason in unable_to_fire().items() if name in found.names - found.fired}
    states = {
        name: "fired" if name in found.fired else "cannot fire" if name in cannot else "NOT FIRED"
        for name in names
    }
    rows = [
        [
            name,
            states[name],
            *(str(found.counts[b].get(name, "")) for b in REWRITING_BACKENDS),
            f"{survived[name]:,}",
        ]
        for name in names
    ]
    terminal.table(["Rewrite", "State", *REWRITING_BACKENDS, "Survived"], rows, left=2)
    terminal.say("Under a backend stand the graphs that fire it. A blank: that backend's mode lacks it.")
    terminal.say("Survived: the variations on which `fuzz --rewrite` showed its replacement right.")
    for reason in dict.fromkeys(cannot.values()):
        terminal.say(f"Cannot fire, as {reason}: {', '.join(n for n in names if cannot.get(n) == reason)}.")
    if found.left_out:
        terminal.say(f"Graphs that could not be built or rewritten here: {len(found.left_out)}.", "yellow")
    fired, able = len(found.fired), len(names) - len(cannot)
    terminal.say(
        f"The catalog fires {fired} of the {able} rewrites that can fire ({fired / able:.1%}). "
        f"The modes have {len(names)} in all."
    )
