"""The commands that read stored results, and so work where no backend is installed."""

from argparse import Namespace

from conformance._data.errors import UsageError
from conformance._data.files import write_report, write_whole
from conformance._data.locations import DEFAULT_OUT
from conformance._data.wording import first_few
from conformance._ledger import drafting, updating
from conformance._pymc.display import foreword_of
from conformance._reports import comparison, html, markdown, terminal
from conformance._reports import storage as stored
from conformance._reports.explanation import not_run, warnings_of

_NAMED = 12


def report(options: Namespace) -> int:
    runs = stored.read_all(options.runs)
    html.write(runs, options.out, [*map(foreword_of, runs)])
    write_report(options.out / "summary.md", markdown.summary(runs).encode())
    terminal.scores(runs)
    for line in warnings_of(runs):
        terminal.say(line, "yellow")
    terminal.say(f"Report: {options.out / 'index.html'}")
    return 0


def compare(options: Namespace) -> int:
    compared = comparison.compare(stored.read_all([options.old]), stored.read_all([options.new]))
    if options.out:
        write_report(options.out / "compare.html", html.changes(compared).encode())
        write_report(options.out / "compare.md", markdown.changes(compared).encode())
    if options.markdown:
        print(markdown.changes(compared), end="")
    else:
        terminal.changes(compared)
    return compared.exit_status


def draft(options: Namespace) -> int:
    places = options.runs or [DEFAULT_OUT]
    results = drafting.combined([stored.read(place) for place in places], options.support)
    if not options.support:
        print(drafting.draft(results, options.known), end="")
        return 0
    rows = [row for row in results.results if row.backend == options.support and row.tier]
    if not rows or not results.run.complete or results.run.shard:
        raise UsageError(f"{places[0]} is not a whole run of the catalog on {options.support}")
    for line in not_run([results]):
        terminal.status(f"{line} The pin binds nothing there; to add them, give a run of them too.")
    print(
        drafting.support_text(results, options.support, "full" if results.run.installed_ops else "quick"),
        end="",
    )
    return 0


def update(options: Namespace) -> int:
    if options.into.exists() and not options.into.is_dir():
        raise UsageError(f"{options.into} is a file; --into takes the folder that holds it")
    updated = updating.update(stored.read_all(options.runs), options.into, not options.no_known)
    for what, listed in updated.changes.items():
        terminal.say(f"{what}: {first_few(list(dict.fromkeys(listed)), _NAMED)}")
    files = list(dict.fromkeys(map(str, updated.files)))
    terminal.say(f"Changed {first_few(files, _NAMED)}." if files else f"{options.into} is up to date.")
    if not updated.drafts:
        return 0
    drafts = (options.runs[0] if options.runs[0].is_dir() else options.runs[0].parent) / "drafts.toml"
    write_whole(drafts, "\n".join(text.replace("format = 1\n", "", 1) for text in updated.drafts).encode())
    terminal.say(
        f"\nNot excused, for want of a cause: {first_few(list(updated.without_cause), _NAMED)}", "red"
    )
    terminal.say(
        f"{drafts} groups them as drafts. Give each its cause, put them in {options.into}, and update again."
    )
    return 1
