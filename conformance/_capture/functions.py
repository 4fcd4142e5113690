"""Watches each function that a program compiles, and the inputs of its calls."""

import contextlib
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import wraps
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from pytensor.compile.mode import get_mode, predefined_linkers, predefined_modes
from pytensor.compile.sharedvalue import SharedVariable
from pytensor.graph.basic import Constant

from conformance._capture.derivations import Derivation, Derivations
from conformance._capture.judging import Judging
from conformance._capture.recording import (
    Recording,
    Watched,
    being_compiled,
    caller_of_pytensor,
    givens_being_compiled,
    value_in_call,
)
from conformance._capture.records import CallCount, CompileFailed, Derived, Doing
from conformance._model.errors import first_line
from conformance._model.graph import Program, Variable
from conformance._model.status import REFERENCE
from conformance._model.variables import Blame
from conformance._pymc import models
from conformance._pytensor.ops import is_generator, is_random, roots_of
from conformance._pytensor.pickled import copied
from conformance._pytensor.releases import Function, FunctionMaker, ancestors, graph_inputs

# Of one function: its first calls, then ever rarer ones, and a few with a new shape or that raised.
FIRST_CALLS = 8
LATER_CALLS = frozenset(4**power for power in range(2, 11))
NEW_SHAPES = 4
RAISING_CALLS = 2
_LIBRARIES = ("pymc", "pymc_extras", "nutpie", "bambi")


@dataclass
class _Calls:
    watched: Watched
    count: int = 0
    raised: int = 0
    novel: int = 0
    shapes: set[Any] = field(default_factory=set)
    of_sampler: bool = False


