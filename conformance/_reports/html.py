"""The report as one file that opens offline."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import msgspec
from markupsafe import Markup

from conformance._model.files import write_whole
from conformance._model.results import Results, Row
from conformance._reports import causes as cause_views
from conformance._reports import coverage, markdown, trust
from conformance._reports.columns import STANDINGS, Column, columns_of, missing_shards
from conformance._reports.comparison import REGRESSIONS, Comparison
from conformance._reports.explanation import headline, run_warnings

_TEMPLATES = Path(__file__).with_name("templates")


@cache
def templates() -> jinja2.Environment:
    loader = jinja2.FileSystemLoader(_TEMPLATES)
    environment = jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.globals["cause_views"] = cause_views
    return environment


def write(runs: Sequence[Results], folder: Path) -> None:
    write_whole(folder / "index.html", page(runs).encode())


def page(runs: Sequence[Results]) -> str:
    columns = columns_of(runs)
    graphs: dict[str, dict[str, Any]] = {}
    for n, column in enumerate(columns):
        for row in column.rows.values():
            if row.case not in graphs:
                graphs[row.case] = {
                    "id": row.case,
                    "family": row.family,
                    "ops": [],
                    "cells": [None] * len(columns),
                }
            graphs[row.case]["ops"] = row.ops or graphs[row.case]["ops"]
            graphs[row.case]["cells"][n] = _cell(row, column)
    installed = {op for run in runs for op in run.run.installed_ops}
    data = {
        "columns": [column.title for column in columns],
        "graphs": sorted(graphs.values(), key=lambda graph: (graph["family"], graph["id"])),
        "causes": {name: cause for run in runs for name, cause in run.causes.items()},
        "coverage": coverage.table(columns, installed),
    }
    warnings = [*missing_shards(runs), *(line for run in runs for line in run_warnings(run))]
    return (
        templates()
        .get_template("report.html")
        .render(
            runs=runs,
            columns=columns,
            causes=data["causes"],
            standings=STANDINGS,
            graph_count=len(graphs),
            new=sum(column.counts["new"] for column in columns),
            known=sum(column.counts["known"] for column in columns),
            sound=not missing_shards(runs)
            and not any(run.exit_status or run.own_graph_diverges for run in runs),
            trust=[line for run in runs for line in trust.lines(run.results, run.causes)],
            wrong_program=any(run.own_graph_diverges for run in runs),
            warnings=list(dict.fromkeys(warnings)),
            absent=sorted({name for run in runs for name in run.run.absent} - {c.backend for c in columns}),
            # With no "<" in it, no text can close the script element.
            data=Markup(msgspec.json.encode(data).decode().replace("<", "\\u003c")),
        )
    )


def changes(comparison: Comparison) -> str:
    return templates().get_template("compare.html").render(comparison=comparison, regressions=REGRESSIONS)


def _cell(row: Row, column: Column) -> dict[str, Any]:
    cell: dict[str, Any] = {"status": row.status, "standing": row.standing, "samples": row.samples}
    optional = ("message", "notes", "undecided", "findings", "graph", "inputs", "rerun", "rewrite", "source")
    cell |= {name: value for name in optional if (value := getattr(row, name))}
    if row.is_new or row.diverges:
        cell["headline"] = headline(row)
        cell["causes"] = sorted({finding.known for finding in row.findings if finding.known})
    if row.is_new:
        finding = row.leading_finding
        # New rows have no ledger entry to group them; the same symptom on the same Ops stands in for one.
        what = (finding and finding.signature) or ", ".join(row.subject or row.ops[:4])
        lost = "lost support" if row.lost_support else "lost evidence"
        symptom = f"{row.backend}: {finding.status if finding and not finding.known else lost}"
        cell["group"] = row.group or (f"{symptom} in {what}" if what else symptom)
    if row.reproducer_source and (finding := row.leading_finding):
        cell["reproducer"] = row.reproducer_source
        cell["issue"] = markdown.issue_text(
            f"{row.backend}: {finding.status} in {finding.signature or ', '.join(row.ops[:4])}",
            f"{column.versions}\n{column.platform} {column.device}",
            finding.message + (f"\nTurning off the rewrite {row.rewrite} cures it." if row.rewrite else ""),
            finding.expected or "",
            finding.got or "",
            row.reproducer_source,
        )
    return cell
