"""Summaries for a pull request or a CI job."""

import re
from collections.abc import Iterable, Sequence

from conformance._model.results import Results
from conformance._reports.columns import STANDINGS, columns_of, missing_shards
from conformance._reports.comparison import Comparison
from conformance._reports.explanation import headline, run_warnings

# A comment on a pull request holds 65,536 characters.
ROWS_PER_TABLE = 25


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
    new = [(column, row) for column in columns for row in column.rows.values() if row.is_new]
    warnings = dict.fromkeys([*missing_shards(runs), *(line for run in runs for line in run_warnings(run))])
    parts = [
        f"## PyTensor conformance: {len(new)} new",
        *(f"> {code(line)}" for line in warnings),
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
    parts = [f"## PyTensor conformance: {comparison.title}", *(f"> {code(w)}" for w in comparison.warnings)]
    if comparison.versions:
        parts.append(table(["differs", "old", "new"], ([*map(code, row)] for row in comparison.versions)))
    for kind, found in comparison.changes.items():
        rows = ([code(c.case), code(c.backend), code(c.before[:70]), code(c.after)] for c in found)
        parts += [f"### {kind} ({len(found)})", table(["graph", "backend", "old", "new"], rows)]
    return "\n\n".join(parts) + "\n"


def issue_text(row_title: str, versions: str, message: str, expected: str, got: str, script: str) -> str:
    """An upstream bug report, ready to paste."""
    sections = [("What happens", message), ("Expected", expected), ("Got", got), ("Versions", versions)]
    blocks = [f"### {title}\n\n{_block(text, 'text')}" for title, text in sections if text]
    return (
        "\n\n".join([f"## {code(row_title)}", f"### Reproducer\n\n{_block(script, 'python')}", *blocks])
        + "\n"
    )


def _block(text: str, language: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"
