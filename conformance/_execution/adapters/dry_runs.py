"""How to call a compiled function so that its Python code runs, and no native compiler."""

from collections.abc import Callable

Call = Callable[[], object]


def _abstractly(call: Call) -> None:
    import jax

    def without_results() -> None:
        call()

    jax.eval_shape(without_results)


def _directly(call: Call) -> object:
    return call()


# MLX computes nothing until a result is read. Numba and PyTorch compile as soon as they are called.
DRY_RUNS: dict[str, Callable[[Call], object]] = {"cvm": _directly, "jax": _abstractly, "mlx": _directly}
