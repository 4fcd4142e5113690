"""What the reducer asks of a worker, besides observations."""

import contextlib
import runpy
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import takewhile
from typing import Any

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.compile.mode import optdb

from conformance._data.graph import Argument, Sample
from conformance._data.observation import Failure
from conformance._execution.adapters.registry import backend_named
from conformance._execution.evaluating import evaluate
from conformance._execution.firing import fired_on, registered_in
from conformance._execution.graphs.pickled import Pickled
from conformance._execution.quiet import quietly
from conformance._execution.rewriting import mode_for, rewritten
from conformance._execution.time_limit import OutOfTime, time_limit
from conformance._sources.varying.evaluator import Evaluator

# A group this small is one rewrite in several steps; a larger one is a stage, such as canonicalize.
_STEPS_OF_ONE_REWRITE = 5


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


def keeps_premises(recipe: Pickled, sample: Sample) -> Iterator[bool]:
    nodes, program = recipe.load()
    with quietly():
        run = Evaluator(nodes, program.inputs).run(dict(zip(program.inputs, sample.fresh(), strict=True)))
    yield not run.error


def acting_rewrites(recipe: Pickled, backend: str) -> Iterator[str]:
    """The rewrites whose exclusion changes what the linker gets, in the order in which they run.

    Found by excluding groups of registered names and halving those that matter, because the name that a
    rewrite logs is not always one that it can be excluded by.
    """
    program = recipe.build()
    mode = mode_for(program, backend_named(backend))

    def printed(mode: Any) -> str:
        try:
            return pytensor.dprint(rewritten(program, mode), file="str", print_type=True)
        except Exception as error:
            return repr(error)

    usual, without = _with_and_without(printed, mode)

    def search(members: list[tuple[str, Any]]) -> Iterator[str]:
        if not members or (other := without(*(name for name, _ in members))) == usual:
            return
        if len(members) > 1:
            yield from search(members[: len(members) // 2])
            yield from search(members[len(members) // 2 :])
            return
        name, rewriter = members[0]
        yield from search(registered_in(rewriter))
        if other is not None:
            yield name

    # By name, not by stage: with one stage excluded, a rewrite that is registered in two still acts.
    yield from search(list(dict(_rewrites_in(optdb)).items()))


def stand_ins(recipe: Pickled, backend: str, curing: Sequence[str]) -> Iterator[tuple[str, str]]:
    """A rewrite that fires after those `curing`, and another that fires only in its absence."""
    program = recipe.build()
    mode = mode_for(program, backend_named(backend))
    usual, without = _with_and_without(partial(fired_on, program), mode)
    for name in takewhile(lambda name: name not in curing, reversed(usual)):
        yield from ((name, other) for other in without(name) or () if other not in usual)


def _with_and_without(ask: Callable[[Any], Any], mode: Any) -> tuple[Any, Callable[..., Any]]:
    """The answer in this mode, and how to ask without some rewrites: None where the rest never end."""
    started = time.process_time()
    usual = ask(mode)
    allowed = 0.3 + 3 * (time.process_time() - started)

    def without(*names: str) -> Any:
        with contextlib.suppress(OutOfTime), time_limit(allowed):
            return ask(mode.excluding(*names))
        return None

    return usual, without


def _rewrites_in(stage: Any) -> Iterator[tuple[str, Any]]:
    for name, rewriter in registered_in(stage):
        if len(registered_in(rewriter)) > _STEPS_OF_ONE_REWRITE:
            yield from _rewrites_in(rewriter)
        else:
            yield name, rewriter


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
