"""A ledger's folder: the causes that a person writes, and beside them the files that `update` writes."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import tomlkit

from conformance._data.files import write_whole
from conformance._data.generations import GENERATION
from conformance._ledger.expectations import Expectation
from conformance._ledger.format import Support, WholeLedger, files_in, read_file
from conformance._ledger.writing import pin_text, subjects_text

EXPECTED, SUPPORT, _SUBJECTS = "expected", "support", "_subjects.toml"
_HEADING = f"""# Written by `pytensor-conformance update`. Do not edit it by hand.
format = 1
samples = {GENERATION}
"""
_GENERATED_OF_ENTRY = ("seen_on", "gone_on")
_GENERATED_OF_SYMPTOM = ("covers", "answers", "environments")


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._expectations: dict[str, Expectation] = {}
        self.pins: list[Support] = []
        self.subjects: dict[str, list[str]] = {}
        self._files = files_in(path) if path.is_dir() else []
        for part in map(read_file, self._files):
            self.pins += part.support
            self.subjects |= part.subjects
            for entry in part.known:
                self.expectation(entry.id).absorb(entry)

    def expectation(self, cause: str) -> Expectation:
        return self._expectations.setdefault(cause, Expectation(cause))

    def save(self, ledger: WholeLedger) -> list[Path]:
        """Returns the files that changed. A person's files are written last, so nothing can be lost."""
        parts: dict[Path, list[str]] = defaultdict(list)
        for name, expectation in sorted(self._expectations.items()):
            home = ledger.homes[name].name if name in ledger.homes else "others.toml"
            parts[self.path / EXPECTED / home] += filter(None, [expectation.text()])
        for pin in self.pins:
            parts[self.path / SUPPORT / f"{pin.backend.replace('|', '-')}.toml"].append(pin_text(pin))
        if self.subjects:
            parts[self.path / SUPPORT / _SUBJECTS].append(subjects_text(self.subjects))
        texts = {file: "\n".join([_HEADING, *listed]) for file, listed in parts.items() if listed}
        texts |= {file: _by_hand(file) for file in self._files if file not in texts}
        changed = [file for file, text in texts.items() if not file.exists() or text != _text_of(file)]
        for file in changed:
            write_whole(file, texts[file].encode()) if texts[file] else file.unlink()
        return changed


def _text_of(file: Path) -> str:
    return file.read_text(encoding="utf-8-sig")


def _by_hand(file: Path) -> str:
    """Its text with its comments, less all that `update` keeps. Empty if nothing is left."""
    written = _text_of(file)
    document = tomlkit.parse(written)
    before = document.unwrap()
    for key in ("support", "subjects", "samples"):
        document.pop(key, None)
    entries: Any = document.get("known", [])
    for entry in entries:
        for key in _GENERATED_OF_ENTRY + (() if entry.get("cause") else ("cause",)):
            entry.pop(key, None)
        _remove(
            entry, "symptom", [not _strip(symptom, "cause" in entry) for symptom in entry.get("symptom", [])]
        )
    _remove(document, "known", [set(entry) == {"id"} for entry in entries])
    if document.unwrap() == before:
        return written
    text = _with_comments(written, tomlkit.dumps(document)) if set(document) - {"format"} else ""
    return text and re.sub(r"(?m)^([^#\n].*)\n+(?=\[\[known)", r"\1\n\n", text).rstrip() + "\n"


def _with_comments(old: str, new: str) -> str:
    """A comment in a table that has moved stays with its entry."""
    for block in re.split(r"(?m)^(?=id\s*=)", old)[1:]:
        heading = block.partition("\n")[0]
        comments = re.findall(r"(?m)(?:^|[\]}] )\s*(#.*)$", block)
        lost = "".join(f"{comment}\n" for comment in comments if comment not in new)
        new = new.replace(f"{heading}\n", f"{heading}\n{lost}", 1)
    return new


def _strip(symptom: Any, of_cause: bool) -> bool:
    """Whether it still says how to know the cause in any graph."""
    for key in _GENERATED_OF_SYMPTOM:
        symptom.pop(key, None)
    return "reduced" in symptom or (of_cause and "imitation" in symptom)


def _remove(table: Any, key: str, unwanted: list[bool]) -> None:
    for n in reversed([n for n, drop in enumerate(unwanted) if drop]):
        del table[key][n]
    if unwanted and all(unwanted):
        del table[key]
