"""PyTorch, through `torch.compile`."""

import os
import sys
import tempfile
from typing import Any

from conformance._execution.adapters.adapter import Compiling, DeviceAdapter, put_stand_in_on_path
from conformance._execution.cache.store import Store


class PyTorch(DeviceAdapter):
    requires = ("torch",)
    needs_compiler = True
    memory_safe = True
    compiles_slowly = True
    # Starting again costs a quarter of a minute.
    growth_limit = 1000 * 2**20

    def attach_cache(self, store: Store, compiling: Compiling) -> None:
        """Inductor's own cache is thrown away with the worker: it trusts a file that a kill cut short."""
        os.environ["TORCHINDUCTOR_CACHE_DIR"] = tempfile.mkdtemp()
        if sys.platform == "linux" and "CXX" not in os.environ and put_stand_in_on_path(store):
            # It would precompile its header anew in each worker. The store keeps one.
            os.environ["TORCHINDUCTOR_CPP_CACHE_PRECOMPILE_HEADERS"] = "0"
            # The stand-in serves one call at a time.
            os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"

    def prepare(self) -> None:
        import pytensor
        import pytensor.tensor as pt

        super().prepare()
        # The first graph pays for the start of Inductor.
        x = pt.dvector()
        pytensor.function([x], x + x, mode=self.mode())([1.0, 2.0])

    def mode(self) -> Any:
        import torch

        # Past its recompile limit for a dispatch function, Dynamo would silently run eagerly.
        torch.compiler.reset()
        return super().mode()

    def to_numpy(self, value: Any) -> Any:
        return super().to_numpy(value.detach().cpu() if hasattr(value, "detach") else value)

    def has_gpu(self) -> bool:
        """CUDA or ROCm. Apple's MPS has no float64, and PyTensor does not narrow it there."""
        import torch

        return bool(torch.cuda.is_available())

    def use(self, device: str) -> None:
        import torch

        # Any default device, even the CPU, puts a hook in front of every call.
        torch.set_default_device("cuda" if device == "gpu" else None)

    def device(self) -> str:
        import torch

        return "cpu" if torch.get_default_device().type == "cpu" else "gpu"

    def device_source(self, device: str) -> list[str]:
        return ["import torch", 'torch.set_default_device("cuda")'] if device == "gpu" else []
