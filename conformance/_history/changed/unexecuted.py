"""The changed lines that no graph executes."""

import ast
from collections.abc import Collection, Iterable
from itertools import groupby

from conformance._execution.adapters.dry_runs import DRY_RUNS
from conformance._history.changed.edits import Difference
from conformance._history.changed.source import Place, is_traced
from conformance._history.changed.spreading import Spread
from conformance._history.changed.tracing.trace import Lines, include, overlap, span


class ChangedLines:
    """Those inside functions. The others run on import."""

    def __init__(self, difference: Difference, ops: Collection[str]) -> None:
        self._source, self._ops = difference.new, ops
        self._seen: Lines = {}
        self._spreads: dict[Place, Spread] = {}
        self._text = {path: _new_lines(difference, path) for path in difference.python_files}
        statements = (place for edit in difference.edits if edit.new for place in edit.new.walk())
        self.waiting = [
            place
            for place in dict.fromkeys(statements)
            if place.functions
            and is_traced(place.path)
            and _has_code(place.node)
            and overlap(place.own_lines, self._text)
        ]
        # In a function that went to a compiler, which does not tell what it executes.
        self.compiled: list[Place] = []
        is_in_functions = all(edit.new and edit.new.functions for edit in difference.edits)
        self._count = len(self.waiting) * is_in_functions

    @property
    def is_all_waiting(self) -> bool:
        """An edit that removes a statement, or that runs on import, has an effect without them."""
        return 0 < self._count == len(self.waiting)

    def executed(self, lines: Lines) -> None:
        include(self._seen, lines)
        unseen = [place for place in self.waiting if not overlap(place.own_lines, self._seen)]
        self.waiting = []
        for place in unseen:
            (self.compiled if self._went_to_a_compiler(place) else self.waiting).append(place)

    def could_run_on(self, backend: str) -> bool:
        return any(place.backend in (None, backend) for place in self.waiting)

    def ranges(self, places: Iterable[Place]) -> list[str]:
        """As in pytensor/link/jax/dispatch/sort.py:12-14, 20."""
        lines: Lines = {}
        for place in places:
            last = place.children()[0].first_line - 1 if place.children() else place.node.end_lineno or 0
            header = span(place.first_line, max(last, place.first_line))
            include(lines, {place.path: header & self._text[place.path] or 1 << place.node.lineno})
        return [f"pytensor/{path}:{', '.join(_runs(bits))}" for path, bits in sorted(lines.items())]

    def _went_to_a_compiler(self, place: Place) -> bool:
        if not place.backend or place.backend in DRY_RUNS:
            return False
        function = next((f for f in place.functions if not overlap(f.inner_lines, self._seen)), None)
        if function is None or function.functions:
            return function is not None and overlap(function.lines, self._seen)
        if function not in self._spreads:
            self._spreads[function] = Spread(self._source, self._ops)
            self._spreads[function].handed_on(function)
        reach = self._spreads[function].reach
        return bool(reach.everything) or overlap(reach.lines, self._seen)


def _has_code(node: ast.stmt) -> bool:
    is_declaration = isinstance(node, ast.AnnAssign) and node.value is None
    return not is_declaration and not isinstance(node, ast.Pass | ast.Global | ast.Nonlocal)


def _new_lines(difference: Difference, path: str) -> int:
    return sum(span(start + 1, end) for start, end in difference.new_stretches(path))


def _runs(bits: int) -> Iterable[str]:
    for is_set, run in groupby(range(bits.bit_length()), key=lambda line: bits >> line & 1):
        first, *rest = run
        if is_set:
            yield f"{first}-{rest[-1]}" if rest else str(first)
