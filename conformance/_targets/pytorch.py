"""PyTorch, through `torch.compile`."""

from typing import Any

from conformance._targets.adapter import JitAdapter


class PyTorch(JitAdapter):
    requires = ("torch",)
    memory_safe = True
    # Starting again costs a minute.
    growth_limit = 1000 * 2**20

    def prepare(self) -> None:
        import pytensor
        import pytensor.tensor as pt

        # The first graph pays a minute or more to start Inductor.
        x = pt.dvector()
        pytensor.function([x], x + x, mode=self.mode())([1.0, 2.0])

    def mode(self) -> Any:
        import torch

        # Past its recompile limit for a dispatch function, Dynamo would silently run eagerly.
        torch.compiler.reset()
        return super().mode()

    def to_numpy(self, value: Any) -> Any:
        return super().to_numpy(value.detach().cpu() if hasattr(value, "detach") else value)
