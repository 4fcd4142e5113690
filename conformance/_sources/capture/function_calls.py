"""The calls of one compiled function: each is screened, and those that are picked are written down."""

import contextlib
import copy
import hashlib
import os
import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from pytensor.tensor.type import TensorType

from conformance._data.observation import Failure, Outcome
from conformance._execution.adapters.registry import backend_named
from conformance._execution.calling import Observer, all_same
from conformance._execution.graphs.compiled import program_of
from conformance._execution.graphs.ops import is_generator
from conformance._sources.capture.judging import Judging
from conformance._sources.capture.live import outputs_of, results_of
from conformance._sources.capture.recording import Recording, Watched, was_made_here
from conformance._sources.capture.records import RUN_VARIABLE, CapturedCall, Doing, Occasion
from conformance._sources.capture.screen import Screen


@dataclass
class _Stretch:
    """The calls of one process during one occasion."""

    occasion: Occasion | None
    screen: Screen
    process: int = field(default_factory=os.getpid)
    # Of the last call that was written down: a digest of its inputs, its record and what it returned.
    digest: bytes = b""
    call: CapturedCall | None = None
    outcome: Outcome | None = None


class _Layout:
    """The positions of a function's inputs and outputs, by kind."""

    def __init__(self, function: Any) -> None:
        maker, specs = function.maker, list(enumerate(function.maker.inputs))
        self.program = program_of(maker.inputs, maker.outputs, maker.mode)
        self.data = [n for n, spec in specs if spec.shared and spec.update is None]
        self.overwritten = [n for n, spec in specs if spec.mutable and not is_generator(spec.variable)]
        types = [spec.variable.type for spec in maker.outputs]
        self.floats = [
            n for n, one in enumerate(types) if isinstance(one, TensorType) and one.dtype.startswith("float")
        ]


