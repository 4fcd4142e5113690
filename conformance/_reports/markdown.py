"""Summaries for a pull request or a CI job."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from conformance._data.causes import Cause
from conformance._data.results import Results
from conformance._data.row import Row
from conformance._data.turns import in_turns
from conformance._reports.columns import STANDINGS, Column, columns_of
from conformance._reports.comparison import Comparison
from conformance._reports.explanation import explain, headline, warnings_of

# A comment on a pull request holds 65,536 characters.
ROWS_PER_TABLE, _LONGEST_FAILURE = 25, 8000


def code(text: str) -> str:
    """Text from a case or an exception, unable to break out of its table cell or mention anyone."""
    line = " ".join(text.split())[:140].replace("\\", "\N{SET MINUS}").replace("|", "\\|")
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"{fence} {line} {fence}" if line else ""


def table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    body = list(rows)
    lines = [
        f"| {' | '.join(cells)} |" for cells in (headers, ["---"] * len(headers), *body[:ROWS_PER_TABLE])
    ]
    more = (
        f"\n\n... and {len(body) - ROWS_PER_TABLE} more in the HTML report." if body[ROWS_PER_TABLE:] else ""
    )
    return "\n".join(lines) + more


def summary(runs: Sequence[Results]) -> str:
    columns = columns_of(runs)
    # In turns, so that a table which is cut short still shows every backend.
    new = in_turns([(c, row) for row in c.rows.values() if row.is_new] for c in columns)
    parts = [
        f"## PyTensor conformance: {len(new)} new",
        *(f"> {code(line)}" for line in warnings_of(runs)),
        table(
            ["backend", "versions", *(standing.replace("_", " ") for standing in STANDINGS), "agrees"],
            (
                [code(c.title), code(c.versions), *(str(c.counts[s]) for s in STANDINGS), c.score]
                for c in columns
            ),
        ),
    ]
    if new:
        rows = ([code(row.case), code(column.title), code(headline(row))] for column, row in new)
        parts.append(table(["graph", "backend", "what happens"], rows))
    return "\n\n".join(parts) + "\n"


def changes(comparison: Comparison) -> str:
    parts = [
        f"## PyTensor conformance: {comparison.title}",
        *(_failure(row) if (row := comparison.first_failure) else ()),
        *(f"> {code(w)}" for w in (*comparison.not_run, *comparison.warnings)),
    ]
    if comparison.versions:
        parts.append(table(["differs", "old", "new"], ([*map(code, row)] for row in comparison.versions)))
    for kind, found in comparison.changes.items():
        rows = ([code(c.case), code(c.backend), code(c.before[:70]), code(c.after)] for c in found)
        parts += [f"### {kind} ({len(found)})", table(["graph", "backend", "old", "new"], rows)]
    return "\n\n".join(parts) + "\n"


def _failure(row: Row) -> Iterator[str]:
    yield block(explain(row)[:_LONGEST_FAILURE], "text")
    if (script := row.reproducer_source) and len(script) < _LONGEST_FAILURE:
        yield f"<details><summary>Reproducer</summary>\n\n{block(script, 'python')}\n\n</details>"


def issue_text(row: Row, column: Column, causes: Mapping[str, Cause]) -> str:
    """An upstream bug report, ready to paste. Every number in it is one that its script gives."""
    finding = row.reproduced or row.leading_finding
    assert finding is not None and row.reproducer_source is not None
    happens = [
        # The script draws for itself, and so comes to other numbers than the run did.
        row.reproduced and not finding.histogram and finding.message,
        finding.known in causes and causes[finding.known or ""].cause,
        row.rewrite and f"Turning off the rewrite {row.rewrite} cures it.",
    ]
    sections = [
        ("Reproducer", row.reproducer_source, "python"),
        ("It ends with", row.reproducer_output, "text"),
        ("What happens", "\n".join(line for line in happens if line), "text"),
        ("Versions", f"{column.versions}\n{column.platform} {column.device}", "text"),
    ]
    title = f"{row.backend}: {finding.status} in {finding.signature or ', '.join(row.ops[:4])}"
    blocks = [f"### {heading}\n\n{block(text, language)}" for heading, text, language in sections if text]
    return "\n\n".join([f"## {code(title)}", *blocks]) + "\n"


def block(text: str, language: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"
