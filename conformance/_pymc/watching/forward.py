"""Watches what PyMC computes from a prior or a trace: draws, and the log-likelihood."""

import contextlib
import inspect
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from conformance._data.row import Row
from conformance._data.status import Purpose
from conformance._pymc import models, traces
from conformance._pymc.watching.hooks import hook_functions
from conformance._pymc.watching.marking import Marking
from conformance._sources.capture.functions import Functions
from conformance._sources.capture.recording import Watched
from conformance._sources.capture.records import Occasion, Owed

if TYPE_CHECKING:
    from conformance._pymc.variables.opinions import Opinions


class Forward:
    def __init__(self, functions: Functions, marking: Marking) -> None:
        self._recording, self._judging, self._marking = functions.recording, functions.judging, marking
        purposes: dict[str, Purpose] = {
            "draw": "draws",
            "sample_prior_predictive": "prior draws",
            "sample_posterior_predictive": "predictive draws",
        }
        hooks = {name: partial(self._drawing, purpose) for name, purpose in purposes.items()}
        hook_functions(self._recording, "pymc.sampling.forward", hooks)
        hook_functions(self._recording, "pymc.stats.log_density", {"compute_log_density": self._computing})

    def _drawing(self, purpose: Purpose, original: Any, /, *args: Any, **kwargs: Any) -> Any:
        """What a sampler draws on its way, such as SMC's start, is a part of its own occasion."""
        if self._recording.thread.occasion:
            return original(*args, **kwargs)
        occasion, asked = self._recording.new_occasion(purpose), _arguments(original, args, kwargs)
        model = None if purpose == "draws" else asked.get("model") or models.current()
        # Beforehand, since the call may write the present data into the trace.
        data_kept: Mapping[str, bool] = {}
        with contextlib.suppress(Exception):  # the call itself refuses what is no trace
            data_kept = traces.data_kept(model, asked["trace"])
        try:
            with self._recording.during(occasion):
                result = original(*args, **kwargs)
            if model:
                debt = Owed((0, occasion.key), occasion.line, purpose, "draws")
                self._judge(debt, model, partial(self._of_draws, occasion, model, asked, data_kept, result))
            return result
        finally:
            self._judging.soon(partial(self._judging.conclude, occasion))

    def _of_draws(
        self, occasion: Occasion, model: Any, asked: dict[str, Any], data_kept: Any, result: Any
    ) -> list["Opinions"]:
        from conformance._pymc.handed_back.predictive import Forecast, judge_forecast

        called = map(self._recording.made.get, self._recording.calls.keys(occasion))
        used: list[Watched] = [
            one for one in called if one and one.record.is_the_programs_own and one.record.backend
        ]
        if "trace" in asked:
            dims = asked.get("sample_dims") or traces.SAMPLE_DIMS
            group = "predictions" if asked.get("predictions") else "posterior_predictive"
            forecast = Forecast(
                model,
                traces.arrays_in(result, group, sample_dims=dims),
                traces.arrays_in(asked["trace"], "posterior", sample_dims=dims),
                # Before it had `sample_vars`, PyMC drew anew whatever it was asked to return.
                _names(asked["sample_vars"] if "sample_vars" in asked else asked.get("var_names")),
                _names(asked.get("freeze_vars")),
                data_kept,
                {variable.name for watched in used for variable in watched.inputs},
            )
        else:
            forecast = Forecast(model, traces.arrays_in(result, "prior", "prior_predictive"))
        return judge_forecast(forecast, self._marking.reader, used[0].record.backend) if used else []

    def _computing(self, original: Any, /, *args: Any, **kwargs: Any) -> Any:
        result, asked = original(*args, **kwargs), _arguments(original, args, kwargs)
        if not self._recording.thread.occasion:
            model, debt = (
                asked.get("model") or models.current(),
                Owed((0, self._recording.new_key()), self._recording.line(), None, "log-density"),
            )
            self._judge(debt, model, partial(_of_log_densities, model, asked, result))
        return result

    def _judge(self, debt: Owed, model: Any, judge: Callable[[], Iterable["Opinions"]]) -> None:
        data = models.data_of(model)

        def rows() -> list[Row]:
            from conformance._judging.in_place import in_python

            with in_python(), models.holding(data):
                return [one.row(debt.line, debt.purpose, debt.role) for one in judge()]

        self._recording.send(debt)
        self._judging.soon(partial(self._judging.pay, debt, rows))


def _of_log_densities(model: Any, asked: dict[str, Any], result: Any) -> Iterable["Opinions"]:
    from conformance._pymc.handed_back.fit import judge_stored

    dims, kind = asked["sample_dims"], asked["kind"]
    arrays = traces.arrays_in(asked["idata"], "posterior", sample_dims=dims)
    draws = {rv.name: arrays[rv.name] for rv in model.free_RVs}
    return judge_stored(model, draws, {kind: traces.arrays_in(result, f"log_{kind}", sample_dims=dims)}, None)


def _arguments(function: Any, args: Any, kwargs: Any) -> dict[str, Any]:
    """By name. A call that does not fit is left for the function itself to refuse."""
    parameters = inspect.signature(function).parameters
    defaults = {name: one.default for name, one in parameters.items() if one.default is not one.empty}
    return defaults | dict(zip(parameters, args, strict=False)) | kwargs


def _names(given: Any) -> list[str]:
    return [given] if isinstance(given, str) else list(given or ())