class FunctionCalls:
    """It lies on the function's maker, as `watched_as`."""

    def __init__(
        self, watched: Watched, recording: Recording, judging: Judging, sent_during: Occasion | None
    ) -> None:
        """`sent_during` is the occasion on which the function was sent to this process, if any."""
        self.watched, self._recording, self._judging, self._sent_during = (
            watched,
            recording,
            judging,
            sent_during,
        )
        self._adapter = backend_named(watched.record.backend or "py")
        self._stretch: _Stretch | None = None
        self._layout: _Layout | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """A spawned process learns whose calls it makes. In built-in types, since any program may load it."""
        whose = self.watched.record, self._recording.thread.occasion
        return tuple, ((os.environ.get(RUN_VARIABLE), pickle.dumps(whose)),)

    def call(
        self, original: Callable[..., Any], function: Any, args: Sequence[Any], kwargs: dict[str, Any]
    ) -> Any:
        """This runs in every call of the program's, so until one is picked it only keeps references."""
        stretch, layout = self._stretch_now(), self._layout or self._laid_out(function)
        stored = [container.storage[0] for container in function.input_storage]
        inputs = partial(_values, function, args, kwargs, stored)
        is_picked = stretch.screen.picks_inputs((*args, *kwargs.values()), [stored[n] for n in layout.data])
        call = self._write_inputs(stretch, inputs) if is_picked else None
        if layout.overwritten and not is_picked:
            inputs = partial(_values, function, *_with_copies(layout.overwritten, args, kwargs, stored))
        if stretch.occasion is None:
            self._recording.counts[self.watched.key] += 1
        self._recording.activity.set(Doing.CALLING, self.watched.key)
        try:
            returned = original(function, *args, **kwargs)
            outputs = outputs_of(function, returned)
        except Exception as error:
            if stretch.screen.picks_error(error) or call:
                failure = Failure.of(error, self._adapter.declines(error))
                self._write_outcome(stretch, function, call, inputs, lambda _: Outcome(failure=failure))
            raise
        try:
            is_odd = stretch.screen.picks_results([outputs[n] for n in layout.floats])
        except Exception as error:  # a lazy backend raises when a result is read
            is_odd = stretch.screen.picks_error(error)
        if is_odd or call:
            results = results_of(function, returned)
            self._write_outcome(stretch, function, call, inputs, partial(self._read, results, inputs))
        return returned

    def _stretch_now(self) -> _Stretch:
        occasion, stretch = self._recording.thread.occasion or self._sent_during, self._stretch
        if stretch is None or stretch.occasion is not occasion or stretch.process != os.getpid():
            sparing = (occasion is not None and occasion.is_search) or self.watched.is_large
            reads_inputs = occasion is None and "draws" not in self.watched.record.roles
            self._stretch = stretch = _Stretch(occasion, Screen(sparing, reads_inputs))
        return stretch

    def _laid_out(self, function: Any) -> _Layout:
        self._layout = _Layout(function)
        return self._layout

    def _write_inputs(
        self, stretch: _Stretch, inputs: Callable[[], list[Any]], anew: bool = False
    ) -> CapturedCall | None:
        """The record of the last call serves again where the inputs are the same."""
        try:
            values = inputs()
        except Exception:  # PyTensor refuses these arguments before any backend sees them
            return None
        digest = b""
        with contextlib.suppress(Exception):  # `record` tells of what cannot be pickled
            content = [
                (v, getattr(v, "strides", None)) for v in values if not isinstance(v, np.random.Generator)
            ]
            digest = hashlib.sha1(pickle.dumps(content), usedforsecurity=False).digest()
        if anew or not digest or digest != stretch.digest:
            watched, occasion, number = self.watched, stretch.occasion, stretch.screen.count
            tried = occasion is not None and occasion.is_search
            stretch.call = self._recording.record(watched, occasion, f"call_{number}", values, number, tried)
            stretch.digest, stretch.outcome = digest, None
            # What lies behind a sampler's function is given its points when it returns.
            if stretch.call and not tried:
                self._recording.pass_on(watched, occasion, f"call_{number}", values, watched.derived)
        return stretch.call

    def _write_outcome(
        self,
        stretch: _Stretch,
        function: Any,
        call: CapturedCall | None,
        inputs: Callable[[], list[Any]],
        read: Callable[[CapturedCall], Outcome],
    ) -> None:
        if not (call := call or self._write_inputs(stretch, inputs)):
            return
        outcome, first, watched = read(call), stretch.outcome, self.watched
        if first and (
            first.failure
            or outcome.failure
            or "draws" in watched.record.roles
            or not watched.record.is_the_programs_own
        ):
            if first.is_finite == outcome.is_finite and bool(first.failure) == bool(outcome.failure):
                return
            if not (call := self._write_inputs(stretch, inputs, anew=True)):
                return
        elif first and all_same(first.values, outcome.values):
            return
        stretch.outcome = stretch.outcome or outcome
        self._recording.record_outcome(watched, stretch.occasion, call, outcome, stretch.screen.count)
        # A copy of a function may read other shared variables than the one that was compiled.
        watched.function = function
        is_in_own_occasion = stretch.occasion is not None and was_made_here(stretch.occasion.key)
        if (
            was_made_here(watched.key)
            and not self._recording.activity.is_the_programs
            and not is_in_own_occasion
        ):
            self._judging.judge_calls(stretch.occasion)  # a child may be ended without notice

    def _read(self, results: list[Any], inputs: Callable[[], list[Any]], call: CapturedCall) -> Outcome:
        assert self._layout is not None
        try:
            arguments = inputs()
            for n in self._layout.overwritten:
                arguments[n] = call.sample.arguments[n].value
            return Observer(self._layout.program, self._adapter).outcome_of(results, arguments, call.sample)
        except Exception as error:
            return Outcome(failure=Failure.of(error, self._adapter.declines(error)))


def _with_copies(
    positions: Sequence[int], args: Sequence[Any], kwargs: dict[str, Any], stored: list[Any]
) -> tuple[list[Any], dict[str, Any], list[Any]]:
    """Of the inputs that a call may overwrite."""
    given, kept = (
        [copy.copy(v) if n in positions else v for n, v in enumerate(values)] for values in (args, stored)
    )
    return given, {name: copy.copy(value) for name, value in kwargs.items()}, kept


def _values(function: Any, args: Sequence[Any], kwargs: dict[str, Any], stored: list[Any]) -> list[Any]:
    values = []
    for n, (spec, container) in enumerate(zip(function.maker.inputs, function.input_storage, strict=True)):
        if n < len(args) or spec.name in kwargs:
            value, downcast = args[n] if n < len(args) else kwargs[spec.name], container.allow_downcast
        elif container.required:
            raise TypeError(f"missing input {spec.name}")
        else:
            value, downcast = stored[n], True
            if is_generator(spec.variable) and not isinstance(value, np.random.Generator):
                value = np.random.default_rng(0)  # JAX and MLX keep a key in its place
        values.append(spec.variable.type.filter(value, allow_downcast=function.trust_input or downcast))
    return values
