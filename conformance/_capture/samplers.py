"""Watches PyMC's samplers, which call the log-density where no `Function` sees it.

When a sampler returns, each graph that it compiled is given points of its posterior.
"""

import contextlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial, wraps
from typing import Any

import numpy as np
import wrapt
from pytensor.compile.sharedvalue import SharedVariable

from conformance._capture.derivations import Derivation, Derivations
from conformance._capture.functions import FIRST_CALLS, Functions
from conformance._capture.judging import Judging
from conformance._capture.recording import Recording, Watched, replace_everywhere, value_of
from conformance._capture.records import Doing, Gap
from conformance._model.errors import first_line
from conformance._model.graph import Program, Variable
from conformance._model.status import Purpose
from conformance._pymc import models, posterior
from conformance._pytensor.ops import is_random, roots_of

_PACKAGES = ("pymc", "pymc_extras", "nutpie")


@dataclass(frozen=True)
class _ForNutpie:
    model: Any
    watched: list[Watched]
    line: str
    # What `with_data` has put in the place of the model's own.
    data: Mapping[str, Any] = field(default_factory=dict)


class Samplers:
    def __init__(
        self, recording: Recording, derivations: Derivations, functions: Functions, judging: Judging
    ) -> None:
        self._recording, self._derivations, self._functions = recording, derivations, functions
        self._judging = judging
        # By the id of nutpie's compiled model, which is kept alive beside it.
        self._compiled: dict[int, tuple[Any, _ForNutpie]] = {}
        # By the vector into which PyMC has joined some variables: their names.
        self._joined: dict[Variable, list[str]] = {}

    def install(self) -> None:
        # Not the packages themselves: it may be their import that has brought in PyTensor just now.
        hooks: dict[str, dict[str, Callable[..., Any]]] = {
            "pymc.pytensorf": {"join_nonshared_inputs": self._joining},
            "pymc.sampling.mcmc": {"sample": self._sampling},
            "pymc.sampling.jax": {"sample_jax_nuts": self._sampling, "get_jaxified_graph": self._jaxifying},
            "pymc.smc.sampling": {"sample_smc": self._sampling},
            "pymc.tuning.starting": {"find_MAP": self._sampling},
            "pymc.sampling.forward": {
                "draw": partial(self._drawing, "draws"),
                "sample_prior_predictive": partial(self._drawing, "prior draws"),
                "sample_posterior_predictive": partial(self._drawing, "predictive draws"),
            },
            "pymc_extras.inference": dict.fromkeys(
                ("fit_laplace", "fit_pathfinder", "fit_blackjax_pathfinder", "fit_dadvi", "find_MAP"),
                self._sampling,
            ),
            "nutpie.compile_pymc": {"compile_pymc_model": self._compiling_for_nutpie},
            "nutpie.sample": {"sample": self._sampling_with_nutpie},
        }
        for name, wanted in hooks.items():
            wrapt.register_post_import_hook(partial(self._hook, hooks=wanted), name)
        wrapt.register_post_import_hook(self._mark_log_densities, "pymc.model.core")
        wrapt.register_post_import_hook(self._hook_variational, "pymc.variational.inference")
        for name in ("nutpie.compile_pymc", "nutpie.compiled_pyfunc"):
            wrapt.register_post_import_hook(self._hook_copies, name)

    def _hook(self, module: Any, hooks: dict[str, Callable[..., Any]]) -> None:
        for name in hooks.keys() & vars(module).keys():
            original = getattr(module, name)
            replace_everywhere(original, self._wrapped(original, hooks[name]), *_PACKAGES)
        # These two are partial applications of the function as it was.
        for name in {"sample_numpyro_nuts", "sample_blackjax_nuts"} & vars(module).keys():
            setattr(module, name, self._wrapped(getattr(module, name), self._sampling))

    def _wrapped(self, original: Any, hook: Callable[..., Any]) -> Any:
        @wraps(original)
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            return original(*args, **kwargs) if self._recording.busy else hook(original, *args, **kwargs)

        return wrapper

    def _mark_log_densities(self, module: Any) -> None:
        def marking(original: Any, model: Any, /, *args: Any, **kwargs: Any) -> Any:
            with self._derivations.recording_failure("log-density", original):
                result = original(model, *args, **kwargs)
            given = kwargs.get("vars", args[0] if args else None)
            named = given if isinstance(given, list | tuple) else [given]
            terms = None if given is None else [getattr(model, "values_to_rvs", {}).get(v, v) for v in named]
            derivation = Derivation("log-density", model=model, terms=terms)
            self._derivations.mark(result if isinstance(result, list) else [result], derivation)
            return result

        module.Model.logp = self._wrapped(module.Model.logp, marking)

    def _joining(
        self,
        original: Any,
        /,
        point: Any,
        outputs: Any,
        inputs: Any,
        shared_inputs: Any = None,
        *args: Any,
        **kwargs: Any,
    ) -> Any:
        """So that a call with the joined vector gives a value to each variable of a gradient's cost."""
        results, joined = original(point, [*outputs, *inputs], inputs, shared_inputs, *args, **kwargs)
        parts = dict(zip(inputs, results[len(outputs) :], strict=True))
        self._recording.joined[joined] = parts | dict(shared_inputs or {})
        self._joined[joined] = [variable.name for variable in inputs]
        return results[: len(outputs)], joined

    def _hook_copies(self, module: Any) -> None:
        for owner in filter(None, map(vars(module).get, ("CompiledPyMCModel", "PyFuncModel"))):
            owner.with_data = self._wrapped(owner.with_data, partial(self._copying, True))
            owner.with_transform_adapt = self._wrapped(
                owner.with_transform_adapt, partial(self._copying, False)
            )

    def _copying(self, takes_data: bool, original: Any, compiled: Any, /, **options: Any) -> Any:
        copy = original(compiled, **options)
        if id(compiled) in self._compiled:
            _, known = self._compiled[id(compiled)]
            data = {name: np.array(value) for name, value in options.items() if takes_data}
            self._compiled[id(copy)] = copy, replace(known, data={**known.data, **data})
        return copy

    def _drawing(self, purpose: Purpose, original: Any, /, *args: Any, **kwargs: Any) -> Any:
        with self._recording.doing(purpose):
            return original(*args, **kwargs)

    def _hook_variational(self, module: Any) -> None:
        module.Inference.fit = self._wrapped(module.Inference.fit, self._fitting)

    def _fitting(self, original: Any, inference: Any, /, *args: Any, **kwargs: Any) -> Any:
        """A step of ADVI is random. So the log-density in it is also checked alone, where the fit ended."""
        watched = list[Watched]()
        try:
            return self._collecting(watched, lambda: original(inference, *args, **kwargs))
        finally:
            if backend := next((one.backend for one in watched if one.backend), None):
                model = inference.approx.model
                self._collecting(watched := [], lambda: self._watch_log_density(model, backend))
                self._give_points(model, lambda: posterior.points_of_fit(model, inference.approx), watched)

    def _watch_log_density(self, model: Any, backend: str) -> None:
        try:
            program = models.log_density_program(model)
            with self._recording.unwatched():
                self._functions.watch(program, backend)
        except Exception as error:
            place = self._recording.line()
            self._recording.send(Gap(f"the log-density of {place}: {first_line(error)}", fatal=True))

    def _collecting(self, watched: list[Watched], call: Callable[[], Any]) -> Any:
        recording, before = self._recording, self._recording.activity.current
        recording.awaiting_points = watched
        recording.activity.set(Doing.SAMPLING)
        try:
            with recording.doing("posterior"):
                return call()
        finally:
            recording.awaiting_points = None
            recording.activity.set(*before)

    def _sampling(self, original: Any, /, *args: Any, **kwargs: Any) -> Any:
        if self._recording.awaiting_points is not None:
            return original(*args, **kwargs)
        given = (one for one in (*args, *kwargs.values()) if hasattr(one, "basic_RVs"))
        model, watched = next(given, None) or models.current(), list[Watched]()
        trace = None
        try:
            trace = self._collecting(watched, lambda: original(*args, **kwargs))
        finally:
            self._give_points(model, partial(_points_after_sampling, model, trace), watched)
        return trace

    def _compiling_for_nutpie(self, original: Any, /, model: Any, *args: Any, **kwargs: Any) -> Any:
        outer, watched = self._recording.awaiting_points, list[Watched]()
        if outer is None:
            compiled = self._collecting(watched, lambda: original(model, *args, **kwargs))
            self._compiled[id(compiled)] = compiled, _ForNutpie(model, watched, self._recording.line())
        else:
            compiled = original(model, *args, **kwargs)
        if kwargs.get("gradient_backend") == "jax":
            self._recording.awaiting_points = watched if outer is None else outer
            with self._recording.doing("posterior"):
                self._watch_autodiff(None, model.value_vars, None, model)
            self._recording.awaiting_points = outer
        return compiled

    def _sampling_with_nutpie(self, original: Any, /, compiled_model: Any, *args: Any, **kwargs: Any) -> Any:
        if id(compiled_model) not in self._compiled:
            return original(compiled_model, *args, **kwargs)
        _, known = self._compiled[id(compiled_model)]
        trace = self._collecting([], lambda: original(compiled_model, *args, **kwargs))

        def points() -> dict[str, posterior.Point]:
            """One compiled model may be fitted many times, so they are named after the fit."""
            found = posterior.points_of(known.model, trace)
            return {f"{self._recording.line()}:{name}": point for name, point in found.items()}

        with models.holding(known.model, known.data):
            self._give_points(known.model, points, known.watched, known.line)
        return trace

    def _jaxifying(self, original: Any, /, inputs: Any = None, outputs: Any = None) -> Any:
        with self._recording.unwatched():
            explicit = list(inputs or (v for v in roots_of(outputs) if not isinstance(v, SharedVariable)))
            shared = [v for v in roots_of(outputs) if isinstance(v, SharedVariable)]
            watched = self._functions.watch(Program([*explicit, *shared], list(outputs)), "jax")
            if (
                len(outputs) == 1
                and outputs[0].ndim == 0
                and self._derivations.role_of(outputs[0]) == "log-density"
            ):
                self._watch_autodiff(watched, explicit, outputs[0])
            converted, calls = original(inputs, outputs), 0
        constants = list(map(value_of, shared))

        @wraps(converted)
        def recorded(*arguments: Any) -> Any:
            nonlocal calls
            # Under `jit` there are no values. A sampler's are taken from its trace.
            with contextlib.suppress(Exception):
                if calls < FIRST_CALLS:
                    pairs = zip(explicit, arguments, strict=True)
                    values = [
                        v.type.filter(_concrete(argument), allow_downcast=True) for v, argument in pairs
                    ]
                    calls += 1
                    self._recording.record(watched, f"call_{calls}", [*values, *constants], calls)
            return converted(*arguments)

        return recorded

    def _watch_autodiff(
        self, function: Watched | None, inputs: list[Variable], cost: Variable | None, model: Any = None
    ) -> None:
        place = f"{self._recording.line()}:jax.grad"
        with self._recording.unwatched():
            try:
                program = models.autodiff_program(inputs, model.logp() if cost is None else cost)
            except Exception as error:
                self._recording.send(Gap(f"{place} was not checked: {first_line(error)}", fatal=True))
                return
            wrt = [program.inputs[n] for n in program.wrt]
            details = {
                "roles": ("gradient",) * len(wrt),
                "of_log_density": True,
                "variables": models.names_of(wrt, model or models.current()),
            }
            derived = self._recording.register(program, place, backend="jax", only_on=("jax",), **details)
            if function:
                self._functions.attach(function, derived)

    def _give_points(
        self,
        model: Any,
        find: Callable[[], dict[str, posterior.Point]],
        watched: list[Watched],
        line: str = "",
    ) -> None:
        with self._recording.unwatched(), self._recording.doing("posterior"):
            try:
                points = find()
            except Exception as error:
                place = self._recording.line()
                self._recording.send(
                    Gap(f"the posterior of {place} could not be read: {first_line(error)}", fatal=True)
                )
                return
            blames = self._judging.at_points(model, points, line or self._recording.line())
            for one in watched:
                for name, point in points.items():
                    if (values := _values_at(point, one.inputs, model, self._joined)) is not None:
                        self._recording.record(one, name, values, blames=blames.get(name, ()))


