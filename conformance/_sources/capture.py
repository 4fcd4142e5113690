"""Watches PyTensor inside a user's program: each function that it compiles, and the inputs of its calls."""

import hashlib
import os
import pickle
import sys
import threading
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import wraps
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pytensor
from pytensor.compile.mode import get_mode, predefined_linkers, predefined_modes
from pytensor.compile.sharedvalue import SharedVariable

from conformance._model.errors import first_line
from conformance._model.graph import Argument, Program, Sample
from conformance._model.locations import PACKAGE
from conformance._pytensor.configuration import changed_settings
from conformance._pytensor.releases import Function, FunctionMaker
from conformance._sources.pickled import Pickled, detached
from conformance._sources.records import CallCount, CapturedCall, CapturedFunction, Gap, Record

# Of one function: its first calls, then ever rarer ones, and a few with a new shape or that raised.
FIRST_CALLS = 8
LATER_CALLS = frozenset(4**power for power in range(2, 11))
NEW_SHAPES = 4
RAISING_CALLS = 2
FUNCTIONS_PER_LINE = 20
FUNCTIONS = 200
BYTES_PER_CALL = 256 * 2**20


@dataclass
class _Watched:
    line: str
    recipe: Pickled | str
    settings: dict[str, str]
    name: str | None = None
    calls: int = 0
    raised: int = 0
    novel: int = 0
    shapes: set[Any] = field(default_factory=set)
    last_recorded: bytes = b""


class Capture:
    def __init__(
        self, script: Callable[[], str | None], send: Callable[[Record], object], alive: Callable[[], None]
    ) -> None:
        self._script, self._send, self._alive = script, send, alive
        self._watched: WeakKeyDictionary[Any, _Watched] = WeakKeyDictionary()
        self._announced: list[_Watched] = []
        self._called_at: Counter[str] = Counter()
        self._thread, self._process = threading.local(), os.getpid()

    def install(self) -> None:
        self._wrap(FunctionMaker, "__init__", self._compiling)
        self._wrap(FunctionMaker, "create", lambda original, *args, **kwargs: original(*args, **kwargs))
        self._wrap(Function, "copy", self._copying)
        self._wrap(Function, "__call__", self._calling)

    def finish(self) -> None:
        for watched in self._announced:
            self._send(CallCount(watched.name or "", watched.calls))

    def _wrap(self, owner: type, method: str, outermost: Callable[..., Any]) -> None:
        """Ops compile and call inner functions of their own. Only the outermost are the user's."""
        original = getattr(owner, method)

        @wraps(original)
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            if getattr(self._thread, "inside", False) or os.getpid() != self._process:
                return original(*args, **kwargs)
            self._thread.inside = True
            try:
                return outermost(original, *args, **kwargs)
            finally:
                self._thread.inside = False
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
            # Now, because rewriting changes the graph in place.
            recipe: Pickled | str = Pickled.of(_program(inputs, outputs, mode))
        except Exception as error:
            recipe = f"its graph cannot be pickled: {first_line(error)}"
        original(maker, inputs, outputs, mode, *args, **kwargs)
        self._watched[maker] = _Watched(self._line(), recipe, changed_settings())

    def _copying(self, original: Any, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        copy = original(function, *args, **kwargs)
        if function.maker in self._watched:
            self._watched[copy.maker] = self._watched[function.maker]
        return copy

    def _calling(self, original: Any, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        if function.maker not in self._watched:
            reason = "it was loaded already compiled, so the graph as written is gone"
            self._watched[function.maker] = _Watched(self._line(), reason, {})
        watched = self._watched[function.maker]
        watched.calls += 1
        call = watched.calls
        shapes = tuple(
            (getattr(v, "shape", None), getattr(v, "strides", None)) for v in (*args, *kwargs.values())
        )
        due = call <= FIRST_CALLS or call in LATER_CALLS
        if not due and watched.novel < NEW_SHAPES and shapes not in watched.shapes:
            due, watched.novel = True, watched.novel + 1
        if due:
            watched.shapes.add(shapes)
            # Before the call: it may change its inputs, or never return.
            self._record(watched, call, function, args, kwargs)
        try:
            return original(function, *args, **kwargs)
        except Exception:
            if not due and watched.raised < RAISING_CALLS:
                watched.raised += 1
                self._record(watched, call, function, args, kwargs)
            raise

    def _record(self, watched: _Watched, call: int, function: Any, args: Any, kwargs: Any) -> None:
        if watched.name is None:
            watched.name = self._announce(watched)
        if not watched.name or isinstance(watched.recipe, str):
            return
        try:
            values = _values(function, args, kwargs)
        except Exception:
            return  # PyTensor refuses these arguments before any backend sees them
        if sum(getattr(value, "nbytes", 0) for value in values) > BYTES_PER_CALL:
            self._send(
                Gap(
                    f"{watched.name}: a call with over {BYTES_PER_CALL >> 20} MiB of inputs was not recorded."
                )
            )
            return
        try:
            arguments = tuple(map(Argument.of, values))
            content = pickle.dumps([a for a in arguments if not isinstance(a.value, np.random.Generator)])
        except Exception as error:
            self._send(Gap(f"{watched.name}: the inputs of a call cannot be pickled: {first_line(error)}"))
            return
        if (mark := hashlib.sha256(content).digest()) != watched.last_recorded:
            watched.last_recorded = mark
            self._send(CapturedCall(watched.name, Sample(f"call_{call}", arguments), call))

    def _announce(self, watched: _Watched) -> str:
        """The function's name, or nothing if there are too many."""
        count = self._called_at[watched.line] + 1
        if count > FUNCTIONS_PER_LINE or self._called_at.total() >= FUNCTIONS:
            limits = f"{FUNCTIONS_PER_LINE} a line and {FUNCTIONS} in all"
            self._send(Gap(f"{watched.line}: functions beyond the limits ({limits}) were not checked."))
            return ""
        self._called_at[watched.line] = count
        name = watched.line if count == 1 else f"{watched.line}#{count}"
        self._announced.append(watched)
        self._send(CapturedFunction(name, watched.recipe, watched.settings))
        return name

    def _line(self) -> str:
        """The innermost line of the script itself; in a thread without one, the caller of PyTensor."""
        frame: Any = sys._getframe()
        inside = (str(Path(pytensor.__file__).parent), str(PACKAGE))
        fallback = ""
        while frame:
            place = f"{Path(frame.f_code.co_filename).name}:{frame.f_lineno}"
            if frame.f_code.co_filename == self._script():
                return place
            if not fallback and not frame.f_code.co_filename.startswith(inside):
                fallback = place
            frame = frame.f_back
        return fallback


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
    return detached(program)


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
            if type(spec.variable.type).__name__.startswith("Random") and not isinstance(
                value, np.random.Generator
            ):
                value = np.random.default_rng(0)  # JAX and MLX keep a key in its place
        values.append(spec.variable.type.filter(value, allow_downcast=function.trust_input or downcast))
    return values
