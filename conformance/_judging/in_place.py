"""Runs the referee in this very process, where the program's Ops, dispatches and rewrites are alive."""

import contextlib
import pkgutil
import random
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pytensor

from conformance._data.graph import Graph, Program, Sample
from conformance._data.observation import Compiled, Description, Failure, Observation, Refereeing
from conformance._data.row import Row
from conformance._execution.adapters.registry import backend_named
from conformance._execution.cache.sign_of_life import give_sign_of_life
from conformance._execution.calling import Observer
from conformance._execution.observing import observe
from conformance._execution.quiet import quietly
from conformance._judging.own_trial import OwnTrial
from conformance._judging.referee import tasks
from conformance._judging.referee.referee import compile_as_written
from conformance._judging.referee.rewritten import with_usual_rewrites
from conformance._judging.trial import Imitations

# Gives the means to call the program's own function. It may have to compile that first.
OwnFunction = Callable[[Program], Observer]


def judged_in_place(graph: Graph, own: OwnFunction | None, imitations: Imitations) -> Row:
    return OwnTrial(graph, _InPlace(own), imitations).own_row()


@contextlib.contextmanager
def in_python() -> Iterator[None]:
    """Also for inner graphs, which are compiled on first use."""
    with quietly(), pytensor.config.change_flags(mode="FAST_COMPILE", cxx="", profile=False):
        yield


@contextlib.contextmanager
def leaving_global_streams() -> Iterator[None]:
    """A user's Op or `random` may draw from these."""
    states = np.random.get_state(), random.getstate()
    try:
        yield
    finally:
        np.random.set_state(states[0])
        random.setstate(states[1])


class _InPlace:
    """For one graph. The reference is the graph with the usual rewrites in Python, so nothing is compiled."""

    compiler: str | None = None

    def __init__(self, own: OwnFunction | None) -> None:
        self._own, self.used = own, set[str]()
        self._observer: Observer | None = None

    def observe(self, graph: Graph, backend: str, samples: Sequence[Sample]) -> Observation:
        if graph.for_all_backends or graph.own_backend != backend:
            return self._in_python(graph.recipe.build(), samples)
        assert self._own is not None
        adapter = backend_named(backend)
        with quietly():
            try:
                observer = self._observer or self._own(graph.recipe.build())
            except Exception as error:
                return Observation(Compiled(Failure.of(error, adapter.declines(error))), {})
            self._observer = observer
            compiled = Compiled(device=adapter.device(), has_float64=adapter.has_float64())
            return Observation(compiled, _outcomes(observer, samples))

    def _in_python(self, program: Program, samples: Sequence[Sample]) -> Observation:
        is_brief = all(sample.brief for sample in samples)
        if is_brief and not program.as_written:
            return Observation(Compiled(), {})  # the referee is about to run the very same graph
        with in_python():
            try:
                observer = compile_as_written(program if is_brief else with_usual_rewrites(program))
            except Exception as error:
                return Observation(Compiled(Failure.of(error)), {})
            return Observation(Compiled(), _outcomes(observer, samples))

    def referee(self, graph: Graph, narrow: bool = False, beside: str | None = None) -> Refereeing:
        with in_python():
            description, *measurements = tasks.referee(graph.recipe, narrow, graph.samples)
        assert isinstance(description, Description)
        return Refereeing(description, dict(zip((s.name for s in graph.samples), measurements, strict=False)))  # type: ignore[arg-type]

    def ask(self, backend: str, function: str, *arguments: Any) -> Iterator[Any]:
        with in_python():
            return iter([*pkgutil.resolve_name(function)(*arguments)])

    def warm_up(self, backend: str) -> None:
        """There is no worker to start."""

    def discarding(self, backend: str) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext()


class InThisWorker(_InPlace):
    """For a search that tries many graphs on the backends of its own worker."""

    def __init__(self) -> None:
        super().__init__(None)

    def observe(self, graph: Graph, backend: str, samples: Sequence[Sample]) -> Observation:
        compiled, *outcomes = observe(graph.recipe, backend, samples)
        assert isinstance(compiled, Compiled)
        return Observation(compiled, dict(zip((s.name for s in samples), outcomes, strict=False)))  # type: ignore[arg-type]


def _outcomes(observer: Observer, samples: Sequence[Sample]) -> dict[str, Any]:
    outcomes = {}
    for sample in samples:
        give_sign_of_life()
        outcomes[sample.name] = observer.observe(sample)
    return outcomes
