"""`causes`, and `run --cause`."""

from argparse import Namespace
from collections.abc import Mapping
from difflib import get_close_matches

from packaging.specifiers import SpecifierSet

from conformance._data.causes import Cause, Fix, Shown
from conformance._data.errors import UsageError
from conformance._data.files import write_whole
from conformance._data.locations import LEDGER
from conformance._execution.adapters.registry import STANDARD, why_absent
from conformance._ledger import scripts
from conformance._ledger.format import Entry, WholeLedger, read_all
from conformance._reports import cause_list, html, terminal
from conformance._reports.bug_report import bug_report, checklist
from conformance._reports.regression_test import regression_test

# Of the graphs that meet the code of a cause, how many run to verify its fix.
_NEAR = 32
_PROJECTS = ("PyTensor", "PyMC", "JAX", "MLX", "Numba", "PyTorch")


def causes(options: Namespace) -> int:
    ledger = _ledger(options)
    if options.id:
        return _print_one(ledger, options)
    if options.test:
        raise UsageError("--test prints the test of one cause: give its ID")
    listed = _narrowed(ledger, options)
    fixed = {entry.id: on for entry in ledger.known if entry.id in listed and (on := entry.fixed_on)}
    listed = {name: cause for name, cause in listed.items() if name not in fixed}
    for text, style in cause_list.listing(listed, ledger.fix, fixed, options.verbose):
        terminal.say(text, style)
    if options.out:
        shown = scripts.recorded()
        texts = {
            e.id: _texts(e, ledger, shown) for e in ledger.known if e.id in listed and ledger.script_of(e)
        }
        texts |= {fix.id: {"checklist": _checklist(fix, ledger, shown)} for fix in ledger.fix}
        write_whole(options.out / "causes.html", html.causes_page(listed, ledger.fix, texts).encode())
        terminal.say(f"Page: {options.out / 'causes.html'}")
    return 0


def _print_one(ledger: WholeLedger, options: Namespace) -> int:
    if options.backend or options.project or options.own:
        raise UsageError(
            "-b, --own and --project narrow the list of causes: leave them out, or leave out the ID"
        )
    entries, fix = (
        _entries(ledger, options.id),
        next((one for one in ledger.fix if one.id == options.id), None),
    )
    if options.test:
        text = "\n\n".join(regression_test(e.id, e.as_cause(), _script(e, ledger)) for e in entries)
    else:
        text = _checklist(fix, ledger, scripts.recorded()) if fix else _bug_report(entries[0], ledger)
    if options.out:
        name = f"test_{options.id.replace('-', '_')}.py" if options.test else f"{options.id}.md"
        write_whole(options.out / name, text.encode())
    print(text, end="")
    return 0


def _narrowed(ledger: WholeLedger, options: Namespace) -> dict[str, Cause]:
    listed = {
        entry.id: entry.as_cause() for entry in ledger.known if not (options.own and entry.every_backend)
    }
    names = list(dict.fromkeys([*STANDARD, *(name for entry in ledger.known for name in entry.backends)]))
    if unknown := set(options.backend) - {*names, "all"}:
        raise UsageError(f"unknown backend {min(unknown)!r}; the known ones are {', '.join(names)}")
    if options.backend and "all" not in options.backend:
        listed = {name: cause for name, cause in listed.items() if any(map(cause.strikes, options.backend))}
    if options.project:
        named = [*_PROJECTS, *(entry.as_cause().project for entry in ledger.known)]
        projects = {name.lower(): name for name in named}
        if (project := projects.get(options.project.lower())) is None:
            raise UsageError(
                f"no cause is {options.project}'s; the projects are {', '.join(sorted(projects.values()))}"
            )
        listed = {name: cause for name, cause in listed.items() if cause.project == project}
    return listed


def verify(options: Namespace) -> int:
    from conformance._fronts.cli import run
    from conformance._fronts.cli.session import Session
    from conformance._ledger.matching import Ledger
    from conformance._ledger.verifying import verification
    from conformance._sources.catalog.order import graphs_meeting
    from conformance._sources.catalog.selection import Selection, select

    if options.keyword or options.op or options.id or options.shard:
        raise UsageError("--cause chooses the graphs itself: leave out -k, --op, --id and --shard")
    ledger = _ledger(options)
    entries = [*{entry.id: entry for name in options.cause for entry in _entries(ledger, name)}.values()]
    chosen = [name for entry in entries for name in _backends_to_verify(entry, options.backend)]
    options.backend = list(dict.fromkeys(chosen))
    covered = {graph for entry in entries for name in chosen for graph in entry.covered(name)}
    # A fix may well break another variant of the same case, or another graph that meets the same code.
    cases = {graph.partition("[")[0] for graph in covered}
    near = {name for entry in entries for name in graphs_meeting(map(_index_key, entry.where))[:_NEAR]}
    catalog = select(Selection(options.paths, full=True, distributions=True))
    options.id = sorted(covered | {g.id for g in catalog if g.id in near or g.id.partition("[")[0] in cases})

    def judge(current: Session) -> None:
        whole = Ledger(current.settings.environment, options.known, not options.no_known, anywhere=True)
        rows = current.recorder.rows.values()
        current.recorder.describe(verifications=[verification(entry, whole, rows) for entry in entries])

    return run.run(options, afterwards=judge)


