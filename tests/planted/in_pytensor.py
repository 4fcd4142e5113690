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
    if PLANT == "eigenvector gradient":
        eigh = type(pt.linalg.eigh(pt.dmatrix())[0].owner.op.core_op)
        pullback = eigh.pullback
        eigh.pullback = lambda op, xs, ys, gs: pullback(op, xs, ys, [gs[0], -1000 * gs[1]])


def in_jax():
    import jax
    import jax.numpy as jnp
    from jax.experimental import io_callback
    from pytensor.link.jax.dispatch.basic import jax_funcify
    from pytensor.link.jax.dispatch.random import jax_sample_fn
    from pytensor.scalar import Exp
    from pytensor.tensor.extra_ops import FillDiagonal
    from pytensor.tensor.linalg.solvers.general import Solve
    from pytensor.tensor.random.basic import CategoricalRV, NormalRV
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
        "rare NaN": {NormalRV: rare_nan},
        "clipped": {NormalRV: lambda y, key, size, dtype, mu, sd: jnp.clip(y, mu - 3 * sd, mu + 3 * sd)},
    }
    for op_class, fault in faults.get(PLANT, {}).items():
        registry = jax_sample_fn if op_class in (NormalRV, CategoricalRV) else jax_funcify
        registry.register(op_class, with_fault(registry.dispatch(op_class), fault))


def with_fault(convert, fault):
    def faulty(*arguments, **options):
        function = convert(*arguments, **options)
        return lambda *operands: fault(function(*operands), *operands)

    return faulty
