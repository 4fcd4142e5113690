"""What is recorded of one graph on one backend."""

from collections.abc import Collection
from dataclasses import dataclass, field

# Path below the `pytensor` folder, to a number whose n-th bit stands for line n.
Lines = dict[str, int]


def span(first: int, last: int) -> int:
    return (1 << last + 1) - (1 << first)


def overlap(few: Lines, many: Lines) -> bool:
    return any(bits & many.get(path, 0) for path, bits in few.items())


def include(lines: Lines, more: Lines) -> None:
    for path, bits in more.items():
        lines[path] = lines.get(path, 0) | bits


def united(*parts: Lines) -> Lines:
    lines: Lines = {}
    for part in parts:
        include(lines, part)
    return lines


def without(lines: Lines, others: Lines) -> Lines:
    return {path: left for path, bits in lines.items() if (left := bits & ~others.get(path, 0))}


@dataclass
class Trace:
    # While the graph is built, differentiated and rewritten. All that these lines leave behind is graphs.
    shaping: Lines = field(default_factory=dict)
    linking: Lines = field(default_factory=dict)
    calling: Lines = field(default_factory=dict)
    # Digest of the graph as it was built, and after each rewriting.
    graphs: str = ""
    # The class, and its bases, of every Op that was applied or dispatched on.
    ops: frozenset[str] = frozenset()

    @property
    def lines(self) -> Lines:
        return united(self.shaping, self.linking, self.calling)

    def within(self, paths: Collection[str]) -> "Trace":
        """Without the lines of other files, which take room."""
        stages = self.shaping, self.linking, self.calling
        shaping, linking, calling = ({path: s[path] for path in paths if path in s} for s in stages)
        return Trace(shaping, linking, calling, self.graphs, self.ops)


@dataclass
class Traces:
    """Of several graphs on one backend."""

    # None for a graph that ended the process.
    by_graph: dict[str, Trace | None] = field(default_factory=dict)
    # Lines that ran on import or filled a cache, and so serve graphs that never execute them.
    once: Lines = field(default_factory=dict)

    def update(self, more: "Traces") -> None:
        self.by_graph |= more.by_graph
        include(self.once, more.once)

    @property
    def lines(self) -> Lines:
        return united(self.once, *(trace.lines for trace in self.by_graph.values() if trace))

    def within(self, paths: Collection[str]) -> "Traces":
        by_graph = {name: trace and trace.within(paths) for name, trace in self.by_graph.items()}
        return Traces(by_graph, self.once)
