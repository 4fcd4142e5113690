"""`causes`, and `run --cause`."""

from argparse import Namespace
from difflib import get_close_matches

from packaging.specifiers import SpecifierSet

from conformance._ledger.format import Entry, WholeLedger, read_all
from conformance._model.errors import UsageError
from conformance._model.files import write_whole
from conformance._model.locations import LEDGER
from conformance._reports import causes as reports
from conformance._reports import html, terminal
from conformance._targets.registry import STANDARD, why_absent


def causes(options: Namespace) -> int:
    ledger = _ledger(options)
    if options.id:
        if options.backend:
            raise UsageError("-b narrows the list of causes: leave it out, or leave out the ID")
        report = _bug_report(_entry(ledger, options.id), ledger)
        if options.out:
            write_whole(options.out / f"{options.id}.md", report.encode())
        print(report, end="")
        return 0
    listed = {entry.id: entry.as_cause() for entry in ledger.known}
    names = list(dict.fromkeys([*STANDARD, *(name for entry in ledger.known for name in entry.backends)]))
    if unknown := set(options.backend) - {*names, "all"}:
        raise UsageError(f"unknown backend {min(unknown)!r}; the known ones are {', '.join(names)}")
    if options.backend and "all" not in options.backend:
        listed = {name: cause for name, cause in listed.items() if any(map(cause.strikes, options.backend))}
    for text, style in reports.listing(listed):
        terminal.say(text, style)
    if options.out:
        page = html.templates().get_template("causes_page.html").render(causes=listed)
        write_whole(options.out / "causes.html", page.encode())
        terminal.say(f"Page: {options.out / 'causes.html'}")
    return 0


def verify(options: Namespace) -> int:
    from conformance._cli import run
    from conformance._cli.session import Session
    from conformance._ledger.matching import Ledger
    from conformance._ledger.verifying import verification

    if options.keyword or options.op or options.id or options.shard:
        raise UsageError("--cause chooses the graphs itself: leave out -k, --op, --id and --shard")
    ledger = _ledger(options)
    entries = [_entry(ledger, name) for name in dict.fromkeys(options.cause)]
    chosen = [name for entry in entries for name in _backends_to_verify(entry, options.backend)]
    options.backend = list(dict.fromkeys(chosen))
    options.id = sorted({graph for entry in entries for name in chosen for graph in entry.covered(name)})

    def judge(current: Session) -> None:
        whole = Ledger(current.settings.environment, options.known, not options.no_known, anywhere=True)
        rows = current.recorder.rows.values()
        current.recorder.describe(verifications=[verification(entry, whole, rows) for entry in entries])

    return run.run(options, afterwards=judge)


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


def _bug_report(entry: Entry, ledger: WholeLedger) -> str:
    from conformance._ledger.scripts import run_script
    from conformance._runner import environment

    script = ledger.script_of(entry)
    if script is None:
        folder = ledger.homes[entry.id].parent / "reproducers"
        raise UsageError(f"{entry.id} has no script: save one as {folder / entry.id}.py")
    if all(map(why_absent, entry.backends)):
        raise UsageError(str(why_absent(entry.backends[0])))
    environment.require_pytensor()
    if entry.needs and not environment.is_at_hand(entry.needs):
        raise UsageError(f"the script of {entry.id} needs {entry.needs}, which is not installed")
    here, source = environment.current(*entry.backends), script.read_text(encoding="utf-8-sig")
    ending, installed = run_script(source), f"PyTensor {here.packages['pytensor']}"
    if (shown := ending.shows(entry)) == "passes":
        raise UsageError(
            f"the script of {entry.id} passes on {installed}, so there is nothing to report; "
            f"`run --cause {entry.id}` tells whether it is fixed"
        )
    if shown == "other_failure":
        raise UsageError(
            f"on {installed} the script of {entry.id} fails for another reason: it {ending.summary}"
        )
    # Only a range says that the script was tried on these releases, and a user's own entries were not.
    tried = ledger.tried if script.is_relative_to(LEDGER) and entry.pytensor and not entry.needs else []
    fails_on = list(SpecifierSet(entry.pytensor).filter(tried))
    return reports.bug_report(entry.as_cause(), source, ending.output, ending.how, here, fails_on)


def _ledger(options: Namespace) -> WholeLedger:
    return read_all([*([] if options.no_known else [LEDGER]), *options.known])


def _entry(ledger: WholeLedger, name: str) -> Entry:
    entries = {entry.id: entry for entry in ledger.known}
    if name not in entries:
        close = get_close_matches(name, entries, n=1) or [other for other in entries if name in other]
        hint = f"try {close[0]}" if close else "`causes` lists them"
        raise UsageError(f"no known cause has the id {name}; {hint}")
    return entries[name]
