"""Puts a hook around a function of a library, once the program has imported that."""

from collections.abc import Callable, Mapping
from functools import partial, wraps
from typing import Any

import wrapt

from conformance._sources.capture.recording import Recording, replace_everywhere

_PACKAGES = ("pymc", "pymc_extras", "nutpie")
# Takes the original function, and then its arguments.
Hook = Callable[..., Any]


def wrapped(recording: Recording, original: Any, hook: Hook) -> Any:
    @wraps(original)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        return original(*args, **kwargs) if recording.thread.busy else hook(original, *args, **kwargs)

    wrapper.conformance_hook = wrapper  # type: ignore[attr-defined]
    return wrapper


def is_wrapped(function: Any) -> bool:
    """`functools.wraps` copies attributes, so another's wrapper of ours has the mark too."""
    return getattr(function, "conformance_hook", None) is function


def hook_functions(recording: Recording, module: str, hooks: Mapping[str, Hook]) -> None:
    """By name. Give no package: it may be its import that has brought in PyTensor just now."""
    wrapt.register_post_import_hook(partial(_hook, recording, hooks), module)


def _hook(recording: Recording, hooks: Mapping[str, Hook], module: Any) -> None:
    for name in hooks.keys() & vars(module).keys():
        original = getattr(module, name)
        replace_everywhere(original, wrapped(recording, original, hooks[name]), *_PACKAGES)
