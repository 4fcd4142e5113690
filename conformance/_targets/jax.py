"""JAX, which numpyro and blackjax sample on."""

from typing import Any

from conformance._cache.store import Store
from conformance._model.graph import Program
from conformance._targets.adapter import Compiling, JitAdapter


class Jax(JitAdapter):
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

    def autodiff(self, program: Program, mode: object) -> object:
        import jax
        import pytensor

        cost = pytensor.function(program.inputs, [program.cost], mode=mode, on_unused_input="ignore")
        gradient = jax.jit(jax.grad(lambda *inputs: cost.vm.jit_fn(*inputs)[0], argnums=program.wrt))

        def function(*inputs: Any) -> Any:
            return gradient(*inputs)

        function.maker = cost.maker  # type: ignore[attr-defined]
        return function

    def attach_cache(self, store: Store, compiling: Compiling) -> None:
        """JAX keys its cache on the traced program, so an edited dispatch misses by itself."""
        import jax

        jax.config.update("jax_compilation_cache_dir", str(store.root / "jax" / jax.__version__))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
        jax.config.update("jax_persistent_cache_min_entry_size_bytes", -1)
