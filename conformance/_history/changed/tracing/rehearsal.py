"""Builds, rewrites, links and calls graphs as a run would, but compiles nothing, and yields their traces."""

import contextlib
import importlib
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any
from uuid import uuid4

import numpy as np
import pytensor
import wrapt
from pytensor.graph.basic import Apply
from pytensor.graph.op import Op
from pytensor.graph.rewriting.basic import GraphRewriter
from pytensor.link.c.basic import CLinker

from conformance._data.graph import Program, Sample
from conformance._data.observation import FailedRewrite
from conformance._data.status import REFERENCE
from conformance._execution.adapters.base import Backend
from conformance._execution.adapters.dry_runs import DRY_RUNS
from conformance._execution.adapters.numba_in_python import in_python
from conformance._execution.adapters.registry import backend_named
from conformance._execution.cache.store import digest
from conformance._execution.calling import Caller
from conformance._execution.graphs import ops as _ops
from conformance._execution.graphs.description import describe
from conformance._execution.graphs.unrewritten import unrewritten_mode
from conformance._execution.quiet import collecting_failed_rewrites, collecting_warnings
from conformance._execution.rewriting import mode_for
from conformance._history.changed.tracing.graph_digest import graph_digest
from conformance._history.changed.tracing.recording import BRIEF_VARIABLE, RECORDING
from conformance._history.changed.tracing.trace import Lines, Trace, Traces, include, without
from conformance._judging.completing import with_weights
from conformance._sources.catalog.loading import CaseGraph


def traces(
    graphs: Sequence[CaseGraph], backend: str, every_sample: bool, needs: str | None
) -> Iterator[Traces]:
    """One item per graph. The reference's trace is also that of `c`, `py` and the referee."""
    # What a package runs as it is imported is no part of any graph. If that fails, so will its graphs.
    with RECORDING.into({}), contextlib.suppress(Exception):
        importlib.import_module(needs or "pytensor")
    for graph in graphs:
        yield _STAGE.traced(graph, backend, every_sample)


class _Unread(Backend):
    def to_numpy(self, value: Any) -> Any:
        return np.zeros(())


@dataclass(frozen=True)
class _Built:
    program: Program
    content_key = None

    def build(self) -> Program:
        return self.program


