"""MLX, on the CPU or on Metal."""

import contextlib
import os
import shutil
from typing import Any

from conformance._cache import stand_in
from conformance._cache.store import Store
from conformance._targets.adapter import Compiling, JitAdapter


class Mlx(JitAdapter):
    requires = ("mlx",)
    _LIMITS = (
        # `mx.compile` cannot read a value while it traces, so no shape may depend on one.
        "Attempting to eval an array during function transformations",
        "boolean indices are not yet supported",
        "Boolean indices not supported",
        # Options that the dispatch turns down by name.
        "is not supported in the mlx backend",
    )

    def declines(self, error: Exception) -> bool:
        return super().declines(error) or any(limit in str(error) for limit in self._LIMITS)

    def to_numpy(self, value: Any) -> Any:
        import mlx.core as mx

        try:
            return super().to_numpy(value)
        finally:
            # A failure on MLX's own thread may be raised late, and must not land on the next graph.
            with contextlib.suppress(RuntimeError):
                mx.synchronize()

    def device(self) -> str:
        import mlx.core as mx

        return "cpu" if mx.default_device() == mx.cpu else "metal" if mx.metal.is_available() else "gpu"

    def has_float64(self) -> bool:
        return self.device() == "cpu"

    def attach_cache(self, store: Store, compiling: Compiling) -> None:
        """MLX builds its CPU kernels with the `g++` on the path."""
        if compiler := shutil.which("g++"):
            os.environ["PATH"] = f"{stand_in.start(compiler, store)}{os.pathsep}{os.environ['PATH']}"
