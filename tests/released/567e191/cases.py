"""Each public name of the case format, and each option of `case`, as a user of that release wrote them."""

import numpy as np
import pytensor.tensor as pt

from conformance import (
    booleans,
    case,
    each,
    fixed,
    floats,
    generator,
    indices,
    integers,
    matrices,
    positive,
    shared,
    sparse,
)

FEW = "values shapes"


@case(
    variants="grad float32 static layouts batched:x constant:i",
    cross=False,
    quick="grad",
    expect=lambda x, i, axis: np.take(x, i, axis),
    determined=np.abs,
    stable=True,
    samples={"first": {"i": [0, 0]}},
    raises={"beyond": {"i": [0, 9]}},
    without=FEW,
    subject="AdvancedSubtensor",
    source="a report",
    since="2.35.1",
    name="take",
)
def anything(
    x=floats(3, 3, dtype="float64", low=-5, high=5),
    i=indices(2, into=3, unique=True, dtype="int64"),
    axis=each(0, last=1),
):
    return pt.take(x, i, axis)


@case
def operands(
    a=positive(dtype="float64"),
    n=integers(dtype="int64", low=0, high=9),
    b=booleans(),
    c=fixed(1.0, 2.0, dtype="float64"),
    m=matrices(2, 2, kind="symmetric", dtype="float64"),
    s=sparse(2, 3, format="csc", dtype="float64"),
    state=shared(floats()),
):
    return a, n, b, m, s, {state: c}


@case(without=FEW)
def draw(rng=generator()):
    return pt.random.normal(size=100, rng=rng)