def _index_key(place: str) -> str:
    return place.removeprefix("pytensor/")


def _backends_to_verify(entry: Entry, asked: list[str]) -> list[str]:
    theirs = [name for name in entry.backends if entry.covered(name)]
    if not theirs:
        raise UsageError(f"{entry.id} lists no graph under `covers`, so there is nothing to run")
    wanted = [name for name in theirs if not asked or name in asked or "all" in asked]
    if not wanted:
        raise UsageError(f"{entry.id} shows on {', '.join(theirs)}, not on {', '.join(asked)}")
    # A backend that was asked for by name is refused later, if it is absent.
    if installed := [name for name in wanted if name in asked or not why_absent(name)]:
        return installed
    raise UsageError(str(why_absent(wanted[0])))


def _script(entry: Entry, ledger: WholeLedger) -> str:
    script = ledger.script_of(entry)
    if script is None:
        folder = ledger.homes[entry.id].parent / "reproducers"
        raise UsageError(f"{entry.id} has no script: save one as {folder / entry.id}.py")
    return script.read_text(encoding="utf-8-sig")


def _texts(entry: Entry, ledger: WholeLedger, recorded: Mapping[str, Shown]) -> dict[str, str]:
    """For a page, which runs no script."""
    cause, source = entry.as_cause(), _script(entry, ledger)
    shown = recorded.get(entry.id) if ledger.homes[entry.id].is_relative_to(LEDGER) else None
    return {
        "report": bug_report(cause, source, _releases_showing(entry, ledger), shown),
        "test": regression_test(entry.id, cause, source),
    }


def _checklist(fix: Fix, ledger: WholeLedger, recorded: Mapping[str, Shown]) -> str:
    entries = [entry for entry in _entries(ledger, fix.id) if not entry.fixed_on]
    sources = {entry.id: _script(entry, ledger) for entry in entries if ledger.script_of(entry)}
    versions = dict.fromkeys(line for name in sources if name in recorded for line in recorded[name].versions)
    return checklist(fix, {entry.id: entry.as_cause() for entry in entries}, sources, [*versions])


def _releases_showing(entry: Entry, ledger: WholeLedger) -> list[str]:
    """Only a range says that the script was tried on these releases, and a user's own entries were not."""
    was_tried = ledger.homes[entry.id].is_relative_to(LEDGER) and entry.pytensor and not entry.needs
    return list(SpecifierSet(entry.pytensor).filter(ledger.tried)) if was_tried else []


def _bug_report(entry: Entry, ledger: WholeLedger) -> str:
    from conformance._runner import environment

    source = _script(entry, ledger)
    if all(map(why_absent, entry.backends)):
        raise UsageError(str(why_absent(entry.backends[0])))
    environment.require_pytensor()
    if entry.needs and not environment.is_at_hand(entry.needs):
        raise UsageError(f"the script of {entry.id} needs {entry.needs}, which is not installed")
    here = environment.current(*entry.backends)
    ending, installed = scripts.run_script(source), f"PyTensor {here.packages['pytensor']}"
    if (shown := ending.shows(entry)) == "passes":
        raise UsageError(
            f"the script of {entry.id} passes on {installed}, so there is nothing to report; "
            f"`run --cause {entry.id}` tells whether it is fixed"
        )
    if shown == "other_failure":
        raise UsageError(
            f"on {installed} the script of {entry.id} fails for another reason: it {ending.summary}"
        )
    return bug_report(
        entry.as_cause(), source, _releases_showing(entry, ledger), scripts.shown_by(ending, entry, here)
    )


def _ledger(options: Namespace) -> WholeLedger:
    return read_all([*([] if options.no_known else [LEDGER]), *options.known])


def _entries(ledger: WholeLedger, name: str) -> list[Entry]:
    """That of a cause, or those of a fix."""
    named = {fix.id: [entry for entry in ledger.known if entry.id in fix.causes] for fix in ledger.fix}
    named |= {entry.id: [entry] for entry in ledger.known}
    if name not in named:
        close = get_close_matches(name, named, n=1) or [other for other in named if name in other]
        hint = f"try {close[0]}" if close else "`causes` lists them"
        raise UsageError(f"no known cause has the id {name}; {hint}")
    return named[name]