def _points_after_sampling(model: Any, trace: Any) -> dict[str, posterior.Point]:
    """A sampler that raised has no trace."""
    if trace is None:
        return {"initial": model.initial_point(0)}
    result = trace[0] if isinstance(trace, tuple) else trace
    if isinstance(result, dict) and "posterior" not in result:
        return posterior.points_of_optimum(model, result)
    return posterior.points_of(model, result)


def _concrete(value: Any) -> np.ndarray:
    """Also of what `jax.grad` traces with. Raises for what `jit` traces with."""
    known = value.to_concrete_value() if hasattr(value, "to_concrete_value") else None
    return np.asarray(value if known is None else known)


def _values_at(
    point: dict[str, np.ndarray], inputs: list[Variable], model: Any, joined: Mapping[Variable, list[str]]
) -> list[Any] | None:
    """None unless the graph's inputs are the model's variables, one by one or joined into a vector."""
    explicit = [variable for variable in inputs if not isinstance(variable, SharedVariable)]
    if not explicit or is_random(inputs):
        return None
    given = {variable: point[variable.name] for variable in explicit if variable.name in point}
    if len(explicit) == 1 and point.keys() >= set(joined.get(explicit[0], [None])):
        given = {explicit[0]: np.concatenate([np.ravel(point[name]) for name in joined[explicit[0]]])}
    elif not given and len(explicit) == 1:
        given = {
            explicit[0]: np.concatenate(
                [point[v.name].ravel() for v in model.continuous_value_vars] or [np.zeros(0)]
            )
        }
        # The sampler's own vector declares its length; one of a step for some of the variables has another.
        if explicit[0].type.shape != given[explicit[0]].shape:
            return None
    if len(given) < len(explicit):
        return None
    return [v.type.filter(given[v], allow_downcast=True) if v in given else value_of(v) for v in inputs]
