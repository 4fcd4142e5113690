"""Watches the graphs that PyMC converts to JAX, and the gradients that JAX takes of them."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial, wraps
from typing import Any

import numpy as np
from pytensor.compile.sharedvalue import SharedVariable

from conformance._data.errors import first_line
from conformance._data.graph import Program, Variable
from conformance._data.observation import Outcome, Value
from conformance._execution.adapters import jax_functions
from conformance._execution.graphs.ops import roots_of
from conformance._execution.graphs.pickled import copied
from conformance._pymc import models
from conformance._pymc.watching.hooks import hook_functions
from conformance._sources.capture.functions import Functions
from conformance._sources.capture.recording import Watched, value_of
from conformance._sources.capture.records import Gap, Occasion
from conformance._sources.capture.screen import Screen


class Jaxified:
    def __init__(self, functions: Functions) -> None:
        self._functions, self._recording = functions, functions.recording
        hook_functions(self._recording, "pymc.sampling.jax", {"get_jaxified_graph": self._converting})

    def gradients_of(
        self, functions: Sequence[Watched], handed: dict[Watched, Callable[..., Any]], occasion: Occasion
    ) -> list[Watched]:
        """Of each log-density that was compiled for JAX without a gradient, and never seen to be called."""
        called, found = self._recording.calls.keys(occasion), list[Watched]()
        for watched in (one for one in functions if one.function and one.key not in called):
            if (
                (written := watched.program)
                and watched.record.backend == "jax"
                and _is_a_lone_log_density(watched)
            ):
                explicit = [v for v in watched.inputs if not isinstance(v, SharedVariable)]
                data = [value_of(v) for v in watched.inputs[len(explicit) :]]
                both = handed.get(watched) or jax_functions.with_gradient(
                    watched.function.vm.jit_fn, explicit, data
                )
                handed[watched] = partial(_value_alone, both, len(explicit))
                (cost,) = copied(written.outputs, dict(zip(written.inputs, watched.inputs, strict=True)))
                found += self._watch_gradient(explicit, cost, both)
        return found

    def _converting(self, original: Any, /, inputs: Any = None, outputs: Any = None) -> Any:
        with self._recording.unwatched():
            explicit = list(inputs or (v for v in roots_of(outputs) if not isinstance(v, SharedVariable)))
            shared = [v for v in roots_of(outputs) if isinstance(v, SharedVariable)]
            watched = self._functions.watch(Program([*explicit, *shared], list(outputs)), "jax")
            watched.frozen = {variable: np.array(value_of(variable)) for variable in shared}
            converted = original(inputs, outputs)
            if _is_a_lone_log_density(watched):
                both = jax_functions.with_gradient(converted, explicit)
                watched.handed = partial(_value_alone, both, len(explicit))
                for gradient in self._watch_gradient(explicit, outputs[0], both):
                    self._functions.attach(watched, gradient)
            else:
                jitted = jax_functions.jitted(converted)
                watched.handed = lambda *values: jitted(*values[: len(explicit)])
        seen, unseen = (Screen(watched.is_large, reads_inputs=True) for _ in range(2))

        @wraps(converted)
        def recorded(*arguments: Any) -> Any:
            results = converted(*arguments)
            if (values := jax_functions.concrete(arguments)) is not None:
                self._on_call(watched, seen, jax_functions.concrete(results), *values)
            elif not self._recording.thread.occasion:
                # The program's own loop leaves no trace from which to take points.
                jax_functions.report_when_run(partial(self._on_call, watched, unseen, None), arguments)
            return results

        return recorded

    def _on_call(
        self, watched: Watched, screen: Screen, results: Sequence[Any] | None, *arguments: Any
    ) -> None:
        """Without `results`, it is a step of a loop that JAX has compiled."""
        recording, occasion = self._recording, self._recording.thread.occasion
        values = [
            np.asarray(argument, v.dtype) for argument, v in zip(arguments, watched.inputs, strict=False)
        ]
        if not screen.picks_inputs(values, ()) | screen.picks_results(results or ()):
            return
        values += watched.frozen.values()
        name, in_a_sampler = (
            f"{'call' if results else 'step'}_{screen.count}",
            bool(occasion and occasion.is_search),
        )
        number, tried = (screen.count, in_a_sampler) if results else (0, True)
        with recording.unwatched():
            if call := recording.record(watched, occasion, name, values, number, tried):
                if results:
                    recording.record_outcome(watched, occasion, call, Outcome([*map(Value, results)]), number)
                if not in_a_sampler:
                    recording.pass_on(watched, occasion, name, values, watched.derived, tried)

    def _watch_gradient(
        self, inputs: list[Variable], cost: Variable, both: Callable[..., Any]
    ) -> Iterator[Watched]:
        """`both` gives the cost, and then its gradient in each input that is a float."""
        try:
            program = models.autodiff_program(inputs, cost)
        except Exception as error:
            self._recording.send(Gap(f"{self._recording.line()}:jax.grad: {first_line(error)}", fatal=True))
            return
        wrt = [program.inputs[n] for n in program.wrt]
        gradient = self._recording.register(
            program,
            part="jax.grad",
            backend="jax",
            only_on=("jax",),
            roles=("gradient",) * len(wrt),
            of_log_density=True,
            variables=models.names_of(wrt, models.current()),
        )
        gradient.handed = lambda *values: both(*values)[1:]
        yield gradient


def _is_a_lone_log_density(watched: Watched) -> bool:
    written = watched.program
    return watched.record.roles == ("log-density",) and written is not None and not written.outputs[0].ndim


def _value_alone(both: Callable[..., Any], explicit: int, *values: Any) -> Any:
    return both(*values[:explicit])[:1]
