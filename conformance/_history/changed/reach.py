"""What an edit can reach, as a test on the trace of a graph before the edit."""

import enum
from dataclasses import dataclass, field

from conformance._history.changed.source import Place, backend_of
from conformance._history.changed.tracing.trace import Lines, Trace, overlap


class Touch(enum.IntEnum):
    NONE = 0
    # Only building or rewriting, so nothing has changed if the same graphs come out.
    SHAPING = 1
    RUNNING = 2


@dataclass
class Reach:
    """Wherever a backend is named, None stands for all."""

    lines: Lines = field(default_factory=dict)
    # The functions that those lines are in. Which lines a call executes depends on its sample.
    functions: Lines = field(default_factory=dict)
    # A backend and a class: the graphs that hold such an Op.
    ops: set[tuple[str | None, str]] = field(default_factory=set)
    # By backend: why every graph must be run.
    everything: dict[str | None, str] = field(default_factory=dict)
    # Why every graph must be built and rewritten again.
    reshaping: str | None = None
    # Statements in functions outside the backends' folders, which may have run on import.
    shared: list[Place] = field(default_factory=list)

    @property
    def backends(self) -> set[str | None]:
        """Whose traces can tell."""
        named = {backend for backend, _ in self.ops} | {*map(backend_of, self.lines), *self.everything}
        return named | {None} if self.reshaping else named

    def takes_all(self, backend: str) -> bool:
        return bool(self.everything.keys() & {None, backend})

    def touch(self, trace: Trace | None, backend: str) -> Touch:
        if (
            trace is None
            or self.takes_all(backend)
            or any(name in trace.ops and only in (None, backend) for only, name in self.ops)
            or overlap(self.lines, trace.linking)
            or overlap(self.functions, trace.calling)
        ):
            return Touch.RUNNING
        shaped = [path for path, bits in self.lines.items() if bits & trace.shaping.get(path, 0)]
        if any(map(backend_of, shaped)):
            return Touch.RUNNING
        return Touch.SHAPING if shaped or self.reshaping else Touch.NONE
