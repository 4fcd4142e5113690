"""Shared variables, updates, and outputs that are inputs."""

import numpy as np
import pytensor.tensor as pt

from conformance import case, floats, generator, indices, shared


@case(variants="float32 int32", expect=lambda total, x: total + x)
def running_total(total=shared(floats(4)), x=floats(4)):
    return {total: total + x}


@case(expect=lambda count: (count, count + 1), variants="int64")
def output_is_the_old_value(count=shared(floats())):
    return count, {count: count + 1}


@case(expect=lambda a, b: (b, a), subject="DeepCopyOp")
def swap(a=shared(floats(3)), b=shared(floats(3))):
    return {a: b, b: a}


@case(expect=lambda w, x: (np.exp(w) * x, w[::-1] - x))
def output_and_update_share_work(w=shared(floats(4)), x=floats(4)):
    return pt.exp(w) * x, {w: w[::-1] - x}


@case(expect=lambda log, x: np.concatenate([log, x]))
def update_changes_length(log=shared(floats(3)), x=floats(2)):
    return {log: pt.concatenate([log, x])}


@case(
    expect=lambda table, i: table + np.bincount(i % len(table), minlength=len(table)),
    without="shapes extreme",
)
def update_in_place_by_index(table=shared(floats(5)), i=indices(4, into=5)):
    return {table: table[i].inc(1)}


@case(variants="layouts reverse", expect=lambda x: (x, x, x.T), subject="DeepCopyOp")
def outputs_are_the_input(x=floats(3, 4)):
    return x, x, x.T


@case(
    variants="reverse", expect=lambda x: (np.arange(3.0), 2.5), subject="DeepCopyOp", without="values shapes"
)
def outputs_are_constant(x=floats(3)):
    return pt.constant(np.arange(3.0)), pt.constant(2.5, dtype="float64")


@case(without="values shapes")
def draw_after_an_unused_draw(rng=generator(), mean=floats(3)):
    following = pt.random.uniform(size=2, rng=rng).owner.outputs[0]
    following, draws = pt.random.normal(mean, rng=following).owner.outputs
    return draws, {rng: following}


@case(without="values shapes")
def update_from_a_twin_of_the_draw(rng=generator(), mean=floats(3)):
    """The two nodes are equal only once the negations are gone, and until then one draw looks unused."""
    following = pt.random.normal(pt.neg(pt.neg(mean)), rng=rng).owner.outputs[0]
    return pt.random.normal(mean, rng=rng), {rng: following}


@case(expect=lambda total, x: total + x, without="extreme")
def update_without_an_output(total=shared(floats(3)), x=floats(3)):
    return {total: total + x}
