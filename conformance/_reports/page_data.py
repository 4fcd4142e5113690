"""Rows as the scripts of a page read them. What is empty is left out, since a page holds many thousands."""

from collections.abc import Mapping, Sequence
from typing import Any

from conformance._data.causes import Cause
from conformance._data.finding import Finding
from conformance._data.results import Results
from conformance._data.row import Row
from conformance._reports import coverage, distributions, markdown
from conformance._reports.columns import Column
from conformance._reports.comparison import ONLY_NEW, ONLY_OLD, REGRESSIONS, Comparison, Side, fresh_findings
from conformance._reports.explanation import headline, symptom_of

Json = dict[str, Any]

_LONGEST_LINE = 240
_OF_ROW = (
    *(
        "status",
        "standing",
        "message",
        "judges",
        "undecided",
        "lost_evidence",
        "notes",
        "mistake",
        "unrepeated",
    ),
    *("variables", "graph", "inputs", "rerun", "rewrite", "source"),
    *("reproducer_source", "reproducer_output", "case_source"),
)
_OF_FINDING = (
    *("sample", "status", "message", "known", "resembles"),
    *("expected", "got", "worst", "judge", "elements", "histogram"),
)


def of_report(runs: Sequence[Results], columns: list[Column], causes: Mapping[str, Cause]) -> Json:
    return {
        "columns": [{"title": column.title, "backend": column.backend} for column in columns],
        "graphs": _graphs(columns, causes),
        "causes": causes,
        "coverage": _coverage(runs, columns),
        "distributions": _distributions(distributions.shown_among(columns), causes),
    }


def of_comparison(comparison: Comparison) -> Json:
    def side(found: Side | None, told: str, first: Sequence[Finding] = ()) -> Json:
        if found is None:
            return {"told": told}
        cell = _cell(found.row, found.column, comparison.causes, first)
        told = told if len(told) <= _LONGEST_LINE else f"{told[:_LONGEST_LINE]}..."
        return cell | {"told": told, "versions": found.column.versions, "ops": found.row.ops}

    return {
        "causes": comparison.causes,
        "kinds": [
            {"name": kind, "regression": kind in REGRESSIONS, "folded": kind in (ONLY_OLD, ONLY_NEW)}
            for kind in comparison.changes
        ],
        "changes": [
            {
                "kind": kind,
                "id": c.case,
                "where": c.backend,
                "backend": next(found.row.backend for found in (c.new, c.old) if found),
                "old": side(c.old, c.before),
                "new": side(c.new, c.after, fresh_findings(c.old.row, c.new.row) if c.old and c.new else ()),
            }
            for kind, changes in comparison.changes.items()
            for c in changes
        ],
    }


def _graphs(columns: list[Column], causes: Mapping[str, Cause]) -> list[Json]:
    graphs: dict[str, Json] = {}
    for n, column in enumerate(columns):
        for row in column.rows.values():
            if row.case not in graphs:
                graphs[row.case] = {"id": row.case, "family": row.family, "cells": [None] * len(columns)}
            graph, cell = graphs[row.case], _cell(row, column, causes)
            graph["cells"][n] = cell
            graph |= {"distribution": row.topic.distribution} if row.topic else {}
            graph["ops"] = row.ops or graph.get("ops", [])
            graph["subject"] = row.counts_for or graph.get("subject", [])
            # The backends share one text, unless another release builds another graph.
            if row.graph and graph.setdefault("graph", row.graph) == row.graph:
                del cell["graph"]
    return sorted(graphs.values(), key=lambda graph: (graph["family"], graph["id"]))


def _distributions(columns: list[Column], causes: Mapping[str, Cause]) -> Json:
    lines = distributions.table(columns, causes)
    return {"titles": [c.title for c in columns], "lines": lines, "meanings": distributions.states_in(lines)}


def _coverage(runs: Sequence[Results], columns: list[Column]) -> Json:
    listed = {op for run in runs for op in run.run.installed_ops}
    installed = listed or {op for run in runs for op in run.run.all_ops}
    # Short of the whole catalog, an Op that was not run may have a case; and a user's own Ops are shown.
    states = coverage.table(columns, listed, () if listed else installed)
    return {
        "extent": coverage.extent(states, installed),
        "meanings": coverage.STATES,
        "declined": [*map(coverage.declined_in, columns)],
        "without_graphs": (coverage.NOT_RUN, coverage.NO_CASE),
        "ops": sorted(states.items(), key=lambda line: not coverage.was_run(line[1])),
    }


def _cell(row: Row, column: Column, causes: Mapping[str, Cause], first: Sequence[Finding] = ()) -> Json:
    """`first` are the findings to show before all others."""
    cell = _filled(row, _OF_ROW)
    if row.is_new or row.diverges:
        leading = row.leading_finding
        findings = sorted(row.findings, key=lambda f: (f not in first, bool(f.known), f is not leading))
        cell["findings"] = [_filled(finding, _OF_FINDING) for finding in findings]
        cell["headline"] = headline(row)
        cell["causes"] = sorted({finding.known for finding in row.findings if finding.known})
    if row.is_new:
        cell["group"] = symptom_of(row)
    if row.reproducer_source and row.findings:
        cell["issue"] = markdown.issue_text(row, column, causes)
    return cell


def _filled(struct: Row | Finding, names: Sequence[str]) -> Json:
    return {name: value for name in names if (value := getattr(struct, name))}
