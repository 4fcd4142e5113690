"""Shares out the search of `fuzz --rewrite` among workers: first for seeds, then among their variations."""

import contextlib
import dataclasses
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from queue import SimpleQueue
from typing import Any

from conformance._data.results import Varied
from conformance._data.status import REFERENCE, uncompiled
from conformance._data.turns import in_turns
from conformance._execution.executor import Executor
from conformance._execution.process import WorkerLost
from conformance._runner.settings import Settings
from conformance._sources.rewrites.lineage import Line
from conformance._sources.rewrites.search import Lost, Suspect
from conformance._sources.rewrites.seeds import Seed
from conformance._sources.varying.their_tests import Tests

_PACKAGE, _WORKER = "conformance._sources.rewrites", uncompiled(REFERENCE)
_SHARE_FOR_SEEDS, _LEAST_SHARE_FOR_VARIATIONS = 0.35, 0.5
_GRAPHS_RECORDED, _MOST_COMPILED = 8, 10
# A step limits its own time, but cannot leave a library's call.
_SECONDS_OF_SILENCE = 20


@dataclass
class Findings:
    varied: dict[str, Varied] = field(default_factory=dict)
    suspects: list[Suspect] = field(default_factory=list)
    # In turns from the rewrites, the most telling of each first.
    to_compile: list[Suspect] = field(default_factory=list)
    # Sentences on the rewrites that were wrong on a variation which could not be examined.
    lost: list[str] = field(default_factory=list)
    # What went wrong on the way.
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class RewriteSearch:
    names: Sequence[str]
    tests: Tests
    seed: int
    seconds: float
    # Variations of each rewrite.
    most: int | None = None
    edited: frozenset[Line] = frozenset()
    # Those of which some variations are to be compiled.
    compiling: Sequence[str] = ()

    def run(self, settings: Settings, cores: int, tell: Callable[[str], None]) -> Findings:
        found, picked = Findings(), list[list[Suspect]]()
        with _Crew(settings, cores, found.notes) as crew:
            started, seeds = time.monotonic(), self._seeds(crew, cores)
            # Starting workers and loading tests must not take all the time of the variations.
            deadline = max(
                started + self.seconds, time.monotonic() + _LEAST_SHARE_FOR_VARIATIONS * self.seconds
            )
            found.varied = {name: _tally_of(seeds.get(name, [])) for name in self.names}
            counts = [one.found for one in found.varied.values() if one.found]
            tell(f"Varying {sum(counts)} graphs, which fire {len(counts)} of the {len(self.names)} rewrites")
            jobs = [
                (name, n) for name in seeds for n in range(1 if self.most else max(1, cores // len(seeds)))
            ]

            def vary(position: int) -> tuple[str, list[Any]]:
                name, turn = jobs[position]
                rounds_left = -(-(len(jobs) - position + position % cores) // cores)
                seconds = (deadline - time.monotonic()) / rounds_left
                # Workers that share a rewrite start from different seeds.
                ordered = (
                    [*seeds[name][turn::2], *seeds[name][1 - turn % 2 :: 2]]
                    if jobs.count((name, 1))
                    else seeds[name]
                )
                arguments = name, ordered, self.edited, self.seed + turn, seconds, self.most
                share = (
                    -(-_MOST_COMPILED // sum(one in self.compiling for one, _ in jobs))
                    if name in self.compiling
                    else 0
                )
                return name, crew.ask(f"the search of {name}", "search:search", *arguments, share)

            for name, items in crew.pool.map(vary, range(len(jobs))):
                suspects = [item for item in items if isinstance(item, Suspect)]
                found.suspects += [one for one in suspects if one.difference]
                picked.append([one for one in suspects if not one.difference])
                for lost in [item for item in items if isinstance(item, Lost)][:1]:
                    found.lost.append(f"{name} was wrong on a variation that was then lost to {lost.reason}")
                for tally in [item for item in items if isinstance(item, Varied)][-1:]:
                    found.varied[name] += tally
        # One fault may have many suspects, behind which another would wait.
        alike = defaultdict[object, list[Suspect]](list)
        for suspect in sorted(found.suspects, key=lambda suspect: suspect.oddness):
            alike[suspect.rewrite, suspect.difference].append(suspect)
        found.suspects, found.to_compile = in_turns(alike.values()), in_turns(picked)
        for name in {suspect.rewrite for suspect in found.suspects}:
            found.varied[name].wrong_alone = 0
        return found

    def _seeds(self, crew: "_Crew", cores: int) -> dict[str, list[Seed]]:
        """By rewrite: small ones first, and those with the same Ops apart."""
        seconds = _SHARE_FOR_SEEDS * self.seconds
        deadline = time.monotonic() + seconds

        def from_graphs(names: Sequence[str], parts: int, seconds: float, until_found: bool) -> list[Future]:
            arguments = ((names, (n, parts), self.seed, seconds, until_found) for n in range(parts))
            return [crew.pool.submit(crew.ask, "the catalog", "harvest:from_graphs", *a) for a in arguments]

        items = list[Seed]()
        if self.tests.paths:
            share = seconds * min(1, cores / 2)
            task = "harvest:from_tests", self.names, self.tests, share
            jobs = [crew.pool.submit(crew.ask, "the tests", *task, once=True)]
            jobs += from_graphs(self.names, max(1, cores - 1), share, until_found=False)
            items += [item for job in jobs for item in job.result()]
        firing = {seed.rewrite for seed in items if seed.fires}
        lacking, left = [name for name in self.names if name not in firing], deadline - time.monotonic()
        if lacking and (left > 0 or not self.tests.paths):
            items += [item for job in from_graphs(lacking, cores, left, True) for item in job.result()]
        forms = defaultdict[str, dict[str, dict[str, Seed]]](lambda: defaultdict(dict))
        for seed in sorted(items, key=lambda seed: seed.nodes):
            alike = forms[seed.rewrite][seed.form]
            alike[seed.key] = seed if seed.origin else alike.get(seed.key, seed)
        return {name: in_turns(alike.values() for alike in own.values()) for name, own in forms.items()}


def _tally_of(seeds: Sequence[Seed]) -> Varied:
    origins = dict.fromkeys(seed.origin for seed in seeds if seed.origin)
    return Varied(found=sum(seed.fires for seed in seeds), fired_by=list(origins)[:_GRAPHS_RECORDED])


class _Crew(contextlib.ExitStack):
    def __init__(self, settings: Settings, cores: int, notes: list[str]) -> None:
        super().__init__()
        self._notes, self._idle = notes, SimpleQueue[Executor]()
        self.pool = self.enter_context(ThreadPoolExecutor(cores))
        for _ in range(cores):
            # Closing it is also what ends its thread after an interruption.
            self._idle.put(
                self.enter_context(
                    contextlib.closing(dataclasses.replace(settings, timeout=_SECONDS_OF_SILENCE).executor())
                )
            )

    def ask(self, what: str, task: str, *arguments: Any, once: bool = False) -> list[Any]:
        """A text becomes a note. With `once`, the worker is not used again: a test may change anything."""
        executor, items = self._idle.get(), list[Any]()
        try:
            for item in executor.ask(_WORKER, f"{_PACKAGE}.{task}", *arguments):
                (self._notes if isinstance(item, str) else items).append(item)
        except WorkerLost as lost:
            self._notes.append(f"The worker was lost in {what}, which ended early: {lost.failure.message}")
        finally:
            if once:
                executor.discard(_WORKER)
            self._idle.put(executor)
        return items
