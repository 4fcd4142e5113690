"""nutpie calls its functions from Rust. So the very ones that it is handed are called at its draws."""

import ctypes
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from pytensor.compile.sharedvalue import SharedVariable

from conformance._pymc.watching.fits import Fit, Fits
from conformance._pymc.watching.hooks import hook_functions
from conformance._sources.capture.functions import Functions
from conformance._sources.capture.recording import Watched

# The statuses with which its C functions report a result that is not finite.
_NOT_FINITE = (3, 4)


@dataclass(frozen=True)
class _Compiled:
    model: Any
    log_density: Watched
    # Computes what the trace stores of each draw.
    expansion: Watched


class Nutpie:
    def __init__(self, functions: Functions, fits: Fits) -> None:
        self._recording, self._fits = functions.recording, fits
        # By its compiled log-density, which each copy with other data shares.
        self._compiled: WeakKeyDictionary[Any, _Compiled] = WeakKeyDictionary()
        hook_functions(self._recording, "nutpie.compile_pymc", {"compile_pymc_model": self._compiling})
        hook_functions(self._recording, "nutpie.sample", {"sample": self._sampling})

    def _compiling(self, original: Any, /, model: Any, *args: Any, **kwargs: Any) -> Any:
        first = self._recording.new_key()
        compiled = original(model, *args, **kwargs)
        made = [one for key, one in self._recording.made.items() if key > first and one.function is not None]
        # Its log-density and the expansion are the last two that it compiles.
        if len(made) >= 2 and "log-density" in made[-2].record.roles:
            self._compiled[_core_of(compiled)] = _Compiled(model, *made[-2:])
        return compiled

    def _sampling(self, original: Any, /, compiled_model: Any, *args: Any, **kwargs: Any) -> Any:
        if (core := _core_of(compiled_model)) is None or core not in self._compiled:
            return original(compiled_model, *args, **kwargs)
        if fit := self._fits.current:
            _hand_over(self._compiled[core], compiled_model, fit)
            return original(compiled_model, *args, **kwargs)
        fit = self._fits.begin(self._compiled[core].model)
        _hand_over(self._compiled[core], compiled_model, fit)
        if kwargs.get("blocking", True):
            return self._finishing(fit, original, compiled_model, *args, **kwargs)
        sampler = original(compiled_model, *args, **kwargs)
        for name in ("wait", "abort"):
            setattr(sampler, name, partial(self._finishing, fit, getattr(sampler, name)))
        return sampler

    def _finishing(self, fit: Fit, original: Any, /, *args: Any, **kwargs: Any) -> Any:
        try:
            with self._fits.running(fit):
                fit.result = result = original(*args, **kwargs)
        except TimeoutError:  # it goes on in the background
            raise
        except BaseException:
            self._fits.end(fit)
            raise
        self._fits.end(fit)
        return result


def _core_of(compiled: Any) -> Any:
    return getattr(compiled, "compiled_logp_func", None) or getattr(compiled, "_make_logp_func", None)


def _hand_over(known: _Compiled, compiled: Any, fit: Fit) -> None:
    """It keeps its own copy of the data, which `with_data` changes and `pm.set_data` does not."""
    calls: tuple[Callable[..., Any], Callable[..., Any]]
    if hasattr(compiled, "compiled_logp_func"):
        fit.data |= {
            variable: compiled.shared_data[key] for variable, key in compiled.shared_var_keys.items()
        }
        calls = partial(_log_density_in_c, compiled), partial(_expansion_in_c, compiled)
    else:
        given, inputs = compiled._shared_data, (*known.log_density.inputs, *known.expansion.inputs)
        fit.data |= {v: np.asarray(given[v.name]) for v in inputs if isinstance(v, SharedVariable)}
        calls = (
            lambda x, *_: compiled._make_logp_func()(x, **given),
            partial(_expansion_in_python, known.expansion, compiled._make_expand_func(0, 0, 0), given),
        )
    fit.handed |= dict(zip((known.log_density, known.expansion), calls, strict=True))


def _expansion_in_python(watched: Watched, expand: Any, data: Any, x: np.ndarray, *_: Any) -> list[Any]:
    """nutpie gives each of the graph's flat results its variable's shape."""
    pairs = zip(expand(x, **data).values(), watched.program.outputs if watched.program else (), strict=True)
    return [np.ravel(values) if output.ndim == 1 else values for values, output in pairs]


def _log_density_in_c(compiled: Any, x: np.ndarray, *_: Any) -> list[np.ndarray]:
    value, gradient = np.zeros(()), np.zeros(compiled.n_dim)
    _call(compiled.compiled_logp_func, [compiled.n_dim], [np.array(x), gradient, value], compiled.user_data)
    return [value, gradient]


def _expansion_in_c(compiled: Any, x: np.ndarray, *_: Any) -> list[np.ndarray]:
    expanded = np.zeros(compiled.n_expanded)
    _call(
        compiled.compiled_expand_func,
        [compiled.n_dim, expanded.size],
        [np.array(x), expanded],
        compiled.user_data,
    )
    return [expanded]


def _call(function: Any, lengths: list[int], arrays: list[np.ndarray], user_data: np.ndarray) -> None:
    pointers = [array.ctypes.data_as(ctypes.POINTER(ctypes.c_double)) for array in arrays]
    if (status := function.ctypes(*lengths, *pointers, user_data.ctypes.data)) and status not in _NOT_FINITE:
        raise RuntimeError(f"the function that nutpie compiled raises, and reports that as status {status}")
