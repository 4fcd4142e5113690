"""PyTensor's settings in this process, where they are not its defaults."""

from typing import Any

# The harness chooses the backend, and where code is compiled.
_NOT_PASSED_ON = ("base_compiledir", "compiledir", "mode", "linker", "optimizer")


def changed_settings() -> dict[str, str]:
    """From PYTENSOR_FLAGS, .pytensorrc or an assignment to `pytensor.config`."""
    from pytensor import config

    return {
        name: str(value)
        for name, parameter in config._config_var_dict.items()
        if name not in _NOT_PASSED_ON and hasattr(parameter, "val")
        if isinstance(value := parameter.val, str | int | float) and _is_changed(name, parameter)
    }


def _is_changed(name: str, parameter: Any) -> bool:
    # PyMC adds to the C++ flags when it is imported, and will do so again in a worker.
    if callable(parameter.default) or name == "gcc__cxxflags":
        return not parameter.is_default
    return bool(parameter.val != parameter.apply(parameter.default))
