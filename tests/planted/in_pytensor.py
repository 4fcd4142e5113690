"""Faults in the real PyTensor. A copy of it imports this; PLANT names the one that is turned on."""

import os
import signal
from itertools import count

import numpy as np

PLANT = os.environ.get("PLANT")


def refuse(*_, **__):
    raise RuntimeError("planted refusal")


def in_core():
    import pytensor.tensor as pt
    from pytensor.tensor.random.op import RandomVariable

    if PLANT == "drawing raises":
        RandomVariable.perform = refuse
    if PLANT == "flat sort is not built":
        sort = pt.sort
        pt.sort = lambda x, axis=-1, *a, **k: refuse() if axis is None else sort(x, axis, *a, **k)
    if PLANT == "last gradient of cumsum":
        with_gradient(pt.extra_ops.CumOp, lambda g: g[-1].set(-g[-1]))
    if PLANT == "gradient of tanh":
        with_gradient(type(pt.tanh.scalar_op), lambda g: -3 * g)
    if PLANT == "gradient of tanh raises":
        with_gradient(type(pt.tanh.scalar_op), refuse)
    if PLANT == "cumsum is not built":
        pt.extra_ops.CumOp.make_node = refuse
    if PLANT and PLANT.startswith("without "):
        name, modules = PLANT.split()[1], (pt.rewriting.math, pt.rewriting.uncanonicalize)
        next(vars(m)[name] for m in modules if name in vars(m)).transform = lambda *_, **__: False
    if PLANT == "eigenvector gradient":
        eigh = type(pt.linalg.eigh(pt.dmatrix())[0].owner.op.core_op)
        pullback = eigh.pullback
        eigh.pullback = lambda op, xs, ys, gs: pullback(op, xs, ys, [gs[0], -1000 * gs[1]])


def with_gradient(op_class, change):
    pullback = op_class.pullback
    op_class.pullback = lambda *arguments: list(map(change, pullback(*arguments)))


def in_jax():
    import jax
    import jax.numpy as jnp
    from jax.experimental import io_callback
    from pytensor.link.jax.dispatch.basic import jax_funcify, jax_typify
    from pytensor.link.jax.dispatch.random import jax_sample_fn
    from pytensor.scalar import J0, J1, Exp, Softplus
    from pytensor.tensor.extra_ops import FillDiagonal
    from pytensor.tensor.linalg.solvers.general import Solve
    from pytensor.tensor.random.basic import CategoricalRV, CauchyRV, LaplaceRV, MvNormalRV, NormalRV
    from pytensor.tensor.random.op import RandomVariable
    from pytensor.tensor.sort import ArgSortOp, SortOp

    compiled, calls = count(), count()

    def decline(y, x):
        if x.size or PLANT == "declines":
            raise NotImplementedError("planted limit")
        return y

    def crash_in_second_function(y, x):
        return signal.raise_signal(signal.SIGSEGV) if next(compiled) else y

    def drift(y, x):
        return y + io_callback(lambda: np.float64(next(calls) > 40), jax.ShapeDtypeStruct((), "float64"))

    def rare_nan(y, key, *_):
        return jnp.where(jax.random.bernoulli(jax.random.fold_in(key, 1), 0.005, y.shape), jnp.nan, y)

    faults = {
        "declines": {SortOp: decline},
        "declines all but empty": {SortOp: decline},
        "second function crashes": {SortOp: crash_in_second_function},
        "later calls drift": {SortOp: drift},
        "sort is reversed": {SortOp: lambda y, x: y[::-1]},
        "float32 exp": {Exp: lambda y, x: y + (y.dtype == "float32")},
        "beside known causes": {
            ArgSortOp: lambda y, x: y[::-1],
            Solve: lambda y, *_: jnp.full_like(y, 42),
            CategoricalRV: lambda y, *_: jnp.full_like(y, 99),
            FillDiagonal: lambda y, *_: y + 100,
        },
        "late elements are NaN": {NormalRV: lambda y, *_: y.at[48:].set(jnp.nan)},
        "unstable softplus": {Softplus: lambda y, x: jnp.log1p(jnp.exp(x)).astype(y.dtype)},
        "softplus aborts": {Softplus: lambda y, x: os.abort()},
        "covariance is dropped": {
            MvNormalRV: lambda y, key, size, dtype, mean, cov: jax.random.normal(key, y.shape)
        },
        "rows are equal": {LaplaceRV: lambda y, *_: jnp.broadcast_to(y[0], y.shape)},
        "last is zero": {CauchyRV: lambda y, *_: y.at[-1].set(0.0)},
        "categories are smoothed": {
            CategoricalRV: lambda y, key, size, dtype, p: jax.random.categorical(
                key, jnp.log(p + 1e-3), shape=size
            )
        },
        "rare NaN": {NormalRV: rare_nan},
        "clipped": {NormalRV: lambda y, key, size, dtype, mu, sd: jnp.clip(y, mu - 3 * sd, mu + 3 * sd)},
    }
    if PLANT == "one stream":
        typify = jax_typify.dispatch(np.random.Generator)
        same = {"jax_state": np.array([1, 2], "uint32")}
        jax_typify.register(np.random.Generator, lambda rng, **_: typify(rng) | same)
    if PLANT == "Bessel functions":
        jax_funcify.register(J0, lambda *_, **__: jnp.cos)
        jax_funcify.register(J1, lambda *_, **__: lambda x: x.no_such_method())
    for op_class, fault in faults.get(PLANT, {}).items():
        registry = jax_sample_fn if issubclass(op_class, RandomVariable) else jax_funcify
        registry.register(op_class, with_fault(registry.dispatch(op_class), fault))


def with_fault(convert, fault):
    def faulty(*arguments, **options):
        function = convert(*arguments, **options)
        return lambda *operands: fault(function(*operands), *operands)

    return faulty
