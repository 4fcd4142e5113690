"""Draws whose batch comes from their parameters, and parameters at which a sampler changes its method."""

import pytensor.tensor as pt

from conformance import case, fixed, floats, generator

ORDINARY_ONLY = "values shapes"


def in_turn(rng, *draws):
    """Each takes the generator that the one before it leaves."""
    results, following = [], rng
    for draw in draws:
        following, result = draw(following).owner.outputs
        results.append(result)
    return *results, {rng: following}


@case(without=ORDINARY_ONLY)
def size_from_shape_and_scale(rng=generator(), shape=fixed([[3.0], [7.0]]), scale=fixed([0.5, 2.0, 4.0])):
    return in_turn(
        rng,
        lambda rng: pt.random.gamma(shape, scale=scale, rng=rng),
        lambda rng: pt.random.exponential(scale, rng=rng),
        lambda rng: pt.random.t(shape, 1.0, scale, rng=rng),
    )


@case()
def von_mises_of_any_concentration(rng=generator(), kappa=fixed([1e-9, 1e-6, 0.3, 50.0, 1e7])):
    return pt.random.vonmises([[-3.1], [3.14159]], kappa, rng=rng)


@case(variants="batched:x", without=ORDINARY_ONLY)
def shuffled_rows(rng=generator(), x=floats(4, 3)):
    return pt.random.permutation(x, rng=rng)
