"""A row, and the state of a run, in plain text."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from textwrap import indent, shorten

from conformance._data.results import Results
from conformance._data.row import Row
from conformance._reports.columns import missing_shards

_LONGEST_HEADLINE = 300
_VERIFIED = {"fixed": "is fixed", "not_fixed": "is not fixed", "undecided": "is not shown to be fixed"}


def headline(row: Row) -> str:
    if row.lost_support:
        return f"no longer supported: {row.message}"
    finding = row.leading_finding
    if row.lost_evidence and (finding is None or finding.known):
        return f"no longer decided: {next(iter(row.lost_evidence.values()))}"
    return f"{finding.status}: {finding.message}" if finding else f"{row.status}: {row.message}"


def symptom_of(row: Row) -> str:
    """New rows have no ledger entry to group them; the same symptom on the same Ops stands in for one."""
    finding = row.leading_finding
    what = (finding and finding.signature) or ", ".join(row.subject or row.ops[:4])
    lost = "lost support" if row.lost_support else "lost evidence" if row.lost_evidence else row.status
    symptom = f"{row.backend}: {finding.status if finding and not finding.known else lost}"
    return row.group or (f"{symptom} in {what}" if what else symptom)


def briefly(rows: Sequence[Row]) -> str:
    """Of new rows with one symptom. The one with a reproducer speaks for all."""
    row = min(rows, key=lambda one: not one.reproducer)
    backends = ", ".join(dict.fromkeys(one.backend for one in rows))
    more = f", and {len(rows) - 1} more like it (in all: {backends})" * (len(rows) > 1)
    finding = row.leading_finding
    facts = {"guilty rewrite": row.rewrite, "reproducer": row.reproducer, "run again": row.rerun}
    return "\n  ".join(
        [
            f"{row.case} on {row.backend}{more}",
            shorten(headline(row), _LONGEST_HEADLINE) + (f" (on {finding.sample})" if finding else ""),
            *(f"{title}: {text}" for title, text in facts.items() if text),
        ]
    )


def explain(row: Row) -> str:
    lines = [f"{row.case} on {row.backend}", indent(headline(row), "  ")]

    def add(title: str, text: str | None) -> None:
        if text:
            lines.append(f"  {title}:" + (f"\n{indent(text, '    ')}" if "\n" in text else f" {text}"))

    samples = defaultdict(list)
    for finding in row.findings:
        samples[finding.status + (" (known)" if finding.known else "")].append(finding.sample)
    add("samples", "; ".join(f"{status} on {', '.join(dict.fromkeys(s))}" for status, s in samples.items()))
    add("decided on the pinned versions, and not now", ", ".join(row.lost_evidence))
    if resembled := sorted({finding.resembles for finding in row.findings if finding.resembles}):
        add("resembles", f"{', '.join(resembled)}, but that cause does not account for this answer")
    add("graph", _head(row.graph or "", 20))
    if first := row.leading_finding:
        for name, value in list(row.inputs.get(first.sample, {}).items())[:8]:
            add(f"{name} ({first.sample})", value)
        add(f"expected, by {first.judge}" if first.judge else "expected", first.expected)
        add("got", first.got)
        add("worst element", first.worst)
    for note in row.notes:
        add("note", note)
    add("guilty rewrite", row.rewrite)
    add("reproducer", row.reproducer)
    add("run again", row.rerun)
    return "\n".join(lines)


def warnings_of(runs: Sequence[Results]) -> list[str]:
    """Of runs that are shown together. One may hold the graphs that another could not run."""
    own = (line for run in runs for line in run_warnings(run))
    return list(dict.fromkeys([*missing_shards(runs), *not_run(runs), *own]))


def not_run(runs: Sequence[Results]) -> list[str]:
    ran = {row.case for run in runs for row in run.results if row.status != "not_run"}
    reasons = {row.case: row.message for run in runs for row in run.results if row.case not in ran}
    return [
        f"{count} graph{' was' if count == 1 else 's were'} not run: {reason}."
        for reason, count in Counter(reasons.values()).items()
    ]


def run_warnings(results: Results) -> list[str]:
    """What a reader must know about the run as a whole."""
    lines = []
    if not results.run.complete:
        planned = f" of {results.run.planned}" if results.run.planned else ""
        lines.append(f"Incomplete: the run stopped after {len(results.results)}{planned} rows.")
    elif results.compared_nothing:
        lines.append("Nothing was compared: no row passed or diverged.")
    for entry in results.stale:
        if entry.fails:
            lines.append(
                f"Stale ledger entry {entry.id}: {entry.backend} no longer shows it. If it is fixed, record "
                "that with `update`, so that its return is a regression."
            )
        else:
            lines.append(f"Fixed on these versions: {entry.id} ({entry.backend}).")
    lines += [f"Mistake in a case: {mistake}" for mistake in results.mistakes]
    lines += [f"Not checked: {gap}" for gap in results.run.unchecked]
    lines += [
        f"{row.case} on {row.backend} had a crash or a hang that did not recur on a replay: {death}"
        for row in results.results
        for death in row.unrepeated
    ]
    if settings := results.environment.settings:
        lines.append(
            f"PyTensor's settings: {', '.join(f'{name}={value}' for name, value in settings.items())}"
        )
    verified = [f"{v.id} {_VERIFIED[v.outcome]}: {v.reason}" for v in results.run.verifications]
    return lines + results.run.notes + verified


def printable(text: str) -> str:
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)


def _head(text: str, count: int) -> str:
    lines = text.splitlines()
    return "\n".join([*lines[:count], "... (the rest is in the report)"] if len(lines) > count else lines)
