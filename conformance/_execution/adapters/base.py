"""What the harness needs to know about a backend."""

from typing import Any


class Backend:
    """A PyTensor linker, with the rewrites that its users get.

    Subclass it and name the class in the entry point group `pytensor_conformance.backends`.
    Methods run in a worker process only; keep heavy imports inside them.
    """

    #: Distributions that must be installed. Their versions go into the results.
    requires: tuple[str, ...] = ()
    #: False if a bad index can corrupt memory; the worker is then replaced after such a sample.
    memory_safe = False

    def __init__(self, name: str) -> None:
        self.name = name

    def prepare(self) -> None:
        """Called once in each worker, outside the timeout."""

    def mode(self) -> Any:
        """The `pytensor.compile.mode.Mode` to compile with."""
        from pytensor.compile.mode import Mode

        return Mode(self.name, "fast_run")

    def declines(self, error: Exception) -> bool:
        """Whether an exception states a documented limit rather than a fault."""
        return isinstance(error, NotImplementedError)

    def to_numpy(self, value: Any) -> Any:
        """A result as an array, forcing it if it is lazy."""
        import numpy as np

        return np.array(value)

    def device(self) -> str:
        return "cpu"

    def has_float64(self) -> bool:
        return True

    def run_in_python(self, function: Any, warnings: list[str]) -> list[Any]:
        """The Ops of a compiled function that fell back to their Python code."""
        return []
