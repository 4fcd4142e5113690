"""Notes what each of PyMC's and pymc-extras' helpers was asked to build."""

import contextlib
import copy
import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

import wrapt

from conformance._pymc import models
from conformance._pymc.watching.hooks import wrapped
from conformance._sources.capture.recording import Recording

_OF_A_PROCESS = ("prior", "conditional", "marginal_likelihood")


def hook_helpers(recording: Recording) -> None:
    def hook(methods: tuple[str, ...], promise: Callable[..., Any], module: Any) -> None:
        for kind in (
            one for one in vars(module).values() if getattr(one, "__module__", 0) == module.__name__
        ):
            for name in (name for name in methods if isinstance(kind, type) and name in vars(kind)):
                setattr(kind, name, wrapped(recording, vars(kind)[name], partial(_noting, promise)))

    for module in ("pymc.gp.gp", "pymc.gp.hsgp_approx"):
        wrapt.register_post_import_hook(partial(hook, _OF_A_PROCESS, _of_a_process), module)
    wrapt.register_post_import_hook(
        partial(hook, ("build_graph",), _of_a_filter), "pymc_extras.statespace.filters.kalman_filter"
    )


def _noting(promise: Callable[..., Any], original: Any, helper: Any, /, *args: Any, **kwargs: Any) -> Any:
    from conformance._pymc.helpers.promises import PROMISES

    if (model := models.current()) is None:
        return original(helper, *args, **kwargs)
    count, result = len(model.free_RVs), original(helper, *args, **kwargs)
    given = inspect.signature(original).bind(helper, *args, **kwargs)
    given.apply_defaults()
    with contextlib.suppress(AttributeError):  # a subclass of the user's that keeps other things
        made = promise(original.__name__, copy.copy(helper), given.arguments, result, model.free_RVs[count:])
        PROMISES.setdefault(model.root, []).append(made)
    return result


def _of_a_process(method: str, gp: Any, arguments: Any, result: Any, new: list[Any]) -> Any:
    from conformance._pymc.helpers.gaussian_processes import GaussianProcess

    coefficients = [gp._beta] if hasattr(gp, "_beta") else [rv for rv in new if rv is not result]
    return GaussianProcess(type(gp).__name__, method, gp, arguments, result, coefficients)


def _of_a_filter(_: str, kalman: Any, arguments: Any, result: Any, __: list[Any]) -> Any:
    from conformance._pymc.helpers.state_space import KalmanLikelihood

    name = type(kalman).__name__
    return KalmanLikelihood(name, arguments, result[-1], kalman.missing_fill_value, kalman.cov_jitter)
