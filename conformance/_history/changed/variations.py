"""The first step of `run --changed`: graphs that are made for the edit, since the catalog may have none."""

from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from conformance._data.graph import Graph
from conformance._data.results import Varied
from conformance._data.status import REFERENCE, uncompiled
from conformance._execution.process import WorkerLost
from conformance._history.changed.edited_rewrites import EditedRewrites
from conformance._reports import terminal
from conformance._runner.settings import Settings
from conformance._sources.varying.their_tests import Tests

# The same for each run, so that a finding comes again.
_SEED = 0
_SECONDS_FOR_ONE_REWRITE, _MOST_SECONDS, _SECONDS_FOR_TESTS = 30, 90, 10
_SECONDS_FOR_EACH_OTHER = 4
# With fewer, the search takes longer rather than finding less.
_CORES = 2


@dataclass
class Made:
    varied: dict[str, Varied] = field(default_factory=dict)
    # Variations that an edited rewrite gets wrong, and the graphs of edited tests.
    graphs: list[Graph] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # The variations that were shown right, and say something of the edit.
    telling: int = 0
    lost: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Request:
    rewrites: EditedRewrites
    # Those whose dispatch was edited.
    backends: tuple[str, ...]
    tests: Tests
    root: Path
    seconds_left: float
    # Those inside functions.
    lines: frozenset[tuple[str, int]]

    def made(self, settings: Settings, cores: int) -> Made:
        """Runs on the edited PyTensor."""
        from conformance._runner.rewrite_search import RewriteSearch

        made, backends = Made(), tuple(name for name in self.backends if name in settings.backends)
        if names := self.rewrites.names:
            seconds = min(_SECONDS_FOR_ONE_REWRITE + _SECONDS_FOR_EACH_OTHER * len(names[1:]), _MOST_SECONDS)
            seconds *= max(1, _CORES // cores)
            search = RewriteSearch(
                names, self.tests, _SEED, min(seconds, max(self.seconds_left / 2, 6)), edited=self.lines
            )
            found = search.run(settings, cores, terminal.status)
            paths = [path.relative_to(self.root) for path in self.tests.paths]
            graphs = [one.as_graph(n, _SEED, paths) for n, one in enumerate(found.suspects, 1)]
            telling = sum(one.at_the_edit if self.lines else one.survived for one in found.varied.values())
            made = Made(found.varied, graphs, found.notes, telling, found.lost)
        if backends and self.tests.edited:
            task, tests = (
                "conformance._sources.varying.tested_graphs:graphs_of_tests",
                replace(self.tests, only_edited=True),
            )
            with closing(settings.executor()) as executor, suppress(WorkerLost):
                for item in executor.ask(uncompiled(REFERENCE), task, tests, backends, _SECONDS_FOR_TESTS):
                    made.notes.append(item) if isinstance(item, str) else made.graphs.append(item)
        return made
