"""`coverage --rewrites`: each rewrite of the installed PyTensor, fired by the catalog or not."""

from argparse import Namespace

from conformance._data.errors import UsageError
from conformance._data.status import REFERENCE
from conformance._reports import terminal
from conformance._runner.rewrite_survey import BACKENDS, Survey, survey
from conformance._runner.settings import Settings
from conformance._sources.catalog.selection import Selection, select


def rewrite_coverage(options: Namespace) -> int:
    if options.runs:
        raise UsageError("--rewrites rewrites the catalog itself and reads no run; leave out the folders")
    settings = Settings.here([REFERENCE])
    graphs = select(Selection(full=True))
    with terminal.progress("graphs rewritten", len(graphs)) as bar:
        found = survey(graphs, settings, bar)
    _show(found)
    return 0


def _show(found: Survey) -> None:
    from conformance._sources.rewrites.inventory import unable_to_fire

    names = sorted(found.names, key=str.lower)
    # One that does fire here is counted like any other.
    cannot = {name: reason for name, reason in unable_to_fire().items() if name in found.names - found.fired}
    states = {
        name: "fired" if name in found.fired else "cannot fire" if name in cannot else "NOT FIRED"
        for name in names
    }
    rows = [[name, states[name], *(str(found.counts[b].get(name, "")) for b in BACKENDS)] for name in names]
    terminal.table(["Rewrite", "State", *BACKENDS], rows, left=2)
    terminal.say("A number counts the graphs that fire it. A blank: that backend's mode lacks it.")
    for reason in dict.fromkeys(cannot.values()):
        terminal.say(f"Cannot fire, as {reason}: {', '.join(n for n in names if cannot.get(n) == reason)}.")
    if found.left_out:
        terminal.say(f"Graphs that could not be built or rewritten here: {len(found.left_out)}.", "yellow")
    fired, able = len(found.fired), len(names) - len(cannot)
    terminal.say(
        f"The catalog fires {fired} of the {able} rewrites that can fire ({fired / able:.1%}). "
        f"The modes have {len(names)} in all."
    )
