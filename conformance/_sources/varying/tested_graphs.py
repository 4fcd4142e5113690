"""Runs in a worker: the graphs that a project's tests compile, and a few variations of each."""

import contextlib
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import numpy as np
from numpy.random import RandomState

from conformance._data.graph import Graph, Program
from conformance._data.turns import in_turns
from conformance._execution.attempts import through
from conformance._execution.graphs import ops as _ops
from conformance._execution.graphs.compiled import program_of
from conformance._execution.graphs.pickled import Pickled, copied, detached
from conformance._execution.graphs.releases import Function, FunctionMaker
from conformance._execution.quiet import quietly
from conformance._execution.time_limit import OutOfTime, time_limit
from conformance._sources.varying.sampling import with_samples
from conformance._sources.varying.specimen import Specimen
from conformance._sources.varying.their_tests import Tests, run_tests
from conformance._sources.varying.variations import variations_of

FAMILY = "tests"
_MOST_GRAPHS, _MOST_OF_ONE_TEST, _VARIATIONS = 12, 3, 4
_SECONDS_FOR_ONE = 3


def graphs_of_tests(tests: Tests, backends: tuple[str, ...], seconds: float) -> Iterator[Graph | str]:
    """The tests' own graphs come first. A text tells of tests that could not be run."""
    listener, rng = Listener(), RandomState(0)
    yield from run_tests(tests, (), seconds, listener.listening)
    chosen, families = dict[str, list[Specimen]](), list[list[Graph]]()
    for name, specimen in listener.found.values():
        chosen.setdefault(name, []).append(specimen)
    # From a test's first parameters to its last.
    spread = {name: own[:: -(-len(own) // _MOST_OF_ONE_TEST)] for name, own in chosen.items()}
    turns = in_turns([(name, n, one) for n, one in enumerate(own)] for name, own in spread.items())
    for name, n, specimen in turns[:_MOST_GRAPHS]:
        with quietly(), contextlib.suppress(OutOfTime), time_limit(_SECONDS_FOR_ONE):
            families.append(
                [
                    *islice(
                        _with_variations(f"{FAMILY}:{name}:{n + 1}", specimen, backends, rng), 1 + _VARIATIONS
                    )
                ]
            )
    yield from in_turns(families)


def _with_variations(
    name: str, specimen: Specimen, backends: tuple[str, ...], rng: RandomState
) -> Iterator[Graph]:
    makers = [lambda: specimen, *(variation.make for variation in variations_of(specimen, rng))]
    for place, varied, samples in with_samples(makers, rng):
        recipe, title = (
            Pickled.of(detached(Program(varied.inputs, list(varied.outputs)))),
            name + f":{place}" * bool(place),
        )
        yield Graph.without_case(
            title, recipe, [sample for sample, _ in samples], family=FAMILY, only_on=backends
        )


class Listener:
    def __init__(self) -> None:
        # By a key of the graph: the name of its test, and the graph with the values of its first call.
        self.found: dict[str, tuple[str, Specimen]] = {}
        self._compiled: dict[Any, tuple[list[Any], list[Any]]] = {}
        self._test = ""

    @contextlib.contextmanager
    def listening(self, test: str) -> Iterator[None]:
        self._test, self._compiled = test, {}
        with (
            through(self._on_compile, FunctionMaker, "__init__"),
            through(self._on_call, Function, "__call__"),
        ):
            yield

    def _on_compile(
        self,
        initialise: Callable[..., None],
        maker: Any,
        inputs: Any,
        outputs: Any,
        *others: Any,
        **options: Any,
    ) -> None:
        if options.get("fgraph") is None:  # or it is an inner graph
            program = program_of(inputs, outputs, None)
            self._compiled[maker] = program.inputs, copied(program.outputs)
        initialise(maker, inputs, outputs, *others, **options)

    def _on_call(self, call: Callable[..., Any], function: Any, *arguments: Any, **options: Any) -> Any:
        inputs, outputs = self._compiled.pop(function.maker, ([], []))
        # A shared variable would be compiled with its own value, and with its update.
        plain = {v: v.type() for v in inputs}
        specimen = Specimen(
            copied(outputs, plain),
            {
                plain[v]: np.copy(value)
                for v, value in zip(inputs, arguments, strict=False)
                if hasattr(v.type, "dtype") and not hasattr(value, "toarray")
            },
        )
        if specimen.nodes and not _ops.foreign_ops_in(outputs):
            self.found.setdefault(specimen.key, (self._test, specimen))
        return call(function, *arguments, **options)
