"""The backends that hand the whole graph to another compiler."""

import contextlib
from typing import Any

from conformance._backends.base import Backend


class _Jit(Backend):
    def mode(self) -> Any:
        from pytensor.compile.mode import get_mode

        return get_mode(self.name.upper())

    def prepare(self) -> None:
        __import__(f"pytensor.link.{self.name}.dispatch")


class Numba(_Jit):
    requires = ("numba",)

    def prepare(self) -> None:
        super().prepare()
        # llvmlite's pass managers inherit a `_dispose` that does nothing ahead of the one that frees them.
        # That leak is half of this worker's growth.
        with contextlib.suppress(ImportError, AttributeError):
            from llvmlite.binding import newpassmanagers as managers

            for manager in (managers.ModulePassManager, managers.FunctionPassManager):
                manager._dispose = managers.NewPassManager._dispose

    def run_in_python(self, function: Any, warnings: list[str]) -> list[Any]:
        from conformance._ops import inner_ops

        fallbacks = [warning for warning in warnings if "object mode" in warning]
        ops = (op for node in function.maker.fgraph.apply_nodes for op in inner_ops(node.op))
        return [op for op in ops if any(f"to run {op}'s" in warning for warning in fallbacks)]


class Jax(_Jit):
    requires = ("jax", "jaxlib")
    memory_safe = True
    # Under jit, shapes, slice bounds and masks must be known when the function is traced.
    _LIMITS = (
        "Shapes must be 1D sequences of concrete values",
        "Array slice indices must have static start/stop/step",
        "Slice entries must be static integers",
        # Of the two branches of `lax.cond`.
        "so the shapes do not match",
        # Options that the dispatch, or JAX itself, turns down by name.
        "JAX does not support the",
        "Unsupported QR decomposition mode",
    )

    def declines(self, error: Exception) -> bool:
        from jax import errors

        traced = errors.ConcretizationTypeError, errors.NonConcreteBooleanIndexError
        limited = isinstance(error, traced) or any(limit in str(error) for limit in self._LIMITS)
        return super().declines(error) or limited

    def device(self) -> str:
        import jax

        return str(jax.default_backend())


class Mlx(_Jit):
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


class PyTorch(_Jit):
    requires = ("torch",)
    memory_safe = True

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
