"""The rows of the two sides as they come. Verdicts are told at once, since a round may be slow."""

import math
import time
from collections import defaultdict
from collections.abc import Iterable

from conformance._data.row import Row
from conformance._data.status import is_uncompiled
from conformance._data.wording import counted
from conformance._reports import terminal
from conformance._reports.comparison import regression

_SHOWN = 10
_SECONDS_BETWEEN_COUNTS = 30
# A graph's id, and a backend.
Key = tuple[str, str]


class Arrivals:
    def __init__(self) -> None:
        self.old, self.new = dict[Key, Row](), dict[Key, Row]()
        self.regressed: list[Key] = []
        # Those that may have regressed, and have yet to run on REF.
        self.doubtful: set[Key] = set()
        self._keys_of = defaultdict[str, set[Key]](set)
        # By graph: the results that a rewrite keeps accurate, on any backend of either side.
        self._stabilised = defaultdict[str, set[str]](set)
        self._counted_at = -math.inf

    def add(self, row: Row, with_edit: bool, is_wanted: bool = True) -> None:
        """The reference runs even where it is not wanted."""
        key = row.case, row.backend
        self._stabilised[row.case].update(row.stabilised)
        if is_wanted:
            (self.new if with_edit else self.old)[key] = row
            self._keys_of[row.case].add(key)
        self._doubt_again(row.case)
        if not is_wanted:
            return
        if (
            key in self.old
            and key in self.new
            and (change := regression(self.old[key], self.new[key], waiving=True))
        ):
            self.regressed.append(key)
            if len(self.regressed) <= _SHOWN:
                terminal.status(f"Regression: {terminal.change_line(change).strip()}")
        self.show_count_if_due()

    def drop_doubtful(self, graph: str) -> None:
        for key in self._keys_of[graph] & self.doubtful:
            del self.new[key]
            self._keys_of[graph].remove(key)
            self.doubtful.remove(key)

    @property
    def passed_alone(self) -> set[Key]:
        """Those of which REF's row could only show that they are fixed."""
        return self.new.keys() - self.old.keys() - self.doubtful

    @property
    def settled(self) -> set[Key]:
        return self.new.keys() - self.doubtful

    def show_count_if_due(self, *sentences: str) -> None:
        if time.monotonic() - self._counted_at >= _SECONDS_BETWEEN_COUNTS and self.settled:
            self.show_count(*sentences)

    def show_count(self, *sentences: str) -> None:
        self._counted_at = time.monotonic()
        count = f"So far {counted(len(self.regressed), 'regression')} in {counted(len(self.settled), 'row')}."
        terminal.status(" ".join([count, *sentences]))

    def _doubt_again(self, graph: str) -> None:
        """A row bears only on the rows of its own graph."""
        keys = self._keys_of[graph]
        self.doubtful -= keys
        self.doubtful |= {key for key in keys if key not in self.old and not self._is_flawless(self.new[key])}

    def _is_flawless(self, row: Row) -> bool:
        """A pass may have lost a stabilisation. So uncompiled rows, which come first, always run on REF."""
        is_stable = not row.lost_stability(self._stabilised[row.case])
        return row.status == "pass" and not row.undecided and is_stable and not is_uncompiled(row.backend)


def by_graph(keys: Iterable[Key]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for graph, backend in sorted(keys):
        found[graph].append(backend)
    return dict(found)
