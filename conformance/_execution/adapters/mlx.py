"""MLX, on the CPU, on Metal or on CUDA."""

import contextlib
import sys
from typing import Any

from conformance._execution.adapters.adapter import Compiling, DeviceAdapter, put_stand_in_on_path
from conformance._execution.cache.fingerprint import version_of
from conformance._execution.cache.store import Store

_CUDA_LIBRARIES = ("mlx-cuda-13", "mlx-cuda-12", "mlx-cuda")


class Mlx(DeviceAdapter):
    requires = ("mlx",)
    # For the kernels that `mx.compile` builds on a CPU.
    needs_compiler = sys.platform == "linux"
    _LIMITS = (
        # `mx.compile` cannot read a value while it traces, so no shape may depend on one.
        "Attempting to eval an array during function transformations",
        "boolean indices are not yet supported",
        "Boolean indices not supported",
        # Options that the dispatch turns down by name.
        "is not supported in the mlx backend",
    )

    @property
    def extra(self) -> str:
        return "mlx-cpu"

    def why_incomplete(self) -> str | None:
        version = version_of("mlx")
        if sys.platform != "linux" or not version or any(map(version_of, ("mlx-cpu", *_CUDA_LIBRARIES))):
            return None
        try:
            import mlx.core  # noqa: F401 (a build from source, or conda's, holds its own library)
        except ImportError:
            return (
                f'MLX is installed without its library: run pip install "mlx[cpu]=={version}", '
                "or the same with cuda12 or cuda13 for cpu, or choose other backends with -b"
            )
        return None

    def declines(self, error: Exception) -> bool:
        return super().declines(error) or any(limit in str(error) for limit in self._LIMITS)

    def state_of(self, generator: Any) -> Any:
        from pytensor.link.mlx.dispatch import mlx_typify

        return mlx_typify(generator)

    def to_numpy(self, value: Any) -> Any:
        import mlx.core as mx

        try:
            return super().to_numpy(value)
        finally:
            # A failure on MLX's own thread may be raised late, and must not land on the next graph.
            with contextlib.suppress(RuntimeError):
                mx.synchronize()

    def has_gpu(self) -> bool:
        import mlx.core as mx

        return bool(mx.is_available(mx.gpu))

    def remedy(self) -> str:
        cuda = next((name for name in _CUDA_LIBRARIES if version_of(name)), None)
        if cuda and version_of("mlx-cpu"):
            return f"mlx-cpu and {cuda} hold the same library; uninstall both, and install {cuda} again"
        return super().remedy()

    def use(self, device: str) -> None:
        import mlx.core as mx

        mx.set_default_device(getattr(mx, device))

    def device_source(self, device: str) -> list[str]:
        return ["import mlx.core as mx", f"mx.set_default_device(mx.{device})"]

    def device(self) -> str:
        import mlx.core as mx

        return "cpu" if mx.default_device() == mx.cpu else "metal" if mx.metal.is_available() else "gpu"

    def has_float64(self) -> bool:
        return self.device() == "cpu"

    def attach_cache(self, store: Store, compiling: Compiling) -> None:
        put_stand_in_on_path(store)