class Functions:
    def __init__(
        self,
        recording: Recording,
        derivations: Derivations,
        judging: Judging,
        alive: Callable[[], None],
        run: str,
    ) -> None:
        """`run` tells this run of the program from any other, and is the same in all its processes."""
        self._recording, self._derivations, self._alive = recording, derivations, alive
        self._calls: WeakKeyDictionary[Any, _Calls] = WeakKeyDictionary()
        self._called: list[_Calls] = []
        self._checked: WeakKeyDictionary[Derivation, Watched] = WeakKeyDictionary()
        self._judging, self._run = judging, run

    def install(self) -> None:
        self._wrap(FunctionMaker, "__init__", self._compiling)
        self._wrap(FunctionMaker, "create", self._linking)
        self._wrap(Function, "copy", self._copying)
        self._wrap(Function, "__call__", self._calling)

    def finish(self) -> None:
        for calls in self._called:
            self._recording.send(CallCount(calls.watched.key, calls.count))

    def watch(self, program: Program, backend: str, only_on: tuple[str, ...] | None = None) -> Watched:
        """Writes down a graph, and with it the gradients, rewrites and terms that lie behind it."""
        line, behind = self._recording.line(), self._derivations.behind(program.results)
        roles = tuple(map(self._derivations.role_of, program.results))
        model = next((derivation.model for derivation in behind if derivation.model), None)
        names = models.names_of(program.results, model or models.current())
        asked_for = self._recording.purpose not in (None, "posterior") and "draws" in roles
        if only_on and (asked_for or "log-density" in roles):
            only_on = None
        elif only_on:
            roles = ()  # an initial point is drawn, but it is none of the model's draws
        watched = self._recording.register(
            program, line, backend=backend, only_on=only_on, roles=roles, variables=names
        )
        watched.givens = givens_being_compiled() if behind else {}
        if self._recording.awaiting_points is None:  # a sampler's graphs get the points of its posterior
            watched.givens |= {
                v: part for root in program.inputs for v, part in self._recording.joined.get(root, {}).items()
            }
        for derivation in (d for d in behind if d.program):
            if derivation not in self._checked:
                self._checked[derivation] = self._registered(derivation, program, model)
            self.attach(watched, self._checked[derivation])
        if self._recording.awaiting_points is None and only_on is None and "pymc" in sys.modules:
            watched.judge = self._judge_of_calls(watched, program, behind, line)
        if model and "log-density" in roles:
            terms, names = models.terms_of(model)
            derived = Program(roots_of(terms), terms, including=program.including)
            self.attach(
                watched,
                self._recording.register(derived, f"{line}:terms", terms_of=watched.key, variables=names),
            )
        return watched

    def _judge_of_calls(
        self, watched: Watched, program: Program, behind: list[Derivation], line: str
    ) -> Callable[[int, Sequence[Any]], Sequence[Blame]] | None:
        explicit = [variable for variable in program.inputs if not isinstance(variable, SharedVariable)]
        inputs, outputs = _as_written(explicit, program)
        density = next((derivation for derivation in behind if derivation.model), None)
        if density and hasattr(density.model, "basic_RVs"):
            judge, wanted = self._judging.of_log_density(density, line), density.model.value_vars
        elif formulas := [derivation.formula for derivation in behind if derivation.formula]:
            judge, wanted = self._judging.of_formulas(formulas, inputs, line), []
        # PyMC's initial point is random too.
        elif is_random(outputs) and (self._recording.purpose or not _is_called_by_a_library()):
            judge, wanted = self._judging.of_draws(inputs, outputs, line), []
        else:
            return None

        def of_call(number: int, values: Sequence[Any]) -> Sequence[Blame]:
            given = dict(zip(program.inputs, values, strict=True))
            known = {v: value_in_call(v, watched, given) for v in wanted if v in watched.givens}
            return judge(number, dict(zip(inputs, map(given.get, explicit), strict=True)) | known)

        return of_call

    def _registered(self, derivation: Derivation, function: Program, model: Any) -> Watched:
        """It is the same on every backend, so the reference can stand for all."""
        place, program = f"{self._recording.line()}:{derivation.kind}", derivation.program
        role = (
            "gradient" if derivation.kind == "gradient" else self._derivations.role_of(derivation.sources[0])
        )
        if not isinstance(program, Program):
            return self._recording.register(str(program), place, only_on=(), roles=(role,))
        program = replace(program, including=function.including, excluding=function.excluding)
        names = models.names_of([program.inputs[n] for n in program.wrt], model)
        return self._recording.register(
            program,
            place,
            only_on=(),
            roles=(role,) * len(program.outputs),
            variables=names,
            of_log_density=self._derivations.role_of(derivation.sources[0]) == "log-density",
        )

    def attach(self, function: Watched, derived: Watched) -> None:
        """A derived graph gets the function's values if it has the same inputs, else a sampler's points."""
        self._recording.send(Derived(derived.key, function.key))
        derived.first_function = derived.first_function or function.key
        known = {*function.inputs, *function.givens}
        if derived.inputs and all(v in known or isinstance(v, SharedVariable) for v in derived.inputs):
            function.derived.append(derived)

    def _wrap(self, owner: type, method: str, outermost: Callable[..., Any]) -> None:
        original, recording = getattr(owner, method), self._recording

        @wraps(original)
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            if recording.busy:
                return original(*args, **kwargs)
            before = recording.activity.current
            try:
                with recording.unwatched():
                    return outermost(original, *args, **kwargs)
            finally:
                recording.activity.set(*before)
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
            backend = _backend_of(get_mode(mode))
            # PyMC runs its initial point and its shapes in Python, whatever the user's backend.
            always_python = _is_called_by_a_library() and backend == "py" != _backend_of(get_mode(None))
            watched = self.watch(_program(inputs, outputs, mode), backend, ("py",) if always_python else None)
        except Exception as error:
            watched = self._recording.register(
                f"its graph cannot be read: {first_line(error)}", self._recording.line()
            )
        self._calls[maker] = _Calls(watched)
        # A sampler pickles its functions for the chains that it spawns.
        if self._recording.awaiting_points is not None:
            maker.watched_as = self._run, watched.key, watched.place
        self._linking(original, maker, inputs, outputs, mode, *args, **kwargs)

    def _linking(self, original: Any, maker: Any, /, *args: Any, **kwargs: Any) -> Any:
        key = self._calls[maker].watched.key if maker in self._calls else 0
        self._recording.activity.set(Doing.COMPILING, key)
        try:
            return original(maker, *args, **kwargs)
        except Exception as error:
            # A graph with a missing or an unused input is the program's own mistake.
            if type(error).__name__ not in ("MissingInputError", "UnusedInputError"):
                self._recording.send(CompileFailed(key))
            raise

    def _copying(self, original: Any, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        copy = original(function, *args, **kwargs)
        if function.maker in self._calls:
            self._calls[copy.maker] = self._calls[function.maker]
        return copy

    def _calling(self, original: Any, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        run, key, place = getattr(function.maker, "watched_as", (None, 0, ""))
        if function.maker not in self._calls and run == self._run:
            self._calls[function.maker] = _Calls(Watched(key, place, []), of_sampler=True)
        if function.maker not in self._calls:
            if not self._recording.activity.is_the_programs:
                return original(function, *args, **kwargs)  # the parent has the graph that it sent here
            reason = "it was loaded already compiled, so the graph as written is gone"
            self._calls[function.maker] = _Calls(self._recording.register(reason, self._recording.line()))
        calls = self._calls[function.maker]
        calls.count += 1
        if calls.count == 1:
            self._called.append(calls)
        shapes = tuple(
            (getattr(v, "shape", None), getattr(v, "strides", None)) for v in (*args, *kwargs.values())
        )
        due = calls.count <= FIRST_CALLS or calls.count in LATER_CALLS
        if not due and calls.novel < NEW_SHAPES and shapes not in calls.shapes:
            due, calls.novel = True, calls.novel + 1
        if due:
            calls.shapes.add(shapes)
            # Before the call: it may change its inputs, or never return.
            self._record(calls, function, args, kwargs)
        self._recording.activity.set(Doing.CALLING, calls.watched.key)
        try:
            return original(function, *args, **kwargs)
        except Exception:
            if not due and calls.raised < RAISING_CALLS:
                calls.raised += 1
                self._record(calls, function, args, kwargs)
            raise

    def _record(self, calls: _Calls, function: Any, args: Any, kwargs: Any) -> None:
        values = None
        with contextlib.suppress(Exception):  # PyTensor refuses these arguments before any backend sees them
            values = _values(function, args, kwargs)
        if values is not None:
            watched, blames = calls.watched, []
            # A sampler's points are judged when it returns.
            if watched.judge and self._recording.awaiting_points is None and self._recording.admits(watched):
                with contextlib.suppress(Exception):  # if a substitute raises, so does the call
                    blames = [*watched.judge(calls.count, values)]
            self._recording.record(
                watched, f"call_{calls.count}", values, calls.count, calls.of_sampler, blames
            )


def _as_written(explicit: list[Variable], program: Program) -> tuple[list[Variable], list[Variable]]:
    """The author's own inputs and outputs, by which their laws are known. Else a copy, safe from rewrites."""
    given = being_compiled("outputs")
    outputs = [
        getattr(one, "variable", one) for one in (given if isinstance(given, list | tuple) else [given])
    ]
    if not being_compiled("givens") and all(hasattr(output, "owner") for output in outputs):
        # An input that was computed from others, as a model's variable is, has been copied with its name.
        above = set(ancestors(outputs))
        named = {variable.name: variable for variable in above if variable.name}
        inputs = [v if v in above else named.get(v.name, v) for v in explicit]
        rest = (v for v in graph_inputs(outputs, blockers=inputs) if v not in inputs)
        if all(isinstance(v, SharedVariable | Constant) for v in rest) and all(
            v.name or v in above for v in explicit
        ):
            return inputs, outputs
    return explicit, copied(program.outputs)


def _is_called_by_a_library() -> bool:
    return caller_of_pytensor().f_globals.get("__name__", "").partition(".")[0] in _LIBRARIES


def _backend_of(mode: Any) -> str:
    linker = mode.linker
    if hasattr(linker, "use_cloop"):
        return REFERENCE if linker.c_thunks else "py"
    named = (name for name, known in predefined_linkers.items() if type(known) is type(linker))
    return next(named, type(linker).__name__)


def _program(inputs: Any, outputs: Any, mode: Any) -> Program:
    specs = [FunctionMaker.wrap_in(spec) for spec in inputs]
    listed = outputs if isinstance(outputs, list | tuple) else [] if outputs is None else [outputs]
    updated = [(spec.variable, spec.update) for spec in specs if spec.update is not None]
    program = Program(
        inputs=[spec.variable for spec in specs],
        outputs=[FunctionMaker.wrap_out(output).variable for output in listed],
        updates=[pair for pair in updated if isinstance(pair[0], SharedVariable)],
    )
    program.outputs += [new for old, new in updated if not isinstance(old, SharedVariable)]
    program.including, program.excluding = asked_rewrites(get_mode(mode))
    return program


def asked_rewrites(mode: Any) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """What a mode adds to and takes from its linker's usual rewrites."""
    query = getattr(mode, "provided_optimizer", None)
    usual = set(getattr(mode.linker, "incompatible_rewrites", ()))
    for stock in predefined_modes.values():
        if type(stock.linker) is type(mode.linker):
            usual |= set(getattr(stock.provided_optimizer, "exclude", ()))
    # These choose a backend or a level of rewriting, which the replay does for itself.
    stock_tags = {"fast_run", "fast_compile", "minimum_compile", "py_only", *predefined_linkers}
    including = set(getattr(query, "include", ())) - stock_tags
    return tuple(sorted(including)), tuple(sorted(set(getattr(query, "exclude", ())) - usual))


def _values(function: Any, args: Any, kwargs: Any) -> list[Any]:
    values = []
    for n, (spec, container) in enumerate(zip(function.maker.inputs, function.input_storage, strict=True)):
        if n < len(args) or spec.name in kwargs:
            value, downcast = args[n] if n < len(args) else kwargs[spec.name], container.allow_downcast
        elif container.required:
            raise TypeError(f"missing input {spec.name}")
        else:
            value, downcast = container.storage[0], True
            if is_generator(spec.variable) and not isinstance(value, np.random.Generator):
                value = np.random.default_rng(0)  # JAX and MLX keep a key in its place
        values.append(spec.variable.type.filter(value, allow_downcast=function.trust_input or downcast))
    return values
