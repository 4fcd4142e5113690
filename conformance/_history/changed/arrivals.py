"""Tells of verdicts while the two sides still run, since one slow graph can hold up the end of a round."""

import math
import time

from conformance._data.row import Row
from conformance._data.wording import counted
from conformance._reports import terminal
from conformance._reports.comparison import regression

_SHOWN = 10
_SECONDS_BETWEEN_COUNTS = 30


class Arrivals:
    def __init__(self) -> None:
        self.old, self.new = dict[tuple[str, str], Row](), dict[tuple[str, str], Row]()
        self.compared = self.regressions = 0
        self._counted_at = -math.inf

    def add(self, row: Row, with_edit: bool) -> None:
        key = row.case, row.backend
        (self.new if with_edit else self.old)[key] = row
        if key not in self.old or key not in self.new:
            return
        self.compared += 1
        if change := regression(self.old[key], self.new[key], waiving=True):
            self.regressions += 1
            if self.regressions <= _SHOWN:
                terminal.status(f"Regression: {terminal.change_line(change).strip()}")
        self.show_count_if_due()

    def show_count_if_due(self, *sentences: str) -> None:
        if time.monotonic() - self._counted_at >= _SECONDS_BETWEEN_COUNTS:
            self.show_count(*sentences)

    def show_count(self, *sentences: str) -> None:
        self._counted_at = time.monotonic()
        count = f"So far {counted(self.regressions, 'regression')} in {counted(self.compared, 'row')}."
        terminal.status(" ".join([count, *sentences]))

    def suspects(self) -> dict[str, list[str]]:
        """By graph: the backends that do not simply pass with the edit, and have no row from before it."""
        found: dict[str, list[str]] = {}
        for key, row in self.new.items():
            if key not in self.old and (row.status != "pass" or row.undecided):
                found.setdefault(row.case, []).append(row.backend)
        return found
