"""The first step of `run --changed`: graphs that are made for the edit, since the catalog may have none."""

from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from conformance._data.graph import Graph
from conformance._data.results import Varied
from conformance._data.status import REFERENCE, compiled, uncompiled
from conformance._execution.process import WorkerLost
from conformance._reports import terminal
from conformance._runner.settings import Settings
from conformance._sources.varying.their_tests import Tests

_SECONDS_FOR_ONE_REWRITE, _MOST_SECONDS, _SECONDS_FOR_TESTS = 30, 90, 10
_SECONDS_FOR_EACH_OTHER = 4
# With fewer, the search takes longer rather than finding less.
_CORES = 2
# If fewer variations met the edit, as with a rewrite of Scan, a second search takes this many times as long.
_ENOUGH_AT_THE_EDIT, _PATIENCE = 1000, 3
_LEAST_SECONDS_LEFT = 40


@dataclass
class Made:
    varied: dict[str, Varied] = field(default_factory=dict)
    # Variations that an edited rewrite gets wrong or that are to be compiled, and the graphs of edited tests.
    graphs: list[Graph] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # The variations that were shown right, and say something of the edit.
    telling: int = 0
    lost: list[str] = field(default_factory=list)
    # By id: the rewrite for which a graph was picked to be compiled.
    to_compile: dict[str, str] = field(default_factory=dict)

    def __add__(self, later: "Made") -> "Made":
        return Made(
            {name: one + later.varied.get(name, Varied()) for name, one in self.varied.items()},
            [*self.graphs, *later.graphs],
            [*dict.fromkeys([*self.notes, *later.notes])],
            self.telling + later.telling,
            [*self.lost, *later.lost],
            self.to_compile,
        )


@dataclass(frozen=True)
class Request:
    rewrites: list[str]
    # Those whose dispatch was edited.
    backends: tuple[str, ...]
    tests: Tests
    root: Path
    seconds_left: float
    # Those inside functions.
    lines: frozenset[tuple[str, int]]
    # What a first search made. The seeds are fixed, so that a finding comes again.
    earlier: Made | None = None

    def further(self, made: Made, seconds_left: float) -> "Request | None":
        """A second search, if the first has shown little of the edit."""
        offered = [name for name, one in made.varied.items() if one.offered and not one.rests_on_the_compiler]
        names = [name for name in offered if made.varied[name].at_the_edit] or offered
        if not names or made.telling >= _ENOUGH_AT_THE_EDIT or seconds_left < _LEAST_SECONDS_LEFT:
            return None
        return replace(self, rewrites=names, backends=(), seconds_left=seconds_left, earlier=made)

    def made(self, settings: Settings, cores: int) -> Made:
        """Runs on the edited PyTensor."""
        from conformance._runner.rewrite_search import RewriteSearch
        from conformance._sources.rewrites.inventory import registered

        made, backends = Made(), tuple(name for name in self.backends if name in settings.backends)
        if names := self.rewrites:
            seconds = min(_SECONDS_FOR_ONE_REWRITE + _SECONDS_FOR_EACH_OTHER * len(names[1:]), _MOST_SECONDS)
            seed, first = (1, len(self.earlier.graphs) + 1) if self.earlier else (0, 1)
            seconds = (min(seconds * _PATIENCE, _MOST_SECONDS) if self.earlier else seconds) * max(
                1, _CORES // cores
            )
            homes = {name: compiled(registered()[name].backend) for name in names}
            compiling = [name for name in names if homes[name] in settings.backends and not self.earlier]
            search = RewriteSearch(
                names,
                self.tests,
                seed,
                min(seconds, max(self.seconds_left / 2, 6)),
                edited=self.lines,
                compiling=compiling,
            )
            found = search.run(settings, cores, terminal.status)
            paths = [path.relative_to(self.root) for path in self.tests.paths]
            graphs = [
                one.as_graph(n, seed, paths)
                for n, one in enumerate([*found.suspects, *found.to_compile], first)
            ]
            telling = sum(one.at_the_edit if self.lines else one.survived for one in found.varied.values())
            picked = zip(graphs[len(found.suspects) :], found.to_compile, strict=True)
            made = Made(
                found.varied,
                graphs,
                found.notes,
                telling,
                found.lost,
                {g.id: one.rewrite for g, one in picked},
            )
        if backends and self.tests.edited:
            task, tests = (
                "conformance._sources.varying.tested_graphs:graphs_of_tests",
                replace(self.tests, only_edited=True),
            )
            with closing(settings.executor()) as executor, suppress(WorkerLost):
                for item in executor.ask(uncompiled(REFERENCE), task, tests, backends, _SECONDS_FOR_TESTS):
                    made.notes.append(item) if isinstance(item, str) else made.graphs.append(item)
        return made
