"""What a worker can be asked. Each task yields a header, then one item per sample."""

import logging
import re
import sys
import traceback
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import pytensor

from conformance._cache.sign_of_life import give_sign_of_life
from conformance._execution.calling import Caller
from conformance._execution.description import describe
from conformance._execution.forking import can_fork, in_a_copy
from conformance._execution.imitated import Imitated
from conformance._execution.kept_draws import KeptDraws
from conformance._execution.referee import Referee
from conformance._model.graph import Program, Recipe, Sample
from conformance._model.observation import Compiled, Description, FailedRewrite, Failure, Opinion, Outcome
from conformance._pytensor import ops as _ops
from conformance._targets.adapter import Adapter
from conformance._targets.base import Backend
from conformance._targets.registry import backend_named

# How PyTensor's log begins, for a rewrite of one node and for one of the whole graph.
_BEFORE_A_FAILED_REWRITE = ("Rewrite failure due to: ", "SequentialGraphRewriter apply ")


def observe(recipe: Recipe, name: str, samples: Sequence[Sample]) -> Iterator[Compiled | Outcome]:
    backend = backend_named(name)
    compiled = Compiled(device=backend.device(), has_float64=backend.has_float64())
    with collecting_warnings(compiled.warnings), collecting_failed_rewrites(compiled.failed_rewrites):
        try:
            program = recipe.build()
            ops = [op for node in _ops.nodes_of(program.results) for op in _ops.inner_ops(node.op)]
            backend.before_compile(all(type(op).__module__.startswith(("pytensor.", "pymc.")) for op in ops))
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
            compiled.failure = Failure.of(error, backend.declines(error))
    yield compiled
    kept = None if compiled.failure else _kept_draws(recipe, program, backend, "compiled")
    for sample in () if compiled.failure else samples:
        with quietly(), as_default():
            outcome = _observe_with_care(caller, sample, backend, kept)
        yield outcome


def _observe_with_care(caller: Caller, sample: Sample, backend: Backend, kept: KeptDraws | None) -> Outcome:
    if backend.memory_safe or not sample.must_raise:
        return caller.observe(sample, kept)
    if can_fork():
        return in_a_copy(partial(caller.observe, sample))
    outcome = caller.observe(sample)
    outcome.taints_worker = not outcome.failure
    return outcome


def _kept_draws(recipe: Recipe, program: Program, backend: Adapter, purpose: str) -> KeptDraws | None:
    return KeptDraws.of(recipe, backend, purpose) if _ops.is_random(program.results) else None


def referee(
    recipe: Recipe, narrow: bool, beside: str, samples: Sequence[Sample]
) -> Iterator[Description | Opinion]:
    with quietly():
        try:
            program = recipe.build().for_referee()
        except Exception as error:
            yield Description(failure=Failure.of(error), mistaken=_is_a_slip(error))
            return
        yield describe(program, narrow)
        judge = Referee(program, narrow, has_run=give_sign_of_life)
        # Without an imitation, the referee's whole opinion is kept with the reference's values.
        kept = (
            _kept_draws(recipe, program, backend_named(beside), "imitated")
            if isinstance(recipe, Imitated)
            else None
        )
        for sample in samples:
            yield judge.opinion(sample, kept)


def _is_a_slip(error: Exception) -> bool:
    """Raised by the case's own lines or by a misspelt name, and not by PyTensor at work."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    packages = {frame.f_globals.get("__name__", "").partition(".")[0] for frame in frames}
    return "pytensor" not in packages or frames[-1].f_code.co_name == "__getattr__"


def mode_for(program: Program, backend: Backend) -> Any:
    mode = backend.mode()
    if program.including or program.excluding:
        return mode.including(*program.including).excluding(*program.excluding)
    return mode


@contextmanager
def quietly() -> Iterator[None]:
    with collecting_warnings([]), collecting_failed_rewrites([]):
        yield


@contextmanager
def collecting_warnings(messages: list[str]) -> Iterator[None]:
    def show(message: Any, category: type[Warning], *_: Any, **__: Any) -> None:
        if issubclass(category, UserWarning) and "link to a BLAS" not in str(message):
            messages.append(str(message))

    with warnings.catch_warnings(action="always"), np.errstate(all="ignore"):
        warnings.showwarning = show
        yield


@contextmanager
def collecting_failed_rewrites(failed: list[FailedRewrite]) -> Iterator[None]:
    class Collector(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            # PyTensor logs while it handles the exception.
            text, error = record.getMessage(), sys.exception()
            for opening in _BEFORE_A_FAILED_REWRITE:
                if error and text.startswith(opening):
                    name = re.sub(r" at 0x[0-9a-f]+", "", text.removeprefix(opening))
                    failed.append(FailedRewrite(name.partition("\n")[0], Failure.of(error)))

    logger, collector = logging.getLogger("pytensor"), Collector(logging.ERROR)
    logger.addHandler(collector)
    try:
        yield
    finally:
        logger.removeHandler(collector)
