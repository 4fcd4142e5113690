"""Entries and pins as TOML, with a graph and its samples on one line, so that a diff is easy to read."""

from collections.abc import Iterable
from typing import Any

import tomlkit

from conformance._ledger.format import Support, Symptom

_LONGEST_LINE = 160


def entry_text(header: dict[str, Any], symptoms: Iterable[Symptom]) -> str:
    return _table("[[known]]", header) + "".join(map(_symptom_text, symptoms))


def _symptom_text(symptom: Symptom) -> str:
    keys = ("backends", "status", "message", "max_error", "reduced", "rewrite", "imitation", "environments")
    fields = {key: value for key in keys if (value := getattr(symptom, key))}
    covers = _table("[known.symptom.covers]", symptom.covers) if symptom.covers else ""
    answers = _table("[known.symptom.answers]", symptom.answers) if symptom.answers else ""
    return "\n" + _table("[[known.symptom]]", fields) + covers + answers


def pin_text(pin: Support) -> str:
    keys = (
        "backend",
        "platform",
        "compiler",
        "blas",
        "device",
        "tier",
        "packages",
        "pymc",
        "samples",
        "only",
    )
    fields = {key: value for key in keys if (value := getattr(pin, key)) not in (None, "")}
    unexplained = sorted({*pin.declines}.difference(*pin.declined_for.values()))
    lists = {"declines": unexplained, "reached": pin.reached, "in_python": pin.in_python}
    tables = {
        "declined_for": pin.declined_for or None,
        "undecided": pin.undecided,
        "stabilised": pin.stabilised or None,
    }
    parts = (
        _table(f"[support.{name}]", dict(sorted(t.items()))) for name, t in tables.items() if t is not None
    )
    return "\n".join([_table("[[support]]", fields | {key: v for key, v in lists.items() if v}), *parts])


def subjects_text(subjects: dict[str, list[str]]) -> str:
    return _table("[subjects]", dict(sorted(subjects.items())))


def _table(header: str, fields: dict[str, Any]) -> str:
    table = tomlkit.document()
    for key, value in fields.items():
        if isinstance(value, dict):
            table[key] = tomlkit.inline_table()
            table[key].update(value)
        else:
            table[key] = value
            if isinstance(value, list) and len(str(value)) > _LONGEST_LINE:
                table[key].multiline(True)
    return f"{header}\n{tomlkit.dumps(table)}"
