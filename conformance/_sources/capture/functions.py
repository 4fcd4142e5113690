"""Watches each function that a program compiles, and what its calls take and return."""

import os
import pickle
import pkgutil
import sys
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any
from weakref import WeakKeyDictionary

from pytensor.compile.mode import get_mode

from conformance._data.errors import first_line
from conformance._data.graph import Program
from conformance._data.observation import Failure
from conformance._execution.adapters.registry import backend_named
from conformance._execution.graphs.compiled import backend_of, program_of
from conformance._execution.graphs.releases import Function, FunctionMaker
from conformance._execution.quiet import collecting_failed_rewrites
from conformance._sources.capture.derivations import Derivation, Derivations
from conformance._sources.capture.function_calls import FunctionCalls
from conformance._sources.capture.gradients import joined
from conformance._sources.capture.judging import Judging
from conformance._sources.capture.merged import expectation_of
from conformance._sources.capture.plugin import Plugin
from conformance._sources.capture.recording import (
    Recording,
    Watched,
    caller_of_pytensor,
    givens_being_compiled,
)
from conformance._sources.capture.records import (
    RUN_VARIABLE,
    CallCount,
    Derived,
    Doing,
    Linked,
    Occasion,
)


class Functions:
    def __init__(
        self, recording: Recording, derivations: Derivations, judging: Judging, alive: Callable[[], None]
    ) -> None:
        self.recording, self.derivations, self.judging = recording, derivations, judging
        self._alive, self._plugin = alive, Plugin(self)
        self._checked: WeakKeyDictionary[Derivation, Watched] = WeakKeyDictionary()

    def install(self, plugin: str) -> None:
        self._wrap(FunctionMaker, "__init__", self._compiling)
        self._wrap(FunctionMaker, "create", self._linking)
        self._wrap(Function, "copy", self._copying)
        self._wrap(Function, "__call__", self._calling)
        self._plugin = pkgutil.resolve_name(plugin)(self)

    def finish(self) -> None:
        for key, count in self.recording.counts.items():
            self.recording.send(CallCount(key, count))
        self.judging.finish()

    def watch(self, program: Program, backend: str | None, only_on: tuple[str, ...] | None = None) -> Watched:
        """Writes down a graph, and with it the gradients and rewrites that lie behind it."""
        behind, occasion = self.derivations.behind(program.results), self.recording.thread.occasion
        roles = self.derivations.roles_of(program.results)
        asked_for = occasion and not occasion.is_search and "draws" in roles
        if only_on and (asked_for or "log-density" in roles):
            only_on = None
        elif only_on:
            roles = ()  # an initial point is drawn, but it is none of the model's draws
        names = self._plugin.names_of(program.results, behind)
        watched = self.recording.register(
            program, backend=backend, only_on=only_on, roles=roles, variables=names
        )
        if behind:
            watched.givens = givens_being_compiled() | self._plugin.joined_in(program)
        unregistered: dict[object, list[Derivation]] = defaultdict(list)
        for one in (one for one in behind if one.program and one not in self._checked):
            has_cost = isinstance(one.program, Program) and one.program.cost is not None
            unregistered[one.program.cost if has_cost else one].append(one)  # type: ignore[union-attr]
        for group in unregistered.values():
            self._checked.update(dict.fromkeys(group, self._registered(group, program, behind)))
        for derived in dict.fromkeys(self._checked[one] for one in behind if one.program):
            self.attach(watched, derived)
        if only_on is None:
            self._plugin.on_function(watched, program, behind)
        return watched

    def attach(self, function: Watched, derived: Watched) -> None:
        self.recording.send(Derived(derived.key, function.key))
        derived.first_function = derived.first_function or function.key
        function.derived.append(derived)

    def is_called_by_a_library(self) -> bool:
        return caller_of_pytensor().f_globals.get("__name__", "").partition(".")[0] in self._plugin.libraries

    def _registered(self, group: list[Derivation], function: Program, behind: list[Derivation]) -> Watched:
        """A derivation, or several gradients of one cost. It is the same on every backend."""
        derivation, programs = group[0], [one.program for one in group if isinstance(one.program, Program)]
        program, details = (
            joined(programs) if programs[1:] else derivation.program,
            {"part": derivation.kind, "only_on": ()},
        )
        (of_source,) = self.derivations.roles_of(derivation.sources[:1]) or (None,)
        role = "gradient" if derivation.kind == "gradient" else of_source
        if not isinstance(program, Program):
            return self.recording.register(str(program), roles=(role,), **details)
        return self.recording.register(
            replace(program, including=function.including, excluding=function.excluding),
            roles=(role,) * len(program.outputs),
            variables=self._plugin.names_of([program.inputs[n] for n in program.wrt], behind),
            of_log_density=of_source == "log-density",
            **details,
        )

    def _wrap(self, owner: type, method: str, outermost: Callable[..., Any]) -> None:
        original, thread, activity = getattr(owner, method), self.recording.thread, self.recording.activity

        @wraps(original)
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            if thread.busy:
                return original(*args, **kwargs)
            before, thread.busy = activity.current, True
            try:
                return outermost(original, *args, **kwargs)
            finally:
                thread.busy = False
                activity.set(*before)
                self._alive()

        setattr(owner, method, wrapper)

    def _compiling(
        self,
        original: Any,
        /,
        maker: Any,
        inputs: Any,
        outputs: Any,
        mode: Any = None,
        *args: Any,
        **kwargs: Any,
    ) -> None:
        try:
            backend = backend_of(get_mode(mode))
            # PyMC runs its initial point and its shapes in Python, whatever the user's backend.
            always_python = self.is_called_by_a_library() and backend == "py" != backend_of(get_mode(None))
            program = program_of(inputs, outputs, mode)
            program.expect = expectation_of(program)
            watched = self.watch(program, backend, ("py",) if always_python else None)
        except Exception as error:
            watched = self.recording.register(f"its graph cannot be read: {first_line(error)}")
        self._follow(maker, watched)
        self._linking(original, maker, inputs, outputs, mode, *args, **kwargs)

    def _follow(self, maker: Any, watched: Watched, sent_during: Occasion | None = None) -> FunctionCalls:
        maker.watched_as = FunctionCalls(watched, self.recording, self.judging, sent_during)
        return maker.watched_as

    def _linking(self, original: Any, maker: Any, /, *args: Any, **kwargs: Any) -> Any:
        if not isinstance(calls := getattr(maker, "watched_as", None), FunctionCalls):
            self.recording.activity.set(Doing.COMPILING)
            return original(maker, *args, **kwargs)
        watched = calls.watched
        compiled, adapter = watched.compiled, backend_named(watched.record.backend or "py")
        self.recording.activity.set(Doing.COMPILING, watched.key)
        try:
            with collecting_failed_rewrites(compiled.failed_rewrites):
                function = original(maker, *args, **kwargs)
        except Exception as error:
            # A graph with a missing or an unused input is the program's own mistake.
            if type(error).__name__ not in ("MissingInputError", "UnusedInputError"):
                compiled.failure = Failure.of(error, adapter.declines(error))
            raise
        finally:
            if compiled.failure or compiled.failed_rewrites:
                self.recording.send(Linked(watched.key, compiled))
        watched.function = function
        return function

    def _copying(self, original: Any, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        copy = original(function, *args, **kwargs)
        copy.maker.watched_as = getattr(function.maker, "watched_as", None)
        return copy

    def _calling(self, original: Any, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        calls = getattr(function.maker, "watched_as", None)
        # An Op's own function, which PyMC may call when it folds a constant.
        if calls is None and sys._getframe(2).f_globals.get("__name__", "").startswith("pytensor."):
            return original(function, *args, **kwargs)
        if not isinstance(calls, FunctionCalls):
            calls = self._of_unpickled(function.maker, calls)
        return calls.call(original, function, args, kwargs)

    def _of_unpickled(self, maker: Any, mark: tuple[str, bytes] | None) -> FunctionCalls:
        if not mark or mark[0] != os.environ[RUN_VARIABLE]:
            reason = "it was loaded already compiled, so the graph as written is gone"
            return self._follow(maker, self.recording.register(reason))
        record, occasion = pickle.loads(mark[1])
        if watched := self.recording.made.get(record.key):
            return self._follow(maker, watched)
        return self._follow(maker, Watched(record), occasion)
