"""Runs graphs on the two sides of `run --changed`. One that is right with the edit does not wait for REF."""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import islice

from conformance._data.graph import Graph
from conformance._data.row import Row
from conformance._fronts.cli.sides import Side, both, ready
from conformance._history.changed.arrivals import Arrivals, Key, by_graph
from conformance._reports import terminal
from conformance._reports.comparison import regression

_MOST_FOR_ONE_REWRITE, _LEAST_TRIED = 3, 4


class Pair:
    def __init__(self, old: Side, new: Side, cores: int, added: Collection[str]) -> None:
        """`added` names the Op classes and the rewrites that REF lacks."""
        self._old, self._new, self._cores, self._added = old, new, cores, {*added}
        self._made, self._held = dict[str, Graph](), defaultdict[str, list[Row]](list)
        # The reference's too, which `arrivals` leaves out where it was not asked for.
        self._with_edit: dict[Key, Row] = {}
        self.arrivals = Arrivals()
        # The graphs that were made for the edit, and count.
        self.examined: set[str] = set()
        # The made graphs that REF cannot run.
        self.set_aside: set[str] = set()
        # Those of them that fail with the edit, or their suspected rewrites.
        self.uncompared: set[str] = set()

    def examine(self, graphs: Sequence[Graph], deadline: float) -> None:
        """Of those made for the edit. The first regression is confirmed by compiling, and reduced."""
        old, new, regressed = self._old, self._new, self.arrivals.regressed
        counts = Counter[str | None]()
        for graph in (
            one for one in graphs if one.suspected and counts[one.suspected] < _MOST_FOR_ONE_REWRITE
        ):
            before, after = both((old, new), "examine", graph, False)
            if self._sets_aside(graph, before, after):
                continue
            if not regressed and _regresses(before, after):
                terminal.status(f"{graph.id} fails with the edit")
                after = new.ask("examine", graph, True)
                if not any(row.diverges for row in after):
                    continue
            self.examined.add(graph.id)
            counts[graph.suspected] += _regresses(before, after)
            for rows, with_edit in ((before, False), (after, True)):
                for row in rows:
                    self.arrivals.add(row, with_edit)
        if not regressed and (untried := {graph.id: graph for graph in graphs if not graph.suspected}):
            self._made |= untried
            both((old, new), "take", list(untried.values()))
            rows = {name: list(one.only_on or ()) for name, one in untried.items()}
            # Past the first few, they leave half of the time to the catalog.
            halfway = (time.monotonic() + deadline) / 2
            self.run(dict(islice(rows.items(), _LEAST_TRIED)), math.inf)
            if time.monotonic() < halfway:
                self.run(rows, halfway)
            self.examined |= untried.keys() & {name for name, _ in self.arrivals.settled}
            for name, _ in regressed[:1]:
                new.ask("examine", untried[name], True)
        both((old, new), "end_examining")

    def run(self, rows: Mapping[str, list[str]], deadline: float) -> None:
        """With the edit until the deadline. One that may have regressed runs on REF, however late."""
        old, new, arrivals = self._old, self._new, self.arrivals
        wanted = {(name, backend) for name, on in rows.items() for backend in on}
        if not (total := len(wanted - arrivals.new.keys())) and not arrivals.doubtful:
            return
        new.begin("run", rows, self._cores, deadline)
        busy, asked = {new}, set[Key]()
        with terminal.progress("rows with the edit", total) as bar:
            while busy:
                for side in ready(busy):
                    if (row := side.answer()) is None:
                        busy.remove(side)
                    elif side is old:
                        self._add_from_ref(row, asked)
                    else:
                        self._with_edit[row.case, row.backend] = row
                        arrivals.add(row, True, (row.case, row.backend) in wanted)
                if old not in busy:
                    self._add_held()
                bar(total - len(wanted - arrivals.new.keys()))
                is_needed = not arrivals.regressed or time.monotonic() < deadline
                if old not in busy and is_needed and (due := arrivals.doubtful - asked):
                    old.begin("run", by_graph(due), max(1, self._cores // (1 + len(busy))), math.inf)
                    busy.add(old)
                    asked |= due

    def look_for_fixes(self, deadline: float) -> None:
        """REF runs what has passed with the edit."""
        if (due := self.arrivals.passed_alone) and time.monotonic() < deadline:
            self._old.begin("run", by_graph(due), self._cores, deadline)
            with terminal.progress("rows on REF, to tell what is fixed", len(due)) as bar:
                for row in iter(self._old.answer, None):
                    self._add_from_ref(row, due)
                    bar(len(due & self.arrivals.old.keys()))
            self._add_held()

    def _add_from_ref(self, row: Row, wanted: Collection[Key]) -> None:
        """Those of a made graph wait until REF is free to say whether it can run that graph."""
        if row.case in self._made:
            self._held[row.case].append(row)
        else:
            self.arrivals.add(row, False, (row.case, row.backend) in wanted)

    def _add_held(self) -> None:
        while self._held:
            (name, before), with_edit = self._held.popitem(), self._with_edit
            after = [with_edit[key] for row in before if (key := (name, row.backend)) in with_edit]
            if self._sets_aside(self._made[name], before, after):
                self.arrivals.drop_doubtful(name)
            else:
                for row in before:
                    self.arrivals.add(row, False, (name, row.backend) in self.arrivals.new)

    def _sets_aside(self, graph: Graph, before: Sequence[Row], after: Sequence[Row]) -> bool:
        """If the edit has changed what an Op holds, REF's rows do not tell whether a fault is an old one."""
        is_unknown = any(row.is_new for row in after)
        if is_unknown and self._added & {graph.suspected, *(op for row in after for op in row.ops)}:
            return False
        raises = all(row.status in ("error", "inconclusive") for row in before)
        if not raises or self._old.ask("can_run", graph):
            return False
        self.set_aside.add(graph.id)
        if is_unknown and _regresses(before, after):
            self.uncompared.add(graph.suspected or graph.id)
        return True


def _regresses(before: Sequence[Row], after: Sequence[Row]) -> bool:
    earlier = {row.backend: row for row in before}
    return any(regression(earlier[row.backend], row, waiving=True) for row in after)
