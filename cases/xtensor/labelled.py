"""Tensors with named dimensions. Rewrites lower each of these Ops to tensor Ops."""

import warnings

import numpy as np
import pytensor.tensor as pt

from conformance import case, each, fixed, floats, generator, indices, matrices

with warnings.catch_warnings(action="ignore"):  # the module announces that it is experimental
    import pytensor.xtensor as px


def named(x, dims):
    return px.as_xtensor(x, dims=tuple(dims))


@case(variants="shape", expect=lambda x, y: np.exp(x)[..., None] * y.T[None], without="extreme")
def broadcast_by_name(x=floats(2, 3), y=floats(4, 3)):
    return (px.math.exp(named(x, "ab")) * named(y, "cb")).transpose("a", "b", "c").values


@case(
    variants="shape",
    expect=lambda x: x.T,
    subject="xtensor.XTensorFromTensor xtensor.TensorFromXTensor xtensor.Rename xtensor.Transpose",
)
def renamed_and_transposed(x=floats(2, 3)):
    return named(x, "ab").rename(a="c").transpose("b", "c").values


@case(
    variants="int8",
    expect=lambda x, op: getattr(np, op)(x, (0, 2)),
    without="extreme infinite empty empty_last",
)
def reduced(x=floats(2, 3, 4), op=each("sum", "max", "mean", "prod", "std")):
    return getattr(named(x, "abc"), op)(("c", "a")).values


@case(variants="int8", expect=lambda x: x.cumsum(1))
def accumulated(x=floats(2, 3)):
    return named(x, "ab").cumsum("b").values


@case(variants="int32:x", expect=lambda x, y: np.einsum("ab,cb->ac", x, y), without="nan infinite")
def dot(x=floats(2, 3), y=floats(4, 3)):
    return px.dot(named(x, "ab"), named(y, "cb")).values


@case(expect=lambda x: x.transpose(1, 2, 0).reshape(x.shape[1], -1), without="shapes")
def stacked(x=floats(2, 3, 4)):
    return named(x, "abc").stack({"d": ("c", "a")}).values


@case(expect=lambda x: x.T.reshape(4, 2, 3), without="shapes")
def unstacked(x=floats(6, 4)):
    return named(x, "ab").unstack({"a": {"c": 2, "d": 3}}).values


@case(variants="float32:x", expect=lambda x, y: np.concatenate([x, y.T], 1))
def concatenated(x=floats(2, 3), y=floats(4, 2)):
    return px.concat([named(x, "ab"), named(y, "ba")], dim="b").values


@case(expect=lambda x: x[None, :, 0])
def squeezed_and_expanded(x=floats(3, 1)):
    return named(x, "ab").squeeze("b").expand_dims("c").values


@case(variants="int32:y", expect=lambda x, y: np.broadcast_arrays(x[:, None], y))
def broadcast(x=floats(3), y=floats(4)):
    return [result.values for result in px.broadcast(named(x, "a"), named(y, "b"))]


@case(expect=lambda x, i, j: x[i][:, 1:][:, :, j], without="short")
def indexed_orthogonally(x=floats(5, 3, 6), i=indices(2, into=5), j=indices(4, into=6)):
    return named(x, "abc").isel(a=named(i, "a"), b=slice(1, None), c=named(j, "c")).values


@case(expect=lambda x, i, j: x[i, j])
def indexed_pointwise(x=floats(5, 6), i=indices(4, into=5), j=indices(4, into=6)):
    return named(x, "ab").isel(a=named(i, "p"), b=named(j, "p")).values


@case(without="short")
def updated(x=floats(4, 5), y=floats(3, 4), i=indices(3, into=5, unique=True), mode=each("set", "inc")):
    return getattr(named(x, "ab")[:, named(i, "b")], mode)(named(y, "ba")).values


@case(expect=lambda a, b: np.linalg.solve(a, b), without="values short", since="3.0.0")
def solved(a=matrices(4, 4), b=floats(4)):
    return px.linalg.solve(named(a, "ij"), named(b, "j"), dims=("i", "j")).values


@case(variants="shape", since="3.0.0", subject="NormalRV xtensor.RNGToXRNG xtensor.XRNGToRNG")
def drawn(rng=generator(), mean=fixed([-2.0, 0.5, 4.0])):
    from pytensor.xtensor.random.type import rng_to_xrng, xrng_to_rng

    following, draws = px.random.normal(
        named(mean, "a"), 2, extra_dims={"b": pt.constant(4)}, rng=rng_to_xrng(rng)
    ).owner.outputs
    return draws.values, {rng: xrng_to_rng(following)}