class _Stage:
    def __init__(self) -> None:
        self._trace, self._notes = Trace(), list[str]()
        self._seen: Lines = {}
        self.is_brief = bool(os.environ[BRIEF_VARIABLE])
        self._dry_runs = DRY_RUNS | ({"numba": in_python} if self.is_brief else {})
        # With only a backend's own folder recorded, no edit to building or rewriting is in question.
        self._whole = not RECORDING.folder
        _ops.installed()
        modules = [module for name, module in sys.modules.items() if name.startswith("pytensor.")]
        self._caches = {
            member
            for module in modules
            for member in vars(module).values()
            if type(member).__name__ == "_lru_cache_wrapper"
        }
        wrapt.wrap_function_wrapper(Apply, "__init__", self._applying)
        wrapt.wrap_function_wrapper(CLinker, "make_thunk", self._only_writing_c)
        if self._whole:
            wrapt.wrap_function_wrapper(GraphRewriter, "rewrite", self._rewriting)

    def traced(self, graph: CaseGraph, backend: str, every_sample: bool) -> Traces:
        is_called = backend in self._dry_runs and not (self.is_brief and backend == REFERENCE)
        samples = graph.graph().samples if is_called else ()
        rehearse = partial(
            self._rehearse, graph, backend, samples if every_sample else self._few_of(samples, backend)
        )
        trace = rehearse()
        # A line that runs for the first time, and not on a second go, has filled a cache.
        if self._whole and not self.is_brief and (fresh := without(trace.lines, self._seen)):
            include(self._seen, fresh)
            include(RECORDING.lines, without(fresh, rehearse().lines))
        return Traces({graph.id: trace}, RECORDING.lines)

    @staticmethod
    def _few_of(samples: Sequence[Sample], backend: str) -> Sequence[Sample]:
        """Numba's code has loops over the elements, and branches on their values."""
        return [sample for sample in samples if not sample.lengthened] if backend == "numba" else samples[:1]

    def _rehearse(self, graph: CaseGraph, backend: str, samples: Sequence[Sample]) -> Trace:
        self._trace, self._notes = trace, notes = Trace(), list[str]()
        RECORDING.classes.clear()
        for cached in self._caches:
            cached.cache_clear()
        failed = list[FailedRewrite]()
        with (
            RECORDING.into(trace.linking),
            collecting_warnings(notes),
            collecting_failed_rewrites(failed),
            self._noting_failure(),
        ):
            with RECORDING.into(trace.shaping):
                program = graph.build()
            self._note([program.inputs, program.everything, program.updates, program.subject])
            if program.weighted and samples:
                with RECORDING.into(trace.calling), self._noting_failure():
                    samples = list(with_weights(_Built(program), samples))
            mode = mode_for(program, backend_named(backend))
            function = self._link_and_call(program, mode, mode, backend, samples)
            if backend == REFERENCE and not self.is_brief:
                self._rehearse_the_others(program, function, samples)
        trace.graphs = digest(*notes, *map(repr, failed))
        classes = (base for kind in RECORDING.classes if issubclass(kind, Op) for base in kind.__mro__)
        trace.ops = frozenset(base.__name__ for base in classes)
        return trace

    def _rehearse_the_others(self, program: Program, function: Any, samples: Sequence[Sample]) -> None:
        with self._noting_failure():  # `c` has the reference's rewrites
            CLinker().accept(function.maker.fgraph).make_thunk()
        python = mode_for(program, backend_named("py"))
        self._link_and_call(program, python, python, REFERENCE, samples)
        self._link_and_call(program, unrewritten_mode(program), "FAST_COMPILE", REFERENCE, samples)
        if program.cost is not None:
            cost = replace(program, outputs=[program.cost], updates=[])
            self._link_and_call(cost, unrewritten_mode(cost), "FAST_COMPILE", REFERENCE, samples[:1])
        describe(program, narrow=False)

    def _link_and_call(
        self, program: Program, mode: Any, default_mode: Any, backend: str, samples: Sequence[Sample]
    ) -> Any:
        with self._noting_failure(), pytensor.config.change_flags(mode=default_mode):
            autodiff = backend_named(backend).autodiff(program, mode) if program.by_autodiff else None
            caller = Caller(program, mode, _Unread(backend), autodiff)
            with RECORDING.into(self._trace.calling):
                for sample in samples:
                    with contextlib.suppress(Exception):
                        self._dry_runs[backend](partial(caller.values, sample.fresh()))
            return caller.function
        return None

    @contextlib.contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._notes.append(type(error).__name__)

    def _note(self, graph: Any) -> None:
        if self._whole:
            # Lines that only the digest executes are no part of the trace.
            lines, RECORDING.lines = RECORDING.lines, {}
            try:
                self._notes.append(graph_digest(graph, RECORDING.classes))
            except Exception:  # then it must equal no other
                self._notes.append(uuid4().hex)
            RECORDING.lines = lines

    def _rewriting(self, rewrite: Callable[..., Any], _: Any, arguments: Any, options: Any) -> Any:
        if RECORDING.lines is self._trace.shaping:
            return rewrite(*arguments, **options)
        with RECORDING.into(self._trace.shaping):
            profile = rewrite(*arguments, **options)
            self._note(arguments[0] if arguments else options["fgraph"])
        return profile

    @staticmethod
    def _applying(initialise: Callable[..., None], node: Any, arguments: Any, options: Any) -> None:
        initialise(*arguments, **options)
        op = node.op
        while op is not None:
            RECORDING.classes.add(type(op))
            op = getattr(op, "scalar_op", None) or getattr(op, "core_op", None)

    def _only_writing_c(self, _: Any, linker: Any, *__: Any) -> None:
        """The caller then falls back on the Op's Python code."""
        if not self.is_brief:
            with contextlib.suppress(KeyError):
                linker.cmodule_key()
            linker.get_dynamic_module()
            for ask in (linker.header_dirs, linker.lib_dirs, linker.libraries, linker.compile_args):
                ask()
        raise NotImplementedError


_STAGE = _Stage()
