"""JAX, which numpyro and blackjax sample on."""

import os
from typing import Any

from conformance._data.graph import Program
from conformance._execution.adapters.adapter import Compiling, DeviceAdapter
from conformance._execution.cache.store import Store

# From this compute capability on (Ampere), a GPU has TF32.
_FIRST_WITH_TF32 = 8.0
_PRODUCTS = {"Dot", "BatchedDot", "Einsum", "Convolve1d", "Convolve2d"}
_TF32 = (
    "On this GPU, JAX multiplies float32 matrices in TF32, which keeps about 3 digits. "
    "JAX_DEFAULT_MATMUL_PRECISION=highest turns that off."
)


class Jax(DeviceAdapter):
    requires = ("jax", "jaxlib")
    # PyTensor draws from some distributions through it.
    also_records = ("numpyro",)
    memory_safe = True
    has_autodiff = True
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
        "Betainc gradient with respect to a and b not supported",
    )

    def declines(self, error: Exception) -> bool:
        from jax import errors

        traced = errors.ConcretizationTypeError, errors.NonConcreteBooleanIndexError
        limited = isinstance(error, traced) or any(limit in str(error) for limit in self._LIMITS)
        return super().declines(error) or limited

    def variables(self, device: str | None) -> dict[str, str]:
        # Each process would otherwise take 75% of the card's memory.
        variables = super().variables(device) | {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
        if device == "cpu":
            return variables | {"JAX_PLATFORMS": "cpu", "JAX_PLATFORM_NAME": "cpu"}
        if device == "gpu":
            # With none named, JAX prefers a GPU. The name "gpu" would demand both CUDA and ROCm.
            others = [name for name in os.environ.get("JAX_PLATFORMS", "").split(",") if name != "cpu"]
            return variables | {"JAX_PLATFORMS": ",".join(others), "JAX_PLATFORM_NAME": ""}
        return variables

    def has_gpu(self) -> bool:
        return self.device() != "cpu"

    def device_source(self, device: str) -> list[str]:
        return ["import jax", f'jax.config.update("jax_default_device", jax.devices("{device}")[0])']

    def remarks(self, function: Any) -> list[str]:
        """TF32 is what users get, so it stays on."""
        import jax

        from conformance._execution.graphs.ops import core_of, inner_nodes

        # AMD's cards give a name here, such as gfx90a.
        capability = str(getattr(jax.devices()[0], "compute_capability", ""))
        has_tf32 = capability.replace(".", "", 1).isdecimal() and float(capability) >= _FIRST_WITH_TF32
        if not has_tf32 or jax.config.jax_default_matmul_precision in ("highest", "float32"):
            return []
        names = {
            type(core_of(node.op)).__name__
            for outer in function.maker.fgraph.apply_nodes
            for node in (outer, *inner_nodes(outer.op))
            if any(getattr(output.type, "dtype", "") in ("float32", "complex64") for output in node.outputs)
        }
        return [_TF32] if names & _PRODUCTS else []

    def device(self) -> str:
        import jax

        return str(jax.default_backend())

    def autodiff(self, program: Program, mode: object) -> object:
        import jax
        import pytensor

        cost = pytensor.function(program.inputs, [program.cost], mode=mode, on_unused_input="ignore")
        gradient = jax.jit(jax.grad(lambda *inputs: cost.vm.jit_fn(*inputs)[0], argnums=program.wrt))

        def function(*inputs: Any) -> Any:
            return gradient(*inputs)

        function.maker = cost.maker  # type: ignore[attr-defined]
        return function

    def state_of(self, generator: Any) -> Any:
        from pytensor.link.jax.dispatch import jax_typify

        return jax_typify(generator)

    def autodiff_source(self, wrt: tuple[int, ...]) -> list[str]:
        gradient = f"jax.grad(lambda *inputs, cost=f.vm.jit_fn: cost(*inputs)[0], argnums={wrt})"
        return ["import jax", f"f = jax.jit({gradient})"]

    def attach_cache(self, store: Store, compiling: Compiling) -> None:
        """JAX keys its cache on the traced program, so an edited dispatch misses by itself."""
        import jax

        jax.config.update("jax_compilation_cache_dir", str(store.root / "jax" / jax.__version__))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
        jax.config.update("jax_persistent_cache_min_entry_size_bytes", -1)
