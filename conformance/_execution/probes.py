"""What the reducer and the fuzzer ask of a worker, besides observations."""

import contextlib
import runpy
import sys
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.compile.mode import optdb
from pytensor.graph.basic import Constant
from pytensor.graph.features import Feature
from pytensor.graph.fg import FunctionGraph
from pytensor.graph.rewriting.db import RewriteDatabase

from conformance._execution.calling import Caller
from conformance._execution.tasks import mode_for, quietly
from conformance._execution.unrewritten import run_in_python, unrewritten_mode
from conformance._model.graph import Argument, Program, Recipe, Sample, Variable
from conformance._model.observation import Failure
from conformance._pytensor.releases import add_supervisor_to_fgraph
from conformance._sources.edges import edges_of
from conformance._sources.pickled import Pickled
from conformance._targets.linkers import Python
from conformance._targets.registry import backend_named

# A group this small is one rewrite in several steps; a larger one is a stage, such as canonicalize.
_STEPS_OF_ONE_REWRITE = 5


def evaluate(nodes: Iterable[Any], given: Mapping[Variable, Any]) -> dict[Variable, Any]:
    """Each node by its Python code. What raises, and what depends on that, is left out."""
    values = dict(given)
    with quietly():
        for node in nodes:
            if (
                not all(isinstance(v, Constant) or v in values for v in node.inputs)
                or node.outputs[0] in values
            ):
                continue
            with contextlib.suppress(Exception):
                results = run_in_python(
                    node, [v.data if isinstance(v, Constant) else values[v] for v in node.inputs]
                )
                if type(node.op).__name__ == "AllocEmpty":
                    results[0][...] = 0  # so that the values are the same each time
                values |= {
                    v: result for v, result in zip(node.outputs, results, strict=True) if result is not None
                }
    return values


def intermediates(recipe: Pickled, sample: Sample) -> Iterator[dict[tuple[int, int], Argument]]:
    """The values that could stand as inputs, by position of the node and of its output."""
    nodes, program = recipe.load()
    values = evaluate(nodes, dict(zip(program.inputs, sample.fresh(), strict=True)))
    found = {}
    for n, node in enumerate(nodes):
        for position, variable in enumerate(node.outputs):
            if variable in values and isinstance(variable.type, pt.TensorType):
                with contextlib.suppress(Exception):  # the Op broke its own promise
                    found[n, position] = Argument.of(
                        variable.type.filter(values[variable], allow_downcast=True)
                    )
    yield found


def with_weights(recipe: Recipe, samples: Sequence[Sample]) -> Iterator[Sample]:
    """The samples of a gradient, each with a seeded weight for every element that its cost sums."""
    try:
        with quietly():
            program = recipe.build()
    except Exception:
        yield from samples  # the referee reports why it cannot be built
        return
    operands = program.inputs[: -len(program.weighted)]
    with quietly(), pytensor.config.change_flags(mode="FAST_COMPILE"):
        forward = Program(operands, program.weighted)
        caller = Caller(forward, unrewritten_mode(forward), Python("py"))
        for sample in samples:
            shapes = [tuple(1 if n is None else n for n in v.type.shape) for v in program.weighted]
            with contextlib.suppress(Exception):  # then the sample has no gradient either
                shapes = [np.shape(value.array) for value in caller.values(sample.fresh())]  # type: ignore[arg-type]
            rng = np.random.RandomState(zlib.crc32(sample.name.encode()))
            weights = [
                Argument(np.asarray(rng.uniform(0.5, 2, shape), variable.dtype))
                for shape, variable in zip(shapes, program.weighted, strict=True)
            ]
            yield replace(sample, arguments=(*sample.arguments, *weights))


def valid_edges(recipe: Recipe, sample: Sample, is_gradient: bool) -> Iterator[Sample]:
    """Nothing states a recorded graph's domain, so an edge on which it raises as written is left out."""
    with quietly(), pytensor.config.change_flags(mode="FAST_COMPILE"):
        try:
            program = recipe.build().for_referee()
            caller = Caller(program, unrewritten_mode(program), Python("py"))
        except Exception:
            return  # the referee reports why
        for edge in edges_of(program, sample, is_gradient):
            with contextlib.suppress(Exception):
                caller.values(edge.fresh())
                yield edge


def in_many_digits(recipe: Recipe, samples: Sequence[Sample]) -> Iterator[list[np.ndarray | None] | None]:
    from conformance._execution.precise import precise_results

    with quietly():
        program = recipe.build().for_referee()
        for sample in samples:
            try:
                results = precise_results(program, sample)
            except Exception:  # an Op may refuse what its operands come to in many digits
                results = None
            yield results


def rewritten(program: Program, mode: Any, *features: Feature) -> FunctionGraph:
    graph = FunctionGraph(program.inputs, program.results, clone=True)
    add_supervisor_to_fgraph(graph, [pytensor.In(variable) for variable in graph.inputs], accept_inplace=True)
    for feature in features:
        graph.attach_feature(feature)
    with quietly(), pytensor.config.change_flags(mode=mode):
        mode.optimizer.rewrite(graph)
    return graph


def acting_rewrites(recipe: Pickled, backend: str) -> Iterator[str]:
    """The rewrites whose exclusion changes what the linker gets, in the order in which they run.

    Found by excluding groups of registered names and halving those that matter, because the name that a
    rewrite logs is not always one that it can be excluded by.
    """
    program = recipe.build()
    mode = mode_for(program, backend_named(backend))

    def without(names: list[str]) -> str:
        try:
            return pytensor.dprint(rewritten(program, mode.excluding(*names)), file="str", print_type=True)
        except Exception as error:
            return repr(error)

    usual = without([])

    def search(members: list[tuple[str, Any]]) -> Iterator[str]:
        if not members or without([name for name, _ in members]) == usual:
            return
        if len(members) > 1:
            yield from search(members[: len(members) // 2])
            yield from search(members[len(members) // 2 :])
            return
        name, rewriter = members[0]
        yield from search(_registered(rewriter))
        yield name

    # By name, not by stage: with one stage excluded, a rewrite that is registered in two still acts.
    yield from search(list(dict(_rewrites_in(optdb)).items()))


def _rewrites_in(stage: Any) -> Iterator[tuple[str, Any]]:
    for name, rewriter in _registered(stage):
        if len(_registered(rewriter)) > _STEPS_OF_ONE_REWRITE:
            yield from _rewrites_in(rewriter)
        else:
            yield name, rewriter


def _registered(database: Any) -> list[tuple[str, Any]]:
    while hasattr(database, "db"):  # a database that only says how to walk another
        database = database.db
    if not isinstance(database, RewriteDatabase):
        return []
    positions = getattr(database, "__position__", {})
    return [
        (name, database[name]) for name in sorted(database._names, key=lambda n: (positions.get(n, 0), n))
    ]


def run_script(path: str) -> Iterator[Failure | None]:
    """Yields why the script would exit with a non-zero status, or None."""
    sys.argv = [path]
    try:
        with quietly(), np.errstate(all="ignore"):
            runpy.run_path(path, run_name="__main__")
    except SystemExit as leaving:
        yield Failure("crash", f"exit status {leaving.code}") if leaving.code else None
    except Exception as error:
        yield Failure.of(error)
    else:
        yield None
