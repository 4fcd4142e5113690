"""Runs in a worker: compiles a graph for a backend, and yields that and the outcome of each sample."""

from collections.abc import Iterator, Sequence
from functools import partial

import pytensor

from conformance._data.graph import Recipe, Sample
from conformance._data.observation import Compiled, Outcome
from conformance._execution.adapters.base import Backend
from conformance._execution.adapters.registry import backend_named
from conformance._execution.calling import Caller
from conformance._execution.declining import failure_of
from conformance._execution.forking import can_fork, in_a_copy
from conformance._execution.graphs import ops as _ops
from conformance._execution.quiet import collecting_failed_rewrites, collecting_warnings, quietly
from conformance._execution.rewriting import mode_for


def observe(recipe: Recipe, name: str, samples: Sequence[Sample]) -> Iterator[Compiled | Outcome]:
    backend = backend_named(name)
    compiled = Compiled(device=backend.device(), has_float64=backend.has_float64())
    with collecting_warnings(compiled.warnings), collecting_failed_rewrites(compiled.failed_rewrites):
        try:
            program = recipe.build()
            backend.before_compile(not _ops.foreign_ops_in(program.results))
            mode = mode_for(program, backend)
            as_default = partial(pytensor.config.change_flags, mode=mode)
            with as_default():
                caller = Caller(
                    program, mode, backend, backend.autodiff(program, mode) if program.by_autodiff else None
                )
            compiled.reached = _ops.names_in(caller.function.maker.fgraph.outputs)
            compiled.warnings[:0] = backend.remarks(caller.function)
            fallbacks = backend.run_in_python(caller.function, compiled.warnings)
            compiled.in_python = {_ops.name_of(type(_ops.core_of(op))) for op in fallbacks}
        except Exception as error:
            compiled.failure = failure_of(error, backend)
    yield compiled
    for sample in () if compiled.failure else samples:
        with quietly(), as_default():
            outcome = _observe_with_care(caller, sample, backend)
        yield outcome


def _observe_with_care(caller: Caller, sample: Sample, backend: Backend) -> Outcome:
    if backend.memory_safe or not sample.must_raise:
        return caller.observe(sample)
    if can_fork():
        return in_a_copy(partial(caller.observe, sample))
    outcome = caller.observe(sample)
    outcome.taints_worker = not outcome.failure
    return outcome
